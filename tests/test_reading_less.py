"""Answers that need only the catalog, or only the files at one end of an order."""

import pytest

from tests.support.maintenance import insert
from tests.support.values import COMPUTED, insert_statement

FILES = 40


@pytest.fixture(scope="module")
def twin(module_twin):
    """A file for each day, with a row for each hour. Only the first has a NULL in `gap`."""
    module_twin.use_layout("one file")
    module_twin.execute("CREATE TABLE t (id int, at timestamptz, gap int, note text)")
    for day in range(FILES):
        module_twin.execute(
            f"""INSERT INTO t SELECT g, timestamptz '2024-01-01 00:00+00' + g * interval '1 hour',
                                     nullif(g, 5), 'n' || g % 7
                FROM generate_series({day * 24}, {day * 24 + 23}) g"""
        )
    return module_twin


@pytest.mark.parametrize(
    ("sql", "read"),
    [
        ("SELECT count(*) FROM t", 0),
        ("SELECT count(gap), count(note), min(at), max(id) + 1 FROM t", 0),
        ("SELECT count(*) FROM t HAVING max(id) > 5", 0),
        ("SELECT (SELECT min(gap) FROM t), count(*) FROM t", 0),
        ("SELECT max(note) FROM t", FILES),
        ("SELECT count(*), sum(id) FROM t", FILES),
        ("SELECT count(DISTINCT note) FROM t", FILES),
        ("SELECT count(*) FILTER (WHERE id > 5) FROM t", FILES),
        ("SELECT count(*) FROM t WHERE note = 'n1'", FILES),
        ("SELECT count(*) FROM t GROUP BY note", FILES),
    ],
)
def test_catalog_answers_only_what_it_knows(twin, sql, read):
    assert twin.check_pushed(sql).files_read == read


def test_catalog_answers_include_every_kind_of_change(twin):
    with twin.rolled_back():
        twin.use_layout("inlined")
        twin.execute(
            "DELETE FROM t WHERE id IN (0, 959)",
            "INSERT INTO t VALUES (-5, NULL, 2000)",
            "ALTER TABLE t ADD extra int DEFAULT 3, ADD empty int",
        )
        assert twin.check_pushed("SELECT count(*) FROM t").files_read == 0
        extremes = "min(id), max(id), min(at), max(gap), count(at), max(extra), min(empty)"
        assert twin.check_pushed(f"SELECT {extremes} FROM t").files_read == 2
    with twin.rolled_back():
        twin.execute("ALTER TABLE t ADD extra int DEFAULT 4")
        twin.check_pushed("SELECT max(extra) FROM t")


def test_catalog_answers_obey_row_security(twin, role):
    with twin.rolled_back():
        twin.execute(
            f"GRANT SELECT ON t TO {role}",
            "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id < 30)",
            f"SET ROLE {role}",
        )
        twin.check("SELECT count(*), max(id) FROM t")
        twin.check("SELECT id FROM t ORDER BY id DESC LIMIT 3", ordered=True)


def test_bounds_of_every_type_are_exact(twin):
    for type_ in COMPUTED.values():
        twin.execute(f"DROP TABLE IF EXISTS one; CREATE TABLE one (v {type_.name})")
        twin.use_layout("one file")
        for value in (None, *type_.ordinary, *type_.special):
            twin.execute(insert_statement("one", [(value,)]))
            for sql in ("SELECT count(v) FROM one", "SELECT min(v), max(v) FROM one"):
                expected = twin.heap.attempt(sql)
                if hasattr(expected, "rows"):
                    assert twin.lake.execute(sql) == expected, (type_.name, value)


BUCKETS = "SELECT lakets.time_bucket('{}', at) b, max(id), count(*) FROM t {} GROUP BY b"


@pytest.mark.parametrize(
    ("sql", "read"),
    [
        ("SELECT * FROM t ORDER BY at DESC LIMIT 5", 1),
        ("SELECT * FROM t ORDER BY at LIMIT 24", 1),
        ("SELECT * FROM t ORDER BY id LIMIT 5 OFFSET 20", 2),
        ("SELECT * FROM t WHERE note = 'n1' ORDER BY at DESC LIMIT 5", 4),
        ("SELECT * FROM t WHERE id % 400 = 0 ORDER BY at DESC LIMIT 5", FILES),
        ("SELECT * FROM t WHERE id < 480 ORDER BY at DESC LIMIT 5", 1),
        ("SELECT id FROM t ORDER BY gap DESC LIMIT 5", FILES),
        ("SELECT id FROM t ORDER BY gap DESC NULLS LAST LIMIT 5", 1),
        ("SELECT id FROM t ORDER BY -id LIMIT 5", FILES),
        (BUCKETS.format("2 hours", "") + " ORDER BY b DESC LIMIT 5", 1),
        (BUCKETS.format("2 days", "") + " ORDER BY b DESC LIMIT 1", 4),
        (BUCKETS.format("5 hours", "WHERE id > 100") + " ORDER BY b LIMIT 3", 2),
        (BUCKETS.format("1 day", "") + " ORDER BY 2 DESC LIMIT 3", FILES),
    ],
)
def test_top_n_reads_the_first_files_that_suffice(twin, sql, read):
    assert twin.check_pushed(sql, ordered=True).files_read == read


@pytest.mark.parametrize("direction", ["ASC", "DESC"])
@pytest.mark.parametrize("width", ["1 minute", "1 hour", "90 minutes"])
@pytest.mark.parametrize(
    "where", ["", "WHERE note = 'n1'", "WHERE at > '2024-01-03 01:00+00' AND at <= '2024-01-09'"]
)
def test_first_buckets_within_one_file_are_whole(twin, where, width, direction):
    sql = f"{BUCKETS.format(width, where)} ORDER BY b {direction} LIMIT 2"
    assert twin.check_pushed(sql, ordered=True).files_read < FILES


@pytest.mark.parametrize(
    "condition",
    [
        "nullif(note, 'n2') IN ('n1', 'n3')",
        "note IN ('n1', 'n3', '')",
        "note IN ('n1', NULL)",
        "(note IN ('n1', NULL)) IS NULL",
        "(note IN ('n1', 'n3')) IS NOT TRUE",
        "id < 5 OR NOT (note IN ('n1', 'n3', NULL))",
    ],
)
def test_short_list_of_texts_keeps_its_nulls(twin, condition):
    with twin.rolled_back():
        twin.execute("INSERT INTO t (id) VALUES (-1)")
        twin.check_pushed(f"SELECT count(*), sum(id) FROM t WHERE {condition}")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM t WHERE id > (SELECT max(gap) FROM t) - 500 ORDER BY id LIMIT 3",
        "SELECT id, (SELECT count(*) FROM t) FROM t WHERE id % 20 = 0 ORDER BY id LIMIT 3",
        "SELECT id, m FROM t, (SELECT max(id) * 1e16 m FROM t) x WHERE id % 20 = 0 AND m > id"
        " ORDER BY id LIMIT 3",
    ],
)
def test_each_try_of_a_top_n_gets_the_answers_of_the_catalog(twin, sql):
    twin.check_pushed(sql, ordered=True)


def test_top_n_sees_rows_that_are_in_no_file(twin):
    with twin.rolled_back():
        twin.use_layout("inlined")
        twin.execute("DELETE FROM t WHERE id > 930", "INSERT INTO t VALUES (5000), (-1), (925)")
        twin.check_pushed("SELECT id FROM t ORDER BY id DESC LIMIT 30", ordered=True)
        twin.check_pushed("SELECT id FROM t ORDER BY at DESC, id LIMIT 5", ordered=True)


def test_top_n_of_an_outer_join_keeps_its_nulls(twin):
    twin.check_pushed(
        "SELECT b.id FROM t a LEFT JOIN t b ON b.id = a.id + 1 ORDER BY 1 DESC LIMIT 3",
        ordered=True,
    )


def test_each_snapshot_sees_its_own_files(twin):
    twin.use_layout("one file")
    twin.execute("CREATE TABLE growing (id int, n int)", insert(1, 10, "growing"))
    reader = twin.another()
    sql = "SELECT count(*), sum(id) FROM growing"
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", sql)
    twin.execute(insert(11, 20, "growing"))
    twin.lake.execute("SELECT metastore.compact('growing')")
    assert reader.check(sql).rows == [("10", "55")]
    reader.execute("COMMIT")
    assert reader.check(sql).rows == [("20", "210")]


@pytest.mark.parametrize(
    "condition",
    [
        "(a.id = 1 AND b.note = 'n1') OR (a.id = 2 AND b.note = 'n2')",
        "(a.id = 1 AND b.note = 'n1') OR b.id = 9",
        "(a.id = 5 AND b.id IS NULL) OR (a.id = 3 AND b.id = 3)",
        "(b.id = 6 AND a.id / 3 = 2) OR (b.id = 4 AND a.id / 2 = 2)",
    ],
)
def test_or_over_two_tables_keeps_its_rows(twin, condition):
    twin.check(f"SELECT a.id, b.id FROM t a LEFT JOIN t b ON b.gap = a.id WHERE {condition}")
