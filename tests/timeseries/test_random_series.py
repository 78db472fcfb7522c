"""Under concurrent random work, a chronotable and all that follows it equal a heap twin.

A seed fixes what each session does, but not how they interleave. TARN_TEST_SEEDS chooses others.
"""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.seeds import seeds
from tests.timeseries.readings import HOURLY, KEYED, Readings
from tests.timeseries.readings_model import Maintainer, Reader, Writer

ROUNDS, STEPS, WRITERS = 3, 10, 3
ROLLUPS = {
    "hourly": HOURLY,
    "local_days": """SELECT lakets.time_bucket('1 day', at, 'Asia/Kolkata') AS bucket, host,
                            lakets.last(v, at), max(v) FROM m GROUP BY 1, 2""",
    "stacked": """SELECT lakets.time_bucket('36 hours', bucket) AS bucket, sum(total), sum(n) AS n
                  FROM _rollup_hourly GROUP BY 1""",
    "running": """SELECT date_trunc('day', at) AS bucket,
                         sum(sum(v)) OVER (ORDER BY date_trunc('day', at)) FROM m GROUP BY 1""",
}


@pytest.mark.parametrize("seed", seeds("1"))
def test_everything_stays_equal_to_the_twin(twin, seed):
    def rng(name):
        return random.Random(f"{seed} {name}")

    readings = Readings(twin, KEYED, cold=[1, 2])
    for name, query in ROLLUPS.items():
        readings.add_rollup(name, query)
    readings.add_cache()
    readings.db.execute("SELECT lakets.enable_sync('m')")
    sessions = [Writer(readings, rng(number), number) for number in range(WRITERS)]
    sessions += [Maintainer(readings, rng("maintainer")), Reader(readings, rng("reader"))]

    for _ in range(ROUNDS):
        with ThreadPoolExecutor(len(sessions)) as pool:
            for future in [pool.submit(session.run, STEPS) for session in sessions]:
                future.result()
        readings.check()
        readings.check_cache()
        for name in ROLLUPS:
            readings.check_rollup(name)

    readings.maintain()
    readings.assert_same("TABLE lakets_cdf._shadow_m", "TABLE m")
    completed = sum(session.completed for session in sessions)
    assert completed >= ROUNDS * STEPS * len(sessions) / 2, "work that was refused proves little"
