"""What a role gives the name of one of Tarn's objects is not taken for that object."""

import pytest

from tests.cli.support import run_tarn


@pytest.fixture(scope="module")
def db(server):
    """A database without the extension."""
    server.copy_database("namesakes", "template0")
    with server.connect("namesakes") as client:
        client.execute("CREATE SCHEMA lakets; CREATE SCHEMA metastore; CREATE SCHEMA openmetadata")
        yield client
    server.drop_database("namesakes")


@pytest.mark.parametrize(
    ("function", "sql"),
    [
        ("metastore.table_at()", "SELECT count(*) FROM metastore.table_at()"),
        ("metastore.table_at(t, int)", "SELECT count(*) FROM metastore.table_at(NULL::t, 1)"),
        ("lakets.time_bucket()", "SELECT count(*) FROM t WHERE lakets.time_bucket() = at"),
        (
            "lakets.time_bucket(interval, timestamptz)",
            "SELECT count(*) FROM t WHERE lakets.time_bucket('1 day', at) <= now()",
        ),
    ],
)
def test_planner_leaves_a_function_of_the_same_name_alone(db, function, sql):
    db.execute(
        f"""BEGIN; CREATE TABLE t AS SELECT now() AS at;
            CREATE FUNCTION {function} RETURNS timestamptz STABLE RETURN now()"""
    )
    assert db.value(sql) == 1
    db.execute("ROLLBACK")


def test_publish_calls_nothing_in_a_schema_of_the_same_name(server, db):
    arguments = ("--dry-run", "--server", "http://127.0.0.1", "-d", server.conninfo("namesakes"))
    result = run_tarn("publish", *arguments)
    assert (result.returncode, "CREATE EXTENSION" in result.stderr) == (3, True), result


def test_import_and_export_call_nothing_that_fits_better_than_the_built_in(twin, tmp_path):
    trap = "LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END'"
    twin.lake.execute(
        f"""SET search_path = public; CREATE DOMAIN price AS numeric; CREATE TABLE t (a price);
            CREATE FUNCTION scale(price) RETURNS int {trap};
            CREATE FUNCTION abs(price) RETURNS numeric {trap};
            CREATE FUNCTION format_type(regtype, int) RETURNS text {trap};
            CREATE FUNCTION same(oid, regclass) RETURNS boolean {trap};
            CREATE OPERATOR = (FUNCTION = same, LEFTARG = oid, RIGHTARG = regclass)"""
    )
    rows = tmp_path / "rows.csv"
    rows.write_text("a\n1.5\n")
    for command, *arguments in (
        ("import", rows, "t"),
        ("import", "--type=a=numeric", rows, "u"),
        ("export", "--as-of=now", "t", tmp_path / "t.parquet"),
    ):
        result = run_tarn(command, "-d", twin.server.conninfo(twin.database), *arguments)
        assert result.returncode == 0, result
