"""metastore.flush and compact move rows to fewer files, and change nothing that a query sees."""

import pytest

from tests.support.history import INVALID_PARAMETER, WRONG_OBJECT_TYPE, newest_snapshot
from tests.support.maintenance import changes_since, file_rows, inlined_batches, insert, purge
from tests.support.storage import files_on_disk
from tests.support.twin import assert_fails
from tools import catalog

FLUSH, COMPACT = "SELECT metastore.flush('t')", "SELECT metastore.compact('t')"
SCATTERED = [(20, 0), (30, 1)]


@pytest.fixture
def scattered(twin):
    """Two files and three inlined batches, with 55 rows of which 2 are deleted."""
    twin.execute("SET tarn.inline_rows = 10", "CREATE TABLE t (id int PRIMARY KEY, n int)")
    twin.execute(insert(1, 20), insert(21, 22), insert(23, 52), insert(53, 54), insert(55, 55))
    twin.execute("DELETE FROM t WHERE id IN (30, 53)")
    assert (file_rows(twin.lake), inlined_batches(twin.lake)) == (SCATTERED, 3)


@pytest.mark.usefixtures("scattered")
def test_flush_puts_inlined_rows_in_one_file_and_compact_all_rows(twin, lake):
    compacted = [f"compacted_table:{catalog.table_id(lake, 't')}"]
    tids = lake.rows("SELECT id, ctid FROM t ORDER BY id")
    for call, files in ((FLUSH, [(4, 0), *SCATTERED]), (COMPACT, [(53, 0)])):
        since = newest_snapshot(lake)
        lake.execute(call)
        lake.execute(call)  # has nothing to do
        assert changes_since(lake, since) == compacted
        assert (file_rows(lake), inlined_batches(lake)) == (files, 0)
        assert lake.rows("SELECT id, ctid FROM t ORDER BY id") == tids
        assert lake.rows(
            "SELECT record_count, file_size_bytes FROM axe_catalog.pga_table_stats"
        ) == [(53, catalog.lake_size(lake, ["t"]))]
        twin.check("TABLE t")
        twin.check_pushed("SELECT n, count(*), max(id) FROM t GROUP BY n")


@pytest.mark.usefixtures("scattered")
def test_indexes_and_later_changes_find_the_moved_rows(twin, lake):
    twin.execute("CREATE INDEX by_n ON t (n)")
    for _ in range(2):
        lake.execute(COMPACT)
        purge(lake)
        twin.check_indexed("SELECT * FROM t WHERE id IN (1, 21, 30, 31, 53, 55)", "t_pkey")
        twin.check_indexed("SELECT * FROM t WHERE n = 3", "by_n")
        twin.fails(insert(31, 31), "23505")
        twin.execute(f"{insert(30, 30)} ON CONFLICT (id) DO UPDATE SET n = -1")
        twin.execute("UPDATE t SET n = n + 1 WHERE id % 4 = 0", "DELETE FROM t WHERE n = 9")
        twin.execute("VACUUM t")
        twin.check("TABLE t")
        twin.amcheck("t_pkey")
        twin.amcheck("by_n")


@pytest.mark.usefixtures("scattered")
def test_files_of_older_columns_merge(twin, lake):
    twin.execute("ALTER TABLE t ADD note text DEFAULT 'old'", "ALTER TABLE t ALTER id TYPE bigint")
    twin.execute("ALTER TABLE t DROP n", "ALTER TABLE t ADD n numeric")
    twin.execute("INSERT INTO t VALUES (1e10, NULL, 'NaN'), (-1, 'new', 1.50)")
    lake.execute(COMPACT)
    assert file_rows(lake) == [(55, 0)]
    twin.check("TABLE t")
    twin.check("SELECT id FROM t WHERE id > 1e9 OR note = 'new'")


@pytest.mark.usefixtures("scattered")
def test_table_without_live_rows_keeps_no_file(twin, lake):
    twin.execute("DELETE FROM t")
    lake.execute(COMPACT)
    purge(lake)
    assert (files_on_disk(lake), inlined_batches(lake)) == (set(), 0)
    twin.check("TABLE t", empty=True)


@pytest.mark.usefixtures("scattered")
def test_rollback_leaves_no_trace(twin, lake):
    before = files_on_disk(lake), newest_snapshot(lake)
    for end in ("ROLLBACK", "ROLLBACK TO s; COMMIT"):
        lake.execute(f"BEGIN; SAVEPOINT s; {FLUSH}; {COMPACT}")
        twin.check("TABLE t")
        lake.execute(end)
        assert (files_on_disk(lake), newest_snapshot(lake)) == before
        assert (file_rows(lake), inlined_batches(lake)) == (SCATTERED, 3)


@pytest.mark.usefixtures("scattered")
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{insert(60, 80)}; DELETE FROM t WHERE n = 1", "UPDATE t SET n = 0 WHERE n = 2"),
        ("SAVEPOINT s; DELETE FROM t WHERE n < 5", "ROLLBACK TO s"),
        ("SAVEPOINT s", "RELEASE s; ALTER TABLE t ALTER n TYPE bigint"),
        ("ALTER TABLE t ADD m int DEFAULT 7", "ALTER TABLE t DROP n"),
        ("SELECT 1", f"TRUNCATE t; {insert(1, 3)}"),
        ("SELECT 1", "SAVEPOINT s; TRUNCATE t; ROLLBACK TO s"),
        ("SELECT 1", "ALTER TABLE t ALTER n TYPE text"),
        ("SELECT 1", "DROP TABLE t; CREATE TABLE t AS SELECT 1 AS id"),
    ],
    ids=["writes", "savepoint", "widen", "columns", "truncate", "undone", "rewrite", "drop"],
)
def test_compaction_shares_a_transaction(twin, lake, before, after):
    twin.execute("BEGIN", before)
    lake.execute(f"{COMPACT}; {COMPACT}")
    twin.execute(after, "COMMIT")
    purge(lake)
    twin.check("TABLE t")
    assert files_on_disk(lake) == {file.path for file in catalog.data_files(lake, "t")}


def test_full_files_are_rewritten_only_for_their_deleted_rows(twin, lake):
    twin.use_layout("many files")
    twin.execute("CREATE TABLE t (id int, n int)", insert(1, 30000))
    lake.execute(COMPACT)
    files = catalog.data_files(lake, "t")
    assert len(files) > 3
    twin.execute("DELETE FROM t WHERE id = 1")
    lake.execute(COMPACT)
    assert set(files[1:-1]) <= set(catalog.data_files(lake, "t"))
    assert [sum(column) for column in zip(*file_rows(lake), strict=True)] == [29999, 0]
    twin.check_pushed("SELECT n, count(*), sum(id) FROM t GROUP BY n")


def test_partitioned_table_is_compacted_leaf_by_leaf(twin, lake):
    twin.execute(
        """CREATE TABLE t (id int, n int) PARTITION BY RANGE (id);
           CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
           CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (30);
           CREATE TABLE hot PARTITION OF t DEFAULT USING heap""",
        insert(1, 15),
        insert(16, 40),
    )
    lake.execute("SELECT metastore.compact('t'::regclass)")
    files = "SELECT table_name::text, record_count FROM metastore.files('t') ORDER BY 2"
    assert lake.rows(files) == [("low", 9), ("high", 20)]
    twin.check("TABLE t")


def test_hive_partitions_stay_apart(store):
    store.create("t", "id int, n int", "n")
    for first in (1, 31):
        store.copy("t", f"SELECT g, nullif(g % 3, 0) FROM generate_series({first}, {first + 29}) g")
    store.call("compact", "t")
    assert file_rows(store.lake) == [(20, 0)] * 3
    assert store.twin.check_pushed("SELECT sum(id) FROM t WHERE n = 1").files_read == 1
    store.twin.check("TABLE t")


def test_bad_arguments_are_refused(twin, lake):
    twin.execute("CREATE TABLE t (id int)")
    for function in ("flush", "compact", "files", "verify"):
        for table, sqlstate in (
            ("'heap.t'", WRONG_OBJECT_TYPE),
            ("'missing'", "42P01"),
            ("NULL::text", INVALID_PARAMETER),
        ):
            assert_fails(lake, f"SELECT metastore.{function}({table})", sqlstate)
