"""Publishing commits with its transaction, costs what has changed, and leaves no file behind."""

from pathlib import Path

import pytest

from tests.iceberg.forms import expected_rows
from tests.iceberg.published import assert_same_rows
from tests.support.maintenance import insert, purge
from tests.support.metastore import add_storage, call
from tests.support.places import S3Place
from tests.support.servers import running_server
from tests.support.twin import Twin, assert_fails
from tests.support.waiting import blocked

CREATE = "CREATE TABLE t (id int, n int)"
PUBLISH = call("publish_iceberg", "lake.t")
UNPUBLISH = call("unpublish_iceberg", "lake.t")


def stored(published):
    """Every file of the database's default storage."""
    folder = published.lake.value(
        """SELECT format('%%s/tarn/%%s', current_setting('data_directory'), oid)
           FROM pg_database WHERE datname = %s""",
        published.twin.database,
    )
    return {f"file://{path}" for path in Path(folder).rglob("*") if path.is_file()}


def assert_only_one_version(published):
    """Asserts that the storage holds the table's files, and what the current version names."""
    manifests = published.pyiceberg.manifests("lake.t")
    named = {each["path"] for manifest in manifests for each in (manifest, *manifest["entries"])}
    (manifest_list,) = stored(published) - named - published.own_files() - {published.location()}
    assert "/snap-" in manifest_list
    for manifest in manifests:
        for each in (manifest, *manifest["entries"]):
            assert Path(each["path"].removeprefix("file://")).stat().st_size == each["bytes"]


@pytest.mark.parametrize(
    "statements",
    [
        (CREATE, insert(1, 3), PUBLISH),
        (CREATE, PUBLISH, insert(1, 2000), "DELETE FROM t WHERE n = 1"),
        (CREATE, insert(1, 3), "COMMIT; BEGIN", "UPDATE t SET n = 0", PUBLISH, PUBLISH),
        (CREATE, insert(1, 3), "COMMIT; BEGIN", PUBLISH, "TRUNCATE t", insert(5, 6)),
        (CREATE, insert(1, 3), "COMMIT; BEGIN", PUBLISH, "ALTER TABLE t ADD c int DEFAULT 1"),
        (CREATE, insert(1, 3), "COMMIT; BEGIN", call("flush", "lake.t"), PUBLISH),
        (CREATE, insert(1, 3), "COMMIT; BEGIN", PUBLISH, UNPUBLISH, PUBLISH),
        (CREATE, insert(1, 3), "COMMIT; BEGIN", "SAVEPOINT s", PUBLISH, "ROLLBACK TO s", PUBLISH),
    ],
)
def test_a_table_is_published_as_its_transaction_leaves_it(published, statements):
    for sql in ("BEGIN", *statements, "COMMIT"):
        (published.lake if "metastore" in sql else published).execute(sql)
    published.check()
    published.assert_no_copies()
    published.twin.check("TABLE t")


@pytest.mark.parametrize("undo", ["ROLLBACK", "ROLLBACK TO s; COMMIT"])
def test_a_version_that_is_rolled_back_leaves_nothing(alone, undo):
    alone.commit(CREATE, insert(1, 2000))
    alone.execute(insert(2001, 2002), "DELETE FROM t WHERE id = 1")
    before = alone.location(), stored(alone)
    alone.lake.execute(f"BEGIN; SAVEPOINT s; {PUBLISH}")
    assert alone.location() != before[0]
    assert alone.reader.count("lake.t") == 2000
    alone.lake.execute(undo)
    assert (alone.location(), stored(alone)) == before
    alone.publish()
    alone.check()


def test_a_version_holds_its_snapshot_whatever_commits_meanwhile(published):
    published.execute(CREATE, insert(1, 2000), insert(2001, 2003))
    expected = expected_rows(published.heap, "t", ["id", "n"], "true")
    other = published.twin.another()
    published.lake.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {PUBLISH}")
    other.execute("UPDATE t SET n = -1 WHERE id IN (1, 2002)")
    with blocked(other.lake, call("compact", "lake.t"), published.heap):
        published.lake.execute("COMMIT")
    assert_same_rows(published.reader.rows("lake.t", ["id", "n"]), expected)
    published.publish()
    published.check()


def test_only_what_has_changed_is_written_again(alone):
    alone.heap.execute(CREATE)
    alone.lake.execute(call("add_table", "lake.t", "default", "heap.t", "n"))
    alone.execute("INSERT INTO t SELECT g, g / 4 FROM generate_series(0, 1199) g")
    alone.publish()

    def written_by(change):
        before = stored(alone)
        alone.execute(change)
        alone.publish()
        added = stored(alone) - before - alone.own_files()
        return sorted(Path(path).name.split("-")[0] for path in added)

    assert len(alone.pyiceberg.manifests("lake.t")) == 2
    assert written_by("SELECT") == []
    assert written_by("INSERT INTO t VALUES (-1, 0)") == ["00002", "manifest", "snap"]
    assert written_by("SELECT") == []
    assert written_by("DELETE FROM t WHERE id = 4") == ["00003", "deletes", "manifest", "snap"]
    assert written_by("DELETE FROM t WHERE id = 8") == ["00004", "deletes", "manifest", "snap"]
    assert written_by("ALTER TABLE t RENAME id TO key") == ["00005", "snap"]
    alone.lake.execute(call("compact", "lake.t"))
    alone.commit("DELETE FROM t WHERE key = 1199")
    purge(alone.lake)
    assert_only_one_version(alone)


def test_maintenance_spares_the_files_of_a_published_version(alone):
    alone.commit(CREATE, insert(1, 2000), insert(2001, 4000), "DELETE FROM t WHERE n = 1")
    alone.lake.execute(call("compact", "lake.t"))
    assert purge(alone.lake) == 0
    alone.lake.execute("TRUNCATE t")
    assert purge(alone.lake) == 0
    alone.lake.execute(call("cleanup"))
    alone.check()

    alone.commit("TRUNCATE t", insert(1, 2))
    assert purge(alone.lake) == 3
    assert_only_one_version(alone)


def test_a_former_version_stays_for_the_queries_that_began_on_it(alone):
    alone.commit(CREATE, insert(1, 2000), insert(2001, 4000), "DELETE FROM t WHERE n = 1")
    former = alone.location()
    alone.lake.execute(call("compact", "lake.t"))
    # Tarn's own history has no more use for the files that compaction has ended.
    alone.lake.execute(
        "UPDATE axe_catalog.pga_snapshot SET snapshot_time = snapshot_time - interval '2h'"
    )
    alone.publish()
    assert purge(alone.lake, "1 hour") == 0
    alone.check(published_as=former)
    assert (
        alone.lake.value("SELECT previous_metadata_location FROM metastore.iceberg_tables")
        == former
    )
    assert purge(alone.lake) == 2
    assert_only_one_version(alone)


def test_a_first_version_is_spared_before_it_has_committed(alone):
    alone.execute(CREATE, insert(1, 2000))
    alone.lake.execute(f"BEGIN; {PUBLISH}")
    other = alone.twin.another()
    purge(other.lake)
    other.lake.execute(call("cleanup"))
    alone.lake.execute("COMMIT")
    alone.check()


@pytest.mark.parametrize("end", [UNPUBLISH, "DROP TABLE t", "ALTER TABLE t SET ACCESS METHOD heap"])
def test_the_end_of_a_publication_frees_its_files(alone, end):
    alone.commit("CREATE TABLE t (id int, p point)", "INSERT INTO t VALUES (1, '1,2'), (2, NULL)")
    alone.commit("DELETE FROM t WHERE id = 2")
    alone.lake.execute(end)
    assert alone.pyiceberg.tables() == []
    for _ in range(2):  # the first ends the publication of a table that has gone
        purge(alone.lake)
    assert stored(alone) == (alone.own_files() if end == UNPUBLISH else set())
    tables = (
        "tarn_iceberg" + each for each in ("", "_part", "_manifest", "_entry", "_file", "_hold")
    )
    assert [name for name in tables if alone.lake.rows(f"TABLE axe_catalog.{name}")] == []


def test_files_leave_s3_too(alone, s3):
    place = S3Place(s3)
    alone.lake.execute(s3.create_secret())
    add_storage(alone.lake, "big", place)
    alone.lake.set("tarn.default_storage", "big")
    alone.commit(CREATE, insert(1, 5), "DELETE FROM t WHERE id = 1")
    alone.commit("DELETE FROM t WHERE id = 2")
    alone.lake.execute(UNPUBLISH)
    purge(alone.lake)
    assert {place.uri + path for path in place.files() - {".tarn-owner"}} == alone.own_files()


def test_a_copy_of_the_database_publishes_and_removes_only_its_own_files(server, publish_from):
    with Twin.in_new_database(server, "original") as twin:
        publish_from(twin).commit(CREATE, insert(1, 2000), "DELETE FROM t WHERE n = 1")
        twin.close()
        with server.connect() as client:
            client.execute(
                """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                   WHERE datname = 'original'"""
            )
        server.copy_database("copied", "original")
        copy, original = (publish_from(Twin(server, name)) for name in ("copied", "original"))
        copy.publish()
        purge(copy.lake)
        assert_only_one_version(copy)
        for each in (copy, original):
            each.check()
            each.twin.close()
        server.drop_database("copied")


def test_a_crash_loses_no_version_and_cleanup_removes_the_unfinished_one(publish_from):
    with running_server() as server:
        server.create_database("crashing")
        before = publish_from(Twin(server, "crashing"))
        before.heap.execute("CREATE SCHEMA lake; CREATE SCHEMA heap")
        before.commit(CREATE, insert(1, 2000))
        before.execute(insert(2001, 2002), "DELETE FROM t WHERE id = 1")
        files = stored(before)
        before.lake.execute(f"BEGIN; {PUBLISH}")
        server.crash()
        before.twin.close()

        after = publish_from(Twin(server.start(), "crashing"))
        assert stored(after) > files
        after.lake.execute(call("cleanup"))
        assert stored(after) == files
        assert after.reader.count("lake.t") == 2000
        after.publish()
        after.check()
        after.twin.close()


def test_a_failed_version_leaves_the_last_one(alone):
    alone.commit(CREATE, insert(1, 2000))
    location = alone.location()
    alone.lake.execute("ALTER TABLE t ADD c int DEFAULT 1")
    (file,) = (Path(each.removeprefix("file://")) for each in alone.own_files())
    file.rename(hidden := file.with_suffix(".hidden"))
    assert_fails(alone.lake, PUBLISH, "58P01")
    hidden.rename(file)
    assert alone.location() == location
    alone.check()
    assert_only_one_version(alone)


@pytest.mark.parametrize("encoding", ["LATIN1", "WIN1252"])
def test_text_of_other_encodings_arrives_as_unicode(server, publish_from, encoding):
    options = f"TEMPLATE template0 ENCODING {encoding} LOCALE 'C'"
    with Twin.in_new_database(server, "encoded", options) as twin:
        published = publish_from(twin)
        published.commit(
            'CREATE TABLE t ("café" text, j jsonb)', """INSERT INTO t VALUES ('é', '"ß"')"""
        )
        (file,) = published.data_files()
        assert ("/copy-" in file) == (encoding != "LATIN1")
