"""The background worker applies policies and keeps rollups and mirrors up, with no other help."""

import pytest

from tests.support.servers import TEMPLATE, running_server
from tests.support.waiting import wait_until
from tests.timeseries.readings import (
    COLUMNS,
    DAILY,
    FILL,
    HOURLY,
    ROWS_PER_DAY,
    Readings,
    bag,
    chunk,
    since,
)

OLD_CHUNKS = """SELECT status FROM lakets._chunk_metadata
                WHERE range_start < '2024-04-01' ORDER BY range_start"""
NO_LAG = "UPDATE lakets._rollup_registry SET refresh_lag = '0'"


@pytest.fixture(scope="module")
def server():
    with running_server(**{"tarn.timeseries_naptime": "100ms"}) as server:
        yield server


def test_policy_tiers_and_later_drops_across_a_restart(server):
    server.copy_database("restarted", TEMPLATE)
    with server.connect("restarted") as client:
        client.execute(
            f"""CREATE TABLE m ({COLUMNS}); {FILL};
                SELECT lakets.create_chronotable('m', 'at', '1 day');
                SELECT lakets.add_tiered_retention_policy(
                  'm', {since("2024-03-03")}, {since("2024-03-01")})"""
        )
        wait_until(lambda: client.column(OLD_CHUNKS) == ["tiered", "tiered", "active", "active"])
    server.restart()
    with server.connect("restarted") as client:
        assert client.value("SELECT count(*) FROM m") == 4 * ROWS_PER_DAY
        # Stands for the passing of a day.
        client.execute(
            """UPDATE lakets._policy_registry SET config = (
                 SELECT jsonb_object_agg(key, (value::interval - '1 day')::text)
                 FROM jsonb_each_text(config))"""
        )
        wait_until(lambda: client.column(OLD_CHUNKS) == ["dropped", "tiered", "tiered", "active"])
        assert client.value("SELECT count(*) FROM m") == 3 * ROWS_PER_DAY
        assert client.value("SELECT to_regclass(%s)", chunk(1)) is None
    server.drop_database("restarted")


def test_late_row_is_drained_rolled_up_and_mirrored_as_the_owner(twin, role):
    readings = Readings(twin)
    readings.hand_over(role)
    readings.add_rollup("who", DAILY.replace("AS total", "AS total, current_user::text AS who"))
    readings.db.execute(f"SELECT lakets.enable_sync('m'); RESET ROLE; {NO_LAG}")
    readings.execute("INSERT INTO m VALUES ('2024-03-09', 'c', 1)")

    expected = bag(readings.heap, f"SELECT *, '{role}' FROM ({DAILY})")
    wait_until(lambda: bag(readings.db, "TABLE _rollup_who") == expected)
    rows = bag(readings.heap, "TABLE m")
    wait_until(lambda: bag(readings.db, "TABLE lakets_cdf._shadow_m") == rows)
    wait_until(lambda: 9 in readings.statuses())
    owner = "SELECT relowner::regrole::text FROM pg_class WHERE oid = %s::regclass"
    assert readings.db.value(owner, chunk(9)) == role


def test_failed_step_is_logged_and_retried_and_stops_no_other(twin):
    readings = Readings(twin)
    readings.add_rollup("brittle", DAILY.replace("sum(v)", "sum(1000 / v)"))
    readings.add_rollup("hourly", HOURLY)
    readings.execute("INSERT INTO m VALUES ('2024-03-04 05:10', 'c', 0)")
    readings.db.execute(f"{NO_LAG}; SELECT lakets.add_tiering_policy('m', {since('2024-03-02')})")
    wait_until(lambda: readings.statuses()[1] == "tiered" and not readings.dirty("hourly"))
    wait_until(lambda: "division by zero" in twin.server.log.read_text())
    assert readings.dirty("brittle") == ["03-04 00"]

    readings.execute("UPDATE m SET v = 1 WHERE v = 0")
    wait_until(lambda: not readings.dirty("brittle"))
    readings.check_stored("brittle")


def test_rollup_that_never_ends_holds_up_other_steps_only_until_its_timeout(twin):
    readings = Readings(twin)
    readings.db.execute(
        """CREATE FUNCTION stall(v int) RETURNS int LANGUAGE plpgsql IMMUTABLE
           AS 'BEGIN PERFORM pg_sleep(3600) WHERE v = 0; RETURN v; END'"""
    )
    readings.add_rollup("endless", DAILY.replace("sum(v)", "sum(stall(v))"))
    readings.add_rollup("hourly", HOURLY)
    readings.execute("INSERT INTO m VALUES ('2024-03-04 05:10', 'c', 0)")
    readings.db.execute(NO_LAG)
    sleeper = """SELECT max(pid) FROM pg_stat_activity
                 WHERE backend_type = 'tarn time series' AND wait_event = 'PgSleep'"""
    wait_until(lambda: readings.db.value(sleeper))

    readings.db.execute("ALTER SYSTEM SET tarn.maintenance_interval = '50ms'")
    try:
        readings.db.execute("SELECT pg_reload_conf()")
        runs = "SELECT FROM metastore.stat_jobs WHERE job = 'tarn maintenance' AND runs > 0"
        wait_until(lambda: readings.db.rows(runs))
    finally:
        readings.db.execute("ALTER SYSTEM RESET tarn.maintenance_interval")
        readings.db.execute("SELECT pg_reload_conf()")

    readings.db.execute(f"ALTER DATABASE {twin.database} SET tarn.timeseries_timeout = '1s'")
    readings.db.execute(f"SELECT pg_terminate_backend(({sleeper}))")
    wait_until(lambda: not readings.dirty("hourly"))
    wait_until(lambda: "statement timeout" in twin.server.log.read_text())
    assert readings.dirty("endless") == ["03-04 00"]


def test_chunk_in_use_is_left_for_later(twin):
    readings = Readings(twin)
    holder = readings.connect()
    holder.execute(f"BEGIN; TABLE {chunk(1)}")
    readings.db.execute(f"SELECT lakets.add_tiering_policy('m', {since('2024-03-03')})")
    wait_until(lambda: readings.statuses()[2] == "tiered")
    readings.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1)")
    assert readings.statuses()[1] == "active"
    holder.execute("COMMIT")
    wait_until(lambda: readings.statuses()[1] == "tiered")
    readings.check()


def test_drain_gives_way_to_writers(twin):
    readings = Readings(twin)
    holder = twin.another()
    holder.execute("BEGIN", "INSERT INTO m VALUES ('2024-03-04 05:10', 'c', 1)")
    readings.db.set("lock_timeout", "5s")
    readings.execute("INSERT INTO m VALUES ('2024-03-09', 'c', 2)")
    # A pass tiers after it has tried to drain.
    readings.db.execute(f"SELECT lakets.add_tiering_policy('m', {since('2024-03-02')})")
    wait_until(lambda: readings.statuses()[1] == "tiered")
    readings.execute("INSERT INTO m VALUES ('2024-03-03 05:10', 'c', 3), ('2024-03-09', 'd', 4)")
    assert 9 not in readings.statuses()
    holder.execute("COMMIT")
    wait_until(lambda: 9 in readings.statuses())
    readings.check()
