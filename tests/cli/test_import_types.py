"""The type that a column gets, and where tarn import stops rather than guess."""

import io
import random
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
import xlsxwriter

TIMESTAMP = "timestamp without time zone"
TIMESTAMPTZ = "timestamp with time zone"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
SAME = None

# By column: two values as written, the type, and the values as PostgreSQL prints them.
COLUMNS = {
    "codes": (["007", "12"], "text", SAME),
    "phones": (["+4915112345678", "+12025550123"], "text", SAME),
    "genes": (["12E3", "7"], "text", SAME),
    "addresses": (["192.168.100.200", "172.116.254.100"], "text", SAME),
    "versions": (["1.2.10", "1.10.11"], "text", SAME),
    "ratios": (["1:30", "2:45"], "text", SAME),
    "countries": (["NA", "NO"], "text", SAME),
    "initials": (["T", "F"], "text", SAME),
    "currencies": (["$5", "€6"], "text", SAME),
    "no_such_day": (["2023-02-29", "2023-02-28"], "text", SAME),
    "no_such_hour": (["2023-02-28 25:00:00", "2023-02-28 10:00:00"], "text", SAME),
    "limits": (["9223372036854775807", "-9223372036854775808"], "bigint", SAME),
    "beyond": (["9223372036854775808", "1"], "numeric(38,0)", SAME),
    "long_amounts": (["12345678901234567.89", "0.10"], "numeric(38,2)", SAME),
    "huge": (["1" * 40 + ".5", "0.25"], "numeric", SAME),
    "measured": (["0.30000000000000004", "1e-300"], "double precision", SAME),
    "accounts": (["$1,234.50", "($7.00)"], "numeric(18,2)", ["1234.50", "-7.00"]),
    "from_pandas": (["12.0", "-3.0"], "bigint", ["12", "-3"]),
    "tenths": (["12.0", "0.1"], "numeric(18,1)", SAME),
    "round_amounts": (["12.00", "3.00"], "numeric(18,2)", SAME),
    "missing": (["N/A", "5"], "bigint", [None, "5"]),
    "flags": (["TRUE", "false"], "boolean", ["t", "f"]),
    "keys": ([UUID.upper(), ""], "uuid", [UUID, None]),
    "times": (["9:05 PM", "00:00:01.5"], "time without time zone", ["21:05:00", "00:00:01.5"]),
    "zoned": (
        ["2024-01-01T00:30:00+01:00", "2024-06-01 12:00Z"],
        TIMESTAMPTZ,
        ["2023-12-31 23:30:00+00", "2024-06-01 12:00:00+00"],
    ),
}


def test_each_column_gets_a_type_that_loses_nothing(desk):
    rows = [COLUMNS, *zip(*(written for written, _, _ in COLUMNS.values()), strict=True)]
    table = desk.load_text("\n".join(";".join(row) for row in rows))
    found = {
        name: (table.types[name], list(values))
        for name, values in zip(table.types, zip(*table.rows, strict=True), strict=True)
    }
    assert found == {
        name: (kind, printed or written) for name, (written, kind, printed) in COLUMNS.items()
    }


@pytest.mark.parametrize("flags", [[], ["--type", "tag=point"]], ids=["binary", "text"])
def test_random_values_arrive_as_postgresql_reads_them(desk, flags):
    draw = random.Random(8)

    def whole(bits):
        return draw.randrange(-(2**bits), 2**bits) >> draw.randrange(bits)

    lines = [
        f"{whole(63)},"
        f"{Decimal(whole(70)).scaleb(-draw.randrange(9)):f},"
        f"{draw.random() * 10.0 ** draw.randint(-200, 200)!r},"
        f"{date.min + timedelta(days=draw.randrange(3_650_000))},"
        f"{datetime.min + timedelta(microseconds=draw.randrange(3 * 10**17))},"
        f'"{"".join(draw.choices(["a", "é", "\\", "\t", "\n", ",", '""', " "], k=30))}",'
        for _ in range(5000)  # more than the reader's buffer holds
    ]
    text = "\n".join(["whole,exact,rough,day,moment,words,tag", *lines])
    table = desk.load_text(text, *flags)
    kinds = ["bigint", "numeric(38,8)", "double precision", "date", TIMESTAMP, "text"]
    assert list(table.types.values())[:-1] == kinds
    twin = desk.create(f"(LIKE {table.name}) USING heap")
    with desk.sql.connection.cursor().copy(f"COPY {twin} FROM STDIN (FORMAT csv, HEADER)") as copy:
        copy.write(text)
    assert table.rows == desk.read(twin).rows


def test_a_space_at_the_end_of_the_readers_buffer_is_not_trimmed(desk):
    table = desk.load_text("text\n" + "a                       b\n" * 11_000)
    assert set(table.rows) == {("a                       b",)}
    assert "spaces" not in table.report


def test_the_last_row_counts_as_much_as_the_first(desk):
    content = "code,amount,day,remark,city\n" + "12,5,03/04/2024,7,Bern\n" * 80_000
    table = desk.load_text((content + "012,5.25,03/13/2024,soon,Zürich\n").encode("cp1252"))
    assert list(table.types.values()) == ["text", "numeric(18,2)", "date", "text", "text"]
    assert table.rows[0] == ("12", "5.00", "2024-03-04", "7", "Bern")
    assert table.rows[-1] == ("012", "5.25", "2024-03-13", "soon", "Zürich")
    assert 'not bigint, since line 80002 has "soon"' in table.report


@pytest.mark.parametrize(
    ("values", "complaint", "outcomes"),
    [
        (
            ["03/04/2024", "05/06/2024"],
            '"03/04/2024" could be day first or month first',
            {"--date-order dmy": "2024-04-03", "--date-order mdy": "2024-03-04"},
        ),
        (
            ["1.234", "5"],
            '"1.234" could have decimals or thousands',
            {"--decimal point": "1.234", "--decimal comma": "1234"},
        ),
        (
            ["1,234", "5"],
            '"1,234" could have decimals or thousands',
            {"--decimal point": "1234", "--decimal comma": "1.234"},
        ),
        (
            ["2024-07-01 12:00", "2024-07-01 12:00Z"],
            '"2024-07-01 12:00" has no time zone',
            {"--timezone Europe/Berlin": "2024-07-01 10:00:00+00"},
        ),
    ],
)
def test_ambiguity_stops_and_names_the_flag(desk, values, complaint, outcomes):
    name = desk.save("data.csv", f"id;Due Value\n1;{values[0]}\n2;{values[1]}\n")
    refusal = desk.refusal(name)
    assert f"data.csv, line 2, column due_value: {complaint}" in refusal
    for flag, first in outcomes.items():
        assert flag in refusal
        assert desk.load(name, *flag.split()).rows[0] == ("1", first)


def test_another_column_settles_the_order_unless_they_disagree(desk):
    assert desk.load_text("a,b\n03/04/2024,25/12/2024\n").rows == [("2024-04-03", "2024-12-25")]
    name = desk.save("both.csv", "a,b,c\n03/04/2024,25/12/2024,12/25/2024\n")
    assert "column a" in desk.refusal(name)
    assert desk.load(name, "--date-order", "a=mdy").rows == [
        ("2024-03-04", "2024-12-25", "2024-12-25")
    ]


@pytest.mark.parametrize(
    ("content", "flag", "rows"),
    [
        ("a,1\nb,2\n", "--no-header", [("a", "1"), ("b", "2")]),
        ("k,n\na,1\nb,2\nTotal,3\n", "--footer-rows 1", [("a", "1"), ("b", "2")]),
        ("t,n\ns,kg\n1,2\n3,4\n", "--data-row 3", [("1", "2"), ("3", "4")]),
        ("t,n\n-,$\n1,2\n3,4\n", "--data-row 3", [("1", "2"), ("3", "4")]),
        ("k,n\na,1\nb\nc,3\n", "--ragged", [("a", "1"), ("b", None), ("c", "3")]),
        ('k,n\n"a,1\nb,2\n', "--quote none", [('"a', "1"), ("b", "2")]),
        ("k,n\nЖилищ,1\n".encode("cp1251"), "--encoding windows-1251", [("Жилищ", "1")]),
    ],
)
def test_a_doubtful_layout_stops_and_names_the_flag(desk, content, flag, rows):
    name = desk.save("data.csv", content)
    assert flag in desk.refusal(name)
    assert desk.load(name, *flag.split()).rows == rows


def test_the_report_names_a_flag_for_what_may_be_something_else(desk):
    name = desk.save("data.jsonl", '{"id": "12", "due_date": 45355, "total": 45355}')
    report = desk.load(name).report
    flags = re.findall(r"(--\w+) (\S+)", report)
    assert flags == [("--type", "id=bigint"), ("--epoch", "due_date=excel")]
    assert desk.load(name, *map("=".join, flags)).rows == [("12", "2024-03-04", "45355")]


def test_flags_override_guesses(desk):
    table = desk.load_text(
        "a:b:c\nZip:When:Size:Junk\n007:86400:?:x\n",
        *["--separator=:", "--header-row=2", "--type=zip=int2", "--epoch=when=s"],
        *["--null=?", "--ignore=Junk", "--rename=size=weight"],
    )
    assert table.types == {"zip": "smallint", "when": TIMESTAMPTZ, "weight": "text"}
    assert table.rows == [("7", "1970-01-02 00:00:00+00", None)]


def test_any_header_gives_usable_names(desk):
    labels = ["Größe (m²)", "a", "A", "", "2024", "xmin", "Tax %", '"x""); DROP TABLE t"', "é" * 40]
    table = desk.load_text(",".join(labels) + "\n" + ",".join("x" * len(labels)))
    assert list(table.types) == [
        *["größe_m2", "a", "a_2", "column_4", "_2024", "xmin_", "tax_pct", "x_drop_table_t"],
        "é" * 31,
    ]


def test_json_keeps_its_digits_strings_and_nesting(desk):
    first = '{"n": 0.1, "s": "12", "tags": [1, {"a": null}]}'
    second = '{"s": "", "n": 12345678901234567890.12, "tags": "x", "late": true}'
    for content in f"{first}\n{second}", f"[\n{first},\n{second}\n]":
        table = desk.load(desk.save("data.json", content))
        assert table.types == {
            "n": "numeric(38,2)",
            "s": "text",
            "tags": "jsonb",
            "late": "boolean",
        }
        assert table.rows == [
            ("0.10", "12", '[1, {"a": null}]', None),
            ("12345678901234567890.12", "", '"x"', "t"),
        ]


def test_a_workbook_is_read_as_it_shows(desk):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet("Read me").write("A1", "Figures are provisional")
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["zip", "sum", "label", "at", "rich"])
        sheet.write("A2", 501, book.add_format({"num_format": "00000"}))
        sheet.write_formula("B2", "=1.1*3", value=1.1 * 3)
        sheet.write_formula("C2", '="a"&"b"', value="ab")
        sheet.write("D2", time(13, 30), book.add_format({"num_format": "h:mm"}))
        sheet.write_rich_string("E2", "x ", book.add_format({"bold": True}), "<y>")
    table = desk.load(desk.save("book.xlsx", content.getvalue()))
    assert table.rows == [("00501", "3.3", "ab", "13:30:00", "x <y>")]


def test_a_sheets_other_column_settles_the_decimal_mark(desk):
    with xlsxwriter.Workbook(desk.folder / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["price", "1.234,5", "2,5"])
        sheet.write_column("B1", ["count", "1.200", 7])
    assert desk.load("book.xlsx").rows == [("1234.5", "1200"), ("2.5", "7")]


def test_one_of_several_sheets_must_be_chosen(desk):
    with xlsxwriter.Workbook(desk.folder / "book.xlsx") as book:
        for name in "North", "South":
            sheet = book.add_worksheet(name)
            sheet.write_row("A1", ["region", "n"])
            sheet.write_row("A2", [name, 1])
    refusal = desk.refusal("book.xlsx")
    assert '"North", "South"' in refusal
    assert "--sheet" in refusal
    assert desk.load("book.xlsx", "--sheet=south").rows == [("South", "1")]
