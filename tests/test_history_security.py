"""Today's privileges and row-level security govern the past, maintenance and inspection."""

import pytest

from tests.support.history import (
    INSUFFICIENT_PRIVILEGE,
    History,
    assert_same,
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
