"""Where a value goes: the forward direction of `values`."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from collections.abc import Iterable, Iterator

from migration.rewrite.analysis.bindings import bound_name, is_in_place, uses_of
from migration.rewrite.analysis.members import attributes_named, stores_of
from migration.rewrite.analysis.memory import remembered
from migration.rewrite.analysis.values import definitions, imported
from migration.rewrite.project import Project
from migration.rewrite.syntax import FUNCTIONS, SEQUENCES, Node, decorated, scope_of

# A step of a value's journey: the node that holds it, and its place in tuples around it.
Held = tuple[Node, tuple[int, ...]]


@remembered
def reads_of(project: Project, binding: Node) -> Iterable[Node]:
    """Every read of a binding, in any file."""
    if is_in_place(binding) and not isinstance(binding, ast.Attribute):
        return uses_of(binding)
    name, scope = bound_name(binding), scope_of(binding)
    found = list(uses_of(binding))
    if isinstance(binding, ast.Attribute) or not isinstance(scope, FUNCTIONS):
        attributes = attributes_named(project, name, binding)
        reads = (each for each in attributes if isinstance(each.ctx, ast.Load))
        found += [read for read in reads if binding in stores_of(project, read)]
    if isinstance(scope, ast.Module) and not isinstance(binding, ast.Attribute):
        for source in project.mentioning(name, binding):
            for node in source.named[name] if source is not binding.source else []:
                if isinstance(node, ast.alias):
                    found += reads_of(project, node) if binding in imported(project, node) else []
                elif isinstance(node, ast.Name) and is_in_place(node):
                    found += [node] if binding in definitions(project, node) else []
    return found


def next_steps(project: Project, held: Held) -> list[Held] | None:
    """Where a value is held next, or None if it is put to use where it is."""
    from migration.rewrite.analysis import calls

    node, place = held
    parent = node.parent
    if isinstance(node, ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store):
        if isinstance(node, SEQUENCES):
            starred = any(isinstance(target, ast.Starred) for target in node.elts)
            fits = place and not starred and place[0] < len(node.elts)
            return [(node.elts[place[0]], place[1:])] if fits else None
        if isinstance(node, ast.Subscript):
            return None
        return [(read, place) for read in reads_of(project, node)]
    if isinstance(parent, ast.Assign | ast.AnnAssign):
        return [(target, place) for target in getattr(parent, "targets", None) or [parent.target]]
    if isinstance(parent, ast.IfExp) and node is not parent.test:
        return [(parent, place)]
    if isinstance(parent, SEQUENCES):
        return [(parent, (parent.elts.index(node), *place))]
    is_picked = isinstance(parent, ast.Subscript) and node is parent.value and is_in_place(parent)
    if is_picked and place and isinstance(parent.slice, ast.Constant):
        return [(parent, place[1:])] if parent.slice.value == place[0] else []
    if isinstance(parent, ast.Return):
        function = scope_of(parent)
        if decorated(function, "property"):
            return [(read, place) for read in reads_of(project, function)]
        if not calls.escapes(project, function):
            return [(call, place) for call in calls.callers(project, function)]
    call = parent.parent if isinstance(parent, ast.keyword) else parent
    if isinstance(call, ast.Call) and node is not call.func:
        bound = [calls.bind(project, call, function) for function in calls.callees(project, call)]
        takers = [parameter for each in bound for parameter in each if each[parameter] is node]
        if takers and len(takers) == len(bound):
            return [(parameter, place) for parameter in takers]
    return None


def journey(project: Project, node: Node) -> Iterator[tuple[Held, list[Held] | None]]:
    """Each place that holds the value of `node`, with the places that follow it."""
    pending: list[Held] = [(node, ())]
    seen = set(pending)
    while pending:
        held = pending.pop(0)
        following = next_steps(project, held) if len(held[1]) < 4 else None
        yield held, following
        fresh = [step for step in following or [] if step not in seen]
        seen.update(fresh)
        pending += fresh


@remembered
def destinations(project: Project, node: Node) -> Iterable[Node]:
    """The expressions at which the value of `node` is put to use."""
    return [held[0] for held, following in journey(project, node) if following is None]
