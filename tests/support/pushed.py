"""Compares many queries at little cost: each runs once on either side, and reports its own plan."""

from tests.support.twin import difference
from tools.client import Failure


def compared_plan(twin, sql, ordered=False):
    """Asserts the heap's answer. The lake side must have called `report_plans`."""
    expected = twin.heap.execute(sql)
    assert expected.rows, f"an empty answer proves nothing: {sql}"
    outcome, plan = twin.lake.attempt_explained(sql)
    assert not isinstance(outcome, Failure), f"{sql}\n{outcome}"
    found = difference(outcome, expected, ordered)
    assert found is None, f"{sql}\n{found}"
    if plan.direct_rows is not None:
        with twin.in_engine():
            compared_plan(twin, sql, ordered)
    return plan


def check_in_engine(twin, sql, *work, ordered=False):
    """Asserts the heap's answer, with all heavy work and the named kinds done by the engine."""
    plan = compared_plan(twin, sql, ordered)
    assert plan.ran_in_engine, (sql, plan.not_pushed, plan.fallbacks)
    assert plan.pushed >= set(work), (sql, plan.pushed, plan.not_pushed)
    return plan


def check_finished_by_postgres(twin, sql, *work, ordered=False):
    """As `check_in_engine`, for a query of which the engine refuses a part or fails on a value."""
    plan = compared_plan(twin, sql, ordered)
    assert plan.not_pushed or plan.fallbacks, sql
    assert plan.pushed >= set(work), (sql, plan.pushed, plan.not_pushed)
    return plan


def for_each_row(expression, table):
    """A query that has the engine compute an expression on each row, as a key of the groups."""
    return f"SELECT id, {expression} FROM {table} GROUP BY 1, 2"
