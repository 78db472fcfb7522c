"""Several writers lose no update, duplicate no key and break no foreign key."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.twin import ISOLATION_LEVELS, assert_fails, difference
from tests.support.waiting import blocked, repeating
from tools.client import Failure

SERIALIZATION_FAILURE, DEADLOCK, LOCK_NOT_AVAILABLE = "40001", "40P01", "55P03"
FORMS = ("plain", "prepared", "PL/pgSQL")

INCREMENT = "UPDATE t SET n = n + 1 WHERE id = $1"
DELETE = "DELETE FROM t WHERE id = $1"
INSERT = "INSERT INTO t VALUES ($1 + 10, 1)"
UPSERT = f"{INSERT} ON CONFLICT (id) DO UPDATE SET n = t.n + 1"
INSERT_CHILD = "INSERT INTO child VALUES ($1)"

# What an open transaction has done, and what then has to wait for it.
RACES = {
    "update, update": (INCREMENT, INCREMENT),
    "two updates, update": (f"{INCREMENT}; {INCREMENT}", INCREMENT),
    "update, update in WITH": (INCREMENT, f"WITH u AS ({INCREMENT}) DELETE FROM child"),
    "update, delete that no longer matches": (INCREMENT, f"{DELETE} AND n = 0"),
    "update, merge": (
        INCREMENT,
        "MERGE INTO t USING (SELECT $1 k) s ON id = k WHEN MATCHED THEN UPDATE SET n = n + 1",
    ),
    "delete, update": (DELETE, INCREMENT),
    "insert, insert": (INSERT, INSERT),
    "insert, insert or nothing": (INSERT, f"{INSERT} ON CONFLICT DO NOTHING"),
    "insert, upsert": (INSERT, UPSERT),
    "upsert, upsert": (UPSERT, UPSERT),
    "new child, deleted parent": (INSERT_CHILD, DELETE),
    "deleted parent, new child": (DELETE, INSERT_CHILD),
    "changed key, new child": ("UPDATE t SET id = 99 WHERE id = $1", INSERT_CHILD),
}


@pytest.fixture(scope="module")
def rival(module_twin):
    return module_twin.another()


@pytest.fixture
def twin(module_twin, rival):
    """Both pairs of connections are kept from test to test, and the tables are made afresh."""
    for pair in (module_twin, rival):
        pair.execute("ROLLBACK")
        pair.use_layout("inlined")
    module_twin.execute(
        """DROP TABLE IF EXISTS t, child;
           CREATE TABLE t (id int PRIMARY KEY, n int);
           CREATE TABLE child (id int REFERENCES t)"""
    )
    return module_twin


def fill(twin):
    twin.execute("INSERT INTO t SELECT generate_series(1, 5), 0")


def define(client, form, sql, name="statement"):
    """Returns a statement that runs `sql` in the given form, once $1 is replaced."""
    if form == "prepared":
        if client.rows("SELECT 1 FROM pg_prepared_statements WHERE name = %s", name):
            client.execute(f"DEALLOCATE {name}")
        client.execute(f"SET plan_cache_mode = force_generic_plan; PREPARE {name}(int) AS {sql}")
        return f"EXECUTE {name}($1)"
    if form == "PL/pgSQL":
        client.execute(
            f"""CREATE OR REPLACE FUNCTION pg_temp.{name}(int) RETURNS boolean LANGUAGE plpgsql
                AS $$ BEGIN {sql}; RETURN FOUND; END $$"""
        )
        return f"SELECT pg_temp.{name}($1)"
    return sql


@pytest.mark.parametrize(
    ("form", "layout", "end"),
    [
        ("plain", "inlined", "COMMIT"),
        ("plain", "one file", "ROLLBACK"),
        ("prepared", "one file", "COMMIT"),
        ("PL/pgSQL", "inlined", "COMMIT"),
    ],
)
@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
@pytest.mark.parametrize("race", RACES)
def test_second_writer_waits_and_ends_as_on_heap(twin, rival, race, isolation, form, layout, end):
    def outcome_on(first, second):
        waiting = define(second, form, RACES[race][1]).replace("$1", "1")
        first.execute(f"BEGIN ISOLATION LEVEL {isolation}; {RACES[race][0].replace('$1', '1')}")
        second.execute(f"BEGIN ISOLATION LEVEL {isolation}")
        with blocked(second, waiting, observer=first) as future:
            first.execute(end)
        second.execute("COMMIT")
        return future.result()

    twin.use_layout(layout)
    rival.use_layout(layout)
    fill(twin)
    heap, lake = outcome_on(twin.heap, rival.heap), outcome_on(twin.lake, rival.lake)
    if isolation == "SERIALIZABLE" and isinstance(heap, Failure) and isinstance(lake, Failure):
        assert lake.sqlstate in (heap.sqlstate, SERIALIZATION_FAILURE)  # it tracks whole tables
    else:
        assert difference(lake, heap) is None
    twin.execute("SELECT * FROM t FULL JOIN child USING (id)")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
def test_random_writers_keep_every_invariant(twin, isolation, form):
    # Rows 1 to 5 are counters, 11 to 15 are inserted and upserted, and 21 to 25 are parents.
    statements = {
        "increment": INCREMENT,
        "insert": INSERT,
        "upsert": UPSERT,
        "add_parent": "INSERT INTO t VALUES ($1 + 20, 0)",
        "drop_parent": "DELETE FROM t WHERE id = $1 + 20",
        "add_child": "INSERT INTO child VALUES ($1 + 20)",
        "drop_children": "DELETE FROM child WHERE id = $1 + 20",
    }

    def write(seed):
        rng, done = random.Random(seed), Counter()
        with twin.connect("lake") as client:
            calls = {
                name: define(client, form, sql, f"do_{name}") for name, sql in statements.items()
            }
            client.set("default_transaction_isolation", isolation)
            client.set("deadlock_timeout", "20ms")
            client.set("tarn.inline_rows", 1000 if seed else 0)
            for name in rng.choices(list(calls), k=60):
                outcome = client.attempt(calls[name].replace("$1", str(rng.randint(1, 3))))
                if isinstance(outcome, Failure):
                    assert outcome.sqlstate in (SERIALIZATION_FAILURE, DEADLOCK, "23503", "23505")
                else:
                    done[name] += 1
        return done

    fill(twin)
    with ThreadPoolExecutor(4) as pool:
        done = sum(pool.map(write, range(4)), Counter())

    rows = twin.lake.rows("TABLE t")
    counts = dict(rows)
    assert len(counts) == len(rows), "a key is there twice"
    assert sum(n for key, n in rows if key < 10) == done["increment"] > 0
    assert sum(n for key, n in rows if key > 10) == done["insert"] + done["upsert"] > 0
    assert set(twin.lake.column("TABLE child")) <= counts.keys()
    twin.amcheck("t_pkey")


def test_different_keys_and_children_of_one_parent_do_not_wait(twin, rival):
    fill(twin)
    for key, pair in ((8, twin), (9, rival)):
        pair.execute("BEGIN; SET LOCAL lock_timeout = '5s'")
        pair.execute(f"INSERT INTO t VALUES ({key}, 0)", "INSERT INTO child VALUES (1)")
    twin.execute("UPDATE t SET n = 1 WHERE id = 1", "COMMIT")
    rival.execute("COMMIT")
    twin.check("SELECT * FROM t LEFT JOIN child USING (id)")


def test_key_of_an_uncommitted_delete_is_not_free(twin, rival):
    fill(twin)
    twin.lake.execute("BEGIN; DELETE FROM t WHERE id = 1")
    insert = "SET LOCAL lock_timeout = '100ms'; INSERT INTO t VALUES (1, 0)"
    assert assert_fails(rival.lake, insert).sqlstate in ("23505", LOCK_NOT_AVAILABLE)


@pytest.mark.parametrize(
    ("held", "blocks", "admits"),
    [
        ("KEY SHARE", "UPDATE", "NO KEY UPDATE"),
        ("SHARE", "NO KEY UPDATE", "SHARE"),
        ("NO KEY UPDATE", "SHARE", "KEY SHARE"),
        ("UPDATE", "KEY SHARE", None),
    ],
)
def test_nowait_and_skip_locked(twin, rival, held, blocks, admits):
    lock = "SELECT * FROM t WHERE id = 1 FOR"
    fill(twin)
    twin.execute("BEGIN", "SAVEPOINT s", f"{lock} {held}")
    rival.fails(f"{lock} {blocks} NOWAIT", LOCK_NOT_AVAILABLE)
    rival.check(f"{lock} {blocks} SKIP LOCKED", empty=True)
    if admits:
        rival.check(f"{lock} {admits} NOWAIT")
    twin.execute("ROLLBACK TO s")
    rival.check(f"{lock} {blocks} NOWAIT")


def test_row_lock_that_waited_returns_the_newest_version(twin, rival):
    fill(twin)
    twin.lake.execute("BEGIN; UPDATE t SET n = 7 WHERE id < 3; DELETE FROM t WHERE id = 2")
    with blocked(rival.lake, "SELECT * FROM t WHERE id < 3 FOR UPDATE", twin.heap) as future:
        twin.lake.execute("COMMIT")
    assert future.result().rows == [("1", "7")]


def test_update_of_a_row_that_moved_to_another_partition_fails(twin, rival):
    twin.execute(
        "CREATE TABLE parted (id int) PARTITION BY LIST (id)",
        "CREATE TABLE one PARTITION OF parted FOR VALUES IN (1)",
        "CREATE TABLE rest PARTITION OF parted DEFAULT",
        "INSERT INTO parted VALUES (1)",
    )
    twin.lake.execute("BEGIN; UPDATE parted SET id = 2")
    with blocked(rival.lake, "UPDATE parted SET id = 1", twin.heap) as future:
        twin.lake.execute("COMMIT")
    assert future.result().sqlstate == SERIALIZATION_FAILURE


@pytest.mark.parametrize("isolation", ISOLATION_LEVELS)
def test_reader_sees_changes_when_it_would_on_heap(twin, rival, isolation):
    fill(twin)
    rival.execute(f"BEGIN ISOLATION LEVEL {isolation}", "SELECT 1")
    twin.execute("BEGIN", "UPDATE t SET n = 1 WHERE id < 3", "DELETE FROM t WHERE id > 3")
    rival.check("TABLE t")
    twin.execute("COMMIT", "VACUUM t")
    rival.check("SELECT count(*), sum(n) FROM t")
    rival.check_indexed("SELECT * FROM t WHERE id > 1", "t_pkey")


def test_serializable_catches_write_skew_by_deletes(twin, rival):
    fill(twin)
    for client in (twin.lake, rival.lake):
        client.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t")
    twin.lake.execute("DELETE FROM t WHERE id = 1; COMMIT")
    assert_fails(rival.lake, "DELETE FROM t WHERE id = 2; COMMIT", SERIALIZATION_FAILURE)


def test_index_built_concurrently_misses_no_row(twin, rival):
    def change(i):
        return f"""INSERT INTO t VALUES ({-1 - i}, {i}); UPDATE t SET n = -n WHERE id = {i};
                   DELETE FROM t WHERE id = {5000 - i}"""

    twin.lake.execute("INSERT INTO t SELECT g, g FROM generate_series(1, 5000) g")
    with repeating(rival.lake, change):
        twin.lake.execute("CREATE INDEX CONCURRENTLY i ON t (n)")
        twin.lake.execute("REINDEX INDEX CONCURRENTLY t_pkey")
        twin.lake.execute("VACUUM t")
    twin.amcheck("i")
    twin.amcheck("t_pkey")
    assert twin.lake.value("SELECT indisvalid FROM pg_index WHERE indexrelid = 'i'::regclass")


def test_concurrent_unique_build_waits_for_an_open_duplicate(twin, rival):
    twin.lake.execute("INSERT INTO t VALUES (1, 0)")
    twin.lake.execute("BEGIN; INSERT INTO t VALUES (2, 0)")
    with blocked(rival.lake, "CREATE UNIQUE INDEX CONCURRENTLY ON t (n)", twin.heap) as future:
        twin.lake.execute("COMMIT")
    assert future.result().sqlstate == "23505"


def test_upsert_waits_for_the_delete_of_its_key(twin, rival):
    fill(twin)
    for first, second in ((twin.heap, rival.heap), (twin.lake, rival.lake)):
        first.execute("BEGIN; DELETE FROM t WHERE id = 1")
        upsert = "INSERT INTO t VALUES (1, 7) ON CONFLICT DO NOTHING"
        with blocked(second, upsert, first) as outcome:
            first.execute("COMMIT")
        assert outcome.result().tag == "INSERT 0 1"


def test_key_that_a_savepoint_took_back_is_free(twin, rival):
    fill(twin)
    twin.execute(
        "BEGIN; INSERT INTO t VALUES (101, 0), (102, 0)",
        "SAVEPOINT s; INSERT INTO t VALUES (103, 0); ROLLBACK TO s",
    )
    rival.execute("BEGIN; SET LOCAL lock_timeout = '5s'; INSERT INTO t VALUES (103, 1); COMMIT")
    twin.execute("COMMIT")
    twin.check("SELECT * FROM t WHERE id > 100")
