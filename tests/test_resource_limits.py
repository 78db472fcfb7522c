"""A query in the engine can be stopped, and stays within its memory."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.twin import assert_fails
from tests.support.waiting import PATIENCE_SECONDS, wait_until
from tools.client import Failure
from tools.report import MEGABYTE

QUERY_CANCELED = "57014"
OUT_OF_MEMORY = "53200"
# Trillions of rows: it ends only by being stopped.
ENDLESS = "SELECT count(*) FROM t a, t b, t c WHERE a.id + b.id <> c.id"
MEMORY_LIMIT_MB = 64
ALLOWED_MEMORY = (MEMORY_LIMIT_MB + 300) * MEGABYTE


@pytest.fixture
def endless(twin):
    twin.execute("CREATE TABLE t AS SELECT generate_series(1, 20000) AS id")
    assert twin.lake.explain(ENDLESS, analyze=False).ran_in_engine
    yield
    twin.check_pushed("SELECT sum(id) FROM t")


def stop_endless_query(twin, client, function):
    """Calls a signalling function once the query runs, and returns the query's error."""
    pid = client.pid
    running = (
        "SELECT clock_timestamp() - query_start > '0.2 s' FROM pg_stat_activity WHERE pid = %s"
    )
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(client.execute, ENDLESS)
        wait_until(lambda: twin.heap.column(f"{running} AND state = 'active'", pid) == [True])
        twin.heap.execute(f"SELECT {function}({pid})")
        return future.exception(PATIENCE_SECONDS)


def test_statement_timeout(twin, endless):
    assert_fails(twin.lake, f"SET LOCAL statement_timeout = '200ms'; {ENDLESS}", QUERY_CANCELED)


def test_cancel(twin, endless):
    assert stop_endless_query(twin, twin.lake, "pg_cancel_backend").sqlstate == QUERY_CANCELED


def test_terminate(twin, endless):
    error = stop_endless_query(twin, twin.connect("lake"), "pg_terminate_backend")
    assert error.sqlstate == "57P01"


def test_closing_a_cursor_stops_its_query(twin, endless):
    twin.lake.execute("BEGIN; DECLARE c CURSOR FOR SELECT a.id FROM t a, t b, t c")
    assert len(twin.lake.execute("FETCH 10 c").rows) == 10
    twin.lake.execute("CLOSE c; COMMIT")


def test_memory_stays_bounded_however_large_the_table(lake):
    rows = 500_000  # 500 MB of text
    lake.set("tarn.memory_limit", f"{MEMORY_LIMIT_MB}MB")
    lake.set("tarn.write_buffer", "8MB")
    lake.execute(
        f"""CREATE TABLE t AS
            SELECT g AS id, repeat(md5(g::text), 32) AS body FROM generate_series(1, {rows}) g"""
    )
    assert lake.peak_memory() < ALLOWED_MEMORY

    assert lake.value("SELECT sum(length(body)) FROM t") == rows * 1024
    assert lake.peak_memory() < ALLOWED_MEMORY

    outcome = lake.attempt("SELECT count(*) FROM (SELECT DISTINCT body FROM t) bodies")
    if isinstance(outcome, Failure):
        assert outcome.sqlstate == OUT_OF_MEMORY, outcome
    else:
        assert outcome.rows == [(str(rows),)]
    assert lake.peak_memory() < ALLOWED_MEMORY
    assert lake.value("SELECT max(id) FROM t") == rows
