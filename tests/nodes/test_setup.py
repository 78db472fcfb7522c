"""Making a database a compute node, and the calls that then act on the catalog server."""

import pytest

from tests.support.faulty_proxy import closed_port
from tests.support.metastore import call, notices
from tests.support.places import LocalPlace, parquet
from tests.support.twin import assert_fails


def test_connection_is_a_foreign_server_with_the_callers_mapping(shared):
    assert shared.call("is_node")
    assert not shared.store.call("is_node")
    options = shared.node.value("SELECT srvoptions FROM pg_foreign_server")
    assert sorted(options) == [
        f"dbname={shared.database}",
        "host=127.0.0.1",
        f"port={shared.server.port}",
    ]
    assert shared.node.column("SELECT usename FROM pg_user_mappings") == ["postgres"]


def test_a_connection_that_cannot_work_is_refused_and_changes_nothing(shared, server):
    client = shared.new_database()
    define = "define_catalog_connection"
    with closed_port() as port:
        assert_fails(client, call(define, "127.0.0.1", str(port), "x", "", ""), "08006")
    port = str(shared.server.port)
    wrong = call(define, "127.0.0.1", port, shared.database, "postgres", "wrong")
    assert "authentication failed" in assert_fails(client, wrong, "08006").message
    for bad in ("x", "0", "65536", "9" * 30):
        assert_fails(client, call(define, "127.0.0.1", bad, "x", "", ""), "22023")
    assert_fails(client, shared.server.catalog_connection("postgres"), "3F000")  # no extension
    assert_fails(client, server.catalog_connection(shared.node.connection.info.dbname), "55000")
    shared.server.create_database("latin1", "TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    assert_fails(client, shared.server.catalog_connection("latin1"), "0A000")
    assert not client.value(call("is_node"))


def test_a_node_has_no_lake_tables_of_its_own(shared):
    client, define = shared.new_database(), shared.server.catalog_connection(shared.database)
    assert_fails(client, f"CREATE TABLE own (a int) USING lake; {define}", "55000")
    client.execute("CREATE TABLE own (a int) USING lake")
    assert_fails(client, define, "55000")
    client.execute(f"DROP TABLE own; CREATE TEMP TABLE scratch (a int) USING lake; {define}")
    assert_fails(client, "CREATE TABLE own (a int) USING lake", "0A000")
    client.execute("CREATE TABLE plain (a int)")
    assert_fails(client, "ALTER TABLE plain SET ACCESS METHOD lake", "0A000")


def test_naming_this_database_makes_the_catalog_local_again(shared):
    shared.create("t", "a int")
    shared.call("define_catalog_connection", "", "", "", "", "")
    assert not shared.call("is_node")
    assert_fails(shared.node, "TABLE t", "55000")
    shared.node.execute(shared.server.catalog_connection(shared.database))
    shared.twin.check("TABLE t", empty=True)


def test_walk_through_from_a_node(shared):
    place = LocalPlace(shared.server)
    place.put("in/a.parquet", parquet({"id": [1, 2], "item": ["pen", "ink"]}))
    place.put("in/b.parquet", parquet({"id": [3], "item": ["nib"]}))
    shared.catalog.execute(f"ALTER DATABASE {shared.database} SET tarn.min_storage_space = 0")
    with notices(shared.node) as heard:
        shared.call("init")
    assert [severity for severity, _ in heard] == ["INFO"]
    shared.call("add_storage", "other", place.uri, f"{place.uri}scratch/")
    shared.call("add_folder", "mail", "other", "in")
    shared.node.execute("CREATE TABLE public.shape (id bigint NOT NULL, item text)")
    shared.call("add_table", "sales", "other", "public.shape")
    shared.call("add_files", "sales", "mail/")
    shared.call("create_view", "sales", "public")
    assert shared.node.rows("SELECT count(*), sum(id) FROM public.sales") == [(3, 6)]

    loads = "SELECT snapshot_id FROM metastore.snapshots WHERE changes_made ~ '^ins' ORDER BY 1"
    first, _ = shared.node.column(loads)
    assert shared.node.column(loads) == shared.catalog.column(loads)
    shared.call("expire_snapshot_on_ids", f"[{first}]")
    assert shared.node.rows("TABLE public.sales") == [(3, "nib")]
    assert shared.catalog.column("SELECT kind FROM pga_transaction_log ORDER BY lsn")[2:] == [
        "add_storage",
        "add_folder",
        "add_table",
        "add_files",
        "expire_snapshot_on_ids",
    ]
    assert shared.node.value("SELECT count(*) FROM axe_catalog.pga_snapshot") == 1
    shared.fails("23502", "copy_table", "sales", "SELECT NULL::bigint, ''")


def test_results_and_errors_are_the_catalog_servers(shared):
    shared.create("t", "a int, b text")
    for first in (1, 11):
        shared.copy("t", f"SELECT g, 'x' FROM generate_series({first}, {first + 9}) g")
    for table in ("'t'", "'t'::regclass"):
        files = f"SELECT * FROM metastore.files({table})"
        assert len(shared.node.rows(files)) == 2
        assert shared.node.rows(files) == shared.catalog.rows(files)
    shared.node.execute("SELECT metastore.set_sort_key('t'::regclass, ARRAY['b', 'a'])")
    assert shared.call("sort_key", "t") == shared.store.call("sort_key", "t") == ["b", "a"]
    shared.call("compact", "t")
    assert len(shared.store.live_files("t")) == 1
    assert shared.node.rows("SELECT * FROM metastore.verify('t')") == []
    assert shared.call("delete_expired_files") == 0
    shared.twin.check("TABLE t")

    shared.fails("42P01", "compact", "nothing")
    shared.fails("42P07", "add_table", "t", "big", "heap.t")
    shared.fails("22023", "add_schema", None)
    shared.fails("42704", "remove_folder", "it's; not there")
    shared.node.execute("CREATE TABLE plain (a int)")
    assert_fails(shared.node, "SELECT metastore.compact('plain'::regclass)", "42809")
    assert_fails(shared.node, f"BEGIN READ ONLY; {call('add_schema', 's')}", "25006")


def test_times_mean_what_they_do_on_the_node(shared):
    shared.create("t", "a int")
    shared.call("copy_table", "t", "SELECT 1")
    shared.node.execute("SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'SQL, DMY'")
    time = shared.node.value("SELECT max(snapshot_time)::timestamp::text FROM metastore.snapshots")
    shared.call("expire_snapshot_on_time", time, time)
    assert shared.node.rows("TABLE t") == []


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_calls_are_part_of_the_local_transaction_and_its_savepoints(shared, end):
    shared.heap.execute("CREATE TABLE shape (a int)")
    shared.node.execute("BEGIN")
    shared.call("add_table", "t", "big", "heap.shape")
    shared.call("create_view", "t")
    shared.call("copy_table", "t", "SELECT 1")
    shared.node.execute("SAVEPOINT outer_one; SAVEPOINT inner_one")
    shared.call("copy_table", "t", "SELECT a + 1 FROM t")
    shared.node.execute("RELEASE inner_one")
    assert shared.node.column("SELECT a FROM t ORDER BY a") == [1, 2]
    assert_fails(shared.node, call("add_column", "t", "a", "int32"), "42701")
    shared.node.execute("ROLLBACK TO outer_one")
    assert shared.node.column("TABLE t") == [1]
    shared.call("copy_table", "t", "SELECT 3")
    assert_fails(shared.catalog, "TABLE main.t", "42P01")
    shared.node.execute(end)
    for client in (shared.node, shared.catalog):
        if end == "COMMIT":
            assert client.column("SELECT a FROM main.t ORDER BY a") == [1, 3]
        else:
            assert_fails(client, "TABLE main.t", "42P01")
    shared.assert_no_stray_file()


def test_a_local_failure_at_commit_undoes_the_load(shared):
    shared.create("t", "a int")
    shared.node.execute("CREATE TABLE keys (k int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    load = call("copy_table", "t", "SELECT 1")
    assert_fails(shared.node, f"INSERT INTO keys VALUES (1), (1); {load}", "23505")
    assert_fails(shared.node, f"BEGIN; {load}; PREPARE TRANSACTION 'p'", "0A000")
    shared.twin.check("TABLE t", empty=True)
    shared.assert_no_stray_file()


def test_a_dump_of_a_node_restores_a_node(shared, server):
    shared.create("t", "a int")
    shared.copy("t", "SELECT 1")
    dump = server.run_client("pg_dump", shared.node.connection.info.dbname, "--schema-only")
    with server.connect() as client:
        client.execute("CREATE DATABASE restored_node")
    shared.callback(server.drop_database, "restored_node")
    server.run_client("psql", "restored_node", script=dump)
    assert shared.connect("restored_node").column("TABLE t") == [1]
