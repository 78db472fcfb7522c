"""The files of apache/parquet-testing, from many writers, load with the values that pyarrow reads.

They are not part of this repository; the tests look for them beside it.
"""

import csv
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.arrow_values import check_outside_table
from tests.support.metastore import call
from tools.client import Failure
from tools.paths import ROOT

CORPUS = ROOT.parent / "shared" / "data" / "parquet-testing"
INDEX = CORPUS / "expected.tsv"
if not INDEX.exists():
    pytest.skip(f"the files of apache/parquet-testing are not in {CORPUS}", allow_module_level=True)
ENTRIES = list(csv.DictReader(INDEX.read_text().splitlines(), delimiter="\t"))

# What the error must name, if the engine cannot read the file.
FEATURES = {
    "byte_stream_split_extended.gzip.parquet": "BYTE_STREAM_SPLIT",
    "hadoop_lz4_compressed.parquet": "LZ4",
    "hadoop_lz4_compressed_larger.parquet": "LZ4",
    "map_no_value.parquet": "MAP",
}
# The microseconds that Spark wrote. pyarrow overflows on the later ones.
SPARK_TIMES = [
    1704141296123456,
    1704070800000000,
    253402225200000000,
    1735599600000000,
    None,
    9089380393200000000,
]


def expected_table(name):
    if name == "int96_from_spark.parquet":
        return pa.table({"a": pa.array(SPARK_TIMES, pa.timestamp("us"))})
    return pq.read_table(CORPUS / name)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_file_loads_or_is_refused_by_name(module_store, entry):
    store, name = module_store, entry["file"]
    table = re.sub(r"\W", "_", name)
    store.place.put(f"in/{name}", (CORPUS / name).read_bytes())
    outcome = store.lake.attempt(
        f"{call('add_table', table, 'big', f'{store.place.uri}in/{name}')};"
        f"{call('add_files', table, f'inbox/{name}')}"
    )
    if isinstance(outcome, Failure):
        assert (entry["duckdb"], outcome.sqlstate) == ("engine-fails", "0A000"), outcome
        assert name in outcome.message
        assert FEATURES[name] in outcome.message.replace(name, "")
        return
    expected = expected_table(name)
    assert expected.shape == (int(entry["rows"]), int(entry["columns"]))
    check_outside_table(store, table, expected)
    check_pruning(store, table, expected)


def check_pruning(store, table, expected):
    """The bounds in a footer may be wrong or in another order, and must not lose a row."""
    fields = [field for field in expected.schema if not pa.types.is_nested(field.type)][:14]
    for field in fields if expected.num_rows else []:
        column = f'"{field.name}"'
        ends = store.heap.execute(
            " UNION ALL ".join(
                f"(SELECT quote_nullable({column}) FROM {table} ORDER BY {column} {order} LIMIT 1)"
                for order in ("ASC", "DESC NULLS LAST")
            )
        )
        counts = (f"(SELECT count(*) FROM {table} WHERE {column} = {end})" for (end,) in ends.rows)
        store.twin.execute(f"SELECT {', '.join(counts)}")
