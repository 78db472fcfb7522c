"""Twins whose lake side is also read from outside."""

import json
from collections import Counter

from tests.iceberg.forms import column_types, expected_rows
from tools import iceberg
from tools.client import quote


def assert_same_rows(found, expected):
    found, expected = (Counter(map(json.dumps, rows)) for rows in (found, expected))
    assert found == expected, (
        f"only the reader: {found - expected!s:.900}\nonly the heap: {expected - found!s:.900}"
    )


class Published:
    """`reader` is the one under test. `pyiceberg` also shows the metadata."""

    def __init__(self, twin, reader, pyiceberg):
        self.twin, self.reader, self.pyiceberg = twin, reader, pyiceberg
        self.lake, self.heap, self.execute = twin.lake, twin.heap, twin.execute

    def publish(self, table="t"):
        iceberg.publish(self.lake, table)

    def check(self, table="t", condition=None, empty=False, published_as=None):
        """Asserts that the reader gives what the heap twin holds."""
        name = published_as or f"lake.{table}"
        columns = list(column_types(self.heap, table))
        if condition is None:
            assert list(map(str.lower, self.reader.columns(name))) == list(map(str.lower, columns))
        where = f"{condition[0]} {condition[1]} {quote(condition[2])}" if condition else "true"
        expected = expected_rows(self.heap, table, columns, where)
        assert bool(expected) != empty, "an empty answer must be expected as such"
        assert_same_rows(self.reader.rows(name, columns, condition), expected)

    def commit(self, *statements, table="t", empty=False):
        """Changes both twins, publishes, and checks."""
        self.execute(*statements)
        self.publish(table)
        self.check(table, empty=empty)

    def own_files(self, table="t"):
        """The table's live files, as readers spell them."""
        paths = self.lake.column("SELECT path FROM metastore.files(%s::regclass)", table)
        return {path if path.startswith("s3://") else f"file://{path}" for path in paths}

    def data_files(self, table="t", condition=None):
        return set(self.pyiceberg.files(f"lake.{table}", condition))

    def assert_no_copies(self, table="t"):
        assert self.data_files(table) == self.own_files(table)

    def location(self, table="t"):
        """Of the current metadata file, or None."""
        return self.lake.value(
            """SELECT (SELECT metadata_location FROM metastore.iceberg_tables
                       WHERE (table_namespace, table_name) = ('lake', %s))""",
            table,
        )
