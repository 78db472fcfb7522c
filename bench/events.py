"""A wide table of web-analytics events, against DuckDB on its own format."""

from pathlib import Path

from bench import workspace
from bench.analytics import NATIVE, PARQUET
from bench.duckdb_process import DuckDBProcess, on_own_format, on_parquet
from bench.options import Options
from bench.query_file import read_queries
from bench.race import all_agree, print_races, race, race_checks, totals
from bench.results import TARGET_HEADER, in_seconds, no_target, ratio_target
from tools.client import quote
from tools.report import print_table, step
from tools.server import Server

DATABASE = "events"
TABLES = ["events"]
MAX_NATIVE_RATIO = 1.25
FOLDER = Path(__file__).parent


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were the same."""
    size = f"{options.events} events"
    if not workspace.is_loaded(server, DATABASE, size):
        _load(server, options, size)
    workspace.prewarm(server, DATABASE, TABLES)
    with (
        server.connect(DATABASE) as lake,
        on_parquet(server, DATABASE, TABLES, options) as parquet,
        on_own_format(server, DATABASE, TABLES, options) as native,
        step("Running the web-analytics queries"),
    ):
        races = [
            race(title, sql, options.runs, lake, {PARQUET: parquet, NATIVE: native})
            for title, sql in read_queries(FOLDER / "events.sql").items()
        ]

    print(
        f"\nWeb analytics: {options.events:,} events, {options.threads} threads,"
        f" best of {options.runs} warm runs\n"
    )
    print_races(races, [PARQUET, NATIVE])
    total = totals(races)
    rows = [
        ratio_target(
            f"warm / {NATIVE}", total["Tarn"], total[NATIVE], MAX_NATIVE_RATIO, in_seconds
        ),
        no_target(f"warm / {PARQUET}", total["Tarn"], total[PARQUET], in_seconds),
        *race_checks(races),
    ]
    print_table(TARGET_HEADER, rows)
    print()
    return all_agree(races)


def _load(server: Server, options: Options, size: str) -> None:
    csv = server.home / "events.csv"
    with DuckDBProcess(server, options) as generator, step(f"Generating {options.events:,} events"):
        generator.execute(f"SET VARIABLE events = {options.events};")
        generator.execute((FOLDER / "events_data.sql").read_text())
        generator.execute(f"COPY events TO {quote(str(csv))} (HEADER);")
        columns = generator.best_of(1, "SELECT column_name, column_type FROM (DESCRIBE events);")[0]
    spelling = {"VARCHAR": "text"}
    definition = ", ".join(f"{name} {spelling.get(type_, type_)}" for name, type_ in columns)
    server.create_database(DATABASE)
    with server.connect(DATABASE) as client, step(f"Loading their {len(columns)} columns"):
        client.execute(f"CREATE TABLE events ({definition}) USING lake")
        client.copy_csv("events", csv)
        client.execute("ANALYZE events")
        workspace.mark_loaded(client, size)
    csv.unlink()
