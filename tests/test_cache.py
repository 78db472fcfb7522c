"""The file cache changes no answer, and losing it costs only time."""

import pytest

from tests.support.cache import bundles, cache_folder, delete_cache, prewarm, table_folder
from tests.support.history import newest_snapshot
from tests.support.maintenance import insert, live_paths
from tests.support.metastore import Metastore, acting_as
from tests.support.places import S3Place
from tests.support.servers import running_server
from tests.support.twin import Twin, assert_fails
from tests.support.values import STORED, USER_TYPES, insert_statement
from tests.support.waiting import wait_until

SUMS = "SELECT n, sum(id) FROM t GROUP BY n"


@pytest.fixture
def twin(twin):
    """Its table t has four files, and the engine runs its queries."""
    twin.use_layout("one file")
    twin.lake.set("tarn.direct_rows", 0)
    twin.execute("CREATE TABLE t (id int, n int)")
    twin.execute(*(insert(first, first + 99) for first in range(0, 400, 100)))
    return twin


def cached_files(twin, sql=SUMS):
    """Checks the answer, and counts the files that both kinds of scan take from the cache."""
    twin.check(sql)
    counts = set()
    for level in ("scan", "on"):
        twin.lake.set("tarn.pushdown", level)
        plan = twin.lake.explain(sql)
        assert not plan.fallbacks
        counts.add(plan.files_cached)
    (count,) = counts
    return count


def test_one_bundle_stands_in_for_any_choice_of_its_files(twin, lake):
    assert cached_files(twin) == 0
    assert prewarm(lake) == 4
    assert len(bundles(twin)) == 1
    assert cached_files(twin) == 4
    assert cached_files(twin, "SELECT sum(n) FROM t WHERE id BETWEEN 150 AND 250") == 2
    assert cached_files(twin, "SELECT sum(n) FROM t WHERE id IN (5, 399)") == 2
    twin.check("SELECT id FROM t", ordered=True)
    lake.set("tarn.cache_size", 0)
    assert (cached_files(twin), prewarm(lake)) == (0, 0)


def test_changes_show_through_the_cache(twin, lake):
    prewarm(lake)
    before, expected = newest_snapshot(lake), twin.heap.execute("TABLE t").rows
    twin.execute("DELETE FROM t WHERE id BETWEEN 100 AND 210", "UPDATE t SET n = -1 WHERE id = 399")
    assert cached_files(twin) == 3
    with twin.rolled_back():
        twin.execute("DELETE FROM t WHERE id % 7 = 0", insert(400, 410))
        assert cached_files(twin) == 3
    assert lake.execute(f"SELECT * FROM metastore.table_at(NULL::t, {before})").rows == expected
    twin.execute("TRUNCATE t", insert(1, 5))
    assert cached_files(twin) == 0


def test_repeated_statement_follows_the_table(twin, lake):
    join = (
        "SELECT a.id, count(*) FROM t a JOIN t b ON a.n = b.id GROUP BY 1 ORDER BY 1 DESC LIMIT 3"
    )
    for change in ("SELECT", "DELETE FROM t WHERE id = 399", insert(400, 499), "TRUNCATE t"):
        twin.execute(change)
        prewarm(lake)
        for _ in range(4):
            twin.execute(join, SUMS, "SELECT count(*) FROM t")
        delete_cache(twin.server)


# Only a pushed query is kept. Its rows are all alike, since they come in no order.
@pytest.mark.parametrize(
    ("sql", "is_pushed"),
    [("SELECT id FROM t WHERE id > 5", False), ("SELECT count(*) FROM t GROUP BY id", True)],
)
def test_repeated_statement_can_be_open_twice_and_left_unfinished(twin, lake, sql, is_pushed):
    twin.execute("INSERT INTO t SELECT g, 1 FROM generate_series(400, 30000) g")
    prewarm(lake)
    assert lake.explain(sql).ran_in_engine == is_pushed
    for _ in range(4):
        with twin.rolled_back():
            twin.execute(f"DECLARE a CURSOR FOR {sql}", f"DECLARE b CURSOR FOR {sql}")
            twin.execute("FETCH 3 FROM a", "FETCH 5000 FROM b", sql, "FETCH ALL FROM a", sql)


def test_bundle_is_followed_when_another_backend_replaces_it(twin, lake):
    prewarm(lake)
    assert cached_files(twin) == 4
    delete_cache(twin.server)
    prewarm(twin.connect("lake"))
    assert cached_files(twin) == 4


def test_columns_can_change_under_a_bundle(twin, lake):
    prewarm(lake)
    with twin.rolled_back():
        twin.execute("ALTER TABLE t ADD extra text DEFAULT 'gone'")
        prewarm(lake)
    twin.execute("ALTER TABLE t ADD extra int DEFAULT 7, ADD empty date")
    assert cached_files(twin, "SELECT extra, empty, sum(id) FROM t GROUP BY 1, 2") == 4
    twin.execute("ALTER TABLE t ALTER n TYPE bigint")
    assert cached_files(twin) == 0
    assert prewarm(lake) == cached_files(twin) == 4


def test_every_type_comes_back_exactly(twin, lake):
    twin.heap.execute(USER_TYPES)
    types = list(STORED.values())
    columns = ", ".join(f"c{i} {type_.name}" for i, type_ in enumerate(types))
    twin.execute(f"CREATE TABLE every ({columns})")
    for pick in (lambda each: each.ordinary, lambda each: each.values):
        pools = [(*pick(type_), None) for type_ in types]
        rows = [[pool[row % len(pool)] for pool in pools] for row in range(max(map(len, pools)))]
        twin.execute("TRUNCATE every", insert_statement("every", rows))
        assert prewarm(lake, "every") == 1
        from_cache = 0
        for i in range(len(types)):
            sql = f"SELECT c{i} FROM every"
            assert lake.execute(sql) == twin.heap.execute(sql), types[i].name
            from_cache += lake.explain(sql).files_cached
        assert from_cache > len(types) / 2


def test_negative_zero_keeps_its_sign(twin, lake):
    twin.execute(
        "CREATE TABLE z (id int, x float8)",
        "INSERT INTO z SELECT g, 0::float8 * (500 - g) FROM generate_series(1, 1000) g",
    )
    prewarm(lake, "z")
    assert cached_files(twin, "SELECT id, x FROM z") == 0
    assert cached_files(twin, "SELECT id FROM z") == 1


@pytest.mark.parametrize(
    ("value", "otherwise", "is_cached"),
    [
        ("repeat('x', 600000)", "NULL", False),
        ("repeat('x', 200000)::bytea", "NULL", False),
        ("ARRAY[repeat('x', 600000)]", "ARRAY[NULL]", False),
        ("repeat('x', 600000)", "''", True),
        ("repeat('x', 9000)", "NULL", True),
    ],
)
def test_nulls_after_a_huge_value_take_no_memory(twin, lake, value, otherwise, is_cached):
    lake.set("tarn.memory_limit", "128MB")
    twin.execute(
        f"""CREATE TABLE h AS SELECT id, CASE WHEN id = 1 THEN {value} ELSE {otherwise} END AS s
            FROM generate_series(1, 5000) id"""
    )
    assert prewarm(lake, "h") == 1
    assert cached_files(twin, "SELECT id, md5(s::text) FROM h") == is_cached
    assert cached_files(twin, "SELECT id FROM h") == 1


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "flipped": flip_a_byte,
    "emptied": lambda bundle: bundle.write_bytes(b""),
    "removed": lambda bundle: bundle.unlink(),
    "manifest flipped": lambda bundle: flip_a_byte(bundle.with_suffix(".list")),
    "manifest emptied": lambda bundle: bundle.with_suffix(".list").write_bytes(b""),
}


def test_damage_costs_only_time(twin, lake):
    for name, damage in DAMAGE.items():
        assert prewarm(lake) == cached_files(twin) == 4, name
        damage(*bundles(twin))
        assert cached_files(twin.another()) == 0, name
        assert cached_files(twin) == 0, name


def test_cursor_outlasts_the_cache(twin, lake):
    twin.execute(insert(400, 100_000))
    prewarm(lake)
    twin.execute("BEGIN", "DECLARE rows CURSOR FOR SELECT id FROM t", "FETCH 10 FROM rows")
    delete_cache(twin.server)
    twin.execute("FETCH ALL FROM rows", "COMMIT")
    assert cached_files(twin) == 0


def test_cache_does_not_hide_a_lost_file(twin, lake):
    prewarm(lake)
    min(live_paths(lake)).unlink()
    assert_fails(lake, SUMS, "58P01")


def test_growing_table_keeps_few_bundles(twin, lake):
    for first in range(400, 1600, 100):
        twin.execute(insert(first, first + 99))
        prewarm(lake)
    assert len(bundles(twin)) <= 3
    assert cached_files(twin) == 16


def test_table_whose_copy_outgrows_the_cache_is_cached_in_part(twin, lake):
    delete_cache(twin.server)
    twin.execute("CREATE TABLE log (line text)")
    line = "md5((g % 500)::text) || md5((g % 500 + 1)::text) || g / 500"
    for first in range(0, 400_000, 10_000):
        twin.execute(
            f"INSERT INTO log SELECT {line} FROM generate_series({first}, {first + 9999}) g"
        )
    lake.set("tarn.cache_size", "8MB")
    assert 5 < prewarm(lake, "log") < 40
    twin.check("SELECT count(DISTINCT line) FROM log")


def test_least_recently_used_bundle_goes(twin, lake):
    delete_cache(twin.server)
    names = [f"t{number}" for number in range(8)]
    twin.execute(*(f"CREATE TABLE {name} AS TABLE t" for name in names))
    lake.set("tarn.cache_size", "2MB")
    for name in names:
        prewarm(lake, name)
        lake.execute("SELECT sum(id) FROM t0")
    assert [bool(bundles(twin, name)) for name in ("t0", "t1", "t7")] == [True, False, True]
    held = cache_folder(twin.server).rglob("*.duckdb")
    assert sum(path.stat().st_size for path in held) <= 2 * 2**20


def test_prewarm_needs_the_right_to_read(twin, lake, role):
    with acting_as(lake, role):
        assert_fails(lake, "SELECT metastore.prewarm('t')", "42501")
    assert_fails(lake, "SELECT metastore.prewarm('heap.t')", "42809")


def test_cached_files_need_no_trip_to_s3(twin, s3):
    twin.lake.execute(s3.create_secret())
    store = Metastore(twin, S3Place(s3))
    store.create("far", "id bigint")
    store.copy("far", "SELECT generate_series(1, 2000)")
    assert prewarm(store.lake, "main.far") == 1
    for path in store.place.files():
        if str(path).endswith(".parquet"):
            store.place.remove(path)
    assert store.connect().value("SELECT sum(id) FROM main.far") == 2_001_000


def test_worker_caches_what_is_read_again_and_drops_what_is_gone():
    with running_server(**{"tarn.maintenance_interval": "100ms"}) as server:
        with Twin.in_new_database(server, "hot") as twin:
            twin.use_layout("one file")
            for name in ("once", "t", "other"):
                twin.execute(f"CREATE TABLE {name} (id int, n int)", insert(1, 100, name))
            for name in ("once", "t", "t", "other", "other"):
                twin.lake.execute(f"SELECT sum(id) FROM {name}")
            wait_until(lambda: bundles(twin) and bundles(twin, "other"))
            assert cached_files(twin) == 1
            folder = table_folder(twin)
            twin.execute("DROP TABLE t")
            wait_until(lambda: not folder.exists())
            assert not bundles(twin, "once")
        wait_until(lambda: not folder.parent.exists())


def test_worker_goes_on_after_the_small_first_bundle_of_a_large_table():
    settings = {"tarn.maintenance_interval": "100ms", "tarn.cache_size": "16MB"}
    with running_server(**settings) as server, Twin.in_new_database(server, "large") as twin:
        twin.use_layout("one file")
        twin.execute("CREATE TABLE t (id uuid)")
        rows = "INSERT INTO t SELECT md5(g::text)::uuid FROM generate_series(1, 40000) g"
        twin.execute(rows, rows, *["SELECT count(DISTINCT id) FROM t"] * 2)
        wait_until(lambda: len(bundles(twin)) == 2)
