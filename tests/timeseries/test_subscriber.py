"""Rows that come by logical replication reach rollups and the cache like any others."""

import pytest

from tests.support.servers import TEMPLATE, running_server
from tests.support.waiting import wait_until
from tests.timeseries.readings import FILL, HOURLY, KEYED, Readings, bag
from tools.client import quote


@pytest.fixture(scope="module")
def server():
    with running_server(wal_level="logical") as server:
        yield server


def test_replicated_writes_are_tracked(server, twin):
    readings = Readings(twin, KEYED, cold=[1])
    readings.add_rollup("hourly", HOURLY)
    readings.add_cache()
    server.copy_database("origin", TEMPLATE)
    with server.connect("origin") as origin:
        origin.execute(f"CREATE TABLE m ({KEYED}); {FILL}; CREATE PUBLICATION p FOR TABLE m")
        # Within one server, CREATE SUBSCRIPTION would wait for itself to make the slot.
        origin.execute("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
        readings.db.execute(
            f"""CREATE SUBSCRIPTION s CONNECTION {quote(server.conninfo("origin"))} PUBLICATION p
                WITH (create_slot = false, copy_data = false, synchronous_commit = local)"""
        )
        try:
            for change in (
                "INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1), ('2024-03-09', 'a', 2)",
                "UPDATE m SET v = -v WHERE v IN (3, 192)",
                "UPDATE m SET at = '2024-03-03 05:10' WHERE at = '2024-03-01 07:00'",
                "DELETE FROM m WHERE v < 5",
                "TRUNCATE m",
            ):
                origin.execute(change)
                readings.heap.execute(change)
                wait_until(lambda: bag(readings.db, "TABLE m") == bag(origin, "TABLE m"))
                readings.check_rollup("hourly")
                readings.check_cache()
        finally:
            readings.db.execute("DROP SUBSCRIPTION s")
