"""Seeded mutations for the parsers that need a server. Each input works or is refused clearly."""

import datetime
import decimal
import random

import pytest

from tests.support.metastore import call
from tests.support.places import parquet
from tests.support.seeds import seeds
from tools.client import Failure, quote

COLUMNS = {
    "id": [1, 2, None],
    "name": ["a", "é", None],
    "price": [decimal.Decimal("1.50"), None, decimal.Decimal("-2.25")],
    "at": [datetime.datetime(2024, 3, 4), None, None],
    "ratios": [[0.5], [], None],
    "point": [{"x": 1}, {"x": None}, None],
}
# A statement, and a text that it takes.
TEXTS = [
    ("SECURITY LABEL FOR tarn ON TABLE t IS {}", '{"storage": "big"}'),
    ("SECURITY LABEL FOR tarn ON COLUMN t.a IS {}", '{"sort_key": 0}'),
    ("SELECT metastore.set_sort_key('t', {})", 'b, "a"'),
    ("SELECT metastore.add_table({}, 'big', 'heap.t')", 'main."Another one"'),
    ("SELECT metastore.add_column('t', 'c', {})", "decimal(10, 2)"),
    ("SELECT metastore.expire_snapshot({})", "[0, 1]"),
    ("SELECT lakets.time_bucket(interval '1 day', now(), {})", "2024-03-04 09:05+01"),
    (
        "SELECT metastore.copy_table('t', 'SELECT 1, 2 WHERE false', {})",
        '{"compression": "zstd", "compression_level": 3, "row_group_size": 4096}',
    ),
]


def mutations(text, generator):
    for _ in range(20):
        place = generator.randrange(1, len(text))  # or the options would be a path
        piece = generator.choice([*'"\\{}[],.:-0 é%', "", "9" * 20, "\\u0000", "x" * 70])
        yield text[:place] + piece + text[place + generator.randrange(3) :]


def is_taken(client, sql):
    """A crash raises, since it breaks the connection."""
    outcome = client.attempt(f"BEGIN; {sql}")
    client.execute("ROLLBACK")
    assert not isinstance(outcome, Failure) or not outcome.sqlstate.startswith("XX"), (sql, outcome)
    return not isinstance(outcome, Failure)


@pytest.mark.parametrize("seed", seeds("1"))
def test_names_labels_and_options(store, seed):
    generator = random.Random(seed)
    store.create("t", "a int, b int")
    for sql, text in TEXTS:
        assert is_taken(store.lake, sql.format(quote(text))), sql
        taken = [is_taken(store.lake, sql.format(quote(t))) for t in mutations(text, generator)]
        assert not all(taken), sql


@pytest.mark.parametrize("seed", seeds("1"))
def test_formats_of_to_char(twin, seed):
    text = 'YYYY-MM-DD"T"HH24:MI Q FMDay'
    sql = "SELECT to_char(at, {}), count(*) FROM t GROUP BY 1"
    twin.execute("CREATE TABLE t AS SELECT timestamp '2024-03-04 19:05' AS at")
    twin.check_pushed(sql.format(quote(text)))
    for changed in mutations(text, random.Random(seed)):
        twin.check(sql.format(quote(changed)))


@pytest.mark.parametrize("seed", seeds("1"))
def test_footers_and_pages_of_outside_files(store, seed):
    """Such a file has no checksum, so its values can change. But what is taken can be read."""
    generator = random.Random(seed)
    content = parquet(COLUMNS, compression="none", store_schema=False)
    create = call("add_table", "t", "big", f"{store.place.uri}in/a.parquet")
    load = f"{create}; {call('add_files', 't', 'inbox/a.parquet')}"
    taken = []
    for _ in range(25):
        changed = bytearray(content)
        changed[generator.randrange(len(content))] ^= 1 << generator.randrange(8)
        store.place.put("in/a.parquet", bytes(changed))
        taken.append(is_taken(store.lake, load))
        assert not taken[-1] or is_taken(store.lake, f"{load}; TABLE t")
    assert set(taken) == {True, False}
