"""Help, exit statuses, and what the command refuses before it starts."""

import re
import signal
import socket
from urllib.parse import urlsplit

import pytest

from tests.cli.support import TABLES, Caller, run_tarn
from tools.serve import start

ANY_PORT = "--listen=127.0.0.1:0"


@pytest.fixture
def closed_port():
    """A port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_help_and_version():
    assert re.fullmatch(r"tarn \d+\.\d+\n", run_tarn("--version").stdout)
    for arguments, words in [
        ([], ["serve", "publish"]),
        (["serve"], ["--dbname", "--listen", "127.0.0.1:8585"]),
        (["publish"], ["--dbname", "--server", "--dry-run"]),
    ]:
        result = run_tarn(*arguments, "--help")
        assert result.returncode == 0
        assert all(word in result.stdout for word in words), result.stdout


def test_bad_usage_exits_with_2(site, closed_port):
    serve = ["serve", f"--dbname={site.conninfo}"]
    publish = ["publish", f"--dbname={site.conninfo}"]
    own = f"127.0.0.1:{closed_port}"
    for arguments, message in [
        ([], "serve"),
        (["nonsense"], "nonsense"),
        ([*serve, "--listen=127.0.0.1"], "ADDRESS:PORT"),
        ([*serve, "--listen=127.0.0.1:70000"], "ADDRESS:PORT"),
        ([*serve, "--listen=0.0.0.0:0"], "passwords cross the network in the clear"),
        ([*serve, ANY_PORT, "--timeout=0"], "--timeout"),
        ([*serve, ANY_PORT, "--allow-host=a:1"], "without a port"),
        ([*serve, ANY_PORT, "--tls-cert=missing.pem"], "go together"),
        ([*serve, ANY_PORT, "--tls-cert=missing.pem", "--tls-key=missing.pem"], "missing.pem"),
        (["serve", ANY_PORT, f"--dbname={site.conninfo} colour=red"], '"colour"'),
        (publish, "--server"),
        ([*publish, f"--server=ftp://{own}"], "must be a URL"),
        ([*publish, f"--server=http://me:secret@{own}"], "with no login"),
    ]:
        result = run_tarn(*arguments)
        assert (result.returncode, message in result.stderr) == (2, True), result


def test_a_missing_database_exits_with_3(server, closed_port):
    nowhere = ["-h", "127.0.0.1", "-p", str(closed_port), "-d", "x"]
    publish = ["publish", f"--server=http://127.0.0.1:{closed_port}"]
    for arguments, message in [
        (["serve", ANY_PORT, *nowhere], "refused"),
        ([*publish, *nowhere], "refused"),
        ([*publish, "-d", server.conninfo("postgres")], "CREATE EXTENSION tarn"),
    ]:
        result = run_tarn(*arguments)
        assert (result.returncode, message in result.stderr) == (3, True), result


def test_a_port_in_use_exits_with_1(site):
    result = run_tarn("serve", "-d", site.conninfo, "--listen", urlsplit(site.url).netloc)
    assert (result.returncode, "already in use" in result.stderr) == (1, True), result


def test_variables_name_the_database_and_a_signal_ends_it_cleanly(site, tmp_path):
    info = site.admin.connection.info
    variables = {"PGHOST": info.host, "PGPORT": str(info.port), "PGDATABASE": info.dbname}
    serving = start("", log=tmp_path / "log", environment=variables)
    try:
        assert "paging" in Caller(serving.url, "rest_ada").get(TABLES).ok()
    finally:
        serving.process.send_signal(signal.SIGINT)
    assert serving.process.wait() == 0
