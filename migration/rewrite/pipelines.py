"""Finds the queue calls of a project, and groups those that one record passes through."""

import ast
from dataclasses import dataclass
from pathlib import Path

from migration.rewrite.analysis.dependencies import draws_of, is_draw, stages_of
from migration.rewrite.analysis.vocabulary import (
    BATCHERS,
    LIBRARY_STAGES,
    METHODS,
    PREFETCHERS,
    QUEUE_WORDS,
    constructs_of,
)
from migration.rewrite.edits import Edit
from migration.rewrite.project import Project
from migration.rewrite.syntax import Node


@dataclass(frozen=True)
class Site:
    number: int
    construct: str
    path: Path
    line: int
    # Other constructs that the same call may make, where a variable chooses between them.
    is_ambiguous: bool = False


def tag_pipelines(project: Project) -> list[list[Site]]:
    """Tag every queue call in the text, and return the calls pipeline by pipeline."""
    found: dict[Node, set[str]] = {}
    for path, source in project.sources.items():
        mentions = (
            QUEUE_WORDS.search(source.text) or "queue" in source.text or ".read(" in source.text
        )
        if mentions and _may_hold_queues(project, path) and project.tree(path):
            found.update({c: made for c in source.calls if (made := _constructs(project, c))})
    groups = {call: [call] for call in found}
    for call, made in found.items():
        for other in _feeders(project, call, made):
            if other in groups and groups[other] is not groups[call]:
                merged = groups[call] + groups[other]
                groups.update(dict.fromkeys(merged, merged))
    sites = {
        call: Site(number, min(made), call.source.path, call.lineno, len(made) > 1)
        for number, (call, made) in enumerate(found.items(), 1)
    }
    project.apply(_tag(call, site.number) for call, site in sites.items())
    distinct = {id(group): group for group in groups.values()}.values()
    return [sorted((sites[call] for call in group), key=lambda s: s.number) for group in distinct]


def _may_hold_queues(project: Project, path: Path) -> bool:
    key = (_may_hold_queues,)
    if key not in project.memo:
        sources = project.sources.items()
        likely = (
            file
            for file, source in sources
            if ("tensorflow" in source.text or "tf" in source.text)
            and QUEUE_WORDS.search(source.text)
            and ("tensorflow" in source.words or "tf" in source.words or "slim" in source.words)
        )
        project.memo[key] = {near for file in likely for near in project.related(file)}
    return path in project.memo[key]


def _constructs(project: Project, call: Node) -> set[str]:
    made = constructs_of(project, call)
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    if made or method not in METHODS:
        return made
    if method.startswith("read"):
        return {method} if is_draw(project, call) else set()
    return {method} if stages_of(project, call.func.value) else set()


def _feeders(project: Project, call: Node, made: set[str]) -> list[Node]:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    found = []
    if made & set(METHODS):
        found += stages_of(project, call.func.value)
    if made & {"read", "read_up_to", "QueueRunner"}:
        found += [stage for argument in given for stage in stages_of(project, argument)]
    if made & {*BATCHERS, *LIBRARY_STAGES, *PREFETCHERS, "enqueue", "enqueue_many"}:
        sizes = ("batch_size", "capacity", "min_after_dequeue", "num_threads", "name")
        data = [*call.args[:2], *(k.value for k in call.keywords if k.arg not in sizes)]
        found += [draw for argument in data for draw in draws_of(project, argument)]
    return found


def _tag(call: Node, number: int) -> Edit:
    source = call.source
    at = source.text.index("(", source.end(call.func)) + 1
    bare = len(call.args) == 1 and source.start(call.args[0]) < at  # f(x for x in y)
    return Edit(source, at, at, "" if bare else f"*__site{number}__,")


def describe(pipeline: list[Site]) -> str:
    """The constructs of a pipeline, upstream first."""
    order = ("producer", "Provider", "Reader", "Queue", "batch", "")
    names = dict.fromkeys(s.construct for s in pipeline if s.construct not in METHODS)
    ranked = sorted(names, key=lambda n: next(i for i, part in enumerate(order) if part in n))
    return ", ".join(ranked)
