"""chunk_health, lakets_metrics and query_stats."""

import pytest

from tests.support.servers import TEMPLATE, running_server
from tests.timeseries.helpers import make_daily_rollup, make_readings, printed, tier


@pytest.fixture
def _table(db):
    """A dropped, a tiered and an active chunk in the past, and five around now."""
    make_readings(db)
    db.execute("DROP TABLE t_20240301_000000")
    tier(db, "public.t_20240302_000000")


def metrics(db):
    rows = printed(db, "SELECT metric_name, labels, metric_value FROM lakets.lakets_metrics()")
    found = {(name, labels): float(value) for name, labels, value in rows}
    assert len(found) == len(rows)
    return found


@pytest.mark.usefixtures("_table")
def test_chunk_health(db):
    db.execute("SELECT lakets.create_metric_table('z', '{a}', '{b}', '1 day', 'heap')")
    assert printed(
        db,
        """SELECT chronotable, total_chunks, active_chunks, tiered_chunks, dropped_chunks,
                  nullif(oldest_active, current_date - 1), newest_active - current_date
           FROM lakets.chunk_health()""",
    ) == [
        ("heap.z", "5", "5", "0", "0", None, "4 days"),
        ("public.t", "8", "6", "1", "1", "2024-03-03 00:00:00+00", "4 days"),
    ]


def test_metrics_without_tables(db):
    assert metrics(db)["lakets_chronotables_total", "{}"] == 0
    assert db.rows("SELECT * FROM lakets.chunk_health()") == []


@pytest.mark.usefixtures("_table")
def test_metrics(db):
    make_daily_rollup(db)
    db.execute(
        """SELECT lakets.add_tiering_policy('t', '30 days');
           SELECT lakets.add_retention_policy('t', '100 years');
           UPDATE lakets._policy_registry SET enabled = false WHERE policy_type = 'retention';
           INSERT INTO t VALUES ('2020-01-01 01:00', 'a'), ('2020-01-01 02:00', 'a'),
                                ('2020-01-02', 'a');
           INSERT INTO lakets._rollup_invalidation_log (rollup_id, bucket_start)
           SELECT id, '2020-01-01' FROM lakets._rollup_registry;
           UPDATE lakets._rollup_registry SET last_refreshed_at = now() - interval '90 seconds'"""
    )
    found = metrics(db)
    assert found.pop(("lakets_database_size_bytes", "{}")) > 0
    table, rollup = '{"table": "public.t"}', '{"rollup": "daily"}'
    lag = db.value("SELECT extract(epoch FROM now() - '2024-03-03')::float8")
    assert found == {
        ("lakets_chronotables_total", "{}"): 1,
        ("lakets_chunks_total", '{"status": "active"}'): 6,
        ("lakets_chunks_total", '{"status": "tiered"}'): 1,
        ("lakets_chunks_total", '{"status": "dropped"}'): 1,
        ("lakets_policies_total", '{"type": "tiering"}'): 1,
        ("lakets_estimated_rows", table): 11,
        ("lakets_sync_enabled", table): 0,
        ("lakets_tiering_pending_chunks", table): 1,
        ("lakets_tiering_tiered_chunks_total", table): 1,
        ("lakets_tiering_caught_up", table): 0,
        ("lakets_default_partition_rows", table): 3,
        ("lakets_rollup_watermark_lag_seconds", rollup): lag,
        ("lakets_rollup_refresh_lag_seconds", rollup): 90,
        ("lakets_rollup_invalidation_log_depth", rollup): 2,
    }


@pytest.mark.usefixtures("_table")
def test_monitoring_needs_no_rights_on_the_tables(db, role):
    db.execute(f"SET ROLE {role}")
    assert metrics(db)["lakets_chronotables_total", "{}"] == 1
    assert db.column("SELECT chronotable FROM lakets.chunk_health()") == ["public.t"]


def test_query_stats_is_empty_unless_the_library_is_loaded(db):
    assert db.rows("SELECT * FROM lakets.query_stats()") == []
    db.execute("CREATE EXTENSION pg_stat_statements")
    assert db.rows("SELECT * FROM lakets.query_stats()") == []


def test_query_stats():
    query = f"SELECT lakets.locf(n), {'n, ' * 80}n FROM unnest(ARRAY[pi(), pi()]) n"
    libraries = "tarn,pg_stat_statements"
    with running_server(shared_preload_libraries=libraries) as own, own.connect(TEMPLATE) as db:
        db.execute("CREATE SCHEMA elsewhere; CREATE EXTENSION pg_stat_statements SCHEMA elsewhere")
        db.execute("SELECT elsewhere.pg_stat_statements_reset()")
        for sql in (query, query, query, "SELECT pi()", "SELECT now() AS time_bucket"):
            db.execute(sql)
        rows = db.rows("SELECT * FROM lakets.query_stats()")
        assert {row[0]: (row[1], row[4]) for row in rows} == {
            query[:200]: (3, 6),
            "SELECT now() AS time_bucket": (1, 1),
        }
        assert rows[0][2] >= rows[1][2]
        assert len(db.rows("SELECT * FROM lakets.query_stats(1)")) == 1
