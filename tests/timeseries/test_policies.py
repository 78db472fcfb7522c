"""Tiering and retention policies, applied by hand."""

import pytest

from tests.support.twin import assert_fails
from tests.timeseries.readings import Readings, chunk, since

TIERING = "add_tiering_policy('m', '30 days')"
RETENTION = "add_retention_policy('m', '90 days')"
BOTH = "add_tiered_retention_policy('m', '30 days', '90 days')"


@pytest.fixture(scope="module")
def loaded(module_twin):
    return Readings(module_twin)


@pytest.fixture
def readings(loaded):
    """One transaction has one now(), so a cutoff can lie exactly on a chunk's end."""
    with loaded.twin.rolled_back():
        yield loaded


def call(readings, function):
    return readings.db.value(f"SELECT lakets.{function}")


def shown(readings, kind):
    return readings.db.rows(f"SELECT * FROM lakets.show_{kind}_policy('m')")


def summary(readings):
    query = "SELECT tiering_enabled, retention_interval::text FROM lakets._chronotable_registry"
    return readings.db.rows(query)[0]


def test_policies_are_shown_and_removed(readings):
    tiering, retention = call(readings, TIERING), call(readings, RETENTION)
    assert shown(readings, "tiering") == [(tiering, "30 days", True, None)]
    assert shown(readings, "retention") == [(retention, "retention", "90 days", None, True, None)]
    assert summary(readings) == (True, "90 days")
    for _ in range(2):
        call(readings, "remove_tiering_policy('m')")
        assert (shown(readings, "tiering"), summary(readings)) == ([], (False, "90 days"))
    for _ in range(2):
        call(readings, "remove_retention_policy('m')")
        assert (shown(readings, "retention"), summary(readings)) == ([], (False, None))

    both = call(readings, BOTH)
    expected = (both, "tiered_retention", "90 days", "30 days", True, None)
    assert (shown(readings, "retention"), summary(readings)) == ([expected], (True, "90 days"))
    call(readings, "remove_retention_policy('m')")
    assert readings.db.rows("TABLE lakets._policy_registry") == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TIERING, TIERING),
        (RETENTION, RETENTION),
        (TIERING, BOTH),
        (RETENTION, BOTH),
        (BOTH, TIERING),
        (BOTH, RETENTION),
    ],
)
def test_one_policy_tiers_and_one_drops(readings, first, second):
    call(readings, first)
    assert_fails(readings.db, f"SELECT lakets.{second}", "42710")


@pytest.mark.parametrize(
    ("function", "sqlstate"),
    [
        ("add_tiered_retention_policy('m', '30 days', '30 days')", "22023"),
        ("add_tiering_policy('m', NULL)", "22023"),
        ("add_tiering_policy('M', '1 day')", "42704"),
        ("add_retention_policy('m', '1 day', 'heap')", "42704"),
        ("execute_retention('missing')", "42704"),
        ("run_maintenance('missing')", "42704"),
    ],
)
def test_bad_call(readings, function, sqlstate):
    assert_fails(readings.db, f"SELECT lakets.{function}", sqlstate)


@pytest.mark.parametrize(
    "function",
    [
        TIERING,
        "remove_retention_policy('m')",
        "execute_retention('m')",
        "drop_chunks('m', '1 day')",
        "run_maintenance('m')",
    ],
)
def test_only_the_owner_may(readings, role, function):
    call(readings, RETENTION)
    readings.db.execute(f"GRANT ALL ON m TO {role}; SET ROLE {role}")
    assert_fails(readings.db, f"SELECT lakets.{function}", "42501")


def test_pass_without_a_name_keeps_to_the_callers_tables(readings, role):
    call(readings, RETENTION)
    readings.db.execute(f"SET ROLE {role}; SELECT lakets.run_maintenance(); RESET ROLE")
    readings.check()


def test_chunk_is_old_once_its_end_has_passed(readings):
    call(readings, f"add_tiering_policy('m', {since('2024-03-02 23:59:59.999999')})")
    readings.maintain()
    assert readings.statuses() == {1: "tiered", 2: "active", 3: "active", 4: "active"}
    call(readings, "remove_tiering_policy('m')")
    call(readings, f"add_tiering_policy('m', {since('2024-03-03')})")
    readings.maintain()
    assert readings.statuses() == {1: "tiered", 2: "tiered", 3: "active", 4: "active"}
    readings.check()


def test_one_pass_drains_drops_and_tiers(readings, role):
    readings.hand_over(role)
    readings.execute("INSERT INTO m VALUES ('2024-02-01', 'a', 1), ('2024-03-06', 'a', 1)")
    ages = f"{since('2024-03-07')}, {since('2024-03-03')}"
    call(readings, f"add_tiered_retention_policy('m', {ages})")
    readings.maintain()
    assert readings.statuses() == {3: "tiered", 4: "tiered", 6: "tiered"}
    readings.assert_same("TABLE m", "SELECT * FROM m WHERE at >= '2024-03-03'")
    assert readings.db.value("SELECT last_run_at >= now() FROM lakets._policy_registry")


def test_execute_retention_drops_hot_and_cold_chunks(readings):
    assert call(readings, "execute_retention('m')") == 0
    readings.tier(1)
    call(readings, f"add_retention_policy('m', {since('2024-03-03 12:00')})")
    assert [call(readings, "execute_retention('m')") for _ in range(2)] == [2, 0]
    dropped = "SELECT chunk_name FROM lakets._chunk_metadata WHERE status = 'dropped' ORDER BY 1"
    assert readings.db.column(dropped) == [chunk(1), chunk(2)]
    readings.assert_same("TABLE m", "SELECT * FROM m WHERE at >= '2024-03-03'")


def test_disabled_policy_does_nothing(readings):
    call(readings, BOTH)
    readings.db.execute("UPDATE lakets._policy_registry SET enabled = false")
    assert call(readings, "execute_retention('m')") == 0
    readings.maintain()
    assert set(readings.statuses().values()) == {"active"}
    assert shown(readings, "retention")[0][-2:] == (False, None)
    assert summary(readings)[0] is False


def test_tiering_status(readings):
    status = """SELECT tiered_chunks, pending_chunks, reclaimable_bytes, reclaimed_bytes, caught_up,
                       last_run_at IS NOT NULL FROM lakets.show_tiering_status()"""
    readings.maintain()
    assert readings.db.rows(status) == []
    size = readings.db.value(
        "SELECT sum(size_bytes) FROM lakets.show_chunks('m') WHERE range_end <= '2024-03-03'"
    )
    assert size > 0
    call(readings, f"add_tiering_policy('m', {since('2024-03-03')})")
    assert readings.db.rows(status) == [(0, 2, size, 0, False, False)]
    readings.maintain()
    assert readings.db.rows(status) == [(2, 0, 0, size, True, True)]

    active = readings.db.value("SELECT count(*) - 2 FROM lakets.show_chunks('m')")
    rest = """SELECT schema_name, table_name, active_chunks, cdf_status
              FROM lakets.show_tiering_status('m')"""
    assert readings.db.rows(rest) == [("public", "m", active, "NONE")]
    call(readings, "enable_sync('m')")
    assert readings.db.rows(rest) == [("public", "m", active, "STREAMING")]
