"""Names are taken exactly as given: never folded, parsed or pasted into SQL."""

import json

import pytest

from tests.timeseries.helpers import ago, identifier, past_chunks, tier
from tools.client import quote

AWKWARD = ["Mixed Case", "select", "a\"b'c\\d", "a.b; --", "%s %I $1 $$", "é" * 31]


@pytest.mark.parametrize("name", AWKWARD)
def test_life_of_a_table_whose_schema_and_time_column_share_its_name(db, name):
    word, text = identifier(name), quote(name)
    table, host = f"{word}.{word}", f"{name[:20]}!"
    batch = json.dumps([{name: "2024-03-02", host: "b"}])
    db.execute(
        f"""CREATE SCHEMA {word};
            CREATE TABLE {table} ({word} timestamptz, {identifier(host)} text);
            INSERT INTO {table} VALUES ('2024-03-01', 'a');
            SELECT lakets.create_chronotable({text}, {text}, '1 day', {text}, false,
                                             {quote(host)}, 2);
            SELECT lakets.ingest_batch({text}, {quote(batch)}, {text});
            SELECT lakets.set_chunk_interval({text}, '12 hours', {text});
            SELECT lakets.run_maintenance({text}, {text})"""
    )
    chunks = past_chunks(db, name, schema=name)
    tier(db, *chunks)
    assert [db.execute(f"TABLE {chunk}").rows for chunk in chunks] == [
        [("2024-03-01 00:00:00+00", "a")],
        [("2024-03-02 00:00:00+00", "b")],
    ]
    assert db.column("SELECT column_name FROM lakets.cardinality_stats(%s, %s)", name, name) == [
        host
    ]
    silent = "SELECT dead_key FROM lakets.alert_deadman('a', %s, %s, '1 day', %s) ORDER BY 1"
    assert db.column(silent, name, host, name) == ["a", "b"]
    assert db.value(f"SELECT lakets.drop_chunks({text}, {ago('2024-03-02 00:00')}, {text})") == 1
    db.execute(f"SELECT lakets.drop_chronotable({text}, {text}); DROP SCHEMA {word}")


def test_long_names_that_differ_at_the_end_get_their_own_chunks(db):
    names = ["x" * 62 + last for last in "ab"]
    for name in names:
        db.execute(
            f"""CREATE TABLE {name} AS SELECT timestamptz '2024-03-01' AS at, '{name}' AS owner;
                SELECT lakets.create_chronotable('{name}', 'at', '1 day')"""
        )
    for name in names:
        (chunk,) = past_chunks(db, name)
        assert len(chunk.removeprefix("public.")) <= 63
        assert db.column(f"SELECT owner FROM {chunk}") == [name]


def test_chunks_within_one_second_get_their_own_names(db):
    db.execute(
        """CREATE TABLE t (at timestamptz);
           INSERT INTO t VALUES ('2024-03-01 00:00:00.1'), ('2024-03-01 00:00:00.6');
           SELECT lakets.create_chronotable('t', 'at', '0.5 seconds')"""
    )
    assert [db.value(f"SELECT count(*) FROM {chunk}") for chunk in past_chunks(db)] == [1, 1]


def test_search_path_does_not_choose_the_table(db):
    db.execute(
        """CREATE TABLE t (at timestamptz); CREATE TABLE heap.t (at timestamptz);
           CREATE TEMP TABLE t (at timestamptz); SET search_path = heap;
           SELECT lakets.create_chronotable('t', 'at')"""
    )
    assert db.column(
        """SELECT relnamespace::regnamespace::text FROM pg_class
           WHERE relname = 't' AND relkind = 'p'"""
    ) == ["public"]


def test_metric_table_with_awkward_columns(db):
    db.rows("SELECT lakets.create_metric_table('A b', %s, %s)", AWKWARD[:3], AWKWARD[3:])
    assert [column.name for column in db.execute('TABLE "A b"').columns] == ["time", *AWKWARD]
