"""Every function that the engine may run gives PostgreSQL's value or SQLSTATE on edge values.

The calls are derived from metastore.engine_functions(), so a new entry is tested without a change
here. TARN_TEST_FUNCTIONS, a regular expression, limits a run to the signatures that match, and
makes it thorough. Without it, the values that need a query each are sampled.
"""

import dataclasses
import functools
import itertools
import os
import random
import re
import sys
from collections import defaultdict

import pytest

from tests.support.calls import Function
from tests.support.twin import difference
from tests.support.values import USER_TYPES, insert_statement
from tools.client import Failure

# How many choices of constants to try for a set of positions. Few are enough when the engine takes
# columns there too, since it then runs the same code.
FEW_CONSTANTS, MANY_CONSTANTS = 1, 20

# A value that fails or falls back hides all others in its query. These say how many such values,
# and files of special ones, get a query to themselves, and how many values may hide behind one.
MOST_ALONE, MOST_HIDDEN = (sys.maxsize, 0) if "TARN_TEST_FUNCTIONS" in os.environ else (5, 3)


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.use_layout("one file")
    module_twin.heap.execute(USER_TYPES)
    module_twin.lake.set("tarn.threads", "1")  # a second only slows queries this small
    module_twin.lake.report_plans()  # EXPLAIN ANALYZE would run each query a second time
    return module_twin


@pytest.fixture(scope="module")
def functions(twin):
    pattern = os.environ.get("TARN_TEST_FUNCTIONS", "")
    found = [f for f in Function.allow_list(twin.lake) if re.search(pattern, f.signature)]
    assert found
    return found


class Cases:
    """A table of every combination of the edge values of some types, in columns c0, c1 and so on.

    A special value can send a whole file back to PostgreSQL, so each combination of them has its
    own file, and the ordinary values have theirs.
    """

    _numbers = itertools.count()

    def __init__(self, twin, types):
        self.table = f"cases_{next(self._numbers)}"
        by_specials = defaultdict(list)
        for case in itertools.product(*((*type_.values, None) for type_ in types)):
            specials = (v if v in t.special else None for v, t in zip(case, types, strict=True))
            by_specials[tuple(specials)].append(case)

        columns = "".join(f", c{i} {type_.name}" for i, type_ in enumerate(types))
        twin.execute(f"CREATE TABLE {self.table} (id int{columns})")
        self.values, self.files = [], []
        for cases in by_specials.values():
            ids = range(len(self.values), len(self.values) + len(cases))
            self.values += cases
            self.files.append(ids)
            twin.execute(insert_statement(self.table, ((i, *self.values[i]) for i in ids)))

    def query(self, expression, ids):
        """Computes an expression for each of some cases, as a key of the groups."""
        return f"SELECT id, {expression} FROM {self.table} WHERE {_among(ids)} GROUP BY 1, 2"


class AggregateCases(Cases):
    """Each case is a group of two rows: any two values of the first argument, in either order."""

    def __init__(self, twin, types):
        # Of two equal values that print differently, min and max may return either.
        types = [dataclasses.replace(type_, synonyms=()) for type_ in types]
        super().__init__(twin, [*types, *types[:1]])
        others = "".join(f", c{i}" for i in range(1, len(types)))
        if types:
            twin.execute(
                *(
                    f"INSERT INTO {self.table} SELECT id, c{len(types)}{others} FROM {self.table}"
                    f" WHERE {_among(ids)}"
                    for ids in self.files
                )
            )

    def query(self, expression, ids):
        return f"SELECT id, {expression} FROM {self.table} WHERE {_among(ids)} GROUP BY 1"


def _among(ids):
    between = f"id BETWEEN {ids[0]} AND {ids[-1]}"
    contiguous = len(ids) == ids[-1] - ids[0] + 1
    return between if contiguous else f"{between} AND id IN ({', '.join(map(str, ids))})"


def sample(items, seed):
    return random.Random(seed).sample(items, min(len(items), MOST_ALONE))


@functools.cache
def cases_for(twin, is_aggregate, types):
    return (AggregateCases if is_aggregate else Cases)(twin, types)


class Trial:
    """Compares the calls of one function, and notes whether the engine ever computed one."""

    def __init__(self, twin, function):
        self.twin, self.function = twin, function
        self.differences = []
        self.ran_in_engine = False

    def run(self):
        for types in self.function.argument_types():
            most = FEW_CONSTANTS if self._try(types, {}) else MANY_CONSTANTS
            for count in range(1, len(types)):
                for positions in itertools.combinations(range(len(types)), count):
                    for constants in self.function.constants(types, positions, most):
                        self._try(types, constants)

    def _try(self, types, constants):
        """Compares a call with constants in some positions, if it is pushed. Returns whether."""
        columns = tuple(type_ for i, type_ in enumerate(types) if i not in constants)
        names = (f"c{i}" for i in itertools.count())
        arguments = [constants.get(i) or next(names) for i in range(len(types))]
        cases = cases_for(self.twin, self.function.is_aggregate, columns)
        pushed = [call for call in self.function.spellings(arguments) if self._pushed(cases, call)]
        for call in pushed:
            self._compare_all(cases, call)
        return bool(pushed)

    def _pushed(self, cases, call):
        return self.twin.lake.explain(cases.query(call, [0]), analyze=False).ran_in_engine

    def _compare_all(self, cases, call):
        """Narrows down until no value hides behind another's error or fallback."""
        everything = range(len(cases.values))
        failing = set()
        if self._fails_on_heap(cases, call, everything):
            failing = {i for i in everything if self._fails_on_heap(cases, call, [i])}
        for i in sample(sorted(failing), self.function.signature + call):
            self._compare(cases, call, [i])

        ordinary, *special = ([i for i in ids if i not in failing] for ids in cases.files)
        if self._compare(cases, call, [i for i in everything if i not in failing]):
            self._bisect(cases, call, ordinary)
            for ids in sample(special, self.function.signature + call):
                self._compare(cases, call, ids)

    def _fails_on_heap(self, cases, call, ids):
        return isinstance(self.twin.heap.attempt(cases.query(call, ids)), Failure)

    def _bisect(self, cases, call, ids):
        # An entry must be seen to run, however few values it takes.
        hidden = MOST_HIDDEN if self.ran_in_engine else 0
        if self._compare(cases, call, ids) and len(ids) > hidden + 1:
            self._bisect(cases, call, ids[: len(ids) // 2])
            self._bisect(cases, call, ids[len(ids) // 2 :])

    def _compare(self, cases, call, ids):
        """Compares some cases in one query. Returns whether the engine fell back."""
        if not ids:
            return False
        sql = cases.query(call, ids)
        outcome, plan = self.twin.lake.attempt_explained(sql)
        if found := difference(outcome, self.twin.heap.attempt(sql)):
            shown = [int(i) for i in re.findall(r"\('(\d+)',", found)[:4]] or ids[:4]
            self.differences.append(f"{call} on { {i: cases.values[i] for i in shown} }\n{found}")
        if isinstance(outcome, Failure):
            return False
        fell_back = not plan.ran_in_engine
        # A strict function is not even called on NULL.
        self.ran_in_engine |= not fell_back and any(None not in cases.values[i] for i in ids)
        return fell_back


def run_trials(twin, functions):
    trials = [Trial(twin, function) for function in functions]
    for trial in trials:
        trial.run()
    return trials


def report_differences(trials):
    return [f"{t.function.signature}: {t.differences[0]}" for t in trials if t.differences]


def test_every_entry_runs_in_the_engine_and_agrees_with_postgres(twin, functions):
    twin.execute("SET TimeZone = 'UTC'")
    trials = run_trials(twin, functions)
    problems = report_differences(trials) + [
        f"{t.function.signature} never ran in the engine" for t in trials if not t.ran_in_engine
    ]
    assert not problems, "\n\n".join(problems)


def test_entries_agree_in_a_zone_with_daylight_saving_time(twin, functions):
    twin.execute("SET TimeZone = 'America/New_York'")
    zoned = [f for f in functions if "timestamp with time zone" in (*f.parameters, f.result)]
    problems = report_differences(run_trials(twin, zoned))
    assert not problems, "\n\n".join(problems)
