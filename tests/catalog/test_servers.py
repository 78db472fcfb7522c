"""The catalog across dumps, on a standby, and with the worker."""

from tests.catalog.session import Session
from tests.support.servers import running_server, server_place
from tests.support.waiting import wait_until


def without_local_fields(entity):
    return {k: v for k, v in entity.items() if k not in ("location", "tableQueries")}


def test_a_dump_carries_the_catalog(server, catalog_database, om, role):
    om.execute(
        f"""CREATE TABLE parent (id int PRIMARY KEY, s text); CREATE TABLE gone ();
            CREATE TABLE t (dropped int, id int REFERENCES parent, s text) USING lake;
            CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p DEFAULT;
            CREATE VIEW v AS SELECT id, s FROM parent GROUP BY id;
            CREATE MATERIALIZED VIEW late AS SELECT id, s FROM parent GROUP BY id;
            ALTER TABLE late OWNER TO {role}; GRANT SELECT ON parent TO {role}"""
    )
    om.execute("DROP TABLE gone; ALTER TABLE t DROP dropped; COMMENT ON TABLE t IS 'T'")
    om.execute("INSERT INTO t SELECT id FROM parent JOIN v USING (id)")
    om.call("add_tag", "t", "PII.Sensitive", "s")
    om.call("add_test", "t", "columnValuesToBeUnique", {}, "s")
    om.call("follow", "late")
    om.execute("SELECT openmetadata.profile('t'), openmetadata.run_tests('t')")
    om.execute("SELECT openmetadata.profile('v'), openmetadata.flush_usage()")
    dump = server.run_client("pg_dump", catalog_database)

    def contents(session):
        return [
            (
                without_local_fields(session.call("entity", id)),
                session.call_rows("entity_versions", id),
            )
            for id, _, _ in session.call_rows("tables", True)
        ]

    for flags in ([], ["--single-transaction"]):
        server.copy_database("restored_catalog", "template0")
        server.run_client(
            "psql", "restored_catalog", "-X", "-vON_ERROR_STOP=1", *flags, script=dump
        )
        with server.connect("restored_catalog") as client:
            restored = Session(client)
            assert contents(restored) == contents(om)
            assert restored.edges("t") == om.edges("t")
            restored.execute("ALTER TABLE t RENAME s TO z")
            assert (restored.entity("t")["version"], "tags" in restored.columns("t")["z"]) == (
                2.2,
                True,
            )
    server.drop_database("restored_catalog")


def test_an_owner_can_dump_its_database(server, catalog_database, om, role):
    om.execute(f"CREATE TABLE mine (); ALTER TABLE mine OWNER TO {role}; CREATE TABLE other ()")
    dump = server.run_client("pg_dump", catalog_database, f"--role={role}", "--exclude-table=other")
    assert om.entity("mine")["id"] in dump
    assert om.entity("other")["id"] not in dump


def test_older_tables_the_worker_and_a_standby():
    with running_server(**{"tarn.maintenance_interval": "200ms"}) as primary:
        with primary.connect() as client:
            om = Session(client)
            om.execute("CREATE TABLE t AS SELECT 1 AS a")
            om.execute("CREATE EXTENSION tarn")
            om.execute("TABLE t")
            wait_until(lambda: om.entity("t")["usageSummary"]["dailyStats"]["count"] == 1)
            expected = om.entity("t")
        with server_place() as standby:
            standby.create_from(primary, standby=True).start()
            with standby.connect() as client:
                om = Session(client)
                om.execute("TABLE t")
                assert om.metrics("t")["a"]["sum"] == 1
                assert om.flushed("t") == expected
                om.refuses("25006", "add_tag", "t", "A.b")
