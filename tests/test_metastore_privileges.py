"""Who may call the metastore's functions, and what mgrant and mrevoke give and take."""

import pytest

from tests.support.faulty_proxy import closed_port
from tests.support.metastore import acting_as, call
from tests.support.places import LocalPlace
from tests.support.twin import assert_fails

DENIED = "42501"


@pytest.fixture(autouse=True)
def table(store):
    store.create("t", "id bigint")
    store.put("a.parquet", {"id": [1]})


@pytest.fixture
def colleague(store, role):
    store.lake.execute(f"CREATE ROLE {role}_colleague")
    return f"{role}_colleague"


@pytest.fixture
def admin_calls(store):
    spare = LocalPlace(store.twin.server)
    with closed_port() as port:
        yield calls_in_order(store, spare, f"127.0.0.1:{port}")


def calls_in_order(store, spare, endpoint):
    return [
        call("init"),
        call("define_catalog_connection", "", "", "", "", ""),
        call("add_storage", "spare", spare.uri, f"{spare.uri}scratch/"),
        call("claim_storage", "spare"),
        call("add_folder", "drop", "spare", "in"),
        call("add_schema", "shop"),
        call("add_table", "own", "spare", f"{store.place.uri}in/a.parquet"),
        call("add_column", "t", "n", "int32"),
        call("rename_column", "t", "n", "m"),
        call("change_column_type", "t", "m", "int64"),
        call("delete_column", "t", "m"),
        call("rename_table", "t", "u"),
        call("expire_snapshot_on_time", "2000-01-01", "2000-01-02"),
        call("expire_snapshot_on_ids", "[1]"),
        call("expire_snapshot", "[1]"),
        "UPDATE axe_catalog.pga_snapshot SET is_visible = true WHERE snapshot_id = 1",
        call("remove_table", "own"),
        call("remove_table", "u"),
        call("remove_schema", "shop"),
        call("remove_folder", "drop"),
        call("remove_storage", "spare"),
        call("cleanup"),
        call("delete_expired_files"),
        f"SELECT duckdb.create_simple_secret('S3', 'key', 'secret', endpoint => '{endpoint}')",
        "SELECT * FROM duckdb.show_simple_secret()",
        "SELECT duckdb.drop_simple_secret('S3')",
        call("init", True),
    ]


def test_admin_functions_are_for_members_of_the_admin_role(store, role, colleague, admin_calls):
    store.lake.execute(f"CREATE ROLE {role}_admins ROLE {role}")
    store.lake.execute(f"ALTER TABLE t OWNER TO {colleague}")  # owning it is not enough
    store.lake.set("tarn.admin_role", f"{role}_admins")
    for sql in admin_calls:
        with acting_as(store.lake, colleague):
            assert_fails(store.lake, sql, DENIED)
        with acting_as(store.lake, role):
            store.lake.execute(sql)


@pytest.mark.parametrize("setting", ["", "no_such_role"])
def test_without_an_admin_role_only_superusers_are_admins(store, role, setting):
    store.lake.set("tarn.admin_role", setting)
    with acting_as(store.lake, role):
        store.fails(DENIED, "add_schema", "shop")
        assert store.call("pgpro_build")
        for name in ("admin_role", "default_storage", "min_storage_space", "s3_timeout"):
            assert_fails(store.lake, f"RESET tarn.{name}", DENIED)


def test_admin_owns_the_table_that_it_adds_and_reads_no_other(store, role):
    store.lake.set("tarn.admin_role", role)
    with acting_as(store.lake, role):
        store.call("add_table", "own", "big", f"{store.place.uri}in/a.parquet")
        store.call("add_files", "own", f"{store.place.uri}in/a.parquet")
        assert store.lake.rows("TABLE own") == [(1,)]
        assert_fails(store.lake, "TABLE t", DENIED)
        store.fails(DENIED, "copy_table", "own", "TABLE t")
    assert store.lake.value("SELECT tableowner FROM pg_tables WHERE tablename = 'own'") == role


def test_admin_puts_no_table_in_a_schema_of_the_system_or_the_extension(store, role):
    store.lake.set("tarn.admin_role", role)
    with acting_as(store.lake, role):
        for schema in ("pg_catalog", "information_schema", "metastore", "axe_catalog"):
            store.fails(DENIED, "rename_table", "t", f"{schema}.t")
            store.fails(DENIED, "add_table", f"{schema}.t", "big", f"{store.place.uri}in/a.parquet")


def test_log_leaves_out_a_password_but_not_a_statement_that_names_its_function(server, store, role):
    store.lake.set("log_statement", "all")
    store.fails("08006", "define_catalog_connection", "127.0.0.1", "", "other", "me", "open sesame")
    with acting_as(store.lake, role):
        store.lake.execute(f"SELECT 'logged for {role}' /* create_simple_secret */")
    log = server.log.read_text(errors="replace")
    assert "open sesame" not in log
    assert f"logged for {role}" in log


def test_add_files_needs_insert_on_the_table_and_select_on_the_folder(store, role):
    grants = [("INSERT", "TABLE", "t", role), ("SELECT", "FOLDER", "inbox", role)]
    for grant in grants:
        store.call("mgrant", *grant)
    for grant in grants:
        store.call("mrevoke", *grant)
        with acting_as(store.lake, role):
            store.fails(DENIED, "add_files", "t", "inbox/")
        store.call("mgrant", *grant)
    with acting_as(store.lake, role):
        store.call("add_files", "t", "inbox/")
        assert_fails(store.lake, "TABLE t", DENIED)
    assert store.lake.rows("TABLE t") == [(1,)]


def test_copy_table_runs_its_query_as_the_caller(store, role):
    store.heap.execute("INSERT INTO t VALUES (1), (2)")
    store.heap.execute(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 2)"
    )
    for grant in ("INSERT ON main.t", "SELECT ON heap.t"):
        with acting_as(store.lake, role):
            store.fails(DENIED, "copy_table", "t", "TABLE heap.t")
        store.lake.execute(f"GRANT {grant} TO {role}")
    with acting_as(store.lake, role):
        store.call("copy_table", "t", f"SELECT id FROM heap.t WHERE current_user = '{role}'")
    assert store.lake.rows("TABLE t") == [(2,)]


def test_loading_cannot_pass_a_policy(store, role):
    store.lake.execute(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 2)"
    )
    store.call("mgrant", "ALL", "TABLE", "t", role)
    store.call("mgrant", "ALL", "FOLDER", "inbox", role)
    with acting_as(store.lake, role):
        # COPY FROM refuses such a table with 0A000.
        assert store.fails(None, "add_files", "t", "inbox/").sqlstate in ("0A000", DENIED)
        store.fails(DENIED, "copy_table", "t", "SELECT 1")


def test_create_view_needs_select_and_create_on_the_schema(store, role):
    grants = ["SELECT ON t", "CREATE ON SCHEMA public"]
    for given, missing in (grants, grants[::-1]):
        store.lake.execute(f"GRANT {given} TO {role}; REVOKE {missing} FROM {role}")
        with acting_as(store.lake, role):
            store.fails(DENIED, "create_view", "t", "public")
    store.lake.execute(f"GRANT {missing} TO {role}")
    with acting_as(store.lake, role):
        store.call("create_view", "t", "public")
        assert store.lake.rows("TABLE public.t") == []


@pytest.mark.parametrize(
    ("target", "relation"),
    [(("TABLE", "t"), "t"), (("FOLDER", "inbox"), "metastore.f_inbox_00001")],
)
def test_grant_option(store, role, colleague, target, relation):
    def held(grantee):
        return [
            privilege
            for privilege in ("SELECT", "INSERT", "SELECT WITH GRANT OPTION")
            if store.lake.value(
                "SELECT has_table_privilege(%s, %s, %s)", grantee, relation, privilege
            )
        ]

    with acting_as(store.lake, role):
        store.fails(DENIED, "mgrant", "SELECT", *target, role)
    store.call("mgrant", "ALL", *target, role, True)
    assert held(role) == ["SELECT", "INSERT", "SELECT WITH GRANT OPTION"]
    with acting_as(store.lake, role):
        store.call("mgrant", "select", *target, colleague)
    assert held(colleague) == ["SELECT"]
    with acting_as(store.lake, role):
        store.call("mrevoke", "SELECT", *target, colleague)
    assert held(colleague) == []
    store.call("mrevoke", "ALL", *target, role, True)
    assert held(role) == ["SELECT", "INSERT"]
    store.call("mrevoke", "INSERT", *target, role)
    assert held(role) == ["SELECT"]


def test_grant_on_a_proxy_goes_to_its_table(store, role):
    store.call("rename_table", "t", "renamed")
    store.lake.execute(f"GRANT SELECT ON metastore.t_t_00001 TO {role}")
    with acting_as(store.lake, role):
        assert store.lake.rows("TABLE renamed") == []
    store.lake.execute(f"REVOKE SELECT ON metastore.t_t_00001 FROM {role}")
    with acting_as(store.lake, role):
        assert_fails(store.lake, "TABLE renamed", DENIED)
