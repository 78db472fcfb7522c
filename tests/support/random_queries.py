"""A generator of random queries, each of which has exactly one right answer.

What SQL leaves open is avoided, not tolerated: LIMIT follows a total order, floats are summed only
where every partial sum is exact, and values that are equal print alike. Expressions cannot fail,
except the hazards that a query lists.
"""

import itertools
import re
from dataclasses import dataclass

from tests.support.random_tables import KINDS, Table

# Ways to make each kind of value. {kind} stands for another expression.
EXPRESSIONS = {
    "bool": [
        "({text} LIKE 'a%')",
        "({text} NOT LIKE '%\\%_')",
        "({char} LIKE 'a %')",
        "({int} < {big})",
        "({int} = {small})",
        "({decimal} >= {int})",
        "({decimal} * {decimal} > 2.25)",
        "({float} > {int})",
        "({char} = {text})",
        "({date} <= {timestamp})",
        "({bool} IS NOT TRUE)",
        "({text} ~* '^a\\W|b$')",
        '({text} COLLATE "und-x-icu" < {text})',
        "({interval} < {interval})",
    ],
    "small": ["({small} / 3::smallint)"],
    "int": [
        "({int} % 5)",
        "({int} / 4 - {small})",
        "({small}::int * {small})",
        "abs({int} % 100)",
        "length({text})",
        "length({char})",
    ],
    "big": ["({int}::bigint * {int})", "({big} / 2 + {int})", "({big} % 7)"],
    "decimal": ["(-{decimal})", "abs({decimal})", "{small}::numeric(12,3)"],
    "float": ["(-{float})", "{int}::float8", "abs({float})", "floor({float})"],
    "text": [
        "({text} || {text})",
        "substring({text}, 2, 2)",
        "{char}::text",
        "upper({text})",
        "concat({text}, {int})",
        "regexp_replace({text}, '\\s+', '_', 'g')",
        "to_char({timestamp}, 'YYYY-MM')",
    ],
    "date": ["(date '2024-02-20' + {int} % 30)"],
    "timestamp": [
        "date_trunc('month', {timestamp})",
        "({timestamptz} AT TIME ZONE 'UTC')",
        "((date '2024-01-25' + {int} % 10)::timestamp + interval '1 month')",
    ],
}
# The same for any kind, which {} stands for.
GENERIC_EXPRESSIONS = [
    "coalesce({}, {})",
    "CASE WHEN {bool} THEN {} ELSE {} END",
    "greatest({}, {})",
]
PREDICATES = [
    *(f"({{}} {operator} {{}})" for operator in ("=", "<>", "<", "<=", ">", ">=")),
    "({} IS DISTINCT FROM {})",
    "({} IS NULL)",
    "({} IS NOT NULL)",
    "({} BETWEEN {} AND {})",
    "({} IN ({}, {}, {}))",
    "({} NOT IN ({}, {}))",
]
# Integer expressions over one table's row, which fail for some rows.
HAZARDS = ["(100 / {}.k)", "({}.id % ({}.k - 3))", "({}.k * 250000000)"]

# Aggregates by the kind of their result; {} is where DISTINCT may go.
AGGREGATES = {
    "big": ["count({}{int})", "count({}{text})", "count({}{date})", "sum({}{int})"],
    "bool": ["bool_and({bool})", "bool_or({bool})"],
    "float": ["sum({}{int}::float8)", "avg({small}::float8)"],
    # Its scale varies with the value, so it is only printed or compared with a constant.
    "numeric": [
        "sum({}{decimal})",
        "sum({big})",
        "avg({}{decimal})",
        "avg({int})",
        "stddev({small})",
    ],
}
# Window functions whose result does not depend on how ties are broken, and those whose does.
RANKINGS = ["rank()", "dense_rank()"]
OF_OTHER_ROWS = [
    "lag({})",
    "lead({}, 2, {})",
    "first_value({})",
    "last_value({})",
    "nth_value({}, 2)",
]
FRAME_EDGES = [
    *("UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW"),
    *("0 FOLLOWING", "2 FOLLOWING", "UNBOUNDED FOLLOWING"),
]
DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
WITHOUT_MIN_AND_MAX = {"bool", "uuid"}
# Weighted towards what real queries use most.
COMMON_KINDS = [*KINDS, *["int", "big", "decimal", "text", "date"] * 2]


@dataclass(frozen=True)
class Hazard:
    """An expression that may fail on some rows of a table."""

    table: Table
    template: str

    def over(self, alias):
        return self.template.replace("{}", alias)


@dataclass(frozen=True)
class Query:
    sql: str
    ordered: bool
    hazards: list[Hazard]


@dataclass(frozen=True)
class Source:
    """An item of a FROM clause. Every one has a join key, k."""

    sql: str
    alias: str
    columns: dict[str, str]
    table: Table | None = None


class QueryGenerator:
    def __init__(self, rng, tables):
        self.rng, self.tables = rng, tables

    def query(self):
        self.aliases = (f"r{i}" for i in itertools.count())
        self.hazards, self.ctes = [], {}
        prefix = self._with_clause() if self._chance(0.15) else ""
        kinds = self._kinds()
        if self._chance(0.1):
            body = self._set_operation(kinds, depth=1)
        else:
            body = self._select(kinds, depth=2, outermost=True)
        ordered = self._chance(0.35)
        return Query(prefix + body + (self._top_n(kinds) if ordered else ""), ordered, self.hazards)

    # Queries

    def _with_clause(self):
        sql, columns = self._derived_table(depth=1)
        self.ctes["w"] = columns
        return f"WITH w AS {self._pick(['', 'MATERIALIZED '])}({sql}) "

    def _select(self, kinds, depth, outermost=False):
        """A SELECT of one column for each kind, named as `_column_names` says."""
        from_clause, scope = self._from_clause(depth)
        where = f" WHERE {self._condition(scope, depth)}" if self._chance(0.6) else ""
        if self._chance(0.55):
            outputs, tail = self._grouped_outputs(kinds, scope, outermost)
        else:
            outputs, tail = [self._output(kind, scope, depth) for kind in kinds], ""
        # Adding zero makes -0 print as the 0 that it equals.
        items = ", ".join(
            f"{output}{' + 0' if kind == 'float' else ''} AS {name}"
            for output, kind, name in zip(outputs, kinds, _column_names(kinds), strict=True)
        )
        body = f"{items} FROM {from_clause}{where}{tail}"
        if self._chance(0.06):
            later = "".join(f", {i + 1}{self._pick(DIRECTIONS)}" for i in range(1, len(kinds)))
            return f"SELECT * FROM (SELECT DISTINCT ON (1) {body} ORDER BY 1{later}) d"
        return f"SELECT {'DISTINCT ' if self._chance(0.12) else ''}{body}"

    def _output(self, kind, scope, depth):
        if depth and self._chance(0.1):
            return self._scalar_subquery(kind, scope)
        if self._chance(0.2):
            return self._window_call(kind, scope)
        return self._expression(kind, scope)

    def _window_call(self, kind, scope):
        partition = f"PARTITION BY {self._key(scope)} " if self._chance(0.6) else ""
        if kind != "uuid" and self._chance(0.2):
            return f"{self._aggregate(kind, scope, may_be_distinct=False)} OVER ({partition})"
        unit = self._pick(["", "RANGE", "GROUPS", "ROWS"])
        keys = [f"{self._pick(scope).alias}.k" if unit == "RANGE" else self._key(scope)]
        # Only the ids of tables put the rows in a total order.
        is_total = unit != "RANGE" and all(source.table for source in scope) and self._chance(0.7)
        if is_total:
            keys += [f"{source.alias}.id" for source in scope]
        frame = self._frame(unit) if unit and (is_total or unit != "ROWS") else ""
        if kind == "big" and self._chance(0.5):
            call = self._pick(RANKINGS + ["row_number()"] * 2 * is_total)
        elif is_total and (kind == "uuid" or self._chance(0.5)):
            call = self._fill(self._pick(OF_OTHER_ROWS), scope, 1, kind)
        elif kind == "uuid":
            return self._expression(kind, scope)
        else:
            call = self._aggregate(kind, scope, may_be_distinct=False)
        order = ", ".join(key + self._pick(DIRECTIONS) for key in keys)
        return f"{call} OVER ({partition}ORDER BY {order}{frame})"

    def _frame(self, unit):
        start = self.rng.randrange(len(FRAME_EDGES) - 1)
        end = self._pick(FRAME_EDGES[max(start, 1) :])
        exclusion = self._pick(
            ["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"]
        )
        return f" {unit} BETWEEN {FRAME_EDGES[start]} AND {end}{exclusion}"

    def _key(self, scope):
        return self._expression(self._kind_in(scope), scope)

    def _grouped_outputs(self, kinds, scope, outermost):
        outputs, keys = [], []
        for kind in kinds:
            if kind == "uuid" or self._chance(0.4):
                keys.append(self._expression(kind, scope))
                outputs.append(keys[-1])
            else:
                numeric = outermost and kind != "float" and self._chance(0.35)
                outputs.append(self._aggregate("numeric" if numeric else kind, scope))
        sets = self._pick(["{}"] * 8 + ["ROLLUP ({})", "CUBE ({})", "GROUPING SETS ({}, ())"])
        tail = f" GROUP BY {sets.format(', '.join(keys))}" if keys else ""
        if keys and "big" in kinds and outputs[kinds.index("big")] not in keys and sets != "{}":
            outputs[kinds.index("big")] = f"GROUPING({', '.join(keys)})::bigint"
        if self._chance(0.25):
            aggregate = self._aggregate(self._pick(["big", "numeric"]), scope)
            tail += f" HAVING {aggregate} {self._pick(['>', '<=', '<>'])} {self.rng.randint(0, 3)}"
        return outputs, tail

    def _set_operation(self, kinds, depth):
        operator = self._pick(["UNION", "INTERSECT", "EXCEPT"]) + self._pick(["", " ALL"])
        return f"({self._select(kinds, depth)}) {operator} ({self._select(kinds, depth)})"

    def _top_n(self, kinds):
        positions = self.rng.sample(range(1, len(kinds) + 1), len(kinds))
        keys = ", ".join(f"{position}{self._pick(DIRECTIONS)}" for position in positions)
        offset = self._pick(["", "", " OFFSET 1"])
        return f" ORDER BY {keys} LIMIT {self.rng.randint(1, 20)}{offset}"

    # FROM clauses

    def _from_clause(self, depth):
        first = self._source(depth)
        sql, scope = first.sql, [first]
        for _ in range(self._pick([0, 1, 1, 2] if depth == 2 else [0, 0, 1])):
            if depth and self._chance(0.1):
                source = self._lateral(scope)
                scope.append(source)
                sql += f" {self._pick(['', 'LEFT '])}JOIN {source.sql} ON true"
                continue
            source = self._source(depth)
            on = f"{self._pick(scope).alias}.k = {source.alias}.k"
            scope.append(source)
            if self._chance(0.3):
                on += f" AND {self._predicate(scope)}"
            if self._chance(0.05):  # the engine has no gcd
                on = self._pick(
                    [
                        f"gcd(0, {scope[0].alias}.k % 9) = {source.alias}.k",
                        f"{on} AND gcd({scope[0].alias}.k % 9, {source.alias}.k % 9) < 3",
                    ]
                )
            join = self._pick(["", "", "", "LEFT ", "LEFT ", "RIGHT ", "FULL "])
            sql += f" {join}JOIN {source.sql} ON {on}"
        return sql, scope

    def _source(self, depth):
        alias = next(self.aliases)
        if self.ctes and self._chance(0.5):
            return Source(f"w {alias}", alias, self.ctes["w"])
        if depth and self._chance(0.15):
            sql, columns = self._derived_table(depth - 1)
            return Source(f"({sql}) {alias}", alias, columns)
        table = self._pick(self.tables)
        return Source(f"{table.name} {alias}", alias, table.columns, table)

    def _lateral(self, outer):
        alias, kind = next(self.aliases), self._pick(["int", "text", "decimal"])
        body, scope = self._subquery_body(outer, 0)
        is_total = self._chance(0.4)
        make = self._aggregate if is_total else self._expression
        tail = "" if is_total else f" ORDER BY 1, 2 DESC LIMIT {self.rng.randint(1, 3)}"
        sql = f"SELECT {make('int', scope)} AS k, {make(kind, scope)} AS x1 {body}{tail}"
        return Source(f"LATERAL ({sql}) {alias}", alias, {"k": "int", "x1": kind})

    def _derived_table(self, depth):
        kinds = ["int", *self._kinds()]
        sql = (self._set_operation if self._chance(0.3) else self._select)(kinds, depth)
        if self._chance(0.2):
            sql += self._top_n(kinds)
        return sql, dict(zip(_column_names(kinds), kinds, strict=True))

    # Conditions and subqueries

    def _condition(self, scope, depth):
        roll = self.rng.random()
        if roll < 0.2:
            left, right = self._condition(scope, depth), self._condition(scope, 0)
            return f"({left} {self._pick(['AND', 'OR', 'OR NOT'])} {right})"
        if roll < 0.55 and depth:
            return self._subquery_condition(scope, depth - 1)
        return self._predicate(scope)

    def _predicate(self, scope):
        if self._chance(0.2):
            return self._expression("bool", scope)
        return self._fill(self._pick(PREDICATES), scope, 1, self._kind_in(scope))

    def _subquery_condition(self, outer, depth):
        kind = self._kind_in(outer)
        value = self._expression(kind, outer)
        comparison = self._pick(["=", "<>", "<", ">="])
        if self._chance(0.15):
            body, scope = self._subquery_body(outer, depth)
            mean = self._fill(self._pick(["avg({decimal})", "0.5 * avg({int})"]), scope, 0)
            return f"({self._expression('decimal', outer)} {comparison} (SELECT {mean} {body}))"
        if self._chance(0.25):
            return f"({value} {comparison} {self._scalar_subquery(kind, outer)})"
        body, scope = self._subquery_body(outer, depth)
        test = self._pick(
            [
                *("EXISTS", "NOT EXISTS", f"{value} IN", f"{value} NOT IN"),
                *(f"{value} {comparison} ANY", f"{value} {comparison} ALL"),
            ]
        )
        return f"({test} (SELECT {self._expression(kind, scope)} {body}))"

    def _scalar_subquery(self, kind, outer):
        body, scope = self._subquery_body(outer, 0)
        if kind == "uuid" or self._chance(0.2):
            return f"(SELECT {self._expression(kind, scope)} {body} ORDER BY 1 LIMIT 1)"
        return f"(SELECT {self._aggregate(kind, scope)} {body})"

    def _subquery_body(self, outer, depth):
        """The FROM and WHERE clauses of a subquery, and the scope of its own columns."""
        source = self._source(0)
        conditions = []
        if self._chance(0.65):
            operator = self._pick(["=", "=", "=", "<"])
            conditions.append(f"{source.alias}.k {operator} {self._pick(outer).alias}.k")
        if self._chance(0.5):
            conditions.append(self._condition([source, *outer[: self._pick([0, 0, 1])]], depth))
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        return f"FROM {source.sql}{where}", [source]

    # Expressions

    def _aggregate(self, kind, scope, may_be_distinct=True):
        templates = AGGREGATES.get(kind, []) + ["count(*)"] * (kind == "big")
        if kind in KINDS and kind not in WITHOUT_MIN_AND_MAX:
            templates += [f"min({{{kind}}})", f"max({{{kind}}})"]
        distinct = "DISTINCT " if may_be_distinct and self._chance(0.25) else ""
        template = self._pick(templates).replace("{}", distinct)
        condition = f" FILTER (WHERE {self._predicate(scope)})" if self._chance(0.15) else ""
        return self._fill(template, scope, 1) + condition

    def _expression(self, kind, scope, depth=2):
        tables = [source for source in scope if source.table]
        if kind == "int" and tables and self._chance(0.02):
            source = self._pick(tables)
            self.hazards.append(Hazard(source.table, self._pick(HAZARDS)))
            return self.hazards[-1].over(source.alias)
        if depth and self._chance(0.25):
            templates = EXPRESSIONS.get(kind, []) * 2 + GENERIC_EXPRESSIONS
            return self._fill(self._pick(templates), scope, depth - 1, kind)
        columns = [f"{s.alias}.{name}" for s in scope for name, k in s.columns.items() if k == kind]
        return self._pick(columns) if columns else self._constant(kind)

    def _fill(self, template, scope, depth, generic_kind=None):
        """Fills the slots of a template. Those after the first often take a constant."""
        slots = itertools.count()

        def fill_slot(match):
            kind = match[1] or generic_kind
            if next(slots) and self._chance(0.45):
                return self._constant(kind)
            return self._expression(kind, scope, depth)

        return re.sub(r"\{(\w*)\}", fill_slot, template)

    def _constant(self, kind):
        type_ = KINDS[kind]
        return type_.literal(None if self._chance(0.03) else self._pick(type_.ordinary))

    def _kinds(self):
        return self.rng.choices(COMMON_KINDS, k=self.rng.randint(1, 4))

    def _kind_in(self, scope):
        return self._pick(list(self._pick(scope).columns.values()))

    def _pick(self, choices):
        return self.rng.choice(choices)

    def _chance(self, probability):
        return self.rng.random() < probability


def _column_names(kinds):
    return ["k", *(f"x{i}" for i in range(1, len(kinds)))]
