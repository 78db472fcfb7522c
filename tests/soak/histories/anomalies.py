"""Finds what a history may not hold.

Each statement reports its snapshot, and each change its old and new rows. So the rows that a
statement must see are known exactly, and a dirty, torn or unrepeatable read, a phantom and a stale
rollup all show as rows that are lost or too many.
"""

import graphlib
from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.soak.histories.history import READ_COMMITTED, SERIALIZABLE, Row, Transaction
from tests.soak.histories.tables import CHILD, PARENT, unique_key


@dataclass
class Life:
    """A row that a committed transaction wrote."""

    row: Row
    writer: Transaction
    remover: Transaction | None = None
    successor: Row | None = None


def find_anomalies(transactions):
    return list(_Checker(transactions).run())


class _Checker:
    def __init__(self, transactions):
        self._all = transactions
        self._committed = [each for each in transactions if each.has_committed]
        self._lives = {}  # by version
        self._by_key = defaultdict(lambda: defaultdict(list))  # by table and key
        self._before = defaultdict(set)  # those that must precede each in a serial order

    def run(self):
        for transaction in self._all:
            if transaction.is_acknowledged and not transaction.has_committed:
                yield f"lost commit: transaction {transaction.xid}"
        self._note_writes()
        yield from self._note_removals()
        for transaction in self._all:
            yield from self._replay(transaction)
        if all(each.level == SERIALIZABLE for each in self._committed):
            yield from self._find_cycle()

    def _changes(self):
        for transaction in self._committed:
            for statement in transaction.statements:
                for old, new in statement.changes or ():
                    yield transaction, statement, old, new

    def _note_writes(self):
        for transaction, statement, _, new in self._changes():
            if new:
                self._lives[new.version] = Life(new, transaction)
                self._by_key[statement.table][new.key].append(self._lives[new.version])

    def _note_removals(self):
        for transaction, statement, old, new in self._changes():
            if not old:
                continue
            life = self._lives.get(old.version)
            if life is None or life.row != old:
                yield f"dirty write: nobody committed {old}, changed by {statement.sql}"
            elif life.remover:
                yield f"lost update: {life.remover.xid} and {transaction.xid} both changed {old}"
            else:
                life.remover, life.successor = transaction, new

    def _replay(self, transaction):
        snapshots = {statement.snapshot for statement in transaction.statements}
        if transaction.level != READ_COMMITTED and len(snapshots) > 1:
            yield f"unrepeatable read: transaction {transaction.xid} had several snapshots"
        view = _View(transaction, self._by_key)
        for statement in transaction.statements:
            for problem in self._check(statement, view):
                yield f"{problem}, in {transaction.level} {transaction.xid}: {statement.sql}"
            view.apply(statement)

    def _check(self, statement, view):
        if statement.keys is None:
            return
        expected = view.rows(statement.table, statement.keys, statement.snapshot)
        if view.transaction.level == SERIALIZABLE and view.transaction.has_committed:
            self._note_dependencies(statement, view.transaction)
        if statement.totals is not None:
            totals = len(expected), sum(row.version for row in expected)
            if statement.totals != totals:
                yield f"wrong totals: {statement.totals} instead of {totals}"
        elif statement.rows is not None:
            yield from _compare(statement.rows, expected)
            yield from self._check_keys(statement, view)
        else:
            changed = [old for old, _ in statement.changes if old]
            if view.transaction.level == READ_COMMITTED:
                expected = [self._follow(row, statement, view, set(changed)) for row in expected]
            yield from _compare(changed, filter(None, expected))

    def _follow(self, row, statement, view, changed):
        """At READ COMMITTED, a change goes to a row's newest version, if that still qualifies."""
        while row and row not in changed:
            life = self._lives.get(row.version)
            if life is None or life.remover in (None, view.transaction):
                return row if row.key in statement.keys else None
            row = life.successor
        return row

    def _check_keys(self, statement, view):
        # A transaction's own rows can stand beside some that have gone since its snapshot.
        if view.has_written:
            return
        keys = Counter(unique_key(statement.table, row) for row in statement.rows)
        if doubled := [key for key, count in keys.items() if count > 1]:
            yield f"broken unique key: {doubled[:5]}"
        if statement.table == CHILD:
            parents = {row.key for row in view.rows(PARENT, statement.keys, statement.snapshot)}
            if orphans := {row.key for row in statement.rows} - parents:
                yield f"broken foreign key: {sorted(orphans)[:5]}"

    def _note_dependencies(self, statement, reader):
        for life in _lives_in(self._by_key[statement.table], statement.keys):
            for writer in (life.writer, life.remover):
                if writer in (None, reader):
                    continue
                if statement.snapshot.follows(writer.xid):
                    self._before[reader].add(writer)
                else:
                    self._before[writer].add(reader)

    def _find_cycle(self):
        try:
            graphlib.TopologicalSorter(self._before).prepare()
        except graphlib.CycleError as error:
            cycle = [(each.xid, [s.sql for s in each.statements]) for each in error.args[1][1:]]
            yield f"no serial order: {cycle}"


class _View:
    """The committed rows, under one transaction's own changes so far."""

    def __init__(self, transaction, by_key):
        self.transaction, self._by_key = transaction, by_key
        self._written, self._removed = defaultdict(list), set()

    @property
    def has_written(self):
        return any(self._written.values()) or bool(self._removed)

    def apply(self, statement):
        for old, new in statement.changes or ():
            if old:
                self._removed.add(old)
            if new:
                self._written[statement.table].append(new)

    def rows(self, table, keys, snapshot):
        def is_seen(writer):
            return writer not in (None, self.transaction) and snapshot.follows(writer.xid)

        lives = _lives_in(self._by_key[table], keys)
        rows = [life.row for life in lives if is_seen(life.writer) and not is_seen(life.remover)]
        rows += (row for row in self._written[table] if row.key in keys)
        return [row for row in rows if row not in self._removed]


def _lives_in(by_key, keys):
    return (life for key in keys for life in by_key.get(key, ()))


def _compare(found, expected):
    found, expected = Counter(found), Counter(expected)
    if lost := expected - found:
        yield f"lost rows: {list(lost)[:5]}"
    if extra := found - expected:
        yield f"rows too many: {list(extra)[:5]}"
