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

from tools.client import Client, quote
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
        self.environment: dict[str, str] = {}  # for its processes, besides the caller's
        self._passfile = home / "pgpass"
        self._pidfile = self.data / "postmaster.pid"

    @property
    def exists(self) -> bool:
        return (self.data / "private.conf").exists()

    @property
    def running(self) -> bool:
        return self._pidfile.exists() and self._run("pg_ctl", "status", check=False) == 0

    @property
    def port(self) -> int:
        return int(self._pidfile.read_text().splitlines()[3])

    def create(self) -> Self:
        """Makes an empty cluster, in place of any that was here."""
        password = secrets.token_hex(16)
        self._make_home(password)
        password_file = self._write_secret("password", password)
        self._run(
            "initdb",
            f"--username={SUPERUSER}",
            f"--pwfile={password_file}",
            "--auth=scram-sha-256",
            "--set=scram_iterations=1",  # stretching 128 random bits would only slow each login
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        )
        password_file.unlink()
        with (self.data / "postgresql.conf").open("a") as configuration:
            configuration.write("include 'private.conf'\n")
        return self

    def create_from(self, primary: "Server", standby: bool = False) -> Self:
        """Makes a base backup of a running server, in place of any cluster that was here."""
        self._make_home(primary._password)
        self._run(
            "pg_basebackup",
            f"--dbname={primary.conninfo('postgres')}",
            "--checkpoint=fast",
            "--no-sync",
            *(["--write-recovery-conf"] if standby else []),
        )
        return self

    def start(self, settings: Mapping[str, str] | None = None, port: int | None = None) -> Self:
        """Starts the server, with the settings of its last start unless others are given."""
        configuration = self.data / "private.conf"
        if settings is not None or not configuration.exists():
            chosen = {**BASE_SETTINGS, **(settings or {})}
            configuration.write_text("".join(_setting_line(*each) for each in chosen.items()))
        self._run("pg_ctl", "start", f"--log={self.log}", f"--options=-p {port or free_port()}")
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
        return make_conninfo(
            host=HOST, port=self.port, user=SUPERUSER, dbname=database, passfile=str(self._passfile)
        )

    def connect(self, database: str = "postgres") -> Client:
        return Client(
            psycopg.connect(
                self.conninfo(database),
                password=self._password,  # over PGPASSWORD
                autocommit=True,
                prepare_threshold=None,
                client_encoding="UTF8",
            )
        )

    def catalog_connection(self, database: str) -> str:
        """The SQL that makes another database a compute node of this one."""
        arguments = (HOST, str(self.port), database, SUPERUSER, self._password)
        return f"SELECT metastore.define_catalog_connection({', '.join(map(quote, arguments))})"

    def run_client(self, name: str, database: str, *arguments: str, script: str = "") -> str:
        """Runs a program such as pgbench on a database, and returns what it printed."""
        result = subprocess.run(
            [program(name), f"--dbname={self.conninfo(database)}", *arguments],
            input=script,
            capture_output=True,
            text=True,
            env=client_environment(),
        )
        if result.returncode != 0:
            raise ServerError(f"{name} failed:\n{result.stderr}")
        return result.stdout

    def create_database(self, name: str, options: str = "") -> None:
        """Makes a database with the extension in it, in place of any of that name."""
        self.drop_database(name)
        with self.connect() as client:
            client.execute(f"CREATE DATABASE {name} {options}")
        with self.connect(name) as client:
            client.execute("CREATE EXTENSION tarn")

    def copy_database(self, name: str, template: str) -> None:
        """Makes a database from one that has no connections, in place of any of that name."""
        with self.connect() as client:
            client.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
            client.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")

    def drop_database(self, name: str) -> None:
        with self.connect() as client:
            client.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    @property
    def _password(self) -> str:
        return self._passfile.read_text().strip().rpartition(":")[2]

    def _make_home(self, password: str) -> None:
        self.destroy()
        self.home.mkdir(mode=0o700, parents=True)
        _hand_over(self.home)
        self._write_secret(self._passfile.name, f"{HOST}:*:*:{SUPERUSER}:{password}\n")

    def _write_secret(self, name: str, text: str) -> Path:
        path = self.home / name
        path.touch(mode=0o600)
        path.write_text(text)
        _hand_over(path)
        return path

    def _run(self, name: str, *arguments: str, check: bool = True) -> int:
        result = subprocess.run(
            [*unprivileged(), program(name), f"--pgdata={self.data}", *arguments],
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env={**client_environment(), **self.environment},
        )
        if check and result.returncode != 0:
            log = self.log.read_text(errors="replace")[-2000:] if self.log.exists() else ""
            raise ServerError(f"{name} failed:\n{result.stderr}{log}")
        return result.returncode


@functools.cache
def unprivileged() -> tuple[str, ...]:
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


def _setting_line(name: str, value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace("'", "''")
    return f"{name} = '{escaped}'\n"


def _hand_over(path: Path) -> None:
    """Gives a file to the user that the server runs as."""
    if unprivileged()[:1] == ("runuser",):
        shutil.chown(path, ROOT_STAND_IN)


def client_environment() -> dict[str, str]:
    """Without the caller's settings for some other server.

    TARN_PRELOAD names a sanitizer's runtime, which PostgreSQL needs and Python is spared.
    """
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    return kept | ({"LD_PRELOAD": kept["TARN_PRELOAD"]} if "TARN_PRELOAD" in kept else {})


def free_port() -> int:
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
