import itertools
import tempfile
from pathlib import Path

import pytest

from tests.support.twin import LAYOUTS, Twin
from tools.server import Server

SETTINGS = {
    "fsync": "off",  # a killed process loses nothing that it has written
    "autovacuum": "off",
    "max_prepared_transactions": "2",
    "statement_timeout": "2min",  # a hang fails one test, not the run
}

_numbers = itertools.count()


@pytest.fixture(scope="session")
def server():
    # The folder's name needs percent-encoding in a URI, and holds what a glob would expand.
    with tempfile.TemporaryDirectory(prefix="tarn test [é]=") as folder:
        Path(folder).chmod(0o711)  # the server may run as another user
        server = Server(Path(folder, "server"))
        try:
            yield server.create().start(SETTINGS)
        finally:
            server.stop()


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
