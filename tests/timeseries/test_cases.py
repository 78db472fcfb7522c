"""The scripts in cases/timeseries assert their own results; time-functions.tsv lists values."""

from pathlib import Path

import pytest

from tests.timeseries.helpers import printed

CASES = Path(__file__).parent.parent / "cases"
EXPRESSIONS = [
    line.split("\t")
    for line in (CASES / "time-functions.tsv").read_text().splitlines()
    if not line.startswith("#")
]


@pytest.mark.parametrize(("expression", "value"), EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_expression_has_its_value(db, expression, value):
    assert printed(db, f"SELECT ({expression})::text") == [(value,)]


@pytest.mark.parametrize("case", sorted(CASES.glob("timeseries/*.sql")), ids=lambda case: case.stem)
def test_script_ends_without_an_error(twin, case):
    twin.server.run_client("psql", twin.database, "--no-psqlrc", script=case.read_text())
