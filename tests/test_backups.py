"""Base backups, point-in-time recovery, standbys, dumps and templates hold all that Tarn stores."""

import contextlib
import shlex

import pytest

from tests.iceberg.readers import pyiceberg_process
from tests.support.everything import (
    SUMMARY,
    add_reading,
    catalog_entries,
    change,
    check_reads,
    check_reads_and_writes,
    check_worker_publishes,
    load,
    store_everything,
)
from tests.support.history import newest_snapshot, table_at
from tests.support.servers import SETTINGS, TEMPLATE, running_server, server_place
from tests.support.storage import files_in_catalog, files_on_disk
from tests.support.twin import Twin, assert_fails
from tests.support.waiting import repeating, wait_until


@pytest.fixture(scope="module")
def server():
    """Its own, which is small to copy and archives its WAL. Its template has everything."""
    archive = "mkdir -p ../archive && cp %p ../archive/%f"
    with running_server(archive_mode="on", archive_command=archive) as server:
        with connect(server, TEMPLATE) as twin:
            twin.heap.execute("CREATE SCHEMA lake; CREATE SCHEMA heap")
            store_everything(twin)
        yield server


@pytest.fixture
def twin(server):
    server.copy_database("original", TEMPLATE)
    with connect(server, "original") as twin:
        yield twin


@pytest.fixture
def other():
    with server_place() as other:
        yield other


@pytest.fixture(scope="module")
def process():
    with pyiceberg_process() as process:
        yield process


@pytest.fixture
def check_copy(twin, process, s3):
    entries = catalog_entries(twin)
    assert len(entries) == 4

    def check(copy):
        assert catalog_entries(copy) == entries
        check_reads_and_writes(copy)
        check_worker_publishes(copy, process, s3)

    return check


def connect(server, database):
    return contextlib.closing(Twin(server, database))


def wait_for_promotion(server):
    with server.connect() as client:
        wait_until(lambda: not client.value("SELECT pg_is_in_recovery()"))


def test_base_backup_under_load(server, twin, other, check_copy):
    def write_both(i):
        return add_reading(i) + "".join(
            f"; {load(2000 + i * 20, 20, table)}; DELETE FROM {table} WHERE id = {2000 + i * 19}"
            for table in ("lake.t", "heap.t")
        )

    upkeep = [
        "SELECT metastore.compact('lake.t')",
        "SELECT metastore.publish_iceberg('lake.t')",
        "SELECT lakets.refresh_rollup('daily', true)",
        "SET tarn.history_retention = 0; SELECT metastore.delete_expired_files()",
    ]
    twin.use_layout("one file")
    with repeating(twin.lake, write_both), repeating(twin.heap, lambda i: upkeep[i % len(upkeep)]):
        other.create_from(server)
    # The copy must not be reading the original's files.
    for path in files_on_disk(twin.lake):
        path.unlink()
    with connect(other.start(SETTINGS), twin.database) as copy:
        check_copy(copy)


def test_paths_fit_a_base_backup_whatever_the_databases_oid(server, twin):
    twin.execute("CREATE TABLE spans AS SELECT interval '1 day' FROM generate_series(1, 1000)")
    twin.lake.execute("SELECT metastore.publish_iceberg('spans')")  # as copies of its files
    folder = next(iter(files_on_disk(twin.lake))).parent.parent
    assert (
        max(len(f"tarn/{2**32 - 1}/{path.relative_to(folder)}") for path in folder.rglob("*")) < 100
    )


def test_point_in_time_recovery(server, twin, other, check_copy):
    other.create_from(server)
    earlier = twin.heap.execute(SUMMARY)
    snapshot = twin.lake.value("SELECT max(snapshot_id) FROM metastore.snapshots")
    change(twin, 2000)
    twin.heap.execute(add_reading(1))
    expected = twin.heap.execute(SUMMARY)
    twin.heap.execute("SELECT pg_create_restore_point('chosen')")
    twin.execute("DELETE FROM t WHERE n > 3", "DROP TABLE t, kinds CASCADE")
    twin.heap.execute("SELECT lakets.drop_chronotable('readings')")
    twin.lake.execute("SET tarn.history_retention = 0; SELECT metastore.delete_expired_files()")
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
        past = copy.lake.execute(f"BEGIN; SET LOCAL tarn.as_of = {snapshot}; {SUMMARY}")
        assert sorted(past.rows) == sorted(earlier.rows)
        copy.lake.execute("ROLLBACK")
        check_copy(copy)


def test_streaming_standby_follows_and_takes_over(server, twin, other, check_copy):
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

        then, rows = newest_snapshot(twin.lake), twin.heap.value("SELECT count(*) FROM t")
        change(twin, 2000)
        twin.execute("BEGIN", load(5000, 3000), "SELECT count(*) FROM t", "ROLLBACK", "VACUUM t")
        twin.execute("CREATE TABLE later AS TABLE t", "ALTER TABLE later ADD extra int DEFAULT 1")
        twin.heap.execute(add_reading(1))
        twin.heap.execute("SELECT lakets.tier_chunk('public.readings_20240303_000000')")
        twin.lake.execute("SELECT metastore.publish_iceberg('lake.t')")
        catch_up()
        check_reads(standby)
        standby.check("TABLE later")
        assert standby.lake.value(f"SELECT count(*) FROM {table_at(then)}") == rows
        names = [{path.name for path in files_on_disk(each.lake)} for each in (standby, twin)]
        assert names[0] == names[1]

        standby.heap.execute("SELECT pg_promote()")
        check_copy(standby)


@pytest.fixture(scope="module")
def empty_cluster():
    with server_place() as other:
        yield other.create().start(SETTINGS)


@pytest.mark.parametrize(("form", "jobs"), [("plain", 1), ("custom", 1), ("directory", 3)])
def test_dump_restores_into_another_cluster(
    server, twin, empty_cluster, check_copy, tmp_path, form, jobs
):
    dump = tmp_path / "dump"
    jobs = f"--jobs={jobs}"
    server.run_client("pg_dump", twin.database, f"--format={form}", f"--file={dump}", jobs)
    empty_cluster.copy_database("restored", "template0")
    if form == "plain":
        empty_cluster.run_client("psql", "restored", "-X", "-vON_ERROR_STOP=1", f"--file={dump}")
    else:
        empty_cluster.run_client("pg_restore", "restored", "--exit-on-error", jobs, str(dump))
    with connect(empty_cluster, "restored") as copy:
        check_copy(copy)
        tables = (
            "SELECT table_name FROM axe_catalog.pga_table WHERE end_snapshot IS NULL ORDER BY 1"
        )
        assert copy.lake.column(tables) == twin.lake.column(tables)


@pytest.mark.parametrize("strategy", ["wal_log", "file_copy"])
def test_database_is_independent_of_its_template(server, twin, strategy):
    twin.close()
    with server.connect() as client:
        for name in ("kept", "dropped"):
            client.execute(f"CREATE DATABASE {name} TEMPLATE {twin.database} STRATEGY {strategy}")
    with connect(server, "dropped") as copy:
        copy.execute("DELETE FROM child", "DELETE FROM t", load(1, 2000))
    server.drop_database("dropped")
    with connect(server, twin.database) as template:
        check_reads_and_writes(template)
    server.drop_database(twin.database)
    with connect(server, "kept") as copy:
        check_reads_and_writes(copy)
        assert files_in_catalog(copy.lake, "t") <= files_on_disk(copy.lake)
    server.drop_database("kept")
