"""`make test` reads with pyiceberg. `make test-cluster` sets TARN_TEST_READER=trino."""

import os

import pytest

from tests.iceberg.published import Published
from tests.iceberg.readers import PyIceberg, TrinoReader, pyiceberg_process
from tests.support.metastore import add_storage, call
from tests.support.places import LocalPlace, S3Place
from tests.support.twin import Twin
from tools.iceberg import add_reader
from tools.trino import running_trino

USES_TRINO = os.environ.get("TARN_TEST_READER") == "trino"


@pytest.fixture(scope="package")
def process():
    with pyiceberg_process() as process:
        yield process


@pytest.fixture(scope="package")
def shared_twin(server):
    """Trino's catalog is one database, so the tests of readers take turns in one."""
    with Twin.in_new_database(server, "iceberg") as twin:
        yield twin


@pytest.fixture(scope="package")
def places(shared_twin, s3):
    """By the name of their storage. Each has a folder of that name too."""
    shared_twin.lake.execute(s3.create_secret())
    places = {"disk": LocalPlace(shared_twin.server), "s3": S3Place(s3)}
    for name, place in places.items():
        add_storage(shared_twin.lake, name, place)
        shared_twin.lake.execute(call("add_folder", name, name, "in"))
    return places


@pytest.fixture(scope="package")
def login(shared_twin):
    return add_reader(shared_twin.lake)


@pytest.fixture(scope="package")
def trino(login, s3, tmp_path_factory):
    if not USES_TRINO:
        pytest.skip("needs Trino: make test-cluster")
    with running_trino(tmp_path_factory.mktemp("trino"), login, s3) as trino:
        yield trino


@pytest.fixture(scope="package")
def readers(request, process, login, s3):
    pyiceberg = PyIceberg(process, login, s3)
    return TrinoReader(request.getfixturevalue("trino")) if USES_TRINO else pyiceberg, pyiceberg


@pytest.fixture
def storage():
    """Where `published` makes its tables. Tests parametrize it."""
    return "default"


@pytest.fixture
def published(shared_twin, places, readers, storage):
    twin = shared_twin.another()
    twin.lake.set("tarn.default_storage", storage)
    yield Published(twin, *readers)
    twin.close()
    for side in ("lake", "heap"):
        shared_twin.heap.execute(f"DROP SCHEMA {side} CASCADE; CREATE SCHEMA {side}")


@pytest.fixture
def publish_from(process, s3):
    """For a twin in a database of its own, which pyiceberg then reads."""

    def connect(twin):
        pyiceberg = PyIceberg(process, add_reader(twin.lake), s3)
        return Published(twin, pyiceberg, pyiceberg)

    return connect


@pytest.fixture
def alone(twin, publish_from):
    return publish_from(twin)
