"""Random expressions, aggregates and window calls, over the columns of some sources."""

import itertools
import re
from dataclasses import dataclass

from tests.support import query_templates as templates
from tests.support.choices import Chooser
from tests.support.random_tables import KINDS, KINDS_WITH_SYNONYMS

step = Chooser.step
# In the engine. They are used less, since a query that PostgreSQL runs proves little.
UNGROUPABLE_KINDS = {"interval", "json"}


@dataclass(frozen=True)
class Source:
    """An item of a FROM clause, or the groups of a query. A list of them is a scope."""

    columns: dict[str, str]  # the kind of each expression
    key: str  # an integer to join by
    id: str | None = None  # unique, if there is one
    is_groups: bool = False


class ExpressionGenerator(Chooser):
    """Notes what the reader of its expressions has to allow for."""

    def __init__(self, schema, rng=None, script=None):
        super().__init__(rng, script)
        self.schema = schema
        self.can_fail = False
        self.picks_among_synonyms = False
        self.parameters = None  # a list, where constants may become parameters

    @step
    def expression(self, kind, scope, depth=2):
        if depth and self.chance(0.3):
            own = templates.EXPRESSIONS.get(kind)
            options = own if own and not self.chance(0.3) else templates.GENERIC_EXPRESSIONS
            return self.fill(self.pick(options), scope, depth - 1, kind)
        columns = [sql for source in scope for sql, k in source.columns.items() if k == kind]
        return self.pick(columns) if columns else self.constant(kind)

    @step
    def predicate(self, scope):
        if self.chance(0.3):
            return self.fill(self.pick(templates.EXPRESSIONS["bool"]), scope, 1)
        return self.fill(self.pick(templates.PREDICATES), scope, 1, self.kind_in(scope))

    @step
    def aggregate(self, kind, scope, over=""):
        """Nothing if there is none of this kind."""
        options = templates.AGGREGATES.get(kind, [])
        if kind not in templates.WITHOUT_EXTREMES and not (options and self.chance(0.7)):
            options = templates.EXTREMES
            self.picks_among([kind])
        if not over and (not options or self.chance(0.15)):
            options = templates.ORDERED_AGGREGATES.get(kind, [])
            options = options + templates.GENERIC_ORDERED_AGGREGATES
            self.picks_among([kind])
        if not options:
            return None
        template = self.pick(options)
        distinct = "DISTINCT " if not over and self.chance(0.25) else ""
        has_filter = not scope[0].is_groups and self.chance(0.15)
        ending = (f" FILTER (WHERE {self.predicate(scope)})" if has_filter else "") + over
        return self.fill(template, scope, 1, kind, DISTINCT=distinct, FILTER=ending)

    @step
    def window_call(self, kind, scope):
        window = f"PARTITION BY {self.key(scope)}" if self.chance(0.6) else ""
        calls = []
        if self.chance(0.8):
            unit = self.pick(["", "RANGE", "GROUPS", "ROWS"])
            key_kind = self.pick(["int", *templates.DISTANCES]) if unit == "RANGE" else "int"
            keys = [self.expression(key_kind, scope) if unit == "RANGE" else self.key(scope)]
            self.can_fail |= key_kind != "int"
            calls = templates.RANKINGS.get(kind, [])
            # Only the ids of tables put the rows in a total order.
            is_total = unit != "RANGE" and all(each.id for each in scope) and self.chance(0.7)
            if is_total:
                keys += [source.id for source in scope]
                calls = calls + templates.NUMBERINGS.get(kind, []) * 3 + templates.OF_OTHER_ROWS
            window += " ORDER BY " + ", ".join(key + self.word("DIRECTION") for key in keys)
            if unit and (is_total or unit != "ROWS"):
                window += self._frame(unit, templates.DISTANCES[key_kind])
        over = f" OVER ({window.strip()})"
        if calls and self.chance(0.5):
            return self.fill(self.pick(calls), scope, 1, kind) + over
        return self.aggregate(kind, scope, over) or self.expression(kind, scope)

    def _frame(self, unit, distances):
        edges = [
            "UNBOUNDED PRECEDING",
            *(f"{self.pick(distances)} PRECEDING" for _ in range(2)),
            "CURRENT ROW",
            *(f"{self.pick(distances)} FOLLOWING" for _ in range(2)),
            "UNBOUNDED FOLLOWING",
        ]
        start = self.pick(range(len(edges) - 1))
        end = self.pick(edges[max(start, 1) :])
        return f" {unit} BETWEEN {edges[start]} AND {end}{self.pick(templates.EXCLUSIONS)}"

    def key(self, scope):
        return self.expression(self.kind_in(scope), scope)

    def kind_in(self, scope):
        kinds = list(self.pick(scope).columns.values())
        usual = [kind for kind in kinds if kind not in UNGROUPABLE_KINDS]
        return self.pick(usual if usual and not self.chance(0.1) else kinds)

    def picks_among(self, kinds):
        """Notes that the query keeps one of several equal values."""
        self.picks_among_synonyms |= not KINDS_WITH_SYNONYMS.isdisjoint(kinds)

    def fill(self, template, scope, depth, generic_kind=None, **words):
        """Fills the slots of a template. Those after the first often take a constant."""
        self.can_fail |= template.startswith("!")
        operands = []

        def fill_slot(match):
            if match[1] == "=":
                return operands[0]
            if match[1].isupper():
                return words[match[1]] if match[1] in words else self.word(match[1])
            kind = match[1] or generic_kind
            is_constant = operands and self.chance(0.45)
            operands.append(
                self.constant(kind) if is_constant else self.expression(kind, scope, depth)
            )
            return operands[-1]

        return re.sub(r"\{([\w=]*)\}", fill_slot, template.removeprefix("!"))

    @step
    def constant(self, kind):
        value = None if self.chance(0.03) else self.pick(self.schema.constants[kind])
        literal = KINDS[kind].literal(value)
        if self.parameters is None or not self.chance(0.6):
            return literal
        self.parameters.append((KINDS[kind].name, literal))
        return f"${len(self.parameters)}"

    @step
    def word(self, name):
        if name == "COLLATION":
            return self.schema.collation
        if name == "REGEX":
            return f"'{self.pick(['', '', '^'])}{self._regex(2)}{self.pick(['', '', '$'])}'"
        if name in templates.PIECES:
            return f"'{''.join(self.pick(templates.PIECES[name]) for _ in self.times(1, 4))}'"
        return self.pick(templates.WORDS[name])

    @step
    def _regex(self, depth):
        pattern = ""
        for _ in self.times(1, 3):
            if depth and self.chance(0.3):
                branches = "|".join(self._regex(depth - 1) for _ in self.times(1, 2))
                pattern += f"({self.pick(['', '', '?:'])}{branches})"
            else:
                pattern += self.pick(templates.REGEX_ATOMS)
            pattern += self.pick(templates.REGEX_REPEATS)
        return pattern

    def times(self, least, most):
        return itertools.repeat(None, self.pick(range(least, most + 1)))
