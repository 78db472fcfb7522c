import argparse
import os
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

from demo import catalog, timeseries
from demo.display import print_answer, print_sql
from demo.scripts import read_blocks
from tools import flights
from tools.catalog import lake_size
from tools.client import Client
from tools.paths import ROOT, program
from tools.private_server import PrivateServer
from tools.report import megabytes, step
from tools.server import ServerError

STATE = ROOT / ".demo"
HOME = STATE / "server"
# Enough for the heap tables to be read from memory, so that the comparison is a fair one.
SETTINGS = {"shared_buffers": "512MB", "work_mem": "64MB"}
IMPORT_FLAGS = {"flights": ["--rename", "date=departure"]}
RUNS = 2


def import_file(server: PrivateServer, table: str, file: Path) -> None:
    arguments = ["import", *IMPORT_FLAGS.get(table, []), os.path.relpath(file), table]
    print()
    with step(shlex.join(["tarn", *arguments])):
        report = server.tarn(*arguments)
    print("\n" + textwrap.indent(report, "  "), end="")


def load_twin(heap: Client, table: str, file: Path) -> None:
    """PostgreSQL reads the file itself, so that the answers also check the import."""
    with step(f"Copying {file.name} into the heap table heap.{table}"):
        heap.execute(f"CREATE TABLE heap.{table} (LIKE public.{table}) USING heap")
        heap.copy_csv(f"heap.{table}", file)
        heap.execute(f"VACUUM (ANALYZE) heap.{table}")


def ask(lake: Client, heap: Client, sql: str) -> bool:
    """Shows a query's answer and times. Returns whether the engine gave the heap's answer."""
    print_sql(sql)
    answer, lake_time = lake.best_of(RUNS, sql)
    print_answer(answer)
    expected, heap_time = heap.best_of(RUNS, sql)
    in_engine = lake.explain(sql).ran_in_engine
    print(
        f"\n  lake {lake_time * 1000:,.0f} ms, heap {heap_time * 1000:,.0f} ms"
        f" ({heap_time / lake_time:.1f}x);"
        f" {'ran in the engine' if in_engine else 'DID NOT RUN IN THE ENGINE'};"
        f" {'the answers match' if answer == expected else 'THE HEAP ANSWERS DIFFERENTLY:'}"
    )
    if answer != expected:
        print_answer(expected)
    return in_engine and answer == expected


def print_sizes(lake: Client, heap: Client) -> None:
    tables = list(flights.TABLES)
    lake_bytes, heap_bytes = lake_size(lake, tables), heap.heap_size(tables)
    print(
        f"\n{lake.value('SELECT count(*) FROM flights'):,} flights and their airports take"
        f" {megabytes(lake_bytes)} as lake tables and {megabytes(heap_bytes)} as heap tables"
        f" ({heap_bytes / lake_bytes:.1f}x)."
    )


def print_next_steps(server: PrivateServer, url: str, password: str) -> None:
    psql = shlex.join([os.path.relpath(program("psql")), server.conninfo])
    print(
        "\nThe server is still running. The lake tables are flights and airports; their twins are"
        "\nheap.flights and heap.airports. The chronotable is departures. Go on with:"
        f"\n\n  {psql}\n\n"
        "Stop it with `make demo-stop`. Another `make demo` starts again from an empty server."
        f"\n\nFor the catalog, sign in as {catalog.ROLE} with the password {password} at\n\n  {url}"
    )


def run() -> bool:
    with step(f"Fetching the flights ({flights.PACKAGE})"):
        files = flights.fetch(STATE / "csv")
    if HOME.exists():
        shutil.rmtree(HOME)
    with step(f"tarn up {os.path.relpath(HOME)}"):
        server = PrivateServer.up(HOME, SETTINGS)
    for table, file in files.items():
        import_file(server, table, file)
    print()
    with server.connect() as lake, server.connect() as heap:
        heap.execute("CREATE SCHEMA heap; SET search_path = heap")
        for table, file in files.items():
            load_twin(heap, table, file)
        verdicts = []
        for number, (question, sql) in enumerate(read_blocks("questions.sql").items(), 1):
            print(f"\n{number}. {question}\n")
            verdicts.append(ask(lake, heap, sql))
        print_sizes(lake, heap)
        count = f"{sum(verdicts)} of {len(verdicts)}"
        print(f"{count} questions ran in the engine and matched the heap.")
        verdicts.append(timeseries.run(lake))
        password = catalog.fill(lake)
    print_next_steps(server, catalog.start_serving(server.conninfo, STATE), password)
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m demo", description="Runs Tarn's demo.")
    parser.add_argument("--stop", action="store_true", help="stop the demo's server")
    only_stop = parser.parse_args().stop
    catalog.stop_serving(STATE)
    PrivateServer.down(HOME)
    if only_stop:
        print("The demo's server is stopped.")
        return 0
    return 0 if run() else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (flights.FetchError, ServerError) as error:
        sys.exit(str(error))
