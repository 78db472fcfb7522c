"""Queries that DuckDB 1.5.1 answers wrongly, unless Tarn steers it clear of the fault."""

import pytest

from tests.support.cache import prewarm
from tests.support.pushed import check_in_engine


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.use_layout("one file")
    module_twin.execute(
        """CREATE TABLE t AS SELECT g AS id, g % 3 AS k, g % 5 - 2 AS v, g + 1 AS next
           FROM generate_series(1, 12) g""",
        "CREATE TABLE u AS SELECT g AS id, 'r' || g AS r FROM generate_series(1, 6) g",
        "CREATE TABLE long AS SELECT generate_series(1, 50000) AS id",
    )
    for table in ("t", "u", "long"):
        prewarm(module_twin.lake, table)
    module_twin.lake.set("tarn.direct_rows", 0)
    module_twin.lake.report_plans()
    return module_twin


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT DISTINCT ON (k) k, id FROM t ORDER BY k, nullif(v * 1.5, 0)",
        """SELECT count(*) FROM (SELECT row_number() OVER (ORDER BY id) r FROM t WHERE v * v = 3) x
           WHERE r <= 1""",
    ],
)
def test_first_rows_of_a_window(twin, sql):
    check_in_engine(twin, sql)


def test_frame_of_rows_without_an_order(twin):
    check_in_engine(
        twin, "SELECT k, count(*) OVER (PARTITION BY k ROWS UNBOUNDED PRECEDING) FROM t"
    )


@pytest.mark.parametrize(
    "rows",
    ["long ORDER BY id OFFSET 20000", "(SELECT id FROM long ORDER BY id DESC) s OFFSET 100"],
)
def test_offset_without_a_limit(twin, rows):
    check_in_engine(twin, f"SELECT count(*), sum(id) FROM (SELECT id FROM {rows}) x")


def test_equal_joins_that_read_a_table_twice(twin):
    joins = "t LEFT JOIN u x ON x.id = t.id LEFT JOIN u y ON y.id = t.next"
    for left, right in (("t.next", "x.id"), ("x.r", "y.r, x.r"), ("x.r, y.id", "t.k")):
        rows = f"SELECT concat({left}) FROM {joins} UNION ALL SELECT concat({right}) FROM {joins}"
        check_in_engine(twin, f"SELECT v, count(*) FROM ({rows}) z (v) GROUP BY v")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT t.id, x.* FROM t, LATERAL (SELECT id FROM u UNION {}) x",
        "SELECT id, (SELECT max(u.id) FROM u, ({}) x) FROM t",
        "SELECT id, (SELECT count(*) FROM ({}) x) FROM t",
        "SELECT id FROM t WHERE EXISTS (SELECT id FROM u WHERE id = 2 * k UNION ALL {})",
    ],
)
def test_correlated_total_of_no_rows(twin, sql):
    check_in_engine(twin, sql.format("SELECT min(id) FROM u WHERE id < t.k"))


def test_filter_on_a_real_that_was_widened(twin):
    twin.execute(
        "CREATE TABLE w (r real); INSERT INTO w VALUES (0.1), (0.7)",
        "ALTER TABLE w ALTER r TYPE double precision",
        "INSERT INTO w VALUES (0.1), (0.7)",
    )
    for condition in ("r > 0.1", "r = 0.7", "r < 0.7", "r <> 0.1"):
        twin.check(f"SELECT r, count(*) FROM w WHERE {condition} GROUP BY r")


@pytest.mark.parametrize("sets", ["CUBE (word, x)", "GROUPING SETS ((), (x), (word))", "word"])
@pytest.mark.parametrize(
    "call",
    [
        'min(word COLLATE "und-x-icu"), max(word COLLATE "und-x-icu")',
        "var_pop(x), var_pop(x) FILTER (WHERE long.id % 9 = 0)",
        "corr(x, x), covar_pop(x, x), covar_pop(x, long.id)",
        'count(x), sum(x), min(word COLLATE "C"), percentile_disc(0.5) WITHIN GROUP (ORDER BY x)',
    ],
)
def test_aggregate_of_a_key_that_an_outer_join_made_null(twin, call, sets):
    one = "(SELECT id, r AS word, CAST(id AS float8) AS x FROM u WHERE id = 1) one"
    for rows in (
        f"{one} RIGHT JOIN long ON long.id = one.id",
        f"(SELECT one.* FROM {one}, long WHERE long.id < 999) one"
        " FULL JOIN (SELECT id FROM long WHERE id < 99) long ON long.id = one.id",
    ):
        check_in_engine(twin, f"SELECT {call} FROM {rows} GROUP BY {sets}")
