"""A query that is too deep or wide for the engine is left to PostgreSQL, before it costs much."""

import pytest

from tests.support.twin import assert_fails, difference
from tools.report import MEGABYTE

TOO_LARGE = "a very large query"
MOST_MEMORY = 400 * MEGABYTE


def listed(count, item, separator=", "):
    """`item` for each {i} from 0, where {j} is the next number."""
    return separator.join(item.format(i=i, j=i + 1) for i in range(count))


def nested(depth, core, step):
    for i in range(depth):
        core = step.format(core, i=i)
    return core


def chain(count):
    return "SELECT count(*) FROM t t0 " + listed(count, "JOIN t t{j} ON t{j}.id = t{i}.id", " ")


def pairs(count):
    return f"(id, k) IN ({listed(count, '({i}, {i})')})"


def among(count):
    return f"id = ANY ('{{{listed(count, '{i}')}}}')"


def pivot(count):
    return f"SELECT {listed(count, 'sum(id) FILTER (WHERE id = {i})')} FROM t GROUP BY k"


def groupings(depth):
    return nested(depth, "SELECT id FROM t", "SELECT id FROM ({}) x GROUP BY id")


def scalars(depth):
    return nested(depth, "SELECT max(id) FROM t", "SELECT max(id) FROM t WHERE id <= ({})")


def total(depth, step, core="id"):
    return f"SELECT max({nested(depth, core, step)}) FROM t"


def long_constant(megabytes):
    return f"SELECT count(*) FROM t WHERE s <> repeat('x', {megabytes * 1_000_000})"


WITHIN = {
    "depth": total(140, "({} + id)"),
    "list": f"SELECT count(*) FROM t WHERE {among(50_000)}",
    "pairs": f"SELECT count(*) FROM t WHERE {pairs(300)}",
    "joins": chain(30),
    "branches": listed(300, "SELECT id FROM t WHERE k = {i}", " UNION "),
    "groupings": groupings(15),
    "scalars": scalars(6),
    "filters": pivot(100),
    "constant": long_constant(10),
}

# The engine would plan most of these for minutes or years, deaf to statement_timeout.
BEYOND = {
    "depth": (total(160, "({} + id)"), "a very deep expression"),
    "list": (f"SELECT count(*) FROM t WHERE {among(50_001)}", "a list of over 50,000 values"),
    "pairs": (f"SELECT count(*) FROM t WHERE {pairs(2000)}", TOO_LARGE),
    "pairs in a scan": (f"SELECT id FROM t WHERE {pairs(2000)}", TOO_LARGE),
    "joins": (chain(60), TOO_LARGE),
    "subqueries": (
        f"SELECT {listed(200, '(SELECT max(id) FROM t b WHERE b.k = a.k + {i})')} FROM t a"
        " WHERE id = 1",
        TOO_LARGE,
    ),
    "scalars": (scalars(20), TOO_LARGE),
    "filters": (pivot(1000), TOO_LARGE),
    "constant": (long_constant(20), TOO_LARGE),
    "repeated constant": (
        total(11, "nullif({}, '{i}')", "coalesce(s, repeat('x', 1000000))"),
        TOO_LARGE,
    ),
    "repeated list": (total(8, "nullif({}, {i} + 2)", f"({among(3000)})::int"), TOO_LARGE),
    "repeated column": (
        "SELECT count(*) FROM ({}) y WHERE f > 0".format(
            nested(40, "SELECT f FROM t", "SELECT f + f AS f FROM ({} OFFSET 0) x")
        ),
        TOO_LARGE,
    ),
    "unsupported conditions": (
        f"SELECT count(*) FROM t WHERE {listed(2000, 'sin(id) <> {j}', ' AND ')}",
        "function sin(double precision)",
    ),
}


@pytest.fixture(scope="module")
def tables(module_twin):
    module_twin.use_layout("one file")
    module_twin.execute(
        "SET jit = off",
        """CREATE TABLE t AS SELECT g AS id, g % 10 AS k, md5(g::text) AS s, g::float8 AS f
           FROM generate_series(1, 100) g""",
        "ANALYZE t",
    )
    return module_twin


def plan_of_checked_run(twin, sql):
    with twin.connect("lake") as lake:
        lake.execute("SET jit = off; SET statement_timeout = '1min'")
        lake.report_plans()
        answer, plan = lake.attempt_explained(sql)
        assert lake.peak_memory() < MOST_MEMORY
    expected = twin.heap.execute(sql)
    assert expected.rows
    assert difference(answer, expected) is None
    return plan


@pytest.mark.parametrize("shape", WITHIN)
def test_within_the_limits_the_engine_answers(tables, shape):
    plan = plan_of_checked_run(tables, WITHIN[shape])
    assert plan.ran_in_engine, plan.fallbacks + plan.not_pushed


@pytest.mark.parametrize("shape", BEYOND)
def test_beyond_them_postgresql_does(tables, shape):
    sql, reason = BEYOND[shape]
    plan = plan_of_checked_run(tables, sql)
    assert reason in "; ".join(plan.fallbacks + plan.not_pushed)


def test_the_engine_keeps_the_inner_part_of_a_deep_query(tables):
    plan = plan_of_checked_run(tables, groupings(40))
    assert plan.pushed == {"aggregate"}
    assert not plan.ran_in_engine


def test_past_the_stack_both_refuse(tables):
    sql = f"SELECT sum({listed(50_000, 'id', ' + ')}) FROM t"
    for client in (tables.heap, tables.lake):
        assert_fails(client, sql, "54001")
