"""What a later release has stored is refused by name, and left as it is."""

import pytest

from tests.support.servers import TEMPLATE, running_server
from tests.support.storage import files_on_disk
from tests.support.twin import assert_fails
from tools.server import ServerError

NOT_SUPPORTED = "0A000"


def test_database_in_a_newer_format(twin):
    twin.execute("CREATE TABLE t AS SELECT generate_series(1, 2000) AS a")
    files = files_on_disk(twin.lake)
    twin.heap.execute("UPDATE axe_catalog.tarn_format SET version = 2")
    later = twin.another()
    for sql in (
        "TABLE t",
        "INSERT INTO t VALUES (1)",
        "TRUNCATE t",
        "DROP TABLE t",
        "CREATE TABLE u ()",
        "SELECT metastore.compact('t')",
        "SELECT metastore.delete_expired_files()",
    ):
        message = assert_fails(later.lake, sql, NOT_SUPPORTED).message
        assert "from a newer release of Tarn" in message
        assert "It has format 2, and this release reads up to format 1" in message
    later.heap.execute("UPDATE t SET a = a; UPDATE axe_catalog.tarn_format SET version = 1")
    later.check("TABLE t")
    assert files_on_disk(twin.lake) == files


def test_inlined_batch_in_a_newer_format(twin):
    twin.execute("CREATE TABLE t AS SELECT 1 AS a")
    twin.heap.execute("UPDATE axe_catalog.tarn_inlined_batch SET tuples = set_byte(tuples, 0, 3)")
    failure = assert_fails(twin.connect("lake"), "TABLE t", NOT_SUPPORTED)
    assert "from a newer release of Tarn" in failure.message


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def set_kind_of_record(segment, start, length, kind):
    """In a record that lies within one page. The offsets are those of XLogRecord."""
    with segment.open("r+b") as file:
        file.seek(start)
        record = bytearray(file.read(length))
        record[16] = record[16] & 0x0F | kind
        record[20:24] = crc32c(record[24:] + record[:20]).to_bytes(4, "little")
        file.seek(start)
        file.write(record)


def test_wal_record_of_a_newer_kind():
    with running_server() as server:
        with server.connect(TEMPLATE) as client:
            client.execute("CREATE EXTENSION pg_walinspect; CREATE TABLE t (a int) USING lake")
            since = client.value("SELECT pg_current_wal_lsn()::text")
            client.set("tarn.inline_rows", 0)
            for number in range(3):
                client.execute(f"INSERT INTO t VALUES ({number})")
            name, start, length = client.rows(
                f"""SELECT file_name, file_offset, record_length
                    FROM pg_get_wal_records_info('{since}', 'FFFFFFFF/FFFFFFFF'),
                         pg_walfile_name_offset(start_lsn)
                    WHERE resource_manager = 'tarn'
                      AND file_offset % 8192 + record_length <= 8192"""
            )[0]
            server.crash()
        segment = server.data / "pg_wal" / name
        set_kind_of_record(segment, start, length, 0x20)
        with pytest.raises(ServerError, match="a WAL record is from a newer release of Tarn"):
            server.start()
        set_kind_of_record(segment, start, length, 0x00)
        with server.start().connect(TEMPLATE) as client:
            assert client.column("SELECT a FROM t ORDER BY a") == [0, 1, 2]


def test_extension_is_dropped_by_a_session_that_has_not_read_the_format(twin):
    twin.execute("CREATE TABLE t AS SELECT generate_series(1, 2000) AS a")
    twin.connect("heap").execute("DROP EXTENSION tarn CASCADE")
    assert not files_on_disk(twin.heap)
