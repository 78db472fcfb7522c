"""UPDATE, DELETE, MERGE and row locks on one connection."""

import pytest

from tests.support.twin import assert_fails

SUMMARY = "SELECT n, count(*), sum(id), max(note) FROM t GROUP BY n"


@pytest.fixture(scope="module")
def twin(module_twin):
    """t has two files and an inlined batch, and each has lost some rows."""
    module_twin.execute(
        "CREATE TABLE t (id int, n int, note text)",
        "INSERT INTO t SELECT g, g % 7, 'first' FROM generate_series(1, 1500) g",
        "INSERT INTO t SELECT g, g % 7, 'second' FROM generate_series(1501, 3000) g",
        "INSERT INTO t SELECT g, NULL, 'inlined' FROM generate_series(3001, 3020) g",
        "DELETE FROM t WHERE id % 100 = 10",
        "CREATE TABLE source AS SELECT g * 40 AS id, g AS n FROM generate_series(1, 100) g",
        "CREATE TABLE plain USING heap AS TABLE source",
    )
    return module_twin


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE t SET id = id + 1",
        "UPDATE t SET n = n + 1 WHERE id % 9 = 0 RETURNING old.*, new.*, old.n - new.n",
        "UPDATE t SET n = 0 WHERE id > 2990 RETURNING WITH (OLD AS o, NEW AS w) o::text, w::text",
        "UPDATE t SET n = s.n FROM source s WHERE s.id = t.id RETURNING s.n, old.n",
        "UPDATE t SET n = p.n FROM plain p WHERE p.id = t.id",
        "UPDATE t SET note = u.note FROM t u WHERE u.id = 3021 - t.id",
        "UPDATE t SET (n, note) = (SELECT count(*), max(note) FROM t) WHERE id < 5",
        "DELETE FROM t",
        "DELETE FROM t WHERE id <= 1500",
        "DELETE FROM t WHERE id > 1500 RETURNING old.*, new.id",
        "DELETE FROM t WHERE n <> 3",
        "DELETE FROM t USING source s WHERE s.id = t.id",
        "DELETE FROM t WHERE ctid IN (SELECT ctid FROM t ORDER BY id DESC LIMIT 30)",
        "INSERT INTO t VALUES (0, 0, 'new') RETURNING old.id, new.*",
        """MERGE INTO t USING source s ON s.id = t.id
           WHEN MATCHED AND t.n = 0 THEN DELETE
           WHEN MATCHED THEN UPDATE SET n = s.n
           WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.n)
           WHEN NOT MATCHED BY SOURCE AND t.id > 2900 THEN UPDATE SET note = 'unmatched'
           RETURNING merge_action(), old.*, new.*""",
        """WITH gone AS (DELETE FROM t WHERE n = 1 RETURNING *),
                back AS (INSERT INTO t SELECT -id, n, note FROM gone RETURNING id)
           SELECT (SELECT sum(id) FROM back), sum(id) FROM t""",
        # The second change of a row within one statement is skipped.
        """WITH first AS (UPDATE t SET n = 9 WHERE id < 9 RETURNING id)
           DELETE FROM t WHERE id < 20 + (SELECT count(*) FROM first)""",
        "SELECT * FROM t WHERE n = 2 ORDER BY id LIMIT 5 FOR UPDATE",
        "SELECT * FROM t JOIN source USING (id) FOR KEY SHARE OF t FOR SHARE OF source",
    ],
)
def test_statement_acts_as_on_heap_on_old_rows_and_again_on_its_own(twin, statement):
    for _ in twin.each_level():
        with twin.rolled_back():
            twin.execute(statement, SUMMARY, statement, SUMMARY, "TABLE t")


def test_heap_table_can_be_changed_from_a_lake_table(twin):
    with twin.rolled_back():
        twin.execute(
            "UPDATE plain SET n = t.n FROM t WHERE t.id = plain.id",
            "MERGE INTO plain p USING t ON t.id = p.id WHEN NOT MATCHED THEN INSERT VALUES (t.id)",
            "DELETE FROM plain WHERE id IN (SELECT id FROM t WHERE n > 1)",
        )
        twin.check("TABLE plain")


def test_engine_honours_committed_and_own_changes(twin):
    with twin.rolled_back():
        twin.execute("DELETE FROM t WHERE id < 4 OR id > 3015", "UPDATE t SET n = 8 WHERE n = 2")
        twin.check_pushed(SUMMARY)
        twin.check_pushed("SELECT count(*) FROM t")
        twin.check_pushed("SELECT min(id), max(id) FROM t")
        twin.check_pushed("SELECT id FROM t ORDER BY id LIMIT 9", ordered=True)
        twin.check("SELECT count(*) FROM (SELECT FROM t LIMIT 2000) some_rows")


@pytest.mark.parametrize("change", ["UPDATE t SET n = 0", "DELETE FROM t"])
def test_change_prunes_files_and_filters_in_the_engine(twin, change):
    with twin.rolled_back():
        plan = twin.lake.explain(f"{change} WHERE id BETWEEN 100 AND 200")
    assert (plan.files_read, plan.files_pruned) == (1, 1)
    assert "id" in plan.lake_scans[0]["Engine Filter"]


def test_where_current_of(twin):
    for _ in twin.each_level():
        with twin.rolled_back():
            twin.execute("DECLARE c CURSOR FOR SELECT * FROM t WHERE id % 1500 = 5 FOR UPDATE")
            for client in (twin.lake, twin.heap):
                while row := client.rows("FETCH c"):
                    client.execute("UPDATE t SET n = 50 WHERE CURRENT OF c")
                    client.execute("UPDATE t SET n = n + 1 WHERE CURRENT OF c")
                    if row[0][0] == 1505:
                        client.execute("DELETE FROM t WHERE CURRENT OF c")
            assert len(twin.execute("SELECT * FROM t WHERE n = 51").rows) == 2
            twin.execute(SUMMARY)


def test_where_current_of_a_cursor_without_locks(twin):
    for _ in twin.each_level():
        with twin.rolled_back():
            twin.execute("DECLARE c CURSOR FOR SELECT note FROM t WHERE id = 1700", "FETCH c")
            assert twin.execute("DELETE FROM t WHERE CURRENT OF c RETURNING id").rows == [("1700",)]


def test_cursor_keeps_the_rows_that_are_changed_after_it_opens(twin):
    for _ in twin.each_level():
        with twin.rolled_back():
            twin.execute("UPDATE t SET n = 9 WHERE n = 1", "DECLARE c CURSOR FOR TABLE t")
            assert twin.execute("DELETE FROM t WHERE n > 4", "FETCH ALL c").rows


@pytest.mark.parametrize("method", ["SYSTEM", "BERNOULLI"])
def test_tablesample(twin, method):
    twin.check(f"SELECT * FROM t TABLESAMPLE {method} (100)")
    twin.check(f"SELECT * FROM t TABLESAMPLE {method} (0)", empty=True)
    assert_fails(twin.lake, f"SELECT * FROM t TABLESAMPLE {method} (101)", "2202H")
    everything = set(twin.heap.rows("TABLE t"))
    sample = f"SELECT * FROM t TABLESAMPLE {method} (50) REPEATABLE (1) ORDER BY id"
    first, *others = (twin.lake.rows(sample) for _ in twin.each_level())
    assert all(other == first for other in others)
    assert set() < set(first) < everything


@pytest.mark.parametrize("kind", ["TEMP", "UNLOGGED"])
def test_table_without_wal(twin, kind):
    twin.execute(f"CREATE {kind} TABLE u AS TABLE t", "ALTER TABLE u ADD PRIMARY KEY (id)")
    twin.execute("UPDATE u SET n = 9 WHERE n = 1", "DELETE FROM u WHERE n = 2", "VACUUM u")
    twin.execute("BEGIN", "DELETE FROM u WHERE n = 9", "ROLLBACK")
    twin.fails("INSERT INTO u VALUES (1)", "23505")
    twin.check("TABLE u")
    twin.check_indexed("SELECT * FROM u WHERE id < 20", "u_pkey")
    twin.execute("DROP TABLE u")


def test_materialized_view_refreshes_concurrently(twin):
    with twin.rolled_back():
        twin.execute(
            "CREATE MATERIALIZED VIEW v AS SELECT id, n FROM t",
            "CREATE UNIQUE INDEX ON v (id)",
            "UPDATE t SET n = 9, id = id + 5000 * (id % 2) WHERE n = 1",
            "REFRESH MATERIALIZED VIEW CONCURRENTLY v",
        )
        twin.check("TABLE v")


def test_counters_that_drive_autovacuum(twin):
    twin.execute(
        "CREATE TABLE counted (id int)",
        "INSERT INTO counted SELECT generate_series(1, 2000)",
        "UPDATE counted SET id = -id WHERE id <= 30",
        "DELETE FROM counted WHERE id > 0",
        "SELECT pg_stat_force_next_flush()",
    )
    counters = """SELECT n_tup_ins, n_tup_upd, n_tup_del, n_live_tup, n_dead_tup,
                         n_mod_since_analyze
                  FROM pg_stat_user_tables WHERE relid = 'counted'::regclass"""
    assert twin.execute(counters).rows == [("2000", "30", "1970", "30", "2000", "4000")]
    twin.execute("VACUUM (ANALYZE) counted")
    assert twin.execute(counters).rows == [("2000", "30", "1970", "30", "0", "0")]


def test_current_of_on_a_table_small_enough_to_scan(twin):
    twin.execute(
        "CREATE TABLE tiny (id int PRIMARY KEY, note text); INSERT INTO tiny VALUES (1, 'a')",
        "BEGIN; DECLARE c CURSOR FOR SELECT id FROM tiny FOR UPDATE; FETCH c",
        "UPDATE tiny SET note = 'b' WHERE CURRENT OF c",
        "COMMIT",
    )
    twin.check("TABLE tiny")
