"""A mirror is a lake table that each maintenance pass makes equal to its source."""

import pytest

from tests.support.metastore import notices
from tests.support.twin import assert_fails
from tests.timeseries.readings import HOURLY, KEYED, Readings, since
from tests.timeseries.readings_writes import ROW_WRITES, TABLE_WRITES
from tools.client import quote

MIRROR = "lakets_cdf._shadow_m"
REGISTERED = "SELECT sync_enabled, shadow_table_name FROM lakets._chronotable_registry ORDER BY id"


def mirrored(twin, **options):
    readings = Readings(twin, cold=[1, 2], **options)
    readings.db.execute("SELECT lakets.enable_sync('m')")
    return readings


@pytest.fixture
def readings(twin):
    return mirrored(twin)


def check_synced(readings):
    readings.maintain()
    readings.assert_same(f"TABLE {MIRROR}", "TABLE m")


def test_mirror_starts_full_and_goes_when_disabled(readings):
    readings.assert_same(f"TABLE {MIRROR}", "TABLE m")
    assert readings.access_method(MIRROR) == "lake"
    assert readings.db.rows(REGISTERED) == [(True, "_shadow_m")]
    for verb, count in (("enable", 1), ("disable", 0), ("disable", 1)):
        with notices(readings.db) as said:
            readings.db.execute(f"SELECT lakets.{verb}_sync('m')")
        assert len(said) == count, (verb, said)
    assert readings.db.rows(REGISTERED) == [(False, None)]
    assert readings.db.value("SELECT to_regclass(%s)", MIRROR) is None
    readings.execute("DELETE FROM m WHERE v = 1")
    readings.db.execute("SELECT lakets.enable_sync('m')")
    check_synced(readings)


def test_deleting_one_duplicate_leaves_the_others(readings):
    for time in ("2024-03-01 05:10", "2024-03-03 05:10"):
        readings.execute(f"INSERT INTO m SELECT '{time}', NULL, 7 FROM generate_series(1, 3)")
        check_synced(readings)
        readings.execute(
            f"""DELETE FROM m WHERE at = '{time}'
                AND ctid = (SELECT min(ctid) FROM m WHERE at = '{time}')"""
        )
        check_synced(readings)
    assert readings.db.value(f"SELECT count(*) FROM {MIRROR} WHERE host IS NULL") == 4


def test_mirror_follows_every_kind_of_write(twin):
    readings = mirrored(twin, columns=KEYED)
    for kind, write in (ROW_WRITES | TABLE_WRITES).items():
        print(kind)  # shown on failure
        with twin.rolled_back():
            write.run(readings, 2, direct=True)
            check_synced(readings)


def test_mirror_follows_rows_outside_chunks_and_rewrites(readings):
    readings.execute("INSERT INTO m VALUES ('2020-01-01', 'a', 1), ('infinity', 'a', 2)")
    readings.execute("UPDATE m SET v = -v WHERE v % 10 = 0")
    readings.tier(3)
    readings.untier(1)
    check_synced(readings)
    readings.execute("UPDATE m SET v = 3 WHERE at IN ('2020-01-01', 'infinity')")
    check_synced(readings)


def test_mirror_follows_column_changes(readings):
    for change in (
        "ADD note text DEFAULT 'old'",
        "RENAME v TO value",
        "ALTER value TYPE numeric(10, 2) USING value / 4.0",
        "DROP host",
        "DROP note, ADD note int",
    ):
        readings.execute(f"ALTER TABLE m {change}")
        check_synced(readings)
        ours, theirs = readings.db.execute(f"TABLE {MIRROR}"), readings.heap.execute("TABLE m")
        assert ours.columns == theirs.columns


def test_write_that_commits_after_a_pass_reaches_the_next(readings):
    writer = readings.twin.another()
    writer.execute("BEGIN", "INSERT INTO m VALUES ('2024-03-03 05:10', 'c', 1)")
    readings.execute("INSERT INTO m VALUES ('2024-03-03 05:20', 'c', 2)")
    check_synced(readings)
    writer.execute("COMMIT")
    check_synced(readings)


def test_idle_pass_writes_nothing(readings):
    snapshots = "SELECT count(*) FROM metastore.snapshots"
    readings.execute("DELETE FROM m WHERE v = 1")
    readings.maintain()
    before = readings.db.value(snapshots)
    readings.maintain()
    assert readings.db.value(snapshots) == before


@pytest.mark.parametrize("apply", ["execute_retention('m')", "run_maintenance()"])
def test_mirror_is_the_archive_of_what_retention_drops(readings, apply):
    readings.db.execute(f"SELECT lakets.add_retention_policy('m', {since('2024-03-04')})")
    readings.execute("UPDATE m SET v = -v WHERE v % 10 = 0")
    readings.db.execute(f"SELECT lakets.{apply}")
    assert readings.statuses() == {4: "active"}
    check_synced(readings)

    # The late row's chunk is made and dropped again, over archived rows.
    readings.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1)")
    check_synced(readings)
    readings.execute("ALTER TABLE m ADD note text", "ALTER TABLE m RENAME v TO value")
    check_synced(readings)
    readings.db.execute("TRUNCATE m")
    readings.heap.execute("DELETE FROM m WHERE at >= '2024-03-04'")
    check_synced(readings)


def test_rollup_is_mirrored(readings):
    readings.add_rollup("hourly", HOURLY)
    readings.db.execute("SELECT lakets.enable_sync('hourly')")
    name = "_shadow_rollup_hourly"
    assert readings.registered("hourly", "sync_enabled, shadow_table_name") == (True, name)
    readings.assert_same(f"TABLE lakets_cdf.{name}", HOURLY)
    readings.db.execute("UPDATE lakets._rollup_registry SET refresh_lag = '0'")
    readings.execute("DELETE FROM m WHERE v % 10 < 3")
    readings.maintain()
    readings.assert_same(f"TABLE lakets_cdf.{name}", HOURLY)


def test_names(readings):
    readings.db.execute("CREATE TABLE lake.m AS SELECT * FROM m WHERE v = 1")
    made = readings.db.value("SELECT lakets.create_chronotable('m', 'at', '1 day', 'lake')")
    readings.db.execute("SELECT lakets.enable_sync('m', 'lake')")
    assert readings.db.rows(REGISTERED) == [(True, "_shadow_m"), (True, f"_shadow_m_{made}")]
    readings.assert_same(f"TABLE {MIRROR}_{made}", "SELECT * FROM m WHERE v = 1")

    assert_fails(readings.db, "SELECT lakets.enable_sync('missing')", "42704")
    readings.db.execute(f"SELECT lakets.create_rollup('m', {quote(HOURLY)})")
    assert_fails(readings.db, "SELECT lakets.enable_sync('m')", "22023")


def test_mirror_belongs_to_the_owner(twin, role):
    readings = Readings(twin)
    readings.db.execute(f"GRANT ALL ON m TO {role}; SET ROLE {role}")
    assert_fails(readings.db, "SELECT lakets.enable_sync('m')", "42501")
    readings.db.execute(f"RESET ROLE; SELECT lakets.enable_sync('m'); SET ROLE {role}")
    assert_fails(readings.db, f"TABLE {MIRROR}", "42501")
    assert_fails(readings.db, "SELECT lakets.disable_sync('m')", "42501")

    readings.db.execute("RESET ROLE; SELECT lakets.disable_sync('m')")
    readings.hand_over(role)
    readings.db.execute("SELECT lakets.enable_sync('m')")
    readings.execute("DELETE FROM m WHERE v = 1")
    check_synced(readings)


def test_old_snapshot_cannot_drop_chunks_behind_a_new_mirror(twin, lake):
    lake.execute(
        """CREATE TABLE public.t USING heap AS SELECT timestamptz '2020-01-01' AS at;
           SELECT lakets.create_chronotable('t', 'at')"""
    )
    dropper = twin.connect("lake")
    dropper.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    lake.execute("SELECT lakets.enable_sync('t')")
    assert_fails(dropper, "SELECT lakets.drop_chunks('t', '1 day')", "40001")
