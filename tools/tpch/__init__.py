"""TPC-H data, tables and queries. Python's DuckDB only supplies the rows and the queries' text."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb

from tools.client import Client, quote

TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")
QUERY_NUMBERS = range(1, 23)


def generate(scale: float, folder: Path) -> Path:
    """Writes a CSV file for each table into `folder`, unless it exists."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            output = Path(scratch, "csv")
            output.mkdir()
            with _generator(f"{scratch}/tpch.duckdb") as generator:
                generator.execute(f"CALL dbgen(sf = {scale})")
                for table in TABLES:
                    generator.execute(f"COPY {table} TO {quote(f'{output}/{table}.csv')} (HEADER)")
            output.rename(folder)
    return folder


def queries() -> dict[int, str]:
    with _generator(":memory:") as generator:
        return dict(generator.execute("SELECT query_nr, query FROM tpch_queries()").fetchall())


def load(client: Client, folder: Path, tables: Sequence[str] = TABLES) -> float:
    """Creates all tables and fills the given ones. Returns the seconds that COPY took."""
    client.execute(Path(__file__).with_name("schema.sql").read_text())
    return sum(client.copy_csv(table, folder / f"{table}.csv") for table in tables)


def add_primary_keys(client: Client) -> None:
    client.execute(Path(__file__).with_name("keys.sql").read_text())


def create_indexes(client: Client) -> None:
    add_primary_keys(client)
    client.execute(Path(__file__).with_name("indexes.sql").read_text())


def analyze(client: Client) -> None:
    client.execute(f"VACUUM (ANALYZE) {', '.join(TABLES)}")


def _generator(database: str) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(database, config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection
