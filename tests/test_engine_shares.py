"""The engines of all backends share tarn.total_threads and tarn.total_memory."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.servers import TEMPLATE, running_server
from tests.support.twin import assert_fails
from tests.support.waiting import PATIENCE_SECONDS, wait_until
from tools.report import MEGABYTE

SETTINGS = {
    "tarn.threads": "4",
    "tarn.memory_limit": "512MB",
    "tarn.total_threads": "4",
    "tarn.total_memory": "1GB",
    "tarn.share_timeout": "1h",
}
ROWS = 20_000
TOTAL = "SELECT sum(id) FROM t"
ANSWER = [(str(ROWS * (ROWS + 1) // 2),)]
ENDLESS = "SELECT count(*) FROM t a, t b, t c WHERE a.id + b.id <> c.id"
LEAST_POOL_MB = 8


class Crowd:
    def __init__(self, server, stack):
        self._server, self._stack = server, stack
        self._pool = stack.enter_context(ThreadPoolExecutor(20))
        self.observer = self.connect()
        stack.callback(self._end_all)

    def connect(self):
        return self._stack.enter_context(self._server.connect(TEMPLATE))

    def shares(self):
        """The state, threads and megabytes of each backend."""
        rows = self.observer.rows(
            "SELECT pid, state, threads, memory_bytes FROM metastore.stat_engines"
        )
        return {pid: (state, threads, size / MEGABYTE) for pid, state, threads, size in rows}

    def await_state(self, pid, state):
        wait_until(lambda: self.shares().get(pid, [None])[0] == state)
        return self.shares()[pid][1:]

    def submit(self, client, sql):
        return self._pool.submit(client.attempt, sql)

    def start(self, sql, state="running"):
        """Returns the new backend's pid, the future of its outcome, and its share."""
        client = self.connect()
        pid = client.pid
        return pid, self.submit(client, sql), self.await_state(pid, state)

    def open_cursor(self, client):
        client.execute("BEGIN; DECLARE c CURSOR FOR SELECT a.id FROM t a, t b, t c; FETCH c")
        return self.await_state(client.pid, "paused")

    def _end_all(self):
        self.observer.execute("SELECT pg_terminate_backend(pid) FROM metastore.stat_engines")
        wait_until(lambda: not self.shares())


@pytest.fixture(scope="module")
def budget_server():
    with running_server(**SETTINGS) as server:
        with server.connect(TEMPLATE) as client:
            client.execute(f"CREATE TABLE t USING lake AS SELECT generate_series(1, {ROWS}) AS id")
        yield server


@pytest.fixture
def crowd(budget_server):
    with contextlib.ExitStack() as stack:
        crowd = Crowd(budget_server, stack)
        wait_until(lambda: not crowd.shares())
        yield crowd


@contextlib.contextmanager
def reloaded(crowd, name, value):
    def change(statement, shown):
        crowd.observer.execute(f"ALTER SYSTEM {statement}")
        crowd.observer.execute("SELECT pg_reload_conf()")
        wait_until(lambda: crowd.observer.value(f"SHOW {name}") == shown)

    change(f"SET {name} = '{value}'", value)
    try:
        yield
    finally:
        change(f"RESET {name}", SETTINGS[name])


def process_threads(pid):
    return {task.name for task in Path(f"/proc/{pid}/task").iterdir()}


def test_lone_backend_gets_its_ceiling_and_keeps_its_engine(crowd):
    client = crowd.connect()
    assert crowd.open_cursor(client) == (4, 512)
    client.execute("COMMIT")
    state, threads, held = crowd.shares()[client.pid]
    assert (state, threads) == ("idle", 0)
    assert 0 < held < 256, "it counts with what it holds, not with its limit"

    before = process_threads(client.pid)
    client.set("tarn.memory_limit", "64GB")
    assert crowd.open_cursor(client) == (4, 1024)
    client.execute("ROLLBACK")
    assert process_threads(client.pid) == before

    assert client.execute(f"SET tarn.threads = 1; {TOTAL}").rows == ANSWER
    wait_until(lambda: len(process_threads(client.pid)) == len(before) - 3)


def test_crowd_divides_threads_and_queues_for_memory(crowd):
    first, first_outcome, share = crowd.start(ENDLESS)
    assert share == (4, 512)
    second, _, share = crowd.start(ENDLESS)
    assert share == (2, 512)
    wait_until(lambda: len(process_threads(first)) - len(process_threads(second)) == 2)

    third, third_outcome, _ = crowd.start(TOTAL, "waiting")
    event = "SELECT wait_event FROM pg_stat_activity WHERE pid = %s"
    wait_until(lambda: crowd.observer.value(event, third) == "LakeEngineShare")

    impatient = crowd.connect()
    assert_fails(impatient, f"SET LOCAL statement_timeout = '300ms'; {TOTAL}", "57014")
    assert crowd.shares().get(impatient.pid, ["idle"])[0] == "idle"
    impatient.set("tarn.share_timeout", "20ms")
    assert crowd.open_cursor(impatient) == (1, 256)
    impatient.execute("ROLLBACK")
    assert not third_outcome.done()

    crowd.observer.execute(f"SELECT pg_cancel_backend({first})")
    assert first_outcome.result(PATIENCE_SECONDS).sqlstate == "57014"
    assert third_outcome.result(PATIENCE_SECONDS).rows == ANSWER
    assert crowd.shares()[first][:2] == ("idle", 0)

    crowd.observer.execute(f"SELECT pg_terminate_backend({second})")
    wait_until(lambda: second not in crowd.shares())


def test_backend_that_met_a_crowd_leaves_memory_for_its_return(crowd):
    small = "SET tarn.memory_limit = '64MB'; SET tarn.threads = 1"
    others = [crowd.start(f"{small}; {ENDLESS}")[0] for _ in range(3)]
    client = crowd.connect()
    assert client.execute(TOTAL).rows == ANSWER
    for pid in others:
        crowd.observer.execute(f"SELECT pg_terminate_backend({pid})")
    wait_until(lambda: crowd.shares().keys() == {client.pid})
    assert crowd.open_cursor(client)[1] == 256
    assert crowd.open_cursor(crowd.connect())[1] == 512


def test_open_cursors_keep_memory_but_no_threads_and_nobody_waiting(crowd):
    assert [crowd.open_cursor(crowd.connect()) for _ in range(3)] == [(4, 512), (4, 512), (2, 256)]
    assert crowd.connect().execute(TOTAL).rows == ANSWER


def test_idle_engines_keep_at_most_half_and_give_way(crowd):
    def fill(client):
        """What an engine holds is judged by its process, which a long setting makes large."""
        client.value("SELECT length(set_config('app.ballast', repeat('x', 40000000), false))")
        assert client.execute(f"SET tarn.threads = 1; {TOTAL}").rows == ANSWER
        return crowd.shares()[client.pid]

    with reloaded(crowd, "tarn.total_memory", "64MB"):
        first, second = crowd.connect(), crowd.connect()
        assert fill(first) == ("idle", 0, 32)
        assert fill(second)[2] in (LEAST_POOL_MB, 32 - LEAST_POOL_MB)
        wait_until(lambda: crowd.shares()[first.pid] == ("idle", 0, LEAST_POOL_MB))
        assert fill(second) == ("idle", 0, 32 - LEAST_POOL_MB)
        assert first.execute(TOTAL).rows == ANSWER


def test_twenty_clients_all_get_their_answers(crowd):
    outcomes = [crowd.submit(crowd.connect(), f"{TOTAL}; {TOTAL}; {TOTAL}") for _ in range(20)]
    while not all(outcome.done() for outcome in outcomes):
        granted = [size for state, _, size in crowd.shares().values() if state == "running"]
        assert sum(granted) <= 1024
    assert [outcome.result().rows for outcome in outcomes] == [ANSWER] * 20
    assert {state for state, _, _ in crowd.shares().values()} == {"idle"}


def test_others_shares_are_hidden_and_the_budget_is_the_servers(crowd):
    busy, client = crowd.connect(), crowd.connect()
    busy.execute(TOTAL)
    assert_fails(client, "SET tarn.total_memory = '1TB'", "55P02")
    client.execute("CREATE ROLE onlooker; SET ROLE onlooker")
    assert_fails(client, "SET tarn.share_timeout = 0", "42501")
    shown = "SELECT pid, datname, state, memory_bytes > 0 FROM metastore.stat_engines"
    assert client.rows(shown) == [(busy.pid, TEMPLATE, None, None)]
    crowd.observer.execute("GRANT pg_read_all_stats TO onlooker")
    assert client.rows(shown) == [(busy.pid, TEMPLATE, "idle", True)]


def thread_states(pid):
    """For each thread of a backend, whether it wants a core, and the ticks that it has had one."""
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):  # the thread has ended
            fields = (task / "stat").read_text().rpartition(")")[2].split()
            yield fields[0] == "R", int(fields[11]) + int(fields[12])


def test_long_statements_take_turns_and_can_be_cancelled_meanwhile(crowd):
    def ticks(pid):
        return sum(used for _, used in thread_states(pid))

    def await_more_work(pid):
        before = ticks(pid)
        wait_until(lambda: ticks(pid) > before)

    def wants_a_core(pid):
        return any(wants for wants, _ in thread_states(pid))

    with reloaded(crowd, "tarn.total_threads", "1"):
        endless = f"SET tarn.memory_limit = '64MB'; {ENDLESS}"
        outcomes = dict(crowd.start(endless)[:2] for _ in range(3))
        wait_until(lambda: all(ticks(pid) >= 30 for pid in outcomes))
        wait_until(lambda: sum(map(wants_a_core, outcomes)) == 1)
        for pid in outcomes:
            await_more_work(pid)
        assert crowd.connect().execute(TOTAL).rows == ANSWER
        pid = min(outcomes, key=wants_a_core)
        crowd.observer.execute(f"SELECT pg_cancel_backend({pid})")
        assert outcomes[pid].result(PATIENCE_SECONDS).sqlstate == "57014"
