"""A few trials of each fault, and the proof that the audit notices damage."""

from signal import SIGTERM

import pytest

from tests.iceberg.readers import pyiceberg_process
from tests.soak.faults import audit
from tests.soak.faults.disk import DiskFault, Step
from tests.soak.faults.operations import OPERATIONS
from tests.soak.faults.trials import FAULTS, STORAGES, running_trials
from tests.support.faulty_proxy import LATE
from tests.support.seeds import seeds
from tests.support.twin import assert_fails


@pytest.fixture(scope="module")
def trials(s3):
    with pyiceberg_process() as pyiceberg, running_trials(s3, pyiceberg, seeds("1")[0]) as trials:
        yield trials


def nothing(_changes):
    return 0


@pytest.mark.parametrize("number", range(len(FAULTS)), ids=list(FAULTS))
def test_fault_loses_nothing_and_leaves_nothing(trials, number):
    fault = list(FAULTS)[number]
    storage = "s3" if fault.startswith("S3") else STORAGES[number % 2]
    operations = (OPERATIONS[(number + turn) % len(OPERATIONS)] for turn in range(10))
    assert any(trials.run(fault, operation, storage) for operation in operations)


def test_terminated_backend_stops_the_thread_that_writes_its_file(trials):
    trials.enter("disk")
    flush = trials.prepare("flush")
    # The first is the marker.
    with trials.disk.failing(DiskFault(Step.CREATE, signal=SIGTERM), trials.client.pid, 2) as it:
        trials.attempt(flush)
    assert it.place.endswith(".parquet")
    trials.reconnect_if_lost()
    assert trials.audit([]) == []


@pytest.mark.parametrize(
    ("remover", "storage"),
    [("rollback", "default"), ("cleanup", "disk"), ("remove_history", "default")],
)
def test_removed_file_stays_away_after_a_power_loss(trials, storage, remover):
    trials.enter(storage)
    if remover == "rollback":
        trials.client.execute(f"BEGIN; {trials.workload.abandoned_write()}; ROLLBACK")
    else:
        assert trials.attempt(trials.prepare(remover))[1] == []
    trials.client.execute("CHECKPOINT")
    trials.client.execute(trials.workload.add_files().statements[1])  # syncs the markers' folder
    trials.crash(nothing)
    assert trials.audit([]) == []


def test_upload_that_lands_after_the_rollback_is_cleaned_up(trials):
    trials.enter("s3")
    with trials.proxy.failing(LATE, "PUT", times=1) as fault:
        trials.client.execute(f"BEGIN; {trials.workload.abandoned_write()}; ROLLBACK")
    assert fault.hits == 1
    assert trials.audit([]) == []


@pytest.mark.parametrize(
    ("operation", "fault", "sqlstate"),
    [
        ("flush", "full disk", "53100"),
        ("prewarm", "full disk", "53100"),
        ("prewarm", "failed fsync", "58030"),
    ],
)
def test_engine_names_the_cause_of_a_failed_write(trials, operation, fault, sqlstate):
    trials.enter("default")
    (statement,) = trials.prepare(operation).statements
    places = []
    for step in range(1, 5):  # a flush may do no more than create and write a marker and a file
        with trials.disk.failing(FAULTS[fault], trials.client.pid, step) as strike:
            assert_fails(trials.client, statement, sqlstate)
        places.append(strike.place)
    assert any(".parquet" in place or "tarn_cache" in place for place in places), places


def test_all_tables_are_whole_after_those(trials):
    assert trials.sweep() == []


def test_audit_notices_a_disk_that_ignores_fsync(trials):
    trials.enter("disk")
    trials.client.execute("CREATE TABLE fragile (id bigint) USING lake; CHECKPOINT")
    trials.client.execute("CREATE TABLE fragile_twin (id bigint)")
    with trials.disk.ignoring_syncs(Step.SYNC):
        trials.client.execute(
            """INSERT INTO fragile SELECT generate_series(1, 100);
               INSERT INTO fragile_twin SELECT generate_series(1, 100)"""
        )
    trials.crash(nothing)
    problems = "\n".join(trials.audit(["fragile"]))
    assert "fragile cannot be read" in problems
    assert "missing files" in problems
    trials.client.execute("DROP TABLE fragile")
    trials.remove_history()


def test_audit_notices_a_lost_commit(trials):
    trials.client.execute("CHECKPOINT")
    with trials.disk.ignoring_syncs(Step.WAL):
        trials.client.execute("INSERT INTO public.ledger VALUES (-1)")
        trials.crash(nothing)
    assert list(audit.check_ledger(trials.client, {-1}, set())) == [
        "acknowledged commits are lost: [-1]"
    ]


def test_audit_notices_a_partial_commit(trials):
    trials.enter("default")
    trials.client.execute("INSERT INTO sorted VALUES (0); INSERT INTO sorted_twin VALUES (0)")
    trials.client.execute("UPDATE sorted SET note = ''; UPDATE sorted_twin SET note = ''")
    trials.client.execute(
        """BEGIN; DELETE FROM axe_catalog.tarn_delete
           WHERE begin_snapshot = (SELECT max(begin_snapshot) FROM axe_catalog.tarn_delete)"""
    )
    assert any("rows too many" in each for each in audit.check_table(trials.client, "sorted"))
    trials.client.execute("ROLLBACK")


def test_audit_notices_a_stray_file(trials):
    trials.enter("disk")
    trials.abandon_files()
    markers = {path: path.read_bytes() for path in trials.server.data.glob("tarn/*/tmp/*.marker")}
    for path in markers:
        path.unlink()
    assert any("stray files" in problem for problem in trials.audit([]))
    for path, text in markers.items():
        path.write_bytes(text)
    assert trials.audit([]) == []
