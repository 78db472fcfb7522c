"""Refreshes, writers and readers of a rollup in overlapping transactions."""

import pytest

from tests.support.twin import ISOLATION_LEVELS
from tests.support.waiting import blocked
from tests.timeseries.readings import DAILY, HOURLY, Readings, bag
from tools.client import Answer, Failure, quote

REFRESH = "SELECT lakets.refresh_rollup('hourly', true)"


@pytest.fixture
def readings(twin):
    readings = Readings(twin, cold=[1])
    readings.add_rollup("hourly", HOURLY)
    return readings


def insert(value, day=1):
    """Into both tables, so that the twin commits or not with the chronotable."""
    row = f"VALUES ('2024-03-0{day} 05:10', 'a', {value})"
    return f"INSERT INTO public.m {row}; INSERT INTO heap.m {row}"


def impatient(readings):
    client = readings.connect()
    client.set("lock_timeout", "5s")
    return client


def test_writers_of_one_bucket_do_not_wait_and_log_a_row_each(readings):
    writers = [impatient(readings) for _ in range(3)]
    for value, writer in enumerate(writers):
        writer.execute(f"BEGIN; {insert(value, day=3)}")
    for writer, end in zip(writers, ["COMMIT", "ROLLBACK", "PREPARE TRANSACTION 'w'"], strict=True):
        writer.execute(end)
    readings.db.execute("COMMIT PREPARED 'w'")
    assert readings.dirty("hourly") == ["03-03 05"] * 2
    readings.check_rollup("hourly")
    writers[1].execute(insert(5, day=3))
    assert readings.dirty("hourly") == ["03-03 05"]


def test_write_that_commits_after_a_refresh_stays_dirty(readings):
    writer = impatient(readings)
    readings.db.execute(insert(1))
    writer.execute(f"BEGIN; {insert(20)}")
    impatient(readings).execute(REFRESH)
    writer.execute(f"{insert(300)}; COMMIT")
    assert readings.dirty("hourly") == ["03-01 05"]
    readings.check_rollup("hourly")


def test_write_that_commits_in_mid_refresh_stays_dirty(readings):
    readings.db.execute(
        """CREATE FUNCTION gated(v int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
           BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN v; END $$"""
    )
    readings.add_rollup("gated", HOURLY.replace("sum(v)", "sum(public.gated(v))"))
    readings.db.execute(f"{insert(1)}; SELECT pg_advisory_lock(1)")
    with blocked(readings.connect(), REFRESH.replace("hourly", "gated"), readings.db) as refresh:
        impatient(readings).execute(insert(20))
        readings.db.execute("SELECT pg_advisory_unlock(1)")
    assert isinstance(refresh.result(), Answer)
    assert readings.dirty("gated") == ["03-01 05"]
    readings.check_rollup("gated")


def test_open_refresh_blocks_only_another_refresh(readings):
    first, other = readings.connect(), impatient(readings)
    readings.db.execute(insert(1))
    first.execute(f"BEGIN; {REFRESH}")
    other.execute(insert(20))
    assert bag(other, "TABLE _rollup_rt_hourly") == bag(readings.heap, HOURLY)
    with blocked(readings.connect(), REFRESH, readings.db) as second:
        first.execute("COMMIT")
    assert second.result().rows == [("t",)]
    readings.check_stored("hourly")


def test_old_snapshot_keeps_its_view_and_cannot_spoil_the_table(readings):
    old = readings.connect()
    readings.db.execute(insert(1))
    expected = bag(readings.heap, HOURLY)
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    readings.db.execute(f"{insert(20)}; {REFRESH}")
    assert bag(old, "TABLE _rollup_rt_hourly") == expected
    outcome = old.attempt(REFRESH)
    assert isinstance(outcome, Answer) or outcome.sqlstate == "40001", outcome
    old.execute("COMMIT")
    readings.check_stored("hourly")


def test_creation_misses_no_write_in_progress(readings):
    writer = readings.connect()
    writer.execute(f"BEGIN; {insert(1000)}")
    create = f"SELECT lakets.create_rollup('daily', {quote(DAILY)})"
    with blocked(readings.connect(), create, readings.db) as creation:
        writer.execute("COMMIT")
    assert isinstance(creation.result(), Answer)
    writer.execute(insert(20, day=3))
    readings.refresh("daily")
    readings.assert_same("TABLE _rollup_daily", DAILY)


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS[:2])
def test_writer_with_a_snapshot_from_before_the_rollup_is_tracked(readings, isolation):
    writer = readings.connect()
    writer.execute(insert(1))
    writer.execute(f"BEGIN ISOLATION LEVEL {isolation}; SELECT 1")
    readings.add_rollup("daily", DAILY)
    outcome = writer.attempt(insert(20))
    assert not isinstance(outcome, Failure) or outcome.sqlstate == "40001", outcome
    writer.execute("COMMIT")
    readings.check_rollup("daily")


def test_creation_under_an_old_snapshot_misses_no_row(readings):
    creator = readings.connect()
    creator.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    readings.db.execute(insert(1000))
    outcome = creator.attempt(f"SELECT lakets.create_rollup('daily', {quote(DAILY)})")
    creator.execute("COMMIT")
    if isinstance(outcome, Failure):
        assert outcome.sqlstate == "40001"
    else:
        readings.refresh("daily")
        readings.assert_same("TABLE _rollup_daily", DAILY)
