import itertools

import pytest

from tests.support.metastore import Metastore
from tests.support.places import LocalPlace
from tests.support.servers import running_server
from tests.support.twin import LAYOUTS, Twin
from tools.s3_server import forbid_instance_metadata, running_s3_server

_numbers = itertools.count()

forbid_instance_metadata()  # before any server starts, since its engine has an S3 client


@pytest.fixture(scope="session")
def server():
    with running_server() as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with running_s3_server(tmp_path_factory.mktemp("s3")) as s3:
        yield s3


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


@pytest.fixture
def store(twin):
    """A new database with a local storage and a folder in it."""
    return Metastore(twin, LocalPlace(twin.server))


@pytest.fixture(scope="module")
def module_store(module_twin):
    """As `store`, for the tests of a file that leave each other's tables alone."""
    return Metastore(module_twin, LocalPlace(module_twin.server))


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
