"""The past has today's columns, whatever became of them and of the table."""

import pytest

from tests.support.history import INVALID_PARAMETER, History, assert_same, newest_snapshot, table_at
from tests.support.maintenance import insert
from tests.support.twin import assert_fails


@pytest.fixture
def history(twin):
    """A file with a deleted row, and inlined rows."""
    history = History(twin, "id int, n int")
    twin.execute("SET tarn.inline_rows = 10")
    history.loaded = history.commit(insert(1, 50))
    history.commit("DELETE FROM t WHERE id = 7", insert(51, 53))
    return history


def check_everything(history):
    history.check_all()
    history.check_changes(history.created, history.snapshots[-1])


def test_added_renamed_and_widened_columns(history):
    history.alter("ADD note text DEFAULT 'first'")
    history.commit("ALTER TABLE t ALTER note SET DEFAULT 'second'", insert(60, 61))
    history.alter("RENAME n TO m")
    history.alter("ALTER m TYPE bigint")
    history.commit("UPDATE t SET m = 1e10, note = NULL WHERE id < 20")
    check_everything(history)
    history.check(history.loaded, "SELECT note, sum(m) FROM {} t WHERE note = 'first' GROUP BY 1")


def test_column_that_comes_back_has_none_of_its_old_values(history):
    history.alter("DROP n")
    history.alter("ADD n int")
    history.commit(insert(60, 61))
    check_everything(history)


def test_values_are_cast_across_a_change_of_type(history):
    history.alter("ADD added int DEFAULT 7")
    history.alter("ALTER n TYPE text, ALTER added TYPE numeric(5,1)")
    history.commit("UPDATE t SET n = 'ten' WHERE id = 10")
    check_everything(history)
    # As text, '2' is above '10'; the old file's bounds for the integers must not prune it.
    history.alter("ALTER id TYPE text")
    history.check(history.loaded, "SELECT count(*), max(id) FROM {} t WHERE id > '6'")


def test_initial_default_outlasts_a_rewrite_in_the_same_transaction(history):
    changes = ["ADD added int DEFAULT 7", "ALTER n TYPE text"]
    history.heap.execute(f"ALTER TABLE past {', '.join(changes)}")
    history.commit(*(f"ALTER TABLE t {change}" for change in changes))
    check_everything(history)


def test_using_expression_is_not_replayed(history):
    history.heap.execute("ALTER TABLE past ALTER n TYPE numeric")
    history.commit("ALTER TABLE t ALTER n TYPE numeric USING n * 100")
    check_everything(history)


def test_old_value_that_the_new_type_cannot_hold_is_an_error(history):
    large = history.commit("UPDATE t SET n = 100000 WHERE id = 1")
    history.commit("DELETE FROM t WHERE id = 1", "ALTER TABLE t ALTER n TYPE smallint")
    for _ in history.twin.each_level():
        assert_fails(history.lake, f"SELECT sum(n) FROM {table_at(large)}", "22003")


def test_history_outlasts_rewrites_and_a_new_name(history):
    history.twin.execute("VACUUM FULL t")
    history.keep()
    history.commit("CREATE INDEX by_n ON t (n)", "CLUSTER t USING by_n")
    check_everything(history)
    history.lake.execute("ALTER TABLE t RENAME TO u; ALTER TABLE u SET SCHEMA public")
    renamed = f"SELECT * FROM {table_at(history.loaded, 'public.u')}"
    assert_same(history.twin, renamed, history.copy(history.loaded))


def test_new_table_has_not_the_history_of_its_namesake(history):
    history.commit("DROP TABLE t", "CREATE TABLE t (id int, n int)")
    assert_fails(history.lake, f"SELECT * FROM {table_at(history.loaded)}", INVALID_PARAMETER)


@pytest.mark.parametrize(
    "changes",
    [
        ["ADD added int NOT NULL DEFAULT 5", "ALTER n TYPE text"],
        ["ADD added positive DEFAULT 5"],
        ["ALTER n TYPE int", "ALTER n TYPE text"],
        ["ALTER at TYPE timestamptz"],
    ],
    ids=["default", "domain", "two casts", "time zone"],
)
def test_row_that_was_only_rewritten_is_the_same_in_the_past(module_twin, changes):
    twin = module_twin
    twin.execute(
        "DROP TABLE IF EXISTS t; DROP DOMAIN IF EXISTS positive; SET TimeZone = 'America/Lima'",
        "CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
        "CREATE TABLE t AS SELECT 1.6 AS n, timestamp '2024-01-01' AS at",
    )
    before = newest_snapshot(twin.lake)
    twin.execute(";".join(f"ALTER TABLE t {change}" for change in changes))
    twin.execute("SET TimeZone = 'Asia/Tokyo'")
    for _ in twin.each_level():
        assert_same(twin, f"SELECT * FROM {table_at(before)}", "TABLE t")
    twin.lake.execute(f"SELECT metastore.restore_table('t', {before})")
    twin.check("TABLE t")


@pytest.fixture(scope="module")
def before_split(module_twin):
    """A snapshot at which the default partition had a key that now has a partition of its own."""
    module_twin.execute(
        """CREATE TABLE split (k int) PARTITION BY LIST (k);
           CREATE TABLE one PARTITION OF split FOR VALUES IN (1);
           CREATE TABLE rest PARTITION OF split DEFAULT;
           INSERT INTO split VALUES (1), (2), (3)"""
    )
    snapshot = newest_snapshot(module_twin.lake)
    module_twin.lake.execute("DELETE FROM split")
    module_twin.lake.execute("CREATE TABLE two PARTITION OF split FOR VALUES IN (2)")
    return snapshot


def test_partition_bounds_of_today_do_not_prune_the_past(module_twin, before_split):
    query = "SELECT * FROM {} WHERE k = 2"
    for _ in module_twin.each_level():
        assert_same(module_twin, *map(query.format, (table_at(before_split, "split"), "split")))


def test_row_is_not_restored_into_a_partition_that_it_no_longer_fits(module_twin, before_split):
    restore = f"SELECT metastore.restore_table('split', {before_split})"
    assert_fails(module_twin.lake, restore, "23514")
