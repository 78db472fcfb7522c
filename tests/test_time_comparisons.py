"""Computed times against constants, which DuckDB 1.5.1 rewrites into tests of the column."""

import pytest

from tests.support.pushed import check_in_engine, for_each_row


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.use_layout("one file")
    module_twin.execute(
        """CREATE TABLE t AS
           SELECT g AS id, timestamp '2024-04-01' + nullif(g, 9) * interval '630 min' AS at
           FROM generate_series(-3, 9) g"""
    )
    module_twin.lake.report_plans()
    return module_twin


@pytest.mark.parametrize("time", ["2024-04-01", "2024-04-01 10:30", "infinity"])
@pytest.mark.parametrize("operator", ["=", "<>"])
def test_truncated_time_keeps_null(twin, operator, time):
    computed = "date_trunc('day', at)"
    for condition in (f"{computed} {operator} '{time}'", f"'{time}' {operator} {computed}"):
        check_in_engine(twin, for_each_row(condition, "t"))
        twin.check(f"SELECT count(*) FROM t WHERE {condition}")


@pytest.mark.parametrize("day", ["infinity", "-infinity", "5000000-01-01", "2024-04-01"])
def test_day_of_a_time_against_a_day_that_has_no_timestamp(twin, day):
    for operator in ("=", "<>"):
        twin.check(f"SELECT count(*) FROM t WHERE at::date {operator} '{day}'")
