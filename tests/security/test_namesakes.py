"""What a role gives the name of one of Tarn's objects is not taken for that object."""

import pytest


@pytest.fixture(scope="module")
def db(server):
    """A database without the extension."""
    server.copy_database("namesakes", "template0")
    with server.connect("namesakes") as client:
        client.execute("CREATE SCHEMA lakets; CREATE SCHEMA metastore")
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
