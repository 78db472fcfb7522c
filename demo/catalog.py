"""The demo's tables in the catalog, and `tarn serve` for its web page."""

import contextlib
import os
import secrets
import signal
from pathlib import Path

from demo.scripts import read_blocks
from tools import serve
from tools.client import Client, quote
from tools.paths import program
from tools.report import step

ROLE = "analyst"


def fill(client: Client) -> str:
    """Needs the tables of the demo's other parts. Returns the password of ROLE."""
    print("\nThe catalog\n")
    password = secrets.token_hex(8)
    client.execute(f"CREATE ROLE {ROLE} LOGIN PASSWORD {quote(password)}")
    for description, statements in read_blocks("catalog.sql").items():
        with step(description):
            for statement in statements.split(";\n"):  # each commits, and so makes history
                client.execute(statement)
    return password


def start_serving(conninfo: str, state: Path) -> str:
    """Returns the page's address."""
    serving = serve.start(conninfo, log=state / "serve.log")
    (state / "serve.pid").write_text(str(serving.process.pid))
    return serving.url


def stop_serving(state: Path) -> None:
    pidfile = state / "serve.pid"
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        pid = int(pidfile.read_text())
        pidfile.unlink()
        # After a reboot, the number may be another program's.
        if Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:2] == [program("tarn"), "serve"]:
            os.kill(pid, signal.SIGTERM)
