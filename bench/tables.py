"""What a lake table costs as an ordinary table: inserts, changes and keys.

These change rows, so they have databases of their own, made afresh for each run.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, fine_milliseconds, ratio_target
from tools import tpch
from tools.client import Client
from tools.report import print_table, step
from tools.server import Server

LAKE, HEAP, KEYED, THINNED = "tables_lake", "tables_heap", "tables_keyed", "tables_thinned"

MAX_INSERT_RATIO = 2.0  # half the rate
MAX_CHANGE_RATIO = 1.0
MAX_THINNED_RATIO = 1.3
MAX_LOOK_UP_RATIO = 5.0
MAX_KEYED_RATIO = 1.05  # as fast, within the noise between two runs

PGBENCH_SECONDS = 2
LOOK_UP_ROWS = 100_000
# Ship dates are spread evenly over 2,406 days from here, so this many hold 1 % of lineitem.
FIRST_DAY, DAYS_PER_PERCENT = date(1992, 5, 1), timedelta(24)
SCATTERED_PERCENT = "l_partkey % 100 = 0"
# The heaviest and the lightest scan of lineitem alone.
THINNED_QUERIES = (1, 6)


@dataclass(frozen=True)
class Measure:
    name: str
    seconds: float
    against: float
    max_ratio: float
    same_answer: bool = True


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were the same."""
    data = workspace.tpch_data(options.scale)
    with step("Loading tables to change"):
        _load(server, data)
    for database in (LAKE, KEYED, THINNED):
        workspace.prewarm(server, database, tpch.TABLES)
    with step("Running TPC-H with and without primary keys"):
        measures = [_keyed_queries(server, options)]
    with step("Querying after a scattered delete"):
        measures += _thinned_queries(server, options.runs)
    with step("Updating and deleting by date"):
        measures += _range_changes(server, options.runs)
    with step("Inserting and looking up single rows"):
        measures += _single_rows(server, options.runs)

    print(f"\nInserts, changes and keys at scale {options.scale:g}, best of {options.runs} runs\n")
    print_table([*TARGET_HEADER, "answer"], [_row(measure) for measure in measures])
    return all(measure.same_answer for measure in measures)


def _row(measure: Measure) -> list[str]:
    cells = ratio_target(
        measure.name, measure.seconds, measure.against, measure.max_ratio, fine_milliseconds
    )
    return [*cells, "same" if measure.same_answer else "DIFFERS"]


def _load(server: Server, data: Path) -> None:
    """Only KEYED has indexes, so neither side of a change has any to keep up."""
    for database, method, tables in ((LAKE, "lake", tpch.TABLES), (HEAP, "heap", ("lineitem",))):
        server.create_database(database)
        with server.connect(database) as client:
            client.set("default_table_access_method", method)
            tpch.load(client, data, tables)
            tpch.analyze(client)
    server.copy_database(THINNED, LAKE)
    server.copy_database(KEYED, LAKE)
    with server.connect(KEYED) as client:
        tpch.add_primary_keys(client)
        client.execute("CHECKPOINT")
    # As a user has it; the server's 0 is for DuckDB's sake.
    with server.connect() as client:
        default = client.value("SELECT boot_val FROM pg_settings WHERE name = 'tarn.inline_rows'")
        for database in (LAKE, THINNED):
            client.execute(f"ALTER DATABASE {database} SET tarn.inline_rows = {default}")


def _warm_seconds(client: Client, runs: int, sql: str) -> float:
    client.execute(sql)
    return client.best_of(runs, sql)[1]


def _keyed_queries(server: Server, options: Options) -> Measure:
    queries = [sql for number, sql in tpch.queries().items() if number in options.queries]
    with_keys, without_keys, same = 0.0, 0.0, True
    with server.connect(KEYED) as keyed, server.connect(LAKE) as plain:
        for sql in queries:
            same &= keyed.execute(sql) == plain.execute(sql)  # and warms both
            with_keys += keyed.best_of(options.runs, sql)[1]
            without_keys += plain.best_of(options.runs, sql)[1]
    return Measure("TPC-H with keys / without", with_keys, without_keys, MAX_KEYED_RATIO, same)


def _thinned_queries(server: Server, runs: int) -> Iterator[Measure]:
    queries = tpch.queries()
    with (
        server.connect(THINNED) as thinned,
        server.connect(LAKE) as whole,
        server.connect(HEAP) as heap,
    ):
        thinned.execute(f"DELETE FROM lineitem WHERE {SCATTERED_PERCENT}")
        # A view gives the expected answers, and leaves the heap table as it is for the changes.
        heap.execute(
            f"CREATE TEMP VIEW lineitem AS SELECT * FROM lineitem WHERE NOT {SCATTERED_PERCENT}"
        )
        for number in THINNED_QUERIES:
            sql = queries[number]
            after, before = (_warm_seconds(client, runs, sql) for client in (thinned, whole))
            same = thinned.execute(sql) == heap.execute(sql)
            name = f"Q{number} after a scattered 1 % delete / before"
            yield Measure(name, after, before, MAX_THINNED_RATIO, same)


def _range_changes(server: Server, runs: int) -> Iterator[Measure]:
    """Each run commits, on days that no other has touched."""
    totals = "SELECT count(*), sum(l_quantity) FROM lineitem"
    day = FIRST_DAY
    with server.connect(LAKE) as lake, server.connect(HEAP) as heap:
        for change in ("UPDATE lineitem SET l_quantity = l_quantity + 1", "DELETE FROM lineitem"):
            times: dict[Client, list[float]] = {lake: [], heap: []}
            for _ in range(runs):
                first, day = day, day + DAYS_PER_PERCENT
                sql = f"{change} WHERE l_shipdate >= '{first}' AND l_shipdate < '{day}'"
                for client, seconds in times.items():
                    seconds.append(client.best_of(1, sql)[1])
            same = lake.execute(totals) == heap.execute(totals)
            name = f"{change.split()[0]} of 1 % by date / heap's"
            yield Measure(name, min(times[lake]), min(times[heap]), MAX_CHANGE_RATIO, same)


def _single_rows(server: Server, runs: int) -> Iterator[Measure]:
    answers = []
    for database, method in ((LAKE, "lake"), (HEAP, "heap")):
        with server.connect(database) as client:
            client.execute(
                f"""CREATE TABLE event (at timestamptz, account int, note text) USING {method};
                    CREATE TABLE account (id int PRIMARY KEY, balance numeric(12,2), name text)
                      USING {method};
                    INSERT INTO account
                    SELECT g, g / 7.0, md5(g::text) FROM generate_series(1, {LOOK_UP_ROWS}) g"""
            )
            client.execute("VACUUM (ANALYZE) account")
            client.execute("CHECKPOINT")
            answers.append(client.execute("SELECT * FROM account WHERE id = 4321"))

    insert = _transaction_seconds(server, runs, "INSERT INTO event VALUES (now(), :id, 'paid')")
    yield Measure("single-row INSERT commit / heap's", *insert, MAX_INSERT_RATIO)
    look_up = _transaction_seconds(server, runs, "SELECT * FROM account WHERE id = :id")
    same = answers[0] == answers[1]
    yield Measure("primary-key look-up / heap's", *look_up, MAX_LOOK_UP_RATIO, same)


def _transaction_seconds(server: Server, runs: int, sql: str) -> tuple[float, float]:
    """On lake and on heap. By pgbench, since Python's own time would hide the difference."""
    script = f"\\set id random(1, {LOOK_UP_ROWS})\n{sql};\n"
    flags = ("--no-vacuum", "--protocol=prepared", f"--time={PGBENCH_SECONDS}", "--file=-")
    rates: dict[str, list[float]] = {LAKE: [], HEAP: []}
    for _ in range(runs):
        for database, found in rates.items():
            output = server.run_client("pgbench", database, *flags, script=script)
            found.append(float(re.findall(r"tps = ([\d.]+)", output)[0]))
    return 1 / max(rates[LAKE]), 1 / max(rates[HEAP])
