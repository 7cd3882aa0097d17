"""Where a value comes from: through variables, tuples, parameters, returns, attributes, imports."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
import builtins
from collections.abc import Iterable

from migration.rewrite.analysis.bindings import bindings_of, flow_of, is_in_place
from migration.rewrite.analysis.memory import remembered
from migration.rewrite.project import Project
from migration.rewrite.syntax import (
    FUNCTIONS,
    SEQUENCES,
    Node,
    decorated,
    default_of,
    last_name,
    returns_of,
    self_of,
)

# Generated code spells TensorFlow so until each file's own name for it is filled in.
PLACEHOLDER_MODULES = {"__tf__": "tensorflow", "__v1__": "tensorflow"}


@remembered
def origins(project: Project, node: Node) -> Iterable[Node]:
    """The expressions, definitions or modules that may have made the value of `node`."""
    from migration.rewrite.analysis import calls, members

    found: list[Node] = []
    if isinstance(node, ast.arg):
        found = list(_bound_to(project, node))
    elif isinstance(node, ast.Name):
        found = [each for b in definitions(project, node) for each in _bound_to(project, b)]
    elif isinstance(node, ast.Attribute):
        stores = members.stores_of(project, node)
        found = [each for store in stores for each in _bound_to(project, store)]
    elif isinstance(node, ast.IfExp | ast.BoolOp):
        choices = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        found = [each for choice in choices for each in origins(project, choice)]
    elif isinstance(node, ast.Call):
        functions = [f for f in calls.callees(project, node) if last_name_of(f) != "__init__"]
        found = [each for f in functions for r in returns_of(f) for each in origins(project, r)]
    elif isinstance(node, ast.Subscript):
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        if not isinstance(node.slice, ast.Slice):
            found = _items(project, origins(project, node.value), key, node)
    return found or [node]


def last_name_of(function: Node) -> str:
    return getattr(function, "name", "<lambda>")


def definitions(project: Project, name: Node) -> list[Node]:
    """The bindings of a name, looking through `from module import *` if it has none here."""
    found = sorted(bindings_of(name), key=lambda node: (node.lineno, node.col_offset))
    if any(not is_in_place(binding) for binding in found):
        return found
    return [*found, *_starred(project, name.source.tree, name.id)]


def module_member(project: Project, module: Node, name: str) -> list[Node]:
    own = flow_of(module).bindings.get(name)
    path = project.resolve(f".{name}", module.source.path)
    if not own and module.source.path.name == "__init__.py" and path and project.tree(path):
        return [project.tree(path)]
    return own or list(_starred(project, module, name))


@remembered
def _starred(project: Project, module: Node, name: str) -> Iterable[Node]:
    for star in flow_of(module).bindings.get("*", []):
        path = project.resolve(imported_name(star).removesuffix(".*"), module.source.path)
        if path and project.tree(path):
            yield from module_member(project, project.tree(path), name)


def imported_name(alias: Node) -> str:
    statement = alias.parent
    if isinstance(statement, ast.Import):
        return alias.name if alias.asname else alias.name.split(".")[0]
    module = "." * statement.level + (statement.module or "")
    return f"{module}{'' if module.endswith('.') else '.'}{alias.name}"


def imported(project: Project, alias: Node) -> list[Node]:
    """The project's module, or its bindings, that an import names."""
    name, importer = imported_name(alias), alias.source.path
    path = project.resolve(name, importer)
    if isinstance(alias.parent, ast.ImportFrom):
        home = project.resolve("." * alias.parent.level + (alias.parent.module or ""), importer)
        if home and project.tree(home) and not path:
            return module_member(project, project.tree(home), alias.name)
    return [project.tree(path)] if path and project.tree(path) else []


@remembered
def _bound_to(project: Project, binding: Node) -> Iterable[Node]:
    from migration.rewrite.analysis import calls

    if is_in_place(binding):
        return []
    if isinstance(binding, ast.alias):
        targets = imported(project, binding)
        return [each for target in targets for each in _bound_to(project, target)] or [binding]
    if isinstance(binding, ast.arg):
        function = binding.parent.parent
        if self_of(function) is binding:
            return [binding]
        given = list(calls.arguments_for(project, binding))
        if binding in (function.args.vararg, function.args.kwarg):
            return [binding]
        if not given or calls.escapes(project, function):
            default = default_of(binding)
            return [binding, *(e for g in [*given, default] if g for e in origins(project, g))]
        return [each for argument in given for each in origins(project, argument)]
    if isinstance(binding, FUNCTIONS) and decorated(binding, "property"):
        return [each for value in returns_of(binding) for each in origins(project, value)]
    parent = binding.parent
    if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) and parent.value:
        return origins(project, parent.value)
    if isinstance(parent, SEQUENCES) and not any(isinstance(e, ast.Starred) for e in parent.elts):
        return _items(project, _bound_to(project, parent), parent.elts.index(binding), binding)
    if isinstance(parent, ast.withitem):
        return origins(project, parent.context_expr)
    if isinstance(parent, ast.For | ast.comprehension):
        return _items(project, origins(project, parent.iter), None, binding)
    return [binding]


def _items(project: Project, containers: Iterable[Node], key: object, unknown: Node) -> list[Node]:
    found: list[Node] = []
    for container in containers:
        items = []
        if isinstance(container, SEQUENCES):
            items = container.elts
            items = items[key : key + 1] if isinstance(key, int) else items
        elif isinstance(container, ast.Dict):
            pairs = list(zip(container.keys, container.values, strict=True))
            named = [v for k, v in pairs if isinstance(k, ast.Constant) and k.value == key]
            items = named if key is not None else container.values
        found += [each for item in items for each in origins(project, item)] or [unknown]
    return found


@remembered
def library_names(project: Project, node: Node) -> Iterable[str]:
    """The dotted names, outside the project, that `node` may stand for."""
    if isinstance(node, ast.Name) and node.id in PLACEHOLDER_MODULES:
        yield PLACEHOLDER_MODULES[node.id]
        return
    for origin in origins(project, node):
        if isinstance(origin, ast.alias):
            yield imported_name(origin)
        elif isinstance(origin, ast.Attribute) and isinstance(origin.ctx, ast.Load):
            yield from (f"{base}.{origin.attr}" for base in library_names(project, origin.value))
        elif isinstance(origin, ast.Name) and not definitions(project, origin):
            stars = flow_of(origin.source.tree).bindings.get("*", [])
            modules = [imported_name(star).removesuffix(".*") for star in stars]
            yield f"builtins.{last_name(origin)}"
            if origin.id not in vars(builtins):
                yield from (f"{m}.{origin.id}" for m in modules if m.startswith("tensorflow"))
