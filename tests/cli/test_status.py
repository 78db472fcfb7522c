"""`tarn status`, and the same figures at /metrics."""

import re
import shutil
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families
from psycopg.sql import Identifier

from tests.cli.support import HOSTILE, Caller, conninfo_of, create_logins, run_tarn
from tests.support.maintenance import insert, live_paths
from tests.support.metastore import OWNER_FILE, add_storage
from tests.support.places import LocalPlace, S3Place
from tests.support.servers import TEMPLATE, running_server, server_place
from tests.support.twin import assert_fails
from tests.support.waiting import wait_until
from tools.catalog import lake_size
from tools.serve import serving
from tools.server import free_port

DATABASE = "watched"
TABLES = """
    CREATE TABLE orders USING lake AS
      SELECT g AS id, repeat('x', 92) AS note FROM generate_series(1, 5000) g;
    CREATE TABLE few (n int) USING lake;
    CREATE TABLE plain (n int);
    CREATE TABLE parts (n int) PARTITION BY RANGE (n);
    CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (2000) USING lake;
    CREATE TABLE high PARTITION OF parts FOR VALUES FROM (2000) TO (9000) USING lake;
    INSERT INTO parts SELECT generate_series(0, 3999);
    CREATE TABLE readings AS
      SELECT generate_series(timestamptz '2020-01-01', '2020-01-01 23:59', '1 minute') AS at;
    SELECT lakets.create_chronotable('readings', 'at', '1 day');
    SELECT lakets.add_tiering_policy('readings', '30 days')"""


@pytest.fixture(scope="module")
def server():
    with running_server() as server:
        server.copy_database(DATABASE, TEMPLATE)
        with server.connect(DATABASE) as client:
            create_logins(client, "watcher", "reader")
            client.execute(TABLES)
            client.execute("SELECT lakets.run_maintenance('readings')")
            client.execute("INSERT INTO readings VALUES (now()); SELECT pg_stat_force_next_flush()")
            client.execute("DELETE FROM orders WHERE id > 4990; INSERT INTO few VALUES (1), (2)")
            client.execute(f"CREATE TABLE {Identifier(HOSTILE).as_string()} (n int) USING lake")
            client.execute("GRANT pg_monitor TO watcher; GRANT SELECT ON parts, orders TO reader")
            client.execute("ALTER TABLE orders ENABLE ROW LEVEL SECURITY; ANALYZE readings")
        yield server


@pytest.fixture(scope="module")
def url(server):
    with serving(server.conninfo(DATABASE)) as url:
        yield url


@pytest.fixture
def admin(server):
    with server.connect(DATABASE) as client:
        yield client


def status(server, database=DATABASE, role="watcher", **environment):
    return run_tarn("status", "-d", conninfo_of(server, database, role), **environment)


def row_of(result, name):
    (line,) = [line for line in result.stdout.splitlines() if line.startswith(f"{name}  ")]
    return re.split(r"  +", line)[1:]


def problems(result):
    """The remedy of each message."""
    return dict(re.findall(r"^((?:Error|Warning): .*)\n  (.*)$", result.stdout, re.MULTILINE))


def remedy(result, words):
    (found,) = [text for message, text in problems(result).items() if words in message]
    return found


def scrape(url, label, role="watcher"):
    """Each metric's values, by one of their labels."""
    reply = Caller(url, role).get("/metrics")
    assert reply.status == 200, reply.text
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    samples = [s for family in text_string_to_metric_families(reply.text) for s in family.samples]
    assert len({(s.name, *sorted(s.labels.items())) for s in samples}) == len(samples)
    found = {}
    for sample in samples:
        if label in sample.labels:
            found.setdefault(sample.name, {})[sample.labels[label]] = sample.value
    return found


def test_tables_have_their_rows_size_and_compression(server, url, admin):
    metrics = scrape(url, "table")
    rows = {"orders": 4990, "few": 2, "parts": 4000, "readings": 1441, HOSTILE: 0}
    assert metrics["tarn_table_rows"] == rows
    sizes, size = metrics["tarn_table_size_bytes"], lake_size(admin, ["orders"])
    assert (sizes["orders"], sizes["parts"]) == (size, lake_size(admin, ["low", "high"]))
    assert sizes["few"] > 0
    assert sizes["readings"] > 8192
    ratio = metrics["tarn_table_compression_ratio"]["orders"]
    assert ratio == pytest.approx(5000 * 96 / size, rel=0.15)
    assert "few" not in metrics["tarn_table_compression_ratio"]

    result = status(server)
    assert result.returncode == 0, result
    shown = ["lake", "4,990", f"{size / 1024:.1f} kB", f"{ratio:.1f}x", "1", "0 B"]
    assert row_of(result, "public.orders") == shown
    assert row_of(result, "public.parts")[:2] == ["partitioned", "4,000"]
    assert row_of(result, "public.readings")[:2] == ["chronotable", "~1,441"]
    assert "é\\u000A" in result.stdout, "a name must not start a line"


def test_removed_files_count_as_history(url, admin):
    admin.execute(f"CREATE TABLE emptied (id int, n int) USING lake; {insert(1, 2000, 'emptied')}")
    size = lake_size(admin, ["emptied"])
    admin.execute("TRUNCATE emptied")
    figures = {name: values.get("emptied") for name, values in scrape(url, "table").items()}
    admin.execute("DROP TABLE emptied")
    assert (figures["tarn_table_history_bytes"], figures["tarn_table_size_bytes"]) == (size, 0)


def test_a_role_sees_only_tables_of_which_it_may_read_every_row(server, url, admin):
    assert scrape(url, "table", "reader")["tarn_table_rows"] == {"parts": 4000}
    assert scrape(url, "storage", "reader") == {}
    shown = status(server, role="reader").stdout
    assert "public.parts" in shown
    assert "orders" not in shown
    assert "pg_monitor" in shown
    Caller(url).get("/metrics").error(401)
    admin.execute("SET ROLE reader")
    assert_fails(admin, "SELECT metastore.check_storage('default')", "42501")


def test_it_answers_while_tables_are_locked(url, admin):
    admin.execute("BEGIN; LOCK orders, parts, readings")
    assert scrape(url, "table")["tarn_table_rows"]["readings"] == 1441


def test_settings_are_reported_with_their_remedies(server, url, admin):
    assert scrape(url, "check")["tarn_problems"] == dict.fromkeys(
        ["maintenance_off", "timeseries_off", "autovacuum_off", "fsync_off"], 1
    )
    assert "tarn.maintenance_interval" in remedy(status(server), "Background maintenance is off")
    options = "-c tarn.pushdown=scan -c tarn.default_storage=gone -c tarn.admin_role=absent"
    result = run_tarn("status", "-d", server.conninfo(DATABASE), PGOPTIONS=options)
    assert result.returncode == 1
    assert "add_storage" in remedy(result, 'Error: tarn.default_storage names "gone"')
    assert "Create the role" in remedy(result, '"absent"')
    assert "tarn.pushdown" in remedy(result, "do not run in the engine")


def test_storages_that_are_foreign_missing_or_closed(server, twin, s3):
    place = LocalPlace(server)
    add_storage(twin.lake, "big", place)
    twin.lake.execute(s3.create_secret())
    add_storage(twin.lake, "cold", S3Place(s3))
    healthy = status(server, twin.database)
    assert (healthy.returncode, 'Storage "' in healthy.stdout) == (0, False), healthy
    assert row_of(healthy, "big")[0].endswith(("MB", "GB", "TB"))

    place.put(OWNER_FILE, b"another")
    twin.lake.execute(remedy(status(server, twin.database), '"big"').split("run ")[1].rstrip("."))
    assert problems(status(server, twin.database)) == problems(healthy)

    shutil.rmtree(place.root)
    twin.lake.execute("SELECT duckdb.drop_simple_secret('S3')")
    twin.lake.execute(s3.create_secret(secret="wrong"))
    broken = status(server, twin.database)
    assert broken.returncode == 1
    assert all(remedy(broken, f'Error: Storage "{name}" cannot') for name in ("big", "cold"))


def test_a_compute_node_checks_its_catalog_server(server, twin):
    twin.lake.execute(server.catalog_connection(DATABASE))
    as_admin = ("status", "-d", server.conninfo(twin.database))
    healthy = run_tarn(*as_admin)
    assert (healthy.returncode, "This is a compute node" in healthy.stdout) == (0, True), healthy
    assert not [message for message in problems(healthy) if "catalog server" in message]
    assert "user mapping" in remedy(status(server, twin.database), "Warning: This role cannot use")

    twin.lake.execute(f"ALTER SERVER tarn_catalog OPTIONS (SET port '{free_port()}')")
    broken = run_tarn(*as_admin)
    assert broken.returncode == 1
    assert "tarn_catalog" in remedy(broken, "Error: The catalog server cannot be reached")
    assert row_of(broken, "default"), "the checks after it still run"


def test_a_server_that_is_not_set_up():
    with server_place() as server:
        server.create().start({"shared_preload_libraries": ""})
        result = run_tarn("status", "-d", server.conninfo("postgres"))
        assert result.returncode == 1
        load, create = problems(result).values()
        assert ("shared_preload_libraries" in load, "CREATE EXTENSION" in create) == (True, True)

        for processes, words in [("0", "launcher"), ("1", "no process is free")]:
            server.stop()
            server.start(
                {
                    "max_worker_processes": processes,
                    "max_logical_replication_workers": "0",
                    "tarn.maintenance_interval": "50ms",
                }
            )
            with server.connect() as client:
                client.execute("CREATE EXTENSION IF NOT EXISTS tarn")
                if processes == "1":
                    wait_until(
                        lambda: client.rows("SELECT FROM metastore.stat_jobs WHERE runs > 0")
                    )
            result = run_tarn("status", "-d", server.conninfo("postgres"))
            found = [text for message, text in problems(result).items() if words in message]
            assert (result.returncode, "max_worker_processes" in found[0]) == (1, True), result


def test_a_job_s_failure_is_a_problem_until_a_run_succeeds(server, url, admin):
    is_failing = "SELECT is_failing FROM metastore.stat_jobs WHERE job = 'tarn maintenance'"
    assert "No background job has run" in status(server).stdout
    admin.execute("CREATE TABLE damaged (id int, n int) USING lake")
    for _ in range(4):
        admin.execute(insert(1, 1500, "damaged"))
    file = live_paths(admin, "damaged").pop()
    content = file.read_bytes()
    file.write_bytes(b"damaged")
    began = time.time()
    admin.execute("ALTER SYSTEM SET tarn.maintenance_interval = '100ms'")
    admin.execute("SELECT pg_reload_conf()")
    wait_until(lambda: admin.column(f"{is_failing} AND runs > 0") == [True])

    result = status(server)
    assert result.returncode == 1
    assert remedy(result, file.name)
    hidden = status(server, role="reader")
    assert remedy(hidden, '"tarn maintenance" failed')
    assert file.name not in hidden.stdout
    assert scrape(url, "check")["tarn_problems"]["job_failing"] == 1

    file.write_bytes(content)
    wait_until(lambda: admin.column(is_failing) == [False])
    result = status(server)
    assert result.returncode == 0
    assert re.search(rf"tarn maintenance last failed .* ago, at .*{file.name}", result.stdout)
    assert row_of(result, "tarn maintenance")[0].endswith(" ago")
    job = {name: values.get("tarn maintenance") for name, values in scrape(url, "name").items()}
    assert job["tarn_job_runs_total"] > job["tarn_job_failures_total"] > 0
    failed, ran = (job[f"tarn_job_last_{each}_timestamp_seconds"] for each in ("failure", "run"))
    assert began < failed < ran < time.time()
    assert 0 < job["tarn_job_last_run_duration_seconds"] < ran - began
    admin.execute("DROP TABLE damaged")
    admin.execute("ALTER SYSTEM RESET tarn.maintenance_interval")
    admin.execute("SELECT pg_reload_conf()")
