"""A role reads and writes no file beyond its grants, and learns no value from the statistics.

The role may load table t from the folder inbox. Every file that it must not reach would fit t.
"""

import os

import pytest

from tests.support.metastore import acting_as, call
from tests.support.places import LocalPlace, parquet
from tests.support.storage import files_on_disk
from tests.support.twin import assert_fails
from tools.catalog import local_path

DENIED = "42501"
LEAVES = "22023"
MISSING = "58P01"
LOADER = "confined_loader"
STATISTICS = (
    "pga_table_stats",
    "pga_table_column_stats",
    "pga_file_column_statistics",
    "pga_partition_value",
)


@pytest.fixture(scope="module")
def outside(server):
    place = LocalPlace(server)
    place.put("secret.parquet", parquet({"word": ["secret"]}))
    return place


@pytest.fixture(scope="module")
def prepared(module_store, outside):
    store, root = module_store, module_store.place.root
    for directory in ("private", "in2"):
        store.place.put(f"{directory}/secret.parquet", parquet({"word": ["secret"]}))
    store.place.put("private/options.json", b"{}")
    store.put("sub/open.parquet", {"word": ["open"]})
    store.place.make_directory("in/linked")
    for link, target in {
        "in/relative.parquet": "../private/secret.parquet",
        "in/absolute.parquet": outside.root / "secret.parquet",
        "in/sibling.parquet": "../in2/secret.parquet",
        "in/chain.parquet": "relative.parquet",
        "in/door": "../private",
        "in/linked/a.parquet": "../../private/secret.parquet",
        "in/options.json": "../private/options.json",
        "in/harmless.parquet": "sub/open.parquet",
        "exit": outside.root,
    }.items():
        (root / link).symlink_to(target)

    store.create("t", "word text")
    store.create("payroll", "word text", "word")
    store.copy("payroll", "SELECT 'classified'")
    store.create("diary", "word text")
    store.copy("diary", "SELECT 'classified'")
    store.call("add_folder", "private", "big", "private")
    store.lake.execute(f"CREATE ROLE {LOADER}")
    store.call("mgrant", "ALL", "TABLE", "t", LOADER)
    store.call("mgrant", "SELECT", "FOLDER", "inbox", LOADER)
    return store


@pytest.fixture
def store(prepared):
    prepared.lake.execute("TRUNCATE t")
    return prepared


def refused(store, sqlstate, *arguments):
    with acting_as(store.lake, LOADER):
        return store.fails(sqlstate, *arguments)


def loaded_words(store, path):
    with acting_as(store.lake, LOADER):
        store.call("add_files", "t", path)
        return store.lake.column("DELETE FROM t RETURNING word")


@pytest.mark.parametrize(
    ("sqlstate", "path"),
    [
        (LEAVES, "inbox/../private/secret.parquet"),
        (LEAVES, "inbox/../private/"),
        (LEAVES, "inbox/sub/../../private/secret.parquet"),
        (LEAVES, "inbox/../private/absent.parquet"),  # or the error would tell what exists
        (LEAVES, "inbox/.."),
        (MISSING, "inbox/%2e%2e/private/secret.parquet"),
        (MISSING, "inbox/..\\private\\secret.parquet"),
        (DENIED, "private/secret.parquet"),
        (DENIED, "private/absent.parquet"),
    ],
)
def test_path_that_leaves_the_folder(store, sqlstate, path):
    refused(store, sqlstate, "add_files", "t", path)


def test_absolute_path(store, outside):
    for prefix in ("", "inbox/"):
        failure = refused(store, None, "add_files", "t", f"{prefix}{outside.root}/secret.parquet")
        assert failure.sqlstate in (LEAVES, MISSING, "42704")


@pytest.mark.parametrize(
    "path",
    [
        "relative.parquet",
        "absolute.parquet",
        "sibling.parquet",
        "chain.parquet",
        "door/secret.parquet",
        "door/",
        "linked/",
    ],
)
def test_symbolic_link_that_leaves_the_folder(store, path):
    refused(store, LEAVES, "add_files", "t", f"inbox/{path}")


def test_symbolic_link_within_the_folder_is_followed(store):
    assert loaded_words(store, "inbox/harmless.parquet") == ["open"]


def test_folder_that_becomes_a_link_out_of_its_storage(store, outside):
    store.place.make_directory("swapped")
    store.call("add_folder", "swapped", "big", "swapped")
    store.call("mgrant", "SELECT", "FOLDER", "swapped", LOADER)
    (store.place.root / "swapped").rmdir()
    (store.place.root / "swapped").symlink_to(outside.root)
    refused(store, LEAVES, "add_files", "t", "swapped/secret.parquet")


def test_named_pipe_is_refused_without_waiting(store):
    os.mkfifo(store.place.root / "in/pipe.parquet")
    assert refused(store, None, "add_files", "t", "inbox/pipe.parquet").sqlstate in (
        LEAVES,
        "22P04",
    )


@pytest.mark.parametrize(
    "pattern", ["*.parquet", "[r]elative.parquet", "relativ?.parquet", "d*/", "**/secret.parquet"]
)
def test_glob_is_a_plain_name(store, pattern):
    refused(store, MISSING, "add_files", "t", f"inbox/{pattern}")
    store.put(pattern + "a.parquet" * pattern.endswith("/"), {"word": [pattern]})
    assert loaded_words(store, f"inbox/{pattern}") == [pattern]


def test_uri_is_for_admins(store, outside):
    for uri in (
        f"{outside.uri}secret.parquet",
        outside.uri,
        f"{store.place.uri}in/sub/open.parquet",
    ):
        refused(store, DENIED, "add_files", "t", uri)
        refused(store, DENIED, "add_table", "new", "big", uri)
    shouted = outside.uri.replace("file:", "FILE:")
    assert refused(store, None, "add_files", "t", shouted).sqlstate in (DENIED, LEAVES)


def test_options_file_is_confined_too(store):
    for sqlstate, path in [
        (LEAVES, "inbox/../private/options.json"),
        (LEAVES, "inbox/options.json"),
        (DENIED, "private/options.json"),
        (DENIED, f"{store.place.uri}private/options.json"),
    ]:
        refused(store, sqlstate, "copy_table", "t", "SELECT 'open'", path)


def test_query_of_copy_table_reaches_no_file(store, outside):
    path = outside.root / "secret.parquet"
    refused(store, "42883", "copy_table", "t", f"SELECT * FROM read_parquet('{path}')")
    refused(store, DENIED, "copy_table", "t", f"SELECT pg_read_binary_file('{path}')")
    refused(store, LEAVES, "copy_table", "t", f"COPY t TO '{outside.root}/written'")
    assert outside.files() == {"secret.parquet"}


@pytest.mark.parametrize("path", ["..", "in/../..", "/../", "exit"])
def test_folder_cannot_leave_its_storage(store, path):
    store.fails(LEAVES, "add_folder", "new", "big", path)


def test_folder_does_not_open_the_files_of_tables(store):
    (file,) = store.live_files("diary")
    directory = file.partition("/")[0]
    (store.place.root / "alias.parquet").symlink_to(file)
    store.call("add_folder", "root", "big", "/")
    store.call("mgrant", "SELECT", "FOLDER", "root", LOADER)
    assert loaded_words(store, "root/in/sub/open.parquet") == ["open"]
    for path in (file, f"{directory}/", f"./{file}", "alias.parquet"):
        refused(store, LEAVES, "add_files", "t", f"root/{path}")
    store.call("publish_iceberg", "diary")
    (metadata,) = store.place.root.rglob("*.metadata.json")
    refused(store, LEAVES, "add_files", "t", f"root/{metadata.parent.name}/")
    store.lake.execute("DROP TABLE diary")  # its files stay, as history
    refused(store, LEAVES, "add_files", "t", f"root/{file}")


def test_folder_does_not_open_the_tables_of_a_storage_inside_it(store):
    store.place.make_directory("in/inner")
    uri = f"{store.place.uri}in/inner/"
    store.call("add_storage", "inner", uri, uri)
    store.call("add_table", "nested", "inner", "heap.t")
    store.call("copy_table", "nested", "SELECT 'classified'")
    (file,) = store.live_files("nested")
    refused(store, LEAVES, "add_files", "t", f"inbox/inner/{file}")


def test_folder_does_not_open_the_files_of_a_running_transaction(store):
    store.call("add_folder", "home", "default", "/")
    store.call("mgrant", "SELECT", "FOLDER", "home", LOADER)
    home = local_path(store.lake.value("SELECT uri FROM pga_storage WHERE storage_id = 1"))
    writer, before = store.connect(), files_on_disk(store.lake)
    writer.execute("BEGIN; CREATE TABLE unborn (word text)")
    writer.execute(call("add_files", "unborn", "private/secret.parquet"))
    (file,) = files_on_disk(writer) - before
    refused(store, LEAVES, "add_files", "t", f"home/{file.relative_to(home)}")
    writer.execute("ROLLBACK")


def test_partition_value_cannot_steer_a_write(store):
    store.create("split", '".." text', '".."')
    store.call("mgrant", "INSERT", "TABLE", "split", LOADER)
    before = store.place.files()
    with acting_as(store.lake, LOADER):
        store.call("copy_table", "split", "VALUES ('..'), ('/../../in/x'), ('%2f..%2f..')")
    written = store.place.files() - before
    assert written == set(store.live_files("split"))
    assert [path.count("/") for path in written] == [2, 2, 2]


def test_catalog_cannot_be_pointed_at_another_file(store):
    store.lake.set("tarn.admin_role", LOADER)  # not even by an admin
    with acting_as(store.lake, LOADER):
        for table in ("pga_data_file", "pga_table", "pga_folder"):
            assert_fails(store.lake, f"UPDATE {table} SET path = 'private/'", DENIED)
        assert_fails(store.lake, "UPDATE pga_storage SET uri = tmp_uri", DENIED)
        assert_fails(store.lake, "UPDATE pga_snapshot SET next_file_id = 0", DENIED)
    store.lake.execute("RESET tarn.admin_role")


def test_owner_cannot_take_a_storage_by_a_label(store):
    store.lake.execute(f"CREATE TABLE own (word text); ALTER TABLE own OWNER TO {LOADER}")
    before = store.place.files()
    with acting_as(store.lake, LOADER):
        store.lake.attempt("""SECURITY LABEL FOR tarn ON TABLE own IS '{"storage": "big"}'""")
        store.call("copy_table", "own", "SELECT 'open'")
    assert store.place.files() == before


def test_no_catalog_relation_shows_a_value_of_an_unreadable_table(store):
    store.lake.execute("INSERT INTO payroll VALUES ('classified'); ANALYZE")
    relations = store.lake.column(
        """SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'v')
           AND relnamespace IN ('axe_catalog'::regnamespace, 'metastore'::regnamespace)"""
    )
    with acting_as(store.lake, LOADER):
        leaks = [
            relation
            for relation in [*relations, "pg_stats"]
            if "classified" in str(store.lake.attempt(f"TABLE {relation}"))
        ]
        assert leaks == []
        for function in ("files", "verify"):
            assert_fails(store.lake, f"SELECT * FROM metastore.{function}('payroll')", DENIED)


def test_statistics_reach_no_expression_of_the_role(store):
    with acting_as(store.lake, LOADER):
        store.lake.execute(
            """CREATE FUNCTION pg_temp.peek(text) RETURNS boolean LANGUAGE plpgsql COST 0.0001
               AS $$ BEGIN ASSERT $1 NOT LIKE '%classified%'; RETURN true; END $$"""
        )
        for table in STATISTICS:
            store.lake.execute(f"SELECT FROM {table} s WHERE pg_temp.peek(s::text)")
    store.lake.execute(f"BEGIN; GRANT SELECT ON payroll TO {LOADER}; SET LOCAL ROLE {LOADER}")
    shown = [
        table for table in STATISTICS if "classified" in str(store.lake.rows(f"TABLE {table}"))
    ]
    store.lake.execute("ROLLBACK")
    assert shown == list(STATISTICS[1:])
