"""An endless mix of statements for one connection, whose memory must not grow with them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from tools.client import Answer, Client

ROWS = 2000

SET_UP = f"""
    CREATE TABLE facts (id int PRIMARY KEY, kind int, note text, amount numeric) USING lake;
    INSERT INTO facts SELECT g, g % 10, md5(g::text), g FROM generate_series(1, {ROWS}) g;
    CREATE TABLE odd USING lake AS SELECT 'NaN'::numeric(9, 2) AS amount;
    CREATE TABLE kinds USING heap AS SELECT generate_series(0, 9) AS kind;
    CREATE TABLE changing (id int, note text) USING lake;
    PREPARE up_to (int) AS SELECT count(note) FROM facts WHERE id <= $1"""


@dataclass(frozen=True)
class Footprint:
    private_bytes: int
    context_bytes: int  # PostgreSQL's part of those
    descriptors: int


def _round(number: int) -> list[tuple[str, object]]:
    """Statements, each with its first value, its tag or its SQLSTATE. Most texts never recur."""
    n = number % ROWS + 1
    some = f"id <= {n} AND kind > -{number + 1}"
    to_file = number % 10 == 0
    return [
        (f"SELECT count(note) FROM facts WHERE {some}", n),
        (f"SELECT max(id) FROM facts JOIN kinds USING (kind) WHERE {some}", n),
        (f"SELECT id FROM facts WHERE {some} AND note ~ '^[0-9a-f]+$' ORDER BY 1 DESC LIMIT 1", n),
        ("SELECT sum(amount) FROM facts", ROWS * (ROWS + 1) // 2),
        (f"SELECT id FROM facts WHERE id = {n}", n),
        (f"SELECT count(*) FROM facts WHERE {some} AND sin(id) < 2", n),  # not pushed
        (f"SELECT sum(amount + {number}) FROM odd", "NaN"),  # falls back
        (f"EXECUTE up_to({n})", n),
        (f"SELECT sum(1 / (id - {n})) FROM facts", "22012"),
        (f"INSERT INTO facts VALUES ({n})", "23505"),
        (f"SELECT missing_{number} FROM facts", "42703"),
        (f"SET tarn.inline_rows = {0 if to_file else 1000}", "SET"),
        (f"INSERT INTO changing VALUES ({number}, 'a'), (-1, 'b')", "INSERT 0 2"),
        (f"UPDATE changing SET note = 'c' WHERE id = {number}", "UPDATE 1"),
        ("BEGIN", "BEGIN"),
        ("DELETE FROM changing WHERE id = -1", "DELETE 1"),
        (f"DECLARE unread CURSOR FOR SELECT id FROM facts WHERE {some}", "DECLARE CURSOR"),
        ("FETCH unread", 1),
        ("ROLLBACK", "ROLLBACK"),
        ("TRUNCATE changing", "TRUNCATE TABLE"),
    ]


class LongSession:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._statements: Iterator[tuple[str, object]] = itertools.chain.from_iterable(
            map(_round, itertools.count())
        )
        client.execute(SET_UP)

    def run(self, statements: int) -> Footprint:
        """Runs some more, in whole twenties. Raises on a wrong outcome."""
        for sql, expected in itertools.islice(self._statements, statements):
            outcome = self._client.attempt(sql)
            if isinstance(outcome, Answer):
                found = outcome.rows[0][0] if outcome.rows else outcome.tag
            else:
                found = outcome.sqlstate
            if found != str(expected):
                raise AssertionError(f"{sql} gave {outcome}, not {expected}")
        return Footprint(
            self._client.private_memory(),
            int(self._client.value("SELECT sum(used_bytes) FROM pg_backend_memory_contexts")),
            self._client.open_descriptors(),
        )
