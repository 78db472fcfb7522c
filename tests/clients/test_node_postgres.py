import json
import subprocess
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from tests.clients.support import SUMMARY, access_method
from tools.paths import ROOT, program

SCRIPT = Path(__file__).with_name("node_postgres.cjs")


def test_prepared_statements_portals_and_writes(shop, on_both):
    def run(conninfo):
        settings = conninfo_to_dict(conninfo) | {"database": shop.database}
        variables = {
            "NODE_PATH": ROOT / "web/node_modules",
            "PGPASSWORD": shop.lake.connection.info.password,
        }
        arguments = [program("node"), SCRIPT, json.dumps(settings), SUMMARY.format("$1")]
        return json.loads(subprocess.check_output(arguments, env=variables, timeout=120))

    seen = on_both(run)
    assert [len(rows) for rows in seen["summaries"]] == [7] * 8
    assert len(seen["rows"]) == 2971
    assert (seen["duplicate"], seen["deleted"]) == ("23505", 1)
    assert seen["written"] == [
        {"id": 1, "at": "1970-01-01T00:00:01.001Z", "doc": {"id": 1}},
        {"id": 3, "at": "1970-01-01T00:00:03.003Z", "doc": {"id": 3}},
    ]
    assert access_method(shop, "from_node") == "lake"
