"""What another commit has stored, and the calls that it took, work in this tree.

`make test-upgrade FROM=COMMIT` builds that commit and then runs this file.
"""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.iceberg.readers import pyiceberg_process
from tests.support.everything import (
    SUMMARY,
    catalog_entries,
    change,
    check_reads,
    check_reads_and_writes,
    check_worker_publishes,
    store_everything,
)
from tests.support.metastore import Metastore
from tests.support.places import LocalPlace
from tests.support.servers import SETTINGS, running_server
from tests.support.twin import Twin
from tools.paths import ROOT

INSTALLED = ROOT / "build" / "upgrade" / "installed"
OBJECTS = Path(__file__).with_name("objects.sql").read_text()

# An argument may be added at the end, with a default.
SIGNATURES = """
    SELECT format('%s.%s(%s) %s', pronamespace::regnamespace, proname,
                  (proargnames[:count], (proargtypes::regtype[])[:count - 1]),
                  pg_get_function_result(oid))
    FROM pg_proc, generate_series(pronargs - pronargdefaults, pronargs::int) count
    WHERE pronamespace::regnamespace::text IN ('metastore', 'duckdb', 'lakets', 'openmetadata')
      AND has_function_privilege('public', oid, 'EXECUTE')
    UNION ALL SELECT name FROM pg_settings WHERE starts_with(name, 'tarn.')"""
CALLS = [
    "SELECT * FROM metastore.files('lake.t')",
    "SELECT * FROM metastore.verify('lake.t')",
    "SELECT * FROM metastore.table_changes(NULL::lake.t, {before}, {after})",
    "SELECT * FROM metastore.table_at(NULL::lake.t, {before})",
    "SELECT * FROM metastore.snapshots WHERE snapshot_id <= {after}",
    "TABLE metastore.iceberg_tables",
    "TABLE main.outside",
    "SELECT * FROM lakets.show_chunks('readings')",
    "SELECT * FROM lakets.show_rollups()",
    "SELECT * FROM lakets.show_retention_policy('readings')",
    "SELECT * FROM lakets.latest_values('readings') AS (host text, v int, at timestamptz)",
    "SELECT openmetadata.versions('kinds'), openmetadata.lineage('summary')",
    "SELECT * FROM openmetadata.search('every kind')",
]


@dataclass
class Behaviour:
    signatures: set[str]
    answers: dict[str, list]
    entries: list


def observe(twin, calls):
    answers = {sql: sorted(twin.lake.execute(sql).rows, key=str) for sql in calls}
    return Behaviour(set(twin.lake.column(SIGNATURES)), answers, catalog_entries(twin))


def runs(library, client):
    return str(library) in Path(f"/proc/{client.pid}/maps").read_text()


def store_with_history(twin):
    """Returns the calls that ask about it."""
    twin.heap.execute("CREATE SCHEMA lake; CREATE SCHEMA heap")
    store_everything(twin)
    store = Metastore(twin.another(), LocalPlace(twin.server))
    store.create("outside", "id bigint")
    store.put("a.parquet", {"id": [1, 2]})
    store.call("add_files", "outside", "inbox/a.parquet")
    before = store.newest_snapshot()
    change(twin, 2000)
    twin.check(SUMMARY)
    twin.lake.execute("SELECT metastore.prewarm('lake.t')")
    return [sql.format(before=before, after=store.newest_snapshot()) for sql in CALLS]


@pytest.fixture(scope="module")
def upgrade():
    """The upgraded database, and how it behaved before and right after."""
    (library,) = INSTALLED.rglob("tarn.so")
    (control,) = INSTALLED.rglob("tarn.control")
    former = {
        "dynamic_library_path": f"{library.parent}:$libdir",
        "extension_control_path": f"{control.parent.parent}:$system",
    }
    with running_server(**former) as server:
        server.create_database("upgraded")
        with contextlib.closing(Twin(server, "upgraded")) as twin:
            assert runs(library, twin.lake)
            calls = store_with_history(twin)
            before = observe(twin, calls)
        server.crash()  # so that the new library replays the old one's WAL, as on a standby
        with contextlib.closing(Twin(server.start(SETTINGS), "upgraded")) as twin:
            assert not runs(library, twin.lake)
            twin.heap.execute("ALTER EXTENSION tarn UPDATE")
            yield twin, before, observe(twin, calls)


def test_extension_has_the_objects_of_a_fresh_install(upgrade):
    twin, _, _ = upgrade
    twin.server.create_database("fresh")
    with twin.server.connect("fresh") as fresh, twin.server.connect("upgraded") as upgraded:
        wanted, found = (set(client.rows(OBJECTS)) for client in (fresh, upgraded))
    assert len(wanted) > 1000
    differing = sorted({name for name, _ in wanted ^ found})
    assert not differing, "an update script must bring these up to date:\n" + "\n".join(differing)


def test_old_calls_are_taken_and_answered_as_before(upgrade):
    _, before, after = upgrade
    assert before.signatures - after.signatures == set()
    assert after.answers == before.answers
    assert after.entries == before.entries


def test_old_data_is_read_changed_and_published(upgrade, s3):
    twin, _, _ = upgrade
    check_reads(twin)
    twin.lake.execute("SELECT metastore.add_files('outside', 'inbox/a.parquet')")
    assert twin.lake.value("SELECT sum(id) FROM main.outside") == 6
    check_reads_and_writes(twin)
    with pyiceberg_process() as process:
        check_worker_publishes(twin, process, s3)
