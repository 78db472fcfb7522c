"""What a run measured, and its tables of ratios."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tools.report import MEGABYTE, megabytes, print_table

MAX_QUERY_RATIO = 1.2
MAX_COPY_RATIO = 1.2
MAX_SIZE_RATIO = 0.2
MAX_MEMORY_OVER_LIMIT = 300 * MEGABYTE

TARGET_HEADER = ["measure", "Tarn", "against", "ratio", "target", "verdict"]


@dataclass(frozen=True)
class Load:
    seconds: float
    peak_memory: int


@dataclass(frozen=True)
class QueryResult:
    number: int
    lake_seconds: float
    duckdb_seconds: float
    heap_seconds: float | None
    in_engine: bool
    differs_from: list[str]


@dataclass
class Results:
    """A measure is None if the run's flags left it out."""

    memory_limit: int
    lake_load: Load | None = None
    heap_load: Load | None = None
    lake_size: int = 0
    heap_size: int | None = None
    query_memory: int = 0
    queries: list[QueryResult] = field(default_factory=list)

    @property
    def correct(self) -> bool:
        return not any(query.differs_from for query in self.queries)

    def summarize(
        self, combine: Callable[[Sequence[float]], float]
    ) -> tuple[float, float, float | None]:
        """The times of Tarn, DuckDB and the heap, each combined over all queries."""
        heap = [query.heap_seconds for query in self.queries if query.heap_seconds is not None]
        return (
            combine([query.lake_seconds for query in self.queries]),
            combine([query.duckdb_seconds for query in self.queries]),
            combine(heap) if heap else None,
        )


def print_queries(results: Results) -> None:
    rows = [
        [
            f"Q{query.number}",
            *_times(query.lake_seconds, query.duckdb_seconds, query.heap_seconds),
            "yes" if query.in_engine else "NO",
            f"DIFFERS from {' and '.join(query.differs_from)}" if query.differs_from else "same",
        ]
        for query in results.queries
    ]
    rows.append(["total", *_times(*results.summarize(sum)), "", ""])
    rows.append(["geometric mean", *_times(*results.summarize(statistics.geometric_mean)), "", ""])
    header = ["query", "Tarn", "DuckDB", "heap", "Tarn/DuckDB", "Tarn/heap", "in engine", "answer"]
    print_table(header, rows)


def print_targets(results: Results) -> None:
    lake_total, duckdb_total, _ = results.summarize(sum)
    lake_copy, heap_copy = (
        load.seconds if load else None for load in (results.lake_load, results.heap_load)
    )
    load_memory = results.lake_load.peak_memory if results.lake_load else None
    allowed_memory = results.memory_limit + MAX_MEMORY_OVER_LIMIT
    count = len(results.queries)
    in_engine = sum(query.in_engine for query in results.queries)
    same = sum(not query.differs_from for query in results.queries)
    rows = [
        ratio_target("query time / DuckDB's", lake_total, duckdb_total, MAX_QUERY_RATIO, _seconds),
        ratio_target("COPY / unindexed heap's", lake_copy, heap_copy, MAX_COPY_RATIO, _seconds),
        ratio_target(
            "files / heap's size", results.lake_size, results.heap_size, MAX_SIZE_RATIO, megabytes
        ),
        ratio_target("memory to load / allowed", load_memory, allowed_memory, 1, megabytes),
        ratio_target(
            "memory to query / allowed", results.query_memory, allowed_memory, 1, megabytes
        ),
        ["queries in the engine", str(in_engine), str(count), "", "all", _met(in_engine == count)],
        ["answers the same", str(same), str(count), "", "all", _met(same == count)],
    ]
    print_table(TARGET_HEADER, rows)


def _times(lake: float, duckdb: float, heap: float | None) -> list[str]:
    times = [f"{time * 1000:,.0f} ms" if time else "-" for time in (lake, duckdb, heap)]
    return [*times, f"{lake / duckdb:.2f}x", f"{lake / heap:.2f}x" if heap else "-"]


def ratio_target(
    name: str, ours: float | None, theirs: float | None, most: float, show: Callable[[float], str]
) -> list[str]:
    cells = ["-" if value is None else show(value) for value in (ours, theirs)]
    target = f"at most {most:.2f}x"
    if ours is None or theirs is None:
        return [name, *cells, "-", target, "not measured"]
    return [name, *cells, f"{ours / theirs:.2f}x", target, _met(ours / theirs <= most)]


def check_target(name: str, found: str, target: str, met: bool) -> list[str]:
    return [name, found, "", "", target, _met(met)]


def _seconds(seconds: float) -> str:
    return f"{seconds:.2f} s"


def _met(met: bool) -> str:
    return "met" if met else "MISSED"
