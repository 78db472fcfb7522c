"""Two transactions that change one key leave its newest row in the cache, in either order."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.twin import ISOLATION_LEVELS
from tests.support.waiting import wait_until
from tests.timeseries.readings import NEWEST, Readings, bag
from tools.client import Answer

RESET = "DELETE FROM m; INSERT INTO m VALUES ('2024-03-01', 'a', 1), ('2024-03-03', 'a', 3)"
CHANGES = (
    "INSERT INTO m VALUES ('2024-03-02', 'a', 2), ('2024-03-02', 'new', 2)",
    "INSERT INTO m VALUES ('2024-03-04', 'a', 4), ('2024-03-04', 'new', 4)",
    "DELETE FROM m WHERE at = '2024-03-03'",
    "DELETE FROM m WHERE at = '2024-03-01'",
    "UPDATE m SET v = -1 WHERE at = '2024-03-01'",
)


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS[:2])
def test_overlapping_changes(twin, isolation):
    readings = Readings(twin)
    readings.add_cache()
    db, first, second = readings.db, readings.connect(), readings.connect()
    pid = second.pid
    with ThreadPoolExecutor(1) as pool:
        for one, other in itertools.permutations(CHANGES, 2):
            db.execute(RESET)
            first.execute(f"BEGIN; {one}")
            # Whether it waits is left to the cache.
            future = pool.submit(second.attempt, f"BEGIN ISOLATION LEVEL {isolation}; {other}")
            wait_until(lambda f=future: f.done() or db.value("SELECT pg_blocking_pids(%s)", pid))
            first.execute("COMMIT")
            outcome = future.result()
            second.execute("COMMIT")
            if not isinstance(outcome, Answer):
                assert (outcome.sqlstate, isolation) == ("40001", "REPEATABLE READ"), outcome
            assert bag(db, "TABLE _lvc_m") == bag(db, NEWEST), (one, other)
