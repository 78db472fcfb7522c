"""Random work on `readings`, for sessions that run side by side.

A writer changes the chronotable and its twin in one transaction, and only rows that have its own
number as their second. So the two tables are equal in every snapshot however the sessions
interleave, while the writers still share chunks, buckets and cached keys.
"""

import contextlib

from tests.timeseries.readings import NEWEST, chunk
from tools.client import Failure

RETRY = ("40001", "40P01")
DAYS = range(1, 9)  # at first only four have a chunk
HOSTS = "abcd"


class ConflictError(Exception):
    pass


class Session:
    def __init__(self, readings, rng):
        self.client, self.rng = readings.connect(), rng
        self.client.set("deadlock_timeout", "20ms")
        self.completed = 0

    def run(self, steps):
        for _ in range(steps):
            try:
                with contextlib.suppress(ConflictError):
                    self.step()
                    self.completed += 1
            finally:
                self.client.connection.rollback()  # or the others would wait for its locks

    def execute(self, sql):
        print(f"{self.client.pid}: {sql};")  # shown on failure
        outcome = self.client.attempt(sql)
        if isinstance(outcome, Failure):
            assert outcome.sqlstate in RETRY, f"{sql}\n{outcome}"
            raise ConflictError
        return outcome


class Writer(Session):
    def __init__(self, readings, rng, number):
        super().__init__(readings, rng)
        self.number = number

    def step(self):
        isolation = self.rng.choice(["READ COMMITTED"] * 3 + ["REPEATABLE READ"])
        self.execute(f"BEGIN ISOLATION LEVEL {isolation}")
        for _ in range(self.rng.randint(1, 3)):
            self.execute("SAVEPOINT s")
            change = self._change()
            ours, theirs = (self.execute(change.format(t=t)) for t in ("public.m", "heap.m"))
            assert ours.tag == theirs.tag, change
            self.execute("ROLLBACK TO s" if self.rng.random() < 0.15 else "RELEASE s")
        self.execute("ROLLBACK" if self.rng.random() < 0.15 else "COMMIT")

    def _time(self):
        day, hour = self.rng.choice(DAYS), self.rng.randrange(24)
        return f"timestamptz '2024-03-{day:02} {hour}:30:{self.number}'"

    def _change(self):
        rng, time, host = self.rng, self._time(), self.rng.choice(HOSTS)
        mine = f"extract(second FROM at) = {self.number} AND host = '{host}'"
        span = f"{mine} AND at BETWEEN {time} AND {time} + interval '{rng.randint(1, 30)} hours'"
        newest = f"{mine} AND at = (SELECT max(at) FROM {{t}} WHERE {mine})"
        insert = f"""INSERT INTO {{t}} AS old
            SELECT {time} - n * interval '1 hour', '{host}', n + {rng.randrange(100)}
            FROM generate_series(0, {rng.randrange(12)}) n ON CONFLICT (host, at)"""
        return rng.choice(
            [
                f"{insert} DO NOTHING",
                f"{insert} DO UPDATE SET v = old.v + excluded.v",
                f"UPDATE {{t}} SET v = v + 1 WHERE {span}",
                f"UPDATE {{t}} SET v = -v WHERE {newest}",
                f"""UPDATE {{t}} SET at = {time} WHERE {newest}
                    AND NOT EXISTS (SELECT FROM {{t}} WHERE {mine} AND at = {time})""",
                f"DELETE FROM {{t}} WHERE {span}",
                f"DELETE FROM {{t}} WHERE {newest}",
            ]
        )


class Maintainer(Session):
    def __init__(self, readings, rng):
        super().__init__(readings, rng)
        self.rollups = list(readings.queries)

    def step(self):
        name = f"'{chunk(self.rng.choice(DAYS))}'"
        call = self.rng.choice(
            [
                f"tier_chunk({name})",
                f"tier_chunk({name})",
                f"""untier_chunk(chunk_name) FROM lakets.show_chunks('m')
                    WHERE chunk_name = {name} AND status = 'tiered'""",
                f"refresh_rollup('{self.rng.choice(self.rollups)}', true)",
                "refresh_rollup_cascade(NULL, true)",
                "run_maintenance()",
            ]
        )
        self.execute(f"BEGIN; SELECT lakets.{call}")
        self.execute("ROLLBACK" if self.rng.random() < 0.15 else "COMMIT")


class Reader(Session):
    """Compares within one statement, which has one snapshot at any isolation level."""

    def __init__(self, readings, rng):
        super().__init__(readings, rng)
        self.client.execute("SET search_path = heap, public")
        self.pairs = [("public.m", "TABLE m"), ("_lvc_m", NEWEST)]
        self.pairs += [(f"_rollup_rt_{name}", sql) for name, sql in readings.queries.items()]

    def step(self):
        isolation = self.rng.choice(["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
        self.execute(f"BEGIN ISOLATION LEVEL {isolation}")
        self.compare(*self.rng.choice(self.pairs))
        self.execute("COMMIT")

    def compare(self, relation, query):
        difference = self.execute(
            f"""WITH ours AS MATERIALIZED (TABLE {relation}), theirs AS ({query})
                SELECT 'extra', * FROM (TABLE ours EXCEPT ALL TABLE theirs) UNION ALL
                SELECT 'missing', * FROM (TABLE theirs EXCEPT ALL TABLE ours)"""
        )
        assert difference.rows == [], f"{relation}: {difference.rows}"
