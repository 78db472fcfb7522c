"""The worker keeps publications current, and each version is the table at one moment."""

import pytest

from tests.support.maintenance import insert
from tests.support.metastore import call
from tests.support.servers import running_server
from tests.support.waiting import repeating, wait_until


@pytest.fixture(scope="module")
def server():
    with running_server(**{"tarn.maintenance_interval": "100ms"}) as server:
        yield server


def wait_for_a_version(published, table="t"):
    """Until one has been made of all that has committed."""
    newest = published.lake.value(
        "SELECT max(snapshot_id) FROM metastore.snapshots WHERE changes_made NOT LIKE 'compacted%'"
    )
    sql = "SELECT snapshot_id FROM metastore.iceberg_publications WHERE table_name = %s::regclass"
    wait_until(lambda: published.lake.value(sql, table) >= newest)


def test_commits_are_published_until_the_publication_ends(alone):
    alone.commit("CREATE TABLE t (id int, n int)", insert(1, 2000))
    for change in (
        insert(2001, 2002),
        "DELETE FROM t WHERE id = 1",
        "UPDATE t SET n = -1 WHERE id = 2",
        "ALTER TABLE t ADD unit text DEFAULT 'kg'",
        "ALTER TABLE t RENAME n TO m",
    ):
        alone.execute(change)
        wait_for_a_version(alone)
        alone.check()

    alone.commit("CREATE TABLE witness (id int, n int)", table="witness", empty=True)
    alone.lake.execute(call("unpublish_iceberg", "t"))
    alone.execute(insert(1, 1), insert(1, 1, "witness"))
    wait_for_a_version(alone, "witness")
    assert alone.pyiceberg.tables() == ["lake.witness"]


def test_no_version_shows_half_a_transaction(alone):
    alone.lake.execute(
        """CREATE TABLE t (id int, n int) PARTITION BY LIST (id);
           CREATE TABLE one PARTITION OF t FOR VALUES IN (1);
           CREATE TABLE rest PARTITION OF t DEFAULT;
           INSERT INTO t SELECT g, 0 FROM generate_series(1, 1500) g"""
    )
    alone.publish()
    transfer = "UPDATE t SET n = n + CASE id WHEN 1 THEN 1 ELSE -1 END WHERE id IN (1, {})"
    balances = set()

    def has_seen_enough():
        rows = alone.reader.rows("lake.t", ["id", "n"])
        assert sorted(id_ for id_, _ in rows) == list(range(1, 1501))
        assert sum(n for _, n in rows) == 0
        balances.add(dict(rows)[1])
        return len(balances) > 6

    with repeating(alone.twin.connect("lake"), lambda number: transfer.format(number % 1499 + 2)):
        wait_until(has_seen_enough)
    assert "ERROR" not in alone.twin.server.log.read_text()
