"""Runs the same SQL on lake tables and on their heap twins, and compares what comes back.

The twins share a database. Each side has its own connection, whose search_path and
default_table_access_method make a plain CREATE TABLE give a lake table on one side and a heap
table on the other.
"""

import contextlib
from collections import Counter

from tests.support.servers import TEMPLATE
from tools.client import Answer, Failure

LEVELS = ("off", "scan", "on")
ISOLATION_LEVELS = ("READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE")

# Where the rows of a write end up. "many files" cuts one at every few thousand narrow rows.
LAYOUTS = {
    "inlined": "SET tarn.inline_rows = 1000; RESET tarn.write_buffer",
    "one file": "SET tarn.inline_rows = 0; RESET tarn.write_buffer",
    "many files": "SET tarn.inline_rows = 0; SET tarn.write_buffer = '64kB'",
}


def difference(lake, heap, ordered=False):
    """How two outcomes differ, or None. Errors are alike when their SQLSTATEs are."""
    if isinstance(lake, Failure) and isinstance(heap, Failure) and lake.sqlstate == heap.sqlstate:
        return None
    if isinstance(lake, Failure) or isinstance(heap, Failure):
        return f"lake: {lake!s:.400}\nheap: {heap!s:.400}"
    if lake.columns != heap.columns:
        return f"lake has columns {lake.columns}\nheap has columns {heap.columns}"
    lake_rows, heap_rows = Counter(lake.rows), Counter(heap.rows)
    if lake_rows != heap_rows:
        return (
            f"only lake: {lake_rows - heap_rows!s:.600}\nonly heap: {heap_rows - lake_rows!s:.600}"
        )
    if ordered and lake.rows != heap.rows:
        return f"lake's order: {lake.rows!s:.600}\nheap's order: {heap.rows!s:.600}"
    if lake.tag != heap.tag:
        return f"lake says {lake.tag}, heap says {heap.tag}"
    return None


class Twin:
    def __init__(self, server, database):
        self.server, self.database = server, database
        self._clients = contextlib.ExitStack()
        self.lake, self.heap = self.connect("lake"), self.connect("heap")

    @classmethod
    @contextlib.contextmanager
    def in_new_database(cls, server, name, options=""):
        if options:
            server.create_database(name, options)
        else:
            server.copy_database(name, TEMPLATE)
        with contextlib.closing(cls(server, name)) as twin:
            for side in ("lake", "heap"):
                twin.heap.execute(f"CREATE SCHEMA {side}; GRANT USAGE ON SCHEMA {side} TO PUBLIC")
            yield twin
        server.drop_database(name)

    def close(self):
        self._clients.close()

    def connect(self, side):
        """One more connection to the lake or the heap side, closed with this twin."""
        client = self._clients.enter_context(self.server.connect(self.database))
        client.execute(f"SET search_path = {side}, public")
        client.set("default_table_access_method", side)
        return client

    def another(self):
        """One more pair of connections, closed with this one."""
        return self._clients.enter_context(contextlib.closing(Twin(self.server, self.database)))

    def use_layout(self, layout):
        self.lake.execute(LAYOUTS[layout])

    def each_level(self):
        """Iterates with tarn.pushdown at each level, and leaves it at the highest."""
        for level in LEVELS:
            self.lake.set("tarn.pushdown", level)
            yield level

    @contextlib.contextmanager
    def in_engine(self):
        """Meanwhile the engine runs small queries too."""
        before = self.lake.value("SHOW tarn.direct_rows")
        self.lake.set("tarn.direct_rows", 0)
        yield
        self.lake.set("tarn.direct_rows", before)

    def execute(self, *statements):
        """Runs statements that must succeed alike on both sides. Returns the last answer."""
        for sql in statements:
            answer = self.heap.execute(sql)
            _assert_alike(sql, self.lake.execute(sql), answer, ordered=False)
        return answer

    def check(self, sql, ordered=False, empty=False) -> Answer:
        """Asserts the heap's answer at every pushdown level, and in the engine."""
        expected = self.heap.execute(sql)
        assert bool(expected.rows) != empty, f"an empty answer must be expected as such: {sql}"
        for level in self.each_level():
            _assert_alike(f"at level {level}: {sql}", self.lake.attempt(sql), expected, ordered)
        with self.in_engine():
            _assert_alike(f"in the engine: {sql}", self.lake.attempt(sql), expected, ordered)
        return expected

    def check_pushed(self, sql, ordered=False):
        """As `check`, and asserts that the engine did the work. Returns the plan."""
        self.check(sql, ordered)
        plan = self.lake.explain(sql)
        assert plan.ran_in_engine, plan
        return plan

    @contextlib.contextmanager
    def rolled_back(self):
        """A transaction that leaves the tables, and the settings, as they were."""
        self.execute("BEGIN")
        try:
            yield self
        finally:
            self.execute("ROLLBACK")

    def check_indexed(self, sql, index, ordered=False):
        """As `check`, and asserts that the lake side went through an index."""
        self.lake.execute("SET enable_seqscan = off; SET tarn.pushdown = off")
        plan = self.lake.explain(sql, analyze=False)
        assert index in plan.indexes, plan
        self.check(sql, ordered)
        self.lake.execute("RESET enable_seqscan")

    def amcheck(self, index):
        """Raises unless a B-tree of the lake side is sound and has an entry for every row."""
        self.lake.execute("CREATE EXTENSION IF NOT EXISTS amcheck SCHEMA public")
        self.lake.execute(f"SELECT bt_index_check('{index}', heapallindexed => true)")

    def fails(self, sql, sqlstate):
        for client in (self.heap, self.lake):
            assert_fails(client, sql, sqlstate)


def assert_fails(client, sql, sqlstate=None) -> Failure:
    outcome = client.attempt(sql)
    assert isinstance(outcome, Failure), f"{sql} succeeded: {outcome!s:.400}"
    assert sqlstate in (None, outcome.sqlstate), outcome
    return outcome


def _assert_alike(what, lake, heap, ordered):
    found = difference(lake, heap, ordered)
    assert found is None, f"{what}\n{found}"
