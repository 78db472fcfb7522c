"""The benchmark's command line."""

import argparse
import os
from dataclasses import dataclass

from tools import tpch

PARTS = {
    "analytics": "TPC-H's load and queries, against DuckDB and the heap",
    "growth": "TPC-H at ten times the scale; only if it is named",
    "timeseries": "server metrics in a chronotable",
    "events": "a wide table of web analytics",
    "files": "a table of many files",
    "iceberg": "republishing that table, and what each of its files costs",
    "clients": "sixteen clients against two",
    "s3": "TPC-H from S3 on loopback",
    "nodes": "TPC-H on a compute node, against its catalog server",
    "hooks": "heap tables with Tarn and without",
    "tables": "inserts, changes and keys",
    "metastore": "maintenance and loading",
    "import": "tarn import against \\copy",
    "catalog": "the data catalog",
    "tenfold": "ten times the rows, files, tables, snapshots and chunks",
    "connection": "the memory of one connection over 100,000 statements",
}


@dataclass(frozen=True)
class Options:
    scale: float
    parts: list[str]
    queries: list[int]
    days: int
    hosts: int
    tables: int
    events: int
    files: int
    csv_size: int
    runs: int
    threads: int
    memory_limit: int
    settings: list[tuple[str, str]]
    reuse: str | None
    skip_heap: bool
    keep_running: bool


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def query_numbers(text: str) -> list[int]:
    numbers = [int(number) for number in text.split(",")]
    if not set(numbers) <= set(tpch.QUERY_NUMBERS):
        raise argparse.ArgumentTypeError("TPC-H has queries 1 to 22")
    return numbers


def part_names(text: str) -> list[str]:
    if not set(text.split(",")) <= PARTS.keys():
        raise argparse.ArgumentTypeError(f"the parts are {', '.join(PARTS)}")
    return text.split(",")


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def parse() -> Options:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Measures Tarn against heap tables and DuckDB. Fails if an answer differs.",
        epilog="parts:\n" + "\n".join(f"  {name:12}{text}" for name, text in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--scale", type=float, default=1, help="the scale factor (default: 1)")
    add("--only", dest="parts", type=part_names, metavar="PART,PART", help="only these parts")
    add(
        "--queries",
        type=query_numbers,
        default=list(tpch.QUERY_NUMBERS),
        metavar="N,N",
        help="only these queries of TPC-H",
    )
    add("--days", type=positive, default=10, help="of time series, at least 2 (default: 10)")
    add("--hosts", type=positive, default=100, help="in the time series (default: 100)")
    add("--tables", type=positive, default=10_000, help="in the catalog (default: 10000)")
    add("--events", type=positive, default=3_000_000, help="of web analytics (default: 3000000)")
    add("--files", type=positive, default=10_000, help="in one table, 100 or more (default: 10000)")
    add("--csv-size", type=positive, default=1024, metavar="MB", help="to import (default: 1024)")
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
        "--set",
        dest="settings",
        type=setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting of the server; may be repeated",
    )
    add(
        "--reuse",
        nargs="?",
        const="all",
        choices=["all", "heap"],
        help="keep the tables that earlier runs at this scale loaded: all, or only TPC-H's heap",
    )
    add(
        "--skip-heap",
        action="store_true",
        help="analytics without heap tables, and by default no more",
    )
    add("--keep-running", action="store_true", help="leave the server up, and say how to connect")
    given = parser.parse_args()
    if not given.parts:
        given.parts = ["analytics"] if given.skip_heap else [p for p in PARTS if p != "growth"]
    options = Options(**vars(given))
    if options.files < 100:
        parser.error("--files must be at least 100, which it is compared with")
    if options.days < 2:
        parser.error("--days must be at least 2, since the last day stays hot")
    return options
