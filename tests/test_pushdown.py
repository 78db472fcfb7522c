"""What the engine runs, from where, and what EXPLAIN says about it."""

import pytest

from tests.support.twin import assert_fails

BY_SHOP = "SELECT shop, count(*) AS n, sum(amount) AS total FROM sale GROUP BY shop"


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.execute(
        """CREATE TABLE sale AS
           SELECT g AS id, nullif(g % 23, 0) AS shop, (g % 997 / 8.0)::numeric(8,2) AS amount,
                  date '2024-01-01' + g % 366 AS day
           FROM generate_series(1, 5000) g""",
        "INSERT INTO sale VALUES (0, 1, NULL, NULL)",
        "CREATE TABLE shop AS SELECT id, 'city ' || id % 4 AS city FROM generate_series(1, 30) id",
        "CREATE TABLE target USING heap AS SELECT id AS shop, id * 5 AS goal FROM shop",
        "ANALYZE sale, shop, target",
        "CREATE FUNCTION odd(int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN $1 % 2; END'",
    )
    return module_twin


@pytest.fixture(autouse=True)
def undo_changes(twin):
    yield
    twin.execute("ROLLBACK", "RESET plan_cache_mode", "DEALLOCATE ALL")
    twin.lake.execute("RESET tarn.pushdown")


@pytest.mark.parametrize(
    ("sql", "operations"),
    [
        (BY_SHOP, {"aggregate"}),
        ("SELECT avg(amount), avg(id) FROM sale WHERE day < '2024-03-01'", {"filter", "aggregate"}),
        ("SELECT shop FROM sale GROUP BY shop HAVING avg(amount) > 61.9", {"aggregate"}),
        ("SELECT DISTINCT shop FROM sale", {"distinct"}),
        ("SELECT s.id, city FROM sale s JOIN shop ON shop.id = s.shop", {"join"}),
        ("SELECT s.id, shop.id FROM sale s FULL JOIN shop ON shop.id = s.shop", {"join"}),
        (
            "SELECT id FROM shop WHERE NOT EXISTS (SELECT FROM sale WHERE shop = shop.id)",
            {"subquery"},
        ),
        ("SELECT id FROM shop WHERE id NOT IN (SELECT shop FROM sale WHERE id < 9)", {"subquery"}),
        (
            """SELECT count(*) FROM sale s
               WHERE id < 200
                 AND amount > (SELECT 0.2 * avg(amount) FROM sale WHERE shop = s.shop)""",
            {"subquery", "aggregate"},
        ),
        (
            "SELECT count(*) FROM (SELECT id FROM shop EXCEPT SELECT shop FROM sale) idle",
            {"set operation", "aggregate"},
        ),
        (f"WITH s AS ({BY_SHOP}) SELECT * FROM s WHERE n = (SELECT max(n) FROM s)", {"aggregate"}),
    ],
)
def test_operations_run_in_the_engine(twin, sql, operations):
    assert twin.check_pushed(sql).pushed >= operations


def test_top_n_runs_in_the_engine(twin):
    sql = "SELECT id, amount FROM sale ORDER BY amount DESC, id LIMIT 7 OFFSET 2"
    assert twin.check_pushed(sql, ordered=True).pushed >= {"sort", "limit"}


def test_comparison_with_avg_uses_its_rounded_value(twin):
    twin.execute(
        "BEGIN", "CREATE TABLE third (v numeric(4,2))", "INSERT INTO third VALUES (0), (0), (1)"
    )
    rounded = twin.heap.value("SELECT avg(v) FROM third")
    twin.check(f"SELECT count(*) FROM third HAVING avg(v) = {rounded}")
    twin.check("SELECT count(*) FROM third WHERE v > 3 * (SELECT avg(v) FROM third)")


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT shop, rank() OVER (ORDER BY total) FROM ({BY_SHOP}) s",
        f"SELECT DISTINCT ON (n) n, shop FROM ({BY_SHOP}) s ORDER BY n, shop",
        f"SELECT n, sum(total) FROM ({BY_SHOP}) s GROUP BY ROLLUP (n)",
        f"{BY_SHOP} UNION ALL SELECT 0, 0, 0",
        "SELECT to_char(sum(amount), 'FM999G999D00'), odd(shop) FROM sale GROUP BY shop",
    ],
)
def test_postgres_finishes_what_the_engine_began(twin, sql):
    twin.check(sql)
    assert "aggregate" in twin.lake.explain(sql).pushed


def test_heap_table_is_joined_in(twin):
    twin.execute("BEGIN", "INSERT INTO target VALUES (1, 0)")
    plan = twin.check_pushed(
        "SELECT goal, count(*) FROM sale JOIN target USING (shop) WHERE amount > goal GROUP BY 1"
    )
    (query,) = plan.lake_queries
    assert [child.get("Relation Name") for child in query["Plans"]] == ["target"]


def test_query_on_heap_tables_is_left_alone(twin):
    plan = twin.lake.explain("SELECT count(*) FROM target")
    assert plan.lake_queries == plan.lake_scans == []


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE plain SET ACCESS METHOD lake",
        "CREATE TABLE child () INHERITS (plain) USING lake; INSERT INTO child VALUES (2)",
    ],
)
def test_heap_table_that_another_backend_makes_a_lake_table_reaches_the_engine(twin, change):
    other = twin.connect("lake")
    other.execute("CREATE TABLE plain (a int) USING heap; INSERT INTO plain VALUES (1)")
    assert not twin.lake.explain("SELECT sum(a) FROM plain").ran_in_engine
    other.execute(change)
    assert twin.lake.explain("SELECT sum(a) FROM plain").ran_in_engine
    other.execute("DROP TABLE plain CASCADE")


def test_each_level_has_its_own_node(twin):
    sql = "SELECT count(*) FROM sale WHERE amount > 100"
    plans = {level: twin.lake.explain(sql) for level in twin.each_level()}
    nodes = {level: (len(p.lake_scans), len(p.lake_queries)) for level, p in plans.items()}
    assert nodes == {"off": (0, 0), "scan": (1, 0), "on": (0, 1)}
    assert "amount" in plans["scan"].lake_scans[0]["Engine Filter"]
    assert "Custom Scan (LakeQuery)" in "\n".join(twin.lake.column(f"EXPLAIN {sql}"))
    assert plans["on"].not_pushed == []


def test_explain_says_what_stayed_in_postgres(twin):
    sql = "SELECT count(*) FROM sale WHERE odd(id) AND amount > 100"
    twin.check(sql)
    assert any("odd" in reason for reason in twin.lake.explain(sql).not_pushed)


def test_value_that_the_engine_cannot_compute_falls_back(twin):
    twin.execute("BEGIN", "INSERT INTO sale VALUES (-1, 1, 'NaN', NULL)")
    twin.check(BY_SHOP)
    assert twin.lake.explain(BY_SHOP).fallbacks


@pytest.mark.parametrize(
    ("sql", "sqlstate"),
    [
        ("SELECT sum(1 / (id - 4000)) FROM sale", "22012"),
        ("SELECT max(id * 1000000) FROM sale", "22003"),
        ("SELECT id FROM shop WHERE id = (SELECT shop FROM sale WHERE shop = shop.id)", "21000"),
    ],
)
def test_errors_are_those_of_postgres(twin, sql, sqlstate):
    for _ in twin.each_level():
        twin.fails(sql, sqlstate)


@pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
def test_prepared_statement_sees_new_parameters_and_new_files(twin, mode):
    twin.execute(
        f"SET plan_cache_mode = {mode}",
        "PREPARE total(int, date) AS SELECT count(*), sum(amount) FROM sale"
        " WHERE shop = $1 AND day >= $2",
        "BEGIN",
    )
    for arguments in ("1, '2024-06-01'", "2, '-infinity'", "NULL, '2024-01-01'"):
        twin.execute(f"EXECUTE total({arguments})", "INSERT INTO sale TABLE sale")
    assert twin.lake.explain("EXECUTE total(3, '2024-02-01')").ran_in_engine


def test_cursors_interleave_and_scroll(twin):
    twin.execute(
        "BEGIN",
        "DECLARE forward NO SCROLL CURSOR FOR SELECT id, amount FROM sale ORDER BY id",
        f"DECLARE scroll SCROLL CURSOR FOR {BY_SHOP} ORDER BY shop",
    )
    for fetch in ("3 forward", "LAST scroll", "3000 forward", "BACKWARD 5 scroll", "ALL forward"):
        assert twin.execute(f"FETCH {fetch}").rows
        twin.check_pushed(BY_SHOP)


def test_plpgsql_variables_and_nested_queries(twin):
    twin.execute(
        "BEGIN",
        f"""CREATE FUNCTION above_mean() RETURNS TABLE (k int, above bigint) LANGUAGE plpgsql AS $$
            DECLARE s record;
            BEGIN
              FOR s IN {BY_SHOP} LOOP
                RETURN QUERY SELECT s.shop, count(*) FROM sale
                             WHERE shop = s.shop AND amount * s.n > s.total;
              END LOOP;
            END $$""",
    )
    twin.check("SELECT * FROM above_mean()")


def test_subquery_is_run_again_for_each_outer_row(twin):
    twin.check(
        "SELECT g, (SELECT sum(amount) FROM sale WHERE shop = g) FROM generate_series(0, 9) g"
    )
    twin.check(
        """SELECT g, top.id FROM generate_series(1, 5) g,
           LATERAL (SELECT id FROM sale WHERE shop = g ORDER BY amount, id LIMIT 2) top"""
    )


def test_view(twin):
    twin.execute("BEGIN", f"CREATE VIEW totals AS {BY_SHOP}")
    twin.check_pushed("SELECT city, sum(total) FROM totals JOIN shop ON id = shop GROUP BY 1")


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("INSERT INTO lake_copy", "lake_copy"),
        ("INSERT INTO heap_copy", "heap_copy"),
        ("CREATE TABLE made AS", "made"),
        ("CREATE MATERIALIZED VIEW made AS", "made"),
    ],
)
def test_writing_statement_reads_through_the_engine(twin, command, written):
    twin.execute(
        "BEGIN",
        f"CREATE TABLE lake_copy AS {BY_SHOP} WITH NO DATA",
        "CREATE TABLE heap_copy (LIKE lake_copy) USING heap",
    )
    twin.heap.execute(f"{command} {BY_SHOP}")
    assert twin.lake.explain(f"{command} {BY_SHOP}").ran_in_engine
    twin.check(f"TABLE {written}")


@pytest.mark.parametrize(
    "setting", ["pushdown = maybe", "inline_rows = -1", "write_buffer = '1kB'"]
)
def test_bad_setting_is_rejected(twin, setting):
    assert_fails(twin.lake, f"SET tarn.{setting}", "22023")
