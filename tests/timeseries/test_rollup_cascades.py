"""Rollups of rollups: each equals its query over the table upstream."""

import pytest

from tests.support.twin import assert_fails
from tests.timeseries.readings import DAILY, HOURLY, Readings
from tools.client import quote

LATE_ROW = "INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1000)"


def stacked(width, upstream):
    return f"""SELECT lakets.time_bucket({width}) AS bucket, sum(total) AS total
               FROM _rollup_{upstream} GROUP BY 1"""


@pytest.fixture(scope="module")
def loaded(module_twin):
    readings = Readings(module_twin, cold=[1])
    readings.add_rollup("hourly", HOURLY)
    readings.add_rollup("daily", stacked("'1 day', bucket", "hourly"))
    readings.add_rollup("monthly", stacked("'1 month', bucket", "daily"))
    readings.add_rollup("apart", DAILY)
    return readings


@pytest.fixture
def readings(loaded):
    with loaded.twin.rolled_back():
        yield loaded


def cascade(readings, arguments):
    query = "SELECT rollup_name, refreshed FROM lakets.refresh_rollup_cascade"
    return readings.db.rows(f"{query}({arguments}) WHERE refresh_ms >= 0")


def dag(readings):
    query = "SELECT refresh_order, rollup_name, depends_on_names FROM lakets.show_rollup_dag()"
    return readings.db.rows(query)


def depend(rollup, upstream):
    return f"""UPDATE lakets._rollup_registry
               SET depends_on = ARRAY(SELECT id FROM lakets._rollup_registry
                                      WHERE name = '{upstream}')
               WHERE name = '{rollup}'"""


def test_refresh_dirties_the_next_level_only(readings):
    def dirty():
        return [readings.dirty(name) for name in ("hourly", "daily", "monthly")]

    readings.execute(LATE_ROW, "DELETE FROM m WHERE at >= '2024-03-04 23:00'")
    assert dirty() == [["03-01 05", "03-04 23"], [], []]
    readings.assert_same("TABLE _rollup_rt_daily", "TABLE _rollup_daily")
    readings.refresh("hourly")
    assert dirty() == [[], ["03-01 00", "03-04 00"], []]
    readings.assert_same("TABLE _rollup_rt_daily", DAILY)
    readings.refresh("daily")
    assert dirty() == [[], [], ["03-01 00"]]
    readings.assert_same("TABLE _rollup_daily", DAILY)


def test_cascade_refreshes_what_a_rollup_depends_on_upstream_first(readings):
    readings.execute(LATE_ROW)
    chain = ["hourly", "daily", "monthly"]
    assert cascade(readings, "'monthly'") == [(name, False) for name in chain]
    assert cascade(readings, "'daily', true") == [("hourly", True), ("daily", True)]
    assert cascade(readings, "'monthly', true") == [(name, True) for name in chain]
    readings.assert_same("TABLE _rollup_monthly", DAILY.replace("1 day", "1 month"))
    assert readings.dirty("apart") == ["03-01 00"]


def test_cascade_without_a_name_refreshes_all(readings):
    readings.execute(LATE_ROW)
    assert cascade(readings, "p_force => true") == [(name, True) for _, name, _ in dag(readings)]
    assert readings.db.rows("TABLE lakets._rollup_invalidation_log") == []


def test_one_maintenance_pass_reaches_the_top(readings):
    readings.db.execute("UPDATE lakets._rollup_registry SET refresh_lag = '0' WHERE name < 'n'")
    readings.execute(LATE_ROW)
    readings.maintain()
    readings.assert_same("TABLE _rollup_monthly", DAILY.replace("1 day", "1 month"))


def test_maintenance_waits_out_the_lag(readings):
    readings.execute(LATE_ROW)
    readings.maintain()
    assert readings.dirty("hourly") == ["03-01 05"]


def test_grids_need_not_nest(readings):
    readings.add_rollup("shifted", stacked("'36 hours', bucket, interval '5 hours'", "daily"))
    readings.execute(LATE_ROW, "DELETE FROM m WHERE at >= '2024-03-03 12:00'")
    cascade(readings, "'shifted', true")
    expected = readings.queries["shifted"].replace("_rollup_daily", f"({DAILY}) d")
    readings.assert_same("TABLE _rollup_shifted", expected)


def test_wholly_dirty_upstream_dirties_what_it_changes(readings):
    top = f"{HOURLY} ORDER BY total DESC, 1, 2 LIMIT 4"
    readings.add_rollup("top", top)
    readings.add_rollup("top_days", stacked("'1 day', bucket", "top"))
    readings.execute("UPDATE m SET v = 9000 WHERE at < '2024-03-01 02:00'")
    readings.refresh("top")
    expected = readings.queries["top_days"].replace("_rollup_top", f"({top}) t")
    readings.assert_same("TABLE _rollup_rt_top_days", expected)


def test_dag_is_upstream_first_then_by_id(readings):
    readings.db.execute("SELECT lakets.drop_rollup('monthly')")
    readings.db.execute(depend("hourly", "apart"))
    assert dag(readings) == [(1, "apart", None), (2, "hourly", ["apart"]), (3, "daily", ["hourly"])]
    assert [name for name, _ in cascade(readings, "'daily'")] == ["apart", "hourly", "daily"]


def test_named_upstream_joins_those_of_the_query(readings):
    query = quote(stacked("'7 days', bucket", "daily"))
    readings.db.execute(f"SELECT lakets.create_rollup('w', {query}, p_depends_on => '{{apart}}')")
    assert sorted(dag(readings)[-1][2]) == ["apart", "daily"]
    assert readings.registered("w", "predicate_injection, source_chronotable_id") == (True, None)


@pytest.mark.parametrize(
    "change",
    [
        depend("hourly", "monthly"),
        depend("apart", "apart"),
        "UPDATE lakets._rollup_registry SET depends_on = '{999}' WHERE name = 'apart'",
    ],
    ids=["cycle", "itself", "unknown id"],
)
def test_bad_dependency_is_refused(readings, change):
    assert assert_fails(readings.db, change).sqlstate in ("22023", "42704")


def test_upstream_cannot_be_dropped(readings):
    assert_fails(readings.db, "SELECT lakets.drop_rollup('daily')", "2BP01")


@pytest.mark.parametrize("drop", ["SELECT lakets.drop_chronotable('m')", "DROP TABLE m CASCADE"])
def test_whole_stack_goes_with_its_chronotable(readings, drop):
    readings.db.execute(drop)
    assert dag(readings) == []
    left = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"
    assert readings.db.column(left) == []
