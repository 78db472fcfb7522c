"""The scripts in cases/catalog assert their own results."""

from pathlib import Path

import pytest

from tests.support.openmetadata import DIALECTS

CASES = sorted(Path(__file__).parent.parent.glob("cases/catalog/*.sql"))


@pytest.mark.parametrize("method", ["heap", "lake"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_script_ends_without_an_error(server, catalog_database, om, case, method):
    script = f"SET default_table_access_method = {method};\n{case.read_text()}"
    server.run_client("psql", catalog_database, "--no-psqlrc", script=script)
    tables = om.call_rows("tables")
    assert tables
    for _, _, table in tables:
        for dialect in DIALECTS:
            om.entity(table, dialect)
