"""metastore.restore_table brings back the rows of a snapshot, as a new one."""

import pytest

from tests.support.history import INVALID_PARAMETER, WRONG_OBJECT_TYPE, History, newest_snapshot
from tests.support.maintenance import insert, purge
from tests.support.twin import assert_fails
from tests.support.waiting import blocked
from tools.client import Failure

FOREIGN_KEY_VIOLATION = "23503"


@pytest.fixture
def history(twin):
    history = History(twin, "id int PRIMARY KEY, n int")
    twin.execute("SET tarn.inline_rows = 10")
    history.good = history.commit(insert(1, 50), insert(51, 53), "DELETE FROM t WHERE id = 7")
    return history


def restore(snapshot, table="t"):
    return f"SELECT metastore.restore_table('{table}', {snapshot})"


def test_mistakes_are_undone_and_stay_in_the_history(history, twin):
    for mistake in (
        "UPDATE t SET n = 0",
        "UPDATE t SET id = -id WHERE n = 1",
        "DELETE FROM t WHERE id > 20",
        f"TRUNCATE t; {insert(40, 70)}",
    ):
        bad = history.commit(mistake)
        history.maintain("compact")
        history.restore(history.good)
        assert history.keep() > bad
        twin.check("TABLE t")
        twin.amcheck("t_pkey")
    history.check_all()
    history.check_changes(history.created, history.snapshots[-1])

    purge(twin.lake)  # the restored rows must not rest on files that had ended
    twin.another().check("TABLE t")
    twin.check_indexed("SELECT * FROM t WHERE id IN (1, 7, 52, 60)", "t_pkey")
    twin.fails(insert(52, 52), "23505")


def test_restored_rows_have_the_columns_of_today(history, twin):
    history.alter("ADD note text DEFAULT 'old'")
    history.alter("ALTER n TYPE text")
    history.commit("UPDATE t SET note = 'new'")
    history.restore(history.good)
    twin.check("TABLE t")


def test_restore_is_part_of_its_transaction(history, twin):
    bad = history.commit("DELETE FROM t WHERE id > 20")
    onlooker = twin.another()
    twin.execute("BEGIN", insert(100, 101), "SAVEPOINT s")
    history.restore(history.good)
    twin.check("TABLE t")
    onlooker.check("TABLE t")
    twin.execute("ROLLBACK TO s")
    twin.check("TABLE t")
    history.restore(history.created)
    twin.check("TABLE t", empty=True)
    twin.execute("ROLLBACK")
    twin.check("TABLE t")
    assert newest_snapshot(twin.lake) == bad


def test_restore_undoes_a_write_that_it_waited_for(history, twin):
    writer = twin.connect("lake")
    writer.execute(f"BEGIN; {insert(100, 101)}; DELETE FROM t WHERE id = 1")
    with blocked(twin.lake, restore(history.good), twin.heap) as outcome:
        writer.execute("COMMIT")
    assert not isinstance(outcome.result(), Failure)
    twin.check("TABLE t")


def test_restore_cannot_undo_a_write_that_its_snapshot_does_not_see(history, twin):
    twin.lake.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t")
    twin.connect("lake").execute("UPDATE t SET n = -1 WHERE id = 1")
    assert_fails(twin.lake, restore(history.good), "40001")


def test_triggers_do_not_fire(history, twin):
    history.commit("UPDATE t SET n = 0")
    twin.lake.execute(
        """CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
           CREATE TRIGGER each_row BEFORE INSERT OR UPDATE OR DELETE ON t
             FOR EACH ROW EXECUTE FUNCTION refuse();
           CREATE TRIGGER each_statement AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON t
             EXECUTE FUNCTION refuse()"""
    )
    history.restore(history.good)
    twin.check("TABLE t")


def test_constraints_of_today_hold(history, twin):
    twin.execute("DELETE FROM t WHERE id > 5")
    twin.execute("CREATE TABLE parent (n int PRIMARY KEY); INSERT INTO parent SELECT n FROM t")
    for constraint, sqlstate in (
        ("CHECK (id < 10)", "23514"),
        ("UNIQUE (n)", "23505"),
        ("FOREIGN KEY (n) REFERENCES parent", FOREIGN_KEY_VIOLATION),
    ):
        twin.lake.execute(f"ALTER TABLE t ADD CONSTRAINT rule {constraint}")
        assert_fails(twin.lake, restore(history.good), sqlstate)
        twin.lake.execute("ALTER TABLE t DROP CONSTRAINT rule")
    twin.execute("ALTER TABLE t ADD note text", "UPDATE t SET note = ''")
    twin.execute("ALTER TABLE t ALTER note SET NOT NULL")
    assert_fails(twin.lake, restore(history.good), "23502")
    twin.check("TABLE t")


def test_referenced_row_is_neither_removed_nor_cascaded_from(history, twin):
    twin.execute(insert(100, 100), "UPDATE t SET n = -1")
    twin.execute("CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE)")
    twin.execute("INSERT INTO child VALUES (1), (100)")
    assert_fails(twin.lake, restore(history.good), FOREIGN_KEY_VIOLATION)
    twin.execute("DELETE FROM child WHERE id = 100")
    twin.lake.execute(restore(history.good))
    twin.check("TABLE child")


def test_foreign_key_that_is_not_valid_holds(module_twin):
    lake = module_twin.lake
    lake.execute("CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int)")
    empty = newest_snapshot(lake)
    lake.execute("ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES parent NOT VALID")
    lake.execute("INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)")
    assert_fails(lake, restore(empty, "parent"), FOREIGN_KEY_VIOLATION)


def test_domain_constraint_of_today_holds(module_twin):
    lake = module_twin.lake
    lake.execute("CREATE DOMAIN amount AS int; CREATE TABLE t AS SELECT (-1)::amount")
    negative = newest_snapshot(lake)
    lake.execute("DELETE FROM t; ALTER DOMAIN amount ADD CHECK (VALUE > 0)")
    assert_fails(lake, restore(negative), "23514")


def test_partitioned_table_is_restored_leaf_by_leaf(twin):
    twin.execute(
        """CREATE TABLE t (id int, n int) PARTITION BY RANGE (id);
           CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
           CREATE TABLE high PARTITION OF t DEFAULT""",
        insert(1, 20),
    )
    good = newest_snapshot(twin.lake)
    twin.lake.execute("UPDATE t SET id = id + 5")
    twin.lake.execute(f"SELECT metastore.restore_table('t'::regclass, {good})")
    twin.check("SELECT tableoid::regclass, * FROM t")


def test_bad_arguments_are_refused(history, twin):
    for snapshot in ("NULL::bigint", 0, history.created - 1, history.good + 1):
        assert_fails(twin.lake, restore(snapshot), INVALID_PARAMETER)
    assert_fails(twin.lake, restore(history.good, "heap.t"), WRONG_OBJECT_TYPE)
    assert_fails(twin.lake, restore(history.good, "missing"), "42P01")
