"""A missing or damaged file, batch or delete record is an error, never fewer or other rows."""

import random

import pyarrow.parquet as pq
import pytest

from tests.support.maintenance import inlined_batches, live_paths
from tests.support.metastore import Metastore
from tests.support.places import S3Place
from tests.support.seeds import seeds
from tests.support.twin import assert_fails
from tools import catalog

QUERIES = ["SELECT * FROM t", "SELECT sum(id), max(hash) FROM t"]
CORRUPTED = "XX001"
# All that reads the rows. What copies them must not pass damage on under a new checksum.
READERS = [
    "TABLE t",
    "SELECT count(*) FROM t a JOIN t b USING (hash)",
    "SET LOCAL enable_seqscan = off; SET LOCAL tarn.pushdown = off; SELECT * FROM t WHERE id = 25",
    "SELECT * FROM metastore.table_at(NULL::t, now())",
    "UPDATE t SET hash = hash || 'x'",
    "DELETE FROM t WHERE hash < '8'",
    "CREATE INDEX ON t (hash)",
    "SELECT metastore.compact('t')",
    "ALTER TABLE t ALTER id TYPE text",
    "ALTER TABLE t SET ACCESS METHOD heap",
    "VACUUM FULL t",
]


def remove(path, _other):
    path.unlink()


def empty(path, _other):
    path.write_bytes(b"")


def truncate(path, _other):
    path.write_bytes(path.read_bytes()[:-100])


def flip_bit(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def flip_a_bit_of_data(path, _other):
    """Such a page often still decodes, to other values: only a checksum can tell."""
    chunk = pq.ParquetFile(path).metadata.row_group(0).column(1)
    flip_bit(path, chunk.data_page_offset + chunk.total_compressed_size // 2)


def flip_a_bit_of_the_footer(path, _other):
    flip_bit(path, -40)


def replace_with_another_file(path, other):
    path.write_bytes(other.read_bytes())


@pytest.mark.parametrize(
    "damage",
    [
        remove,
        empty,
        truncate,
        flip_a_bit_of_data,
        flip_a_bit_of_the_footer,
        replace_with_another_file,
    ],
)
def test_damage_is_reported_until_the_file_is_restored(twin, damage):
    twin.execute("CREATE TABLE t (id int, hash text)")
    for first in (1, 2001):
        twin.execute(
            f"INSERT INTO t SELECT g, md5(g::text) FROM generate_series({first}, {first} + 1999) g"
        )
    intact, victim = (file.path for file in catalog.data_files(twin.lake, "t"))
    content = victim.read_bytes()

    damage(victim, intact)
    for level in twin.each_level():
        for sql in QUERIES:
            assert victim.name in assert_fails(twin.lake, sql).message, (level, sql)

    victim.write_bytes(content)
    twin.check("TABLE t")


def test_file_removed_after_it_was_read(twin):
    twin.execute("CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 2000) g")
    twin.check("SELECT sum(id) FROM t")
    (file,) = catalog.data_files(twin.lake, "t")
    file.path.unlink()
    for level in twin.each_level():
        assert file.path.name in assert_fails(twin.lake, "SELECT sum(id) FROM t").message, level


def create_table(twin, rows):
    """With a delete record of many rows, which is a bitmap."""
    twin.execute(
        "CREATE TABLE t (id int PRIMARY KEY, hash text)",
        f"INSERT INTO t SELECT g, md5(g::text) FROM generate_series(1, {rows}) g",
        "DELETE FROM t WHERE id <= 20 AND id % 2 = 0",
    )


def test_nothing_reads_or_copies_a_damaged_file(twin):
    create_table(twin, 2000)
    twin.check("TABLE t")
    (path,) = live_paths(twin.lake)
    content = path.read_bytes()
    twin.execute("INSERT INTO t VALUES (0, '')")  # for compaction to merge
    flip_a_bit_of_data(path, None)
    for sql in READERS:
        assert path.name in assert_fails(twin.connect("lake"), sql, CORRUPTED).message, sql
    path.write_bytes(content)
    twin.check("TABLE t")


def test_file_on_s3_that_is_missing_or_cut_fails_and_other_damage_is_found_by_verify(twin, s3):
    twin.lake.execute(s3.create_secret())
    store = Metastore(twin, S3Place(s3))
    store.create("t", "id int, hash text")
    store.copy("t", "SELECT g, md5(g::text) FROM generate_series(1, 2000) g")
    (path,) = store.live_files("t")
    content = store.place.get(path)
    store.place.put(path, content[:-100])
    assert_fails(store.connect(), "TABLE t")
    store.place.remove(path)
    assert_fails(store.connect(), "TABLE t")
    store.place.put(path, content[:9000] + bytes([content[9000] ^ 1]) + content[9001:])
    assert "CRC-32" in store.lake.value("SELECT problem FROM metastore.verify('t')")


class Record:
    """The bytes of the one row of a table in the catalog."""

    def __init__(self, twin, table, column):
        self.client, self.update = twin.heap, f"UPDATE axe_catalog.{table} SET {column} = %s"
        (self.content,) = twin.heap.column(f"SELECT {column} FROM axe_catalog.{table}")

    def store(self, content):
        self.client.connection.execute(self.update, [content])


RECORDS = [("tarn_inlined_batch", "tuples"), ("tarn_delete", "row_ids")]


def mutations(content, generator):
    yield from (b"", content[:-1], content + b"\0", content[: len(content) // 2])
    for place in generator.sample(range(1, len(content)), 25):
        flipped = content[place] ^ 1 << generator.randrange(8)
        yield content[:place] + bytes([flipped]) + content[place + 1 :]


@pytest.mark.parametrize("seed", seeds("1"))
@pytest.mark.parametrize("place", RECORDS, ids=["batch", "deletes"])
def test_damaged_record_is_reported_until_it_is_restored(twin, place, seed):
    create_table(twin, 30)
    record = Record(twin, *place)
    for content in mutations(record.content, random.Random(seed)):
        record.store(content)
        for _ in twin.each_level():
            assert_fails(twin.lake, QUERIES[1], CORRUPTED)
    for sql in READERS:
        assert_fails(twin.lake, sql, CORRUPTED)
    record.store(record.content)
    twin.check("TABLE t")


def test_batch_with_another_count_of_rows(twin):
    twin.execute("CREATE TABLE t AS SELECT generate_series(1, 5) AS a")
    for count in (4, 6):
        twin.heap.execute(f"UPDATE axe_catalog.tarn_inlined_batch SET record_count = {count}")
        for _ in twin.each_level():
            assert_fails(twin.lake, "TABLE t", CORRUPTED)


def test_records_from_before_they_had_checksums_are_read(twin):
    create_table(twin, 30)
    batch, deletes = (Record(twin, *place) for place in RECORDS)
    batch.store(b"\1" + batch.content[1:-4])
    deletes.store(deletes.content.removesuffix(b"TARN-CRC")[:-4])
    twin.check("TABLE t")
    twin.lake.execute("SELECT metastore.compact('t')")
    assert inlined_batches(twin.lake) == 0
    twin.check("TABLE t")
