"""Python 2's `/` rounded down when both sides were integers, arrays and tensors included."""

import ast

from tf1_queues.legacy.python2 import helpers
from tf1_queues.legacy.python2.editing.edits import Piece
from tf1_queues.legacy.python2.editing.names import has_unpacking
from tf1_queues.legacy.python2.editing.numbers import kind_of
from tf1_queues.legacy.python2.editing.source import Source

_CODE = "python2-division"


def apply(source: Source) -> None:
    _numpy_divide(source)
    if "division" in source.futures:
        return
    for node in source.names.nodes(ast.BinOp):
        if isinstance(node.op, ast.Div):
            _convert(source, node, node.left, node.right)
    for statement in source.names.nodes(ast.AugAssign):
        if isinstance(statement.op, ast.Div):
            _convert(source, statement, statement.target, statement.value)


def _convert(
    source: Source, node: ast.BinOp | ast.AugAssign, left: ast.expr, right: ast.expr
) -> None:
    # Another module can rebind a global, so in memory only literals are trusted.
    kinds = {
        kind_of(side, source.names)
        if isinstance(side, ast.Constant) or not source.setting.in_memory
        else None
        for side in (left, right)
    }
    if "float" in kinds:
        return
    slash = source.edits.find("/", source.edits.span(left)[1])
    if kinds == {"int"}:
        source.edits.replace((slash, slash + 1), "//")
    elif isinstance(node, ast.BinOp):
        _call_old_div(source, node, slash)
    else:
        _call_old_idiv(source, node)
    source.fixed(node, _CODE, "`/` rounded integers down in Python 2", "use `//` for integers")


def _call_old_div(source: Source, node: ast.BinOp, slash: int) -> None:
    edits = source.edits
    helper = source.header.helper(helpers.old_div, node)
    (start, end), left, right = edits.span(node), edits.span(node.left), edits.span(node.right)
    between = [(start, left[0]), (left[1], right[0]), (right[1], end)]
    needs_brackets = (ast.GeneratorExp, ast.Tuple, ast.Yield, ast.NamedExpr)
    if any(isinstance(side, needs_brackets) for side in (node.left, node.right)) or any(
        set(edits.text(gap)) - set(" \t()/") for gap in between
    ):
        before = edits.text((left[1], slash))
        spaces = (
            len(before) - len(before.rstrip(" ")) if before.strip() or "\n" not in before else 0
        )
        edits.replace((slash - spaces, slash + 1), ",")
    else:
        for gap, text in zip(between, ("", ", ", ""), strict=True):
            if gap[0] < gap[1]:
                edits.replace(gap, text)
    edits.wrap(node, f"{helper}(", ")")


def _call_old_idiv(source: Source, node: ast.AugAssign) -> None:
    helper = source.header.helper(helpers.old_idiv, node)
    target = node.target
    if not any(isinstance(part, ast.Call) for part in ast.walk(target)):
        source.edits.replace(node, target, f" = {helper}(", target, ", ", node.value, ")")
        return
    # The target now appears twice, but its calls must still run once.
    assert isinstance(target, ast.Attribute | ast.Subscript)
    pieces: list[Piece] = []
    if isinstance(target.value, ast.Name):
        owner = target.value.id
    else:
        owner = source.header.free_name("_owner")
        pieces += [f"{owner} = (", target.value, "); "]
    if isinstance(target, ast.Attribute):
        place = f"{owner}.{target.attr}"
    else:
        key = source.header.free_name("_key")
        numpy = source.header.module("numpy", node)
        pieces += [f"{key} = {numpy}.s_[", target.slice, "]; "]
        place = f"{owner}[{key}]"
    source.edits.replace(node, *pieces, f"{place} = {helper}({place}, ", node.value, ")")


def _numpy_divide(source: Source) -> None:
    """`np.divide` rounded integers down too, whatever `__future__` said."""
    for call in source.names.calls("numpy.divide"):
        is_plain = len(call.args) == 2 and not call.keywords and not has_unpacking(call)
        if is_plain and all(kind_of(arg, source.names) != "float" for arg in call.args):
            source.edits.replace(call.func, source.header.helper(helpers.old_div, call))
            source.edits.wrap(call.args[0], f"{source.header.module('numpy', call)}.asarray(", ")")
            message = "np.divide rounded integers down in Python 2"
            source.fixed(call, _CODE, message, "use np.floor_divide for integers")
