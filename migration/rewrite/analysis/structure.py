"""Reads from the source what kind of Python value an expression has."""

import ast
import re
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from migration.rewrite.analysis import values
from migration.rewrite.analysis.bindings import bindings_of, is_in_place
from migration.rewrite.analysis.dependencies import inputs_of, is_tap, stages_of, taps_of
from migration.rewrite.analysis.known_functions import known
from migration.rewrite.analysis.slim_datasets import decodes_items
from migration.rewrite.analysis.vocabulary import PRODUCERS, api_of, tensorflow_names
from migration.rewrite.draft import Draft, Shape
from migration.rewrite.facts import Kind, Structure
from tf1_queues.source.file import parent
from tf1_queues.source.project import Revision
from tf1_queues.source.syntax import (
    Function,
    ListOrTuple,
    argument,
    called_name,
    has_starred,
    is_constant,
    is_loaded,
    is_stored,
    items_of,
    method_call,
    method_name,
    receiver_of,
    returns_of,
    value_of,
)

_LIST_MAKERS = {
    *("list", "sorted", "glob", "Glob", "listdir", "ListDirectory", "split", "splitlines"),
    *("readlines", "tolist"),
}
_DICT_MAKERS = {"dict", "OrderedDict", "parse_single_example", "parse_example"}
_TENSOR_METHODS = {"lookup", "sample"}
_SPARSE_PARTS = {"values", "indices", "dense_shape"}
_SPARSE_MAKER = re.compile(r"[Ss]parse|VarLenFeature|string_split|strings\.split|sets\.")
_DENSE_MAKER = re.compile(r"to_dense|to_indicator|cross_entropy")
_KEEP_SPARSE = {"cast", "identity", "to_double", "to_float", "to_int32", "to_int64"}
_KINDS_OF_SHAPES: dict[Shape, Kind] = {
    "one": "tensor",
    "first": "tensor",
    "list": "list",
    "tuple": "tuple",
}
_UNKNOWN = Structure("unknown")
_PARTS: WeakKeyDictionary[Revision, dict[ast.AST, Structure]] = WeakKeyDictionary()


def structure_of(project: Draft, node: ast.AST) -> Structure:
    made = [each for each in values.origins(project, node) if not is_constant(each, None)]
    found = {_of_origin(project, origin) for origin in made}
    kinds = {each.kind for each in found}
    if len(kinds) != 1:
        return Structure("object") if "object" in kinds else _UNKNOWN
    is_fixed = len(found) == 1 and not _may_grow(project, node)
    return found.pop() if is_fixed else Structure(kinds.pop())


def _of_part(project: Draft, node: ast.AST) -> Structure:
    """`structure_of`, which is unknown for a variable that is built from itself in a loop."""
    known = _PARTS.setdefault(project.revision, {})
    if node not in known:
        known[node] = _UNKNOWN
        known[node] = structure_of(project, node)
    return known[node]


def _may_grow(project: Draft, node: ast.AST) -> bool:
    lists = [each for each in values.origins(project, node) if isinstance(each, ast.List)]
    holders = [holder for each in lists for holder, _ in values.journey(project, each)]
    holders += filter(is_in_place, bindings_of(node)) if isinstance(node, ast.Name) else []
    return any(map(method_call, holders))


def _of_origin(project: Draft, origin: ast.AST) -> Structure:
    match origin:
        case ast.List(elts=items) | ast.Tuple(elts=items):
            length = None if has_starred(items) else len(items)
            return Structure("list" if isinstance(origin, ast.List) else "tuple", length)
        case ast.ListComp():
            return Structure("list")
        case ast.Dict() | ast.DictComp():
            return Structure("dict")
        case ast.Constant():
            return Structure("array")
        case ast.BinOp():
            return Structure(_of_arithmetic(project, origin))
        case ast.UnaryOp(op=ast.USub() | ast.Invert(), operand=operand):
            return _of_part(project, operand)
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            return Structure("tensor") if taps_of(project, origin) else _UNKNOWN
        case ast.Subscript(value=value):
            whole = _of_part(project, value).kind
            if isinstance(origin.slice, ast.Slice) or whole in ("tensor", "array"):
                return Structure(whole)
            return _of_item(project, value)
        case ast.Attribute(value=value, attr=name) if name in _SPARSE_PARTS and is_loaded(origin):
            return (
                _of_part(project, value) if _of_part(project, value).kind == "tensor" else _UNKNOWN
            )
        case ast.Name() | ast.Attribute() if is_stored(origin):
            whole_value = value_of(parent(origin)) if items_of(parent(origin)) else None
            if isinstance(loop := parent(origin), ast.For | ast.comprehension):
                whole_value = loop.iter
            if isinstance(change := parent(origin), ast.AugAssign):
                return Structure(_of_arithmetic(project, change))
            return _of_item(project, whole_value) if whole_value else _UNKNOWN
        case ast.Call() if project.is_element(origin):
            note = project.element_at(origin)
            return Structure(note.kind or _KINDS_OF_SHAPES.get(note.shape, "unknown"), note.length)
    return _of_call(project, origin) if isinstance(origin, ast.Call) else _UNKNOWN


def _of_item(project: Draft, whole: ast.AST) -> Structure:
    """The structure of any one item of a container."""
    parts = parts_of(project, whole)
    is_flat = parts is not None and all(_of_part(project, p).kind == "tensor" for p in parts)
    return Structure("tensor") if is_flat else _UNKNOWN


def parts_of(project: Draft, node: ast.AST, depth: int = 0) -> list[ast.expr] | None:
    """The items of a list, tuple or dict, but for those that TensorFlow made. None if unknown."""
    items: list[ast.expr] = []
    joined: list[ast.expr] = []
    for origin in values.origins(project, node):
        match origin:
            case ast.List(elts=listed) | ast.Tuple(elts=listed) if is_loaded(origin):
                items += [each for each in listed if not isinstance(each, ast.Starred)]
                joined += [each.value for each in listed if isinstance(each, ast.Starred)]
            case ast.Dict(keys=keys, values=given):
                for key, value in zip(keys, given, strict=True):
                    (items if key else joined).append(value)
            case ast.ListComp(elt=item) | ast.DictComp(value=item) | ast.GeneratorExp(elt=item):
                items.append(item)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                joined += [left, right]
            case ast.Subscript(value=whole, slice=ast.Slice()):
                joined.append(whole)
            case ast.Call(func=ast.Name(id="list" | "tuple" | "dict")):
                joined += origin.args
                items += [keyword.value for keyword in origin.keywords]
            case ast.Call() if _gives_only_tensors(project, origin):
                pass
            case _:
                return None
        for holder, place in values.journey(project, origin):
            change, target = None if place else method_call(holder), parent(holder)
            if change and method_name(change) in ("append", "insert", "setdefault"):
                items += change.args[-1:]
            elif change and method_name(change) in ("extend", "update"):
                joined += change.args
                items += [keyword.value for keyword in change.keywords]
            elif isinstance(target, ast.Subscript) and is_stored(target) and not place:
                items.append(value_of(target) or target)
    for each in joined:
        more = parts_of(project, each, depth + 1) if depth < 6 else None
        if more is None:
            return None
        items += more
    return items


def _gives_only_tensors(project: Draft, call: ast.Call) -> bool:
    if project.is_element(call):
        return project.element_at(call).is_flat
    names = tensorflow_names(project, call.func)
    is_flat = bool(names) and all(known(name).result != "unknown" for name in names)
    is_flat = is_flat or decodes_items(project, call)
    return is_flat or is_tap(project, call) or project.facts.effect_of(call) == "python"


def _of_arithmetic(project: Draft, node: ast.BinOp | ast.AugAssign) -> Kind:
    if isinstance(node, ast.AugAssign):
        if not isinstance(node.op, ast.Add | ast.Mult):
            return "tensor" if taps_of(project, node.target) else "unknown"
        earlier = {_of_part(project, _source_of(each)).kind for each in bindings_of(node.target)}
        return earlier.pop() if len(earlier) == 1 else "unknown"
    sides = (node.left, node.right)
    kinds = {_of_part(project, side).kind for side in sides}
    numbers = [s for s in sides if isinstance(s, ast.Constant) and isinstance(s.value, int | float)]
    may_join = isinstance(node.op, ast.Mult) or isinstance(node.op, ast.Add) and not numbers
    if "tensor" in kinds or not may_join and taps_of(project, node):
        return "tensor"
    return "list" if "list" in kinds else "tuple" if "tuple" in kinds else "unknown"


def _source_of(binding: ast.AST) -> ast.AST:
    """What to ask about, for the structure that a binding gives its variable."""
    return value_of(binding) or binding


def _of_call(project: Draft, call: ast.Call) -> Structure:
    name = api_of(project, call) or called_name(call)
    if values.classes_of(project, call) or name in ("SimpleNamespace", "Namespace"):
        return Structure("object")
    if values.callees(project, call):
        return _UNKNOWN
    if decodes_items(project, call):
        return Structure("list", _of_part(project, call.args[1]).length if call.args[1:] else None)
    if name in ("get_data_files", "Glob", "glob"):
        return Structure("list")
    if name == "slice_input_producer":
        return Structure("list", _of_part(project, call.args[0]).length if call.args else None)
    if method_name(call).startswith("dequeue"):
        queues = {api_of(project, each) for each in stages_of(project, receiver_of(call))}
        return Structure("tensor") if queues and queues <= set(PRODUCERS) else _UNKNOWN
    if name in ("py_func", "py_function", "numpy_function"):
        types = argument(call, 2, "Tout")
        if types and (listed := _of_part(project, types)).kind in ("list", "tuple"):
            return Structure("list", listed.length)
        return Structure("tensor") if types and tensorflow_names(project, types) else _UNKNOWN
    if name in ("cond", "switch_case"):
        return _of_branches(project, call)
    if names := tensorflow_names(project, call.func):
        kinds = {known(each).result for each in names}
        return Structure(kinds.pop()) if len(kinds) == 1 else _UNKNOWN
    if name in _LIST_MAKERS:
        return Structure("list")
    if name in _DICT_MAKERS or name == "tuple":
        return Structure("tuple" if name == "tuple" else "dict")
    if name in _TENSOR_METHODS and not values.library_names(project, call.func):
        return Structure("tensor")
    from_numpy = any(each.startswith("numpy.") for each in values.library_names(project, call.func))
    return Structure("array") if from_numpy else _UNKNOWN


def _of_branches(project: Draft, call: ast.Call) -> Structure:
    """The structure of a tf.cond or tf.switch_case, by what its first branch returns."""
    given = argument(call, 1, "true_fn")
    made = list(values.origins(project, given)) if given else []
    made = [each.elt if isinstance(each, ast.ListComp) else each for each in made]
    results = [value for each in made if isinstance(each, Function) for value in returns_of(each)]
    found = {_of_part(project, value) for value in results}
    # tf.cond unpacks a list of one.
    is_plain = len(found) == 1 and (called_name(call) != "cond" or found == {Structure("tensor")})
    return found.pop() if is_plain else _UNKNOWN


def may_be_sparse(project: Draft, node: ast.AST, depth: int = 0) -> bool:
    calls = [each for each in inputs_of(project, node) if isinstance(each, ast.Call)]
    if not any(_makes_sparse(project, call) for call in calls):
        return False
    if depth > 8:
        return True

    def any_may_be(parts: Iterable[ast.AST]) -> bool:
        return any(may_be_sparse(project, part, depth + 1) for part in parts if part is not node)

    if structure_of(project, node).kind in ("list", "tuple", "dict"):
        return not (parts := parts_of(project, node)) or any_may_be(parts)
    for origin in values.origins(project, node):
        name = api_of(project, origin)
        keeps_its_kind = name in _KEEP_SPARSE or method_name(origin) == "lookup"
        match origin:
            case ast.Call(args=[given, *_]) if keeps_its_kind:
                is_dense = not any_may_be([given])
            case ast.Call() if name and name not in _DICT_MAKERS:
                is_dense = not _makes_sparse(project, origin)
            case ast.BinOp(left=left, right=right):
                is_dense = not any_may_be([left, right])
            case ast.Subscript():
                is_dense = _is_dense_feature(project, origin, calls)
            case _:
                is_dense = isinstance(origin, ast.Attribute) and origin.attr in _SPARSE_PARTS
        if not is_dense:
            return True
    return False


def _makes_sparse(project: Draft, call: ast.Call) -> bool:
    names = tensorflow_names(project, call.func) or [called_name(call)]
    return any(_SPARSE_MAKER.search(name) and not _DENSE_MAKER.search(name) for name in names)


def _is_dense_feature(project: Draft, item: ast.Subscript, calls: list[ast.Call]) -> bool:
    specs = [
        called_name(call).startswith("FixedLen")
        for call in calls
        if isinstance(features := parent(call), ast.Dict) and call in features.values
        if ast.dump(features.keys[features.values.index(call)] or call) == ast.dump(item.slice)
    ]
    return structure_of(project, item.value).kind == "tensor" or bool(specs) and all(specs)


def may_be_float(project: Draft, node: ast.AST, depth: int = 0) -> bool:
    for origin in values.origins(project, node):
        is_float = isinstance(origin, ast.Constant) and isinstance(origin.value, float)
        if is_float or called_name(origin) in ("ceil", "floor", "float"):
            return True
        if isinstance(origin, ast.BinOp) and depth < 5:
            sides = (may_be_float(project, side, depth + 1) for side in (origin.left, origin.right))
            if isinstance(origin.op, ast.Div) or any(sides):
                return True
    return False


def has_sorted_keys(node: ast.AST) -> bool:
    """Whether it is a dict that is written out on the spot, with its keys in order."""
    keys = node.keys if isinstance(node, ast.Dict) else [None]
    names = [str(key.value) for key in keys if isinstance(key, ast.Constant)]
    return len(names) == len(keys) and names == sorted(names)


def is_only_indexed(project: Draft, node: ast.AST) -> bool:
    """Whether it cannot matter in what order a dict has its keys."""
    ends = values.destinations(project, node)
    return all(isinstance(item := parent(end), ast.Subscript) and item.value is end for end in ends)


def is_only_unpacked(project: Draft, node: ast.AST) -> bool:
    """Whether it cannot matter that a value which was a list is now a tuple."""

    def is_taken_apart(end: ast.AST) -> bool:
        holder = parent(end)
        if isinstance(end, ListOrTuple) and is_stored(end) or isinstance(holder, ast.Starred):
            return True
        if isinstance(holder, ast.Subscript):
            return is_loaded(holder) and not isinstance(holder.slice, ast.Slice)
        return project.is_gather(holder)

    return all(map(is_taken_apart, values.destinations(project, node)))
