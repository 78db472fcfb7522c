"""Each form of query that runs without the engine gives the heap's answer on edge values."""

import itertools

import pytest

from tests.support.cache import prewarm
from tests.support.pushed import compared_plan, for_each_row
from tests.support.values import COMPUTED, NON_FINITE, STORED, USER_TYPES, insert_statement
from tools.client import Failure

ORDERED = [name for name in COMPUTED if name != "interval"]
NUMBERS = [name for name in COMPUTED if name.startswith(("smallint", "integer", "bigint", "num"))]
TIMES = ["date", "timestamp", "timestamptz"]
UNITS = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"]


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.heap.execute(USER_TYPES)
    module_twin.lake.report_plans()
    return module_twin


@pytest.fixture(params=["inlined", "one file"])
def table_of(request, twin):
    """Makes t (id, g, c) with each of some values twice, and NULL. A file is put in the cache."""

    def create(type_name, values):
        rows = enumerate(itertools.product((*values, None), range(2)))
        twin.execute(
            f"CREATE TABLE t (id int, g int, c {type_name})",
            insert_statement("t", [(i, i * 7 % 5, value) for i, (value, _) in rows]),
        )
        prewarm(twin.lake)

    twin.use_layout(request.param)
    yield create
    twin.execute("DROP TABLE t", "RESET TimeZone")


def check_direct(twin, sql, ordered=False):
    plan = compared_plan(twin, sql, ordered)
    assert plan.direct_rows is not None, (sql, plan.not_pushed, plan.fallbacks)


def regular_values(name):
    type_ = STORED[name]
    return (*type_.ordinary, *(NON_FINITE if name in ("real", "double precision") else ()))


def counts_where(conditions):
    counts = ", ".join(f"count(*) FILTER (WHERE {condition})" for condition in conditions)
    return f"SELECT id, {counts} FROM t GROUP BY id"


@pytest.mark.parametrize("name", ORDERED)
def test_comparisons_groups_and_orders(twin, table_of, name):
    values = regular_values(name)
    table_of(name, values)
    literals = [STORED[name].literal(value) for value in values]
    for literal in literals:
        check_direct(
            twin,
            counts_where(
                test
                for sign in ("<", "<=", "=", ">=", ">", "<>")
                for test in (f"c {sign} {literal}", f"{literal} {sign} c")
            ),
        )
        check_direct(twin, f"SELECT count(*), count(c) FROM t WHERE c <= {literal}")
    some = ", ".join(literals[::2] * 2)
    check_direct(twin, counts_where([f"c IN ({some})", f"c NOT IN ({some})", "c IS NULL"]))
    check_direct(twin, f"SELECT count(*) FROM t WHERE c IN ({some})")
    check_direct(twin, "SELECT c, count(*) FROM t GROUP BY c")
    check_direct(twin, "SELECT DISTINCT g, c FROM t")
    check_direct(twin, "SELECT g, lakets.first(c, id), lakets.last(c, id) FROM t GROUP BY g")
    for order in ("", "DESC", "NULLS FIRST", "DESC NULLS LAST"):
        for limit in ("", "LIMIT 3", "LIMIT 4 OFFSET 1"):
            check_direct(twin, f"SELECT * FROM t ORDER BY c {order}, id DESC {limit}", ordered=True)
    if name not in ("boolean", "bytea", "uuid"):
        check_direct(twin, "SELECT g, min(c), max(c) FROM t GROUP BY g ORDER BY g", ordered=True)


@pytest.mark.parametrize("name", NUMBERS)
def test_exact_sums_and_casts(twin, table_of, name):
    table_of(name, regular_values(name))
    check_direct(twin, "SELECT g, sum(c), avg(c), sum(c) FILTER (WHERE id > 3) FROM t GROUP BY g")
    check_direct(twin, "SELECT sum(c), avg(c), min(c), count(c) FROM t WHERE id > 1 AND g = 9")
    check_direct(twin, counts_where(["c > 0.5", "c = 1", "c < -2147483649"]))


def test_float_sums(twin, table_of):
    table_of("float8", ["0.5", "-3", "1024", "0"])
    check_direct(twin, "SELECT g, sum(c), avg(c), sum(id::float8) FROM t GROUP BY g")
    check_direct(twin, "SELECT g, avg(c) FROM t GROUP BY g ORDER BY 2, 1 LIMIT 3", ordered=True)


def test_groups_are_sorted_by_their_keys_there_too(twin, table_of):
    table_of("int", ["3", "1", "2"])
    sql = "SELECT c, g, count(*) FROM t GROUP BY g, c ORDER BY {}"
    assert "sort" in compared_plan(twin, sql.format("c DESC, g"), ordered=True).pushed
    assert "sort" not in compared_plan(twin, sql.format("3, 1, 2"), ordered=True).pushed


def test_logic_has_three_values(twin, table_of):
    table_of("boolean", ["true", "false"])
    for other in ("id > 2", "NOT c", "c IS NULL"):
        for expression in (f"c AND {other}", f"c OR {other}", f"NOT (g = 1 OR c OR {other})"):
            check_direct(twin, for_each_row(expression, "t"))


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Kolkata"])
@pytest.mark.parametrize("name", TIMES)
def test_buckets_of_time(twin, table_of, name, zone):
    twin.execute(f"SET TimeZone = '{zone}'")
    times = [value for value in STORED[name].ordinary if "1880" <= value < "2100"]
    table_of(name, [*times, "1999-12-31 23:59:59.999999", "2000-01-03", "2000-01-02 23:59"])
    for expression in (
        *(f"date_trunc('{unit}', c)" for unit in UNITS),
        *(f"lakets.time_bucket('{width}', c)" for width in ("1 day", "1 week", "3 months")),
        "date_bin('7 minutes', c, '2001-02-03 04:05:06')",
        "c::date",
        "c + interval '90 minutes'",
    ):
        check_direct(twin, for_each_row(expression, "t"))


@pytest.mark.parametrize("name", ["numeric", "jsonb", "inet", "point", "money", "mood"])
def test_values_without_an_order_are_handed_on(twin, table_of, name):
    name = name if name in STORED else f"public.{name}"
    table_of(name, STORED[name].ordinary)
    check_direct(twin, "SELECT * FROM t WHERE id > 0 ORDER BY g, id LIMIT 7", ordered=True)


@pytest.mark.parametrize(
    ("name", "values", "sql"),
    [
        ("float8", ["1e308", "1"], "SELECT sum(c) FROM t"),
        ("float8", ["NaN", "1"], "SELECT sum(c), avg(c) FROM t"),
        ("float8", ["-0"], "SELECT sum(c), min(c) FROM t WHERE id < 2"),
        ("numeric(38,0)", ["9" * 38], "SELECT sum(c) FROM t"),
        ("bigint", ["5", "2147483648"], "SELECT max(c::int) FROM t"),
        ("timestamp", ["2024-01-01", "infinity"], for_each_row("date_trunc('day', c)", "t")),
        ("date", ["5874897-12-31"], for_each_row("c::timestamp", "t")),
        ("interval", ["1 day"], "SELECT c FROM t ORDER BY id"),
        ("int[]", ["{1,2}"], "SELECT c FROM t ORDER BY id"),
        ("int", ["1", "2"], f"SELECT count(*) FROM t WHERE c IN {(*range(600),)}"),
    ],
    ids=lambda each: str(each)[:24],
)
def test_what_it_cannot_compute_is_left_to_others(twin, table_of, name, values, sql):
    table_of(name, values)
    expected = twin.heap.attempt(sql)
    if isinstance(expected, Failure):
        twin.fails(sql, expected.sqlstate)
    else:
        assert compared_plan(twin, sql).direct_rows is None
