"""While rows change place, others get the right rows or 40001, and other chunks stay usable."""

import pytest

from tests.support.twin import ISOLATION_LEVELS, LEVELS, difference
from tests.support.waiting import blocked
from tests.timeseries.readings import HOURLY, KEYED, ROWS_PER_DAY, Readings, chunk, on_day
from tools.client import Answer, Failure

# Each with the day whose rows it moves.
MOVES = {
    "tier": (f"SELECT lakets.tier_chunk('{chunk(3)}')", 3),
    "untier": (f"SELECT lakets.untier_chunk('{chunk(1)}')", 1),
    "drain": ("SELECT lakets.run_maintenance('m')", 9),
}
# The worker's last step, which runs without a lock on the chronotable.
MEASURE = """SET search_path = pg_catalog;
             SELECT lakets_internal.run_step('measure', id, false) FROM lakets_internal.chunk"""


@pytest.fixture
def readings(twin):
    readings = Readings(twin, KEYED, cold=[1, 2])
    readings.execute(f"INSERT INTO m SELECT at + '8 days', host, v FROM m WHERE {on_day(1)}")
    return readings


@pytest.fixture(params=MOVES)
def move(request):
    return MOVES[request.param]


def late_row(day, minute=10):
    return f"INSERT INTO m VALUES ('2024-03-0{day} 05:{minute}', 'c', 1)"


def refused(outcome):
    return isinstance(outcome, Failure) and outcome.sqlstate == "40001"


def assert_right_or_refused(outcome, expected, what):
    found = None if refused(outcome) else difference(outcome, expected)
    assert found is None, f"{what}\n{found}"


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
def test_transaction_from_before_the_move(readings, move, isolation):
    sql, day = move
    old = readings.twin.another()
    old.execute(f"BEGIN ISOLATION LEVEL {isolation}", "SELECT 1")
    # Neither of these may show through the rewrite to an older snapshot.
    readings.execute(late_row(day), f"DELETE FROM m WHERE at = '2024-03-0{day} 07:00'")
    readings.db.execute(sql)

    for statement in (
        "TABLE m",
        "SELECT host, count(*), sum(v) FROM m GROUP BY 1",
        f"SELECT * FROM m WHERE host = 'a' AND at = '2024-03-0{day} 06:00'",
        f"SELECT at FROM m WHERE {on_day(day)} ORDER BY at DESC LIMIT 1",
        f"UPDATE m SET v = 0 WHERE at = '2024-03-0{day} 06:00' RETURNING *",
        f"DELETE FROM m WHERE at = '2024-03-0{day} 06:00'",
    ):
        for level in old.each_level():
            old.execute("SAVEPOINT s")
            outcome = old.lake.attempt(statement)
            assert_right_or_refused(outcome, old.heap.execute(statement), f"{level}: {statement}")
            assert not (refused(outcome) and isolation == "READ COMMITTED"), statement
            old.execute("ROLLBACK TO s")
    old.check(f"SELECT * FROM m WHERE {on_day(4)}")


def test_old_snapshot_cannot_copy_out_fewer_rows(readings, move):
    sql, day = move
    old = readings.connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    readings.db.execute(sql)
    outcome = old.attempt(f"COPY {chunk(day)} TO '/dev/null'")
    assert refused(outcome) or outcome.tag == f"COPY {ROWS_PER_DAY}", outcome


def test_statement_that_waits_for_the_move(readings, move):
    """It chose its partitions, and may have taken its snapshot, before the commit."""
    sql, _ = move
    query = "SELECT host, count(*), sum(v) FROM m GROUP BY 1"
    expected = readings.heap.execute(query)
    readers = [readings.connect() for _ in range(3)]
    for reader, level, isolation in zip(readers, LEVELS, ISOLATION_LEVELS, strict=True):
        reader.execute(f"SET tarn.pushdown = {level}; BEGIN ISOLATION LEVEL {isolation}")
    readings.db.execute(f"BEGIN; {sql}")
    with (
        blocked(readers[0], query, readings.heap) as first,
        blocked(readers[1], query, readings.heap) as second,
        blocked(readers[2], query, readings.heap) as third,
    ):
        readings.db.execute("COMMIT")
    for isolation, future in zip(ISOLATION_LEVELS, (first, second, third), strict=True):
        assert_right_or_refused(future.result(), expected, isolation)


def test_insert_that_waits_for_the_move_succeeds(readings, move):
    sql, day = move
    readings.db.execute(f"BEGIN; {sql}")
    with blocked(readings.connect(), late_row(day), readings.heap) as insert:
        readings.db.execute("COMMIT")
    assert insert.result() == readings.heap.execute(late_row(day))
    readings.check()


def test_move_waits_for_a_writer_and_takes_its_rows_along(readings, move):
    sql, day = move
    writer = readings.twin.another()
    writer.execute("BEGIN", late_row(day), f"DELETE FROM m WHERE at = '2024-03-0{day} 07:00'")
    with blocked(readings.db, sql, readings.heap) as moving:
        writer.execute(late_row(day, 20), "COMMIT")
    assert isinstance(moving.result(), Answer), moving.result()
    readings.check()


def test_move_under_an_old_snapshot_loses_no_write(readings, move):
    sql, day = move
    mover = readings.connect()
    mover.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    readings.execute(late_row(day), f"DELETE FROM m WHERE at = '2024-03-0{day} 07:00'")
    outcome = mover.attempt(sql)
    assert isinstance(outcome, Answer) or refused(outcome), outcome
    mover.execute("COMMIT")
    readings.check()


@pytest.mark.parametrize("move", ["tier", "untier"], indirect=True)
def test_other_chunks_stay_usable(readings, move):
    """A drain locks the whole table until its commit, so the worker's gives way: test_worker.py."""
    readings.add_rollup("hourly", HOURLY)
    readings.add_cache()
    earlier, other = readings.twin.another(), readings.twin.another()
    for client in (readings.db, other.lake):
        client.set("lock_timeout", "5s")
    earlier.execute("BEGIN", "INSERT INTO m VALUES ('2024-03-04 05:10', 'd', 1)")
    readings.db.execute(f"BEGIN; {move[0]}")
    for day in (2, 4):
        other.execute(late_row(day), f"UPDATE m SET v = 0 WHERE at = '2024-03-0{day} 06:00'")
        other.check(f"SELECT * FROM m WHERE {on_day(day)}")
    earlier.execute("COMMIT")
    readings.db.execute("COMMIT")
    readings.check()
    readings.check_rollup("hourly")
    readings.check_cache()


def test_chunk_is_tiered_once(readings):
    sql, _ = MOVES["tier"]
    readings.db.execute(f"BEGIN; {sql}")
    with blocked(readings.connect(), sql, readings.heap) as second:
        readings.db.execute("COMMIT")
    assert second.result().rows == [("f",)]
    readings.check()


@pytest.mark.parametrize(
    "sql", [MOVES["tier"][0], MOVES["untier"][0], f"ALTER TABLE {chunk(1)} SET ACCESS METHOD heap"]
)
def test_moving_chunk_is_left_unmeasured(readings, sql):
    readings.db.execute(f"BEGIN; {sql}")
    outcome = readings.connect().attempt(f"SET lock_timeout = '5s'; {MEASURE}")
    assert isinstance(outcome, Answer), outcome
