"""Edge values of each type, as the text that PostgreSQL reads."""

from dataclasses import dataclass

from tools.client import quote


@dataclass(frozen=True)
class Type:
    name: str
    # No two of these are equal.
    ordinary: tuple[str, ...]
    # Values that Parquet or the engine may have no exact form for, so that a query falls back.
    special: tuple[str, ...] = ()
    # Each equals an ordinary value but prints differently: SQL leaves open which a group shows.
    synonyms: tuple[str, ...] = ()

    @property
    def values(self):
        return (*self.ordinary, *self.synonyms, *self.special)

    def literal(self, value):
        return f"{quote(value)}::{self.name}"


def _types(*types):
    return {type_.name: type_ for type_ in types}


def _split(text):
    return tuple(text.split("|"))


NON_FINITE = ("NaN", "Infinity", "-Infinity")
INFINITE = ("infinity", "-infinity")
TEXTS = (
    "",
    " ",
    "a",
    "a ",
    " a",
    "A",
    "ab",
    "a%b",
    "a_\\",
    "it's",
    "a\nb",
    "ß",
    "e\u0301x",
    "😀日",
)

# The types whose expressions the engine computes.
COMPUTED = _types(
    Type("boolean", ("true", "false")),
    Type("smallint", _split("0|1|-1|2|7|-7|100|32767|-32768")),
    Type("integer", _split("0|1|-1|2|7|-7|33|16777217|2147483647|-2147483648")),
    Type(
        "bigint",
        _split("0|1|-1|2|-7|2147483648|9007199254740993|9223372036854775807|-9223372036854775808"),
    ),
    Type("real", _split("0|1|-1|0.1|2.5|-3.5|16777216|3.4e38|1e-45"), NON_FINITE, ("-0",)),
    Type(
        "double precision",
        _split("0|1|-1|0.1|2.5|-3.5|1.005|2147483647.5|9.223372036854776e18|1.7e308|5e-324"),
        NON_FINITE,
        ("-0",),
    ),
    Type(
        "numeric(12,3)",
        _split("0|1|-1|0.001|2.5|-2.5|1234.565|999999999.999|-999999999.999"),
        ("NaN",),
    ),
    Type(
        "numeric(38,6)",
        _split("0|-0.5|3|0.000001|9007199254.740993"),
        ("9" * 32 + ".999999", "-" + "9" * 32),
    ),
    Type("text", TEXTS),
    Type("character varying(5)", TEXTS),
    Type("character(5)", ("", "a", " a", "A", "a\t", "ab", "a%b", "abcde", "ß😀")),
    Type("bytea", _split(r"\x|\x00|\x0000|\x41|\x5c|\x7f|\x80|\xff00")),
    Type(
        "date",
        _split(
            "1970-01-01|1969-12-31|2000-01-01|2021-01-03|2024-01-31|2024-02-29|2024-12-30"
            "|1582-10-10|0001-01-01|0001-12-31 BC|4713-01-01 BC"
        ),
        (*INFINITE, "5874897-12-31"),
    ),
    Type("time", _split("00:00|00:00:00.000001|10:00:01.5|23:59:59.999999"), ("24:00",)),
    Type(
        "timestamp",
        _split(
            "1970-01-01|1969-12-31 23:59:59.999999|2000-01-01|2024-01-31 10:00:01.5|2024-02-29"
            "|2024-03-10 02:30|2024-11-03 01:30|0001-12-31 12:00 BC|4713-01-01 BC"
        ),
        (*INFINITE, "294276-12-31 23:59:59.999999"),
    ),
    Type(
        "timestamptz",
        _split(
            "1970-01-01 00:00Z|1969-12-31 23:59:59.999999Z|1880-01-01 00:00Z|2024-02-29 00:00Z"
            "|2024-03-09 07:30Z|2024-11-03 05:30Z|2024-11-03 06:30:01.5Z|0001-12-31 12:00Z BC"
        ),
        (*INFINITE, "294276-12-31 23:59:59.999999Z"),
    ),
    Type(
        "interval",
        _split(
            "0|1 microsecond|1 day|-36 hours|1 mon|1 mon -1 day|-1 year|14 mons 3 days 04:05:06.7"
        ),
        (*INFINITE, "178000000 years"),
        ("24 hours", "30 days"),
    ),
    Type(
        "uuid",
        tuple(head.ljust(32, head[-1]) for head in ("0", "01", "7f", "80", "a0eebc99", "f")),
    ),
)

# Run once in a database before STORED's last types are used.
USER_TYPES = """
CREATE TYPE public.mood AS ENUM ('sad', 'ok', 'happy');
CREATE TYPE public.pair AS (n integer, t text);
CREATE DOMAIN public.positive AS integer CHECK (VALUE > 0);
"""

JSON_TEXTS = ('{"a": 1e2,  "a":[1, 2]}', "null", '"é"', "[]", "1.10")

# Every kind of type that a table must give back unchanged.
STORED = COMPUTED | _types(
    Type("numeric", _split("0|1.5|-1e-100|1e100|123456789.123456789"), NON_FINITE, ("1.500",)),
    Type("numeric(4,2)", _split("0|99.99|-99.99"), ("NaN",)),
    Type("numeric(18,0)", ("0", "9" * 18, "-" + "9" * 18)),
    Type("numeric(19,19)", ("0", "." + "9" * 19, "-1e-19")),
    Type("numeric(50,10)", ("0", "9" * 40, "-1e-10"), ("NaN",)),
    Type("numeric(3,-2)", _split("0|99900|-100")),
    Type("numeric(2,5)", _split("0|0.00099|-0.00001")),
    Type("money", _split("0|-0.01|92233720368547758.07|-92233720368547758.08")),
    Type("bpchar", ("", "a", " a"), synonyms=("a  ",)),
    Type('"char"', ("", "a", r"\377")),
    Type("name", ("", "é", "n" * 63)),
    Type("timestamp(0)", _split("2024-01-01 10:00:00.5|1900-01-01"), INFINITE),
    Type("timetz", _split("00:00+15:59|12:00+01|12:00:00.000001-03:30:15|24:00-15:59")),
    Type("interval year to month", _split("0|-1 year 2 mons")),
    Type("json", JSON_TEXTS, (r'"\u0000"',)),
    Type("jsonb", JSON_TEXTS, ("1e400",)),
    Type("jsonpath", ("$", "$.a[*] ? (@ > 1)")),
    Type("xml", ("", '<a b="é"> c </a>')),
    Type("bit(3)", _split("000|101")),
    Type("bit varying", ("", "0", "000000001")),
    Type("inet", _split("192.0.2.1|192.0.2.1/24|2001:db8::1")),
    Type("cidr", _split("192.0.2.0/24|2001:db8::/32")),
    Type("macaddr", ("00:00:5e:00:53:01",)),
    Type("macaddr8", ("02:00:5e:10:00:00:00:01",)),
    Type("point", _split("(0,-0)|(0.1,1e308)|(NaN,Infinity)")),
    Type("line", ("{1,-1,0.1}",)),
    Type("lseg", ("[(0,0),(1,0.1)]",)),
    Type("box", ("(1,1),(0,0.1)",)),
    Type("path", _split("[(0,0),(1,1)]|((0,0),(1,1),(2,0))")),
    Type("polygon", ("((0,0),(1,1),(2,0))",)),
    Type("circle", ("<(0,0),0.1>",)),
    Type("tsvector", ("", "a:1A fat:2,4")),
    Type("tsquery", ("a & !b <-> c:*",)),
    Type("int4range", _split("empty|[1,5)|(,)")),
    Type("numrange", _split("[1.50,2.0]|(,Infinity)")),
    Type("tstzrange", ("[2024-01-01 00:00Z,infinity]",)),
    Type("datemultirange", _split("{}|{[2024-01-01,2024-02-01),[2025-01-01,)}")),
    Type("oid", _split("0|1|2147483648|4294967295")),
    Type("regclass", ("pg_class",)),
    Type("tid", _split("(0,0)|(4294967295,65535)")),
    Type("xid", _split("0|4294967295")),
    Type("xid8", _split("0|18446744073709551615")),
    Type("pg_lsn", _split("0/0|FFFFFFFF/FFFFFFFF")),
    Type("pg_snapshot", ("10:20:10,14",)),
    Type("aclitem", ("=r/postgres",)),  # has no binary send function
    Type("int2vector", ("", "1 2")),
    Type("boolean[]", _split("{}|{t,f,NULL}")),
    Type("integer[]", _split("{}|{NULL}|{1,NULL,-2147483648}"), _split("{{1},{2}}|[0:1]={5,6}")),
    Type("double precision[]", _split("{0,-0}|{NaN,Infinity,0.1}")),
    Type("numeric(6,2)[]", ("{1.5,NULL}",), ("{1,NaN}",)),
    Type("numeric[]", ("{1.50,1.5,Infinity}",)),
    Type("text[]", ("{}", '{"",NULL,"NULL","é,{"}'), ("{{a},{b}}",)),
    Type("character(3)[]", ('{a,""}',)),
    Type("bytea[]", (r'{"\\x00ff",NULL}',)),
    Type("timestamptz[]", ("{2024-01-01 00:00Z,infinity}",), ("{294276-12-31 00:00Z}",)),
    Type("interval[]", ("{1 mon -1 microsecond,NULL}",)),
    Type("jsonb[]", ("{1.10,NULL}",)),
    Type("mood", _split("sad|ok|happy")),
    Type("mood[]", ("{happy,NULL}",)),
    Type("pair", _split('(,)|(1,"")|(-1,"é,")')),
    Type("pair[]", ('{"(1,a)",NULL}',)),
    Type("positive", _split("1|2147483647")),
)


def insert_statement(table, rows):
    """An INSERT of rows of text, which PostgreSQL reads as the columns' types."""
    tuples = (", ".join(quote(None if v is None else str(v)) for v in row) for row in rows)
    return f"INSERT INTO {table} VALUES ({'), ('.join(tuples)})"
