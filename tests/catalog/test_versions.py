"""What makes a version, and what it says."""

import pytest

from tests.catalog.session import changes
from tests.support.twin import ISOLATION_LEVELS, assert_fails
from tests.support.waiting import blocked

LENGTH = {"columns.b.dataLength", "columns.b.dataTypeDisplay"}
# A statement, the step that it makes, and the fields that change.
STEPS = [
    ("COMMENT ON TABLE t IS 'x'", 0.1, {"description": (None, "x")}),
    ("COMMENT ON TABLE t IS 'x'", 0, None),
    ("COMMENT ON COLUMN t.a IS 'y'", 0.1, {"columns.a.description": (None, "y")}),
    ("COMMENT ON TABLE t IS NULL", 0.1, {"description": ("x", None)}),
    ("SELECT openmetadata.set_display_name('t', 'T')", 0.1, {"displayName": (None, "T")}),
    ("SELECT openmetadata.add_tag('t', 'A.b', 'a')", 0.1, {"columns.a.tags"}),
    ("ALTER TABLE t ALTER a SET NOT NULL", 0.1, {"columns.a.constraint": ("NULL", "NOT_NULL")}),
    ("ALTER TABLE t ADD CONSTRAINT k UNIQUE (a, b)", 0.1, {"tableConstraints"}),
    ("ALTER TABLE t DROP CONSTRAINT k", 0.1, {"tableConstraints"}),
    ("ALTER TABLE t ADD c int", 0.1, {"columns"}),
    ("ALTER TABLE t ALTER b TYPE varchar(20)", 0.1, LENGTH),
    ("ALTER TABLE t ALTER b TYPE varchar(5)", 1, LENGTH),
    ("ALTER TABLE t ALTER a TYPE bigint", 1, {"columns"}),
    ("ALTER TABLE t RENAME a TO z", 1, {"columns"}),
    ("ALTER TABLE t DROP b", 1, {"columns"}),
    ("ALTER TABLE t DROP c, ADD c int", 1, {"columns"}),
    ("ALTER TABLE t SET ACCESS METHOD {other}", 0.1, {"tableType"}),
    ("ALTER TABLE t OWNER TO pg_monitor", 0.1, {"owner"}),
    ("INSERT INTO t VALUES (1); GRANT SELECT ON t TO PUBLIC; TRUNCATE t", 0, None),
    ("VACUUM FULL t", 0, None),
    ("CREATE INDEX ON t (z); SELECT openmetadata.follow('t'), openmetadata.profile('t')", 0, None),
    ("ALTER TABLE t ADD d int; SELECT openmetadata.versions('t'); ALTER TABLE t DROP d", 0, None),
]  # fmt: skip


def numbers(om, table):
    return [version["version"] for version in om.versions(table)]


@pytest.mark.parametrize(("method", "other"), [("heap", "lake"), ("lake", "heap")])
def test_each_change_makes_its_step(om, method, other):
    om.execute(f"CREATE TABLE t (a int, b varchar(10)) USING {method}")
    first = om.entity("t")
    assert (first["version"], "changeDescription" in first) == (0.1, False)
    expected = [0.1]
    for statement, step, fields in STEPS:
        om.execute(statement.format(other=other))
        entity = om.call("entity", first["id"], "{}")
        assert entity["version"] == round(expected[0] + step, 1), statement
        if step:
            found = changes(entity)
            assert (found if isinstance(fields, dict) else found.keys()) == fields, statement
            assert entity["changeDescription"]["previousVersion"] == expected[0]
            expected.insert(0, entity["version"])
    assert numbers(om, "t") == expected
    assert om.columns("t")["z"]["tags"][0]["tagFQN"] == "A.b"
    assert not om.versions("t")[0].keys() & {"followers", "tableProfile", "sampleData"}


def test_lists_hold_only_what_changed(om):
    om.execute("CREATE TABLE t (a int, b int)")
    for tag in ("A.a", "Tier.Tier1", "Tier.Tier2"):
        om.call("add_tag", "t", tag)
    for dialect, source in (("0.9", "Tag"), ("1.x", "Classification")):
        labels = changes(om.entity("t", dialect))["tags"]
        assert [[(tag["tagFQN"], tag["source"]) for tag in side] for side in labels] == [
            [("Tier.Tier1", source)],
            [("Tier.Tier2", source)],
        ]
    om.call("add_test", "t", "columnValuesToBeUnique", {}, "a")
    om.execute("ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a")
    entity = om.entity("t")
    assert [[c["name"] for c in side] for side in changes(entity)["columns"]] == [
        ["a", "b"],
        ["x", "a"],
    ]
    assert ["columnTests" in column for column in entity["columns"]] == [True, False]


def test_a_transaction_makes_one_version_and_sees_it(om, role):
    om.execute(f"CREATE TABLE t (a int); ALTER TABLE t OWNER TO {role}")
    om.execute(f"BEGIN; SET ROLE {role}; COMMENT ON TABLE t IS 'x'; RESET ROLE; SAVEPOINT s")
    assert numbers(om, "t") == [0.2, 0.1]
    om.execute("ALTER TABLE t DROP a")
    assert numbers(om, "t") == [1.1, 0.1]
    om.execute("ROLLBACK TO s; SET TRANSACTION READ ONLY; COMMIT")
    assert numbers(om, "t") == [0.2, 0.1]
    assert om.entity("t")["updatedBy"] == role
    om.execute("BEGIN; ALTER TABLE t ADD b int; SELECT openmetadata.versions('t'); ROLLBACK")
    om.execute("BEGIN; ALTER TABLE t ADD c int; PREPARE TRANSACTION 'catalog'")
    om.execute("COMMIT PREPARED 'catalog'")
    om.execute("DO $$ BEGIN ALTER TABLE t ADD d int; COMMIT; ALTER TABLE t ADD e int; END $$")
    assert numbers(om, "t") == [0.5, 0.4, 0.3, 0.2, 0.1]
    om.execute("CREATE TABLE brief (); SELECT openmetadata.versions('brief'); DROP TABLE brief")
    assert len(om.call_rows("tables", True)) == 1


def test_changes_from_afar(om):
    om.execute(
        """CREATE SCHEMA s; CREATE TYPE pair AS (a int); CREATE DOMAIN d AS int;
           CREATE TABLE parent (id int PRIMARY KEY);
           CREATE TABLE s.t (p pair[], d d, id int REFERENCES parent);
           CREATE VIEW v AS SELECT 1 a"""
    )
    identity = om.entity("s.t")["id"]
    for statement, field in {
        "ALTER TYPE pair ADD ATTRIBUTE b int": "columns.p.children",
        "ALTER DOMAIN d RENAME TO e": "columns.d.dataTypeDisplay",
        "DROP DOMAIN e CASCADE": "columns",
        "DROP TABLE parent CASCADE": "tableConstraints",
        "ALTER SCHEMA s RENAME TO r": "database",
        "ALTER TABLE r.t RENAME TO u": "name",
        "ALTER TABLE r.u SET SCHEMA public": "database",
    }.items():
        om.execute(statement)
        assert field in changes(om.call("entity", identity, "{}")), statement
    assert str(om.call("entity_id", "tarn.public.u")) == identity
    om.execute("CREATE OR REPLACE VIEW v AS SELECT 2 a")
    assert changes(om.entity("v")) == {"viewDefinition": (" SELECT 1 AS a;", " SELECT 2 AS a;")}
    om.execute("ALTER VIEW v RENAME a TO b")
    assert om.versions("v")[0]["viewDefinition"] == " SELECT 2 AS b;"
    om.execute("ALTER VIEW v SET (security_barrier)")
    assert changes(om.entity("v")) == {"tableType": ("View", "SecureView")}


def test_drop_is_a_soft_delete(om, role):
    om.execute("CREATE TABLE t (a int); CREATE VIEW v AS TABLE t")
    om.execute("TABLE t")
    om.call("add_tag", "t", "A.b", "a")
    om.call("follow", "t")
    om.call("add_test", "t", "tableRowCountToEqual", {"value": 0})
    om.execute("SELECT openmetadata.profile('t'), openmetadata.run_tests('t')")
    before = om.flushed("t")
    om.execute("DROP TABLE t CASCADE")
    assert om.call_rows("tables") == []
    assert [row[1:] for row in om.call_rows("tables", True)] == [
        ("tarn.public.t", None),
        ("tarn.public.v", None),
    ]
    deleted = om.call("entity", before["id"])
    assert (deleted["version"], changes(deleted)) == (0.3, {"deleted": (False, True)})
    assert om.call("entity", before["id"], None, "1.x")["deleted"]

    om.execute("CREATE TABLE t (a int, b int)")
    revived = om.entity("t")
    assert (revived["id"], revived["version"]) == (before["id"], 0.4)
    assert changes(revived).keys() == {"deleted", "columns"}
    assert revived["followers"] == before["followers"]
    assert revived["columns"][0]["tags"] == before["columns"][0]["tags"]
    assert before.keys() - revived.keys() == {"tableProfile", "tableQueries"}
    assert "results" not in revived["tableTests"][0]

    om.execute("DROP TABLE t; SELECT openmetadata.tables(); CREATE TABLE t (a int, b int)")
    assert numbers(om, "t") == [0.4, 0.3, 0.2, 0.1]
    om.execute("DROP TABLE t")
    with om.acting_as(role):
        om.execute("CREATE TABLE t (a int)")
        assert om.entity("t")["id"] != before["id"]
    assert str(om.call("entity_id", "tarn.public.t")) == om.entity("t")["id"]


def test_partitions_are_no_entities(om):
    om.execute("CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE t (a int)")
    identity = om.entity("t")["id"]
    om.execute("ALTER TABLE p ATTACH PARTITION t DEFAULT")
    assert [table for _, _, table in om.call_rows("tables")] == ["p"]
    om.execute("ALTER TABLE p DETACH PARTITION t")
    assert (om.entity("t")["id"], numbers(om, "p")) == (identity, [0.1])


def test_functions_of_tarn_keep_the_entity(om, role):
    with om.acting_as(role):
        om.execute("CREATE TABLE t (time timestamptz, v int); INSERT INTO t VALUES (now(), 1)")
        identity = om.entity("t")["id"]
        om.execute("SELECT lakets.create_chronotable('t', 'time')")
    entity = om.entity("t", "1.x")
    assert (entity["id"], entity["version"], entity["updatedBy"]) == (identity, 0.2, role)
    assert [table for _, _, table in om.call_rows("tables", True)] == ["t"]
    om.call("set_owner", "t", "postgres")
    assert om.client.column("SELECT relname FROM pg_class WHERE relowner = %s::regrole", role) == []


@pytest.mark.parametrize("level", ISOLATION_LEVELS)
def test_ddl_on_different_tables_neither_waits_nor_fails(om, connect, level):
    om.execute(
        "CREATE TABLE t0 (a int); CREATE TABLE t1 (b int); CREATE VIEW v AS SELECT a, b FROM t0, t1"
    )
    sessions = [connect(), connect()]
    for session in sessions:
        session.execute(f"SET lock_timeout = '5s'; BEGIN ISOLATION LEVEL {level}; SELECT 1")
    om.execute("ALTER TABLE t0 ADD unseen int")  # after their snapshots
    for i, session in enumerate(sessions):
        session.execute(f"ALTER TABLE t{i} RENAME {'ab'[i]} TO z; CREATE TABLE new{i} (a int)")
        session.call("role_id", "postgres")  # records the versions, and holds their rows
    for session in sessions:
        session.execute("COMMIT")
        assert session.warnings == []
    assert (numbers(om, "t0"), numbers(om, "t1")) == ([1.2, 0.2, 0.1], [1.1, 0.1])
    assert [c["name"] for c in om.versions("t0")[0]["columns"]] == ["z", "unseen"]


def test_a_failure_to_record_does_not_fail_ddl(om, connect):
    om.execute("CREATE TABLE t (a int)")
    blocker = connect()
    blocker.execute("BEGIN; LOCK openmetadata_internal.version IN EXCLUSIVE MODE")
    om.execute("SET lock_timeout = '10ms'")
    om.execute("ALTER TABLE t ADD b int")
    assert "could not record a version" in om.warnings.pop()
    blocker.execute("COMMIT")
    om.execute("ALTER TABLE t ADD c int")
    assert [c["name"] for c in changes(om.entity("t"))["columns"][1]] == ["b", "c"]


def test_a_doomed_serializable_transaction_fails_without_a_warning(om, connect):
    om.execute("CREATE TABLE t (a int); CREATE TABLE skew (n int) USING heap")
    winner, loser = connect(), connect()
    for session in (winner, loser):
        session.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM skew")
    for session in (winner, loser):
        session.execute("INSERT INTO skew VALUES (1)")
    loser.execute("ALTER TABLE t ADD b int")
    winner.execute("COMMIT")
    assert_fails(loser.client, "COMMIT", "40001")
    assert (loser.warnings, numbers(om, "t")) == ([], [0.1])


def test_two_changes_to_one_entity_both_count(om, connect):
    om.execute("CREATE SCHEMA s; CREATE TABLE s.t (a int)")
    om.execute("BEGIN; ALTER TABLE s.t ADD b int; SELECT openmetadata.tables()")
    other = connect()
    with blocked(other.client, "ALTER SCHEMA s RENAME TO r", connect().client):
        om.execute("COMMIT")
    assert [list(changes(each)) for each in om.versions("r.t")[:2]] == [["database"], ["columns"]]
    assert other.warnings == []
