"""A chunk's hash sub-partitions are made, tiered and dropped together."""

import pytest

from tests.timeseries.helpers import ago, past_chunks, refused, tier

FIRST = "public.t_20240301_000000"
ROWS = "SELECT * FROM {} ORDER BY at, host"


@pytest.fixture(scope="module", autouse=True)
def table(module_db):
    module_db.execute(
        """CREATE TABLE t (at timestamptz, host int, v int, PRIMARY KEY (host, at));
           INSERT INTO t SELECT timestamptz '2024-03-01' + n * interval '1 hour', n % 12, n
           FROM generate_series(0, 47) n;
           CREATE TABLE plain AS TABLE t;
           SELECT lakets.create_chronotable('t', 'at', '1 day', p_space_column => 'host',
                                            p_space_partitions => 3)"""
    )


def leaves(db, chunk):
    """The access method of each sub-partition."""
    return db.column(
        """SELECT amname FROM pg_partition_tree(%s) JOIN pg_class c ON c.oid = relid
           JOIN pg_am a ON a.oid = relam WHERE isleaf""",
        chunk,
    )


def test_chunk_is_listed_once_and_hashed_by_the_space_column(db):
    assert past_chunks(db, columns="row_count, size_bytes > 0") == ["24 | t", "24 | t"]
    assert db.value("SELECT pg_get_partkeydef(%s::regclass)", FIRST) == "HASH (host)"
    assert leaves(db, FIRST) == ["heap"] * 3
    assert db.rows(ROWS.format("t")) == db.rows(ROWS.format("plain"))


def test_drained_chunk_has_sub_partitions(db):
    db.execute(
        """INSERT INTO t SELECT '2020-01-01', n FROM generate_series(1, 20) n;
           SELECT lakets.run_maintenance('t')"""
    )
    assert leaves(db, "t_20200101_000000") == ["heap"] * 3
    assert db.rows("SELECT count(*), count(DISTINCT tableoid) FROM t_20200101_000000") == [(20, 3)]


def test_sub_partitions_are_tiered_and_untiered_together(db):
    tier(db, FIRST)
    assert leaves(db, FIRST) == ["lake"] * 3
    assert past_chunks(db, columns="status, row_count") == ["tiered | 24", "active | 24"]
    refused(db, "INSERT INTO t VALUES ('2024-03-01', 0)", "23505")
    for table in ("t", "plain"):
        db.execute(f"UPDATE {table} SET host = host + 100 WHERE v % 2 = 0")
    assert db.rows(ROWS.format("t")) == db.rows(ROWS.format("plain"))
    db.execute(f"SELECT lakets.untier_chunk('{FIRST}')")
    assert leaves(db, FIRST) == ["heap"] * 3
    assert db.rows(ROWS.format("t")) == db.rows(ROWS.format("plain"))


def test_sub_partitions_are_dropped_together(db):
    tables = db.column("SELECT relid::oid FROM pg_partition_tree(%s)", FIRST)
    assert db.value(f"SELECT lakets.drop_chunks('t', {ago('2024-03-02 00:00')})") == 1
    assert db.rows("SELECT relname FROM pg_class WHERE oid = ANY(%s)", tables) == []


def test_registry_follows_the_space_column(db):
    db.execute("ALTER TABLE t RENAME host TO node")
    assert db.rows("SELECT space_column, space_partitions FROM lakets._chronotable_registry") == [
        ("node", 3)
    ]


def test_too_many_parts_are_refused(db):
    db.execute("CREATE TABLE u (at timestamptz, host int)")
    refused(
        db,
        """SELECT lakets.create_chronotable('u', 'at', p_space_column => 'host',
                                            p_space_partitions => 1025)""",
        "22023",
    )


def test_key_without_the_space_column_is_refused(db):
    db.execute("CREATE TABLE u (at timestamptz PRIMARY KEY, host int)")
    refused(
        db,
        """SELECT lakets.create_chronotable('u', 'at', p_space_column => 'host',
                                            p_space_partitions => 2)""",
        "0A000",
    )
