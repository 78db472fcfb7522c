"""A real-time view equals its query for every reader, whatever their settings and rights."""

from collections import Counter

import pytest

from tests.support.twin import assert_fails
from tests.timeseries.readings import HOURLY, Readings

CHANGES = (
    "INSERT INTO m VALUES ('2024-03-01 18:40', 'a', 1000), ('2024-03-04 23:50', 'b', 2000)",
    "DELETE FROM m WHERE at = '2024-03-02 18:00'",
)


@pytest.fixture(scope="module")
def loaded(module_twin):
    return Readings(module_twin, cold=[1, 2])


@pytest.fixture
def readings(loaded):
    with loaded.twin.rolled_back():
        yield loaded


def test_newest_bucket_appears_once_and_late_rows_at_once(readings):
    readings.add_rollup("r", HOURLY)
    readings.execute(*CHANGES)
    newest = "SELECT host, total, n FROM _rollup_rt_r WHERE bucket >= '2024-03-04 23:00' ORDER BY 1"
    for _ in readings.twin.each_level():
        assert readings.db.rows(newest) == [("a", 383, 2), ("b", 2383, 3)]
        readings.check_view("r")


def test_clean_buckets_come_from_the_table(readings):
    readings.add_rollup("r", HOURLY)
    readings.db.execute("UPDATE _rollup_r SET n = -1")
    readings.execute(CHANGES[0])
    fresh = "SELECT DISTINCT to_char(bucket, 'DD HH24') FROM _rollup_rt_r WHERE n > 0 ORDER BY 1"
    assert readings.db.column(fresh) == ["01 18", "04 23"]


def test_view_has_the_columns_of_the_query_and_ignores_the_raw_one(readings):
    readings.add_rollup("r", HOURLY)
    readings.db.execute("CREATE VIEW mine AS TABLE _rollup_rt_r")
    readings.db.execute("SELECT lakets.create_rollup_view('r', 'SELECT 1')")
    assert readings.db.execute("TABLE mine").columns == readings.heap.execute(HOURLY).columns
    readings.check_view("r")


def test_prepared_query_sees_buckets_change_sides(readings):
    readings.add_rollup("r", HOURLY)
    readings.db.execute(
        """SET LOCAL plan_cache_mode = force_generic_plan;
           PREPARE of_host AS SELECT * FROM _rollup_rt_r WHERE host = $1"""
    )
    for change in CHANGES:
        readings.execute(change)
        readings.assert_same("EXECUTE of_host('a')", f"{HOURLY} HAVING host = 'a'")
        readings.refresh("r")
        readings.assert_same("EXECUTE of_host('a')", f"{HOURLY} HAVING host = 'a'")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT date_trunc('day', at) AS b, sum(v) FROM m GROUP BY 1",
        """SELECT lakets.time_bucket('1 day', at) AS b, max(at::date), min(at::text),
                  sum(v) FILTER (WHERE extract(hour FROM at) < 6)
           FROM m WHERE at >= '2024-03-01 12:00' GROUP BY 1""",
        "SELECT at::date AS b, sum(v) FROM m GROUP BY 1",
    ],
    ids=["in the bucket", "in other expressions", "wholly dirty"],
)
def test_time_zone_is_that_of_the_creation(readings, query):
    readings.execute("SET LOCAL TimeZone = 'Asia/Kolkata'")
    readings.add_rollup("r", query)
    readings.db.execute("SET LOCAL TimeZone = 'America/Los_Angeles'")
    readings.execute(*(change.replace("0'", "0+00'") for change in CHANGES))
    expected = Counter(readings.heap.rows(query))
    assert Counter(readings.db.rows("TABLE _rollup_rt_r")) == expected
    readings.refresh("r")
    assert Counter(readings.db.rows("TABLE _rollup_r")) == expected
    assert readings.db.value("SHOW TimeZone") == "America/Los_Angeles"


def test_grant_on_the_view_is_enough(readings, role):
    readings.add_rollup("r", HOURLY)
    readings.execute(*CHANGES)
    readings.db.execute(f"GRANT SELECT ON _rollup_rt_r TO {role}; SET ROLE {role}")
    readings.check_view("r")


@pytest.mark.parametrize("relation", ["_rollup_r", "_rollup_rt_r"])
def test_role_without_a_grant_reads_nothing(readings, role, relation):
    readings.add_rollup("r", HOURLY)
    readings.db.execute(f"SET ROLE {role}")
    assert_fails(readings.db, f"TABLE {relation}", "42501")


def test_query_runs_as_the_owner_whoever_reads_or_refreshes(readings, role):
    readings.hand_over(role)
    readings.db.execute(
        """ALTER TABLE m ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE POLICY only_a ON m USING (host = 'a')"""
    )
    readings.add_rollup("r", HOURLY)
    readings.queries["r"] = f"{HOURLY} HAVING host = 'a'"
    readings.db.execute("RESET ROLE")
    readings.execute(*CHANGES)
    readings.check_rollup("r")
