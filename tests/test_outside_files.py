"""Files from another writer keep their own names, ids and types, and still read as a heap twin."""

import functools
import itertools
import math
import tempfile
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import pyarrow as pa
import pytest

from tests.support.arrow_values import check_outside_table, insert
from tests.support.metastore import call
from tests.support.places import parquet

POINT = pa.struct({"x": pa.float64(), "Label": pa.string()})
COUNTS = pa.map_(pa.string(), pa.int32())

# By the catalog's name for the type.
SCALARS = {
    "boolean": pa.array([True, False]),
    "int8": pa.array([-128, 127], pa.int8()),
    "int16": pa.array([-(2**15), 2**15 - 1], pa.int16()),
    "int32": pa.array([-(2**31), 2**31 - 1], pa.int32()),
    "int64": pa.array([-(2**63), 2**63 - 1]),
    "uint8": pa.array([0, 255], pa.uint8()),
    "uint16": pa.array([0, 2**16 - 1], pa.uint16()),
    "uint32": pa.array([0, 2**32 - 1], pa.uint32()),
    "uint64": pa.array([0, 2**64 - 1], pa.uint64()),
    "float32": pa.array([0.1, -math.inf], pa.float32()),
    "float64": pa.array([5e-324, math.inf]),
    "decimal(4,2)": pa.array([Decimal("-99.99"), Decimal("0.10")], pa.decimal128(4, 2)),
    "decimal(38,0)": pa.array([Decimal(1 - 10**38), Decimal(1)], pa.decimal128(38, 0)),
    "varchar": pa.array(["", "é'\\水"]),
    "blob": pa.array([b"", b"\x00\xff"]),
    "date": pa.array([date(1, 1, 1), date(9999, 12, 31)]),
    "time": pa.array([time(0), time(23, 59, 59, 999999)]),
    "timestamp": pa.array([-1, 2**60], pa.timestamp("us")),
    "timestamp_ms": pa.array([-1, 1700000000123], pa.timestamp("ms")),
    "timestamp_ns": pa.array([-1000, 1700000000123456000], pa.timestamp("ns")),
    "timestamptz": pa.array([-1, 1700000000123456], pa.timestamp("us", "Asia/Tokyo")),
    "uuid": pa.array([UUID(int=1).bytes, UUID(int=2**127).bytes], pa.uuid()),
}
NESTED = {
    "list": pa.array([[1, None, 3], [], None]),
    "list of text": pa.array([["a,b", 'q"', "NULL", None], [""], None]),
    "list of uint64": pa.array([[2**64 - 1], [0], None], pa.list_(pa.uint64())),
    "list of lists": pa.array([[[1], [2, 3], None, []], [], None]),
    "list of structs": pa.array([[{"x": 1.5, "Label": "a"}, None], [], None], pa.list_(POINT)),
    "struct": pa.array([{"x": 1.0, "Label": '"\n\\é'}, {"x": None}, None], POINT),
    "struct of odd floats": pa.array([{"x": x} for x in (math.nan, -math.inf, 1e300, 1e-7)], POINT),
    "struct of scalars": pa.StructArray.from_arrays(
        list(SCALARS.values())[:-1], list(SCALARS)[:-1]
    ),
    "struct of json": pa.StructArray.from_arrays([pa.array(['{"a": 1}'], pa.json_())], ["j"]),
    "map": pa.array([[("b", 1), ("a", None)], [], None], COUNTS),
    "map by number": pa.array(
        [[(1, ["x"]), (-2, None)]], pa.map_(pa.int64(), pa.list_(pa.string()))
    ),
    "struct of maps": pa.array([{"m": [("k", 1)]}, {"m": None}], pa.struct({"m": COUNTS})),
    "json": pa.array(['{"b": 1,  "a": [2]}', "null", None], pa.json_()),
}

_numbers = itertools.count()


@pytest.fixture
def store(module_store):
    return module_store


def load(store, expected, **options):
    """Makes a lake table and its twin from an Arrow table, and checks them. Returns their name."""
    table = f"t{next(_numbers)}"
    path = store.put(f"{table}.parquet", expected, **options)
    store.call("add_table", table, "big", f"{store.place.uri}in/{table}.parquet")
    assert store.lake.rows(f"TABLE {table}") == []
    store.call("add_files", table, path)
    check_outside_table(store, table, expected)
    return table


def append(store, table, rows):
    store.call("add_files", table, store.put("more.parquet", rows))
    insert(store.heap, table, rows)


def with_field_ids(columns, ids):
    fields = [
        pa.field(
            name, pa.array(values).type, metadata={"PARQUET:field_id": str(id_)} if id_ else None
        )
        for (name, values), id_ in zip(columns.items(), ids, strict=True)
    ]
    return pa.table(columns, schema=pa.schema(fields))


@pytest.mark.parametrize("type_name", SCALARS)
def test_scalar_type(store, type_name):
    values = SCALARS[type_name]
    rows = pa.table({"v": pa.concat_arrays([values, pa.nulls(1, values.type)])})
    table = load(store, rows)
    assert store.column_types(table)[0][1] == type_name
    assert store.place.get(store.live_files(table)[0]) == parquet(rows)
    # Beside a file of Tarn's own, which may store the type in another way.
    store.copy(table, f"TABLE {table}")
    store.twin.check(f"SELECT v, count(*) FROM {table} GROUP BY v")
    for (value,) in store.heap.execute(f"SELECT DISTINCT quote_nullable(v) FROM {table}").rows:
        store.twin.check(f"SELECT count(*) FROM {table} WHERE v = {value}")


@pytest.mark.parametrize("name", NESTED)
def test_nested_type(store, name):
    store.twin.execute("SET TimeZone = UTC")
    table = load(store, pa.table({"id": range(len(NESTED[name])), "v": NESTED[name]}))
    store.twin.check(f"SELECT count(v), count(*) FROM {table}")
    store.twin.check(f"SELECT id FROM {table} WHERE v IS NOT NULL")
    store.twin.execute(f"UPDATE {table} SET id = -1 WHERE id = 0")
    store.twin.check(f"TABLE {table}")
    store.call("compact", table)
    store.twin.check(f"TABLE {table}")


def test_operators_on_nested_values(store):
    table = load(store, pa.table({"l": NESTED["list"], "s": NESTED["struct"], "m": NESTED["map"]}))
    store.twin.check(f"SELECT l[3], cardinality(l), s ->> 'Label', m -> 'b', m ? 'a' FROM {table}")
    store.twin.check(f"""SELECT count(*) FROM {table} WHERE 3 = ANY (l) AND s @> '{{"x": 1}}'""")


@pytest.mark.parametrize(
    "ids", [(2, 1, 3), (70, 80, 90), (2001, 4001, 1), (1, 1, 1), (2, None, None)]
)
def test_foreign_field_ids_mean_nothing(store, ids):
    columns = {"a": [1, 2], "b": [10, 20], "c": [100, 200]}
    table = load(store, with_field_ids(columns, ids))
    append(store, table, with_field_ids(columns, ids[::-1]))
    append(store, table, pa.table(columns))
    store.copy(table, "SELECT 3, 30, 300")
    store.twin.check(f"TABLE {table}")
    store.twin.check_pushed(f"SELECT a, sum(b), max(c) FROM {table} WHERE b > 10 GROUP BY a")


@pytest.mark.parametrize(
    "names",
    [
        ["Mixed Case", 'quo"te', "it's", "a.b", "select", "水", "$1", "*"],
        ["a", "A", "a_1", "a:1"],
        ["file_row_number", "filename", "file_index", "rowid"],
        ["v", "v__exact"],
    ],
    ids=["punctuation", "case", "the engine's own", "Tarn's own"],
)
def test_odd_column_names(store, names):
    table = load(store, pa.table({name: [i * 10, i * 10 + 1, 5] for i, name in enumerate(names)}))
    first, *_, last = ('"{}"'.format(name.replace('"', '""')) for name in names)
    store.twin.execute(f"DELETE FROM {table} WHERE {first} = 1")
    store.twin.check(f"TABLE {table}")
    store.twin.check_pushed(f"SELECT {first}, sum({last}) FROM {table} GROUP BY 1")


def test_long_column_name_is_cut_as_postgresql_cuts_it(store):
    path = store.put("long.parquet", {"n" * 70: [1]})
    store.call("add_table", "long", "big", f"{store.place.uri}in/long.parquet")
    store.call("add_files", "long", path)
    assert store.lake.rows(f"SELECT {'n' * 63} FROM long") == [(1,)]


@pytest.mark.parametrize("type_", [pa.float32(), pa.float64()], ids=str)
def test_nan_and_negative_zero_that_the_footer_leaves_out(store, type_):
    values = pa.array([1.0, math.nan, 2.0, 2.0, -0.0, 0.0, math.nan, math.nan], type_)
    table = load(store, pa.table({"v": values}), row_group_size=2, use_dictionary=False)
    for condition in ("v > 100", "v = 'NaN'", "v <> 1", "v < 'NaN'", "v = 0", "NOT v <= 2"):
        store.twin.check(f"SELECT v FROM {table} WHERE {condition}")
    store.twin.check(f"SELECT max(v), count(DISTINCT v) FROM {table}")


def test_nanoseconds_are_cut_alike_at_every_level(store):
    path = store.put("ns.parquet", {"v": pa.array([1000, 1001, 1400], pa.timestamp("ns"))})
    store.call("add_table", "ns", "big", f"{store.place.uri}in/ns.parquet")
    store.call("add_files", "ns", path)
    micro = "timestamp '1970-01-01 00:00:00.000001'"
    store.heap.execute(f"CREATE TABLE ns AS SELECT {micro} AS v FROM generate_series(1, 3)")
    store.twin.check(f"SELECT v, count(*) FROM ns WHERE v = {micro} GROUP BY v")
    store.twin.check(f"SELECT count(*) FROM ns WHERE v > {micro}")


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "brotli", "data_page_version": "2.0"},
        {"compression": "lz4", "version": "1.0"},
        {"use_deprecated_int96_timestamps": True, "store_schema": False},
        {"store_decimal_as_integer": True, "write_page_index": True, "write_statistics": False},
        {"use_compliant_nested_type": False, "row_group_size": 1},
    ],
    ids=lambda options: next(iter(options)),
)
def test_writer_options(store, options):
    columns = {
        "at": pa.array([-1, 1700000000123456], pa.timestamp("us")),
        "n": SCALARS["decimal(4,2)"],
        "l": [[1], [2, 3]],
    }
    load(store, pa.table(columns), **options)


@pytest.mark.parametrize(
    "values",
    [
        pa.array(["a\0b"]),
        pa.array([b"\xff"]).view(pa.string()),
        pa.array([{"s": "a\0b"}]),
        pa.array([-(2**31) + 5], pa.date32()),
        pa.array([-(2**62)], pa.timestamp("us")),
        pa.array(["{"], pa.json_()),
    ],
    ids=["NUL", "not UTF-8", "NUL in a struct", "date", "timestamp", "not JSON"],
)
def test_value_that_postgresql_cannot_hold_fails_the_load(store, values):
    table = f"t{next(_numbers)}"
    path = store.put("bad.parquet", {"v": values})
    store.call("add_table", table, "big", f"{store.place.uri}in/bad.parquet")
    failure = store.fails(None, "add_files", table, path)
    assert failure.sqlstate.startswith("22"), failure
    assert "bad.parquet" in failure.message


def put_by_duckdb(store, name, value):
    """For types that pyarrow cannot write. Returns the file's URI."""
    with tempfile.NamedTemporaryFile() as file:
        duckdb.sql(f"SELECT {value} AS v").write_parquet(file.name)
        store.place.put(f"in/{name}", Path(file.name).read_bytes())
    return f"{store.place.uri}in/{name}"


@pytest.mark.parametrize(
    ("value", "feature"),
    [
        ({"a": 1, "A": 2}, "differ only in case"),
        (functools.reduce(lambda inner, _: [inner], range(20), 1), "deep"),
    ],
    ids=["struct of like names", "deep lists"],
)
def test_unsupported_nesting_is_refused_by_name(store, value, feature):
    store.put("odd.parquet", {"v": [value]})
    uri = f"{store.place.uri}in/odd.parquet"
    assert feature in store.fails("0A000", "add_table", "odd", "big", uri).message


def test_interval_in_a_struct_is_refused_by_name(store):
    uri = put_by_duckdb(store, "odd.parquet", "{'i': INTERVAL 1 DAY}")
    assert "nested interval" in store.fails("0A000", "add_table", "odd", "big", uri).message


def test_list_of_times_with_zones(store):
    uri = put_by_duckdb(store, "zones.parquet", "['12:00:00+00'::timetz]")
    store.call("add_table", "zones", "big", uri)
    store.call("add_files", "zones", uri)
    assert store.lake.execute("TABLE zones").rows == [("{12:00:00+00}",)]


def test_memory_of_a_load_does_not_grow_with_the_square_of_its_columns(store):
    path = store.put("wide.parquet", {f"c{i}": [0.5] for i in range(100)})
    store.call("add_table", "wide", "big", f"{store.place.uri}in/wide.parquet")
    client = store.connect()
    client.execute(call("add_files", "wide", path))
    assert client.peak_memory() < 400 * 2**20


def test_row_count_that_the_row_groups_contradict_fails_the_load(store):
    rows = pa.table({"v": range(40)})
    table = load(store, rows)
    # In the footer's Thrift, num_rows is a zigzag integer before the list of row groups.
    content = parquet(rows, row_group_size=20).replace(b"\x16\x50\x19", b"\x16\x52\x19")
    store.place.put("in/miscounted.parquet", content)
    store.fails("22P04", "add_files", table, "inbox/miscounted.parquet")


def test_value_outside_the_bounds_in_the_footer_is_found(store):
    content = parquet({"v": [1001, 1002, 1003]}, compression="none")
    old, new = (value.to_bytes(8, "little") for value in (1002, 5000))
    store.place.put("in/unbounded.parquet", content.replace(old, new))
    store.call("add_table", "unbounded", "big", f"{store.place.uri}in/unbounded.parquet")
    store.call("add_files", "unbounded", "inbox/unbounded.parquet")
    store.heap.execute("CREATE TABLE unbounded (v) AS VALUES (1001::bigint), (5000), (1003)")
    store.twin.check("SELECT v FROM unbounded WHERE v > 2000")
    store.twin.check("SELECT max(v) FROM unbounded")


def test_schema_changes_after_loading(store):
    columns = {"a": pa.array([1, 2], pa.int32()), "b": [10, 20], "c": ["x", "y"]}
    table = load(store, pa.table(columns))
    (file,) = store.live_files(table)
    for action in (
        "RENAME a TO swap",
        "RENAME b TO a",
        "RENAME swap TO b",
        "DROP c",
        "ADD c text",
        "ADD d bigint DEFAULT 7",
        "ALTER b TYPE bigint",
    ):
        store.twin.execute(f"ALTER TABLE {table} {action}")
        store.twin.check(f"TABLE {table}")
    assert store.live_files(table) == [file]

    store.fails("42804", "add_files", table, store.put("old.parquet", columns))
    append(store, table, pa.table({"b": [2**40], "a": [30], "c": ["z"], "d": [8]}))
    store.twin.execute(f"DELETE FROM {table} WHERE b = 1")
    store.twin.check_pushed(f"SELECT c, sum(a), max(b), sum(d) FROM {table} WHERE d > 6 GROUP BY c")
    store.twin.check(f"SELECT * FROM {table} WHERE c IS NULL AND d = 7")
    store.call("compact", table)
    store.twin.check(f"TABLE {table}")


def test_unsigned_column_widens_after_loading(store):
    table = load(store, pa.table({"v": SCALARS["uint8"]}))
    for name, type_name in [("uint16", "int"), ("uint32", "bigint"), ("uint64", "numeric(20,0)")]:
        store.call("change_column_type", table, "v", name)
        store.heap.execute(f"ALTER TABLE {table} ALTER v TYPE {type_name}")
        append(store, table, pa.table({"v": SCALARS[name]}))
        store.twin.check(f"SELECT v, count(*) FROM {table} WHERE v >= 255 GROUP BY v")
