import itertools

import pytest

from tests.support.servers import running_server
from tests.support.twin import LAYOUTS, Twin

_numbers = itertools.count()


@pytest.fixture(scope="session")
def server():
    with running_server() as server:
        yield server


@pytest.fixture
def twin(server):
    """A lake and a heap connection to a new database."""
    with Twin.in_new_database(server, f"test_{next(_numbers)}") as twin:
        yield twin


@pytest.fixture(scope="module")
def module_twin(server):
    """As `twin`, for the tests of a file that only read the same tables."""
    with Twin.in_new_database(server, f"module_{next(_numbers)}") as twin:
        yield twin


@pytest.fixture
def lake(twin):
    """A connection to a new database, on which CREATE TABLE makes a lake table."""
    return twin.lake


@pytest.fixture(params=LAYOUTS)
def any_layout(request, twin):
    """Repeats a test for each place where `twin` can keep the rows that it writes."""
    twin.use_layout(request.param)


@pytest.fixture
def role(server):
    """The name of a new role without privileges."""
    name = f"role_{next(_numbers)}"
    with server.connect() as client:
        client.execute(f"CREATE ROLE {name}")
    return name
