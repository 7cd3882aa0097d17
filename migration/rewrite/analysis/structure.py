"""What kind of Python value an expression has. tf.data treats lists, tuples and dicts unalike."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from typing import NamedTuple

from migration.rewrite.analysis.bindings import bindings_of, is_in_place
from migration.rewrite.analysis.calls import callees
from migration.rewrite.analysis.dependencies import draws_of, inputs_of, is_per_record
from migration.rewrite.analysis.members import classes_of
from migration.rewrite.analysis.uses import destinations, journey
from migration.rewrite.analysis.values import library_names, origins
from migration.rewrite.analysis.vocabulary import BATCHERS, api_of, tensorflow_names
from migration.rewrite.markers import is_element, is_gather, notes_of
from migration.rewrite.project import Project
from migration.rewrite.syntax import SEQUENCES, Node, last_name, method_call

_LIST_MAKERS = {
    *("list", "sorted", "glob", "Glob", "listdir", "ListDirectory", "split", "splitlines"),
    *("readlines", "tolist", "decode_csv", "unstack", "unpack", "slice_input_producer"),
}
_DICT_MAKERS = {"dict", "OrderedDict", "parse_single_example", "parse_example"}
_SPARSE_MAKERS = {"VarLenFeature", "SparseFeature", "SparseTensor", "string_split"}


class Structure(NamedTuple):
    kind: str  # tensor, array, list, tuple, dict, object or unknown
    length: int | None = None


def structure_of(project: Project, node: Node) -> Structure:
    found = {_of_origin(project, origin) for origin in origins(project, node)}
    kinds = {each.kind for each in found}
    if len(kinds) > 1:
        if "object" in kinds:
            return Structure("object")
        return Structure("unknown")
    if len(found) == 1 and not _may_grow(project, node):
        return found.pop()
    return Structure(kinds.pop() if kinds else "unknown")


def _may_grow(project: Project, node: Node) -> bool:
    lists = [each for each in origins(project, node) if isinstance(each, ast.List)]
    holders = [held[0] for each in lists for held, _ in journey(project, each)]
    grown = (method_call(holder) for holder in holders)
    changed = isinstance(node, ast.Name) and any(
        is_in_place(binding) and method_call(binding) for binding in bindings_of(node)
    )
    return changed or any(call is not None for call in grown)


def _of_origin(project: Project, origin: Node) -> Structure:
    if isinstance(origin, SEQUENCES):
        starred = any(isinstance(item, ast.Starred) for item in origin.elts)
        kind = "list" if isinstance(origin, ast.List) else "tuple"
        return Structure(kind, None if starred else len(origin.elts))
    if isinstance(origin, ast.ListComp):
        return Structure("list")
    if isinstance(origin, ast.Dict | ast.DictComp):
        return Structure("dict")
    if isinstance(origin, ast.BinOp):
        sides = {structure_of_once(project, side).kind for side in (origin.left, origin.right)}
        numbers = (getattr(side, "value", None) for side in (origin.left, origin.right))
        is_sum = isinstance(origin.op, ast.Add) and any(isinstance(n, int | float) for n in numbers)
        if (is_sum or not isinstance(origin.op, ast.Add | ast.Mult)) and draws_of(project, origin):
            return Structure("tensor")
        return Structure(next((k for k in ("tensor", "list", "tuple") if k in sides), "unknown"))
    if isinstance(origin, ast.Subscript):
        whole = structure_of_once(project, origin.value).kind
        if (
            all(
                api_of(project, each).startswith("parse_")
                for each in origins(project, origin.value)
            )
            and whole == "dict"
        ):
            return Structure("tensor")
        sliced = isinstance(origin.slice, ast.Slice)
        return Structure(whole if sliced or whole in ("tensor", "array") else "unknown")
    if is_element(origin):
        notes = notes_of(origin)
        kind = notes.get("kind") or {"first or list": "unknown"}.get(notes["shape"], notes["shape"])
        return Structure({"one": "tensor", "first": "tensor"}.get(kind, kind), notes.get("length"))
    return _of_call(project, origin) if isinstance(origin, ast.Call) else Structure("unknown")


def structure_of_once(project: Project, node: Node) -> Structure:
    """`structure_of`, safe against a variable that is built from itself in a loop."""
    key = (structure_of_once, node)
    if key not in project.memo:
        project.memo[key] = Structure("unknown")
        project.memo[key] = structure_of(project, node)
    return project.memo[key]


def _of_call(project: Project, call: Node) -> Structure:
    name = api_of(project, call) or last_name(call.func)
    if classes_of(project, call) or name in ("SimpleNamespace", "Namespace"):
        return Structure("object")
    if callees(project, call):
        return Structure("unknown")
    if name in _LIST_MAKERS:
        sized = call.args[0] if name == "slice_input_producer" and call.args else None
        return Structure("list", sized and structure_of_once(project, sized).length)
    if name in _DICT_MAKERS:
        return Structure("dict")
    if name in ("tuple", "parse_single_sequence_example"):
        return Structure("tuple")
    if name in ("py_func", "py_function", "numpy_function"):
        types = [*call.args[2:3], *(k.value for k in call.keywords if k.arg == "Tout")]
        listed = structure_of_once(project, types[0]) if types else Structure("unknown")
        if listed.kind in ("list", "tuple"):
            return Structure("list", listed.length)
        return Structure("tensor" if types and tensorflow_names(project, types[0]) else "unknown")
    if name == "switch_case":
        return _of_variants(project, call)
    if name in ("cond", "case", "while_loop", "map_fn"):
        return Structure("unknown")
    if tensorflow_names(project, call.func) and name not in BATCHERS:
        return Structure("tensor")
    from_numpy = any(each.startswith("numpy.") for each in library_names(project, call.func))
    return Structure("array" if from_numpy else "unknown")


def _of_variants(project: Project, switch: Node) -> Structure:
    lists = origins(project, switch.args[1]) if len(switch.args) > 1 else ()
    branch = getattr(lists[0], "elt", None) if len(lists) == 1 else None
    return (
        structure_of_once(project, branch.body)
        if isinstance(branch, ast.Lambda)
        else Structure("unknown")
    )


def changes_in_a_dataset(project: Project, node: Node, depth: int = 0) -> bool:
    """Whether a value holds lists or Python values, which a dataset would turn into tensors."""
    made = origins(project, node)
    parts = [part for each in made if isinstance(each, ast.Dict) for part in each.values]
    if isinstance(node, ast.Name):
        stores = (b.parent.parent for b in bindings_of(node) if is_in_place(b))
        parts += [store.value for store in stores if isinstance(store, ast.Assign)]
    if any(not is_per_record(project, part) for part in parts):
        return True
    for sequence in (each for each in made if isinstance(each, SEQUENCES)):
        is_split_off = depth == 0 and sequence is node
        if not is_split_off and not all(is_per_record(project, part) for part in sequence.elts):
            return True
        parts += [part for part in sequence.elts if is_per_record(project, part)]
    return depth > 4 or any(
        structure_of(project, part).kind in ("list", "object")
        or changes_in_a_dataset(project, part, depth + 1)
        for part in parts
    )


def may_be_sparse(project: Project, node: Node) -> bool:
    """Whether a value, or an item of it, may be a SparseTensor."""
    calls = [each for each in inputs_of(project, node) if isinstance(each, ast.Call)]
    if not any(last_name(call.func) in _SPARSE_MAKERS for call in calls):
        return False
    for origin in origins(project, node):
        name = api_of(project, origin)
        if isinstance(origin, SEQUENCES) or name in ("cast", "to_int32", "to_int64", "to_float"):
            parts = origin.elts if isinstance(origin, SEQUENCES) else origin.args[:1]
            dense = not any(may_be_sparse(project, part) for part in parts if part is not node)
        elif isinstance(origin, ast.Subscript):
            dense = _is_dense_feature(project, origin, calls)
        else:
            keeps = (
                "sparse" in name and "dense" not in name or name in _SPARSE_MAKERS | _DICT_MAKERS
            )
            dense = bool(name) and not keeps or isinstance(origin, ast.Attribute | ast.BinOp)
        if not dense:
            return True
    return False


def _is_dense_feature(project: Project, item: Node, calls: list[Node]) -> bool:
    if structure_of(project, item.value).kind == "tensor":
        return True
    specs = [
        call
        for call in calls
        if isinstance(call.parent, ast.Dict)
        and call in call.parent.values
        and ast.dump(call.parent.keys[call.parent.values.index(call)] or call)
        == ast.dump(item.slice)
    ]
    return bool(specs) and all(last_name(spec.func).startswith("FixedLen") for spec in specs)


def may_be_float(project: Project, node: Node, depth: int = 0) -> bool:
    for origin in origins(project, node):
        if isinstance(origin, ast.Constant) and isinstance(origin.value, float):
            return True
        if isinstance(origin, ast.Call) and last_name(origin.func) in ("ceil", "floor", "float"):
            return True
        if isinstance(origin, ast.BinOp) and depth < 5:
            sides = (may_be_float(project, side, depth + 1) for side in (origin.left, origin.right))
            if isinstance(origin.op, ast.Div) or any(sides):
                return True
    return False


def is_only_unpacked(project: Project, node: Node) -> bool:
    """Whether it cannot matter that a value which was a list is now a tuple."""
    return all(
        isinstance(end, SEQUENCES)
        and isinstance(end.ctx, ast.Store)
        or is_gather(end.parent)
        or isinstance(end.parent, ast.Starred)
        or isinstance(end.parent, ast.Subscript)
        and isinstance(end.parent.ctx, ast.Load)
        and not isinstance(end.parent.slice, ast.Slice)
        for end in destinations(project, node)
    )
