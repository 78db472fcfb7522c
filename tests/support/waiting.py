"""Waits for what another process does, by its effect and never for a fixed time."""

import contextlib
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE_SECONDS = 30


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


@contextlib.contextmanager
def blocked(client, sql, observer):
    """Starts a statement that must wait for a lock, which the block must release.

    Yields the future of its outcome.
    """
    pid = client.pid
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(client.attempt, sql)
        wait_until(lambda: future.done() or observer.value("SELECT pg_blocking_pids(%s)", pid))
        assert not future.done(), f"{sql} did not wait: {future.result()}"
        yield future


@contextlib.contextmanager
def repeating(client, statement):
    """Runs statement(0), statement(1) and so on, from before the block until after it."""
    started, stopping = threading.Event(), threading.Event()

    def repeat():
        for number in itertools.count():
            client.execute(statement(number))
            started.set()
            if stopping.is_set():
                return

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(repeat)
        try:
            wait_until(lambda: started.is_set() or future.done())
            yield
        finally:
            stopping.set()
        future.result()
