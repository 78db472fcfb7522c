"""Random tables for the query generator: small, so that joins match, and full of edge values."""

from dataclasses import dataclass

from tests.support.values import COMPUTED, insert_statement

# The generator's name for each kind of value, and the type that holds it.
KINDS = {
    "bool": COMPUTED["boolean"],
    "small": COMPUTED["smallint"],
    "int": COMPUTED["integer"],
    "big": COMPUTED["bigint"],
    "decimal": COMPUTED["numeric(12,3)"],
    "float": COMPUTED["double precision"],
    "text": COMPUTED["text"],
    "char": COMPUTED["character(5)"],
    "bytes": COMPUTED["bytea"],
    "date": COMPUTED["date"],
    "timestamp": COMPUTED["timestamp"],
    "timestamptz": COMPUTED["timestamptz"],
    "interval": COMPUTED["interval"],
    "uuid": COMPUTED["uuid"],
}
KEYS = [str(key) for key in range(12)]


@dataclass(frozen=True)
class Table:
    """Has a unique id, a join key k, and a column of each of its kinds, named for the kind."""

    name: str
    kinds: list[str]
    size: int

    @property
    def columns(self):
        return {"id": "int", "k": "int"} | {f"c_{kind}": kind for kind in self.kinds}


def create_tables(twin, rng):
    """Three lake tables, each part in files and part inlined, and a heap table."""
    storage = {"t0": "", "t1": "", "t2": "", "h": "USING heap"}
    return [_create_table(twin, rng, name, using) for name, using in storage.items()]


def _create_table(twin, rng, name, using):
    table = Table(name, rng.sample(sorted(KINDS), 10), rng.randint(15, 50))
    columns = ", ".join(f"{column} {KINDS[kind].name}" for column, kind in table.columns.items())
    twin.execute(f"CREATE TABLE {name} ({columns}) {using}")

    pools = [[*KEYS, None], *(_pool(rng, KINDS[kind]) for kind in table.kinds)]
    rows = [(i, *map(rng.choice, pools)) for i in range(table.size)]
    first, second = sorted(rng.sample(range(1, table.size), 2))
    for layout, part in (
        ("one file", rows[:first]),
        ("inlined", rows[first:second]),
        (rng.choice(["one file", "inlined"]), rows[second:]),
    ):
        twin.use_layout(layout)
        twin.execute(insert_statement(name, part))
    if rng.random() < 0.5:
        twin.execute(f"ANALYZE {name}")
    return table


def _pool(rng, type_):
    """The values of a column. Few have special ones, or most queries would fall back."""
    special = type_.special if rng.random() < 0.2 else ()
    return [*type_.ordinary, *special, *[None] * rng.choice([0, 1, 1, 3, 20])]
