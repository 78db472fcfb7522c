"""Every kind of write dirties exactly its buckets, hot or cold, with no call to turn that on."""

import pytest

from tests.timeseries.readings import DAILY, HOURLY, KEYED, Readings
from tests.timeseries.readings_writes import ROW_WRITES, TABLE_WRITES

hot_and_cold = pytest.mark.parametrize("day", [4, 2], ids=["hot", "cold"])


@pytest.fixture(scope="module")
def tracked(module_twin):
    readings = Readings(module_twin, KEYED, cold=[1, 2])
    readings.add_rollup("hourly", HOURLY)
    readings.add_rollup("daily", DAILY)
    return readings


@pytest.fixture
def readings(tracked):
    with tracked.twin.rolled_back():
        yield tracked


def insert(*times):
    return "INSERT INTO m VALUES " + ", ".join(f"('2024-03-{time}', 'c', 1)" for time in times)


def check_write(readings, write, day, direct=False):
    write.run(readings, day, direct)
    if write.hours is not None:
        assert readings.dirty("hourly") == write.buckets(day)
    readings.assert_same("TABLE m", "TABLE m")
    readings.check_rollup("hourly")
    readings.check_rollup("daily")


@hot_and_cold
@pytest.mark.parametrize("direct", [False, True], ids=["parent", "chunk"])
@pytest.mark.parametrize("kind", ROW_WRITES)
def test_write_of_rows(readings, kind, direct, day):
    check_write(readings, ROW_WRITES[kind], day, direct)


@hot_and_cold
@pytest.mark.parametrize("kind", TABLE_WRITES)
def test_write_across_or_of_whole_chunks(readings, kind, day):
    check_write(readings, TABLE_WRITES[kind], day)


def test_transaction_logs_a_bucket_once(readings):
    readings.execute(insert("01 05:01", "03 07:01"), insert("01 05:02"), insert("03 07:02"))
    assert readings.dirty("hourly") == ["03-01 05", "03-03 07"]
    assert readings.dirty("daily") == ["03-01 00", "03-03 00"]
    logged_now = "SELECT bool_and(invalidated_at = now()) FROM lakets._rollup_invalidation_log"
    assert readings.db.value(logged_now)


def test_bucket_is_logged_again_after_a_savepoint_rollback(readings):
    readings.execute(insert("03 01:01"), "SAVEPOINT outer_one", "SAVEPOINT inner_one")
    readings.execute(insert("03 02:01"), "RELEASE inner_one", "ROLLBACK TO outer_one")
    assert readings.dirty("hourly") == ["03-03 01"]
    readings.execute(insert("03 02:02"))
    assert readings.dirty("hourly") == ["03-03 01", "03-03 02"]
    readings.check_rollup("hourly")


def test_bucket_is_logged_again_after_a_failed_statement(readings):
    readings.execute(
        f"""DO $$ BEGIN {insert("03 02:01", "03 04:01", "03 02:01")};
            EXCEPTION WHEN unique_violation THEN {insert("03 02:02")}; END $$"""
    )
    assert readings.dirty("hourly") == ["03-03 02"]
    readings.check_rollup("hourly")


def test_error_caught_in_mid_statement_loses_no_earlier_bucket(readings):
    readings.execute(
        """CREATE FUNCTION careful(n int) RETURNS int LANGUAGE plpgsql AS $$
           BEGIN RETURN 1 / n; EXCEPTION WHEN division_by_zero THEN RETURN 0; END $$""",
        """INSERT INTO m SELECT timestamptz '2024-03-03 05:10' + n * interval '1 hour', 'c',
                                careful(n) FROM generate_series(-1, 1) n""",
    )
    assert readings.dirty("hourly") == ["03-03 04", "03-03 05", "03-03 06"]


def test_bucket_is_logged_again_after_a_refresh(readings):
    for minute in (1, 2):
        readings.execute(insert(f"03 02:0{minute}"))
        assert readings.dirty("hourly") == ["03-03 02"]
        readings.check_rollup("hourly")


def test_refresh_that_is_rolled_back_leaves_its_buckets_dirty(readings):
    readings.execute(insert("03 02:01"), "SAVEPOINT s")
    readings.refresh("hourly")
    readings.execute("ROLLBACK TO s")
    assert readings.dirty("hourly") == ["03-03 02"]
    readings.check_rollup("hourly")


def test_time_that_a_trigger_changes_is_the_one_logged(readings):
    readings.execute(
        """CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN NEW.at := NEW.at + interval '3 hours'; RETURN NEW; END $$""",
        "CREATE TRIGGER zz BEFORE INSERT ON m FOR EACH ROW EXECUTE FUNCTION delay()",
        insert("01 02:01", "03 02:01"),
    )
    assert readings.dirty("hourly") == ["03-01 05", "03-03 05"]


def test_replica_role_is_tracked(readings):
    readings.execute("SET LOCAL session_replication_role = replica", insert("01 02:01", "09 02:01"))
    assert readings.dirty("hourly") == ["03-01 02", "03-09 02"]


def test_infinite_times_have_buckets(readings):
    readings.execute("INSERT INTO m VALUES ('infinity', 'a', 1), ('-infinity', 'a', 2)")
    readings.check_rollup("hourly")
    readings.execute("DELETE FROM m WHERE at = 'infinity'")
    readings.check_rollup("hourly")


def test_chunk_is_tracked_after_each_rewrite(readings):
    readings.execute(insert("09 02:01"))
    readings.refresh("hourly")
    rewrites = (readings.maintain, lambda: readings.tier(9), lambda: readings.untier(9))
    for minute, rewrite in enumerate(rewrites):
        rewrite()
        assert readings.dirty("hourly") == []
        readings.execute(insert(f"09 03:0{minute}"))
        assert readings.dirty("hourly") == ["03-09 03"]
        readings.check_rollup("hourly")


def test_writer_needs_no_right_but_to_write(readings, role):
    readings.db.execute(f"GRANT INSERT ON m TO {role}; SET ROLE {role}")
    readings.execute(insert("01 02:01", "03 02:01"))
    readings.db.execute("RESET ROLE")
    assert readings.dirty("hourly") == ["03-01 02", "03-03 02"]
