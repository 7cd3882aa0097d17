"""`range`, `map`, `filter`, `zip`, `keys`, `values` and `items` gave lists in Python 2."""

import ast

from tf1_queues.legacy.python2 import helpers
from tf1_queues.legacy.python2.editing.consumption import is_consumed
from tf1_queues.legacy.python2.editing.source import Source

_PURE = {f"builtins.{name}" for name in ("int", "float", "str", "len")}


def apply(source: Source) -> None:
    names = source.names
    for name in ("range", "zip", "map", "filter"):
        for call in names.calls(f"builtins.{name}"):
            if call.args and _convert_builtin(source, call, name):
                _report(source, call, name)
    for call, method in names.method_calls("keys", "values", "items"):
        if not call.args and not call.keywords and _convert_view(source, call, method):
            _report(source, call, f".{method.attr}()")


def _convert_builtin(source: Source, call: ast.Call, name: str) -> bool:
    names, first = source.names, call.args[0]
    parent = names.parent(call)
    if name == "range" and isinstance(parent, ast.For | ast.comprehension):
        return False
    consumed = is_consumed(call, names, python2=True)
    if name in ("map", "filter") and isinstance(parent, ast.For):
        # The function ran on every item before the loop's first turn.
        consumed = consumed and names.dotted(first) in _PURE
    helper = None
    if name == "map" and (len(call.args) > 2 or ast.unparse(first) == "None"):
        helper = helpers.old_map
    elif consumed and (name == "range" or not source.setting.in_memory):
        return False
    elif name == "filter" and not isinstance(call.args[-1], ast.List | ast.ListComp):
        source.edits.replace(call.func, source.header.helper(helpers.old_filter, call))
        return True
    if helper:
        source.edits.replace(call.func, source.header.helper(helper, call))
    else:
        _make_list(source, call)
    return True


def _convert_view(source: Source, call: ast.Call, method: ast.Attribute) -> bool:
    setting = source.setting
    if not setting.in_memory and is_consumed(call, source.names, python2=True):
        return False
    if setting.in_memory or method.attr in setting.own_methods:
        source.call_around(call, helpers.view_as_list)
    else:
        _make_list(source, call)
    return True


def _make_list(source: Source, call: ast.Call) -> None:
    if source.names.is_builtin("list", call):
        source.edits.wrap(call, "list(", ")")
    else:
        source.edits.wrap(call, "[*", "]")


def _report(source: Source, call: ast.Call, what: str) -> None:
    source.fixed(call, "python2-list", f"{what} gave a list in Python 2", "wrap it in list()")
