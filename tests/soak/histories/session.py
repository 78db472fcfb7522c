"""A connection that records what its transactions read and change."""

import json
from datetime import date

from tests.soak.histories.history import Row, Snapshot, Statement, Transaction
from tests.soak.histories.tables import FIRST_DAY

NEW_VERSION = "nextval('versions')"


def day(number):
    """The time of a day, from SQL for its number."""
    return f"{FIRST_DAY} + ({number}) * interval '1 day'"


def among(keys):
    return f"key = {keys[0]}" if len(keys) == 1 else f"key BETWEEN {keys[0]} AND {keys[-1]}"


class Session:
    """Errors are raised. A statement that fails is not recorded."""

    def __init__(self, client, transactions):
        self.client, self._transactions = client, transactions
        self.transaction = None
        self._savepoints = []  # how many statements came before each

    def begin(self, level):
        self.transaction, self._savepoints = Transaction(level), []
        self._transactions.append(self.transaction)
        self.client.execute(f"BEGIN ISOLATION LEVEL {level}")

    def commit(self):
        """Without an answer, it is left to the server's log of commits to tell what happened."""
        if self.client.execute("COMMIT").tag == "COMMIT":
            self.transaction.is_acknowledged = True

    @property
    def has_savepoint(self):
        return bool(self._savepoints)

    def savepoint(self):
        self.client.execute(f"SAVEPOINT s{len(self._savepoints)}")
        self._savepoints.append(len(self.transaction.statements))

    def release(self):
        self.client.execute(f"RELEASE s{len(self._savepoints) - 1}")
        self._savepoints.pop()

    def roll_back_to_savepoint(self):
        self.client.execute(f"ROLLBACK TO s{len(self._savepoints) - 1}")
        del self.transaction.statements[self._savepoints[-1] :]

    def read(self, table, keys):
        """The outer join keeps the snapshot where there are no rows."""
        sql = f"""SELECT pg_current_snapshot(), key, version, at
                  FROM (SELECT) one LEFT JOIN (SELECT key, version, at FROM {table}
                                               WHERE {among(keys)} OFFSET 0) found ON true"""
        rows = self.client.execute(sql).rows
        found = [_row(*row[1:]) for row in rows if row[1] is not None]
        self._record(sql, table, rows[0][0], keys=keys, rows=found)

    def read_totals(self, table, keys):
        self._totals(table, keys, f"count(*), sum(version) FROM {table}")

    def read_rollup(self, keys, view="_rollup_rt_daily"):
        self._totals("series", keys, f"sum(n), sum(sum) FROM {view}")

    def change(self, table, sql, keys=None):
        """`keys` are those whose rows must all be changed."""
        old, new = (f"json_build_array({r}.key, {r}.version, {r}.at)" for r in ("old", "new"))
        snapshot, xid, changes = self.client.execute(
            f"""WITH changed AS ({sql} RETURNING {old} AS before, {new} AS after)
                SELECT pg_current_snapshot(), pg_current_xact_id(),
                       json_agg(json_build_array(before, after)) FROM changed"""
        ).rows[0]
        self.transaction.xid = int(xid)
        changes = [(_row(*old), _row(*new)) for old, new in json.loads(changes or "[]")]
        self._record(sql, table, snapshot, keys=keys, changes=changes)

    def insert(self, table, keys, on_day=0, ending=""):
        self.change(
            table,
            f"""INSERT INTO {table} (key, version, at) SELECT key, {NEW_VERSION}, {day(on_day)}
                FROM generate_series({keys[0]}, {keys[-1]}) key {ending}""",
        )

    def update(self, table, keys, also=""):
        sql = f"UPDATE {table} SET version = {NEW_VERSION}{also} WHERE {among(keys)}"
        self.change(table, sql, keys)

    def delete(self, table, keys):
        self.change(table, f"DELETE FROM {table} WHERE {among(keys)}", keys)

    def _totals(self, table, keys, totals):
        sql = f"SELECT pg_current_snapshot(), {totals} WHERE {among(keys)}"
        snapshot, *found = self.client.execute(sql).rows[0]
        self._record(sql, table, snapshot, keys=keys, totals=tuple(int(n or 0) for n in found))

    def _record(self, sql, table, snapshot, **seen):
        statement = Statement(" ".join(sql.split()), table, Snapshot.parse(snapshot), **seen)
        self.transaction.statements.append(statement)


def settle(client, transactions):
    """Asks the server which transactions have committed, once all have ended."""
    query = "SELECT xid FROM unnest(%s::text[]) xid WHERE pg_xact_status(xid::xid8) = 'committed'"
    xids = [str(each.xid) for each in transactions if each.xid]
    committed = set(map(int, client.column(query, xids)))
    for each in transactions:
        each.has_committed = each.xid in committed if each.xid else each.is_acknowledged


def _row(key, version, at):
    return None if key is None else Row(int(key), int(version), date.fromisoformat(at[:10]).day)
