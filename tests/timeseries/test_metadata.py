"""The seven metadata tables: their columns, what fills them, and who may edit them."""

import pytest

from tests.timeseries.helpers import (
    DAILY,
    make_daily_rollup,
    make_readings,
    past_chunks,
    printed,
    refreshed_sums,
    refused,
    tier,
)

COLUMNS = {
    "_version": "version text, installed_at timestamptz, modules _text",
    "_chronotable_registry": """
        id int4, schema_name text, table_name text, time_column text, chunk_interval interval,
        space_column text, space_partitions int4, tiering_enabled bool, retention_interval interval,
        shadow_table_name text, sync_enabled bool, last_synced_lsn int8, created_at timestamptz""",
    "_chunk_metadata": """
        id int4, chronotable_id int4, chunk_name text, range_start timestamptz,
        range_end timestamptz, status text, row_count int8, size_bytes int8, tiered_at timestamptz,
        last_write_lsn pg_lsn, last_modified_at timestamptz, created_at timestamptz""",
    "_rollup_registry": """
        id int4, name text, source_chronotable_id int4, rollup_table text, realtime_view text,
        bucket_interval interval, refresh_lag interval, watermark timestamptz, query_text text,
        last_refreshed_at timestamptz, bucket_column text, source_time_column text,
        predicate_injection bool, depends_on _int4, sync_enabled bool, shadow_table_name text,
        created_at timestamptz""",
    "_rollup_invalidation_log": """
        id int4, rollup_id int4, bucket_start timestamptz, invalidated_at timestamptz""",
    "_policy_registry": """
        id int4, chronotable_id int4, policy_type text, config jsonb, enabled bool,
        last_run_at timestamptz, created_at timestamptz""",
    "_lvc_registry": """
        id int4, chronotable_id int4, cache_table_name text, key_columns _text, value_columns _text,
        enabled bool, created_at timestamptz""",
}
FIRST = "public.t_20240301_000000"
MAINTAIN = "SELECT lakets.run_maintenance('t')"


@pytest.fixture(scope="module", autouse=True)
def table(module_db):
    make_readings(module_db)


def row(db, table, condition="true", without=()):
    """A table's one row as JSON, less its id and time of creation."""
    left_out = "{" + ",".join(("id", "created_at", *without)) + "}"
    return db.value(
        f"SELECT to_jsonb(r) - '{left_out}'::text[] FROM lakets.{table} r WHERE {condition}"
    )


def now(db):
    return db.value("SELECT to_jsonb(now())")


@pytest.mark.parametrize("name", COLUMNS)
def test_heap_table_has_exactly_its_columns(db, name):
    assert db.rows(
        f"""SELECT amname, string_agg(attname || ' ' || typname, ', ' ORDER BY attnum)
            FROM pg_class c JOIN pg_am a ON a.oid = relam JOIN pg_attribute ON attrelid = c.oid
            JOIN pg_type t ON t.oid = atttypid
            WHERE c.oid = 'lakets.{name}'::regclass AND attnum > 0 GROUP BY 1"""
    ) == [("heap", " ".join(COLUMNS[name].split()))]


@pytest.mark.parametrize("name", COLUMNS)
def test_all_may_read_and_none_may_write(db, role, name):
    db.execute(f"SET ROLE {role}; TABLE lakets.{name}")
    writes = "INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER"
    assert not db.value("SELECT has_table_privilege(%s, %s)", f"lakets.{name}", writes)


def test_version(db):
    ((version, modules),) = db.rows("SELECT version, modules FROM lakets._version")
    installed = db.value("SELECT extversion FROM pg_extension WHERE extname = 'tarn'")
    assert version.split(".") == [*installed.split("."), "0"][:3]
    assert {"chronotable", "rollup", "tiering"} <= set(modules)
    refused(db, "CREATE EXTENSION tarn", "42710")
    refused(db, "ALTER EXTENSION tarn UPDATE TO '0.0'", "22023")


def test_chronotable_row_follows_policies_and_mirror(db):
    plain = {
        "schema_name": "public",
        "table_name": "t",
        "time_column": "at",
        "chunk_interval": "1 day",
        "space_column": None,
        "space_partitions": 1,
        "tiering_enabled": False,
        "retention_interval": None,
        "shadow_table_name": None,
        "sync_enabled": False,
    }
    assert row(db, "_chronotable_registry") == plain | {"last_synced_lsn": None}
    db.execute(
        """SELECT lakets.add_tiered_retention_policy('t', '7 days', '90 days');
           SELECT lakets.enable_sync('t')"""
    )
    assert row(db, "_chronotable_registry", without=["last_synced_lsn"]) == plain | {
        "tiering_enabled": True,
        "retention_interval": "90 days",
        "shadow_table_name": "_shadow_t",
        "sync_enabled": True,
    }
    db.execute("SELECT lakets.remove_retention_policy('t'); SELECT lakets.disable_sync('t')")
    assert row(db, "_chronotable_registry", without=["last_synced_lsn"]) == plain


def test_chunk_row_follows_its_rewrites(db):
    def figures():
        return db.rows(
            """SELECT status, row_count, size_bytes, tiered_at = now() FROM lakets._chunk_metadata
               WHERE chunk_name = %s""",
            FIRST,
        )

    def heap_size():
        return db.value("SELECT pg_total_relation_size(%s)", FIRST)

    assert figures() == [("active", 4, heap_size(), None)]
    db.execute("DELETE FROM t WHERE v = 0")
    tier(db, FIRST)
    parquet = db.value(f"SELECT sum(file_size_bytes) FROM metastore.files('{FIRST}'::regclass)")
    assert figures() == [("tiered", 3, parquet, True)]
    db.execute(f"DELETE FROM t WHERE v = 1; SELECT lakets.untier_chunk('{FIRST}')")
    assert figures() == [("active", 2, heap_size(), None)]


def test_maintenance_and_not_the_writer_stamps_a_chunk(twin):
    db = twin.heap
    db.execute("RESET search_path")
    make_readings(db)
    db.execute(MAINTAIN)
    versions = "SELECT xmin::text, xmax::text FROM lakets._chunk_metadata ORDER BY id"
    before = db.rows(versions)
    ((position, moment),) = printed(
        db, "UPDATE t SET v = -1 WHERE v = 0 RETURNING pg_current_wal_insert_lsn(), now()"
    )
    assert db.rows(versions) == before
    db.execute(MAINTAIN)
    assert db.rows(
        f"""SELECT last_write_lsn >= '{position}', last_modified_at >= '{moment}'
            FROM lakets._chunk_metadata WHERE chunk_name = '{FIRST}'"""
    ) == [(True, True)]


def test_rollup_row_and_its_log(db):
    rollup = make_daily_rollup(db)
    assert row(db, "_rollup_registry", f"id = {rollup} AND created_at = now()") == {
        "name": "daily",
        "source_chronotable_id": db.value("SELECT id FROM lakets._chronotable_registry"),
        "rollup_table": "_rollup_daily",
        "realtime_view": None,
        "bucket_interval": "1 day",
        "refresh_lag": "01:00:00",
        "watermark": "2024-03-03T00:00:00+00:00",
        "query_text": DAILY,
        "last_refreshed_at": now(db),
        "bucket_column": "day",
        "source_time_column": "at",
        "predicate_injection": True,
        "depends_on": [],
        "sync_enabled": False,
        "shadow_table_name": None,
    }
    assert printed(db, "SELECT lakets._rollup_watermark('daily')") == [("2024-03-03 00:00:00+00",)]
    db.execute("UPDATE t SET v = 0 WHERE v = 5; DELETE FROM t WHERE v = 6")
    assert row(db, "_rollup_invalidation_log") == {
        "rollup_id": rollup,
        "bucket_start": "2024-03-02T00:00:00+00:00",
        "invalidated_at": now(db),
    }


def test_hand_made_log_row_counts_and_ids_cycle(db):
    rollup = make_daily_rollup(db)
    db.execute(
        f"""UPDATE _rollup_daily SET v = 0;
            SELECT setval(pg_get_serial_sequence('lakets._rollup_invalidation_log', 'id'),
                          {2**31 - 1});
            INSERT INTO lakets._rollup_invalidation_log (rollup_id, bucket_start)
            VALUES ({rollup}, '2024-03-02')"""
    )
    assert refreshed_sums(db) == [0, 22, 0]


@pytest.mark.parametrize(
    ("kind", "arguments", "config"),
    [
        ("tiering", "'7 days'", {"after": "7 days"}),
        ("retention", "'1 year'", {"drop_after": "1 year"}),
        ("tiered_retention", "'1 day', '2 days'", {"tier_after": "1 day", "drop_after": "2 days"}),
    ],
)
def test_policy_row(db, kind, arguments, config):
    db.set("IntervalStyle", "iso_8601")
    policy = db.value(f"SELECT lakets.add_{kind}_policy('t', {arguments})")
    assert row(db, "_policy_registry", f"id = {policy}", ["chronotable_id"]) == {
        "policy_type": kind,
        "config": config,
        "enabled": True,
        "last_run_at": None,
    }


def test_cache_row(db):
    db.execute("SELECT lakets.enable_lvc('t', '{host}', '{v}')")
    assert row(db, "_lvc_registry", without=["chronotable_id"]) == {
        "cache_table_name": "_lvc_t",
        "key_columns": ["host"],
        "value_columns": ["v"],
        "enabled": True,
    }


def test_grantee_edits_the_chunk_interval(db, role):
    db.execute(
        f"""GRANT UPDATE ON lakets._chronotable_registry TO {role}; SET ROLE {role};
            UPDATE lakets._chronotable_registry SET chunk_interval = '1 month'; RESET ROLE;
            INSERT INTO t VALUES ('2020-02-20', 'h'); {MAINTAIN}"""
    )
    assert (
        past_chunks(db, columns="range_start::date, range_end::date")[0]
        == "2020-02-01 | 2020-03-01"
    )


def test_edited_policy_applies_at_the_next_pass(db):
    def after(change):
        db.execute(f"UPDATE lakets._policy_registry SET {change}; {MAINTAIN}")
        enabled = db.value("SELECT tiering_enabled FROM lakets._chronotable_registry")
        return enabled, set(past_chunks(db, columns="status"))

    db.execute("SELECT lakets.add_tiering_policy('t', '100 years')")
    assert after("enabled = true") == (True, {"active"})
    assert after("""enabled = false, config = '{"after": "30 days"}'""") == (False, {"active"})
    assert after("enabled = true") == (True, {"tiered"})


def test_edited_dependencies_order_the_refresh(db):
    a, b = make_daily_rollup(db, "a"), make_daily_rollup(db, "b")
    edit = "UPDATE lakets._rollup_registry SET depends_on = '{{{}}}' WHERE id = {}"
    db.execute(edit.format(b, a))
    assert db.column("SELECT rollup_name FROM lakets.refresh_rollup_cascade('a')") == ["b", "a"]
    for upstream in (a, b, b + 1):
        refused(db, edit.format(upstream, b), None)
