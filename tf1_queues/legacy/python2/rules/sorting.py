"""Sorting with a comparison function."""

import ast

from tf1_queues.legacy.python2.editing.source import Source


def apply(source: Source) -> None:
    names = source.names
    calls = [(call, 1) for call in names.calls("builtins.sorted")]
    calls += [(call, 0) for call, _ in names.method_calls("sort")]
    for call, position in calls:
        keywords = {keyword.arg: keyword for keyword in call.keywords}
        given: ast.AST
        if "cmp" in keywords:
            given, compare = keywords["cmp"], keywords["cmp"].value
        elif len(call.args) == position + 1 and (position or _is_function(source, call.args[0])):
            given = compare = call.args[position]
        else:
            continue
        if isinstance(compare, ast.Starred):
            continue
        to_key = f"{source.header.module('functools', call)}.cmp_to_key("
        if "key" in keywords:
            key = keywords["key"]
            source.edits.replace(
                key, "key=lambda item: ", to_key, compare, ")((", key.value, ")(item))"
            )
            source.remove_argument(call, given)
        else:
            source.edits.replace(given, f"key={to_key}", compare, ")")
        message = "sorting takes no comparison function in Python 3"
        source.fixed(call, "python2-sort", message, "use key=functools.cmp_to_key(...)")


def _is_function(source: Source, node: ast.expr) -> bool:
    """`array.sort(0)` names an axis."""
    if isinstance(node, ast.Name):
        return any(isinstance(b, ast.FunctionDef) for b in source.names.bindings(node.id, node))
    return isinstance(node, ast.Lambda)
