"""Random queries over random tables answer as on heap twins.

TARN_TEST_SEEDS chooses other seeds: one, as in 17, or a range, as in 100-199.
"""

import random

import psycopg
import pytest

from tests.support.cache import PREWARM_ALL, delete_cache
from tests.support.random_queries import QueryGenerator
from tests.support.random_tables import create_tables
from tests.support.seeds import seeds
from tests.support.twin import difference
from tools.client import Failure

QUERIES_PER_SEED = 150


def is_hazard(twin, query, outcome):
    """Whether an outcome is an error that one of the query's hazards raises on some row.

    SQL leaves open whether such a row is reached before another condition rejects it.
    """
    if not isinstance(outcome, Failure):
        return False
    probes = (
        twin.heap.attempt(f"SELECT {hazard.over('t')} FROM {hazard.table.name} t WHERE id = {row}")
        for hazard in query.hazards
        for row in range(hazard.table.size)
    )
    return any(difference(probe, outcome) is None for probe in probes)


def compare(twin, query, expected):
    """How the lake's outcome differs from the heap's, or None."""
    outcome = twin.lake.attempt(query.sql)
    found = difference(outcome, expected, query.ordered)
    failures = [each for each in (outcome, expected) if isinstance(each, Failure)]
    if failures and all(is_hazard(twin, query, failure) for failure in failures):
        return None
    return found or (f"the generator wrote a query that fails: {expected}" if failures else None)


def joins_or_aggregates_in_engine(twin, query):
    try:
        plan = twin.lake.explain(query.sql)
    except psycopg.Error:
        return False  # `compare` has judged this error
    return bool(plan.pushed & {"join", "aggregate"}) and not plan.fallbacks


@pytest.mark.parametrize("seed", seeds("1-4"))
def test_random_queries_answer_as_on_heap(twin, seed):
    rng = random.Random(seed)
    generator = QueryGenerator(rng, create_tables(twin, rng))
    problems, in_engine, with_rows = [], 0, 0
    # The cache is off, then on, and at last deleted under the backend that has it open.
    twin.lake.execute(f"{PREWARM_ALL}; SET tarn.cache_size = 0")
    for number in range(QUERIES_PER_SEED):
        if number == QUERIES_PER_SEED // 4:
            twin.lake.execute("RESET tarn.cache_size")
        if number == QUERIES_PER_SEED * 7 // 8:
            delete_cache(twin.server)
        query = generator.query()
        expected = twin.heap.attempt(query.sql)
        for level in ("scan", "on"):
            twin.lake.set("tarn.pushdown", level)
            if found := compare(twin, query, expected):
                problems.append(f"at level {level}: {query.sql}\n{found}")
        in_engine += joins_or_aggregates_in_engine(twin, query)
        with_rows += not isinstance(expected, Failure) and bool(expected.rows)

    assert not problems, "\n\n".join(sorted(problems, key=len)[:5])
    assert with_rows >= QUERIES_PER_SEED / 2, "empty answers prove little"
    assert in_engine >= QUERIES_PER_SEED / 2
