import itertools

import pytest

from tests.nodes.lake import Lake
from tests.support.places import LocalPlace
from tests.support.servers import running_server
from tests.support.twin import Twin

_numbers = itertools.count()


@pytest.fixture(scope="package")
def catalog_server():
    """Apart from `server`, which has the nodes, so that tests can stop it."""
    with running_server() as server:
        yield server


@pytest.fixture(scope="package")
def second_server():
    """For a node that a test stops or configures."""
    with running_server() as server:
        yield server


@pytest.fixture
def place(catalog_server):
    return LocalPlace(catalog_server)


@pytest.fixture
def catalog_twin(catalog_server):
    with Twin.in_new_database(catalog_server, f"catalog_{next(_numbers)}") as twin:
        yield twin


@pytest.fixture
def shared(catalog_twin, place, server):
    """A new database of the catalog server, and a node of it."""
    with Lake(catalog_twin, place, server) as lake:
        yield lake
