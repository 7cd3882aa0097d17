"""An index of a syntax tree: parents, scopes, and the imported name that an expression means."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

NodeT = TypeVar("NodeT", bound=ast.AST)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)
# What `from module import *` brings from the user's own modules: name -> dotted name or None.
StarNames = Callable[[ast.ImportFrom], Mapping[str, str | None]]


class Names:
    def __init__(self, tree: ast.Module, star_names: StarNames = lambda _: {}) -> None:
        self.tree = tree
        self._parents: dict[ast.AST, ast.AST] = {}
        self._scopes: dict[ast.AST, ast.AST] = {}
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self._index()
        self._bind()
        self.starred: dict[str, str | None] = {}
        for statement in self.nodes(ast.ImportFrom):
            if statement.names[0].name == "*":
                self.starred.update(star_names(statement))

    def _index(self) -> None:
        pending: list[tuple[ast.AST, ast.AST]] = [(self.tree, self.tree)]
        for node, scope in pending:
            self._by_type[type(node)].append(node)
            self._scopes[node] = scope
            opens_scope = isinstance(node, _SCOPES)
            for field in node._fields:
                if field == "ctx":
                    continue
                value = getattr(node, field, None)
                inner = node if opens_scope and field not in ("decorator_list", "bases") else scope
                if field == "defaults":
                    inner = self._scopes[scope]
                for child in value if isinstance(value, list) else (value,):
                    if isinstance(child, ast.AST):
                        self._parents[child] = node
                        pending.append((child, inner))

    def _bind(self) -> None:
        declared = {(self._scopes[n], name) for n in self.nodes(ast.Global) for name in n.names}
        bound: list[tuple[ast.AST, str | None]] = []
        bound += [(n, n.id) for n in self.nodes(ast.Name) if not isinstance(n.ctx, ast.Load)]
        bound += [(n, n.arg) for n in self.nodes(ast.arg)]
        bound += [(n, bound_name(n)) for n in self.nodes(ast.alias)]
        for kind in (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler):
            bound += [(n, n.name) for n in self._by_type[kind]]
        for node, name in bound:
            if name:
                scope = self._scopes[node]
                self._bindings[self.tree if (scope, name) in declared else scope, name].append(node)

    def nodes(self, kind: type[NodeT]) -> list[NodeT]:
        return self._by_type[kind]

    def parent(self, node: ast.AST) -> Any:
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node := self.parent(node):
            yield node

    def scope(self, node: ast.AST) -> ast.AST:
        return self._scopes[node]

    def top_statement(self, node: ast.AST) -> Any:
        return [node, *self.ancestors(node)][-2]

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """Every node that binds the variable which `name` means at `at`."""
        scope = innermost = self._scopes[at]
        while True:
            is_visible = scope is innermost or not isinstance(scope, ast.ClassDef)
            if is_visible and (found := self._bindings.get((scope, name))):
                return found
            if scope is self.tree:
                return []
            scope = self._scopes[scope]

    def is_builtin(self, name: str, at: ast.AST) -> bool:
        return not self.bindings(name, at) and name not in self.starred

    @cached_property
    def used(self) -> set[str]:
        """Every variable name in the file, in any scope."""
        return {name for _, name in self._bindings} | {n.id for n in self.nodes(ast.Name)}

    @cached_property
    def _by_name(self) -> Mapping[str, list[ast.Name]]:
        found = defaultdict(list)
        for node in self.nodes(ast.Name):
            found[node.id].append(node)
        return found

    def named(self, name: str) -> list[ast.Name]:
        return self._by_name[name]

    def uses(self, binding: ast.AST, name: str) -> list[ast.Name]:
        loads = (node for node in self.named(name) if isinstance(node.ctx, ast.Load))
        return [load for load in loads if binding in self.bindings(name, load)]

    def assigned(self, binding: ast.AST) -> ast.expr | None:
        """The value in `binding = value` or `with value as binding`."""
        match self.parent(binding):
            case ast.Assign(value=value) | ast.withitem(context_expr=value):
                return value
        return None

    def imported(self, alias: ast.alias) -> str:
        """The full name that an import statement spells."""
        statement = self.parent(alias)
        if isinstance(statement, ast.Import):
            return alias.name
        module = f"{statement.module}." if statement.module else ""
        return "." * statement.level + module + alias.name

    def bound_to(self, alias: ast.alias) -> str:
        if isinstance(self.parent(alias), ast.Import) and not alias.asname:
            return bound_name(alias)
        return self.imported(alias)

    def dotted(self, node: ast.AST, depth: int = 0) -> str | None:
        """`np.float` gives "numpy.float", and a name that nothing binds "builtins.name"."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(node.value, depth)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name):
            return None
        bindings = self.bindings(node.id, node)
        if not bindings:
            return self.starred.get(node.id, f"builtins.{node.id}")
        if isinstance(bindings[0], ast.alias) and all(isinstance(b, ast.alias) for b in bindings):
            dotted = self.bound_to(bindings[0])
            # On Python 2, `builtins` was python-future's, with Python 3's meaning.
            return f"future.{dotted}" if dotted.partition(".")[0] == "builtins" else dotted
        if len(bindings) == 1 and depth < 5 and (value := self.assigned(bindings[0])):
            return self.dotted(value, depth + 1)  # Such as `slim = tf.contrib.slim`.
        return None

    @cached_property
    def references(self) -> Mapping[str, list[ast.Name | ast.Attribute]]:
        """Where each dotted name is read. `a.b.c` is listed under `a` and `a.b` as well."""
        found: dict[str, list[ast.Name | ast.Attribute]] = {}
        for name in self.nodes(ast.Name):
            node: Any = name
            dotted = self.dotted(name)
            while dotted and isinstance(node.ctx, ast.Load):
                found.setdefault(dotted, []).append(node)
                node = self._parents[node]
                dotted = f"{dotted}.{node.attr}" if isinstance(node, ast.Attribute) else None
        return found

    def call_of(self, node: ast.AST) -> ast.Call | None:
        parent = self.parent(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def calls(self, *dotted: str) -> list[ast.Call]:
        nodes = (node for name in dotted for node in self.references.get(name, ()))
        return [call for node in nodes if (call := self.call_of(node))]

    def method_calls(self, *methods: str) -> Iterator[tuple[ast.Call, ast.Attribute]]:
        for node in self.nodes(ast.Attribute):
            if node.attr in methods and (call := self.call_of(node)):
                yield call, node


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def argument(call: ast.Call, position: int, keyword: str) -> ast.expr | None:
    if position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


def has_unpacking(call: ast.Call) -> bool:
    starred = any(isinstance(arg, ast.Starred) for arg in call.args)
    return starred or any(keyword.arg is None for keyword in call.keywords)
