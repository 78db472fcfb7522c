"""Commit, rollback and savepoints, and what a transaction sees of its own writes."""

import pytest

from tests.support.storage import files_in_catalog, files_on_disk

pytestmark = pytest.mark.usefixtures("any_layout")

SUMMARY = "SELECT tag, count(*), sum(id), count(DISTINCT id) FROM t GROUP BY tag"
# Under the layout "many files", enough to spill several times and leave some rows buffered.
SPILLING = 12345


def insert(tag, count=3):
    return f"INSERT INTO t SELECT g, '{tag}' FROM generate_series(1, {count}) g"


@pytest.fixture(autouse=True)
def table(twin):
    twin.execute("CREATE TABLE t (id int, tag text)", insert("committed"))


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_lake_and_heap_writes_end_together(twin, end):
    twin.execute("CREATE TABLE log (tag text) USING heap")
    twin.execute("BEGIN", insert("new", SPILLING), "INSERT INTO log VALUES ('new')")
    twin.check_pushed(SUMMARY)
    twin.another().check(SUMMARY)
    twin.execute(end)
    twin.another().check(
        "SELECT t.tag, log.tag, count(*) FROM t LEFT JOIN log USING (tag) GROUP BY 1, 2"
    )


def test_commit_publishes_a_write_that_only_heap_statements_have_followed(twin):
    heap_only = ["INSERT INTO log VALUES ('a')", "SELECT count(*) FROM log"] * 2
    twin.execute("CREATE TABLE log (tag text) USING heap", *heap_only)
    twin.execute("BEGIN", *heap_only, insert("first"), *heap_only, "COMMIT AND CHAIN")
    twin.execute(*heap_only, "COMMIT AND CHAIN", insert("lost"), "ROLLBACK", *heap_only)
    twin.execute(
        """DO $$ BEGIN FOR i IN 1..6 LOOP
             IF i % 3 = 0 THEN INSERT INTO t VALUES (i, 'loop'); END IF;
             INSERT INTO log VALUES ('b');
             COMMIT;
           END LOOP; END $$"""
    )
    twin.another().check(SUMMARY)


def test_failure_at_commit_publishes_nothing(twin):
    twin.execute(
        "CREATE TABLE once (id int UNIQUE DEFERRABLE INITIALLY DEFERRED) USING heap",
        "BEGIN",
        insert("lost", SPILLING),
        "INSERT INTO once VALUES (1), (1)",
    )
    twin.fails("COMMIT", "23505")
    twin.check(SUMMARY)


@pytest.mark.parametrize("inner", [2, SPILLING])
@pytest.mark.parametrize("outer", [2, SPILLING])
def test_rollback_to_savepoint_keeps_the_rows_around_it(twin, outer, inner):
    twin.execute("BEGIN", insert("before", outer), "SAVEPOINT s", insert("undone", inner))
    twin.check(SUMMARY)
    twin.execute("ROLLBACK TO s")
    twin.check(SUMMARY)
    twin.execute(insert("after", outer), "COMMIT")
    twin.check(SUMMARY)
    twin.check("SELECT count(*) FROM t")
    assert files_on_disk(twin.lake) == files_in_catalog(twin.lake, "t")


def test_released_savepoint_shares_the_fate_of_its_parent(twin):
    twin.execute("BEGIN", "SAVEPOINT a", insert("a"), "SAVEPOINT b", insert("b", SPILLING))
    twin.execute("RELEASE b", "ROLLBACK TO a", "SAVEPOINT c", insert("c"), "RELEASE c", "COMMIT")
    twin.check(SUMMARY)


def test_statement_that_fails_after_spilling(twin):
    twin.execute("BEGIN", insert("kept"), "SAVEPOINT s")
    twin.fails(
        f"INSERT INTO t SELECT 1 / ({SPILLING} - g), 'x' FROM generate_series(1, {SPILLING}) g",
        "22012",
    )
    twin.execute("ROLLBACK TO s", "COMMIT")
    twin.check(SUMMARY)


def test_exception_blocks_undo_every_third_write(twin):
    twin.execute(
        """DO $$ BEGIN
             FOR i IN 1..300 LOOP
               BEGIN
                 INSERT INTO t SELECT i * 100 + g, 'block ' || i % 3 FROM generate_series(1, 40) g;
                 PERFORM 1 / (i % 3);
               EXCEPTION WHEN division_by_zero THEN NULL;
               END;
             END LOOP;
           END $$"""
    )
    twin.check("TABLE t")


def test_statement_does_not_read_its_own_rows(twin):
    twin.execute("BEGIN", insert("new", SPILLING))
    for _ in twin.each_level():
        twin.execute("INSERT INTO t SELECT id + 1, tag FROM t")
    twin.execute(
        "WITH added AS (INSERT INTO t VALUES (0, 'cte') RETURNING id) SELECT count(*) FROM t, added"
    )
    twin.execute("COMMIT")
    twin.check(SUMMARY)


def test_volatile_function_sees_the_rows_written_so_far(twin):
    twin.execute(
        "CREATE FUNCTION so_far() RETURNS int LANGUAGE sql AS 'SELECT count(*) FROM t' VOLATILE",
        "INSERT INTO t SELECT so_far(), 'counted' FROM generate_series(1, 5)",
    )
    twin.check("TABLE t")


def test_cursor_does_not_see_later_writes(twin):
    for _ in twin.each_level():
        twin.execute("BEGIN", insert("earlier"), "DECLARE c CURSOR FOR TABLE t")
        twin.execute(insert("later", SPILLING), "FETCH ALL c", "ROLLBACK")


@pytest.mark.parametrize(
    "change", ["TRUNCATE t", "DROP TABLE t; CREATE TABLE t (id int, tag text)"]
)
@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK", "ROLLBACK TO s; COMMIT"])
def test_emptying_a_table_is_transactional(twin, change, end):
    twin.execute("BEGIN", insert("before", SPILLING), "SAVEPOINT s", change, insert("after"))
    twin.check(SUMMARY)
    twin.execute(end)
    twin.another().check(SUMMARY)


def test_table_created_filled_and_truncated_in_one_transaction(twin):
    twin.execute("DROP TABLE t", "BEGIN", "CREATE TABLE t (id int, tag text)")
    twin.execute(insert("gone", SPILLING), "TRUNCATE t", insert("kept"), "COMMIT")
    twin.check(SUMMARY)


def test_procedure_commits_and_rolls_back(twin):
    twin.execute(
        f"DO $$ BEGIN {insert('a')}; COMMIT; {insert('b')}; ROLLBACK; {insert('c')}; END $$"
    )
    twin.check(SUMMARY)


def test_parallel_plan_sees_uncommitted_rows(twin):
    twin.execute(
        "SET debug_parallel_query = on; SET parallel_setup_cost = 0",
        "SET min_parallel_table_scan_size = 0",
        "BEGIN",
        insert("new", SPILLING),
    )
    twin.check(SUMMARY)
    twin.execute("COMMIT")
    twin.check(SUMMARY)
