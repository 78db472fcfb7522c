"""`tarn up` and `tarn down`."""

import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from tests.cli.support import run_tarn
from tests.support.servers import server_place
from tests.support.waiting import wait_until
from tools.paths import program
from tools.private_server import PrivateServer, exported_by
from tools.server import client_environment

AWKWARD = "a \"b\" 'c' $(touch made) `touch made` \\ é"


@pytest.fixture(scope="module")
def home():
    """Of a server with a table. Each test may leave it running or stopped."""
    with server_place() as place:
        home = place.home.with_name(AWKWARD)
        try:
            # At once, as two terminals might.
            with ThreadPoolExecutor(2) as pool:
                first, second = pool.map(PrivateServer.up, [home] * 2)
            assert first == second
            with first.connect() as client:
                client.execute("CREATE TABLE t USING lake AS SELECT generate_series(1, 2000) n")
            yield home
        finally:
            PrivateServer.down(home)


def total(server):
    with server.connect() as client:
        assert client.explain("SELECT sum(n) FROM t").ran_in_engine
        return client.value("SELECT sum(n) FROM t")


def test_a_shell_reaches_it_whatever_its_variables_said(home):
    stale = {"PGPASSWORD": "other", "PGSERVICE": "other", "PGSSLMODE": "require", "PGPORT": "1"}
    script = 'eval "$("$1" up "$3")" && "$2" -XAtc "SELECT count(*) FROM t" && "$1" status'
    result = subprocess.run(
        ["sh", "-c", script, "sh", program("tarn"), program("psql"), home],
        env=client_environment() | stale,
        cwd=home.parent,
        capture_output=True,
        text=True,
    )
    assert result.stdout.startswith("2000\n"), result
    assert "No problems found." in result.stdout
    assert not list(home.parent.rglob("made"))


def test_it_is_private(home):
    server = PrivateServer.up(home)
    with server.connect() as client:
        assert client.value("SHOW listen_addresses") == "127.0.0.1"
        assert client.value("SHOW unix_socket_directories") == ""
        assert set(client.column("SELECT auth_method FROM pg_hba_file_rules")) == {"scram-sha-256"}
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(server.conninfo, password="wrong")
    assert [path for path in (home, *home.iterdir()) if path.stat().st_mode & 0o077] == []
    shown = run_tarn("up", home)
    assert len(server.password) == 32
    assert server.password not in shown.stdout + shown.stderr


def test_data_and_port_outlast_a_stop_and_settings_do_not(home):
    PrivateServer.down(home)
    value = "it's a \\ # test"
    first = run_tarn("up", "--set", f"cluster_name={value}", "--set", "work_mem=7MB", home)
    server = PrivateServer(home, exported_by(first.stdout))
    with server.connect() as client:
        assert (client.value("SHOW cluster_name"), client.value("SHOW work_mem")) == (value, "7MB")
    refused = run_tarn("up", "--set=work_mem=8MB", home)
    assert (refused.returncode, "tarn down" in refused.stderr) == (1, True)

    assert [run_tarn("down", home).returncode for _ in range(2)] == [0, 0]
    with pytest.raises(psycopg.OperationalError, match="refused"):
        server.connect()
    assert PrivateServer.up(home) == server
    assert total(server) == 2001000
    with server.connect() as client:
        assert client.value("SHOW work_mem") == "4MB"


def test_a_taken_port_is_given_up_unless_it_was_asked_for(home):
    port = PrivateServer.up(home).variables["PGPORT"]
    PrivateServer.down(home)
    with socket.create_server(("127.0.0.1", int(port))):
        refused = run_tarn("up", "--port", port, home)
        assert (refused.returncode, "not free" in refused.stderr) == (1, True)
        moved = PrivateServer.up(home)
    assert moved.variables["PGPORT"] != port
    assert total(moved) == 2001000


def test_a_failed_start_shows_the_server_s_reason(home):
    PrivateServer.down(home)
    result = run_tarn("up", "--set=work_mem=plenty", home)
    assert (result.returncode, result.stdout) == (1, "")
    assert 'invalid value for parameter "work_mem"' in result.stderr
    assert "shut down" not in result.stderr.split("FATAL")[0], "lines of an earlier run"
    assert total(PrivateServer.up(home)) == 2001000


def test_it_recovers_from_a_crash(home):
    PrivateServer.up(home)
    pid = int((home / "data/postmaster.pid").read_text().split()[0])
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(Path(f"/proc/{each}").exists() for each in (pid, *children)))
    assert total(PrivateServer.up(home)) == 2001000


def test_down_leaves_the_original_of_a_copy_running(home):
    server = PrivateServer.up(home)
    copy = home.with_name("copy")
    (copy / "data").mkdir(parents=True)
    for name in ("tarn-server", "data/postmaster.pid"):
        shutil.copy(home / name, copy / name)
    assert "already stopped" in run_tarn("down", copy).stderr
    assert total(server) == 2001000


def test_bad_usage_changes_nothing(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    mode, new = tmp_path.stat().st_mode, tmp_path / "new"
    for arguments, status, message in [
        (["up", tmp_path], 2, "holds other files"),
        (["up", tmp_path / "mine.txt"], 1, "as a folder"),
        (["up", tmp_path / "a\nb"], 2, "control characters"),
        (["up", "--set=work_mem", new], 2, "NAME=VALUE"),
        (["up", "--set=a b=c", new], 2, "NAME=VALUE"),
        (["up", "--set=a=b\nc=d", new], 2, "NAME=VALUE"),
        (["up", "--set=port=1", new], 2, "--port"),
        (["up", "--port=70000", new], 2, "--port"),
        (["down", tmp_path], 2, "not the folder"),
        (["down", new], 2, "not the folder"),
    ]:
        result = run_tarn(*arguments)
        assert (result.returncode, message in result.stderr) == (status, True), result
    assert (list(tmp_path.iterdir()), tmp_path.stat().st_mode) == ([tmp_path / "mine.txt"], mode)


def test_a_folder_that_others_can_write_to_is_refused(tmp_path):
    (tmp_path / "tarn-server").touch()
    tmp_path.chmod(0o777)
    result = run_tarn("up", tmp_path)
    assert (result.returncode, "can write to it" in result.stderr) == (2, True), result
    assert list(tmp_path.iterdir()) == [tmp_path / "tarn-server"]


def test_the_default_folder_follows_xdg(tmp_path):
    for variables, folder in [
        ({"XDG_DATA_HOME": str(tmp_path / "xdg")}, tmp_path / "xdg/tarn"),
        ({"XDG_DATA_HOME": ""}, tmp_path / ".local/share/tarn"),
    ]:
        assert f"{folder} is not" in run_tarn("down", HOME=str(tmp_path), **variables).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_root_becomes_the_folder_s_owner_and_redoes_an_interrupted_creation():
    if subprocess.run(
        ["runuser", "-u", "nobody", "--", "test", "-x", program("initdb")]
    ).returncode:
        pytest.skip("another user cannot reach this checkout")
    with server_place() as place:
        home = place.home
        (home / "data.new").mkdir(parents=True)
        for name in ("tarn-server", "data.new/PG_VERSION"):
            (home / name).touch()
        for path in (home, *home.rglob("*")):
            shutil.chown(path, "nobody")
        try:
            with PrivateServer.up(home).connect() as client:
                assert Path(f"/proc/{client.pid}").owner() == "nobody"
            assert {path.owner() for path in home.iterdir()} == {"nobody"}
        finally:
            PrivateServer.down(home)
