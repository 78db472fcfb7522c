"""Rules for every object of the extension, so that one added later cannot forget them.

Each list names the exceptions. Add to it only with a reason.
"""

import pytest

from tests.support.metastore import acting_as
from tests.support.twin import assert_fails
from tools.client import Failure, quote

DENIED = "42501"


def members(catalog):
    return f"""(SELECT o.* FROM {catalog} o JOIN pg_depend d ON d.objid = o.oid AND deptype = 'e'
                WHERE d.classid = '{catalog}'::regclass
                  AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'tarn'))"""


FUNCTIONS, RELATIONS = members("pg_proc"), members("pg_class")
IS_OPEN = "has_function_privilege('public', f.oid, 'EXECUTE')"
IS_PINNED = "coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false)"


@pytest.fixture(scope="module")
def db(module_twin):
    with module_twin.server.connect(module_twin.database) as client:
        yield client


def functions_where(db, condition):
    return set(db.column(f"SELECT proname FROM {FUNCTIONS} f WHERE {condition}"))


def test_security_definers_are_pinned_and_closed(db):
    assert functions_where(db, "prosecdef")
    assert not functions_where(db, f"prosecdef AND ({IS_OPEN} OR NOT {IS_PINNED})")


def test_open_functions_with_a_body_of_text_are_pinned(db):
    """A session compiles a body once, under the search_path of its first caller."""
    has_text = "prosqlbody IS NULL AND prolang NOT IN (12, 13)"  # internal and C
    # These run the caller's triggers and policies, and Tarn itself never calls them.
    need_the_callers_path = {"ingest_batch", "ingest_prometheus", "alert_deadman", "table_at"}
    unpinned = functions_where(db, f"{IS_OPEN} AND {has_text} AND NOT {IS_PINNED}")
    assert unpinned == need_the_callers_path


def test_internal_functions_are_closed(db):
    is_internal = r"pronamespace::regnamespace::text LIKE '%\_internal'"
    # Triggers, views and aggregates call them as the user. None takes on more rights.
    opened = """utc end_of_bucket just_before keep_first keep_last kept_value mark_rollup
        mark_mirror never buckets_of dirty_buckets find_chronotable find_rollup rollup_order require
        fitted free_name columns_of text_columns type_of_column list_sql json_rows"""
    assert functions_where(db, f"{IS_OPEN} AND {is_internal}") == set(opened.split())
    acts_as_anybody = "prosrc IN ('tarn_run_as', 'tarn_rows_as')"
    assert functions_where(db, acts_as_anybody)
    assert not functions_where(db, f"{IS_OPEN} AND {acts_as_anybody}")


def test_public_changes_one_column_only(db):
    assert db.rows(
        f"""SELECT relname, attname, privilege_type
            FROM {RELATIONS} r, LATERAL (
              SELECT NULL, relacl UNION ALL
              SELECT attname, attacl FROM pg_attribute WHERE attrelid = r.oid) acl (attname, items),
              aclexplode(items)
            WHERE grantee <> relowner AND privilege_type <> 'SELECT'"""
    ) == [("pga_snapshot", "is_visible", "UPDATE")]
    creatable = "has_schema_privilege('public', oid, 'CREATE')"
    assert db.column(f"SELECT nspname FROM pg_namespace WHERE {creatable}") == []


def test_public_reads_only_what_holds_no_rows_of_users(db):
    names_and_counts = """pga_snapshot pga_snapshot_changes pga_proxy_table pga_schema pga_uri
        pga_storage pga_folder pga_table pga_column pga_partition_info pga_partition_column
        tarn_table _version _chronotable_registry _chunk_metadata _rollup_registry
        _rollup_invalidation_log _policy_registry _lvc_registry chronotable chunk rollup mirror
        mirror_log cache filled_chunk"""
    always_empty = "backup tarn_iceberg_backup"
    assert set(
        db.column(
            f"""SELECT relname FROM {RELATIONS} r WHERE relkind = 'r' AND NOT relrowsecurity
                AND has_any_column_privilege('public', oid, 'SELECT')"""
        )
    ) == set(f"{names_and_counts} {always_empty}".split())


def test_default_privileges_of_the_installer_do_not_reach_the_extension(server, db, role):
    privileges = f"""SELECT relname, relacl::text FROM {RELATIONS} r UNION ALL
                     SELECT proname, proacl::text FROM {FUNCTIONS} f UNION ALL
                     SELECT nspname, nspacl::text FROM {members("pg_namespace")} n ORDER BY 1, 2"""
    defaults = (
        "SELECT defaclobjtype, (aclexplode(defaclacl)).* FROM pg_default_acl ORDER BY 1, 3, 4"
    )
    server.copy_database("generous", "template0")
    with server.connect("generous") as client:
        for kind in ("TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"):
            client.execute(
                f"""ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO {role} WITH GRANT OPTION;
                    ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO PUBLIC"""
            )
        before = client.rows(defaults)
        client.execute("CREATE EXTENSION tarn")
        assert client.rows(privileges) == db.rows(privileges)
        assert client.rows(defaults) == before

        client.execute(
            f"""CREATE ROLE {role}_admin; SET tarn.admin_role = {role}_admin;
                CREATE TABLE shape (a int); SET ROLE {role}_admin;
                SELECT metastore.add_table('t', 'default', 'public.shape'); SET ROLE {role}"""
        )
        assert_fails(client, "TABLE main.t", DENIED)
    server.drop_database("generous")


def test_role_that_writes_all_data_writes_none_of_tarns_tables(db, role):
    db.execute(f"GRANT pg_write_all_data TO {role}")
    tables = db.rows(
        f"""SELECT r.oid::regclass::text, quote_ident(attname) FROM {RELATIONS} r
            JOIN pg_attribute ON attrelid = r.oid AND attnum = 1 WHERE relkind = 'r'"""
    )
    assert len(tables) > 50
    with acting_as(db, role):
        for table, column in tables:
            assert_fails(db, f"DELETE FROM {table}", DENIED)
            assert_fails(db, f"UPDATE {table} SET {column} = NULL", DENIED)
            assert_fails(db, f"INSERT INTO {table} SELECT WHERE false", DENIED)


# Functions that take a table, and tell a stranger no more than pg_catalog does.
DESCRIBING = """is_published sort_key node_find node_describe show_chunks show_tiering_policy
    show_retention_policy show_tiering_status"""
FILLERS = {
    "text[]": "'{id}'",
    "interval": "'1 day'",
    "bigint": "0",
    "boolean": "false",
    "timestamp with time zone": "now()",
    "regrole": "'postgres'",
    "jsonb": "'[{}]'",
    "double precision": "1",
    "bytea": "''",
}
FILLERS_BY_NAME = {
    "privilege": "'select'",
    "p_time_column": "'time'",
    "p_group_by": "'id'",
    "tag": "'A.b'",
}


def test_every_function_that_takes_a_table_refuses_a_stranger(db, role):
    db.execute(
        """CREATE TABLE main.t (id text) USING lake; INSERT INTO main.t VALUES ('x');
           CREATE TABLE series (time timestamptz, id text, metric_name text, labels jsonb,
                                value float8);
           SELECT lakets.create_chronotable('series', 'time');
           SELECT lakets.enable_lvc('series', '{id}', '{}')"""
    )
    table_id = db.value("SELECT rtrim(path, '/') FROM axe_catalog.tarn_table")
    newest = db.value("SELECT max(snapshot_id) FROM metastore.snapshots")
    tables = {"p_table_name": "'series'", "table_id": quote(table_id)}
    tables |= dict.fromkeys(("t", "tbl", "table_name"), "'main.t'")

    def argument(name, kind):
        if kind == "anyelement":
            return "NULL::main.t"
        if name.endswith("snapshot"):
            return f"{'now()' if kind.startswith('time') else newest}::{kind}"
        return (
            f"{tables.get(name) or FILLERS_BY_NAME.get(name) or FILLERS.get(kind, "'x'")}::{kind}"
        )

    functions = db.rows(
        f"""SELECT pronamespace::regnamespace::text, proname, proargnames,
                   (proargtypes::regtype[]::text[])[0:pronargs - pronargdefaults - 1],
                   proargtypes[0]::regtype::text
            FROM {FUNCTIONS} f WHERE {IS_OPEN} AND proargnames[1] = ANY (%s)
              AND pronamespace <> 'lakets_internal'::regnamespace
              AND proname <> 'create_metric_table'""",
        list(tables),
    )
    assert len(functions) > 80
    answered = {}
    with acting_as(db, role):
        for schema, name, names, kinds, first_kind in functions:
            arguments = ", ".join(map(argument, names, kinds or [first_kind]))
            outcome = db.attempt(f"SELECT {schema}.{name}({arguments})")
            if not isinstance(outcome, Failure):
                answered[name] = None
            elif outcome.sqlstate != DENIED:
                answered[name] = outcome.message
    assert answered == dict.fromkeys(DESCRIBING.split())


def test_select_on_a_table_is_not_enough_without_usage_on_its_schema(db, role):
    db.execute(
        f"""CREATE SCHEMA shut; CREATE TABLE shut.cold (a int) USING lake;
            CREATE TABLE shut.t (at timestamptz, a int); INSERT INTO shut.t VALUES (now(), 1);
            SELECT lakets.create_chronotable('t', 'at', p_schema_name => 'shut');
            SELECT lakets.enable_lvc('t', '{{a}}', '{{}}', 'shut');
            GRANT SELECT ON shut.t, shut.cold TO {role}"""
    )
    cold = db.value("SELECT 'shut.cold'::regclass::oid")
    calls = (
        "SELECT * FROM lakets.latest_values('t', 'shut') AS (a int, at timestamptz)",
        f"SELECT * FROM metastore.files({cold}::regclass)",
    )
    with acting_as(db, role):
        for sql in calls:
            assert_fails(db, sql, DENIED)
    db.execute(f"GRANT USAGE ON SCHEMA shut TO {role}")
    with acting_as(db, role):
        assert [len(db.rows(sql)) for sql in calls] == [1, 0]
