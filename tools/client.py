"""A connection that returns answers as the server printed them, so that they compare exactly."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psycopg
from psycopg.sql import Literal

from tools.plan import Plan

type Row = tuple[str | None, ...]


@dataclass(frozen=True)
class Column:
    name: str
    type_oid: int
    type_modifier: int


@dataclass(frozen=True)
class Answer:
    columns: list[Column]
    rows: list[Row]
    tag: str | None


@dataclass(frozen=True)
class Failure:
    sqlstate: str
    message: str


def quote(text: str | None) -> str:
    """The SQL literal for a text, or NULL."""
    return Literal(text).as_string()


class Client:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @property
    def pid(self) -> int:
        return self.connection.info.backend_pid

    def execute(self, sql: str) -> Answer:
        """Runs one or more statements, and returns what the last one printed."""
        return _answer_of(self.connection.execute(sql))

    def attempt(self, sql: str) -> Answer | Failure:
        """As `execute`, but an SQL error is an outcome. A lost connection still raises."""
        try:
            return self.execute(sql)
        except psycopg.Error as error:
            if error.sqlstate is None or self.connection.broken:
                raise
            return Failure(error.sqlstate, str(error))

    def best_of(self, runs: int, sql: str) -> tuple[Answer, float]:
        """The answer to a query, and the seconds until its fastest run had sent the last row."""
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            cursor = self.connection.execute(sql)
            times.append(time.perf_counter() - start)
        return _answer_of(cursor), min(times)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """The rows of a query, as Python values."""
        return self.connection.execute(sql, parameters or None).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        (value,) = self.column(sql, *parameters)
        return value

    def set(self, name: str, value: object) -> None:
        self.execute(f"SET {name} = {quote(str(value))}")

    def explain(self, sql: str, analyze: bool = True) -> Plan:
        options = "ANALYZE, TIMING OFF, " if analyze else ""
        return Plan(self.value(f"EXPLAIN ({options}FORMAT JSON) {sql}")[0]["Plan"])

    def attempt_explained(self, sql: str) -> tuple[Answer | Failure, Plan | None]:
        """The outcome of a query, and the plan of that same run unless it failed.

        The connection must have been through `report_plans`.
        """
        notices: list[str] = []

        def note(notice: psycopg.errors.Diagnostic) -> None:
            notices.append(notice.message_primary or "")

        self.connection.add_notice_handler(note)
        try:
            outcome = self.attempt(sql)
        finally:
            self.connection.remove_notice_handler(note)
        if isinstance(outcome, Failure):
            return outcome, None
        return outcome, Plan(json.loads(notices[-1].partition("plan:")[2])["Plan"])

    def report_plans(self) -> None:
        """Has the server send the plan of each statement as a notice."""
        self.execute(
            """LOAD 'auto_explain';
               SET auto_explain.log_min_duration = 0; SET auto_explain.log_level = notice;
               SET auto_explain.log_analyze = on; SET auto_explain.log_timing = off;
               SET auto_explain.log_format = json"""
        )

    def copy_csv(self, table: str, path: Path) -> float:
        """Has the server read a CSV file with a header. Returns the seconds until its commit."""
        return self.best_of(1, f"COPY {table} FROM {quote(str(path))} (FORMAT csv, HEADER)")[1]

    def heap_size(self, tables: Sequence[str]) -> int:
        """The bytes that heap tables take, without their indexes."""
        return sum(self.value("SELECT pg_table_size(%s::regclass)", table) for table in tables)

    def peak_memory(self) -> int:
        """The most bytes that this connection's backend has had resident."""
        return self._status_bytes("VmHWM")

    def private_memory(self) -> int:
        """The bytes that its backend has resident now, without shared buffers and code."""
        return self._status_bytes("RssAnon")

    def open_descriptors(self) -> int:
        return len(list(Path(f"/proc/{self.pid}/fd").iterdir()))

    def cpu_seconds(self) -> float:
        """What its backend has used so far, on all threads."""
        return time.clock_gettime(~self.pid << 3 | 2)  # as clock_getcpuclockid() makes the id

    def _status_bytes(self, field: str) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024


def _answer_of(cursor: psycopg.Cursor[Any]) -> Answer:
    result = cursor.set_result(-1).pgresult
    assert result is not None
    fields = range(result.nfields)
    return Answer(
        [Column(_text(result.fname(i)) or "", result.ftype(i), result.fmod(i)) for i in fields],
        [tuple(_text(result.get_value(r, i)) for i in fields) for r in range(result.ntuples)],
        cursor.statusmessage,
    )


def _text(value: bytes | None) -> str | None:
    return None if value is None else bytes(value).decode()
