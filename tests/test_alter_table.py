"""ALTER TABLE, VACUUM and ANALYZE keep a table's rows, in files and inlined alike."""

import pytest


@pytest.fixture(autouse=True)
def table(twin):
    twin.execute(
        "CREATE TABLE t (id int, note text, price numeric(8,2))",
        "INSERT INTO t SELECT g, 'n' || g % 10, g / 4.0 FROM generate_series(1, 3000) g",
        "INSERT INTO t VALUES (0, NULL, NULL)",
    )


def check_reads_and_writes(twin, table="t"):
    twin.check(f"TABLE {table}")
    twin.execute(f"INSERT INTO {table} (id) SELECT id + 5000 FROM {table}")
    twin.check(f"TABLE {table}")


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE t ALTER note SET DEFAULT 'unset'",
        "ALTER TABLE t ALTER id SET NOT NULL",
        "ALTER TABLE t ALTER id SET NOT NULL; ALTER TABLE t ALTER id DROP NOT NULL",
        "ALTER TABLE t ADD CHECK (id >= 0)",
        "ALTER TABLE t ADD CONSTRAINT c CHECK (id >= 0) NOT VALID;"
        " ALTER TABLE t VALIDATE CONSTRAINT c",
        "ALTER TABLE t ALTER note SET STATISTICS 10, ALTER note SET STORAGE EXTERNAL",
        "ALTER TABLE t SET (autovacuum_enabled = false, fillfactor = 50)",
        "ALTER TABLE t OWNER TO pg_database_owner",
        "ALTER TABLE t REPLICA IDENTITY FULL",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
        "ALTER TABLE t SET UNLOGGED",
        "ALTER TABLE t SET UNLOGGED; ALTER TABLE t SET LOGGED",
        "ALTER TABLE t ADD extra int",
        "ALTER TABLE t ADD extra text NOT NULL DEFAULT 'old'",
        "ALTER TABLE t DROP note",
        "ALTER TABLE t DROP note; ALTER TABLE t ADD note int",
        "ALTER TABLE t RENAME note TO remark",
        "ALTER TABLE t RENAME note TO swap; ALTER TABLE t RENAME price TO note",
        "VACUUM t",
        "VACUUM (FREEZE, ANALYZE) t",
        "VACUUM FULL t",
        "VACUUM",
    ],
)
def test_rows_survive(twin, statement):
    twin.execute(statement)
    check_reads_and_writes(twin)


@pytest.mark.parametrize(
    "change",
    ["ADD extra int DEFAULT 1", "DROP note", "SET UNLOGGED", "SET ACCESS METHOD heap"],
)
@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_change_between_uncommitted_writes(twin, change, end):
    insert = "INSERT INTO t (id) VALUES (-1)"
    twin.execute("BEGIN", insert, f"ALTER TABLE t {change}", insert)
    twin.check("TABLE t")
    twin.execute(end)
    check_reads_and_writes(twin)


def test_added_default_shows_in_filters_and_aggregates(twin):
    twin.execute(
        "ALTER TABLE t ADD extra int DEFAULT 7",
        "ALTER TABLE t ALTER extra SET DEFAULT 8",
        "INSERT INTO t (id, extra) SELECT g, nullif(g % 3, 0) FROM generate_series(1, 2000) g",
    )
    twin.check("SELECT extra, count(*) FROM t GROUP BY 1")
    twin.check("SELECT count(*) FROM t WHERE extra = 7")
    twin.check("SELECT count(*) FROM t WHERE extra IS NULL")


def test_added_column_that_needs_a_rewrite(twin):
    twin.execute("ALTER TABLE t ADD n serial")
    twin.check("SELECT count(DISTINCT n), max(n), sum(id), sum(price) FROM t")


@pytest.mark.parametrize(
    ("change", "sqlstate"), [("ALTER note SET NOT NULL", "23502"), ("ADD CHECK (id < 9)", "23514")]
)
def test_new_constraint_is_checked_against_old_rows(twin, change, sqlstate):
    twin.fails(f"ALTER TABLE t {change}", sqlstate)


def test_rename(twin):
    twin.execute("ALTER TABLE t RENAME TO renamed")
    check_reads_and_writes(twin, "renamed")


def test_set_schema(twin):
    for client, schema in ((twin.lake, "new_lake"), (twin.heap, "new_heap")):
        client.execute(f"CREATE SCHEMA {schema}; ALTER TABLE t SET SCHEMA {schema}")
        client.set("search_path", schema)
    check_reads_and_writes(twin)


def test_set_tablespace(twin):
    twin.lake.set("allow_in_place_tablespaces", "on")
    twin.lake.execute(f"CREATE TABLESPACE {twin.database} LOCATION ''")
    twin.execute(f"ALTER TABLE t SET TABLESPACE {twin.database}")
    check_reads_and_writes(twin)


def test_set_access_method_both_ways(twin):
    for method in ("heap", "lake"):
        twin.lake.execute(f"ALTER TABLE t SET ACCESS METHOD {method}")
        check_reads_and_writes(twin)
    twin.check_pushed("SELECT count(*), sum(price) FROM t")


def test_analyze_gathers_the_statistics_of_heap(twin):
    twin.execute("ANALYZE t")  # the sample is the whole table
    twin.check("SELECT reltuples FROM pg_class WHERE oid = 't'::regclass")
    twin.check(
        """SELECT attname, null_frac, n_distinct, histogram_bounds::text
           FROM pg_stats WHERE schemaname = current_schema AND tablename = 't'"""
    )


def test_vacuum_full_hides_nothing_from_an_older_snapshot(twin):
    reader = twin.another()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
    twin.execute("INSERT INTO t (id) VALUES (-1)", "VACUUM FULL t")
    reader.check("TABLE t")


def test_long_values_survive_leaving_the_lake(twin):
    twin.execute(
        "CREATE TABLE long AS SELECT string_agg(md5(i::text), '') FROM generate_series(1, 1000) i",
        "ALTER TABLE long SET ACCESS METHOD heap",
        "INSERT INTO long SELECT reverse(string_agg) FROM long",
    )
    twin.check("TABLE long")
