"""Every type comes back from a lake table exactly as it went in."""

import pytest

from tests.support.twin import Twin
from tests.support.values import STORED, USER_TYPES, insert_statement

# Each changes how values print or parse, which must not change what is stored.
UNUSUAL_SETTINGS = """
SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard; SET TimeZone = 'Asia/Kathmandu';
SET extra_float_digits = -10; SET bytea_output = escape; SET array_nulls = off
"""
USUAL_SETTINGS = """
RESET DateStyle; RESET IntervalStyle; RESET TimeZone;
RESET extra_float_digits; RESET bytea_output; RESET array_nulls
"""


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.heap.execute(USER_TYPES)
    return module_twin


@pytest.fixture(scope="module")
def latin1_twin(server):
    options = "TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'"
    with Twin.in_new_database(server, "latin1", options) as twin:
        twin.heap.execute(USER_TYPES)
        yield twin


def check_round_trip(twin, type_name, values):
    twin.execute(
        "DROP TABLE IF EXISTS source, t",
        f"CREATE TABLE source (id int, v {type_name}) USING heap",
        insert_statement("source", enumerate([None, *values])),
        "BEGIN",
        f"CREATE TABLE t (id int, v {type_name})",
        UNUSUAL_SETTINGS,
    )
    try:
        twin.execute("INSERT INTO t TABLE source", USUAL_SETTINGS)
        twin.check("TABLE t")
    finally:
        twin.execute("COMMIT")
    twin.check("TABLE t")
    twin.check("SELECT id, v FROM t ORDER BY id DESC LIMIT 100", ordered=True)
    twin.check("SELECT count(v), count(*) FILTER (WHERE v IS NULL) FROM t")


@pytest.mark.parametrize("layout", ["inlined", "one file"])
@pytest.mark.parametrize("type_name", STORED)
def test_edge_values_round_trip(twin, type_name, layout):
    twin.use_layout(layout)
    check_round_trip(twin, type_name, STORED[type_name].values)


@pytest.mark.parametrize("type_name", [name for name, type_ in STORED.items() if type_.special])
def test_files_with_and_without_special_values_read_together(twin, type_name):
    type_ = STORED[type_name]
    twin.use_layout("one file")
    check_round_trip(twin, type_name, type_.ordinary)
    twin.execute(insert_statement("t", enumerate(type_.special, 100)))
    twin.check("TABLE t")
    if type_name != "json":  # it has no order
        twin.check("SELECT id FROM t ORDER BY v, id", ordered=True)


@pytest.mark.parametrize("layout", ["inlined", "one file"])
@pytest.mark.parametrize(
    ("type_name", "values"),
    [
        ("text", ["", "é", "ÿþ", "Ã©", "".join(map(chr, range(1, 256)))]),
        ("character varying(2)", ["éé", "ß"]),
        ("character(3)", ["é", "ÿÿÿ"]),
        *((name, STORED[name].ordinary) for name in ("name", "json", "jsonb", "text[]", "pair")),
    ],
)
def test_text_round_trips_in_latin1(latin1_twin, type_name, values, layout):
    latin1_twin.use_layout(layout)
    check_round_trip(latin1_twin, type_name, values)


def test_text_compares_and_measures_in_latin1(latin1_twin):
    latin1_twin.use_layout("one file")
    check_round_trip(latin1_twin, "text", ["a", "é", "éa", "z", "ÿ"])
    latin1_twin.check("SELECT id FROM t WHERE v = 'é' OR v > 'þ' OR v LIKE '_a'")
    latin1_twin.check("SELECT min(v), max(v), sum(length(v)), sum(octet_length(v)) FROM t")


def test_enum_value_survives_its_renaming(twin):
    twin.use_layout("one file")
    twin.heap.execute("CREATE TYPE public.size AS ENUM ('small', 'large')")
    check_round_trip(twin, "size", ["small", "large"])
    twin.heap.execute("ALTER TYPE size RENAME VALUE 'small' TO 'tiny'")
    twin.check("TABLE t")
