"""Every call has the caller's rights: ownership to change a table, SELECT to read it."""

import pytest

from tests.timeseries.helpers import (
    ago,
    make_daily_rollup,
    make_readings,
    past_chunks,
    refreshed_sums,
    refused,
    tier,
)

OWNER, GUEST = "series_owner", "series_guest"

CHANGES = [
    "create_chronotable('plain', 'at')",
    "set_chunk_interval('t', '2 days')",
    "drop_chunks('t', '1 day')",
    "drop_chronotable('t')",
    "run_maintenance('t')",
    "tier_chunk('public.t_20240302_000000')",
    "untier_chunk('public.t_20240301_000000')",
]
READS = [
    "cardinality_stats('t')",
    "cardinality_check('t')",
    "alert_check('a', 'TABLE t')",
    "alert_deadman('a', 't', 'host', '1 day')",
]


@pytest.fixture(scope="module", autouse=True)
def table(module_db):
    module_db.execute(
        f"""CREATE ROLE {OWNER}; CREATE ROLE {GUEST};
            GRANT CREATE ON SCHEMA public TO {OWNER}, {GUEST}; SET ROLE {OWNER};
            CREATE TABLE plain (at timestamptz)"""
    )
    make_readings(module_db)
    tier(module_db, "public.t_20240301_000000")
    module_db.execute("RESET ROLE")


def owners(db):
    return db.column(
        """SELECT DISTINCT relowner::regrole::text
           FROM pg_partition_tree('t') JOIN pg_class ON oid = relid"""
    )


@pytest.mark.parametrize("call", CHANGES)
def test_change_needs_ownership(db, call):
    db.execute(f"GRANT ALL ON t, plain TO {GUEST}; SET ROLE {GUEST}")
    refused(db, f"SELECT lakets.{call}", "42501")
    db.execute(f"RESET ROLE; GRANT {OWNER} TO {GUEST}; SET ROLE {GUEST}; SELECT lakets.{call}")


@pytest.mark.parametrize("call", READS)
def test_reading_needs_select(db, call):
    db.execute(f"SET ROLE {GUEST}")
    refused(db, f"SELECT lakets.{call}", "42501")
    db.execute(f"RESET ROLE; GRANT SELECT ON t TO {GUEST}; SET ROLE {GUEST}; SELECT lakets.{call}")


def test_ingest_needs_insert(db):
    call = """SELECT lakets.ingest_batch('t', '[{"at": "2020-01-01", "host": "h"}]')"""
    db.execute(f"SET ROLE {GUEST}")
    refused(db, call, "42501")
    db.execute(f"RESET ROLE; GRANT INSERT ON t TO {GUEST}; SET ROLE {GUEST}")
    assert db.value(call) == 1


def test_metric_table_needs_create_on_the_schema(db):
    db.execute(f"SET ROLE {GUEST}")
    refused(db, "SELECT lakets.create_metric_table('m', '{a}', '{b}', '1 day', 'heap')", "42501")


def test_chunks_belong_to_the_tables_owner(db):
    db.execute("INSERT INTO t VALUES ('2020-01-01', 'h'); SELECT lakets.run_maintenance('t')")
    assert owners(db) == [OWNER]


def test_new_owner_takes_over_chunks_cache_and_mirror(db):
    db.execute(
        f"""SELECT lakets.enable_lvc('t', '{{host}}', '{{v}}'); SELECT lakets.enable_sync('t');
            ALTER TABLE t OWNER TO {GUEST}; SET ROLE {GUEST};
            INSERT INTO t VALUES ('2020-01-01', 'h'); SELECT lakets.run_maintenance('t')"""
    )
    tier(db, "public.t_20240302_000000")
    assert db.value(f"SELECT lakets.drop_chunks('t', {ago('2024-03-04 00:00')})") == 4


def test_maintenance_of_all_tables_leaves_those_of_others(db):
    db.execute(
        f"""INSERT INTO t VALUES ('2020-01-01', 'h');
            SET ROLE {GUEST}; SELECT lakets.run_maintenance(); RESET ROLE"""
    )
    assert db.value("SELECT count(*) FROM t_default") == 1


def test_row_security_holds_for_readers_and_hides_nothing_from_rewrites(db):
    db.execute(
        f"""INSERT INTO t VALUES ('2020-01-01', 'h1', 100); GRANT SELECT ON t TO {GUEST};
            ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            CREATE POLICY p ON t USING (host = 'h0');
            SET ROLE {OWNER}; SELECT lakets.run_maintenance('t')"""
    )
    tier(db, "public.t_20240302_000000")
    chunks = past_chunks(db)
    db.execute(f"SET ROLE {GUEST}")
    assert db.column("SELECT dead_key FROM lakets.alert_deadman('a', 't', 'host', '1 day')") == [
        "h0"
    ]
    assert db.column("SELECT total_rows FROM lakets.cardinality_stats('t')") == [6]
    for chunk in chunks:
        refused(db, f"TABLE {chunk}", "42501")
    db.execute("RESET ROLE")
    assert db.value("SELECT count(*) FROM t") == 13


def test_conversion_keeps_rows_that_the_owner_cannot_see(db):
    db.execute(
        f"""INSERT INTO plain VALUES ('2024-03-01');
            ALTER TABLE plain ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            SET ROLE {OWNER}; SELECT lakets.create_chronotable('plain', 'at', '1 day');
            RESET ROLE"""
    )
    assert db.column("SELECT tableoid::regclass::text FROM plain") == ["plain_20240301_000000"]


def test_owners_expressions_never_run_with_more_rights(db):
    db.execute(
        f"""SET ROLE {OWNER};
            CREATE FUNCTION modest(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
              $$BEGIN ASSERT current_user = '{OWNER}', current_user; RETURN $1; END$$;
            CREATE INDEX ON t (modest(v)); INSERT INTO t VALUES ('2020-01-01', 'h', 1);
            RESET ROLE; SELECT lakets.run_maintenance('t')"""
    )
    tier(db, "public.t_20200101_000000")


MODEST = f"""
    SET ROLE {OWNER};
    CREATE FUNCTION modest(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
      $$BEGIN ASSERT current_user = '{OWNER}', current_user; RETURN $1; END$$;
    CREATE DOMAIN checked AS int CHECK (public.modest(VALUE) > 0)"""
CHECKED_WHEN_PARSED = "cardinality('{1}'::checked[]) > 0"


def test_owners_constants_are_never_parsed_with_more_rights(db):
    db.execute(
        f"""{MODEST};
            CREATE INDEX ON plain (at) WHERE {CHECKED_WHEN_PARSED};
            CREATE POLICY p ON plain USING ({CHECKED_WHEN_PARSED});
            CREATE RULE r AS ON DELETE TO plain WHERE {CHECKED_WHEN_PARSED} DO INSTEAD NOTHING;
            CREATE STATISTICS s ON ({CHECKED_WHEN_PARSED} AND at IS NULL) FROM plain;
            CREATE TRIGGER g BEFORE UPDATE ON plain FOR EACH ROW WHEN ({CHECKED_WHEN_PARSED})
              EXECUTE FUNCTION suppress_redundant_updates_trigger();
            SELECT lakets.create_chronotable('plain', 'at', '1 day');
            INSERT INTO plain VALUES ('2020-01-01'); SELECT lakets.run_maintenance('plain')"""
    )
    assert past_chunks(db, "plain") == ["public.plain_20200101_000000"]


def test_drain_builds_every_index_for_an_owner_who_cannot_create(db):
    db.execute(
        f"""{MODEST}; CREATE INDEX ON t (v) WHERE {CHECKED_WHEN_PARSED};
            INSERT INTO t VALUES ('2020-01-01', 'h'); RESET ROLE;
            REVOKE CREATE ON SCHEMA public FROM {OWNER}; SELECT lakets.run_maintenance('t')"""
    )
    assert db.value("SELECT count(*) FROM pg_indexes WHERE tablename = 't_20200101_000000'") == 3


def test_cache_is_never_planned_with_more_rights(db):
    db.execute(
        f"""{MODEST}; SELECT lakets.enable_lvc('t', '{{host}}', '{{v}}');
            CREATE STATISTICS s ON (v + modest(1)) FROM _lvc_t"""
    )
    latest = "SELECT v FROM lakets.latest_values('t') AS (host text, v int, at timestamptz)"
    assert db.column(latest) == [11, 10]


def test_converted_statistics_keep_their_owner(db):
    db.execute(
        f"""SET ROLE {OWNER}; ALTER TABLE plain ADD v int; CREATE STATISTICS s ON at, v FROM plain;
            SELECT lakets.create_chronotable('plain', 'at'); DROP STATISTICS s"""
    )


def test_superusers_default_privileges_do_not_open_a_rollup(db):
    db.execute(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {GUEST}; SET ROLE {OWNER}")
    rollup = make_daily_rollup(db)
    db.execute(f"SELECT lakets.create_rollup_view('daily'); SET ROLE {GUEST}")
    for relation in ["_rollup_daily", "_rollup_rt_daily", f"lakets_internal.rollup_query_{rollup}"]:
        refused(db, f"TABLE {relation}", "42501")


def test_new_owner_takes_over_a_rollup(db):
    db.execute(f"SET ROLE {OWNER}")
    make_daily_rollup(db)
    db.execute(
        f"""SELECT lakets.create_rollup_view('daily'); SELECT lakets.enable_sync('daily');
            RESET ROLE; ALTER TABLE t OWNER TO {GUEST}; ALTER TABLE _rollup_daily OWNER TO {GUEST};
            SET ROLE {GUEST}; SELECT lakets.disable_rollup_invalidation('daily')"""
    )
    assert db.column("SELECT v FROM _rollup_rt_daily ORDER BY day") == [6, 22, 38]
    assert refreshed_sums(db) == [6, 22, 38]
    db.execute("SELECT lakets.run_maintenance()")


@pytest.mark.parametrize(
    "width", ["### 1", "make_interval(hours => cardinality('{1}'::checked[]))"]
)
def test_width_of_a_rollup_is_computed_as_its_maker(db, width):
    db.execute(
        f"""{MODEST};
            CREATE FUNCTION hours(int) RETURNS interval IMMUTABLE LANGUAGE sql
              RETURN make_interval(hours => public.modest($1));
            CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = hours);
            SELECT lakets.create_rollup(
              'r', $$SELECT lakets.time_bucket({width}, at), count(*) FROM t GROUP BY 1$$)"""
    )
    assert db.value("SELECT bucket_interval::text FROM lakets.show_rollups()") == "01:00:00"


def test_drain_is_never_planned_with_more_rights(db):
    db.execute(
        f"""{MODEST}; CREATE STATISTICS s ON (v + modest(1)) FROM t_default;
            INSERT INTO t VALUES ('2020-01-01', 'h'); SELECT lakets.run_maintenance('t')"""
    )
    assert db.value("SELECT count(*) FROM t_20200101_000000") == 1


def test_readers_broken_rollup_does_not_hold_up_retention(db):
    db.execute(
        f"""GRANT SELECT ON t TO {GUEST}; SET ROLE {GUEST};
            SELECT lakets.create_rollup('theirs', 'SELECT at, v FROM t');
            RESET ROLE; REVOKE SELECT ON t FROM {GUEST}"""
    )
    rows = db.value("SELECT count(*) FROM t")
    db.execute("SELECT lakets.drop_chunks('t', '0')")
    assert db.value("SELECT count(*) FROM t") < rows
    assert db.value("SELECT count(*) FROM _rollup_theirs") == rows
