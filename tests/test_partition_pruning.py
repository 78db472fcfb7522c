"""A pushed query leaves out the partitions that PostgreSQL's own plan leaves out, and no others."""

import pytest

COLUMNS = "(id int, n int, word text, day date)"
ROWS = """INSERT INTO t SELECT nullif(g, 50), nullif(g % 7, 6), (ARRAY['a', 'B', 'c'])[g % 4],
          date '2024-01-01' + g FROM generate_series(1, 300) g"""
LOCKED = """SELECT relname FROM pg_locks JOIN pg_class ON oid = relation
            WHERE pid = pg_backend_pid() AND relispartition"""
SUMMARY = "SELECT n, count(*), sum(id) FROM t {} GROUP BY n"

# A key, the bounds of its partitions, and conditions that each rule out one or more of them.
SCHEMES = {
    "hash": (
        "HASH (id)",
        [f"FOR VALUES WITH (MODULUS 4, REMAINDER {each})" for each in range(4)],
        ["id = 17", "id = 17::bigint", "id IN (3, 200)", "id IS NULL", "id = 1 OR id = 299"],
    ),
    "list": (
        "LIST (n)",
        ["FOR VALUES IN (0, 1)", "FOR VALUES IN (2, NULL)", "FOR VALUES IN (3)", "DEFAULT"],
        [
            "n = 5",
            "n IS NULL",
            "n <> 3",
            "NOT n < 3",
            "n = ANY ('{1,NULL}')",
            "n = 1 + 2 AND id > 9",
        ],
    ),
    "two columns": (
        "RANGE (n, id)",
        [
            "FOR VALUES FROM (0, MINVALUE) TO (2, 100)",
            "FOR VALUES FROM (2, 100) TO (4, MAXVALUE)",
            "DEFAULT",
        ],
        ["n = 2 AND id = 100", "n = 2 AND id < 100", "n > 4", "n = 3 AND id IS NOT NULL"],
    ),
    "expression": (
        "LIST (lower(word))",
        ["FOR VALUES IN ('a')", "FOR VALUES IN ('b')", "DEFAULT"],
        ["lower(word) = 'b'", "lower(word) IS NULL", "lower(word) IN ('a', 'c') AND n = 1"],
    ),
    "boolean": (
        "LIST ((n > 2))",
        ["FOR VALUES IN (true)", "FOR VALUES IN (false)", "FOR VALUES IN (NULL)"],
        ["n > 2", "(n > 2) IS NOT TRUE", "(n > 2) IS UNKNOWN"],
    ),
}


def locked_by(twin, condition):
    """Checks the answer, and that both sides lock the same partitions for it."""
    sql = SUMMARY.format(f"WHERE {condition}")
    twin.check_pushed(sql)
    with twin.rolled_back():
        return {name for (name,) in twin.execute(sql, LOCKED).rows}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_pruned_partitions_are_not_even_locked(twin, scheme):
    key, bounds, conditions = SCHEMES[scheme]
    twin.execute(f"CREATE TABLE t {COLUMNS} PARTITION BY {key}")
    twin.execute(*(f"CREATE TABLE p{i} PARTITION OF t {each}" for i, each in enumerate(bounds)))
    twin.execute(ROWS)
    assert len(locked_by(twin, "day > '2024-01-09'")) == len(bounds)
    for condition in conditions:
        assert len(locked_by(twin, condition)) < len(bounds), condition
    for condition in ("false", "NULL::boolean", "n = NULL", "id = 1 AND id = 2", "true"):
        twin.check(f"SELECT count(*), sum(id) FROM t WHERE {condition}")


def test_each_level_is_pruned_by_its_own_columns(twin):
    twin.execute(
        f"CREATE TABLE t {COLUMNS} PARTITION BY RANGE (day)",
        "CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2024-04-01')",
        "CREATE TABLE late (day date, word text, n int, id int) PARTITION BY LIST (n)",
        "CREATE TABLE late_one PARTITION OF late FOR VALUES IN (1)",
        "CREATE TABLE late_rest PARTITION OF late DEFAULT",
        "ALTER TABLE t ATTACH PARTITION late FOR VALUES FROM ('2024-04-01') TO ('2025-01-01')",
        "CREATE TABLE childless PARTITION OF t DEFAULT PARTITION BY HASH (id)",
        ROWS,
    )
    assert locked_by(twin, "day = '2024-02-01'") == {"early"}
    assert locked_by(twin, "n = 1") == {"early", "late", "late_one", "childless"}
    assert locked_by(twin, "day = '2024-05-01'") == {"late", "late_one", "late_rest"}
    twin.check_pushed("SELECT word, count(*) FROM late WHERE n <> 1 GROUP BY word")
    twin.execute("SET enable_partition_pruning = off")
    assert len(locked_by(twin, "day = '2024-02-01'")) == 5


def test_kept_plan_is_not_pruned_by_what_can_change(twin):
    twin.execute(
        "CREATE TABLE t (n int, id int, at timestamptz) PARTITION BY RANGE (at)",
        "CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2024-01-01 00:00+00')",
        "CREATE TABLE late PARTITION OF t FOR VALUES FROM ('2024-01-01 00:00+00') TO (MAXVALUE)",
        """INSERT INTO t SELECT g % 3, g, timestamptz '2024-01-01 00:00+00' + g * interval '1 hour'
           FROM generate_series(-20, 20) g""",
        "PREPARE since AS " + SUMMARY.format("WHERE at >= timestamp '2024-01-01 00:00'"),
    )
    for zone in ("America/New_York", "Asia/Tokyo"):
        twin.execute(f"SET TimeZone = '{zone}'", "EXECUTE since")


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE leaf SET ACCESS METHOD DEFAULT",
        "CREATE TABLE more PARTITION OF branch FOR VALUES FROM (400) TO (500)",
        "CREATE TABLE more (LIKE t); ALTER TABLE branch ATTACH PARTITION more DEFAULT",
    ],
)
def test_table_of_heap_partitions_gains_a_lake_one(twin, change):
    twin.execute(
        f"CREATE TABLE t {COLUMNS} PARTITION BY LIST (n)",
        "CREATE TABLE branch PARTITION OF t DEFAULT PARTITION BY RANGE (id)",
        "CREATE TABLE leaf PARTITION OF branch FOR VALUES FROM (0) TO (400) USING heap",
        "INSERT INTO t SELECT g, g % 7 FROM generate_series(1, 30) g",
    )
    sql = SUMMARY.format("")
    assert not twin.lake.explain(sql).lake_queries
    twin.another().execute(change)
    twin.check_pushed(sql)


def test_heap_parent_gains_a_lake_child(twin):
    twin.execute(
        f"CREATE TABLE t {COLUMNS} USING heap; CREATE TABLE first () INHERITS (t) USING heap",
        "CREATE TABLE second (LIKE t)",
        "INSERT INTO second SELECT g, g % 7 FROM generate_series(1, 9999) g",
        ROWS,
    )
    sql = SUMMARY.format("")
    assert not twin.lake.explain(sql).lake_queries
    twin.another().execute("ALTER TABLE second INHERIT first")
    twin.check_pushed(sql)
