"""What queries on heap tables pay for Tarn's hooks: a server with Tarn against one without."""

import contextlib
import re
import statistics
from collections.abc import Iterator

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, check_target, fine_milliseconds, ratio_target
from tools.report import print_table, step
from tools.server import Server

DATABASE = "hooks"

MAX_RATIO = 1.02
PAIRS_PER_RUN = 10
JOIN = """SELECT t.tid, count(*), sum(a.abalance) FROM pgbench_accounts a
          JOIN pgbench_tellers t USING (bid) JOIN pgbench_branches b USING (bid)
          WHERE a.aid BETWEEN :first AND :first + 20 GROUP BY 1 ORDER BY 1"""
# pgbench's flag, its script, and the transactions that take about half a second.
WORKLOADS = {
    "look-up by key": ("--builtin=select-only", "", 3000),
    "TPC-B transaction": ("--builtin=tpcb-like", "", 400),
    "join and aggregate": ("--file=-", f"\\set first random(1, 99000)\n{JOIN};\n", 500),
}
BALANCES = "SELECT aid, abalance FROM pgbench_accounts WHERE abalance <> 0 ORDER BY 1"


def report(_: Server, options: Options) -> bool:
    """Measures and prints. Returns whether both servers ended with the same rows."""
    with _server("with-tarn", options) as loaded, _server("without-tarn", options) as plain:
        rows = [_compare(name, loaded, plain, options.runs) for name in WORKLOADS]
        with loaded.connect(DATABASE) as ours, plain.connect(DATABASE) as theirs:
            queries = BALANCES, JOIN.replace(":first", "1")
            same = all(ours.execute(sql) == theirs.execute(sql) for sql in queries)

    print(f"\nHeap tables with Tarn and without, median of {options.runs * PAIRS_PER_RUN} pairs\n")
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


def _compare(name: str, loaded: Server, plain: Server, runs: int) -> list[str]:
    """Short runs in turn, since a machine's speed drifts by more than the effect."""
    flag, script, transactions = WORKLOADS[name]

    def seconds(server: Server, seed: int) -> float:
        flags = (flag, "--no-vacuum", f"--transactions={transactions}", f"--random-seed={seed}")
        output = server.run_client("pgbench", DATABASE, *flags, script=script)
        return 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])

    pairs = []
    with step(f"Running pgbench: {name}"):
        for seed in range(runs * PAIRS_PER_RUN):
            order = (loaded, plain) if seed % 2 else (plain, loaded)
            times = {server: seconds(server, seed) for server in order}
            pairs.append((times[loaded], times[plain]))
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    theirs = statistics.median(theirs for _, theirs in pairs)
    return ratio_target(f"{name} / without", ratio * theirs, theirs, MAX_RATIO, fine_milliseconds)
