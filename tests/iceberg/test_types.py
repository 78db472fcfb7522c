"""Readers get every type in its documented form, and prune by bounds without losing a row."""

import itertools

import pytest

from tests.iceberg.published import assert_same_rows
from tests.support.metastore import notices
from tests.support.values import STORED, USER_TYPES, insert_statement

everywhere = pytest.mark.parametrize("storage", ["default", "s3"])

# What the column's Iceberg type cannot hold.
IRREGULAR = {
    **dict.fromkeys(["numeric(12,3)", "numeric(4,2)"], ("NaN",)),
    "time": ("24:00",),
    "timestamp": ("294276-12-31 23:59:59.999999",),
    "timestamptz": ("294276-12-31 23:59:59.999999Z", "73326-09-11 20:14:45.247Z"),
    "integer[]": ("{{1},{2}}", "[0:1]={5,6}"),
    "numeric(6,2)[]": ("{1,NaN}",),
    "text[]": ("{{a},{b}}",),
    "timestamptz[]": ("{294276-12-31 00:00Z}", "{NULL,infinity,80000-01-01 00:00Z}"),
}
# Trino fails on the infinities as files hold them, and statistics cannot rule them out here.
FAR_INSTANTS = ("infinity", "-infinity", "0001-12-31 12:00Z BC", "73326-09-11 20:14:45.246999Z")
PRINTED = {
    *('"char"', "name", "jsonpath", "xml", "tsvector", "tsquery", "aclitem", "int2vector"),
    *("point", "line", "lseg", "box", "path", "polygon", "circle", "interval[]"),
    *("int4range", "numrange", "tstzrange", "datemultirange", "mood", "mood[]", "pair", "pair[]"),
    *("oid", "regclass", "tid", "xid", "xid8", "pg_snapshot"),
}


@pytest.fixture(scope="module", autouse=True)
def _user_types(shared_twin):
    shared_twin.heap.execute(USER_TYPES)
    yield
    shared_twin.heap.execute("DROP TYPE public.mood, public.pair, public.positive")


def regular_values(name):
    return [value for value in STORED[name].values if value not in IRREGULAR.get(name, ())]


def fill(published, values):
    """A column for each type, and a last row of NULLs. Returns the columns' names by type."""
    names = {type_: f"c{number}" for number, type_ in enumerate(values)}
    rows = [*itertools.zip_longest(*values.values()), [None] * len(values)]
    published.execute(
        f"CREATE TABLE t (id int, {', '.join(f'{names[type_]} {type_}' for type_ in values)})",
        insert_statement("t", [(number, *row) for number, row in enumerate(rows)]),
    )
    return names


@everywhere
def test_types_with_a_parquet_form_are_read_from_the_table_s_own_files(published):
    values = {name: regular_values(name) for name in STORED if name not in PRINTED}
    values["timestamptz"] = [each for each in values["timestamptz"] if each not in FAR_INSTANTS]
    del values["timestamptz[]"]
    fill(published, values)
    published.publish()
    published.check()
    published.assert_no_copies()


def test_far_instants_are_copied_within_the_range_of_every_reader(published):
    published.commit(
        "CREATE TABLE t (at timestamptz, times timestamptz[])",
        "INSERT INTO t VALUES ('2024-01-01 00:00Z', NULL)",
    )
    near = published.own_files()
    for value in FAR_INSTANTS:
        published.commit(f"INSERT INTO t VALUES ('{value}', NULL)")
    published.commit("INSERT INTO t VALUES (NULL, '{-infinity,NULL,infinity}'), (NULL, '{}')")
    assert published.data_files() & published.own_files() == near
    published.check(condition=("at", ">", "2030-01-01T00:00:00+00:00"))


@everywhere
def test_other_types_are_read_as_text_and_the_rest_survive_the_copy(published):
    fill(published, {name: regular_values(name) for name in STORED})
    with notices(published.lake) as told:
        published.publish()
    assert [level for level, text in told if "get copies" in text] == ["NOTICE"]
    published.check()
    published.commit("DELETE FROM t WHERE id % 3 = 1")


def test_a_value_that_its_type_cannot_hold_is_null_beside_its_text(published):
    names = fill(
        published, {name: (STORED[name].ordinary[0], *IRREGULAR[name]) for name in IRREGULAR}
    )
    with notices(published.lake) as told:
        published.publish()
    assert [level for level, text in told if "cannot hold" in text] == ["WARNING"] * len(names)
    for type_, name in names.items():
        published.heap.execute(
            f"""ALTER TABLE t ADD {name}__text text;
                UPDATE t SET {name} = NULL, {name}__text = {name}::text
                WHERE id BETWEEN 1 AND {len(IRREGULAR[type_])}"""
        )
    published.check()

    # Files without such values are not copied, and lack the text.
    published.commit("INSERT INTO t (id, c0) VALUES (100, 1.5)")
    assert len(published.data_files() & published.own_files()) == 1


def test_copies_follow_changes_to_their_types(published):
    published.commit(
        "CREATE TYPE colour AS ENUM ('red', 'green'); CREATE TYPE paint AS (c colour, n int)",
        "CREATE TABLE t (id int, paints paint[])",
        """INSERT INTO t VALUES (1, '{"(red,1)","(green,2)"}')""",
    )
    published.commit("ALTER TYPE colour RENAME VALUE 'red' TO 'rouge'")
    published.commit("ALTER TYPE paint DROP ATTRIBUTE n")


def test_copies_do_not_depend_on_the_publisher_s_settings(published):
    published.execute(
        "CREATE TABLE t (span tstzrange, waits interval[])",
        "INSERT INTO t VALUES ('[2024-03-04 05:06Z,)', '{1 day 2 hours}')",
    )
    published.lake.execute(
        "SET DateStyle = German; SET TimeZone = 'Asia/Tokyo'; SET IntervalStyle = iso_8601"
    )
    published.publish()
    published.check()


def test_columns_keep_their_names_unless_readers_would_confuse_them(published):
    published.execute(
        """CREATE TABLE t ("Id" int, "a ""b"" é" text, "ID" int,
                           twice int GENERATED ALWAYS AS (2 * "Id") VIRTUAL,
                           thrice int GENERATED ALWAYS AS (3 * "Id") STORED)""",
        "INSERT INTO t VALUES (1, 'x', 2)",
    )
    published.publish()
    published.heap.execute('ALTER TABLE t RENAME "ID" TO "ID_"; ALTER TABLE t DROP twice')
    published.check()


# Each in ascending order, and spelt as all three systems read them.
BOUNDED = {
    "smallint": ("-32768", "-1", "0", "32767"),
    "integer": ("-2147483648", "-1", "256", "2147483647"),
    "bigint": ("-9223372036854775807", "-1", "4294967296", "9223372036854775807"),
    "real": ("-3.5", "0", "0.5", "16777216"),
    "double precision": ("-1.5", "0", "0.1", "1e300"),
    "numeric(4,2)": ("-99.99", "-1.29", "1.27", "1.28"),
    "numeric(38,6)": (f"-{'9' * 22}.000000", "-0.000128", "0.000255", f"{'9' * 22}.000001"),
    "date": ("0001-01-01", "1969-12-31", "1970-01-01", "9999-12-31"),
    "text": ("", "a", "é", "😀"),
}


@pytest.mark.parametrize("type_", BOUNDED)
def test_bounds_skip_files_but_never_one_with_a_match(published, type_):
    values = BOUNDED[type_]
    published.twin.use_layout("one file")
    published.commit(
        f"CREATE TABLE t (v {type_})",
        insert_statement("t", [values[:1], values[1:2]]),
        insert_statement("t", [values[2:3], values[3:]]),
    )
    for value in values:
        published.check(condition=("v", "=", value))
        assert len(published.data_files(condition=("v", "=", value))) == 1


def test_bounds_of_times_are_exact_and_doubtful_ones_are_left_out(published):
    published.commit(
        """CREATE TABLE t (at timestamp, utc timestamptz, clock time, flag boolean, bytes bytea,
                           zero float8, long text, nan float8, far date, id uuid)""",
        f"""INSERT INTO t VALUES
            ('1969-12-31 23:59:59.999999', '1970-01-01 01:00+01', '00:00:00.000001', false, '\\x00',
             0, repeat('a', 300), 1, '2000-01-01', '{"0" * 32}'),
            ('1970-01-01 00:00:00.000001', '1970-01-01 00:00:02Z', '00:01', true, '\\xff',
             0, repeat('b', 300), 'NaN', 'infinity', '{"f" * 32}')""",
    )
    ((entry,),) = (each["entries"] for each in published.pyiceberg.manifests("lake.t"))
    assert entry["bounds"] == {
        "at": ["-1", "1"],
        "utc": ["0", "2000000"],
        "clock": ["1", "60000000"],
        "flag": ["False", "True"],
        "bytes": [repr(b"\0"), repr(b"\xff")],
        "zero": ["-0.0", "0.0"],
        "long": [repr("a" * 256), repr("b" * 255 + "c")],
    }
    published.check(condition=("long", "=", "b" * 300))
    found = published.reader.rows("lake.t", ["flag"], ("far", ">", "9999-12-31"))
    assert_same_rows(found, [[True]])
