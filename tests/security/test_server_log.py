"""The log leaves out the statements that hold a secret, and no role can use that to hide others."""

import pytest

from tests.support.twin import assert_fails

MISTYPED = "SELECT duckdb.create_simple_secret('S3', 'key', 'secret of {}'"


@pytest.fixture
def log_of(server, module_twin, role):
    """Runs statements as the role, in a server that has an admin role. Returns what was logged."""

    def run(*statements, is_admin=False, settings=""):
        with server.connect(module_twin.database) as client:
            client.set("tarn.admin_role", role if is_admin else "pg_checkpoint")
            client.execute(f"{settings}; SET SESSION AUTHORIZATION {role}")
            start = server.log.stat().st_size
            for sql in statements:
                client.attempt(sql)
            assert_fails(client, "SELECT 1 / 0")  # by now the earlier ones have been logged
        return server.log.read_bytes()[start:].decode()

    return run


@pytest.mark.parametrize("name", ["create_simple_secret", "define_catalog_connection"])
def test_naming_the_function_hides_nothing(log_of, name):
    failing = f"SELECT 'failed' FROM pg_authid /* {name} */"
    assert failing in log_of(failing)
    nested = f"DO $$BEGIN EXECUTE 'TABLE pg_' || 'authid /* {name} */'; END$$"
    assert "TABLE pg_authid" in log_of(nested)
    slow = f"SELECT 'slow' /* {name} */"
    assert slow in log_of(slow, settings="SET log_min_duration_statement = 0")


def test_admins_secret_stays_out_even_of_a_syntax_error(log_of, role):
    log = log_of(MISTYPED.format(role), is_admin=True, settings="SET log_statement = 'all'")
    assert "syntax error" in log
    assert "secret of" not in log


def test_refused_call_is_logged_without_its_secret(log_of, role):
    log = log_of(MISTYPED.format(role) + ")")
    assert "permission denied to call create_simple_secret()" in log
    assert "secret of" not in log
