"""One warm DuckDB command-line process, which reads Tarn's files with nothing in between."""

import csv
import math
import os
import subprocess
import time
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Self

from tools.client import Row, quote
from tools.paths import program

END_OF_ANSWER = "-- end of answer --"


class DuckDBProcess:
    def __init__(self, threads: int, memory_limit: int, spill_folder: Path) -> None:
        self._process = subprocess.Popen(
            [program("duckdb"), "-init", os.devnull, "-batch", "-bail", "-csv", "-noheader"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._execute(
            f"""
            SET autoinstall_known_extensions = false;
            SET threads = {threads};
            SET memory_limit = '{memory_limit}MiB';
            SET temp_directory = {quote(str(spill_folder))};
            """
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def create_view(self, name: str, files: Sequence[Path]) -> None:
        paths = ", ".join(quote(str(file)) for file in files)
        self._execute(
            f"CREATE VIEW {name} AS FROM read_parquet([{paths}], hive_partitioning = false);"
        )

    def best_of(self, runs: int, sql: str) -> tuple[list[list[str]], float]:
        """The rows of a query, and the seconds that its fastest run took."""
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            lines = self._execute(sql)
            times.append(time.perf_counter() - start)
        return list(csv.reader(lines)), min(times)

    def _execute(self, sql: str) -> list[str]:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print(f"{sql}\n.print '{END_OF_ANSWER}'", file=self._process.stdin, flush=True)
        lines: list[str] = []
        for line in self._process.stdout:
            if line.strip() == END_OF_ANSWER:
                return lines
            lines.append(line)
        raise RuntimeError(f"DuckDB stopped at:\n{sql}")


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
