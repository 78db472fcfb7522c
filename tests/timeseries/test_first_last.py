"""first and last in PostgreSQL's executor, against sorted arrays."""

import pytest

from tests.timeseries.helpers import refused

BOTH = "lakets.first(v, t), lakets.last(v, t)"
SORTED = "(array_agg(v ORDER BY t))[1], (array_agg(v ORDER BY t DESC))[1]"


@pytest.mark.parametrize(
    "time",
    [
        "k",
        "k / 7.0",
        "CASE k WHEN 5 THEN 'NaN' ELSE k::float8 END",
        "md5(k::text)",
        '(chr(65 + k % 2 * 32 + k % 26) || k) COLLATE "en-x-icu"',
        "md5(k::text)::uuid",
        "k * interval '1 day' - k % 3 * interval '1 month 1 second'",
        "ARRAY[k % 3, k]",
        "ROW(k % 3, k::text)",
    ],
)
def test_any_sortable_type_orders(db, time):
    rows = f"""(SELECT n % 3 AS g, repeat('v', n) AS v, {time} AS t
                FROM generate_series(1, 100) n, LATERAL (SELECT n * 37 % 101 AS k))"""
    found, expected = (
        db.rows(f"SELECT {outputs} FROM {rows} GROUP BY g ORDER BY g") for outputs in (BOTH, SORTED)
    )
    assert found == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("SELECT 1, 1 WHERE false", (None, None)),
        ("VALUES (1, NULL::int)", (None, None)),
        ("VALUES (1, NULL), (2, 5), (3, NULL)", (2, 2)),
        ("VALUES (2, 2), (NULL, 1), (NULL, 3)", (None, None)),
        ("VALUES (NULL, 2), (1, 1), (3, 3)", (1, 3)),
    ],
)
def test_null_times_are_skipped_and_null_values_are_not(db, rows, expected):
    assert db.rows(f"SELECT {BOTH} FROM ({rows}) r(v, t)") == [expected]


def test_time_without_an_order_is_refused(db):
    refused(db, "SELECT lakets.first(n, point(n, n)) FROM generate_series(1, 2) n", "42883")


def test_moving_window(db):
    assert db.rows(
        """SELECT lakets.first(v, t) OVER w, lakets.last(v, t) OVER w
           FROM (VALUES (1, 'a', 5), (2, 'b', 1), (3, 'c', 9), (4, 'd', 7)) r(n, v, t)
           WINDOW w AS (ORDER BY n ROWS 1 PRECEDING)"""
    ) == [("a", "a"), ("b", "a"), ("b", "c"), ("d", "c")]


def test_parallel_query(db):
    db.execute(
        """CREATE TABLE r AS
           SELECT n % 3 AS g, 'v' || n AS v, (n * 37 % 5003)::numeric AS t
           FROM generate_series(1, 5000) n;
           INSERT INTO r VALUES (3, NULL, 1), (4, 'timeless', NULL)"""
    )
    expected = db.rows(f"SELECT {SORTED} FROM r WHERE g < 4 GROUP BY g ORDER BY g")
    db.execute(
        """ANALYZE r; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
           SET min_parallel_table_scan_size = 0"""
    )
    query = f"SELECT {BOTH} FROM r GROUP BY g ORDER BY g"
    assert any(node["Parallel Aware"] for node in db.explain(query, analyze=False).nodes)
    assert db.rows(query) == [*expected, (None, None)]
