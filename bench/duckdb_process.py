"""One warm DuckDB command-line process, on Tarn's files or on a copy in its own format."""

import csv
import io
import math
import os
import subprocess
import tempfile
import time
import zlib
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Self

from bench.options import Options
from tools import catalog
from tools.client import Row, quote
from tools.paths import program
from tools.report import step
from tools.server import Server

END_OF_ANSWER = "-- end of answer --"


class DuckDBProcess:
    def __init__(self, server: Server, options: Options, *arguments: str) -> None:
        flags = ["-init", os.devnull, "-batch", "-bail", "-csv", "-noheader"]
        self._process = subprocess.Popen(
            [program("duckdb"), *flags, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._spill = tempfile.TemporaryDirectory(dir=server.home)
        self.execute(
            f"""
            SET autoinstall_known_extensions = false;
            SET threads = {options.threads};
            SET memory_limit = '{options.memory_limit}MiB';
            SET temp_directory = {quote(self._spill.name)};
            """
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        self._spill.cleanup()

    def best_of(self, runs: int, sql: str) -> tuple[list[list[str]], float]:
        """The rows of a query, and the seconds that its fastest run took."""
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            output = self.execute(sql)
            times.append(time.perf_counter() - start)
        return list(csv.reader(io.StringIO(output.decode(), newline=""))), min(times)

    def execute(self, sql: str) -> bytearray:
        """The output, unparsed, since the clock stops before decoding on every side."""
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._process.stdin.write(f"{sql}\n.print '{END_OF_ANSWER}'\n".encode())
        self._process.stdin.flush()
        end, output = f"{END_OF_ANSWER}\n".encode(), bytearray()
        while not output.endswith(end):
            if not (more := os.read(self._process.stdout.fileno(), 1 << 16)):
                raise RuntimeError(f"DuckDB stopped at:\n{sql}")
            output += more
        return output.removesuffix(end)


def on_parquet(
    server: Server, database: str, tables: Sequence[str], options: Options
) -> DuckDBProcess:
    """With a view of the files of each lake table."""
    process = DuckDBProcess(server, options)
    for table, source in _sources(server, database, tables).items():
        process.execute(f"CREATE VIEW {table} AS FROM {source};")
    return process


def on_own_format(
    server: Server, database: str, tables: Sequence[str], options: Options
) -> DuckDBProcess:
    """With a copy of the lake tables, which is kept until their files change."""
    sources = _sources(server, database, tables)
    path = server.home / f"{database}-{zlib.crc32(str(sources).encode()):08x}.duckdb"
    if not path.exists():
        for stale in server.home.glob(f"{database}-*.duckdb*"):
            stale.unlink()
        draft = path.with_stem(f"{database}-draft")
        with step("Copying them into DuckDB"), DuckDBProcess(server, options, str(draft)) as writer:
            writer.execute("RESET memory_limit;")
            for table, source in sources.items():
                writer.execute(f"CREATE TABLE {table} AS FROM {source};")
            writer.execute("CHECKPOINT;")
        draft.rename(path)
    return DuckDBProcess(server, options, "-readonly", str(path))


def _sources(server: Server, database: str, tables: Sequence[str]) -> dict[str, str]:
    sources = {}
    with server.connect(database) as client:
        for table in tables:
            paths = ", ".join(quote(str(file.path)) for file in catalog.data_files(client, table))
            sources[table] = f"read_parquet([{paths}], hive_partitioning = false)"
    return sources


def same_values(rows: Sequence[Row], duckdb_rows: Sequence[Sequence[str]]) -> bool:
    """Compares by value, since DuckDB pads no char(n) and divides in floating point."""
    return len(rows) == len(duckdb_rows) and all(
        _same_value("NULL" if ours is None else ours, theirs)
        for row, duckdb_row in zip(rows, duckdb_rows, strict=True)
        for ours, theirs in zip(row, duckdb_row, strict=True)
    )


def _same_value(ours: str, theirs: str) -> bool:
    try:
        return math.isclose(Decimal(ours), Decimal(theirs), rel_tol=1e-14)
    except InvalidOperation:
        return ours.rstrip(" ") == theirs.rstrip(" ")
