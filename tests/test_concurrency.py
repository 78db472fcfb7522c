"""Isolation levels and concurrent inserters, over several connections."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.twin import ISOLATION_LEVELS, assert_fails

pytestmark = pytest.mark.usefixtures("any_layout")


@pytest.fixture(autouse=True)
def table(twin):
    twin.execute("CREATE TABLE t (writer int, n int)", "INSERT INTO t VALUES (0, 0)")


def connect_writer(twin):
    """Another lake connection, which keeps its rows where the first one does."""
    client = twin.connect("lake")
    for name, value in twin.lake.rows(
        "SELECT name, setting FROM pg_settings WHERE name IN (%s, %s)",
        "tarn.inline_rows",
        "tarn.write_buffer",
    ):
        client.set(name, value)
    return client


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
def test_reader_sees_what_it_would_on_heap(twin, isolation):
    reader = twin.another()
    reader.execute(f"BEGIN ISOLATION LEVEL {isolation}", "SELECT 1")
    twin.execute("BEGIN", "INSERT INTO t SELECT 1, generate_series(1, 500)")
    reader.check("TABLE t")
    twin.execute("COMMIT")
    reader.check("TABLE t")
    reader.execute("INSERT INTO t VALUES (2, 0)")
    reader.check("SELECT writer, count(*) FROM t GROUP BY 1")
    reader.execute("COMMIT")
    reader.check("TABLE t")


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
def test_open_inserters_neither_wait_nor_conflict(twin, isolation):
    writers = [connect_writer(twin) for _ in range(3)]
    for number, writer in enumerate(writers, 1):
        writer.set("lock_timeout", "5s")
        writer.execute(f"BEGIN ISOLATION LEVEL {isolation}")
        writer.execute(f"INSERT INTO t SELECT {number}, generate_series(1, 500)")
    for writer, end in zip(reversed(writers), ["COMMIT", "ROLLBACK", "COMMIT"], strict=True):
        writer.execute(end)
    counts = twin.lake.rows("SELECT writer, count(*) FROM t GROUP BY 1 ORDER BY 1")
    assert counts == [(0, 1), (1, 500), (3, 500)]


def test_serializable_catches_write_skew(twin):
    first, second = connect_writer(twin), connect_writer(twin)
    for client in (first, second):
        client.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t")
    first.execute("INSERT INTO t VALUES (1, 1); COMMIT")
    assert_fails(second, "INSERT INTO t VALUES (2, 1); COMMIT", "40001")


def test_racing_commits_are_whole_and_numbered_without_gaps(twin):
    writers, commits, rows = 4, 15, 10

    def write(number, client):
        for _ in range(commits):
            client.execute(f"INSERT INTO t SELECT {number}, generate_series(1, {rows})")

    with ThreadPoolExecutor(writers) as pool:
        running = [pool.submit(write, n, connect_writer(twin)) for n in range(1, writers + 1)]
        while not all(future.done() for future in running):
            assert twin.lake.value("SELECT count(*) FROM t WHERE writer > 0") % rows == 0
        for future in running:
            future.result()

    total = writers * commits * rows + 1
    assert twin.lake.rows("SELECT count(*), count(DISTINCT ctid) FROM t") == [(total, total)]
    assert twin.lake.value("SELECT record_count FROM axe_catalog.pga_table_stats") == total
    ids = twin.lake.column("SELECT snapshot_id FROM axe_catalog.pga_snapshot ORDER BY 1")
    assert ids == list(range(len(ids)))
