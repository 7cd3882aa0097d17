"""Replaces methods that arrays, frames, images and threads have lost, such as `tostring`."""

import ast
import re

from tf1_queues.legacy.libraries.table import REMOVED_METHODS, OldMethod, is_pasted
from tf1_queues.legacy.python2.analysis.guards import is_behind_test
from tf1_queues.legacy.python2.renaming import spell
from tf1_queues.legacy.python2.repair import Repair
from tf1_queues.legacy.python2.rules.frame_columns import is_from
from tf1_queues.legacy.python2.rules.library_calls import CODE
from tf1_queues.source.file import parent, span
from tf1_queues.source.syntax import call_of, is_loaded, last_name

_OF_SERIES = ("reshape", "ravel", "nonzero")  # Arrays still have these.
_HAS_OWN_VALUE = re.compile(r"shape|dims|_list$|^self$")  # Dimensions, and lists of features.


def apply(repair: Repair, libraries: set[str]) -> None:
    """`libraries` are the packages that the file's program imports."""
    for method in repair.file.nodes(ast.Attribute):
        removed = REMOVED_METHODS.get(method.attr)
        if removed is None or not is_loaded(method):
            continue
        node = method if removed.is_property else call_of(method)
        if node is None or not _is_the_removed_one(repair, node, method, libraries):
            continue
        if is_behind_test(node) or is_pasted(node):
            continue
        message = f"{removed.owners[0]}.{method.attr} has been removed"
        if method.attr in repair.setting.own_methods and not removed.spares_namesakes:
            fix = (
                f"one of your classes has a {method.attr} too; "
                "change this call if it is not on that class"
            )
            if ast.unparse(method.value) != "self":
                repair.report(node, "warning", CODE, message, fix, run=True)
        else:
            repair.fixed(node, CODE, message, _replace(repair, node, method, removed))


def _replace(repair: Repair, node: ast.expr, method: ast.Attribute, removed: OldMethod) -> str:
    """Edit the call or the attribute, and say how."""
    if not (function := removed.function):
        repair.edits.rename_attribute(method, str(removed.renamed))
        return f"use .{removed.renamed}()"
    name = spell(repair, function.load() if function.is_helper else function.replacement, node)
    if isinstance(node, ast.Call):
        repair.edits.method_to_function(node, name)
    else:
        repair.edits.wrap(method, f"{name}(")
        repair.edits.replace((repair.file.find(".", span(method.value)[1]), span(method)[1]), ")")
    return "use a function that does what it did"


def _is_the_removed_one(
    repair: Repair, node: ast.expr, method: ast.Attribute, libraries: set[str]
) -> bool:
    """Whether it is no namesake, such as `ElementTree.tostring(x)` or `os.path.getsize(x)`."""
    owner = ast.unparse(method.value)
    args = node.args if isinstance(node, ast.Call) else []
    library = REMOVED_METHODS[method.attr].owners[0].partition(".")[0]
    if library in ("pandas", "h5py"):
        is_other = (
            owner == "self" or owner.startswith("super(") or repair.names.dotted(method.value)
        )
        if is_other or (library not in libraries and method.attr not in ("as_matrix", "ix")):
            return False
    match method.attr:
        case "tostring":
            return all(isinstance(arg, ast.Constant) for arg in args)
        case "getsize":
            return "font" in owner.lower()
        case "newbyteorder":
            return owner.endswith(".byteswap()")
        case "append":  # A list's gives nothing back.
            return not isinstance(parent(node), ast.Expr)
        case "ix":
            return isinstance(parent(node), ast.Subscript)
        case "sort":
            keywords = {each.arg for each in getattr(node, "keywords", ())}
            is_used = not isinstance(parent(node), ast.Expr) or "inplace" in keywords
            return is_used and is_from(repair, method.value, "pandas")
        case "value":
            is_keyed = isinstance(method.value, ast.Subscript | ast.Call)
            is_dataset = is_keyed or "h5py" in repair.file.text
            is_field = last_name(parent(node)) in ("add", "append", "extend")  # Of a protobuf.
            return is_dataset and not is_field and not _HAS_OWN_VALUE.search(owner)
        case name if name in _OF_SERIES:
            return is_from(repair, method.value, "pandas")
    return not str(repair.names.dotted(method.value)).startswith("numpy")
