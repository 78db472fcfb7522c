"""Server metrics in a chronotable whose last day alone is hot, beside an indexed heap table.

The tables are all named cpu: the chronotable in schema public, the plain table in heap, and a
chronotable with the first tenth of the time in tenth.
"""

import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from bench import workspace
from bench.options import Options
from bench.query_file import read_queries
from bench.results import TARGET_HEADER, check_target, least_target, milliseconds, ratio_target
from tools import catalog
from tools.client import Client, quote
from tools.report import megabytes, print_table, step
from tools.server import Server

DATABASE = "timeseries"

MIN_SPEED_UP = 15.0
MIN_NARROW_SPEED_UPS = {1: 3.0, 2: 8.0, 8: 50.0}  # by the number of the query
MAX_QUERY_RATIO = 1.5
MIN_COMPRESSION = 12.0
MAX_INDEX_RATIO = 0.01  # next to nothing
MIN_COPY_RATE = 0.7
MAX_REFRESH_RATIO = 1.2  # the same, within the noise between two runs
REFRESHES_PER_RUN = 5  # each takes milliseconds
LEAST_SECONDS_PER_RUN = 0.1  # one run of a shorter query mostly measures the scheduler

START = "timestamptz '2026-01-01 00:00+00'"
READINGS_PER_DAY = 8640
GAUGES = range(10)
COLUMNS = "time timestamptz NOT NULL, host text NOT NULL, " + ", ".join(
    f"m{gauge} float8" for gauge in GAUGES
)
# A whole number from 0 to 100: a slow wave plus noise. Sums of these are exact in any order.
GAUGE = """CREATE FUNCTION pg_temp.gauge(step int, host int, metric int) RETURNS float8 IMMUTABLE
           RETURN round(48 + 47 * sin(step / (90.0::float8 + host + 13 * metric)))
                  + abs(hashint4(step * 1000 + host * 10 + metric) % 4)"""
ROLLUP = """SELECT lakets.time_bucket('1 hour', time) AS bucket, host, avg(m0), max(m1), count(*)
            FROM {}.cpu GROUP BY 1, 2"""

type Rows = list[list[str]]


@dataclass(frozen=True)
class Query:
    title: str
    seconds: float
    heap_seconds: float
    in_engine: bool
    same_answer: bool


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were the heap's.

    On reused tables it runs only the queries.
    """
    size = f"{options.hosts} hosts, {options.days} days"
    is_new = not workspace.is_loaded(server, DATABASE, size)
    if is_new:
        server.create_database(DATABASE)
    load_rows: Rows = []
    with server.connect(DATABASE) as client, server.connect(DATABASE) as heap:
        heap.execute("SET search_path = heap")
        # As a user has it; the server's 0 is for DuckDB's sake.
        default = client.value("SELECT boot_val FROM pg_settings WHERE name = 'tarn.inline_rows'")
        client.set("tarn.inline_rows", default)
        if is_new:
            client.execute("CREATE SCHEMA heap; CREATE SCHEMA tenth")
            copy_row = _load(client, server.home / "cpu.csv", options)
            load_rows = [*_tier(client, options.days - 1), copy_row]
        workspace.prewarm(server, DATABASE, ["cpu"])
        with step("Running the time-series queries"):
            texts = read_queries(Path(__file__).with_suffix(".sql"))
            queries = [_run(client, heap, *each, options.runs) for each in texts.items()]
            fresh = _run_for_each_host(client, heap, next(iter(texts.values())), options.hosts)
        right = [query.same_answer for query in (*queries, fresh)]
        if is_new:
            refresh_row, same_rollup = _refresh(client, options)
            load_rows.append(refresh_row)
            right.append(same_rollup)
            _remove_late_rows(client)
            workspace.mark_loaded(client, size)

    print(
        f"\nTime series: {options.hosts} hosts, {options.days} days, all but the last cold,"
        f" {options.threads} threads, best of {options.runs} warm runs\n"
    )
    _print_queries(queries, fresh)
    print()
    answers = check_target("answers the same", str(sum(right)), "all", all(right))
    print_table(TARGET_HEADER, [*_query_targets(queries), *load_rows, answers])
    print()
    return all(right)


def _without_tarn(sql: str) -> str:
    """The query as one writes it for plain PostgreSQL."""
    sql = re.sub(r"lakets\.time_bucket\((.*?)\)", rf"date_bin(\1, {START})", sql)
    sql = re.sub(r"lakets\.first\((\w+), time\)", r"(array_agg(\1 ORDER BY time))[1]", sql)
    return re.sub(r"lakets\.last\((\w+), time\)", r"(array_agg(\1 ORDER BY time DESC))[1]", sql)


def _create_table(client: Client, schema: str) -> None:
    table = f"{schema}.cpu"
    client.execute(
        f"""CREATE TABLE {table} ({COLUMNS});
            CREATE INDEX ON {table} (host, time); CREATE INDEX ON {table} (time)"""
    )


def _convert(client: Client, schema: str) -> None:
    client.execute(f"SELECT lakets.create_chronotable('cpu', 'time', '1 day', '{schema}')")


def _add_rollup(client: Client, schema: str) -> None:
    client.execute(f"SELECT lakets.create_rollup('{schema}', {quote(ROLLUP.format(schema))})")


def _load(client: Client, csv: Path, options: Options) -> list[str]:
    gauges = ", ".join(f"pg_temp.gauge(s, h, {gauge})" for gauge in GAUGES)
    with step(f"Generating {options.days * READINGS_PER_DAY * options.hosts:,} readings"):
        client.execute(
            f"""{GAUGE};
                COPY (SELECT {START} + s * interval '10 s', 'host_' || h, {gauges}
                      FROM generate_series(0, {options.days * READINGS_PER_DAY - 1}) s,
                           LATERAL generate_series(s * 0, {options.hosts - 1}) h)
                TO {quote(str(csv))} (FORMAT csv, HEADER)"""
        )
    _create_table(client, "heap")
    _create_table(client, "public")
    # Live data finds its chunks made ahead. These days are past, so a row in each stands in.
    client.execute(
        f"""INSERT INTO cpu SELECT {START} + day * interval '1 day', ''
            FROM generate_series(0, {options.days - 1}) day"""
    )
    _convert(client, "public")
    client.execute("TRUNCATE cpu")
    _add_rollup(client, "public")

    seconds = []
    for table, kind in (("heap.cpu", "a plain table"), ("cpu", "a chronotable with a rollup")):
        client.execute("CHECKPOINT")  # neither may be left with the other's writing
        with step(f"Copying them into {kind}"):
            seconds.append(client.copy_csv(table, csv))
    csv.unlink()
    client.execute("SELECT lakets.refresh_rollup('public', true)")
    plain, ours = seconds
    return least_target(
        "COPY rate / plain table's", f"{ours:.2f} s", f"{plain:.2f} s", plain / ours, MIN_COPY_RATE
    )


def _tier(client: Client, days: int) -> Rows:
    chunks = client.column("SELECT chunk_name FROM lakets.show_chunks('cpu') LIMIT %s", days)

    def index_size() -> int:
        return sum(client.value("SELECT pg_indexes_size(%s::regclass)", name) for name in chunks)

    heap_size, hot_indexes = client.heap_size(chunks), index_size()
    with step(f"Tiering {days} days"):
        for name in chunks:
            client.value("SELECT lakets.tier_chunk(%s)", name)
    with step("Analyzing both tables"):
        client.execute("VACUUM (ANALYZE) cpu, heap.cpu, _rollup_public")
        client.execute("CHECKPOINT")
    size = catalog.lake_size(client, chunks)
    sizes = megabytes(size), megabytes(heap_size)
    name = "cold chunks' indexes / when hot"
    return [
        least_target("cold chunks, times smaller", *sizes, heap_size / size, MIN_COMPRESSION),
        ratio_target(name, index_size(), hot_indexes, MAX_INDEX_RATIO, megabytes),
    ]


def _run(client: Client, heap: Client, title: str, sql: str, runs: int) -> Query:
    in_engine = client.explain(sql).ran_in_engine
    sides = (client, sql), (heap, _without_tarn(sql))
    answer, expected = (each.execute(text) for each, text in sides)
    # In turns, since a machine's speed drifts.
    times = [[_best_for_a_while(each, text) for each, text in sides] for _ in range(runs)]
    seconds, heap_seconds = map(min, zip(*times, strict=True))
    return Query(title, seconds, heap_seconds, in_engine, answer.rows == expected.rows)


def _run_for_each_host(client: Client, heap: Client, sql: str, hosts: int) -> Query:
    """No rows come twice, so neither decoded blocks nor the processor's cache serves it."""
    runs = [
        (client.best_of(1, text), heap.best_of(1, _without_tarn(text)))
        for text in (re.sub(r"host_\d+", f"host_{host}", sql) for host in range(hosts))
    ]
    seconds, heap_seconds = (
        statistics.median(seconds for _, seconds in side) for side in zip(*runs, strict=True)
    )
    same = all(ours.rows == theirs.rows for (ours, _), (theirs, _) in runs)
    title = "the first, for each host in turn (median)"
    return Query(title, seconds, heap_seconds, client.explain(sql).ran_in_engine, same)


def _best_for_a_while(client: Client, sql: str) -> float:
    times: list[float] = []
    while sum(times) < LEAST_SECONDS_PER_RUN:
        times.append(client.best_of(1, sql)[1])
    return min(times)


def _refresh(client: Client, options: Options) -> tuple[list[str], bool]:
    """The late rows go to the first hour, which is cold and has the same rows in both tables."""
    with step("Refreshing after late rows, also with a tenth of the data"):
        _create_table(client, "tenth")
        client.execute(
            f"""INSERT INTO tenth.cpu SELECT * FROM heap.cpu
                WHERE time < {START} + {options.days} * interval '1 day' / 10"""
        )
        _convert(client, "tenth")
        _add_rollup(client, "tenth")
        client.execute(
            """SELECT lakets.tier_chunk(chunk_name)
               FROM lakets.show_chunks('cpu', p_schema_name => 'tenth') WHERE row_count > 0"""
        )
        client.execute("VACUUM (ANALYZE) tenth.cpu, _rollup_tenth")
        client.execute("CHECKPOINT")
        client.set("synchronous_commit", "off")  # the wait for the disk would hide a difference

        times: dict[str, list[float]] = {"public": [], "tenth": []}
        for number in range(options.runs * REFRESHES_PER_RUN):
            late_row = f"VALUES ({START} + interval '5 s', 'host_0', {number}, 101)"
            client.execute(f"INSERT INTO heap.cpu {late_row}")
            for schema, seconds in times.items():
                client.execute(f"INSERT INTO {schema}.cpu {late_row}")
                refresh = f"SELECT lakets.refresh_rollup('{schema}', true)"
                seconds.append(client.best_of(1, refresh)[1])
        stored = client.execute("TABLE _rollup_public ORDER BY 1, 2")
        expected = client.execute(f"{_without_tarn(ROLLUP.format('heap'))} ORDER BY 1, 2")
    ours, theirs = map(min, times.values())
    name = "refresh of a late row / with a tenth"
    row = ratio_target(name, ours, theirs, MAX_REFRESH_RATIO, milliseconds)
    return row, stored.rows == expected.rows


def _remove_late_rows(client: Client) -> None:
    """So that a later run finds the first chunk as tiering left it."""
    for table in ("heap.cpu", "cpu"):
        client.execute(f"DELETE FROM {table} WHERE time = {START} + interval '5 s'")
    client.execute("SELECT metastore.flush('public.cpu')")
    client.execute("VACUUM heap.cpu")


def _print_queries(queries: list[Query], fresh: Query) -> None:
    titled = {f"{number}. {query.title}": query for number, query in enumerate(queries, 1)}
    rows = [
        [
            title,
            milliseconds(query.seconds),
            milliseconds(query.heap_seconds),
            f"{query.seconds / query.heap_seconds:.2f}x",
            "yes" if query.in_engine else "no",
            "same" if query.same_answer else "DIFFERS",
        ]
        for title, query in (titled | {fresh.title: fresh}).items()
    ]
    print_table(["query", "Tarn", "heap", "Tarn/heap", "in engine", "answer"], rows)


def _speed_up(number: int, query: Query, least: float) -> list[str]:
    times = milliseconds(query.seconds), milliseconds(query.heap_seconds)
    ratio = query.heap_seconds / query.seconds
    return least_target(f"query {number}, times faster", *times, ratio, least)


def _query_targets(queries: list[Query]) -> Rows:
    ours = sum(query.seconds for query in queries)
    theirs = sum(query.heap_seconds for query in queries)
    times = milliseconds(ours), milliseconds(theirs)
    worst = max(queries, key=lambda query: query.seconds / query.heap_seconds)
    name = f"worst query ({queries.index(worst) + 1}) / heap's"
    return [
        least_target("all queries, times faster", *times, theirs / ours, MIN_SPEED_UP),
        *(_speed_up(n, queries[n - 1], least) for n, least in MIN_NARROW_SPEED_UPS.items()),
        ratio_target(name, worst.seconds, worst.heap_seconds, MAX_QUERY_RATIO, milliseconds),
    ]
