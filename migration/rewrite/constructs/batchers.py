"""A batcher becomes filter, unbatch, shuffle and batch, on the dataset of its input tensors."""

import ast

from migration.rewrite.analysis.dependencies import depends_on, taps_of
from migration.rewrite.analysis.structure import has_sorted_keys, is_only_indexed, parts_of
from migration.rewrite.analysis.values import destinations
from migration.rewrite.analysis.vocabulary import BATCHERS, Arguments
from migration.rewrite.chains import BATCHES_AHEAD, DATASET, Step, chain, unclashed, when
from migration.rewrite.constructs import towers
from migration.rewrite.constructs.settings import count_of
from migration.rewrite.draft import Declined, Draft, Element, Shape
from migration.rewrite.facts import Structure
from migration.rewrite.job import Job
from migration.rewrite.safety.arguments import check_is_constant
from migration.rewrite.safety.consumers import check_is_private
from tf1_queues.source import edits
from tf1_queues.source.snippets import as_argument, as_operand, code_of, indented, text_of
from tf1_queues.source.syntax import ListOrTuple, has_starred, is_constant, is_stored, items_of

_CONVERT = "__v1__.convert_to_tensor_or_sparse_tensor"


def rewrite_a_batcher(job: Job) -> bool:
    for call in job.calls(BATCHERS)[:1]:
        project, given = job.project, job.arguments(call)
        shuffles = "shuffle" in job.construct(call)
        check_is_private(job, call)
        for size in ["batch_size"] + ["capacity"] * shuffles:
            check_is_constant(project, given[size], size)
        structure = _structure(job, call)
        start, steps, element = examples_of(job, call)
        steps += [shuffle(project, given)] if shuffles else []
        # Python code may read state that the program changes, so it must not run far ahead.
        ahead = 1 if depends_on(project, given.first, "python") else BATCHES_AHEAD
        padding, batching = _batch(project, given, element)
        steps += batching
        steps += sorted_by_key(project, given.first, structure, [call])
        steps += [f"prefetch({ahead})"]
        dataset = project.temporary("dataset")
        element = element._replace(name=op_name(job, call))
        lines = [f"{dataset} = {start}", *padding, *chain(dataset, dataset, steps)]
        if loop := towers.loop_over_towers(project, call):
            project.apply(towers.share_an_iterator(job, call, loop, lines, dataset, element))
        else:
            project.apply(edits.replace_after(call, lines, job.element(call, dataset, element)))
        return True
    return False


def _structure(job: Job, call: ast.Call) -> Structure:
    project, tensors = job.project, job.arguments(call).first
    structure = job.merged.get(job.site(call)) or project.facts.structure_of(tensors)
    if structure.kind == "unknown" and _is_unpacked(project, call):
        return Structure("list")
    if structure.kind not in ("list", "tuple", "dict"):
        reason = "it cannot be seen whether a list or a dict is batched"
        raise Declined(tensors, reason, needs_a_run=True)
    return structure


def examples_of(job: Job, call: ast.Call) -> tuple[str, list[Step], Element]:
    """The code and the steps for the dataset of what the batcher's queue held."""
    project, given, structure = job.project, job.arguments(call), _structure(job, call)
    start, steps, element = _examples(job, call, structure)
    if element.shape == "first or list" and _is_unpacked(project, call):
        element = element._replace(shape="list")
    if "shapes" in given:
        if structure.kind == "dict":
            raise Declined(given["shapes"], "shapes are given for a dict of tensors")
        steps += shaped(project, given["shapes"], element)
    return start, steps, element


def sorted_by_key(
    project: Draft, tensors: ast.expr, structure: Structure, results: list[ast.Call]
) -> list[Step]:
    """The step that orders a dict as a queue did, if the order of `results` could show."""
    if structure.kind != "dict" or has_sorted_keys(tensors):
        return []
    if all(is_only_indexed(project, each) for each in results):
        return []
    return ["map(lambda batch: {key: batch[key] for key in sorted(batch, key=str)})"]


def op_name(job: Job, call: ast.Call) -> str | None:
    """The code for the name of the batcher's op, if the program gave it or may rely on it."""
    given = job.arguments(call).get("name")
    default = repr(job.construct(call).removeprefix("maybe_"))
    if isinstance(given, ast.Constant):
        return code_of(given)
    if not job.project.may_feed_by_name:
        return None
    return f"{as_operand(given)} or {default}" if given else default


def _is_unpacked(project: Draft, call: ast.Call) -> bool:
    ends = destinations(project, call)
    return bool(ends) and all(isinstance(end, ListOrTuple) and is_stored(end) for end in ends)


def packed(project: Draft, tensors: ast.expr, structure: Structure) -> tuple[str, Element]:
    """The code to gather, and how a queue would have handed it back."""
    items, length = items_of(tensors), structure.length
    if structure.kind == "dict":
        return converted(project, tensors, structure), Element("one", kind="dict", batched=True)
    if items and length == 1:
        return _as_tensor(project, items[0]), Element("one", batched=True)
    return converted(project, tensors, structure), listed(length)


def listed(length: int | None) -> Element:
    shape: Shape = "first or list" if length is None else "first" if length == 1 else "list"
    return Element(shape, length=length, batched=True)


def converted(project: Draft, tensors: ast.expr, structure: Structure) -> str:
    """The code for a list or dict with each item one tensor, as a queue made it.

    tf.data would keep the parts of a tuple apart, and batch each of them.
    """
    parts, items = parts_of(project, tensors), items_of(tensors)
    is_flat = parts is not None and all(_as_tensor(project, p) == code_of(p) for p in parts)
    if is_flat and (structure.kind != "tuple" or items):
        return code_of(tensors)
    if items and not has_starred(items):
        return f"[{', '.join(_as_tensor(project, item) for item in items)}]"
    if isinstance(tensors, ast.Dict) and all(tensors.keys):
        return text_of(tensors, [edits.replace(v, _as_tensor(project, v)) for v in tensors.values])
    if structure.kind == "dict":
        return f"{{key: {_CONVERT}(value) for key, value in {as_operand(tensors)}.items()}}"
    return f"[{_CONVERT}(value) for value in {as_operand(tensors)}]"


def _as_tensor(project: Draft, node: ast.expr) -> str:
    kind = project.facts.structure_of(node).kind
    if kind in ("tensor", "array"):
        return code_of(node)
    convert = "__tf__.convert_to_tensor" if kind in ("list", "tuple") else _CONVERT
    return f"{convert}({as_argument(node)})"


def _examples(job: Job, call: ast.Call, structure: Structure) -> tuple[str, list[Step], Element]:
    """The code for the dataset of what was enqueued, and the steps that make it single examples."""
    project, given = job.project, job.arguments(call)
    many, keep = given.get("enqueue_many"), given.get("keep_input")
    steps = when(many, False, ["unbatch()"], [])
    if job.site(call) in job.merged:
        if keep is not None:
            raise Declined(keep, "keep_input is used with a join of different inputs")
        members = code_of(given.first)
        turns = f"{DATASET}.range(len({members})).repeat()"
        start = f"{DATASET}.choose_from_datasets({members}, {turns}, stop_on_empty_dataset=False)"
        is_dict = structure.kind == "dict"
        element = Element("one", kind="dict", batched=True) if is_dict else listed(structure.length)
        return start, steps, element
    text, element = packed(project, given.first, structure)
    if keep is None:
        has_threads = "num_threads" in given and not is_constant(given["num_threads"], 1)
        threaded = has_threads or job.site(call) in job.collapsed
        return project.gather(text, final=True, threaded=threaded), steps, element
    if element.shape != "one":
        is_display = items_of(given.first) and structure.length and text.startswith("[")
        text = f"({text[1:-1]})" if is_display else f"tuple({text})"
    # With enqueue_many, keep_input is one flag for all the rows or a flag for each.
    rows = "__tf__.shape(__tf__.nest.flatten(example)[0])[:1]"
    spread = f"map(lambda example, keep: (example, __tf__.broadcast_to(keep, {rows})))"
    steps = when(many, False, [spread, "unbatch()"], [])
    steps += ["filter(lambda example, keep: keep)", "map(lambda example, keep: example)"]
    return project.gather(f"({text}, {code_of(keep)})", final=True), steps, element


def shaped(project: Draft, shapes: ast.expr, element: Element) -> list[Step]:
    """Steps that give each tensor its declared shape, and fail if it has another."""
    items = items_of(shapes)
    each = [shapes.elt] if isinstance(shapes, ast.ListComp | ast.GeneratorExp) else items
    if each and all(_is_own_shape(project, shape) for shape in each):
        return []
    text = code_of(shapes) if isinstance(shapes, ast.Tuple) else as_operand(shapes)
    tensor, tensors = unclashed("tensor", text), unclashed("tensors", text)
    if element.shape != "one":
        return [f"map(lambda *{tensors}: tuple(map(__tf__.ensure_shape, {tensors}, {text})))"]
    if not isinstance(shapes, ListOrTuple):
        text = f"{text}[0]"
    elif not all(isinstance(item, ast.Constant) for item in items):
        text = code_of(items[0])  # Otherwise one shape stands for a list of one.
    return [f"map(lambda {tensor}: __tf__.ensure_shape({tensor}, {text}))"]


def _is_own_shape(project: Draft, shape: ast.expr) -> bool:
    match shape.func if isinstance(shape, ast.Call) else shape:
        case ast.Attribute(value=tensor, attr="get_shape" | "shape"):
            return bool(taps_of(project, tensor))
    return False


def shuffle(project: Draft, given: Arguments) -> str:
    """The step that mixes over the whole capacity, as a queue with a slow consumer did."""
    seed = f", seed={code_of(given['seed'])}" if "seed" in given else ""
    return f"shuffle({whole_number(project, given['capacity'])}{seed})"


def whole_number(project: Draft, node: ast.expr) -> str:
    return f"int({code_of(node)})" if project.facts.may_be_float(node) else code_of(node)


def batch_settings(given: Arguments, size: str) -> str:
    """The arguments of `Dataset.batch`."""
    smaller = given.get("allow_smaller_final_batch")
    match smaller:
        case ast.Compare(left=left, ops=[ast.IsNot()], comparators=[right]):
            return f"{size}, drop_remainder={as_operand(left)} is {as_operand(right)}"
    if smaller is not None and not isinstance(smaller, ast.Constant):
        return f"{size}, drop_remainder=not {as_operand(smaller)}"
    return size + ", drop_remainder=True" * (smaller is None or not smaller.value)


def pads_sparse_tensors(project: Draft, given: Arguments, tensors: ast.expr) -> bool:
    pad = given.get("dynamic_pad")
    return bool(pad) and not is_constant(pad, False) and project.facts.may_be_sparse(tensors)


def padding_function(name: str, settings: str) -> list[str]:
    """A function that batches the dataset of one tensor, dense or sparse."""
    column = unclashed("column", settings)
    body = [
        "# padded_batch refuses sparse tensors, and batch pads them by itself.",
        f"if isinstance({column}.element_spec, __tf__.SparseTensorSpec):",
        *indented([f"return {column}.batch({settings})"]),
        f"return {column}.padded_batch({settings})",
    ]
    return ["", f"def {name}({column}):", *indented(body), ""]


def _batch(project: Draft, given: Arguments, element: Element) -> tuple[list[str], list[Step]]:
    """Statements that the steps need, and the steps that make batches."""
    size = count_of(project, given["batch_size"])
    settings, lines = batch_settings(given, size), []
    padded: list[Step] = [f"padded_batch({settings})"]
    if pads_sparse_tensors(project, given, given.first):
        pad, star = project.temporary("pad"), "*" * (element.shape != "one")
        zipped = f"{DATASET}.zip(__tf__.nest.map_structure({pad}, columns))"
        lines = padding_function(pad, settings)
        padded = [f"window({size})", f"flat_map(lambda {star}columns: {zipped})"]
    return lines, when(given.get("dynamic_pad"), False, padded, [f"batch({settings})"])
