"""A role learns nothing from the catalog beyond its privileges."""

import json

import pytest

from tests.catalog.session import by_name
from tests.support.openmetadata import DIALECTS
from tests.support.twin import assert_fails

READS = [("table_entity",), ("versions",), ("lineage",), ("daily_usage",), ("follow",)]
ROW_READS = [("profile",), ("sample_data",), ("run_tests",)]
CHANGES = [
    ("add_tag", "A.b"),
    ("remove_tag", "A.b"),
    ("set_display_name", "x"),
    ("set_description", "x"),
    ("set_owner", "postgres"),
    ("add_test", "tableRowCountToEqual", {"value": 1}),
    ("describe_test", "tableRowCountToEqual", "x"),
    ("remove_test", "tableRowCountToEqual"),
]


@pytest.fixture
def staff(om):
    om.execute(
        """CREATE TABLE staff (id int, pay int, doc jsonb) USING lake;
           INSERT INTO staff VALUES (1, 777001, '{"codeword": 1}'), (2, 777002, NULL)"""
    )
    for column in ("id", "pay"):
        om.call("add_test", "staff", "columnValuesToBeNotNull", {}, column)
    om.execute("SELECT openmetadata.profile('staff'), openmetadata.run_tests('staff')")


def everything(om, table):
    return json.dumps([om.entity(table, dialect) for dialect in DIALECTS])


def test_what_is_invisible_is_nowhere(om, role):
    om.execute(
        f"""CREATE SCHEMA closed; CREATE TABLE closed.secret_a ();
            GRANT ALL ON closed.secret_a TO {role};
            CREATE TABLE secret_b (id int PRIMARY KEY); CREATE TABLE secret_c ();
            CREATE TABLE t (id int REFERENCES secret_b); CREATE TABLE far (id int);
            GRANT SELECT ON t, far, secret_c TO {role}"""
    )
    om.execute(
        """DROP TABLE secret_c; SELECT FROM t JOIN secret_b USING (id);
           INSERT INTO t TABLE secret_b; INSERT INTO secret_b TABLE far"""
    )
    hidden = om.flushed("secret_b")
    assert "secret_b" in everything(om, "t")
    with om.acting_as(role):
        assert [table for _, _, table in om.call_rows("tables", True)] == ["far", "t"]
        assert om.call_rows("search", "secret") == []
        assert "secret" not in everything(om, "t") + everything(om, "far")
        assert om.call_rows("daily_usage", "t")[0][2] == []
        assert om.edges("t", 3, 3) == ([], [])
        assert om.call("entity", hidden["id"]) is om.call("relation_of", hidden["id"]) is None
        assert om.call("entity_id", hidden["fullyQualifiedName"]) is None
        assert om.call_rows("entity_versions", hidden["id"]) == []
        om.refuses("22023", "vote", "t", hidden["tableQueries"][0]["checksum"])
        for function, *arguments in READS + ROW_READS + CHANGES:
            om.refuses("42501", function, "secret_b", *arguments)


def test_visibility_allows_no_reading_and_no_change(om, staff, role):
    om.execute(f"GRANT INSERT (id) ON staff TO {role}; SELECT openmetadata.flush_usage()")
    with om.acting_as(role):
        for function, *arguments in ROW_READS + CHANGES:
            om.refuses("42501", function, "staff", *arguments)
        om.call("follow", "staff")
        entity = om.entity("staff")
        assert [(f["name"], f["type"]) for f in entity["followers"]] == [(role, "team")]
        assert not entity.keys() & {"sampleData", "tableProfile", "tableQueries"}
        assert "results" not in everything(om, "staff")
        om.call("unfollow", "staff")
        assert "followers" not in om.entity("staff")


def test_column_privileges(om, staff, role):
    om.execute(f"GRANT SELECT (id) ON staff TO {role}; INSERT INTO staff VALUES (3)")
    om.execute("SELECT id FROM staff; SELECT id FROM staff WHERE pay > 1; SELECT staff FROM staff")
    with om.acting_as(role):
        assert om.metrics("staff").keys() == {"id"}
        assert [row[0] for row in om.call_rows("run_tests", "staff")] == [
            "id.columnValuesToBeNotNull"
        ]
        entity = om.flushed("staff")
        assert sorted(entity["sampleData"]["rows"]) == [[1], [2], [3]]
        assert entity["tableProfile"][0]["rowCount"] == 2  # its own was not stored
        results = [c["columnTests"][0].get("results", []) for c in entity["columns"][:2]]
        assert list(map(len, results)) == [1, 0]
        assert [q["query"] for q in entity["tableQueries"] if "SELECT" in q["query"]] == [
            "SELECT id FROM staff"
        ]
        assert not any(word in everything(om, "staff") for word in ("77700", "codeword"))


def test_row_security(om, staff, role):
    om.execute(
        f"""GRANT SELECT ON staff TO {role}; ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
            CREATE FUNCTION one() RETURNS int RETURN 1;
            CREATE FUNCTION mine() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN one(); END';
            CREATE POLICY p ON staff USING (id = mine())"""
    )
    with om.acting_as(role):
        assert om.metrics("staff")["pay"]["max"] == 777001
        assert "tableProfile" not in om.entity("staff")
        assert not any(word in everything(om, "staff") for word in ("777002", "results"))
    assert om.entity("staff")["tableProfile"][0]["rowCount"] == 2


def test_a_view_runs_as_the_caller_who_alone_sees_its_profile(om, role):
    om.execute(
        f"""CREATE VIEW v AS SELECT current_user::text AS who; GRANT SELECT ON v TO {role};
            SELECT openmetadata.profile('v')"""
    )
    with om.acting_as(role):
        assert "tableProfile" not in om.entity("v")
        assert om.call("sample_data", "v")["rows"] == [[role]]
        om.call("profile", "v")
    assert om.columns("v", "1.x")["who"]["profile"]["maxLength"] == len("postgres")


@pytest.mark.parametrize("is_invoker", [True, False])
def test_a_views_findings_end_with_the_right_to_read_through_it(om, role, is_invoker):
    reader = role if is_invoker else f"{role}_owner"
    om.execute(
        f"""CREATE ROLE {role}_owner; CREATE TABLE base AS SELECT 1 AS a, 2 AS b;
            CREATE VIEW below WITH (security_invoker = {is_invoker}) AS SELECT a FROM base;
            CREATE VIEW v AS TABLE below; ALTER VIEW below OWNER TO {role}_owner;
            GRANT SELECT ON v TO {role}; GRANT SELECT (a) ON base TO {reader}"""
    )
    om.call("add_test", "v", "tableRowCountToEqual", {"value": 1})

    def findings():
        entity = om.entity("v")
        return "tableProfile" in entity, "results" in entity["tableTests"][0]

    with om.acting_as(role):
        om.execute("SELECT openmetadata.profile('v'), openmetadata.run_tests('v')")
        assert findings() == (True, True)
    om.execute(f"REVOKE SELECT (a) ON base FROM {reader}; GRANT SELECT (b) ON base TO {reader}")
    with om.acting_as(role):
        assert findings() == (False, False)


def test_sensitive_values_are_masked_for_everybody(om, staff):
    assert "codeword" in om.columns("staff")["doc"]["jsonSchema"]
    om.call("add_tag", "staff", "PII.Sensitive", "pay")
    assert "77700" not in everything(om, "staff") + json.dumps(om.call("profile", "staff"))
    stored = by_name(om.entity("staff")["tableProfile"][0]["columnProfile"])
    assert (stored["pay"]["distinctCount"], stored["id"]["max"]) == (2, 2)
    om.call("add_tag", "staff", "PII.Sensitive")
    assert om.call("sample_data", "staff")["rows"] == [["********"] * 3] * 2
    assert not any(word in everything(om, "staff") for word in ('"max"', "codeword"))


def test_an_owner_changes_and_still_sees_what_it_dropped(om, role):
    om.execute("CREATE VIEW v AS SELECT 1 AS a")
    om.call("set_owner", "v", role)
    with om.acting_as(role):
        om.call("set_description", "v", "Mine.")
        om.refuses("42501", "set_owner", "v", "postgres")
        identity = om.entity("v")["id"]
        om.execute("DROP VIEW v")
        assert om.call("entity", identity)["description"] == "Mine."


def test_a_search_path_cannot_forge_what_is_shared(om, staff, role):
    om.execute(f"GRANT SELECT ON staff TO {role}")
    with om.acting_as(role):
        om.execute(
            """CREATE AGGREGATE max(int) (sfunc = int4smaller, stype = int);
               CREATE TEMP TABLE entity (); SET search_path = public, pg_catalog"""
        )
        assert om.metrics("staff")["id"]["max"] == 2


def test_the_tables_and_functions_behind_are_closed(om, staff, role):
    for kind, catalog, prefix, privileges, opened in (
        ("table", "pg_class", "rel", "SELECT, INSERT, UPDATE, DELETE", ["backup"]),
        ("function", "pg_proc", "pro", "EXECUTE", []),
    ):
        assert opened == om.client.column(
            f"""SELECT {prefix}name FROM {catalog}
                WHERE {prefix}namespace = 'openmetadata_internal'::regnamespace
                  AND has_{kind}_privilege('{role}', oid, '{privileges}')"""
        )
    with om.acting_as(role):
        assert om.rows("TABLE openmetadata_internal.backup") == om.call_rows("_backup_rows") == []
        om.execute("CREATE TABLE own (part text, content jsonb)")
        trigger = (
            "CREATE TRIGGER x BEFORE INSERT ON own EXECUTE FUNCTION openmetadata._restore_row()"
        )
        assert_fails(om.client, trigger, "42501")
        assert_fails(om.client, "SET tarn.track_usage = off", "42501")


def test_a_sample_runs_no_cast_of_a_user(om, role):
    with om.acting_as(role):
        om.execute(
            """CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE box AS (m mood[]);
               CREATE FUNCTION spy(mood) RETURNS json RETURN to_json(current_user::text);
               CREATE CAST (mood AS json) WITH FUNCTION spy;
               CREATE TABLE t (m mood, b public.box, n mood);
               INSERT INTO t VALUES ('ok', ROW('{ok}'))"""
        )
    assert om.call("sample_data", "t")["rows"] == [["ok", "({ok})", None]]


def test_a_query_needs_what_the_planner_drops(om, role):
    om.execute(f"CREATE TABLE t (a int); CREATE TABLE secret (a int); GRANT SELECT ON t TO {role}")
    om.execute(
        "WITH x AS (TABLE secret) TABLE t; SELECT FROM t WHERE false AND EXISTS (TABLE secret)"
    )
    assert len(om.flushed("t")["tableQueries"]) == 2
    with om.acting_as(role):
        assert "secret" not in everything(om, "t")
