"""The throughput of TPC-H with sixteen clients, against two."""

import contextlib
import queue
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench import analytics, workspace
from bench.analytics import LAKE
from bench.options import Options
from bench.results import TARGET_HEADER, check_target, least_target, no_target
from tools import tpch
from tools.client import Answer, Client
from tools.report import megabytes, print_table, step
from tools.server import Server

FEW, MANY = 2, 16
MIN_THROUGHPUT_RATIO = 0.9
PASSES_PER_RUN = 8


@dataclass(frozen=True)
class Crowd:
    queries_per_second: float
    summed_peak_memory: int
    wrong_answers: int


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were those of a lone client."""
    analytics.load(server, LAKE, options.scale)
    workspace.prewarm(server, LAKE, tpch.TABLES)
    queries = tpch.queries()
    with server.connect(LAKE) as client:
        expected = {queries[number]: client.execute(queries[number]) for number in options.queries}
    # In turns, since a machine's speed drifts. Neither crowd has the other's idle engines about.
    crowds: dict[int, list[Crowd]] = {MANY: [], FEW: []}
    with step(f"Running {MANY} and {FEW} clients in turn"):
        for run in range(options.runs):
            for count, measured in crowds.items():
                measured.append(_measure(server, count, expected, random.Random(run)))
    many, few = map(_together, crowds.values())

    print(f"\nClients on TPC-H at scale {options.scale:g}, over {options.runs} turns\n")
    ours, theirs = many.queries_per_second, few.queries_per_second
    name = f"queries a second, {MANY} clients / {FEW}"
    wrong = few.wrong_answers + many.wrong_answers
    memories = many.summed_peak_memory, few.summed_peak_memory
    rows = [
        least_target(name, f"{ours:.2f}", f"{theirs:.2f}", ours / theirs, MIN_THROUGHPUT_RATIO),
        no_target(f"sum of their peak memories / {FEW}", *memories, megabytes),
        check_target("wrong answers", str(wrong), "none", wrong == 0),
    ]
    print_table(TARGET_HEADER, rows)
    print()
    return wrong == 0


def _together(turns: list[Crowd]) -> Crowd:
    return Crowd(
        statistics.harmonic_mean([turn.queries_per_second for turn in turns]),
        max(turn.summed_peak_memory for turn in turns),
        sum(turn.wrong_answers for turn in turns),
    )


def _measure(server: Server, count: int, expected: dict[str, Answer], rng: random.Random) -> Crowd:
    """The clients share one list of queries, so that each run is the same work."""
    # Each client has some turns, however few queries were chosen.
    work = list(expected) * max(PASSES_PER_RUN, PASSES_PER_RUN * MANY // len(expected))
    waiting: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def warm(client: Client) -> int:
        order = random.Random(client.pid).sample(list(expected), len(expected))
        return sum(client.execute(sql) != expected[sql] for sql in order)

    def serve(client: Client) -> int:
        return sum(client.execute(sql) != expected[sql] for sql in iter(waiting.get, None) if sql)

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(count) as pool:
        clients = [stack.enter_context(server.connect(LAKE)) for _ in range(count)]
        wrong = sum(pool.map(warm, clients))
        for sql in (*rng.sample(work, len(work)), *[None] * count):
            waiting.put(sql)
        start = time.perf_counter()
        wrong += sum(pool.map(serve, clients))
        seconds = time.perf_counter() - start
        memory = sum(client.peak_memory() for client in clients)
    return Crowd(len(work) / seconds, memory, wrong)
