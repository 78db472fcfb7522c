"""The outside readers. Each gives a published table's values in the forms of `forms.py`.

A condition is a column, an operator and a value's text.
"""

import base64
import contextlib
import json
import re
import struct
import subprocess
from datetime import date
from decimal import Decimal
from pathlib import Path

from psycopg.sql import Identifier

from tools.client import quote
from tools.paths import ROOT
from tools.s3_server import REGION
from tools.server import HOST

PYTHON = ROOT / ".env-pyiceberg" / "bin" / "python"


class PyIcebergError(Exception):
    pass


@contextlib.contextmanager
def pyiceberg_process():
    assert PYTHON.exists(), "`make .env-pyiceberg/.synced` installs pyiceberg"
    script = Path(__file__).with_name("pyiceberg_process.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PYTHON, "-I", script], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


class PyIceberg:
    """A table is a qualified name, or the location of one of its metadata files."""

    def __init__(self, process, login, s3):
        self._process = process
        self._properties = {
            "uri": f"postgresql+psycopg2://{login.role}:{login.password}"
            f"@{HOST}:{login.port}/{login.database}",
            "s3.endpoint": f"http://{s3.endpoint}",
            "s3.region": REGION,
            "s3.resolve-region": "false",
            "s3.access-key-id": s3.key_id,
            "s3.secret-access-key": s3.secret,
        }

    def rows(self, table, columns, condition=None):
        return self._ask("rows", table, columns, self._filter(table, condition))

    def count(self, table):
        return self._ask("count", table)

    def columns(self, table):
        return self._ask("columns", table)

    def files(self, table, condition=None):
        return self._ask("files", table, self._filter(table, condition))

    def manifests(self, table):
        return self._ask("manifests", table)

    def tables(self):
        return sorted(map(".".join, self._ask("tables", "")))

    def _filter(self, table, condition):
        if condition is None:
            return "true"
        column, operator, value = condition
        # pyiceberg would round a quoted long to a double.
        literal = value if self.columns(table)[column] == "long" else quote(value)
        return f"{column} {operator} {literal}"

    def _ask(self, question, table, *arguments):
        request = {"question": question, "table": table, "arguments": arguments}
        print(json.dumps(request | {"properties": self._properties}), file=self._process.stdin)
        self._process.stdin.flush()
        reply = json.loads(self._process.stdout.readline())
        if "error" in reply:
            raise PyIcebergError(reply["error"])
        return reply["answer"]


class TrinoReader:
    def __init__(self, trino):
        self._trino = trino

    def rows(self, table, columns, condition=None):
        sql = f"SELECT {', '.join(Identifier(name).as_string() for name in columns)} FROM {table}"
        if condition:
            column, operator, value = condition
            type_ = self.columns(table)[column]
            if type_.startswith("timestamp"):
                value = value.replace("T", " ")  # which pyiceberg needs
            sql += f" WHERE {column} {operator} CAST({quote(value)} AS {type_})"
        result = self._trino.query(sql)
        types = [column["type"] for column in result.columns]
        return [list(map(_trino_form, row, types)) for row in result.rows]

    def count(self, table):
        return self._trino.query(f"SELECT count(*) FROM {table}").rows[0][0]

    def columns(self, table):
        columns = self._trino.query(f"SELECT * FROM {table} LIMIT 0").columns
        return {column["name"]: column["type"] for column in columns}


def _days(text):
    """Python's dates end at years 1 and 9999, but the calendar repeats every 400."""
    year, month, day = map(int, re.fullmatch(r"([+-]?\d+)-(\d+)-(\d+)", text).groups())
    cycles, year = divmod(year - 2000, 400)
    return (date(2000 + year, month, day) - date(1970, 1, 1)).days + cycles * 146_097


def _micros(text):
    hours, minutes, seconds = map(Decimal, text.split(":"))
    return int(((hours * 60 + minutes) * 60 + seconds) * 1_000_000)


def _trino_form(value, type_):
    if value is None:
        return None
    match type_.partition("(")[0]:
        case "array":
            return [_trino_form(each, type_.removeprefix("array(")[:-1]) for each in value]
        case "real":
            return struct.pack(">d", *struct.unpack("f", struct.pack("f", float(value)))).hex()
        case "double":
            return struct.pack(">d", float(value)).hex()
        case "decimal":
            return f"{Decimal(value):f}"
        case "varbinary":
            return base64.b64decode(value).hex()
        case "date":
            return _days(value)
        case "time":
            return _micros(value)
        case "timestamp":
            day, time = value.removesuffix(" UTC").split()
            return _days(day) * 86_400_000_000 + _micros(time)
    return value
