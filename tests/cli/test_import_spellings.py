"""One table, saved in the ways that people and programs save it, is always the same table."""

import csv
import gzip
import io
import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
import xlsxwriter

TYPES = {
    "order_id": "bigint",
    "customer_name": "text",
    "zip": "text",
    "amount": "numeric(18,2)",
    "day": "date",
    "sent_at": "timestamp without time zone",
    "paid": "boolean",
    "note": "text",
}
PRINTED = [
    ("1", "Zoë Müller", "01234", "1234.50", "2024-03-04", "2024-03-04 09:05:00", "t", "a, b; c|d"),
    ("2", "O'Neil", "99501", "-0.07", "2024-12-25", "2024-12-25 23:59:59", "f", 'a "b"\nc'),
    ("3", "José", "00501", "1234567.89", "2023-01-31", "2023-01-31 00:00:00", "t", None),
    ("1200", "NA", "10001", None, None, None, None, "5 €"),
]
PARSERS = [int, str, str, Decimal, date.fromisoformat, datetime.fromisoformat, "t".__eq__, str]
ROWS = [[text and parse(text) for parse, text in zip(PARSERS, row, strict=True)] for row in PRINTED]
NAMES = list(TYPES)

HEADERS = {
    "upper case": [name.upper() for name in NAMES],
    "spaces": [f" {name.replace('_', ' ').title()} " for name in NAMES],
    "camel case": ["orderID", "customerName", "ZIP", "Amount", "day", "SentAt", "paid?", "note"],
}
# The marks of thousands and of decimals.
NUMBERS = {
    "decimal comma": ("", ","),
    "thousands": (",", "."),
    "German": (".", ","),
    "French": ("\u202f", ","),
    "Swiss": ("'", "."),
}
DATES = {
    "day first": ("%d/%m/%Y", " %H:%M:%S"),
    "month first": ("%-m/%-d/%Y", " %-I:%M:%S %p"),
    "dots": ("%d.%m.%Y", " %H:%M:%S"),
    "short year": ("%m/%d/%y", " %H:%M:%S"),
    "slashes": ("%Y/%m/%d", "T%H:%M:%S.000"),
    "Oracle": ("%d-%^b-%Y", " %H:%M:%S"),
    "words": ("%A, %B %-d, %Y", " at %-I:%M:%S %p"),
}
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
TITLES = {
    "title": [["Orders of 2024"]],
    "titles and a gap": [["Orders, by day"], ["Exported:", "2025-01-02"], []],
    "padded title": [["Orders"] + [None] * 7, [None] * 8],
}
SPELLINGS = {
    "clean": {},
    "empty rows": {"gaps": True},
    **{name: {"header": header} for name, header in HEADERS.items()},
    **{name: {"numbers": marks} for name, marks in NUMBERS.items()},
    **{name: {"dates": forms} for name, forms in DATES.items()},
}
IN_TEXT = {
    "CRLF": {"line_end": "\r\n"},
    "CR": {"line_end": "\r"},
    **{name: {"encoding": name} for name in ENCODINGS},
}
IN_GRIDS = {name: {"titles": rows} for name, rows in TITLES.items()}
IN_CSV = {
    **{f"separator {mark!r}": {"delimiter": mark} for mark in ";\t|"},
    "all quoted": {"quoting": csv.QUOTE_ALL},
    "backslashes": {"doublequote": False, "escapechar": "\\"},
    "Excel's hint": {"titles": [["sep=,"]], "line_end": "\r\n"},
    "German Excel": {
        "delimiter": ";",
        "numbers": NUMBERS["German"],
        "dates": DATES["dots"],
        "encoding": "cp1252",
        "line_end": "\r\n",
        "titles": TITLES["padded title"],
        "header": HEADERS["spaces"],
        "gaps": True,
    },
}
IN_XLSX = {
    "1904": {"date_1904": True},
    "inline strings": {"constant_memory": True},
    "margins": {"margin": 2},
}


def spell(value, numbers=None, dates=None):
    if numbers and isinstance(value, Decimal):
        return f"{value:,}".translate({ord(","): numbers[0], ord("."): numbers[1]})
    if dates and isinstance(value, date):
        return value.strftime("".join(dates) if isinstance(value, datetime) else dates[0])
    return value


def grid(header=NAMES, titles=(), gaps=False, numbers=None, dates=None, **others):
    rows = [[spell(value, numbers, dates) for value in row] for row in ROWS]
    if gaps:
        rows = [[], *rows[:2], [], [None] * len(NAMES), *rows[2:], [], []]
    return [*titles, header, *rows], others


def as_csv(rows, line_end="\n", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue().replace('"sep=,"', "sep=,").replace("\n", line_end).encode(encoding)


def as_json_lines(rows, line_end="\n", encoding="utf-8"):
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode

    def member(name, value):
        text = value if isinstance(value, Decimal) else encode(value)
        return f'"{name}": {text}'

    header, *body = rows
    lines = ["{" + ", ".join(map(member, header, row)) + "}" if any(row) else "" for row in body]
    return line_end.join(lines).encode(encoding)


def as_xlsx(rows, margin=0, **options):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        formats = {
            date: book.add_format({"num_format": 14}),
            datetime: book.add_format({"num_format": "dd/mm/yyyy hh:mm"}),
            Decimal: book.add_format({"num_format": '#,##0.00 "days"'}),
        }
        for number, row in enumerate(rows, margin):
            for column, value in enumerate(row, margin):
                sheet.write(number, column, value, formats.get(type(value)))
    return content.getvalue()


WRITERS = {"csv": as_csv, "jsonl": as_json_lines, "xlsx": as_xlsx}
WAYS = {
    "csv": SPELLINGS | IN_TEXT | IN_GRIDS | IN_CSV,
    "jsonl": SPELLINGS | IN_TEXT,
    "xlsx": SPELLINGS | IN_GRIDS | IN_XLSX,
}


def saved(kind, **way):
    rows, others = grid(**way)
    return WRITERS[kind](rows, **others)


def assert_is_the_table(table):
    assert list(table.types.items()) == list(TYPES.items()), table.report
    assert table.rows == PRINTED, table.report


@pytest.mark.parametrize(("kind", "way"), [(kind, way) for kind in WAYS for way in WAYS[kind]])
def test_a_way_of_saving(desk, kind, way):
    assert_is_the_table(desk.load(desk.save(f"orders.{kind}", saved(kind, **WAYS[kind][way]))))


@pytest.mark.parametrize("kind", WRITERS)
def test_compressed_and_piped(desk, kind):
    content = saved(kind)
    members = gzip.compress(content[:100]) + gzip.compress(content[100:])
    assert_is_the_table(desk.load(desk.save(f"orders.{kind}.gz", members)))
    assert_is_the_table(desk.load("-", stdin=pa.compress(content, "zstd", asbytes=True)))


@pytest.mark.parametrize("kind", WRITERS)
def test_appending_another_spelling(desk, kind):
    name = desk.load(desk.save("first.csv", saved("csv"))).name
    way = {"header": HEADERS["camel case"], "numbers": NUMBERS["German"], "dates": DATES["dots"]}
    assert desk.load(desk.save(f"next.{kind}", saved(kind, **way)), into=name).rows == PRINTED * 2


def test_the_report_says_what_was_detected(desk):
    table = desk.load(desk.save("orders.csv", saved("csv", **IN_CSV["German Excel"])))
    for phrase in [
        'orders.csv: CSV, Windows-1252, separated by ";"',
        "header on line 3",
        'left out line 1 ("Orders")',
        'codes such as "01234"',
        "decimal comma",
        "day first",
        f"Loaded 4 rows into the new lake table public.{table.name}.",
    ]:
        assert phrase in table.report
