"""Which assignments a use of a variable may see.

A variable is a name, or `self.name` within one method. A binding is the node that sets it: a
stored name or attribute, a parameter, an import, a def or a class. Changing a value in place
(`x[0] = y`, `x.append(y)`) adds a binding without hiding earlier ones; its node is the `x`.
"""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from collections import defaultdict

from migration.rewrite.syntax import (
    COMPREHENSIONS,
    FUNCTIONS,
    LOOPS,
    Node,
    ancestors,
    method_call,
    parameters_of,
    position,
    scope_of,
    self_of,
)

MUTATORS = {"append", "extend", "insert", "update", "add", "setdefault", "pop", "remove", "sort"}
State = dict[str, frozenset[Node]]


class Flow:
    """Reaching definitions for one scope."""

    def __init__(self, scope: Node) -> None:
        self.scope = scope
        self.bindings: dict[str, list[Node]] = defaultdict(list)
        self.reaching: dict[Node, frozenset[Node]] = {}
        self.outer_names: set[str] = set()
        self._containers: set[str] = set()
        self._exits: list[State] = []
        self._at_definition: dict[Node, State] = {}
        state: State = {}
        for parameter in parameters_of(scope) if isinstance(scope, FUNCTIONS) else []:
            self._bind(parameter.arg, parameter, state)
        self._block(scope.body, state)

    def visible_to(self, definition: Node, name: str) -> frozenset[Node]:
        """The bindings that a nested function may see: those at its `def`, and any later."""
        loops = [above for above in ancestors(definition) if isinstance(above, LOOPS)]
        start = position(loops[-1] if loops else definition)
        later = (each for each in self.bindings[name] if position(each) > start)
        return self._at_definition.get(definition, {}).get(name, frozenset()).union(later)

    def _bind(self, name: str, node: Node, state: State, *, in_place: bool = False) -> None:
        if node not in self.bindings[name]:
            self.bindings[name].append(node)
        state[name] = frozenset([node, *(state.get(name, ()) if in_place else ())])

    def _block(self, block: list[Node], state: State) -> State:
        for statement in block:
            after = self._statement(statement, state)
            # Code after a `return` or `raise` never runs, but its queues should still be found.
            state = after if after or statement is block[-1] else state
        return state

    def _statement(self, node: Node, state: State) -> State:
        if isinstance(node, ast.If):
            self._visit(node.test, state)
            return _merge(self._block(node.body, dict(state)), self._block(node.orelse, state))
        if isinstance(node, LOOPS):
            return self._loop(node, state)
        if isinstance(node, ast.With | ast.AsyncWith):
            for item in node.items:
                self._visit(item, state)
            return self._block(node.body, state)
        if hasattr(node, "handlers") or isinstance(node, ast.Match):
            return self._alternatives(node, state)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.stmt):
                    self._visit(child, state)
            self._bind(node.name, node, state)
            self._at_definition[node] = _merge(state, self._at_definition.get(node, {}))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = alias.asname or alias.name.split(".")[0]
                self._bind(name, alias, state, in_place=name == "*")
        elif isinstance(node, ast.Global | ast.Nonlocal):
            self.outer_names.update(node.names)
        else:
            self._visit(node, state)
        if isinstance(node, ast.Break | ast.Continue):
            self._exits.append(state)
        return {} if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue) else state

    def _loop(self, node: Node, state: State) -> State:
        outer_exits, self._exits = self._exits, []
        self._visit(getattr(node, "iter", None), state)
        for _ in range(2):  # The second pass sees what the first one bound.
            inner = dict(state)
            self._visit(getattr(node, "target", None) or node.test, inner)
            state = _merge(state, self._block(node.body, inner), *self._exits)
        self._exits = outer_exits
        return _merge(state, self._block(node.orelse, dict(state)))

    def _alternatives(self, node: Node, state: State) -> State:
        self._visit(getattr(node, "subject", None), state)
        partway = dict(state)
        for statement in getattr(node, "body", []):
            state = self._statement(statement, state)
            partway = _merge(partway, state)
        ends = [self._block(getattr(node, "orelse", []), state)]
        for clause in getattr(node, "handlers", None) or getattr(node, "cases", []):
            start = dict(partway)
            self._visit(getattr(clause, "type", None), start)
            if getattr(clause, "name", None):
                self._bind(clause.name, clause, start)
            ends.append(self._block(clause.body, start))
        final = getattr(node, "finalbody", [])
        return self._block(final, _merge(partway, *ends) if final else _merge(*ends))

    def _visit(self, node: Node, state: State) -> None:
        if node is None:
            return
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            self._visit(node.value, state)
            for target in getattr(node, "targets", None) or [node.target]:
                self._visit(target, state)
                if isinstance(target, ast.Name) and isinstance(node.value, ast.List | ast.Dict):
                    self._containers.add(target.id)
        elif isinstance(node, ast.AugAssign):
            self._visit(node.value, state)
            self._visit(node.target, state)
        elif isinstance(node, (*COMPREHENSIONS, ast.Lambda)):
            self._inner_scope(node, state)
        else:
            for child in ast.iter_child_nodes(node):
                self._visit(child, state)
            name = variable_of(node, self.scope)
            if name:
                self._access(name, node, state)

    def _inner_scope(self, node: Node, state: State) -> None:
        inner = dict(state)
        if isinstance(node, ast.Lambda):
            self._visit(node.args, state)
            inner.update({arg.arg: frozenset([arg]) for arg in parameters_of(node)})
        for generator in getattr(node, "generators", []):
            self._visit(generator.iter, inner)
            names = [name for name in ast.walk(generator.target) if isinstance(name, ast.Name)]
            inner.update({name.id: frozenset([name]) for name in names})
            for condition in generator.ifs:
                self._visit(condition, inner)
        for field in ("elt", "key", "value", "body"):
            self._visit(getattr(node, field, None), inner)
        for name, found in inner.items():
            changed = {each for each in found - state.get(name, frozenset()) if is_in_place(each)}
            if changed:
                state[name] = state.get(name, frozenset()) | changed

    def _access(self, name: str, node: Node, state: State) -> None:
        stored = isinstance(node.ctx, ast.Store)
        if not stored or getattr(node.parent, "target", None) is node and _is_augmented(node):
            self.reaching[node] = self.reaching.get(node, frozenset()) | state.get(name, set())
        if stored:
            self._bind(name, node, state)
        elif self._changes_in_place(name, node):
            self._bind(name, node, state, in_place=True)

    def _changes_in_place(self, name: str, node: Node) -> bool:
        instance = self_of(self.scope)
        if instance is not None and name == instance.arg:
            return False
        call = method_call(node)
        if call is not None and call.func.attr in MUTATORS:
            return isinstance(call.parent, ast.Expr) or call.func.attr == "pop"
        if isinstance(node.parent, ast.Call) and isinstance(node.parent.parent, ast.Expr):
            callee = ast.unparse(node.parent.func)  # A helper may fill the list that it is given.
            return name in self._containers and callee != "print" and not callee.endswith(".run")
        part = node
        while isinstance(part.parent, ast.Attribute | ast.Subscript) and part.parent.value is part:
            part = part.parent
            if variable_of(part, self.scope):
                return False
        return part is not node and not isinstance(part.ctx, ast.Load)


def _is_augmented(node: Node) -> bool:
    return isinstance(node.parent, ast.AugAssign)


def _merge(*states: State) -> State:
    merged: State = dict(states[0])
    for state in states[1:]:
        for name, found in state.items():
            if merged.get(name) is not found:
                merged[name] = merged.get(name, frozenset()) | found
    return merged


def variable_of(node: Node, scope: Node) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        instance = self_of(scope)
        if instance is not None and node.value.id == instance.arg:
            return f"{instance.arg}.{node.attr}"
    return None


def is_in_place(binding: Node) -> bool:
    return isinstance(getattr(binding, "ctx", None), ast.Load)


def flow_of(scope: Node) -> Flow:
    if not hasattr(scope, "flow"):
        scope.flow = Flow(scope)
    return scope.flow


def bindings_of(use: Node) -> frozenset[Node]:
    """The bindings in this file that a name, or an attribute of `self`, may read."""
    if not hasattr(use, "bindings"):
        use.bindings = _find_bindings(use)
    return use.bindings


def _find_bindings(use: Node) -> frozenset[Node]:
    scope = scope_of(use)
    flow = flow_of(scope)
    found = flow.reaching.get(use, frozenset())
    if not isinstance(use, ast.Name):
        method = scope_of(scope)  # A nested function sees its method's `self`.
        name = variable_of(use, method)
        return found or frozenset(flow_of(method).bindings.get(name or "", ()))
    name = use.id
    if name not in flow.outer_names and any(not is_in_place(each) for each in found):
        return found
    if name not in flow.outer_names and isinstance(scope, FUNCTIONS) and _owns(scope, name):
        return found
    while not isinstance(scope, ast.Module):
        inner, scope = scope, scope_of(scope)
        if not isinstance(scope, ast.ClassDef) and _owns(scope, name):
            found |= flow_of(scope).visible_to(inner, name)
            if not isinstance(scope, ast.Module):
                return found
    return found | _global_bindings(use.source, name)


def _owns(scope: Node, name: str) -> bool:
    flow = flow_of(scope)
    own = any(not is_in_place(each) for each in flow.bindings.get(name, ()))
    return own and (name not in flow.outer_names or isinstance(scope, ast.Module))


def _global_bindings(source: Node, name: str) -> frozenset[Node]:
    if not hasattr(source, "global_statements"):
        source.global_statements = [n for n in source.nodes if isinstance(n, ast.Global)]
    writers = [scope_of(each) for each in source.global_statements if name in each.names]
    return frozenset(each for scope in writers for each in flow_of(scope).bindings.get(name, ()))


def uses_of(binding: Node) -> list[Node]:
    """The reads, in this file, that may see `binding`."""
    named = (n for n in binding.source.named[bound_name(binding)] if not isinstance(n, ast.alias))
    return [use for use in named if binding in _seen_by(use)]


def _seen_by(use: Node) -> frozenset[Node]:
    if isinstance(use.ctx, ast.Store) and not _is_augmented(use):
        return frozenset()
    return bindings_of(use)


def bound_name(binding: Node) -> str:
    if isinstance(binding, ast.alias):
        return binding.asname or binding.name.split(".")[0]
    return next(filter(None, (getattr(binding, f, None) for f in ("id", "attr", "arg", "name"))))
