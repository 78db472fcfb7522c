"""Who may publish, what they are told, and what the reader's role can do."""

import os
from urllib.parse import quote_from_bytes

import psycopg
import pytest

from tests.support.metastore import acting_as, add_storage, call, notices
from tests.support.places import LocalPlace
from tests.support.twin import assert_fails
from tools.client import Client
from tools.iceberg import add_reader
from tools.server import HOST

DENIED, READ_ONLY = "42501", "25006"
FUNCTIONS = ("publish_iceberg", "unpublish_iceberg")


def told_by(client, function, table):
    with notices(client) as told:
        client.execute(call(function, table))
    return told


def test_only_the_owner_publishes(alone, role):
    alone.commit("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
    alone.lake.execute(f"GRANT ALL ON t TO {role}")
    with acting_as(alone.lake, role):
        for function in FUNCTIONS:
            assert_fails(alone.lake, call(function, "t"), DENIED)
    alone.execute(f"ALTER TABLE t OWNER TO {role}", "INSERT INTO t VALUES (2)")
    with acting_as(alone.lake, role):
        alone.publish()
        alone.check()
        assert told_by(alone.lake, "unpublish_iceberg", "t") == []
        assert told_by(alone.lake, "unpublish_iceberg", "t") == [
            ("NOTICE", 'table "t" is not published, skipping')
        ]
    logged = "SELECT kind FROM axe_catalog.pga_transaction_log WHERE kind LIKE 'un%'"
    assert alone.lake.column(logged) == ["unpublish_iceberg"]


def test_what_cannot_be_published_is_refused(lake):
    lake.execute(
        """CREATE TABLE t (id int); CREATE TABLE plain (id int) USING heap;
           CREATE VIEW v AS TABLE t; CREATE TEMP TABLE passing (id int);
           CREATE TEMP TABLE parted (id int) PARTITION BY LIST (id)"""
    )
    for function in FUNCTIONS:
        for table in ("plain", "v", "passing", "parted"):
            assert_fails(lake, call(function, table), "42809")
        assert_fails(lake, call(function, "missing"), "42P01")
        assert_fails(lake, f"SELECT metastore.{function}(1::regclass)", "42P01")
        assert_fails(lake, f"SELECT metastore.{function}(NULL::text)", "22023")
        assert_fails(
            lake, f"SET LOCAL transaction_read_only = on; {call(function, 't')}", READ_ONLY
        )
    assert_fails(lake, f"SET LOCAL tarn.as_of = 'now'; {call('publish_iceberg', 't')}", READ_ONLY)
    assert lake.rows("TABLE axe_catalog.tarn_iceberg") == []


@pytest.mark.parametrize("folder", [b"what?", b"no#1", b"caf\xe9"])
def test_a_path_that_readers_cannot_spell_is_refused(twin, lake, folder):
    place = LocalPlace(twin.server)
    for path in (folder + b"/scratch", folder):
        place.make_directory(os.fsdecode(path))
    place.uri += f"{quote_from_bytes(folder)}/"
    add_storage(lake, "odd", place)
    lake.execute("SET tarn.default_storage = odd; CREATE TABLE t (id int)")
    assert_fails(lake, call("publish_iceberg", "t"), "0A000")
    assert lake.rows("TABLE axe_catalog.tarn_iceberg") == []


def test_the_publisher_is_warned_of_what_readers_ignore(lake):
    lake.execute(
        """CREATE TABLE plain (id int); CREATE TABLE "Capital" (id int);
           CREATE TABLE guarded (id int); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY"""
    )
    assert told_by(lake, "publish_iceberg", "plain") == []
    for table, words in (("guarded", "row-level security"), ('"Capital"', "Trino cannot find")):
        ((level, text),) = told_by(lake, "publish_iceberg", table)
        assert (level, words in text) == ("WARNING", True)


def test_the_catalog_follows_renames_at_once(alone):
    alone.commit("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
    alone.lake.execute("CREATE MATERIALIZED VIEW m AS TABLE t; CREATE TABLE private (id int)")
    alone.publish("m")
    alone.lake.execute("""ALTER TABLE t RENAME TO "it's"; ALTER TABLE "it's" SET SCHEMA public""")
    assert alone.pyiceberg.tables() == ["lake.m", "public.it's"]
    alone.check(published_as="public.it's")
    alone.check(published_as="lake.m")


def test_a_reader_can_read_the_catalog_and_do_no_more(twin, lake):
    lake.execute(f"REVOKE CONNECT ON DATABASE {twin.database} FROM PUBLIC")
    lake.execute(f"CREATE TABLE t (id int); {call('publish_iceberg', 't')}")
    login = add_reader(lake)
    connection = psycopg.connect(
        host=HOST,
        port=login.port,
        dbname=login.database,
        user=login.role,
        password=login.password,
        autocommit=True,
    )
    with Client(connection) as reader:
        assert reader.rows(
            "SELECT catalog_name, table_namespace, table_name FROM iceberg_tables"
        ) == [("tarn", "lake", "t")]
        assert_fails(reader, "CREATE TEMP TABLE scratch (id int)", READ_ONLY)
        reader.set("default_transaction_read_only", "off")
        assert_fails(reader, "UPDATE iceberg_tables SET metadata_location = 'elsewhere'", "55000")
        for sql in (
            "TABLE lake.t",
            "TABLE axe_catalog.tarn_iceberg_entry",
            "DELETE FROM axe_catalog.tarn_iceberg",
            "CREATE TABLE iceberg_more (id int)",
            call("unpublish_iceberg", "lake.t"),
            call("add_iceberg_reader", "another"),
        ):
            assert_fails(reader, sql, DENIED)
    assert_fails(lake, call("add_iceberg_reader", login.role), "42710")
    assert_fails(lake, call("add_iceberg_reader", None), "22023")


@pytest.mark.parametrize(
    ("clause", "before"),
    [("", ["External", "External"]), ("PARTITION BY LIST (id)", ["Regular", "Partitioned"])],
)
def test_the_entity_says_iceberg_meanwhile(lake, clause, before):
    def entities():
        return [
            lake.value("SELECT openmetadata.table_entity('lake.t', %s)", each)
            for each in ("0.9", "1.x")
        ]

    lake.execute(f"CREATE TABLE t (id int) {clause}")
    for function, version, types in zip(
        FUNCTIONS, (0.2, 0.3), (["Iceberg"] * 2, before), strict=True
    ):
        lake.execute(call(function, "t"))
        assert [(each["tableType"], each["version"]) for each in entities()] == [
            (type_, version) for type_ in types
        ]


def test_init_ends_the_publication_of_a_table_without_lake_partitions(lake):
    lake.execute(f"CREATE TABLE t (id int) PARTITION BY LIST (id); {call('publish_iceberg', 't')}")
    assert len(lake.rows("TABLE metastore.iceberg_tables")) == 1
    lake.execute(call("init", True))
    assert lake.rows("TABLE metastore.iceberg_tables") == []
