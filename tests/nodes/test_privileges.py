"""A role of a node can do what its mapped role can do on the catalog server, and no more."""

import random
import struct

from tests.support.metastore import acting_as, call
from tests.support.twin import assert_fails
from tools.client import Failure, quote

DENIED = "42501"


def test_the_mapped_roles_grants_decide(shared):
    shared.create("t", "a bigint")
    path, role = shared.store.put("a.parquet", {"a": [1]}), shared.mapped_role()
    steps = [
        (("INSERT", "TABLE", "t"), call("copy_table", "t", "SELECT 1")),
        (("SELECT", "FOLDER", "inbox"), call("add_files", "t", path)),
        (("SELECT", "TABLE", "t"), "SELECT sum(a) FROM t"),
    ]
    for grant, sql in steps:
        with acting_as(shared.node, role):
            assert_fails(shared.node, sql, DENIED)
        shared.call("mgrant", *grant, role)
        with acting_as(shared.node, role):
            answer = shared.node.execute(sql)
    assert answer.rows == [("2",)]
    with acting_as(shared.node, role):
        shared.fails(DENIED, "add_files", "t", f"{shared.store.place.uri}in/a.parquet")
        shared.fails(DENIED, "create_view", "t", "public")  # that needs CREATE here
        shared.fails(DENIED, "create_view", "t", "main", True)
        shared.fails(DENIED, "add_column", "t", "b", "int32")
        shared.fails(DENIED, "remove_table", "t")
        shared.fails(DENIED, "cleanup")
        shared.fails(DENIED, "define_catalog_connection", "", "", "", "", "")
    shared.catalog.execute("REVOKE USAGE ON SCHEMA main FROM PUBLIC")
    with acting_as(shared.node, role):
        assert_fails(shared.node, "TABLE t", DENIED)


def test_a_superuser_of_the_node_gains_nothing_there(shared):
    shared.create("t", "a bigint")
    shared.store.put("a.parquet", {"a": [1]})
    role = shared.mapped_role()
    shared.node.execute(f"ALTER ROLE {role} SUPERUSER")
    shared.store.call("mgrant", "INSERT", "TABLE", "t", role)
    with acting_as(shared.node, role):
        assert_fails(shared.node, "TABLE t", DENIED)
        shared.fails(DENIED, "prewarm", "t")
        shared.fails(DENIED, "add_schema", "s")
        shared.fails(DENIED, "add_files", "t", f"{shared.store.place.uri}in/a.parquet")


def test_no_role_borrows_anothers_mapping(shared, role):
    shared.create("t", "a int")
    shared.copy("t", "SELECT 1")
    mapped = shared.mapped_role()
    shared.node.execute("CREATE VIEW above AS TABLE t; GRANT SELECT ON above TO PUBLIC")
    for other, sqlstate in [(role, "42704"), (mapped, DENIED)]:
        for sql in ("TABLE t", "TABLE above", "EXECUTE kept", call("copy_table", "t", "SELECT 2")):
            shared.node.execute("DEALLOCATE ALL; PREPARE kept AS SELECT sum(a) FROM t")
            shared.node.execute(f"BEGIN; EXECUTE kept; SET LOCAL ROLE {other}")
            assert_fails(shared.node, sql, sqlstate)
            shared.node.execute("ROLLBACK")
    with acting_as(shared.node, role):
        assert shared.node.column("SELECT umoptions FROM pg_user_mappings") == [None, None]


def test_roles_that_share_a_mapping_without_a_user_log_in_as_themselves(shared):
    shared.create("t", "a int")
    first, second = shared.mapped_role(), shared.mapped_role()
    for role in (first, second):
        shared.catalog.execute(f"ALTER ROLE {role} PASSWORD 'the same'")
        shared.node.execute(f"DROP USER MAPPING FOR {role} SERVER tarn_catalog")
    shared.node.execute(
        "CREATE USER MAPPING FOR PUBLIC SERVER tarn_catalog OPTIONS (password 'the same')"
    )
    shared.call("mgrant", "SELECT", "TABLE", "t", first)
    shared.node.execute(f"BEGIN; SET LOCAL ROLE {first}; TABLE t; SET LOCAL ROLE {second}")
    assert_fails(shared.node, "TABLE t", DENIED)


def test_a_stored_profile_is_not_shared_with_other_roles(shared, role):
    shared.create("t", "a int")
    shared.copy("t", "SELECT 987654")
    shared.node.execute("SELECT openmetadata.profile('t')")
    entity = "SELECT openmetadata.table_entity('t')::text"
    assert "987654" in shared.node.value(entity)
    with acting_as(shared.node, role):
        assert "987654" not in shared.node.value(entity)


def test_one_transaction_changes_through_one_mapping(shared):
    shared.create("t", "a int")
    role, load = shared.mapped_role(), call("copy_table", "t", "SELECT 1")
    shared.call("mgrant", "ALL", "TABLE", "t", role)
    assert_fails(shared.node, f"{load}; SET LOCAL ROLE {role}; {load}", "0A000")
    shared.node.execute(f"{load}; SET LOCAL ROLE {role}; TABLE t")
    assert shared.catalog.column("TABLE t") == [1]


def test_only_a_superuser_connects_as_the_servers_process(shared):
    shared.create("t", "a int")
    role = shared.mapped_role()
    shared.call("mgrant", "ALL", "TABLE", "t", role)
    rules = shared.server.data / "pg_hba.conf"
    rules.write_text(f"host all {role} 127.0.0.1/32 trust\n{rules.read_text()}")
    shared.restart_catalog_server("stop")
    alter = f"ALTER USER MAPPING FOR {role} SERVER tarn_catalog OPTIONS"
    for options, sqlstate in [
        ("SET password 'never asked for'", "2F003"),
        ("DROP password", "2F003"),
        ("ADD passfile 'any'", "22023"),
    ]:
        shared.node.execute(f"{alter} ({options})")
        with acting_as(shared.node, role):
            assert_fails(shared.node, "TABLE t", sqlstate)
    shared.node.execute(f"{alter} (DROP passfile); ALTER ROLE {role} SUPERUSER")
    with acting_as(shared.node, role):
        assert shared.node.rows("TABLE t") == []


def test_another_catalog_server_is_sent_nobodys_password(shared):
    shared.mapped_role()
    mappings = "SELECT count(*) FROM pg_user_mappings"
    shared.node.execute(shared.server.catalog_connection(shared.database))
    assert shared.node.value(mappings) == 2
    other = shared.new_database(shared.server).connection.info.dbname
    shared.node.execute(shared.server.catalog_connection(other))
    assert shared.node.value(mappings) == 1


def table_id(shared):
    return shared.catalog.value("SELECT table_uuid::text FROM pga_table WHERE table_name = 't'")


def test_a_listing_holds_no_deleted_or_dropped_value(shared):
    shared.create("t", "kept text, gone text")
    shared.store.copy("t", "SELECT 'in a file', 'secret bound'")
    shared.catalog.execute("INSERT INTO t VALUES ('inlined', 'secret cell'), ('secret row', '')")
    shared.catalog.execute("DELETE FROM t WHERE gone = ''; ALTER TABLE t DROP gone")
    listing = shared.catalog.value(
        "SELECT metastore.node_list(%s, false, NULL, '')", table_id(shared)
    )
    assert b"in a file" in listing
    assert b"inlined" in listing
    assert b"secret" not in listing


def message_of_one_file(path, outside=b"\0", digits=b"\0"):
    """As a node describes a file of one row, in a table of one integer."""

    def text(value):
        return struct.pack("<Q", len(value.encode())) + value.encode()

    file = text(path) + struct.pack("<qI Qqq qq Q", 100, 0, 1, 0, 1, 0, 0, 0) + outside
    counts = struct.pack("<?? qqq ???", 0, 0, 1, 1, 0, 0, 0, 0)
    column = struct.pack("<i", 1) + text("int32") + counts + digits + b"\0"
    return struct.pack("<Q", 1) + file + struct.pack("<Q", 1) + column


def test_the_catalog_server_registers_only_files_that_it_has_lent_and_finds(shared):
    shared.create("t", "a int")
    shared.copy("t", "SELECT 1")
    client, table, role = shared.catalog, quote(table_id(shared)), shared.mapped_role()
    lend = f"SELECT convert_from(metastore.node_lend_path({table}, {{}}), 'UTF8')"

    def add(message):
        files = f"'\\x{message.hex()}'"
        return f"SELECT metastore.node_add_files({table}, {files}, 'copy_table', '{{}}')"

    (listed,) = client.column("SELECT path FROM metastore.files('t')")
    with acting_as(client, role):
        for sql in (
            lend.format("''"),
            add(b""),
            f"SELECT metastore.node_list({table}, false, NULL, '')",
            "SELECT metastore.node_sources('inbox/', true)",
            "SELECT metastore.node_clean_up('')",
        ):
            assert_fails(client, sql, DENIED)
    for below in ("../", "a=1/", "x"):
        assert_fails(client, lend.format(quote(below)), "22023")
    assert_fails(client, add(message_of_one_file(listed)), "22023")

    client.execute("BEGIN")
    lent = client.value(lend.format("''"))
    message = message_of_one_file(lent)
    client.execute("SAVEPOINT s")
    without_positions = message_of_one_file(lent, struct.pack("<?qi", True, 0, 1))
    assert_fails(client, add(without_positions), "22023")
    negative_scale = message_of_one_file(lent, digits=struct.pack("<?iii", True, 1, -1, -1))
    assert_fails(client, f"ROLLBACK TO s; {add(negative_scale)}", "22023")
    assert_fails(client, f"ROLLBACK TO s; {add(message)}", "58P01")
    generator = random.Random(1)
    for place in range(len(message)):
        damaged = message[:place] + bytes([generator.randrange(256)]) + message[place + 1 :]
        for each in (message[:place], damaged):
            outcome = client.attempt(f"ROLLBACK TO s; {add(each)}")
            assert isinstance(outcome, Failure)
            assert outcome.sqlstate in ("22023", "XX001")
    client.execute("ROLLBACK")
    shared.twin.check("TABLE t")
