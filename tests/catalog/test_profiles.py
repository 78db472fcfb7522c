"""Profiles, against a model in exact arithmetic."""

import json
import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest

from tests.catalog.session import by_name
from tests.support.waiting import blocked
from tools.client import quote
from tools.plan import Plan

METHODS = ("heap", "lake")
RANDOM = random.Random(6)
NUMBERS = [
    ("smallint", [-32768, 32767, 0, 0, None]),
    ("integer", [1, 1, 2, 3]),
    ("integer", [RANDOM.randint(-50, 70) for _ in range(60)]),
    ("bigint", [2**63 - 1, 2**63 - 1, -(2**63), 2**63 - 2]),
    ("bigint", [10**15 + 1, 10**15 + 2, 10**15 + 6]),
    ("numeric(8,2)", [f"{RANDOM.uniform(-9, 99):.2f}" for _ in range(60)]),
    ("numeric", ["1.0", "1.00", "0.001", "NaN", "Infinity", "-Infinity"]),
    ("numeric", ["1e200", "-1e200", "3"]),
    ("numeric", ["7", "7"]),
    ("real", ["0.5", "-1.25", "3", "NaN"]),
    ("float8", [RANDOM.gauss(0, 5) for _ in range(60)]),
    ("float8", [1e9 + 0.25, 1e9 + 0.5, 1e9 + 1]),
    ("float8", ["1.7e308", "1.7e308", "-1e308"]),
    ("float8", ["1e-200", "3e-200", "5e-324"]),
]


def model(values):
    """The metrics of a column of numbers."""
    present = [Decimal(str(value)) for value in values if value is not None]
    counts = Counter("NaN" if value.is_nan() else value for value in present)
    valid = [Fraction(value) for value in present if value.is_finite()]
    low, high, mean = min(valid), max(valid), sum(valid) / len(valid)
    variance = sum((value - mean) ** 2 for value in valid) / len(valid)
    metrics = {
        "valuesCount": len(present),
        "validCount": len(valid),
        "missingPercentage": Fraction(100 * (len(present) - len(valid)), len(present)),
        "distinctCount": len(counts),
        "uniqueCount": sum(count == 1 for count in counts.values()),
        "duplicateCount": len(present) - len(counts),
        "min": low,
        "max": high,
        "sum": sum(valid),
        "mean": mean,
        "variance": variance,
        "stddev": Fraction((Decimal(variance.numerator) / variance.denominator).sqrt()),
    }
    step = (high - low) / 4
    bins = sorted(Counter(value // step for value in valid).items()) if step else []
    return metrics, [(start * step, count) for start, count in bins]


def is_double(number):
    return number == 0 or Fraction("5e-324") <= abs(number) <= Fraction("1.7976931348623158e308")


@pytest.mark.parametrize("method", METHODS)
def test_numbers(om, method):
    rows = max(len(values) for _, values in NUMBERS)
    columns = ", ".join(
        f"(ARRAY[{', '.join(quote(v if v is None else str(v)) for v in values)}]::{kind}[])[g] c{i}"
        for i, (kind, values) in enumerate(NUMBERS)
    )
    om.execute(
        f"""SET tarn.inline_rows = 0;
            CREATE TABLE t USING {method} AS SELECT {columns} FROM generate_series(1, {rows}) g"""
    )
    ((text,),) = om.execute("SELECT openmetadata.profile('t')").rows
    profile = json.loads(text, parse_float=Fraction)
    assert (profile["rowCount"], profile["columnCount"]) == (rows, len(NUMBERS))
    for (kind, values), found in zip(NUMBERS, profile["columnProfile"], strict=True):
        metrics, bins = model(values)
        assert found["nullCount"] == rows - metrics["valuesCount"]
        for name, value in metrics.items():
            what = (kind, values, name)
            assert (name in found) == is_double(value), what
            if name == "sum" and kind not in ("real", "float8"):
                assert found[name] == value, what
            elif name in found:
                assert math.isclose(found[name], value, rel_tol=1e-12), what
        histogram = found.get("histogram", {"boundaries": [], "frequencies": []})
        assert histogram["frequencies"] == [count for _, count in bins], values
        for boundary, (start, _) in zip(histogram["boundaries"], bins, strict=True):
            assert math.isclose(Decimal(boundary.split(" to ")[0]), start), values
    om.entity("t", "1.x")


@pytest.mark.parametrize("method", METHODS)
def test_other_types(om, method):
    om.execute(
        rf"""CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1',
               deterministic = false);
             CREATE TYPE pair AS (a int, b int); CREATE TYPE wrapped AS (j json);
             CREATE DOMAIN moment AS timestamptz; SET TimeZone = 'Asia/Tokyo';
             CREATE TABLE t (d date, z moment, tm time, i interval, c char(5), s text COLLATE blind,
               p pair, w wrapped, js json[], j jsonb, bad json, x xml, huge numeric,
                 n int) USING {method};
             INSERT INTO t VALUES
               ('2026-01-02', '2026-01-01 09:00', '10:00', '1 day', 'é', 'ß', (NULL, NULL),
                ROW('1'), '{{1}}', '{{"a": 1, "b": [2]}}', '"\u0000"', '<a/>', 1e131071, 0),
               ('infinity', '2026-01-01 10:00:00.5', '09:00', 'infinity', 'abc', 'ss', (1, NULL),
                ROW('1'), '{{1}}', '{{"a": "x"}}', '1', '<a/>', 9e131071, 100)"""
    )
    found = om.metrics("t")
    for name, expected in {
        "d": {"min": "2026-01-02", "max": "2026-01-02", "validCount": 1, "missingCount": 1},
        "z": {"min": "2026-01-01T00:00:00Z", "max": "2026-01-01T01:00:00.5Z"},
        "tm": {"min": "09:00:00", "max": "10:00:00"},
        "i": {"validCount": 1, "min": None},
        "c": {"minLength": 1, "maxLength": 3, "mean": 2, "min": None},
        "s": {"distinctCount": 1, "minLength": 1, "maxLength": 2},
        "p": {"valuesCount": 2, "uniqueCount": 2},
        **{name: {"valuesCount": 2, "distinctCount": None} for name in ("w", "js", "x", "bad")},
        "huge": {"distinctCount": 2, "max": None, "sum": None, "histogram": None},
        "n": {"histogram": {"boundaries": ["0 to 25", "100 to 125"], "frequencies": [1, 1]}},
    }.items():
        assert {metric: found[name].get(metric) for metric in expected} == expected, name
    om.execute("ALTER TABLE t DROP huge")  # too long for Python's JSON
    columns = om.columns("t")
    assert json.loads(columns["j"]["jsonSchema"]) == {
        "type": "object",
        "properties": {"a": {"type": ["number", "string"]}, "b": {"type": "array"}},
    }


def test_lake_tables_and_chronotables_are_profiled_in_the_engine(om):
    om.execute(
        """CREATE TABLE plain AS SELECT timestamptz '2026-01-01' + g * interval '1 min' AS time,
             g::bigint AS i, (g % 97 / 7.0)::numeric(15,2) AS n, g / 4::float8 AS f,
               'h' || g % 9 AS s
           FROM generate_series(1, 3000) g;
           CREATE TABLE lake USING lake AS TABLE plain; CREATE TABLE series AS TABLE plain"""
    )
    om.execute("SELECT lakets.create_chronotable('series', 'time', '1 day')")
    om.execute(
        """SELECT lakets.tier_chunk(chunk_name) FROM lakets._chunk_metadata
           WHERE range_start < '2026-01-03'"""
    )
    om.execute("ANALYZE lake, series")
    expected = om.metrics("plain")
    om.client.report_plans()
    om.execute("SET auto_explain.log_nested_statements = on")
    plans = []

    def note(notice):
        plans.append(json.loads(notice.message_primary.partition("plan:")[2]))

    om.client.connection.add_notice_handler(note)
    try:
        assert om.metrics("lake") == om.metrics("series") == expected
    finally:
        om.client.connection.remove_notice_handler(note)
    scans = [plan for plan in plans if plan["Query Text"].endswith(") answer")]
    assert len(scans) >= 2 * len(expected)
    assert [scan["Query Text"] for scan in scans if not Plan(scan["Plan"]).ran_in_engine] == []


def test_the_last_profile_of_each_day_is_kept_for_90_days(om):
    om.execute("CREATE TABLE t (a int, b int)")
    for days in (89, 1, 0, 0):
        om.execute("INSERT INTO t VALUES (1); SELECT openmetadata.profile('t')")
        om.execute(f"UPDATE openmetadata_internal.profile SET day = day - {days}")
    om.execute("ALTER TABLE t RENAME a TO z; ALTER TABLE t DROP b")
    om.execute("BEGIN READ ONLY")
    assert om.metrics("t")["z"]["sum"] == 4
    om.execute("COMMIT")
    profiles = om.entity("t")["tableProfile"]
    assert [profile["rowCount"] for profile in profiles] == [4, 2]
    assert by_name(profiles[0]["columnProfile"]).keys() == {"z"}


def test_a_profile_has_one_snapshot(om, connect):
    om.execute(
        """CREATE TABLE t AS SELECT 1 AS a, 1 AS b;
           CREATE VIEW v AS SELECT * FROM t WHERE (SELECT pg_advisory_xact_lock(1)::text = '')"""
    )
    other = connect()
    other.execute("BEGIN; SELECT pg_advisory_xact_lock(1); INSERT INTO t VALUES (1, 1)")
    with blocked(om.client, om.sql("profile", "v"), connect().client):
        other.execute("COMMIT")
    assert [column["profile"]["sum"] for column in om.entity("v", "1.x")["columns"]] == [1, 1]


def test_a_wide_table(om):
    columns = ", ".join(f"true AS c{i}" for i in range(400))
    om.execute(f"CREATE TABLE t AS SELECT {columns}")
    assert len(om.metrics("t")) == 400
    assert om.call("table_entity", "t")["sampleData"]["rows"] == [[True] * 400]
