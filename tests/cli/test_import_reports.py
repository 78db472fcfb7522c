"""Statements, reports, logs and folders of them, which hold more than a tidy table."""

import gzip

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter


@pytest.mark.parametrize(
    ("content", "names", "row"),
    [
        ("Name;Sum\n" + "a;1,5\n" * 9 + "b;c;1,5\n" * 2, ["name", "sum"], ("a", "1.5")),
        ("Sales, May\nShop 3, Bonn\nName;Sum\n" + "a;1,5\n" * 9, ["name", "sum"], ("a", "1.5")),
        ("id,tags\n" + "a,x|y\n" * 9 + "b,c,x|y\n", ["id", "tags"], ("a", "x|y")),
    ],
    ids=["bad rows", "titles", "lists"],
)
def test_a_mark_in_every_row_is_not_the_separator(desk, content, names, row):
    table = desk.load_text(content, "--rejects=bad.csv")
    assert (list(table.types), table.rows) == (names, [row] * 9)


def test_a_row_of_words_does_not_displace_a_header_that_omits_a_name(desk):
    table = desk.load_text(",name,score\nA,Bo,absent\nB,Al,5\nC,Cy,6\nD,Di,7\n")
    assert list(table.types) == ["column_1", "name", "score"]
    assert table.rows[0] == ("A", "Bo", "absent")
    name = desk.save("staff.csv", "Staff,Secret,\nName,Team,City\na,b,c\nd,e,f\n")
    assert "--header-row 1 or --header-row 2" in desk.refusal(name)
    name = desk.save("staff.csv", "Staff,,Page one\nName,Team,Age\na,b,1\nd,e,2\nf,g,3\n")
    assert "--header-row 1 or --header-row 2" in desk.refusal(name)


def test_a_summary_above_the_header_is_left_out_but_a_table_is_not(desk):
    below = "\nk,n,x\n" + "a,1,2\n" * 30
    assert len(desk.load_text("what,sum\ncredits,5\ndebits,6\n" + below).rows) == 30
    for above in "k,n\na,1\n", "what,sum\n" + "a,1\n" * 20:
        assert "each has a table below it" in desk.refusal(desk.save("two.csv", above + below))


def test_a_later_file_with_more_decimals_says_how_to_keep_them(desk):
    name = desk.load_text("n\n1.5\n").name
    assert "ALTER TABLE" in desk.refusal(desk.save("next.csv", "n\n1.25\n"), into=name)
    desk.sql.execute(f"ALTER TABLE {name} ALTER n TYPE numeric(18,2)")
    assert desk.load("next.csv", into=name).rows == [("1.50",), ("1.25",)]


@pytest.mark.parametrize(
    "last",
    [",,9.5", ",4,", "Total (2 items),4,", "Total,4,100%", "Gesamtergebnis,1,", "Source: ONS,,"],
)
def test_a_footer_stops_the_import(desk, last):
    name = desk.save("data.csv", f"k,n,x\na,1,4.25\nb,3,5.25\n{last}\n")
    assert "--footer-rows 1" in desk.refusal(name)


@pytest.mark.parametrize("last", ["Total Recall,5,7.5", ",5,7.5", "c,4,9.5", "c,,"])
def test_a_last_row_that_only_resembles_a_footer_loads(desk, last):
    assert len(desk.load_text(f"k,n,x\na,1,4.25\nb,3,5.25\n{last}\n\x1a").rows) == 3


def test_the_spellings_of_statements_and_logs(desk):
    columns = {
        "sort_code": ("20-12-34", "20-12-34"),
        "version": ("1.10", "1.10"),
        "dollars": (" $-   ", "0"),
        "euros": ("-   €", "0"),
        "apache": ("10/Oct/2000:13:55:36 -0700", "2000-10-10 20:55:36+00"),
        "go": ("2024-01-01 10:00:00.5 +0100 CET", "2024-01-01 09:00:00.5+00"),
        "script": ("Tue Mar 05 2024 10:00:00 GMT+0900 (Japan Time)", "2024-03-05 01:00:00+00"),
        "date": ("20240115", "2024-01-15"),
    }
    written, printed = zip(*columns.values(), strict=True)
    content = ",".join(columns) + "\n" + ",".join(written)
    assert "pass --type date=date" in desk.load_text(content).report
    assert desk.load_text(content, "--type=date=date").rows == [printed]


def test_a_code_is_not_appended_to_a_column_of_numbers(desk):
    name = desk.load_text("zip\n99501\n").name
    refusal = desk.refusal(desk.save("next.csv", "zip\n10001\n01234\n"), into=name)
    assert 'line 3, column zip: "01234" looks like a code' in refusal
    assert "--type zip='bigint'" in refusal
    assert desk.load("next.csv", "--type=zip=bigint", into=name).rows[-1] == ("1234",)


def test_labels_of_one_name_keep_their_columns_across_files(desk):
    desk.save("in/a.csv", "id,Price (€)\n1,9\n")
    desk.save("in/b.csv", "id,Price ($),Price (€)\n2,20,18\n")
    desk.save("in/c.csv", "id,Price (€),Price ($)\n3,27,30\n")
    table = desk.load("in")
    assert list(table.types) == ["id", "price_2", "price"]
    assert table.rows == [("1", "9", None), ("2", "18", "20"), ("3", "27", "30")]
    assert 'price_2  bigint  from "Price (€)"' in table.report


def test_only_a_file_saved_alike_settles_a_doubt(desk):
    desk.save("sure.csv", "day;n\n25/12/2024;1,5\n")
    desk.save("alike.csv", "day;n\n03/04/2024;1,234\n")
    assert desk.load("sure.csv", "alike.csv").rows[1] == ("2024-04-03", "1.234")
    assert "--date-order" in desk.refusal("sure.csv", desk.save("a.csv", "day,n\n03/04/2024,1\n"))
    assert "--decimal" in desk.refusal("sure.csv", desk.save("b.csv", "n;x\n1,234;a\n"))


def test_an_empty_file_among_others_is_no_obstacle(desk):
    for name, content in {"a.csv": "", "c.json": "[]", "d.jsonl.gz": gzip.compress(b"\n")}.items():
        desk.save(f"in/{name}", content)
    assert "it is empty" in desk.refusal("in")
    desk.save("in/b.csv", "k,n\na,1\n")
    table = desk.load("in")
    assert table.rows == [("a", "1")]
    assert "in/a.csv and 2 more files: empty" in table.report


def test_a_parquet_column_of_nulls_has_no_say_in_the_type(desk):
    pq.write_table(pa.table({"x": pa.nulls(1), "tags": pa.nulls(1)}), desk.folder / "a.parquet")
    pq.write_table(pa.table({"x": [1.5], "tags": [[1]]}), desk.folder / "b.parquet")
    table = desk.load("a.parquet", "b.parquet")
    assert table.types == {"x": "double precision", "tags": "bigint[]"}
    assert table.rows == [(None, None), ("1.5", "{1}")]


def test_merged_keys_stand_in_each_of_their_rows(desk):
    rows = [(year, region, kind, 1) for year in (2023, 2024) for region in "NS" for kind in "ab"]
    frame = pd.DataFrame(rows, columns=["year", "region", "kind", "n"])
    frame.set_index(["year", "region", "kind"]).to_excel(desk.folder / "a.xlsx")
    assert desk.load("a.xlsx").rows == [tuple(map(str, row)) for row in rows]


def test_a_merged_amount_counts_once(desk):
    with xlsxwriter.Workbook(desk.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C2", "Orders")
        sheet.write_row("A3", ["item", "postage", "buyer"])
        sheet.write_column("A4", ["pen", "ink", "pad"])
        sheet.merge_range("B4:B5", 5)
        sheet.merge_range("C4:C5", "Al")
    table = desk.load("a.xlsx")
    assert table.rows == [("pen", "5", "Al"), ("ink", None, "Al"), ("pad", None, None)]
    assert "repeated merged cells" in table.report
