"""The fields of an entity, in both dialects."""

import json
import time
import uuid

from tests.catalog.session import by_name
from tests.support.openmetadata import DATA, DIALECTS, needs_schemas
from tools.client import quote

# The type, and its dataType in 0.9 and in 1.x.
TYPES = """smallint SMALLINT; integer INT; bigint BIGINT; real FLOAT; float8 DOUBLE;
    numeric NUMERIC; money NUMERIC MONEY; char(3) CHAR; varchar(9) VARCHAR; text TEXT;
    name TEXT; citext TEXT;
    varchar TEXT; bpchar TEXT; boolean BOOLEAN; uuid UUID; date DATE; interval INTERVAL; time TIME;
    timetz TIME; timestamp TIMESTAMP; timestamptz TIMESTAMP TIMESTAMPZ; bytea BYTES BYTEA;
    json JSON; jsonb JSON; mood ENUM; int[] ARRAY; pair STRUCT; pair[] ARRAY; code VARCHAR;
    xml STRING XML; inet STRING INET; cidr STRING CIDR; macaddr STRING MACADDR; bit(2) STRING BIT;
    point STRING POINT; polygon STRING POLYGON; tsvector STRING TSVECTOR; tsquery STRING TSQUERY;
    pg_lsn STRING PG_LSN; int4range STRING UNKNOWN; oid STRING UNKNOWN; numeric(5,-2) NUMERIC"""

HOSTILE = ["a.b", 'say "hi"', "x::y>z", "line\nbreak", "'; DROP TABLE t; --", "%I %s $$", "." * 63]
HOSTILE += ['"' * 63, "<script>", "answer", "t", "v", "n", "Ünï"]


def reference(kind, name):
    return {"id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{kind}:{name}")), "type": kind, "name": name}


def identifier(name):
    return '"' + name.replace('"', '""') + '"'


def fill_everything(om):
    om.execute(
        """SET tarn.inline_rows = 0; CREATE TABLE customers (email varchar(80) PRIMARY KEY);
           INSERT INTO customers VALUES ('a@b');
           CREATE TABLE orders (total numeric(8,2) NOT NULL, email varchar(80) REFERENCES customers,
                                items int[], doc jsonb) USING lake;
           INSERT INTO orders VALUES (10, 'a@b', '{7}', '{"a": 1}'), (30, NULL, NULL, NULL);
           COMMENT ON TABLE orders IS 'Orders.'; COMMENT ON COLUMN orders.total IS 'In euros.';
           CREATE VIEW big AS SELECT total FROM orders WHERE total > 20"""
    )
    om.execute("SELECT 1 FROM orders JOIN customers USING (email)")
    om.call("set_display_name", "orders", "Orders")
    om.call("add_tag", "orders", "Tier.Tier1")
    om.call("add_tag", "orders", "PII.Sensitive", "email")
    om.call("follow", "orders")
    om.call("add_test", "orders", "tableRowCountToEqual", {"value": 2})
    om.call("add_test", "orders", "columnValuesToBeUnique", {}, "email")
    om.call_rows("run_tests", "orders")
    om.call("profile", "orders")
    node = {"resource_type": "model", "schema": "public", "alias": "orders", "raw_code": "select"}
    om.call_rows(
        "import_dbt",
        {"metadata": {"dbt_schema_version": "/manifest/v9.json"}, "nodes": {"m": node}},
    )
    om.call("flush_usage")


@needs_schemas
def test_every_field_of_the_reference_is_filled(om):
    fill_everything(om)
    schema = json.loads((DATA / "openmetadata/0.9/entity/data/table.json").read_text())
    assert om.entity("orders").keys() | om.entity("big").keys() == schema["properties"].keys() - {
        "href"
    }
    example = json.loads((DATA / "openmetadata/examples/table-1.x.json").read_text())
    assert om.entity("orders", "1.x").keys() == example.keys()


def test_fields_come_from_real_state(om, catalog_database):
    start = time.time() * 1000
    fill_everything(om)
    old, new = om.entity("orders"), om.entity("orders", "1.x")
    path = om.value("SELECT path FROM axe_catalog.pga_table WHERE end_snapshot IS NULL")
    me = reference("user", "postgres")
    assert start - 1 <= old["updatedAt"] <= time.time() * 1000
    assert old | {
        "name": "orders",
        "fullyQualifiedName": "tarn.public.orders",
        "displayName": "Orders",
        "description": "Orders.",
        "updatedBy": "postgres",
        "tableType": "External",
        "serviceType": "Postgres",
        "service": reference("databaseService", "tarn"),
        "database": reference("database", "public"),
        "location": reference("location", path),
        "owner": me,
        "followers": [me],
        "deleted": False,
        "tableConstraints": [{"constraintType": "FOREIGN_KEY", "columns": ["email"]}],
    } == old  # fmt: skip
    assert by_name(old["columns"])["total"] == {
        "name": "total",
        "fullyQualifiedName": "tarn.public.orders.total",
        "ordinalPosition": 1,
        "dataType": "NUMERIC",
        "dataTypeDisplay": "numeric(8,2)",
        "constraint": "NOT_NULL",
        "description": "In euros.",
    }
    assert sorted(old["sampleData"]["rows"]) == [
        [10, "********", [7], {"a": 1}],
        [30, "********", None, None],
    ]
    assert (new["id"], new["owners"], new["locationPath"]) == (old["id"], [me], path)
    assert new["databaseSchema"] == reference("databaseSchema", "public")
    assert new["tableConstraints"][0]["referredColumns"] == [
        f"tarn.{catalog_database}.public.customers.email"
    ]
    assert new["tags"][0]["source"] == "Classification"
    assert new["queries"] == [query["query"] for query in old["tableQueries"]]
    assert new["profile"]["sizeInByte"] == om.value(
        "SELECT sum(file_size_bytes) FROM metastore.files('orders'::regclass)"
    )
    total = new["columns"][0]
    assert (total["precision"], total["scale"], total["profile"]["sum"]) == (8, 2, 40)
    assert "FROM public.orders" in om.entity("big")["viewDefinition"]
    assert om.entity("big", "1.x")["schemaDefinition"] == om.entity("big")["viewDefinition"]
    assert str(om.call("role_id", "postgres")) == me["id"]

    bare = om.call("entity", old["id"], "{}")
    assert not bare.keys() & {"owner", "tags", "tableTests", "sampleData", "joins", "location"}
    assert not bare["columns"][1].keys() & {"tags", "columnTests"}
    assert om.call("entity", old["id"], "{tags}").keys() - bare.keys() == {"tags"}
    assert "Invalid field name x" in om.refuses("22023", "entity", old["id"], "{x}").message
    om.refuses("22023", "table_entity", "orders", "2")


def test_types(om):
    expected = [entry.split() for entry in TYPES.split(";")]
    columns = ", ".join(f"{identifier(name)} {name}" for name, *_ in expected)
    om.execute(
        f"""CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('ok');
            CREATE TYPE pair AS (a int, b text); CREATE DOMAIN short AS varchar(4);
            CREATE DOMAIN code AS short; CREATE TABLE t ({columns});
            INSERT INTO t DEFAULT VALUES"""
    )
    om.call("profile", "t")
    old, new = om.columns("t"), om.columns("t", "1.x")
    for name, *types in expected:
        assert (old[name]["dataType"], new[name]["dataType"]) == (types[0], types[-1]), name
    lengths = {name: c["dataLength"] for name, c in old.items() if "dataLength" in c}
    assert lengths == {"char(3)": 3, "varchar(9)": 9, "code": 4}
    assert old["pair[]"]["dataTypeDisplay"] == "array<struct<a:integer,b:text>>"
    assert old["pair[]"]["arrayDataType"] == "STRUCT"
    assert old["pair[]"]["children"][1]["fullyQualifiedName"] == "tarn.public.t.pair[].b"
    assert (old["mood"]["dataTypeDisplay"], new["numeric(5,-2)"]["scale"]) == ("mood", -2)


def test_kinds_of_relation(om):
    om.execute(
        """CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
           CREATE TABLE heap (a int); CREATE TABLE lake (a int) USING lake; CREATE TABLE bare ();
           CREATE VIEW v AS TABLE heap; CREATE VIEW safe WITH (security_barrier) AS TABLE heap;
           CREATE MATERIALIZED VIEW m AS TABLE heap WITH NO DATA;
           CREATE FOREIGN TABLE f (a int) SERVER files OPTIONS (filename 'missing');
           CREATE TABLE p (d date, i int, x text) PARTITION BY RANGE (d, i, x, (i + 1));
           CREATE TABLE l (x text) PARTITION BY LIST (x); CREATE TABLE part PARTITION OF l DEFAULT;
           CREATE TEMP TABLE passing (a int); CREATE SEQUENCE s"""
    )
    kinds = {
        table: tuple(om.entity(table, dialect)["tableType"] for dialect in DIALECTS)
        for _, _, table in om.call_rows("tables")
    }
    assert kinds == {
        **dict.fromkeys(["heap", "bare"], ("Regular", "Regular")),
        **dict.fromkeys(["p", "l"], ("Regular", "Partitioned")),
        "lake": ("External", "External"),
        "v": ("View", "View"),
        "safe": ("SecureView", "SecureView"),
        "m": ("MaterializedView", "MaterializedView"),
        "f": ("External", "Foreign"),
    }
    intervals = [
        key["intervalType"]
        for t in "pl"
        for key in om.entity(t, "1.x")["tablePartition"]["columns"]
    ]
    assert intervals == ["TIME-UNIT", "INTEGER-RANGE", "OTHER", "COLUMN-VALUE"]
    assert "sampleData" not in om.entity("v")
    assert "sampleData" in om.call("entity", om.entity("v")["id"], "{sampleData}")
    for name in ("part", "passing", "s", "pg_class", "axe_catalog.pga_table"):
        om.refuses("42809", "table_entity", name)


def test_constraints_and_positions(om):
    om.execute(
        """CREATE TABLE t (gone int, a int PRIMARY KEY UNIQUE, b int UNIQUE NOT NULL,
                           c int NOT NULL, d int, UNIQUE (d, c));
           ALTER TABLE t DROP gone"""
    )
    entity = om.entity("t")
    assert [(c["ordinalPosition"], c["constraint"]) for c in entity["columns"]] == list(
        enumerate(["PRIMARY_KEY", "UNIQUE", "NOT_NULL", "NULL"], 1)
    )
    assert entity["tableConstraints"] == [{"constraintType": "UNIQUE", "columns": ["d", "c"]}]


def test_hostile_names_and_descriptions_stay_text(om):
    columns = ", ".join(f"{identifier(name)} text" for name in HOSTILE)
    table = f"{identifier('.' * 63)}.{identifier(HOSTILE[4])}"
    om.execute(
        f"""CREATE SCHEMA {identifier("." * 63)}; CREATE TABLE {table} ({columns}) USING lake;
            INSERT INTO {table} VALUES ({", ".join(map(quote, HOSTILE))})"""
    )
    om.execute("BEGIN")
    for name in HOSTILE:
        om.call("set_description", table, name, name)
        om.call("add_test", table, "columnValuesToBeNotInSet", {"forbiddenValues": [name]}, name)
    om.execute("COMMIT")
    assert {status for _, status, _ in om.call_rows("run_tests", table)} == {"Failed"}
    assert [m["maxLength"] for m in om.metrics(table).values()] == list(map(len, HOSTILE))
    for dialect in DIALECTS:
        entity = om.entity(table, dialect)
        assert [c["description"] for c in entity["columns"]] == HOSTILE
        assert [c.get("displayName", c["name"]) for c in entity["columns"]] == HOSTILE
        assert entity["sampleData"]["rows"] == [HOSTILE]
    assert [c["name"] for c in entity["columns"][2:4]] == [
        "x__reserved__colon__y__reserved__arrow__z",
        "line break",
    ]
    old = om.entity(table)
    dots = old["columns"][6]
    assert (len(dots["name"]), dots["name"][-9], len(dots["fullyQualifiedName"])) == (128, "~", 256)
    assert str(om.call("entity_id", old["fullyQualifiedName"])) == old["id"]


def test_look_up_by_name(om):
    om.execute('CREATE TABLE "a_DOT_b" (); CREATE TABLE "a.b" (); SET tarn.service_name = \'x.y\'')
    found = om.call("entity_id", "x_DOT_y.public.a_DOT_b")
    assert om.call("relation_of", found) == '"a_DOT_b"'
    assert om.call("entity_id", "tarn.public.a_DOT_b") is None
    assert om.entity('"a.b"', "1.x")["fullyQualifiedName"].startswith('"x.y".')


def test_samples(om):
    om.execute(
        r"""CREATE TABLE t AS SELECT g, 'NaN'::float8 AS f FROM generate_series(1, 60) g;
            CREATE TABLE odd AS SELECT '"\u0000"'::json AS j"""
    )
    assert len(om.entity("t")["sampleData"]["rows"]) == 50
    assert om.call("sample_data", "t", 1) == {"columns": ["g", "f"], "rows": [[1, "NaN"]]}
    assert om.call("sample_data", "t", 0)["rows"] == []
    assert om.entity("odd")["sampleData"]["rows"] == [[r'"\u0000"']]
    om.refuses("22023", "sample_data", "t", -1)


def test_tags(om):
    om.execute("CREATE TABLE t (a int)")
    for tag in ("Tier.Tier1", "Team.b", "Tier.Tier2", "Team.A", "Team.b", "PII.None"):
        om.call("add_tag", "t", tag)
    om.call("remove_tag", "t", "PII.None")
    assert [tag["tagFQN"] for tag in om.entity("t")["tags"]] == ["Team.A", "Team.b", "Tier.Tier2"]
    for tag in ("plain", "a.b.c", ".a", "Tier.Tier6", "PII.sensitive", "a." + "b" * 44, None):
        om.refuses("22023", "add_tag", "t", tag)
    om.refuses("42703", "add_tag", "t", "a.b", "missing")


def test_search(om):
    om.execute(
        """CREATE TABLE a (order_id int, "Straße" text); COMMENT ON TABLE a IS '100% Late';
           CREATE TABLE order_items (x int); CREATE TABLE "Order" (); CREATE TABLE old_order ();
           COMMENT ON COLUMN order_items.x IS 'late items'; DROP TABLE old_order"""
    )
    om.call("add_tag", "a", "Team.Blue", "order_id")
    om.call("set_display_name", "order_items", "Basket")
    for query, expected in {
        "ORDER": ['"Order"', "order_items", "a"],
        " late  order ": ["order_items", "a"],
        "blue STRASSE": ["a"],
        "basket": ["order_items"],
        "%": ["a"],
        "o_der": [],
        "\\": [],
        "postgres": [],
        "late nothing": [],
    }.items():
        assert [table for table, _, _ in om.call_rows("search", query)] == expected, query
