"""Loads, compaction and CLUSTER keep the order of a sort key, and no answer changes."""

import itertools

import pyarrow.parquet as pq
import pytest

from tests.support.maintenance import live_paths
from tests.support.metastore import call, notices
from tests.support.twin import assert_fails
from tests.support.waiting import blocked

COLUMNS = "id int, k int, note text"
NARROW = "SELECT count(*), sum(id) FROM t WHERE k BETWEEN 100 AND 110"


def shuffled(first, last):
    """Rows whose keys are spread over the same range, whatever their ids."""
    return f"""SELECT g, g * 7919 % 10007, 'n' || g % 97
               FROM generate_series({first}, {last}) g"""


def insert(first, last):
    return f"INSERT INTO t {shuffled(first, last)}"


def set_key(client, columns, table="t"):
    client.execute(call("set_sort_key", table, columns))


def key_of(client, table="t"):
    return client.value("SELECT metastore.sort_key(%s::regclass)", table)


def keys_by_file(client, table="t", columns=("k",)):
    files = []
    for path in live_paths(client, table):
        with path.open("rb") as file:
            content = pq.ParquetFile(file).read(columns).to_pydict()
        files.append(list(zip(*(content[name] for name in columns), strict=True)))
    return sorted(files, key=lambda keys: (min(keys), max(keys)))


def are_disjoint(files):
    return all(max(a) <= min(b) for a, b in itertools.pairwise(files))


def is_sorted(client, table="t", columns=("k",)):
    keys = list(itertools.chain(*keys_by_file(client, table, columns)))
    assert keys
    return keys == sorted(keys)


def check_pruned(twin):
    twin.check("TABLE t")
    plan = twin.check_pushed(NARROW)
    assert (plan.files_read, plan.files_pruned > 1) == (1, True), plan


@pytest.fixture
def keyed(twin):
    twin.execute(f"CREATE TABLE t ({COLUMNS})")
    twin.use_layout("many files")
    set_key(twin.lake, "k")
    return twin


def test_insert_and_copy_write_sorted_files(keyed):
    keyed.lake.set("maintenance_work_mem", "64kB")  # the sort spills
    keyed.execute(
        "BEGIN", insert(1, 8000), "SAVEPOINT s", insert(8001, 9000), "ROLLBACK TO s", "COMMIT"
    )
    assert is_sorted(keyed.lake)
    check_pruned(keyed)
    folder = next(iter(live_paths(keyed.lake))).parent
    assert set(folder.iterdir()) == live_paths(keyed.lake), "the unsorted files are gone"

    rows = keyed.heap.rows("TABLE t")
    keyed.lake.execute("TRUNCATE t")
    with keyed.lake.connection.cursor().copy("COPY t FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    assert is_sorted(keyed.lake)
    check_pruned(keyed)


def test_rows_that_come_sorted_are_written_once(keyed):
    keyed.execute("BEGIN", f"{insert(1, 8000)} ORDER BY 2")
    written = live_paths(keyed.lake)
    keyed.execute("COMMIT")
    assert len(written) > 1
    assert written <= live_paths(keyed.lake)


def test_indexes_follow_the_sorted_rows(keyed):
    keyed.execute(
        """ALTER TABLE t ADD PRIMARY KEY (id);
           CREATE INDEX by_note ON t (upper(note)) WHERE k % 2 = 0;
           CREATE INDEX by_hash ON t USING hash (k)"""
    )
    keyed.execute("BEGIN", insert(1, 6000))
    with blocked(keyed.connect("lake"), insert(77, 77), keyed.heap) as duplicate:
        keyed.execute("COMMIT")
        assert duplicate.result().sqlstate == "23505"
    assert is_sorted(keyed.lake)
    for _ in range(2):
        keyed.amcheck("t_pkey")
        keyed.amcheck("by_note")
        keyed.check_indexed("SELECT * FROM t WHERE id BETWEEN 70 AND 90", "t_pkey")
        keyed.check_indexed("SELECT * FROM t WHERE upper(note) = 'N5' AND k % 2 = 0", "by_note")
        keyed.check_indexed("SELECT * FROM t WHERE k = 7919", "by_hash")
        keyed.fails(insert(5, 5), "23505")
        keyed.execute("VACUUM t")
    entries = "SELECT reltuples FROM pg_class WHERE oid = 't_pkey'::regclass"
    assert keyed.lake.value(entries) == 6000
    check_pruned(keyed)


@pytest.mark.parametrize(
    "definition",
    [
        "ALTER TABLE t ADD EXCLUDE (id WITH =)",
        """CREATE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n; END';
           CREATE INDEX ON t (f(id))""",
    ],
)
def test_some_indexes_leave_the_sorting_to_cluster(keyed, definition):
    keyed.execute(definition, insert(1, 500))
    assert not is_sorted(keyed.lake)
    keyed.lake.execute("CLUSTER t")
    assert is_sorted(keyed.lake)
    keyed.check("TABLE t")


def test_updated_rows_keep_the_ids_that_others_follow(keyed):
    keyed.execute(insert(1, 3000))
    other = keyed.another()
    keyed.execute(
        "BEGIN", "UPDATE t SET k = -id", insert(3001, 9000), "DELETE FROM t WHERE id = 3001"
    )
    change = "UPDATE t SET note = 'followed' WHERE id = 5 RETURNING *"
    with blocked(other.lake, change, keyed.heap) as update:
        keyed.execute("COMMIT")
        assert update.result() == other.heap.execute(change)
    keyed.check("TABLE t")


def test_reload_after_a_delete_is_sorted(keyed):
    keyed.execute(insert(1, 100), "BEGIN", "DELETE FROM t", insert(1, 6000), "COMMIT")
    keyed.lake.execute("SELECT metastore.compact('t')")
    assert is_sorted(keyed.lake)
    keyed.check("TABLE t")


def test_compaction_makes_loads_disjoint_and_keeps_ids(keyed):
    keyed.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    keyed.execute(insert(1, 4000), insert(4001, 8000), "DELETE FROM t WHERE id % 50 = 0")
    assert not are_disjoint(keys_by_file(keyed.lake))
    places = "SELECT ctid, id FROM t ORDER BY id"
    before = keyed.lake.execute(places)
    other = keyed.another()
    keyed.lake.execute("BEGIN; SELECT metastore.compact('t')")
    other.execute("DELETE FROM t WHERE id = 1")
    keyed.lake.execute("COMMIT")

    assert are_disjoint(keys_by_file(keyed.lake))
    assert keyed.lake.execute(places).rows == before.rows[1:]
    check_pruned(keyed)
    keyed.amcheck("t_pkey")
    keyed.check_indexed("SELECT * FROM t WHERE id BETWEEN 3990 AND 4010", "t_pkey")
    keyed.lake.execute("SELECT metastore.compact('t')")
    settled = live_paths(keyed.lake)
    keyed.lake.execute("SELECT metastore.compact('t')")
    assert live_paths(keyed.lake) == settled


def test_flush_deals_small_writes_to_ranges(keyed):
    keyed.lake.execute("RESET tarn.inline_rows; RESET tarn.write_buffer")
    keyed.execute(*(insert(first, first + 499) for first in range(1, 4000, 500)))
    keyed.lake.execute("SET tarn.write_buffer = '64kB'; SELECT metastore.flush('t')")
    assert are_disjoint(keys_by_file(keyed.lake))
    check_pruned(keyed)


def test_compaction_works_around_unsorted_files_and_cluster_sorts_them(twin):
    twin.lake.set("tarn.write_buffer", "512kB")
    twin.execute(f"CREATE TABLE t ({COLUMNS})", insert(1, 40_000))
    unsorted = live_paths(twin.lake)
    set_key(twin.lake, "k")
    twin.execute(insert(40_001, 60_000), insert(60_001, 80_000))
    loaded = live_paths(twin.lake) - unsorted
    with notices(twin.lake) as gathered:
        twin.lake.execute("SELECT metastore.compact('t')")
    assert ["sort key" in message for _, message in gathered] == [True]
    assert unsorted & live_paths(twin.lake)
    assert not loaded & live_paths(twin.lake)
    twin.check("SELECT count(*), sum(id::bigint * k), max(note) FROM t")

    twin.lake.execute("CLUSTER t")
    assert is_sorted(twin.lake)
    assert twin.check_pushed(NARROW).files_read == 1


def test_cluster(twin, role):
    twin.use_layout("many files")
    twin.execute(f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (id))", insert(1, 6000))
    twin.fails("CLUSTER t", "42704")
    twin.execute("DELETE FROM t WHERE id % 9 = 0", "ALTER TABLE t ADD later int DEFAULT 4")
    set_key(twin.lake, "note, k")
    assert_fails(twin.lake, f"SET LOCAL ROLE {role}; CLUSTER t", "42501")
    assert_fails(twin.lake, "CLUSTER (unknown) t", "42601")
    twin.lake.execute("BEGIN; CLUSTER t; ROLLBACK")
    assert not is_sorted(twin.lake, columns=("note", "k"))

    old = twin.connect("lake")
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    twin.execute("BEGIN", insert(6001, 6010))
    twin.lake.execute("CLUSTER (VERBOSE) t")
    twin.execute("COMMIT")
    assert_fails(old, "TABLE t", "40001")
    assert is_sorted(twin.lake, columns=("note", "k"))
    twin.check("TABLE t")
    twin.amcheck("t_pkey")
    assert twin.check_pushed("SELECT sum(id) FROM t WHERE note = 'n1'").files_pruned > 0


def test_partitioned_table_stands_for_its_lake_partitions(twin):
    twin.use_layout("one file")
    twin.execute(f"CREATE TABLE t ({COLUMNS}) PARTITION BY RANGE (id)")
    assert_fails(twin.lake, call("set_sort_key", "t", "k"), "42809")
    twin.execute(
        """CREATE TABLE low (note text, k int, id int);
           ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (300);
           CREATE TABLE high PARTITION OF t FOR VALUES FROM (300) TO (600);
           CREATE TABLE hot PARTITION OF t DEFAULT USING heap""",
        insert(1, 700),
    )
    set_key(twin.lake, "k")
    assert key_of(twin.lake) == ["k"]
    twin.lake.execute("CLUSTER t")
    assert is_sorted(twin.lake, "low")
    assert is_sorted(twin.lake, "high")
    twin.check("TABLE t")
    set_key(twin.lake, "id", "low")
    assert key_of(twin.lake) is None


def test_hive_partitions_and_outside_files(store):
    store.create("t", "id bigint, k bigint, month bigint", "month")
    set_key(store.lake, "k, month")
    store.twin.execute("CREATE UNIQUE INDEX by_id ON t (id)")
    store.copy("t", "SELECT g, g * 7919 % 10007, g % 3 FROM generate_series(1, 900) g")
    assert [keys == sorted(keys) for keys in keys_by_file(store.lake)] == [True] * 3
    store.twin.check("TABLE t")
    store.twin.amcheck("by_id")

    store.create("u", "k bigint")
    set_key(store.lake, "k", "u")
    store.put("a.parquet", {"k": [3, 1, 2]})
    store.put("b.parquet", {"k": [4, 5]})
    for name in ("a", "b"):
        store.call("add_files", "u", f"inbox/{name}.parquet")
    assert keys_by_file(store.lake, "u") == [[(1,), (2,), (3,)], [(4,), (5,)]]
    assert store.place.get("in/b.parquet") in map(store.place.get, store.live_files("u"))


def test_key_follows_its_columns_and_a_dump(server, keyed, tmp_path):
    lake = keyed.lake
    lake.execute("SELECT metastore.set_sort_key('t'::regclass, ARRAY['note', 'k', 'id'])")
    lake.execute(f"""{insert(1, 1200)}; ALTER TABLE t RENAME id TO "An Id" """)
    assert key_of(lake) == ["note", "k", "An Id"]
    lake.execute("ALTER TABLE t DROP note; ALTER TABLE t ALTER k TYPE bigint USING -k")
    assert key_of(lake) == ["k", "An Id"]
    assert is_sorted(lake)

    set_key(lake, '"An Id"')
    dump = f"--file={tmp_path / 'dump'}"
    server.run_client("pg_dump", keyed.database, "--table=lake.t", dump)
    lake.execute("DROP TABLE t")
    server.run_client("psql", keyed.database, "--set=ON_ERROR_STOP=1", "-X", dump)
    assert key_of(lake) == ["An Id"]
    assert is_sorted(lake, columns=("An Id",))

    lake.execute("""ALTER TABLE t ALTER "An Id" TYPE json USING to_json("An Id")""")
    assert lake.value("SELECT count(*) FROM t") == 1200
    set_key(lake, "")
    assert key_of(lake) == []
    assert lake.value("SELECT count(*) FROM pg_seclabel") == 0


def test_bad_calls_are_refused(keyed, role):
    lake = keyed.lake
    lake.execute(
        """ALTER TABLE t ADD doc json, ADD twice int GENERATED ALWAYS AS (2 * k) VIRTUAL;
           CREATE TEMP TABLE brief (k int)"""
    )
    for arguments, sqlstate in {
        "'t', 'missing'": "42703",
        "'t', 'ctid'": "42703",
        "'t', ARRAY[repeat('x', 100)]": "42703",
        "'t', 'k, K'": "42701",
        "'t', 'k desc'": "22023",
        "'t', NULL": "22023",
        "'t', ARRAY['k', NULL]": "22004",
        "'t', 'doc'": "42883",
        "'t', 'twice'": "0A000",
        "'heap.t', 'k'": "42809",
        "'brief', 'k'": "42809",
        "'missing', 'k'": "42P01",
    }.items():
        assert_fails(lake, f"SELECT metastore.set_sort_key({arguments})", sqlstate)
    label = "SECURITY LABEL FOR tarn ON COLUMN t.{} IS '{}'"
    assert_fails(lake, label.format("doc", '{"sort_key": "1"}'), "42883")
    assert_fails(lake, label.format("id", '{"sort_key": "first"}'), "22023")
    change = call("set_sort_key", "t", "id")
    assert_fails(lake, f"SET TRANSACTION READ ONLY; {change}", "25006")
    lake.execute(f"GRANT ALL ON t TO {role}")
    assert_fails(lake, f"SET LOCAL ROLE {role}; {change}", "42501")
    assert key_of(lake) == ["k"]
    lake.execute(f"ALTER TABLE t OWNER TO {role}; SET ROLE {role}; {change}")
    assert key_of(lake) == ["id"]
