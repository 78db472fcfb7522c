import contextlib

import pytest

from tests.catalog.session import Session
from tests.support.servers import TEMPLATE


@pytest.fixture(scope="module")
def catalog_database(server, request):
    name = request.module.__name__.replace(".", "_")
    server.copy_database(name, TEMPLATE)
    yield name
    server.drop_database(name)


@pytest.fixture(scope="module")
def module_om(server, catalog_database):
    with server.connect(catalog_database) as client:
        yield Session(client)


@pytest.fixture
def om(module_om):
    """A superuser's connection to a database that has no tables and no usage."""
    yield module_om
    module_om.client.connection.rollback()
    module_om.execute("RESET ROLE; RESET ALL; DISCARD TEMP")
    module_om.clear()


@pytest.fixture
def connect(server, catalog_database, om):
    """Makes further connections to the database of `om`."""
    with contextlib.ExitStack() as stack:
        yield lambda: Session(stack.enter_context(server.connect(catalog_database)))
