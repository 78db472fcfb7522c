"""A database and a folder for tests of tarn import and tarn export."""

import itertools
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.client import Client
from tools.paths import program
from tools.server import client_environment

_numbers = itertools.count()


def new_name():
    return f"t{next(_numbers)}"


@dataclass
class Table:
    name: str
    report: str
    types: dict[str, str]
    rows: list[tuple[str | None, ...]]


@dataclass
class Desk:
    """The command runs in `folder`, as a role that may only create tables. So does `sql`."""

    conninfo: str
    sql: Client
    folder: Path

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def command(self, subcommand, *arguments):
        return [program("tarn"), subcommand, "-d", self.conninfo, *arguments]

    def run(self, *arguments, status=0, stdin=b""):
        """What it printed: the output if it succeeds, or else the complaint."""
        result = subprocess.run(
            self.command(*arguments),
            input=stdin,
            cwd=self.folder,
            env=client_environment(),
            capture_output=True,
            timeout=120,
        )
        assert result.returncode == status, result
        return (result.stderr if status else result.stdout).decode()

    def create(self, definition):
        name = new_name()
        self.sql.execute(f"CREATE TABLE {name} {definition}")
        return name

    def read(self, name, report=""):
        types = self.sql.rows(
            """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
               WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum""",
            name,
        )
        return Table(name, report, dict(types), self.sql.execute(f"TABLE {name}").rows)

    def load(self, *arguments, into=None, stdin=b""):
        name = into or new_name()
        return self.read(name, self.run("import", *arguments, name, stdin=stdin))

    def load_text(self, content, *flags, into=None):
        return self.load(self.save("data.csv", content), *flags, into=into)

    def refusal(self, *arguments, into=None, status=1):
        """The complaint of an import, which must have changed nothing."""
        name = into or new_name()
        before = into and self.read(name)
        complaint = self.run("import", *arguments, name, status=status)
        exists = self.sql.value("SELECT to_regclass(%s) IS NOT NULL", name)
        assert (self.read(name) if exists else None) == before
        return complaint
