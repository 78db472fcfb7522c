"""A server that `tarn up` runs, reached as a user would: by the variables that it prints."""

import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psycopg
from psycopg.conninfo import make_conninfo

from tools.client import Client
from tools.paths import program
from tools.server import ServerError, client_environment

KEYWORDS = {"PGDATABASE": "dbname"}  # the others are the variables' names without PG


@dataclass(frozen=True)
class PrivateServer:
    home: Path
    variables: dict[str, str]

    @classmethod
    def up(cls, home: Path, settings: Mapping[str, str] | None = None) -> Self:
        flags = [f"--set={name}={value}" for name, value in (settings or {}).items()]
        return cls(home, exported_by(_tarn({}, "up", *flags, str(home))))

    @staticmethod
    def down(home: Path) -> None:
        """Does nothing where there is no server."""
        if (home / "tarn-server").exists():
            _tarn({}, "down", str(home))

    @property
    def password(self) -> str:
        return (self.home / "password").read_text().strip()

    @property
    def conninfo(self) -> str:
        settings = {KEYWORDS.get(n, n[2:].lower()): value for n, value in self.variables.items()}
        return make_conninfo("", **settings)

    def connect(self) -> Client:
        return Client(
            psycopg.connect(
                self.conninfo,
                password=self.password,  # over PGPASSWORD
                autocommit=True,
                prepare_threshold=None,
            )
        )

    def tarn(self, *arguments: str) -> str:
        """Runs a subcommand on this server, and returns what it printed."""
        return _tarn(self.variables, *arguments)


def exported_by(script: str) -> dict[str, str]:
    _export, *assignments = shlex.split(script)
    return dict(each.split("=", 1) for each in assignments)


def _tarn(variables: Mapping[str, str], *arguments: str) -> str:
    result = subprocess.run(
        [program("tarn"), *arguments],
        env={**client_environment(), **variables},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise ServerError(f"tarn {arguments[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout
