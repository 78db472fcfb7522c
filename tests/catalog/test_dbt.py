"""Importing dbt's manifests."""

import json

import pytest

from tests.support.openmetadata import DATA, DIALECTS

SAMPLE = DATA / "dbt"


def manifest(nodes, sources=None, version=12):
    metadata = {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/manifest/v{version}.json",
        "generated_at": "2026-01-01T06:00:00Z",
    }
    return {"metadata": metadata, "nodes": nodes, "sources": sources or {}}


def model(alias, *parents, **more):
    return {
        "resource_type": "model",
        "schema": "public",
        "alias": alias,
        "depends_on": {"nodes": parents},
        **more,
    }


def source(identifier, **more):
    return {"resource_type": "source", "schema": "public", "identifier": identifier, **more}


@pytest.mark.skipif(not SAMPLE.exists(), reason=f"{SAMPLE} is absent")
def test_the_jaffle_shop(om):
    files = [json.loads((SAMPLE / f"{name}.json").read_text()) for name in ("manifest", "catalog")]
    om.execute(
        """CREATE SCHEMA raw; CREATE TABLE raw.raw_customers (id text, name text);
           CREATE VIEW main.stg_customers AS SELECT id AS customer_id FROM raw.raw_customers;
           CREATE TABLE main.customers (customer_id text, lifetime_spend numeric, extra int)"""
    )
    statuses = {node: status for node, _, status in om.call_rows("import_dbt", *files)}
    assert (len(statuses), list(statuses.values()).count("imported")) == (25, 4)
    node = files[0]["nodes"]["model.jaffle_shop.customers"]
    for dialect in DIALECTS:
        entity = om.entity("main.customers", dialect)
        assert entity["description"] == node["description"]
        assert entity["dataModel"]["sql"] == node["compiled_code"]
        assert [c["dataType"] for c in entity["dataModel"]["columns"]] == ["TEXT", "NUMERIC"]
    assert om.edges("main.customers", 3)[0] == [
        "raw_customers>stg_customers",
        "stg_customers>customers",
    ]
    om.execute("DROP TABLE main.customers")


def test_a_model(om):
    om.execute(
        """CREATE TABLE t (id int, "ID" int, total int, other int); CREATE TABLE a ();
           CREATE TABLE b ();
           COMMENT ON COLUMN t.total IS 'Mine.'"""
    )
    columns = {name: {"name": name, "description": name} for name in ("ID", "TOTAL", "gone")}
    files = (
        manifest(
            {
                "t": model("t", "passing", "a", "lost", description="'T'", raw_sql="DROP TABLE a",
                           original_file_path="t.sql", columns=columns),
                "passing": model("a", "source.b", "passing", config={"materialized": "ephemeral"}),
                "a": model("a", description="The node's."),
                "lost": model("lost"),
                "check": {"resource_type": "test"},
            },
            {"source.a": source("a", description="The source's."), "source.b": source("b")},
            version=4,
        ),
        {"nodes": {"t": {"columns": {"OTHER": {"name": "OTHER", "type": "WRONG"}}}}},
    )  # fmt: skip
    assert om.call_rows("import_dbt", *files) == [
        ("a", "a", "imported"),
        ("lost", None, "not found"),
        ("passing", None, "not found"),
        ("t", "t", "imported"),
        ("source.a", "a", "imported"),
        ("source.b", "b", "imported"),
    ]
    entity = om.entity("t")
    assert entity["dataModel"] == {
        "modelType": "DBT",
        "description": "'T'",
        "path": "t.sql",
        "rawSql": "DROP TABLE a",
        "sql": "DROP TABLE a",
        "upstream": ["tarn.public.a", "tarn.public.b"],
        "generatedAt": "2026-01-01T06:00:00Z",
        "columns": [
            {"name": "ID", "dataType": "INT", "description": "ID"},
            {"name": "total", "dataType": "INT", "description": "TOTAL"},
            {"name": "other", "dataType": "INT"},
        ],
    }
    assert [c.get("description") for c in entity["columns"]] == [None, "ID", "Mine.", None]
    assert (om.entity("a")["description"], om.entity("b")["dataModel"]["sql"]) == (
        "The node's.",
        "",
    )
    om.call_rows("import_dbt", *files)
    assert om.entity("t") == entity
    assert om.edges("a") == ([], ["a>t"])


def test_privileges(om, role):
    om.execute(
        f"""CREATE TABLE mine (); CREATE TABLE theirs (a int, b int); CREATE TABLE hidden ();
            ALTER TABLE mine OWNER TO {role}; GRANT SELECT (a) ON theirs TO {role}"""
    )
    nodes = {"1": model("mine", "2"), "2": model("theirs"), "3": model("hidden")}
    with om.acting_as(role):
        statuses = [status for _, _, status in om.call_rows("import_dbt", manifest(nodes))]
        assert statuses == ["imported", "denied", "not found"]
        assert "dataModel" not in om.entity("mine")
    om.execute(f"GRANT SELECT (b) ON theirs TO {role}")
    with om.acting_as(role):
        assert om.entity("mine")["dataModel"]["upstream"] == ["tarn.public.theirs"]


def test_bad_manifests_are_refused(om):
    om.execute("CREATE TABLE t ()")
    for bad in (None, "[]", {}, manifest({}, version=3), manifest({}, version=13), manifest([1]),
                manifest({"t": model("t", columns=[1])})):  # fmt: skip
        om.refuses("22023", "import_dbt", bad)
    om.refuses("22023", "import_dbt", manifest({}), "1")
