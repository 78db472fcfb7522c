"""A query that runs without the engine reads the right blocks of cached files, and only few."""

import itertools
import random

import pytest

from tests.support.cache import delete_cache, prewarm
from tests.support.history import newest_snapshot
from tests.support.maintenance import live_paths
from tests.support.pushed import compared_plan
from tests.support.seeds import seeds
from tests.support.twin import assert_fails

BLOCK = 1024
ROWS = """SELECT i, 'host_' || lpad((i / 3000)::text, 2, '0'),
                 timestamptz '2026-01-01Z' + i % 3000 * interval '10 s',
                 CASE WHEN i / 1500 % 7 <> 3 AND i % 11 > 0 THEN i / 700 END, i * 37 % 101
          FROM generate_series({}, {}) i"""
COLUMNS = "id int, host text, time timestamptz, level int, gauge float8"
NARROW = "SELECT count(*), sum(level), max(gauge) FROM t WHERE id BETWEEN 5200 AND 6000"


@pytest.fixture
def twin(twin):
    twin.use_layout("one file")
    twin.lake.report_plans()
    return twin


@pytest.fixture
def readings(twin):
    """Table t has one cached file."""
    twin.execute(f"CREATE TABLE t ({COLUMNS})", f"INSERT INTO t {ROWS.format(0, 99_999)}")
    assert prewarm(twin.lake) == 1


def direct_rows(twin, sql, ordered=False):
    """Of the second run, since many blocks are decoded only when they are wanted again."""
    compared_plan(twin, sql, ordered)
    return compared_plan(twin, sql, ordered).direct_rows


@pytest.mark.parametrize(
    ("condition", "blocks"),
    [
        ("id = 1023", 1),
        ("id BETWEEN 1023 AND 1024", 2),
        ("id IN (5, 50000, 51000)", 3),
        ("host = 'host_07' AND time < '2026-01-01 01:00Z'", 2),
        ("id < 10 OR level = 100", 3),
        ("id < 3000 AND gauge > 50", 3),
    ],
)
def test_bounds_of_blocks_narrow_the_read(twin, readings, condition, blocks):
    sql = f"SELECT host, count(*), sum(id) FROM t WHERE {condition} GROUP BY 1"
    assert direct_rows(twin, sql) == blocks * BLOCK


def test_last_block_is_shorter(twin, readings):
    assert direct_rows(twin, "SELECT sum(id) FROM t WHERE id > 99990") == 100_000 % BLOCK


def test_setting_bounds_the_rows(twin, readings):
    assert direct_rows(twin, "SELECT sum(id) FROM t") is None
    for most, expected in ((BLOCK, BLOCK), (BLOCK - 1, None), (0, None)):
        twin.lake.set("tarn.direct_rows", most)
        assert direct_rows(twin, NARROW) == expected
    twin.lake.set("tarn.direct_rows", 100_000)
    assert direct_rows(twin, "SELECT sum(id) FROM t") == 100_000


def test_many_blocks_are_decoded_at_their_second_use(twin, readings):
    assert compared_plan(twin, NARROW).direct_rows == BLOCK
    wide = "SELECT sum(level), max(gauge) FROM t WHERE id < 40000"
    assert [compared_plan(twin, wide).direct_rows for _ in range(2)] == [None, 40 * BLOCK]


@pytest.mark.parametrize(("files", "expected"), [(2, [2, 2]), (4, [None, 4]), (9, [None] * 4)])
def test_few_files_are_read_at_their_first_use_and_many_never(twin, files, expected):
    twin.execute("CREATE TABLE t (id int)", *(f"INSERT INTO t VALUES ({i})" for i in range(files)))
    prewarm(twin.lake)
    assert [compared_plan(twin, "SELECT sum(id) FROM t").direct_rows for _ in expected] == expected


def test_decoded_blocks_go_with_their_copy(twin, readings):
    assert direct_rows(twin, NARROW) == BLOCK
    delete_cache(twin.server)
    assert direct_rows(twin, NARROW) is None
    twin.execute("TRUNCATE t", f"INSERT INTO t {ROWS.format(5000, 7000)}")
    prewarm(twin.lake)
    assert direct_rows(twin, NARROW) == BLOCK
    twin.lake.set("tarn.cache_size", 0)
    assert direct_rows(twin, NARROW) is None


def test_decoded_blocks_do_not_hide_a_lost_file(twin, readings):
    assert direct_rows(twin, NARROW) == BLOCK
    (path,) = live_paths(twin.lake)
    path.unlink()
    assert_fails(twin.lake, NARROW, "58P01")


def test_changes_show_through_decoded_blocks(twin, readings):
    before, expected = newest_snapshot(twin.lake), twin.heap.execute(NARROW).rows
    twin.use_layout("inlined")
    assert direct_rows(twin, NARROW) == BLOCK
    twin.execute("DELETE FROM t WHERE id BETWEEN 5300 AND 5400 OR id = 6000")
    assert direct_rows(twin, NARROW) == BLOCK
    with twin.rolled_back():
        twin.execute("UPDATE t SET gauge = 500 WHERE id IN (5200, 5999)")
        assert direct_rows(twin, NARROW) == BLOCK + 2
    assert direct_rows(twin, NARROW) == BLOCK
    past = NARROW.replace("FROM t", f"FROM metastore.table_at(NULL::t, {before})")
    answer, plan = twin.lake.attempt_explained(past)
    assert (answer.rows, plan.direct_rows) == (expected, BLOCK)


def test_columns_can_change_under_decoded_blocks(twin, readings):
    assert direct_rows(twin, NARROW) == BLOCK
    twin.execute("ALTER TABLE t ALTER level TYPE bigint", "ALTER TABLE t ADD extra int DEFAULT 7")
    assert direct_rows(twin, NARROW) is None
    prewarm(twin.lake)
    assert direct_rows(twin, NARROW) == BLOCK
    assert direct_rows(twin, "SELECT sum(extra) FROM t WHERE id < 9") is None


def test_policy_is_applied(twin, readings, role):
    twin.execute(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY few ON t USING (gauge < 9)",
        f"GRANT SELECT ON t TO {role}",
        f"SET ROLE {role}",
    )
    assert direct_rows(twin, NARROW)


def test_long_text_has_no_bounds_and_counts_by_its_size(twin):
    twin.execute(
        "CREATE TABLE t (id int, word text, page text)",
        """INSERT INTO t SELECT i, repeat('w', i / 1024 * 200) || lpad(i::text, 4, '0'),
                                repeat('p', CASE WHEN i < 1024 THEN 10 ELSE 10000 END)
           FROM generate_series(0, 3071) i""",
    )
    prewarm(twin.lake)
    assert direct_rows(twin, "SELECT sum(id) FROM t WHERE word < '1'") == 2 * BLOCK
    assert direct_rows(twin, "SELECT sum(id) FROM t WHERE word > repeat('w', 300)") == BLOCK
    assert direct_rows(twin, "SELECT max(page) FROM t WHERE id = 5") == BLOCK
    assert direct_rows(twin, "SELECT max(page) FROM t WHERE id = 2000") is None


def test_huge_values_do_not_pile_up_for_their_bounds(twin):
    twin.lake.execute(
        """CREATE TABLE t AS SELECT CASE WHEN i % 1024 = 0 THEN repeat('x', 500000) ELSE '' END AS s
           FROM generate_series(1, 400 * 1024) i"""
    )
    filler = twin.connect("lake")
    filler.execute("SET tarn.memory_limit = '128MB'; SET tarn.threads = 1")
    assert prewarm(filler)
    assert filler.peak_memory() < 400 << 20, "the least and the greatest of all blocks take as much"


def test_only_the_first_columns_have_bounds(twin):
    columns = ", ".join(f"i AS c{number}" for number in range(70))
    twin.execute(
        f"CREATE TABLE t AS SELECT {columns}, 'a' || i AS s FROM generate_series(0, 2047) i"
    )
    prewarm(twin.lake)
    assert direct_rows(twin, "SELECT sum(c69) FROM t WHERE c63 = 5") == BLOCK
    assert direct_rows(twin, "SELECT sum(c69) FROM t WHERE c64 = 5") == 2 * BLOCK
    assert direct_rows(twin, "SELECT max(s) FROM t WHERE c0 = 5") is None


def test_decoded_blocks_stay_within_their_memory(twin):
    twin.execute(
        "CREATE TABLE t AS SELECT i, repeat('x', 2000) AS s FROM generate_series(0, 65535) i"
    )
    prewarm(twin.lake)
    reader = twin.connect("lake")
    sizes = []
    for first in range(0, 65536, BLOCK):
        plan = reader.explain(f"SELECT max(s) FROM t WHERE i = {first}")
        assert plan.direct_rows
        sizes.append(reader.private_memory())
    assert sizes[-1] - sizes[0] < 64 << 20, "it has decoded 128 MB"


def random_query(rng):
    first, host = rng.randrange(-500, 60_000), rng.randrange(20)
    time = f"timestamptz '2026-01-01Z' + interval '{rng.randrange(500)} min'"
    sign = rng.choice(["<", "<=", "=", ">=", ">", "<>"])
    edge = rng.randrange(59) * BLOCK + rng.choice([-1, 0])
    narrow = [
        f"id BETWEEN {first} AND {first + rng.randrange(9000)}",
        f"id {sign} {edge} AND id BETWEEN {edge - 2000} AND {edge + 2000}",
        f"host = 'host_{host:02}'",
        f"host IN ('host_{host:02}', 'host_{rng.randrange(20):02}')",
        f"level = {rng.randrange(90)}",
        f"(id < {rng.randrange(900)} OR id > {rng.randrange(55_000, 60_000)})",
    ]
    further = [
        f"time {sign} {time}",
        f"level {sign} {rng.randrange(90)}",
        f"gauge {sign} {rng.randrange(101)}",
        f"host {sign} 'host_{host:02}'",
        f"level IS {rng.choice(['', 'NOT'])} NULL",
    ]
    where = " AND ".join([rng.choice(narrow), *rng.sample(further, rng.randrange(3))])
    if rng.random() < 0.3:
        key = rng.choice(["time", "level DESC", "gauge, host DESC", "level NULLS FIRST"])
        return f"SELECT * FROM t WHERE {where} ORDER BY {key}, id LIMIT {rng.randrange(1, 40)}"
    width = rng.choice(["30 s", "7 min", "1 hour"])
    keys = ["host", "level", "gauge", f"lakets.time_bucket('{width}', time)"]
    keys = rng.sample(keys, rng.randrange(3))
    outputs = [*keys, "count(*), count(level), sum(id), avg(gauge), min(time), max(host)"]
    by = ", ".join(keys)
    return f"""SELECT {", ".join(outputs)}, lakets.last(level, id) FROM t WHERE {where}
               {f"GROUP BY {by} ORDER BY {by}" if keys else ""}"""


@pytest.mark.parametrize("seed", seeds("1-2"))
def test_random_narrow_queries_over_files_inlined_rows_and_a_heap_partition(twin, seed):
    rng = random.Random(seed)
    twin.execute(
        f"CREATE TABLE t ({COLUMNS}) PARTITION BY RANGE (id)",
        "CREATE TABLE old PARTITION OF t FOR VALUES FROM (0) TO (30000)",
        f"CREATE TABLE other (gone int, {', '.join(reversed(COLUMNS.split(', ')))})",
        "ALTER TABLE other DROP gone",
        "ALTER TABLE t ATTACH PARTITION other FOR VALUES FROM (30000) TO (59000)",
        "CREATE TABLE hot PARTITION OF t DEFAULT USING heap",
    )
    cuts = [0, *sorted(rng.sample(range(1, 60_000), 4)), 60_000]
    for first, end in itertools.pairwise(cuts):
        twin.execute(f"INSERT INTO t {ROWS.format(first, end - 1)}")
    prewarm(twin.lake)
    twin.use_layout("inlined")
    twin.execute(
        f"DELETE FROM t WHERE id % {rng.randrange(5, 50)} = 0 AND id > {rng.randrange(30_000)}",
        f"UPDATE t SET level = level + 1 WHERE id % {rng.randrange(200, 500)} = 1",
    )
    direct = 0
    for _ in range(100):
        sql = random_query(rng)
        expected = twin.heap.execute(sql)
        for _ in range(3):
            answer, plan = twin.lake.attempt_explained(sql)
            assert answer == expected, sql
        direct += bool(plan.direct_rows and expected.rows)
    assert direct >= 60
