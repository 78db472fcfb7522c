"""Lost connections, crashes, cancels and races lose no row and leave no file."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.nodes.relay import LOST_ANSWER, LOST_REQUEST, SILENCE, relaying
from tests.support.metastore import call
from tests.support.twin import assert_fails
from tests.support.waiting import blocked, wait_until
from tools.client import Failure

UNREACHABLE = "08006"
LOAD = call("copy_table", "t", "SELECT 1")
# It writes several files, waits for advisory lock 1, and writes more.
PAUSED_LOAD = call(
    "copy_table",
    "t",
    """SELECT g FROM generate_series(1, 60000) g
       WHERE g <> 30000 OR pg_advisory_xact_lock_shared(1) IS NOT NULL""",
    '{"row_group_size": 2048}',
)


@pytest.fixture
def shared(shared):
    shared.create("t", "a int")
    shared.node.set("tarn.write_buffer", "64kB")
    return shared


def count(client):
    return client.value("SELECT count(*) FROM t")


def test_while_the_server_is_down_calls_fail_and_afterwards_they_connect_again(shared):
    def while_down():
        for sql in ("TABLE t", LOAD, call("add_schema", "s")):
            assert_fails(shared.node, sql, UNREACHABLE)

    shared.restart_catalog_server("stop", while_down)
    shared.node.execute(LOAD)
    shared.cut_connections()  # between transactions, nobody notices
    assert count(shared.node) == 1


def test_a_transaction_does_not_go_on_under_another_snapshot(shared):
    shared.create("other", "a int")
    shared.node.execute(f"BEGIN; {LOAD}")
    shared.cut_connections()
    assert_fails(shared.node, "COMMIT", UNREACHABLE)

    shared.node.execute("BEGIN; TABLE t")
    shared.cut_connections()
    for _ in range(2):
        assert_fails(shared.node, "SAVEPOINT s; TABLE other", UNREACHABLE)
        shared.node.execute("ROLLBACK TO s")
    assert shared.node.execute("COMMIT").tag == "COMMIT"  # it only read

    # Where the savepoint undoes all that used the connection, a retry works.
    shared.node.execute(f"BEGIN; SAVEPOINT s; {LOAD}")
    shared.cut_connections()
    assert_fails(shared.node, LOAD, UNREACHABLE)
    shared.node.execute(f"ROLLBACK TO s; {LOAD}; COMMIT")
    assert count(shared.catalog) == 1
    shared.assert_no_stray_file()


@pytest.mark.parametrize("sql", ["TABLE t", "SELECT sum(a) FROM t"])
def test_a_file_that_went_with_the_snapshot_is_a_lost_connection(shared, sql):
    shared.node.execute(f"{LOAD}; {LOAD}")
    shared.node.execute("SET tarn.cache_size = 0")
    shared.node.execute("BEGIN; SELECT count(*) FROM t")
    listed = shared.store.stored_files()
    shared.cut_connections()
    shared.catalog.set("tarn.history_retention", "0")

    def is_replaced():
        shared.store.call("compact", "t")
        shared.store.call("delete_expired_files")
        return listed.isdisjoint(shared.store.stored_files())

    wait_until(is_replaced)
    assert_fails(shared.node, sql, UNREACHABLE)
    shared.node.execute("ROLLBACK")
    assert shared.node.column("TABLE t") == [1, 1]


def test_a_file_that_went_with_its_load_is_a_lost_connection(shared):
    other = shared.connect()
    other.execute("SELECT pg_advisory_lock(1)")
    with blocked(shared.node, PAUSED_LOAD, other) as load:
        shared.cut_connections()
        other.execute("SELECT pg_advisory_unlock(1)")
    assert load.result().sqlstate == UNREACHABLE
    assert (shared.store.stored_files(), count(shared.node)) == (set(), 0)


def test_a_missing_file_is_not_blamed_on_a_living_connection(shared):
    shared.node.execute(LOAD)
    (path,) = shared.store.stored_files()
    (shared.store.place.root / path).unlink()
    shared.node.execute("BEGIN; SELECT count(*) FROM t; SAVEPOINT s")
    for sql in ("TABLE t", call("add_files", "t", "inbox/nowhere.parquet")):
        assert_fails(shared.node, sql, "58P01")
        shared.node.execute("ROLLBACK TO s")
    shared.node.execute(f"{LOAD}; COMMIT")
    assert count(shared.catalog) == 2


def test_a_file_error_at_the_remote_commit_is_passed_on(shared):
    load_and_publish = f"{LOAD}; {call('publish_iceberg', 't')}"
    shared.node.execute(load_and_publish)
    (folder,) = {path.parent for path in shared.store.place.root.rglob("*.metadata.json")}
    shared.node.execute(f"BEGIN; {load_and_publish}")
    folder.rename(folder.with_name("moved"))
    folder.touch()
    assert_fails(shared.node, "COMMIT", "58P01")


def test_cleanup_spares_the_files_of_a_running_load(shared):
    other = shared.connect()
    other.execute("SELECT pg_advisory_lock(1)")
    with blocked(shared.node, PAUSED_LOAD, other) as load:
        assert shared.store.stored_files()
        shared.store.call("cleanup")
        other.execute(call("cleanup"))
        other.execute("SELECT pg_advisory_unlock(1)")
    assert not isinstance(load.result(), Failure)
    assert shared.catalog.value("SELECT sum(a) FROM t") == sum(range(60001))


def test_a_crash_of_the_server_during_a_load_leaves_nothing_after_cleanup(shared):
    other = shared.connect()
    other.execute("SELECT pg_advisory_lock(1)")
    with blocked(shared.node, PAUSED_LOAD, other) as load:
        shared.restart_catalog_server("crash")
        other.execute("SELECT pg_advisory_unlock(1)")
    assert load.result().sqlstate == UNREACHABLE
    assert shared.store.stored_files() == set()  # the node has removed them

    shared.node.execute(f"BEGIN; {LOAD}")
    shared.restart_catalog_server("crash")
    assert_fails(shared.node, "COMMIT", UNREACHABLE)
    assert shared.store.stored_files()
    shared.call("cleanup")
    assert (shared.store.stored_files(), count(shared.node)) == (set(), 0)


def test_a_crash_of_the_node_leaves_nothing_after_cleanup_and_loses_nothing(shared, second_server):
    server = second_server
    node = shared.add_node(server)
    database = node.connection.info.dbname
    node.execute(f"BEGIN; {LOAD}")
    (late,) = (shared.store.place.root / path for path in shared.store.stored_files())
    server.crash()
    wait_until(lambda: not shared.store.stored_files())
    late.write_bytes(b"as if it had been finished after the catalog server gave up")
    server.start()
    node = shared.connect(database, server)

    # This commit is still under way on the catalog server when the node is back and cleans up.
    shared.catalog.execute("BEGIN; LOCK axe_catalog.pga_snapshot_changes")
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(node.execute, LOAD)
        shared.wait_until_a_lock_is_awaited()
        server.crash()
        assert isinstance(load.exception(), psycopg.OperationalError)
    server.start()
    shared.connect(database, server).execute(call("cleanup"))
    shared.catalog.execute("COMMIT")
    wait_until(lambda: count(shared.catalog) == 1)
    assert shared.catalog.column("TABLE t") == [1]
    shared.assert_no_stray_file()
    assert list(server.data.rglob("*.marker")) == []


def test_the_outcome_of_a_commit_without_an_answer_is_found_out(shared):
    with relaying(shared) as relay:
        relay.fail_once(LOST_REQUEST, b"COMMIT")
        assert_fails(shared.node, LOAD, UNREACHABLE)
        assert count(shared.node) == 0
        relay.fail_once(LOST_ANSWER, b"COMMIT")
        shared.node.execute(LOAD)
        assert relay.has_failed.is_set()
        assert count(shared.node) == 1

        shared.node.execute("ALTER SERVER tarn_catalog OPTIONS (connect_timeout '1')")
        relay.fail_once(LOST_ANSWER, b"COMMIT", then_close=True)
        question = assert_fails(shared.node, LOAD, "08007").message.rpartition("ask it: ")[2]
        assert shared.catalog.value(question.rstrip(".")) == "committed"
        relay.is_closed = False
        shared.call("cleanup")
        assert shared.node.column("TABLE t") == [1, 1]
    shared.assert_no_stray_file()


@pytest.mark.parametrize("fault", [LOST_REQUEST, LOST_ANSWER])
def test_a_connection_lost_at_any_step_leaves_nothing_half_done(shared, fault):
    steps = (b"open_for_loading", b"lend_path", b"node_add_files", b"prepare_commit")
    with relaying(shared) as relay:
        for step in steps:
            relay.fail_once(fault, step)
            assert_fails(shared.node, LOAD, UNREACHABLE)
            wait_until(lambda: not shared.store.stored_files())
        assert count(shared.node) == 0


def test_a_silent_server_does_not_outlast_time_outs(shared):
    with relaying(shared) as relay:
        shared.node.execute("ALTER SERVER tarn_catalog OPTIONS (connect_timeout '1')")
        relay.fail_once(SILENCE, b"tarn node")  # while connecting
        assert "in time" in assert_fails(shared.node, "TABLE t", UNREACHABLE).message
        relay.fail_once(SILENCE, b"node_list")
        assert_fails(shared.node, "SET LOCAL statement_timeout = 200; TABLE t", "57014")
        assert count(shared.node) == 0


def test_a_wait_for_a_remote_lock_can_be_ended_and_the_transaction_goes_on(shared):
    shared.create("other", "a int")
    shared.catalog.execute("BEGIN; LOCK other")
    assert_fails(shared.node, "SET LOCAL lock_timeout = 50; TABLE other", "55P03")
    shared.node.execute(f"BEGIN; {LOAD}; SAVEPOINT s; SET LOCAL statement_timeout = 100")
    assert_fails(shared.node, "TABLE other", "57014")
    assert shared.heap.value("SELECT count(*) FROM pg_locks WHERE NOT granted") == 0
    shared.node.execute("ROLLBACK TO s; COMMIT")
    shared.catalog.execute("COMMIT")
    assert count(shared.catalog) == 1


def test_a_cancel_during_the_commit_is_passed_on(shared):
    shared.catalog.execute("BEGIN; LOCK axe_catalog.pga_snapshot_changes")
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(shared.node.attempt, LOAD)
        shared.wait_until_a_lock_is_awaited()
        shared.node.connection.cancel_safe()
        assert load.result().sqlstate == "57014"
    shared.catalog.execute("COMMIT")
    assert count(shared.node) == 0
    shared.assert_no_stray_file()


def test_a_change_of_columns_and_a_reader_on_one_node_do_not_deadlock(shared):
    reader = shared.connect()
    reader.execute("BEGIN; LOCK t IN ACCESS SHARE MODE")
    with blocked(shared.node, call("add_column", "t", "b", "int32"), shared.connect()) as change:
        assert count(reader) == 0
        reader.execute("COMMIT")
    assert not isinstance(change.result(), Failure)


@pytest.mark.parametrize("how", ["stop", "crash"])
def test_two_nodes_load_and_query_at_once_while_the_server_restarts(shared, second_server, how):
    batch_rows, phase = 50, 8
    shared.call("add_column", "t", "batch", "int32")
    nodes = [shared.node, shared.add_node(second_server)]
    nodes[1].execute(call("create_view", "t"))
    numbers, stopping = itertools.count(), threading.Event()
    acknowledged, failures = [[], []], []
    batches = "SELECT batch, count(*), sum(a) FROM t GROUP BY batch"
    whole = (str(batch_rows), str(sum(range(batch_rows + 1))))

    def attempt(node, sql):
        outcome = node.attempt(sql)
        if not isinstance(outcome, Failure):
            return outcome
        failures.append(outcome)
        stopping.wait(0.02)
        return None

    def work(node, own):
        while not stopping.is_set():
            batch = next(numbers)
            query = f"SELECT g, {batch} FROM generate_series(1, {batch_rows}) g"
            if attempt(node, call("copy_table", "t", query)):
                own.append(str(batch))
            known = {*acknowledged[0], *acknowledged[1]}
            if answer := attempt(node, batches):
                assert {row[1:] for row in answer.rows} <= {whole}
                assert {row[0] for row in answer.rows} >= known

    def tend_until_both_have_loaded_more():
        goals = [len(own) + phase for own in acknowledged]
        shared.catalog.set("tarn.history_retention", "0")

        def is_done():
            for maintenance in (("compact", "t"), ("delete_expired_files",), ("cleanup",)):
                shared.store.call(*maintenance)
            has_ended = any(worker.done() for worker in workers)
            return has_ended or all(len(a) >= b for a, b in zip(acknowledged, goals, strict=True))

        wait_until(is_done)

    # Not until a worker fails: both can be in COMMIT, waiting to ask how that ended.
    def while_down():
        assert_fails(shared.connect(), batches, UNREACHABLE)

    with ThreadPoolExecutor(2) as pool:
        workers = [pool.submit(work, *each) for each in zip(nodes, acknowledged, strict=True)]
        try:
            tend_until_both_have_loaded_more()
            assert failures == []
            shared.restart_catalog_server(how, while_down)
            tend_until_both_have_loaded_more()
        finally:
            stopping.set()
        for worker in workers:
            worker.result()

    assert {failure.sqlstate for failure in failures} <= {UNREACHABLE}
    expected = Counter((batch, *whole) for own in acknowledged for batch in own)
    for client in (*nodes, shared.catalog):
        assert Counter(client.execute(batches).rows) == expected
    shared.call("cleanup")
    shared.assert_no_stray_file()
