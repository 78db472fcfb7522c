"""A round of random queries: one random database, asked on both sides under random settings."""

import contextlib
import random
from collections import Counter
from dataclasses import dataclass, field, replace

from tests.support.cache import PREWARM_ALL, delete_cache
from tests.support.query_templates import ZONES
from tests.support.random_queries import random_query
from tests.support.random_tables import SchemaGenerator, Statement
from tests.support.twin import Twin, difference
from tools.client import Answer, Failure, quote


@dataclass(frozen=True)
class Database:
    options: str
    codec: str  # Python's name for the encoding
    collations: tuple[str, ...]


_UNICODE = ('"C"', '"und-x-icu"', '"tr-x-icu"', '"sv-x-icu"', "pg_c_utf8", "pg_unicode_fast")
_ICU = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE"
# A seed takes the one at its remainder.
DATABASES = [
    Database("TEMPLATE template0 LOCALE 'en_US.UTF-8'", "utf-8", _UNICODE),
    Database("", "utf-8", _UNICODE),
    Database(f"{_ICU} 'en-US'", "utf-8", _UNICODE),
    Database("TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'", "latin-1", ('"de-x-icu"',)),
    Database("", "utf-8", ('"C"', "pg_c_utf8")),
    Database(f"{_ICU} 'ja' ENCODING EUC_JP LOCALE 'C'", "euc-jp", ('"C"', '"und-x-icu"')),
    Database("TEMPLATE template0 LOCALE 'C'", "utf-8", _UNICODE),
]
SETTINGS = {
    "TimeZone": ZONES,
    "DateStyle": ["ISO", "ISO", "German"],
    "IntervalStyle": ["postgres", "iso_8601"],
    "plan_cache_mode": ["auto", "force_generic_plan"],
    "jit": ["off"],  # compiling would take most of the time
}
LAKE_SETTINGS = {
    "tarn.threads": ["1", "1", "1", "2"],
    "tarn.memory_limit": ["1GB", "128MB"],
    "work_mem": ["4MB", "64kB"],
    "enable_hashjoin": ["on", "on", "off"],
    "enable_partition_pruning": ["on", "on", "off"],
    "join_collapse_limit": ["8", "8", "1"],
}
IN_ENGINE = "joining or aggregating in the engine"
REAL, DOUBLE, NUMERIC = 700, 701, 1700
MOST_SHRINKING_QUERIES, MOST_SHRINKING_LOADS = 600, 40


@dataclass
class Tally:
    """Counts the queries by what became of them, and holds a report of each difference."""

    counts: Counter = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)


class Round:
    def __init__(self, twin, seed):
        self.twin, self.seed = twin, seed
        self.rng = rng = random.Random(seed)
        self.database = database_of(seed)
        generator = SchemaGenerator(rng, self.database.codec, rng.choice(self.database.collations))
        self.schema = generator.schema(has_large_table=seed % 4 == 0)
        self.tables = [*self.schema.tables, *filter(None, [self.schema.large])]
        self.settings = [
            Statement(f"SET {name} = {quote(rng.choice(values))}", name in LAKE_SETTINGS)
            for name, values in (SETTINGS | LAKE_SETTINGS).items()
        ]

    @classmethod
    @contextlib.contextmanager
    def in_new_database(cls, server, seed):
        with Twin.in_new_database(server, f"round_{seed}", database_of(seed).options) as twin:
            yield cls(twin, seed)

    def run(self, queries, tally, goes_on=lambda: True):
        """The cache is off, then on, and at last deleted under the backend that has it open."""
        for setting in self.settings:
            setting.run(self.twin)
        self._load(self.tables)
        self.twin.lake.report_plans()
        self.twin.lake.set("tarn.cache_size", 0)
        for number in range(queries):
            if not goes_on():
                return
            if number == queries // 4:
                self.twin.lake.execute("RESET tarn.cache_size")
            if number == queries * 7 // 8:
                delete_cache(self.twin.server)
            query = random_query(self.schema, self.rng)
            # From its third run, a statement can come from among those that are kept prepared.
            levels = ["on"] * (3 if number % 16 == 0 else 1)
            # At this level a subquery starts the engine again for each row, which is slow.
            if number % 4 == 1 and query.sql.count("SELECT") <= (2 if number % 32 == 1 else 1):
                levels.insert(0, "scan")
            if found := self._compare(query, levels, tally.counts):
                tally.differences.append(self._report(query, levels, found))

    def _load(self, tables):
        for table in tables:
            table.create(self.twin)
        self.twin.lake.execute(PREWARM_ALL)

    def _outcomes(self, query, levels):
        """A query that ran directly runs once more in the engine."""
        for level in levels:
            sql = f"SET LOCAL tarn.pushdown = {level}; {query.sql}"
            outcome, plan = self.twin.lake.attempt_explained(sql)
            yield level, outcome, plan
            if plan and plan.direct_rows is not None:
                in_engine = f"SET LOCAL tarn.direct_rows = 0; {sql}"
                yield f"{level}, in the engine", *self.twin.lake.attempt_explained(in_engine)

    def _compare(self, query, levels, counts=None):
        """How the lake's outcome differs from the heap's, or None."""
        expected = self.twin.heap.attempt(query.sql)
        if _is_fault_of_postgres(expected, query):
            return None
        for level, outcome, plan in self._outcomes(query, levels):  # noqa: B007
            failures = [each for each in (outcome, expected) if isinstance(each, Failure)]
            # SQL leaves open whether a row that fails is reached before a condition rejects it.
            if failures and query.can_fail and all(map(_is_about_a_value, failures)):
                continue
            if not failures:
                outcome, expected = _essence(outcome, query), _essence(expected, query)
            if found := difference(outcome, expected, query.ordered):
                return f"at level {level}:\n{found}"
            if failures:
                return f"the generator wrote a query that fails:\n{expected}"
        if counts is not None:
            counts["left out for an error"] += bool(failures)
            if not failures:
                counts["compared"] += 1
                counts["with rows"] += bool(expected.rows)
                counts[IN_ENGINE] += bool(plan.pushed & {"join", "aggregate"})
                counts["from the cache"] += plan.files_cached > 0
        return None

    def _report(self, query, levels, found):
        """A script for the simplest query, and the fewest rows, that still show a difference."""
        if self._compare(query, levels):
            query, found = self._shrink_query(query, levels, found)
        tables = used = [table for table in self.tables if f" {table.name} r" in query.sql]
        if self._compare(query, levels):
            tables, found = self._shrink_tables(used, query, levels, found)
            self._load(used)
        steps = [*self.settings, *(each for table in tables for each in table.statements())]
        return "\n".join(
            [
                f"-- Seed {self.seed}: CREATE DATABASE d {self.database.options}",
                *(f"{each.sql};{' -- lake' * each.is_for_lake_only}" for each in steps),
                f"{query.sql};\n{found}",
            ]
        )

    def _shrink_query(self, query, levels, found):
        tried, candidates = set(), query.record.simplifications()
        while len(tried) < MOST_SHRINKING_QUERIES and (script := next(candidates, None)):
            simpler = random_query(self.schema, script=script)
            if len(simpler.sql) >= len(query.sql) or simpler.sql in tried:
                continue
            tried.add(simpler.sql)
            if still := self._compare(simpler, levels):
                query, found, candidates = simpler, still, simpler.record.simplifications()
        return query, found

    def _shrink_tables(self, tables, query, levels, found):
        """Drops ever shorter stretches of each table's rows."""
        shrunk = []
        for table in tables:
            start, size = 0, len(table.ids) // 2
            for _ in range(MOST_SHRINKING_LOADS // len(tables)):
                if not size:
                    break
                smaller = table.without(set(table.ids[start : start + size]))
                self._load([smaller])
                if still := self._compare(query, levels):
                    table, found = smaller, still
                else:
                    start += size
                if start >= len(table.ids):
                    start, size = 0, size // 2
            self._load([table])
            shrunk.append(table)
        return shrunk, found


def database_of(seed):
    return DATABASES[seed % len(DATABASES)]


def can_run(server, seed):
    """Whether the server has the locale that this seed asks for."""
    if "en_US" not in database_of(seed).options:
        return True
    with server.connect() as client:
        return not isinstance(client.attempt("SET lc_time = 'en_US.UTF-8'"), Failure)


def _is_about_a_value(failure):
    """The engine's own errors never are: it has to leave the query to PostgreSQL."""
    return failure.sqlstate.startswith("22") or failure.message.startswith("cannot convert")


def _is_fault_of_postgres(outcome, query):
    """18 hands WITH TIES on to the subquery that it makes of a min or max, which then has ties."""
    has_many_rows = isinstance(outcome, Failure) and outcome.sqlstate == "21000"
    return has_many_rows and "WITH TIES" in query.sql


def _essence(answer, query):
    """Without what depends on the plan: type modifiers, and the choice among equal numbers."""

    def spelling(text, column):
        if text is None or column.type_oid not in (REAL, DOUBLE, NUMERIC):
            return text
        if column.type_oid == NUMERIC and "." in text:
            return text.rstrip("0").rstrip(".")
        return "0" if text == "-0" else text

    rows = answer.rows
    if query.picks_among_synonyms:
        rows = [tuple(map(spelling, row, answer.columns)) for row in rows]
    return Answer([replace(each, type_modifier=-1) for each in answer.columns], rows, answer.tag)
