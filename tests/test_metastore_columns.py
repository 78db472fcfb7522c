"""The column functions, and DuckLake's types, some of which are narrower than PostgreSQL's."""

import itertools

import pytest

from tests.support.twin import assert_fails

TYPES = {
    "int8": "smallint",
    "int16": "smallint",
    "int32": "integer",
    "int64": "bigint",
    "uint8": "smallint",
    "uint16": "integer",
    "uint32": "bigint",
    "uint64": "numeric(20,0)",
    "float32": "real",
    "float64": "double precision",
    "decimal(38,4)": "numeric(38,4)",
    "boolean": "boolean",
    "date": "date",
    "time": "time without time zone",
    "timetz": "time with time zone",
    "timestamp": "timestamp without time zone",
    "timestamptz": "timestamp with time zone",
    "timestamp_s": "timestamp(0) without time zone",
    "timestamp_ms": "timestamp(3) without time zone",
    "timestamp_ns": "timestamp without time zone",
    "interval": "interval",
    "uuid": "uuid",
    "varchar": "text",
    "blob": "bytea",
    "json": "json",
}
BITS = (8, 16, 32, 64)
RANGES = {f"int{n}": (-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in BITS} | {
    f"uint{n}": (0, 2**n - 1) for n in BITS
}

_numbers = itertools.count()


@pytest.fixture
def store(module_store):
    return module_store


@pytest.fixture
def table(store):
    name = f"t{next(_numbers)}"
    store.create(name, "id int")
    return name


def test_each_type_has_its_postgresql_form(store, table):
    for number, name in enumerate(TYPES):
        store.call("add_column", table, f"c{number}", name)
    assert [found[1:] for found in store.column_types(table)[1:]] == list(TYPES.items())


@pytest.mark.parametrize("type_name", RANGES)
def test_integer_type_holds_its_range_and_no_more(store, table, type_name):
    low, high = RANGES[type_name]
    store.call("add_column", table, "v", type_name)
    store.heap.execute(f"ALTER TABLE {table} ADD v {TYPES[type_name]}")
    store.copy(table, f"VALUES (1, {low}), (2, {high}), (3, NULL)")
    for value in (low - 1, high + 1):
        assert_fails(store.lake, f"INSERT INTO {table} VALUES (4, {value})", "22003")
        assert_fails(store.lake, f"UPDATE {table} SET v = {value}", "22003")
        store.fails("22003", "copy_table", table, f"SELECT 4, {value}")
    store.twin.check(f"SELECT min(v), max(v), sum(v), count(v) FROM {table}")


@pytest.mark.parametrize("family", ["int", "uint"])
def test_widening_keeps_files_and_values_and_opens_the_range(store, table, family):
    store.call("add_column", table, "v", f"{family}8")
    store.heap.execute(f"ALTER TABLE {table} ADD v smallint")
    for narrow, wide in itertools.pairwise(f"{family}{n}" for n in BITS):
        low, high = RANGES[narrow]
        store.copy(table, f"VALUES (1, {low}), (2, {high})")
        store.twin.execute(f"INSERT INTO {table} VALUES (3, {high})")
        files = store.live_files(table)
        store.call("change_column_type", table, "v", wide)
        store.heap.execute(f"ALTER TABLE {table} ALTER v TYPE {TYPES[wide]}")
        assert store.live_files(table) == files, wide
        assert store.column_types(table)[1] == ("v", wide, TYPES[wide])
        store.twin.execute(f"INSERT INTO {table} VALUES (4, {RANGES[wide][1]})")
        assert_fails(store.lake, f"INSERT INTO {table} VALUES (5, {RANGES[wide][1] + 1})", "22003")
        store.twin.check(f"TABLE {table}")
        store.twin.check(f"SELECT id, sum(v) FROM {table} WHERE v >= {high} GROUP BY 1")


def test_float_widens(store, table):
    store.twin.execute(f"ALTER TABLE {table} ADD v real")
    store.copy(table, "VALUES (1, real '0.1'), (2, 'NaN'), (3, '-0')")
    files = store.live_files(table)
    store.call("change_column_type", table, "v", "float64")
    store.heap.execute(f"ALTER TABLE {table} ALTER v TYPE float8")
    assert store.live_files(table) == files
    store.twin.check(f"SELECT * FROM {table} WHERE v > 0.1 OR v = 0")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int16", "int8"),
        ("int8", "uint16"),
        ("uint8", "int16"),
        ("int32", "float64"),
        ("float64", "float32"),
        ("decimal(10,2)", "decimal(12,2)"),
        ("varchar", "int32"),
        ("date", "timestamp"),
        ("timestamp_ns", "uuid"),
    ],
)
def test_other_changes_need_an_empty_table(store, table, old, new):
    store.call("add_column", table, "v", new)
    store.call("change_column_type", table, "v", old)
    assert store.column_types(table)[1][1] == old
    store.lake.execute(f"INSERT INTO {table} VALUES (1)")
    store.fails("42804", "change_column_type", table, "v", new)
    store.fails("22023", "change_column_type", table, "v", old)


def test_default_does_not_keep_an_empty_column_from_changing_type(store, table):
    store.lake.execute(f"ALTER TABLE {table} ALTER id SET DEFAULT 5")
    store.call("change_column_type", table, "id", "uuid")
    assert store.column_types(table) == [("id", "uuid", "uuid")]


def test_narrow_type_passes_to_a_table_made_from_its_table(store, table):
    store.call("add_column", table, "v", "uint8")
    store.call("add_table", f"{table}_copy", "big", f"main.{table}")
    assert store.column_types(f"{table}_copy") == store.column_types(table)


def test_narrow_type_follows_a_rename_and_goes_with_its_column(store, table):
    store.call("add_column", table, "v", "uint8")
    store.call("rename_column", table, "v", "w")
    assert store.column_types(table)[1] == ("w", "uint8", "smallint")
    assert_fails(store.lake, f"INSERT INTO {table} VALUES (1, 256)", "22003")
    store.call("delete_column", table, "w")
    store.call("add_column", table, "w", "int16")
    store.lake.execute(f"INSERT INTO {table} VALUES (1, 256)")


def test_column_added_again_is_new_and_last(store):
    def column_ids():
        sql = "SELECT column_id FROM pga_column WHERE column_name = 'again' ORDER BY begin_snapshot"
        return store.lake.column(sql)

    store.create("reborn", "again int, other text")
    store.copy("reborn", "SELECT 1, 'kept'")
    files = store.live_files("reborn")
    store.call("delete_column", "reborn", "again")
    store.call("add_column", "reborn", "again", "int32")
    store.heap.execute("ALTER TABLE reborn DROP again, ADD again int")
    store.twin.check("TABLE reborn")
    first, second = column_ids()
    assert second == first + 2
    assert store.live_files("reborn") == files
