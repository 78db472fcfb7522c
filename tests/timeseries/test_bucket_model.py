"""time_bucket and time_bucket_gapfill agree with the model on seeded grids, hot and cold."""

import random
from collections import Counter
from datetime import datetime

import pytest

from tests.support.seeds import seeds
from tests.timeseries.bucket_model import (
    CLOCK_CHANGES,
    DAY,
    DEFAULT_ORIGIN,
    TICK,
    Grid,
    Interval,
    instants_around,
    literal,
    random_grid,
)

pytestmark = pytest.mark.parametrize("seed", seeds("1"))

SESSION_ZONES = ["UTC", "America/Los_Angeles", "Pacific/Chatham"]
COMMON_WIDTHS = [Interval(rest=DAY / 24), Interval(rest=DAY), Interval(months=1)]


def in_utc(expression, type_name):
    if type_name == "timestamptz":
        return f"{expression} AT TIME ZONE 'UTC'"
    return f"{expression}::timestamp"


def load(db, values, type_name):
    rows = ", ".join(f"({literal(value, type_name)})" for value in values)
    db.execute(
        f"""DROP TABLE IF EXISTS hot, cold;
            CREATE TABLE hot (at) AS VALUES {rows}; CREATE TABLE cold USING lake AS TABLE hot"""
    )


def check_buckets(db, grid, values, type_name):
    call, expected = grid.call("at", type_name), grid.buckets(values)
    assert db.column(f"SELECT {in_utc(call, type_name)} FROM hot ORDER BY at") == expected, call

    grouped = f"SELECT {call} AS bucket, at, count(*) FROM cold GROUP BY 1, 2"
    outer = f"SELECT {in_utc('bucket', type_name)} FROM ({grouped} OFFSET 0) ORDER BY at"
    for direct_rows in (len(values), 0):
        db.set("tarn.direct_rows", direct_rows)
        assert db.column(outer) == expected, f"with {direct_rows} direct rows: {call}"
        plan = db.explain(grouped)
        assert plan.ran_in_engine, (call, plan)
        assert plan.direct_rows == (direct_rows or None), (call, plan)


def check_gapfill(db, grid, start, finish):
    ends = ", ".join(literal(end, "timestamptz") for end in (start, finish))
    call = f"lakets.time_bucket_gapfill({grid.width}, {ends}{grid.arguments('timestamptz')})"
    found = db.column(f"SELECT g AT TIME ZONE 'UTC' FROM {call} g")
    assert found == grid.gapfill(start, finish), call


@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES, ids=str)
def test_grids_across_a_clock_change(db, seed, zone, change):
    rng = random.Random(f"{seed} {zone} {change}")
    db.set("TimeZone", rng.choice(SESSION_ZONES))
    values = instants_around(rng, change)
    load(db, values, "timestamptz")
    grids = [Grid(width, zone=zone) for width in COMMON_WIDTHS]
    for grid in grids + [random_grid(rng, "timestamptz", zone) for _ in range(8)]:
        check_buckets(db, grid, values, "timestamptz")
        check_gapfill(db, grid, values[0], values[-1])
        check_gapfill(db, grid, *sorted(rng.choices(values, k=2)))


@pytest.mark.parametrize("type_name", ["timestamptz", "timestamp", "date"])
def test_grids_without_a_zone(db, seed, type_name):
    rng = random.Random(f"{seed} {type_name}")
    step = DAY if type_name == "date" else TICK
    # Rounding towards zero goes wrong before the origin, and before either system's epoch.
    for centre in (
        DEFAULT_ORIGIN,
        datetime(1970, 1, 1),
        datetime(1900, 3, 1),
        datetime(2400, 3, 1),
    ):
        db.set("TimeZone", rng.choice(SESSION_ZONES))
        grids = [random_grid(rng, type_name) for _ in range(8)]
        edges = [grid.buckets([centre])[0] for grid in grids]
        near = [centre + rng.randint(-9 * DAY // step, 9 * DAY // step) * step for _ in range(20)]
        values = sorted({centre, *near, *edges, *(edge - step for edge in [centre, *edges])})
        load(db, values, type_name)
        for grid in grids:
            check_buckets(db, grid, values, type_name)


def test_gapfill_without_a_zone(db, seed):
    rng = random.Random(seed)
    db.set("TimeZone", "America/Los_Angeles")
    for _ in range(40):
        grid = Grid(random_grid(rng, "timestamptz").width)
        start = DEFAULT_ORIGIN + rng.uniform(-400, 400) * DAY
        finish = start + rng.uniform(0, 20) * (grid.width.rest or grid.width.months * 30 * DAY)
        check_gapfill(db, grid, start, finish)
        check_gapfill(db, grid, *grid.buckets([start, finish]))


@pytest.mark.parametrize(("type_name", "bits"), [("smallint", 15), ("int", 31), ("bigint", 63)])
def test_integer_grids(db, seed, type_name, bits):
    rng = random.Random(f"{seed} {type_name}")
    most = 2**bits - 1
    # The lowest value leaves room for the widest bucket.
    values = [-most // 2, *range(-12, 13), *(rng.randint(0, most) for _ in range(9)), most]
    load(db, values, type_name)
    for width in (1, 10, rng.randint(2, 999), most // 2):
        for offset in (0, 3, -3, most, -most - 1):
            call = f"lakets.time_bucket({width}::{type_name}, at, '{offset}'::{type_name})"
            expected = Counter(value - (value - offset) % width for value in values)
            for table in ("hot", "cold"):
                query = f"SELECT {call}, count(*) FROM {table} GROUP BY 1"
                assert dict(db.rows(query)) == expected, query
    assert db.explain(query).ran_in_engine
