"""TPC-H on lake tables, against DuckDB on the same files and on its own format, and the heap."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass

from bench import workspace
from bench.duckdb_process import on_own_format, on_parquet
from bench.options import Options
from bench.race import (
    NewConnection,
    Race,
    System,
    all_agree,
    print_races,
    race,
    race_checks,
    totals,
)
from bench.results import TARGET_HEADER, in_seconds, milliseconds, no_target, ratio_target
from bench.workspace import HEAP
from tools import catalog, tpch
from tools.client import Client
from tools.report import MEGABYTE, megabytes, print_table, step
from tools.server import Server

LAKE = "lake"
UNCACHED, FIRST_RUN, PARQUET, NATIVE = "cache off", "first run", "DuckDB Parquet", "DuckDB native"

MAX_PARQUET_RATIO = 0.7
MAX_NATIVE_RATIO = 1.25
MAX_UNCACHED_RATIO = 1.1
MAX_HEAP_RATIO = 1.0
MAX_COPY_RATIO = 1.2
MAX_SIZE_RATIO = 0.2
MAX_MEMORY_OVER_LIMIT = 300 * MEGABYTE


@dataclass(frozen=True)
class Load:
    seconds: float
    peak_memory: int


def load(server: Server, access_method: str, scale: float) -> Load | None:
    """Loads TPC-H into a database named for the access method, unless it is there."""
    if workspace.is_loaded(server, access_method):
        return None
    data = workspace.tpch_data(scale)
    server.create_database(access_method)
    with server.connect(access_method) as client:
        client.set("default_table_access_method", access_method)
        with step(f"Loading the {access_method} tables at scale {scale:g}"):
            measured = Load(tpch.load(client, data), client.peak_memory())
        if access_method == HEAP:
            with step("Indexing them"):
                tpch.create_indexes(client)
        with step("Analyzing them"):
            tpch.analyze(client)
            workspace.mark_loaded(client)
    return measured


def race_queries(options: Options, lake: Client, others: Mapping[str, System]) -> list[Race]:
    queries = tpch.queries()
    races = []
    with step("Running query"):
        for number in options.queries:
            print(number, end=" ", flush=True)
            races.append(race(f"Q{number}", queries[number], options.runs, lake, others))
    return races


def memory_target(name: str, peak: int | None, options: Options) -> list[str]:
    allowed = options.memory_limit * MEGABYTE + MAX_MEMORY_OVER_LIMIT
    return ratio_target(f"{name} / allowed", peak, allowed, 1, megabytes)


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were the same."""
    lake_load = load(server, LAKE, options.scale)
    heap_load = None if options.skip_heap else load(server, HEAP, options.scale)
    workspace.prewarm(server, LAKE, tpch.TABLES)
    with contextlib.ExitStack() as stack:
        lake, uncached = (stack.enter_context(server.connect(LAKE)) for _ in range(2))
        uncached.set("tarn.cache_size", 0)
        others: dict[str, System] = {
            UNCACHED: uncached,
            FIRST_RUN: NewConnection(lambda: server.connect(LAKE)),
            PARQUET: stack.enter_context(on_parquet(server, LAKE, tpch.TABLES, options)),
            NATIVE: stack.enter_context(on_own_format(server, LAKE, tpch.TABLES, options)),
        }
        heap_size = None
        if not options.skip_heap:
            others[HEAP] = heap = stack.enter_context(server.connect(HEAP))
            heap_size = heap.heap_size(tpch.TABLES)
        races = race_queries(options, lake, others)
        lake_size, query_memory = catalog.lake_size(lake, tpch.TABLES), lake.peak_memory()

    print(
        f"\nTPC-H at scale {options.scale:g}, {options.threads} threads,"
        f" {options.memory_limit} MB, best of {options.runs} warm runs\n"
    )
    print_races(races, [PARQUET, NATIVE, HEAP])
    lake_copy, heap_copy = (each.seconds if each else None for each in (lake_load, heap_load))
    rows = [
        *_time_targets(races),
        ratio_target("COPY / unindexed heap's", lake_copy, heap_copy, MAX_COPY_RATIO, in_seconds),
        ratio_target("files / heap's size", lake_size, heap_size, MAX_SIZE_RATIO, megabytes),
        memory_target("memory to load", lake_load.peak_memory if lake_load else None, options),
        memory_target("memory to query", query_memory, options),
        *race_checks(races),
    ]
    print_table(TARGET_HEADER, rows)
    print()
    return all_agree(races)


def _time_targets(races: list[Race]) -> list[list[str]]:
    total = totals(races)
    rows = [
        ratio_target(f"{name} / {theirs}", total[ours], total[theirs], most, in_seconds)
        for name, ours, theirs, most in (
            ("warm", "Tarn", PARQUET, MAX_PARQUET_RATIO),
            ("warm", "Tarn", NATIVE, MAX_NATIVE_RATIO),
            (UNCACHED, UNCACHED, PARQUET, MAX_UNCACHED_RATIO),
        )
    ]
    rows.append(no_target(f"{FIRST_RUN} / {PARQUET}", total[FIRST_RUN], total[PARQUET], in_seconds))
    if HEAP in total:
        worst = max(races, key=lambda each: each.seconds["Tarn"] / each.seconds[HEAP])
        ours, theirs = worst.seconds["Tarn"], worst.seconds[HEAP]
        name = f"worst query ({worst.title}) / indexed heap"
        rows.append(no_target("warm / indexed heap", total["Tarn"], total[HEAP], in_seconds))
        rows.append(ratio_target(name, ours, theirs, MAX_HEAP_RATIO, milliseconds))
    return rows
