"""What a lake table cannot do is refused with 0A000 or warned of, never lost in silence."""

import pytest

from tests.support.twin import assert_fails

FEATURE_NOT_SUPPORTED = "0A000"


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.execute(
        "CREATE TABLE t AS SELECT g AS id, g AS n FROM generate_series(1, 2000) g",
        "CREATE TABLE parted (id int) PARTITION BY LIST (id)",
        "CREATE TABLE part PARTITION OF parted DEFAULT",
        "CREATE TABLE plain (id int) USING heap",
        "CREATE TABLE published (id int) PARTITION BY LIST (id)",
    )
    module_twin.lake.execute("CREATE PUBLICATION existing FOR TABLE plain, published")
    return module_twin


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE PUBLICATION changes FOR TABLE t",
        "CREATE PUBLICATION changes FOR TABLE parted",
        "ALTER PUBLICATION existing ADD TABLE t",
        "ALTER TABLE plain SET ACCESS METHOD lake",
        "CREATE TABLE new PARTITION OF published DEFAULT",
        "INSERT INTO t VALUES (0, 0); PREPARE TRANSACTION 'lake'",
        "UPDATE t SET n = 0 WHERE id = 1; PREPARE TRANSACTION 'lake'",
        "DELETE FROM t WHERE id = 1; PREPARE TRANSACTION 'lake'",
    ],
)
def test_statement_is_refused(twin, statement):
    assert_fails(twin.lake, statement, FEATURE_NOT_SUPPORTED)
    twin.check("SELECT count(*), sum(n) FROM t")
    assert twin.lake.column("SELECT tablename FROM pg_publication_tables") == ["plain"]


@pytest.mark.parametrize("tables", ["ALL TABLES", "TABLES IN SCHEMA lake"])
def test_sweeping_publication_warns_of_old_and_new_lake_tables(twin, tables):
    notices = []
    with twin.connect("lake") as lake:
        lake.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        lake.execute(f"BEGIN; CREATE PUBLICATION sweep FOR {tables}")
        lake.execute("CREATE TABLE later (id int); ROLLBACK")
    assert {notice for notice in notices if "sweep" in notice} == {
        f'publication "sweep" will not carry changes to lake table "{table}"'
        for table in ("t", "part", "later")
    }


def test_transaction_that_only_read_can_be_prepared(twin):
    twin.lake.execute("BEGIN; SELECT count(*) FROM t; PREPARE TRANSACTION 'reader'")
    assert twin.lake.execute("COMMIT PREPARED 'reader'").tag == "COMMIT PREPARED"


@pytest.mark.parametrize(
    "statements",
    [
        """CREATE TYPE shape AS (v int); CREATE TABLE typed OF shape;
           ALTER TYPE shape ALTER ATTRIBUTE v TYPE oid CASCADE""",
        """CREATE TABLE derived (v varchar(5) GENERATED ALWAYS AS ('a') STORED);
           ALTER TABLE derived ALTER v TYPE bpchar""",
    ],
    ids=["typed table", "generated column"],
)
def test_type_change_that_cannot_be_made_to_rewrite_is_refused(twin, statements):
    assert_fails(twin.lake, statements, "0A000")
