"""Subqueries that meet the outer row by each pair of comparisons, over columns with NULLs.

DuckDB 1.5.1 rewrites some of these into wrong joins, unless Tarn steers it clear.
"""

import itertools

import pytest

from tests.support.pushed import check_in_engine

COMPARISONS = ("=", "<", "<>", "IS DISTINCT FROM")


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.execute(
        """CREATE TABLE t AS SELECT g AS id, nullif(g % 4, 0) AS x, nullif(g % 7, 0) AS y
           FROM generate_series(1, 28) g""",
        "CREATE TABLE u AS SELECT * FROM t WHERE id % 5 = 0",
    )
    module_twin.lake.report_plans()
    return module_twin


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*), sum(id) FROM t WHERE EXISTS (SELECT FROM u WHERE {})",
        "SELECT count(*), sum(id) FROM t WHERE NOT EXISTS (SELECT FROM u WHERE {})",
        "SELECT id, EXISTS (SELECT FROM u WHERE {}) FROM t GROUP BY 1, 2",
    ],
)
def test_pairs_of_comparisons(twin, sql):
    for first, second in itertools.product(COMPARISONS, repeat=2):
        check_in_engine(twin, sql.format(f"u.x {first} t.x AND u.y {second} t.y"), "subquery")


@pytest.mark.parametrize(
    "rows",
    [
        "u WHERE u.x = t.x AND u.y <> ALL (ARRAY[t.y])",
        "u WHERE u.x = t.x AND NOT u.y = t.y",
        "(SELECT u.y AS own, t.y AS other FROM u WHERE u.x < t.x) s WHERE own <> other",
    ],
)
def test_other_ways_to_say_that_columns_differ(twin, rows):
    check_in_engine(twin, f"SELECT id, EXISTS (SELECT FROM {rows}) FROM t GROUP BY 1, 2")
