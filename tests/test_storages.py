"""Tables on a storage outside the data directory, which only its one owner may write."""

import contextlib

import pytest

from tests.support.metastore import OWNER_FILE, add_storage, call, notices
from tests.support.places import LocalPlace
from tests.support.servers import SETTINGS, TEMPLATE, server_place
from tests.support.storage import files_on_disk
from tests.support.twin import Twin, assert_fails
from tests.support.waiting import blocked

NOT_OWNER = "55000"
ROWS = "SELECT g, g % 3 AS n FROM generate_series(1, 3000) g"


def storages_of_tables(client):
    return dict(
        client.rows(
            """SELECT table_name, storage_name
               FROM axe_catalog.pga_table t JOIN axe_catalog.pga_storage USING (storage_id)
               WHERE t.end_snapshot IS NULL"""
        )
    )


@contextlib.contextmanager
def second_database(server):
    server.copy_database("second", TEMPLATE)
    with server.connect("second") as client:
        yield client
    server.drop_database("second")


def test_storage_is_recorded_with_final_slashes(store):
    place = LocalPlace(store.twin.server)
    store.lake.set("tarn.min_storage_space", "1MB")
    store.call("add_storage", "spare", place.uri.rstrip("/"), f"{place.uri}scratch")
    assert store.lake.rows(
        """SELECT s.uri, tmp_uri, storage_type, u.uri, u.path, u.scheme, t.uri
           FROM pga_storage s JOIN pga_uri u USING (uri_id) JOIN pga_uri t ON t.uri_id = tmp_uri_id
           WHERE storage_name = 'spare'"""
    ) == [
        (
            place.uri,
            f"{place.uri}scratch/",
            0,
            place.uri,
            place.uri.removeprefix("file://"),
            "file",
            f"{place.uri}scratch/",
        )
    ]
    assert place.files() == {OWNER_FILE}


def test_storage_that_is_too_small_or_rolled_back_is_left_untouched(store):
    place = LocalPlace(store.twin.server)
    arguments = ("add_storage", "spare", place.uri, f"{place.uri}scratch/")
    store.lake.execute(f"BEGIN; {call(*arguments)}; ROLLBACK")
    store.lake.set("tarn.min_storage_space", "2000TB")
    store.fails("53100", *arguments)
    assert place.files() == set()
    store.lake.execute("RESET tarn.min_storage_space")
    assert store.lake.value("SHOW tarn.min_storage_space") == "10GB"


def test_default_storage_places_new_tables_only(store):
    store.lake.execute(f"CREATE TABLE before AS {ROWS}; CREATE TABLE converted (id int) USING heap")
    store.lake.set("tarn.default_storage", "big")
    store.lake.execute(
        f"""CREATE TABLE plain (id int); CREATE MATERIALIZED VIEW summary AS {ROWS};
            ALTER TABLE converted SET ACCESS METHOD lake; CREATE TEMP TABLE passing AS {ROWS};
            ALTER TABLE before ALTER g TYPE numeric"""
    )
    store.call("add_table", "named", "default", "passing")
    store.lake.set("tarn.default_storage", "default")
    store.lake.execute("CREATE TABLE after (); REFRESH MATERIALIZED VIEW summary")
    assert storages_of_tables(store.lake) == dict.fromkeys(
        ["before", "named", "after"], "default"
    ) | dict.fromkeys(["plain", "summary", "converted"], "big")
    assert len(store.stored_files()) == 2  # of the materialized view, before and after
    assert set(store.live_files("summary")) < store.stored_files()
    assert_fails(store.lake, "SET tarn.default_storage = missing; CREATE TABLE lost ()", "42704")


@pytest.mark.usefixtures("any_layout")
def test_table_stays_on_its_storage_through_every_change(store):
    store.create("t", "id int, n int")
    for statement in (
        f"INSERT INTO t {ROWS}",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
        "UPDATE t SET n = 9 WHERE id % 10 = 0",
        "DELETE FROM t WHERE n = 1",
        "ALTER TABLE t ALTER n TYPE text",
        "VACUUM FULL t",
        f"TRUNCATE t; INSERT INTO t {ROWS}",
    ):
        store.twin.execute(statement)
        store.twin.check("SELECT n, count(*), sum(id) FROM t GROUP BY n")
    assert set(store.live_files("t")) <= store.stored_files()
    assert files_on_disk(store.lake) == set()


def test_storage_cannot_be_removed_under_a_table_that_is_being_added(store):
    store.heap.execute("CREATE TABLE t (id int)")
    store.lake.execute(f"BEGIN; {call('add_table', 't', 'big', 'heap.t')}")
    with blocked(store.connect(), call("remove_storage", "big"), store.heap) as removal:
        store.lake.execute("COMMIT")
    assert removal.result().sqlstate == "2BP01"


def test_second_database_only_reads_until_it_claims(server, store):
    store.create("t", "id int, n int")
    store.copy("t", ROWS)
    with second_database(server) as second:
        with notices(second) as said:
            add_storage(second, "shared", store.place)
        assert [severity for severity, _ in said] == ["WARNING"]
        write = f"SET tarn.default_storage = shared; CREATE TABLE t USING lake AS {ROWS}"
        assert "claim_storage" in assert_fails(second, write, NOT_OWNER).message

        second.execute(f"BEGIN; {call('claim_storage', 'shared')}; ROLLBACK")
        store.copy("t", ROWS)
        second.execute(call("claim_storage", "shared"))
        second.execute(write)
        store.fails(NOT_OWNER, "copy_table", "t", ROWS)
        store.twin.check("SELECT count(*), sum(id) FROM t")
    store.call("claim_storage", "big")
    store.copy("t", ROWS)


def test_copy_of_the_cluster_only_reads_until_it_claims(server, store):
    store.create("t", "id bigint, n bigint")
    store.copy("t", ROWS)
    store.twin.execute("TRUNCATE t")
    store.copy("t", ROWS)
    path = store.put("a.parquet", {"id": [1], "n": [1]})
    # The copy gets this transaction's marker, and never learns that it committed.
    store.lake.execute(f"BEGIN; {call('add_files', 't', path)}")
    with server_place() as other:
        other.create_from(server).start(SETTINGS)
        store.lake.execute("COMMIT")
        files = store.stored_files()
        with contextlib.closing(Twin(other, store.twin.database)) as copy:
            copy.lake.execute("SET search_path = main; SET tarn.history_retention = 0")
            copy.check("SELECT count(*), sum(id) FROM t")
            for sql in (f"INSERT INTO t {ROWS}", call("copy_table", "t", "SELECT 1")):
                assert_fails(copy.lake, sql, NOT_OWNER)
            for function in ("cleanup", "delete_expired_files"):
                copy.lake.attempt(call(function))
            assert store.stored_files() == files

            copy.lake.execute(call("claim_storage", "big"))
            copy.execute(f"INSERT INTO t {ROWS}")
            copy.check("SELECT count(*), sum(id) FROM t")
            store.fails(NOT_OWNER, "copy_table", "t", ROWS)


def test_template_with_a_table_on_another_storage_is_refused(server, store):
    clone = f"CREATE DATABASE clone TEMPLATE {store.twin.database}"
    store.create("t", "id int, n int")
    store.copy("t", ROWS)
    store.twin.close()
    with server.connect() as client:
        assert_fails(client, clone, "0A000")
        with server.connect(store.twin.database) as template:
            template.execute("DROP TABLE main.t")
        client.execute(clone)
    files = store.place.files()
    server.drop_database("clone")
    assert store.place.files() == files


@pytest.mark.parametrize("storage", ["big", "default"], ids=["storage added", "storage unknown"])
def test_dump_carries_storage_keys_types_and_view(server, store, role, tmp_path, storage):
    store.create("t", "id int, n int, m int", "m, n")
    store.call("add_column", "t", "small", "uint8")
    store.call("copy_table", "t", ROWS)
    store.call("create_view", "t", "public")
    store.call("mgrant", "SELECT", "TABLE", "t", role)
    store.call("mgrant", "SELECT", "FOLDER", "inbox", role)
    dump = tmp_path / "dump"
    server.run_client("pg_dump", store.twin.database, f"--file={dump}")
    with second_database(server) as second:
        if storage == "big":
            add_storage(second, "big", LocalPlace(server))
        server.run_client("psql", "second", "--set=ON_ERROR_STOP=1", "-X", f"--file={dump}")
        assert storages_of_tables(second) == {"t": storage}
        paths = second.column("SELECT path FROM axe_catalog.pga_data_file ORDER BY 1")
        assert [path.rpartition("/")[0] for path in paths] == [
            f"m=__HIVE_DEFAULT_PARTITION__/n={n}" if storage == "big" else "" for n in range(3)
        ]
        assert_fails(second, "INSERT INTO main.t (small) VALUES (256)", "22003")
        for client in (second, store.lake):
            client.execute(f"{call('add_column', 't', 'later', 'date')}; SET ROLE {role}")
        contents = "TABLE public.t ORDER BY id"
        assert second.execute(contents) == store.lake.execute(contents)


def test_label_with_an_unknown_storage_warns(store):
    store.lake.execute("CREATE TABLE t (id int)")
    with notices(store.lake) as said:
        store.lake.execute("""SECURITY LABEL FOR tarn ON TABLE t IS '{"storage": "missing"}'""")
    assert [severity for severity, _ in said] == ["WARNING"]
    assert storages_of_tables(store.lake) == {"t": "default"}


def test_label_cannot_part_a_table_from_its_files(store):
    store.twin.execute(f"CREATE TABLE t (id, n) AS {ROWS}")
    for label in ("""'{"storage": "big"}'""", "'no JSON'", "NULL"):
        store.lake.attempt(f"SECURITY LABEL FOR tarn ON TABLE t IS {label}")
        store.twin.check("SELECT count(*), sum(id) FROM t")


def test_cleanup_removes_only_what_a_crash_left(server, store):
    store.create("t", "id bigint, n bigint")
    store.create("split", "id bigint, n bigint", "n")
    store.copy("t", ROWS)
    committed = store.place.files() | {"in/a.parquet"}
    store.lake.execute("BEGIN; SET tarn.write_buffer = '64kB'")
    store.call("add_files", "t", store.put("a.parquet", {"id": [1], "n": [1]}))
    for table in ("t", "split"):
        store.call("copy_table", table, f"{ROWS}, generate_series(1, 5) again")
    written = store.place.files()
    assert len(written - committed) > 1
    store.connect().execute(call("cleanup"))
    assert written <= store.place.files()
    server.crash()
    server.start()
    twin = store.twin.another()
    twin.lake.execute(f"SET search_path = main; {call('cleanup')}")
    assert store.place.files() == committed
    twin.execute(f"INSERT INTO t {ROWS}")
    twin.check("SELECT count(*), sum(id) FROM t")
