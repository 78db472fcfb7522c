import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.openmetadata import checked

_numbers = itertools.count()


class Table:
    def __init__(self, site):
        self.name = f"written_{next(_numbers)}"
        site.sql.execute(
            f"""CREATE TABLE {self.name} (dropped int, id int, "e.mail" text);
                ALTER TABLE {self.name} DROP dropped; GRANT SELECT ON {self.name} TO rest_bo"""
        )
        self.path = site.ada.path_of(f"tarn.public.{self.name}")


@pytest.fixture
def table(site):
    return Table(site)


def op(name, path, value=None, source=None):
    return {"op": name, "path": path} | ({"from": source} if source else {"value": value})


def label(tag):
    return {"tagFQN": tag, "source": "Tag", "labelType": "Manual", "state": "Confirmed"}


def role_id(site, role):
    return str(site.sql.value("SELECT openmetadata.role_id(%s::regrole)", role))


def test_a_patch_makes_one_version(site, table):
    entity = site.ada.patch(
        table.path,
        op("test", "/version", 0.1),
        op("add", "/description", "draft"),
        op("replace", "/description", "People."),
        op("copy", "/columns/1/description", source="/description"),
        op("add", "/displayName", "Key"),
        op("move", "/columns/0/displayName", source="/displayName"),
        op("add", "/tags/-", label("Tier.Tier1")),
        op("add", "/columns/1/tags/0", {"tagFQN": "PII.Sensitive"}),
    ).ok()
    assert (entity["version"], entity["updatedBy"]) == (0.2, "rest_ada")
    assert (entity["description"], entity["tags"]) == ("People.", [label("Tier.Tier1")])
    assert "displayName" not in entity
    assert entity["columns"][0]["displayName"] == "Key"
    assert entity["columns"][1]["tags"] == [label("PII.Sensitive")]
    assert site.sql.value("SELECT col_description(%s::regclass, 3)", table.name) == "People."
    assert site.ada.patch(table.path, op("add", "/description", "People.")).ok() == entity

    removed = ["/description", "/tags", "/columns/1/tags/0"]
    entity = site.ada.patch(table.path, *(op("remove", path) for path in removed)).ok()
    assert entity["version"] == 0.3
    assert not entity.keys() & {"description", "tags"}
    assert "tags" not in entity["columns"][1]


def test_a_bad_patch_changes_nothing(site, table):
    doubling = [op("copy", "/columns/-", source="/columns")] * 40
    for operations, message in [
        ([op("test", "/version", 0.2)], "the test of /version failed"),
        ([op("test", "/missing", 1)], "the test of /missing failed"),
        ([op("replace", "/name", "x")], "name is a read-only attribute"),
        ([op("remove", "/id")], "id is a read-only attribute"),
        ([op("add", "/colour", "red")], "colour is a read-only attribute"),
        ([op("replace", "/columns/0/dataType", "TEXT")], "columns.id.dataType is a read-only"),
        ([op("replace", "/columns/0", 1)], "read-only"),
        ([op("remove", "/columns/0")], "columns is a read-only attribute"),
        ([op("replace", "", [])], "must be an object"),
        ([op("add", "/displayName", 1)], "must be a string"),
        ([op("add", "/displayName", "a\0b")], "NUL"),
        ([op("add", "/tags", "PII.None")], "must be an array"),
        ([op("add", "/tags/-", "PII.None")], "tagFQN"),
        ([op("add", "/columns/1/tags/-", label("no category"))], "invalid tag"),
        ([op("remove", "/owner")], "every table has an owner"),
        ([op("replace", "/owner/name", "rest_bo")], "chosen by its id"),
        ([op("add", "/name/x", 1)], "/name has no members"),
        ([op("remove", "/name/x")], "/name has no members"),
        ([op("add", "/tags/5", 1)], "out of range"),
        ([op("move", "/columns/0/x", source="/columns/0")], "into itself"),
        ([op("add", "description", 1)], "operation 2"),
        ([op("frob", "/description", 1)], "operation 2"),
        ([{"op": "add", "path": "/description"}], "value"),
        ([1], "no path"),
        (doubling, "copies too much"),
        ([{}] * 10_000, "too many operations"),
    ]:
        reply = site.ada.patch(table.path, op("add", "/description", "lost"), *operations)
        assert message in reply.error(400), operations
    for body in [b"", b"[", b"{}", b'["\xff"]', b"[" * 50_000 + b"]" * 50_000]:
        site.ada.request("PATCH", table.path, body).error(400)
    site.ada.request("PATCH", table.path, [], {"Content-Type": "application/json"}).error(415)
    site.bo.patch(table.path, op("add", "/description", "lost")).error(403)
    entity = site.ada.get(table.path).ok()
    assert (entity["version"], entity.get("description")) == (0.1, None)


def test_of_patches_that_test_one_version_one_wins(site, table):
    def patch(text):
        operations = op("test", "/version", 0.1), op("add", "/description", text)
        return site.ada.patch(table.path, *operations).status

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(patch, "abcd")) == [200, 400, 400, 400]


def test_a_patch_gives_a_table_away(site, table):
    site.admin.execute("CREATE ROLE rest_team; GRANT CREATE ON SCHEMA public TO rest_team")
    to_team = op("replace", "/owner", {"id": role_id(site, "rest_team"), "type": "team"})
    site.ada.patch(table.path, to_team).error(403)
    site.ada.patch(table.path, op("replace", "/owner/id", table.path[-36:])).error(400)
    site.admin.execute("GRANT rest_team TO rest_ada")
    assert site.ada.patch(table.path, to_team).ok()["owner"]["name"] == "rest_team"

    site.admin.execute("GRANT rest_team TO rest_ada WITH INHERIT false")
    other = Table(site)
    assert site.ada.patch(other.path, to_team, op("add", "/description", "Yours.")).status == 204
    entity = site.bo.get(f"{other.path}?fields=owner").ok()
    assert (entity["owner"]["name"], entity["description"]) == ("rest_team", "Yours.")


def test_followers_are_the_callers_themselves(site, table):
    path, bo = f"{table.path}/followers", role_id(site, "rest_bo")
    assert [each["id"] for each in site.bo.request("PUT", path, bo).ok()["followers"]] == [bo]
    site.ada.request("PUT", path, bo).error(403)
    site.ada.request("DELETE", f"{path}/{bo}").error(403)
    site.bo.request("PUT", path, {"id": bo}).error(400)
    site.bo.request("PUT", path, "bo").error(400)
    site.bo.request("PUT", path, bo, {"Content-Type": "text/plain"}).error(415)
    assert "followers" not in site.bo.request("DELETE", f"{path}/{bo}").ok()


def test_tests_are_added_and_removed(site, table):
    case = {"tableTestType": "tableRowCountToEqual", "config": {"value": 10**25 + 1}}
    of_table = {"testCase": case, "description": "Full.", "executionFrequency": "Daily"}
    column_case = {"columnTestType": "columnValuesToMatchRegex", "config": {"regex": "@"}}
    of_column = {"columnName": "e_DOT_mail", "testCase": column_case}
    site.ada.request("PUT", f"{table.path}/tableTest", of_table).ok()
    entity = checked(site.ada.request("PUT", f"{table.path}/columnTest", of_column).ok())
    assert entity["tableTests"] == [of_table | {"name": f"{table.name}.tableRowCountToEqual"}]
    assert entity["columns"][1]["columnTests"][0]["testCase"] == column_case

    for kind, body in [
        ("table", []),
        ("table", of_column),
        ("table", of_table | {"colour": "red"}),
        ("table", of_table | {"executionFrequency": "Never"}),
        ("table", {"testCase": case | {"config": {"value": "x"}}}),
        ("table", {"testCase": {"tableTestType": "columnValuesToBeUnique"}}),
        ("column", {"testCase": column_case}),
        ("column", of_column | {"columnName": "missing"}),
    ]:
        site.ada.request("PUT", f"{table.path}/{kind}Test", body).error(400)
    site.bo.request("PUT", f"{table.path}/tableTest", of_table).error(403)
    site.bo.request("DELETE", f"{table.path}/tableTest/tableRowCountToEqual").error(403)

    site.ada.request("DELETE", f"{table.path}/tableTest/tableRowCountToEqual").ok()
    after = site.ada.request(
        "DELETE", f"{table.path}/columnTest/e_DOT_mail/columnValuesToMatchRegex"
    )
    assert "Tests" not in str(after.ok())
