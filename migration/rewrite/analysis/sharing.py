"""Whether a queue has one consumer.

Consumers of a queue share its records, while consumers of a dataset each get all of them. So a
queue may become a dataset only if, each time it is made, it is drawn from at one place.
"""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from itertools import combinations

from migration.rewrite.analysis.bindings import bindings_of, is_in_place
from migration.rewrite.analysis.calls import callers, escapes
from migration.rewrite.analysis.uses import journey
from migration.rewrite.project import Project
from migration.rewrite.syntax import (
    FUNCTIONS,
    Node,
    exclusive,
    repeats,
    scope_of,
    self_of,
    within,
)


def second_consumer(project: Project, value: Node, ignored: list[Node]) -> Node | None:
    """A place that may draw on `value` a second time. Uses within `ignored` do not count."""
    steps = dict(journey(project, value))

    def is_consumed(held: Node, depth: int = 0) -> bool:
        if any(within(held[0], each) for each in ignored):
            return False
        following = steps[held]
        return following is None or depth > 20 or any(is_consumed(f, depth + 1) for f in following)

    for (holder, _), following in steps.items():
        takers = [held[0] for held in following or [] if is_consumed(held)]
        if isinstance(holder, ast.arg) or isinstance(getattr(holder, "ctx", None), ast.Store):
            reads = [taker for taker in takers if not within(taker, holder)]
            second = second_read(project, holder, reads)
            if second is not None:
                return second
        elif isinstance(holder.parent, ast.Assign) and len(takers) > 1:
            return takers[1]
    return None


def second_read(project: Project, binding: Node, reads: list[Node]) -> Node | None:
    """One of `reads` that may happen after another, or itself, for one value of `binding`."""
    for one, other in combinations(reads, 2):
        if scope_of(one) is scope_of(other) and exclusive(one, other):
            continue
        first, second = _instance(one), _instance(other)
        if not first or not second or first & second:
            return other
    return next((read for read in reads if not runs_once(project, read, binding)), None)


def runs_once(project: Project, read: Node, binding: Node, depth: int = 0) -> bool:
    """Whether `read` runs at most once for each time `binding` is set."""
    scope = scope_of(read)
    if scope is scope_of(binding) and binding is not scope:
        return not repeats(read, binding)
    if isinstance(binding, ast.Attribute) and _instance(read):
        return not any(repeats(read, made) for made in _instance(read) or ())
    if repeats(read, scope) or depth > 8:
        return False
    if not isinstance(scope, FUNCTIONS) or scope.name == "__init__" and _on_self(binding):
        return True
    calls = [call.func for call in callers(project, scope)]
    if any(not _is_main_entry(place) for place in escapes(project, scope)):
        return False
    for one, other in combinations(calls, 2):
        first, second = _instance(one), _instance(other)
        apart = first and second and not first & second and _on_self(binding)
        if not apart and not (scope_of(one) is scope_of(other) and exclusive(one, other)):
            return False
    return all(runs_once(project, call, binding, depth + 1) for call in calls)


def _is_main_entry(place: Node) -> bool:
    call = place.parent.parent if isinstance(place.parent, ast.keyword) else place.parent
    return isinstance(call, ast.Call) and ast.unparse(call.func).endswith("app.run")


def _on_self(binding: Node) -> bool:
    return isinstance(binding, ast.Attribute) and self_of(scope_of(binding)) is not None


def _instance(attribute: Node) -> frozenset[Node] | None:
    """For `x.name`, where `x` was made by a call in the same scope: the bindings of `x`."""
    if not isinstance(attribute, ast.Attribute):
        return None
    owner: Node = attribute.value
    if isinstance(owner, ast.Call):
        return frozenset([owner])
    if not isinstance(owner, ast.Name | ast.Attribute):
        return None
    made = frozenset(each for each in bindings_of(owner) if not is_in_place(each))
    fresh = all(
        isinstance(each.parent, ast.Assign)
        and isinstance(each.parent.value, ast.Call)
        and scope_of(each) is scope_of(attribute)
        for each in made
    )
    return made if made and fresh else None
