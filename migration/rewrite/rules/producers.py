"""Input producers become datasets of file names, rows or numbers, repeated for each epoch."""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.dependencies import inputs_of, is_draw
from migration.rewrite.analysis.structure import structure_of
from migration.rewrite.analysis.uses import destinations
from migration.rewrite.analysis.values import origins
from migration.rewrite.analysis.vocabulary import (
    PRODUCERS,
    api_of,
    arguments,
    effect_of,
)
from migration.rewrite.chains import DATASET, Choice, Step, chain, unclashed, when
from migration.rewrite.edits import code_of, indented, operand, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import element, temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.syntax import SEQUENCES, Node, is_constant

_UNFIT = {
    "variable": "a variable",
    "placeholder": "a placeholder",
    "random": "a random tensor, drawn anew for each epoch",
    "table": "a lookup table",
    "python": "a Python function, run anew for each epoch",
    "iterator": "an iterator",
}


def rewrite_a_file_match(job: Job) -> bool:
    """match_filenames_once keeps its result in a variable, which an iterator cannot capture."""
    for producer in job.sites(PRODUCERS):
        for call in inputs_of(job.project, _data_of(job, producer)):
            if api_of(job.project, call) == "match_filenames_once":
                for end in destinations(job.project, call):
                    if getattr(end.parent, "attr", "eval") not in ("eval", "shape", "get_shape"):
                        raise Declined(end, "the matched file names are used as a variable")
                job.project.apply([edits.replace(call.func, "__tf__.io.matching_files")])
                return True
    return False


def check_is_constant(project: Project, value: Node, what: str) -> None:
    for call in inputs_of(project, value):
        unfit = "another queue" if is_draw(project, call) else _UNFIT.get(effect_of(project, call))
        if unfit:
            raise Declined(call, f"{what} depends on {unfit}")


def rewrite_a_producer(job: Job) -> bool:
    for call in job.sites(PRODUCERS)[:1]:
        construct, data = job.construct(call), _data_of(job, call)
        given = arguments(call, construct)
        for name in set(given) - {"capacity", "name"}:
            check_is_constant(job.project, given[name], f"the {construct}")
        if "cancel_op" in given:
            raise Declined(call, "the producer has a cancel_op")
        if construct == "slice_input_producer":
            dataset = temporary("dataset")
            lines = _slices(job.project, dataset, data, given)
            length = structure_of(job.project, data).length
            result = element(dataset, "list", length=length)
        else:
            dataset = _own_variable(call) or temporary(
                "files" if "string" in construct else "items"
            )
            lines = _items(job.project, dataset, construct, data, given)
            result = dataset
        lines = [*_epochs_check(job.project, given.get("num_epochs")), *lines]
        if result == _own_variable(call):
            job.project.apply([edits.replace_statement(call.parent, lines)])
        else:
            job.project.apply([edits.before(call, lines), edits.replace(call, result)])
        return True
    return False


def _data_of(job: Job, producer: Node) -> Node:
    construct = job.construct(producer)
    data = arguments(producer, construct).get(PRODUCERS[construct].split()[0])
    if data is None:
        raise Declined(producer, "the producer is given nothing to produce")
    return data


def _own_variable(call: Node) -> str | None:
    """The variable that `call` is assigned to, unless its arguments read that variable."""
    targets = getattr(call.parent, "targets", [])
    if len(targets) != 1 or not isinstance(targets[0], ast.Name | ast.Attribute):
        return None
    name = text_of(targets[0])
    return name if unclashed(name, text_of(call)) == name else None


def _items(
    project: Project, dataset: str, construct: str, data: Node, given: dict[str, Node]
) -> list[str]:
    lines, items, guard = [], code_of(data), []
    kind = structure_of(project, data).kind
    made = origins(project, data)
    is_filled = all(isinstance(each, SEQUENCES) and each.elts for each in made)
    if construct == "range_input_producer":
        items, kind = f"__tf__.range({items})", "tensor"
    elif not isinstance(data, ast.Name | ast.Attribute) and not is_filled and kind != "tensor":
        items = temporary("filenames" if construct == "string_input_producer" else "items")
        lines.append(f"{items} = {code_of(data)}")
    # An iterator skips the assertions that its input waited for.
    asserts = any(api_of(project, c).lower().startswith("assert") for c in inputs_of(project, data))
    if construct == "string_input_producer" and kind != "tensor" and not is_filled:
        empty = (
            f"not {items}"
            if kind != "unknown"
            else f"not __tf__.is_tensor({items}) and not {items}"
        )
        lines += [f"if {empty}:", *indented(["raise ValueError('There are no input files.')"])]
    elif kind == "tensor" and (construct == "string_input_producer" or asserts):
        count = temporary("count")
        guard = [
            f"{count} = __tf__.maximum({dataset}.cardinality(), 1)  # An empty input is an error.",
            f"{dataset} = {dataset}.apply(__tf__.data.experimental.assert_cardinality({count}))",
        ]
    size = f"{dataset}.cardinality()"
    if kind == "list":
        size = str(len(data.elts)) if isinstance(data, ast.List) else f"len({items})"
    elif kind not in ("tensor", "array"):
        items = f"__tf__.convert_to_tensor({items})"
    start = f"{DATASET}.from_tensor_slices({items})"
    steps: list[Step] = [_repeat(given)] if size == "1" else _epochs(project, size, given)
    if guard or f"{dataset}.cardinality()" in str(steps):
        return [*lines, f"{dataset} = {start}", *guard, *chain(dataset, dataset, steps)]
    return [*lines, *chain(dataset, start, steps)]


def _slices(project: Project, dataset: str, data: Node, given: dict[str, Node]) -> list[str]:
    if isinstance(data, SEQUENCES) and not any(isinstance(c, ast.Starred) for c in data.elts):
        columns = ", ".join(_as_column(project, column) for column in data.elts)
        columns = f"({columns}{',' if len(data.elts) == 1 else ''})"
    else:
        columns = f"tuple(map(__tf__.convert_to_tensor, {code_of(data)}))"
    steps = _epochs(project, f"{dataset}.cardinality()", given)
    return [f"{dataset} = {DATASET}.from_tensor_slices({columns})", *chain(dataset, dataset, steps)]


def _as_column(project: Project, column: Node) -> str:
    """tf.data would take a tuple for several columns."""
    plain = structure_of(project, column).kind in ("list", "tensor", "array")
    return code_of(column) if plain else f"__tf__.convert_to_tensor({code_of(column)})"


def _repeat(given: dict[str, Node]) -> str:
    return f"repeat({code_of(given['num_epochs']) if 'num_epochs' in given else ''})"


def _epochs(project: Project, size: str, given: dict[str, Node]) -> list[Step]:
    repeat, seed = _repeat(given), given.get("seed")
    shuffled: list[Step] = [f"shuffle({size})", repeat]
    if seed is not None and not is_constant(given.get("shuffle"), False):
        # This draws the very orders that the producer drew. Dataset.shuffle draws others.
        column = unclashed("column", code_of(seed))
        draw = f"__tf__.random.shuffle({column}, seed={code_of(seed)})"
        mix = f"map(lambda {column}: {draw})"
        if "tensor_list" in given:  # One seed puts every column in one order.
            mix = f"map(lambda *columns: [{draw} for {column} in columns])"
        seeded: list[Step] = [f"batch({size})", repeat, mix, "unbatch()"]
        certain = all(_is_number(each) for each in origins(project, seed))
        shuffled = seeded if certain else [Choice(f"{operand(seed)} is None", shuffled, seeded)]
        return when(given.get("shuffle"), True, shuffled, [repeat])
    return [*when(given.get("shuffle"), True, shuffled[:1], []), repeat]


def _is_number(node: Node) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, int)


def _epochs_check(project: Project, epochs: Node | None) -> list[str]:
    """repeat(0) would be silently empty, and repeat(-1) endless."""
    made = origins(project, epochs) if epochs is not None else ()
    if all(is_constant(each, None) or _is_number(each) and each.value > 0 for each in made):
        return []
    return [
        f"if {operand(epochs)} is not None and {operand(epochs)} <= 0:",
        *indented(["raise ValueError('num_epochs must be positive, or None for no end.')"]),
    ]
