"""A wrong call of a metastore function fails with its SQLSTATE, and changes nothing."""

from pathlib import Path

import pytest

from tests.support.places import LocalPlace


@pytest.fixture(scope="module")
def store(module_store):
    store = module_store
    store.create("sales", "id bigint, item text")
    store.copy("sales", "SELECT 1, 'pen'")
    store.create("events", "day date, n int", "day")
    store.call("create_view", "sales", "public")
    store.call("add_schema", "shop")
    store.lake.execute(
        "CREATE TABLE plain (id int) USING heap; CREATE TABLE shop.kept () USING heap"
    )
    store.put("good.parquet", {"id": [1], "item": ["pen"]})
    store.put("fewer.parquet", {"id": [1]})
    store.put("more.parquet", {"id": [1], "item": ["pen"], "n": [1]})
    store.put("reordered.parquet", {"item": ["pen"], "id": [1]})
    store.put("renamed.parquet", {"id": [1], "article": ["pen"]})
    store.put("retyped.parquet", {"id": [1.0], "item": ["pen"]})
    store.put("hive/year=1/a.parquet", {"id": [1], "item": ["pen"]})
    store.place.put("in/text.parquet", b"id,item\n1,pen\n")
    store.place.put("in/empty.parquet", b"")
    store.place.put("in/cut.parquet", store.place.get("in/good.parquet")[:-20])
    return store


@pytest.fixture(scope="module")
def uris(store):
    free, data = LocalPlace(store.twin.server), Path(store.lake.value("SHOW data_directory"))
    (free.root / "link_to_data").symlink_to(data)
    return {"BIG/": store.place.uri, "FREE/": free.uri, "DATA/": f"{data.as_uri()}/"}


CASES = [
    ("42710", "add_storage", "big", "FREE/", "FREE/scratch/"),
    ("42710", "add_storage", "default", "FREE/", "FREE/scratch/"),
    ("42710", "add_storage", "new", "BIG/", "FREE/scratch/"),
    ("42710", "add_storage", "new", "FREE/", "BIG/scratch"),
    ("58P01", "add_storage", "new", "FREE/missing/", "FREE/scratch/"),
    ("58P01", "add_storage", "new", "FREE/", "FREE/missing/"),
    ("22023", "add_storage", "new", "relative/path", "FREE/scratch/"),
    ("22023", "add_storage", "new", "unknown:///", "FREE/scratch/"),
    ("22023", "add_storage", "new", "FREE/in/../", "FREE/scratch/"),
    ("22023", "add_storage", "new", "FREE/", ""),
    ("22023", "add_storage", "", "FREE/", "FREE/scratch/"),
    ("22023", "add_storage", "new", "DATA/", "FREE/scratch/"),
    ("22023", "add_storage", "new", "DATA/base/", "FREE/scratch/"),
    ("22023", "add_storage", "new", "FREE/", "DATA/base/"),
    ("22023", "add_storage", "new", "FREE/link_to_data/base/", "FREE/scratch/"),
    ("42704", "remove_storage", "missing"),
    ("2BP01", "remove_storage", "big"),
    ("2BP01", "remove_storage", "default"),
    ("42704", "claim_storage", "missing"),
    ("42P06", "add_schema", "main"),
    ("42P06", "add_schema", "shop"),
    ("22023", "add_schema", "a.b"),
    ("3F000", "remove_schema", "missing"),
    ("2BP01", "remove_schema", "main"),
    ("2BP01", "remove_schema", "shop"),
    ("42710", "add_folder", "inbox", "big", "scratch"),
    ("42710", "add_folder", "again", "big", "/in/"),
    ("42704", "add_folder", "new", "missing", "in"),
    ("58P01", "add_folder", "new", "big", "missing"),
    ("42704", "remove_folder", "missing"),
    ("42P07", "add_table", "sales", "big", "heap.sales"),
    ("42P07", "add_table", "plain", "big", "heap.sales"),
    ("3F000", "add_table", "missing.t", "big", "heap.sales"),
    ("42704", "add_table", "t", "missing", "heap.sales"),
    ("42P01", "add_table", "t", "big", "missing"),
    ("58P01", "add_table", "t", "big", "BIG/in/missing.parquet"),
    ("22P04", "add_table", "t", "big", "BIG/in/text.parquet"),
    ("42703", "add_table", "t", "big", "heap.sales", "missing"),
    ("42701", "add_table", "t", "big", "heap.sales", "id, id"),
    ("22023", "add_table", '"unclosed', "big", "heap.sales"),
    ("22023", "add_table", "t (); DROP TABLE sales", "big", "heap.sales"),
    ("42P01", "rename_table", "missing", "t"),
    ("42P07", "rename_table", "sales", "events"),
    ("42809", "rename_table", "plain", "t"),
    ("42P01", "remove_table", "missing"),
    ("42809", "remove_table", "plain"),
    ("42809", "remove_table", "public.sales"),
    ("2BP01", "remove_table", "sales", False, False),
    ("42P01", "create_view", "missing", "public"),
    ("42809", "create_view", "plain", "public"),
    ("3F000", "create_view", "sales", "missing"),
    ("42P07", "create_view", "sales", "public"),
    ("42701", "add_column", "sales", "id", "int32"),
    ("42704", "add_column", "sales", "n", "missing"),
    ("42809", "add_column", "plain", "n", "int32"),
    ("42703", "rename_column", "sales", "missing", "n"),
    ("42701", "rename_column", "sales", "id", "item"),
    ("42703", "change_column_type", "sales", "missing", "int64"),
    ("42704", "change_column_type", "sales", "id", "missing"),
    ("22023", "change_column_type", "sales", "id", "int64"),
    ("42804", "change_column_type", "sales", "id", "int32"),
    ("42703", "delete_column", "sales", "missing"),
    ("2BP01", "delete_column", "events", "day"),
    ("42P01", "add_files", "missing", "inbox/good.parquet"),
    ("42809", "add_files", "plain", "inbox/good.parquet"),
    ("42704", "add_files", "sales", "missing/good.parquet"),
    ("58P01", "add_files", "sales", "inbox/missing.parquet"),
    ("58P01", "add_files", "sales", "inbox/missing/"),
    ("22023", "add_files", "sales", "inbox/hive/"),
    *(
        ("22P04", "add_files", "sales", f"inbox/{name}.parquet")
        for name in ("text", "empty", "cut")
    ),
    *(
        ("42804", "add_files", "sales", f"inbox/{name}.parquet")
        for name in ("fewer", "more", "reordered", "renamed", "retyped")
    ),
    ("42P01", "copy_table", "missing", "SELECT 1"),
    ("42809", "copy_table", "plain", "SELECT 1"),
    ("42804", "copy_table", "sales", "SELECT now()"),
    ("22012", "copy_table", "sales", "SELECT 1 / g FROM generate_series(-3000, 0) g"),
    ("22023", "copy_table", "sales", "SELECT 1; SELECT 2"),
    ("22023", "copy_table", "sales", "DELETE FROM plain RETURNING id"),
    ("22023", "copy_table", "sales", ""),
    ("58P01", "copy_table", "sales", "SELECT 1", "inbox/missing.json"),
    *(
        ("22023", "copy_table", "sales", "SELECT 1", options)
        for options in (
            '{"unknown": 1}',
            '{"compression": "zip"}',
            '{"compression_level": 0}',
            '{"compression_level": 23}',
            '{"row_group_size": 2047}',
            '{"row_group_size": "many"}',
            '{"compression"',
            "inbox/text.parquet",
        )
    ),
    *(("22023", "expire_snapshot_on_ids", ids) for ids in ("[999]", "[-1]", "[1", "[1.5]", "x")),
    ("22023", "expire_snapshot_on_time", "no time", "2024-01-01"),
    ("22023", "expire_snapshot", "neither"),
    *(
        (sqlstate, function, *arguments)
        for function in ("mgrant", "mrevoke")
        for sqlstate, *arguments in (
            ("22023", "DELETE", "TABLE", "sales", "postgres"),
            ("22023", "SELECT", "STORAGE", "big", "postgres"),
            ("42P01", "SELECT", "TABLE", "missing", "postgres"),
            ("42809", "SELECT", "TABLE", "plain", "postgres"),
            ("42704", "SELECT", "FOLDER", "missing", "postgres"),
            ("42704", "SELECT", "TABLE", "sales", "missing"),
        )
    ),
]
# With every argument, so that each can be NULL in turn.
GOOD_CALLS = [
    ("init", False),
    ("add_storage", "new", "FREE/", "FREE/scratch/"),
    ("remove_storage", "big"),
    ("claim_storage", "big"),
    ("add_schema", "new"),
    ("remove_schema", "shop"),
    ("add_folder", "new", "big", "scratch"),
    ("remove_folder", "inbox"),
    ("add_table", "t", "big", "heap.sales", ""),
    ("rename_table", "sales", "t"),
    ("remove_table", "sales", True, False),
    ("create_view", "events", "public", False),
    ("add_column", "sales", "n", "int32"),
    ("rename_column", "sales", "id", "n"),
    ("change_column_type", "events", "n", "int64"),
    ("delete_column", "sales", "id"),
    ("add_files", "sales", "inbox/good.parquet", ""),
    ("copy_table", "sales", "SELECT 1", ""),
    ("expire_snapshot_on_time", "2000-01-01", "2000-01-02"),
    ("expire_snapshot_on_ids", "[1]"),
    ("expire_snapshot", "[1]"),
    ("mgrant", "SELECT", "TABLE", "sales", "postgres", False),
    ("mrevoke", "SELECT", "TABLE", "sales", "postgres", False),
]


def with_uris(arguments, uris):
    for name, uri in uris.items():
        arguments = [
            each.replace(name, uri) if isinstance(each, str) else each for each in arguments
        ]
    return arguments


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(map(str, case[1:])))
def test_wrong_call(store, uris, case):
    store.fails(*with_uris(case, uris))


@pytest.mark.parametrize("case", GOOD_CALLS, ids=lambda case: case[0])
def test_null_argument(store, uris, case):
    function, *arguments = with_uris(case, uris)
    for index in range(len(arguments)):
        store.fails("22023", function, *arguments[:index], None, *arguments[index + 1 :])


@pytest.mark.parametrize("case", GOOD_CALLS[1:-2], ids=lambda case: case[0])
def test_read_only_transaction(store, uris, case):
    store.lake.set("default_transaction_read_only", "on")
    try:
        store.fails("25006", *with_uris(case, uris))
    finally:
        store.lake.set("default_transaction_read_only", "off")
