"""The flights as a time series: a chronotable, a daily rollup, and old months as Parquet."""

from demo.display import print_answer, print_sql
from tools.client import Client
from tools.report import megabytes, step

DAILY = """\
SELECT lakets.time_bucket('1 day', departure) AS day, count(*) AS flights,
       round(avg(delay), 2) AS mean_delay, max(delay) AS worst_delay
FROM departures GROUP BY 1"""

CONVERT = "SELECT lakets.create_chronotable('departures', 'departure', '1 month');"
ROLL_UP = f"""\
SELECT lakets.create_rollup('daily', $$
{DAILY}
$$);
SELECT lakets.create_rollup_view('daily');"""
TIER = """\
SELECT lakets.add_tiering_policy('departures', '1 year');
SELECT lakets.run_maintenance('departures');  -- or wait for the background worker"""
CHUNKS = """\
SELECT chunk_name, status, row_count, pg_size_pretty(size_bytes) AS size
FROM lakets.show_chunks('departures', p_older_than => '1 year');"""
LATE_ROW = "VALUES (timestamp '2001-01-02 12:00', 2000, 2475, 'JFK', 'LAX')"
LATE_FLIGHT = f"INSERT INTO departures {LATE_ROW};"
FIRST_DAYS = "SELECT * FROM _rollup_rt_daily ORDER BY day LIMIT 3;"


def run(client: Client) -> bool:
    """Needs heap.flights. Returns whether the rollup gave the heap's answer."""
    print("\nThe same flights as a time series\n")
    with step("Copying them into a plain table, departures"):
        client.execute("CREATE TABLE departures AS TABLE heap.flights")
    _do(client, "Making it a chronotable, with a chunk for each month", CONVERT)
    _do(client, "Adding a daily rollup and its real-time view", ROLL_UP)
    _show(client, FIRST_DAYS)

    before = _size(client, "pg_total_relation_size(chunk_name)")
    _do(client, "Tiering the old chunks to Parquet", TIER)
    _show(client, CHUNKS)
    after = _size(client, "size_bytes + pg_indexes_size(chunk_name)")
    print(
        f"\n  With their indexes, the chunks took {megabytes(before)} and now take"
        f" {megabytes(after)} ({before / after:.1f}x)."
    )

    _do(client, "Adding a late flight to a cold chunk, which the view shows at once", LATE_FLIGHT)
    _show(client, FIRST_DAYS)
    expected = client.execute(
        f"WITH departures AS (TABLE heap.flights UNION ALL {LATE_ROW}) {DAILY} ORDER BY 1"
    )
    same = client.execute("TABLE _rollup_rt_daily ORDER BY 1").rows == expected.rows
    verdict = "match the heap's" if same else "DIFFER FROM THE HEAP'S"
    print(f"\n  The view's {len(expected.rows)} days {verdict}.")
    return same


def _do(client: Client, description: str, sql: str) -> None:
    print()
    with step(description):
        client.execute(sql)
    print()
    print_sql(sql)


def _show(client: Client, sql: str) -> None:
    print_sql(sql)
    print_answer(client.execute(sql))


def _size(client: Client, of_chunk: str) -> int:
    return int(
        client.value(f"SELECT sum({of_chunk}) FROM lakets.show_chunks('departures', '1 year')")
    )
