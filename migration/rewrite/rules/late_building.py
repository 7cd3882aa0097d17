"""Per-record code is built where its batcher stood, in a graph of its own. Checks that is safe."""

import ast
import re
from collections.abc import Iterator

from migration.rewrite.analysis.bindings import MUTATORS, bindings_of
from migration.rewrite.analysis.calls import callees
from migration.rewrite.analysis.dependencies import calls_under, nodes_under
from migration.rewrite.analysis.region import Region
from migration.rewrite.analysis.uses import reads_of
from migration.rewrite.analysis.values import library_names, origins
from migration.rewrite.analysis.vocabulary import effect_of
from migration.rewrite.edits import text_of
from migration.rewrite.project import Declined, Project
from migration.rewrite.syntax import FUNCTIONS, Node, last_name, method_call, position, scope_of

_PYTHON_SEED = re.compile(r"\bseed\(")
_CHANGERS = {*MUTATORS, "reverse", "clear", "fill"}
_STREAM_METHODS = {"read", "readline", "readlines", "write", "seek", "close", "next"}


def check_late_building(project: Project, region: Region, under: list[Node]) -> None:
    """`under` holds every call that the region's code may make."""
    # With summaries the function is built twice.
    has_summaries = any(effect_of(project, call) == "summary" for call in under)
    _check_python_draws(project, region, under, has_summaries)
    for statement in _staying(region):
        moved = [each for each in region.code() if position(each) < position(statement)]
        for change in _clashes(project, region, moved, [statement]) if moved else []:
            reason = f"{text_of(change)} changes between the per-record code and its batcher"
            raise Declined(change, reason)
    if has_summaries:
        for change in _changes_seen_by(project, region, region.code(), region.code(), moving=True):
            if not isinstance(getattr(change, "ctx", None), ast.Store):
                reason = f"building the summaries again would change {text_of(change)} twice"
                raise Declined(change, reason)
    _check_names_are_not_looked_up(project, under)


def _staying(region: Region) -> list[Node]:
    """The statements that will now run before the per-record code, though they may follow it."""
    others = (each for each in region.candidates if each not in region.inside)
    return [each for each in others if not isinstance(each, (*FUNCTIONS, ast.ClassDef))]


def _clashes(
    project: Project, region: Region, moved: list[Node], staying: list[Node]
) -> Iterator[Node]:
    """The changes whose effect depends on which of the two runs first."""
    yield from _changes_seen_by(project, region, staying, moved, moving=False)
    yield from _changes_seen_by(project, region, moved, staying, moving=True)
    if any(_uses_a_stream(project, call) for call in calls_under(project, moved)):
        yield from (c for c in calls_under(project, staying) if _uses_a_stream(project, c))


def _uses_a_stream(project: Project, call: Node) -> bool:
    """Whether it opens or advances a file or a Python iterator."""
    names = library_names(project, call.func)
    if names:
        return bool({"builtins.open", "builtins.next"}.intersection(names))
    return last_name(call.func) in _STREAM_METHODS and not callees(project, call)


def _changes_seen_by(
    project: Project, region: Region, changer: list[Node], seer: list[Node], *, moving: bool
) -> Iterator[Node]:
    """If the changer is `moving`, the region has already followed the variables that it sets."""
    named = (n for n in nodes_under(project, seer) if isinstance(n, ast.Name | ast.Attribute))
    reads = {node for node in named if isinstance(node.ctx, ast.Load)}
    attributes = {read.attr for read in reads if isinstance(read, ast.Attribute)}
    for node in nodes_under(project, changer):
        is_store = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        call = method_call(node) if isinstance(node, ast.expr) else None
        is_direct = hasattr(node, "ctx") and scope_of(node) is region.scope
        if is_direct and moving:
            continue
        if is_store and isinstance(node, ast.Name):
            if is_direct and isinstance(node.ctx, ast.Store):
                is_seen = not reads.isdisjoint(reads_of(project, node))
            else:
                is_shared = is_direct or _is_global(node)
                is_seen = is_shared and any(last_name(read) == node.id for read in reads)
        elif is_store and isinstance(node, ast.Attribute):
            is_seen = node.attr in attributes and not _is_fresh(node, region)
        elif is_store and isinstance(node, ast.Subscript):
            is_seen = not _is_fresh(node, region) and _is_among(project, node.value, reads)
        elif call is not None and last_name(call.func) in _CHANGERS:
            is_seen = not _is_fresh(node, region) and _is_among(project, node, reads)
        else:
            continue
        if is_seen:
            yield node


def _is_global(name: Node) -> bool:
    declarations = (n for n in ast.walk(scope_of(name)) if isinstance(n, ast.Global | ast.Nonlocal))
    return any(name.id in each.names for each in declarations)


def _is_among(project: Project, value: Node, reads: set[Node]) -> bool:
    """Whether one of `reads` may give the very object that `value` does, other than a library."""
    made = {each for each in origins(project, value) if not isinstance(each, ast.alias)}
    is_read = any(not made.isdisjoint(origins(project, read)) for read in reads)
    return is_read and not library_names(project, value)


def _is_fresh(target: Node, region: Region) -> bool:
    """Whether the object belongs to one call of a helper, which each call makes anew."""
    root, scope = target, scope_of(target)
    while isinstance(root, ast.Attribute | ast.Subscript):
        root = root.value
    if scope is region.scope or not isinstance(root, ast.Name):
        return False
    bindings = bindings_of(root)
    is_local = all(scope_of(each) is scope and not isinstance(each, ast.arg) for each in bindings)
    return getattr(scope, "name", "") == "__init__" or (bool(bindings) and is_local)


def _check_python_draws(
    project: Project, region: Region, under: list[Node], has_summaries: bool
) -> None:
    draws = [call for call in under if _is_python_draw(project, call)]
    related = (project.sources[file] for file in project.related(region.gather.source.path))
    if not draws or not any(_PYTHON_SEED.search(source.text) for source in related):
        return
    first = next((s for s in region.inside if set(draws) & set(calls_under(project, [s]))), None)
    overtaking = [each for each in _staying(region) if first and position(first) < position(each)]
    if has_summaries or any(
        _is_python_draw(project, call) for call in calls_under(project, overtaking)
    ):
        raise Declined(draws[0], "moving this code would change what Python's seeded draws give")


def _is_python_draw(project: Project, call: Node) -> bool:
    names = library_names(project, call.func)
    return any(name.startswith(("random.", "numpy.random.")) for name in names)


def _check_names_are_not_looked_up(project: Project, under: list[Node]) -> None:
    for call in under:
        for keyword in call.keywords:
            if keyword.arg == "name" and isinstance(keyword.value, ast.Constant):
                name = str(keyword.value.value)
                lookup = re.compile(rf"""["'/]{re.escape(name)}:\d+["']""")
                files = project.related(call.source.path)
                if any(lookup.search(project.sources[file].text) for file in files):
                    raise Declined(call, f"the per-record tensor {name!r} is looked up by its name")
