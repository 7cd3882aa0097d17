"""What a tensor is computed from, and what a piece of code calls."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from collections.abc import Iterable, Iterator

from migration.rewrite.analysis.bindings import bindings_of, flow_of, is_in_place, variable_of
from migration.rewrite.analysis.calls import arguments_for, arguments_in, callees
from migration.rewrite.analysis.members import stores_of
from migration.rewrite.analysis.memory import cached
from migration.rewrite.analysis.values import definitions, imported, origins
from migration.rewrite.analysis.vocabulary import (
    BATCHERS,
    LIBRARY_STAGES,
    PRODUCERS,
    QUEUES,
    READERS,
    constructs_of,
    effect_of,
)
from migration.rewrite.markers import is_element
from migration.rewrite.project import Project
from migration.rewrite.syntax import (
    FUNCTIONS,
    SEQUENCES,
    Node,
    ancestors,
    last_name,
    returns_of,
    scope_of,
    self_of,
    statement_of,
    within,
)

_STATIC = {"shape", "get_shape", "dtype"}
_MOST_PRECISE_STEPS = 30_000
Context = tuple[tuple[Node, Node], ...]  # The calls entered so far, each with its function.


def stages_of(project: Project, value: Node) -> list[Node]:
    """The calls that may have made `value`, where it is a queue or a reader."""
    made = (each for each in origins(project, value) if isinstance(each, ast.Call))
    return [call for call in made if constructs_of(project, call)]


def is_draw(project: Project, call: Node) -> bool:
    """Whether each evaluation of `call` takes a new record or batch."""
    if not isinstance(call, ast.Call):
        return False
    if is_element(call):
        return True
    made = constructs_of(project, call)
    if made:
        return bool(made & {*BATCHERS, *LIBRARY_STAGES, "slice_input_producer"})
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    if method.startswith("dequeue"):
        return not callees(project, call)
    if method in ("read", "read_up_to") and (call.args or call.keywords):
        parts = [call.func.value, *call.args[:1], *(k.value for k in call.keywords)]
        stages = {*READERS, *PRODUCERS, *QUEUES}
        known = (constructs_of(project, s) for part in parts for s in stages_of(project, part))
        return not callees(project, call) and any(each & stages for each in known)
    return False


def _waited_for(node: Node) -> list[Node]:
    return [
        item.context_expr
        for above in ancestors(node)
        if isinstance(above, ast.With)
        for item in above.items
        if last_name(getattr(item.context_expr, "func", None)) == "control_dependencies"
    ]


def assigned(project: Project, binding: Node) -> list[Node]:
    """The expressions that give a stored or changed variable its value."""
    statement = statement_of(binding)
    controls = _waited_for(binding)
    top = binding
    while isinstance(top.parent, (*SEQUENCES, ast.Starred)) and not is_in_place(binding):
        top = top.parent
    holder = top.parent
    if is_in_place(binding):
        return [*controls, getattr(statement, "value", None) or holder]
    if isinstance(holder, ast.For | ast.comprehension):
        return [holder.iter]
    if isinstance(holder, ast.withitem):
        return [holder.context_expr]
    if isinstance(holder, ast.AugAssign):
        return [holder.value, binding]
    value = getattr(holder, "value", None)
    if binding.parent is top and isinstance(value, SEQUENCES) and len(value.elts) == len(top.elts):
        value = value.elts[top.elts.index(binding)]
    return [*controls, value] if value else []


@cached
def inputs_of(project: Project, start: Node) -> Iterable[Node]:
    """The calls, and parameters that nothing fills, on which the value of `start` may depend.

    The search stops at draws, at variables and at values fetched from a session.
    """
    pending: list[tuple[Node, Context, int | None]] = [(start, (), None)]
    seen: set[object] = set()
    while pending:
        node, context, index = pending.pop()
        # Forgetting which calls led here finds too much, never too little.
        context = context if len(seen) < _MOST_PRECISE_STEPS else ()
        key = (node, context, index)
        if key in seen:
            continue
        seen.add(key)
        if isinstance(node, ast.Call):
            yield node
        elif isinstance(node, ast.arg) and not arguments_for(project, node):
            named = self_of(scope_of(node)) is not node and isinstance(
                node.parent.parent, FUNCTIONS
            )
            yield from [node] if named and not context else []
        pending += _steps_back(project, node, context, index)


def _steps_back(
    project: Project, node: Node, context: Context, index: int | None
) -> Iterator[tuple[Node, Context, int | None]]:
    """`index`, if given, says that only that item of the value matters."""
    if isinstance(node, ast.Name | ast.Attribute):
        if last_name(node) in _STATIC and isinstance(node, ast.Attribute):
            return
        is_name = isinstance(node, ast.Name)
        found = definitions(project, node) if is_name else stores_of(project, node)
        if is_name:
            found = [*found, *_changes_from_functions(node, found)]
        elif any(map(is_set_from_outside, found)):
            found = []  # The object's own history has these stores, and in their right context.
        for binding in found:
            yield from _from_binding(project, binding, _context_at(binding, context))
        if not is_name and not any(not is_in_place(binding) for binding in found):
            yield node.value, context, None
    elif isinstance(node, ast.arg):
        function = node.parent.parent
        if context and context[-1][1] is function:
            call = context[-1][0]
            given = arguments_in(project, call, node) if call else []
            yield from ((argument, context[:-1], None) for argument in given)
        elif self_of(function) is not node:
            yield from ((argument, (), None) for argument in arguments_for(project, node))
    elif isinstance(node, ast.Call):
        yield from _from_call(project, node, context, index)
    elif isinstance(node, SEQUENCES) and index is not None and index < len(node.elts):
        yield node.elts[index], context, None
    else:
        parts = (c for c in ast.iter_child_nodes(node) if hasattr(c, "parent"))
        yield from ((part, context, None) for part in parts if not isinstance(part, ast.arguments))


def _changes_from_functions(name: Node, found: Iterable[Node]) -> list[Node]:
    """Where other functions put values into the global container that `name` reads."""
    made = {b for b in found if isinstance(b, ast.Name) and isinstance(scope_of(b), ast.Module)}
    return [
        other
        for other in (name.source.named[name.id] if made else [])
        if isinstance(other, ast.Name)
        and is_in_place(other)
        and isinstance(scope_of(other), FUNCTIONS)
        and scope_of(other) is not scope_of(name)
        and other in flow_of(scope_of(other)).bindings.get(name.id, ())
        and not made.isdisjoint(bindings_of(other))
    ]


def is_set_from_outside(store: Node) -> bool:
    """Whether `store` is `x.name = ...` for an `x` other than `self`."""
    return isinstance(store, ast.Attribute) and variable_of(store, scope_of(store)) is None


def _from_binding(
    project: Project, binding: Node, context: Context
) -> Iterator[tuple[Node, Context, int | None]]:
    if isinstance(binding, ast.arg):
        yield binding, context, None
    elif isinstance(binding, ast.alias):
        for target in imported(project, binding):
            yield from [] if target is binding else _from_binding(project, target, ())
    elif isinstance(binding, FUNCTIONS):  # Passed as a value, to tf.cond for one.
        if all(binding is not entered for _, entered in context):
            yield from ((v, (*context, (None, binding)), None) for v in returns_of(binding))
    elif isinstance(binding, ast.Name | ast.Attribute):
        target = binding.parent
        unpacked = isinstance(target, SEQUENCES) and isinstance(target.parent, ast.Assign)
        for value in assigned(project, binding):
            whole = unpacked and value is target.parent.value
            yield value, context, target.elts.index(binding) if whole else None


def _from_call(
    project: Project, call: Node, context: Context, index: int | None
) -> Iterator[tuple[Node, Context, int | None]]:
    effect = effect_of(project, call)
    if is_draw(project, call) or effect in ("session", "variable", "table", "placeholder"):
        return
    functions = [f for f in callees(project, call) if getattr(f, "name", "") != "__init__"]
    for function in functions:
        if all(function is not entered for _, entered in context):
            inner = (*context, (call, function))
            for value in returns_of(function):
                yield value, inner, index
                yield from ((control, inner, None) for control in _waited_for(value))
    if not functions or any(not returns_of(function) for function in functions):
        parts = [call.func, *call.args, *call.keywords]
        yield from ((p, context, None) for p in parts if not _runs_as_python(project, p))


def _runs_as_python(project: Project, node: Node) -> bool:
    """Whether `node` is the function given to tf.py_func, whose body builds no graph."""
    node = node.parent if isinstance(node.parent, ast.keyword) else node
    call = node.parent
    if not isinstance(call, ast.Call) or last_name(call.func) in ("Print", "print"):
        return False
    is_first = call.args[:1] == [node] or getattr(node, "arg", "") == "func"
    return is_first and effect_of(project, call) == "python"


def _context_at(binding: Node, context: Context) -> Context:
    """Leave the calls that do not enclose `binding`."""
    while context and not within(binding, context[-1][1]):
        context = context[:-1]
    return context


def draws_of(project: Project, value: Node) -> list[Node]:
    return [node for node in inputs_of(project, value) if is_draw(project, node)]


def is_random(project: Project, value: Node) -> bool:
    return any(effect_of(project, call) == "random" for call in inputs_of(project, value))


def is_zipped(project: Project, element: Node) -> bool:
    """Whether the dataset of an `__element__` pairs up the records of several queues."""
    calls = (each for each in inputs_of(project, element.args[0]) if isinstance(each, ast.Call))
    return any(ast.unparse(call.func) == "__tf__.data.Dataset.zip" for call in calls)


def is_function(project: Project, value: Node) -> bool:
    return any(isinstance(each, (*FUNCTIONS, ast.Lambda)) for each in origins(project, value))


def is_per_record(project: Project, value: Node) -> bool:
    """Whether `value` varies with the records of the pipeline that is being rewritten."""
    draws = draws_of(project, value)
    iterates = any(effect_of(project, call) == "iterator" for call in inputs_of(project, value))
    is_noise = not draws and not iterates and is_random(project, value)
    return (is_noise or any(map(is_element, draws))) and not is_function(project, value)


def calls_under(project: Project, code: Iterable[Node]) -> list[Node]:
    """Every call that running `code` may make, in the project's functions too."""
    return [node for node in nodes_under(project, code) if isinstance(node, ast.Call)]


def nodes_under(project: Project, code: Iterable[Node]) -> list[Node]:
    pending, seen, found = list(code), set(), []
    while pending:
        node = pending.pop()
        if node in seen or _runs_as_python(project, node):
            continue
        seen.add(node)
        found.append(node)
        pending += [child for child in ast.iter_child_nodes(node) if hasattr(child, "parent")]
        if isinstance(node, ast.Call):
            pending += callees(project, node)
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            pending += [each for each in origins(project, node) if isinstance(each, FUNCTIONS)]
    return found
