"""A cold chunk's non-unique indexes lack its rows, so nothing may read them until it is hot."""

import pytest

from tests.support.twin import assert_fails
from tests.timeseries.readings import COLUMNS, KEYED, Readings, chunk, on_day

PAGE = 8192
MORE_ROWS = """INSERT INTO m SELECT timestamptz '2024-03-01' + n * interval '7 s', '{}', n
               FROM generate_series(1, 2000) n"""
QUERIES = (
    "SELECT * FROM m WHERE v = 17",
    "SELECT v FROM m WHERE v BETWEEN 5 AND 9 OR v = 100",
    "SELECT min(v), max(v), min(at) FROM m",
    "SELECT at FROM m ORDER BY at LIMIT 3",
    "SELECT count(*) FROM m WHERE at = '2024-03-01 05:00'",
    "SELECT m.* FROM generate_series(1, 3) g, LATERAL (SELECT * FROM m WHERE v = g OFFSET 0) m",
)


@pytest.fixture
def readings(twin):
    readings = Readings(twin, KEYED)
    readings.execute("CREATE INDEX ON m (v)", MORE_ROWS.format("c"))
    readings.tier(1)
    readings.db.execute("SET enable_seqscan = off")
    return readings


def index_sizes(readings, unique=False):
    query = """SELECT indexrelid::regclass::text, pg_relation_size(indexrelid) FROM pg_index
               WHERE indrelid = %s::regclass AND indisunique = %s"""
    return dict(readings.db.rows(query, chunk(1), unique))


def check_empty(readings, count=2):
    assert list(index_sizes(readings).values()) == [PAGE] * count


def check_unused(readings):
    names = index_sizes(readings).keys()
    for sql in QUERIES:
        readings.check(sql)
        for _ in readings.twin.each_level():
            assert not names & readings.db.explain(sql, analyze=False).indexes, sql


def check_whole(readings):
    for index in index_sizes(readings) | index_sizes(readings, unique=True):
        readings.twin.amcheck(index)
    sql = f"SELECT * FROM {chunk(1)} WHERE v = 17"
    assert set(readings.db.explain(sql).indexes) & index_sizes(readings).keys()
    readings.assert_same(sql, f"SELECT * FROM m WHERE v = 17 AND {on_day(1)}")


def test_indexes_stay_unused_through_writes_and_are_whole_after_untiering(readings):
    check_empty(readings)
    readings.execute(MORE_ROWS.format("d"), "UPDATE m SET v = v + 1 WHERE host = 'c'")
    check_unused(readings)
    (key,) = index_sizes(readings, unique=True)
    readings.twin.amcheck(key)
    readings.untier(1)
    readings.execute(MORE_ROWS.format("e"))
    check_whole(readings)


def test_new_and_rebuilt_indexes_are_empty_too(readings):
    readings.execute(MORE_ROWS.format("d"))  # later writes do leave entries
    for command in (
        "CREATE INDEX ON m ((v + 1)) WHERE v > 3",
        "REINDEX TABLE m",
        "VACUUM ANALYZE m",
    ):
        readings.db.execute(command)
    check_empty(readings, count=3)
    check_unused(readings)
    readings.untier(1)
    check_whole(readings)


def test_cached_plan_lets_go_of_the_index(readings):
    readings.untier(1)
    reader = readings.connect()
    reader.execute(
        """SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
           PREPARE with_value AS SELECT count(*) FROM m WHERE v = $1; EXECUTE with_value(17)"""
    )
    readings.tier(1)
    assert reader.value("EXECUTE with_value(17)") == 3


def test_unique_index_made_later_is_whole(readings):
    readings.execute("CREATE UNIQUE INDEX ON m (at, v, lower(host))")
    assert_fails(readings.db, "INSERT INTO m VALUES ('2024-03-01', 'A', 1)", "23505")


def test_detached_chunk_gives_right_answers(readings):
    readings.db.execute(f"ALTER TABLE m DETACH PARTITION {chunk(1)}")
    for _ in readings.twin.each_level():
        assert readings.db.value(f"SELECT count(*) FROM {chunk(1)} WHERE v = 17") == 3


def test_indexes_are_whole_after_a_change_of_access_method_by_hand(readings):
    readings.db.execute(f"ALTER TABLE {chunk(1)} SET ACCESS METHOD heap")
    check_whole(readings)


def test_index_of_an_exclusion_constraint_stays_whole(twin):
    Readings(twin, f"{COLUMNS}, EXCLUDE (host WITH =, at WITH =)", cold=[1])
    twin.fails("INSERT INTO m VALUES ('2024-03-01 05:00', 'a', 1)", "23P01")
