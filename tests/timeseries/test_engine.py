"""time_bucket, first, last and percentiles run in the engine, with PostgreSQL's answers."""

import pytest

from tests.timeseries.helpers import past_chunks, tier

# `k` is a permutation of `n`, so no ordering has ties.
ROWS = """
    SELECT timestamptz '2024-03-09 00:00+00' + n * interval '7 minutes' AS at, n % 5 AS g,
           nullif(k, 7) AS i, k::bigint << 40 AS big, (k / 8.0)::numeric(10,3) AS price,
           CASE WHEN k % 11 > 0 THEN k / 7::float8 END AS f, (k / 3.0)::real AS r,
           CASE WHEN k % 13 > 0 THEN md5(k::text) END COLLATE "C" AS s, k % 2 = 0 AS flag,
           date '2000-01-01' + k AS day, timestamp '1999-12-25' + k * interval '1 hour' AS local,
           k * interval '90 minutes' AS span, md5(k::text)::uuid AS id, ARRAY[k, n] AS pair
    FROM generate_series(0, 599) n, LATERAL (SELECT n * 37 % 601 AS k)"""


@pytest.fixture(scope="module")
def twin(module_twin):
    """`t` is a lake table, and `series` a chronotable whose last chunk is hot."""
    module_twin.use_layout("one file")
    module_twin.execute(
        f"CREATE TABLE t AS {ROWS}",
        f"CREATE TABLE series USING heap AS {ROWS}",
        """CREATE TABLE edges (g int, at timestamptz, day date, f float8);
           INSERT INTO edges VALUES
             (1, 'infinity', 'infinity', 'NaN'), (1, '-infinity', '-infinity', '-Infinity'),
             (1, '0044-03-15 12:00+00 BC', '0044-03-15 BC', 1), (2, NULL, NULL, NULL),
             (3, '200000-06-15 12:00+00', '200000-06-15', 'Infinity'), (3, NULL, NULL, 0),
             (3, '1969-12-31 23:59:59.999999+00', '1969-12-31', -1.5)""",
    )
    lake = module_twin.lake
    lake.execute(
        """RESET default_table_access_method;
           SELECT lakets.create_chronotable('series', 'at', '1 day', 'lake')"""
    )
    tier(lake, *past_chunks(lake, "series", schema="lake")[:2])
    return module_twin


@pytest.mark.parametrize(
    "bucket",
    [
        "'1 week', at",
        "'5 months', at",
        "'1 hour', at, interval '-10 minutes'",
        "'1 day', at, 'America/New_York'",
        "'1 day', at, '2020-01-01 06:00'",
        "'1 week', day",
        "'1 year', day",
    ],
)
def test_buckets_of_extreme_values(twin, bucket):
    """The engine may hand these back to PostgreSQL."""
    twin.check(f"SELECT lakets.time_bucket({bucket}), count(*) FROM edges GROUP BY 1")


@pytest.mark.parametrize(
    ("bucket", "sqlstate"),
    [
        ("'0', at", "22023"),
        ("'1 month 1 day', at", "22023"),
        ("'1 hour', day", "22023"),
        ("'1 day', at, 'Nowhere/Land'", "22023"),
        ("0, g", "22023"),
        ("10, g - 2147483647 - 2", "22003"),
        ("'10000 years', at", "22008"),
    ],
)
def test_errors_are_postgresqls(twin, bucket, sqlstate):
    twin.fails(f"SELECT lakets.time_bucket({bucket}), count(*) FROM edges GROUP BY 1", sqlstate)


def test_grid_that_varies_by_row(twin):
    twin.check("SELECT lakets.time_bucket(span + '1 hour', at), count(*) FROM t GROUP BY 1")
    twin.check("SELECT lakets.time_bucket(g + 1, i), count(*) FROM t GROUP BY 1")


def test_grid_from_parameters(twin):
    twin.execute(
        "SET plan_cache_mode = force_generic_plan",
        """PREPARE by_width(interval, text) AS
           SELECT lakets.time_bucket($1, at, $2), count(*) FROM t GROUP BY 1""",
    )
    for arguments in ("'1 hour', 'UTC'", "'1 day', 'America/New_York'", "NULL, 'UTC'"):
        twin.execute(f"EXECUTE by_width({arguments})")
    twin.execute("RESET plan_cache_mode")


@pytest.mark.parametrize("time", ["at", "i", "big", "price", "f", "s", "day", "local"])
def test_first_and_last_by_each_type(twin, time):
    values = ["at", "i", "price", "f", "r", "s", "flag", "day", "id"]
    outputs = ", ".join(f"lakets.{end}({v}, {time})" for v in values for end in ("first", "last"))
    twin.check_pushed(f"SELECT g, {outputs} FROM t GROUP BY g")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT g, lakets.first(f, at), lakets.last(f, at) FROM edges GROUP BY g",
        "SELECT g, lakets.first(at, f), lakets.last(at, f) FROM edges GROUP BY g",
        "SELECT lakets.first(s, at), lakets.last(s, at) FROM t WHERE g + 1 = 0",
        "SELECT g, lakets.last(f, at) FILTER (WHERE f IS NOT NULL AND g > 1) FROM t GROUP BY g",
        "SELECT g FROM t GROUP BY g HAVING lakets.last(i, at) > lakets.first(i, at)",
    ],
)
def test_first_and_last_at_the_edges(twin, query):
    twin.check_pushed(query)


def test_first_and_last_of_types_that_the_engine_may_not_order(twin):
    twin.check(
        """SELECT g, lakets.first(pair, span), lakets.last(span, pair), lakets.first(i, id),
                  lakets.last(i, upper(left(s, g)) || s COLLATE "en-x-icu") FROM t GROUP BY g"""
    )


@pytest.mark.parametrize(
    ("function", "column"),
    [
        *(("percentile_cont", column) for column in ("f", "i", "r")),
        *(("percentile_disc", column) for column in ("f", "i", "price", "s", "at", "day")),
    ],
)
def test_percentiles(twin, function, column):
    # 0.1 and 0.7 of 120 rows land within rounding of a whole row.
    for direction, check in (("ASC", twin.check_pushed), ("DESC", twin.check)):
        outputs = ", ".join(
            f"{function}({fraction}) WITHIN GROUP (ORDER BY {column} {direction})"
            for fraction in (0, 0.1, 0.5, 0.7, 0.95, 1)
        )
        check(f"SELECT g, {outputs} FROM t GROUP BY g")


@pytest.mark.parametrize("function", ["percentile_cont", "percentile_disc"])
def test_percentiles_at_the_edges(twin, function):
    def call(fraction):
        return f"{function}({fraction}) WITHIN GROUP (ORDER BY f)"

    outputs = ", ".join(map(call, (0, 0.25, 0.5, 0.75, 1)))
    twin.check_pushed(f"SELECT g, {outputs} FROM edges GROUP BY g")
    twin.check_pushed(f"SELECT {call(0.5)} FROM t WHERE g + 1 = 0")
    twin.check_pushed(f"SELECT g, {call(0.5)} FILTER (WHERE g > 1 AND flag) FROM t GROUP BY g")
    twin.check(f"SELECT {call('NULL::float8')}, {call('ARRAY[0.9, NULL, 0.1]')} FROM t")
    twin.check(f"SELECT g, {call('g / 4.0')} FROM t GROUP BY g")
    twin.fails(f"SELECT {call(1.5)} FROM t", "22003")


def test_one_pushed_query_spans_hot_and_cold_chunks(twin):
    plan = twin.check_pushed(
        """SELECT lakets.time_bucket('36 hours', at, 'America/New_York'), g, count(*),
                  lakets.first(s, at), lakets.last(f, at),
                  percentile_cont(0.95) WITHIN GROUP (ORDER BY f)
           FROM series GROUP BY 1, 2"""
    )
    assert (len(plan.lake_queries), plan.files_read) == (1, 2)
