"""Partitioned tables and chronotables are published as one table each."""

import pytest

from tests.support.maintenance import insert
from tests.support.metastore import notices

PARTITIONED = (
    "CREATE TABLE t (id int, n int) PARTITION BY RANGE (id)",
    "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (2000)",
    "CREATE TABLE high PARTITION OF t FOR VALUES FROM (2000) TO (9000) PARTITION BY HASH (n)",
    "CREATE TABLE even PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
    "CREATE TABLE odd PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
)


@pytest.mark.parametrize("storage", ["default", "s3"])
def test_partitions_come_and_go(published):
    published.commit(*PARTITIONED, empty=True)
    published.commit(insert(1, 5000), "DELETE FROM t WHERE id % 7 = 0")
    published.assert_no_copies()
    assert published.data_files(condition=("id", "<", "100")) == published.own_files("low")
    published.commit("UPDATE t SET id = id + 5000 WHERE id < 10")
    published.commit("ALTER TABLE t ADD unit text DEFAULT 'kg'", "ALTER TABLE t RENAME n TO m")
    published.commit("ALTER TABLE t DETACH PARTITION low", "DELETE FROM low WHERE m = 1")
    published.commit("ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (2000)")
    published.commit("DROP TABLE odd", "TRUNCATE low")
    published.assert_no_copies()


@pytest.mark.parametrize("storage", ["default", "s3"])
def test_a_partition_that_numbers_its_columns_otherwise_is_copied(published):
    """Its files have each column under the id of another."""
    published.commit(
        *PARTITIONED,
        insert(1, 10),
        "CREATE TABLE swapped (n int, id int)",
        "INSERT INTO swapped SELECT -g, g FROM generate_series(9000, 9010) g",
        "ALTER TABLE t ATTACH PARTITION swapped FOR VALUES FROM (9000) TO (9999)",
    )
    published.commit("DELETE FROM t WHERE id % 2 = 0")
    published.check(condition=("id", "=", "9001"))
    assert published.data_files() & published.own_files() == published.own_files("low")

    published.publish("swapped")
    published.check("swapped")
    published.assert_no_copies("swapped")


def test_a_parent_has_the_rows_of_its_children(published):
    published.commit(
        "CREATE TABLE t (id int, n int); CREATE TABLE child (more text) INHERITS (t)",
        insert(1, 2),
        "INSERT INTO child VALUES (3, 4, 'more')",
    )


@pytest.fixture
def readings(published):
    """A chronotable with three old days and one row of today, and its heap twin."""
    published.execute(
        "CREATE TABLE t (at timestamptz NOT NULL, host text, cpu float8) USING heap",
        """INSERT INTO t SELECT at, 'host' || n, n / 4.0 FROM generate_series(1, 3) n,
           generate_series(timestamptz '2024-01-01', '2024-01-03 23:00', '1 hour') at""",
        "INSERT INTO t VALUES (date_trunc('day', now()) + '1 day', 'host1', 1)",
    )
    published.lake.execute("SELECT lakets.create_chronotable('t', 'at', '1 day', 'lake')")


@pytest.mark.usefixtures("readings")
def test_a_chronotable_shows_its_cold_chunks(published):
    with notices(published.lake) as told:
        published.publish()
    assert [level for level, text in told if "only the partitions" in text] == ["WARNING"]
    assert published.reader.count("lake.t") == 0

    published.lake.execute(
        """SELECT lakets.add_tiered_retention_policy('t', '7 days', '100 years', 'lake');
           SELECT lakets.run_maintenance('t', 'lake')"""
    )
    published.heap.execute("DELETE FROM t WHERE at > now()")
    published.commit("UPDATE t SET cpu = -1 WHERE host = 'host2' AND at < '2024-01-02 12:00'")
    published.assert_no_copies()


@pytest.mark.usefixtures("readings")
def test_a_mirror_has_all_rows_of_its_chronotable(published):
    mirror = "lakets_cdf._shadow_t"
    published.lake.execute("SELECT lakets.enable_sync('t', 'lake')")
    for change in ("SELECT", "DELETE FROM t WHERE host = 'host2'", "ALTER TABLE t ADD note text"):
        published.execute(change)
        published.lake.execute("SELECT lakets.run_maintenance('t', 'lake')")
        published.publish(mirror)
        published.check(published_as=mirror)
