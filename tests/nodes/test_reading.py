"""A node answers as the heap twins of its catalog server's tables."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.nodes.relay import relaying
from tests.support.metastore import call
from tests.support.twin import assert_fails
from tests.support.values import STORED, insert_statement
from tests.support.waiting import wait_until

ROWS = "SELECT g, g % 7, 'row ' || g FROM generate_series({}, {}) g"
GROUPS = "SELECT k, count(*), sum(id), max(note) FROM t GROUP BY k"
NOT_PORTABLE = ("mood", "mood[]", "pair", "pair[]", "positive", "regclass", "aclitem")


def fill(shared):
    """Two files, two inlined batches, and deletes in all."""
    shared.create("t", "id int, k int, note text")
    for first, last in [(1, 2000), (2001, 4000), (4001, 4010), (4011, 4020)]:
        shared.store.twin.execute(f"INSERT INTO t {ROWS.format(first, last)}")
    shared.store.twin.execute(
        "DELETE FROM t WHERE id % 5 = 0", "UPDATE t SET k = -1 WHERE id IN (1, 4001)"
    )


def test_files_batches_and_deletes_are_read_with_full_pushdown(shared):
    fill(shared)
    shared.twin.check("TABLE t")
    shared.twin.check_pushed(GROUPS)
    shared.twin.check_pushed("SELECT count(*) FROM t a JOIN t b ON a.k = b.id")
    assert shared.twin.check_pushed("SELECT sum(k) FROM t WHERE id > 2500").files_pruned == 1
    shared.twin.execute("CREATE TEMP TABLE near USING heap AS SELECT 3 AS k")
    shared.twin.check_pushed("SELECT sum(id) FROM t JOIN near USING (k)")
    shared.twin.check("SELECT count(*) FROM t TABLESAMPLE bernoulli (100)")
    shared.twin.check("SELECT id FROM t WHERE ctid = (SELECT ctid FROM t WHERE id = 2002)")
    assert shared.node.explain("TABLE t", analyze=False).root["Plan Rows"] == 3216

    shared.store.call("compact", "t")
    shared.twin.check_pushed(GROUPS)
    shared.store.twin.execute("TRUNCATE t")
    shared.twin.check("TABLE t", empty=True)


def test_the_planner_has_the_catalog_servers_estimates(shared):
    fill(shared)
    shared.catalog.execute("ANALYZE t")
    for client in (shared.node, shared.catalog):
        client.set("tarn.pushdown", "off")
        estimates = [
            client.explain(sql, analyze=False).root["Plan Rows"]
            for sql in (GROUPS, "SELECT FROM t a JOIN t b USING (id)")
        ]
        assert estimates == [8, 3216]


def test_every_built_in_type_survives_both_ways(shared):
    types = [each for name, each in STORED.items() if name not in NOT_PORTABLE]
    columns = ", ".join(f"c{i} {each.name}" for i, each in enumerate(types))
    height = max(len(each.values) for each in types)
    rows = [[(*each.values, *[None] * height)[row] for each in types] for row in range(height)]
    shared.create("t", columns)
    shared.store.twin.execute(insert_statement("t", rows))  # inlined
    shared.twin.execute(f"CREATE TEMP TABLE source ({columns})", insert_statement("source", rows))
    shared.copy("t", "TABLE source")
    shared.twin.check("TABLE t")
    shared.store.twin.check("TABLE t")


def test_columns_changed_before_the_view_read_rightly(shared):
    shared.catalog.execute("CREATE DOMAIN public.amount AS numeric(6,2)")
    both = shared.store.twin.execute
    both('CREATE TABLE t (gone text, id smallint, name text COLLATE "en-x-icu", x amount)')
    both("INSERT INTO t SELECT 'x', g, chr(65 + g % 58), g FROM generate_series(1, 2000) g")
    both("INSERT INTO t VALUES ('y', 0, 'b', 1.5)", "ALTER TABLE t DROP gone")
    both("ALTER TABLE t ALTER id TYPE bigint", "ALTER TABLE t RENAME x TO y")
    both("ALTER TABLE t ADD day date DEFAULT '2024-03-04', ADD list int[] DEFAULT '{1,NULL}'")
    shared.node.execute("SET DateStyle = 'ISO, DMY'")
    shared.call("create_view", "t")
    shared.twin.check("SELECT id, name, y::numeric, day, list FROM t ORDER BY name, id", True)
    shared.twin.check_pushed("SELECT day, sum(id) FROM t GROUP BY day")


def test_the_relation_follows_changes_made_from_its_node(shared):
    fill(shared)
    shared.node.execute("COMMENT ON TABLE t IS 'kept'; REVOKE SELECT ON t FROM PUBLIC")
    for arguments, ddl in [
        (("add_column", "t", "extra", "uint8"), "ADD extra smallint"),
        (("rename_column", "t", "note", "remark"), "RENAME note TO remark"),
        (("change_column_type", "t", "k", "int64"), "ALTER k TYPE bigint"),
        (("delete_column", "t", "id"), "DROP id"),
    ]:
        shared.call(*arguments)
        shared.heap.execute(f"ALTER TABLE t {ddl}")
        shared.twin.check("TABLE t")
    kept = "SELECT obj_description('t'::regclass), has_table_privilege('public', 't', 'SELECT')"
    assert shared.node.rows(kept) == [("kept", False)]
    shared.call("rename_table", "t", "u")
    shared.node.execute("CREATE VIEW above AS SELECT k FROM u")
    shared.fails("2BP01", "remove_table", "u", False)
    shared.fails("2BP01", "remove_table", "u")
    shared.call("remove_table", "u", True, True)
    for client in (shared.node, shared.catalog):
        assert_fails(client, "TABLE u", "42P01")


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE t DROP k",
        "ALTER TABLE t ALTER k TYPE text",
        "ALTER TABLE t RENAME k TO x; ALTER TABLE t RENAME id TO k; ALTER TABLE t RENAME x TO id",
        "DROP TABLE t; CREATE TABLE t (id int, k int, note text); INSERT INTO t VALUES (1)",
    ],
)
def test_changes_made_elsewhere_are_an_error_until_the_relation_is_replaced(shared, change):
    fill(shared)
    shared.store.twin.execute("ALTER TABLE t ADD harmless int DEFAULT 7")
    shared.twin.check(GROUPS)
    shared.store.twin.execute(change)
    failure = assert_fails(shared.node, "TABLE t", "42P01" if "DROP TABLE" in change else "55000")
    assert "replace => true" in failure.message
    shared.fails("42P07", "create_view", "t")
    shared.call("create_view", "t", "", True)
    shared.twin.check("TABLE t")


def test_a_transaction_has_one_snapshot_whose_files_stay(shared):
    fill(shared)
    shared.create("other", "a int")
    before = shared.heap.rows("SELECT * FROM t ORDER BY id")
    shared.node.execute("BEGIN; TABLE other")
    shared.store.twin.execute("DELETE FROM t WHERE id > 10")
    shared.store.call("compact", "t")
    shared.catalog.set("tarn.history_retention", "0")
    assert shared.store.call("delete_expired_files") == 0
    assert shared.node.rows("SELECT * FROM t ORDER BY id") == before
    shared.node.execute("COMMIT")
    assert shared.store.call("delete_expired_files") == 2
    shared.twin.check("TABLE t")


@pytest.mark.parametrize("change", ["TRUNCATE t; INSERT INTO t VALUES (1)", "CLUSTER t"])
def test_a_reader_that_waits_for_a_reload_sees_the_rows_from_before(shared, change):
    fill(shared)
    shared.call("set_sort_key", "t", "k")
    shared.catalog.execute(f"BEGIN; {change}")
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(shared.node.rows, f"{GROUPS} ORDER BY k")
        shared.wait_until_a_lock_is_awaited()
        shared.catalog.execute("COMMIT")
    assert answer.result() == shared.heap.rows(f"{GROUPS} ORDER BY k")


def test_history_and_hiding(shared):
    fill(shared)
    then, before = shared.store.newest_snapshot(), shared.heap.rows("SELECT * FROM t ORDER BY id")
    time = shared.catalog.value("SELECT now()")
    shared.store.twin.execute("DELETE FROM t WHERE k = 3")
    shared.call("copy_table", "t", "SELECT 0, 0, 'hidden'")
    loaded = shared.store.newest_snapshot()
    past = "SELECT * FROM metastore.table_at(NULL::t, %s) ORDER BY id"
    assert shared.node.rows(past, then) == shared.node.rows(past, time) == before
    shared.node.set("tarn.as_of", then)
    assert shared.node.rows("SELECT * FROM t ORDER BY id") == before
    shared.node.execute("RESET tarn.as_of")
    changes = f"SELECT * FROM metastore.table_changes(NULL::t, {then}, {loaded}) ORDER BY 3"
    assert shared.node.rows(changes) == shared.catalog.rows(changes) != []
    assert_fails(shared.node, past % 10**6, "22023")

    shared.catalog.rows(
        "UPDATE pga_snapshot SET is_visible = false WHERE snapshot_id = %s RETURNING 1", loaded
    )
    shared.twin.check("TABLE t")
    shared.catalog.execute("UPDATE pga_snapshot SET is_visible = true WHERE NOT is_visible")
    shared.call("restore_table", "t", str(then))
    assert shared.node.rows("SELECT * FROM t ORDER BY id") == before


def test_what_a_node_cannot_do_is_refused(shared):
    fill(shared)
    shared.node.execute("CREATE TABLE keys (id int PRIMARY KEY)")
    for sql in [
        "UPDATE t SET k = 0",
        "DELETE FROM t WHERE false",
        "MERGE INTO t USING keys ON true WHEN MATCHED THEN DELETE",
        "SELECT * FROM t FOR UPDATE",
        "INSERT INTO t VALUES (1)",
        "TRUNCATE t",
        "CREATE INDEX ON t (id)",
        "ALTER TABLE t ADD CHECK (id > 0)",
        "ALTER TABLE t SET ACCESS METHOD heap",
        "ALTER TABLE keys SET ACCESS METHOD lake_remote",
    ]:
        assert_fails(shared.node, sql, "0A000")
    for harmless in ("VACUUM ANALYZE t", "VACUUM FULL t"):
        shared.node.execute(harmless)
    shared.twin.check("TABLE t")
    assert shared.node.rows("SELECT FROM pg_stats WHERE tablename = 't'") == []


def test_tables_that_a_node_cannot_read_exactly_are_refused(shared):
    shared.catalog.execute("CREATE TYPE mood AS ENUM ('ok')")
    for i, change in enumerate(
        [
            "ALTER TABLE {} ENABLE ROW LEVEL SECURITY",
            "ALTER TABLE {} ADD m mood",
            "ALTER TABLE {} ADD r regclass[]",
            "ALTER TABLE {} ADD twice int GENERATED ALWAYS AS (a * 2) VIRTUAL",
            "CREATE TABLE child () INHERITS ({})",
        ]
    ):
        shared.create(f"t{i}", "a int")
        shared.catalog.execute(change.format(f"t{i}"))
        assert_fails(shared.node, f"SELECT a FROM t{i}", "0A000")
        shared.fails("0A000", "create_view", f"t{i}", "public")
    shared.catalog.execute("RESET tarn.default_storage; CREATE TABLE inside (a int)")
    assert "default storage" in shared.fails("0A000", "create_view", "inside").message


def test_only_new_files_are_listed_again(shared):
    shared.create("t", "a int", "a")
    shared.copy("t", "SELECT generate_series(1, 40)")
    with relaying(shared) as relay:

        def bytes_of_a_scan():
            before = relay.answered_bytes
            assert shared.node.rows("SELECT sum(a) FROM t") == shared.heap.rows(
                "SELECT sum(a) FROM t"
            )
            return relay.answered_bytes - before

        first = bytes_of_a_scan()
        assert bytes_of_a_scan() < first / 10
        shared.store.copy("t", "SELECT 41")
        assert bytes_of_a_scan() < first / 5
        shared.store.twin.execute("DELETE FROM t WHERE a % 2 = 0")
        shared.store.call("compact", "t")
        assert bytes_of_a_scan() < first / 5


def test_a_node_caches_files_on_demand_and_by_use(shared, second_server):
    fill(shared)
    assert shared.call("prewarm", "t") == 2
    assert shared.twin.check_pushed(GROUPS).files_cached == 2
    node = shared.twin.lake = shared.add_node(second_server)
    node.execute(call("create_view", "t"))
    node.execute("ALTER SYSTEM SET tarn.maintenance_interval = '100ms'")
    try:
        node.execute("SELECT pg_reload_conf()")
        wait_until(lambda: node.explain(GROUPS).files_cached == 2)
    finally:
        node.execute("ALTER SYSTEM RESET tarn.maintenance_interval")
        node.execute("SELECT pg_reload_conf()")
    shared.twin.check_pushed(GROUPS)
