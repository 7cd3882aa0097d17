"""Finds queue functions that are called where it cannot be seen, as through functools.partial."""

import ast
from collections.abc import Iterator

from migration.rewrite.analysis.calls import is_called
from migration.rewrite.analysis.uses import destinations, reads_of
from migration.rewrite.analysis.values import origins
from migration.rewrite.analysis.vocabulary import (
    BATCHERS,
    LIBRARY_STAGES,
    PREFETCHERS,
    PRODUCERS,
    QUEUES,
    constructs_named,
    tensorflow_names,
)
from migration.rewrite.job import Job
from migration.rewrite.project import Declined, Project
from migration.rewrite.source import Source
from migration.rewrite.syntax import Node, last_name

# Readers are often passed around, and start no runner by themselves.
_MAKERS = {*BATCHERS, *PRODUCERS, *QUEUES, *PREFETCHERS, *LIBRARY_STAGES} - {"LMDBReader"}


def check_no_hidden_calls(job: Job) -> None:
    """Such a call may belong to this pipeline, which would then be ported only in part."""
    project = job.project
    for path in sorted({near for file in job.files for near in project.related(file)}):
        source = project.sources[path]
        if source.words & _MAKERS and project.tree(path):
            for node, name in (*_passed_on(project, source), *_looked_up(project, source)):
                raise Declined(node, f"{name} is called in a way that cannot be followed")


def _passed_on(project: Project, source: Source) -> Iterator[tuple[Node, str]]:
    for name in sorted(source.words & _MAKERS):
        for node in source.named[name]:
            for mention in reads_of(project, node) if isinstance(node, ast.alias) else [node]:
                is_named = not _is_followed(mention) and constructs_named(project, mention)
                if is_named and _escapes(project, mention):
                    yield mention, name


def _escapes(project: Project, mention: Node) -> bool:
    ends = [end for end in destinations(project, mention) if not _is_followed(end)]
    takers = [end.parent for end in ends if isinstance(end.parent, ast.Call | ast.keyword)]
    if takers:
        return any(last_name(getattr(each, "func", None)) != "isinstance" for each in takers)
    # It may lie in a table, from which a call that can be followed takes it.
    calls = (call for call in mention.source.calls if call.site)
    return bool(ends) and not any(mention in origins(project, call.func) for call in calls)


def _looked_up(project: Project, source: Source) -> Iterator[tuple[Node, str]]:
    for call in source.calls if "getattr" in source.words else []:
        if last_name(call.func) == "getattr" and len(call.args) > 1:
            names = {str(getattr(each, "value", "")) for each in origins(project, call.args[1])}
            if names & _MAKERS and tensorflow_names(project, call.args[0]):
                yield call, min(names & _MAKERS)


def _is_followed(node: Node) -> bool:
    """Whether it is called on the spot, or is a module with its function's name."""
    return is_called(node) or isinstance(node.parent, ast.Attribute)
