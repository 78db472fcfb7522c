"""Windows, grouping sets, DISTINCT ON, LATERAL and rarer aggregates run in the engine."""

import pytest

from tests.support.pushed import check_finished_by_postgres, check_in_engine, compared_plan
from tests.support.twin import difference


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.use_layout("one file")
    module_twin.execute(
        "SET TimeZone = 'America/New_York'",
        """CREATE TABLE sale AS
           SELECT g AS id, nullif(g % 7, 0) AS shop, 'item ' || g % 5 AS item,
                  nullif(g * 37 % 101 / 8.0, 5)::numeric(8,2) AS amount,
                  round(g % 13 / 4.0, g % 3) AS loose, (g % 5 - 2) * 0::float8 AS zero,
                  (g % 11)::float8 AS ratio, date '2024-03-01' + g / 9 AS day,
                  timestamptz '2024-03-08 00:00Z' + g * g * interval '7 s' AS at
           FROM generate_series(1, 300) g""",
        "CREATE TABLE shop AS SELECT id, 'city ' || id % 3 AS city FROM generate_series(1, 9) id",
        "CREATE TABLE city AS SELECT DISTINCT city AS name, right(city, 1)::int AS id FROM shop",
        "ANALYZE sale, shop, city",
        "CREATE FUNCTION half(int) RETURNS int LANGUAGE plpgsql IMMUTABLE"
        " AS 'BEGIN RETURN $1 / 2; END'",
    )
    module_twin.lake.report_plans()
    return module_twin


RANKINGS = "rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w"
OTHER_ROWS = (
    "row_number() OVER w, ntile(4) OVER w, lag(amount) OVER w, lead(item, 2) OVER w,"
    " lag(loose, 3, 0.12345) OVER w, lead(shop, 0, id) OVER w, lag(zero, 1, 1) OVER w"
)
IN_FRAME = "first_value(loose) OVER w, last_value(item) OVER w, nth_value(amount, 2) OVER w"
TOTALS = (
    "count(*) OVER w, count(amount) FILTER (WHERE id % 2 = 0) OVER w, sum(amount) OVER w,"
    " sum(loose) OVER w, avg(shop) OVER w, min(item) OVER w, max(day) OVER w,"
    " bool_or(shop = 1) OVER w, sum(ratio) OVER w"
)


@pytest.mark.parametrize(
    ("calls", "window"),
    [
        (RANKINGS, "ORDER BY amount DESC"),
        (RANKINGS, "PARTITION BY zero ORDER BY loose NULLS FIRST, zero"),
        (RANKINGS, "PARTITION BY item ORDER BY at - timestamptz '2024-03-11 00:00Z' DESC"),
        (OTHER_ROWS, "PARTITION BY shop ORDER BY amount, id DESC"),
        (IN_FRAME, "PARTITION BY item ORDER BY id"),
        (IN_FRAME, "ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING"),
        (IN_FRAME, "ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW"),
        (TOTALS, ""),
        (TOTALS, "PARTITION BY loose"),
        (TOTALS, "PARTITION BY item ORDER BY shop DESC"),
        (TOTALS, "ORDER BY id ROWS 5 PRECEDING"),
        (TOTALS, "ORDER BY id ROWS BETWEEN 4 PRECEDING AND 2 PRECEDING"),
        (TOTALS, "ORDER BY shop RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING EXCLUDE TIES"),
        (TOTALS, "ORDER BY shop DESC NULLS LAST RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"),
        (TOTALS, "ORDER BY shop RANGE BETWEEN 0 FOLLOWING AND 1 FOLLOWING"),
        (TOTALS, "ORDER BY day RANGE '6 days 12 hours' PRECEDING"),
        (TOTALS, "PARTITION BY item ORDER BY at DESC RANGE '30 hours' PRECEDING"),
        (TOTALS, "ORDER BY amount GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE GROUP"),
        ("stddev(amount) OVER w, var_pop(shop) OVER w", "ORDER BY id ROWS 3 PRECEDING"),
    ],
    ids=lambda text: text[:30],
)
def test_window_functions(twin, calls, window):
    check_in_engine(twin, f"SELECT id, zero, {calls} FROM sale WINDOW w AS ({window})", "window")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT shop, sum(amount) / sum(sum(amount)) OVER (), rank() OVER (ORDER BY count(*), shop)"
        " FROM sale GROUP BY shop HAVING count(*) > 1",
        "SELECT DISTINCT item, max(amount) OVER (PARTITION BY item) FROM sale",
        "SELECT id FROM sale ORDER BY sum(amount) OVER (PARTITION BY day), id LIMIT 12",
        "SELECT city, r, sale.id FROM shop JOIN (SELECT *, row_number() OVER"
        " (PARTITION BY shop ORDER BY amount DESC NULLS LAST, id) r FROM sale) sale"
        " ON shop = shop.id WHERE r <= 2",
        "SELECT * FROM (SELECT id, count(*) OVER (PARTITION BY shop) FROM sale) s WHERE id > 295",
        "SELECT id, (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY amount) r FROM sale"
        " WHERE shop = shop.id) s) FROM shop",
        "SELECT item, grouping(item), rank() OVER (PARTITION BY grouping(item) ORDER BY sum(id))"
        " FROM sale GROUP BY ROLLUP (item)",
    ],
    ids=lambda sql: sql[7:50],
)
def test_windows_among_other_clauses(twin, sql):
    check_in_engine(twin, sql, "window")


@pytest.mark.parametrize(
    "call",
    [
        "count(*) OVER (ORDER BY at RANGE '1 day' PRECEDING)",  # one day has 23 hours
        "count(*) OVER (ORDER BY day RANGE '1 month' PRECEDING)",
        "lag(city, shop) OVER (ORDER BY sale.id)",
        "count(*) OVER (ORDER BY sale.id ROWS BETWEEN 2 PRECEDING AND 4 PRECEDING)",
        "lag(city, -1) OVER (ORDER BY sale.id)",
        "stddev(ratio) OVER (PARTITION BY ratio)",
        "string_agg(city, '') OVER (ORDER BY sale.id ROWS 1 PRECEDING)",
    ],
)
def test_other_windows_are_computed_on_the_engines_join(twin, call):
    sql = f"SELECT sale.id, {call} FROM sale JOIN shop ON shop.id = shop"
    check_finished_by_postgres(twin, sql, "join")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, row_number() OVER () FROM (SELECT id FROM sale ORDER BY amount, id) s",
        "SELECT DISTINCT ON (item) id FROM (SELECT * FROM sale ORDER BY item, id DESC) s",
    ],
)
def test_order_of_a_subquery_still_reaches_what_relies_on_it(twin, sql):
    check_finished_by_postgres(twin, sql, "sort")


@pytest.mark.parametrize("limit", ["", "LIMIT 5"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT shop.id, string_agg(s.id::text, ' '), array_agg(s.id) FROM {} GROUP BY 1",
        "SELECT key, json_agg(id) FROM (SELECT shop.id AS key, s.id FROM {}) j GROUP BY 1",
        "SELECT ARRAY(SELECT s.id FROM {} WHERE shop.id = 3)",
        "SELECT s.id, row_number() OVER () FROM {} WHERE shop.id = 3",
    ],
)
def test_order_of_a_lateral_subquery_still_reaches_what_relies_on_it(twin, sql, limit):
    sorted_sales = f"SELECT id FROM sale WHERE sale.shop = shop.id ORDER BY amount, id {limit}"
    twin.check(sql.format(f"shop, LATERAL ({sorted_sales}) s"))


@pytest.mark.parametrize(
    ("call", "sqlstate"),
    [
        ("ntile(0) OVER (ORDER BY id)", "22014"),
        ("nth_value(id, 0) OVER (ORDER BY id)", "22016"),
        ("sum(id) OVER (ORDER BY id ROWS -1 PRECEDING)", "22013"),
        ("sum(id) OVER (ORDER BY id RANGE NULL PRECEDING)", "22004"),
        ("sum(id) OVER (ORDER BY day RANGE '-1 day' PRECEDING)", "22013"),
    ],
)
def test_bad_window_arguments_fail_as_on_heap(twin, call, sqlstate):
    twin.fails(f"SELECT {call} FROM sale", sqlstate)


@pytest.mark.parametrize(
    "rest",
    [
        "GROUP BY ROLLUP (shop, item)",
        "GROUP BY CUBE (item, shop) HAVING shop IS NULL OR grouping(item) = 1",
        "GROUP BY GROUPING SETS (shop, shop, (), (), (item, shop))",
        "GROUP BY DISTINCT ROLLUP (shop, item), ROLLUP (shop)",
        "GROUP BY shop, ROLLUP (item, item::varchar) HAVING shop = 2",
        "GROUP BY shop, item",
        "WHERE id < 0 GROUP BY ROLLUP ((shop, item))",
        "GROUP BY CUBE (shop, item) ORDER BY 4 DESC, 1, 2, 3 LIMIT 5",
    ],
)
def test_grouping_sets(twin, rest):
    totals = "count(*), count(DISTINCT day), avg(amount), sum(loose), max(item)"
    sql = f"SELECT shop, upper(item), grouping(item, shop), {totals} FROM sale {rest}"
    check_in_engine(twin, sql, "aggregate")


def test_constant_key_of_grouping_sets_stays_in_postgres(twin):
    check_finished_by_postgres(twin, "SELECT 2.5::float8 + 0 FROM sale GROUP BY CUBE (2.5::float8)")


def test_filter_on_grouping_sets_leaves_their_totals_alone(twin):
    rollup = "SELECT shop, item, count(*) FROM sale GROUP BY ROLLUP (item, shop)"
    check_in_engine(twin, f"SELECT * FROM ({rollup}) s WHERE shop IS NULL", "aggregate")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT DISTINCT ON (shop) * FROM sale ORDER BY shop DESC, amount DESC, id",
        "SELECT DISTINCT ON (zero, loose) half(id), zero, loose FROM sale ORDER BY 3, 2, id DESC",
        "SELECT DISTINCT ON (day) id FROM sale ORDER BY day, amount DESC, id LIMIT 4 OFFSET 1",
        "SELECT DISTINCT ON (shop) shop, item FROM sale GROUP BY 1, 2 ORDER BY 1, sum(id), 2",
        "SELECT city, last.id FROM shop JOIN (SELECT DISTINCT ON (shop) * FROM sale"
        " ORDER BY shop, at DESC) last ON shop = shop.id WHERE last.id < 299 ORDER BY 2",
    ],
    ids=lambda sql: sql[7:50],
)
def test_distinct_on(twin, sql):
    plan = check_in_engine(twin, sql, "distinct", ordered=True)
    assert not plan.not_pushed


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT DISTINCT count(*) FROM sale GROUP BY shop",
        "SELECT DISTINCT shop, first_value(item) OVER (PARTITION BY shop ORDER BY id) FROM sale",
    ],
)
def test_distinct_over_keys_that_are_not_shown(twin, sql):
    check_in_engine(twin, sql, "distinct")


def test_fetch_first_with_ties(twin):
    sql = "SELECT id FROM sale ORDER BY shop DESC, zero OFFSET 42 FETCH FIRST 50 ROWS WITH TIES"
    check_in_engine(twin, sql, "sort")


@pytest.mark.parametrize(
    "lateral",
    [
        ", LATERAL (SELECT id, amount FROM sale WHERE shop = s.id ORDER BY 2, 1 LIMIT 2) x",
        ", LATERAL (SELECT count(*), sum(amount) FROM sale WHERE shop = s.id) x",
        "LEFT JOIN LATERAL (SELECT 1, id FROM sale WHERE shop = s.id ORDER BY 2 LIMIT 1) x ON true",
        "JOIN LATERAL (SELECT item, max(id) FROM sale WHERE shop < s.id GROUP BY 1) x ON max > 295",
        ", LATERAL (SELECT s.id * 2 AS twice) x WHERE twice > 4",
    ],
    ids=lambda sql: sql[:50],
)
def test_lateral_subqueries(twin, lateral):
    check_in_engine(twin, f"SELECT s.id, x.* FROM shop s {lateral}", "join")


@pytest.mark.parametrize(
    "calls",
    [
        "stddev(amount), variance(amount), stddev_pop(id), var_samp(loose)",
        "mode() WITHIN GROUP (ORDER BY item), mode() WITHIN GROUP (ORDER BY amount)",
        "string_agg(item, ', ' ORDER BY amount DESC, id), string_agg(DISTINCT item, '')",
        "array_agg(shop ORDER BY id DESC), array_agg(DISTINCT shop) FILTER (WHERE id < 20)",
        "string_agg(nullif(item, item), '' ORDER BY id), array_agg(DISTINCT day ORDER BY day DESC)",
        "avg(at - timestamptz '2024-03-10 00:00Z'), sum(at - timestamptz '2024-03-10 00:00Z')",
        "round(corr(ratio, id) * 1e9), round(stddev(ratio) * 1e9), round(regr_r2(id, shop) * 1e9)",
    ],
    ids=lambda sql: sql[:50],
)
def test_aggregates(twin, calls):
    for rest in ("GROUP BY day", "", "WHERE id < 0"):
        check_in_engine(twin, f"SELECT {calls} FROM sale {rest}", "aggregate")


@pytest.mark.parametrize("term", ["1e200", "'Infinity'", "'NaN'", "1e-200"])
@pytest.mark.parametrize("call", ["stddev({})", "corr({}, id)", "regr_r2(id, {})"])
def test_statistics_of_extreme_floats(twin, call, term):
    sql = f"SELECT {call.format(f'id * {term}::float8')} FROM sale WHERE id < 3"
    assert difference(twin.lake.attempt(sql), twin.heap.attempt(sql)) is None


def test_variance_beyond_the_engines_digits_falls_back(twin):
    check_finished_by_postgres(twin, "SELECT variance(id * 1e17), stddev(id * 1e7) FROM sale")


JOINED = "sale JOIN shop ON shop.id = shop"


@pytest.mark.parametrize(
    ("sql", "joins_in_postgres"),
    [
        (f"SELECT city, count(*) FROM {JOINED} WHERE half(sale.id) > 9 GROUP BY 1", 0),
        (f"SELECT half(shop), sum(half(sale.id)) FROM {JOINED} GROUP BY 1", 0),
        (f"SELECT count(*) FROM {JOINED} AND half(sale.id + shop.id) > 9", 0),
        ("SELECT count(*) FROM sale, shop s WHERE s.id = shop AND half(sale.id) > s.id", 0),
        (f"SELECT name FROM {JOINED} AND half(shop) = 1 LEFT JOIN city ON city.id = shop.id", 0),
        (f"SELECT name, sum(amount) FROM {JOINED} JOIN city ON city.id = half(shop) GROUP BY 1", 1),
        (
            "SELECT name, (SELECT item || city) FROM sale, city, shop"
            " WHERE half(shop) = city.id AND shop.id = shop AND amount > 9",
            1,
        ),
        (
            f"SELECT sale.*, name FROM {JOINED} LEFT JOIN city ON half(city.id + shop) = 2"
            " WHERE amount > 9 AND name IS DISTINCT FROM city",
            1,
        ),
        (f"SELECT city, n, count(*) FROM {JOINED}, generate_series(1, shop) n GROUP BY 1, 2", 1),
    ],
    ids=lambda value: str(value)[-50:],
)
def test_unsupported_expression_leaves_the_joins_under_it_in_the_engine(
    twin, sql, joins_in_postgres
):
    plan = compared_plan(twin, sql)
    assert "join" in plan.pushed
    assert sum("Join Type" in node for node in plan.nodes) == joins_in_postgres


@pytest.mark.parametrize(
    "tables",
    [
        "sale s JOIN shop ON half(s.id) = shop.id AND s.id > shop.id",
        "sale s, shop WHERE half(s.id) < shop.id",
        "sale s LEFT JOIN (shop JOIN city ON city = name AND half(shop.id) > 1) ON shop.id = shop",
        "sale s FULL JOIN shop USING (id) JOIN generate_series(0, 3) g ON half(id) = g",
    ],
)
def test_condition_that_cannot_wait_for_the_join_keeps_it_in_postgres(twin, tables):
    plan = compared_plan(twin, f"SELECT s.id, shop.id FROM {tables}")
    assert "join" not in plan.pushed


@pytest.mark.parametrize(
    "joined", ["sale JOIN w ON w.id = shop", f"{JOINED} AND sale.id IN (SELECT id FROM w)"]
)
def test_join_that_reads_a_with_query_is_not_moved_away_from_it(twin, joined):
    last = "JOIN city ON city.id = half(shop)"
    compared_plan(twin, f"WITH w AS (TABLE shop) SELECT sale.id, name FROM {joined} {last}")
