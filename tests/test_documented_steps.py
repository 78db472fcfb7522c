"""The README's SQL and the tutorial work as they are written."""

import re
import subprocess
from pathlib import Path

from tests.cli.support import Caller
from tests.support.servers import server_place
from tools.paths import ROOT, program
from tools.private_server import PrivateServer
from tools.serve import serving
from tools.server import client_environment


def blocks_of(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def lines_of(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


class Terminal:
    """Keeps a shell's variables from one block to the next."""

    def __init__(self, home):
        self.home = home
        self.variables = client_environment() | {"HOME": str(home), "XDG_DATA_HOME": ""}
        self.variables["PATH"] = f"{Path(program('tarn')).parent}:{self.variables['PATH']}"

    def shell(self, script):
        saved = self._run("bash", "-ec", f"{{\n{script}}} >&2; env -0")
        self.variables = dict(each.split("=", 1) for each in saved.split("\0") if each)

    def psql(self, script):
        return self._run("psql", "-Xq", "--set=ON_ERROR_STOP=1", "--pset=footer=off", script=script)

    def _run(self, *command, script=""):
        result = subprocess.run(
            command, input=script, cwd=self.home, env=self.variables, capture_output=True, text=True
        )
        assert result.returncode == 0, result
        return result.stdout


def check_the_page(terminal, home):
    with serving("", environment=terminal.variables) as url:
        caller = Caller(url, "postgres", (home / "password").read_text().strip())
        assert "<script" in caller.get("/").text
        (hit,) = caller.get("/api/tarn/search?q=bicycle").ok()["hits"]
        table = caller.get(f"/api/v1/tables/{hit['table']['id']}?fields=tableProfile").ok()
        assert (table["name"], table["tableProfile"][0]["rowCount"]) == ("rides", 129600)


def test_tutorial():
    with server_place() as place:
        terminal = Terminal(place.home.parent)
        home = terminal.home / ".local/share/tarn"
        printed, done = None, []
        try:
            for language, text in blocks_of("docs/tutorial.md"):
                if text == "tarn serve\n":  # on a free port, and not for good
                    check_the_page(terminal, home)
                    language = "page"
                elif language == "sh":
                    terminal.shell(text)
                elif language == "sql":
                    printed = terminal.psql(text)
                else:
                    assert lines_of(printed) == lines_of(text)
                done.append(language)
            assert set(done) == {"sh", "sql", "text", "page"}
            assert not (home / "data/postmaster.pid").exists()
        finally:
            PrivateServer.down(home)


def test_readme(server):
    with server.connect() as admin:
        admin.execute("CREATE DATABASE readme")
    script = "".join(text for language, text in blocks_of("README.md") if language == "sql")
    printed = server.run_client("psql", "readme", "-XAt", "--set=ON_ERROR_STOP=1", script=script)
    assert {"SFO|4.5000000000000000", "JFK|40"} <= set(printed.splitlines())
    with server.connect("readme") as client:
        claims = re.findall(r"^(.*);  -- EXPLAIN: Custom Scan \(LakeQuery\)$", script, re.M)
        assert [client.explain(query).ran_in_engine for query in claims] == [True]
    server.drop_database("readme")
