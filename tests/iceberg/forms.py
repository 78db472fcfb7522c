"""The values that docs/iceberg.md promises readers, worked out by PostgreSQL from a heap table.

They are JSON that compares exactly: days or microseconds since 1970, the bits of a float, the
digits of a decimal, bytes in hex.
"""

import json

from psycopg.sql import Identifier

LARGEST_INT, LARGEST_LONG = 2**31 - 1, 2**63 - 1
FARTHEST_INSTANT = (2**51 - 1) * 1000


def _or_infinite(finite, largest):
    return (
        f"CASE {{0}} WHEN 'infinity' THEN {largest} WHEN '-infinity' THEN -{largest}"
        f" ELSE {finite} END"
    )


def _micros(utc):
    """By day and time, since extract() rounds far timestamps."""
    days = f"(({utc})::date - '1970-01-01')::bigint"
    return f"{days} * 86400000000 + (extract(epoch FROM ({utc})::time) * 1e6)::bigint"


def _bytes_of_interval(start, length, type_):
    digits = f"encode(substr(interval_send({{0}}), {start}, {length}), 'hex')"
    return f"('x' || {digits})::bit({8 * length})::{type_}"


FORMS = {
    **dict.fromkeys(["boolean", "smallint", "integer", "bigint"], "{0}"),
    **dict.fromkeys(["real", "double precision"], "encode(float8send({0}), 'hex')"),
    "money": "({0}::numeric * 100)::bigint",
    "bytea": "encode({0}, 'hex')",
    "character": "{0}::text",
    "date": _or_infinite("{0} - '1970-01-01'", LARGEST_INT),
    "time without time zone": "(extract(epoch FROM {0}) * 1e6)::bigint",
    "timestamp without time zone": _or_infinite(_micros("{0}"), LARGEST_LONG),
    "timestamp with time zone": _or_infinite(_micros("{0} AT TIME ZONE 'UTC'"), FARTHEST_INSTANT),
    "interval": f"""ARRAY[{_bytes_of_interval(13, 4, "int")}, {_bytes_of_interval(9, 4, "int")},
                          {_bytes_of_interval(1, 8, "bigint")}]""",
}
TEXT = "format('%s', {0})"
LIST_ELEMENTS = FORMS.keys() - {"interval"} | {"numeric", "text", "jsonb", "uuid"}


def _form(value, type_):
    element = type_.removesuffix("[]")
    if type_ != element and element in LIST_ELEMENTS:
        form = f"ARRAY(SELECT {_form('e', element)} FROM unnest({value}) e)"
    else:
        form = FORMS.get(type_, TEXT).format(value)
    return f"CASE WHEN num_nonnulls({value}) = 1 THEN to_jsonb({form}) END"


def column_types(heap, table):
    return dict(
        heap.rows(
            """SELECT attname, format_type(pg_basetype(atttypid), NULL) FROM pg_attribute
               WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum""",
            table,
        )
    )


def expected_rows(heap, table, columns, where):
    types = column_types(heap, table)
    forms = ", ".join(_form(Identifier(name).as_string(), types[name]) for name in columns)
    answer = heap.execute(f"SELECT to_json(ARRAY[{forms}]) FROM {table} WHERE {where}")
    return [json.loads(text) for (text,) in answer.rows]
