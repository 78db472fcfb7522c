"""Random DML, DDL and transaction control on one table, t.

No statement's outcome depends on the order of the rows, so a twin must give the same.
"""

COLUMNS = "id int NOT NULL, n int, note text"
KEYS = 3000

# A column's first type, and then the types that it is changed to. Most are widenings.
TYPES = [
    ("smallint", "integer", "bigint", "text"),
    ("real", "double precision"),
    ("character varying(8)", "character varying(20)", "text"),
    ("numeric(6,2)", "numeric(12,2)", "numeric(30,2)", "numeric"),
]


def added_columns(client):
    return client.rows(
        """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
           WHERE attrelid = 't'::regclass AND attnum > 3 AND NOT attisdropped ORDER BY attnum"""
    )


class ChangeGenerator:
    """Asks `heap` for the table's columns, since rollbacks change them too."""

    def __init__(self, rng, heap, keyed):
        self.rng, self.heap, self.keyed = rng, heap, keyed
        self.savepoints = None  # how many; None outside a transaction

    def statement(self):
        weights = {
            self._insert: 6,
            self._update: 6,
            self._delete: 3,
            self._merge: 2,
            self._upsert: 2 * self.keyed,
            self._alter: 5,
            self._maintain: 1,
            self._control: 6,
        }
        return self.rng.choices(list(weights), list(weights.values()))[0]()

    def recovery(self):
        """What to run after an error."""
        if self.savepoints:
            return f"ROLLBACK TO s{self.savepoints}"
        self.savepoints = None
        return "ROLLBACK"

    def condition(self):
        low = self.rng.randrange(KEYS)
        return self.rng.choice(
            [
                f"t.id BETWEEN {low} AND {low + self.rng.choice([5, 300, 1000])}",
                f"t.id % 17 = {low % 17}",
                f"t.id IN ({low}, {low + 1}, {low + 50})",
                f"t.n = {low % 10}",
                f"t.n IS NULL OR t.id < {low // 10}",
                f"t.id IN (SELECT id + 1 FROM t WHERE n = {low % 10})",
            ]
        )

    def _keys(self):
        low = self.rng.randrange(KEYS)
        return f"generate_series({low}, {low + self.rng.choice([0, 3, 40, 1100])}) g"

    def _insert(self):
        columns = added_columns(self.heap)[: self.rng.randrange(4)]
        names = "".join(f", {name}" for name, _ in columns)
        values = "".join(f", {_value('g', type_)}" for _, type_ in columns)
        is_new = self.keyed and self.rng.random() < 0.8
        return (
            f"INSERT INTO t (id, n, note{names})"
            f" SELECT g, nullif(g % 11, 10), repeat(md5(g::text), 4){values} FROM {self._keys()}"
            f"{' WHERE g NOT IN (SELECT id FROM t)' if is_new else ''}"
        )

    def _update(self):
        low = self.rng.randrange(KEYS)
        changes = ["n = (n + 1) % 10", "n = NULL, note = left(note, 9)"]
        changes += [f"{name} = {_value('id + n', t)}" for name, t in added_columns(self.heap)]
        plain = f"UPDATE t SET {self.rng.choice(changes)} WHERE {self.condition()}"
        return self.rng.choice(
            [
                plain,
                plain,
                f"{plain} RETURNING old.*, new.*",
                # The keys leave their range, so they can clash only with rows that stay.
                f"UPDATE t SET id = id + 700 WHERE id BETWEEN {low} AND {low + 9}",
                f"UPDATE t SET n = g % 10 FROM {self._keys()} WHERE id = g",
                f"UPDATE t SET n = 1 / (id - {low}) WHERE id BETWEEN {low - 200} AND {low + 200}",
            ]
        )

    def _delete(self):
        plain = f"DELETE FROM t WHERE {self.condition()}"
        return self.rng.choice(
            [
                plain,
                f"{plain} RETURNING *",
                f"WITH gone AS ({plain} RETURNING *) INSERT INTO t SELECT * FROM gone WHERE n > 4",
            ]
        )

    def _merge(self):
        return f"""MERGE INTO t USING {self._keys()} ON id = g
                   WHEN MATCHED AND n < 3 THEN DELETE
                   WHEN MATCHED THEN UPDATE SET n = n - 1
                   WHEN NOT MATCHED THEN INSERT (id, n) VALUES (g, 5)"""

    def _upsert(self):
        action = self.rng.choice(["NOTHING", "UPDATE SET n = (t.n + excluded.n) % 10"])
        return f"INSERT INTO t (id, n) SELECT g, 1 FROM {self._keys()} ON CONFLICT (id) DO {action}"

    def _alter(self):
        columns = dict(added_columns(self.heap))
        # Few names, so that those of dropped columns come back.
        free = [name for name in "abcd" if name not in columns]
        changes = []
        if free:
            default = self.rng.choice(["", " DEFAULT 7"])
            changes += 2 * [f"ADD {free[0]} {self.rng.choice(TYPES)[0]}{default}"]
        if columns:
            name, type_ = self.rng.choice(list(columns.items()))
            later = next(types[types.index(type_) + 1 :] for types in TYPES if type_ in types)
            changes += [f"DROP {name}", f"ALTER {name} SET DEFAULT 8"]
            changes += [f"RENAME {name} TO {other}" for other in free[:1]]
            changes += 3 * [f"ALTER {name} TYPE {other}" for other in later[:1]]
        return f"ALTER TABLE t {self.rng.choice(changes)}"

    def _maintain(self):
        choices = [
            "TRUNCATE t",
            "ANALYZE t",
            "ALTER TABLE t SET ACCESS METHOD heap; ALTER TABLE t SET ACCESS METHOD DEFAULT",
        ]
        if self.keyed:
            choices += ["REINDEX TABLE t", "CLUSTER t USING t_pkey"]
        if self.savepoints is None:
            choices += ["VACUUM t", "VACUUM t", "VACUUM FULL t"]
        return self.rng.choice(choices)

    def _control(self):
        depth = self.savepoints
        if depth is None:
            choices = [("BEGIN", 0)]
        else:
            choices = [("COMMIT", None)] * 2 + [(f"SAVEPOINT s{depth + 1}", depth + 1)] * 3
            choices.append(("ROLLBACK", None))
        if depth:
            target = self.rng.randint(1, depth)
            choices += [(f"ROLLBACK TO s{target}", target)] * 3
            choices.append((f"RELEASE s{target}", target - 1))
        statement, self.savepoints = self.rng.choice(choices)
        return statement


def _value(source, type_):
    return f"CAST(round(nullif(({source}) % 50, 0) / 7.0, 2) AS {type_})"
