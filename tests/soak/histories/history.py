"""What clients did and saw. Every write of a row gives it a version that no other row has had."""

from dataclasses import dataclass, field
from typing import NamedTuple

READ_COMMITTED, REPEATABLE_READ, SERIALIZABLE = LEVELS = (
    "READ COMMITTED",
    "REPEATABLE READ",
    "SERIALIZABLE",
)


class Row(NamedTuple):
    key: int
    version: int
    day: int


@dataclass(frozen=True)
class Snapshot:
    """PostgreSQL's own word on which transactions had ended."""

    xmax: int
    running: frozenset[int]

    @classmethod
    def parse(cls, text):
        _, xmax, running = text.split(":")
        return cls(int(xmax), frozenset(int(xid) for xid in running.split(",") if xid))

    def follows(self, xid):
        return xid < self.xmax and xid not in self.running


@dataclass
class Statement:
    """One that succeeded. It looked at `keys` if it is a read, or a change of all rows there."""

    sql: str
    table: str
    snapshot: Snapshot
    keys: range | None = None
    rows: list[Row] | None = None
    totals: tuple[int, int] | None = None  # the number of rows, and the sum of their versions
    changes: list[tuple[Row | None, Row | None]] | None = None  # old and new


@dataclass(eq=False)
class Transaction:
    level: str
    xid: int | None = None
    statements: list[Statement] = field(default_factory=list)  # without those rolled back
    is_acknowledged: bool = False
    has_committed: bool = False
