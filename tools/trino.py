"""A private Trino cluster, a coordinator and a worker, that reads what one database publishes.

It listens on loopback only, on free ports. It has no passwords: while it runs, any local user can
query it.
"""

import contextlib
import http.client
import json
import math
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tools.client import Answer, Column
from tools.iceberg import Login
from tools.paths import ROOT
from tools.s3_server import REGION, S3Server
from tools.server import HOST, free_port

ENVIRONMENT = ROOT / ".env-trino"
PACKAGE = ENVIRONMENT / "opt" / "trino-server"
STARTUP_SECONDS = 600
BPCHAR_OID = 1042
# The cluster is small and short-lived, so the optimising compiler would cost more than it saves.
JVM_OPTIONS = ("-Xmx1G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-XX:+ExitOnOutOfMemoryError")


class TrinoError(Exception):
    pass


@dataclass(frozen=True)
class Result:
    columns: list[dict[str, Any]]
    rows: list[list[Any]]

    def difference_from(self, answer: Answer) -> str | None:
        """How the rows differ from PostgreSQL's, in order. Nothing if they agree."""
        if len(self.rows) != len(answer.rows):
            return f"Trino has {len(self.rows)} rows, and PostgreSQL {len(answer.rows)}"
        types = [column["type"] for column in self.columns]
        for ours, theirs in zip(self.rows, answer.rows, strict=True):
            texts = map(_unpadded, answer.columns, theirs)
            if len(ours) != len(theirs) or not all(map(_agree, types, ours, texts)):
                return f"Trino has {ours}, and PostgreSQL {theirs}"
        return None


@dataclass(frozen=True)
class Trino:
    port: int

    def query(self, sql: str, schema: str = "public") -> Result:
        headers = {
            "X-Trino-User": "tarn",
            "X-Trino-Catalog": "tarn",
            "X-Trino-Schema": schema,
            "X-Trino-Time-Zone": "UTC",
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",  # else times lose microseconds
        }
        with contextlib.closing(http.client.HTTPConnection(HOST, self.port, timeout=120)) as link:
            link.request("POST", "/v1/statement", sql.encode(), headers)
            rows: list[list[Any]] = []
            while True:
                page = _read_page(link.getresponse())
                rows += page.get("data", [])
                if "nextUri" not in page:
                    return Result(page.get("columns", []), rows)
                link.request("GET", urlsplit(page["nextUri"]).path, headers=headers)

    def active_nodes(self) -> int:
        sql = "SELECT node_id FROM system.runtime.nodes WHERE state = 'active'"
        return len(self.query(sql).rows)


@contextlib.contextmanager
def running_trino(home: Path, login: Login, s3: S3Server) -> Iterator[Trino]:
    """Keeps its settings and its logs in the existing folder `home`."""
    if not PACKAGE.exists():
        raise TrinoError("Trino is not installed. `make .env-trino/.synced` installs it.")
    # Each plugin adds to the time that a node takes to start.
    (home / "plugins").mkdir()
    (home / "plugins" / "iceberg").symlink_to(PACKAGE / "plugin" / "iceberg")
    trino = Trino(free_port())
    with contextlib.ExitStack() as stack:
        nodes = {}
        for name, port in (("coordinator", trino.port), ("worker", free_port())):
            _configure(home / name, port, trino.port, _catalog(login, s3))
            nodes[name] = stack.enter_context(_running_node(home / name))
        deadline = time.monotonic() + STARTUP_SECONDS
        while not _has_nodes(trino, home, list(nodes)):
            for name, process in nodes.items():
                if process.poll() is not None or time.monotonic() > deadline:
                    log = (home / name / "log").read_text()[-2000:]
                    raise TrinoError(f"Trino's {name} did not start:\n{log}")
            time.sleep(1)
        yield trino


def _agree(type_: str, value: object, text: str | None) -> bool:
    if value is None or text is None:
        return value is text
    if type_.startswith("decimal"):  # Trino gives quotients and averages fewer digits
        number = Decimal(str(value))
        return number == Decimal(text).quantize(number, ROUND_HALF_UP, Context(prec=38))
    if type_ == "double":
        return math.isclose(float(str(value)), float(text))
    return str(value) == text


def _unpadded(column: Column, text: str | None) -> str | None:
    """char(n) is published without its padding."""
    return text.rstrip(" ") if text and column.type_oid == BPCHAR_OID else text


def _catalog(login: Login, s3: S3Server) -> dict[str, object]:
    jdbc = "iceberg.jdbc-catalog"
    return {
        "connector.name": "iceberg",
        "iceberg.security": "read_only",
        "iceberg.catalog.type": "jdbc",
        f"{jdbc}.catalog-name": "tarn",
        f"{jdbc}.driver-class": "org.postgresql.Driver",
        f"{jdbc}.connection-url": f"jdbc:postgresql://{HOST}:{login.port}/{login.database}",
        f"{jdbc}.connection-user": login.role,
        f"{jdbc}.connection-password": login.password,
        f"{jdbc}.default-warehouse-dir": "s3://unused/",
        "fs.native-s3.enabled": "true",
        "s3.endpoint": f"http://{s3.endpoint}",
        "s3.region": REGION,
        "s3.path-style-access": "true",
        "s3.aws-access-key": s3.key_id,
        "s3.aws-secret-key": s3.secret,
    }


def _configure(home: Path, port: int, coordinator: int, catalog: Mapping[str, object]) -> None:
    files: dict[str, Mapping[str, object]] = {
        "node": {
            "node.environment": "tarn",
            "node.id": f"{home.name}-{secrets.token_hex(4)}",
            "node.bind-ip": HOST,
            "node.internal-address": HOST,
        },
        "config": {
            "coordinator": str(port == coordinator).lower(),
            "http-server.http.port": port,
            "discovery.uri": f"http://{HOST}:{coordinator}",
            "plugin.dir": home.parent / "plugins",
        },
        "catalog/tarn": catalog,
    }
    home.mkdir(mode=0o700)
    (home / "etc" / "catalog").mkdir(parents=True)
    (home / "etc" / "jvm.config").write_text("\n".join(JVM_OPTIONS))
    for name, properties in files.items():
        lines = (f"{key}={value}\n" for key, value in properties.items())
        (home / "etc" / f"{name}.properties").write_text("".join(lines))


@contextlib.contextmanager
def _running_node(home: Path) -> Iterator[subprocess.Popen[bytes]]:
    launcher = [sys.executable, str(PACKAGE / "bin" / "launcher.py")]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(
            [*launcher, "run", f"--etc-dir={home / 'etc'}", f"--data-dir={home / 'data'}"],
            env={
                "PATH": f"{ENVIRONMENT / 'lib' / 'jvm' / 'bin'}:{os.defpath}",
                "LC_ALL": "C.UTF-8",  # or Java cannot open a file whose name is not ASCII
                "AWS_EC2_METADATA_DISABLED": "true",
            },
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _has_nodes(trino: Trino, home: Path, names: list[str]) -> bool:
    started = all(b"SERVER STARTED" in (home / name / "log").read_bytes() for name in names)
    return started and trino.active_nodes() == len(names)


def _read_page(response: http.client.HTTPResponse) -> dict[str, Any]:
    body = response.read()
    if response.status != http.HTTPStatus.OK:
        raise TrinoError(f"Trino answered {response.status}: {body[:500]!r}")
    page: dict[str, Any] = json.loads(body)
    if "error" in page:
        raise TrinoError(": ".join(_messages(page["error"].get("failureInfo", page["error"]))))
    return page


def _messages(failure: dict[str, Any] | None) -> Iterator[str]:
    while failure:
        yield str(failure.get("message"))
        failure = failure.get("cause")
