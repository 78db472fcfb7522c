"""What republishing pays for the number of files in a table, and what each file costs."""

import re
import statistics
from collections.abc import Mapping
from pathlib import Path

from bench import files
from bench.options import Options
from bench.results import TARGET_HEADER, check_target, milliseconds, ratio_target
from tools import iceberg
from tools.client import Client
from tools.report import print_table, step
from tools.server import Server

DATABASE = "published"

MAX_RATIO = 1.5
# An insert rewrites the newest manifest. With this many, both tables meet one of every size.
ROUNDS = 256
COMMITS = {
    "an insert": "INSERT INTO {} VALUES (0, -1 - {}, 0, 'new')",
    "a delete": f"DELETE FROM {{}} WHERE id = {{}} * 39 % {files.FEW_FILES * files.ROWS_PER_FILE}",
}
CATALOG_TABLES = ("pga_data_file", "pga_partition_value", "pga_file_column_statistics")
SIZE = "SELECT pg_total_relation_size(format('axe_catalog.%%I', %s::text)::regclass)"
LISTED_ROWS = """
    SELECT sum((added_rows + existing_rows) * CASE content WHEN 0 THEN 1 ELSE -1 END)
    FROM axe_catalog.tarn_iceberg_manifest WHERE relation = %s::regclass::bigint"""


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether the last versions list all rows."""
    tables = files.prepare(server, options)
    with step("Copying the tables of many files"):
        server.copy_database(DATABASE, files.DATABASE)
    costs = _reading_costs(server, tables, options.runs)
    with server.connect(DATABASE) as client:
        costs += _publishing_costs(client, tables)
        client.execute("SET tarn.inline_rows = 1000; CHECKPOINT")
        rows = []
        for name, commit in COMMITS.items():
            rounds = [
                [_republish(client, table, commit.format(table, number)) for table in tables]
                for number in range(ROUNDS)
            ]
            many, few = map(statistics.median, zip(*rounds, strict=True))
            title = f"after {name}, {options.files:,} files / {files.FEW_FILES}"
            rows.append(ratio_target(title, many, few, MAX_RATIO, milliseconds))
        right = all(
            client.value(LISTED_ROWS, table) == client.value(files.COUNT.format(table))
            for table in tables
        )

    print(f"\nRepublishing as Iceberg, median of {ROUNDS} commits of one row\n")
    rows.append(check_target("all rows are listed", "yes" if right else "NO", "yes", right))
    print_table(TARGET_HEADER, rows)
    print("\nWhat each file of four columns adds\n")
    print_table(["to", "cost"], costs)
    print()
    return right


def _republish(client: Client, table: str, commit: str) -> float:
    """The seconds of publishing alone, with its flush and its own commit."""
    assert (client.execute(commit).tag or "").endswith(" 1")
    return _publish(client, table)


def _publish(client: Client, table: str) -> float:
    return client.best_of(1, iceberg.publishing(table))[1]


def _for_each_file(tables: Mapping[str, int], measures: list[float]) -> float:
    """The slope between the two tables."""
    (many_files, few_files), (many, few) = tables.values(), measures
    return (many - few) / max(many_files - few_files, 1)


def _private_memory(client: Client) -> int:
    """Without the pages of shared_buffers that the backend has touched."""
    status = Path(f"/proc/{client.pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+) kB", status)[0]) * 1024


def _reading_costs(server: Server, tables: Mapping[str, int], runs: int) -> list[list[str]]:
    def first_query(table: str) -> tuple[float, int]:
        with server.connect(DATABASE) as client:
            return client.best_of(1, files.ONE_FILE.format(table))[1], _private_memory(client)

    best = [min(first_query(table) for _ in range(runs)) for table in tables]
    seconds, memory = (_for_each_file(tables, list(each)) for each in zip(*best, strict=True))
    with server.connect(DATABASE) as client:
        sizes = {name: client.value(SIZE, name) / sum(tables.values()) for name in CATALOG_TABLES}
    return [
        *([name, f"{size:,.0f} bytes"] for name, size in sizes.items()),
        ["a backend's first query", f"{seconds * 1e6:,.1f} µs"],
        ["that backend's memory", f"{memory:,.0f} bytes"],
    ]


def _publishing_costs(client: Client, tables: Mapping[str, int]) -> list[list[str]]:
    seconds = _for_each_file(tables, [_publish(client, table) for table in tables])
    count = sum(tables.values())
    manifests = client.value("SELECT sum(file_size_bytes) FROM axe_catalog.tarn_iceberg_manifest")
    return [
        ["the first publication", f"{seconds * 1e6:,.1f} µs"],
        ["tarn_iceberg_entry", f"{client.value(SIZE, 'tarn_iceberg_entry') / count:,.0f} bytes"],
        ["the manifests", f"{manifests / count:,.0f} bytes"],
    ]
