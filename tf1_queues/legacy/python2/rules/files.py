"""Python 2's `open` made no difference between 'r' and 'rb'. The file's use tells which it is."""

import ast

from tf1_queues.legacy.python2 import helpers
from tf1_queues.legacy.python2.editing.names import argument, has_unpacking
from tf1_queues.legacy.python2.editing.source import Source

_PICKLES = ("pickle", "cPickle", "six.moves.cPickle")
_BINARY_USERS = {
    *(f"{module}.{name}" for module in _PICKLES for name in ("load", "dump")),
    *("numpy.load", "numpy.save", "numpy.savez", "PIL.Image.open", "struct.unpack"),
    *("numpy.fromstring", "numpy.frombuffer", "builtins.bytearray", "builtins.ord"),
}
_TEXT_USERS = {
    *(f"csv.{name}" for name in ("reader", "writer", "DictReader", "DictWriter")),
    "json.dump",
}
_GIVE_BYTES = ("tobytes", "tostring", "SerializeToString", "encode", "pack")
_CODE = "file-mode"


def apply(source: Source) -> None:
    # With cPickle or file(), the code is Python 2's even if it parses as Python 3.
    names = source.names
    pickles = (a for a in names.nodes(ast.alias) if names.imported(a).startswith("cPickle"))
    signs = [*pickles, *names.calls("builtins.file")]
    if not source.setting.python2 and all(map(source.is_guarded, signs)):
        return
    for call in source.names.calls("builtins.open", "builtins.file"):
        suit_mode_to_use(source, call)
    _keep_pickled_strings(source)


def suit_mode_to_use(source: Source, call: ast.Call, *, only_to_binary: bool = False) -> None:
    mode = argument(call, 1, "mode")
    if has_unpacking(call) or not isinstance(mode, ast.Constant | None):
        return
    old = "r" if mode is None else str(mode.value)
    uses = _uses(source, call)
    kinds = {_kind_of_use(source, use) for use in uses} - {"neither"}
    new = old.replace("U", "") or "r"
    if "b" not in old and "binary" in kinds:
        new = new.replace("t", "") + "b"
    elif old == "r" and kinds == {"whole"}:
        new = "rb"
        for use in uses:
            if _kind_of_use(source, use) == "whole":
                source.call_around(
                    source.names.parent(source.names.parent(use)), helpers.text_or_bytes
                )
    elif only_to_binary:
        return
    elif "b" in old and "text" in kinds and "binary" not in kinds:
        new = new.replace("b", "")
        source.add_argument(call, "newline=''")
    elif "b" in old and "written" in kinds:
        for use in uses:
            if _kind_of_use(source, use) == "written":
                write = source.names.parent(source.names.parent(use))
                source.call_around(write.args[0], helpers.as_bytes)
                source.fixed(write, _CODE, "a binary file takes no text", "encode the text")
    if new == old:
        return
    if mode is None:
        source.add_argument(call, f"mode={new!r}" if call.keywords else repr(new))
    else:
        source.edits.replace(mode, source.edits.text(mode).replace(old, new))
    message = f"a file is now opened for either bytes or text, and {old!r} does not suit its use"
    source.fixed(call, _CODE, message, f"open it with {new!r}")


def _uses(source: Source, call: ast.Call) -> list[ast.expr]:
    """The expressions that stand for this open file."""
    names = source.names
    match names.parent(call):
        case (
            ast.Assign(targets=[ast.Name() as name])
            | ast.withitem(optional_vars=ast.Name() as name)
        ):
            # `f` is often reused, so only the uses up to its next binding count.
            start = source.edits.span(name)
            later = [source.edits.span(other) for other in names.bindings(name.id, name)]
            end = min((span for span in later if span > start), default=(len(source.edits.data), 0))
            return [
                use for use in names.uses(name, name.id) if start < source.edits.span(use) < end
            ]
    return [call]


def _kind_of_use(source: Source, use: ast.expr) -> str:
    names = source.names
    parent = names.parent(use)
    if isinstance(parent, ast.For | ast.comprehension):
        return "text"
    if not isinstance(parent, ast.Attribute) or not (call := names.call_of(parent)):
        return _kind_of_user(source, use) or "unknown"
    if parent.attr in ("readline", "readlines", "xreadlines"):
        return "text"
    if parent.attr == "read":
        if isinstance(user := names.parent(call), ast.Attribute):  # Such as .read().split()
            return "binary" if user.attr == "decode" else "text"
        if isinstance(user, ast.Call) and names.dotted(user.func) == "json.loads":
            return "neither"
        if _kind_of_user(source, call) == "binary":
            return "binary"
        return "neither" if call.args else "whole"
    if parent.attr == "write" and len(call.args) == 1:
        match call.args[0]:
            case ast.Call(func=ast.Attribute(attr=name)) if name in _GIVE_BYTES:
                return "written" if name == "encode" else "binary"
        return "written"
    return "neither" if parent.attr in ("close", "flush", "seek", "name") else "unknown"


def _kind_of_user(source: Source, node: ast.expr) -> str | None:
    call = source.names.parent(node)
    if isinstance(call, ast.keyword):
        if call.arg == "file" and ast.unparse(source.names.parent(call).func) == "print":
            return "text"
        call = source.names.parent(call)
    if not isinstance(call, ast.Call):
        return None
    function = source.names.dotted(call.func)
    if function in _BINARY_USERS or getattr(call.func, "attr", "") == "ParseFromString":
        return "binary"
    return "text" if function in _TEXT_USERS else None


def _keep_pickled_strings(source: Source) -> None:
    """Latin-1 is the one decoding under which Python 2's pickled arrays load, and keys match."""
    loaders = [f"{module}.{name}" for module in _PICKLES for name in ("load", "loads")]
    for call in source.names.calls(*loaders, "numpy.load"):
        is_array = source.names.dotted(call.func) == "numpy.load"
        if is_array and getattr(source.names.parent(call), "attr", "") not in ("item", "tolist"):
            continue
        if not has_unpacking(call) and all(given.arg != "encoding" for given in call.keywords):
            source.add_argument(call, "encoding='latin1'")
            message = "pickles written by Python 2 hold byte strings"
            source.fixed(call, _CODE, message, "pass encoding='latin1'")
