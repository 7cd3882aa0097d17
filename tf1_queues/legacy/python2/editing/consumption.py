"""Whether a sequence is only run through once, so that an iterator or a view serves as well."""

import ast

from tf1_queues.legacy.python2.editing.names import Names

_CONSUMERS = {
    *(
        f"builtins.{name}"
        for name in ["list", "tuple", "set", "frozenset", "dict", "sorted", "sum", "min", "max"]
    ),
    *("collections.OrderedDict", "collections.Counter"),
}
# Where these are kept for later, they get a list() of their own.
_LISTED_IN_PYTHON2 = ("builtins.zip", "builtins.map")
_MUTATORS = set(
    [
        "append",
        "extend",
        "insert",
        "remove",
        "pop",
        "popitem",
        "clear",
        "update",
        "setdefault",
        "sort",
    ]
)


def is_consumed(node: ast.expr, names: Names, *, python2: bool) -> bool:
    parent = names.parent(node)
    match parent:
        case ast.For() if parent.iter is node:
            return not python2 or not _may_change(parent, node)
        case ast.comprehension() if parent.iter is node:
            return not python2 or not _may_change(names.parent(parent), node)
        case ast.Starred():
            return True
        case ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return True
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return parent.left is not node
        case ast.Call() if node in parent.args:
            function = names.dotted(parent.func)
            if function == "builtins.enumerate":
                return is_consumed(parent, names, python2=python2)
            if function in _LISTED_IN_PYTHON2:
                return is_consumed(parent, names, python2=python2) or (
                    python2 and not isinstance(names.parent(parent), ast.For)
                )
            is_join = isinstance(parent.func, ast.Attribute) and (
                parent.func.attr == "join" and isinstance(parent.func.value, ast.Constant)
            )
            return len(parent.args) == 1 and (is_join or function in _CONSUMERS)
    return False


def _may_change(loop: ast.AST, sequence: ast.expr) -> bool:
    """Whether the loop visibly changes something that the sequence is drawn from."""
    assert isinstance(sequence, ast.Call)
    owner = [sequence.func.value] if isinstance(sequence.func, ast.Attribute) else []
    parts = (part for given in (*owner, *sequence.args) for part in ast.walk(given))
    drawn_from = {ast.unparse(part) for part in parts if isinstance(part, ast.Name | ast.Attribute)}
    for node in ast.walk(loop):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                changed = node.value
            case ast.Attribute() if node.attr in _MUTATORS:
                changed = node.value
            case _:
                continue
        if ast.unparse(changed) in drawn_from:
            return True
    return False
