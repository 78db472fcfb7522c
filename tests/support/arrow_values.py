"""Turns what pyarrow reads into SQL, so that a heap table can hold the expected values."""

import pyarrow as pa
from pyarrow import types

from tools.client import quote

SCALAR_TYPES = {
    pa.bool_(): "boolean",
    pa.int8(): "smallint",
    pa.int16(): "smallint",
    pa.int32(): "integer",
    pa.int64(): "bigint",
    pa.uint8(): "smallint",
    pa.uint16(): "integer",
    pa.uint32(): "bigint",
    pa.uint64(): "numeric(20,0)",
    pa.float16(): "real",
    pa.float32(): "real",
    pa.float64(): "double precision",
    pa.string(): "text",
    pa.binary(): "bytea",
    pa.date32(): "date",
    pa.uuid(): "uuid",
    pa.json_(): "json",
}
NANOSECONDS = {"ms": 1_000_000, "us": 1000, "ns": 1}


def sql_type(arrow_type):
    """The type of the column, without a time's precision. None where any type would do."""
    if types.is_null(arrow_type):
        return None
    if types.is_struct(arrow_type) or types.is_map(arrow_type):
        return "jsonb"
    if types.is_list(arrow_type):
        element = arrow_type.value_type
        name = "jsonb" if types.is_nested(element) else sql_type(element)
        return name and f"{name}[]"
    if types.is_decimal(arrow_type):
        return f"numeric({arrow_type.precision},{arrow_type.scale})"
    if types.is_timestamp(arrow_type):
        return f"timestamp {'with' if arrow_type.tz else 'without'} time zone"
    if types.is_time(arrow_type):
        return "time without time zone"
    return "bytea" if types.is_fixed_size_binary(arrow_type) else SCALAR_TYPES[arrow_type]


def check_outside_table(store, table, expected):
    """Asserts that a lake table has an Arrow table's columns and rows. Leaves it a heap twin."""
    found = [(name, type_.replace("(3) ", " ")) for name, _, type_ in store.column_types(table)]
    wanted = [
        (field.name, sql_type(field.type) or type_)
        for field, (_, type_) in zip(expected.schema, found, strict=True)
    ]
    assert found == wanted, f"{found} should be {wanted}"
    store.heap.execute(f"CREATE TABLE {table} (LIKE main.{table})")
    insert(store.heap, table, expected)
    store.twin.check(f"TABLE {table}", empty=not expected.num_rows)


def insert(client, table, rows):
    columns = [[_value(each) for each in column] for column in rows.columns]
    if values := ", ".join(f"({', '.join(row)})" for row in zip(*columns, strict=True)):
        client.execute(f"INSERT INTO {table} VALUES {values}")


def _value(scalar):
    if not scalar.is_valid:
        return "NULL"
    if isinstance(scalar, pa.StructScalar | pa.MapScalar):
        return _jsonb(scalar)
    if isinstance(scalar, pa.ListScalar):
        element = _jsonb if types.is_nested(scalar.type.value_type) else _value
        items = ", ".join(element(each) if each.is_valid else "NULL" for each in scalar.values)
        return f"ARRAY[{items}]::{sql_type(scalar.type)}" if items else "'{}'"
    if isinstance(scalar, pa.TimestampScalar):
        # Python's datetime ends at year 9999.
        micros = scalar.value * NANOSECONDS[scalar.type.unit] // 1000
        return f"'epoch'::{sql_type(scalar.type)} + interval '{micros} microseconds'"
    value = scalar.as_py()
    if isinstance(value, int | float):
        return f"'{value}'"  # much faster than quote()
    return quote(f"\\x{value.hex()}" if isinstance(value, bytes) else str(value))


def _jsonb(scalar):
    if not scalar.is_valid:
        return "'null'::jsonb"
    if types.is_struct(scalar.type):
        pairs = (f"{quote(name)}, {_jsonb(value)}" for name, value in scalar.items())
        return f"jsonb_build_object({', '.join(pairs)})"
    if types.is_map(scalar.type):
        pairs = (f"{_typed(entry[0])}, {_jsonb(entry[1])}" for entry in scalar.values)
        return f"jsonb_build_object({', '.join(pairs)})"
    if types.is_list(scalar.type):
        return f"jsonb_build_array({', '.join(map(_jsonb, scalar.values))})"
    return f"to_jsonb({_typed(scalar)})"


def _typed(scalar):
    return f"({_value(scalar)})::{sql_type(scalar.type)}"
