"""Indexes of every kind, the constraints that rest on them, and their upkeep."""

import pytest

from tests.support.twin import assert_fails


def load(first, last):
    return f"""INSERT INTO t SELECT g, g % 100, ARRAY[g % 7, g % 11], int4range(g * 2, g * 2 + 2)
               FROM generate_series({first}, {last}) g"""


@pytest.fixture(autouse=True)
def table(twin):
    twin.execute(
        "CREATE TABLE t (id int, n int, tags int[], span int4range)",
        load(1, 3000),
        load(3001, 3010),
        "DELETE FROM t WHERE id % 50 = 1",
    )


@pytest.mark.parametrize(
    ("definition", "condition"),
    [
        ("(id)", "id BETWEEN 2990 AND 3020"),
        ("(n, id DESC) INCLUDE (tags)", "n = ANY ('{1,5,7}')"),
        ("((id % 13)) WHERE n < 50", "id % 13 = 5 AND n < 10"),
        ("USING hash (n)", "n = 5"),
        ("USING gin (tags)", "tags @> '{3,4}'"),
        ("USING gist (span)", "span && '[5900,6100)'"),
        ("USING spgist (span)", "span && '[5900,6100)'"),
        ("USING brin (id) WITH (pages_per_range = 1)", "id > 2900"),
    ],
)
def test_index_finds_what_a_scan_finds(twin, definition, condition):
    query = f"SELECT * FROM t WHERE {condition}"
    twin.execute("BEGIN", load(3011, 3015), f"CREATE INDEX i ON t {definition}")
    twin.execute(load(3016, 4200), "UPDATE t SET n = 5, tags = '{4,3}' WHERE id % 9 = 0")
    twin.execute("SAVEPOINT s", "UPDATE t SET id = id + 1", "ROLLBACK TO s")
    twin.check_indexed(query, "i")
    twin.execute("COMMIT", "DELETE FROM t WHERE id % 4 = 0", "VACUUM t", load(4201, 4210))
    twin.check_indexed(query, "i")


def test_index_gives_order_in_both_directions(twin):
    twin.execute("CREATE INDEX i ON t (id)", "UPDATE t SET id = -id WHERE n = 3")
    twin.check_indexed("SELECT * FROM t ORDER BY id DESC", "i", ordered=True)
    twin.check_indexed("SELECT id FROM t ORDER BY id LIMIT 40", "i", ordered=True)


def test_lossy_bitmap_is_rechecked(twin):
    twin.execute("INSERT INTO t (id, n) SELECT g, g % 3 FROM generate_series(1, 300000) g")
    twin.execute("CREATE INDEX i ON t (n)", "DELETE FROM t WHERE id % 1000 = 0")
    twin.execute("SET work_mem = '64kB'; SET enable_indexscan = off")
    twin.check_indexed("SELECT count(*), sum(id) FROM t WHERE n = 1", "i")


def test_planner_uses_an_index_for_a_look_up_and_the_engine_for_analytics(twin):
    twin.execute(load(3011, 50000), "ALTER TABLE t ADD PRIMARY KEY (id)", "ANALYZE t")
    assert twin.lake.explain("SELECT * FROM t WHERE id = 777").indexes == ["t_pkey"]
    twin.check_pushed("SELECT n, count(*) FROM t WHERE id > 20000 GROUP BY n")
    twin.check_pushed("SELECT sum(a.n * b.n) FROM t a JOIN t b ON b.id = a.id + 1")


def test_unique_index_ignores_deleted_rows_and_no_others(twin):
    twin.execute("INSERT INTO t (id) VALUES (1), (2)")
    twin.fails("CREATE UNIQUE INDEX i ON t (id)", "23505")
    twin.execute("BEGIN", "DELETE FROM t WHERE id = 2 AND n IS NULL")
    twin.execute("CREATE UNIQUE INDEX i ON t (id)", "COMMIT")
    twin.fails("UPDATE t SET id = 2 WHERE id = 3005", "23505")
    twin.amcheck("i")


def test_nulls_not_distinct(twin):
    twin.execute("ALTER TABLE t ADD UNIQUE NULLS NOT DISTINCT (id)", "INSERT INTO t DEFAULT VALUES")
    twin.fails("INSERT INTO t DEFAULT VALUES", "23505")
    twin.execute("INSERT INTO t DEFAULT VALUES ON CONFLICT (id) DO UPDATE SET n = -1 RETURNING *")


def test_exclusion_constraint(twin):
    twin.execute("ALTER TABLE t ADD EXCLUDE USING gist (span WITH &&)")
    for values in ("('[10,11)')", "('[6010,6011)')", "('[-9,-5)'), ('[-6,-1)')"):
        twin.fails(f"INSERT INTO t (span) VALUES {values}", "23P01")
    twin.fails("UPDATE t SET span = '[20,23)' WHERE id = 10", "23P01")
    twin.execute(
        "UPDATE t SET span = '[20,21)' WHERE id = 10",
        "INSERT INTO t (span) VALUES ('[21,22)'), ('[2,4)'), ('[4,5)') ON CONFLICT DO NOTHING",
    )
    twin.check("TABLE t")


def test_foreign_keys_between_lake_and_heap_tables(twin):
    twin.execute(
        "CREATE TABLE above USING heap AS SELECT generate_series(0, 99) AS n",
        "ALTER TABLE above ADD PRIMARY KEY (n)",
        "ALTER TABLE t ADD PRIMARY KEY (id)",
        "ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES above ON DELETE CASCADE",
        "CREATE TABLE below (id int REFERENCES t ON UPDATE CASCADE) USING heap",
        "INSERT INTO below VALUES (2), (3002)",
        "UPDATE t SET id = -id WHERE n = 2",
        "DELETE FROM above WHERE n > 50",
    )
    twin.fails("INSERT INTO below VALUES (1)", "23503")
    twin.fails("INSERT INTO t (id, n) VALUES (0, 51)", "23503")
    twin.fails("DELETE FROM above WHERE n = 2", "23503")
    twin.check("SELECT * FROM t LEFT JOIN below USING (id)")


def index_entries(twin):
    twin.lake.execute("CREATE EXTENSION IF NOT EXISTS pageinspect SCHEMA public")
    return twin.lake.value(
        """SELECT sum(live_items + dead_items - (btpo_next <> 0)::int)
           FROM bt_multi_page_stats('i', 1, -1) WHERE type = 'l'"""
    )


def test_vacuum_removes_the_entries_of_deleted_and_aborted_rows(twin):
    twin.execute("CREATE INDEX i ON t (id)", "BEGIN", load(5000, 7000), "ROLLBACK")
    twin.execute("DELETE FROM t WHERE id > 500")
    rows = twin.heap.value("SELECT count(*) FROM t")
    assert index_entries(twin) > rows
    twin.execute("VACUUM t")
    assert index_entries(twin) == rows
    twin.amcheck("i")


def test_vacuum_spares_what_an_open_transaction_needs(twin):
    twin.execute("CREATE UNIQUE INDEX i ON t (id)")
    reader, writer = twin.another(), twin.another()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
    writer.execute("BEGIN", load(5000, 5010))
    twin.execute("DELETE FROM t WHERE id < 500", "VACUUM t")
    writer.execute("COMMIT")
    reader.check_indexed("SELECT * FROM t WHERE id < 9", "i")
    assert_fails(twin.lake, load(5005, 5005), "23505")
