"""Random tables for the query generator: small, so that joins match, and each with a history."""

import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta

from tests.support.twin import LAYOUTS
from tests.support.values import COMPUTED, NON_FINITE, Type, insert_statement

DOCUMENTS = (
    '{"a": 1.50, "b": {"a": [1, "x", null], "c": true}, "c": "it\'s \\"é\\"\\n"}',
    '{"a": -7, "b": [[1, 2], {"a": "ab"}], "c": null}',
    '{"a": 20, "b": {"c": "12"}, "": "}]"}',
    '{"a": null, "c": ["a", "b"]}',
    *('["a", 1, [2]]', '"a"', "3", "null", "{}"),
)
# The generator's name for each kind of value, and the type that holds it.
KINDS = {
    "int": COMPUTED["integer"],
    "bool": COMPUTED["boolean"],
    "small": COMPUTED["smallint"],
    "big": COMPUTED["bigint"],
    "decimal": COMPUTED["numeric(12,3)"],
    "numeric": Type("numeric", ("0", "1", "1.50", "-0.00001", "123456789012.5"), NON_FINITE),
    "real": COMPUTED["real"],
    "float": COMPUTED["double precision"],
    "text": COMPUTED["text"],
    "char": COMPUTED["character(5)"],
    "bytes": COMPUTED["bytea"],
    "date": COMPUTED["date"],
    "time": COMPUTED["time"],
    "timestamp": COMPUTED["timestamp"],
    "timestamptz": COMPUTED["timestamptz"],
    "interval": COMPUTED["interval"],
    "uuid": COMPUTED["uuid"],
    "json": Type("jsonb", DOCUMENTS),
}
# Here equal values can print differently, as 1.0 and 1.00, or 0 and -0.
KINDS_WITH_SYNONYMS = {"numeric", "real", "float"}
# The ends of years, and days on which some zone changes its clocks or skips a day.
EVENTFUL_DAYS = [
    datetime.fromisoformat(day)
    for day in (
        *("2024-03-10", "2024-11-03", "2024-03-31", "2024-10-27", "2024-04-06", "2024-10-05"),
        *("2018-11-04", "2018-02-18", "2011-12-30", "2021-01-01", "2024-12-31", "1970-01-01"),
    )
]
LARGE_ROWS = 2600  # more than the engine handles at a time


@dataclass(frozen=True)
class Statement:
    sql: str
    is_for_lake_only: bool = False

    def run(self, twin):
        (twin.lake if self.is_for_lake_only else twin).execute(self.sql)


@dataclass(frozen=True)
class Table:
    """Has a unique id, a join key k, and a column of each of its kinds, named for the kind."""

    name: str
    kinds: list[str]
    # A list of rows stands for their INSERT.
    history: list[Statement | list[tuple]]

    @property
    def columns(self):
        return {"id": "int", "k": "int"} | {f"c_{kind}": kind for kind in self.kinds}

    @property
    def ids(self):
        return [row[0] for step in self.history if isinstance(step, list) for row in step]

    def without(self, ids):
        history = [
            [row for row in step if row[0] not in ids] if isinstance(step, list) else step
            for step in self.history
        ]
        return Table(self.name, self.kinds, [step for step in history if step])

    def statements(self):
        return [
            Statement(insert_statement(self.name, step)) if isinstance(step, list) else step
            for step in self.history
        ]

    def create(self, twin):
        twin.execute(f"DROP TABLE IF EXISTS {self.name}")
        for statement in self.statements():
            statement.run(twin)


@dataclass(frozen=True)
class Schema:
    tables: list[Table]  # the last is a heap table
    large: Table | None
    collation: str  # of some columns; a second one would conflict with it
    constants: dict[str, list[str]]  # by kind


class SchemaGenerator:
    """`codec` is Python's name for the database's encoding."""

    def __init__(self, rng, codec, collation):
        self.rng, self.codec, self.collation = rng, codec, collation
        self.days = rng.sample(EVENTFUL_DAYS, 3)
        # All tables draw on these, so that their values meet.
        self.everyday = {kind: self._everyday_values(kind) for kind in KINDS}

    def schema(self, has_large_table):
        tables = [self._table(name, self.rng.randint(12, 36)) for name in ("t0", "t1", "t2", "h")]
        large = self._table("large", LARGE_ROWS) if has_large_table else None
        constants = {kind: self.everyday[kind] * 2 + self._edge_values(kind) for kind in KINDS}
        return Schema(tables, large, self.collation, constants)

    def _table(self, name, size):
        rng = self.rng
        kinds = rng.sample(sorted(KINDS), 15 if size < LARGE_ROWS else 8)
        keys = [*range(max(10, size // 8)), None]
        columns = [range(size), rng.choices(keys, k=size), *(self._column(k, size) for k in kinds)]
        rows = list(zip(*columns, strict=True))
        ends = [0, *sorted(rng.sample(range(1, size), rng.randint(1, 5))), size]
        loads = [rows[start:end] for start, end in itertools.pairwise(ends)]
        definitions = [f"c_{kind} {self._type_of(kind)}" for kind in kinds]
        # The last column can be younger than the first rows.
        late = definitions.pop() if rng.random() < 0.3 else None
        history = [Statement(self._creation(name, definitions, size))]
        is_lake = name != "h" and "PARTITION" not in history[0].sql
        if is_lake and rng.random() < 0.3:
            key = ", ".join(rng.sample(["k", *(f"c_{kind}" for kind in kinds[:-1])], 2))
            history.append(Statement(f"SELECT metastore.set_sort_key('{name}', '{key}')", True))
        if rng.random() < 0.04:  # it takes most queries on so small a table out of the engine
            history.append(Statement(f"CREATE INDEX ON {name} (k)"))
        # Only a statement that reads nothing but cached files is kept prepared.
        layouts = ["one file"] + ["one file", "inlined"] * (rng.random() < 0.5)
        for load in loads:
            history += [Statement(LAYOUTS[rng.choice(layouts)], True), load]
            if late:
                history[-1] = [row[:-1] for row in load]
                default = KINDS[kinds[-1]].literal(rng.choice([None, *self.everyday[kinds[-1]]]))
                history.append(Statement(f"ALTER TABLE {name} ADD {late} DEFAULT {default}"))
                late = None
        return Table(name, kinds, history + self._changes(name, is_lake))

    def _type_of(self, kind):
        has_collation = kind in ("text", "char") and self.rng.random() < 0.4
        return KINDS[kind].name + f" COLLATE {self.collation}" * has_collation

    def _creation(self, name, definitions, size):
        create = f"CREATE TABLE {name} (id int, k int, {', '.join(definitions)})"
        if name == "h":
            return f"{create} USING heap"
        if self.rng.random() < 0.8:
            return create
        partitions = [
            f"FOR VALUES FROM (0) TO ({size // 2})",
            f"FOR VALUES FROM ({size // 2}) TO ({size - 5})",
            "DEFAULT" + self.rng.choice(["", " USING heap"]),
        ]
        return f"{create} PARTITION BY RANGE (id)" + "".join(
            f"; CREATE TABLE {name}_{i} PARTITION OF {name} {rest}"
            for i, rest in enumerate(partitions)
        )

    def _changes(self, name, is_lake):
        some = f"WHERE id % 7 = {self.rng.randrange(7)}"
        likelihoods = [
            (0.15, Statement(f"UPDATE {name} SET k = k / 2 {some} OR id < 3")),
            (0.2, Statement(f"DELETE FROM {name} {some}")),
            (0.1 * is_lake, Statement(f"SELECT metastore.compact('{name}')", True)),
            (0.5, Statement(f"ANALYZE {name}")),
        ]
        return [change for likelihood, change in likelihoods if self.rng.random() < likelihood]

    def _column(self, kind, size):
        """Few columns have special values, or most queries would fall back."""
        roll = self.rng.random()
        pool = self.everyday[kind] if roll < 0.7 else self._edge_values(kind)
        if roll > 0.95:
            pool = [*pool, *KINDS[kind].special]
        elif self.codec != "utf-8" and roll < 0.85:
            pool = [each for each in pool if each.isascii()]
        if kind in KINDS_WITH_SYNONYMS and self.rng.random() < 0.3:
            pool = [*pool, *KINDS[kind].synonyms]
        values = self.rng.choices([*pool, *[None] * self.rng.choice([0, 0, 1, 3, 20])], k=size)
        # Runs give the files narrow bounds.
        return sorted(values, key=str) if self.rng.random() < 0.3 else values

    def _edge_values(self, kind):
        return self._encodable(KINDS[kind].ordinary)

    def _encodable(self, texts):
        return [t for t in texts if t.encode(self.codec, "replace").decode(self.codec) == t]

    def _everyday_values(self, kind):
        rng = self.rng
        # Beyond ASCII, the engine reads only UTF-8.
        letters = "aabbAB1 -_%iI" + "éßİΣ" * (self.codec == "utf-8" and rng.random() < 0.6)
        makers = {
            "int": lambda: rng.randint(-20, 100),
            "small": lambda: rng.randint(-5, 30),
            "big": lambda: rng.randint(-9, 99) * rng.choice([1, 1, 10**9 + 7]),
            "decimal": lambda: rng.randint(-999, 9999) / rng.choice([1, 8, 1000]),
            "numeric": lambda: f"{rng.randint(-40, 400) / 8:.{rng.randint(0, 4)}f}",
            "real": lambda: rng.randint(-40, 400) / rng.choice([1, 4, 10]),
            "float": lambda: rng.randint(-40, 400) / rng.choice([1, 2, 10]),
            "text": lambda: "".join(rng.choices(letters, k=rng.choice([1, 2, 3, 4, 6, 15]))),
            "date": lambda: self._moment().date(),
            "timestamp": self._moment,
            "timestamptz": lambda: f"{self._moment()}Z",
        }
        if kind not in makers:
            edges = self._edge_values(kind)
            return [each for each in edges if self.codec == "utf-8" or each.isascii()]
        return [str(makers[kind]()) for _ in range(12)]

    def _moment(self):
        return self.rng.choice(self.days) + timedelta(
            days=self.rng.choice([0, 0, 0, -1, 1, -31]),
            minutes=30 * self.rng.randint(-2, 34),
            microseconds=self.rng.choice([0, 0, -1, 1_500_000]),
        )
