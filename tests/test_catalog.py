"""The tables of axe_catalog hold what their specification says."""

import re

import pytest

from tests.support.storage import files_in_catalog, files_on_disk
from tests.support.twin import assert_fails
from tools import catalog

SPAN = "begin_snapshot end_snapshot"
COLUMNS = {
    "pga_snapshot": "snapshot_id snapshot_time schema_version next_catalog_id next_file_id"
    " is_visible",
    "pga_snapshot_changes": "snapshot_id changes_made",
    "pga_schema": f"schema_id schema_uuid {SPAN} schema_name proxy_table_id",
    "pga_table": f"table_id table_uuid {SPAN} schema_id table_name path storage_id view_sql"
    " was_evolution proxy_table_id",
    "pga_storage": f"storage_id {SPAN} storage_name uri tmp_uri storage_type min_space uri_id"
    " tmp_uri_id proxy_table_id",
    "pga_uri": "uri_id uri path scheme host port query",
    "pga_folder": f"folder_id {SPAN} path folder_name storage_id proxy_table_id",
    "pga_column": f"column_id {SPAN} table_id column_order column_name column_type initial_default"
    " default_value nulls_allowed is_uniq field_id",
    "pga_data_file": f"data_file_id {SPAN} table_id file_order path path_is_relative file_format"
    " record_count file_size_bytes row_id_start checksum_crc32",
    "pga_files_scheduled_for_deletion": "data_file_id path path_is_relative schedule_start",
    "pga_table_stats": "table_id record_count next_row_id file_size_bytes",
    "pga_table_column_stats": "column_id contains_null contains_nan min_value max_value",
    "pga_file_column_statistics": "data_file_id column_id column_size value_count null_count"
    " min_value max_value",
    "pga_partition_info": f"partition_id {SPAN} table_id",
    "pga_partition_column": "partition_id column_id table_id partition_key_index",
    "pga_partition_value": "data_file_id table_id partition_key_index partition_value",
    "pga_transaction_log": "lsn txid op_id kind attr",
    "pga_proxy_table": "proxy_table_id proxy_table_name",
}

CREATE = "CREATE TABLE main.sales (id int NOT NULL, item text DEFAULT 'pen', price numeric(10,2))"
LOAD = "INSERT INTO sales SELECT g, md5(g::text), g FROM generate_series(1, 5000) g"
SMALL_INSERT = "INSERT INTO sales VALUES (0, NULL, -1)"


@pytest.fixture
def lake(twin):
    """Has the table main.sales, with id 2 and columns 3 to 5, made in snapshots 1 to 4."""
    twin.lake.execute("SET search_path = main, axe_catalog")
    twin.lake.execute(CREATE)
    return twin.lake


def snapshots(client, since):
    return client.rows(
        """SELECT snapshot_id, schema_version, next_catalog_id, next_file_id, changes_made
           FROM pga_snapshot JOIN pga_snapshot_changes USING (snapshot_id)
           WHERE snapshot_id >= %s AND is_visible ORDER BY 1""",
        since,
    )


def proxy_tables(client):
    return client.column(
        """SELECT relname FROM pg_class
           WHERE relnamespace = 'metastore'::regnamespace AND relkind = 'r' AND relnatts = 0
           ORDER BY 1"""
    )


def test_tables_begin_with_the_specified_columns(lake):
    for table, names in COLUMNS.items():
        found = [column.name for column in lake.execute(f"TABLE {table}").columns]
        assert found[: len(names.split())] == names.split(), table


def test_extension_and_create_table_snapshots(lake):
    assert snapshots(lake, 0) == [
        (0, 0, 1, 0, 'created_schema:"main",created_storage:"default"'),
        (1, 1, 2, 0, 'created_table:"main"."sales"'),
        (2, 1, 3, 0, "altered_table:2"),
        (3, 1, 4, 0, "altered_table:2"),
        (4, 1, 5, 0, "altered_table:2"),
    ]
    assert lake.rows("SELECT schema_id, schema_name FROM pga_schema") == [(0, "main")]
    assert lake.rows("SELECT storage_id, storage_name FROM pga_storage") == [(1, "default")]
    assert lake.rows(
        "SELECT table_id, begin_snapshot, schema_id, storage_id, path = table_uuid || '/'"
        " FROM pga_table"
    ) == [(2, 1, 0, 1, True)]
    assert lake.column("SELECT kind FROM pga_transaction_log ORDER BY lsn")[-1] == "add_table"


def test_columns(lake):
    assert lake.rows(
        """SELECT column_id, begin_snapshot, column_order, column_name, column_type, nulls_allowed,
                  default_value IS NOT NULL, field_id
           FROM pga_column ORDER BY 1"""
    ) == [
        (3, 2, 1, "id", "int32", False, False, 1),
        (4, 3, 2, "item", "varchar", True, True, 2),
        (5, 4, 3, "price", "decimal(10,2)", True, False, 3),
    ]


def test_column_types_have_ducklake_names(lake):
    same = ["boolean", "date", "time", "timetz", "timestamp", "timestamptz", "interval", "uuid"]
    names = {name: name for name in same} | {
        "smallint": "int16",
        "bigint": "int64",
        "real": "float32",
        "float8": "float64",
        "char(3)": "varchar",
        "bytea": "blob",
        "jsonb": "json",
    }
    lake.execute(f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, name in enumerate(names))})")
    assert lake.column(
        "SELECT column_type FROM pga_column WHERE table_id = %s ORDER BY column_order",
        catalog.table_id(lake, "t"),
    ) == list(names.values())


def test_schema_is_registered_with_its_first_lake_table(lake):
    lake.execute('CREATE SCHEMA "Shop"; CREATE TABLE "Shop".plain (id int) USING heap')
    assert snapshots(lake, 5) == []
    lake.execute('CREATE TABLE "Shop".a (); CREATE TABLE "Shop".b ()')
    assert [changes for *_, changes in snapshots(lake, 5)] == [
        'created_schema:"Shop"',
        'created_table:"Shop"."a"',
        'created_table:"Shop"."b"',
    ]


def test_proxy_tables_come_and_go_with_their_objects(lake):
    lake.execute(f"CREATE TABLE {'x' * 30} ()")
    others = ["h_main_00001", "s_default_00001", f"t_{'x' * 22}_00002"]
    everything = sorted([*others, "t_sales_00001"])
    assert proxy_tables(lake) == everything
    lake.execute("ALTER TABLE sales RENAME TO renamed")
    assert proxy_tables(lake) == everything
    lake.execute("DROP TABLE renamed")
    assert proxy_tables(lake) == others
    assert lake.column("SELECT proxy_table_name FROM pga_proxy_table ORDER BY 1") == everything


def test_small_insert_makes_a_snapshot_and_no_file(lake):
    lake.execute(SMALL_INSERT)
    assert snapshots(lake, 5) == [(5, 1, 5, 0, "inserted_into_table:2")]
    assert lake.rows("TABLE pga_table_stats")[0][:4] == (2, 1, 1, 0)
    assert files_on_disk(lake) == set()


def test_each_file_makes_a_snapshot_of_one_run(lake):
    lake.execute(f"SET tarn.write_buffer = '64kB'; SET tarn.inline_rows = 0; {LOAD}")
    count = len(files_on_disk(lake))
    assert count > 1
    assert snapshots(lake, 5) == [
        (5 + i, 1, 5, 1 + i, "inserted_into_table:2") for i in range(count)
    ]
    assert lake.rows(
        """SELECT data_file_id, begin_snapshot, file_order, path_is_relative, file_format
           FROM pga_data_file ORDER BY 1"""
    ) == [(1 + i, 5 + i, i, True, "parquet") for i in range(count)]
    assert lake.value("SELECT min(row_id_start) FROM pga_data_file") == 0
    assert lake.value("SELECT sum(record_count) FROM pga_data_file") == 5000
    times = "SELECT count(DISTINCT snapshot_time) FROM pga_snapshot WHERE snapshot_id >= 5"
    assert lake.value(times) == 1


def test_rows_appear_at_commit(lake):
    lake.execute(f"BEGIN; {LOAD}")
    assert snapshots(lake, 5) == []
    lake.execute("COMMIT")
    assert snapshots(lake, 5) == [(5, 1, 5, 1, "inserted_into_table:2")]


@pytest.mark.parametrize("undo", ["ROLLBACK", "ROLLBACK TO s; COMMIT"])
def test_abort_removes_files_and_uses_no_id(lake, undo):
    lake.execute("SET tarn.write_buffer = '64kB'")
    lake.execute(f"BEGIN; SAVEPOINT s; {LOAD}; CREATE TABLE undone AS TABLE sales")
    assert files_on_disk(lake)
    lake.execute(undo)
    assert files_on_disk(lake) == set()
    lake.execute(SMALL_INSERT)
    assert snapshots(lake, 5) == [(5, 1, 5, 0, "inserted_into_table:2")]


def test_table_statistics_cover_files_and_inlined_rows(lake):
    lake.execute(LOAD)
    lake.execute(SMALL_INSERT)
    ((count, next_row_id, size),) = lake.rows(
        "SELECT record_count, next_row_id, file_size_bytes FROM pga_table_stats"
    )
    assert (count, size) == (5001, catalog.lake_size(lake, ["sales"]))
    assert next_row_id >= count
    assert lake.rows(
        """SELECT contains_null, min_value, max_value FROM pga_table_column_stats
           WHERE column_id IN (3, 5) ORDER BY column_id"""
    ) == [(False, "0", "5000"), (False, "-1.00", "5000.00")]
    assert lake.value("SELECT contains_null FROM pga_table_column_stats WHERE column_id = 4")


@pytest.mark.parametrize(
    ("type_name", "low", "high", "bounds"),
    [
        ("boolean", "false", "true", ("0", "1")),
        ("bigint", "-9", "10", ("-9", "10")),
        ("float8", "-Infinity", "1.5", ("-inf", "1.5")),
        ("text", "B", "a", ("B", "a")),
        ("bytea", r"\x00", r"\x1020", ("00", "1020")),
        ("date", "1999-12-31", "2024-01-15", ("1999-12-31", "2024-01-15")),
        (
            "timestamptz",
            "2024-01-15 12:30Z",
            "2024-07-01 02:00+02",
            ("2024-01-15 12:30:00+00", "2024-07-01 00:00:00+00"),
        ),
    ],
)
def test_file_statistics_ignore_the_settings(lake, type_name, low, high, bounds):
    lake.execute("SET tarn.inline_rows = 0; SET TimeZone = 'Asia/Tokyo'; SET DateStyle = German")
    lake.execute(
        f"CREATE TABLE t (v {type_name}); INSERT INTO t VALUES ('{high}'), (NULL), ('{low}')"
    )
    assert lake.rows(
        "SELECT min_value, max_value, null_count, column_size > 0 FROM pga_file_column_statistics"
    ) == [(*bounds, 1, True)]


def test_nan_is_flagged_and_left_out_of_the_bounds(lake):
    lake.execute("CREATE TABLE t AS SELECT unnest('{1.5,NaN,2.5}'::float8[]) AS v")
    assert lake.rows(
        "SELECT contains_nan, min_value, max_value FROM pga_table_column_stats WHERE column_id > 5"
    ) == [(True, "1.5", "2.5")]


def test_truncate_ends_files_and_keeps_them(lake):
    lake.execute(LOAD)
    files = files_in_catalog(lake, "sales")
    lake.execute("TRUNCATE sales")
    assert snapshots(lake, 6) == [(6, 1, 5, 2, "deleted_from_table:2")]
    assert lake.column("SELECT end_snapshot FROM pga_data_file") == [6]
    assert lake.rows("SELECT record_count, file_size_bytes FROM pga_table_stats") == [(0, 0)]
    assert catalog.table_id(lake, "sales") == 2
    assert files_on_disk(lake) == files


def test_drop_ends_the_table_its_columns_and_its_files(lake):
    lake.execute(LOAD)
    files = files_in_catalog(lake, "sales")
    lake.execute("DROP TABLE sales")
    assert snapshots(lake, 6) == [(6, 2, 5, 2, "dropped_table:2")]
    for table in ("pga_table", "pga_column", "pga_data_file"):
        assert lake.column(f"SELECT DISTINCT end_snapshot FROM {table}") == [6], table
    assert files_on_disk(lake) == files


def test_rename_begins_a_new_row_under_the_same_id(lake):
    lake.execute("ALTER TABLE sales RENAME TO orders")
    lake.execute("ALTER TABLE orders RENAME item TO article")
    assert snapshots(lake, 5) == [(5, 2, 5, 0, "altered_table:2"), (6, 3, 5, 0, "altered_table:2")]
    assert lake.rows(
        "SELECT table_id, table_name, begin_snapshot, end_snapshot FROM pga_table ORDER BY 3"
    ) == [(2, "sales", 1, 5), (2, "orders", 5, None)]
    assert lake.rows(
        """SELECT column_name, begin_snapshot, end_snapshot FROM pga_column
           WHERE column_id = 4 ORDER BY 2"""
    ) == [("item", 3, 6), ("article", 6, None)]


@pytest.mark.parametrize(
    ("statement", "changes", "record_count"),
    [
        ("DELETE FROM sales WHERE id <= 10", {"deleted_from_table:2"}, 4990),
        ("DELETE FROM sales WHERE id = 0", {"deleted_from_table:2"}, 5000),
        ("DELETE FROM sales", {"deleted_from_table:2"}, 0),
        (
            "UPDATE sales SET price = 0 WHERE id <= 10",
            {"deleted_from_table:2", "inserted_into_table:2"},
            5001,
        ),
        ("DELETE FROM sales WHERE id < 0", set(), 5001),
        ("SELECT FROM sales WHERE id = 1 FOR UPDATE", set(), 5001),
        ("BEGIN; SAVEPOINT s; DELETE FROM sales; ROLLBACK TO s; COMMIT", set(), 5001),
    ],
)
def test_deletes_are_recorded_and_change_no_file(lake, statement, changes, record_count):
    lake.execute(LOAD)
    lake.execute(SMALL_INSERT)
    (file,) = catalog.data_files(lake, "sales")
    content = file.path.read_bytes()
    lake.execute(statement)
    assert {each for *_, made in snapshots(lake, 7) for each in made.split(",")} == changes
    assert lake.value("SELECT record_count FROM pga_table_stats") == record_count
    assert lake.column("SELECT record_count FROM pga_data_file") == [5000]
    assert file.path.read_bytes() == content


def test_columns_follow_alter_table(lake):
    lake.execute("ALTER TABLE sales ALTER id TYPE bigint")
    lake.execute(
        """ALTER TABLE sales ADD PRIMARY KEY (id), DROP item,
             ADD item smallint DEFAULT 7, ADD UNIQUE (price, id)"""
    )
    lake.execute("ALTER TABLE sales ALTER item SET DEFAULT 8")
    assert lake.rows(
        """SELECT column_id, column_name, column_type, field_id, is_uniq, initial_default
           FROM pga_column WHERE end_snapshot IS NULL ORDER BY column_order"""
    ) == [
        (3, "id", "int64", 1, True, None),
        (5, "price", "decimal(10,2)", 3, False, None),
        (6, "item", "int16", 4, False, "7"),
    ]


@pytest.mark.parametrize(
    ("statements", "live"),
    [
        ("CREATE SCHEMA s; ALTER TABLE sales SET SCHEMA s", [("s", "sales")]),
        ("CREATE SCHEMA s; ALTER TABLE sales SET SCHEMA s; DROP SCHEMA s CASCADE", []),
        ("ALTER SCHEMA main RENAME TO s", [("s", "sales")]),
        ("ALTER TABLE sales OWNER TO pg_database_owner", [("main", "sales")]),
        ("ALTER TABLE sales SET ACCESS METHOD heap", []),
        ("CREATE MATERIALIZED VIEW v AS TABLE sales; DROP TABLE sales CASCADE", []),
    ],
)
def test_live_tables_follow_ddl(lake, statements, live):
    for statement in (LOAD, *statements.split(";")):
        lake.execute(statement)
    assert live == lake.rows(
        """SELECT schema_name, table_name FROM pga_table t JOIN pga_schema s USING (schema_id)
           WHERE t.end_snapshot IS NULL AND s.end_snapshot IS NULL"""
    )
    assert lake.value("SELECT count(*) FROM pga_data_file WHERE end_snapshot IS NULL") == len(live)


def test_statistics_show_only_to_a_role_that_can_read_the_whole_table(lake, role):
    def sees_statistics():
        lake.execute(f"SET ROLE {role}")
        assert lake.value("SELECT count(*) FROM pga_data_file") == 1
        counts = {
            lake.value(f"SELECT count(*) FROM {table}")
            for table in ("pga_table_column_stats", "pga_file_column_statistics")
        }
        lake.execute("RESET ROLE")
        assert counts in ({0}, {3})
        return counts == {3}

    lake.execute(LOAD)
    assert not sees_statistics()
    lake.execute(f"GRANT SELECT (id) ON sales TO {role}")
    assert not sees_statistics()
    lake.execute(f"GRANT SELECT ON sales TO {role}")
    assert sees_statistics()
    lake.execute("CREATE SCHEMA private; ALTER TABLE sales SET SCHEMA private")
    assert not sees_statistics()
    lake.execute(f"GRANT USAGE ON SCHEMA private TO {role}")
    assert sees_statistics()
    lake.execute("ALTER TABLE private.sales ENABLE ROW LEVEL SECURITY")
    assert not sees_statistics()


def test_ordinary_role_writes_the_catalog_only_through_its_tables(lake, role):
    lake.execute(f"GRANT CREATE ON SCHEMA main TO {role}; SET ROLE {role}")
    lake.execute("CREATE TABLE own AS SELECT generate_series(1, 2000) AS id")
    assert len(catalog.data_files(lake, "own")) == 1
    for table in COLUMNS:
        assert_fails(lake, f"DELETE FROM {table}", "42501")
    assert_fails(lake, "SELECT metastore.cleanup()", "42501")


def test_file_names_hold_no_user_text(lake):
    lake.execute('CREATE TABLE "../escape" AS SELECT generate_series(1, 2000) AS id')
    (file,) = catalog.data_files(lake, '"../escape"')
    assert re.fullmatch(r"[0-9a-f-]{32,36}", file.path.stem)
    assert files_on_disk(lake) == {file.path}
