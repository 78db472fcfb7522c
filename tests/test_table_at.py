"""metastore.table_at gives a table as it was, wherever a query can have a table."""

import pytest

from tests.support.history import (
    INVALID_PARAMETER,
    WRONG_OBJECT_TYPE,
    History,
    assert_same,
    table_at,
    time_of,
)
from tests.support.maintenance import insert
from tests.support.twin import assert_fails

TOTALS = "SELECT n, count(*), sum(id) FROM {} t GROUP BY n"


@pytest.fixture(scope="module")
def history(module_twin):
    """Two files, inlined rows and deletes, then a TRUNCATE."""
    history = History(module_twin, "id int, n int")
    history.first = history.commit(insert(1, 1500))
    history.second = history.commit(insert(1501, 3000))
    history.changed = history.commit("UPDATE t SET n = -1 WHERE id % 100 = 0", insert(0, 0))
    history.commit("DELETE FROM t WHERE n IN (-1, 3)")
    history.maintain("flush")
    history.maintain("compact")
    history.commit("TRUNCATE t", insert(7, 9))
    history.commit("CREATE INDEX ON t (id)", insert(10, 12))
    return history


@pytest.fixture
def twin(history):
    with history.twin.rolled_back() as twin:
        yield twin


def test_each_snapshot_has_the_rows_of_its_time(history):
    history.check_all()


def test_time_names_the_newest_snapshot_that_is_not_later(history):
    exactly = time_of(history.lake, history.second)
    history.check(history.second, TOTALS, exactly)
    history.check(history.first, TOTALS, f"{exactly} - interval '1 microsecond'")
    history.check(history.snapshots[-1], TOTALS, "now()")


def test_text_is_a_snapshot_or_a_time(history):
    history.check(history.first, TOTALS, f"'{history.first}'")
    history.check(history.first, TOTALS, f"({time_of(history.lake, history.first)})::text")


def test_aggregates_and_joins_run_in_the_engine(history):
    join = """SELECT a.n, b.n, count(*) FROM {} a JOIN {} b USING (id)
               LEFT JOIN t USING (id) WHERE t.id IS NULL GROUP BY 1, 2"""
    points = history.first, history.changed
    for query in (TOTALS, join):
        sql = query.format(*map(table_at, points))
        for _ in history.twin.each_level():
            assert_same(history.twin, sql, query.format(*map(history.copy, points)))
        plan = history.lake.explain(sql)
        assert plan.ran_in_engine, plan


def test_files_of_the_past_are_pruned(history):
    query = "SELECT * FROM {} t WHERE id = 2000"
    history.check(history.second, query)
    plan = history.lake.explain(query.format(table_at(history.second)))
    assert (plan.files_read, plan.files_pruned) == (1, 1)


def test_index_of_today_is_not_used_for_the_past(history, twin):
    twin.lake.execute("SET enable_seqscan = off")
    history.check(history.first, "SELECT * FROM {} t WHERE id IN (8, 500)")


@pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
def test_parameter_is_read_at_each_execution(history, twin, mode):
    twin.lake.set("plan_cache_mode", mode)
    for _ in twin.each_level():
        twin.lake.execute(f"PREPARE totals (bigint) AS {TOTALS.format(table_at('$1'))}")
        for snapshot in (history.first, history.changed, history.created):
            assert_same(twin, f"EXECUTE totals({snapshot})", TOTALS.format(history.copy(snapshot)))
        twin.lake.execute("DEALLOCATE totals")


def test_argument_may_be_a_subquery(history):
    newest = "SELECT max(snapshot_id) FROM metastore.snapshots"
    history.check(history.second, TOTALS, f"({newest} WHERE snapshot_id <= {history.second})")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT s, count(*), sum(n) FROM unnest({}) s, LATERAL {} t GROUP BY s",
        "SELECT s, (SELECT sum(n) FROM {1} t) FROM unnest({0}) s",
    ],
    ids=["lateral", "correlated"],
)
def test_argument_may_differ_from_row_to_row(history, query):
    points = f"ARRAY{history.snapshots}::bigint[]"
    for _ in history.twin.each_level():
        lake_sql = query.format(points, table_at("s"))
        assert_same(history.twin, lake_sql, query.format(points, history.copy("s")))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT a, b FROM {} AS renamed (a, b) WHERE a < 5",
        "SELECT t::text, to_jsonb(t) FROM {} t WHERE id < 5",
        "WITH old AS MATERIALIZED (SELECT * FROM {} t) SELECT count(*) FROM old WHERE n = 1",
        "SELECT * FROM t WHERE id IN (SELECT id FROM {} old)",
        "SELECT * FROM {} old EXCEPT TABLE t",
        "SELECT id, old::text FROM (VALUES (1), (-1)) v (id) LEFT JOIN {} old USING (id)",
    ],
)
def test_past_is_an_ordinary_relation(history, query):
    history.check(history.first, query)


def test_views_and_functions_read_the_past(history, twin):
    twin.lake.execute(
        f"""CREATE VIEW totals AS {TOTALS.format(table_at(history.first))};
            CREATE FUNCTION in_sql(s bigint) RETURNS SETOF t STABLE LANGUAGE sql
              AS $$ SELECT * FROM {table_at("s")} $$;
            CREATE FUNCTION in_plpgsql(s bigint) RETURNS SETOF t LANGUAGE plpgsql
              AS $$ BEGIN RETURN QUERY SELECT * FROM {table_at("s")}; END $$"""
    )
    assert "metastore.table_at(" in twin.lake.value("SELECT pg_get_viewdef('totals')")
    assert twin.lake.explain("TABLE totals").ran_in_engine
    expected = TOTALS.format(history.copy(history.first))
    for _ in twin.each_level():
        assert_same(twin, "TABLE totals", expected)
        for function in ("in_sql", "in_plpgsql"):
            assert_same(twin, TOTALS.format(f"{function}({history.first})"), expected)


def test_statement_changes_a_table_from_its_own_past(history, twin):
    for statement in (
        "INSERT INTO t SELECT * FROM {} old WHERE id < 20",
        "UPDATE t SET n = old.id FROM {} old WHERE t.id = old.id + 1",
        "DELETE FROM t WHERE id IN (SELECT id FROM {} old WHERE n = 2)",
    ):
        points = table_at(history.first), history.copy(history.first)
        assert_same(twin, *map(statement.format, points))
    twin.check("TABLE t")


def test_constraints_of_today_do_not_prune_the_past(history, twin):
    twin.lake.execute("ALTER TABLE t ADD CHECK (id < 100); SET constraint_exclusion = on")
    history.check(history.first, "SELECT * FROM {} t WHERE id = 500")


def test_whole_row_in_a_statement_that_writes(history, twin):
    for statement in (
        "UPDATE t SET n = 0 FROM {} x WHERE x.id = t.id RETURNING x::text",
        "DELETE FROM t USING {} x WHERE x.id = t.id AND x IS DISTINCT FROM t",
    ):
        points = table_at(history.first), history.copy(history.first)
        assert_same(twin, *map(statement.format, points))


def test_whole_row_in_a_view_gains_an_added_column(history, twin):
    twin.lake.execute(f"CREATE VIEW whole AS SELECT x FROM {table_at(history.first)} x")
    twin.lake.execute("ALTER TABLE t ADD added int DEFAULT 5")
    for _ in twin.each_level():
        assert twin.lake.column("SELECT x::text FROM whole WHERE (x).id = 12") == ["(12,2,5)"]


def test_uncommitted_changes_are_not_in_the_newest_snapshot(history, twin):
    twin.execute("DELETE FROM t WHERE id = 8", insert(20, 21))
    history.check(history.snapshots[-1])
    twin.execute("TRUNCATE t")
    history.check(history.snapshots[-1])


@pytest.mark.parametrize(
    "point",
    ["NULL::bigint", "NULL::timestamptz", "-1", "1000000", "0", "timestamptz '2001-01-01'"],
)
def test_point_at_which_the_table_did_not_exist_is_refused(history, point):
    for _ in history.twin.each_level():
        assert_fails(history.lake, f"SELECT count(*) FROM {table_at(point)}", INVALID_PARAMETER)


def test_middle_of_a_transaction_is_refused_with_its_end_as_the_hint(history):
    sql = f"SELECT * FROM {table_at(history.created - 1)}"
    failure = assert_fails(history.lake, sql, INVALID_PARAMETER)
    assert str(history.created) in failure.message.partition("HINT:")[2]


@pytest.mark.parametrize("table", ["heap.t", "temporary"])
def test_table_without_history_is_refused(history, twin, table):
    twin.lake.execute("CREATE TEMP TABLE temporary (id int)")
    assert_fails(twin.lake, f"SELECT * FROM {table_at(history.first, table)}", WRONG_OBJECT_TYPE)
