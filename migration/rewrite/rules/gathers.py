"""Removes a `__gather__` by bringing it and the `__element__`s that feed it into one block."""

import ast
from collections.abc import Iterator

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, is_in_place
from migration.rewrite.analysis.calls import callees
from migration.rewrite.analysis.dependencies import (
    assigned,
    draws_of,
    inputs_of,
    is_set_from_outside,
)
from migration.rewrite.analysis.members import stores_of
from migration.rewrite.analysis.region import Region, statements_before
from migration.rewrite.analysis.values import definitions, library_names
from migration.rewrite.chains import DATASET
from migration.rewrite.job import Job
from migration.rewrite.markers import element, is_element, notes_of, temporary
from migration.rewrite.project import KNOWN_LIBRARIES, Declined, Project
from migration.rewrite.rules import attributes, branches, functions, helpers, settings
from migration.rewrite.rules.room import make_room, named
from migration.rewrite.syntax import (
    FUNCTIONS,
    Node,
    position,
    repeats,
    scope_of,
    statement_of,
    within,
)


def resolve_a_gather(job: Job) -> bool:
    gathers = job.calls_to("__gather__")
    if not gathers:
        return False
    # The newest first, because each was made on the way to removing the one before.
    gather = max(gathers, key=lambda each: notes_of(each)["order"])
    draws = draws_of(job.project, gather)
    for draw in draws:
        if not is_element(draw):
            raise Declined(draw, "these records come from a queue that is made elsewhere")
        if notes_of(draw)["shape"] == "iterator":
            raise Declined(draw, "a batcher shares the records of one queue with other consumers")
    if not _cross_a_boundary(job, gather):
        _fuse(job, gather, draws)
    return True


def _cross_a_boundary(job: Job, gather: Node) -> bool:
    crossings = list(_crossings(job.project, gather))
    for kind, rule in (
        (ast.arg, helpers.take_a_dataset),
        (ast.Call, helpers.return_a_dataset),
        (ast.Attribute, attributes.store_a_dataset),
    ):
        found = list(dict.fromkeys(node for node in crossings if isinstance(node, kind)))
        if found:
            rule(job, found)
            return True
    if crossings:
        raise Declined(crossings[0], f"{crossings[0].id} brings records from outside this function")
    return False


def _crossings(project: Project, gather: Node) -> Iterator[Node]:
    """The parameters, calls, attributes and globals by which records enter the gather's scope."""
    scope = scope_of(gather)
    pending, seen = [gather.args[0]], set()
    while pending:
        node = pending.pop()
        if node in seen or is_element(node) or not hasattr(node, "parent"):
            continue
        seen.add(node)
        if isinstance(node, ast.expr) and not draws_of(project, node):
            continue
        if isinstance(node, ast.Name):
            for binding in definitions(project, node):
                if isinstance(binding, FUNCTIONS):
                    pending += binding.body if scope_of(binding) is scope else []
                elif isinstance(binding, ast.arg):
                    yield from [binding] if scope_of(binding) is scope and _is_own(binding) else []
                elif within(binding, scope) and not isinstance(binding, ast.alias):
                    pending += assigned(project, binding)
                elif not is_in_place(binding):
                    yield node
        elif isinstance(node, ast.Attribute) and _is_stored_by_methods(project, node):
            stores = stores_of(project, node)
            own = [store for store in stores if store in bindings_of(node)]
            pending += [value for store in own for value in assigned(project, store)]
            values = (v for store in stores if store not in own for v in assigned(project, store))
            if any(_foreign_draws(project, value, scope) for value in values):
                yield node
        else:
            pending += ast.iter_child_nodes(node)
            if isinstance(node, ast.Call) and callees(project, node):
                given = {d for part in node.args + node.keywords for d in draws_of(project, part)}
                if set(_foreign_draws(project, node, scope)) - given:
                    yield node


def _is_own(parameter: Node) -> bool:
    return isinstance(parameter.parent.parent, FUNCTIONS)


def _foreign_draws(project: Project, value: Node, scope: Node) -> list[Node]:
    return [draw for draw in draws_of(project, value) if scope_of(draw) is not scope]


def _is_stored_by_methods(project: Project, attribute: Node) -> bool:
    stores = stores_of(project, attribute)
    on_self = (isinstance(s, ast.Attribute) and not is_set_from_outside(s) for s in stores)
    return any(on_self) and not any(map(is_set_from_outside, stores))


def _fuse(job: Job, gather: Node, elements: list[Node]) -> None:
    project = job.project
    if not elements:
        _draw_from_nothing(job, gather)
        return
    for each in elements:
        if scope_of(each) is not scope_of(gather):
            raise Declined(each, "its records reach the batcher by a route that cannot be followed")
        if repeats(gather, each):
            raise Declined(gather, "several batchers, made in a loop, share the same records")
        if make_room(project, each):
            return
        if len(getattr(each.parent, "targets", [])) != 1:
            project.apply(named(each, "record"))
            return
    candidates = statements_before(gather, elements)
    for each in elements:
        if statement_of(each) not in candidates:
            branches.merge_after(job, each, gather)
            return
    elements = sorted(elements, key=position)
    region = Region(project, gather, elements)
    if region.leaks:
        region = Region(project, gather, elements, open_all=True)
    if not settings.separate_a_setting(project, region) and not branches.split_before(job, region):
        functions.write_function(job, region)


def _draw_from_nothing(job: Job, gather: Node) -> None:
    """A queue fed by no reader evaluates its tensors over and over."""
    if not notes_of(gather).get("final"):
        raise Declined(gather, "on this path the tensors do not come from the queue")
    for node in inputs_of(job.project, gather):
        if isinstance(node, ast.arg):
            raise Declined(node, f"nothing in these files calls {scope_of(node).name}()")
        roots = {name.split(".")[0] for name in library_names(job.project, node.func)}
        if roots - KNOWN_LIBRARIES:
            raise Declined(node, "the tensors come from code that cannot be seen from these files")
    dataset, step = temporary("dataset"), temporary("_")
    lines = [f"{dataset} = {DATASET}.counter()", f"{step} = {element(dataset, 'one')}"]
    # The extra argument makes the gather depend on the counter.
    end = gather.source.end(gather) - 1
    link = edits.Edit(gather.source, end, end, f", {step}")
    job.project.apply([edits.before(gather, lines), link])
