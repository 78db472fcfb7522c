"""The benchmark's command line."""

import argparse
import os
from dataclasses import dataclass

from tools import tpch


@dataclass(frozen=True)
class Options:
    scale: float
    only: str | None
    queries: list[int]
    days: int
    hosts: int
    tables: int
    runs: int
    threads: int
    memory_limit: int
    reuse: str | None
    skip_heap: bool
    keep_running: bool

    def includes(self, part: str) -> bool:
        return part == "analytics" if self.skip_heap else self.only in (None, part)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def query_numbers(text: str) -> list[int]:
    numbers = [int(number) for number in text.split(",")]
    if not set(numbers) <= set(tpch.QUERY_NUMBERS):
        raise argparse.ArgumentTypeError("TPC-H has queries 1 to 22")
    return numbers


def parse() -> Options:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Measures Tarn against heap tables and DuckDB. Fails if an answer differs.",
    )
    add = parser.add_argument
    add("--scale", type=float, default=1, help="the scale factor (default: 1)")
    add(
        "--only",
        choices=["analytics", "tables", "metastore", "timeseries", "catalog"],
        help="only TPC-H's load and queries; inserts, changes and keys; maintenance and loading;"
        " time series; or the data catalog",
    )
    add(
        "--queries",
        type=query_numbers,
        default=list(tpch.QUERY_NUMBERS),
        metavar="N,N",
        help="only these queries",
    )
    add("--days", type=positive, default=10, help="of time series, at least 2 (default: 10)")
    add("--hosts", type=positive, default=100, help="in the time series (default: 100)")
    add("--tables", type=positive, default=10_000, help="in the catalog (default: 10000)")
    add("--runs", type=positive, default=3, help="timed runs of each query (default: 3)")
    add(
        "--threads",
        type=positive,
        default=min(len(os.sched_getaffinity(0)), 8),
        help="for each system (default: all cores, up to 8)",
    )
    add(
        "--memory-limit",
        type=positive,
        default=1024,
        metavar="MB",
        help="for Tarn and DuckDB (default: 1024)",
    )
    add(
        "--reuse",
        nargs="?",
        const="all",
        choices=["all", "heap"],
        help="keep the tables of the last run at this scale: all, or only the heap's",
    )
    add("--skip-heap", action="store_true", help="only analytics, without heap tables")
    add("--keep-running", action="store_true", help="leave the server up, and say how to connect")
    options = Options(**vars(parser.parse_args()))
    if options.skip_heap and options.only not in (None, "analytics"):
        parser.error(f"--skip-heap runs only analytics, so it cannot go with --only={options.only}")
    if options.days < 2:
        parser.error("--days must be at least 2, since the last day stays hot")
    return options
