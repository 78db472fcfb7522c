"""Under tarn.as_of, every lake table is as it was, and read-only."""

import pytest

from tests.support.history import INVALID_PARAMETER, History, assert_same, table_at, time_of
from tests.support.maintenance import insert
from tests.support.twin import assert_fails

READ_ONLY = "25006"
TOTALS = "SELECT n, count(*), sum(id) FROM {} t GROUP BY n"


@pytest.fixture(scope="module")
def history(module_twin):
    history = History(module_twin, "id int PRIMARY KEY, n int")
    history.then = history.commit(
        """CREATE TABLE parts (id int, n int) PARTITION BY RANGE (id);
           CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
           CREATE TABLE high PARTITION OF parts DEFAULT;
           CREATE VIEW through_view AS TABLE t""",
        insert(1, 1500),
        insert(1, 1500, "parts"),
    )
    history.now = history.commit(
        "DELETE FROM t WHERE id < 100", "UPDATE t SET n = -1 WHERE id = 500", "TRUNCATE parts"
    )
    return history


@pytest.fixture
def twin(history):
    history.lake.set("tarn.as_of", history.then)
    yield history.twin
    history.lake.execute("ROLLBACK; RESET tarn.as_of")


@pytest.mark.parametrize("relation", ["t", "through_view", "parts"])
def test_queries_read_the_past(history, twin, relation):
    for query in ("SELECT * FROM {} t", TOTALS):
        for _ in twin.each_level():
            assert_same(twin, query.format(relation), query.format(history.copy(history.then)))
    assert twin.lake.explain(TOTALS.format(relation)).ran_in_engine


def test_setting_takes_a_time(history, twin):
    moment = twin.lake.value(f"SELECT ({time_of(twin.lake, history.then)})::text")
    twin.lake.set("tarn.as_of", moment)
    assert_same(twin, "TABLE t", history.copy(history.then))


def test_copy_reads_the_past(twin):
    with twin.lake.connection.cursor().copy("COPY t TO STDOUT") as copy:
        assert sorted(int(id_) for id_, _ in copy.rows()) == list(range(1, 1501))


def test_cached_plan_follows_the_setting(history, twin):
    look_up = "SELECT * FROM {} t WHERE id IN (5, 500)"
    twin.lake.execute("BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL tarn.as_of = ''")
    for number, query in enumerate((look_up, TOTALS)):
        twin.lake.execute(f"PREPARE query_{number} AS {query.format('t')}")
        for point in ("", history.then, history.now, history.then, ""):
            twin.lake.set("LOCAL tarn.as_of", point)
            expected = query.format(history.copy(point or history.now))
            assert_same(twin, f"EXECUTE query_{number}", expected)


def test_cursor_keeps_the_point_at_which_it_was_opened(twin):
    for _ in twin.each_level():
        twin.lake.execute("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH 1 c; SET tarn.as_of = ''")
        assert twin.lake.execute("MOVE ALL c").tag == "MOVE 1499"
        twin.lake.execute("ROLLBACK")


def test_table_at_overrides_the_setting(history, twin):
    assert_same(twin, f"SELECT * FROM {table_at(history.now)}", "TABLE t")


def test_other_connections_read_the_present(twin):
    twin.another().check("TABLE t")


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (0, 0)",
        "INSERT INTO parts VALUES (0, 0)",
        "UPDATE t SET n = 0",
        "DELETE FROM through_view WHERE id = 500",
        "MERGE INTO t USING (SELECT 500 k) s ON id = k WHEN MATCHED THEN DELETE",
        "COPY t FROM PROGRAM 'echo 0,0' (FORMAT csv)",
        "SELECT * FROM t FOR SHARE",
        "TRUNCATE t",
        "ALTER TABLE t ADD note text",
        "ALTER TABLE parts ALTER n TYPE text",
        "ALTER TABLE t ADD CHECK (n >= 0)",
        "ALTER TABLE t SET ACCESS METHOD heap",
        "CREATE INDEX ON t (n)",
        "REINDEX TABLE t",
        "VACUUM FULL t",
        "DROP TABLE low",
        "CREATE TABLE another (id int)",
        "SELECT metastore.compact('t')",
    ],
)
def test_lake_tables_cannot_change(twin, statement):
    assert_fails(twin.lake, statement, READ_ONLY)


@pytest.mark.parametrize("table", ["TABLE kept USING heap", "TEMP TABLE kept USING lake"])
def test_past_can_be_copied_to_heap_and_temporary_tables(history, twin, table):
    twin.lake.execute(f"BEGIN; CREATE {table} AS TABLE t; DELETE FROM kept WHERE id > 9")
    assert_same(twin, "TABLE kept", f"SELECT * FROM {history.copy(history.then)} t WHERE id <= 9")


def test_heap_foreign_key_is_not_satisfied_by_a_row_of_the_past(history, twin):
    twin.lake.execute("BEGIN; SET LOCAL tarn.as_of = ''")
    twin.lake.execute("CREATE TABLE child (id int REFERENCES t) USING heap")
    twin.lake.set("LOCAL tarn.as_of", history.then)
    assert assert_fails(twin.lake, "INSERT INTO child VALUES (5)").sqlstate in (READ_ONLY, "23503")


@pytest.mark.parametrize("point", ["1000000", "0", "2001-01-01", "no such time"])
def test_bad_point_is_refused(twin, point):
    assert_fails(twin.lake, f"SET tarn.as_of = '{point}'; TABLE t", INVALID_PARAMETER)
