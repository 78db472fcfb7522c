"""Times one query on several systems, and compares their answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from bench.duckdb_process import same_values
from bench.results import check_target, milliseconds
from tools.client import Answer, Client
from tools.report import print_table

type Result = Answer | list[list[str]]


class System(Protocol):
    def best_of(self, runs: int, sql: str) -> tuple[Result, float]: ...


@dataclass(frozen=True)
class NewConnection:
    """Runs each query as the first of a backend. Connecting is not timed."""

    connect: Callable[[], Client]

    def best_of(self, runs: int, sql: str) -> tuple[Answer, float]:
        return min((self._run(sql) for _ in range(runs)), key=lambda run: run[1])

    def _run(self, sql: str) -> tuple[Answer, float]:
        with self.connect() as client:
            return client.best_of(1, sql)


@dataclass(frozen=True)
class Race:
    title: str
    seconds: dict[str, float]
    in_engine: bool
    differs_from: list[str]


def race(title: str, sql: str, runs: int, lake: Client, others: Mapping[str, System]) -> Race:
    """`lake` is called Tarn. The systems take turns, since a machine's speed drifts."""
    in_engine = lake.explain(sql).ran_in_engine
    expected = lake.execute(sql)
    differing = {name for name, other in others.items() if not _agrees(expected, other, sql)[0]}
    times: dict[str, list[float]] = {}
    for _ in range(runs):
        for name, system in {"Tarn": lake, **others}.items():
            same, seconds = _agrees(expected, system, sql)
            times.setdefault(name, []).append(seconds)
            if not same:
                differing.add(name)
    best = {name: min(seconds) for name, seconds in times.items()}
    return Race(title, best, in_engine, sorted(differing))


def _agrees(expected: Answer, system: System, sql: str) -> tuple[bool, float]:
    found, seconds = system.best_of(1, sql)
    same = found == expected if isinstance(found, Answer) else same_values(expected.rows, found)
    return same, seconds


def totals(races: Sequence[Race]) -> dict[str, float]:
    return {name: sum(each.seconds[name] for each in races) for name in races[0].seconds}


def all_agree(races: Sequence[Race]) -> bool:
    return not any(each.differs_from for each in races)


def print_races(races: Sequence[Race], against: Sequence[str]) -> None:
    """The times, and Tarn's ratio to those of the systems `against` that took part."""
    names = list(races[0].seconds)
    against = [name for name in against if name in names]

    def cells(seconds: Mapping[str, float]) -> list[str]:
        ratios = (f"{seconds['Tarn'] / seconds[name]:.2f}x" for name in against)
        return [*map(milliseconds, seconds.values()), *ratios]

    rows = [
        [
            each.title,
            *cells(each.seconds),
            "yes" if each.in_engine else "NO",
            f"DIFFERS from {', '.join(each.differs_from)}" if each.differs_from else "same",
        ]
        for each in races
    ]
    header = ["query", *names, *(f"/ {name}" for name in against), "in engine", "answer"]
    print_table(header, [*rows, ["total", *cells(totals(races)), "", ""]])
    print()


def race_checks(races: Sequence[Race]) -> list[list[str]]:
    counts = {
        "queries in the engine": sum(each.in_engine for each in races),
        "answers the same": sum(not each.differs_from for each in races),
    }
    return [
        check_target(name, f"{count} of {len(races)}", "all", count == len(races))
        for name, count in counts.items()
    ]
