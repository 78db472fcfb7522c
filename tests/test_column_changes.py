"""Adding, dropping, renaming and widening a column rewrite no file, and stay in the engine."""

import pytest

from tests.support.storage import files_in_catalog, files_on_disk


def check_files_are_kept(twin, *statements):
    files = files_in_catalog(twin.lake, "t")
    assert files
    twin.execute(*statements)
    assert files_in_catalog(twin.lake, "t") == files_on_disk(twin.lake) == files
    twin.check("TABLE t")


def create(twin, type_name, value):
    """A file and an inlined batch."""
    twin.execute(f"CREATE TABLE t (id int, v {type_name})")
    add_rows(twin, value)


def add_rows(twin, value):
    for keys in ("1, 1200", "-5, 0"):
        twin.execute(
            f"INSERT INTO t (id, v) SELECT g, CASE WHEN g % 9 <> 0 THEN {value} END"
            f" FROM generate_series({keys}) g"
        )


def check_in_engine(twin, column="v"):
    twin.check_pushed(f"SELECT count({column}), min({column}), max({column}) FROM t")
    lowest = twin.heap.execute(f"SELECT min({column}) FROM t").rows[0][0]
    twin.check_pushed(f"SELECT count(*), sum(id) FROM t WHERE {column} = '{lowest}'")
    twin.check(f"SELECT * FROM t WHERE {column} > '{lowest}' OR {column} IS NULL OR id = 1")


@pytest.mark.parametrize(
    ("narrow", "wide", "old_value", "new_value"),
    [
        ("smallint", ["integer"], "-g", "g * 100000"),
        ("smallint", ["integer", "bigint"], "-g", "g * 10000000000"),
        ("integer", ["bigint"], "g * -100000", "g * 10000000000"),
        ("real", ["double precision"], "g / 10.0", "g / 7.0"),
        ("varchar(4)", ["varchar(40)"], "g::text", "md5(g::text)"),
        ("varchar(4)", ["text"], "g::text", "md5(g::text)"),
        ("numeric(4,1)", ["numeric(12,1)", "numeric(30,1)"], "g / 10.0", "g * 1e20"),
        ("numeric(8,2)", ["numeric"], "g / 8.0", "g * 1000000.25"),
    ],
)
def test_widening(twin, narrow, wide, old_value, new_value):
    create(twin, narrow, old_value)
    check_files_are_kept(twin, *(f"ALTER TABLE t ALTER v TYPE {each}" for each in wide))
    check_in_engine(twin)
    add_rows(twin, new_value)
    check_in_engine(twin)
    twin.execute("UPDATE t SET id = -id WHERE id % 5 = 0")
    twin.check("TABLE t")


@pytest.mark.parametrize(
    "definition",
    [
        "int DEFAULT 7",
        "text NOT NULL DEFAULT 'it is old'",
        "numeric DEFAULT 1.50",
        "date DEFAULT '2024-02-29'",
    ],
)
def test_added_default(twin, definition):
    create(twin, "int", "g")
    check_files_are_kept(twin, f"ALTER TABLE t ADD extra {definition}")
    check_in_engine(twin, "extra")
    add_rows(twin, "g")
    check_in_engine(twin, "extra")


def test_added_default_is_widened_too(twin):
    create(twin, "int", "g")
    check_files_are_kept(
        twin, "ALTER TABLE t ADD extra int DEFAULT -7", "ALTER TABLE t ALTER extra TYPE bigint"
    )
    check_in_engine(twin, "extra")


def test_added_real_default_survives_the_rewrite_that_widens_it(twin):
    create(twin, "int", "g")
    twin.execute("ALTER TABLE t ADD r real DEFAULT 0.1", "ALTER TABLE t ALTER r TYPE float8")
    check_in_engine(twin, "r")


def test_dropped_column_stays_gone_when_its_name_returns(twin):
    create(twin, "int", "g")
    check_files_are_kept(twin, "ALTER TABLE t DROP v", "ALTER TABLE t ADD v text")
    twin.check_pushed("SELECT count(v), sum(id) FROM t")


def test_swapped_names_keep_their_values(twin):
    create(twin, "int", "g * 2")
    renames = ("id TO spare", "v TO id", "spare TO v")
    check_files_are_kept(twin, *(f"ALTER TABLE t RENAME {each}" for each in renames))
    check_in_engine(twin)


def test_widened_key_keeps_its_index(twin):
    create(twin, "int", "g")
    twin.execute("CREATE UNIQUE INDEX i ON t (v)", "DELETE FROM t WHERE id = 2")
    check_files_are_kept(twin, "ALTER TABLE t ALTER v TYPE bigint")
    twin.fails("INSERT INTO t VALUES (0, 1)", "23505")
    twin.check_indexed("SELECT * FROM t WHERE v < 5", "i")
    twin.amcheck("i")


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK TO s; COMMIT"])
def test_widening_between_uncommitted_writes(twin, end):
    twin.execute("BEGIN")
    create(twin, "smallint", "g")
    twin.execute("SAVEPOINT s", "ALTER TABLE t ALTER v TYPE bigint")
    add_rows(twin, "g * 10000000000")
    twin.check("TABLE t")
    twin.execute(end)
    twin.another().check("TABLE t")


@pytest.mark.parametrize("change", ["smallint", "text", "numeric(12,3)", "bigint USING v + id"])
def test_other_type_changes_convert_the_rows(twin, change):
    create(twin, "int", "g")
    twin.execute("DELETE FROM t WHERE id % 4 = 0", f"ALTER TABLE t ALTER v TYPE {change}")
    twin.check("TABLE t")
    check_in_engine(twin)


@pytest.mark.parametrize(("narrow", "wide"), [("int", "bigint"), ("real", "float8")])
def test_widened_column_of_a_covering_index(twin, narrow, wide):
    twin.execute(
        f"CREATE TABLE covered (k int, v {narrow}, w text, PRIMARY KEY (k) INCLUDE (v, w))",
        "INSERT INTO covered VALUES (1, -5, 'hello world')",
        f"ALTER TABLE covered ALTER v TYPE {wide}",
        "SET enable_seqscan = off; SET enable_bitmapscan = off",
    )
    twin.check("SELECT k, v, w FROM covered WHERE k = 1")
