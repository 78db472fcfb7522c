"""A filter on time or on a bucket reads only the chunks that it needs, and loses no row."""

import itertools

import pytest

from tests.timeseries.helpers import ago, past_chunks, tier

SUMMARY = "SELECT count(*), min(at), max(at) FROM {} WHERE {}"
HOUR = "lakets.time_bucket('1 hour', at)"
NOON = "2024-03-09 12:00"

# Conditions on a moment, which is NOON, and the days of March that each needs.
NEEDED = {
    "at = {}": [9],
    "at >= {}": [9, 10, 11, 12],
    "at < {}": [7, 8, 9],
    f"{HOUR} = {{}}": [9],
    f"{HOUR} > {{}}": [9, 10, 11, 12],
    f"{HOUR} <= {{}}": [7, 8, 9],
    f"{{}} <= {HOUR}": [9, 10, 11, 12],
    f"{HOUR} BETWEEN {{}} AND '2024-03-10 12:00+00'": [9, 10],
    "lakets.time_bucket('1 day', at, interval '12 hours') = {}": [9, 10],
    "lakets.time_bucket('1 day', at, 'Asia/Tokyo') >= {}": [9, 10, 11, 12],
}


@pytest.fixture(scope="module", autouse=True)
def tables(module_db):
    """The same six days, with New York's change to summer time, stored in three ways."""
    module_db.execute(
        """CREATE TABLE plain AS SELECT at FROM generate_series(
             timestamptz '2024-03-07', '2024-03-12 23:59', '20 minutes') at;
           CREATE TABLE hot AS TABLE plain; SELECT lakets.create_chronotable('hot', 'at', '1 day');
           CREATE TABLE cold AS TABLE plain;
           SELECT lakets.create_chronotable('cold', 'at', '1 day')"""
    )
    tier(module_db, *past_chunks(module_db, "cold"))


def days_scanned(plan):
    scanned = [node.get("Relation Name", "") for node in plan.nodes if node["Actual Loops"]]
    return sorted({int(name[10:12]) for name in scanned if name.startswith("hot_202403")})


def check(db, condition, days, statement=lambda sql: sql):
    expected = db.rows(statement(SUMMARY.format("plain", condition)))
    for table in ("hot", "cold"):
        sql = statement(SUMMARY.format(table, condition))
        assert db.rows(sql) == expected
        plan = db.explain(sql)
        if table == "hot":
            assert days_scanned(plan) == days, plan
        else:
            assert (plan.ran_in_engine, plan.files_read) == (True, len(days)), plan


@pytest.mark.parametrize("condition", NEEDED)
def test_by_a_constant(db, condition):
    check(db, condition.format(f"'{NOON}+00'"), NEEDED[condition])


@pytest.mark.parametrize("condition", NEEDED)
def test_by_now(db, condition):
    check(db, condition.format(f"now() - {ago(NOON)}"), NEEDED[condition])


@pytest.mark.parametrize("condition", NEEDED)
def test_by_a_parameter_of_a_generic_plan(db, condition):
    def prepared(sql):
        db.execute(f"DEALLOCATE ALL; PREPARE p(timestamptz) AS {sql}")
        db.execute("EXECUTE p('2024-03-12 12:00+00')")  # must not stick to the plan
        return f"EXECUTE p('{NOON}+00')"

    db.set("plan_cache_mode", "force_generic_plan")
    check(db, condition.format("$1"), NEEDED[condition], prepared)


@pytest.mark.parametrize(
    "arguments",
    [
        "'1 day', at",
        "'1 month', at",
        "'36 hours', at, interval '-5 hours'",
        "'1 day', at, 'America/New_York'",
    ],
)
def test_bounds_derived_from_a_bucket_lose_no_row(db, arguments):
    bucket = f"lakets.time_bucket({arguments})"
    edge = db.value(f"SELECT max({bucket})::text FROM plain WHERE at <= '2024-03-10 12:00'")
    near = [f"timestamptz '{edge}' + interval '{n} microseconds'" for n in (-1, 0, 1)]
    extreme = ["'infinity'", "'-infinity'", "'294276-12-31 23:00+00'", "date '2024-03-10'"]
    for operator, moment in itertools.product(("<", "<=", "=", ">=", ">"), near + extreme):
        condition = f"{bucket} {operator} {moment}"
        # IS TRUE hides the comparison from the planner.
        expected = db.rows(SUMMARY.format("plain", f"({condition}) IS TRUE"))
        for table in ("hot", "cold"):
            assert db.rows(SUMMARY.format(table, condition)) == expected, (table, condition)


@pytest.mark.parametrize(
    "condition",
    [
        f"NOT {HOUR} >= '{NOON}'",
        f"{HOUR} <> '{NOON}'",
        f"{HOUR} < '{NOON}' OR at > '2024-03-12'",
        f"{HOUR} IN ('{NOON}', '2024-03-11')",
        f"{HOUR} = at",
        f"lakets.time_bucket('1 day', timestamptz '{NOON}', at) = '{NOON}'",
    ],
)
def test_other_conditions_on_a_bucket_keep_their_rows(db, condition):
    expected = db.rows(SUMMARY.format("plain", f"({condition}) IS TRUE"))
    for table in ("hot", "cold"):
        assert db.rows(SUMMARY.format(table, condition)) == expected


@pytest.mark.parametrize("type_name", ["timestamp", "date"])
def test_other_time_types(db, type_name):
    db.execute(
        f"""DROP TABLE hot; CREATE TABLE hot AS SELECT at::{type_name} FROM plain;
            SELECT lakets.create_chronotable('hot', 'at', '1 day')"""
    )
    query = "SELECT count(*) FROM hot WHERE lakets.time_bucket('2 days', at) >= '2024-03-11'"
    assert (db.value(query), days_scanned(db.explain(query))) == (144, [11, 12])
