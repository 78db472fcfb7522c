"""Runs one transaction at a time into one fault, at a random step, and audits what is left."""

import contextlib
import errno
import itertools
import signal
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import psycopg

from tests.iceberg.readers import PyIceberg
from tests.soak.faults import audit, operations
from tests.soak.faults.disk import DiskFault, FaultyDisk, Step, Strike
from tests.support import faulty_proxy
from tests.support.metastore import call
from tests.support.places import LocalPlace, S3Place
from tests.support.servers import SETTINGS, server_place
from tests.support.waiting import wait_until
from tools.client import Failure
from tools.iceberg import add_reader

DATABASE = "faults"
STORAGES = ("default", "disk", "s3")
GROWTH = Step.CREATE | Step.WRITE
CHANGES = GROWTH | Step.SYNC | Step.REMOVE
KILL_SERVER = DiskFault(CHANGES | Step.WAL, signal=signal.SIGKILL, stops_postmaster=True)
# What a statement may report of a fault: a full disk, an I/O error, or being cancelled.
EXPECTED_ERRORS = {"53100", "58030", "57014"}
# Tidying now and then keeps the trials quick.
TRIALS_BETWEEN_SWEEPS = 25


@dataclass(frozen=True)
class StoreFault:
    kind: int | str
    requests: float = 1


FAULTS = {
    "full disk": DiskFault(GROWTH, later_steps=GROWTH, error=errno.ENOSPC),
    "short write": DiskFault(Step.WRITE, cuts_write=True),
    "short write, then full disk": DiskFault(Step.WRITE, GROWTH, errno.ENOSPC, cuts_write=True),
    "failed fsync": DiskFault(Step.SYNC, error=errno.EIO),
    "failed read": DiskFault(Step.READ, error=errno.EIO),
    "failed change": DiskFault(GROWTH | Step.REMOVE, error=errno.EIO),
    "failed disk": DiskFault(CHANGES, later_steps=CHANGES | Step.READ, error=errno.EIO),
    "failed WAL": DiskFault(Step.WAL, error=errno.EIO),
    "cancel": DiskFault(CHANGES | Step.WAL, signal=signal.SIGINT),
    "terminated backend": DiskFault(CHANGES | Step.WAL, signal=signal.SIGTERM),
    "killed backend": DiskFault(CHANGES | Step.WAL, signal=signal.SIGKILL),
    "killed server": KILL_SERVER,
    "power loss": KILL_SERVER,
    "S3 error": StoreFault(500),
    "S3 refusal": StoreFault(507, float("inf")),
    "S3 lost answer": StoreFault(faulty_proxy.LOST_ANSWER, 4),
    "S3 cut answer": StoreFault(faulty_proxy.CUT_BODY),
    "S3 stall": StoreFault(faulty_proxy.SILENCE),
    "S3 stall, then late effect": StoreFault(faulty_proxy.LATE),
    "S3 gone": StoreFault(faulty_proxy.HANG_UP, float("inf")),
}


@dataclass
class Counts:
    """Of the faults that have struck."""

    faults: Counter = field(default_factory=Counter)
    operations: Counter = field(default_factory=Counter)
    killed_servers: Counter = field(default_factory=Counter)


class Trials:
    def __init__(self, server, disk, s3, proxy, pyiceberg, seed, counts):
        self.server, self.disk, self.proxy = server, disk, proxy
        self.places = {"disk": LocalPlace(server), "s3": S3Place(s3)}
        self.random = Random(seed)
        self.workload = operations.Workload(self.random, self.places["disk"])
        self._seed, self._counts = seed, counts
        self._numbers = itertools.count(1)
        self._acknowledged, self._refused = set(), set()
        self._steps = {}  # how many an operation had when it last ran to its end
        self.storage = "default"
        self.client = server.connect(DATABASE)
        self.client.execute(s3.create_secret(endpoint=proxy.endpoint))
        self._reader = PyIceberg(pyiceberg, add_reader(self.client), s3)
        self.client.execute("CREATE TABLE ledger (number int)")
        for storage in STORAGES:
            self.workload.create(self.client, storage, self.places.get(storage))
        self.client.execute(call("add_folder", "inbox", "disk", "in"))

    def run_random(self):
        fault = self.random.choice([*FAULTS, *["power loss", "killed server"] * 2])
        storage = "s3" if fault.startswith("S3") else self.random.choice(STORAGES)
        self.run(fault, self.random.choice(operations.OPERATIONS), storage)

    def run(self, fault_name, operation_name, storage):
        """Fails unless the audit finds nothing. Returns whether the fault has struck."""
        fault = FAULTS[fault_name]
        self.enter(storage)
        operation = self.prepare(operation_name)
        key = (operation_name, storage, getattr(fault, "steps", None))
        # A crash can also come just after the commit.
        step = self.random.randint(1, self._steps.get(key, 4) + (fault is KILL_SERVER))
        with self._failing(fault, step) as strike:
            number, errors = self.attempt(operation)
        if not strike.place or not (errors or self.client.connection.closed):
            self._steps[key] = max(strike.steps, 1)
        elif key not in self._steps or self.random.random() < 0.1:
            self._steps[key] = self._steps.get(key, 4) + 2  # it has more than were seen
        # What a failure leaves unsynced is as much at risk as what a crash does.
        loses_power = fault_name == "power loss" or self.random.random() < 0.1
        if fault is KILL_SERVER or loses_power:
            self.crash(self._some if loses_power else None)
        else:
            self.reconnect_if_lost()
        problems = [
            f"unexpected error {error.sqlstate}: {error.message}"
            for error in errors
            if not strike.place or error.sqlstate not in EXPECTED_ERRORS
        ]
        problems += self.audit(operation.tables)
        if number % TRIALS_BETWEEN_SWEEPS == 0:
            problems += self.sweep()
        self.require(
            problems,
            f"trial {number}: {fault_name} in {operation_name} on {storage}, at step {step}"
            f" ({strike.place}){', then power loss' * loses_power}",
        )
        has_struck = bool(strike.place) or fault is KILL_SERVER
        if has_struck:
            self._counts.faults.update(["in all", fault_name])
            self._counts.operations[operation_name] += 1
        return has_struck

    def require(self, problems, when):
        assert not problems, "\n".join([f"seed {self._seed}, {when}", *problems])

    def enter(self, storage):
        self.storage = storage
        operations.enter(self.client, storage)

    def attempt(self, operation):
        """Runs it, whatever fails. Returns its number, and the errors that the client saw."""
        number, errors = next(self._numbers), []
        goes_on, is_synchronous = self.random.random() < 0.4, self.random.random() < 0.8

        def succeeds(sql):
            outcome = self.client.attempt(sql)
            if isinstance(outcome, Failure):
                errors.append(outcome)
            return not isinstance(outcome, Failure)

        def survives(statement):
            if not goes_on:
                return succeeds(statement)
            if not succeeds("SAVEPOINT s"):
                return False
            if not succeeds(statement) and succeeds("ROLLBACK TO s"):
                self.disk.recover()
            return self.client.connection.info.transaction_status.name == "INTRANS"

        begin = f"""BEGIN; SET LOCAL synchronous_commit = {is_synchronous};
                    INSERT INTO public.ledger VALUES ({number})"""
        with contextlib.suppress(psycopg.OperationalError, psycopg.InternalError):
            if succeeds(begin) and all(map(survives, operation.statements)) and succeeds("COMMIT"):
                if is_synchronous:
                    self._acknowledged.add(number)
            else:
                self._refused.add(number)
                while not succeeds("ROLLBACK"):
                    pass
        return number, errors

    def crash(self, kept=None):
        """Kills the server and starts it again. With `kept`, the power has failed in between."""
        self.server.crash()
        if kept:
            self.disk.lose_power(kept)
        self._counts.killed_servers.update(["in all", *["with power loss"] * bool(kept)])
        self.server.start()
        self.client.connection.close()
        self.reconnect_if_lost()

    def audit(self, tables):
        wait_until(lambda: not self.proxy.busy)
        problems = list(audit.check_ledger(self.client, self._acknowledged, self._refused))
        problems += audit.check_files(self.client, self.places)
        for table in tables:
            problems += audit.check_table(self.client, table)
        if "shared" in tables:
            problems += audit.check_publication(self.client, self._reader)
        return problems

    def sweep(self):
        """Audits every table, and gives up the past."""
        problems = []
        for storage in STORAGES:
            self.enter(storage)
            problems += self.audit(operations.TABLES)
            self.client.execute(self.workload.shrink())
        self.remove_history()
        self.client.execute("VACUUM")
        return problems

    def remove_history(self):
        self.client.execute(operations.REMOVE_HISTORY)

    def prepare(self, operation_name):
        operation = getattr(self.workload, operation_name)()
        if operation.before:
            self.client.execute(operation.before)
        if operation_name == "cleanup":
            self.abandon_files()
        if self.random.random() < 0.2:
            self.client.execute("CHECKPOINT")  # or WAL would make up for any missing fsync
        return operation

    def abandon_files(self):
        self.client.execute(f"BEGIN; {self.workload.abandoned_write()}")
        stuck = DiskFault(Step.REMOVE, later_steps=Step.REMOVE, error=errno.EIO)
        with self.disk.failing(stuck, self.client.pid, 1), self.proxy.failing(403, "DELETE"):
            self.client.execute("ROLLBACK")

    @contextlib.contextmanager
    def _failing(self, fault, step):
        if isinstance(fault, DiskFault):
            with self.disk.failing(fault, self.client.pid, step) as strike:
                yield strike
            return
        strike, requests = Strike(), self.proxy.requests
        requests.clear()
        with self.proxy.failing(fault.kind, times=fault.requests, spared=step - 1) as failed:
            yield strike
        strike.steps = len(requests)
        strike.place = " ".join(requests[step - 1][:2]) if failed.hits else ""

    def reconnect_if_lost(self):
        def is_connected():
            with contextlib.suppress(psycopg.OperationalError):
                if self.client.connection.closed:
                    self.client = self.server.connect(DATABASE)
                # A backend that has said goodbye can still hold its marker.
                others = """SELECT count(*) FROM pg_stat_activity
                            WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"""
                if self.client.value(others) == 0:
                    self.enter(self.storage)
                    return True
            return False

        wait_until(is_connected)

    def _some(self, changes):
        return self.random.choice((0, 0, changes, self.random.randint(0, changes)))


@contextlib.contextmanager
def running_trials(s3, pyiceberg, seed, counts=None):
    settings = SETTINGS | {"fsync": "on", "shared_buffers": "16MB", "io_method": "sync"}
    with server_place() as server, faulty_proxy.running_proxy(s3) as proxy:
        server.create()
        disk = FaultyDisk(server)
        server.start(settings).create_database(DATABASE)
        trials = Trials(server, disk, s3, proxy, pyiceberg, seed, counts or Counts())
        try:
            yield trials
        finally:
            trials.client.connection.close()
            if server.running:
                server.crash()  # a postmaster that a fault has stopped would not shut down
