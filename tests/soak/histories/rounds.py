"""A round is one history in a new database, and its check."""

import itertools
import re
import threading
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from random import Random

import psycopg

from tests.soak.faults.audit import check_files
from tests.soak.histories.anomalies import find_anomalies
from tests.soak.histories.clients import EXPECTED_ERRORS, Administrator, Saboteur, User
from tests.soak.histories.history import LEVELS, SERIALIZABLE
from tests.soak.histories.session import Session, settle
from tests.soak.histories.tables import CHILD, KEYS, SERIES, TABLES, create_tables
from tests.support.servers import TEMPLATE, running_server
from tests.support.waiting import wait_until

DATABASE = "history"
USERS = 6
# Each level alone, and all together.
MIXES = (*((level,) for level in LEVELS), LEVELS)
SETTINGS = {
    "tarn.maintenance_interval": "500ms",
    "tarn.timeseries_naptime": "700ms",
    "tarn.history_retention": "0",
    "autovacuum": "on",
    "autovacuum_naptime": "2s",
    "deadlock_timeout": "30ms",
    "log_line_prefix": "%e ",
}
# Crashes, the failures of workers, and warnings such as of leaked resources.
LOG_ENTRY = re.compile(r"^(\w{5}) (?:(?:ERROR|FATAL|PANIC|WARNING):|LOG:.* by signal).*", re.M)
HARMLESS_ENTRY = re.compile(
    "is not a PostgreSQL backend process|connection to client lost|no transaction in progress"
    "|is not currently accepting connections"
)


def running_history_server():
    return running_server(**SETTINGS)


def run_round(server, seed, seconds):
    """Fails on any anomaly. Returns counts of what was done."""
    log_start = server.log.stat().st_size
    server.copy_database(DATABASE, TEMPLATE)
    transactions = []
    with server.connect(DATABASE) as client:
        create_tables(client)
        session = Session(client, transactions)
        _until_done(session, _fill)
        actors = _act(server, seed, seconds, transactions)
        wait_until(lambda: _count_others(client, "backend_type = 'client backend'") == 0)
        _until_done(session, _read_all)
        settle(client, transactions)
        _send_workers_away(server, client)
        problems = [*find_anomalies(transactions), *check_files(client, {})]
    problems += (problem for actor in actors for problem in actor.unexpected)
    problems += _check_log(server, log_start)
    assert not problems, "\n".join([f"seed {seed}: {len(problems)} anomalies", *problems[:20]])
    errors = sum((actor.errors for actor in actors), Counter())
    return Counter(
        transactions=len(transactions),
        commits=sum(each.has_committed for each in transactions),
        checked_statements=sum(len(each.statements) for each in transactions),
        maintenance_and_ddl=sum(each.done for each in actors if isinstance(each, Administrator)),
        cancels=errors["57014"],
        terminations=errors["57P01"],
        deadlocks=errors["40P01"],
        serialization_failures=errors["40001"],
    )


def _act(server, seed, seconds, transactions):
    def connect():
        return server.connect(DATABASE)

    randoms = (Random(f"{seed} {number}") for number in itertools.count())
    levels = MIXES[seed % len(MIXES)]
    actors = [User(connect, next(randoms), levels, transactions) for _ in range(USERS)]
    actors += [Administrator(connect, next(randoms)), Saboteur(connect, next(randoms))]
    stopping = threading.Event()
    with ThreadPoolExecutor(len(actors)) as pool:
        futures = [pool.submit(actor.run, stopping) for actor in actors]
        try:
            wait(futures, seconds, FIRST_EXCEPTION)
        finally:
            stopping.set()
    for future in futures:
        future.result()
    return actors


def _fill(session):
    for table in TABLES:
        session.insert(table, KEYS[:6] if table == CHILD else KEYS[:200])
    session.insert(SERIES, KEYS[:100], on_day=1)


def _read_all(session):
    session.client.execute("SELECT lakets.refresh_rollup('daily', true)")
    session.read_rollup(KEYS, "_rollup_daily")
    for table in TABLES:
        session.read(table, KEYS)
        session.client.execute("SET LOCAL enable_seqscan = off; SET LOCAL tarn.pushdown = off")
        session.read(table, KEYS)
        session.client.execute("RESET ALL")


def _until_done(session, work):
    """The workers can get in its way."""
    while True:
        try:
            session.begin(SERIALIZABLE)
            work(session)
            session.commit()
            return
        except (psycopg.errors.SerializationFailure, psycopg.errors.DeadlockDetected):
            session.client.execute("ROLLBACK")


def _count_others(client, condition):
    return client.value(
        f"SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND ({condition})"
    )


def _send_workers_away(server, client):
    """The launcher visits no database that takes no connections."""
    with server.connect() as other:
        other.execute(f"ALTER DATABASE {DATABASE} ALLOW_CONNECTIONS false")
    # A worker that is starting shows no database yet.
    starting = "datid IS NULL AND backend_type LIKE 'tarn %' AND backend_type <> 'tarn launcher'"
    wait_until(lambda: _count_others(client, f"datname = '{DATABASE}' OR {starting}") == 0)


def _check_log(server, start):
    with server.log.open("rb") as log:
        log.seek(start)
        entries = LOG_ENTRY.finditer(log.read().decode(errors="replace"))
    return [
        f"in the log: {entry[0]}"
        for entry in entries
        if entry[1] not in EXPECTED_ERRORS and not HARMLESS_ENTRY.search(entry[0])
    ]
