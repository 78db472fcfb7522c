"""What a lake table cannot do yet is refused with 0A000, and changes nothing."""

import pytest

from tests.support.twin import assert_fails

FEATURE_NOT_SUPPORTED = "0A000"


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.execute(
        "CREATE TABLE t AS SELECT g AS id, g AS n FROM generate_series(1, 2000) g",
        "CREATE TABLE keyed (id int PRIMARY KEY) USING heap",
        "INSERT INTO keyed SELECT id FROM t",
        "CREATE TABLE parted (id int) PARTITION BY LIST (id)",
        "CREATE TABLE part PARTITION OF parted DEFAULT",
        "INSERT INTO parted VALUES (1)",
        "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
    )
    return module_twin


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE t SET n = 0",
        "UPDATE parted SET id = 2",
        "DELETE FROM t WHERE id = 1",
        "WITH gone AS (DELETE FROM t RETURNING id) SELECT count(*) FROM gone",
        "MERGE INTO t USING keyed k ON k.id = t.id WHEN MATCHED THEN UPDATE SET n = 0",
        "SELECT * FROM t FOR UPDATE",
        "SELECT * FROM t FOR KEY SHARE",
        "CREATE INDEX ON t (id)",
        "CREATE INDEX ON t USING brin (id)",
        "CREATE INDEX CONCURRENTLY ON t (id)",
        "CREATE INDEX ON parted (id)",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
        "ALTER TABLE t ADD UNIQUE (id)",
        "ALTER TABLE t ADD EXCLUDE (id WITH =)",
        "CREATE TABLE new (id int PRIMARY KEY)",
        "ALTER TABLE keyed SET ACCESS METHOD lake",
        "ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES keyed",
        "CREATE TABLE new (id int REFERENCES keyed)",
        "CREATE TRIGGER each_row BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass()",
        "CREATE TRIGGER each_row AFTER INSERT ON parted FOR EACH ROW EXECUTE FUNCTION pass()",
        "SELECT count(*) FROM t TABLESAMPLE SYSTEM (50)",
        "ALTER TABLE t ALTER n TYPE bigint",
        "CREATE PUBLICATION changes FOR TABLE t",
        "INSERT INTO t VALUES (0, 0); PREPARE TRANSACTION 'lake'",
    ],
)
def test_statement_is_refused(twin, statement):
    assert_fails(twin.lake, statement, FEATURE_NOT_SUPPORTED)
    twin.check("SELECT count(*), sum(n), (SELECT sum(id) FROM parted) FROM t")
    twin.check(
        """SELECT relname, relkind, relhastriggers FROM pg_class
           WHERE relnamespace = current_schema::regnamespace"""
    )


def test_transaction_that_only_read_can_be_prepared(twin):
    twin.lake.execute("BEGIN; SELECT count(*) FROM t; PREPARE TRANSACTION 'reader'")
    assert twin.lake.execute("COMMIT PREPARED 'reader'").tag == "COMMIT PREPARED"


def test_heap_table_can_be_changed_from_a_lake_table(twin):
    twin.execute(
        "CREATE TABLE totals USING heap AS SELECT 1 AS id, 0 AS n",
        "UPDATE totals SET n = t.n FROM t WHERE t.id = totals.id",
        "MERGE INTO totals USING t ON t.id = totals.id"
        " WHEN NOT MATCHED THEN INSERT VALUES (t.id, t.n)",
        "DELETE FROM totals WHERE id IN (SELECT id FROM t WHERE n > 10)",
    )
    twin.check("TABLE totals")
