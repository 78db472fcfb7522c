"""pg_dump and restore keep the metadata, and everything goes on working in the copy."""

import pytest

from tests.timeseries.helpers import (
    ago,
    make_daily_rollup,
    make_readings,
    past_chunks,
    printed,
    refreshed_sums,
    refused,
    tier,
)

METADATA = [
    "lakets._chronotable_registry",
    "lakets._chunk_metadata",
    "lakets._rollup_registry",
    "lakets._rollup_invalidation_log",
    "lakets._policy_registry",
    "lakets._lvc_registry",
]
DATA = ["t", "spaced", "_rollup_daily", "_rollup_rt_daily", "_lvc_t", "lakets_cdf._shadow_t"]


@pytest.fixture(scope="module")
def original(module_db):
    """Has a sealed day, a cold day, a dirty day and a row that waits to be drained."""
    make_readings(module_db)
    make_daily_rollup(module_db)
    module_db.execute(
        f"""SELECT lakets.create_rollup_view('daily'); SELECT lakets.enable_sync('t');
            SELECT lakets.enable_lvc('t', '{{host}}', '{{v}}');
            SELECT lakets.add_retention_policy('t', '100 years');
            SELECT lakets.drop_chunks('t', {ago("2024-03-02 00:00")});
            CREATE TABLE spaced AS TABLE t;
            SELECT lakets.create_chronotable('spaced', 'at', '1 year', p_space_column => 'host',
                                             p_space_partitions => 2)"""
    )
    tier(module_db, "public.t_20240302_000000")
    module_db.execute(
        "INSERT INTO t VALUES ('2024-03-03 01:00', 'h0', 100), ('2024-03-05', 'h0', 7)"
    )
    return module_db


@pytest.fixture(scope="module", params=["plain", "custom"])
def copy(request, server, module_twin, original, tmp_path_factory):
    dump = tmp_path_factory.mktemp("dump") / "dump"
    server.run_client(
        "pg_dump", module_twin.database, f"--format={request.param}", f"--file={dump}"
    )
    server.copy_database("restored_series", "template1")
    if request.param == "plain":
        options = ["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--single-transaction", f"--file={dump}"]
        server.run_client("psql", "restored_series", *options)
    else:
        server.run_client("pg_restore", "restored_series", "--exit-on-error", "--jobs=2", str(dump))
    with server.connect("restored_series") as client:
        yield client
    server.drop_database("restored_series")


@pytest.fixture
def db(copy):
    copy.execute("BEGIN")
    yield copy
    copy.execute("ROLLBACK")


def test_copy_has_the_same_rows(original, db):
    for table in METADATA + DATA:
        query = f"SELECT r::text FROM {table} r ORDER BY 1"
        assert printed(db, query) == printed(original, query) != [], table
    assert db.value("SELECT count(*) FROM lakets._version") == 1


def test_rollup_cache_and_mirror_still_follow_writes(db):
    db.execute("INSERT INTO t VALUES ('2024-03-01', 'h2', 1000), ('2024-03-02', 'h3', 2000)")
    expected = [6, 2022, 138, 7]
    assert db.column("SELECT v FROM _rollup_rt_daily ORDER BY day") == expected
    assert refreshed_sums(db) == expected
    assert db.column("SELECT v FROM _lvc_t ORDER BY host") == [7, 11, 1000, 2000]
    db.execute("SELECT lakets.run_maintenance()")
    assert db.rows("SELECT count(*), sum(v) FROM lakets_cdf._shadow_t") == [(16, 3173)]


def test_chunks_are_still_managed(db):
    db.execute(
        "SELECT lakets.run_maintenance(); SELECT lakets.untier_chunk('public.t_20240302_000000')"
    )
    tier(db, "public.t_20240303_000000", "public.spaced_20240101_000000")
    assert past_chunks(db, columns="range_start::date, status") == [
        "2024-03-02 | active",
        "2024-03-03 | tiered",
        "2024-03-05 | active",
    ]


def test_ids_go_on_from_where_they_were(db):
    make_readings(db, "u")
    assert db.value("SELECT max(id) FROM lakets._chronotable_registry") == 3
    assert make_daily_rollup(db, "second") == 2
    assert db.value("SELECT lakets.add_retention_policy('u', '1 day')") == 2
    db.execute("SELECT lakets.enable_lvc('u', '{host}', '{v}')")


def test_ddl_is_still_followed(db):
    refused(db, "ALTER TABLE t DROP v", None)
    refused(db, "DROP TABLE t", "2BP01")
    db.execute("ALTER TABLE spaced RENAME TO moved; DROP TABLE t CASCADE")
    assert db.column("SELECT table_name FROM lakets._chronotable_registry") == ["moved"]
    assert db.rows("TABLE lakets._rollup_registry") == []


def test_maintenance_waits_for_the_last_step_of_a_restore(db):
    due = "SELECT lakets_internal.due_steps('drop', NULL, NULL)"
    assert db.column(due) == [1]
    db.execute("REFRESH MATERIALIZED VIEW lakets_internal.restored_1 WITH NO DATA")
    assert db.column(due) == []
