import json
import uuid
from decimal import Decimal

import pytest

from tests.cli.support import HOSTILE, TABLES, exact_json, segment
from tests.support.openmetadata import violations
from tools.client import quote

FIELDS = (
    "tableConstraints,usageSummary,owner,tags,followers,joins,sampleData,viewDefinition,"
    "tableProfile,location,tableQueries,dataModel,tests"
)
HUGE = "1" + "0" * 400 + ".5"
EXACT = "12345678901234567890123.4567890"


@pytest.fixture(scope="module")
def shop(site):
    site.sql.execute(
        f"""CREATE SCHEMA shop;
            CREATE TABLE shop.people (id int PRIMARY KEY, secret_column text);
            CREATE TABLE shop.orders (person int, total numeric, n int, UNIQUE (person, n))
              USING lake;
            CREATE VIEW shop.totals AS SELECT total FROM shop.orders;
            CREATE VIEW shop.report AS SELECT * FROM shop.totals;
            INSERT INTO shop.people VALUES (1, 'secret_value');
            INSERT INTO shop.orders VALUES (1, {EXACT}, 1)"""
    )
    for statement in [
        "SELECT secret_column FROM shop.orders JOIN shop.people ON person = id",
        "SELECT openmetadata.profile('shop.orders'), openmetadata.profile('shop.people')",
        "SELECT openmetadata.add_tag('shop.orders', 'Tier.Tier1')",
        "SELECT openmetadata.follow('shop.orders')",
        "SELECT openmetadata.add_test('shop.orders', 'tableRowCountToEqual', '{\"value\": 1}')",
        "SELECT openmetadata.flush_usage()",
    ]:
        site.sql.execute(statement)
    return site


def names(page):
    return [entity["name"] for entity in page["data"]]


def test_an_entity_has_the_fields_that_are_asked_for(shop):
    path = shop.ada.path_of("tarn.shop.orders")
    plain = shop.ada.get(path).ok()
    assert plain["href"] == shop.url + path
    assert not plain.keys() & {*FIELDS.split(","), "tableTests"}
    some = shop.ada.get(f"{path}?fields=owner,%20tests").ok()
    assert some.keys() - plain.keys() == {"owner", "tableTests"}
    full = shop.ada.get(f"{path}?fields={FIELDS}").ok()
    assert full == shop.sql.value("SELECT openmetadata.table_entity('shop.orders')") | {
        "href": plain["href"]
    }
    assert set(FIELDS.split(",")) - full.keys() == {"viewDefinition", "dataModel", "tests"}


def test_documents_pass_openmetadatas_schemas(shop):
    path = shop.ada.path_of("tarn.shop.orders")
    page = shop.ada.get(f"{TABLES}?database=tarn.shop&fields={FIELDS}").ok()
    history = shop.ada.get(f"{path}/versions").ok()
    lineage = shop.ada.get(path.replace("tables", "lineage/table")).ok()
    entities = [*page["data"], *map(json.loads, history["versions"])]
    entities += [shop.ada.get(path + suffix).ok() for suffix in ["", "/versions/0.1"]]
    assert len(entities) == 8
    assert [found for entity in entities for found in violations(entity)] == []
    assert violations(page["paging"], "0.9", "paging") == []
    assert violations(history, "0.9", "entityHistory") == []
    assert violations(lineage, "0.9", "entityLineage") == []


def test_numbers_stay_exact(shop):
    orders = exact_json(shop.ada.get(f"{TABLES}/name/tarn.shop.orders?fields={FIELDS}").text)
    assert orders["tableProfile"][0]["columnProfile"][1]["sum"] == Decimal(EXACT)
    shop.sql.execute(f"CREATE SCHEMA big; CREATE TABLE big.t AS SELECT {EXACT} a, {HUGE} b")
    page = exact_json(shop.ada.get(f"{TABLES}?database=tarn.big&fields=sampleData").text)
    assert page["data"][0]["sampleData"]["rows"] == [[Decimal(EXACT), Decimal(HUGE)]]


def test_pages_follow_byte_order_both_ways(site):
    tables = ["B", "Z", "a", "a b", "a_", "z", "é"]
    creates = "".join(f'CREATE TABLE paged."{name}" ();' for name in reversed(tables))
    site.sql.execute(f"CREATE SCHEMA paged; CREATE SCHEMA paged2; {creates}")
    site.sql.execute("CREATE TABLE paged2.t ()")

    def page(query=""):
        return site.ada.get(f"{TABLES}?database=tarn.paged&limit=3{query}").ok()

    first = page()
    second = page(f"&after={first['paging']['after']}")
    third = page(f"&after={second['paging']['after']}")
    assert [names(each) for each in (first, second, third)] == [tables[:3], tables[3:6], ["é"]]
    assert first["paging"].keys() == {"total", "after"}
    assert third["paging"].keys() == {"total", "before"}
    assert third["paging"]["total"] == 7
    assert page(f"&before={third['paging']['before']}") == second
    assert page(f"&before={second['paging']['before']}") == first
    site.sql.execute("DROP TABLE paged.a")  # the table that the cursor names
    assert names(page(f"&after={first['paging']['after']}")) == tables[3:6]
    assert site.ada.get(f"{TABLES}?database=tarn.page").ok() == {"data": [], "paging": {"total": 0}}


def test_deleted_entities_show_on_request(site):
    site.sql.execute("CREATE SCHEMA gone; CREATE TABLE gone.old (); CREATE TABLE gone.kept ()")
    path = site.ada.path_of("tarn.gone.old")
    site.sql.execute("DROP TABLE gone.old")
    for include, listed in [
        ("non-deleted", ["kept"]),
        ("deleted", ["old"]),
        ("all", ["kept", "old"]),
    ]:
        assert names(site.ada.get(f"{TABLES}?database=tarn.gone&include={include}").ok()) == listed
        for each, name in [(path, "old"), (f"{TABLES}/name/tarn.gone.kept", "kept")]:
            status = site.ada.get(f"{each}?include={include}").status
            assert status == (200 if name in listed else 404)
    assert site.ada.get(f"{TABLES}/name/tarn.gone.old?include=deleted").ok()["deleted"]
    assert len(site.ada.get(f"{path}/versions").ok()["versions"]) == 2
    site.ada.patch(path).error(404)
    site.bo.get(f"{path}?include=all").error(404)


def test_versions(site):
    site.sql.execute("CREATE TABLE versioned (a int)")
    site.sql.execute("COMMENT ON TABLE versioned IS 'second'")
    path = site.ada.path_of("tarn.public.versioned") + "/versions"
    history = site.ada.get(path).ok()
    assert [json.loads(text)["version"] for text in history["versions"]] == [0.2, 0.1]
    assert site.ada.get(f"{path}/0.2").ok()["description"] == "second"
    assert "description" not in site.ada.get(f"{path}/0.1").ok()
    site.ada.get(f"{path}/0.3").error(404)
    site.ada.get(f"{path}/latest").error(400)


def test_lineage_depths(shop):
    path = shop.ada.path_of("tarn.shop.report").replace("tables", "lineage/table")
    for query, edges in [("", 1), ("?upstreamDepth=0", 0), ("?upstreamDepth=3", 2)]:
        assert len(shop.ada.get(path + query).ok().get("upstreamEdges", [])) == edges
    shop.ada.get(f"{path}?downstreamDepth=4").error(400)


def test_bad_input(site):
    for query in ["limit=0", "limit=1000001", "limit=1x", "include=some", "after=x", "before=abc"]:
        assert query.partition("=")[0] in site.ada.get(f"{TABLES}?{query}").error(400)
    site.ada.get(f"{TABLES}?after=00&before=00").error(400)
    site.ada.get(f"{TABLES}/not-a-uuid").error(400)
    unknown_field = site.ada.get(f"{TABLES}?database=none&fields=owner,colour")
    assert unknown_field.error(400) == "Invalid field name colour"
    missing = uuid.uuid4()
    assert site.ada.get(f"{TABLES}/{missing}").error(404) == (
        f"table instance for {missing} not found"
    )


def test_an_invisible_table_is_as_a_missing_one(shop):
    hidden = shop.ada.path_of("tarn.shop.report").rpartition("/")[2]
    missing = str(uuid.uuid4())
    for method, pattern, body in [
        ("GET", TABLES + "/{}?include=all", None),
        ("GET", TABLES + "/{}/versions", None),
        ("GET", TABLES + "/{}/versions/0.1", None),
        ("GET", "/api/v1/lineage/table/{}", None),
        ("PATCH", TABLES + "/{}", []),
        ("PUT", TABLES + "/{}/followers", missing),
        ("PUT", TABLES + "/{}/tableTest", {}),
        ("DELETE", TABLES + "/{}/columnTest/total/columnValuesToBeUnique", None),
    ]:
        messages = [
            shop.bo.request(method, pattern.format(each), body).error(404).replace(each, "ID")
            for each in (hidden, missing)
        ]
        assert messages[0] == messages[1]
    shop.bo.get(f"{TABLES}/name/tarn.shop.report").error(404)


def test_a_role_sees_nothing_beyond_its_privileges(shop):
    def everything(caller):
        page = caller.get(f"{TABLES}?database=tarn.shop&include=all&fields={FIELDS}")
        orders = caller.path_of("tarn.shop.orders")
        lineage = caller.get(orders.replace("tables", "lineage/table") + "?downstreamDepth=3")
        return page.ok(), page.text + json.dumps(lineage.ok())

    secrets = ["people", "secret_column", "secret_value", "totals", EXACT[:20]]
    assert all(secret in everything(shop.ada)[1] for secret in secrets)
    shop.sql.execute("GRANT USAGE ON SCHEMA shop TO rest_bo")
    shop.sql.execute("GRANT SELECT (person) ON shop.orders TO rest_bo")
    page, text = everything(shop.bo)
    assert (names(page), page["paging"]) == (["orders"], {"total": 1})
    assert page["data"][0]["sampleData"] == {"columns": ["person"], "rows": [[1]]}
    assert [secret for secret in secrets if secret in text] == []


def test_hostile_names_and_descriptions_stay_text(site):
    name = '"' + HOSTILE.replace('"', '""') + '"'
    site.sql.execute(f"CREATE SCHEMA {name}; CREATE TABLE {name}.{name} ({name} int)")
    site.sql.execute(f"COMMENT ON TABLE {name}.{name} IS {quote(HOSTILE)}")
    path = site.ada.path_of(f"tarn.{HOSTILE}.{HOSTILE}")
    (entity,) = site.ada.get(f"{TABLES}?database={segment('tarn.' + HOSTILE)}").ok()["data"]
    assert entity["name"] == entity["description"] == entity["columns"][0]["name"] == HOSTILE

    text = "$$ $1 %s " + HOSTILE
    site.ada.patch(path, {"op": "add", "path": "/columns/0/description", "value": text}).ok()
    assert site.sql.value("SELECT col_description(%s::regclass, 1)", f"{name}.{name}") == text
    test = {"columnName": HOSTILE, "testCase": {"columnTestType": "columnValuesToBeUnique"}}
    assert site.ada.request("PUT", f"{path}/columnTest", test).ok()["columns"][0]["columnTests"]
    removal = f"{path}/columnTest/{segment(HOSTILE)}/columnValuesToBeUnique"
    assert "columnTests" not in site.ada.request("DELETE", removal).ok()["columns"][0]
    assert HOSTILE in site.ada.get(f"{TABLES}/name/{segment(HOSTILE)}").error(404)
