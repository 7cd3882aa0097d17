"""The places where Python 2's one string type most often meets Python 3's two."""

import ast

from tf1_queues.legacy.python2 import helpers
from tf1_queues.legacy.python2.editing.names import argument
from tf1_queues.legacy.python2.editing.source import Source

_GIVE_BYTES = ("tobytes", "tostring", "SerializeToString", "encode", "as_bytes")
_MAY_GIVE_BYTES = (*_GIVE_BYTES, "run", "eval", "read", "bytes_list", "decode_raw")
_CODE = "python2-string"


def apply(source: Source) -> None:
    names = source.names
    for values in _bytes_list_values(source):
        _encode_each(source, values)
    for call, method in names.method_calls("append"):
        if call.args and ast.unparse(method.value).endswith(".bytes_list.value"):
            _encode(source, call.args[0])
    for call, method in names.method_calls("decode"):
        if _names_codec(call) and not names.dotted(method.value):
            source.method_to_function(call, source.header.helper(helpers.decode, call))
            _report(source, call, "text has no .decode()")
    for call in names.calls("builtins.bytes"):
        if len(call.args) == 1 and not call.keywords:
            source.edits.replace(call.func, source.header.helper(helpers.old_bytes, call))
            _report(source, call, "bytes() was str()")
    for call in names.calls("builtins.str"):
        if len(call.args) == 1 and (
            source.setting.in_memory or _may_be_bytes(source, call.args[0])
        ):
            source.edits.replace(call.func, source.header.helper(helpers.old_str, call))
            _report(source, call, "str() of bytes now gives \"b'...'\"")
    for comparison in names.nodes(ast.Compare):
        value = _compared_with_text(comparison)
        if value and (source.setting.in_memory or _may_be_bytes(source, value)):
            source.call_around(value, helpers.as_text)
            _report(source, comparison, "bytes are never equal to text")
    for call in names.calls("builtins.ord"):
        if len(call.args) == 1 and not isinstance(call.args[0], ast.Constant):
            source.edits.replace(call.func, source.header.helper(helpers.old_ord, call))
            _report(source, call, "an item of bytes is now a number")


def _report(source: Source, node: ast.AST, what: str) -> None:
    message = f"Python 2 had one type for bytes and text: {what}"
    source.fixed(node, _CODE, message, "convert between them where needed")


def _bytes_list_values(source: Source) -> list[ast.expr]:
    found = []
    for call in source.names.nodes(ast.Call):
        match call.func:
            case ast.Attribute(attr="BytesList") | ast.Name(id="BytesList"):
                found.append(argument(call, 0, "value"))
            case ast.Attribute(attr="extend", value=ast.Attribute(value=ast.Attribute() as field)):
                found.append(argument(call, 0, "") if field.attr == "bytes_list" else None)
    return [values for values in found if values and not isinstance(values, ast.Starred)]


def _encode_each(source: Source, values: ast.expr) -> None:
    if isinstance(values, ast.List | ast.Tuple):
        for value in values.elts:
            _encode(source, value)
    elif isinstance(values, ast.ListComp | ast.GeneratorExp):
        _encode(source, values.elt)
    else:
        source.edits.wrap(values, f"[*map({source.header.helper(helpers.as_bytes, values)}, ", ")]")
        _report(source, values, "BytesList takes only bytes")


def _encode(source: Source, value: ast.expr) -> None:
    made = value
    if isinstance(value, ast.Name) and len(bound := source.names.bindings(value.id, value)) == 1:
        made = source.names.assigned(bound[0]) or value
    match made:
        case ast.Constant(value=bytes()):
            return
        case ast.Call(func=ast.Attribute(attr=name)) if name in _GIVE_BYTES:
            return
    source.call_around(value, helpers.as_bytes)
    _report(source, value, "BytesList takes only bytes")


def _compared_with_text(comparison: ast.Compare) -> ast.expr | None:
    """The `x` of `x == 'a'`, `'a' != x` or `x in ('a', 'b')`."""

    def is_text(node: ast.expr) -> bool:
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    match comparison:
        case ast.Compare(left=ast.Name(id="__name__")):
            return None
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
            if is_text(comparison.left) != is_text(right):
                return comparison.left if is_text(right) else right
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[right]):
            items = getattr(right, "elts", None)
            if items and all(map(is_text, items)):
                return comparison.left
    return None


def _names_codec(call: ast.Call) -> bool:
    """`text.decode('utf-8')`, as against a model's or a tokenizer's own `decode`."""
    codec = argument(call, 0, "encoding")
    if codec is None:
        return not call.keywords
    return isinstance(codec, ast.Constant) or "cod" in ast.unparse(codec).lower()[-8:]


def _may_be_bytes(source: Source, given: ast.expr) -> bool:
    """Whether the value comes from a session or a file, or is on its way into a record."""
    names = source.names
    for outer in names.ancestors(given):
        if isinstance(outer, ast.Call) and "bytes" in ast.unparse(outer.func).lower():
            return True
    origins: list[ast.AST] = [given]
    seen = set()
    for origin in origins:
        for node in ast.walk(origin):
            if isinstance(node, ast.Attribute) and node.attr in _MAY_GIVE_BYTES:
                return True
            for binding in names.bindings(node.id, node) if isinstance(node, ast.Name) else ():
                owner = next(a for a in names.ancestors(binding) if not isinstance(a, ast.expr))
                value = getattr(owner, "value", None) or getattr(owner, "iter", None)
                if value is not None and value not in seen:
                    seen.add(value)
                    origins.append(value)
    return False
