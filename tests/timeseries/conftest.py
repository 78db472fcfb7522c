import pytest


@pytest.fixture(scope="module")
def module_db(module_twin):
    """A connection with default settings, to a database that a file's tests share."""
    with module_twin.server.connect(module_twin.database) as client:
        yield client


@pytest.fixture
def db(module_db):
    """A transaction that is rolled back: cheaper than a database, and now() stands still."""
    module_db.execute("BEGIN")
    yield module_db
    module_db.execute("ROLLBACK")
