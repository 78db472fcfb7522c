"""The web page in Chromium, and the routes that only it uses."""

import base64
import http.client
import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from tests.support.servers import TEMPLATE
from tools.paths import ROOT, program
from tools.serve import serving

DATABASE = "web_page"
ADA, BO = "web_ada:pässword:of ada", "web_bo:bo"
TABLE_ROUTES = [("GET", each) for each in ("", "/sample", "/lake", "/chronotable")] + [
    ("POST", each) for each in ("/profile", "/tests")
]

# Each is a transaction, and so a snapshot or a version.
HISTORY = [
    "SET tarn.inline_rows = 1",
    "INSERT INTO orders VALUES (1, 2, 10), (2, 2, 10), (3, 2, 30)",
    "INSERT INTO orders VALUES (4, 2, 110), (5, 2, 999)",
    "DELETE FROM orders WHERE id = 5",
    "SELECT metastore.compact('orders'::regclass)",
    "SELECT lakets.run_maintenance('readings', 'shop')",
    "SELECT email FROM orders o JOIN customers c ON c.id = o.customer WHERE total > 20",
    """SELECT openmetadata.add_test('orders', 'tableRowCountToBeBetween', '{"minValue": 10}')""",
    "SELECT openmetadata.add_test('orders', 'columnValuesToBeUnique', col => 'id')",
    "INSERT INTO customers VALUES (3); SELECT openmetadata.profile('customers')",
    "DELETE FROM customers WHERE id = 3",
    "RESET ROLE; UPDATE openmetadata_internal.profile SET day = day - 2; SET ROLE web_ada",
    "SELECT openmetadata.profile(tbl) FROM openmetadata.tables() WHERE fqn ~ 'customers|<img'",
    "CREATE TABLE gone (a int)",
    "DROP TABLE gone",
    "RESET ROLE",
    "SELECT openmetadata.flush_usage()",
]


class Site:
    def __init__(self, url, client):
        self.url, self.client = url, client

    def ask(self, login, path, method="GET"):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc)
        headers = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
        connection.request(method, f"/api/tarn/{path}", headers=headers)
        with connection.getresponse() as response:
            return response.status, json.load(response)

    def get(self, login, path):
        status, answer = self.ask(login, path)
        assert status == 200, answer
        return answer

    def table(self, name):
        return f"tables/{self.client.value('SELECT openmetadata.entity_id(%s)', f'tarn.{name}')}"


@pytest.fixture(scope="module")
def site(server):
    server.copy_database(DATABASE, TEMPLATE)
    with server.connect(DATABASE) as client, serving(server.conninfo(DATABASE)) as url:
        for statement in [Path(__file__).with_name("shop.sql").read_text(), *HISTORY]:
            client.execute(statement)
        yield Site(url, client)


def test_scenarios_in_chromium(site):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    result = subprocess.run(
        [program("node"), ROOT / "web/tests/page.test.ts"],
        env={**os.environ, "TARN_URL": site.url, "CHROMIUM": chromium},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_an_invisible_table_is_missing_on_every_route(site):
    for method, route in TABLE_ROUTES:
        for table in (site.table("shop.orders"), "tables/00000000-0000-0000-0000-000000000000"):
            assert site.ask(BO, table + route, method)[0] == 404, route
        assert site.ask("web_bo:wrong", table + route, method)[0] == 401, route
    listed = site.get(BO, "search")
    assert [hit["table"]["name"] for hit in listed["hits"]] == ["customers", "readings"]
    assert (listed["total"], listed["schemas"]) == (2, [{"name": "shop", "count": 2}])


def test_a_visible_table_tells_nothing_of_rows_that_the_role_may_not_read(site):
    customers, readings = site.table("shop.customers"), site.table("shop.readings")
    assert site.get(BO, f"{customers}/sample") == {
        "columns": ["id"],
        "rows": [["9007199254740993"], ["2"]],
    }
    profile = site.ask(BO, f"{customers}/profile", "POST")[1]
    assert [column["name"] for column in profile["columnProfile"]] == ["id"]

    for method, route in [("GET", "/sample"), ("GET", "/lake"), ("POST", "/profile")]:
        assert site.ask(BO, readings + route, method)[0] == 403, route
    whole, part = (site.get(login, f"{readings}/chronotable") for login in (ADA, BO))
    assert [chunk["rows"] for chunk in whole["chunks"] if chunk["isCold"]] == [2]
    assert [rollup["name"] for rollup in whole["rollups"]] == ["daily"]
    assert "chunks" not in part
    assert part["rollups"] == []

    site.client.execute(
        "GRANT SELECT ON readings TO web_bo; ALTER TABLE readings ENABLE ROW LEVEL SECURITY"
    )
    try:
        assert "chunks" not in site.get(BO, f"{readings}/chronotable")
        assert site.ask(BO, f"{readings}/lake")[0] == 403
    finally:
        site.client.execute(
            "REVOKE SELECT ON readings FROM web_bo; ALTER TABLE readings DISABLE ROW LEVEL SECURITY"
        )


def test_files_and_snapshots_are_the_table_s_own(site):
    table_id = site.client.value(
        "SELECT table_id FROM axe_catalog.tarn_table WHERE relation = 'orders'::regclass::bigint"
    )
    site.client.execute(f'CREATE TABLE "x,altered_table:{table_id}," (a int) USING lake')
    lake = site.get(ADA, f"{site.table('shop.orders')}/lake")
    changes = [change for commit in reversed(lake["commits"]) for change in commit["changes"]]
    assert changes == ["created", "inserted_into", "inserted_into", "deleted_from", "compacted"]
    assert [(file["rows"], "endSnapshot" in file) for file in lake["files"]] == [
        (4, False),
        (2, True),
        (3, True),
    ]
    size = site.client.value("SELECT file_size_bytes FROM metastore.files('orders'::regclass)")
    assert lake["live"] == {"files": 1, "bytes": size, "rows": 4, "deletedRows": 0}
    for route in ("lake", "chronotable"):
        assert site.ask(ADA, f"{site.table('shop.customers')}/{route}")[0] == 400


def test_search_pages_and_takes_words_as_text(site):
    site.client.execute(
        "CREATE SCHEMA many; GRANT USAGE ON SCHEMA many TO web_ada;"
        + "".join(f"CREATE VIEW many.paged_{n:02} AS SELECT 1 AS a;" for n in range(27))
        + "GRANT SELECT ON ALL TABLES IN SCHEMA many TO web_ada"
    )
    pages = [site.get(ADA, f"search?schema=many&offset={offset}") for offset in (0, 25)]
    names = [hit["table"]["name"] for page in pages for hit in page["hits"]]
    assert names == [f"paged_{n:02}" for n in range(27)]
    assert [page["total"] for page in pages] == [27, 27]
    for words, total in {"%'": 1, "' OR true --": 0, "PAGED_2": 7}.items():
        assert site.get(ADA, f"search?q={quote(words)}")["total"] == total, words
    assert site.ask(ADA, "search?offset=-1")[0] == 400
