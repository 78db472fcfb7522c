"""What is left after a restart, and after every process of the server is killed."""

import pytest

from tests.support.storage import files_in_catalog, files_on_disk
from tests.support.waiting import wait_until

LOAD = "INSERT INTO t SELECT g, md5(g::text) FROM generate_series(1, 20000) g"


@pytest.fixture(autouse=True)
def table(twin):
    twin.lake.set("tarn.write_buffer", "64kB")
    twin.execute("CREATE TABLE t (id int, hash text)", LOAD, "INSERT INTO t VALUES (0, 'inlined')")


def crash(twin):
    """Kills and starts the server, and returns new connections."""
    twin.server.crash()
    twin.server.start()
    return twin.another()


def test_rows_survive_a_restart(twin):
    twin.execute("CREATE UNLOGGED TABLE unlogged AS TABLE t")
    twin.server.restart()
    twin.another().check("TABLE t UNION ALL TABLE unlogged")


def test_crash_keeps_committed_rows_and_reuses_no_row_id(twin):
    twin.execute("BEGIN", LOAD)
    twin = crash(twin)
    twin.check("TABLE t")
    twin.execute(LOAD)
    twin.check("SELECT count(*), count(DISTINCT ctid), sum(id) FROM t")


def test_crash_undoes_an_uncommitted_truncate(twin):
    twin.execute("BEGIN", "TRUNCATE t", LOAD)
    crash(twin).check("TABLE t")


def test_crash_empties_an_unlogged_table(twin):
    twin.execute("CREATE UNLOGGED TABLE unlogged AS TABLE t")
    twin = crash(twin)
    twin.check("TABLE unlogged", empty=True)
    twin.execute("INSERT INTO unlogged VALUES (1, 'new')")
    twin.check("TABLE unlogged")


def test_cleanup_removes_the_files_of_a_crashed_transaction(twin):
    committed = files_in_catalog(twin.lake, "t")
    twin.execute("BEGIN", LOAD)
    wait_until(lambda: files_on_disk(twin.heap) > committed)
    twin = crash(twin)
    twin.lake.execute("SELECT metastore.cleanup()")
    assert files_on_disk(twin.lake) == committed
    twin.check("TABLE t")


def test_cleanup_spares_a_running_transaction(twin):
    twin.execute("BEGIN", LOAD)
    twin.connect("lake").execute("SELECT metastore.cleanup()")
    twin.execute("COMMIT")
    twin.check("TABLE t")


def test_crash_keeps_committed_changes_and_frees_uncommitted_keys(twin):
    twin.execute("ALTER TABLE t ADD PRIMARY KEY (id)", "UPDATE t SET hash = '' WHERE id % 7 = 0")
    twin.execute("BEGIN", "DELETE FROM t WHERE id < 100", "INSERT INTO t VALUES (-1, 'lost')")
    twin.another().execute("INSERT INTO t VALUES (-2, 'flushes the index entries to WAL')")
    twin = crash(twin)
    twin.execute("INSERT INTO t VALUES (-3, 'new'), (-1, 'free')")
    twin.fails("INSERT INTO t VALUES (7, 'taken')", "23505")
    twin.check("TABLE t")
    twin.check_indexed("SELECT * FROM t WHERE id < 20", "t_pkey")
