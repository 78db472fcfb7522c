"""The background worker looks after lake tables, and gets out of everyone's way."""

import pytest

from tests.support.history import History, newest_snapshot
from tests.support.maintenance import (
    changes_since,
    file_rows,
    inlined_batches,
    insert,
    live_paths,
)
from tests.support.servers import TEMPLATE, running_server
from tests.support.storage import files_on_disk
from tests.support.waiting import wait_until

# Enough that merging them takes many times as long as a test needs to react.
BUSY_FILES, BUSY_ROWS = 4, 200_000
BUSY = "busy"


@pytest.fixture(scope="module")
def server():
    with running_server(**{"tarn.maintenance_interval": "100ms"}) as server:
        yield server


def wait_for_a_pass(twin):
    """Until the worker has flushed rows that are newer than all others, and then once more."""
    twin.lake.execute("CREATE TABLE witness (id int)")
    for _ in range(2):
        twin.lake.execute("INSERT INTO witness VALUES (1)")
        wait_until(lambda: inlined_batches(twin.lake, "witness") == 0)


def test_tables_are_flushed_merged_and_rewritten_only_where_it_pays(twin, lake):
    history = History(twin, "id int PRIMARY KEY, n int")
    history.commit(insert(1, 3), insert(4, 5))
    twin.use_layout("one file")
    expected = {
        "three_files": [(20, 0)] * 3,
        "four_files": [(80, 0)],
        "a_fifth_deleted": [(100, 20)],
        "more_deleted": [(79, 0)],
    }
    twin.execute(*(f"CREATE TABLE {table} (id int, n int)" for table in expected))
    twin.execute(*[insert(1, 20, "three_files")] * 3, *[insert(1, 20, "four_files")] * 4)
    for table, deleted in (("a_fifth_deleted", 20), ("more_deleted", 21)):
        twin.execute(insert(1, 100, table), f"DELETE FROM {table} WHERE id <= {deleted}")
    twin.use_layout("inlined")

    wait_for_a_pass(twin)
    assert file_rows(lake) == [(5, 0)]
    assert {table: file_rows(lake, table) for table in expected} == expected
    for table in expected:
        twin.check(f"TABLE {table}")
    twin.amcheck("t_pkey")
    history.check_all()


def test_files_past_retention_go_once_their_reader_has_ended(twin, lake):
    lake.execute(f"ALTER DATABASE {twin.database} SET tarn.history_retention = 0")
    twin.execute("CREATE TABLE t (id int, n int)", insert(1, 1500))
    reader = twin.another()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
    (old,) = live_paths(lake)
    twin.execute("DELETE FROM t WHERE n > 0")
    wait_for_a_pass(twin)
    assert file_rows(lake) == [(150, 0)]
    reader.check("TABLE t")
    reader.execute("COMMIT")
    wait_until(lambda: not old.exists())
    assert files_on_disk(lake) == live_paths(lake) | live_paths(lake, "witness")


def test_locked_table_and_damaged_table_hold_up_no_other(twin, lake):
    holder = twin.connect("lake")
    lake.execute(f"CREATE TABLE damaged (id int, n int); {insert(1, 1500, 'damaged')}")
    live_paths(lake, "damaged").pop().write_bytes(b"damaged")
    lake.execute("CREATE TABLE t (id int, n int)")
    holder.execute("BEGIN; SELECT metastore.compact('t')")
    lake.execute(insert(1, 3))
    lake.execute(";".join([insert(1, 1500, "damaged")] * 4))
    wait_for_a_pass(twin)
    assert inlined_batches(lake) == 1
    holder.execute("COMMIT")
    wait_until(lambda: file_rows(lake) == [(3, 0)])


@pytest.fixture(scope="module")
def busy_template(server):
    """A database with files to merge, which the worker never gets to."""
    server.copy_database("busy_template", TEMPLATE)
    with server.connect("busy_template") as client, server.connect() as admin:
        admin.execute("ALTER DATABASE busy_template ALLOW_CONNECTIONS false")
        workers = """SELECT count(*) FROM pg_stat_activity
                     WHERE datname = 'busy_template' AND backend_type = 'tarn maintenance'"""
        wait_until(lambda: admin.value(workers) == 0)
        client.execute("CREATE TABLE t (id int, note text) USING lake")
        for _ in range(BUSY_FILES):
            client.execute(
                f"INSERT INTO t SELECT g, g * 7919 FROM generate_series(1, {BUSY_ROWS}) g"
            )
    return "busy_template"


@pytest.fixture
def busy(server, busy_template):
    """A connection to a database in which the worker has just begun a long merge."""
    server.copy_database(BUSY, busy_template)
    with server.connect(BUSY) as client:
        client.since = newest_snapshot(client)
        wait_until(lambda: client.rows("TABLE metastore.stat_progress_maintenance"))
        yield client
    server.drop_database(BUSY)


def test_progress_is_shown_while_reads_and_writes_go_on(busy):
    progress = """SELECT backend_type, p.datname, p.datid = a.datid, relid::regclass::text, command,
                         started BETWEEN backend_start AND clock_timestamp(), rows_total
                  FROM metastore.stat_progress_maintenance p JOIN pg_stat_activity a USING (pid)"""
    rows = BUSY_FILES * BUSY_ROWS
    wait_until(lambda: busy.value("SELECT rows_done FROM metastore.stat_progress_maintenance"))
    assert busy.rows(progress) == [("tarn maintenance", BUSY, True, "t", "compact", True, rows)]
    busy.execute("DELETE FROM t WHERE id = 1")
    wait_until(lambda: len(file_rows(busy)) < BUSY_FILES)
    assert busy.value("SELECT count(*) FROM t") == rows - BUSY_FILES
    wait_until(lambda: not busy.rows(progress))


def test_worker_gives_way_to_ddl(busy):
    busy.execute("BEGIN; ALTER TABLE t ADD n int")
    assert changes_since(busy, busy.since) == []
    wait_until(lambda: files_on_disk(busy) == live_paths(busy))


def test_worker_gives_way_to_create_database(server, busy):
    busy.connection.close()
    with server.connect() as admin:
        admin.execute(f"CREATE DATABASE copied TEMPLATE {BUSY}")
    with server.connect("copied") as copied:
        assert changes_since(copied, busy.since) == []
        assert copied.value("SELECT count(*) FROM t") == BUSY_FILES * BUSY_ROWS
    server.drop_database("copied")


def test_worker_gives_way_to_drop_database(server, busy):
    files = files_on_disk(busy)
    busy.connection.close()
    with server.connect() as admin:
        admin.execute(f"DROP DATABASE {BUSY}")
    assert not any(file.exists() for file in files)


def test_worker_starts_on_reload_and_removes_what_a_crash_left():
    with running_server() as server:
        with server.connect(TEMPLATE) as client:
            client.execute("CREATE TABLE t (id int, n int) USING lake")
            client.execute(f"SET tarn.write_buffer = '64kB'; BEGIN; {insert(1, 20000)}")
            assert files_on_disk(client)
            server.crash()
        with server.start().connect(TEMPLATE) as client:
            client.execute(insert(1, 3))
            client.execute("ALTER SYSTEM SET tarn.maintenance_interval = '100ms'")
            client.execute("SELECT pg_reload_conf()")
            wait_until(lambda: file_rows(client) == [(3, 0)])
            wait_until(lambda: files_on_disk(client) == live_paths(client))
