"""Compaction and the removal of files neither block other transactions nor change what they see."""

import pytest

from tests.support.maintenance import file_rows, insert, live_paths, purge
from tests.support.storage import files_on_disk
from tests.support.twin import ISOLATION_LEVELS
from tests.support.waiting import blocked, repeating
from tools.client import Failure

COMPACT = "SELECT metastore.compact('t')"
SERIALIZATION_FAILURE = "40001"
# Each reaches both a file and an inlined batch.
WRITES = ("UPDATE t SET n = -1 WHERE id IN (2, 41)", "DELETE FROM t WHERE id IN (3, 42)")


@pytest.fixture(scope="module")
def compactor(module_twin):
    return module_twin.connect("lake")


@pytest.fixture(scope="module")
def rival(module_twin):
    return module_twin.another()


@pytest.fixture
def twin(module_twin, compactor, rival):
    """The connections are kept from test to test, and the table is made afresh."""
    for client in (module_twin, compactor, rival):
        client.execute("ROLLBACK")
        client.execute("SET tarn.inline_rows = 10; SET lock_timeout = '10s'")
    module_twin.execute(
        "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, n int)",
        *(insert(1, 20), insert(21, 40), insert(41, 45), "DELETE FROM t WHERE id IN (1, 45)"),
    )
    return module_twin


def check_table(twin):
    twin.check("TABLE t")
    twin.check_indexed("SELECT * FROM t WHERE id IN (1, 2, 3, 4, 41, 42, 43)", "t_pkey")


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
def test_reader_sees_what_it_would_on_heap(twin, compactor, rival, isolation):
    twin.execute(
        f"BEGIN ISOLATION LEVEL {isolation}", "DECLARE c CURSOR FOR TABLE t ORDER BY n, id"
    )
    rival.execute(*WRITES)
    compactor.execute(f"BEGIN; {COMPACT}")
    check_table(twin)
    compactor.execute("COMMIT")
    purge(compactor)
    check_table(twin)
    twin.execute("FETCH ALL c", "COMMIT")
    purge(compactor)
    assert files_on_disk(compactor) == live_paths(compactor)
    check_table(twin)


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
@pytest.mark.parametrize(
    "order",
    [
        "write compact publish commit",
        "write compact commit publish",
        "compact write commit publish",
        "compact publish write commit",
    ],
)
def test_writer_neither_waits_nor_fails_nor_loses_a_change(twin, compactor, isolation, order):
    steps = {
        "write": lambda: twin.execute(*WRITES, insert(50, 51)),
        "commit": lambda: twin.execute("COMMIT"),
        "compact": lambda: compactor.execute(f"BEGIN; {COMPACT}"),
        "publish": lambda: compactor.execute("COMMIT"),
    }
    twin.execute(f"BEGIN ISOLATION LEVEL {isolation}", "SELECT count(*) FROM t")
    for step in order.split():
        steps[step]()
    purge(compactor)
    check_table(twin)
    compactor.execute(COMPACT)
    assert file_rows(compactor) == [(43, 0)]
    twin.check("TABLE t")


def test_delete_that_rolls_back_after_compaction_keeps_its_rows(twin, compactor):
    with twin.rolled_back():
        twin.execute("DELETE FROM t")
        compactor.execute(COMPACT)
    purge(compactor)
    check_table(twin)


def test_old_snapshot_still_conflicts_with_a_change_that_was_compacted(twin, compactor, rival):
    twin.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT count(*) FROM t")
    rival.execute(*WRITES)
    compactor.execute(COMPACT)
    purge(compactor)
    twin.fails("UPDATE t SET n = 0 WHERE id = 2", SERIALIZATION_FAILURE)


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
def test_second_compaction_duplicates_no_row(twin, compactor, rival, isolation):
    rival.lake.execute(f"BEGIN ISOLATION LEVEL {isolation}; SELECT count(*) FROM t")
    twin.execute(*WRITES)
    compactor.execute(f"BEGIN; {COMPACT}")
    with blocked(rival.lake, f"{COMPACT}; COMMIT", twin.heap) as future:
        compactor.execute("COMMIT")
    if isinstance(outcome := future.result(), Failure):
        assert (outcome.sqlstate, isolation != "READ COMMITTED") == (SERIALIZATION_FAILURE, True)
    assert file_rows(compactor) == [(41, 0)]
    check_table(twin)


def test_sum_stays_exact_under_constant_writes_and_compaction(twin, compactor, rival):
    def transfer(number):
        return f"""UPDATE t SET n = n + 1 WHERE id = {2 + number % 40};
                   INSERT INTO t VALUES ({100 + number % 7}, -1)
                     ON CONFLICT (id) DO UPDATE SET n = t.n - 1"""

    def maintain(number):
        return [COMPACT, "SELECT metastore.delete_expired_files()", "VACUUM t"][number % 3]

    total = twin.heap.value("SELECT sum(n) FROM t")
    compactor.set("tarn.history_retention", 0)
    with repeating(rival.lake, transfer), repeating(compactor, maintain):
        for _ in range(15):
            for _ in twin.each_level():
                sums = "SELECT sum(n), count(*) - count(DISTINCT id) FROM t"
                assert twin.lake.rows(sums) == [(total, 0)]
    twin.amcheck("t_pkey")
    purge(compactor)
    assert files_on_disk(compactor) == live_paths(compactor)
