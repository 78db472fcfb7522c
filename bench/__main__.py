import contextlib
import shlex
import sys
from pathlib import Path

from bench import catalog as data_catalog
from bench import metastore, tables, timeseries
from bench.duckdb_process import DuckDBProcess, same_values
from bench.options import Options, parse
from bench.results import Load, QueryResult, Results, print_queries, print_targets
from tools import catalog, tpch
from tools.client import Client
from tools.paths import ROOT, program
from tools.report import MEGABYTE, step
from tools.server import Server, ServerError

STATE = ROOT / ".bench"
# The comment on a database whose load ran to its end.
LOADED = "loaded"


def server_settings(options: Options) -> dict[str, str]:
    return {
        "tarn.threads": str(options.threads),
        "tarn.memory_limit": f"{options.memory_limit}MB",
        "tarn.inline_rows": "0",  # DuckDB can read only what is in files
        "tarn.maintenance_interval": "0",  # it would rewrite files during a measurement
        "tarn.timeseries_naptime": "0",
        # The heap gets as many processes, and the usual tuning for analytics.
        "max_parallel_workers_per_gather": str(options.threads - 1),
        "shared_buffers": "2GB",
        "work_mem": "256MB",
        "maintenance_work_mem": "512MB",
        "random_page_cost": "1.1",
        "max_wal_size": "8GB",
        "autovacuum": "off",
    }


def is_loaded(server: Server, database: str) -> bool:
    with server.connect() as client:
        comments = client.column(
            "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = %s",
            database,
        )
    return comments == [LOADED]


def load(server: Server, access_method: str, data: Path) -> Load:
    """Loads TPC-H into a database named for the access method."""
    server.create_database(access_method)
    with server.connect(access_method) as client:
        client.set("default_table_access_method", access_method)
        with step(f"Loading the {access_method} tables"):
            measured = Load(tpch.load(client, data), client.peak_memory())
        if access_method == "heap":
            with step("Indexing them"):
                tpch.create_indexes(client)
        with step("Analyzing them"):
            tpch.analyze(client)
            client.execute("CHECKPOINT")  # or it would run during the next measurement
        client.execute(f"COMMENT ON DATABASE {access_method} IS '{LOADED}'")
    return measured


def run_query(
    number: int, sql: str, runs: int, lake: Client, duckdb: DuckDBProcess, heap: Client | None
) -> QueryResult:
    """Runs a query on each system: once to warm it, then against the clock."""
    in_engine = lake.explain(sql).ran_in_engine
    answer, lake_seconds = lake.best_of(runs, sql)
    duckdb.best_of(1, sql)
    duckdb_rows, duckdb_seconds = duckdb.best_of(runs, sql)
    differs_from = [] if same_values(answer.rows, duckdb_rows) else ["DuckDB"]
    heap_seconds = None
    if heap:
        heap.execute(sql)
        expected, heap_seconds = heap.best_of(runs, sql)
        if answer != expected:
            differs_from.append("heap")
    return QueryResult(number, lake_seconds, duckdb_seconds, heap_seconds, in_engine, differs_from)


def measure(server: Server, options: Options, data: Path) -> Results:
    results = Results(options.memory_limit * MEGABYTE)
    if options.reuse != "all" or not is_loaded(server, "lake"):
        results.lake_load = load(server, "lake", data)
    if not options.skip_heap and not is_loaded(server, "heap"):
        results.heap_load = load(server, "heap", data)

    with (
        server.connect("lake") as lake,
        contextlib.nullcontext() if options.skip_heap else server.connect("heap") as heap,
        DuckDBProcess(options.threads, options.memory_limit, STATE / "duckdb-spill") as duckdb,
    ):
        results.lake_size = catalog.lake_size(lake, tpch.TABLES)
        results.heap_size = heap.heap_size(tpch.TABLES) if heap else None
        for table in tpch.TABLES:
            duckdb.create_view(table, [file.path for file in catalog.data_files(lake, table)])
        queries = tpch.queries()
        with step("Running query"):
            for number in options.queries:
                print(number, end=" ", flush=True)
                result = run_query(number, queries[number], options.runs, lake, duckdb, heap)
                results.queries.append(result)
        results.query_memory = lake.peak_memory()
    return results


def report_analytics(server: Server, options: Options, data: Path) -> bool:
    """Returns whether all answers were the same."""
    results = measure(server, options, data)
    print(
        f"\nTPC-H at scale {options.scale:g}, {options.threads} threads,"
        f" {options.memory_limit} MB, best of {options.runs} warm runs\n"
    )
    print_queries(results)
    print()
    print_targets(results)
    print()
    return results.correct


def main(options: Options) -> int:
    folder = STATE / f"scale-{options.scale:g}"
    data = folder / "csv"
    if any(map(options.includes, ("analytics", "tables", "catalog"))):
        with step(f"Preparing the TPC-H data at scale {options.scale:g}"):
            data = tpch.generate(options.scale, data)
    server = Server(folder / "server")
    server.stop()  # one left running has an older build loaded
    if not (options.reuse and server.exists):
        server.create()
    server.start(server_settings(options))
    correct = True
    try:
        if options.includes("analytics"):
            correct &= report_analytics(server, options, data)
        if options.includes("tables"):
            correct &= tables.report(server, options, data)
        if options.includes("metastore"):
            correct &= metastore.report(server, options)
        if options.includes("timeseries"):
            correct &= timeseries.report(server, options)
        if options.includes("catalog"):
            correct &= data_catalog.report(server, options, data)
    finally:
        if options.keep_running:
            database = {
                "tables": tables.KEYED,
                "metastore": "postgres",
                "timeseries": timeseries.DATABASE,
                "catalog": data_catalog.DATABASE,
            }.get(options.only or "", "lake")
            print("Connect with:", shlex.join([program("psql"), server.conninfo(database)]))
        else:
            server.stop()
    return 0 if correct else 1


if __name__ == "__main__":
    try:
        sys.exit(main(parse()))
    except ServerError as error:
        sys.exit(str(error))
