"""Small questions about one syntax tree. Every node has the attributes `parent` and `source`."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from collections.abc import Iterator
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
SEQUENCES = (ast.List, ast.Tuple)

# Nodes carry attributes that the ast module does not declare. isinstance narrows that knowledge
# away, which is why modules here turn off the two attribute checks of mypy.
Node = Any


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def within(node: Node, outer: Node) -> bool:
    return node is outer or any(above is outer for above in ancestors(node))


def statement_of(node: Node) -> Node:
    while not isinstance(node, ast.stmt | ast.Module):
        node = node.parent
    return node


def scope_of(node: Node) -> Node:
    """The function, class or module whose body holds `node`. A lambda is no scope here."""
    if isinstance(node, ast.arg) and isinstance(node.parent.parent, FUNCTIONS):
        return node.parent.parent
    statement = statement_of(node)
    scopes = (*FUNCTIONS, ast.ClassDef, ast.Module)
    return next((above for above in ancestors(statement) if isinstance(above, scopes)), statement)


def block_of(statement: Node) -> list[Node]:
    """The list of statements that holds `statement`."""
    for field in ("body", "orelse", "finalbody"):
        block = getattr(statement.parent, field, [])
        if statement in block:
            return block
    return [statement]


def holder_in(block: list[Node], node: Node) -> Node | None:
    """The statement of `block` that contains `node`."""
    return next((above for above in (node, *ancestors(node)) if above in block), None)


def walk_scope(node: Node) -> Iterator[Node]:
    """Like ast.walk, in source order, without entering functions and classes defined inside."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*FUNCTIONS, ast.ClassDef)):
            yield from walk_scope(child)


def returns_of(function: Node) -> list[Node]:
    """The expressions that a function or lambda may return."""
    if isinstance(function, ast.Lambda):
        return [function.body]
    if not hasattr(function, "returned"):
        returns = (node for node in walk_scope(function) if isinstance(node, ast.Return))
        function.returned = [each.value for each in returns if each.value]
    return function.returned


def position(node: Node) -> tuple[int, int]:
    return node.lineno, node.col_offset


def is_constant(node: Node | None, *values: object) -> bool:
    return isinstance(node, ast.Constant) and any(node.value is value for value in values)


def is_elif(node: Node) -> bool:
    return isinstance(node, ast.If) and node.source.text.startswith("elif", node.source.start(node))


def branches_of(conditional: Node) -> list[list[Node]]:
    """The blocks of an if/elif/else chain. The last is empty when there is no else."""
    rest = conditional.orelse
    if len(rest) == 1 and is_elif(rest[0]):
        return [conditional.body, *branches_of(rest[0])]
    return [conditional.body, rest]


def leaves(block: list[Node]) -> bool:
    """Whether control never runs off the end of `block`."""
    if not block:
        return False
    if isinstance(block[-1], ast.If):
        return all(leaves(branch) for branch in branches_of(block[-1]))
    if isinstance(block[-1], ast.With):
        return leaves(block[-1].body)
    return isinstance(block[-1], ast.Return | ast.Raise)


def exclusive(one: Node, other: Node) -> bool:
    """Whether one pass through their scope can reach at most one of two nodes."""
    first, second = sorted((one, other), key=position)
    child = first
    for above in ancestors(first):
        shared = within(second, above)
        if isinstance(above, ast.If) and child is not above.test:
            block = block_of(child)
            if holder_in(block, second) is None and (shared or leaves(block)):
                return True
        if isinstance(above, ast.IfExp) and shared:
            return child is above.body and within(second, above.orelse)
        if shared:
            return False
        child = above
    return False


def repeats(node: Node, since: Node) -> bool:
    """Whether `node` may be evaluated many times for one evaluation of `since`."""
    child = node
    for above in ancestors(node):
        if within(since, above):
            return False
        once = isinstance(above, ast.For) and child is above.iter
        if isinstance(above, (*LOOPS, *COMPREHENSIONS, *FUNCTIONS, ast.Lambda)) and not once:
            return True
        child = above
    return False


def parameters_of(function: Node) -> list[Node]:
    signature = function.args
    optional = [arg for arg in (signature.vararg, signature.kwarg) if arg]
    return [*signature.posonlyargs, *signature.args, *signature.kwonlyargs, *optional]


def default_of(parameter: Node) -> Node | None:
    signature = parameter.parent
    positional = [*signature.posonlyargs, *signature.args]
    defaults = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
    defaults.update(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))
    return defaults.get(parameter)


def decorated(function: Node, name: str) -> bool:
    marks = getattr(function, "decorator_list", [])
    return any(isinstance(mark, ast.Name) and mark.id == name for mark in marks)


def self_of(function: Node) -> Node | None:
    """The parameter through which a method gets its instance or class."""
    if not isinstance(function, FUNCTIONS) or decorated(function, "staticmethod"):
        return None
    method: Node = function
    if isinstance(method.parent, ast.ClassDef) and method.args.args:
        return method.args.args[0]
    return None


def last_name(node: Node) -> str:
    """`c` for both `c` and `a.b.c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def method_call(receiver: Node) -> Node | None:
    """The call `receiver.method(...)`, if that is how `receiver` is used."""
    attribute = receiver.parent
    if isinstance(attribute, ast.Attribute) and getattr(attribute.parent, "func", 0) is attribute:
        return attribute.parent
    return None


def has_stars(call: Node) -> bool:
    starred = any(isinstance(argument, ast.Starred) for argument in call.args)
    return starred or any(keyword.arg is None for keyword in call.keywords)
