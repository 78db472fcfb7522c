"""Creating, filling and emptying lake tables of every kind."""

import pytest

from tests.support.storage import files_on_disk

ROWS = "SELECT g AS id, 'row ' || g AS note FROM generate_series(1, 3000) g"


def access_method(client, table):
    return client.value(
        "SELECT amname FROM pg_class c JOIN pg_am a ON a.oid = c.relam WHERE c.oid = %s::regclass",
        table,
    )


@pytest.mark.parametrize(
    "statement",
    [
        f"CREATE TABLE t (id int, note text); INSERT INTO t {ROWS}",
        f"CREATE TABLE t AS {ROWS}",
        f"SELECT * INTO t FROM ({ROWS}) r",
        f"CREATE TEMP TABLE t AS {ROWS}",
        f"CREATE UNLOGGED TABLE t AS {ROWS}",
        f"CREATE MATERIALIZED VIEW t AS {ROWS}",
        f"CREATE TABLE model AS {ROWS}; CREATE TABLE t (LIKE model); INSERT INTO t TABLE model",
    ],
)
def test_default_access_method_makes_a_lake_table(twin, statement):
    twin.execute(statement)
    assert access_method(twin.lake, "t") == "lake"
    assert access_method(twin.heap, "t") == "heap"
    twin.check("TABLE t")
    twin.check_pushed("SELECT count(*), sum(id), max(note) FROM t")


def test_empty_table(twin):
    twin.execute("CREATE TABLE t (id int)", "INSERT INTO t SELECT 1 WHERE false")
    twin.check("TABLE t", empty=True)
    twin.check("SELECT count(*), sum(id), avg(id) FROM t")


def test_widest_table(twin, any_layout):
    columns = ", ".join(f"nullif(g + {i}, 7)::smallint AS c{i}" for i in range(1600))
    twin.execute(f"CREATE TABLE t AS SELECT {columns} FROM generate_series(1, 3) g")
    twin.check("TABLE t")
    twin.fails("ALTER TABLE t ADD one_more int", "54011")


def test_defaults_and_returning(twin, any_layout):
    twin.execute(
        """CREATE TABLE t (
             id int GENERATED ALWAYS AS IDENTITY, n serial, note text DEFAULT 'unset', v int,
             twice int GENERATED ALWAYS AS (v * 2) STORED, next int GENERATED ALWAYS AS (v + 1))""",
        "INSERT INTO t DEFAULT VALUES",
        "INSERT INTO t (v, note) VALUES (1, DEFAULT), (2, NULL) RETURNING *",
    )
    twin.check("TABLE t")
    twin.check("SELECT sum(twice), sum(next) FROM t WHERE next > 2")


@pytest.mark.parametrize(("bad", "sqlstate"), [("NULL", "23502"), ("-1", "23514")])
def test_violated_constraint_undoes_the_whole_statement(twin, any_layout, bad, sqlstate):
    twin.execute("CREATE TABLE t (v int NOT NULL CHECK (v > 0))", "INSERT INTO t VALUES (1)")
    twin.fails(f"INSERT INTO t SELECT generate_series(1, 50000) UNION ALL SELECT {bad}", sqlstate)
    twin.check("TABLE t")


@pytest.mark.parametrize("copy_format", ["text", "csv", "binary"])
def test_copy_out_and_in(twin, any_layout, copy_format):
    twin.execute(f"CREATE TABLE source AS {ROWS}", "CREATE TABLE t (LIKE source)")
    for client in (twin.lake, twin.heap):
        cursor = client.connection.cursor()
        with cursor.copy(f"COPY source TO STDOUT (FORMAT {copy_format})") as copy:
            data = b"".join(copy)
        with cursor.copy(f"COPY t FROM STDIN (FORMAT {copy_format})") as copy:
            copy.write(data)
    twin.check("TABLE t")


def test_truncate_then_insert(twin, any_layout):
    twin.execute(f"CREATE TABLE t AS {ROWS}", "INSERT INTO t VALUES (0, 'small')", "TRUNCATE t")
    twin.check("TABLE t", empty=True)
    twin.execute("INSERT INTO t VALUES (1, 'new')")
    twin.check("TABLE t")


def test_table_made_again_has_none_of_the_old_rows(twin, any_layout):
    twin.execute(f"CREATE TABLE t AS {ROWS}", "DROP TABLE t")
    twin.fails("TABLE t", "42P01")
    twin.execute("CREATE TABLE t AS SELECT 'new' AS note")
    twin.check("TABLE t")


def test_materialized_view_changes_only_on_refresh(twin, any_layout):
    twin.execute(
        f"CREATE TABLE t AS {ROWS}",
        "CREATE MATERIALIZED VIEW v AS SELECT id % 7 AS k, count(*) FROM t GROUP BY 1 WITH NO DATA",
    )
    for _ in twin.each_level():
        twin.fails("SELECT count(*) FROM v", "55000")
    twin.execute("REFRESH MATERIALIZED VIEW v", f"INSERT INTO t {ROWS}")
    stale = twin.check("TABLE v ORDER BY k")
    twin.execute("REFRESH MATERIALIZED VIEW v")
    assert twin.check("TABLE v ORDER BY k") != stale


def test_lake_and_heap_partitions(twin, any_layout):
    twin.execute(
        "CREATE TABLE t (id int, note text) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (1500)",
        "CREATE TABLE high PARTITION OF t FOR VALUES FROM (1500) TO (2000) USING heap",
        "CREATE TABLE reordered (note text, id int)",
        "ALTER TABLE t ATTACH PARTITION reordered DEFAULT",
        f"INSERT INTO t {ROWS}",
    )
    assert access_method(twin.lake, "low") == "lake"
    twin.check("SELECT tableoid::regclass, * FROM t")
    twin.check("SELECT id % 3, count(*), min(note) FROM t WHERE id > 1000 GROUP BY 1")
    twin.execute("ALTER TABLE t DETACH PARTITION low")
    twin.check("SELECT count(*), min(id) FROM t")
    twin.fails("ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (10)", "23514")


def test_inheritance(twin):
    twin.execute(
        f"CREATE TABLE parent AS {ROWS}",
        "CREATE TABLE child (extra int) INHERITS (parent)",
        "INSERT INTO child VALUES (-1, 'child', 0)",
    )
    twin.check("SELECT count(*), min(id) FROM parent")
    twin.check("SELECT count(*), min(id) FROM ONLY parent")


def test_temporary_table_leaves_no_trace(twin):
    snapshots = twin.lake.value("SELECT count(*) FROM axe_catalog.pga_snapshot")
    twin.execute(f"CREATE TEMP TABLE t AS {ROWS}")
    twin.check("TABLE t")
    twin.execute("DROP TABLE t")
    assert twin.lake.value("SELECT count(*) FROM axe_catalog.pga_snapshot") == snapshots
    assert twin.lake.value("SELECT count(*) FROM axe_catalog.pga_data_file") == 0
    assert files_on_disk(twin.lake) == set()


def test_rewritten_table_does_not_hold_back_the_frozen_xid_of_its_database(lake):
    rewrites = {
        "retyped": "ALTER TABLE retyped ALTER id TYPE text",
        "vacuumed": "VACUUM FULL vacuumed",
        "converted": "ALTER TABLE converted SET ACCESS METHOD lake",
    }
    for table, rewrite in rewrites.items():
        method = "heap" if table == "converted" else "lake"
        lake.execute(f"CREATE TABLE {table} USING {method} AS SELECT 1 AS id")
        lake.execute(rewrite)
    later = int(lake.value("SELECT pg_current_xact_id()::xid::text"))
    lake.execute("VACUUM FREEZE")
    frozen = "SELECT datfrozenxid::text FROM pg_database WHERE datname = current_database()"
    assert int(lake.value(frozen)) >= later


def test_statement_trigger_fires(twin):
    twin.execute(
        "CREATE TABLE t (id int, note text)",
        "CREATE TABLE audit (total bigint)",
        """CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN INSERT INTO audit SELECT count(*) FROM t; RETURN NULL; END'""",
        "CREATE TRIGGER counted AFTER INSERT ON t EXECUTE FUNCTION count_rows()",
        f"INSERT INTO t {ROWS}",
    )
    twin.check("TABLE audit")
