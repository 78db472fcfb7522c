"""Ways to call a built-in function over a table of edge values, derived from pg_proc."""

import itertools
import random
import re
from dataclasses import dataclass

from tests.support.values import STORED, Type

# The column types that stand for a parameter type, where it is not itself a key of STORED.
COLUMN_TYPES = {
    "numeric": ["numeric(12,3)", "numeric(38,6)"],
    "character": ["character(5)"],
    "character varying": ["character varying(5)"],
    "time without time zone": ["time"],
    "time with time zone": ["timetz"],
    "timestamp without time zone": ["timestamp"],
    "timestamp with time zone": ["timestamptz"],
    '"any"': ["integer", "text"],
    "anyelement": ["integer"],
    "anynonarray": ["integer"],
    "anycompatible": ["integer"],
    "anyarray": ["integer[]"],
    "anycompatiblearray": ["integer[]"],
    "anyenum": ["mood"],
}

UNITS = (
    *("microseconds", "milliseconds", "second", "minute", "hour", "day", "week", "month"),
    *("quarter", "year", "YEAR", "decade", "century", "millennium", "dow", "isodow", "doy"),
    *("isoyear", "epoch", "julian", "timezone", "fortnight"),
)
PATTERNS = ("", "%", "_", "a", "a%", "%a", "%a%", "a_", "_ %", "a\\%b", "%\\\\", "a\\", "%ß", "e_x")
REGEXES = ("", "a", "^a", "a$", "a.b", "a|ab", "^.$", "[a-z]+", "\\w", "(a)\\1", "(")
FLAGS = ("", "i", "g", "gi", "n")
REPLACEMENTS = ("", "x", "[\\&]", "\\1", "\\\\", "\\")
FORMATS = (
    *("YYYY-MM-DD HH24:MI:SS.US", "yyyymmddhh24miss", 'IYYY"-W"IW "Q"Q DDD', "HH12 AM, MS", ""),
    *("Month FMMonth Mon MON Day FMDay Dy DY YY", "SSSS", "DDth", "MONTH", "Y,YYY", "YYYY TZ"),
)
ZONES = ("UTC", "America/New_York", "Asia/Kathmandu", "CET", "UTC+3", "Nowhere")

# Parameters whose text is a small language: the function's name, the position, and its words.
VOCABULARIES = [
    (r"extract|date_part|date_trunc", 0, UNITS),
    (r".*like", 1, PATTERNS),
    (r".*regex.*|substring", 1, REGEXES),
    (r"regexp_like", 2, FLAGS),
    (r"regexp_replace", 2, REPLACEMENTS),
    (r"regexp_replace", 3, FLAGS),
    (r"to_char", 1, FORMATS),
    (r"timezone", 0, ZONES),
    (r"date_trunc|date_add|date_subtract", 2, ZONES),
]

# Each combination of values that fails or falls back takes queries of its own. These functions
# would have thousands. By name: the types, and the values that they take instead.
FEWER_VALUES = [
    (r"substr|substring", ["integer"], ("1", "2", "7", "2147483647")),
    (r"date_bin", ["interval"], ("0", "7 min", "-1 day", "1 mon", "3 days 1 microsecond")),
    (r"date_bin", ["timestamp", "timestamptz"], ("1969-12-31 23:59:59.9", "2024-11-03 01:30")),
    (
        r"timezone|to_char",
        ["timestamp"],
        (
            "0001-01-03",
            "2021-01-03",
            "2024-03-10 02:30",
            "2024-11-03 01:30:00.012",
            "2024-12-30 12:00",
        ),
    ),
    (
        r"timezone|to_char",
        ["timestamptz"],
        (
            "1880-01-01Z",
            "2024-03-10 07:00Z",
            "2024-11-03 05:30Z",
            "2024-11-03 06:30:01.5Z",
            "infinity",
        ),
    ),
    (r"corr|covar_.*|regr_.*", ["double precision"], ("0", "0.1", "-3.5")),
    (r"var.*|stddev.*", ["double precision"], ("-0", "0.1", "-3.5", "1.005")),
    (r"var.*|stddev.*", ["real"], ("-0", "0.1", "16777216")),
    (r"var.*|stddev.*", ["numeric(12,3)"], ("0", "0.001", "-2.5", "1234.565")),
    (r"var.*|stddev.*", ["numeric(38,6)"], ("0", "0.0005", "3")),
    (r"var.*|stddev.*", ["smallint", "integer", "bigint"], ("0", "1", "-7", "32767")),
    (r"pow|power|dpow", ["double precision"], ("0", "-1", "0.1", "2", "1e300")),
]

# The sizes that a length-coercion function is called with, which takes a cast.
SIZES = {"numeric": ["(10,2)", "(5,0)", "(20,6)"]}
DEFAULT_SIZES = ["(1)", "(3)"]


@dataclass(frozen=True)
class Function:
    signature: str
    name: str
    is_aggregate: bool
    parameters: list[str]
    result: str
    operator: str | None
    is_length_coercion: bool

    @classmethod
    def allow_list(cls, client):
        rows = client.rows(
            """SELECT p.oid::regprocedure::text, proname, prokind = 'a',
                      proargtypes::regtype[]::text[], prorettype::regtype::text,
                      (SELECT min(oprname::text) FROM pg_operator WHERE oprcode = p.oid),
                      p.oid IN (SELECT castfunc FROM pg_cast WHERE castsource = casttarget)
               FROM metastore.engine_functions() entry JOIN pg_proc p ON p.oid = entry
               ORDER BY 1"""
        )
        return [cls(*row) for row in rows]

    def argument_types(self):
        """Each choice of column types for the arguments."""
        parameters = self.parameters[:1] if self.is_length_coercion else self.parameters
        return itertools.product(*(self._column_types(*each) for each in enumerate(parameters)))

    def spellings(self, arguments):
        """The expressions that call this function with the given arguments."""
        calls = self._calls(arguments)
        if self.result == "jsonb":  # which the engine cannot group by
            return [f"concat(jsonb_typeof({call}), {call} #>> '{{}}')" for call in calls]
        if self.result == "interval" and not self.is_aggregate:  # nor by this
            return [f"extract({f} FROM {call})" for call in calls for f in ("day", "epoch")]
        return calls

    def _calls(self, arguments):
        if self.is_length_coercion:
            (base,) = re.findall(r"^[^(\[]+", next(self.argument_types())[0].name)
            return [f"{arguments[0]}::{base}{size}" for size in SIZES.get(base, DEFAULT_SIZES)]
        if self.operator:
            *left, right = arguments
            return [f"({' '.join([*left, self.operator, right])})"]
        star = "*" if self.is_aggregate else ""
        return [f'pg_catalog."{self.name}"({", ".join(arguments) or star})']

    def constants(self, types: tuple[Type, ...], positions, most):
        """Up to `most` choices of a literal for each position, always the same ones."""
        choices = list(itertools.product(*(types[position].values for position in positions)))
        chosen = random.Random(self.signature).sample(choices, min(most, len(choices)))
        return [
            {p: types[p].literal(word) for p, word in zip(positions, choice, strict=True)}
            for choice in chosen
        ]

    def _column_types(self, position, parameter):
        for name, where, words in VOCABULARIES:
            if parameter == "text" and where == position and re.fullmatch(name, self.name):
                return [Type("text", words)]
        return [self._type(name) for name in COLUMN_TYPES.get(parameter, [parameter])]

    def _type(self, name):
        for functions, types, values in FEWER_VALUES:
            if re.fullmatch(functions, self.name) and name in types:
                return Type(name, values)
        return STORED[name]
