"""Builtins that left with Python 2. They turn up in files that parse as Python 3, too."""

import ast

from tf1_queues.legacy.python2 import helpers
from tf1_queues.legacy.python2.editing.names import has_unpacking
from tf1_queues.legacy.python2.editing.renaming import Replacement, describe, spell
from tf1_queues.legacy.python2.editing.source import Source

OLD_BUILTINS: dict[str, Replacement] = {
    "xrange": "builtins.range",
    "unicode": "builtins.str",
    "basestring": "builtins.str",
    "unichr": "builtins.chr",
    "long": "builtins.int",
    "raw_input": "builtins.input",
    "file": "builtins.open",
    "buffer": "builtins.memoryview",
    "StandardError": "builtins.Exception",
    "reduce": "functools.reduce",
    "reload": "importlib.reload",
    "intern": "sys.intern",
    "cmp": helpers.cmp,
    "execfile": helpers.execfile,
}
# Also everyday variable names: one that nothing binds is the user's slip, unless it is called.
_ONLY_WHEN_CALLED = ("file", "buffer")
_CODE = "python2-builtin"


def apply(source: Source) -> None:
    _drop_default_encoding(source)
    for name, replacement in OLD_BUILTINS.items():
        for node in source.names.references.get(f"builtins.{name}", ()):
            if getattr(node, "id", None) == name and not source.is_guarded(node):
                _convert(source, node, name, replacement)
    for call in source.names.calls("builtins.apply"):
        if 1 < len(call.args) <= 3 and not has_unpacking(call):
            rest = zip(("(*", ", **"), call.args[1:], strict=False)
            source.edits.replace(call, "(", call.args[0], ")", *(x for p in rest for x in p), ")")
            source.fixed(call, _CODE, "apply left with Python 2", "call the function with *args")
    if source.setting.python2:
        for call in source.names.calls("builtins.input"):
            source.edits.wrap(call, f"{source.builtin('eval', call)}(", ")")
            source.fixed(call, _CODE, "input evaluated its line in Python 2", "use eval(input())")


def _convert(source: Source, node: ast.expr, name: str, replacement: Replacement) -> None:
    names = source.names
    call = names.call_of(node)
    if name == "file" and _is_tested_type(source, node):
        replacement = "io.IOBase"
    elif call is None and name in _ONLY_WHEN_CALLED:
        return
    elif call and name == "unicode" and len(call.args) + len(call.keywords) > 1:
        replacement = helpers.decode
    elif call and name == "reload" and _reloads_sys(source, call):
        return
    elif call and name == "execfile" and len(call.args) == 1:
        source.add_argument(call, "globals(), locals()")
    text = spell(source, replacement, node)
    if name == "basestring" and _is_tested_type(source, node):
        text = f"({text}, {source.builtin('bytes', node)})"
    source.edits.replace(node, text)
    source.fixed(node, _CODE, f"{name} left with Python 2", describe(replacement))


def _is_tested_type(source: Source, node: ast.expr) -> bool:
    parent = source.names.parent(node)
    if isinstance(parent, ast.Tuple):
        return _is_tested_type(source, parent)
    is_call = isinstance(parent, ast.Call)
    return is_call and source.names.dotted(parent.func) == "builtins.isinstance"


def _reloads_sys(source: Source, call: ast.Call) -> bool:
    is_statement = isinstance(source.names.parent(call), ast.Expr)
    return is_statement and [source.names.dotted(arg) for arg in call.args] == ["sys"]


def _drop_default_encoding(source: Source) -> None:
    """The `reload(sys); sys.setdefaultencoding('utf-8')` idiom, which Python 3 has no need of."""
    names = source.names
    reloads = names.calls("builtins.reload", "imp.reload", "importlib.reload")
    calls = [call for call in reloads if _reloads_sys(source, call)]
    for call in calls + names.calls("sys.setdefaultencoding"):
        if isinstance(names.parent(call), ast.Expr) and not source.is_guarded(call):
            source.statements.remove(names.parent(call))
            message = f"{ast.unparse(call)} set Python 2's default encoding"
            source.fixed(call, _CODE, message, "remove it")
