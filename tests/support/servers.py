"""Servers that last as long as a `with` block."""

import contextlib
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

from tools.server import Server

SETTINGS = {
    "fsync": "off",  # a killed process loses nothing that it has written
    "autovacuum": "off",
    "tarn.maintenance_interval": "0",  # it would move files under the tests that count them
    "tarn.timeseries_naptime": "0",
    "max_prepared_transactions": "2",
    "allow_in_place_tablespaces": "on",  # also for the copies of a server that has one
    "statement_timeout": "2min",  # a hang fails one test, not the run
}

# A database with only the extension. Copying it is several times faster than making another.
TEMPLATE = "with_tarn"


@contextlib.contextmanager
def server_place():
    """A server that is still to be created."""
    # The folder's name needs percent-encoding in a URI, and holds what a glob would expand.
    with tempfile.TemporaryDirectory(prefix="tarn test [é]=") as folder:
        Path(folder).chmod(0o711)  # the server may run as another user
        server = Server(Path(folder, "server"))
        try:
            yield server
        finally:
            server.stop()


@contextlib.contextmanager
def running_server(**settings):
    with server_place() as server:
        server.create().start(SETTINGS | settings).create_database(TEMPLATE)
        yield server


@contextlib.contextmanager
def server_with_english():
    """Compiles en_US.UTF-8 for itself if it can, since few containers have it."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder).chmod(0o755)  # the server may run as another user
        command = f"localedef -i en_US -f UTF-8 {shlex.quote(folder)}/en_US.UTF-8"
        if subprocess.run(command, shell=True, env={"PATH": os.defpath}).returncode == 0:
            patch.setenv("LOCPATH", folder)
        with running_server() as server:
            patch.undo()
            yield server
