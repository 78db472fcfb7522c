"""Triggers, deferred constraints, and identity and generated columns."""

import pytest

pytestmark = pytest.mark.usefixtures("any_layout")


@pytest.fixture(autouse=True)
def tables(twin, any_layout):
    twin.execute(
        "CREATE TABLE t AS SELECT g AS id, g % 5 AS n FROM generate_series(1, 300) g",
        "CREATE TABLE log (event text, before text, after text) USING heap",
        """CREATE FUNCTION log_row() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN INSERT INTO log VALUES (TG_OP, OLD, NEW); RETURN NULL; END'""",
    )


def test_transition_tables_hold_each_statements_rows(twin):
    twin.execute(
        # The subquery joins a transition table with the table itself, which the engine reads.
        """CREATE FUNCTION log_rows() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO log
             SELECT TG_NAME, c, (SELECT count(*) FROM t JOIN changed USING (id)) FROM changed c;
             RETURN NULL;
           END $$"""
    )
    for event, age in (("INSERT", "NEW"), ("UPDATE", "OLD"), ("UPDATE", "NEW"), ("DELETE", "OLD")):
        twin.execute(
            f"""CREATE TRIGGER {event}_{age} AFTER {event} ON t
                REFERENCING {age} TABLE AS changed EXECUTE FUNCTION log_rows()"""
        )
    for _ in twin.each_level():
        with twin.rolled_back():
            twin.execute(
                "UPDATE t SET n = n + 1 WHERE id % 50 = 0",
                """MERGE INTO t USING generate_series(290, 310) g ON id = g
                   WHEN MATCHED AND n = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = -1
                   WHEN NOT MATCHED THEN INSERT VALUES (g, 0)""",
                "DELETE FROM t",
            )
            assert len({event for event, *_ in twin.execute("TABLE log").rows}) == 4


def test_deferred_trigger_sees_each_version_of_a_row_at_commit(twin):
    twin.execute(
        """CREATE CONSTRAINT TRIGGER late AFTER INSERT OR UPDATE OR DELETE ON t
           INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION log_row()""",
        "BEGIN",
        "INSERT INTO t VALUES (0, 0)",
        "UPDATE t SET n = n + 10 WHERE id < 9",
        "SAVEPOINT s; UPDATE t SET n = -1; ROLLBACK TO s",
        "UPDATE t SET n = n + 10 WHERE id < 5",
        "DELETE FROM t WHERE id < 200",
    )
    twin.check("TABLE log", empty=True)
    twin.execute("COMMIT")
    twin.check("TABLE log")


def test_deferred_trigger_writes_to_a_lake_table_at_commit(twin):
    twin.execute(
        "ALTER TABLE log SET ACCESS METHOD DEFAULT",
        """CREATE CONSTRAINT TRIGGER late AFTER DELETE ON t
           INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION log_row()""",
        "DELETE FROM t WHERE n = 1",
    )
    twin.another().check("TABLE log")


def test_before_trigger_may_not_change_a_row_that_the_statement_has_yet_to_reach(twin):
    twin.execute(
        """CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN UPDATE t SET n = 9; RETURN OLD; END'""",
        "CREATE TRIGGER meddling BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION meddle()",
    )
    twin.fails("DELETE FROM t WHERE id < 3", "27000")
    twin.check("TABLE t")


def test_deferred_keys_are_checked_at_commit(twin):
    twin.execute(
        "ALTER TABLE t ADD UNIQUE (id) INITIALLY DEFERRED",
        "CREATE TABLE parent (n int PRIMARY KEY)",
        "INSERT INTO parent SELECT DISTINCT n FROM t",
        "ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES parent INITIALLY DEFERRED",
        "UPDATE t SET id = id + 1",
        "BEGIN; UPDATE t SET n = 7 WHERE n = 1; INSERT INTO parent VALUES (7); COMMIT",
        "BEGIN; INSERT INTO t VALUES (5, 99); DELETE FROM t WHERE n = 99; COMMIT",
    )
    for change, sqlstate in [
        ("UPDATE t SET id = 5 WHERE id = 6", "23505"),
        ("INSERT INTO t VALUES (0, 99); UPDATE t SET id = -1 WHERE id = 0", "23503"),
        ("DELETE FROM parent WHERE n = 7", "23503"),
    ]:
        twin.execute("BEGIN", change)
        twin.fails("COMMIT", sqlstate)
    twin.check("TABLE t")


def test_identity_and_generated_columns_follow_changes(twin):
    twin.execute(
        """CREATE TABLE g (
             id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v int UNIQUE,
             twice int GENERATED ALWAYS AS (v * 2) STORED, next int GENERATED ALWAYS AS (v + 1))""",
        "INSERT INTO g (v) SELECT generate_series(1, 50)",
        "UPDATE g SET v = -v WHERE next > 40 RETURNING old.*, new.*",
        "UPDATE g SET id = DEFAULT WHERE v = 1",
        "INSERT INTO g (v) VALUES (2), (99) ON CONFLICT (v) DO UPDATE SET v = 100 RETURNING *",
        "ALTER TABLE g ALTER twice SET EXPRESSION AS (v * 3)",
    )
    twin.fails("UPDATE g SET twice = 0", "428C9")
    twin.check("TABLE g")
    twin.check("SELECT sum(twice), sum(next) FROM g WHERE twice < 0")
