"""S3 storages: their secret, and a store that stumbles, refuses, fills up or falls silent."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.faulty_proxy import (
    CUT_BODY,
    HANG_UP,
    LOST_ANSWER,
    SILENCE,
    closed_port,
    running_proxy,
)
from tests.support.metastore import Metastore, call
from tests.support.places import LocalPlace, S3Place
from tests.support.twin import assert_fails
from tests.support.waiting import PATIENCE_SECONDS, wait_until

IO_ERROR = "58030"
DENIED = "42501"
ROWS = "SELECT g, md5(g::text) FROM generate_series(1, 2000) g"
WRITE = call("copy_table", "t", ROWS)
LOAD = call("add_files", "t", "inbox/")
READ = "SELECT count(*), sum(id), max(hash) FROM t"
DROP_SECRET = "SELECT duckdb.drop_simple_secret('S3')"
TOKEN = "a-token-of-this-test"


@pytest.fixture
def proxy(s3):
    with running_proxy(s3) as proxy:
        yield proxy


@pytest.fixture
def store(twin, s3, proxy):
    """Reaches its storage through the proxy. Its table t has one file, and so has its folder."""
    twin.lake.execute(s3.create_secret(endpoint=proxy.endpoint))
    store = Metastore(twin, S3Place(s3))
    store.create("t", "id bigint, hash text")
    store.copy("t", ROWS)
    store.put("a.parquet", {"id": [0], "hash": ["loaded"]})
    yield store
    assert_no_secret(twin.server.log.read_text(errors="replace"), s3)


def assert_no_secret(text, s3):
    assert not [each for each in (s3.key_id, s3.secret, TOKEN) if each in text]


def replace_secret(store, s3, **changes):
    store.lake.execute(f"{DROP_SECRET}; {s3.create_secret(**changes)}")


def check_unharmed(store):
    """Asserts that the table is right, and that no failure has left a file for good."""
    store.twin.check(READ)
    store.call("cleanup")
    assert store.stored_files() == set(store.live_files("t"))


def test_secret_is_shown_without_its_keys(lake, s3, role):
    lake.execute("SET search_path = public")
    assert lake.value(s3.create_secret(session_token=TOKEN)) == "simple_s3_secret"
    ((name, type_, options),) = lake.rows("SELECT * FROM duckdb.show_simple_secret()")
    assert (name, type_) == ("simple_s3_secret", "S3")
    assert {"region 'us-east-1'", f"endpoint '{s3.endpoint}'"} <= set(options.split(", "))
    assert_no_secret(options, s3)
    assert lake.column("SELECT srvname FROM pg_foreign_server") == ["simple_s3_secret"]

    lake.execute(f"SET ROLE {role}")
    for view in ("pg_foreign_server", "pg_user_mappings", "axe_catalog.pga_transaction_log"):
        assert_no_secret(str(lake.execute(f"TABLE {view}")), s3)
    lake.execute("RESET ROLE")
    assert lake.value(DROP_SECRET) == "simple_s3_secret"
    assert lake.rows("SELECT * FROM duckdb.show_simple_secret()") == []
    assert_fails(lake, DROP_SECRET, "42704")


def test_refused_secret_stays_out_of_the_error_and_the_log(server, lake, s3, role):
    for sqlstate, changes in [
        ("0A000", {"type": "GCS"}),
        ("0A000", {"provider": "unknown"}),
        ("22023", {"url_style": "sideways"}),
        ("22023", {"region": None}),
    ]:
        assert_no_secret(assert_fails(lake, s3.create_secret(**changes), sqlstate).message, s3)
    lake.execute(s3.create_secret())
    assert_no_secret(assert_fails(lake, s3.create_secret(), "42710").message, s3)
    assert_no_secret(
        assert_fails(lake, f"SET ROLE {role}; {s3.create_secret()}", DENIED).message, s3
    )
    assert_no_secret(server.log.read_text(errors="replace"), s3)


def test_storage_needs_a_secret_whose_scope_covers_it(store, s3, proxy):
    replace_secret(store, s3, endpoint=proxy.endpoint, scope=store.place.uri)
    elsewhere = S3Place(s3).uri
    store.fails("42704", "add_storage", "other", elsewhere, f"{elsewhere}scratch/")
    store.copy("t", ROWS)
    check_unharmed(store)


def test_missing_bucket_and_object(store):
    store.fails("58P01", "add_storage", "other", "s3://missing/", "s3://missing/scratch/")
    store.fails("58P01", "add_files", "t", "inbox/missing.parquet")
    (path,) = store.live_files("t")
    store.place.remove(path)
    assert path in assert_fails(store.connect(), READ, "58P01").message


def test_table_lives_its_whole_life_there(store, role):
    store.create("split", "k text, id int", "k")
    store.copy("split", "SELECT unnest('{a b,é+/%,*?[x],NULL}'::text[]), 1")
    store.twin.check("TABLE split")
    store.twin.execute("DROP TABLE split", "ALTER TABLE t ADD PRIMARY KEY (id)")
    store.twin.execute("UPDATE t SET hash = '' WHERE id % 9 = 0", "DELETE FROM t WHERE id < 50")
    store.twin.execute("BEGIN", "TRUNCATE t", f"INSERT INTO t {ROWS}", READ, "ROLLBACK")
    store.call("compact", "t")
    store.twin.check_indexed("SELECT * FROM t WHERE id = 99", "t_pkey")
    assert store.lake.rows("SELECT * FROM metastore.verify('t')") == []
    paths = store.lake.column("SELECT path FROM metastore.files('t')")
    assert paths == [store.place.uri + path for path in store.live_files("t")]
    store.lake.set("tarn.history_retention", 0)
    assert store.call("delete_expired_files") == 5
    assert store.stored_files() == set(store.live_files("t"))
    # A role needs no right to the secret.
    store.twin.execute(f"GRANT ALL ON t TO {role}", f"SET ROLE {role}")
    store.copy("t", "SELECT -1, 'of a role'")
    store.twin.check_pushed(READ)


def test_loading_between_disk_and_bucket(store, server):
    local = LocalPlace(server)
    local.put("a.parquet", store.place.get("in/a.parquet"))
    store.call("add_files", "t", f"{local.uri}a.parquet")
    assert store.place.get(store.live_files("t")[-1]) == local.get("a.parquet")
    store.put("odd +%20é*.parquet", {"id": [1], "hash": ["odd"]})
    store.call("add_table", "on_disk", "default", f"{store.place.uri}in/a.parquet")
    store.call("add_files", "on_disk", "inbox/")
    assert store.lake.rows("TABLE on_disk ORDER BY 1") == [(0, "loaded"), (1, "odd")]


def test_explain_shows_no_secret(store, s3):
    for _ in store.twin.each_level():
        assert_no_secret(
            str(store.lake.execute(f"EXPLAIN (ANALYZE, VERBOSE, SETTINGS) {READ}")), s3
        )


def test_open_connection_follows_the_secret(store, s3, proxy):
    store.twin.check(READ)
    store.copy("t", ROWS)  # a file that the engine has not cached
    for changes in ({"secret": f"{s3.secret}-wrong"}, {"session_token": TOKEN}):
        replace_secret(store, s3, endpoint=proxy.endpoint, **changes)
        assert_no_secret(assert_fails(store.lake, WRITE, DENIED).message, s3)
        assert_no_secret(assert_fails(store.lake, READ, IO_ERROR).message, s3)
    assert proxy.requests[-1][2]["X-Amz-Security-Token"] == TOKEN
    replace_secret(store, s3)
    check_unharmed(store)


@pytest.mark.parametrize("kind", [500, 503, HANG_UP, LOST_ANSWER])
def test_transient_failure_is_retried(store, proxy, kind):
    for method, suffix, sql in [("PUT", ".parquet", WRITE), ("GET", "", LOAD)]:
        with proxy.failing(kind, method, suffix, times=2) as fault:
            store.lake.execute(sql)
        assert fault.hits == 2
    store.heap.execute(f"INSERT INTO t {ROWS} UNION ALL SELECT 0, 'loaded'")
    with proxy.failing(kind, "GET", ".parquet", times=2) as fault:
        assert store.connect().execute(READ) == store.heap.execute(READ)
    assert fault.hits == 2
    check_unharmed(store)


def test_download_that_breaks_off_is_retried(store, proxy):
    with proxy.failing(CUT_BODY, "GET", "a.parquet", times=1) as fault:
        store.lake.execute(LOAD)
    assert fault.hits == 1
    assert store.place.get(store.live_files("t")[-1]) == store.place.get("in/a.parquet")


@pytest.mark.parametrize(
    ("kind", "sqlstate", "attempts"),
    [(503, IO_ERROR, 4), (LOST_ANSWER, IO_ERROR, None), (403, DENIED, 1), (507, "53100", 1)],
)
def test_lasting_failure_fails_a_write_cleanly(store, s3, proxy, kind, sqlstate, attempts):
    snapshot = store.newest_snapshot()
    with proxy.failing(kind, "PUT", ".parquet") as fault:
        assert_no_secret(assert_fails(store.lake, WRITE, sqlstate).message, s3)
    assert attempts in (None, fault.hits)  # libcurl itself repeats a request on a stale connection
    assert store.newest_snapshot() == snapshot
    check_unharmed(store)


@pytest.mark.parametrize("kind", [403, 500])
def test_lasting_failure_fails_a_read_and_never_shortens_it(store, s3, proxy, kind):
    reader = store.connect()
    with proxy.failing(kind):
        for level in ("off", "on"):
            reader.set("tarn.pushdown", level)
            assert_no_secret(assert_fails(reader, READ, IO_ERROR).message, s3)
    assert reader.execute(READ) == store.heap.execute(READ)


def test_store_that_is_down(store, s3):
    with closed_port() as port:
        replace_secret(store, s3, endpoint=f"127.0.0.1:{port}")
        for sql in (WRITE, LOAD, READ):
            assert_no_secret(assert_fails(store.lake, sql, IO_ERROR).message, s3)
    replace_secret(store, s3)
    check_unharmed(store)


def test_file_that_an_abort_could_not_remove_is_left_to_cleanup(store, proxy):
    store.lake.execute(f"BEGIN; {LOAD}")
    with proxy.failing(403, "DELETE"):
        store.lake.execute("ROLLBACK")
        assert len(store.stored_files()) == 2
    check_unharmed(store)


def test_silence_ends_an_attempt(store, proxy):
    client = store.connect()
    client.set("tarn.s3_timeout", "1s")
    with proxy.failing(SILENCE, "GET", ".parquet", times=1):
        assert client.execute(READ) == store.heap.execute(READ)
    with proxy.failing(SILENCE, "PUT", ".parquet", times=1) as fault:
        client.execute(WRITE)
    assert fault.hits == 1
    store.heap.execute(f"INSERT INTO t {ROWS}")
    check_unharmed(store)


@pytest.mark.parametrize(
    ("sql", "method"),
    [(WRITE, "PUT"), (WRITE, None), (LOAD, "GET"), (READ, None)],
    ids=["upload", "write", "download", "read"],
)
def test_cancel_works_while_the_store_is_silent(store, proxy, sql, method):
    client = store.connect()
    pid = client.pid
    client.set("tarn.s3_timeout", PATIENCE_SECONDS * 3)  # only the cancel can end the wait
    with ThreadPoolExecutor(1) as pool, proxy.failing(SILENCE, method) as fault:
        outcome = pool.submit(client.attempt, sql)
        wait_until(lambda: fault.hits)
        store.heap.execute(f"SELECT pg_cancel_backend({pid})")
        assert outcome.result(PATIENCE_SECONDS).sqlstate == "57014"
    assert client.execute(READ) == store.heap.execute(READ)
    check_unharmed(store)
