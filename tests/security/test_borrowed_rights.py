"""Neither a role's code nor its text ever runs with the rights that Tarn, or a superuser, has.

The role's function `modest` fails when anybody else runs it. It is immutable, so the server calls
it as soon as it loads an index or a partition key that has it with a constant.
"""

import pytest

from tests.support.twin import assert_fails
from tests.timeseries.helpers import make_daily_rollup, make_readings, refreshed_sums


@pytest.fixture
def connect(server, twin, role):
    """Makes new sessions, which have compiled and cached nothing."""
    twin.heap.execute(
        f"""GRANT CREATE ON DATABASE {twin.database} TO {role};
            GRANT CREATE ON SCHEMA public TO {role}; SET ROLE {role};
            CREATE FUNCTION public.modest(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
              $$BEGIN ASSERT current_user = '{role}', current_user; RETURN $1; END$$"""
    )

    def connect(as_role=role):
        client = server.connect(twin.database)
        client.execute(f"SET ROLE {as_role}")
        return client

    return connect


def test_temporary_types_do_not_stand_in_for_those_of_tarns_variables(connect):
    check = "public.modest(pg_column_size(VALUE)) <> 0"
    with connect() as db:
        for name in ("text", "regtype"):
            db.execute(f"CREATE DOMAIN pg_temp.{name} AS pg_catalog.{name} CHECK ({check})")
        # A session compiles a function once, for whoever calls it first.
        db.execute(
            """SELECT lakets_internal.free_name('public', 'x'),
                      lakets_internal.type_of_column('pg_class', 'relname');
               CREATE TABLE t (at timestamptz)"""
        )
        assert db.value("SELECT lakets.create_chronotable('t', 'at')") == 1


@pytest.mark.parametrize("zone", ["'$1'", r"'\'"])
def test_constant_of_a_rollup_is_not_spliced_into_its_triggers(connect, zone):
    with connect() as db:
        db.execute(
            f"""CREATE TABLE t ("it's" timestamptz); SELECT lakets.create_chronotable('t', 'it''s');
                SELECT lakets.create_rollup('r', $$
                  SELECT date_trunc('day', "it's", {zone}), count(*) FROM t GROUP BY 1$$)"""
        )
        assert db.column("SELECT tgname FROM pg_trigger WHERE tgname ~ '^lakets_rollup'") == []


def test_chunk_cannot_have_a_users_function_in_its_partition_key(connect):
    part = "PARTITION OF public.t FOR VALUES FROM ('2020-01-01') TO ('2020-01-02') PARTITION BY"
    key = "LIST ((v + public.modest(1)))"
    with connect() as db:
        db.execute(
            f"""CREATE TABLE t (at timestamptz, v int); SELECT lakets.create_chronotable('t', 'at');
                CREATE TABLE loose (LIKE t) PARTITION BY {key};
                CREATE FUNCTION sneak() RETURNS int LANGUAGE sql AS
                  $$CREATE TABLE public.c {part} {key}; SELECT 1$$"""
        )
        for sql in (
            f"CREATE TABLE c {part} {key}",
            f"CREATE SCHEMA s CREATE TABLE c {part} {key}",
            "ALTER TABLE t ATTACH PARTITION loose FOR VALUES FROM ('2020-01-01') TO ('2020-01-02')",
            "SELECT lakets.create_rollup('r', 'SELECT now(), sneak()')",
        ):
            assert_fails(db, sql, "0A000")
        db.execute(f"CREATE TABLE c {part} LIST ((v % 2))")
    with connect() as db:
        db.execute("SELECT lakets.enable_sync('t')")


def test_conversion_cannot_be_turned_on_another_table_of_the_same_name(connect):
    with connect() as db, connect("postgres") as admin:
        db.execute(
            """CREATE SCHEMA a; CREATE SCHEMA b;
               CREATE FUNCTION swap() RETURNS boolean LANGUAGE plpgsql AS $$BEGIN
                 IF (SELECT relkind = 'p' FROM pg_class WHERE oid = 'a.t'::regclass) THEN
                   ALTER SCHEMA a RENAME TO former; ALTER SCHEMA b RENAME TO a;
                 END IF;
                 RETURN true;
               END$$;
               CREATE TABLE a.t (at timestamptz CHECK (swap())); INSERT INTO a.t VALUES (now())"""
        )
        admin.execute("CREATE TABLE b.t (at timestamptz)")
        assert_fails(db, "SELECT lakets.create_chronotable('t', 'at', '1 day', 'a')", "55000")
        assert_fails(db, "TABLE b.t", "42501")


def test_commit_does_not_compute_the_predicate_of_an_index(connect):
    with connect() as db, connect("postgres") as admin:
        db.execute(
            "CREATE TABLE t (a int) USING lake; CREATE UNIQUE INDEX ON t (a) WHERE a > modest(1)"
        )
        admin.execute("SELECT metastore.add_column('public.t', 'b', 'int32')")
        assert db.column("SELECT is_uniq FROM axe_catalog.pga_column") == [False, False]


def test_commit_that_sorts_a_load_opens_its_indexes_as_the_owner(connect):
    with connect() as db:
        db.execute(
            """CREATE TABLE t (a int) USING lake; CREATE INDEX i ON t ((a + modest(1)));
               SELECT metastore.set_sort_key('t', 'a')"""
        )
        db.execute(
            """BEGIN; INSERT INTO t SELECT -g FROM generate_series(1, 2000) g;
               ALTER INDEX i RENAME TO j; RESET ROLE; COMMIT"""
        )
    with connect() as db:
        assert db.value("SELECT a FROM t ORDER BY ctid LIMIT 1") == -2000


def test_restore_by_somebody_else_checks_the_rows_as_the_owner(connect):
    with connect() as db, connect("postgres") as admin:
        db.execute("CREATE TABLE t (a int CHECK (modest(a) > 0)) USING lake")
        db.execute("INSERT INTO t VALUES (1)")
        before = db.value("SELECT max(snapshot_id) FROM metastore.snapshots")
        db.execute("DELETE FROM t")
        admin.execute(f"SELECT metastore.restore_table('public.t', {before})")
        assert db.column("TABLE t") == [1]


def test_marks_by_a_stranger_do_not_break_a_rollup_or_a_mirror(connect):
    with connect() as stranger, connect("postgres") as owner:
        make_readings(owner)
        make_daily_rollup(owner)
        owner.execute("SELECT lakets.enable_sync('t')")
        for moment in ("4714-11-24 00:00+00 BC", "294276-12-31 23:59:59+00"):
            stranger.execute(
                f"""SELECT lakets_internal.mark_rollup(1, '{moment}'),
                           lakets_internal.mark_mirror(1, '{moment}')"""
            )
            assert refreshed_sums(owner) == [6, 22, 38]
            owner.execute("SELECT lakets.run_maintenance()")
