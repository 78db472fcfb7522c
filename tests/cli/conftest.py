from dataclasses import dataclass

import pytest

from tests.cli.support import Caller, conninfo_of, create_logins
from tests.cli.transfer import Desk
from tests.support.servers import TEMPLATE
from tools.client import Client
from tools.serve import serving


@dataclass
class Site:
    """A database behind `tarn serve`. Ada owns what `sql` makes; Bo has no privileges yet."""

    conninfo: str
    url: str
    admin: Client
    sql: Client
    ada: Caller
    bo: Caller


@pytest.fixture(scope="session")
def site(server):
    """One for all tests, each of which keeps to tables of its own."""
    server.copy_database("rest", TEMPLATE)
    conninfo = server.conninfo("rest")
    with server.connect("rest") as admin, server.connect("rest") as sql, serving(conninfo) as url:
        create_logins(admin, "rest_ada", "rest_bo")
        admin.execute("GRANT CREATE ON DATABASE rest TO rest_ada")
        admin.execute("GRANT CREATE ON SCHEMA public TO rest_ada")
        sql.execute("SET SESSION AUTHORIZATION rest_ada")
        yield Site(conninfo, url, admin, sql, Caller(url, "rest_ada"), Caller(url, "rest_bo"))


@pytest.fixture(scope="session")
def clerk(server):
    server.copy_database("transfer", TEMPLATE)
    with server.connect("transfer") as sql:
        create_logins(sql, "clerk")
        sql.execute(
            """GRANT CREATE ON SCHEMA public TO clerk; GRANT CREATE ON DATABASE transfer TO clerk;
               ALTER ROLE clerk SET TimeZone = 'UTC'; SET TimeZone = 'UTC';
               SET SESSION AUTHORIZATION clerk"""
        )
        yield sql


@pytest.fixture
def desk(server, clerk, tmp_path):
    return Desk(conninfo_of(server, "transfer", "clerk"), clerk, tmp_path)
