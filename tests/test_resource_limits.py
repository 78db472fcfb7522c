"""A query in the engine can be stopped, and a backend stays within its memory."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.twin import assert_fails
from tests.support.waiting import PATIENCE_SECONDS, wait_until
from tools.client import Failure
from tools.long_session import LongSession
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


def test_compressed_values_count_at_their_full_size(twin):
    twin.lake.execute(
        """CREATE TABLE source USING heap AS SELECT repeat('x', 100000) AS body;
           CREATE TABLE t (body text); SET tarn.write_buffer = '8MB'"""
    )
    twin.lake.execute("INSERT INTO t SELECT body FROM source, generate_series(1, 300)")
    assert twin.lake.value("SELECT count(*) FROM metastore.files('t')") >= 3
    assert twin.lake.value("SELECT sum(length(body)) FROM t") == 300 * 100_000


def test_a_value_fits_in_a_tenth_of_the_memory_limit(lake):
    lake.set("tarn.memory_limit", f"{MEMORY_LIMIT_MB}MB")
    lake.execute("SET tarn.inline_rows = 0; CREATE TABLE t (body text)")
    size = MEMORY_LIMIT_MB * MEGABYTE // 10
    lake.execute(f"INSERT INTO t VALUES (repeat('x', {size}))")
    assert_fails(lake, f"INSERT INTO t VALUES (repeat('x', {5 * size}))", OUT_OF_MEMORY)
    assert lake.column("SELECT length(body) FROM t") == [size]
    assert lake.peak_memory() < ALLOWED_MEMORY


def test_values_nest_as_deep_as_on_heap(twin):
    twin.use_layout("one file")
    deep = "(repeat('[', {0}) || repeat(']', {0}))::jsonb".format
    twin.execute(
        f"CREATE TABLE t AS SELECT {deep(5000)} AS j, '{{{{{{{{{{{{1}}}}}}}}}}}}'::int[] a"
    )
    twin.check("SELECT j -> 0, a FROM t WHERE j @> '[[]]'")
    twin.fails(f"INSERT INTO t VALUES ({deep(1_000_000)})", "54001")
    twin.fails("INSERT INTO t (a) SELECT ARRAY[a] FROM t", "54000")


def test_a_procedure_does_not_grow_with_its_commits(lake):
    lake.execute("CREATE TABLE t (id int); CREATE TABLE sizes (bytes bigint) USING heap")
    lake.execute(
        """DO $$ BEGIN FOR i IN 1..200 LOOP
             INSERT INTO t VALUES (i);
             COMMIT;
             INSERT INTO sizes SELECT sum(used_bytes) FROM pg_backend_memory_contexts
             WHERE name = 'SPI Proc' AND i % 100 = 0 HAVING count(*) > 0;
           END LOOP; END $$"""
    )
    early, late = lake.column("SELECT bytes FROM sizes")
    assert late - early < 10_000


def test_a_connection_does_not_grow(lake):
    session = LongSession(lake)
    early, late = session.run(400), session.run(600)
    assert late.context_bytes - early.context_bytes < 20_000
    assert late.descriptors - early.descriptors < 20  # of catalog tables that get a free-space map
    assert late.private_bytes - early.private_bytes < 8 * MEGABYTE
