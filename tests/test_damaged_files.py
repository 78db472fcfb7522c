"""A missing or damaged file is an error that names it, never fewer or other rows."""

import pyarrow.parquet as pq
import pytest

from tests.support.twin import assert_fails
from tools import catalog

QUERIES = ["SELECT * FROM t", "SELECT sum(id), max(hash) FROM t"]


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
