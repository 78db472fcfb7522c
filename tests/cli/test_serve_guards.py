"""What stands between the network and a route: logins, origins, limits and TLS."""

import base64
import select
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.cli.support import PASSWORD, TABLES, Caller, create_logins, make_certificate, run_tarn
from tests.support.waiting import PATIENCE_SECONDS, wait_until
from tools.serve import serving, start

DESCRIBE = {"op": "add", "path": "/description", "value": "waited"}


def connect(url):
    address = urlsplit(url)
    return socket.create_connection((address.hostname, address.port), PATIENCE_SECONDS)


def test_only_the_callers_own_password_logs_in(site):
    # The server's connection string names the superuser, and a password file that fits.
    for user, password in [
        (None, ""),
        ("postgres", ""),
        ("postgres", "\0"),
        ("postgres", "wrong"),
        ("", ""),
        ("", PASSWORD),
        ("rest_ada", PASSWORD + "\0x"),
        ("rest_ada\0x", PASSWORD),
        ("rest_ada dbname=rest", PASSWORD),
        ("x' user='rest_ada", PASSWORD),
    ]:
        reply = Caller(site.url, user, password).get(TABLES)
        assert "127.0.0.1" not in reply.error(401)
        assert reply.headers["WWW-Authenticate"].startswith("Basic ")
    for header in ["Basic", "Basic !!!", "Basic ====", "Basic YWRh", "Bearer YWRhOng="]:
        Caller(site.url).get(TABLES, {"Authorization": header}).error(401)
    from_page = Caller(site.url).get(TABLES, {"X-Requested-With": "fetch"})
    assert (from_page.status, from_page.headers["WWW-Authenticate"]) == (401, None)
    site.ada.get(TABLES).ok()


def test_the_commands_own_secrets_are_not_lent(site, tmp_path):
    with serving(site.conninfo, environment={"PGPASSWORD": PASSWORD}) as url:
        for password in ["", "wrong"]:
            Caller(url, "rest_ada", password).get(TABLES).error(401)
    services = tmp_path / "services"
    services.write_text(f"[own]\nscram_client_key={base64.b64encode(bytes(32)).decode()}\n")
    flags = [f"--dbname={site.conninfo} service=own", "--listen=127.0.0.1:0"]
    result = run_tarn("serve", *flags, PGSERVICEFILE=str(services))
    assert (result.returncode, "SCRAM keys" in result.stderr) == (2, True), result


def test_failed_logins_are_throttled(site):
    create_logins(site.admin, "rest_guessed")
    with serving(site.conninfo) as url:
        statuses = [Caller(url, "rest_guessed", "wrong").get(TABLES).status for _ in range(15)]
        assert (statuses[:10], 429 in statuses) == ([401] * 10, True)
        right = Caller(url, "rest_guessed")
        assert 1 <= int(right.get(TABLES).headers["Retry-After"]) <= 6
        Caller(url, "rest_ada").get(TABLES).ok()
        wait_until(lambda: time.sleep(0.5) or right.get(TABLES).status == 200)
        # These have no password, and so cost PostgreSQL nothing.
        statuses = {Caller(url, f"role{n}", "").get(TABLES).status for n in range(200)}
        assert statuses == {401, 429}


def test_a_role_that_postgresql_trusts_is_refused(server, site):
    create_logins(site.admin, "rest_trusted")
    rules = server.data / "pg_hba.conf"
    before = rules.read_text()
    rules.write_text("host rest rest_trusted 127.0.0.1/32 trust\n" + before)
    try:
        site.admin.execute("SELECT pg_reload_conf()")
        caller = Caller(site.url, "rest_trusted", "anything")
        wait_until(lambda: "pg_hba.conf" in caller.get(TABLES).error(401))
    finally:
        rules.write_text(before)
        site.admin.execute("SELECT pg_reload_conf()")


def test_a_good_password_that_is_not_enough(server, site):
    create_logins(site.admin, "rest_limited")
    site.admin.execute("ALTER ROLE rest_limited CONNECTION LIMIT 0")
    Caller(site.url, "rest_limited").get(TABLES).error(503)
    site.admin.execute("CREATE DATABASE rest_bare")
    with serving(server.conninfo("rest_bare")) as url:
        assert "CREATE EXTENSION" in Caller(url, "rest_ada").get(TABLES).error(503)
        site.admin.execute("REVOKE CONNECT ON DATABASE rest_bare FROM PUBLIC")
        Caller(url, "rest_ada").get(TABLES).error(403)


def test_host_and_origin(site):
    port = urlsplit(site.url).port
    for host in ["other.test", f"other.test:{port}", "127.0.0.1.other.test", "localhost:1/x", ""]:
        for path in [TABLES, "/"]:
            assert "Host" in site.ada.get(path, {"Host": host}).error(403)
    for origin in ["http://other.test", "null", f"http://127.0.0.1:{port + 1}"]:
        assert "origin" in site.ada.get(TABLES, {"Origin": origin}).error(403)
    site.ada.get(TABLES, {"Origin": site.url}).ok()
    site.ada.get(TABLES, {"Host": f"LocalHost:{port}"}).ok()
    with serving(site.conninfo, "--allow-host=Catalog.test") as url:
        behind_proxy = {"Host": "catalog.test", "Origin": "https://catalog.test"}
        Caller(url, "rest_ada").get(TABLES, behind_proxy).ok()


def test_every_answer_has_the_security_headers(site):
    for reply in [site.ada.get(TABLES), Caller(site.url).get(TABLES), site.ada.get("/" * 9000)]:
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["Content-Type"] == "application/json"
        assert reply.headers["Access-Control-Allow-Origin"] is None


def test_unknown_routes_and_methods(site):
    site.ada.get("/api/v1/dashboards").error(404)
    site.ada.get(f"{TABLES}/name/%zz").error(400)
    site.ada.get(f"{TABLES}/name/%00").error(400)
    site.ada.get(f"{TABLES}/name/%ff").error(400)
    for method, path in [("PUT", TABLES), ("POST", TABLES), ("POST", "/"), ("OPTIONS", TABLES)]:
        reply = site.ada.request(method, path, {})
        assert (reply.status, reply.headers["Allow"]) == (405, "GET")
    site.ada.request("DELETE", f"{TABLES}/x").error(405)
    site.ada.request("PUT", f"{TABLES}/x/sampleData", {}).error(405)
    head = site.ada.request("HEAD", TABLES)
    assert (head.status, head.text) == (200, "")
    assert "data" in site.ada.get(TABLES, {"Range": "bytes=0-1"}).ok()


def test_openapi_describes_routes_that_exist(site):
    document = Caller(site.url).get("/api/openapi.json").ok()
    operations = [(m, path) for path, item in document["paths"].items() for m in item]
    assert len([path for _, path in operations if path.startswith("/api/v1/")]) == 13
    for method, path in operations:
        declared = document["paths"][path][method]["parameters"]
        filled = path.format(**{p["name"]: "x" for p in declared if p["in"] == "path"})
        Caller(site.url).request(method.upper(), filled).error(401)


def test_tls(site, tmp_path):
    site.sql.execute("CREATE TABLE over_tls ()")
    certificate, key = make_certificate(tmp_path)
    with serving(site.conninfo, f"--tls-cert={certificate}", f"--tls-key={key}") as url:
        with pytest.raises(ConnectionError):
            Caller(url, "rest_ada").get(TABLES)
        caller = Caller(url, "rest_ada", tls=ssl.create_default_context(cafile=certificate))
        entity = caller.get(f"{TABLES}/name/tarn.public.over_tls").ok()
        assert entity["href"].startswith("https://127.0.0.1:")
        caller.get(TABLES, {"Origin": url.replace("https", "http")}).error(403)


def test_limits_on_size_and_time(site):
    site.sql.execute("CREATE TABLE limited ()")
    path = site.ada.path_of("tarn.public.limited")
    with serving(site.conninfo, "--max-body=1", "--timeout=2") as url, connect(url) as slow:
        caller = Caller(url, "rest_ada")
        caller.patch(path, DESCRIBE | {"value": "x" * 1024}).error(413)
        with site.admin.connection.transaction():
            site.admin.execute("LOCK limited")
            caller.patch(path, DESCRIBE).error(504)
        slow.sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
        # No single read waits long here, so only a limit on the whole can end it.
        wait_until(lambda: select.select([slow], [], [], 0.1)[0] or not slow.send(b"x"))
    assert "description" not in site.ada.get(path).ok()


def test_limit_on_connections(site):
    with serving(site.conninfo, "--max-connections=1") as url:
        idle = [connect(url) for _ in range(10)]  # one is served, and eight may wait
        refused, _, _ = select.select(idle, [], [], 5)
        assert refused
        assert idle[0] not in refused
        for connection in idle:
            connection.close()


def test_a_stop_lets_requests_finish(site, tmp_path):
    site.sql.execute("CREATE TABLE stopping ()")
    path = site.ada.path_of("tarn.public.stopping")
    running = start(site.conninfo, log=tmp_path / "log")
    waits = "SELECT count(*) FROM pg_locks WHERE relation = 'stopping'::regclass AND NOT granted"
    with ThreadPoolExecutor(1) as pool, site.admin.connection.transaction():
        site.admin.execute("LOCK stopping")
        reply = pool.submit(Caller(running.url, "rest_ada").patch, path, DESCRIBE)
        try:
            wait_until(lambda: site.admin.value(waits))
        finally:
            running.process.terminate()
    assert reply.result().ok()["description"] == "waited"
    assert running.process.wait() == 0
