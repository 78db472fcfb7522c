"""Expiry takes away the rows that chosen snapshots loaded. Hiding does so until it is undone."""

import re

import pytest

from tests.support.metastore import NO_EFFECT, Effect, call, notices
from tests.support.twin import assert_fails

NOT_NOW = "55000"


@pytest.fixture
def loads(store):
    """The three snapshots that loaded table t, with id 4: ids 0-9, 10-19 and 20-29."""
    store.create("t", "id bigint")
    snapshots = []
    for first in (0, 10):
        store.call("add_files", "t", store.put("a.parquet", {"id": range(first, first + 10)}))
        snapshots.append(store.newest_snapshot())
    store.heap.execute("INSERT INTO t SELECT generate_series(0, 19)")
    return [*snapshots, store.copy("t", "SELECT generate_series(20, 29)")]


def expire(*snapshots):
    return call("expire_snapshot_on_ids", str(list(snapshots)))


def set_visible(snapshot, visible):
    return f"UPDATE pga_snapshot SET is_visible = {visible} WHERE snapshot_id = {snapshot}"


def time_of(store, snapshot):
    sql = "SELECT snapshot_time || '+00' FROM pga_snapshot WHERE snapshot_id = %s"
    return store.lake.value(sql, snapshot)


def check_without(store, condition):
    """Asserts that the lake table is its twin less some rows."""
    store.heap.execute(f"BEGIN; DELETE FROM t WHERE {condition}")
    store.twin.check("SELECT count(*) FROM t")
    store.twin.check("SELECT min(id), max(id), array_agg(id ORDER BY id) FROM t")
    store.heap.execute("ROLLBACK")


def test_by_ids_ends_and_schedules_the_files(store, loads):
    files = store.stored_files()
    with notices(store.lake) as said:
        effect = store.effect(expire(loads[0], loads[2]))
    assert effect == Effect(["deleted_from_table:4"], files=2)
    assert [(severity, re.findall(r"\d+", text)[0]) for severity, text in said] == [
        ("NOTICE", "20")
    ]
    check_without(store, "id NOT BETWEEN 10 AND 19")
    end = store.newest_snapshot()
    assert store.lake.rows(
        """SELECT end_snapshot, schedule_start IS NOT NULL FROM pga_data_file
           LEFT JOIN pga_files_scheduled_for_deletion USING (data_file_id) ORDER BY file_order"""
    ) == [(end, True), (None, False), (end, True)]
    assert store.lake.value("SELECT record_count FROM pga_table_stats") == 10
    assert store.lake.value("SELECT count(*) FROM pga_snapshot") == end + 1
    assert store.stored_files() == files
    assert store.effect(expire(loads[0])) == NO_EFFECT


def test_by_time_includes_both_ends(store, loads):
    store.lake.set("TimeZone", "Asia/Tokyo")
    assert store.effect(call("expire_snapshot_on_time", "2000-01-01", "2001-01-01")) == NO_EFFECT
    store.call("expire_snapshot_on_time", time_of(store, loads[1]), time_of(store, loads[2]))
    check_without(store, "id >= 10")


def test_older_form_takes_a_time_or_ids(store, loads):
    store.call("expire_snapshot", time_of(store, loads[1]))
    check_without(store, "id < 10")
    store.call("expire_snapshot", f" [ {loads[2]} ]")
    check_without(store, "id < 10 OR id >= 20")


def test_one_snapshot_covers_every_table_and_leaves_the_objects(store, loads):
    store.create("other", "k int", "k")
    store.copy("other", "VALUES (1), (2)")
    effect = store.effect(call("expire_snapshot_on_time", "2000-01-01", "3000-01-01"))
    assert effect == Effect(["deleted_from_table:4,deleted_from_table:6"], files=5)
    assert store.lake.rows("TABLE other") == []
    store.call("add_files", "t", "inbox/")
    check_without(store, "id NOT BETWEEN 10 AND 19")


def test_rows_of_insert_and_update_never_expire(store, loads):
    store.twin.execute("INSERT INTO t VALUES (100)", "UPDATE t SET id = 101 WHERE id = 5")
    store.twin.execute(
        "INSERT INTO t SELECT generate_series(1000, 3000)", "DELETE FROM t WHERE id = 6"
    )
    store.twin.execute("BEGIN", "INSERT INTO t VALUES (102)")
    store.copy("t", "SELECT 30")
    store.twin.execute("INSERT INTO t VALUES (103)", "COMMIT")
    with notices(store.lake) as said:
        store.call("expire_snapshot", "3000-01-01")
    assert re.findall(r"\d+", said[0][1])[0] == "29"
    check_without(store, "id < 100")
    assert store.lake.value("SELECT record_count FROM pga_table_stats") == 2005


def test_rewritten_rows_never_expire(store, loads):
    store.twin.execute("ALTER TABLE t ALTER id TYPE numeric")
    assert store.effect(call("expire_snapshot", "3000-01-01")) == NO_EFFECT
    check_without(store, "false")


def test_compaction_changes_nothing(store, loads):
    store.call("compact", "t")
    assert len(store.live_files("t")) == 1
    assert store.effect(expire(store.newest_snapshot())) == NO_EFFECT
    store.lake.execute(set_visible(loads[0], False))
    store.lake.execute(expire(loads[1]))
    check_without(store, "id < 20")
    store.call("compact", "t")
    store.lake.execute(set_visible(loads[0], True))
    check_without(store, "id BETWEEN 10 AND 19")


def test_expiry_shows_in_its_transaction_and_rolls_back(store, loads):
    store.lake.execute(f"BEGIN; {expire(loads[0])}; SAVEPOINT s; {expire(loads[1])}")
    check_without(store, "id < 20")
    assert store.connect().value("SELECT count(*) FROM t") == 30
    store.lake.execute("ROLLBACK TO s")
    check_without(store, "id < 10")
    assert store.effect("COMMIT") == Effect(["deleted_from_table:4"], files=1)
    check_without(store, "id < 10")


def test_index_finds_neither_expired_nor_hidden_rows(store, loads):
    store.twin.execute("CREATE INDEX by_id ON t (id)")
    store.lake.execute(f"{expire(loads[0])}; {set_visible(loads[1], False)}")
    store.heap.execute("DELETE FROM t WHERE id < 20")
    store.twin.check_indexed("SELECT * FROM t WHERE id IN (5, 15, 25)", "by_id")
    store.lake.execute("VACUUM t")
    store.lake.execute(set_visible(loads[1], True))
    store.heap.execute("INSERT INTO t SELECT generate_series(10, 19)")
    store.twin.check_indexed("SELECT * FROM t WHERE id IN (5, 15, 25)", "by_id")


@pytest.mark.parametrize(
    "obstacle",
    [
        "CREATE UNIQUE INDEX ON guarded (id)",
        "ALTER TABLE guarded ADD PRIMARY KEY (id); CREATE TABLE child (id int REFERENCES guarded)",
    ],
    ids=["unique index", "foreign key"],
)
def test_keys_stop_expiry_and_hiding(store, loads, obstacle):
    store.create("guarded", "id int")
    snapshot = store.copy("guarded", "SELECT 1")
    store.lake.execute(obstacle)
    for sql in (expire(loads[0], snapshot), set_visible(snapshot, False)):
        assert "guarded" in assert_fails(store.lake, sql, NOT_NOW).message
    check_without(store, "false")
    store.lake.execute(expire(loads[0]))


def test_expired_files_go_once_no_snapshot_needs_them(store, loads):
    reader = store.connect()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    store.lake.execute(expire(loads[0], loads[1]))
    store.lake.set("tarn.history_retention", 0)
    assert store.call("delete_expired_files") == 0
    assert reader.value("SELECT sum(id) FROM t") == sum(range(30))
    reader.execute("COMMIT")
    store.lake.execute("RESET tarn.history_retention")
    assert store.call("delete_expired_files") == 0

    store.lake.set("tarn.history_retention", 0)
    store.lake.execute(f"BEGIN; {call('delete_expired_files')}; ROLLBACK")
    assert len(store.stored_files()) == 3
    assert store.call("delete_expired_files") == 2
    assert store.stored_files() == set(store.live_files("t"))
    assert store.lake.rows("TABLE pga_files_scheduled_for_deletion") == []
    check_without(store, "id < 20")


def test_hidden_rows_leave_every_scan_and_come_back(store, loads):
    other = store.connect()
    other.execute("PREPARE total AS SELECT count(*) FROM t; EXECUTE total")
    assert store.effect(set_visible(loads[1], False)) == NO_EFFECT
    check_without(store, "id BETWEEN 10 AND 19")
    assert other.value("EXECUTE total") == 20
    assert store.lake.execute("UPDATE t SET id = id WHERE id < 15").tag == "UPDATE 10"
    assert store.lake.execute("DELETE FROM t").tag == "DELETE 20"
    store.lake.execute(set_visible(loads[1], True))
    check_without(store, "id NOT BETWEEN 10 AND 19")
    assert other.value("EXECUTE total") == 10


def test_hiding_is_transactional_and_spares_inserted_rows(store, loads):
    store.twin.execute("INSERT INTO t SELECT generate_series(1000, 3000)")
    store.lake.execute(set_visible(store.newest_snapshot(), False))
    store.lake.execute(f"BEGIN; {set_visible(loads[0], False)}")
    check_without(store, "id < 10")
    assert store.connect().value("SELECT min(id) FROM t") == 0
    store.lake.execute("ROLLBACK")
    check_without(store, "false")


def test_ddl_keeps_hidden_rows_or_is_refused(store, loads):
    store.lake.execute(set_visible(loads[0], False))
    for sql in (
        "ALTER TABLE t ADD CHECK (id >= 10)",
        "ALTER TABLE t ALTER id TYPE numeric",
        "ALTER TABLE t SET ACCESS METHOD heap",
        "CREATE UNIQUE INDEX ON t (id)",
    ):
        assert_fails(store.lake, sql, NOT_NOW)
    store.twin.execute("CREATE INDEX by_id ON t (id)", "VACUUM FULL t")
    check_without(store, "id < 10")
    store.lake.execute(set_visible(loads[0], True))
    check_without(store, "false")
    store.twin.check_indexed("SELECT * FROM t WHERE id IN (5, 15)", "by_id")


def test_strong_lock_does_not_make_a_query_count_as_ddl(module_store):
    store = module_store
    store.create("locked", "id int")
    store.lake.execute(set_visible(store.copy("locked", "SELECT 1"), False))
    for statement in ("ANALYZE locked", "LOCK TABLE locked"):
        assert store.lake.execute(f"{statement}; TABLE locked").rows == []


def test_rows_that_refer_to_others_cannot_be_hidden(module_store):
    store = module_store
    store.twin.execute("CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1)")
    store.twin.execute("CREATE TABLE child (id int REFERENCES parent)")
    assert_fails(store.lake, set_visible(store.copy("child", "SELECT 1"), False), NOT_NOW)


def test_load_expires_after_its_column_was_widened(module_store):
    store = module_store
    store.create("widened", "")
    store.call("add_column", "widened", "n", "uint32")
    store.call("copy_table", "widened", "SELECT 1")
    loaded = store.newest_snapshot()
    store.call("change_column_type", "widened", "n", "uint64")
    store.lake.execute(expire(loaded))
    assert store.lake.rows("TABLE widened") == []


def test_object_of_a_hidden_snapshot_cannot_be_used(store, loads):
    storage, folder, table = 1, 2, 3
    for snapshot, sql in [
        (storage, call("add_table", "new", "big", "heap.t")),
        (folder, call("add_files", "t", "inbox/")),
        (table, "SELECT count(*) FROM t"),
        (table, "INSERT INTO t VALUES (1)"),
        (table, call("copy_table", "t", "SELECT 1")),
    ]:
        store.lake.execute(set_visible(snapshot, False))
        for _ in store.twin.each_level():
            assert_fails(store.lake, sql, NOT_NOW)
        store.lake.execute(set_visible(snapshot, True))
        store.lake.execute(sql)
