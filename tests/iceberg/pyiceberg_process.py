"""Runs in pyiceberg's own environment. Answers each line of JSON on standard input with one.

Values come in the forms of `forms.py`.
"""

import functools
import json
import struct
import sys
import traceback
import uuid

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.conversions import from_bytes
from pyiceberg.table import StaticTable


@functools.cache
def catalog_for(properties):
    return SqlCatalog("tarn", **dict(properties))


def form(scalar, kind):
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.ListScalar | pa.LargeListScalar):
        return [form(each, kind.element_type) for each in scalar.values]
    match str(kind).partition("(")[0]:
        case "date" | "time" | "timestamp" | "timestamptz":
            return scalar.value
        case "float" | "double":
            return struct.pack(">d", scalar.as_py()).hex()
        case "decimal":
            return f"{scalar.as_py():f}"
        case "binary":
            return scalar.as_py().hex()
        case "uuid":
            value = scalar.as_py()
            return str(uuid.UUID(bytes=value) if isinstance(value, bytes) else value)
    value = scalar.as_py()
    return list(value.values()) if isinstance(value, dict) else value


def rows(table, columns, where):
    scan = table.scan(row_filter=where, selected_fields=tuple(columns))
    found = scan.to_arrow()
    kinds = {field.name: field.field_type for field in scan.projection().fields}
    values = ([form(each, kinds[name]) for each in found[name]] for name in columns)
    return list(zip(*values, strict=True))


def count(table):
    return table.scan().count()


def columns(table):
    return {field.name: str(field.field_type) for field in table.schema().fields}


def files(table, where):
    """The data files that a scan opens, each with its delete files."""
    tasks = table.scan(row_filter=where).plan_files()
    return {task.file.file_path: [each.file_path for each in task.delete_files] for task in tasks}


def manifests(table):
    def describe(entry):
        file = entry.data_file
        bounded = (each for each in table.schema().fields if each.field_id in file.lower_bounds)
        return {
            "path": file.file_path,
            "content": file.content.value,
            "sequence_number": entry.sequence_number,
            "rows": file.record_count,
            "bytes": file.file_size_in_bytes,
            "bounds": {
                field.name: [
                    repr(from_bytes(field.field_type, bounds[field.field_id]))
                    for bounds in (file.lower_bounds, file.upper_bounds)
                ]
                for field in bounded
            },
        }

    return [
        {
            "path": each.manifest_path,
            "bytes": each.manifest_length,
            "content": each.content.value,
            "sequence_number": each.sequence_number,
            "entries": list(map(describe, each.fetch_manifest_entry(table.io))),
        }
        for each in table.current_snapshot().manifests(table.io)
    ]


def answer(properties, table, question, arguments):
    connect = functools.partial(catalog_for, tuple(properties.items()))
    if question == "tables":
        catalog = connect()
        return [name for each in catalog.list_namespaces() for name in catalog.list_tables(each)]
    if table.endswith(".metadata.json"):
        loaded = StaticTable.from_metadata(table, properties)
    else:
        loaded = connect().load_table(table)
    functions = {each.__name__: each for each in (rows, count, columns, files, manifests)}
    return functions[question](loaded, *arguments)


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            reply = {"answer": answer(**json.loads(line))}
        except Exception:
            reply = {"error": traceback.format_exc(limit=-3)}
        print(json.dumps(reply), flush=True)
