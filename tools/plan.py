"""Reads from EXPLAIN (FORMAT JSON) what ran in the engine and what in PostgreSQL."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

type Node = dict[str, Any]

JOINS_AND_AGGREGATES = {"Hash Join", "Merge Join", "Nested Loop", "Aggregate", "Group", "WindowAgg"}


@dataclass(frozen=True)
class Plan:
    root: Node

    @property
    def nodes(self) -> list[Node]:
        return list(_walk(self.root))

    @property
    def lake_queries(self) -> list[Node]:
        return self._provided_by("LakeQuery")

    @property
    def lake_scans(self) -> list[Node]:
        return self._provided_by("LakeScan")

    @property
    def fallbacks(self) -> list[str]:
        """Why the engine gave up, for each node that ran PostgreSQL's plan instead."""
        return self._collect("Fallback")

    @property
    def not_pushed(self) -> list[str]:
        return self._collect("Not Pushed")

    @property
    def indexes(self) -> list[str]:
        return self._collect("Index Name")

    @property
    def files_read(self) -> int:
        return sum(self._collect("Files Read"))

    @property
    def files_cached(self) -> int:
        return sum(self._collect("Files Cached"))

    @property
    def files_pruned(self) -> int:
        return sum(self._collect("Files Pruned"))

    @property
    def direct_rows(self) -> int | None:
        """The rows that queries read without the engine, if any ran so."""
        counts: list[int] = self._collect("Direct Rows")
        return sum(counts) if counts else None

    @property
    def pushed(self) -> set[str]:
        """The operations that the engine did; without ANALYZE, those it is meant to do."""
        return {
            operation
            for node in self.lake_queries
            if "Fallback" not in node and node.get("Actual Loops") != 0
            for operation in node["Pushed"]
        }

    @property
    def ran_in_engine(self) -> bool:
        """Whether the engine did all the joins and aggregates, and never gave up."""
        left_over = JOINS_AND_AGGREGATES.intersection(self._collect("Node Type"))
        return bool(self.pushed) and not left_over and not self.fallbacks

    def _provided_by(self, provider: str) -> list[Node]:
        return [node for node in self.nodes if node.get("Custom Plan Provider") == provider]

    def _collect(self, key: str) -> list[Any]:
        return [node[key] for node in self.nodes if key in node]


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("Plans", []):
        yield from _walk(child)
