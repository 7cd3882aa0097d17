"""The state of one pipeline's port, shared by the rules."""

from dataclasses import dataclass, field
from pathlib import Path

from migration.rewrite.analysis.structure import Structure
from migration.rewrite.project import Project
from migration.rewrite.syntax import Node


@dataclass
class Job:
    project: Project
    # The construct at each tagged call of the pipeline, such as "shuffle_batch" or "read".
    constructs: dict[int, str]
    files: list[Path]
    # Files whose programs already have a per-record function that keeps the graph's own seed.
    keeps_graph_seed: set[Path]
    # Joins whose list is now one member, and joins whose list now holds datasets.
    collapsed: set[int] = field(default_factory=set)
    merged: dict[int, Structure] = field(default_factory=dict)
    # Queues that several dequeue() calls share.
    shared: set[int] = field(default_factory=set)
    uses_table: bool = False
    notes: list[tuple[str, str]] = field(default_factory=list)

    def sites(self, *kinds: dict[str, str] | set[str]) -> list[Node]:
        """The calls not yet rewritten, of any of `kinds` or else of all."""
        return [
            call
            for path in self.files
            for call in self.project.sources[path].calls
            if call.site in self.constructs
            and (not kinds or any(self.construct(call) in kind for kind in kinds))
        ]

    def construct(self, call: Node) -> str:
        return self.constructs.get(getattr(call, "site", None) or 0, "")

    def calls_to(self, marker: str) -> list[Node]:
        sources = (source for source in self.project.sources.values() if marker in source.text)
        return [c for s in sources for c in s.calls if getattr(c.func, "id", "") == marker]
