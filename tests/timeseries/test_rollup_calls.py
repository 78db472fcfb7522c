"""Making, showing, refreshing, invalidating and dropping a rollup."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.history import newest_snapshot
from tests.support.metastore import notices
from tests.support.twin import assert_fails
from tests.timeseries.readings import DAILY, HOURLY, Readings
from tools.client import quote

LATE_ROW = "INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1000)"
HOUR = timedelta(hours=1)


@pytest.fixture(scope="module")
def loaded(module_twin):
    readings = Readings(module_twin, cold=[1])
    readings.add_rollup("hourly", HOURLY)
    return readings


@pytest.fixture
def readings(loaded):
    with loaded.twin.rolled_back():
        yield loaded


def test_rollup_is_an_indexed_heap_table(readings):
    readings.db.execute("SET LOCAL default_table_access_method = lake")
    made = readings.add_rollup("daily", DAILY)
    assert readings.registered("daily", "id, last_refreshed_at = now()") == (made, True)
    assert readings.access_method("public._rollup_daily") == "heap"
    indexed = """SELECT pg_get_indexdef(indexrelid, 1, true) FROM pg_index
                 WHERE indrelid = '_rollup_daily'::regclass"""
    assert readings.db.column(indexed) == ["bucket"]


def test_show_rollups(readings):
    readings.db.execute(
        "SELECT lakets.create_rollup('fixed', $$SELECT timestamptz '2020-01-01' AS t$$, '2 hours')"
    )
    shown = """SELECT name, rollup_table, realtime_view, bucket_interval, refresh_lag, watermark,
                      source_table, bucket_column, depends_on FROM lakets.show_rollups()"""
    fixed, newest = datetime(2020, 1, 1, tzinfo=UTC), datetime(2024, 3, 4, 23, tzinfo=UTC)
    assert readings.db.rows(shown) == [
        ("fixed", "_rollup_fixed", None, 2 * HOUR, HOUR, fixed, "N/A", "t", []),
        (
            "hourly",
            "_rollup_hourly",
            "_rollup_rt_hourly",
            HOUR,
            HOUR,
            newest,
            "public.m",
            "bucket",
            [],
        ),
    ]


def test_watermark_is_the_greatest_stored_bucket(readings):
    for change, expected in (
        ("INSERT INTO m VALUES ('2024-03-09 01:10', 'a', 1)", datetime(2024, 3, 9, 1, tzinfo=UTC)),
        ("DELETE FROM m WHERE at >= '2024-03-02'", datetime(2024, 3, 1, 23, tzinfo=UTC)),
        ("DELETE FROM m", None),
    ):
        readings.execute(change)
        readings.refresh("hourly")
        assert readings.db.value("SELECT lakets._rollup_watermark('hourly')") == expected
        assert readings.registered("hourly", "watermark") == (expected,)


def test_refresh_waits_out_the_lag(readings):
    refresh = "SELECT lakets.refresh_rollup('hourly')"
    readings.execute(LATE_ROW)
    with notices(readings.db) as said:
        assert readings.db.value(refresh) is False
    assert len(said) == 1
    assert readings.dirty("hourly") == ["03-01 05"]

    readings.db.execute(
        "UPDATE lakets._rollup_registry SET last_refreshed_at = now() - interval '61 min'"
    )
    assert readings.db.value(refresh) is True
    readings.check_stored("hourly")
    assert readings.db.value(refresh) is False
    readings.db.execute("UPDATE lakets._rollup_registry SET refresh_lag = '0'")
    assert readings.db.value(refresh) is True


def test_refresh_rewrites_only_dirty_buckets(readings):
    places = "SELECT ctid::text, to_char(bucket, 'DD HH24'), host FROM _rollup_hourly"
    before = set(readings.db.rows(places))
    readings.execute(LATE_ROW, "INSERT INTO m VALUES ('2024-03-04 07:10', 'b', 1)")
    readings.check_rollup("hourly")
    assert {hour for _, hour, _ in set(readings.db.rows(places)) ^ before} == {"01 05", "04 07"}


def test_refresh_and_view_read_only_dirty_ranges(readings):
    """A row in a clean bucket would raise an error if the query came to it."""
    readings.db.execute(
        """CREATE FUNCTION fused(v int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
             ASSERT v >= 1000 OR current_setting('test.armed', true) IS DISTINCT FROM 'on';
             RETURN v;
           END $$"""
    )
    readings.add_rollup("fused", HOURLY.replace("sum(v)", "sum(public.fused(v))"))
    readings.queries["fused"] = HOURLY
    readings.execute(
        """UPDATE m SET v = v + 1000 WHERE date_trunc('hour', at)
           IN ('2024-03-01 05:00', '2024-03-01 07:00', '2024-03-04 20:00')"""
    )
    readings.db.execute("SET LOCAL test.armed = on")
    readings.check_rollup("fused")


def test_refresh_uses_up_only_its_own_log_rows(readings):
    readings.add_rollup("daily", DAILY)
    readings.execute(LATE_ROW)
    readings.refresh("hourly")
    assert (readings.dirty("hourly"), readings.dirty("daily")) == ([], ["03-01 00"])


def test_invalidated_range_includes_both_ends(readings):
    readings.db.execute("UPDATE _rollup_hourly SET total = 0 WHERE bucket < '2024-03-01 06:00'")
    invalidate = "SELECT lakets.invalidate_rollup_range('hourly', %s, %s)"
    assert readings.db.value(invalidate, "2024-03-01 01:59", "2024-03-01 04:00") == 4
    assert readings.dirty("hourly") == ["03-01 01", "03-01 02", "03-01 03", "03-01 04"]
    readings.refresh("hourly")
    wrong = "SELECT DISTINCT extract(hour FROM bucket) FROM _rollup_hourly WHERE total = 0"
    assert sorted(readings.db.column(wrong)) == [0, 5]


def test_log_row_made_by_hand_counts(readings):
    readings.db.execute(
        """DELETE FROM _rollup_hourly WHERE bucket = '2024-03-02 03:00';
           INSERT INTO lakets._rollup_invalidation_log (rollup_id, bucket_start)
           SELECT id, '2024-03-02 03:00' FROM lakets._rollup_registry"""
    )
    readings.check_rollup("hourly")


def test_every_bucket_is_dirty_until_a_refresh_with_tracking_on(readings):
    def switch(verb):
        readings.db.execute(f"SELECT lakets.{verb}_rollup_invalidation('hourly');" * 2)

    switch("disable")
    for _ in range(2):
        readings.execute(LATE_ROW)
        assert readings.dirty("hourly") == []
        readings.check_rollup("hourly")
    readings.execute("DELETE FROM m WHERE at < '2024-03-01 02:00'")
    switch("enable")
    readings.check_rollup("hourly")
    readings.execute(LATE_ROW)
    assert readings.dirty("hourly") == ["03-01 05"]


def test_drop_rollup_leaves_nothing_and_spares_others(readings):
    readings.add_rollup("daily", DAILY)
    readings.execute(LATE_ROW)
    readings.db.execute("SELECT lakets.enable_sync('hourly'); SELECT lakets.drop_rollup('hourly')")
    assert readings.db.column("SELECT relname FROM pg_class WHERE relname ~ 'hourly'") == []
    readings.execute("INSERT INTO m VALUES ('2024-03-03 05:10', 'a', 1)")
    assert readings.db.value("SELECT count(*) FROM lakets._rollup_invalidation_log") == 2
    readings.check_rollup("daily")
    readings.add_rollup("hourly", HOURLY)
    readings.check_rollup("hourly")


def test_name_is_taken_as_it_is(readings):
    name = "Per Day'; DROP TABLE m; --"
    readings.add_rollup(name, DAILY)
    readings.execute(LATE_ROW)
    readings.check_rollup(name)


def test_long_names_stay_apart(readings):
    for name, query in (("x" * 60 + "1", HOURLY), ("x" * 60 + "2", DAILY)):
        readings.add_rollup(name, query)
        for relation in readings.registered(name, "rollup_table, realtime_view"):
            assert len(relation) <= 63
            readings.assert_same(f'TABLE "{relation}"', query)


CALLS_BY_NAME = [
    "refresh_rollup('{}', true)",
    "refresh_rollup_cascade('{}', true)",
    "create_rollup_view('{}')",
    "drop_rollup('{}')",
    "enable_rollup_invalidation('{}')",
    "disable_rollup_invalidation('{}')",
    "invalidate_rollup_range('{}', now(), now())",
]


@pytest.mark.parametrize("call", CALLS_BY_NAME)
def test_unknown_rollup(readings, call):
    assert_fails(readings.db, f"SELECT lakets.{call.format('HOURLY')}", "42704")


@pytest.mark.parametrize("call", CALLS_BY_NAME)
def test_only_the_owner_changes_a_rollup(readings, role, call):
    readings.db.execute(f"GRANT ALL ON m, _rollup_hourly TO {role}; SET ROLE {role}")
    assert_fails(readings.db, f"SELECT lakets.{call.format('hourly')}", "42501")


@pytest.mark.parametrize(
    ("arguments", "sqlstate"),
    [
        (f"'hourly', {quote(DAILY)}", "42710"),
        (f"'r', {quote(DAILY)}, p_source_table => 'missing'", "42704"),
        (f"'r', {quote(DAILY)}, p_depends_on => '{{missing}}'", "42704"),
    ],
    ids=["taken name", "unknown source", "unknown upstream"],
)
def test_creation_is_refused(readings, arguments, sqlstate):
    assert_fails(readings.db, f"SELECT lakets.create_rollup({arguments})", sqlstate)


def test_creation_needs_the_right_to_read(readings, role):
    readings.db.execute(f"GRANT CREATE ON SCHEMA public TO {role}; SET ROLE {role}")
    assert_fails(readings.db, f"SELECT lakets.create_rollup('r', {quote(DAILY)})", "42501")


def test_rollup_is_of_the_present_under_as_of(twin):
    readings = Readings(twin, cold=(1,))
    readings.add_rollup("daily", DAILY)
    then = newest_snapshot(readings.db)
    readings.execute("UPDATE m SET v = v + 1")
    readings.db.set("tarn.as_of", then)
    readings.check_rollup("daily")
