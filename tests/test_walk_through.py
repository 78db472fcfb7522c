"""A first hour with the metastore makes exactly the snapshots that AXE's rules give."""

import zlib
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.support.metastore import call, notices
from tests.support.places import LocalPlace, S3Place, parquet
from tests.support.twin import LEVELS, assert_fails

SHAPE = pa.schema({"id": pa.int32(), "item": pa.string(), "price": pa.decimal128(10, 2)})
FILES = {
    1: parquet(pa.table([[1, 2], ["pen", "ink"], [Decimal("1.50"), Decimal(4)]], schema=SHAPE)),
    2: parquet(pa.table([[3], [None], [Decimal("2.25")]], schema=SHAPE)),
}
SNAPSHOTS = [
    (0, 0, 1, 0, 'created_schema:"main",created_storage:"default"'),
    (1, 1, 2, 0, 'created_storage:"big"'),
    (2, 2, 3, 0, 'created_folder:"inbox"'),
    (3, 3, 4, 0, 'created_table:"main"."sales"'),
    (4, 3, 5, 0, "altered_table:4"),
    (5, 3, 6, 0, "altered_table:4"),
    (6, 3, 7, 0, "altered_table:4"),
    (7, 3, 7, 1, "inserted_into_table:4"),
    (8, 3, 7, 2, "inserted_into_table:4"),
    (9, 4, 7, 2, 'created_view:"public"."sales"'),
    (10, 5, 8, 2, 'created_storage:"spare"'),
    (11, 6, 8, 2, "dropped_storage:8"),
    (12, 6, 8, 3, "deleted_from_table:4"),
]
FILES_AT = [[]] * 7 + [[1]] + [[1, 2]] * 4 + [[2]]
CALLS = [
    "add_storage",
    "add_folder",
    "add_table",
    "add_files",
    "create_view",
    "add_storage",
    "remove_storage",
]
FILE_QUERY = """
    SELECT data.path AS data_file_path
    FROM axe_catalog.pga_data_file AS data
    WHERE data.table_id = 4 AND {0} >= data.begin_snapshot
      AND ({0} < data.end_snapshot OR data.end_snapshot IS NULL)
    ORDER BY file_order"""


def check_totals(client, source, count, total):
    for level in LEVELS:
        client.set("tarn.pushdown", level)
        assert client.execute(f"SELECT count(*), sum(price) FROM {source}").rows == [(count, total)]


@pytest.mark.parametrize("in_one_transaction", [False, True], ids=["call by call", "transaction"])
@pytest.mark.parametrize("kind", ["local", "s3"])
def test_walk_through(request, server, lake, kind, in_one_transaction):
    lake.execute("RESET ALL; SET tarn.min_storage_space = 0")
    if kind == "s3":
        s3 = request.getfixturevalue("s3")
        lake.execute(s3.create_secret())
        big, spare = S3Place(s3), S3Place(s3)
    else:
        big, spare = LocalPlace(server), LocalPlace(server)
    big.put("in/b.parquet", FILES[2])
    big.put("in/a.parquet", FILES[1])

    if in_one_transaction:
        lake.execute("BEGIN")
    with notices(lake) as said:
        lake.execute(call("init"))
    assert [severity for severity, _ in said] == ["INFO"]
    lake.execute(call("add_storage", "big", big.uri, f"{big.uri}scratch/"))
    lake.execute(call("add_folder", "inbox", "big", "in"))
    lake.execute("CREATE TABLE shape (id int, item text, price numeric(10,2))")
    lake.execute(call("add_table", "sales", "big", "public.shape"))
    lake.execute(call("add_files", "sales", "inbox/"))
    lake.execute(call("create_view", "sales"))
    check_totals(lake, "sales", "3", "7.75")
    lake.execute(call("add_storage", "spare", spare.uri, f"{spare.uri}scratch/"))
    lake.execute(call("remove_storage", "spare"))
    if in_one_transaction:
        lake.execute("COMMIT")  # snapshot 7 has no id before this
    lake.execute(call("expire_snapshot_on_ids", "[7]"))
    check_totals(lake, "main.sales", "1", "2.25")

    lake.execute("SET search_path = axe_catalog")
    check_catalog(lake, storage_type=2 if kind == "s3" else 0)
    check_files(lake, big)
    check_runs(lake, in_one_transaction)


def check_catalog(client, storage_type):
    assert (
        client.rows(
            """SELECT snapshot_id, schema_version, next_catalog_id, next_file_id, changes_made
           FROM pga_snapshot JOIN pga_snapshot_changes USING (snapshot_id)
           WHERE is_visible ORDER BY 1"""
        )
        == SNAPSHOTS
    )
    assert client.rows(
        """SELECT storage_id, storage_name, storage_type, begin_snapshot, end_snapshot
           FROM pga_storage ORDER BY 1"""
    ) == [
        (1, "default", 0, 0, None),
        (2, "big", storage_type, 1, None),
        (8, "spare", storage_type, 10, 11),
    ]
    assert client.rows(
        """SELECT table_id, storage_id, proxy_table_name
           FROM pga_table JOIN pga_proxy_table USING (proxy_table_id)"""
    ) == [(4, 2, "t_sales_00001")]
    assert client.rows(
        "SELECT column_id, column_type, begin_snapshot FROM pga_column ORDER BY 1"
    ) == [(5, "int32", 4), (6, "varchar", 5), (7, "decimal(10,2)", 6)]
    assert client.rows(
        """SELECT data_file_id, begin_snapshot, end_snapshot, row_id_start, record_count
           FROM pga_data_file ORDER BY 1"""
    ) == [(1, 7, 12, 0, 2), (2, 8, None, 2, 1)]
    assert client.rows("SELECT record_count, next_row_id FROM pga_table_stats") == [(1, 3)]
    assert client.column("SELECT data_file_id FROM pga_files_scheduled_for_deletion") == [1]
    kinds = client.column("SELECT kind FROM pga_transaction_log WHERE kind <> 'init' ORDER BY lsn")
    assert kinds == [*CALLS, "expire_snapshot_on_ids"]


def check_files(client, place):
    directory = client.value("SELECT path FROM pga_table")
    for snapshot, files in enumerate(FILES_AT):
        paths = client.column(FILE_QUERY.format(snapshot))
        assert [place.get(directory + path) for path in paths] == [FILES[each] for each in files]
    assert client.rows(
        "SELECT file_size_bytes, checksum_crc32 FROM pga_data_file ORDER BY file_order"
    ) == [(len(content), zlib.crc32(content)) for content in FILES.values()]


def check_runs(client, in_one_transaction):
    def at(snapshot):
        return f"metastore.table_at(NULL::main.sales, {snapshot})"

    check_totals(client, at(11), "3", "7.75")
    check_totals(client, at(12), "1", "2.25")
    if in_one_transaction:
        last_of_run = dict.fromkeys(range(3, 11), 11)
    else:
        last_of_run = {3: 6, 4: 6, 5: 6, 7: 8}
        check_totals(client, at(6), "0", None)
        check_totals(client, at(8), "3", "7.75")
    for snapshot, last in last_of_run.items():
        failure = assert_fails(client, f"SELECT * FROM {at(snapshot)}", "22023")
        assert str(last) in failure.message.partition("HINT")[2]
    runs = client.value("SELECT count(DISTINCT snapshot_time) FROM pga_snapshot")
    assert runs == (3 if in_one_transaction else 9)
