"""Checks that the arguments of a queue call keep their values where a dataset will use them."""

import ast

from migration.rewrite.analysis.bindings import bindings_of, flow_of, is_in_place
from migration.rewrite.analysis.dependencies import inputs_of, is_tap
from migration.rewrite.draft import Declined, Draft
from migration.rewrite.facts import Effect
from migration.rewrite.safety.unknown_calls import check_is_known
from tf1_queues.source import syntax
from tf1_queues.source.file import file_of, line_of, parent, position
from tf1_queues.source.snippets import code_of

_UNFIT: dict[Effect | None, str] = {
    "variable": "a variable",
    "placeholder": "a placeholder",
    "random": "a random tensor, drawn anew for each epoch",
    "table": "a lookup table",
    "python": "a Python function, run anew for each epoch",
    "iterator": "an iterator",
    "action": "an op that prints or writes, run anew for each epoch",
}


def check_is_constant(project: Draft, value: ast.expr, what: str) -> None:
    """Check that `value` may be evaluated just once, as a dataset's arguments are."""
    for call in inputs_of(project, value):
        check_is_known(project, call, what)
        unfit = _UNFIT.get(project.facts.effect_of(call))
        if unfit := "another queue" if is_tap(project, call) else unfit:
            raise Declined(call, f"{what} depends on {unfit}")


def check_unchanged(call: ast.Call, until: ast.Call | None) -> None:
    """Check that the arguments of `call` may be evaluated later, at `until` if that is known."""
    bindings = flow_of(syntax.scope_of(call)).bindings
    parts = (node for given in syntax.all_arguments(call) for node in ast.walk(given))
    for name in map(ast.unparse, parts):
        for binding in bindings.get(name, []):
            is_in_time = until is None or line_of(binding) < until.lineno
            if position(call) < position(binding) and is_in_time:
                raise Declined(binding, f"{name} changes after it configured a queue")


def check_means_the_same(value: ast.expr, place: ast.stmt) -> None:
    """Check that a function written at `place` would give `value` the meaning that it has."""
    scope, own = syntax.scope_of(place), syntax.scope_of(value)
    if isinstance(value, ast.BinOp):
        check_means_the_same(value.left, place)
        check_means_the_same(value.right, place)
        return
    root = value
    while isinstance(root, ast.Attribute):
        root = root.value
    if isinstance(root, ast.Constant):
        return
    if isinstance(root, ast.Name) and file_of(root) is file_of(place):
        made = [each for each in bindings_of(root) if not is_in_place(each)]
        theirs, ours = syntax.self_of(own), syntax.self_of(scope)
        if theirs and ours and made == [theirs]:
            if parent(own) is parent(scope) and theirs.arg == ours.arg:
                return
        elif len(made) == 1 and syntax.within(place, home := syntax.scope_of(made[0])):
            stores = [b for b in flow_of(home).bindings[root.id] if not is_in_place(b)]
            around = (a for a in syntax.ancestors(place) if isinstance(a, syntax.Def))
            between = [a for a in around if a is not home and syntax.within(a, home)]
            is_hidden = any(flow_of(each).bindings.get(root.id) for each in between)
            is_looped = any(isinstance(a, syntax.Loop) for a in syntax.ancestors(made[0]))
            uses = file_of(root).named[root.id]
            is_deleted = any(isinstance(getattr(each, "ctx", None), ast.Del) for each in uses)
            if stores == made and not (is_hidden or is_looped or is_deleted):
                return
    raise Declined(value, f"{code_of(value)} is not at hand where the queue is made")
