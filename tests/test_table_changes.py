"""metastore.table_changes gives the rows that each transaction inserted and deleted."""

import pytest

from tests.support.history import (
    INVALID_PARAMETER,
    WRONG_OBJECT_TYPE,
    History,
    table_changes,
    time_of,
)
from tests.support.maintenance import insert
from tests.support.twin import assert_fails


@pytest.fixture
def history(twin):
    history = History(twin, "id int, n int")
    history.loaded = history.commit(insert(1, 3))
    return history


def changes(history, since, until):
    query = f"SELECT snapshot_id, change_type, (c.row).* FROM {table_changes(since, until)} c"
    return history.lake.rows(f"{query} ORDER BY 1, 2, 3")


@pytest.mark.usefixtures("any_layout")
def test_inserts_updates_and_deletes(history):
    updated = history.commit("UPDATE t SET n = NULL WHERE id = 2")
    mixed = history.commit("DELETE FROM t WHERE id = 1", insert(4, 4), insert(4, 4))
    expected = [
        *((history.loaded, "insert", id_, id_) for id_ in (1, 2, 3)),
        (updated, "delete", 2, 2),
        (updated, "insert", 2, None),
        (mixed, "delete", 1, 1),
        (mixed, "insert", 4, 4),
        (mixed, "insert", 4, 4),
    ]
    assert changes(history, history.created, mixed) == expected
    assert changes(history, history.loaded, updated) == expected[3:5]
    assert changes(history, mixed, mixed) == []
    times = (time_of(history.lake, each) for each in (history.loaded, mixed))
    assert changes(history, *times) == expected[3:]

    # The rows move to other files, and the deleted ones are left behind.
    history.maintain("flush")
    compacted = history.maintain("compact")
    assert changes(history, history.created, compacted) == expected
    assert changes(history, mixed, compacted) == []


def test_rows_that_no_other_transaction_saw_are_left_out(history):
    last = history.commit(
        insert(4, 5),
        "DELETE FROM t WHERE id = 4",
        "UPDATE t SET n = 0 WHERE id = 5",
        "SAVEPOINT s; DELETE FROM t; ROLLBACK TO s",
    )
    assert changes(history, history.loaded, last) == [(last, "insert", 5, 0)]


def test_truncate_and_rewrite_show_every_live_row(history):
    thinned = history.commit("DELETE FROM t WHERE id > 1")
    rewritten = history.alter("ALTER n TYPE text")
    truncated = history.commit("TRUNCATE t")
    assert changes(history, thinned, truncated) == [
        (rewritten, "delete", 1, "1"),
        (rewritten, "insert", 1, "1"),
        (truncated, "delete", 1, "1"),
    ]


def test_other_tables_are_left_out_and_the_snapshot_is_the_last_of_the_run(history):
    last = history.commit(insert(4, 4), "CREATE TABLE u AS TABLE t")
    later = history.commit("DELETE FROM u")
    assert changes(history, history.loaded, later) == [(last, "insert", 4, 4)]


def test_bad_arguments_are_refused(history):
    created, loaded = history.created, history.loaded
    for points in (
        (loaded, created),
        (created - 1, loaded),
        (created, loaded + 1),
        ("NULL::bigint", loaded),
    ):
        assert_fails(history.lake, f"SELECT * FROM {table_changes(*points)}", INVALID_PARAMETER)
    of_heap = table_changes(created, loaded, "heap.t")
    assert_fails(history.lake, f"SELECT * FROM {of_heap}", WRONG_OBJECT_TYPE)
