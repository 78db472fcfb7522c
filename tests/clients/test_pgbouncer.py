"""In transaction mode, clients take turns on one backend, and must not meet each other's state."""

import contextlib
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.history import newest_snapshot
from tests.support.maintenance import insert
from tests.support.waiting import wait_until
from tools.client import Client
from tools.server import HOST, SUPERUSER, free_port, unprivileged

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
TOTAL = "SELECT count(*), sum(id) FROM {}"

pytestmark = pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not installed")


@pytest.fixture(scope="module")
def connect(shop):
    """Connects to the pool `one`, of one backend, or to `two`."""
    home, port, password = shop.server.home, free_port(), shop.lake.connection.info.password
    target = f"host={HOST} port={shop.lake.connection.info.port} dbname={shop.database}"
    (home / "users.txt").write_text(f'"{SUPERUSER}" "{password}"\n')
    (home / "pgbouncer.ini").write_text(
        f"[databases]\none = {target} pool_size=1\ntwo = {target} pool_size=2\n"
        f"[pgbouncer]\npool_mode = transaction\nlisten_addr = {HOST}\nlisten_port = {port}\n"
        "unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users.txt\n"
        "logfile = pgbouncer.log\npidfile = pgbouncer.pid\n"
    )
    log = home / "pgbouncer.log"
    process = subprocess.Popen([*unprivileged(), PGBOUNCER, "--quiet", "pgbouncer.ini"], cwd=home)
    with contextlib.ExitStack() as stack:
        stack.callback(process.wait)
        stack.callback(process.terminate)
        wait_until(lambda: process.poll() or (log.exists() and "process up" in log.read_text()))

        def connect(pool):
            settings = {"host": HOST, "port": port, "user": SUPERUSER, "password": password}
            connection = psycopg.connect(
                dbname=pool, autocommit=True, prepare_threshold=None, **settings
            )
            return stack.enter_context(Client(connection))

        yield connect


def test_clients_that_share_a_backend(shop, connect):
    first, second = connect("one"), connect("one")
    assert first.value("SELECT pg_backend_pid()") == second.value("SELECT pg_backend_pid()")
    total = TOTAL.format("pooled")
    first.execute(f"CREATE TABLE pooled (id int, n int) USING lake; {insert(1, 2000, 'pooled')}")
    before = newest_snapshot(first)
    assert second.explain(total).ran_in_engine

    first.execute(f"BEGIN; {insert(1, 3000, 'pooled')}; DELETE FROM pooled WHERE id > 5; ROLLBACK")
    first.execute("BEGIN; DECLARE c CURSOR FOR SELECT n, sum(id) FROM pooled GROUP BY n; FETCH c")
    first.execute("COMMIT")
    assert second.rows(total) == [(2000, 2001000)]

    second.execute("DELETE FROM pooled WHERE id > 10")
    first.execute(f"BEGIN; SET LOCAL tarn.as_of = '{before}'")
    assert first.rows(total) == [(2000, 2001000)]
    first.execute("COMMIT")
    assert second.rows(total) == [(10, 55)]
    second.execute("DISCARD ALL")
    assert first.rows(total) == [(10, 55)]


def test_each_client_reads_its_writes_on_whichever_backend(connect):
    connect("two").execute("CREATE TABLE busy (id int, n int) USING lake")

    def work(client, n):
        backends = set()
        for count in range(1, 11):
            client.execute(f"BEGIN; INSERT INTO busy VALUES ({count}, {n})")
            backends.add(client.value("SELECT pg_backend_pid()"))
            client.execute("COMMIT")
            own = client.rows(f"{TOTAL.format('busy')} WHERE n = {n}")
            assert own == [(count, count * (count + 1) // 2)]
        return backends

    with ThreadPoolExecutor(5) as pool:
        backends = set().union(*pool.map(work, [connect("two") for _ in range(5)], range(5)))
    assert len(backends) == 2
