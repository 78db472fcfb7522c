"""Keeps a heap copy of a table at each commit, to compare the lake table's past with."""

from collections import Counter

from tests.support.twin import difference

INVALID_PARAMETER, INSUFFICIENT_PRIVILEGE, WRONG_OBJECT_TYPE = "22023", "42501", "42809"


def newest_snapshot(client):
    return client.value("SELECT max(snapshot_id) FROM axe_catalog.pga_snapshot")


def time_of(client, snapshot):
    """A snapshot's time, as an SQL expression."""
    query = "SELECT snapshot_time::text FROM metastore.snapshots WHERE snapshot_id = %s"
    return f"timestamptz '{client.value(query, snapshot)}'"


def table_at(point, table="t"):
    return f"metastore.table_at(NULL::{table}, {point})"


def table_changes(since, until, table="t"):
    return f"metastore.table_changes(NULL::{table}, {since}, {until})"


def assert_same(twin, lake_sql, heap_sql):
    """Asserts that two queries give the same, at the pushdown level that is set."""
    found = difference(twin.lake.attempt(lake_sql), twin.heap.execute(heap_sql))
    assert found is None, f"{lake_sql}\n{found}"


class History:
    """The heap side's table `past` has the rows of `t` at each snapshot, which is in `at`."""

    def __init__(self, twin, columns):
        self.twin, self.lake, self.heap = twin, twin.lake, twin.heap
        self.snapshots = []
        twin.execute(f"CREATE TABLE t ({columns})")
        self.heap.execute("CREATE TABLE past AS SELECT 0::bigint AS at, * FROM t")
        self.created = self.keep()

    def keep(self):
        """Copies the table as it is now. Returns the snapshot."""
        snapshot = newest_snapshot(self.lake)
        if snapshot not in self.snapshots:
            self.heap.execute(f"INSERT INTO past SELECT {snapshot}, * FROM t")
            self.snapshots.append(snapshot)
        return snapshot

    def commit(self, *statements):
        """Runs statements on both sides, in one transaction. Returns its last snapshot."""
        self.twin.execute("BEGIN", *statements, "COMMIT")
        return self.keep()

    def alter(self, change):
        """Changes a column, and that of the copies too, since the past has today's columns."""
        self.heap.execute(f"ALTER TABLE past {change}")
        return self.commit(f"ALTER TABLE t {change}")

    def maintain(self, function):
        self.lake.execute(f"SELECT metastore.{function}('t')")
        return self.keep()

    def restore(self, snapshot):
        self.lake.execute(f"SELECT metastore.restore_table('t', {snapshot})")
        self.heap.execute(f"DELETE FROM t; INSERT INTO t {self.copy(snapshot)}")

    def copy(self, snapshot):
        """The heap side's counterpart of table_at."""
        columns = self.heap.value(
            """SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
               WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped"""
        )
        return f"(SELECT {columns} FROM past WHERE at = {snapshot})"

    def check(self, snapshot, query="SELECT * FROM {} t", point=None):
        """Compares a query at each pushdown level. `point` is another way to name the snapshot."""
        heap_sql = query.format(self.copy(snapshot))
        for _ in self.twin.each_level():
            assert_same(self.twin, query.format(table_at(point or snapshot)), heap_sql)

    def check_all(self):
        for snapshot in self.snapshots:
            self.check(snapshot)

    def check_changes(self, since, until):
        """Replays table_changes over the first copy, and must pass through each later one."""
        changes = self.lake.execute(
            f"SELECT snapshot_id, change_type, (c.row).* FROM {table_changes(since, until)} c"
        ).rows
        steps = {str(each): Counter() for each in self.snapshots if since < each <= until}
        for snapshot, change, *row in changes:
            steps[snapshot][tuple(row)] += {"insert": 1, "delete": -1}[change]
        rows = self._rows(since)
        for snapshot, step in steps.items():
            rows.update(step)
            wrong = rows.copy()
            wrong.subtract(self._rows(snapshot))
            assert not any(wrong.values()), f"at {snapshot}: {+wrong!s:.500}, {-wrong!s:.500}"

    def _rows(self, snapshot):
        return Counter(self.heap.execute(self.copy(snapshot)).rows)
