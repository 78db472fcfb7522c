"""A generator of random queries, each of which has exactly one right answer.

What SQL leaves open is avoided where it can be: LIMIT follows a total order, and floats are summed
only where every partial sum is exact. A query says which of two other liberties it gives.
"""

import itertools
from dataclasses import dataclass

from tests.support.choices import Record
from tests.support.random_expressions import ExpressionGenerator, Source, step
from tests.support.random_tables import KINDS

# Weighted towards what real queries use most.
COMMON_KINDS = [*KINDS, *["int", "big", "decimal", "numeric", "float", "text", "timestamptz"] * 6]
GROUPINGS = ["{}"] * 8 + ["ROLLUP ({})", "CUBE ({})", "GROUPING SETS ({}, ())"]
JOINS = ["JOIN"] * 3 + ["LEFT JOIN"] * 2 + ["RIGHT JOIN", "FULL JOIN"]
COMPARISONS = ["=", "<>", "<", ">="]


@dataclass(frozen=True)
class Query:
    sql: str
    ordered: bool
    # On some row, which another plan may never reach.
    can_fail: bool
    # Such as 1.0 and 1.00 in a group, of which either may be shown.
    picks_among_synonyms: bool
    record: Record


def random_query(schema, rng=None, script=None):
    """A new query, or the one that the record of another leads to."""
    return _QueryGenerator(schema, rng, script).query()


class _QueryGenerator(ExpressionGenerator):
    def query(self):
        self.aliases = (f"r{i}" for i in itertools.count())
        self.with_kinds = None
        self.from_clauses = []  # of finished queries, whose aliases are out of scope
        self.parameters = [] if self.chance(0.1) else None
        # It is read once, and never row by row.
        self.large = self.schema.large if self.chance(0.1) else None
        is_large = self.large is not None
        sql = self._with_clause() if self.chance(0.12) and not is_large else ""
        kinds = self._kinds()
        sql += self._rows(kinds, 1 if is_large else 2, [])
        ordered = self.chance(0.35) or is_large
        if ordered:
            sql += self._top_n(kinds) if self.chance(0.8) or is_large else self._order(kinds)
        elif self.chance(0.05):
            sql += f" ORDER BY 1{self.word('DIRECTION')} FETCH FIRST 3 ROWS WITH TIES"
        if self.parameters:
            types, values = (", ".join(each) for each in zip(*self.parameters, strict=True))
            sql = f"DEALLOCATE ALL; PREPARE q ({types}) AS {sql}; EXECUTE q ({values})"
        return Query(sql, ordered, self.can_fail, self.picks_among_synonyms, self.record)

    # Queries. Each has a column for each of `kinds`, and may refer to the scope `outer`.

    @step
    def _with_clause(self):
        sql, self.with_kinds = self._derived_table(1, [])
        return f"WITH w AS {self.pick(['', 'MATERIALIZED '])}({sql}) "

    @step
    def _rows(self, kinds, depth, outer):
        if not self.chance(0.12):
            return self._select(kinds, depth, outer)
        self.picks_among(kinds)
        operator = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
        left, right = (self._select(kinds, depth, outer) for _ in range(2))
        return f"({left}) {operator} ({right})"

    @step
    def _select(self, kinds, depth, outer):
        # The engine shares the work of joins that look alike.
        if self.from_clauses and self.chance(0.3):
            from_clause, scope = self.from_clauses.pop()
        else:
            from_clause, scope = self._from_clause(depth)
        tail = self._where(scope, depth, outer)
        if self.chance(0.6):
            groups, grouping = self._grouping(kinds, scope)
            outputs = [self._output(kind, [groups], 0) for kind in kinds]
            tail += grouping
        else:
            outputs = [self._output(kind, scope, depth) for kind in kinds]
        items = ", ".join(map("{} AS {}".format, outputs, _column_names(kinds)))
        body = f"{items} FROM {from_clause}{tail}"
        if "large" not in from_clause:
            self.from_clauses.append((from_clause, scope))
        if not self.chance(0.16):
            return f"SELECT {body}"
        self.picks_among(kinds)
        if not self.chance(0.35):
            return f"SELECT DISTINCT {body}"
        later = "".join(f", {i + 1}{self.word('DIRECTION')}" for i in range(1, len(kinds)))
        return f"SELECT * FROM (SELECT DISTINCT ON (1) {body} ORDER BY 1{later}) d"

    @step
    def _output(self, kind, scope, depth):
        if depth and self.chance(0.1):
            return self._scalar_subquery(kind, scope)
        if self.chance(0.08 if scope[0].is_groups else 0.2):
            return self.window_call(kind, scope)
        return self.expression(kind, scope, 1 if scope[0].is_groups else 2)

    @step
    def _grouping(self, kinds, scope):
        """The groups, with something of each kind, and the clauses that make them."""
        keys, columns = {}, {}
        for kind in kinds:
            if self.chance(0.4):
                keys[self.expression(kind, scope)] = kind
            else:
                columns[self.aggregate(kind, scope)] = kind
        self.picks_among(keys.values())
        listed = ", ".join([*keys, *([self.key(scope)] if self.chance(0.2) else [])])
        sets = self.pick(GROUPINGS)
        clauses = f" GROUP BY {sets.format(listed)}" if listed else ""
        if keys and sets != "{}":
            columns[f"GROUPING({', '.join(keys)})"] = "int"
        groups = Source(keys | columns, "count(*)::int", is_groups=True)
        if self.chance(0.1):
            clauses += f" HAVING {self.predicate([groups])}"
        elif self.chance(0.15):
            aggregate = self.aggregate(self.pick(["big", "numeric"]), scope)
            clauses += f" HAVING {aggregate} {self.pick(['>', '<=', '<>'])} {self.word('N')}"
        return groups, clauses

    @step
    def _order(self, kinds):
        self.picks_among(kinds)
        left = list(range(1, len(kinds) + 1))
        positions = [left.pop(self.pick(range(len(left)))) for _ in kinds]
        return " ORDER BY " + ", ".join(f"{each}{self.word('DIRECTION')}" for each in positions)

    def _top_n(self, kinds):
        limit = self.pick([1, 2, 3, 5, 8, 20])
        return f"{self._order(kinds)} LIMIT {limit}{self.pick(['', '', ' OFFSET 1'])}"

    @step
    def _kinds(self):
        return [self.pick(COMMON_KINDS) for _ in self.times(1, 3)]

    # FROM clauses. Each comes with its scope.

    @step
    def _from_clause(self, depth):
        sql, first = self._source(depth, [])
        scope = [first]
        for _ in range(self.pick([0, 1, 1, 2] if depth == 2 else [0, 0, 1])):
            joined, source = self._join(scope, depth)
            sql += joined
            scope.append(source)
        return sql, scope

    @step
    def _join(self, scope, depth):
        if depth and self.chance(0.1):
            sql, source = self._subquery_source(0, scope)
            return f" {self.pick(['JOIN', 'LEFT JOIN'])} LATERAL {sql} ON true", source
        sql, source = self._source(depth, [])
        left, right = self.pick(scope).key, source.key
        on = f"{left} = {right}"
        if self.chance(0.3):
            on += f" AND {self.predicate([*scope, source])}"
        if self.chance(0.03):  # the engine has no gcd
            on = self.pick(
                [f"gcd(0, {left} % 9) = {right}", f"{on} AND gcd({left} % 9, {right} % 9) < 3"]
            )
        return f" {self.pick(JOINS)} {sql} ON {on}", source

    @step
    def _source(self, depth, outer):
        if self.with_kinds and self.chance(0.5):
            return self._aliased("w", self.with_kinds)
        if depth and self.chance(0.15):
            return self._subquery_source(depth - 1, outer)
        table, self.large = self.large or self._table(), None
        alias = next(self.aliases)
        columns = {f"{alias}.{name}": kind for name, kind in table.columns.items()}
        return f"{table.name} {alias}", Source(columns, f"{alias}.k", f"{alias}.id")

    def _table(self):
        *lake, heap = self.schema.tables
        return heap if self.chance(0.12) else self.pick(lake)

    def _subquery_source(self, depth, outer):
        sql, kinds = self._derived_table(depth, outer)
        return self._aliased(f"({sql})", kinds)

    def _aliased(self, sql, kinds):
        alias = next(self.aliases)
        names = [f"{alias}.{name}" for name in _column_names(kinds)]
        return f"{sql} {alias}", Source(dict(zip(names, kinds, strict=True)), names[0])

    @step
    def _derived_table(self, depth, outer):
        kinds = ["int", *self._kinds()]
        sql = self._rows(kinds, depth, outer)
        return sql + (self._top_n(kinds) if self.chance(0.25) else ""), kinds

    # Conditions and subqueries

    @step
    def _where(self, scope, depth, outer):
        conditions = []
        if outer and self.chance(0.65):
            operator = self.pick(["=", "=", "=", "=", "<", "<>"])
            conditions.append(f"{self.pick(scope).key} {operator} {self.pick(outer).key}")
        if outer and self.chance(0.2):  # the engine has rewrites for joins by bare columns
            kind, operator = self.kind_in(outer), self.pick([*COMPARISONS, "IS DISTINCT FROM"])
            sides = (self.expression(kind, side, 0) for side in (scope, outer))
            conditions.append(f" {operator} ".join(sides))
        if self.chance(0.5):
            seen = [*scope, self.pick(outer)] if outer and self.chance(0.3) else scope
            conditions.append(self._condition(seen, depth))
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    @step
    def _condition(self, scope, depth):
        if self.chance(0.2):
            left, right = self._condition(scope, depth), self._condition(scope, 0)
            return f"({left} {self.pick(['AND', 'OR', 'OR NOT'])} {right})"
        if len(scope) > 1 and self.chance(0.1):
            arms = [" AND ".join(self.predicate([each]) for each in scope[:2]) for _ in range(2)]
            return f"({' OR '.join(arms)})"
        if depth and self.chance(0.4):
            # Nested under a join, they would take too long wherever PostgreSQL runs them.
            return self._subquery_condition(scope, depth - 1 if len(scope) == 1 else 0)
        return self.predicate(scope)

    @step
    def _subquery_condition(self, outer, depth):
        kind = self.kind_in(outer)
        value, comparison = self.expression(kind, outer), self.pick(COMPARISONS)
        if self.chance(0.35):
            return f"({value} {comparison} {self._scalar_subquery(kind, outer)})"
        body, scope = self._subquery_body(outer, depth)
        test = self.pick(
            [
                *("EXISTS", "NOT EXISTS", f"{value} IN", f"{value} NOT IN"),
                *(f"{value} {comparison} ANY", f"{value} {comparison} ALL"),
            ]
        )
        return f"({test} (SELECT {self.expression(kind, scope)} {body}))"

    @step
    def _scalar_subquery(self, kind, outer):
        body, scope = self._subquery_body(outer, 0)
        if not self.chance(0.2):
            return f"(SELECT {self.aggregate(kind, scope)} {body})"
        return f"(SELECT {self.expression(kind, scope)} {body}{self._order([kind])} LIMIT 1)"

    def _subquery_body(self, outer, depth):
        """The FROM and WHERE clauses of a subquery, and the scope of its own columns."""
        sql, source = self._source(1 if self.chance(0.5) else 0, outer)
        return f"FROM {sql}{self._where([source], depth, outer)}", [source]


def _column_names(kinds):
    return ["k", *(f"x{i}" for i in range(1, len(kinds)))]
