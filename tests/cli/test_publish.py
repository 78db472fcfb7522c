import json
import ssl
from decimal import Decimal

import pytest

from tests.cli.stand_in import TOKEN, running_stand_in
from tests.cli.support import HOSTILE, conninfo_of, create_logins, make_certificate, run_tarn
from tests.support.openmetadata import needs_schemas
from tests.support.servers import TEMPLATE
from tools.client import quote

pytestmark = needs_schemas

DATABASE = "published"
EXACT = "12345678901234567890123.4567890"
ODD = '"' + f"x.{HOSTILE}".replace('"', '""') + '"'
MANIFEST = {
    "metadata": {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "generated_at": "2026-01-01T06:00:00Z",
    },
    "nodes": {
        "model.shop.totals": {
            "resource_type": "model",
            "name": "totals",
            "schema": "public",
            "alias": "totals",
            "original_file_path": "models/totals.sql",
            "raw_code": "select total from orders",
            "depends_on": {"nodes": []},
        }
    },
    "sources": {},
}


@pytest.fixture(scope="module")
def publish(server):
    """Runs `tarn publish`. Ada owns six tables and a dropped one, and Bo may read two of them."""
    server.copy_database(DATABASE, TEMPLATE)
    with server.connect(DATABASE) as client:
        create_logins(client, "pub_ada", "pub_bo")
        for statement in [
            f"""GRANT CREATE ON DATABASE {DATABASE} TO pub_ada;
                GRANT CREATE ON SCHEMA public TO pub_ada; SET SESSION AUTHORIZATION pub_ada""",
            f"""CREATE TABLE people (id int PRIMARY KEY, email text, boss int REFERENCES people);
                CREATE TABLE orders (person int REFERENCES people, total numeric);
                CREATE TABLE events (at date, what varchar(9)) USING lake;
                CREATE TABLE parts (day date) PARTITION BY RANGE (day);
                CREATE VIEW totals AS SELECT total FROM orders;
                CREATE SCHEMA {ODD}; CREATE TABLE {ODD}.{ODD} ({ODD} int REFERENCES people);
                CREATE TABLE "dropped.one" (); CREATE TABLE "re>placed" ();
                INSERT INTO people VALUES (1, 'ada@private'); INSERT INTO {ODD}.{ODD} VALUES (1);
                INSERT INTO orders VALUES (1, {EXACT});
                COMMENT ON TABLE orders IS {quote(HOSTILE)};
                GRANT SELECT (person) ON orders TO pub_bo; GRANT SELECT ON events TO pub_bo""",
            'DROP TABLE "dropped.one", "re>placed"',
            "SELECT count(*) FROM orders JOIN people ON person = id",
            f"""SELECT openmetadata.add_tag('people', 'PII.Sensitive', 'email'),
                       openmetadata.add_tag('orders', 'Sales & more.Core/1'),
                       openmetadata.profile('orders'),
                       openmetadata.profile({quote(f"{ODD}.{ODD}")})""",
            f"SELECT * FROM openmetadata.import_dbt({quote(json.dumps(MANIFEST))})",
            "SELECT openmetadata.flush_usage()",
            'RESET SESSION AUTHORIZATION; CREATE TABLE "re>placed" ()',
        ]:
            client.execute(statement)

    def run(target, *flags, role="pub_ada", token=TOKEN):
        source = conninfo_of(server, DATABASE, role)
        flags = ["--server", target.url, *flags]
        result = run_tarn("publish", "-d", source, *flags, OPENMETADATA_TOKEN=token)
        assert token.strip() not in result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def target():
    with running_stand_in() as stand_in:
        yield stand_in


def table_names(target):
    return sorted(table["name"][:6] for table in target.entities["tables"].values())


def test_everything_arrives_and_a_second_run_changes_nothing(publish, target):
    ada = target.add("users", name="pub_ada")
    pii = target.add("classifications", name="PII", description="The server's own.")
    result = publish(target, "--samples")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "Tables published: 6, deleted: 0; failures: 0\n"

    service = target.entities["services/databaseServices"]["tarn"]
    assert service["connection"]["config"].keys() == {"type", "username", "hostPort", "database"}
    assert target.entities["classifications"]["PII"] == pii
    assert target.entities["tags"].keys() == {"PII.Sensitive", "Sales & more.Core/1"}
    orders = target.table("orders")
    assert (orders["fqn"], orders["description"]) == (f"tarn.{DATABASE}.public.orders", HOSTILE)
    assert orders["owners"] == [{"id": ada["id"], "type": "user"}]
    people_id = f"tarn.{DATABASE}.public.people.id"
    assert orders["tableConstraints"][0]["referredColumns"] == [people_id]
    assert orders["tableProfile"][0]["columnProfile"][1]["sum"] == Decimal(EXACT)
    assert orders["sampleData"]["rows"] == [[1, Decimal(EXACT)]]
    assert list(orders["usage"].values()) == [2]
    joined = [{"fullyQualifiedName": people_id, "joinCount": 1}]
    assert list(orders["joins"].values()) == [[{"columnName": "person", "joinedWith": joined}]]
    assert target.table("people")["sampleData"]["rows"] == [[1, "********", None]]
    assert target.table("events")["fileFormat"] == "parquet"
    assert target.table("parts")["tablePartition"]["columns"][0]["intervalType"] == "TIME-UNIT"
    assert "orders" in target.table("totals")["schemaDefinition"]
    assert target.table("totals")["dataModel"]["path"] == "models/totals.sql"
    assert target.edges == {("orders", "totals")}

    target.changes.clear()
    target.requests.clear()
    assert publish(target, "--samples").returncode == 0
    assert target.changes == []
    assert "PUT /services/databaseServices" not in target.requests


def test_a_dropped_table_is_deleted_unless_another_has_its_name(publish, target):
    for name in ["dropped.one", "re__reserved__arrow__placed"]:
        fqn = f"tarn.{DATABASE}.public." + (f'"{name}"' if "." in name else name)
        target.entities["tables"][fqn] = {"id": name, "name": name, "columns": []}
    assert "deleted: 1;" in publish(target).stdout
    assert "droppe" not in table_names(target)
    assert "re__re" in table_names(target)
    assert "owners" not in target.table("orders")
    assert not [request for request in target.requests if "sampleData" in request]


def test_a_role_publishes_only_what_it_sees(publish, target):
    bodies = []
    target.fault = lambda request, body: bodies.append(request + body)
    assert publish(target, "--samples", role="pub_bo").returncode == 0
    assert table_names(target) == ["events", "orders"]
    assert target.table("orders")["sampleData"] == {"columns": ["person"], "rows": [[1]]}
    for secret in ["people", "totals", "dropped", EXACT[:20]]:
        assert secret not in "".join(bodies)


def test_a_dry_run_prints_the_requests_and_sends_none(publish, target):
    result = publish(target, "--dry-run", role="pub_bo")
    assert (result.returncode, target.requests) == (0, [])
    publish(target, role="pub_bo")
    lines = [line.split(" ", 2) for line in result.stdout.splitlines()]
    assert [line[0] for line in lines] == [request.split()[0] for request in target.requests]
    tables = [json.loads(line[2]) for line in lines if line[:2] == ["PUT", "/api/v1/tables"]]
    assert tables[1]["description"] == HOSTILE


def test_busy_and_failing_servers_are_tried_three_times(publish, target):
    statuses = [503, 429]
    target.fault = lambda request, _: request == "PUT /databases" and statuses and statuses.pop()
    assert publish(target, role="pub_bo").returncode == 0
    assert target.requests.count("PUT /databases") == 3

    target.requests.clear()
    target.fault = lambda request, _: request == "PUT /databases" and 500
    result = publish(target, role="pub_bo")
    assert (result.returncode, target.requests[1:]) == (1, ["PUT /databases"] * 3)
    assert "HTTP 500" in result.stderr


@pytest.mark.parametrize(("status", "cause"), [(400, "failed for"), (307, "not followed")])
def test_a_failure_is_reported_with_its_table_and_the_rest_go_on(publish, target, status, cause):
    target.fault = lambda _, body: '"events"' in body and status
    result = publish(target, role="pub_bo")
    assert (result.returncode, table_names(target)) == (1, ["orders"])
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"tarn: public.events: PUT /tables: HTTP {status}")
    assert cause in line
    assert "\x1b" not in line
    assert not [request for request in target.requests if "redirected" in request]


def test_a_bad_token_stops_the_run(publish, target):
    assert publish(target, token=f"{TOKEN}\r\nX-More: 1").returncode == 2
    assert target.requests == []
    target.fault = lambda request, _: request == "PUT /tables" and 401
    result = publish(target, role="pub_bo")
    assert (result.returncode, "OPENMETADATA_TOKEN" in result.stderr) == (1, True)
    assert target.requests.index("PUT /tables") == len(target.requests) - 1


def test_the_servers_certificate_is_checked(publish, tmp_path):
    certificate, key = make_certificate(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with running_stand_in(context) as target:
        target.url += "/api/"
        result = publish(target, role="pub_bo")
        assert (result.returncode, "certificate" in result.stderr, target.requests) == (1, True, [])
        assert publish(target, f"--tls-ca={certificate}", role="pub_bo").returncode == 0
