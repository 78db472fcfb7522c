"""What a later release has stored is refused by name, and left as it is."""

from tests.support.storage import files_on_disk
from tests.support.twin import assert_fails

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
    twin.heap.execute("UPDATE axe_catalog.tarn_inlined_batch SET tuples = set_byte(tuples, 0, 2)")
    failure = assert_fails(twin.connect("lake"), "TABLE t", NOT_SUPPORTED)
    assert "from a newer release of Tarn" in failure.message


def test_extension_is_dropped_by_a_session_that_has_not_read_the_format(twin):
    twin.execute("CREATE TABLE t AS SELECT generate_series(1, 2000) AS a")
    twin.connect("heap").execute("DROP EXTENSION tarn CASCADE")
    assert not files_on_disk(twin.heap)
