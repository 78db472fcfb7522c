"""A compute node loads and publishes the tables of its catalog server."""

import pytest

from tests.iceberg.published import Published
from tests.iceberg.readers import PyIceberg
from tests.nodes.lake import Lake
from tests.support.maintenance import purge
from tests.support.metastore import acting_as, call, notices
from tests.support.places import LocalPlace
from tests.support.twin import assert_fails
from tools.iceberg import add_reader

ROWS = "SELECT g, g % 3 FROM generate_series({}, {}) g"


@pytest.fixture
def shared(twin):
    """The node is another database of the same server."""
    with Lake(twin, LocalPlace(twin.server), twin.server) as lake:
        lake.create("t", "id bigint, n bigint")
        yield lake


@pytest.fixture
def check(shared, process, s3):
    reader = PyIceberg(process, add_reader(shared.catalog), s3)
    published = Published(shared.store.twin, reader, reader)

    def check():
        published.check(published_as="main.t")
        assert set(reader.files("main.t")) == published.own_files()

    return check


def test_a_node_s_loads_reach_the_readers(shared, check):
    shared.copy("t", ROWS.format(1, 10))
    shared.call("publish_iceberg", "t")
    check()

    shared.copy("t", ROWS.format(11, 20))
    shared.call("add_files", "t", shared.store.put("a.parquet", {"id": [21], "n": [0]}))
    shared.heap.execute("INSERT INTO t VALUES (21, 0)")
    shared.store.twin.execute("DELETE FROM t WHERE n = 1")
    shared.store.call("publish_iceberg", "t")
    check()

    shared.call("compact", "t")
    shared.call("rename_column", "t", "n", "m")
    shared.heap.execute("ALTER TABLE t RENAME n TO m")
    shared.node.execute("SELECT metastore.publish_iceberg('t'::regclass)")
    shared.call("cleanup")
    check()
    shared.twin.check("TABLE t")

    shared.call("unpublish_iceberg", "t")
    assert shared.catalog.rows("TABLE metastore.iceberg_tables") == []
    purge(shared.catalog)
    shared.assert_no_stray_file()


def test_publishing_is_part_of_the_node_s_transaction(shared, check):
    shared.node.execute(f"BEGIN; {call('publish_iceberg', 't')}; ROLLBACK")
    assert shared.catalog.rows("TABLE metastore.iceberg_tables") == []
    shared.assert_no_stray_file()

    shared.node.execute("BEGIN")
    shared.copy("t", ROWS.format(1, 10))
    shared.store.twin.execute("INSERT INTO t VALUES (0, 0)")  # after the node's snapshot
    shared.call("publish_iceberg", "t")
    shared.copy("t", ROWS.format(11, 20))
    shared.node.execute("COMMIT")
    check()


def test_the_catalog_server_checks_and_warns(shared, role):
    shared.node.execute(
        f"""ALTER ROLE {role} LOGIN PASSWORD '{role}';
            CREATE USER MAPPING FOR {role} SERVER tarn_catalog OPTIONS (password '{role}')"""
    )
    with acting_as(shared.node, role):
        for function in ("publish_iceberg", "unpublish_iceberg"):
            shared.fails("42501", function, "t")
    shared.catalog.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    with notices(shared.node) as told:
        shared.call("publish_iceberg", "t")
    assert [(level, "row-level security" in text) for level, text in told] == [("WARNING", True)]
    assert_fails(shared.node, call("add_iceberg_reader", "reader"), "0A000")
