"""A bit of everything that Tarn stores, for the tests of backups and upgrades.

Both twins live in one database, so each copy of it carries the heap tables that it must equal.
"""

from tests.iceberg.published import Published
from tests.iceberg.readers import PyIceberg
from tests.support.twin import assert_fails
from tests.support.waiting import wait_until
from tests.timeseries.helpers import ago
from tools.iceberg import add_reader

SUMMARY = "SELECT n, count(*), sum(id), max(hash) FROM t GROUP BY n"
DAILY = "SELECT lakets.time_bucket('1 day', at) AS day, sum(v) AS v FROM {} GROUP BY 1"
FIRST_DAY_ENDS = "2024-03-02 00:00"


def load(first, count, table="t"):
    return f"""INSERT INTO {table} SELECT g, g % 7, md5(g::text)
               FROM generate_series({first}, {first + count - 1}) g"""


def change(twin, first):
    """Adds a file, an inlined batch and deletes."""
    twin.execute(load(first, 1500), load(first + 1500, 5))
    twin.execute("UPDATE t SET n = n + 1 WHERE id % 90 = 0", f"DELETE FROM t WHERE id = {first}")


def add_reading(number):
    """SQL that adds a row to a cold chunk and to its twin."""
    row = f"(timestamptz '2024-03-02 01:00+00' + {number} * interval '1 ms', 'late', {number})"
    return f"INSERT INTO public.readings VALUES {row}; INSERT INTO heap.history VALUES {row}"


def store_tables(twin):
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, n int, hash text)")
    change(twin, 1)
    twin.heap.execute("CREATE TYPE public.mood AS ENUM ('calm', 'odd')")
    twin.execute(
        """CREATE TABLE kinds (gone int, a smallint, b numeric, c interval, d jsonb, e text[],
                               f mood, g timestamptz)""",
        """INSERT INTO kinds
           SELECT 0, g, nullif(g, 5) / 3.0, g * interval '1 day 1 us', jsonb_build_object('k', g),
                  ARRAY['é', NULL], 'odd', 'infinity' FROM generate_series(1, 1000) g""",
        "INSERT INTO kinds (b) VALUES ('NaN')",
        "ALTER TABLE kinds ALTER a TYPE bigint",
        "ALTER TABLE kinds DROP gone, ADD h text DEFAULT 'added'",
        "CREATE TABLE child (id int REFERENCES t) PARTITION BY LIST (id)",
        "CREATE TABLE part PARTITION OF child DEFAULT",
        "INSERT INTO child VALUES (2)",
        "CREATE MATERIALIZED VIEW summary AS SELECT f, sum(a) FROM kinds GROUP BY f",
        "CREATE TABLE keyed (remainder int, id int)",
    )
    twin.lake.execute(
        """DROP TABLE keyed;
           SELECT metastore.add_table('lake.keyed', 'default', 'heap.keyed', 'remainder');
           SELECT metastore.set_sort_key('lake.keyed', 'id')"""
    )
    twin.execute("INSERT INTO keyed SELECT g % 2, -g FROM generate_series(1, 2000) g")


def store_time_series(client):
    """Has a dropped day, a cold one, a dirty one, and a row that waits for its chunk.

    heap.history also has the dropped rows, as the rollup and the mirror must.
    """
    client.execute(
        f"""CREATE TABLE heap.history AS
            SELECT timestamptz '2024-03-01 00:00+00' + v * interval '6 hours' AS at,
                   'h' || v % 2 AS host, v FROM generate_series(0, 11) v;
            CREATE TABLE public.readings AS TABLE heap.history;
            SELECT lakets.create_chronotable('readings', 'at', '1 day');
            SELECT lakets.create_rollup('daily', $${DAILY.format("public.readings")}$$);
            SELECT lakets.create_rollup_view('daily'), lakets.enable_sync('readings');
            SELECT lakets.enable_lvc('readings', '{{host}}', '{{v}}');
            SELECT lakets.add_retention_policy('readings', '100 years');
            SELECT lakets.drop_chunks('readings', {ago(FIRST_DAY_ENDS)});
            SELECT lakets.tier_chunk('public.readings_20240302_000000')"""
    )
    for table in ("public.readings", "heap.history"):
        client.execute(
            f"INSERT INTO {table} VALUES ('2024-03-03 01:00', 'h0', 100), ('2024-03-05', 'h0', 7)"
        )


def store_everything(twin):
    store_tables(twin)
    store_time_series(twin.heap)
    twin.lake.execute(
        """SELECT metastore.publish_iceberg('lake.t');
           SELECT openmetadata.set_description('kinds', 'Of every kind'),
                  openmetadata.add_tag('kinds', 'PII.Sensitive', 'h'),
                  openmetadata.add_test('summary', 'tableRowCountToEqual', '{"value": 2}')"""
    )
    twin.lake.execute("SELECT openmetadata.profile('summary'), openmetadata.run_tests('summary')")


def catalog_entries(twin):
    """What a copy must say as the original does."""
    return twin.lake.rows(
        """SELECT openmetadata.entity(id, '{tags, owner, tableProfile, tests}')
           FROM openmetadata.tables() WHERE tbl IN ('t', 'kinds', 'summary', 'readings')
           ORDER BY fqn"""
    )


def assert_equal_rows(client, query, oracle):
    assert sorted(client.execute(query).rows) == sorted(client.execute(oracle).rows) != [], query


def check_reads(copy):
    for table in ("t", "kinds", "child", "summary", "keyed"):
        copy.check(f"TABLE {table}")
    copy.check_pushed(SUMMARY)
    copy.check_indexed("SELECT * FROM t WHERE id BETWEEN 1490 AND 1510", "t_pkey")
    kept = f"SELECT * FROM history WHERE at >= '{FIRST_DAY_ENDS}'"
    newest = "SELECT DISTINCT ON (host) host, v, at FROM history ORDER BY host, at DESC"
    assert_equal_rows(copy.heap, "TABLE readings", kept)
    assert_equal_rows(copy.heap, "TABLE _rollup_rt_daily", DAILY.format("history"))
    assert_equal_rows(copy.heap, "TABLE _lvc_readings", newest)
    tables = "SELECT table_name FROM axe_catalog.pga_table WHERE end_snapshot IS NULL"
    assert "readings_20240302_000000" in copy.lake.column(tables)


def check_reads_and_writes(copy):
    check_reads(copy)
    copy.fails(load(2, 1), "23505")
    copy.fails("DELETE FROM t WHERE id = 2", "23503")
    change(copy, 1_000_000)
    copy.execute("INSERT INTO keyed SELECT 7, -g FROM generate_series(1, 1000) g")
    assert "7" in copy.lake.column("SELECT partition_value FROM axe_catalog.pga_partition_value")
    assert copy.lake.value("SELECT metastore.sort_key('keyed')") == ["id"]
    copy.heap.execute(add_reading(1_000_000))
    copy.heap.execute("SELECT lakets.run_maintenance(), lakets.refresh_rollup('daily', true)")
    copy.lake.execute("SELECT metastore.compact('lake.t')")
    check_reads(copy)
    assert_equal_rows(copy.heap, "TABLE _rollup_daily", DAILY.format("history"))
    assert_equal_rows(copy.heap, "TABLE lakets_cdf._shadow_readings", "TABLE history")
    assert_fails(copy.heap, "DROP TABLE readings", "2BP01")
    copy.amcheck("t_pkey")


def check_worker_publishes(copy, process, s3):
    """The publication goes on by itself, from the copy's own files."""
    newest = copy.lake.value("SELECT max(snapshot_id) FROM metastore.snapshots")
    is_published = """SELECT count(*) FROM metastore.iceberg_publications
                      WHERE snapshot_id >= %s AND strpos(metadata_location, %s) > 0"""
    copy.heap.execute("ALTER SYSTEM SET tarn.maintenance_interval = '100ms'")
    copy.heap.execute("SELECT pg_reload_conf()")
    try:
        wait_until(lambda: copy.lake.value(is_published, newest, str(copy.server.data)))
    finally:
        copy.heap.execute("ALTER SYSTEM RESET tarn.maintenance_interval")
        copy.heap.execute("SELECT pg_reload_conf()")
    reader = PyIceberg(process, add_reader(copy.lake), s3)
    published = Published(copy, reader, reader)
    published.check()
    assert all(str(copy.server.data) in uri for uri in published.data_files())
