"""History lasts for tarn.history_retention; delete_expired_files then removes it and its files."""

import pytest

from tests.support.history import INVALID_PARAMETER, History, table_at, table_changes, time_of
from tests.support.maintenance import insert, live_paths, purge
from tests.support.storage import files_on_disk
from tests.support.twin import assert_fails
from tests.support.waiting import wait_until


@pytest.fixture
def history(twin):
    """Two files that have ended, and a live one."""
    history = History(twin, "id int, n int")
    twin.use_layout("one file")
    history.old = history.commit(insert(1, 20))
    history.commit(insert(21, 40), "DELETE FROM t WHERE id = 1")
    history.newest = history.maintain("compact")
    return history


def count(client, table):
    return client.value(f"SELECT count(*) FROM axe_catalog.{table}")


def check_out_of_reach(history, snapshot):
    for sql in (
        f"SELECT count(*) FROM {table_at(snapshot)}",
        f"SELECT count(*) FROM {table_at(time_of(history.lake, snapshot))}",
        f"SELECT count(*) FROM {table_changes(snapshot, history.snapshots[-1])}",
        f"SELECT metastore.restore_table('t', {snapshot})",
        f"SET tarn.as_of = {snapshot}; TABLE t",
    ):
        assert "retention" in assert_fails(history.lake, sql, INVALID_PARAMETER).message


def test_nothing_goes_within_the_default_of_a_week(history, lake):
    assert lake.value("SELECT current_setting('tarn.history_retention')::interval = '7 days'")
    assert lake.value("SELECT metastore.delete_expired_files()") == 0
    assert count(lake, "pga_files_scheduled_for_deletion") == 2
    history.check_all()


def test_point_past_retention_is_refused_before_its_files_go(history, lake):
    lake.set("tarn.history_retention", 0)
    check_out_of_reach(history, history.old)
    history.check(history.newest)
    lake.execute("RESET tarn.history_retention")
    history.check(history.old)


def test_longer_retention_does_not_bring_back_what_was_removed(history, lake):
    assert purge(lake) == 2
    check_out_of_reach(history, history.old)
    history.check(history.newest)


def test_snapshot_is_kept_for_the_retention_after_it_was_superseded(history, lake):
    aged = f"SELECT clock_timestamp() > {time_of(lake, history.newest)} + interval '2s'"
    wait_until(lambda: lake.value(aged))
    history.commit("TRUNCATE t")
    assert purge(lake, "2s") == 2
    history.check(history.newest)
    check_out_of_reach(history, history.old)


def test_every_kind_of_ended_file_and_record_goes(history, twin, lake):
    twin.execute("CREATE TABLE dropped AS TABLE t", "DROP TABLE dropped")
    twin.execute("CREATE TABLE emptied AS TABLE t", "TRUNCATE emptied")
    history.alter("ALTER n TYPE text")
    twin.use_layout("inlined")
    twin.execute(insert(50, 51), "DELETE FROM t WHERE id IN (2, 50)")
    history.maintain("compact")
    ended = files_on_disk(lake) - live_paths(lake)
    assert len(ended) == count(lake, "pga_files_scheduled_for_deletion") == 6
    snapshots = count(lake, "pga_snapshot")

    assert purge(lake) == 6
    assert files_on_disk(lake) == live_paths(lake)
    assert count(lake, "pga_snapshot") == snapshots
    assert count(lake, "pga_data_file") == 1
    assert count(lake, "pga_file_column_statistics") == 2
    for table in ("pga_files_scheduled_for_deletion", "tarn_inlined_batch", "tarn_delete"):
        assert count(lake, table) == 0, table
    assert purge(lake) == 0
    twin.another().check("TABLE t")


def test_deletes_from_a_live_file_stay(history, twin, lake):
    history.commit("DELETE FROM t WHERE n = 3")
    history.commit(insert(50, 51))
    purge(lake)
    twin.another().check("TABLE t")


def test_removal_waits_for_the_commit(history, lake):
    files = files_on_disk(lake)
    for end in ("ROLLBACK", "ROLLBACK TO s; COMMIT"):
        lake.execute("BEGIN; SAVEPOINT s")
        assert purge(lake) == 2
        lake.execute(end)
        assert files_on_disk(lake) == files
    history.check_all()


def test_running_query_of_the_past_keeps_its_files(history, twin, lake):
    reader = twin.connect("lake")
    reader.execute(f"BEGIN; DECLARE c CURSOR FOR SELECT id FROM {table_at(history.old)}")
    first = reader.column("FETCH 1 c")
    purge(lake)
    assert sorted(first + reader.column("FETCH ALL c")) == list(range(1, 21))
    reader.execute("COMMIT")
    purge(lake)
    assert files_on_disk(lake) == live_paths(lake)
