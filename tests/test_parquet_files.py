"""Data files are ordinary Parquet, which another reader understands."""

import zlib
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.values import STORED, USER_TYPES, insert_statement
from tools import catalog

ID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


@pytest.fixture(scope="module")
def lake(module_twin):
    module_twin.use_layout("one file")
    module_twin.lake.execute(USER_TYPES)
    return module_twin.lake


def write_file(lake, columns, rows):
    lake.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({columns})")
    lake.execute(insert_statement("t", rows))
    (file,) = catalog.data_files(lake, "t")
    return pq.ParquetFile(file.path)


@pytest.mark.parametrize(
    ("type_name", "text", "arrow_type", "value"),
    [
        ("boolean", "true", pa.bool_(), True),
        ("smallint", "-7", pa.int16(), -7),
        ("integer", "-7", pa.int32(), -7),
        ("bigint", "9007199254740993", pa.int64(), 9007199254740993),
        ("real", "2.5", pa.float32(), 2.5),
        ("float8", "0.1", pa.float64(), 0.1),
        ("numeric(4,2)", "-1.5", pa.decimal128(4, 2), Decimal("-1.50")),
        ("numeric(15,2)", "1234.56", pa.decimal128(15, 2), Decimal("1234.56")),
        ("numeric(38,0)", "9" * 38, pa.decimal128(38, 0), Decimal("9" * 38)),
        ("numeric", "1.500", pa.string(), "1.500"),
        ("text", "é ", pa.string(), "é "),
        ("char(5)", "ab", pa.string(), "ab"),
        ("bytea", r"\x00ff", pa.binary(), b"\x00\xff"),
        ("date", "1969-07-20", pa.date32(), date(1969, 7, 20)),
        ("time", "10:00:01.5", pa.time64("us"), time(10, 0, 1, 500000)),
        ("timestamp", "2024-01-15 12:30", pa.timestamp("us"), datetime(2024, 1, 15, 12, 30)),
        (
            "timestamptz",
            "2024-01-15 12:30+02",
            pa.timestamp("us", "UTC"),
            datetime(2024, 1, 15, 10, 30, tzinfo=UTC),
        ),
        (
            "interval",
            "1 year -2 days 0.000003 s",
            pa.struct({"months": pa.int32(), "days": pa.int32(), "micros": pa.int64()}),
            {"months": 12, "days": -2, "micros": 3},
        ),
        ("uuid", ID, pa.uuid(), UUID(ID)),
        ("json", '{"a":  1}', pa.json_(), '{"a":  1}'),
        ("jsonb", '{"a":  1}', pa.json_(), '{"a": 1}'),
        ("integer[]", "{1,NULL}", pa.list_(pa.int32()), [1, None]),
        ("text[]", "{}", pa.list_(pa.string()), []),
    ],
)
def test_logical_type_and_value(lake, type_name, text, arrow_type, value):
    table = write_file(lake, f"v {type_name}", [[text], [None]]).read()
    assert table.schema.field("v").type == arrow_type
    assert table.column("v").to_pylist() == [value, None]


def test_every_type_with_its_edge_values_is_readable(lake):
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(STORED))
    count = max(len(type_.values) for type_ in STORED.values())
    rows = [[t.values[row % len(t.values)] for t in STORED.values()] for row in range(count)]
    table = write_file(lake, columns, rows).read()
    table.validate()
    assert table.num_rows == count
    assert {f"c{i}" for i in range(len(STORED))} <= set(table.column_names)


def test_only_a_file_with_an_inexact_value_has_an_extra_column(lake):
    assert write_file(lake, "v numeric(4,2)", [["1"]]).schema_arrow.names == ["v"]
    assert len(write_file(lake, "v numeric(4,2)", [["1"], ["NaN"]]).schema_arrow.names) == 2


def test_field_ids_are_attribute_numbers(lake):
    lake.execute('CREATE TABLE gaps (a int, dropped int, "Mixed Case" text[])')
    lake.execute("ALTER TABLE gaps DROP dropped; INSERT INTO gaps VALUES (1, '{x}')")
    (file,) = catalog.data_files(lake, "gaps")
    schema = pq.ParquetFile(file.path).schema_arrow
    ids = {field.name: int(field.metadata[b"PARQUET:field_id"]) for field in schema}
    assert ids == {"a": 1, "Mixed Case": 3}


def test_files_are_zstd_in_version_1_encodings_and_match_the_catalog(lake):
    lake.execute(
        """BEGIN; SET LOCAL tarn.write_buffer = '256kB';
           CREATE TABLE big AS SELECT g, md5(g::text), g / 7::float8 AS ratio, g % 3 AS kind
                               FROM generate_series(1, 30000) g;
           COMMIT"""
    )
    files = catalog.data_files(lake, "big")
    assert len(files) > 1
    ids = []
    for file in files:
        content = file.path.read_bytes()
        assert (file.size, file.crc32) == (len(content), zlib.crc32(content))
        parquet = pq.ParquetFile(file.path)
        assert parquet.metadata.num_rows == file.record_count
        for group in parquet.metadata.to_dict()["row_groups"]:
            for column in group["columns"]:
                assert column["compression"] == "ZSTD"
                assert set(column["encodings"]) <= {
                    "PLAIN",
                    "PLAIN_DICTIONARY",
                    "RLE",
                    "RLE_DICTIONARY",
                }
        ids += parquet.read().column("g").to_pylist()
    assert ids == list(range(1, 30001))
