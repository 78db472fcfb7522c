"""Files of other writers are published as they are where readers agree, and else rewritten."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

from tests.support import arrow_values
from tests.support.metastore import call
from tests.support.places import parquet

PLAIN = {"id": [1, 2, 3], "name": ["a", None, "c"]}
NOON = datetime(2024, 2, 29, 12, 0, 0, 1000)


def with_ids(*ids):
    table = pa.table(PLAIN)
    fields = (
        field.with_metadata({"PARQUET:field_id": str(id_)}) if id_ else field
        for field, id_ in zip(table.schema, ids, strict=True)
    )
    return table.cast(pa.schema(fields))


def column(values, type_):
    return {"id": range(len(values)), "v": pa.array(values, type_)}


@pytest.fixture
def storage():
    return "disk"


@pytest.fixture
def load(published, places, storage):
    """Adds a file to both twins of t, which the first call makes. Returns the file's URI."""

    def load(columns, **options):
        rows, place = pa.table(columns), places[storage]
        place.put("in/a.parquet", parquet(rows, **options))
        if not published.lake.value("SELECT to_regclass('t')"):
            published.lake.execute(call("add_table", "lake.t", storage, f"{place.uri}in/a.parquet"))
            published.heap.execute("CREATE TABLE t (LIKE lake.t)")
        before = published.own_files()
        published.lake.execute(call("add_files", "lake.t", f"{storage}/a.parquet"))
        arrow_values.insert(published.heap, "t", rows)
        (added,) = published.own_files() - before
        return added

    return load


@pytest.mark.parametrize("storage", ["disk", "s3"])
def test_a_file_without_field_ids_gets_a_name_mapping(published, load):
    """Without one, Trino would give NULLs."""
    file = load(
        {
            "Id": pa.array([1, 2, 3], pa.int32()),
            "small one": pa.array([-1, None, 1], pa.int8()),
            "big": [2**62, None, -1],
            "flag": [True, None, False],
            "ratio": pa.array([0.5, None, -1], pa.float32()),
            "price": pa.array([Decimal("1.50"), None, Decimal("-2.25")], pa.decimal128(9, 2)),
            "day": [date(2024, 2, 29), None, date(1900, 1, 1)],
            "clock": [time(1, 2, 3, 4), None, time()],
            "at": [NOON, None, NOON],
            "text": ["é", None, ""],
            "bytes": [b"\0\xff", None, b""],
            "key": pa.array([UUID(int=1).bytes, None, UUID(int=2**127).bytes], pa.uuid()),
        }
    )
    published.commit('DELETE FROM t WHERE "Id" = 2')
    published.commit("ALTER TABLE t RENAME text TO note", "ALTER TABLE t ADD text text")
    published.commit("ALTER TABLE t DROP big", "ALTER TABLE t ADD big bigint")
    published.commit('ALTER TABLE t ALTER "Id" TYPE bigint', "UPDATE t SET big = 7 WHERE flag")
    assert file in published.data_files()
    published.check(condition=("note", "=", ""))


def test_names_that_have_changed_their_meaning_are_not_mapped_again(published, load):
    first = load({"a": [1], "b": [2]})
    published.commit("ALTER TABLE t RENAME b TO c", "ALTER TABLE t RENAME a TO b")
    swapped = load({"b": [3], "c": [4]})
    published.commit("ALTER TABLE t RENAME b TO d")
    renamed = load({"d": [5], "c": [6]})
    published.publish()
    published.check()
    published.assert_no_copies()
    assert published.data_files() & {first, swapped, renamed} == {first, renamed}


def test_bloom_filters_of_a_narrower_type_are_not_published(published, load):
    file = load(column([1, 5, 9], pa.int32()), bloom_filter_options={"v": {"ndv": 3}})
    for change, is_kept in (("SELECT", True), ("ALTER TABLE t ALTER v TYPE bigint", False)):
        published.commit(change)
        published.check(condition=("v", "=", "5"))
        assert (file in published.data_files()) == is_kept


KEPT = {
    "the table's own ids": (with_ids(1, 2), {}),
    "version 2 pages": (PLAIN, {"data_page_version": "2.0", "compression": "gzip"}),
    "UTC": (column([NOON], pa.timestamp("us", "UTC")), {"store_schema": False}),
}
REWRITTEN = {
    "foreign ids": (with_ids(2, 1), {}),
    "some ids": (with_ids(1, None), {}),
    "unsigned": (column([2**32 - 1], pa.uint32()), {}),
    "unsigned long": (column([2**64 - 1], pa.uint64()), {}),
    "milliseconds": (column([NOON], pa.timestamp("ms")), {}),
    "nanoseconds": (column([NOON], pa.timestamp("ns")), {}),
    "INT96": (column([NOON], pa.timestamp("us")), {"use_deprecated_int96_timestamps": True}),
    "a time zone": (column([NOON.replace(tzinfo=UTC)], pa.timestamp("us", "Asia/Tokyo")), {}),
    "fixed bytes": (column([b"abc"], pa.binary(3)), {}),
    "a list": (column([[1, None], []], pa.list_(pa.int64())), {}),
    "a struct": (column([{"x": 1}], pa.struct({"x": pa.int32()})), {}),
    "brotli": (PLAIN, {"compression": "brotli"}),
    "deltas": (PLAIN, {"use_dictionary": False, "column_encoding": {"id": "DELTA_BINARY_PACKED"}}),
}


@pytest.mark.parametrize("case", KEPT | REWRITTEN)
def test_a_file_is_kept_only_in_a_form_that_iceberg_knows(published, load, case):
    columns, options = (KEPT | REWRITTEN)[case]
    file = load(columns, **options)
    published.publish()
    published.twin.check("TABLE t")
    published.check()
    published.assert_no_copies()
    assert (file in published.data_files()) == (case in KEPT)


@pytest.mark.parametrize("storage", ["s3"])
def test_foreign_field_ids_are_rewritten_on_s3_too(published, load):
    file = load(with_ids(2, 1))
    published.commit("DELETE FROM t WHERE id = 2")
    assert file not in published.data_files()
