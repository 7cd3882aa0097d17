"""Checks that per-record code may be built where its batcher stood, and in a graph of its own."""

import ast
import re
from collections.abc import Iterator

from migration.rewrite.analysis.bindings import MUTATORS, bindings_of, is_in_place
from migration.rewrite.analysis.dependencies import calls_under, nodes_under, taps_of
from migration.rewrite.analysis.values import callees, library_names, origins, reads_of
from migration.rewrite.analysis.vocabulary import tensorflow_names
from migration.rewrite.draft import Declined, Draft
from migration.rewrite.region import Region
from tf1_queues.source.file import parent, position
from tf1_queues.source.snippets import text_of
from tf1_queues.source.syntax import (
    Scope,
    Variable,
    call_taking,
    called_name,
    is_loaded,
    is_stored,
    last_name,
    method_call,
    method_name,
    name_of,
    scope_of,
    value_of,
)

_PYTHON_SEED = re.compile(r"\bseed\(")
_ITERATORS = re.compile(r"builtins\.(iter|zip|map|filter|enumerate|reversed)|(itertools|csv)\..*")
_ONLY_SHOWS = re.compile(r"print|log|write")
_CHANGERS = {*MUTATORS, "reverse", "clear", "fill"}
_KEEP_ARGUMENTS = {*MUTATORS, "set_shape"}
_STREAM_METHODS = {"read", "readline", "readlines", "write", "seek", "close", "next"}


def check_late_building(region: Region, under: list[ast.Call], *, built_twice: bool) -> None:
    """`under` holds every call that the region's code may make."""
    _check_python_draws(region, under, built_twice)
    for statement in _staying(region):
        moved = [each for each in region.code() if position(each) < position(statement)]
        for change in _clashes(region, moved, [statement]) if moved else []:
            reason = f"{text_of(change)} changes between the per-record code and its batcher"
            raise Declined(change, reason)
    if built_twice:
        for change in _changes_seen_by(region, region.code(), region.code(), moving=True):
            if not is_stored(change):
                reason = f"building the summaries again would change {text_of(change)} twice"
                raise Declined(change, reason)


def _staying(region: Region) -> list[ast.stmt]:
    """The statements that will now run before the per-record code, though they may follow it."""
    return [s for s in region.candidates if s not in region.inside and not isinstance(s, Scope)]


def _clashes(region: Region, moved: list[ast.AST], staying: list[ast.AST]) -> Iterator[ast.AST]:
    """The changes whose effect depends on which of the two runs first."""
    project = region.project
    yield from _changes_seen_by(region, staying, moved, moving=False)
    yield from _changes_seen_by(region, moved, staying, moving=True)
    if any(_uses_a_stream(project, call) for call in calls_under(project, moved)):
        yield from (c for c in calls_under(project, staying) if _uses_a_stream(project, c))


def _uses_a_stream(project: Draft, call: ast.Call) -> bool:
    """Whether it opens or advances a file or a Python iterator."""
    if names := library_names(project, call.func):
        return bool({"builtins.open", "builtins.next"}.intersection(names))
    return called_name(call) in _STREAM_METHODS and not callees(project, call)


def _changes_seen_by(
    region: Region, changer: list[ast.AST], reader: list[ast.AST], *, moving: bool
) -> Iterator[ast.AST]:
    """What `changer` changes and `reader` reads.

    If the changer is `moving`, the region has already followed the variables that it sets.
    """
    project = region.project
    reads = {n for n in nodes_under(project, reader) if isinstance(n, Variable) and is_loaded(n)}
    attributes = {read.attr for read in reads if isinstance(read, ast.Attribute)}
    for node in nodes_under(project, changer):
        is_direct = hasattr(node, "ctx") and scope_of(node) is region.scope
        if is_direct and moving:
            continue
        if isinstance(node, ast.Name) and not is_loaded(node):
            if is_direct and is_stored(node):
                is_seen = not reads.isdisjoint(reads_of(project, node))
            else:
                is_seen = (is_direct or _is_global(node)) and node.id in map(last_name, reads)
            is_seen = is_seen or any(_is_among(project, b, reads) for b in _updated(region, node))
        elif isinstance(node, ast.Attribute) and not is_loaded(node):
            is_seen = node.attr in attributes and not _is_fresh(node, region)
        elif isinstance(node, ast.Subscript) and not is_loaded(node):
            is_seen = not _is_fresh(node, region) and _is_among(project, node.value, reads)
        elif (call := method_call(node)) and method_name(call) in _CHANGERS:
            is_seen = not _is_fresh(node, region) and _is_among(project, node, reads)
        elif isinstance(node, Variable) and _may_be_changed_by_its_use(project, node):
            is_seen = not _is_fresh(node, region) and _is_among(project, node, reads - {node})
        else:
            continue
        if is_seen:
            yield node


def _updated(region: Region, name: ast.Name) -> list[ast.AST]:
    """What `name += ...` may change in place, as it does an array or a list."""
    project = region.project
    if not isinstance(parent(name), ast.AugAssign) or _is_fresh(name, region):
        return []
    is_number = all(
        isinstance(o, ast.Constant) for b in bindings_of(name) for o in origins(project, b)
    )
    return [] if is_number or taps_of(project, name) else list(bindings_of(name))


def _may_be_changed_by_its_use(project: Draft, value: Variable) -> bool:
    """Whether it is an iterator, or is given to unseen code that is called for its effect."""
    for each in origins(project, value):
        functions = callees(project, each) if isinstance(each, ast.Call) else ()
        yields = any(
            isinstance(n, ast.Yield | ast.YieldFrom) for f in functions for n in ast.walk(f)
        )
        names = library_names(project, each.func) if isinstance(each, ast.Call) else ()
        if yields or isinstance(each, ast.GeneratorExp) or any(map(_ITERATORS.fullmatch, names)):
            return True
    call, holder = call_taking(value), parent(value)
    if call is None or callees(project, call) or tensorflow_names(project, call.func):
        return False
    if not library_names(project, call.func) and method_name(call) in _KEEP_ARGUMENTS:
        return False
    is_for_effect = isinstance(parent(call), ast.Expr) and not _ONLY_SHOWS.search(
        text_of(call.func)
    )
    return is_for_effect or isinstance(holder, ast.keyword) and holder.arg in ("out", "dst")


def _is_global(name: ast.Name) -> bool:
    declarations = (n for n in ast.walk(scope_of(name)) if isinstance(n, ast.Global | ast.Nonlocal))
    return any(name.id in each.names for each in declarations)


def _is_among(project: Draft, value: ast.AST, reads: set[Variable]) -> bool:
    """Whether one of `reads` may give the very object that `value` does, other than a library."""
    made = {each for each in origins(project, value) if not isinstance(each, ast.alias)}
    is_read = any(not made.isdisjoint(origins(project, read)) for read in reads)
    return is_read and not library_names(project, value)


def _is_fresh(target: ast.AST, region: Region) -> bool:
    """Whether the object belongs to one call of a helper, which each call makes anew."""
    root, scope = target, scope_of(target)
    while isinstance(root, ast.Attribute | ast.Subscript):
        root = root.value
    if scope is region.scope or not isinstance(root, ast.Name):
        return False
    bindings = [each for each in bindings_of(root) if not is_in_place(each)]
    # Another variable's object, or an item of it, is not made anew.
    is_local = all(
        scope_of(each) is scope and not isinstance(value_of(each), Variable | ast.Subscript | None)
        for each in bindings
    )
    return name_of(scope) == "__init__" or (bool(bindings) and is_local)


def _check_python_draws(region: Region, under: list[ast.Call], built_twice: bool) -> None:
    project = region.project
    draws = [call for call in under if _is_python_draw(project, call)]
    if not draws or not any(_PYTHON_SEED.search(file.text) for file in project.near(region.gather)):
        return
    first = next((s for s in region.inside if set(draws) & set(calls_under(project, [s]))), None)
    overtaking = [each for each in _staying(region) if first and position(first) < position(each)]
    if built_twice or any(_is_python_draw(project, c) for c in calls_under(project, overtaking)):
        raise Declined(draws[0], "moving this code would change what Python's seeded draws give")


def _is_python_draw(project: Draft, call: ast.Call) -> bool:
    names = library_names(project, call.func)
    return any(name.startswith(("random.", "numpy.random.")) for name in names)
