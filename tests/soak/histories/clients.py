"""The clients of a history. Each takes one random turn after another."""

import contextlib
import time
from collections import Counter

import psycopg

from tests.soak.histories.session import NEW_VERSION, Session, among, day
from tests.soak.histories.tables import CHILD, DAYS, FIRST_DAY, KEYS, PARENT, PLAIN, SERIES, TABLES

# What transactions may do to each other, and what the saboteur does to them.
EXPECTED_ERRORS = {
    "23503",  # foreign key
    "23505",  # unique key
    "25P02",  # a cancel has come between two statements
    "40001",  # serialization
    "40P01",  # deadlock
    "55P03",  # lock timeout
    "57014",  # cancelled
    "57P01",  # terminated
}
LAKE_TABLES = (PARENT, CHILD, PLAIN)


class Actor:
    """Connects again whenever it has been terminated."""

    def __init__(self, connect, random):
        self._connect, self.random = connect, random
        self.client = None
        self.errors = Counter()
        self.unexpected = []

    def run(self, stopping):
        while not stopping.is_set():
            with self.tolerating_errors():
                if self.client is None or self.client.connection.closed:
                    self.client = self._connect()
                if self.client.connection.info.transaction_status.name != "IDLE":
                    self.client.execute("ROLLBACK")
                self.take_turn()
        if self.client:
            self.client.connection.close()

    @contextlib.contextmanager
    def tolerating_errors(self):
        try:
            yield
        except psycopg.Error as error:
            self.errors[error.sqlstate] += 1
            # A lost connection has no code. The server's log tells whether that was a crash.
            if error.sqlstate not in {None, *EXPECTED_ERRORS}:
                self.unexpected.append(f"unexpected error {error.sqlstate}: {error}")


class User(Actor):
    def __init__(self, connect, random, levels, transactions):
        super().__init__(connect, random)
        self._levels, self._transactions = levels, transactions

    def take_turn(self):
        random, session = self.random, Session(self.client, self._transactions)
        session.begin(random.choice(self._levels))
        self.client.execute(
            f"""SET LOCAL tarn.inline_rows = {random.choice((0, 10, 1000, 1000, 1000))};
                SET LOCAL tarn.pushdown = {random.choice(("on", "on", "scan", "off"))};
                SET LOCAL enable_seqscan = {random.random() < 0.7};
                SET LOCAL synchronous_commit = {random.random() < 0.7}"""
        )
        only_reads = random.random() < 0.25
        for _ in range(random.randint(1, 6)):
            with self.tolerating_errors():
                self._read(session) if only_reads else self._take_step(session)
                continue
            if not session.has_savepoint:
                return
            session.roll_back_to_savepoint()
        if random.random() < 0.9:
            session.commit()

    def _take_step(self, session):
        step = self.random.choices(
            (self._read, self._write, self._use_savepoint, self._do_the_unusual), (8, 9, 4, 1)
        )
        step[0](session)

    def _choose(self):
        """Half of all choices fall on the first few keys."""
        random = self.random
        first = random.randrange(12 if random.random() < 0.5 else len(KEYS))
        return random.choice(TABLES), KEYS[first : first + random.choice((1, 1, 3, 25))]

    def _read(self, session):
        table, keys = self._choose()
        keys = KEYS if self.random.random() < 0.3 else keys
        if table == SERIES and self.random.random() < 0.4:
            session.read_rollup(keys)
        else:
            self.random.choice((session.read, session.read_totals))(table, keys)

    def _write(self, session):
        random, (table, keys) = self.random, self._choose()
        on_day = random.randrange(DAYS)
        unique = {PARENT: "key", SERIES: "key, at"}.get(table)
        match random.choice(("insert", "insert", "update", "update", "delete", "move", "merge")):
            case "insert" if unique:
                upsert = f"ON CONFLICT ({unique}) DO UPDATE SET version = excluded.version"
                ending = random.choice(("", "ON CONFLICT DO NOTHING", upsert, upsert))
                session.insert(table, keys, on_day, ending)
            case "insert":
                session.insert(table, keys, on_day)
            case "update":
                session.update(table, keys)
            case "delete":
                session.delete(table, keys)
            case "move" if table == SERIES:
                next_day = day(f"extract(day FROM at)::int % {DAYS}")
                session.update(table, keys[:1], f", at = {next_day}")
            case "move":
                session.update(table, keys[:1], f", key = {self._choose()[1][0]}")
            case "merge":
                session.change(
                    table,
                    f"""MERGE INTO {table} t USING generate_series({keys[0]}, {keys[-1]}) k
                        ON t.key = k
                        WHEN MATCHED AND t.version % 4 = 0 THEN DELETE
                        WHEN MATCHED THEN UPDATE SET version = {NEW_VERSION}
                        WHEN NOT MATCHED THEN INSERT (key, version, at)
                                              VALUES (k, {NEW_VERSION}, {FIRST_DAY})""",
                )

    def _use_savepoint(self, session):
        choices = [session.savepoint]
        if session.has_savepoint:
            choices += [session.release, session.roll_back_to_savepoint]
        self.random.choice(choices)()

    def _do_the_unusual(self, session):
        """Inside a transaction that has rows of its own. None of it may change any row."""
        table, keys = self.random.choice(LAKE_TABLES), self._choose()[1]
        mode = self.random.choice(("UPDATE", "NO KEY UPDATE", "SHARE", "KEY SHARE"))
        statements = (
            f"SELECT FROM {table} WHERE {among(keys)} FOR {mode}",
            f"SELECT metastore.flush('{table}'::regclass)",
            f"SELECT metastore.compact('{table}'::regclass)",
            f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS extra int DEFAULT 7",
            f"SAVEPOINT brief; TRUNCATE {table} CASCADE; ROLLBACK TO brief; RELEASE brief",
            "SELECT pg_sleep(0.2)",  # lets maintenance overtake its snapshot
        )
        self.client.execute(self.random.choice(statements))


class Administrator(Actor):
    """Runs DDL and maintenance, none of which changes any row."""

    def __init__(self, connect, random):
        super().__init__(connect, random)
        self.done = 0

    def take_turn(self):
        time.sleep(0.05)
        table = self.random.choice(LAKE_TABLES)
        chunks = "lakets.show_chunks('series', '1 year')"
        maintenance = (
            f"SELECT metastore.flush('{table}'::regclass)",
            f"SELECT metastore.compact('{table}'::regclass)",
            f"SELECT metastore.prewarm('{table}'::regclass)",
            f"SELECT metastore.publish_iceberg('{table}'::regclass)",
            "SELECT metastore.delete_expired_files()",
            "SELECT metastore.cleanup()",
            "SELECT lakets.refresh_rollup('daily', true)",
            f"VACUUM (ANALYZE {self.random.random() < 0.3}) {self.random.choice(TABLES)}",
        )
        definitions = (
            f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS extra int DEFAULT 7",
            f"ALTER TABLE {table} DROP COLUMN IF EXISTS extra",
            f"ALTER TABLE {table} ALTER key TYPE bigint",
            f"ALTER TABLE {table} ALTER version TYPE bigint USING version + 0",
            f"CREATE INDEX IF NOT EXISTS {table}_index ON {table} (key)",
            f"CREATE INDEX CONCURRENTLY IF NOT EXISTS {table}_index ON {table} (key)",
            f"DROP INDEX IF EXISTS {table}_index",
            f"REINDEX TABLE {table}",
            f"VACUUM FULL {table}",
            f"SELECT metastore.set_sort_key('{table}'::regclass, 'key'); CLUSTER {table}",
            f"SELECT metastore.set_sort_key('{table}'::regclass, '')",
            "SELECT lakets.run_maintenance('series')",
            f"""SELECT lakets.untier_chunk(chunk_name) FROM
                (SELECT * FROM {chunks} WHERE status = 'tiered' ORDER BY random() LIMIT 1)""",
        )
        statements = maintenance if self.random.random() < 0.6 else definitions
        self.client.execute(self.random.choice(statements))
        self.done += 1


class Saboteur(Actor):
    """Cancels statements, and now and then ends a connection or a worker."""

    def take_turn(self):
        time.sleep(self.random.uniform(0, 0.3))
        function = "pg_terminate_backend" if self.random.random() < 0.1 else "pg_cancel_backend"
        self.client.execute(
            f"""SELECT {function}(pid) FROM (
                  SELECT pid FROM pg_stat_activity
                  WHERE datname = current_database() AND state = 'active'
                    AND pid <> pg_backend_pid() AND wait_event_type IS DISTINCT FROM 'Lock'
                  ORDER BY random() LIMIT 1)"""
        )
