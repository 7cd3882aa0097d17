"""What `x.name` may read: a module's variable, a method, or an attribute set on an instance."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from collections import defaultdict
from collections.abc import Iterable

from migration.rewrite.analysis.bindings import bindings_of, flow_of, is_in_place
from migration.rewrite.analysis.memory import remembered
from migration.rewrite.analysis.values import (
    imported_name,
    library_names,
    module_member,
    origins,
)
from migration.rewrite.project import Project
from migration.rewrite.syntax import (
    FUNCTIONS,
    Node,
    block_of,
    holder_in,
    last_name,
    scope_of,
    self_of,
    statement_of,
)


@remembered
def stores_of(project: Project, attribute: Node) -> Iterable[Node]:
    """The bindings that an attribute read may see."""
    local = bindings_of(attribute)
    if any(not is_in_place(binding) for binding in local) and _always_set(attribute, local):
        return sorted(local, key=lambda node: node.lineno)
    found = list(local)
    for owner in origins(project, attribute.value):
        found += members_of(project, owner, attribute.attr)
    if isinstance(attribute.value, ast.Name):
        changes = (b.parent for b in bindings_of(attribute.value) if is_in_place(b))
        found += [c for c in changes if last_name(c) == attribute.attr and _is_store(c)]
    return found


def _always_set(attribute: Node, stores: frozenset[Node]) -> bool:
    """Whether a store in the same method hides those in other methods."""
    return any(
        holder_in(block_of(statement_of(store)), attribute) is not None
        and store.lineno < attribute.lineno
        and statement_of(store) is not statement_of(attribute)
        for store in stores
        if not is_in_place(store)
    )


def members_of(project: Project, owner: Node, name: str) -> list[Node]:
    if isinstance(owner, ast.Module):
        return module_member(project, owner, name)
    classes = classes_of(project, owner)
    if classes:
        found = [each for cls in classes for each in _class_members(project, cls, name)]
        return [*found, *_set_from_outside(project, owner, name)]
    if isinstance(owner, ast.alias | ast.Attribute):
        names = [imported_name(owner)] if isinstance(owner, ast.alias) else []
        for package in names or library_names(project, owner):
            path = project.resolve(f"{package}.{name}", owner.source.path)
            if path and project.tree(path):
                return [project.tree(path)]
    if _is_opaque(project, owner) and name not in ("run", "eval"):
        return list(_members_anywhere(project, owner.source.tree, name))
    return []


@remembered
def _members_anywhere(project: Project, module: Node, name: str) -> Iterable[Node]:
    for source in project.mentioning(name, module):
        yield from (each for cls in source.classes for each in _own_members(cls, name))


def _is_opaque(project: Project, owner: Node) -> bool:
    """Whether a value may be any object of the project, for all that can be seen."""
    if isinstance(owner, ast.Call):
        return not library_names(project, owner.func) and not isinstance(owner.func, ast.Attribute)
    return isinstance(owner, ast.arg | ast.Subscript) or (
        isinstance(owner, ast.Name) and isinstance(owner.ctx, ast.Store)
    )


@remembered
def classes_of(project: Project, value: Node) -> Iterable[Node]:
    """The project's classes that an origin is, or is an instance of."""
    if isinstance(value, ast.ClassDef):
        return [value]
    if isinstance(value, ast.Call) and last_name(value.func) == "super":
        return _bases(project, scope_of(scope_of(value)))
    if isinstance(value, ast.Call):
        return [each for each in origins(project, value.func) if isinstance(each, ast.ClassDef)]
    if isinstance(value, ast.arg) and self_of(scope_of(value)) is value:
        cls = scope_of(value).parent
        return [cls, *_subclasses(project, cls)]
    return []


@remembered
def _bases(project: Project, cls: Node) -> Iterable[Node]:
    named = (each for base in getattr(cls, "bases", []) for each in origins(project, base))
    return [each for each in named if isinstance(each, ast.ClassDef) and each is not cls]


@remembered
def _subclasses(project: Project, cls: Node) -> Iterable[Node]:
    for source in project.mentioning(cls.name, cls):
        for other in source.classes:
            if cls in _bases(project, other):
                yield other
                yield from _subclasses(project, other)


@remembered
def _class_members(project: Project, cls: Node, name: str) -> Iterable[Node]:
    own = _own_members(cls, name)
    if any(isinstance(member, FUNCTIONS) for member in own):
        return own
    return [
        *own,
        *(m for base in _bases(project, cls) for m in _class_members(project, base, name)),
    ]


def _own_members(cls: Node, name: str) -> list[Node]:
    if not hasattr(cls, "members"):
        cls.members = defaultdict(list, {k: list(v) for k, v in flow_of(cls).bindings.items()})
        for method in filter(self_of, cls.body):
            for variable, stores in flow_of(method).bindings.items():
                cls.members[variable.partition(".")[2]] += stores
    return cls.members[name]


@remembered
def _stores_from_outside(project: Project, module: Node, name: str) -> Iterable[Node]:
    named = attributes_named(project, name, module)
    return [node for node in named if _is_store(node) and last_name(node.value) != "self"]


def _set_from_outside(project: Project, instance: Node, name: str) -> Iterable[Node]:
    for node in _stores_from_outside(project, instance.source.tree, name):
        classes = {c for each in origins(project, node.value) for c in classes_of(project, each)}
        if classes.intersection(classes_of(project, instance)):
            yield node


def attributes_named(project: Project, name: str, near: Node) -> list[Node]:
    named = (node for source in project.mentioning(name, near) for node in source.named[name])
    return [node for node in named if isinstance(node, ast.Attribute)]


def _is_store(node: Node) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
