"""Runs `tarn serve` on a free port of loopback."""

import contextlib
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tools.paths import program
from tools.server import HOST, ServerError, client_environment

ANNOUNCEMENT = re.compile(r"^Listening on (\S+)\n", re.MULTILINE)


@dataclass(frozen=True)
class Serving:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def stop(self) -> int:
        """Lets it finish its requests, and returns its exit status."""
        self.process.terminate()
        return self.process.wait()


def start(
    conninfo: str, *flags: str, log: Path, environment: Mapping[str, str] | None = None
) -> Serving:
    """Returns once it listens. It outlives this program, unless it is stopped."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            [program("tarn"), "serve", "--dbname", conninfo, f"--listen={HOST}:0", *flags],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**client_environment(), **(environment or {})},
            start_new_session=True,
        )
    while not (announced := ANNOUNCEMENT.search(log.read_text())):
        if process.poll() is not None:
            raise ServerError(f"tarn serve failed:\n{log.read_text()}")
        time.sleep(0.01)
    return Serving(announced[1], process, log)


@contextlib.contextmanager
def serving(
    conninfo: str, *flags: str, environment: Mapping[str, str] | None = None
) -> Iterator[str]:
    """The address of a server that lasts as long as the `with` block."""
    with tempfile.TemporaryDirectory() as folder:
        started = start(conninfo, *flags, log=Path(folder, "serve.log"), environment=environment)
        try:
            yield started.url
        finally:
            started.stop()
