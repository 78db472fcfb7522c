"""Through random DML, DDL, maintenance, expiry and restores, table_at equals a copy of each commit.

TARN_TEST_SEEDS chooses other seeds: one, as in 17, or a range, as in 100-199.
"""

import itertools
import random

import pytest

from tests.support.history import INVALID_PARAMETER, History, assert_same, table_at
from tests.support.maintenance import live_paths, purge
from tests.support.random_changes import COLUMNS, KEYS, ChangeGenerator
from tests.support.seeds import seeds
from tests.support.storage import files_on_disk
from tests.support.twin import LEVELS, difference
from tools.client import Failure, quote

STEPS = 70
INTENDED_ERRORS = {"22012", "23505"}
SHORT_RETENTION = "1s"

# Only rows that are still as they were loaded expire. A load's ids are never used again.
TRACK_LOADS = """
    CREATE TABLE loaded (id int PRIMARY KEY, load int);
    CREATE FUNCTION forget() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN DELETE FROM loaded WHERE id IN (SELECT id FROM gone); RETURN NULL; END';
    CREATE TRIGGER updated AFTER UPDATE ON t REFERENCING OLD TABLE gone EXECUTE FUNCTION forget();
    CREATE TRIGGER deleted AFTER DELETE ON t REFERENCING OLD TABLE gone EXECUTE FUNCTION forget()"""


class Model:
    """Prints each step, which shows on failure as a script that repeats it."""

    def __init__(self, twin, rng, keyed):
        self.twin, self.lake, self.heap, self.rng = twin, twin.lake, twin.heap, rng
        self.history = History(twin, COLUMNS)
        self.generator = ChangeGenerator(rng, twin.heap, keyed)
        self.keyed = keyed
        self.loads = {}  # by snapshot, the table's file node at the time
        self.load_ids = itertools.count(10 * KEYS, 100)
        self.heap.execute(TRACK_LOADS)
        if keyed:
            twin.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
        twin.execute("CREATE INDEX ON t (n)")
        self.history.commit(f"INSERT INTO t SELECT g, g % 10 FROM generate_series(1, {KEYS}, 9) g")

    @property
    def in_transaction(self):
        return self.generator.savepoints is not None

    def step(self):
        weights = {self._change: 14, self._maintain: 4, self._restore: 1}
        if not self.in_transaction:
            # A table with a unique index refuses expiry.
            weights |= {self._load: 3, self._expire: 4 * (bool(self.loads) and not self.keyed)}
        self.lake.set("tarn.pushdown", self.rng.choice(LEVELS))
        self.rng.choices(list(weights), list(weights.values()))[0]()
        if not self.in_transaction:
            self.check(self.history.keep())

    def finish_transaction(self):
        self._run("COMMIT")
        self.generator.savepoints = None
        self.history.keep()

    def check(self, snapshot):
        where = self.generator.condition().replace("FROM t", "FROM {0} t")
        for query in (
            "SELECT count(*), sum(hashtext(t::text)) FROM {0} t",
            f"SELECT n, count(*), sum(id), max(note) FROM {{0}} t WHERE {where} GROUP BY n",
        ):
            points = table_at(snapshot), self.history.copy(snapshot)
            assert_same(self.twin, *map(query.format, points))

    def check_history(self):
        snapshots = self.history.snapshots
        for snapshot in snapshots:
            self.lake.set("tarn.pushdown", self.rng.choice(LEVELS))
            self.check(snapshot)
        self.history.check_changes(snapshots[0], snapshots[-1])

    def forget_old_history(self):
        """How much goes depends on the clock, but each snapshot is either whole or refused."""
        purge(self.lake, SHORT_RETENTION)
        snapshots = self.history.snapshots
        surely_kept = self.lake.value(
            f"""SELECT max(snapshot_id) FROM metastore.snapshots
                WHERE snapshot_time <= now() - interval '{SHORT_RETENTION}'"""
        )
        while snapshots[0] < (surely_kept or 0):
            outcome = self.lake.attempt(f"SELECT count(*) FROM {table_at(snapshots[0])}")
            if not isinstance(outcome, Failure):
                break
            assert outcome.sqlstate == INVALID_PARAMETER, outcome
            del snapshots[0]

    def _run(self, sql):
        print(f"{sql};")
        expected = self.heap.attempt(sql)
        found = difference(self.lake.attempt(sql), expected)
        assert found is None, f"{sql}\n{found}"
        return expected

    def _run_on_lake(self, sql):
        print(f"{sql};")
        self.lake.execute(sql)

    def _change(self):
        sql = self.generator.statement()
        if "ACCESS METHOD" in sql:  # ends the table's history
            return
        if isinstance(outcome := self._run(sql), Failure):
            assert outcome.sqlstate in INTENDED_ERRORS, outcome
            self._run(self.generator.recovery())
        elif sql.startswith("ALTER TABLE t "):
            self.heap.execute(sql.replace("TABLE t", "TABLE past"))

    def _maintain(self):
        self._run_on_lake(f"SELECT metastore.{self.rng.choice(['flush', 'compact'])}('t')")

    def _restore(self):
        snapshot = self.rng.choice(self.history.snapshots[1:])
        print(f"SELECT metastore.restore_table('t', {snapshot});")
        self.history.restore(snapshot)
        self.loads.clear()  # whether a restored row counts as loaded is left open

    def _load(self):
        first = next(self.load_ids)
        query = f"SELECT g, g % 10, 'loaded' FROM generate_series({first}, {first + 40}) g"
        self._run_on_lake(f"SELECT metastore.copy_table('lake.t', {quote(query)})")
        self.heap.execute(f"INSERT INTO t {query}")
        snapshot = self.history.keep()
        self.heap.execute(f"INSERT INTO loaded SELECT g, {snapshot} FROM ({query}) q (g)")
        self.loads[snapshot] = self._file_node()

    def _expire(self):
        snapshot = self.rng.choice(list(self.loads))
        self._run_on_lake(f"SELECT metastore.expire_snapshot_on_ids('[{snapshot}]')")
        if self.loads.pop(snapshot) == self._file_node():  # a rewrite's rows never expire
            ids = f"SELECT id FROM loaded WHERE load = {snapshot}"
            self.heap.execute(f"DELETE FROM t WHERE id IN ({ids})")

    def _file_node(self):
        return self.lake.value("SELECT pg_relation_filenode('t')")


@pytest.mark.parametrize(
    ("keyed", "layout"), [(False, "inlined"), (False, "many files"), (True, "inlined")]
)
@pytest.mark.parametrize("seed", seeds("1"))
def test_past_stays_equal_to_its_copies(twin, seed, keyed, layout):
    twin.use_layout(layout)
    model = Model(twin, random.Random(f"{seed} {keyed} {layout}"), keyed)
    for _ in range(STEPS):
        model.step()
    model.finish_transaction()
    assert len(model.history.snapshots) >= 8, "so short a history proves little"
    model.check_history()
    model.forget_old_history()
    model.check_history()

    purge(twin.lake)
    assert files_on_disk(twin.lake) == live_paths(twin.lake)
    assert twin.lake.rows("SELECT * FROM metastore.verify('t')") == []
    assert_same(twin.another(), "TABLE t", "TABLE t")
    twin.amcheck("t_n_idx")
