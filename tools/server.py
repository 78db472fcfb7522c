"""A private PostgreSQL server with Tarn loaded.

It listens on loopback only, on a free port, behind a random password that only its owner can
read. It has no Unix socket, whose path would be too long in a deep checkout.
"""

import contextlib
import functools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import psycopg
from psycopg.conninfo import make_conninfo

from tools.client import Client
from tools.paths import program

HOST = "127.0.0.1"
SUPERUSER = "postgres"
ROOT_STAND_IN = "nobody"
BASE_SETTINGS = {
    "shared_preload_libraries": "tarn",
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "timezone": "UTC",
}


class ServerError(Exception):
    pass


class Server:
    """The cluster under `home`, which may or may not exist or run yet."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.data = home / "data"
        self.log = home / "server.log"
        self._passfile = home / "pgpass"
        self._pidfile = self.data / "postmaster.pid"

    @property
    def exists(self) -> bool:
        return self._passfile.exists()

    @property
    def running(self) -> bool:
        return self._pidfile.exists() and self._run("pg_ctl", "status", check=False) == 0

    def create(self) -> Self:
        """Makes an empty cluster, in place of any that was here."""
        self.destroy()
        self.home.mkdir(mode=0o700, parents=True)
        password = secrets.token_hex(16)
        password_file = self.home / "password"
        password_file.write_text(password)
        if _unprivileged()[:1] == ("runuser",):
            for path in (self.home, password_file):
                shutil.chown(path, ROOT_STAND_IN)
        self._run(
            "initdb",
            f"--username={SUPERUSER}",
            f"--pwfile={password_file}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        )
        password_file.unlink()
        with (self.data / "postgresql.conf").open("a") as configuration:
            configuration.write("include 'private.conf'\n")
        self._passfile.touch(mode=0o600)
        self._passfile.write_text(f"{HOST}:*:*:{SUPERUSER}:{password}\n")
        return self

    def start(self, settings: Mapping[str, str] | None = None) -> Self:
        """Starts the server, with the settings of its last start unless others are given."""
        configuration = self.data / "private.conf"
        if settings is not None or not configuration.exists():
            chosen = {**BASE_SETTINGS, **(settings or {})}
            configuration.write_text("".join(f"{k} = '{v}'\n" for k, v in chosen.items()))
        self._run("pg_ctl", "start", f"--log={self.log}", f"--options=-p {_free_port()}")
        return self

    def stop(self) -> None:
        if self.running:
            self._run("pg_ctl", "stop", "--mode=fast", "--timeout=600")

    def restart(self) -> None:
        self.stop()
        self.start()

    def crash(self) -> None:
        """Ends every process of the server by SIGKILL, so that none of them can tidy up."""
        postmaster = int(self._pidfile.read_text().splitlines()[0])
        os.kill(postmaster, signal.SIGSTOP)  # it must not react to its children's deaths
        victims = [*(pid for pid, parent in _parents().items() if parent == postmaster), postmaster]
        for pid in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        while _parents().keys() & victims:
            time.sleep(0.01)
        # Where nothing reaps orphans, the dead postmaster would seem to hold its lock file.
        self._pidfile.unlink()

    def destroy(self) -> None:
        self.stop()
        if self.home.exists():
            shutil.rmtree(self.home)

    def conninfo(self, database: str) -> str:
        port = self._pidfile.read_text().splitlines()[3]
        return make_conninfo(
            host=HOST, port=port, user=SUPERUSER, dbname=database, passfile=str(self._passfile)
        )

    def connect(self, database: str = "postgres") -> Client:
        return Client(
            psycopg.connect(
                self.conninfo(database),
                password=self._passfile.read_text().strip().rpartition(":")[2],  # over PGPASSWORD
                autocommit=True,
                prepare_threshold=None,
                client_encoding="UTF8",
            )
        )

    def create_database(self, name: str, options: str = "") -> None:
        """Makes a database with the extension in it, in place of any of that name."""
        self.drop_database(name)
        with self.connect() as client:
            client.execute(f"CREATE DATABASE {name} {options}")
        with self.connect(name) as client:
            client.execute("CREATE EXTENSION tarn")

    def drop_database(self, name: str) -> None:
        with self.connect() as client:
            client.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def _run(self, name: str, *arguments: str, check: bool = True) -> int:
        result = subprocess.run(
            [*_unprivileged(), program(name), f"--pgdata={self.data}", *arguments],
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if check and result.returncode != 0:
            log = self.log.read_text(errors="replace")[-2000:] if self.log.exists() else ""
            raise ServerError(f"{name} failed:\n{result.stderr}{log}")
        return result.returncode


@functools.cache
def _unprivileged() -> tuple[str, ...]:
    """The prefix that runs a command as someone other than root, whom PostgreSQL refuses."""
    if os.geteuid() != 0:
        return ()
    # A user namespace changes only the name: unlike runuser, it needs no change of permissions.
    user = pwd.getpwnam(ROOT_STAND_IN)
    unshare = ("unshare", "--user", f"--map-user={user.pw_uid}", f"--map-group={user.pw_gid}")
    with contextlib.suppress(FileNotFoundError):
        if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
            return unshare
    return ("runuser", "-u", ROOT_STAND_IN, "--")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _parents() -> dict[int, int]:
    """The parent of each process that is alive."""
    parents = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (process / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(process.name)] = int(parent)
    return parents
