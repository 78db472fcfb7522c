"""After each kind of change, readers get what a heap twin holds."""

import random

import pytest

from tests.support.history import newest_snapshot
from tests.support.maintenance import inlined_batches, insert
from tests.support.metastore import call
from tests.support.seeds import seeds

pytestmark = pytest.mark.parametrize("storage", ["default", "s3"])

CREATE = "CREATE TABLE t (id int, n int)"


def test_inserts_deletes_and_updates(published):
    published.commit(CREATE, empty=True)
    published.commit(insert(1, 5))
    assert inlined_batches(published.lake) == 0
    published.commit(insert(6, 3000), "DELETE FROM t WHERE id IN (1, 7, 3000)")
    published.commit("UPDATE t SET n = -n WHERE id % 100 = 2")
    published.commit(insert(3001, 3004), "DELETE FROM t WHERE id > 3002 OR id < 6")
    published.assert_no_copies()
    # Some readers count from the manifests, without opening a file.
    assert published.reader.count("lake.t") == published.heap.value("SELECT count(*) FROM t")
    published.commit("DELETE FROM t", empty=True)


def test_compaction_truncation_and_rewrites(published):
    published.commit(CREATE, insert(1, 2000), insert(2001, 4000), "DELETE FROM t WHERE n = 3")
    published.lake.execute(call("compact", "lake.t"))
    published.commit("DELETE FROM t WHERE n = 4")
    published.assert_no_copies()
    published.commit("VACUUM FULL t", "DELETE FROM t WHERE n = 5")
    published.commit("ALTER TABLE t ALTER n TYPE text USING 'n' || n")
    published.commit("TRUNCATE t", empty=True)
    published.commit(insert(1, 3))
    assert published.reader.count("lake.t") == 3


def test_a_restored_table(published):
    published.commit(CREATE, insert(1, 2000), "DELETE FROM t WHERE n = 3")
    good = newest_snapshot(published.lake)
    for mistake in ("DELETE FROM t WHERE n = 4", "UPDATE t SET n = 0 WHERE id < 9", "TRUNCATE t"):
        published.lake.execute(mistake)
        published.publish()
        published.lake.execute(f"SELECT metastore.restore_table('t', {good})")
        published.publish()
        published.check()


def test_renamed_added_and_dropped_columns_rewrite_nothing(published):
    published.commit(CREATE, insert(1, 2000), "DELETE FROM t WHERE n = 3")
    files = published.own_files()
    published.commit(*(f"ALTER TABLE t RENAME {a} TO {b}" for a, b in ("nx", ("id", "n"))))
    published.commit("ALTER TABLE t ADD note text, ADD tags int[], ADD wait interval")
    published.commit("ALTER TABLE t DROP x", "ALTER TABLE t ADD x int")
    assert published.data_files() == files
    published.commit("INSERT INTO t VALUES (0, 'new', '{1}', '1 day', 5)")
    published.check(condition=("x", "=", "5"))


def test_files_older_than_a_default_are_rewritten(published):
    """Trino would give NULL for them, whatever the metadata said."""
    published.commit(CREATE, insert(1, 2000), "DELETE FROM t WHERE n = 3")
    old = published.own_files()
    published.commit("ALTER TABLE t ADD unit text DEFAULT 'kg'", insert(2001, 2002))
    published.assert_no_copies()
    assert not old & published.own_files()
    published.check(condition=("unit", "=", "kg"))
    published.twin.check("TABLE t")


def test_widened_columns(published):
    published.commit(
        """CREATE TABLE t (a smallint, b int, c real, d numeric(4,1), e numeric(12,2),
                           f varchar(3), g int, h numeric(6,2), i numeric(19,2))""",
        """INSERT INTO t VALUES (-1, -2, 0.1, -3.5, -4.25, 'abc', -5, 6.5, -8),
                                (1, 2, 2, 3, 4, '', 5, 7, 8)""",
    )
    files = published.own_files()
    widen = "ALTER TABLE t ALTER {} TYPE {}".format
    wider = {"a": "bigint", "b": "bigint", "d": "numeric(12,1)", "f": "text"}
    published.commit(*map(widen, wider, wider.values()), widen("i", "numeric(38,2)"))
    assert published.data_files() == files
    for condition in (("a", "=", "-1"), ("b", "=", "-2"), ("d", "=", "-3.5"), ("i", "=", "-8.00")):
        published.check(condition=condition)

    # Trino cannot filter after the first two, and Iceberg lacks the others.
    wider = {"c": "float8", "e": "numeric(19,2)", "g": "numeric(20,0)", "h": "numeric"}
    for column, type_ in wider.items():
        published.commit(widen(column, type_))
        published.assert_no_copies()
        assert published.data_files() != files
        files = published.data_files()
    for condition in (("c", "<", "1"), ("e", "=", "-4.25")):
        published.check(condition=condition)


def test_hive_partitions_with_odd_values(published, storage):
    """A delete counts only if it spells its file's path just as the manifest does."""
    published.heap.execute("CREATE TABLE t (id int, key text)")
    published.lake.execute(call("add_table", "lake.t", storage, "heap.t", "key"))
    published.commit(
        """INSERT INTO t SELECT g, (ARRAY['a b', '100%', 'é/?#+', '%20', NULL])[g % 5 + 1]
           FROM generate_series(1, 2000) g""",
        "DELETE FROM t WHERE id % 3 = 0",
    )
    published.assert_no_copies()
    published.check(condition=("key", "=", "100%"))
    assert len(published.data_files(condition=("key", "=", "100%"))) == 1


def test_hidden_and_expired_loads(published):
    published.commit(CREATE, insert(1, 3))
    load = "SELECT g, 0 FROM generate_series(10, 20) g"
    published.lake.execute(call("copy_table", "lake.t", load))
    snapshot = published.lake.value("SELECT max(snapshot_id) FROM axe_catalog.pga_snapshot")
    show = f"UPDATE axe_catalog.pga_snapshot SET is_visible = {{}} WHERE snapshot_id = {snapshot}"
    for change, on_heap in (
        (show.format(False), "SELECT"),
        (show.format(True), f"INSERT INTO t {load}"),
        (call("expire_snapshot_on_ids", f"[{snapshot}]"), "DELETE FROM t WHERE id >= 10"),
    ):
        published.lake.execute(change)
        published.heap.execute(on_heap)
        published.publish()
        published.check()


def test_deletes_are_listed_as_the_specification_asks(published):
    """Readers ignore deletes whose content or sequence number is wrong, and say nothing."""
    published.commit(CREATE, insert(1, 2000), insert(2001, 4000), insert(4001, 6000))
    published.commit("DELETE FROM t WHERE id IN (1, 2)")
    published.commit("DELETE FROM t WHERE id = 4000")
    listed = [
        (
            (each["content"], each["sequence_number"]),
            sorted((e["content"], e["sequence_number"], e["rows"]) for e in each["entries"]),
        )
        for each in published.pyiceberg.manifests("lake.t")
    ]
    assert listed == [((0, 1), [(0, 1, 2000)] * 3), ((1, 3), [(1, 2, 2), (1, 3, 1)])]
    assert sorted(map(len, published.pyiceberg.files("lake.t").values())) == [0, 1, 1]


@pytest.mark.parametrize("seed", seeds("1"))
def test_random_changes(published, storage, seed):
    generator = random.Random(f"{seed} {storage}")
    published.commit(CREATE, insert(1, 1500))
    for step in range(1, 60):
        first, pick = step * 10_000, f"id % 37 = {generator.randrange(37)}"
        change = generator.choice(
            [
                insert(first, first + generator.choice([0, 5, 1200])),
                insert(first, first + 1),
                f"DELETE FROM t WHERE {pick}",
                f"UPDATE t SET n = n + 1 WHERE {pick}",
                f"DELETE FROM t WHERE id > {first - 30_000} AND id > 1500",
                call(generator.choice(["flush", "compact"]), "lake.t"),
                f"ALTER TABLE t ADD c{step} int DEFAULT {generator.choice(['NULL', step])}",
            ]
        )
        (published.lake if "metastore" in change else published).execute(change)
        if generator.random() < 0.3:
            published.publish()
        if step % 12 == 11:
            published.publish()
            published.check()
            published.assert_no_copies()
