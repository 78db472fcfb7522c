"""Tiering rewrites a chunk as sorted Parquet, which stays a full part of its table."""

import pyarrow.parquet as pq
import pytest

from tests.support.metastore import notices
from tests.support.storage import files_on_disk
from tests.support.twin import assert_fails
from tests.timeseries.readings import (
    DAILY,
    HOURLY,
    KEYED,
    ROWS_PER_DAY,
    Readings,
    chunk,
    on_day,
)
from tools import catalog


def figures(readings, day):
    return readings.db.rows(
        """SELECT status, row_count, size_bytes, tiered_at IS NOT NULL
           FROM lakets._chunk_metadata WHERE chunk_name = %s""",
        chunk(day),
    )[0]


def parquet_rows(readings, table):
    """The host and the time of each row, as another program finds them."""
    files = [pq.ParquetFile(file.path) for file in catalog.data_files(readings.db, table)]
    return [(row["host"], row["at"]) for file in files for row in file.read().to_pylist()]


def test_tiering_and_untiering_are_real_rewrites(twin):
    readings = Readings(twin)
    readings.execute("DELETE FROM m WHERE at = '2024-03-01 05:00'")
    rows = ROWS_PER_DAY - 2
    readings.tier(1)
    assert readings.access_method(chunk(1)) == "lake"
    assert len(parquet_rows(readings, chunk(1))) == rows
    assert figures(readings, 1) == ("tiered", rows, catalog.lake_size(twin.lake, [chunk(1)]), True)
    assert readings.statuses() == {1: "tiered", 2: "active", 3: "active", 4: "active"}
    readings.check()

    readings.execute(
        "INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1)", "DELETE FROM m WHERE v = 2"
    )
    readings.db.execute("SET default_table_access_method = lake")
    readings.untier(1)
    assert readings.access_method(chunk(1)) == "heap"
    status, row_count, _, has_tiered_at = figures(readings, 1)
    assert (status, row_count, has_tiered_at) == ("active", rows - 1, False)
    readings.check()
    readings.tier(1)
    readings.check()


@pytest.mark.parametrize(
    ("index", "order"), [("v", "at"), ("at, host", "at"), ("host, at DESC", "host, at")]
)
def test_rows_are_sorted_by_series_then_time(twin, index, order):
    readings = Readings(twin)
    readings.execute("UPDATE m SET at = at + interval '1 min' WHERE host = 'a' AND v % 2 = 0")
    readings.execute("UPDATE m SET at = at + interval '2 min' WHERE host = 'b' AND v % 2 = 1")
    readings.db.execute(f"CREATE INDEX ON m ({index})")
    readings.tier(1)
    expected = readings.heap.rows(f"SELECT host, at FROM m WHERE {on_day(1)} ORDER BY {order}")
    assert parquet_rows(readings, chunk(1)) == expected


def test_space_partitions_are_tiered_and_dropped_together(twin):
    readings = Readings(twin, options="'1 day', p_space_column => 'host', p_space_partitions => 2")
    readings.add_rollup("hourly", HOURLY)
    readings.execute("INSERT INTO m SELECT at, host || v % 3, v FROM m ORDER BY at DESC")
    readings.tier(1)
    leaves = readings.db.column(
        "SELECT relid::text FROM pg_partition_tree(%s::regclass) WHERE isleaf", chunk(1)
    )
    assert [readings.access_method(leaf) for leaf in leaves] == ["lake", "lake"]
    for leaf in leaves:
        expected = readings.db.rows(f"SELECT host, at FROM {leaf} ORDER BY 1, 2")
        assert parquet_rows(readings, leaf) == expected
    assert figures(readings, 1)[:2] == ("tiered", 2 * ROWS_PER_DAY)
    readings.execute("UPDATE m SET host = host || 'x' WHERE v % 5 = 0")
    readings.check()
    readings.check_rollup("hourly")

    readings.untier(1)
    assert [readings.access_method(leaf) for leaf in leaves] == ["heap", "heap"]
    readings.tier(1)
    assert readings.drop_before("2024-03-02") == 1
    assert [readings.db.value("SELECT to_regclass(%s)", leaf) for leaf in leaves] == [None, None]


def test_one_pushed_query_spans_hot_and_cold_chunks(twin):
    readings = Readings(twin, cold=[1, 2, 3])
    readings.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1), ('2020-01-01', 'c', 2)")
    assert len(twin.check_pushed(DAILY).lake_queries) == 1


def test_keys_and_constraints_hold_in_a_cold_chunk(twin):
    twin.lake.execute("CREATE TABLE public.hosts USING heap AS SELECT unnest('{a,b}'::text[]) host")
    twin.lake.execute("ALTER TABLE hosts ADD PRIMARY KEY (host)")
    columns = f"{KEYED}, UNIQUE (v, host, at), CHECK (v > 0), FOREIGN KEY (host) REFERENCES hosts"
    readings = Readings(twin, columns, cold=[1])
    for sql, sqlstate in {
        "INSERT INTO m VALUES ('2024-03-01 05:00', 'a', 1)": "23505",
        "UPDATE m SET at = '2024-03-01 05:00' WHERE at = '2024-03-03 05:00'": "23505",
        "UPDATE m SET host = 'a' WHERE at = '2024-03-01 05:00'": "23505",
        "UPDATE m SET v = 0 WHERE at = '2024-03-01 05:00'": "23514",
        "INSERT INTO m VALUES ('2024-03-01 05:10', NULL, 1)": "23502",
        "INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1)": "23503",
    }.items():
        twin.fails(sql, sqlstate)
    assert_fails(readings.db, f"INSERT INTO {chunk(1)} VALUES ('2024-03-09', 'a', 1)", "23514")

    # Only cold rows are left to refer to the host.
    readings.heap.execute("DELETE FROM m")
    readings.db.execute("DELETE FROM m WHERE at >= '2024-03-02'")
    assert_fails(readings.db, "DELETE FROM hosts WHERE host = 'a'", "23503")


def test_rewrites_fire_no_trigger_and_keep_all(twin):
    readings = Readings(twin, KEYED)
    readings.execute(
        "CREATE TABLE fired (what text)",
        """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO fired VALUES (concat(TG_WHEN, TG_OP, OLD, NEW)); RETURN coalesce(NEW, OLD);
           END $$""",
        *(
            f"""CREATE TRIGGER on_{when} {when} INSERT OR UPDATE OR DELETE ON m
                FOR EACH ROW EXECUTE FUNCTION note()"""
            for when in ("BEFORE", "AFTER")
        ),
        "CREATE TABLE remark (host text, at timestamptz,"
        " FOREIGN KEY (host, at) REFERENCES m ON DELETE CASCADE)",
        "INSERT INTO remark SELECT host, at FROM m WHERE v < 5",
    )
    for step, rewrite in enumerate((readings.tier, readings.untier), 1):
        rewrite(1)
        readings.execute(
            f"INSERT INTO m VALUES ('2024-03-01 05:1{step}', 'a', 0)",
            f"UPDATE m SET v = -v WHERE v = 1{step}",
            f"DELETE FROM m WHERE v = {step}",
        )
        readings.check("TABLE fired")
        readings.check("TABLE remark")


def test_columns_of_every_history_survive(twin):
    readings = Readings(twin, "gone int, at timestamptz NOT NULL, host text, v int")
    readings.execute(
        """ALTER TABLE m DROP gone, ADD note text DEFAULT 'old',
                         ADD twice int GENERATED ALWAYS AS (2 * v) STORED""",
        """UPDATE m SET note = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 500) g)
           WHERE v = 3""",
    )
    readings.tier(1)
    readings.execute("ALTER TABLE m ADD later int DEFAULT 7", "UPDATE m SET v = 0 WHERE v = 5")
    readings.check()
    readings.untier(1)
    readings.check()


def test_rewrites_are_transactional(twin):
    readings = Readings(twin, cold=[2])
    files = files_on_disk(readings.db)
    with twin.rolled_back():
        readings.execute("UPDATE m SET v = -v WHERE v % 10 = 0")
        readings.tier(1)
        readings.untier(2)
        readings.execute("DELETE FROM m WHERE v % 7 = 0")
        readings.check()
    assert readings.statuses() == {1: "active", 2: "tiered", 3: "active", 4: "active"}
    assert files_on_disk(readings.db) == files
    readings.check()


def test_only_active_chunks_are_tiered_and_only_tiered_ones_untiered(twin):
    readings = Readings(twin, cold=[2])
    readings.drop_before("2024-03-02")
    for name in (chunk(1), chunk(2), "public.m_default", "public.m", "no such; chunk"):
        with notices(readings.db) as said:
            assert readings.db.value("SELECT lakets.tier_chunk(%s)", name) is False
        assert len(said) == 1
    assert_fails(readings.db, f"SELECT lakets.untier_chunk('{chunk(3)}')")
    assert_fails(readings.db, "SELECT lakets.untier_chunk('public.missing')", "42704")


def test_empty_chunk_is_tiered(twin):
    readings = Readings(twin)
    readings.execute(f"DELETE FROM m WHERE {on_day(1)}")
    readings.tier(1)
    assert figures(readings, 1) == ("tiered", 0, 0, True)
    readings.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1)")
    readings.check()


def test_only_the_owner_rewrites_and_row_security_hides_nothing_from_it(twin, role):
    readings = Readings(twin, cold=[2])
    readings.db.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}; SET ROLE {role}")
    assert_fails(readings.db, f"SELECT lakets.tier_chunk('{chunk(1)}')", "42501")
    assert_fails(readings.db, f"SELECT lakets.untier_chunk('{chunk(2)}')", "42501")
    readings.db.execute("RESET ROLE")
    readings.hand_over(role)
    for table in ("m", chunk(1), chunk(2)):
        readings.db.execute(
            f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
        )
    readings.tier(1)
    readings.untier(2)
    assert readings.db.rows("TABLE m") == []
    readings.db.execute("RESET ROLE")
    readings.check()
