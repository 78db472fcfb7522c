"""Short histories, and the proof that the checker notices each kind of anomaly."""

import pytest

from tests.soak.histories.anomalies import find_anomalies
from tests.soak.histories.history import READ_COMMITTED, REPEATABLE_READ, SERIALIZABLE
from tests.soak.histories.rounds import run_round, running_history_server
from tests.soak.histories.session import Session, settle
from tests.soak.histories.tables import CHILD, KEYS, PARENT, PLAIN, SERIES, create_tables
from tests.support.seeds import seeds

ONE, TWO = KEYS[1:2], KEYS[2:3]


def test_random_histories_have_no_anomaly():
    with running_history_server() as server:
        for seed in seeds("2-3"):  # all SERIALIZABLE, and then mixed
            assert run_round(server, seed, seconds=3)["checked_statements"] > 0


class Stage:
    """Two sessions that take turns, and a third connection to plant faults with."""

    def __init__(self, twin):
        self.planter, *clients = (twin.server.connect(twin.database) for _ in range(3))
        self._transactions = []
        self.first, self.second = (Session(each, self._transactions) for each in clients)
        create_tables(self.planter)
        self.commit(lambda it: [it.insert(table, KEYS[:5]) for table in (PARENT, PLAIN, SERIES)])

    def commit(self, work):
        self.first.begin(SERIALIZABLE)
        work(self.first)
        self.first.commit()

    def forget_newest(self, catalog_table):
        self.planter.execute(
            f"""DELETE FROM axe_catalog.{catalog_table} WHERE begin_snapshot =
                (SELECT max(begin_snapshot) FROM axe_catalog.{catalog_table})"""
        )

    def anomalies(self):
        settle(self.planter, self._transactions)
        return {each.partition(":")[0] for each in find_anomalies(self._transactions)}


@pytest.fixture
def stage(twin):
    return Stage(twin)


def test_checker_notices_a_torn_transaction(stage):
    stage.commit(lambda it: [it.insert(table, KEYS[9:10]) for table in (PARENT, PLAIN)])
    stage.commit(lambda it: [it.read(table, KEYS) for table in (PARENT, PLAIN)])
    assert stage.anomalies() == set()
    stage.forget_newest("tarn_inlined_batch")
    stage.commit(lambda it: [it.read(table, KEYS) for table in (PARENT, PLAIN)])
    assert stage.anomalies() == {"lost rows"}


def test_checker_notices_a_doubled_key_and_a_lost_update(stage):
    stage.commit(lambda it: it.update(PARENT, ONE))
    stage.forget_newest("tarn_delete")
    stage.commit(lambda it: it.read(PARENT, KEYS))
    assert stage.anomalies() == {"rows too many", "broken unique key"}
    stage.commit(lambda it: it.delete(PARENT, ONE))
    assert "lost update" in stage.anomalies()


def test_checker_notices_a_broken_foreign_key(stage):
    stage.first.client.set("session_replication_role", "replica")  # fires no trigger
    stage.commit(lambda it: it.insert(CHILD, KEYS[9:10]))
    stage.commit(lambda it: it.read(CHILD, KEYS))
    assert stage.anomalies() == {"broken foreign key"}


def test_checker_notices_a_stale_rollup(stage):
    stage.planter.execute("SELECT lakets.refresh_rollup('daily', true)")
    stage.commit(lambda it: it.update(SERIES, ONE))
    stage.planter.execute("DELETE FROM lakets._rollup_invalidation_log")
    stage.commit(lambda it: it.read_rollup(KEYS))
    assert stage.anomalies() == {"wrong totals"}


def test_checker_notices_a_savepoint_that_undid_nothing(stage):
    def work(session):
        session.savepoint()
        session.insert(PLAIN, ONE)
        session.client.execute("SAVEPOINT s0")  # hides the first
        session.roll_back_to_savepoint()
        session.read(PLAIN, ONE)

    stage.commit(work)
    assert stage.anomalies() == {"rows too many"}


def begin_weaker(session, claimed, real):
    session.begin(claimed)
    session.client.execute(f"SET TRANSACTION ISOLATION LEVEL {real}")


def test_checker_notices_an_unrepeatable_read(stage):
    begin_weaker(stage.second, REPEATABLE_READ, READ_COMMITTED)
    stage.second.read(PLAIN, ONE)
    stage.commit(lambda it: it.update(PLAIN, ONE))
    stage.second.read(PLAIN, ONE)
    stage.second.commit()
    assert stage.anomalies() == {"unrepeatable read"}


def test_checker_notices_write_skew(stage):
    for session, read, written in ((stage.first, ONE, TWO), (stage.second, TWO, ONE)):
        begin_weaker(session, SERIALIZABLE, REPEATABLE_READ)
        session.read(PLAIN, read)
        session.insert(PLAIN, written)
    stage.first.commit()
    stage.second.commit()
    assert stage.anomalies() == {"no serial order"}
