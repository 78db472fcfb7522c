"""Dropping raw chunks seals their buckets, which then keep their values for good."""

import pytest

from tests.timeseries.readings import DAILY, HOURLY, Readings, on_day, since

MONTHLY = DAILY.replace("1 day", "1 month")


@pytest.fixture(scope="module")
def loaded(module_twin):
    return Readings(module_twin, cold=[1])


@pytest.fixture
def readings(loaded):
    """The twin keeps what is dropped, so that it still gives the sealed values."""
    with loaded.twin.rolled_back():
        yield loaded


def invalidate(readings, name, first, last):
    return readings.db.value("SELECT lakets.invalidate_rollup_range(%s, %s, %s)", name, first, last)


def test_pending_changes_are_stored_before_the_drop(readings):
    readings.add_rollup("hourly", HOURLY)
    readings.execute("UPDATE m SET v = -v WHERE at IN ('2024-03-01 05:00', '2024-03-02 05:00')")
    assert readings.drop_before("2024-03-03") == 2
    readings.assert_same("TABLE m", "SELECT * FROM m WHERE at >= '2024-03-03'")
    readings.check_stored("hourly")
    readings.check_rollup("hourly")


@pytest.mark.parametrize(
    "disturbance",
    [
        "INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1)",
        "INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1); SELECT lakets.run_maintenance()",
        """INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1);
           SELECT lakets.drop_chunks('m', now() - '2024-03-03')""",
        """INSERT INTO lakets._rollup_invalidation_log (rollup_id, bucket_start)
           SELECT id, '2024-03-02 23:00' FROM lakets._rollup_registry""",
        "SELECT lakets.disable_rollup_invalidation('hourly')",
    ],
    ids=["late row", "chunk made again", "dropped again", "log row", "tracking off"],
)
def test_sealed_bucket_is_left_alone(readings, disturbance):
    readings.add_rollup("hourly", HOURLY)
    readings.drop_before("2024-03-03")
    readings.db.execute(disturbance)
    readings.execute("INSERT INTO m VALUES ('2024-03-03 00:00', 'c', 1)")
    readings.check_rollup("hourly")


def test_truncate_spares_sealed_buckets(readings):
    readings.add_rollup("hourly", HOURLY)
    readings.drop_before("2024-03-03")
    readings.db.execute("TRUNCATE m")
    readings.heap.execute("DELETE FROM m WHERE at >= '2024-03-03'")
    readings.check_rollup("hourly")


def test_invalidation_counts_only_unsealed_buckets(readings):
    readings.add_rollup("daily", DAILY)
    readings.drop_before("2024-03-03")
    assert invalidate(readings, "daily", "2024-02-29", "2024-03-04") == 3
    assert readings.dirty("daily") == ["02-29 00", "03-03 00", "03-04 00"]
    readings.check_rollup("daily")


def test_empty_chunk_seals_nothing(readings):
    readings.add_rollup("daily", DAILY)
    readings.execute(f"DELETE FROM m WHERE {on_day(2)}")
    assert readings.drop_before("2024-03-04") == 3
    readings.execute("INSERT INTO m VALUES ('2024-03-02 05:10', 'a', 1)")
    readings.check_rollup("daily")


def test_unfinished_bucket_of_any_rollup_keeps_its_rows(readings):
    readings.add_rollup("hourly", HOURLY)
    readings.add_rollup("monthly", MONTHLY)
    assert readings.drop_before("2024-03-31 23:00") == 0
    assert readings.drop_before("2024-04-01") == 4
    readings.check_rollup("monthly")


def test_forced_retention_seals_the_unfinished_bucket(readings):
    readings.add_rollup("monthly", MONTHLY)
    readings.db.execute(f"SELECT lakets.add_retention_policy('m', {since('2024-03-03')})")
    assert readings.db.value("SELECT lakets.execute_retention('m')") == 0
    assert readings.db.value("SELECT lakets.execute_retention('m', p_force => true)") == 2
    readings.db.execute("DELETE FROM m")
    readings.check_rollup("monthly")


def test_wholly_dirty_rollup_does_not_lower_the_cutoff(readings):
    readings.add_rollup("limited", f"{MONTHLY} LIMIT 5")
    assert readings.drop_before("2024-03-03") == 2


def test_stacked_rollup_keeps_the_sealed_values(readings):
    readings.add_rollup("hourly", HOURLY)
    readings.add_rollup(
        "monthly",
        "SELECT lakets.time_bucket('1 month', bucket), sum(total) FROM _rollup_hourly GROUP BY 1",
    )
    assert readings.drop_before("2024-03-03") == 2
    readings.execute("INSERT INTO m VALUES ('2024-03-04 05:10', 'a', 1000)")
    readings.db.execute("SELECT lakets.refresh_rollup_cascade('monthly', true)")
    readings.assert_same("TABLE _rollup_monthly", MONTHLY)


def test_seal_is_undone_with_its_drop(readings):
    readings.add_rollup("daily", DAILY)
    readings.db.execute("SAVEPOINT s")
    readings.drop_before("2024-03-03")
    readings.db.execute("ROLLBACK TO s")
    readings.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1)")
    readings.check_rollup("daily")
