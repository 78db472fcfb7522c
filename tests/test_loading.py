"""add_files and copy_table: the files that they make, and the rules of the table that they keep."""

import json
import resource

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.arrow_values import insert
from tests.support.metastore import NO_EFFECT, Metastore, call
from tests.support.places import LocalPlace, parquet
from tests.support.twin import Twin

SERIES = "SELECT g, md5(g::text) FROM generate_series(1, 5000) g"


def rows(*ids):
    return pa.table({"id": pa.array(ids, pa.int64()), "item": [f"item {each}" for each in ids]})


def load(store, table):
    """Loads one file into the lake table t, and the same rows into its twin."""
    insert(store.heap, "t", table)
    store.call("add_files", "t", store.put("file.parquet", table))


def is_copy(store):
    return store.place.get(store.live_files("t")[-1]) == store.place.get("in/file.parquet")


def footer(store, table):
    return pq.read_metadata(pa.BufferReader(store.place.get(store.live_files(table)[-1])))


@pytest.fixture
def store(store):
    store.create("t", "id bigint, item text")
    return store


def test_directory_loads_in_name_order_without_hidden_and_empty_files(store):
    for name, id_ in [("b.parquet", 3), ("a 2.parquet", 2), ("a 10", 1)]:
        store.put(name, rows(id_))
    store.put("no rows.parquet", rows(1).slice(0, 0))
    for name in ("_SUCCESS", ".b.parquet.crc"):
        store.place.put(f"in/{name}", b"no Parquet")
    assert store.effect(call("add_files", "t", "inbox/")).files == 3
    assert [store.place.get(path) for path in store.live_files("t")] == [
        parquet(rows(id_)) for id_ in (1, 2, 3)
    ]
    assert store.effect(call("add_files", "t", "inbox/no rows.parquet")) == NO_EFFECT
    assert store.stored_files() == set(store.live_files("t"))


def test_one_call_takes_more_files_than_a_backend_may_open(store):
    for id_ in range(200):
        store.put(f"{id_}.parquet", rows(id_))
    most_open = store.lake.open_descriptors() + 150
    resource.prlimit(store.lake.pid, resource.RLIMIT_NOFILE, (most_open, most_open))
    store.lake.execute(call("add_files", "t", "inbox/"))
    assert store.lake.value("SELECT count(DISTINCT id) FROM t") == 200


def test_file_in_a_subdirectory_or_by_uri_outlives_its_source(store):
    elsewhere = LocalPlace(store.twin.server)
    elsewhere.put("deep/a.parquet", parquet(rows(1)))
    store.call("add_files", "t", f"{elsewhere.uri}deep/a.parquet")
    store.call("add_files", "t", f"{elsewhere.uri}deep/")
    store.call("add_files", "t", store.put("id=7/a.parquet", rows(2)))
    # Overwriting in place would show through a hard link.
    elsewhere.put("deep/a.parquet", b"")
    store.place.put("in/id=7/a.parquet", b"")
    assert store.lake.column("SELECT id FROM t ORDER BY 1") == [1, 1, 2]


def test_one_bad_file_fails_the_call(store):
    store.put("a.parquet", rows(1))
    good = parquet(rows(*range(1000)), compression="snappy")
    for content in (b"no Parquet", good[:4] + b"\xff" * 200 + good[204:]):
        store.place.put("in/bad.parquet", content)
        assert "bad.parquet" in store.fails("22P04", "add_files", "t", "inbox/").message
    assert store.lake.rows("TABLE t") == []


@pytest.mark.parametrize("with_statistics", [True, False])
def test_all_three_statistics_tables_are_updated(store, with_statistics):
    table = pa.table({"id": [5, -3, None, 9], "item": ["pen", "ink", "Zinc", "pad"]})
    path = store.put("a.parquet", table, row_group_size=2, write_statistics=with_statistics)
    store.call("add_files", "t", path)
    assert store.lake.rows(
        "SELECT null_count, min_value, max_value FROM pga_file_column_statistics ORDER BY column_id"
    ) == [(1, "-3", "9"), (0, "Zinc", "pen")]
    assert store.lake.rows(
        "SELECT contains_null, min_value, max_value FROM pga_table_column_stats ORDER BY column_id"
    ) == [(True, "-3", "9"), (False, "Zinc", "pen")]
    assert store.lake.rows(
        "SELECT record_count, next_row_id, file_size_bytes FROM pga_table_stats"
    ) == [(4, 4, len(store.place.get("in/a.parquet")))]
    assert store.lake.explain("SELECT count(*) FROM t WHERE id > 9").files_read == 0


def test_loaded_rows_can_be_read_and_changed_before_the_commit(store):
    store.twin.execute(
        "BEGIN", "INSERT INTO t VALUES (0, 'before')", "DECLARE c CURSOR FOR TABLE t"
    )
    load(store, rows(1, 2, 3))
    store.twin.execute("FETCH ALL c", "DELETE FROM t WHERE id = 1")
    store.twin.execute("UPDATE t SET item = 'changed' WHERE id = 2")
    store.copy("t", "SELECT id + 10, item FROM t")
    store.twin.check("TABLE t")
    assert store.connect().rows("TABLE t") == []
    store.twin.execute("COMMIT")
    store.twin.check("TABLE t")


def test_constraints_hold(store):
    store.twin.execute(
        "CREATE TABLE parent AS SELECT generate_series(-1, 5)::bigint AS id",
        "ALTER TABLE parent ADD PRIMARY KEY (id)",
        """ALTER TABLE t ALTER item SET NOT NULL, ADD CHECK (id > 0), ADD UNIQUE (id),
             ADD FOREIGN KEY (id) REFERENCES parent""",
    )
    load(store, rows(1, 2))
    assert is_copy(store)
    for sqlstate, table in [
        ("23502", pa.table({"id": [3, 4], "item": ["pen", None]})),
        ("23514", rows(3, -1)),
        ("23505", rows(3, 2)),
        ("23505", rows(3, 3)),
        ("23503", rows(3, 6)),
    ]:
        store.fails(sqlstate, "add_files", "t", store.put("bad.parquet", table))
        store.heap.execute("DROP TABLE IF EXISTS bad; CREATE TABLE bad (id bigint, item text)")
        insert(store.heap, "bad", table)
        store.fails(sqlstate, "copy_table", "t", "TABLE heap.bad")
    store.twin.check("TABLE t")


def test_not_null_holds_without_statistics(store):
    store.lake.execute("ALTER TABLE t ALTER id SET NOT NULL")
    table = {"id": [1, None], "item": ["pen", "ink"]}
    store.fails("23502", "add_files", "t", store.put("a.parquet", table, write_statistics=False))


def test_partition_takes_only_its_rows(store):
    store.lake.execute("CREATE TABLE whole (LIKE t) PARTITION BY RANGE (id)")
    store.lake.execute("ALTER TABLE whole ATTACH PARTITION t FOR VALUES FROM (0) TO (10)")
    store.fails("23514", "add_files", "t", store.put("a.parquet", rows(9, 10)))
    store.call("add_files", "t", store.put("a.parquet", rows(9)))
    assert store.lake.column("SELECT id FROM whole") == [9]


def test_indexes_find_loaded_rows(store):
    store.twin.execute("CREATE INDEX by_id ON t (id)", "CREATE INDEX by_item ON t (upper(item))")
    load(store, rows(*range(3000)))
    store.copy("t", SERIES)
    store.twin.check_indexed("SELECT * FROM t WHERE id IN (0, 2048, 2999)", "by_id")
    store.twin.check_indexed("SELECT * FROM t WHERE upper(item) = 'ITEM 7'", "by_item")
    store.twin.amcheck("by_id")


def test_triggers_fire_as_for_copy(store):
    store.twin.execute(
        "CREATE TABLE fired (what text) USING heap",
        """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO fired VALUES (concat_ws(' ', TG_WHEN, TG_LEVEL, NEW)); RETURN NEW;
           END $$""",
        """CREATE FUNCTION total() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO fired SELECT sum(id) FROM added; RETURN NULL;
           END $$""",
        "CREATE TRIGGER a BEFORE INSERT ON t EXECUTE FUNCTION note()",
        "CREATE TRIGGER b AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note()",
        "CREATE TRIGGER c AFTER INSERT ON t REFERENCING NEW TABLE added EXECUTE FUNCTION total()",
    )
    load(store, rows(1, 2))
    assert is_copy(store)
    store.copy("t", "SELECT 3, 'pen'")
    store.twin.check("TABLE fired")


def test_before_trigger_changes_and_skips_rows(store):
    store.twin.execute(
        """CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             NEW.item = upper(NEW.item); RETURN CASE WHEN NEW.id <> 2 THEN NEW END;
           END $$""",
        "CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shout()",
    )
    load(store, rows(1, 2, 3))
    store.twin.check("TABLE t")
    assert len(store.live_files("t")) == 1


@pytest.mark.parametrize("type_name", ["varchar(6)", "char(8)", "short"])
def test_values_are_coerced_to_the_column(store, type_name):
    store.twin.execute(
        "CREATE DOMAIN short AS varchar(6)", f"ALTER TABLE t ALTER item TYPE {type_name}"
    )
    load(store, pa.table({"id": [1, 2], "item": ["pen", "pencil    "]}))
    store.twin.check("SELECT *, octet_length(item) FROM t")
    store.twin.check("SELECT id FROM t WHERE item = 'pencil'")
    store.fails("22001", "add_files", "t", store.put("long.parquet", rows(12345)))


def test_text_is_converted_to_the_encoding_of_the_database(server):
    options = "ENCODING LATIN1 LOCALE 'C' TEMPLATE template0"
    with Twin.in_new_database(server, "latin_loading", options) as twin:
        store = Metastore(twin, LocalPlace(server))
        store.create("t", "id bigint, item text")
        load(store, pa.table({"id": [1], "item": ["crème"]}))
        twin.check("SELECT item, octet_length(item) FROM t WHERE item = 'crème'")
        store.fails("22P05", "add_files", "t", store.put("a.parquet", {"id": [1], "item": ["水"]}))


def test_copy_table_maps_columns_as_insert_does(store):
    store.twin.execute(
        "ALTER TABLE t ADD n serial, ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED",
        "CREATE FUNCTION own() RETURNS int LANGUAGE sql RETURN 7",
    )
    store.copy("t", "WITH w AS (SELECT 1.6, own()) TABLE w -- a comment")
    store.copy("t", "SELECT '3';")
    store.twin.check("TABLE t")
    assert len(store.live_files("t")) == 2  # however few the rows


@pytest.fixture(scope="module")
def shared(module_store):
    module_store.create("t", "id bigint, item text")
    return module_store


@pytest.mark.parametrize(
    "codec", ["snappy", "zstd", "gzip", "lz4", "lz4_raw", "brotli", "uncompressed"]
)
def test_compression_option(shared, codec):
    shared.twin.execute("TRUNCATE t")
    shared.heap.execute(f"INSERT INTO t {SERIES}")
    shared.call(
        "copy_table", "t", SERIES, json.dumps({"compression": codec, "compression_level": 9})
    )
    found = footer(shared, "t").row_group(0).column(1).compression
    assert found.removesuffix("_RAW") == codec.upper().removesuffix("_RAW")
    shared.twin.check("SELECT count(*), sum(id), max(item) FROM t")


def test_higher_zstd_level_makes_a_smaller_file(shared):
    def size(level):
        query = "SELECT g, 'item ' || g * g FROM generate_series(1, 5000) g"
        shared.call("copy_table", "t", query, json.dumps({"compression_level": level}))
        return len(shared.place.get(shared.live_files("t")[-1]))

    assert size(19) < size(1)


def test_options_from_a_file_govern_one_call(shared):
    def layout(table):
        metadata = footer(shared, table)
        groups = [metadata.row_group(each) for each in range(metadata.num_row_groups)]
        return groups[0].column(0).compression, [group.num_rows for group in groups]

    shared.place.put("in/options.json", b'{"compression": "gzip", "row_group_size": 2048}')
    shared.call("copy_table", "t", SERIES, "inbox/options.json")
    assert layout("t") == ("GZIP", [2048, 2048, 904])
    shared.call("copy_table", "t", SERIES)
    assert layout("t") == ("ZSTD", [5000])

    shared.create("split", "id bigint, item text", "id")
    path = shared.put("file.parquet", rows(1))
    for table in ("t", "split"):
        shared.call("add_files", table, path, f"{shared.place.uri}in/options.json")
    assert is_copy(shared)
    assert layout("split") == ("GZIP", [1])
