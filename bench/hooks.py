"""What queries on heap tables pay for Tarn's hooks: a server with Tarn against one without."""

import contextlib
import os
import random
import statistics
import time
from collections.abc import Iterator

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, check_target, fine_milliseconds, ratio_target
from tools.client import Client
from tools.report import print_table, step
from tools.server import Server

DATABASE = "hooks"

MAX_RATIO = 1.02
STARTS_PER_RUN = 20  # where its memory happens to lie changes a server's speed as much as Tarn does
TURNS_PER_START = 20
JOIN = """SELECT t.tid, count(*), sum(a.abalance) FROM pgbench_accounts a
          JOIN pgbench_tellers t USING (bid) JOIN pgbench_branches b USING (bid)
          WHERE a.aid BETWEEN {account} AND {account} + 20 GROUP BY 1 ORDER BY 1"""
LOOK_UP = "SELECT abalance FROM pgbench_accounts WHERE aid = {account}"
TPC_B = (
    "BEGIN",
    "UPDATE pgbench_accounts SET abalance = abalance + {delta} WHERE aid = {account}",
    LOOK_UP,
    "UPDATE pgbench_tellers SET tbalance = tbalance + {delta} WHERE tid = {teller}",
    "UPDATE pgbench_branches SET bbalance = bbalance + {delta} WHERE bid = 1",
    "INSERT INTO pgbench_history VALUES ({teller}, 1, {account}, {delta}, CURRENT_TIMESTAMP)",
    "END",
)
# The statements of a transaction, and how many of those make a turn of a few milliseconds.
WORKLOADS = {
    "look-up by key": ((LOOK_UP,), 60),
    "TPC-B transaction": (TPC_B, 10),
    "join and aggregate": ((JOIN,), 12),
}
BALANCES = "SELECT aid, abalance FROM pgbench_accounts WHERE abalance <> 0 ORDER BY 1"


def report(_: Server, options: Options) -> bool:
    """Measures and prints. Returns whether both servers ended with the same rows."""
    with _server("with-tarn", options) as loaded, _server("without-tarn", options) as plain:
        rows = _compare(loaded, plain, options.runs * STARTS_PER_RUN)
        with loaded.connect(DATABASE) as ours, plain.connect(DATABASE) as theirs:
            queries = BALANCES, JOIN.format(account=1)
            same = all(ours.execute(sql) == theirs.execute(sql) for sql in queries)

    print(f"\nHeap tables with Tarn and without, over {options.runs * STARTS_PER_RUN} starts\n")
    rows.append(check_target("their answers", "same" if same else "DIFFER", "same", same))
    print_table(TARGET_HEADER, rows)
    print()
    return same


@contextlib.contextmanager
def _server(name: str, options: Options) -> Iterator[Server]:
    """Both are new, so that neither has more behind it than the other."""
    has_tarn = name == "with-tarn"
    settings = {
        "shared_preload_libraries": "tarn" if has_tarn else "",
        "synchronous_commit": "off",  # the wait for the disk would hide a difference
        "autovacuum": "off",
    }
    server = Server(workspace.STATE / name).create().start(settings | dict(options.settings))
    try:
        if has_tarn:
            server.create_database(DATABASE)
        else:
            with server.connect() as client:
                client.execute(f"CREATE DATABASE {DATABASE}")
        server.run_client("pgbench", DATABASE, "--initialize", "--quiet")
        with server.connect() as client:
            client.execute("CHECKPOINT")
        yield server
    finally:
        server.destroy()


def _compare(loaded: Server, plain: Server, starts: int) -> list[list[str]]:
    dice = random.Random(0)
    pairs: dict[str, list[tuple[float, float]]] = {name: [] for name in WORKLOADS}
    with step("Running statements on both servers in turn"), _on_one_core():
        for _ in range(starts):
            loaded.restart()
            plain.restart()
            with loaded.connect(DATABASE) as ours, plain.connect(DATABASE) as theirs:
                for name, found in pairs.items():
                    found += (_turn(name, ours, theirs, dice) for _ in range(TURNS_PER_START))
    rows = []
    for name, found in pairs.items():
        ratio = statistics.median(with_tarn / without for with_tarn, without in found)
        base = statistics.median(without for _, without in found)
        title = f"{name} / without"
        rows.append(ratio_target(title, ratio * base, base, MAX_RATIO, fine_milliseconds))
    return rows


@contextlib.contextmanager
def _on_one_core() -> Iterator[None]:
    """For the servers started meanwhile too. Waking another core takes a long, unsteady time."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _turn(name: str, ours: Client, theirs: Client, dice: random.Random) -> tuple[float, float]:
    """The seconds of a transaction on each. A machine's speed drifts by more than the effect."""
    templates, count = WORKLOADS[name]
    statements = []
    for _ in range(count):
        values = {
            "account": dice.randint(1, 100_000),
            "teller": dice.randint(1, 10),
            "delta": dice.randint(-5000, 5000),
        }
        statements += [template.format(**values).encode() for template in templates]
    seconds = {client: _seconds(client, statements) for client in dice.sample((ours, theirs), 2)}
    return seconds[ours] / count, seconds[theirs] / count


def _seconds(client: Client, statements: list[bytes]) -> float:
    """Straight through libpq, since a slower client would hide a difference."""
    execute = client.connection.pgconn.exec_
    start = time.perf_counter()
    for statement in statements:
        if error := execute(statement).error_message:
            raise RuntimeError(error.decode())
    return time.perf_counter() - start
