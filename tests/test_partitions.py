"""Lake and heap partitions side by side."""

import pytest

from tests.support.waiting import blocked

SUMMARY = "SELECT n, count(*), sum(id) FROM t GROUP BY n"
PLACES = "SELECT tableoid::regclass, * FROM t"


@pytest.fixture(autouse=True)
def table(twin):
    twin.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (2000)",
        "CREATE TABLE middle PARTITION OF t FOR VALUES FROM (2000) TO (4000) USING heap",
        "CREATE TABLE high (gone int, n int, id int NOT NULL); ALTER TABLE high DROP gone",
        "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (4000) TO (MAXVALUE)",
        "INSERT INTO t SELECT g, g % 7 FROM generate_series(10, 6000) g"
        " WHERE g % 10 = 0 OR g % 2 = 1",
    )


def test_rows_move_in_every_direction(twin):
    for _ in twin.each_level():
        with twin.rolled_back():
            for shift in (2002, 2002, -4002, 4002, -2002):
                twin.execute(f"UPDATE t SET id = id + {shift} WHERE id % 2 = 0 RETURNING new.*")
            twin.execute(PLACES, SUMMARY)
    twin.execute("UPDATE t SET id = 6002 - id WHERE id % 10 = 0")
    twin.check(PLACES)
    twin.check_pushed(SUMMARY)


def test_keys_span_the_partitions(twin):
    twin.fails("UPDATE t SET id = 4001 WHERE id = 11", "23505")
    twin.execute(
        "CREATE TABLE child (id int REFERENCES t ON UPDATE CASCADE)",
        "INSERT INTO child VALUES (11), (2001), (4001)",
        "UPDATE t SET id = 9001 WHERE id = 11",
        "INSERT INTO t VALUES (13), (14), (2001), (4001) ON CONFLICT (id) DO UPDATE SET n = -1",
    )
    twin.fails("DELETE FROM t WHERE id > 9000", "23503")
    twin.check("SELECT * FROM t LEFT JOIN child USING (id)")


@pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
def test_pushed_query_opens_only_the_partitions_that_it_needs(twin, mode):
    twin.execute(
        f"SET plan_cache_mode = {mode}",
        "PREPARE above(int) AS SELECT n, count(*) FROM t WHERE id > $1 GROUP BY n",
    )
    for lowest, files in ((0, 2), (4100, 1)):
        twin.execute(f"EXECUTE above({lowest})")
        plan = twin.lake.explain(f"EXECUTE above({lowest})")
        assert (plan.ran_in_engine, plan.files_read) == (True, files)


def test_heap_partition_is_pruned_from_a_pushed_query(twin):
    plan = twin.check_pushed("SELECT n, count(*) FROM t WHERE id < 2000 GROUP BY n")
    assert "middle" not in [node.get("Relation Name") for node in plan.nodes]


def test_partition_is_detached_changed_and_attached_again(twin):
    attach = "ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (1000)"
    twin.execute("ALTER TABLE t DETACH PARTITION low CONCURRENTLY")
    twin.check_pushed(SUMMARY)
    twin.fails(attach, "23514")
    twin.execute("DELETE FROM low WHERE id >= 1000", attach)
    twin.check_pushed(SUMMARY)


def test_cursor_keeps_its_conditions_while_the_last_lake_partition_is_detached(twin, lake):
    twin.execute("DROP TABLE high")
    sql = "SELECT n, count(*) FROM t WHERE id % 3 = 0 GROUP BY n ORDER BY n"
    expected = twin.heap.execute(sql).rows
    assert lake.explain(sql).ran_in_engine
    lake.execute(f"BEGIN; DECLARE c CURSOR FOR {sql}")
    detach = "ALTER TABLE t DETACH PARTITION low CONCURRENTLY"
    with blocked(twin.connect("lake"), detach, twin.heap):
        for _ in range(2):
            lake.execute("SELECT count(*) FROM t")
        found = lake.execute("FETCH ALL FROM c").rows
        lake.execute("COMMIT")
    assert found == expected


def test_cursor_keeps_its_plan_while_a_heap_table_gains_a_lake_partition(twin):
    twin.execute(
        "CREATE TABLE tags (n int, tag text) PARTITION BY LIST (n)",
        "CREATE TABLE few PARTITION OF tags FOR VALUES IN (1, 2) USING heap",
        "INSERT INTO tags VALUES (1, 'kept'), (2, 'left out'); CREATE TABLE rest (LIKE tags)",
    )
    sql = "SELECT n, count(*) FROM t JOIN tags USING (n) WHERE tag = 'kept' GROUP BY n"
    twin.check_pushed(sql)
    with twin.rolled_back():
        twin.execute(f"DECLARE c CURSOR FOR {sql}")
        twin.another().execute("ALTER TABLE tags ATTACH PARTITION rest FOR VALUES IN (3)")
        twin.execute("SELECT count(*) FROM rest")  # its new lock brings the news
        assert len(twin.execute("FETCH ALL FROM c").rows) == 1


def test_partitions_change_their_storage_and_columns(twin):
    twin.execute(
        "ALTER TABLE middle SET ACCESS METHOD DEFAULT",
        "ALTER TABLE low SET ACCESS METHOD heap",
        "ALTER TABLE t ALTER n TYPE bigint, ADD extra int DEFAULT 3",
    )
    twin.check(PLACES)
    twin.check_pushed("SELECT sum(n), sum(extra) FROM t")
