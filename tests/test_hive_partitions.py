"""A table with partition columns keeps one value of each key in a file, and prunes by it."""

from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.arrow_values import insert
from tests.support.metastore import Effect, call
from tests.support.twin import assert_fails

NULL = "__HIVE_DEFAULT_PARTITION__"
COLUMNS = "id bigint, month bigint, year bigint"
ROWS = "SELECT g, nullif(g % 3, 0), 2023 + g % 2 FROM generate_series(1, 600) g"
PARTITIONS = {f"year={year}/month={month}" for year in (2023, 2024) for month in (1, 2, NULL)}


def directories(store, table):
    return ["/".join(path.split("/")[1:-1]) for path in store.live_files(table)]


def partition_values(store, table):
    return store.lake.column(
        """SELECT array_agg(partition_value ORDER BY partition_key_index)
           FROM pga_partition_value JOIN metastore.files(%s::text) USING (data_file_id)
           GROUP BY data_file_id ORDER BY data_file_id""",
        table,
    )


def check_layout(store):
    """Asserts that the path, the catalog and the rows of each file agree."""
    files = zip(
        store.live_files("t"), directories(store, "t"), partition_values(store, "t"), strict=True
    )
    for path, directory, (year, month) in files:
        assert directory == f"year={year}/month={month or NULL}"
        content = pq.read_table(pa.BufferReader(store.place.get(path))).to_pydict()
        assert set(content["year"]) == {int(year)}
        assert set(content["month"]) == {month and int(month)}
    store.twin.check("TABLE t")


def test_keys_cost_one_snapshot_and_id(store):
    store.heap.execute(f"CREATE TABLE t ({COLUMNS})")
    assert store.effect(call("add_table", "t", "big", "heap.t", 'YEAR, "month"')) == Effect(
        ['created_table:"main"."t"', *["altered_table:4"] * 4], versions=1, ids=5
    )
    assert store.lake.rows("TABLE pga_partition_info") == [(8, 7, None, 4)]
    keys = "SELECT partition_id, column_id FROM pga_partition_column ORDER BY partition_key_index"
    assert store.lake.rows(keys) == [(8, 7), (8, 6)]
    store.call("remove_table", "t")
    assert store.lake.column("SELECT end_snapshot FROM pga_partition_info") == [8]


def test_add_files_splits_a_file(store):
    store.create("t", COLUMNS, "year,month")
    table = pa.table(list(zip(*store.heap.rows(ROWS), strict=True)), names=["id", "month", "year"])
    insert(store.heap, "t", table)
    assert store.effect(call("add_files", "t", store.put("a.parquet", table))) == Effect(
        ["inserted_into_table:4"] * 6, files=6
    )
    assert set(directories(store, "t")) == PARTITIONS
    check_layout(store)


@pytest.mark.usefixtures("any_layout")
def test_every_kind_of_write_keeps_the_layout(store):
    store.create("t", COLUMNS, "year,month")
    store.twin.execute("CREATE UNIQUE INDEX by_id ON t (id)", f"INSERT INTO t {ROWS}")
    store.twin.execute("BEGIN", "UPDATE t SET year = 2025 WHERE id % 50 = 0")
    store.twin.execute("DELETE FROM t WHERE id % 7 = 0", "INSERT INTO t VALUES (0, 1, 2023)")
    store.twin.check("SELECT * FROM t WHERE year = 2025")
    store.twin.execute("COMMIT")
    check_layout(store)
    store.call("compact", "t")
    check_layout(store)
    assert len(store.live_files("t")) == 9
    store.twin.check_indexed("SELECT * FROM t WHERE id < 60", "by_id")
    store.twin.execute("ALTER TABLE t ALTER id TYPE numeric")
    check_layout(store)


def test_key_can_be_renamed_and_widened_but_not_dropped(store):
    store.create("t", "id int, k smallint", "k")
    store.copy("t", "VALUES (1, 1), (2, 2)")
    store.twin.execute("ALTER TABLE t RENAME k TO key", "ALTER TABLE t ALTER key TYPE bigint")
    store.copy("t", "VALUES (3, 1), (4, 5000000000)")
    store.twin.check("SELECT * FROM t WHERE key = 1")
    assert store.lake.explain("SELECT * FROM t WHERE key = 1").files_read == 2
    assert_fails(store.lake, "ALTER TABLE t DROP key", "2BP01")
    store.twin.execute("ALTER TABLE t DROP id")
    store.twin.check("TABLE t")


def test_rolled_back_rows_reach_no_file(store):
    store.create("t", COLUMNS, "year,month")
    store.twin.use_layout("many files")
    store.twin.execute("BEGIN", f"INSERT INTO t {ROWS}", "SAVEPOINT s")
    store.copy("t", "SELECT g, 1, 1999 FROM generate_series(1, 10000) g")
    store.twin.execute("ROLLBACK TO s", "COMMIT")
    assert set(directories(store, "t")) == PARTITIONS
    check_layout(store)
    assert store.stored_files() == set(store.live_files("t"))


def test_names_and_values_are_percent_encoded(module_store):
    values = ["a/b", "50%", "x=y", "é 水", "*?[a]", "", NULL, None]
    module_store.create("odd", '"the key/" text', '"the key/"')
    table = pa.table({"the key/": values})
    insert(module_store.heap, "odd", table)
    module_store.call("add_files", "odd", module_store.put("odd.parquet", table))
    found = [value for (value,) in partition_values(module_store, "odd")]
    assert sorted(found, key=str) == sorted(values, key=str)
    for directory, value in zip(directories(module_store, "odd"), found, strict=True):
        name, text = directory.split("=")
        assert (name, unquote(text)) == ("the%20key%2F", NULL if value is None else value)
    module_store.twin.check("TABLE odd")
    for condition in ("IS NULL", f"= '{NULL}'", "= ''"):
        module_store.twin.check(f'SELECT * FROM odd WHERE "the key/" {condition}')


def test_value_too_long_for_a_directory_name(module_store):
    module_store.create("long", "k text", "k")
    module_store.copy("long", "SELECT repeat('é', 400) || g FROM generate_series(1, 3) g")
    sql = "SELECT * FROM long WHERE k = repeat('é', 400) || '2'"
    module_store.twin.check(sql)
    # Bounds are cut short, so only the partition value tells these files apart.
    assert module_store.lake.explain(sql).files_read == 1


def test_values_ignore_the_settings(store):
    store.twin.execute("SET TimeZone = 'Asia/Tokyo'", "SET DateStyle = German")
    store.create("t", "day date, at timestamptz, flag boolean, n numeric(5,2)", "day,at,flag,n")
    store.copy("t", "SELECT date '2024-01-15', timestamptz '2024-01-15 12:30Z', true, 1.5")
    assert partition_values(store, "t") == [
        ["2024-01-15", "2024-01-15 12:30:00+00", "true", "1.50"]
    ]
    store.twin.check("SELECT * FROM t WHERE at = '2024-01-15 21:30' AND flag AND n = 1.5")


@pytest.fixture(scope="module")
def loaded(module_store):
    module_store.create("t", COLUMNS, "year,month")
    module_store.copy("t", ROWS)
    return module_store


@pytest.mark.parametrize(
    ("condition", "needed"),
    [
        ("year = 2024", 3),
        ("year = 2024 AND month = 1", 1),
        ("month IN (2, 3)", 2),
        ("month >= 1", 4),
        ("month IS NULL", 2),
        ("month IS NOT NULL AND year < 2024", 2),
        ("year = 1999", 0),
        ("id = 300", 6),
    ],
)
def test_only_the_needed_partitions_are_read(loaded, condition, needed):
    sql = f"SELECT count(*), sum(id) FROM t WHERE {condition}"
    loaded.twin.check(sql)
    for level in ("scan", "on"):
        loaded.lake.set("tarn.pushdown", level)
        plan = loaded.lake.explain(sql)
        assert (plan.files_read, plan.files_pruned) == (needed, 6 - needed), level
