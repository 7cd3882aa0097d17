"""Helpers that took or returned one record's tensors take or return a dataset."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import uses_of
from migration.rewrite.analysis.calls import bind, callees, callers, escapes
from migration.rewrite.analysis.dependencies import is_per_record
from migration.rewrite.analysis.structure import changes_in_a_dataset, structure_of
from migration.rewrite.edits import Edit, argument, code_of, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import element, gather, temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.rules.bundles import drawn_like, pack, unpack
from migration.rewrite.rules.room import make_room
from migration.rewrite.syntax import (
    FUNCTIONS,
    SEQUENCES,
    Node,
    default_of,
    has_stars,
    holder_in,
    parameters_of,
    position,
    returns_of,
    scope_of,
    self_of,
)


def all_calls(project: Project, function: Node) -> list[Node]:
    """The calls of a function whose signature is about to change."""
    if not isinstance(function, FUNCTIONS):
        raise Declined(function, "the records pass through a lambda")
    for place in escapes(project, function):
        raise Declined(place, f"{function.name}() would change, and is handed to other code")
    for path in project.related(function.source.path):
        if function.name in project.sources[path].words and not project.tree(path):
            raise Declined(function, f"{path.name} may call {function.name}() and cannot be parsed")
    return callers(project, function)


def take_a_dataset(job: Job, needed: list[Node]) -> None:
    project, function = job.project, scope_of(needed[0])
    calls = all_calls(project, function)
    if any(make_room(project, node) for node in [*calls, function.body[0]]):
        return
    carried = [
        each
        for each in parameters_of(function)
        if each in needed or each is not self_of(function) and is_per_record(project, each)
    ]
    if not carried:
        raise Declined(
            needed[0], "its records reach the batcher by a route that cannot be followed"
        )
    name = temporary("dataset")
    changes = _collapse([_parameter_span(each) for each in carried], function.args, name)
    for call in calls:
        given = bind(project, call, function)
        if has_stars(call) or len(callees(project, call)) > 1 or not set(carried) <= set(given):
            raise Declined(call, f"the tensors given to {function.name}() cannot be told apart")
        dataset, values = temporary("dataset"), [given[each] for each in carried]
        changes.append(edits.before(call, [pack(project, dataset, values)]))
        spans = [v.parent if isinstance(v.parent, ast.keyword) else v for v in values]
        text = f"{name}={dataset}" if isinstance(spans[0], ast.keyword) else dataset
        changes += _collapse([(span, span) for span in spans], call, text)
    reads = [read for each in carried for read in uses_of(each)]
    first = holder_in(function.body, min(reads, key=position))
    line = unpack(project, name, [each.arg for each in carried], carried[0])
    project.apply([*changes, edits.before(first, [line], above_comments=True)])


def _parameter_span(parameter: Node) -> tuple[Node, Node]:
    signature = parameter.parent
    if parameter in (signature.vararg, signature.kwarg):
        raise Declined(parameter, "the tensors arrive through *args or **kwargs")
    return parameter, default_of(parameter) or parameter


def _collapse(spans: list[tuple[Node, Node]], holder: Node, text: str) -> list[Edit]:
    """Put `text` in place of the first of some parameters or arguments, and drop the rest."""
    source = holder.source
    first, last = spans[0]
    default = "=None" if first is not last else ""
    changes = [Edit(source, source.start(first), source.end(last), text + default)]
    for first, last in spans[1:]:
        comma = len(source.text[: source.start(first)].rstrip()) - 1
        if source.text[comma] != ",":
            raise Declined(first, "a comment or parentheses stand among the arguments")
        changes.append(Edit(source, comma, source.end(last), ""))
    return changes


def return_a_dataset(job: Job, needed: list[Node]) -> None:
    project = job.project
    functions, calls = _family(project, needed[0])
    values = [value for function in functions for value in returns_of(function)]
    if any(make_room(project, node) for node in [*calls, *values]):
        return
    structures = {structure_of(project, value) for value in values}
    kinds = {"tuple" if each.kind == "list" else each.kind for each in structures}
    parts = [part for value in values for part in getattr(value, "elts", [])]
    nested = any(changes_in_a_dataset(project, value) for value in values)
    if len(kinds) > 1 or kinds & {"unknown", "object"} or nested:
        if len(values) > 1:
            raise Declined(values[1], "it cannot be seen that each return gives the same structure")
        dataset = temporary("dataset")
        lines = [f"{dataset} = {gather(argument(values[0]), deferred=True)}", f"return {dataset}"]
        project.apply([edits.replace_statement(values[0].parent, lines)])
    elif any(not is_per_record(project, part) for part in parts):
        _return_beside(project, values, calls)
    else:
        changes = []
        for value in values:
            dataset = temporary("dataset")
            changes.append(edits.before(value, [pack(project, dataset, [value])]))
            changes.append(edits.replace(value.parent, f"return {dataset}"))
        for call in calls:
            dataset = temporary("dataset")
            changes.append(edits.before(call, [f"{dataset} = {code_of(call)}"]))
            changes.append(edits.replace(call, drawn_like(project, dataset, values[0])))
        project.apply(changes)


def _family(project: Project, call: Node) -> tuple[list[Node], list[Node]]:
    """Functions that share call sites, and so must all change together, with those sites."""
    functions, calls = [], [call]
    for each in calls:
        for function in callees(project, each):
            if function not in functions:
                functions.append(function)
                calls += [other for other in all_calls(project, function) if other not in calls]
    return functions, calls


def _return_beside(project: Project, values: list[Node], calls: list[Node]) -> None:
    """Return the dataset, followed by the values that are the same for every record."""
    splits = {tuple(is_per_record(project, p) for p in getattr(v, "elts", [])) for v in values}
    split = splits.pop()
    if splits or not any(split):
        raise Declined(values[-1], "not every return gives records in the same places")
    changes = []
    for value in values:
        dataset = temporary("dataset")
        carried, kept = _divide(value.elts, split)
        changes.append(edits.before(value, [pack(project, dataset, carried)]))
        changes.append(edits.replace(value.parent, f"return {_listed(dataset, kept)}"))
    for call in calls:
        targets = getattr(call.parent, "targets", [None])
        if not isinstance(targets[0], SEQUENCES) or len(targets[0].elts) != len(split):
            raise Declined(call, "records and other values are returned together, and kept so")
        dataset = temporary("dataset")
        carried, kept = _divide(targets[0].elts, split)
        first = _divide(values[0].elts, split)[0][0]
        draw = unpack(project, dataset, [text_of(target) for target in carried], first)
        lines = [f"{_listed(dataset, kept)} = {code_of(call)}", draw]
        changes.append(edits.replace_statement(call.parent, lines))
    project.apply(changes)


def _divide(items: list[Node], split: tuple[bool, ...]) -> tuple[list[Node], list[Node]]:
    pairs = list(zip(items, split, strict=True))
    return [item for item, flag in pairs if flag], [item for item, flag in pairs if not flag]


def _listed(dataset: str, others: list[Node]) -> str:
    return ", ".join([dataset, *map(code_of, others)])


def return_with_function(
    project: Project, gather_call: Node, name: str, spread: bool
) -> list[Edit]:
    """A dataset cannot carry an object, so return raw records and the function that parses one."""
    function = scope_of(gather_call)
    value = returns_of(function)[0]
    changes = [edits.replace(value, f"{code_of(value)}, {name}")]
    for call in callers(project, function):
        dataset, parse = temporary("dataset"), temporary("parse")
        record = f"*{element(dataset, 'tuple')}" if spread else element(dataset, "one")
        changes.append(edits.before(call, [f"{dataset}, {parse} = {code_of(call)}"]))
        changes.append(edits.replace(call, f"{parse}({record})"))
    return changes
