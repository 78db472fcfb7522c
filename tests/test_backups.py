"""Base backups, point-in-time recovery, standbys, dumps and templates all hold lake tables.

Both twins live in one database, so each copy carries the heap table that its lake table must equal.
"""

import contextlib
import shlex

import pytest

from tests.support.servers import SETTINGS, running_server, server_place
from tests.support.storage import files_in_catalog, files_on_disk
from tests.support.twin import Twin, assert_fails
from tests.support.waiting import repeating, wait_until

SUMMARY = "SELECT n, count(*), sum(id), max(hash) FROM t GROUP BY n"


@pytest.fixture(scope="module")
def server():
    """Its own, which is small to copy and archives its WAL."""
    archive = "mkdir -p ../archive && cp %p ../archive/%f"
    with running_server(archive_mode="on", archive_command=archive) as server:
        yield server


@pytest.fixture
def other():
    with server_place() as other:
        yield other


def load(first, count, table="t"):
    return f"""INSERT INTO {table} SELECT g, g % 7, md5(g::text)
               FROM generate_series({first}, {first + count - 1}) g"""


def change(twin, first):
    """Adds a file, an inlined batch and deletes."""
    twin.execute(load(first, 1500), load(first + 1500, 5))
    twin.execute("UPDATE t SET n = n + 1 WHERE id % 90 = 0", f"DELETE FROM t WHERE id = {first}")


@pytest.fixture(autouse=True)
def table(twin):
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, n int, hash text)")
    change(twin, 1)


def connect(server, database):
    return contextlib.closing(Twin(server, database))


def check_reads(copy):
    copy.check("TABLE t")
    copy.check_pushed(SUMMARY)
    copy.check_indexed("SELECT * FROM t WHERE id BETWEEN 1490 AND 1510", "t_pkey")


def check_reads_and_writes(copy):
    check_reads(copy)
    copy.fails(load(2, 1), "23505")
    change(copy, 1_000_000)
    check_reads(copy)
    copy.amcheck("t_pkey")


def wait_for_promotion(server):
    with server.connect() as client:
        wait_until(lambda: not client.value("SELECT pg_is_in_recovery()"))


def test_base_backup_under_load(server, twin, other):
    def write_both(i):
        return ";".join(
            f"{load(2000 + i * 20, 20, table)}; DELETE FROM {table} WHERE id = {2000 + i * 19}"
            for table in ("lake.t", "heap.t")
        )

    twin.use_layout("one file")
    with repeating(twin.lake, write_both):
        other.create_from(server)
    # The copy must not be reading the original's files.
    for path in files_on_disk(twin.lake):
        path.unlink()
    with connect(other.start(SETTINGS), twin.database) as copy:
        check_reads_and_writes(copy)


def test_point_in_time_recovery(server, twin, other):
    other.create_from(server)
    change(twin, 2000)
    expected = twin.heap.execute(SUMMARY)
    twin.heap.execute("SELECT pg_create_restore_point('chosen')")
    twin.execute("DELETE FROM t WHERE n < 3", "DROP TABLE t")
    last = twin.heap.value("SELECT pg_walfile_name(pg_switch_wal())")
    wait_until(
        lambda: twin.heap.value("SELECT last_archived_wal >= %s FROM pg_stat_archiver", last)
    )

    (other.data / "recovery.signal").touch()
    recovery = {
        "restore_command": f"cp {shlex.quote(str(server.home))}/archive/%f %p",
        "recovery_target_name": "chosen",
        "recovery_target_action": "promote",
    }
    wait_for_promotion(other.start(SETTINGS | recovery))
    with connect(other, twin.database) as copy:
        assert sorted(copy.check(SUMMARY).rows) == sorted(expected.rows)
        check_reads_and_writes(copy)


def test_streaming_standby_follows_and_takes_over(server, twin, other):
    def catch_up():
        # Commits, so that all WAL before it is flushed and sent.
        twin.heap.execute("SELECT pg_logical_emit_message(true, 'test', '')")
        position = twin.heap.value("SELECT pg_current_wal_flush_lsn()")
        replayed = "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn"
        wait_until(lambda: standby.heap.value(replayed, position))

    other.create_from(server, standby=True).start(SETTINGS)
    with connect(other, twin.database) as standby:
        check_reads(standby)
        assert_fails(standby.lake, "DELETE FROM t", "25006")

        change(twin, 2000)
        twin.execute("BEGIN", load(5000, 3000), "SELECT count(*) FROM t", "ROLLBACK", "VACUUM t")
        twin.execute("CREATE TABLE later AS TABLE t", "ALTER TABLE t ADD extra int DEFAULT 1")
        catch_up()
        check_reads(standby)
        standby.check("TABLE later")
        names = [{path.name for path in files_on_disk(each.lake)} for each in (standby, twin)]
        assert names[0] == names[1]

        standby.heap.execute("SELECT pg_promote()")
        check_reads_and_writes(standby)


def test_dump_restores_into_another_cluster(server, twin, other, tmp_path):
    twin.execute(
        "CREATE TABLE child (id int REFERENCES t) PARTITION BY LIST (id)",
        "CREATE TABLE part PARTITION OF child DEFAULT",
        "INSERT INTO child VALUES (2)",
        f"CREATE MATERIALIZED VIEW summary AS {SUMMARY}",
    )
    dump = tmp_path / "dump"
    server.run_client("pg_dump", twin.database, "--format=custom", f"--file={dump}")
    other.create().start(SETTINGS)
    other.run_client("pg_restore", "postgres", "--exit-on-error", "--jobs=2", str(dump))
    with connect(other, "postgres") as copy:
        assert sorted(copy.check("TABLE summary").rows) == sorted(twin.check(SUMMARY).rows)
        copy.fails("DELETE FROM t WHERE id = 2", "23503")
        check_reads_and_writes(copy)
        tables = copy.lake.column("SELECT table_name FROM axe_catalog.pga_table ORDER BY 1")
        assert tables == ["part", "summary", "t"]


@pytest.mark.parametrize("strategy", ["wal_log", "file_copy"])
def test_database_is_independent_of_its_template(server, twin, strategy):
    twin.close()
    with server.connect() as client:
        for name in ("kept", "dropped"):
            client.execute(f"CREATE DATABASE {name} TEMPLATE {twin.database} STRATEGY {strategy}")
    with connect(server, "dropped") as copy:
        copy.execute("DELETE FROM t", load(1, 2000))
    server.drop_database("dropped")
    with connect(server, twin.database) as template:
        check_reads_and_writes(template)
    server.drop_database(twin.database)
    with connect(server, "kept") as copy:
        check_reads_and_writes(copy)
        assert files_in_catalog(copy.lake, "t") <= files_on_disk(copy.lake)
    server.drop_database("kept")
