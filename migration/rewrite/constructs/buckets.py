"""Bucketing becomes `group_by_window`: a batch leaves whenever one bucket has enough examples."""

import ast
import re

from migration.rewrite.analysis.dependencies import depends_on, taps_of
from migration.rewrite.analysis.structure import has_sorted_keys, is_only_indexed, is_only_unpacked
from migration.rewrite.analysis.values import origins
from migration.rewrite.analysis.vocabulary import BUCKETERS, Arguments
from migration.rewrite.chains import BATCHES_AHEAD, DATASET, Step, chain, unclashed
from migration.rewrite.constructs import batchers
from migration.rewrite.constructs.settings import may_be_a_tensor
from migration.rewrite.draft import SHAPES, Declined, Draft, Element, Shape
from migration.rewrite.facts import Structure
from migration.rewrite.job import Job
from migration.rewrite.safety.arguments import check_is_constant
from migration.rewrite.safety.consumers import check_is_private
from migration.rewrite.safety.names import check_is_not_looked_up
from tf1_queues.source import edits, syntax
from tf1_queues.source.snippets import as_operand, code_of, indented
from tf1_queues.source.splicing import Edit


def rewrite_a_bucketer(job: Job) -> bool:
    for call in job.calls(BUCKETERS)[:1]:
        project, given = job.project, job.arguments(call)
        check_is_private(job, call)
        check_is_not_looked_up(job, call)
        for name in given.keys() & {"batch_size", "num_buckets", "bucket_boundaries"}:
            check_is_constant(project, given[name], name)
        if may_be_a_tensor(project, given["batch_size"]):
            raise Declined(given["batch_size"], "the batch size of the buckets is a tensor")
        structure = _structure(project, given)
        dataset = project.temporary("dataset")
        start, steps = _examples(project, given, structure)
        functions, grouping = _grouping(project, given)
        steps += grouping
        if structure.kind == "dict" and not _is_in_order(project, call, given["tensors"]):
            ordered = "{name: batch[name] for name in sorted(batch, key=str)}"
            steps.append(f"map(lambda key, batch: (key, {ordered}))")
        # Python code may read state that the program changes, so it must not run far ahead.
        ahead = 1 if depends_on(project, given["tensors"], "python") else BATCHES_AHEAD
        steps.append(f"prefetch({ahead})")
        lines = [f"{dataset} = {start}", *functions, *chain(dataset, dataset, steps)]
        project.apply(_taken(job, call, lines, dataset, structure))
        return True
    return False


def _structure(project: Draft, given: Arguments) -> Structure:
    tensors = given["tensors"]
    structure = project.facts.structure_of(tensors)
    if structure.kind not in ("list", "tuple", "dict"):
        reason = "it cannot be seen whether a list or a dict is bucketed"
        raise Declined(tensors, reason, needs_a_run=True)
    if structure.kind == "dict" and "shapes" in given:
        raise Declined(given["shapes"], "shapes are given for a dict of tensors")
    has_several = all(isinstance(d, ast.Dict) and d.keys[1:] for d in origins(project, tensors))
    if structure.kind == "dict" and "input_length" in given and not has_several:
        raise Declined(tensors, "if this dict has one tensor, it came back inside a list")
    return structure


def _examples(project: Draft, given: Arguments, structure: Structure) -> tuple[str, list[Step]]:
    """The dataset of each example's length or bucket and its tensors, and the first steps."""
    tensors = batchers.converted(project, given["tensors"], structure)
    if structure.kind != "dict":
        is_display = syntax.items_of(given["tensors"]) and tensors.startswith("[")
        is_plain = is_display and not tensors[:-1].rstrip().endswith(",") and "#" not in tensors
        comma = "," * (structure.length == 1)
        tensors = f"({tensors[1:-1]}{comma})" if is_plain else f"tuple({tensors})"
    number = given.get("input_length") or given["which_bucket"]
    parts = [code_of(number), tensors]
    steps: list[Step] = []
    if (keep := given.get("keep_input")) and not syntax.is_constant(keep, True):
        parts.append(code_of(keep))
        steps += ["filter(lambda key, example, keep: keep)"]
        steps += ["map(lambda key, example, keep: (key, example))"]
    if "shapes" in given:
        shapes = code_of(given["shapes"])
        key, example = unclashed("key", shapes), unclashed("example", shapes)
        shaped = f"tuple(map(__tf__.ensure_shape, {example}, {shapes}))"
        steps += [f"map(lambda {key}, {example}: ({key}, {shaped}))"]
    if "num_buckets" in given:  # An example whose number matches no bucket entered no queue.
        count = as_operand(given["num_buckets"])
        key = unclashed("bucket", count)
        steps += [f"filter(lambda {key}, _: ({key} >= 0) & ({key} < {count}))"]
    return project.gather(f"({', '.join(parts)})", final=True), steps


def _grouping(project: Draft, given: Arguments) -> tuple[list[str], list[Step]]:
    """Functions, and the steps that use them to make each bucket's batches."""
    which, batch = project.temporary("which_bucket"), project.temporary("batch_bucket")
    users = [code_of(value) for value in given.values() if not taps_of(project, value)]
    bucket, window, length = (unclashed(name, *users) for name in ("bucket", "examples", "length"))
    if "bucket_boundaries" in given:
        reached = f"{length} >= {code_of(given['bucket_boundaries'])}"
        number = f"__tf__.math.count_nonzero({reached})"
        lines = ["", f"def {which}({length}, _):", *indented([f"return {number}"])]
    else:
        number = f"__tf__.cast({bucket}, __tf__.int64)"
        lines = ["", f"def {which}({bucket}, _):", *indented([f"return {number}"])]
    size = window_size = code_of(given["batch_size"])
    if not _is_one_number(project, given["batch_size"]):
        sizes, name = as_operand(given["batch_size"]), project.temporary("batch_size_of")
        body = [f"return __tf__.constant({sizes}, __tf__.int64)[{bucket}]"]
        if project.facts.structure_of(given["batch_size"]).kind not in ("list", "tuple"):
            is_number = f"if not isinstance({sizes}, (list, tuple)):"
            body = [is_number, *indented([f"return {sizes}"]), *body]
        lines += ["", f"def {name}({bucket}):", *indented(body)]
        size, window_size = f"{name}({bucket})", f"window_size_func={name}"
    body = _batches(project, given, window, batchers.batch_settings(given, size))
    lines += ["", f"def {batch}({bucket}, {window}):", *indented(body), ""]
    steps: list[Step] = [f"group_by_window({which}, {batch}, {window_size})"]
    if "num_buckets" in given:
        steps.append("map(lambda buckets, batch: (buckets[0], batch))")
    return lines, steps


def _batches(project: Draft, given: Arguments, window: str, settings: str) -> list[str]:
    """The body of the function that batches one bucket's examples."""
    pad, plain = given.get("dynamic_pad"), [f"return {window}.batch({settings})"]
    if pad is None or isinstance(pad, ast.Constant) and not pad.value:
        return plain
    padded = [f"return {window}.padded_batch({settings})"]
    if batchers.pads_sparse_tensors(project, given, given["tensors"]):
        name = project.temporary("pad")
        zipped = f"{DATASET}.zip(__tf__.nest.map_structure({name}, columns))"
        size = settings.partition(", drop_remainder")[0]
        padded = batchers.padding_function(name, settings)[1:]
        padded += [f"return {window}.window({size}).flat_map(lambda *columns: {zipped})"]
    if isinstance(pad, ast.Constant):
        return padded
    return [f"if not {as_operand(pad)}:", *indented(plain), *padded]


def _is_one_number(project: Draft, size: ast.expr) -> bool:
    """Whether it is certainly one batch size for all the buckets."""

    def is_number(made: ast.AST) -> bool:
        flag = re.compile(rf"DEFINE_integer\(\s*['\"]{syntax.last_name(made)}['\"]")
        is_flag = isinstance(made, ast.Attribute) and syntax.last_name(made.value) == "FLAGS"
        return isinstance(made, ast.Constant) or (
            is_flag and any(flag.search(file.text) for file in project.near(made))
        )

    return all(map(is_number, origins(project, size)))


def _batch_target(call: ast.Call) -> ast.expr | None:
    """`batch` in `key, batch = call`."""
    match syntax.targets_of(call):
        case [ast.Tuple(elts=[key, batch]) | ast.List(elts=[key, batch])]:
            return None if syntax.has_starred([key, batch]) else batch
    return None


def _is_in_order(project: Draft, call: ast.Call, tensors: ast.expr) -> bool:
    batch = _batch_target(call)
    return has_sorted_keys(tensors) or batch is not None and is_only_indexed(project, batch)


def _taken(
    job: Job, call: ast.Call, lines: list[str], dataset: str, structure: Structure
) -> list[Edit]:
    """Edits that put the next batch in place of the call, in the form that the call gave it."""
    project, target = job.project, _batch_target(call)
    element = job.element(call, dataset, Element("tuple", length=2, batched=True, is_flat=False))
    shape: Shape = "list"
    if job.construct(call) == "bucket":
        shape = batchers.listed(structure.length).shape
    is_unpacked = shape == "list" and target is not None and is_only_unpacked(project, target)
    if structure.kind == "dict" or is_unpacked:
        return edits.replace_after(call, lines, element)
    if isinstance(target, ast.Name):
        restored = f"{target.id} = {SHAPES[shape].format(target.id)}"
        return [*edits.replace_after(call, lines, element), edits.after(call, [restored])]
    key = project.temporary("bucket" if job.construct(call) == "bucket" else "lengths")
    batch = project.temporary("batch")
    value = f"{key}, {SHAPES[shape].format(batch)}"
    is_whole = syntax.right_side(syntax.statement_of(call)) is call
    lines = [*lines, f"{key}, {batch} = {element}"]
    return edits.replace_after(call, lines, value if is_whole else f"({value})")
