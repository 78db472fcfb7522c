"""Privileges, row-level security and security barriers hold at every pushdown level."""

import pytest

from tests.support.twin import assert_fails

INSUFFICIENT_PRIVILEGE = "42501"


@pytest.fixture(autouse=True)
def table(twin):
    twin.execute(
        """CREATE TABLE pay AS
           SELECT g AS id, CASE WHEN g % 3 = 0 THEN 'hidden' ELSE 'open' END AS team, g % 3 AS bonus
           FROM generate_series(1, 3000) g""",
        "INSERT INTO pay VALUES (-1, 'hidden', 0), (-2, 'open', 1)",
    )


def check_denied(twin, sql):
    for _ in twin.each_level():
        twin.fails(sql, INSUFFICIENT_PRIVILEGE)


def test_table_privileges(twin, role):
    twin.execute("CREATE TABLE open AS SELECT 1 AS id", f"GRANT SELECT ON open TO {role}")
    twin.execute(f"SET ROLE {role}")
    twin.check("SELECT count(*) FROM open")
    for sql in (
        "SELECT count(*) FROM pay",
        "SELECT count(*) FROM open JOIN pay USING (id)",
        "SELECT count(*) FROM open WHERE id IN (SELECT id FROM pay)",
        "SELECT count(*) FROM open WHERE id < (SELECT max(id) FROM pay WHERE bonus = open.id)",
        "WITH p AS MATERIALIZED (TABLE pay) SELECT count(*) FROM p",
        "SELECT count(*) FROM (SELECT id FROM open UNION SELECT id FROM pay) both_tables",
        "INSERT INTO open VALUES (2)",
        "TRUNCATE open",
    ):
        check_denied(twin, sql)


def test_subquery_that_postgres_leaves_out_reads_nothing_without_privileges(twin, role):
    """PostgreSQL checks no privilege for a subquery that it does not plan."""
    twin.execute(
        "CREATE TABLE secret USING heap AS SELECT 1 AS id, 'hidden' AS word",
        "CREATE VIEW secret_view AS TABLE secret; ANALYZE secret",
        """CREATE FUNCTION peek(text) RETURNS boolean LANGUAGE plpgsql STABLE
           AS $$ BEGIN ASSERT $1 <> 'hidden'; RETURN true; END $$""",
        f"GRANT SELECT ON pay TO {role}",
        "SET plan_cache_mode = force_generic_plan",
    )
    for source in ("secret", "secret_view"):
        peeking = f"(SELECT count(*) FROM pay JOIN {source} USING (id) WHERE peek(word))"
        for sql in (
            f"SELECT max(id) FROM pay WHERE EXISTS (SELECT FROM pay ORDER BY {peeking})",
            f"SELECT n FROM (SELECT count(*) AS n, {peeking} FROM pay) s WHERE random() < 2",
        ):
            with twin.rolled_back():
                twin.execute("DEALLOCATE ALL", f"PREPARE kept AS {sql}")
                twin.lake.explain("EXECUTE kept", analyze=False)  # a superuser's plan
                twin.execute(f"SET ROLE {role}", "EXECUTE kept")
                twin.check(sql)


def test_column_privileges(twin, role):
    twin.execute(f"GRANT SELECT (id, team) ON pay TO {role}", f"SET ROLE {role}")
    twin.check_pushed("SELECT team, max(id) FROM pay GROUP BY 1")
    check_denied(twin, "SELECT sum(bonus) FROM pay")
    check_denied(twin, "SELECT count(*) FROM pay WHERE bonus > 0")


def test_revoked_function_is_not_run_by_the_engine(twin, role):
    twin.execute(f"GRANT SELECT ON pay TO {role}")
    twin.heap.execute("REVOKE EXECUTE ON FUNCTION abs(int), max(int) FROM PUBLIC")
    twin.execute(f"SET ROLE {role}")
    check_denied(twin, "SELECT sum(abs(id)) FROM pay")
    check_denied(twin, "SELECT max(id) FROM pay")


def test_cached_plan_loses_a_revoked_privilege(twin, role):
    user = twin.another()
    twin.execute(f"GRANT SELECT ON pay TO {role}")
    user.execute(f"SET ROLE {role}", "PREPARE total AS SELECT sum(id) FROM pay", "EXECUTE total")
    twin.execute(f"REVOKE SELECT ON pay FROM {role}")
    user.fails("EXECUTE total", INSUFFICIENT_PRIVILEGE)


def test_view_reads_with_the_right_role(twin, role):
    twin.execute(
        "CREATE VIEW by_owner AS SELECT team, count(*) FROM pay GROUP BY 1",
        "CREATE VIEW by_invoker WITH (security_invoker) AS SELECT team FROM pay",
        "CREATE VIEW not_granted AS SELECT team FROM pay",
        f"GRANT SELECT ON by_owner, by_invoker TO {role}",
        f"SET ROLE {role}",
    )
    twin.check_pushed("TABLE by_owner")
    check_denied(twin, "SELECT count(*) FROM by_invoker")
    check_denied(twin, "SELECT count(*) FROM not_granted")


@pytest.mark.parametrize(
    "guard",
    [
        """ALTER TABLE pay RENAME TO guarded; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
           CREATE POLICY open_only ON guarded USING (team = 'open')""",
        "CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM pay WHERE team = 'open'",
    ],
    ids=["policy", "barrier view"],
)
def test_hidden_rows_reach_no_expression_of_the_user(twin, role, guard):
    twin.execute(
        guard,
        """CREATE FUNCTION peek(text) RETURNS boolean LANGUAGE plpgsql COST 0.0001
           AS $$ BEGIN ASSERT $1 <> 'hidden'; RETURN true; END $$""",
        f"GRANT SELECT ON guarded TO {role}",
        f"SET ROLE {role}",
    )
    twin.check("TABLE guarded")
    twin.check("SELECT team, count(*) FROM guarded GROUP BY 1")
    twin.check("SELECT count(*) FROM guarded a JOIN guarded b ON a.id = b.id + 1")
    twin.check("SELECT count(*) FROM guarded WHERE peek(team)")
    # Only hidden rows divide by zero, so even a fallback would give them away.
    dividing = "SELECT count(*) FROM guarded WHERE 2 / bonus = 1"
    twin.check(dividing)
    assert twin.lake.explain(dividing).fallbacks == []


def test_cached_plan_follows_the_role_and_its_policy(twin, role):
    twin.execute(
        "ALTER TABLE pay ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY own_team ON pay USING (team = current_setting('app.team'))",
        f"GRANT SELECT, INSERT ON pay TO {role}",
        "PREPARE teams AS SELECT team, count(*) FROM pay GROUP BY 1",
    )
    assert len(twin.execute("EXECUTE teams").rows) == 2
    for team in ("open", "hidden"):
        answer = twin.execute(f"SET ROLE {role}", f"SET app.team = {team}", "EXECUTE teams")
        assert [name for name, _ in answer.rows] == [team]
    twin.fails("INSERT INTO pay VALUES (0, 'open', 0)", INSUFFICIENT_PRIVILEGE)


@pytest.mark.parametrize("setting", ["memory_limit = '8GB'", "threads = 8"])
def test_resource_limits_are_for_superusers(lake, role, setting):
    lake.execute(f"SET ROLE {role}")
    assert_fails(lake, f"SET tarn.{setting}", INSUFFICIENT_PRIVILEGE)


def test_changes_need_their_privileges(twin, role):
    twin.execute(f"GRANT SELECT (id), UPDATE (bonus) ON pay TO {role}", f"SET ROLE {role}")
    twin.execute("UPDATE pay SET bonus = 9 WHERE id < 5 RETURNING id")
    check_denied(twin, "UPDATE pay SET team = 'x'")
    check_denied(twin, "UPDATE pay SET bonus = 0 WHERE team = 'open'")
    check_denied(twin, "UPDATE pay SET bonus = 0 RETURNING old.bonus")
    check_denied(twin, "DELETE FROM pay")


def test_policy_limits_a_delete_that_would_cover_whole_files(twin, role):
    twin.execute(
        "ALTER TABLE pay ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY open_only ON pay USING (team = 'open')",
        f"GRANT ALL ON pay TO {role}",
    )
    for _ in twin.each_level():
        with twin.rolled_back():
            twin.execute(f"SET ROLE {role}", "DELETE FROM pay", "RESET ROLE")
            twin.execute("SELECT team, count(*) FROM pay GROUP BY 1")
