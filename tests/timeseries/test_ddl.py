"""Plain DDL on a chronotable or a chunk keeps the registries, rollups and cache true."""

import pytest

from tests.timeseries.helpers import (
    PAST,
    make_daily_rollup,
    make_readings,
    past_chunks,
    refreshed_sums,
    refused,
    tier,
)

REGISTRY = "SELECT schema_name, table_name, time_column FROM lakets._chronotable_registry"
STATUSES = (
    f"SELECT status FROM lakets._chunk_metadata WHERE range_start < {PAST} ORDER BY range_start, id"
)
COLD, HOT = "t_20240301_000000", "t_20240302_000000"


@pytest.fixture(scope="module", autouse=True)
def table(module_db):
    make_readings(module_db)
    make_daily_rollup(module_db)
    tier(module_db, f"public.{COLD}")
    module_db.execute(
        """SELECT lakets.enable_lvc('t', '{host}', '{v}');
           SELECT lakets.add_retention_policy('t', '100 years')"""
    )


def cached(db):
    return db.rows("SELECT host, v FROM _lvc_t ORDER BY host")


def check_nothing_is_left(db):
    for registry in ("chronotable", "rollup", "policy", "lvc"):
        assert db.rows(f"TABLE lakets._{registry}_registry") == []
    assert db.rows("TABLE lakets._chunk_metadata") == []
    assert db.rows("TABLE lakets._rollup_invalidation_log") == []
    assert not db.column(
        """SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
           WHERE nspname IN ('public', 'lakets_cdf')"""
    )


@pytest.mark.parametrize(
    ("ddl", "schema", "name", "column"),
    [
        ("ALTER TABLE t RENAME TO u", "public", "u", "at"),
        ("ALTER TABLE t RENAME at TO seen", "public", "t", "seen"),
        ("CREATE SCHEMA s; ALTER TABLE t SET SCHEMA s", "s", "t", "at"),
        ("CREATE SCHEMA r; ALTER TABLE t SET SCHEMA r; ALTER SCHEMA r RENAME TO s", "s", "t", "at"),
    ],
)
def test_renamed_table_goes_on_working(db, ddl, schema, name, column):
    db.execute(ddl)
    assert db.rows(REGISTRY) == [(schema, name, column)]
    assert db.rows("SELECT source_table FROM lakets.show_rollups()") == [(f"{schema}.{name}",)]
    db.execute(
        f"""INSERT INTO {schema}.{name} VALUES ('2024-03-04', 'h0', 100);
            SELECT lakets.run_maintenance('{name}', '{schema}')"""
    )
    assert past_chunks(db, name, schema=schema)[-1] == f"{schema}.{name}_20240304_000000"
    rows = [db.value(f"SELECT count(*) FROM {c}") for c in past_chunks(db, name, schema=schema)]
    assert rows == [4, 4, 4, 1]
    assert refreshed_sums(db) == [6, 22, 38, 100]
    assert db.column(
        f"""SELECT v FROM lakets.latest_values('{name}', '{schema}')
            AS (host text, v int, last_updated timestamptz)"""
    ) == [100, 11]


def test_renamed_and_moved_chunks_are_followed(db):
    db.execute(
        f"""CREATE SCHEMA s; ALTER TABLE {COLD} SET SCHEMA s; ALTER TABLE {HOT} RENAME TO "Two" """
    )
    assert past_chunks(db)[:2] == [f"s.{COLD}", 'public."Two"']
    tier(db, 'public."Two"')


def test_name_of_a_renamed_table_can_be_used_again(db):
    db.execute("ALTER TABLE t RENAME TO old; ALTER INDEX t_pkey RENAME TO old_pkey")
    make_readings(db)
    assert past_chunks(db, columns="row_count") == ["4", "4", "4"]
    assert db.rows("SELECT (SELECT count(*) FROM old), count(*) FROM t") == [(12, 12)]


@pytest.mark.parametrize("ddl", ["DROP TABLE {}", "ALTER TABLE t DETACH PARTITION {}"])
def test_chunk_removed_by_hand_counts_as_deleted(db, ddl):
    for chunk in (COLD, "t_20240303_000000"):
        db.execute(ddl.format(chunk))
    assert db.column(STATUSES) == ["dropped", "active", "dropped"]
    assert past_chunks(db) == [f"public.{HOT}"]
    assert cached(db) == [("h0", 6), ("h1", 7)]
    assert refreshed_sums(db) == [22]


def test_range_made_again_gets_a_new_row(db):
    db.execute(
        f"""ALTER TABLE t DETACH PARTITION {HOT}; INSERT INTO t VALUES ('2024-03-02', 'h0', 100);
            SELECT lakets.run_maintenance('t')"""
    )
    assert db.column(STATUSES) == ["tiered", "dropped", "active", "active"]
    assert db.value(f"SELECT count(*) FROM {HOT}") == 4
    assert refreshed_sums(db) == [6, 100, 38]


@pytest.mark.parametrize(
    ("target", "sums", "newest"),
    [("t", [], []), (f"{COLD}, t_20240303_000000", [22], [("h0", 6), ("h1", 7)])],
)
def test_truncate_deletes_rows_and_keeps_chunks(db, target, sums, newest):
    db.execute(f"TRUNCATE {target}")
    assert db.column(STATUSES) == ["tiered", "active", "active"]
    assert (cached(db), refreshed_sums(db)) == (newest, sums)


@pytest.mark.parametrize("change", ["DROP {}", "ALTER {} TYPE varchar"])
def test_column_in_use_cannot_be_dropped_or_retyped(db, change):
    db.execute(
        """ALTER TABLE t ADD rolled int, ADD kept int, ADD free int;
           SELECT lakets.create_rollup('other',
             'SELECT lakets.time_bucket(''1 day'', at), sum(rolled) FROM t GROUP BY 1');
           SELECT lakets.disable_lvc('t'); SELECT lakets.enable_lvc('t', '{host}', '{kept}')"""
    )
    for column in ("rolled", "kept"):
        refused(db, f"ALTER TABLE t {change.format(column)}", None)
    db.execute(f"ALTER TABLE t {change.format('free')}")


def test_drop_table_needs_cascade_for_its_rollups(db):
    refused(db, "DROP TABLE t", "2BP01")
    db.execute("DROP TABLE t CASCADE")
    check_nothing_is_left(db)


def test_drop_table_without_rollups(db):
    db.execute("SELECT lakets.drop_rollup('daily'); DROP TABLE t")
    check_nothing_is_left(db)


def test_drop_schema(db):
    db.execute("DROP SCHEMA public CASCADE")
    check_nothing_is_left(db)


def test_drop_chronotable_takes_all_that_was_built_on_it(db):
    db.execute(
        """SELECT lakets.create_rollup('monthly',
             'SELECT lakets.time_bucket(''1 month'', day), sum(v) FROM _rollup_daily GROUP BY 1');
           SELECT lakets.create_rollup_view('monthly'); SELECT lakets.enable_sync('t');
           DELETE FROM t WHERE v = 1; SELECT lakets.drop_chronotable('t')"""
    )
    check_nothing_is_left(db)
