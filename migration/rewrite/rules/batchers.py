"""A batcher becomes filter, unbatch, shuffle and batch, on the dataset of its input tensors."""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.dependencies import draws_of
from migration.rewrite.analysis.structure import (
    Structure,
    may_be_float,
    may_be_sparse,
    structure_of,
)
from migration.rewrite.analysis.uses import destinations
from migration.rewrite.analysis.vocabulary import BATCHERS, arguments
from migration.rewrite.chains import AUTOTUNE, DATASET, Step, chain, negated, unclashed, when
from migration.rewrite.edits import code_of, operand
from migration.rewrite.job import Job
from migration.rewrite.markers import element, gather, temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.rules.producers import check_is_constant
from migration.rewrite.syntax import SEQUENCES, Node, is_constant


def rewrite_a_batcher(job: Job) -> bool:
    for call in job.sites(BATCHERS)[:1]:
        project, construct = job.project, job.construct(call)
        given = arguments(call, construct)
        if "shared_name" in given:
            raise Declined(call, "shared_name lets other sessions take from the same queue")
        required = {"batch_size"} | ({"capacity"} if "shuffle" in construct else set())
        for name in required:
            if name not in given:
                raise Declined(call, f"{construct} is given no {name}")
            check_is_constant(project, given[name], name)
        tensors = given.get("tensors") or given["tensors_list"]
        structure = job.merged.get(call.site) or structure_of(project, tensors)
        if structure.kind == "unknown" and _is_unpacked(project, call):
            structure = Structure("list")
        if structure.kind not in ("list", "tuple", "dict"):
            raise Declined(tensors, "it cannot be seen whether a list or a dict is batched")
        dataset = temporary("dataset")
        lines, steps, shape = _examples(job, call, dataset, given, structure)
        if "shuffle" in construct:
            steps.append(shuffle(project, given))
        steps += [*_batch(project, tensors, given), f"prefetch({AUTOTUNE})"]
        result = element(dataset, **shape, batched=True, name=_name(given))
        lines += chain(dataset, dataset, steps)
        project.apply([edits.before(call, lines), edits.replace(call, result)])
        return True
    return False


def _name(given: dict[str, Node]) -> str | None:
    name = given.get("name")
    return code_of(name) if isinstance(name, ast.Constant) else None


def _is_unpacked(project: Project, call: Node) -> bool:
    ends = destinations(project, call)
    return bool(ends) and all(
        isinstance(end, SEQUENCES) and isinstance(end.ctx, ast.Store) for end in ends
    )


def packed(project: Project, tensors: Node, structure: Structure) -> tuple[str, dict[str, Node]]:
    """The code to gather, and notes on how a queue would have handed it back."""
    if structure.kind == "dict":
        return code_of(tensors), {"shape": "one", "kind": "dict"}
    if isinstance(tensors, SEQUENCES) and structure.length == 1:
        return as_tensor(project, tensors.elts[0]), {"shape": "one"}
    shape = {None: "first or list", 1: "first"}.get(structure.length, "list")
    text = code_of(tensors)
    if isinstance(tensors, SEQUENCES) and any(isinstance(t, ast.Tuple) for t in tensors.elts):
        text = f"[{', '.join(as_tensor(project, tensor) for tensor in tensors.elts)}]"
    return text, {"shape": shape, "length": structure.length}


def as_tensor(project: Project, node: Node) -> str:
    """A queue stacks a list or tuple into one tensor, where tf.data might keep its parts apart."""
    stacked = structure_of(project, node).kind in ("list", "tuple")
    return f"__tf__.convert_to_tensor({code_of(node)})" if stacked else code_of(node)


def _examples(
    job: Job, call: Node, dataset: str, given: dict[str, Node], structure: Structure
) -> tuple[list[str], list[Step], dict[str, Node]]:
    tensors = given.get("tensors") or given["tensors_list"]
    many, keep = given.get("enqueue_many"), given.get("keep_input")
    steps = when(many, False, ["unbatch()"], [])
    threaded = call.site in job.collapsed or not is_constant(given.get("num_threads"), 1)
    threaded = threaded and ("num_threads" in given or call.site in job.collapsed)
    if call.site in job.merged:
        if keep is not None:
            raise Declined(keep, "keep_input is used with a join of different inputs")
        members = code_of(tensors)
        turns = f"{DATASET}.range(len({members})).repeat()"
        start = f"{DATASET}.choose_from_datasets({members}, {turns}, stop_on_empty_dataset=False)"
        shape = packed(job.project, call, structure)[1]
    else:
        text, shape = packed(job.project, tensors, structure)
        start = gather(text, final=True, threaded=threaded)
        if keep is not None:
            start, steps = _kept(text, keep, many, structure, shape["shape"] == "one")
    if shape["shape"] == "first or list" and _is_unpacked(job.project, call):
        shape["shape"] = "list"
    if "shapes" in given:
        if structure.kind == "dict":
            raise Declined(given["shapes"], "shapes are given for a dict of tensors")
        steps += shaped(job.project, given["shapes"], shape["shape"] == "one")
    return [f"{dataset} = {start}"], steps, shape


def _kept(
    text: str, keep: Node, many: Node | None, structure: Structure, is_single: bool
) -> tuple[str, list[Step]]:
    example = text if is_single else f"tuple({text})"
    if not is_single and text.startswith("[") and structure.length:
        example = f"({text[1:-1]})"
    steps: list[Step] = ["filter(lambda example, keep: keep)", "map(lambda example, keep: example)"]
    # With enqueue_many, keep_input is one flag for all the rows or a flag for each.
    rows = "__tf__.shape(__tf__.nest.flatten(example)[0])[:1]"
    spread = f"map(lambda example, keep: (example, __tf__.broadcast_to(keep, {rows})))"
    start = gather(f"({example}, {code_of(keep)})", final=True)
    return start, [*when(many, False, [spread, "unbatch()"], []), *steps]


def shaped(project: Project, shapes: Node, is_single: bool) -> list[Step]:
    """Steps that give each tensor its declared shape, and fail if it has another."""
    items = getattr(shapes, "elts", None) or [getattr(shapes, "elt", None)]
    if all(_is_own_shape(project, item) for item in items):
        return []
    text = operand(shapes) if not isinstance(shapes, ast.Tuple) else code_of(shapes)
    tensor, tensors = unclashed("tensor", text), unclashed("tensors", text)
    if is_single:
        items = getattr(shapes, "elts", [None])
        if all(isinstance(item, ast.Constant) for item in items):
            only = text  # One shape may stand for a list of one.
        else:
            only = code_of(items[0]) if items[0] else f"{text}[0]"
        return [f"map(lambda {tensor}: __tf__.ensure_shape({tensor}, {only}))"]
    return [f"map(lambda *{tensors}: tuple(map(__tf__.ensure_shape, {tensors}, {text})))"]


def _is_own_shape(project: Project, shape: Node) -> bool:
    shape = shape.func if isinstance(shape, ast.Call) else shape
    return getattr(shape, "attr", "") in ("get_shape", "shape") and bool(
        draws_of(project, shape.value)
    )


def shuffle(project: Project, given: dict[str, Node]) -> str:
    """A consumer slower than its input finds the queue full, so it mixes over all of it."""
    seed = f", seed={code_of(given['seed'])}" if "seed" in given else ""
    return f"shuffle({whole_number(project, given['capacity'])}{seed})"


def whole_number(project: Project, node: Node) -> str:
    return f"int({code_of(node)})" if may_be_float(project, node) else code_of(node)


def _batch(project: Project, tensors: Node, given: dict[str, Node]) -> list[Step]:
    drop = negated(given.get("allow_smaller_final_batch"), False)
    settings = code_of(given["batch_size"]) + (
        "" if drop == "False" else f", drop_remainder={drop}"
    )
    pad = given.get("dynamic_pad")
    if pad is not None and not is_constant(pad, False) and may_be_sparse(project, tensors):
        raise Declined(tensors, "dynamic_pad is used with what may be a sparse tensor")
    return when(pad, False, [f"padded_batch({settings})"], [f"batch({settings})"])
