"""The tables that faults are injected into, and the transactions that meet them.

Each storage has a schema of lake tables. Each lake table has a heap twin, which the same
transaction changes alike, so after any fault the two must be equal.
"""

import itertools
from dataclasses import dataclass

import pyarrow as pa

from tests.support.metastore import add_storage, call
from tests.support.places import parquet

TABLES = ("keyed", "sorted", "hive", "loaded", "series", "shared")
COLUMNS = "id bigint, part int, at timestamptz, note text"
ARROW_COLUMNS = pa.schema(
    {"id": pa.int64(), "part": pa.int32(), "at": pa.timestamp("us", "UTC"), "note": pa.string()}
)
# Small, so that few rows make files.
INLINE_ROWS = 20
SESSION = f"""SET tarn.inline_rows = {INLINE_ROWS}; SET tarn.write_buffer = '64kB';
              SET tarn.s3_timeout = '1s'; SET client_min_messages = error"""


@dataclass(frozen=True)
class Operation:
    """One transaction. Each statement is SQL that leaves the tables equal to their twins."""

    statements: list[str]
    tables: tuple[str, ...] = ()
    before: str = ""  # gives it something to do, and meets no fault


def enter(client, storage):
    client.execute(
        f"""{SESSION}; SET search_path = on_{storage}; SET tarn.default_storage = '{storage}'"""
    )


def both(table, template):
    return "; ".join(template.format(t=name) for name in (table, f"{table}_twin"))


class Workload:
    """Each method named in OPERATIONS gives an `Operation` on the current storage."""

    def __init__(self, random, inbox):
        self._random, self._inbox = random, inbox
        self._ids = itertools.count(step=10_000)

    def create(self, client, storage, place):
        if place is not None:
            add_storage(client, storage, place)
        client.execute(f"CREATE SCHEMA on_{storage}")
        enter(client, storage)
        for table in TABLES:
            client.execute(f"CREATE TABLE {table}_twin ({COLUMNS})")
        client.execute(
            f"""CREATE TABLE published_twin ({COLUMNS});
                CREATE TABLE keyed ({COLUMNS}, PRIMARY KEY (id)) USING lake;
                CREATE TABLE sorted ({COLUMNS}) USING lake;
                SELECT metastore.set_sort_key('sorted'::regclass, 'note');
                CREATE TABLE loaded ({COLUMNS}) USING lake;
                CREATE TABLE shared ({COLUMNS}) USING lake;
                CREATE TABLE series ({COLUMNS}, PRIMARY KEY (id, at));
                {self._insert("series", 60)}"""
        )
        client.execute(
            f"""{call("add_table", f"on_{storage}.hive", storage, "hive_twin", "part")};
                SELECT lakets.create_chronotable('series', 'at', '1 day', 'on_{storage}')"""
        )
        for table in TABLES:
            client.execute(self._insert(table, 60))

    def small_write(self):
        tables = self._random.sample(("keyed", "sorted", "series"), 2)
        return Operation([self._insert(table, 3) for table in tables], tables)

    def load(self):
        tables = self._random.sample(("keyed", "sorted", "hive"), 2)
        return Operation([self._insert(table, 50) for table in (*tables, tables[0])], tables)

    def change(self):
        """Reading its own rows makes the transaction write files before its commit."""
        table = self._random.choice(("keyed", "sorted", "hive", "series"))
        update = f"UPDATE {{t}} SET note = md5(note) WHERE id % 3 = {self._random.randrange(3)}"
        return Operation(
            [self._insert(table, 50), both(table, update), self._trim(table)], (table,)
        )

    def replace(self):
        table = self._random.choice(("keyed", "sorted", "hive"))
        return Operation([both(table, "TRUNCATE {t}"), self._insert(table, 50)], (table,))

    def create_and_drop(self):
        recreate = f"""DROP TABLE loaded; CREATE TABLE loaded ({COLUMNS}) USING lake;
                       TRUNCATE loaded_twin"""
        return Operation([recreate, self._insert("loaded", 50)], ("loaded",))

    def rewrite(self):
        table, statements = self._random.choice(
            [
                ("sorted", ["CLUSTER sorted"]),
                ("keyed", [f"ALTER TABLE keyed SET ACCESS METHOD {to}" for to in ("heap", "lake")]),
                ("keyed", ["ALTER TABLE keyed ALTER note TYPE text USING note || ''"]),
            ]
        )
        return Operation(["; ".join(statements)], (table,))

    def add_files(self):
        return Operation(self._add_files(next(self._ids)), ("loaded",))

    def flush(self):
        table = self._random.choice(("keyed", "sorted", "hive"))
        flush = f"SELECT metastore.flush('{table}'::regclass)"
        return Operation([flush], (table,), self._insert(table, 5))

    def compact(self):
        table = self._random.choice(("keyed", "sorted", "hive"))
        before = f"{self._insert(table, 50)}; {self._trim(table)}"
        return Operation([f"SELECT metastore.compact('{table}'::regclass)"], (table,), before)

    def tier(self):
        untier = f"SELECT lakets.untier_chunk(chunk_name) FROM {_chunks('tiered')}"
        tier = f"SELECT lakets.tier_chunk(chunk_name) FROM {_chunks('active')}"
        before, statement = (tier, untier) if self._random.random() < 0.25 else (untier, tier)
        return Operation([statement], ("series",), before)

    def expire(self):
        """Takes out the rows that the newest snapshot has loaded."""
        first = next(self._ids)
        expire = f"""SELECT metastore.expire_snapshot_on_ids(format('[%s]', max(snapshot_id)))
                     FROM axe_catalog.pga_snapshot;
                     DELETE FROM loaded_twin WHERE id >= {first}"""
        compact = "SELECT metastore.compact('loaded'::regclass)"
        return Operation([expire, compact], ("loaded",), self._add_files(first)[0])

    def remove_history(self):
        table = self._random.choice(("keyed", "hive"))
        before = f"{both(table, 'TRUNCATE {t}')}; {self._insert(table, 50)}"
        return Operation([REMOVE_HISTORY], (table,), before)

    def publish(self):
        publish = """SELECT metastore.publish_iceberg('shared'::regclass);
                     TRUNCATE published_twin; INSERT INTO published_twin TABLE shared_twin"""
        changes = f"{self._insert('shared', self._random.choice((5, 50)))}; {self._trim('shared')}"
        if self._random.random() < 0.5:
            return Operation([publish], ("shared",), changes)
        return Operation([changes, publish], ("shared",))

    def prewarm(self):
        prewarm = "SELECT metastore.prewarm('keyed'::regclass)"
        return Operation([prewarm], ("keyed",), self._insert("keyed", 50))

    def cleanup(self):
        """The trial first leaves it the files of a writer that could not remove them."""
        return Operation(["SELECT metastore.cleanup()"], ("keyed",))

    def abandoned_write(self):
        return "; ".join(f"{self._insert('keyed', 50)}; TABLE keyed" for _ in range(2))

    def shrink(self):
        return "; ".join(map(self._trim, TABLES))

    def _insert(self, table, rows):
        return both(table, f"INSERT INTO {{t}} {_rows(next(self._ids), rows)}")

    def _trim(self, table):
        return both(table, f"DELETE FROM {{t}} WHERE id % 2 = {self._random.randrange(2)}")

    def _add_files(self, first):
        ids = range(first, first + 30)
        rows = pa.Table.from_pylist([{"id": id_, "note": str(id_)} for id_ in ids], ARROW_COLUMNS)
        self._inbox.put("in/new.parquet", parquet(rows))
        query = _rows(first + 100, 30)
        return [
            f"""SELECT metastore.add_files(current_schema || '.loaded', 'inbox/new.parquet');
                INSERT INTO loaded_twin (id, note)
                SELECT id, id FROM generate_series({ids[0]}, {ids[-1]}) id""",
            f"""SELECT metastore.copy_table(current_schema || '.loaded', $${query}$$);
                INSERT INTO loaded_twin {query}""",
        ]


OPERATIONS = (
    *("small_write", "load", "change", "replace", "create_and_drop", "rewrite", "add_files"),
    *("flush", "compact", "tier", "expire", "remove_history", "publish", "prewarm", "cleanup"),
)
REMOVE_HISTORY = "SET LOCAL tarn.history_retention = 0; SELECT metastore.delete_expired_files()"


def _rows(first, count):
    return f"""SELECT id::bigint, id % 2 AS part,
                      timestamptz '2024-03-01' + id % 48 * interval '1 hour' AS at,
                      md5(id::text) AS note
               FROM generate_series({first}, {first + count - 1}) id"""


def _chunks(status):
    return f"""lakets.show_chunks('series', '1 year', NULL, current_schema)
               WHERE status = '{status}'"""
