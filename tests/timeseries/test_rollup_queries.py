"""Which queries are incremental, and that a rollup equals its query either way."""

import pytest

from tests.support.metastore import notices
from tests.support.twin import assert_fails
from tests.timeseries.readings import HOURLY, Readings
from tools.client import quote

HOUR = "lakets.time_bucket('1 hour', at)"


def grouped_by(bucket):
    return f"SELECT {bucket} AS b, sum(v) AS total FROM m GROUP BY 1"


INCREMENTAL = {
    "weeks from an origin": grouped_by(
        "lakets.time_bucket('7 days', at, p_origin => timestamptz '2000-01-03')"
    ),
    "offset": grouped_by("lakets.time_bucket('1 day', at, interval '90 min')"),
    "months": grouped_by("lakets.time_bucket('1 month', at)"),
    "days of a zone": grouped_by("lakets.time_bucket('1 day', at, 'Europe/Berlin')"),
    "hours of a zone": grouped_by("lakets.time_bucket('1 hour', at, 'Europe/Berlin')"),
    "date_bin": grouped_by("date_bin('50 min', at, timestamptz '2024-03-02 00:07')"),
    "date_trunc": grouped_by("date_trunc('week', at)"),
    "date_trunc in a zone": grouped_by("date_trunc('day', at, 'Europe/Berlin')"),
    "quarters": grouped_by("date_trunc('quarter', at)"),
    "bucket last": f"SELECT max(at) AS newest, host, {HOUR} AS b FROM m GROUP BY host, b",
    "having": f"{grouped_by(HOUR)} HAVING count(*) <> 4 OR sum(v) > 700",
    "order": f"{grouped_by(HOUR)} ORDER BY total DESC",
    "aggregates that cannot be merged": f"""
        SELECT {HOUR} AS b, count(DISTINCT host), avg(v), lakets.last(v, at),
               percentile_disc(0.5) WITHIN GROUP (ORDER BY v)
        FROM m WHERE host <> 'b' GROUP BY 1""",
    "equal rows": f"SELECT {HOUR} AS b, count(*) FROM m GROUP BY 1, host",
    "window inside a bucket": f"""
        SELECT {HOUR} AS b, host, rank() OVER (PARTITION BY {HOUR} ORDER BY sum(v))
        FROM m GROUP BY 1, 2""",
    # A filter spliced into the text would break each of these.
    "or": f"SELECT {HOUR} AS b, sum(v) FROM m WHERE host = 'a' OR v > 100 GROUP BY 1",
    "keywords in strings and comments": f"""
        SELECT {HOUR} AS "GROUP BY", ' WHERE %s $1 ' AS "where", /* GROUP BY */
               count(*) FILTER (WHERE v > 5)
        FROM m AS "order by" GROUP BY 1; -- WHERE""",
}

WHOLLY_DIRTY = {
    "join": f"SELECT {HOUR} AS b, sum(v * weight) FROM m JOIN hosts USING (host) GROUP BY 1",
    "limit": f"{grouped_by(HOUR)} ORDER BY total DESC, b LIMIT 3",
    "window": f"SELECT {HOUR} AS b, sum(sum(v)) OVER (ORDER BY {HOUR}) FROM m GROUP BY 1",
    "now": f"SELECT {HOUR} AS b, sum(v) FROM m WHERE at < now() GROUP BY 1",
    "current_date": f"SELECT {HOUR} AS b, sum(v) FROM m WHERE at < current_date GROUP BY 1",
    "subquery": f"SELECT {HOUR} AS b, sum(v) - (SELECT max(v) FROM m) AS gap FROM m GROUP BY 1",
    "grand total": f"SELECT {HOUR} AS b, sum(v) FROM m GROUP BY ROLLUP (1)",
    "distinct on": f"""SELECT DISTINCT ON (host) {HOUR} AS b, host, sum(v) FROM m
                       GROUP BY 1, 2 ORDER BY host, b DESC""",
    "bucket of an expression": grouped_by("lakets.time_bucket('1 day', at + v * interval '1 h')"),
    "width from a column": grouped_by("lakets.time_bucket((abs(v) + 1) * interval '1 h', at)"),
    "no bucketing call": "SELECT host, max(at) AS b FROM m GROUP BY host",
    "no chronotable": "SELECT date_trunc('day', added) AS b, sum(weight) FROM hosts GROUP BY 1",
}

CHANGES = (
    # Around both of Berlin's clock changes, whose days have 23 and 25 hours.
    """INSERT INTO m SELECT day + n * interval '30 min', 'a', n
       FROM unnest('{2024-03-30 22:00,2024-10-26 21:00}'::timestamptz[]) day,
            generate_series(0, 53) n""",
    "UPDATE m SET v = v + 1000 WHERE at IN ('2024-03-01 00:00', '2024-03-03 23:30')",
    "DELETE FROM m WHERE at >= '2024-03-02 05:00' AND at < '2024-03-02 07:30'",
    "UPDATE hosts SET weight = weight + 1",
)
# Each dirties a bucket whose other rows are already stored.
LATER_CHANGES = "UPDATE m SET v = 5000 WHERE at IN ('2024-03-31 21:30', '2024-10-27 00:30')"


@pytest.fixture(scope="module")
def loaded(module_twin):
    readings = Readings(module_twin, cold=[1, 2])
    readings.execute(
        "CREATE TABLE hosts (host text, weight int, added timestamptz)",
        "INSERT INTO hosts VALUES ('a', 2, '2020-01-01'), ('b', 3, '2020-01-02')",
    )
    return readings


@pytest.fixture
def readings(loaded):
    with loaded.twin.rolled_back():
        yield loaded


@pytest.mark.parametrize("kind", INCREMENTAL | WHOLLY_DIRTY)
def test_rollup_equals_its_query(readings, kind):
    query, incremental = (INCREMENTAL | WHOLLY_DIRTY)[kind], kind in INCREMENTAL
    with notices(readings.db) as said:
        readings.add_rollup("r", query)
    assert readings.registered("r", "predicate_injection, query_text") == (incremental, query)
    assert len(said) == (0 if incremental else 1), said
    readings.check_stored("r")
    readings.execute(*CHANGES)
    readings.check_rollup("r")
    readings.execute(LATER_CHANGES)
    readings.check_rollup("r")


@pytest.mark.parametrize(
    ("kind", "bucket"),
    [
        ("timestamp", "lakets.time_bucket('1 day', at)"),
        ("timestamp", "date_trunc('month', at)"),
        ("date", "lakets.time_bucket('7 days', at)"),
        ("date", "lakets.time_bucket('1 month', at)"),
    ],
)
def test_time_without_a_zone_is_logged_as_utc(readings, kind, bucket):
    readings.execute(
        "SET LOCAL TimeZone = 'Pacific/Auckland'",
        f"CREATE TABLE plain AS SELECT (at AT TIME ZONE 'UTC')::{kind} AS at, v FROM m",
    )
    readings.db.execute("SELECT lakets.create_chronotable('plain', 'at')")
    readings.add_rollup("r", f"SELECT {bucket} AS b, sum(v) FROM plain GROUP BY 1")
    readings.execute("INSERT INTO plain VALUES ('2024-06-01', 1)")  # a Saturday
    assert readings.dirty("r") == ["06-01 00"]
    readings.execute("DELETE FROM plain WHERE v % 7 = 0")
    readings.check_rollup("r")


@pytest.mark.parametrize(
    ("query", "column", "width"),
    [
        (INCREMENTAL["bucket last"], "b", "01:00:00"),
        (INCREMENTAL["months"], "b", "1 mon"),
        (INCREMENTAL["date_trunc"], "b", "7 days"),
        ("SELECT host, min(at) AS lo, max(at) AS hi FROM m GROUP BY 1", "lo", "00:05:00"),
    ],
)
def test_bucket_column_and_width_come_from_the_query(readings, query, column, width):
    readings.db.execute(f"SELECT lakets.create_rollup('r', {quote(query)}, '5 min')")
    assert readings.registered("r", "bucket_column, bucket_interval::text") == (column, width)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT host, sum(v) FROM m GROUP BY 1",
        f"{HOURLY}; DELETE FROM m",
        "DELETE FROM m RETURNING at",
        "WITH gone AS (DELETE FROM m RETURNING at) SELECT at FROM gone",
        "SELECT at INTO copied FROM m",
        "SELECT at FROM m FOR UPDATE",
        "",
    ],
)
def test_query_must_be_one_read_only_select_with_a_time(readings, query):
    assert_fails(readings.db, f"SELECT lakets.create_rollup('r', {quote(query)})", "22023")


def test_names_are_fixed_at_creation(readings):
    readings.add_rollup("r", HOURLY)
    readings.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1)")
    readings.db.execute(
        """CREATE SCHEMA other; CREATE TABLE other.m (LIKE m); CREATE TEMP TABLE m (LIKE m);
           SET LOCAL search_path = other, public"""
    )
    readings.check_rollup("r")


def test_rollup_follows_renames(readings):
    readings.add_rollup("r", HOURLY)
    readings.db.execute(
        """ALTER TABLE m RENAME v TO w; ALTER TABLE m RENAME at TO moment;
           ALTER TABLE m RENAME TO renamed; ALTER TABLE renamed SET SCHEMA lake"""
    )
    readings.db.execute("INSERT INTO lake.renamed VALUES ('2024-03-01 05:10', 'a', 1)")
    readings.heap.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 1)")
    assert readings.dirty("r") == ["03-01 05"]
    readings.check_rollup("r")
    assert readings.registered("r", "source_time_column") == ("moment",)


@pytest.mark.parametrize("change", ["DROP v", "ALTER v TYPE bigint"])
def test_column_in_use_is_kept(readings, change):
    readings.db.execute(f"SELECT lakets.create_rollup('r', {quote(HOURLY)})")
    outcome = assert_fails(readings.db, f"ALTER TABLE m {change}")
    assert outcome.sqlstate in ("2BP01", "0A000")
