"""The engine is given constants ahead of time. That must not fail a query that heap answers."""

import pytest


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.use_layout("one file")
    module_twin.execute(
        """CREATE TABLE t AS
           SELECT g AS id, g % 7 AS a, 's' || g AS s, now() - g * interval '1 day 1 hour' AS at
           FROM generate_series(1, 60) g""",
        "CREATE TABLE nothing (a int)",
        "CREATE TABLE h USING heap AS SELECT generate_series(0, 5) AS k",
    )
    return module_twin


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM t WHERE id > 0 OR a = (SELECT k FROM h)",
        "SELECT k, (SELECT string_agg(s, '' ORDER BY s) FROM t WHERE k = 0 OR a = 10 / k) FROM h",
        "SELECT sum(a + current_setting('no.such')::int) FROM nothing",
        "SELECT count(*) FROM t WHERE 0 <> 0 AND a = 10 / 0",
        "SELECT count(*) FROM t JOIN h ON '' <> '' AND a = ''::text::int",
        "SELECT count('x'), count('zzzzzzz') FROM t",
        f"SELECT sum({' + '.join(['a'] * 900)}) FROM t",
    ],
    ids=lambda sql: sql[:70],
)
def test_query_answers(twin, sql):
    twin.check(sql)


def test_optional_parameter_of_a_generic_plan(twin):
    twin.execute("SET plan_cache_mode = force_generic_plan")
    for _ in twin.each_level():
        twin.execute(
            "PREPARE some_or_all(text) AS SELECT count(*) FROM t WHERE $1 = '' OR a = $1::int",
            "EXECUTE some_or_all('')",
            "EXECUTE some_or_all('3')",
        )
        twin.fails("EXECUTE some_or_all('three')", "22P02")
        twin.execute("DEALLOCATE some_or_all")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(CASE WHEN a = 0 THEN 0 WHEN at > now() - interval '7 days' THEN 1 END) FROM t",
        "SELECT count(*) FROM t JOIN unnest(ARRAY(SELECT k FROM h)) g ON g = a",
        "SELECT a FROM t UNION SELECT k + 5 FROM h ORDER BY 1 DESC LIMIT 8",
        "WITH c AS (TABLE t) SELECT id FROM c EXCEPT SELECT a FROM c",
    ],
)
def test_query_still_runs_in_the_engine(twin, sql):
    twin.check_pushed(sql)


@pytest.mark.parametrize(
    "condition", ["s LIKE '%a%_b'", "length(replace(s, 's', repeat('y', 9999))) > 0"]
)
def test_work_that_the_engine_cannot_bound_stays_in_postgresql(twin, condition):
    sql = f"SELECT count(*) FROM t WHERE {condition}"
    twin.check(sql)
    assert not twin.lake.explain(sql).ran_in_engine
