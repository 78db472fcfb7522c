"""add_files and copy_table write their files on the node."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.nodes.lake import Lake
from tests.support.metastore import call
from tests.support.places import S3Place, parquet
from tests.support.twin import assert_fails


def check_both(shared, sql):
    shared.twin.check(sql)
    shared.store.twin.check(sql)
    shared.assert_no_stray_file()


def test_add_files_copies_each_file_and_makes_a_snapshot_of_it(shared):
    path = shared.store.put(
        "a.parquet", {"small": pa.array([1, 255], pa.uint8()), "s": ["a", None]}
    )
    shared.store.put("b.parquet", {"small": pa.array([7], pa.uint8()), "s": ["c"]})
    shared.call("add_table", "t", "big", path)
    before = shared.store.newest_snapshot()
    shared.call("add_files", "t", "inbox/")
    assert shared.store.newest_snapshot() == before + 2
    assert shared.store.place.get(shared.store.live_files("t")[0]) == shared.store.place.get(
        "in/a.parquet"
    )
    shared.call("create_view", "t")
    shared.heap.execute(
        """CREATE TABLE t (small smallint, s text);
           INSERT INTO t VALUES (1, 'a'), (255, NULL), (7, 'c')"""
    )
    check_both(shared, "TABLE t")
    assert shared.catalog.rows("SELECT * FROM metastore.verify('t')") == []

    shared.fails("22003", "copy_table", "t", "SELECT 256")
    shared.fails("58P01", "add_files", "t", "inbox/none.parquet")
    shared.fails("22023", "add_files", "t", "inbox/../x.parquet")
    shared.store.put("c.parquet", {"other": [1]})
    shared.fails("42804", "add_files", "t", "inbox/")  # after two good ones


def test_files_are_split_and_sorted_on_the_node(shared):
    shared.create("t", "gone int, id bigint, region text", "region")
    shared.call("delete_column", "t", "gone")
    shared.heap.execute("ALTER TABLE t DROP gone")
    shared.call("set_sort_key", "t", "id")
    query = "SELECT -g, (ARRAY['a/b', '..', NULL])[g % 3 + 1] FROM generate_series(1, 9000) g"
    shared.heap.execute(f"INSERT INTO t {query}; INSERT INTO t VALUES (5, 'é')")
    shared.store.place.put("in/options.json", b'{"compression": "snappy"}')
    shared.node.execute("BEGIN; SET LOCAL tarn.write_buffer = '64kB'")
    shared.call("copy_table", "t", query, "inbox/options.json")
    shared.call("add_files", "t", shared.store.put("a.parquet", {"id": [5], "region": ["é"]}))
    written = shared.store.stored_files()
    shared.node.execute("COMMIT")
    files = shared.store.live_files("t")
    assert set(files) == written
    assert len({path.split("/")[1] for path in files}) == 4
    first = pq.ParquetFile(shared.store.place.root / files[0])
    assert first.metadata.row_group(0).column(0).compression == "SNAPPY"
    assert (ids := first.read()["id"].to_pylist()) == sorted(ids)
    check_both(shared, "TABLE t")
    assert shared.twin.check_pushed("SELECT sum(id) FROM t WHERE region = 'é'").files_read == 1


def test_defaults_are_those_of_the_table_unless_they_are_computed(shared):
    shared.store.twin.execute(
        "CREATE TABLE t (a int NOT NULL, b text DEFAULT 'it''s', c date DEFAULT '2024-03-04')",
        "CREATE TABLE numbered (a int, n serial)",
    )
    shared.node.execute("SET DateStyle = 'ISO, DMY'")
    shared.copy("t", "SELECT 1")  # before it has a relation on the node
    shared.copy("t", "SELECT 1 WHERE false")
    shared.store.twin.check("TABLE t")
    assert 'relation "t"' in shared.fails("23502", "copy_table", "t", "SELECT NULL::int").message
    shared.fails("0A000", "copy_table", "numbered", "SELECT 1")
    shared.copy("numbered", "SELECT 1, 2")
    shared.store.twin.check("TABLE numbered")
    assert shared.node.rows("SELECT FROM pg_namespace WHERE nspname LIKE 'tarn load%'") == []


def test_tables_whose_rules_a_node_cannot_enforce_are_refused(shared):
    path = shared.store.put("a.parquet", {"a": [1]})
    shared.catalog.execute(
        """CREATE DOMAIN positive AS int CHECK (VALUE > 0);
           CREATE TABLE keys (a bigint PRIMARY KEY) USING heap;
           CREATE TABLE parent (a bigint) PARTITION BY LIST (a)"""
    )
    for i, change in enumerate(
        [
            "CREATE INDEX ON {} (a)",
            "ALTER TABLE {} ADD CHECK (a > 0)",
            """CREATE TRIGGER x BEFORE UPDATE ON {} FOR EACH ROW
               EXECUTE FUNCTION suppress_redundant_updates_trigger()""",
            "ALTER TABLE {} ADD FOREIGN KEY (a) REFERENCES keys",
            "ALTER TABLE {} ENABLE ROW LEVEL SECURITY",
            "CREATE RULE r AS ON INSERT TO {} DO INSTEAD NOTHING",
            "ALTER TABLE {} ADD p positive",
            "ALTER TABLE {} ADD twice bigint GENERATED ALWAYS AS (a * 2) STORED",
            "ALTER TABLE parent ATTACH PARTITION {} FOR VALUES IN (2)",
        ]
    ):
        shared.catalog.execute(f"CREATE TABLE t{i} (a bigint); {change.format(f't{i}')}")
        shared.fails("0A000", "copy_table", f"t{i}", "SELECT 1")
        shared.fails("0A000", "add_files", f"t{i}", path)


def test_a_query_that_fails_late_leaves_no_file(shared):
    shared.create("t", "a int")
    shared.node.set("tarn.write_buffer", "64kB")
    shared.fails("22012", "copy_table", "t", "SELECT 1 / g FROM generate_series(-50000, 0) g")


def test_a_uri_names_the_nodes_own_files(shared):
    shared.create("t", "a bigint")
    shared.store.place.put("elsewhere/a.parquet", parquet({"a": [1]}))
    shared.call("add_files", "t", f"{shared.store.place.uri}elsewhere/")
    assert shared.node.column("TABLE t") == [1]


@pytest.mark.parametrize("partition_columns", ["", "a"])
def test_on_s3_a_node_uses_its_own_secret(catalog_twin, server, s3, partition_columns):
    catalog_twin.lake.execute(s3.create_secret())
    with Lake(catalog_twin, S3Place(s3), server) as shared:
        shared.create("t", "a bigint", partition_columns)
        shared.store.copy("t", "SELECT 1")
        assert_fails(shared.node, "SELECT sum(a) FROM t", "42704")
        shared.fails("42704", "copy_table", "t", "SELECT 2")
        shared.node.execute(s3.create_secret())
        shared.copy("t", "VALUES (2), (3)")
        shared.store.put("a.parquet", {"a": [4]})
        shared.call("add_files", "t", "inbox/")
        shared.heap.execute("INSERT INTO t VALUES (4)")
        shared.node.execute(f"BEGIN; {call('copy_table', 't', 'SELECT 5')}; ROLLBACK")
        check_both(shared, "TABLE t")
        shared.twin.check_pushed("SELECT sum(a) FROM t")
