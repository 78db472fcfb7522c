"""What each function of schema metastore adds to the catalog, and that it rolls back."""

import pytest

from tests.support.faulty_proxy import closed_port
from tests.support.metastore import NO_EFFECT, Effect, add_storage, call
from tests.support.places import LocalPlace
from tests.support.twin import assert_fails

ALTERED = ["altered_table:4"]
INSERTED = ["inserted_into_table:4"]


@pytest.fixture
def story(store):
    """Calls that work in this order, each with its effect."""
    spare = LocalPlace(store.twin.server)
    store.heap.execute("CREATE TABLE shape (id bigint, item text)")
    for name in ("a", "b"):
        store.put(f"{name}.parquet", {"id": [1], "item": [name]})
    return [
        (
            ("add_table", "sales", "big", "heap.shape"),
            Effect(['created_table:"main"."sales"', *ALTERED * 2], versions=1, ids=3),
        ),
        (("add_files", "sales", "inbox/"), Effect(INSERTED * 2, files=2)),
        (("copy_table", "sales", "SELECT 2, 'c'"), Effect(INSERTED, files=1)),
        (("create_view", "sales", "public"), Effect(['created_view:"public"."sales"'], 1)),
        (("add_column", "sales", "n", "int16"), Effect(ALTERED, versions=1, ids=1)),
        (("rename_column", "sales", "n", "m"), Effect(ALTERED, versions=1)),
        (("change_column_type", "sales", "m", "int64"), Effect(ALTERED, versions=1)),
        (("delete_column", "sales", "m"), Effect(ALTERED, versions=1)),
        (("rename_table", "sales", "orders"), Effect(ALTERED, versions=1)),
        (("add_schema", '"Shop"'), Effect(['created_schema:"Shop"'], versions=1, ids=1)),
        (
            ("add_storage", "spare", spare.uri, f"{spare.uri}scratch/"),
            Effect(['created_storage:"spare"'], versions=1, ids=1),
        ),
        (("add_folder", "drop", "spare", "/in"), Effect(['created_folder:"drop"'], 1, ids=1)),
        (("remove_folder", "drop"), Effect(["dropped_folder:10"], versions=1)),
        (("remove_storage", "spare"), Effect(["dropped_storage:9"], versions=1)),
        (("remove_schema", '"Shop"'), Effect(["dropped_schema:8"], versions=1)),
        (("remove_table", "orders"), Effect(["dropped_table:4"], versions=1, files=3)),
    ]


def log(store, since=0):
    return store.lake.rows(
        "SELECT kind, op_id, txid, attr FROM pga_transaction_log ORDER BY lsn OFFSET %s", since
    )


def proxies(store):
    return store.lake.column(
        """SELECT relname FROM pg_class
           WHERE relnamespace = 'metastore'::regnamespace AND relkind = 'r' AND relnatts = 0
           ORDER BY 1"""
    )


def everything(store):
    tables = store.lake.column("SELECT tablename FROM pg_tables WHERE tablename LIKE 'pga\\_%'")
    relations = store.lake.column("SELECT oid FROM pg_class ORDER BY 1")
    contents = [store.lake.execute(f"SELECT t FROM {table} t ORDER BY 1").rows for table in tables]
    return relations, contents, store.place.files()


def test_each_call_has_its_snapshots_counters_and_log_row(store, story):
    for (function, *arguments), effect in story:
        logged = len(log(store))
        found = store.effect(call(function, *arguments))
        # The view that goes with a table may be named in its snapshot.
        changes = [each.replace("dropped_view:4", "").strip(",") for each in found.changes]
        assert Effect(changes, found.versions, found.ids, found.files) == effect, function
        ((kind, op_id, _, attr),) = log(store, logged)
        assert (kind, op_id) == (function, 1)
        assert set(arguments) <= set(attr.values()), function


def test_calls_of_one_transaction_are_one_run_and_counted_in_the_log(store, story):
    calls = story[:-1]
    logged = len(log(store))
    store.lake.execute("BEGIN")
    txid = int(store.lake.value("SELECT pg_current_xact_id()::text"))
    for arguments, _ in calls:
        store.call(*arguments)
    assert store.newest_snapshot() == 2
    store.lake.execute("COMMIT")
    assert [row[:3] for row in log(store, logged)] == [
        (arguments[0], number, txid) for number, (arguments, _) in enumerate(calls, 1)
    ]
    times = "SELECT count(DISTINCT snapshot_time) FROM pga_snapshot WHERE snapshot_id > 2"
    assert store.lake.value(times) == 1
    assert store.lake.rows("TABLE orders ORDER BY item") == [(1, "a"), (1, "b"), (2, "c")]
    assert store.column_types("orders") == [("id", "int64", "bigint"), ("item", "varchar", "text")]


@pytest.mark.parametrize("undo", ["ROLLBACK", "ROLLBACK TO s; COMMIT"])
def test_each_call_rolls_back(store, story, undo):
    for arguments, _ in story:
        before = everything(store)
        store.lake.execute(f"BEGIN; SAVEPOINT s; {call(*arguments)}")
        store.lake.execute(undo)
        assert everything(store) == before, arguments
        store.call(*arguments)


def test_log_has_the_arguments_of_each_call_in_a_transaction(module_store):
    store = module_store
    store.create("t", "id int")
    logged = len(log(store))
    calls = [
        ("add_column", "t", "a", "int32"),
        ("rename_column", "t", "a", "b"),
        ("rename_table", "t", "u"),
    ]
    store.lake.execute(";".join(call(*each) for each in calls))
    found = [(kind, op_id, set(attr.values())) for kind, op_id, _, attr in log(store, logged)]
    assert found == [(kind, i, set(arguments)) for i, (kind, *arguments) in enumerate(calls, 1)]
    store.call("remove_table", "u")
    assert {"force", "cascade"} <= log(store)[-1][3].keys()


def test_savepoint_undoes_only_what_followed_it(store):
    store.put("a.parquet", {"id": [1]})
    store.put("b.parquet", {"id": [2]})
    store.heap.execute("CREATE TABLE shape (id bigint)")
    logged = len(log(store))
    statements = [
        "BEGIN",
        call("add_table", "t", "big", "heap.shape"),
        call("add_files", "t", "inbox/a.parquet"),
        "SAVEPOINT s",
        call("add_files", "t", "inbox/b.parquet"),
        call("add_column", "t", "lost", "int32"),
        call("remove_folder", "inbox"),
        call("add_schema", "lost"),
        "ROLLBACK TO s",
        call("add_files", "t", "inbox/a.parquet"),
        "COMMIT",
    ]
    assert store.effect(";".join(statements)) == Effect(
        ['created_table:"main"."t"', *ALTERED, *INSERTED * 2], versions=1, ids=2, files=2
    )
    assert store.lake.rows("TABLE t") == [(1,), (1,)]
    assert store.stored_files() == set(store.live_files("t"))
    kinds = [row[:2] for row in log(store, logged)]
    assert kinds == [("add_table", 1), ("add_files", 2), ("add_files", 3)]


def test_ddl_has_the_effect_and_the_log_row_of_its_counterpart(store):
    store.create("t", "id int")
    for statement, kind, effect in [
        ("ALTER TABLE t ADD n int", "add_column", Effect(ALTERED, versions=1, ids=1)),
        ("ALTER TABLE t RENAME n TO m", "rename_column", Effect(ALTERED, versions=1)),
        ("ALTER TABLE t ALTER m TYPE bigint", "change_column_type", Effect(ALTERED, versions=1)),
        ("ALTER TABLE t DROP m", "delete_column", Effect(ALTERED, versions=1)),
        ("ALTER TABLE t RENAME TO u", "rename_table", Effect(ALTERED, versions=1)),
        ("DROP TABLE u", "remove_table", Effect(["dropped_table:4"], versions=1)),
    ]:
        logged = len(log(store))
        assert store.effect(statement) == effect
        assert [row[0] for row in log(store, logged)] == [kind]


def test_calls_that_make_no_snapshot_are_not_logged(store, role):
    store.create("t", "id int")
    logged = len(log(store))
    for arguments in [
        ("init",),
        ("pgpro_build",),
        ("cleanup",),
        ("delete_expired_files",),
        ("define_catalog_connection", "", "", "", "", ""),
        ("mgrant", "ALL", "TABLE", "t", role),
        ("mrevoke", "ALL", "TABLE", "t", role),
        ("copy_table", "t", "SELECT 1 WHERE false"),
        ("expire_snapshot_on_ids", "[1]"),
        ("create_view", "t", "main"),
    ]:
        assert store.effect(call(*arguments)) == NO_EFFECT, arguments
    assert log(store, logged) == []
    version = store.lake.value("SELECT extversion FROM pg_extension WHERE extname = 'tarn'")
    assert version in store.call("pgpro_build")


def test_catalog_connection_to_this_database_or_to_none_changes_nothing(store):
    port, database = store.lake.value("SHOW port"), store.twin.database
    store.call("define_catalog_connection", "127.0.0.1", port, database, "", "")
    with closed_port() as other:
        arguments = ("127.0.0.1", str(other), database, "", "")
        store.fails("08006", "define_catalog_connection", *arguments)
    assert not store.call("is_node")


def test_proxies_are_named_by_kind_and_go_with_their_objects(store):
    lasting = ["h_main_00001", "s_default_00001"]
    store.call("add_schema", "shop")
    store.call("add_folder", "ж" * 30, "big", "scratch")
    store.call("add_folder", "水" * 20, "big", "/")
    added = ["f_inbox_00001", f"f_{'ж' * 22}_00002", f"f_{'水' * 18}_00003"]
    added += ["h_shop_00002", "s_big_00002"]
    assert proxies(store) == sorted(lasting + added)
    store.call("remove_schema", "shop")
    store.call("remove_storage", "big")
    assert proxies(store) == lasting
    names = store.lake.column("SELECT proxy_table_name FROM pga_proxy_table ORDER BY 1")
    assert names == sorted(lasting + added)


def test_removed_storage_ends_its_folders_keeps_its_files_and_can_return(store):
    store.put("a.parquet", {"id": [1]})
    found = store.effect(call("remove_storage", "big"))
    assert (len(found.changes), found.versions, found.ids) == (1, 1, 0)
    assert store.lake.column("SELECT end_snapshot FROM pga_folder") == [3]
    assert "in/a.parquet" in store.place.files()
    add_storage(store.lake, "big", store.place)
    store.call("add_folder", "inbox", "big", "in")
    store.create("t", "id bigint")
    store.call("add_files", "t", "inbox/")
    store.call("remove_folder", "inbox")
    assert store.lake.rows("TABLE t") == [(1,)]
    assert "in/a.parquet" in store.place.files()


def test_schema_is_created_or_adopted_and_dropped(store):
    store.lake.execute("CREATE SCHEMA old")
    for name in ("old", "NEW"):
        store.call("add_schema", name)
    live = "SELECT schema_name FROM pga_schema WHERE end_snapshot IS NULL ORDER BY schema_id"
    assert store.lake.column(live) == ["main", "old", "new"]
    assert store.effect("CREATE TABLE new.t ()").changes == ['created_table:"new"."t"']
    store.call("remove_schema", "old")
    assert store.lake.value("SELECT to_regnamespace('old')") is None
    assert store.effect(call("add_schema", "old")).ids == 1


def test_names_are_identifiers_and_tables_default_to_main(store):
    odd = '"a ""b"".c"'
    store.heap.execute('CREATE TABLE shape ("Id" int); INSERT INTO shape VALUES (1)')
    store.lake.execute("SET search_path = lake, heap; CREATE TABLE sales (decoy int)")
    store.call("add_table", "SALES", "big", "shape")
    made = store.effect(call("add_table", f"lake.{odd}", "big", "shape")).changes
    assert made[0] == f'created_table:"lake".{odd}'
    store.call("rename_column", "Sales", '"Id"', "KEY")
    store.call("rename_table", f"lake.{odd}", '"Plain"')
    for table, column in [("main.sales", "key"), ("lake.sales", "decoy"), ('lake."Plain"', "Id")]:
        answer = store.lake.execute(f"TABLE {table}")
        assert ([each.name for each in answer.columns], answer.rows) == ([column], [])


def test_table_moves_to_a_name_that_is_taken_only_in_its_old_schema(module_store):
    module_store.lake.execute("CREATE TABLE old AS SELECT 1; CREATE TABLE new AS SELECT 2")
    module_store.call("rename_table", "old", "lake.new")
    assert module_store.lake.rows("SELECT * FROM lake.new, main.new") == [(1, 2)]


def test_forced_init_goes_back_to_snapshot_zero(store):
    store.create("t", "id int")
    store.copy("t", "SELECT 1")
    store.fails("2BP01", "init", True)
    store.call("remove_table", "t")
    store.call("init", True)
    assert store.lake.column("SELECT snapshot_id FROM pga_snapshot") == [0]
    assert store.lake.column("SELECT storage_name FROM pga_storage") == ["default"]
    assert proxies(store) == ["h_main_00001", "s_default_00001"]
    assert_fails(store.lake, call("add_table", "t", "big", "heap.t"), "42704")
    assert store.effect("CREATE TABLE t AS SELECT generate_series(1, 2000) AS id") == Effect(
        ['created_table:"main"."t"', "altered_table:2", "inserted_into_table:2"], 1, 2, 1
    )
    assert store.lake.value("SELECT sum(id) FROM t") == 2001000


def test_no_drop_reaches_the_extension_through_the_row_type_of_a_proxy(store):
    def use(proxy):
        store.lake.execute(
            f"""CREATE SCHEMA users;
                CREATE TABLE users.t (a metastore.{proxy}, b metastore.{proxy}[]) USING heap;
                CREATE DOMAIN users.alias AS metastore.{proxy};
                CREATE FUNCTION users.f(metastore.{proxy}) RETURNS int RETURN 1;
                CREATE VIEW users.v AS SELECT p FROM metastore.{proxy} p"""
        )

    store.create("t", "id int")
    # The first proxies are made with the extension, and belong to it in another way.
    for proxy, removal in [
        ("t_t_00001", "DROP TABLE t CASCADE"),
        ("f_inbox_00001", call("remove_folder", "inbox")),
        ("h_main_00001", call("init", True)),
    ]:
        use(proxy)
        for target in ("TABLE metastore.{}", "TYPE metastore.{}", "TYPE metastore.{}[]"):
            assert_fails(store.lake, f"DROP {target.format(proxy)} CASCADE", "2BP01")
        store.lake.execute("DROP SCHEMA users CASCADE")
        assert proxy in proxies(store)
        use(proxy)
        store.lake.execute(removal)
        store.lake.execute("DROP SCHEMA users CASCADE")
        assert store.call("pgpro_build"), removal
