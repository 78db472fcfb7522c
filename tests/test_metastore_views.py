"""The view from create_view follows its table, and leaves the decisions to the table's grants."""

import pytest

from tests.support.metastore import NO_EFFECT, acting_as, call, notices
from tests.support.twin import assert_fails


@pytest.fixture(autouse=True)
def view(store):
    store.create("t", "id int, item text")
    store.copy("t", "VALUES (1, 'pen'), (2, 'ink')")
    store.call("create_view", "t", "public")


def check_view(store, name="t"):
    """Asserts that the view, and the command in view_sql, give what the table gives."""
    expected = store.lake.execute(f"TABLE main.{name} ORDER BY 1")
    assert store.lake.execute(f"TABLE public.{name} ORDER BY 1") == expected
    command = store.lake.value("SELECT view_sql FROM pga_table WHERE end_snapshot IS NULL")
    store.lake.execute(f"BEGIN; DROP VIEW public.{name} CASCADE; {command}")
    assert store.lake.execute(f"TABLE public.{name} ORDER BY 1") == expected
    store.lake.execute("ROLLBACK")


def exists(store, relation):
    return store.lake.value("SELECT to_regclass(%s) IS NOT NULL", relation)


def test_view_shows_new_rows_and_is_pushed_down(store):
    store.copy("t", "VALUES (3, NULL)")
    check_view(store)
    assert store.lake.explain("SELECT item, sum(id) FROM public.t GROUP BY 1").ran_in_engine
    assert store.lake.rows("SELECT begin_snapshot, was_evolution FROM pga_table") == [(3, False)]


def test_view_follows_the_functions(store):
    for function, *arguments in [
        ("add_column", "n", "int16"),
        ("rename_column", "item", '"An Item"'),
        ("change_column_type", "id", "int64"),
        ("delete_column", '"An Item"'),
    ]:
        store.call(function, "t", *arguments)
        check_view(store)
    assert store.lake.rows("SELECT begin_snapshot, was_evolution FROM pga_table") == [(3, True)]
    store.call("rename_table", "t", "u")
    check_view(store, "u")
    assert not exists(store, "public.t")


def test_view_follows_alter_table(store):
    for action in (
        "ADD n int DEFAULT 7",
        "RENAME item TO article",
        "ALTER id TYPE bigint",
        "DROP n",
    ):
        store.lake.execute(f"ALTER TABLE t {action}")
        check_view(store)


def test_views_on_the_view_survive_what_they_do_not_depend_on(store):
    store.lake.execute("CREATE VIEW public.report AS SELECT id FROM public.t")
    store.call("add_column", "t", "n", "int32")
    store.call("rename_column", "t", "item", "article")
    store.fails("2BP01", "delete_column", "t", "id")
    check_view(store)
    assert store.lake.column("TABLE public.report ORDER BY 1") == [1, 2]


def test_grants_and_policies_of_the_table_decide(store, role):
    store.call("delete_column", "t", "item")  # which makes the view anew
    with acting_as(store.lake, role):
        assert_fails(store.lake, "TABLE public.t", "42501")
    store.call("mgrant", "SELECT", "TABLE", "t", role)
    store.lake.execute(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 2)"
    )
    with acting_as(store.lake, role):
        assert store.lake.rows("TABLE public.t") == [(2,)]


def test_view_keeps_its_grants_and_comment_when_it_is_made_anew(store, role):
    kept = (
        "SELECT relacl::text, obj_description(oid) FROM pg_class WHERE oid = 'public.t'::regclass"
    )
    store.lake.execute(
        f"""REVOKE ALL ON public.t FROM PUBLIC; GRANT SELECT ON public.t TO {role};
            COMMENT ON VIEW public.t IS 'mine'"""
    )
    before = store.lake.rows(kept)
    store.call("change_column_type", "t", "id", "int64")
    store.call("delete_column", "t", "item")
    assert store.lake.rows(kept) == before


def test_filter_added_to_the_view_is_not_lost_silently(store):
    store.lake.execute("CREATE OR REPLACE VIEW public.t AS SELECT * FROM main.t WHERE id = 1")
    store.lake.attempt(call("change_column_type", "t", "id", "int64"))
    assert store.lake.rows("TABLE public.t") == [(1, "pen")]


def test_replacing_and_the_default_schema(store):
    assert store.effect(call("create_view", "t", "public", True)).versions == 1
    check_view(store)
    with notices(store.lake) as said:
        assert store.effect(call("create_view", "t")) == NO_EFFECT
    assert [severity for severity, _ in said] == ["NOTICE"]
    store.create("empty", "id int")
    store.lake.execute("SET search_path = lake")
    assert store.effect(call("create_view", "empty")).changes == ['created_view:"lake"."empty"']
    assert store.lake.rows("TABLE lake.empty") == []


def test_dropped_view_is_forgotten(store):
    assert store.effect("DROP VIEW public.t").changes == ["dropped_view:4"]
    assert store.lake.value("SELECT view_sql FROM pga_table WHERE end_snapshot IS NULL") is None
    store.lake.execute("CREATE VIEW public.t AS SELECT 'mine' AS word")
    store.call("add_column", "t", "n", "int32")
    store.call("remove_table", "t", False)
    assert store.lake.rows("TABLE public.t") == [("mine",)]


def test_force_drops_the_view(store):
    store.fails("2BP01", "remove_table", "t", False, False)
    store.call("remove_table", "t")
    assert not exists(store, "public.t")
    for table in ("pga_table", "pga_column", "pga_data_file"):
        ends = store.lake.column(f"SELECT DISTINCT end_snapshot FROM {table}")
        assert ends == [store.newest_snapshot()]


@pytest.mark.parametrize("force", [True, False])
def test_cascade_drops_the_views_on_the_view(store, force):
    store.lake.execute("CREATE VIEW public.report AS TABLE public.t")
    store.fails("2BP01", "remove_table", "t", force, False)
    store.call("remove_table", "t", force, True)
    assert not any(exists(store, name) for name in ("main.t", "public.t", "public.report"))
