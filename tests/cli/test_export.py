"""tarn export, as other programs and tarn import read its files."""

import csv
import io
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.client import quote

# Each type with values at its edges.
VALUES = {
    "boolean": ["t", "f"],
    "smallint": ["-32768", "32767"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "real": ["0.1", "NaN", "1e-45"],
    "double precision": ["-0", "0", "-Infinity", "0.30000000000000004"],
    "numeric(4,2)": ["-99.99", "0"],
    "numeric(38,10)": ["9" * 28 + "." + "9" * 10],
    "date": ["0044-03-15 BC", "infinity", "12345-01-01"],
    "time": ["23:59:59.999999"],
    "timestamp": ["-infinity", "1969-12-31 23:59:59.999999"],
    "timestamptz": ["1800-01-01 00:00+00", "0001-01-01 12:00+00 BC"],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "text": ["", ' a,"b"\r\n\\ é ', "\\.", "NULL"],
    "bytea": ["\\x00ff", "\\x"],
    "jsonb": ['{"a": [1.50, null]}'],
    "integer[]": ["{1,NULL}", "{}"],
    "text[]": ['{"a,\\"b\\\\","NULL",NULL,""}'],
}
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1"]


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.fixture
def edges(desk):
    name = desk.create(f"({', '.join(f'c{i} {kind}' for i, kind in enumerate(VALUES))}) USING lake")
    for row in range(5):
        values = (quote(each[row] if row < len(each) else None) for each in VALUES.values())
        desk.sql.execute(f"INSERT INTO {name} VALUES ({', '.join(values)})")
    desk.sql.execute(
        f"UPDATE {name} SET c1 = 0 WHERE c1 IS NULL"
    )  # a row of NULLs is no row in CSV
    # Settings that would lose digits, or change the spelling.
    desk.conninfo += (
        " options='-cDateStyle=SQL,DMY -cextra_float_digits=-5 -cbytea_output=escape"
        " -cTimeZone=Europe/Amsterdam'"
    )
    return desk.read(name)


def test_parquet_comes_back_as_the_same_table(desk, edges):
    assert desk.run("export", edges.name, "out.parquet") == "Wrote 5 rows to out.parquet.\n"
    back = desk.load("out.parquet")
    assert (back.types, back.rows) == (edges.types, edges.rows)


@pytest.mark.parametrize("kind", ["csv", "tsv"])
def test_raw_text_comes_back_as_the_same_rows(desk, edges, kind):
    desk.run("export", edges.name, f"out.{kind}", "--raw")
    assert desk.load(f"out.{kind}", into=desk.create(f"(LIKE {edges.name})")).rows == edges.rows


def test_an_empty_text_comes_back_where_no_other_value_is_bare(desk):
    desk.run("export", "-c", "VALUES (1, '', ''), (2, 'a, b', '')", "out.csv")
    assert desk.load("out.csv").rows == [("1", "", ""), ("2", "a, b", "")]


def test_another_reader_sees_a_querys_types_and_order(desk):
    query = """SELECT g AS id, g AS "ID", g / 8.0 AS part, date '2024-03-04' AS day,
                      timestamptz '2024-03-04 01:00+01' AS at, interval '1 mon 1 us' AS span,
                      1e40 AS huge
               FROM generate_series(130000, 1, -1) g;"""
    desk.run("export", "--query", query, "out.parquet")
    table = pq.read_table(desk.folder / "out.parquet")
    assert table["id"].to_pylist() == list(range(130_000, 0, -1))
    assert table.schema.field("part").type == pa.decimal128(38, 20)
    assert table.slice(129_999).to_pylist() == [
        {
            "id": 1,
            "ID_2": 1,
            "part": Decimal("0.125"),
            "day": date(2024, 3, 4),
            "at": datetime(2024, 3, 4, tzinfo=UTC),
            "span": "1 mon 00:00:00.000001",
            "huge": "1" + "0" * 40,
        }
    ]


def test_no_rows_still_give_the_columns(desk):
    query = "--query=SELECT 1 AS a, 1.5 AS b WHERE false"
    assert desk.run("export", query, "-") == "a,b\n"
    desk.run("export", query, "out.parquet")
    assert pq.read_table(desk.folder / "out.parquet").to_pydict() == {"a": [], "b": []}


def test_formulas_stay_text_unless_raw(desk):
    name = desk.create('("=a" text, n numeric) USING lake')
    texts = [*FORMULAS, "a=1", "x;=1"]
    desk.sql.execute(f"INSERT INTO {name} VALUES {', '.join(f'({quote(t)}, -5)' for t in texts)}")
    raw = [["=a", "n"], *([text, "-5"] for text in texts)]
    assert parsed(desk.run("export", name, "-", "--raw")) == raw
    assert "apostrophe before 8 texts" in desk.run("export", name, "out.csv")
    guarded = (desk.folder / "out.csv").read_bytes().decode()
    assert parsed(guarded) == [[f"'{text}", n] for text, n in raw[:-2]] + raw[-2:]
    assert '"x;=1"' in guarded  # or a spreadsheet that splits at semicolons would run it


def test_as_of_a_snapshot(desk):
    name = desk.create("USING lake AS SELECT 1 AS n")
    point = f"--as-of={desk.sql.value('SELECT max(snapshot_id) FROM metastore.snapshots')}"
    desk.sql.execute(f"UPDATE {name} SET n = 2")
    assert desk.run("export", name, "-") == "n\n2\n"
    assert desk.run("export", name, "-", point) == "n\n1\n"
    assert desk.run("export", "-c", f"SELECT sum(n) FROM {name}", "-", point) == "sum\n1\n"
    assert "22023" in desk.run("export", name, "-", "--as-of=999999999", status=1)
    heap = desk.create("(n int) USING heap")
    assert "lake table" in desk.run("export", heap, "-", point, status=1)


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("out.csv", "1 / (g - 3000)", "division by zero"),
        ("out.parquet", "1 / (g - 3000)", "division by zero"),
        (
            "out.parquet",
            "'NaN'::numeric(5,2)",
            'column v: Parquet\'s decimal(5,2) cannot hold "NaN"',
        ),
        ("out.parquet", "'{{1},{2}}'::int[]", "cannot hold"),
    ],
)
def test_a_failure_leaves_the_old_file(desk, name, value, complaint):
    desk.save(name, "old")
    query = f"--query=SELECT {value} AS v FROM generate_series(1, 3000) g"
    assert complaint in desk.run("export", query, name, status=1)
    assert desk.files() == [name]
    assert (desk.folder / name).read_text() == "old"


def test_what_export_refuses(desk):
    name = desk.create("USING lake AS SELECT 1 AS n")
    for arguments, status, complaint in [
        ([name], 2, "TABLE FILE"),
        ([name, "out.xlsx"], 2, "--format"),
        ([name, "-", "--format=parquet"], 2, "needs a file"),
        ([f"{name}; DROP TABLE {name}", "-"], 2, "no table's name"),
        (["missing", "-"], 1, "does not exist"),
        (["pg_authid", "-"], 1, "permission denied"),
        ([name, "no/folder.csv"], 1, "no/folder.csv"),
        ([f"--query=DELETE FROM {name} RETURNING n", "-"], 1, "read-only"),
    ]:
        assert complaint in desk.run("export", *arguments, status=status)
    assert desk.read(name).rows == [("1",)]
