"""Today's privileges and row-level security govern the past, maintenance and inspection."""

import pytest

from tests.support.history import (
    INSUFFICIENT_PRIVILEGE,
    History,
    assert_same,
    newest_snapshot,
    table_at,
    table_changes,
)
from tests.support.maintenance import insert
from tests.support.twin import assert_fails

POLICY = "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY odd ON t USING (n % 2 = 1)"


@pytest.fixture(scope="module")
def history(module_twin):
    history = History(module_twin, "id int, n int")
    history.then = history.commit(insert(1, 1500))
    history.now = history.commit("DELETE FROM t WHERE id <= 4")
    history.past = table_at(history.then)
    history.changes = table_changes(history.then, history.now)
    return history


@pytest.fixture
def lake(history):
    with history.twin.rolled_back():
        yield history.lake


def check_denied(history, sql):
    for _ in history.twin.each_level():
        history.lake.execute("SAVEPOINT denied")
        assert_fails(history.lake, sql, INSUFFICIENT_PRIVILEGE)
        history.lake.execute("ROLLBACK TO denied")


def test_past_needs_select(history, lake, role):
    lake.execute(f"SET ROLE {role}")
    for sql in (
        f"SELECT count(*) FROM {history.past}",
        f"SELECT {history.past}",
        f"SELECT count(*) FROM (VALUES ({history.then})) v (s), {table_at('s')}",
        f"SELECT count(*) FROM {history.changes}",
        f"SET tarn.as_of = {history.then}; SELECT count(*) FROM t",
    ):
        check_denied(history, sql)
    lake.execute(f"RESET ROLE; GRANT SELECT ON t TO {role}; SET ROLE {role}")
    assert lake.value(f"SELECT count(*) FROM {history.past}") == 1500
    assert lake.value(f"SELECT count(*) FROM {history.changes}") == 4


def test_cached_plan_loses_a_revoked_privilege(history, lake, role):
    lake.execute(f"GRANT SELECT ON t TO {role}; SET ROLE {role}")
    lake.execute(f"PREPARE total AS SELECT sum(id) FROM {history.past}; EXECUTE total")
    lake.execute(f"RESET ROLE; REVOKE SELECT ON t FROM {role}; SET ROLE {role}")
    check_denied(history, "EXECUTE total")


def test_column_privileges(history, lake, role):
    lake.execute(f"GRANT SELECT (id) ON t TO {role}; SET ROLE {role}")
    history.check(history.then, "SELECT sum(id) FROM {} t")
    check_denied(history, f"SELECT sum(n) FROM {history.past}")
    check_denied(history, f"SELECT id FROM {history.past} WHERE n = 1")
    check_denied(history, f"SELECT old FROM {history.past} old")
    check_denied(history, f"SELECT (c.row).id FROM {history.changes} c")


def test_policy_made_since_filters_the_past(history, lake, role):
    lake.execute(f"{POLICY}; GRANT SELECT ON t TO {role}; SET ROLE {role}")
    # The division fails on a row that the policy hides.
    query = "SELECT n, count(*) FROM {} t WHERE 1 / (n % 2) = 1 GROUP BY n"
    expected = f"SELECT n, count(*) FROM past WHERE at = {history.then} AND n % 2 = 1 GROUP BY n"
    by_row = f"(SELECT t.* FROM unnest(ARRAY[{history.then}]) s, {table_at('s')} t)"
    for _ in history.twin.each_level():
        assert_same(history.twin, query.format(history.past), expected)
        assert_same(history.twin, query.format(by_row), expected)
    assert lake.column(f"SELECT (c.row).id FROM {history.changes} c ORDER BY 1") == [1, 3]
    lake.set("tarn.as_of", history.then)
    for _ in history.twin.each_level():
        assert_same(history.twin, query.format("t"), expected)


def test_policy_that_is_switched_off_is_an_error(history, lake, role):
    lake.execute(f"{POLICY}; GRANT SELECT ON t TO {role}; SET ROLE {role}; SET row_security = off")
    check_denied(history, f"SELECT count(*) FROM {history.past}")
    check_denied(history, f"SELECT count(*) FROM {history.changes}")


MEMBER = "EXISTS (SELECT FROM t WHERE id = 1)"  # true only in the past


@pytest.mark.parametrize(
    ("guard", "sql"),
    [
        (f"CREATE POLICY p ON guarded USING ({MEMBER})", "TABLE guarded"),
        (f"CREATE POLICY p ON guarded USING ({MEMBER})", "SELECT * FROM inlined()"),
        (f"CREATE POLICY p ON guarded USING ({MEMBER})", "SELECT sum(a) FROM guarded, t"),
        (f"CREATE POLICY p ON guarded WITH CHECK ({MEMBER})", "INSERT INTO guarded VALUES (2)"),
        ("CREATE POLICY p ON guarded USING (is_member())", "TABLE guarded"),
        ("CREATE POLICY p ON guarded USING (EXISTS (TABLE members))", "TABLE guarded"),
        (
            "ALTER FUNCTION is_member SECURITY INVOKER; "
            "CREATE POLICY p ON guarded USING (is_member())",
            "TABLE guarded",
        ),
        (
            "CREATE TABLE parent (id int) USING heap; ALTER TABLE t INHERIT parent; "
            "CREATE POLICY p ON guarded USING (1 IN (TABLE parent))",
            "TABLE guarded",
        ),
        (
            f"CREATE VIEW v WITH (security_barrier) AS SELECT * FROM guarded WHERE {MEMBER}",
            "TABLE v",
        ),
    ],
)
def test_as_of_brings_back_no_right_that_a_lake_table_once_gave(history, lake, role, guard, sql):
    lake.execute(
        f"""CREATE TABLE guarded USING heap AS SELECT 1 AS a;
            ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
            CREATE FUNCTION is_member() RETURNS boolean SECURITY DEFINER RETURN {MEMBER};
            CREATE VIEW members AS SELECT FROM t WHERE id = 1;
            CREATE FUNCTION inlined() RETURNS SETOF guarded LANGUAGE sql STABLE AS 'TABLE guarded';
            {guard}; GRANT ALL ON ALL TABLES IN SCHEMA lake TO {role}; SET ROLE {role};
            SET tarn.as_of = {history.then}"""
    )
    check_denied(history, sql)


def test_as_of_that_is_set_after_planning_brings_back_no_right(history, lake, role):
    lake.execute(
        f"""CREATE TABLE guarded USING heap AS SELECT 1 AS a;
            ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
            CREATE POLICY p ON guarded USING ({MEMBER});
            GRANT SELECT ON guarded, t TO {role}; SET ROLE {role}"""
    )
    setting = f"set_config('tarn.as_of', '{history.then}', true)"
    check_denied(history, f"SELECT {setting}, (TABLE guarded)")
    check_denied(history, f"DECLARE c CURSOR FOR TABLE guarded; SELECT {setting}; FETCH c")


def test_as_of_reads_a_table_whose_guards_are_not_in_use(twin, role):
    twin.lake.execute(
        f"""CREATE TABLE t AS SELECT 1 AS id, 1 AS n; {POLICY};
            CREATE TABLE guarded (a int) USING heap; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
            CREATE POLICY p ON guarded USING ({MEMBER}); GRANT SELECT ON t TO {role}"""
    )
    then = newest_snapshot(twin.lake)
    twin.lake.execute("DELETE FROM t")
    twin.lake.execute(f"SET ROLE {role}; SET tarn.as_of = {then}")
    assert twin.lake.rows("TABLE t") == [(1, 1)]


def test_table_at_needs_execute(history, lake, role):
    lake.execute(
        f"""REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA metastore FROM PUBLIC;
            GRANT SELECT ON t TO {role}; SET ROLE {role}"""
    )
    check_denied(history, f"SELECT count(*) FROM {history.past}")


def test_as_of_reaches_a_definer_only_from_a_role_with_its_rights(history, lake, role):
    count = "RETURNS bigint SECURITY DEFINER {} RETURN (SELECT count(*) FROM t)"
    lake.execute(
        f"""CREATE FUNCTION plain() {count.format("")};
            CREATE FUNCTION past() {count.format(f"SET tarn.as_of = {history.then}")};
            CREATE FUNCTION present() {count.format("SET tarn.as_of = ''")};
            CREATE VIEW one_table WITH (security_barrier) AS SELECT * FROM t WHERE id < 9;
            GRANT SELECT ON one_table TO {role};
            SET tarn.as_of = {history.then}; SET ROLE {role}"""
    )
    assert lake.value("SELECT plain()") == 1500
    lake.set("tarn.as_of", history.then)
    check_denied(history, "SELECT plain()")
    assert lake.rows("SELECT past(), present(), count(*) FROM one_table") == [(1500, 1496, 8)]


@pytest.mark.parametrize(
    "grant", ["GRANT SELECT (id) ON t TO {}", f"{POLICY}; GRANT SELECT ON t TO {{}}"]
)
def test_failed_cast_of_the_past_quotes_no_hidden_value(twin, role, grant):
    twin.lake.execute("CREATE TABLE t AS SELECT 1 AS id, 2 AS n, 'hidden' AS word")
    sql = f"SELECT id FROM {table_at(newest_snapshot(twin.lake))}"
    twin.lake.execute(f"ALTER TABLE t ALTER word TYPE int USING 0; {grant.format(role)}")
    assert "hidden" in assert_fails(twin.lake, sql, "22P02").message
    twin.lake.execute(f"SET ROLE {role}")
    assert "hidden" not in assert_fails(twin.lake, sql, "22P02").message


def test_invoker_view_gives_no_access_to_the_past(history, lake, role):
    lake.execute(f"CREATE VIEW v WITH (security_invoker) AS SELECT * FROM {history.past}")
    lake.execute(f"GRANT SELECT ON v TO {role}; SET ROLE {role}")
    check_denied(history, "SELECT count(*) FROM v")


def test_maintenance_needs_the_owner_or_an_admin(history, lake, role):
    calls = ["flush('t')", "compact('t')", f"restore_table('t', {history.then})"]
    lake.execute(f"GRANT ALL ON t TO {role}; SET ROLE {role}")
    for call in calls:
        check_denied(history, f"SELECT metastore.{call}")
    for promotion in (f"ALTER TABLE t OWNER TO {role}", f"SET tarn.admin_role = {role}"):
        lake.execute(f"SAVEPOINT promoted; RESET ROLE; {promotion}; SET ROLE {role}")
        for call in calls:
            lake.execute(f"SELECT metastore.{call}")
        assert lake.value("SELECT count(*) FROM t") == 1500
        lake.execute("ROLLBACK TO promoted")


def test_only_an_admin_ends_history(history, lake, role):
    lake.execute(f"ALTER TABLE t OWNER TO {role}; SET ROLE {role}")
    check_denied(history, "SET tarn.history_retention = 0")
    check_denied(history, "SELECT metastore.delete_expired_files()")


@pytest.mark.parametrize(("function", "rows"), [("files", 1), ("verify", 0)])
def test_inspection_needs_every_row_and_column(history, lake, role, function, rows):
    sql = f"SELECT count(*) FROM metastore.{function}('t')"
    lake.execute(f"GRANT SELECT (id) ON t TO {role}; SET ROLE {role}")
    check_denied(history, sql)
    lake.execute(f"RESET ROLE; GRANT SELECT ON t TO {role}; SET ROLE {role}")
    assert lake.value(sql) == rows
    lake.execute(f"RESET ROLE; {POLICY}; SET ROLE {role}")
    check_denied(history, sql)
