"""Input producers become datasets of file names, rows or numbers, repeated for each epoch."""

import ast

from migration.rewrite.analysis.dependencies import inputs_of
from migration.rewrite.analysis.lists import is_never_a_tensor, is_never_empty
from migration.rewrite.analysis.values import destinations, origins
from migration.rewrite.analysis.vocabulary import PRODUCERS, Arguments, api_of
from migration.rewrite.chains import DATASET, IDIOMS, Choice, Step, chain, unclashed, when
from migration.rewrite.constructs.preloading import check_columns
from migration.rewrite.draft import Declined, Draft, Element
from migration.rewrite.job import Job
from migration.rewrite.safety.arguments import check_is_constant
from migration.rewrite.safety.seeds import has_a_graph_seed
from migration.rewrite.subjects import stem
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import parent
from tf1_queues.source.snippets import as_operand, code_of, indented, text_of

_STREAMS = ("TFRecordReader", "TextLineReader", "FixedLengthRecordReader")


def rewrite_a_file_match(job: Job) -> bool:
    """Replace match_filenames_once, whose result is a variable that an iterator cannot capture."""
    project = job.project
    for producer in job.calls(PRODUCERS):
        for call in inputs_of(project, job.arguments(producer).first):
            if isinstance(call, ast.Call) and api_of(project, call) == "match_filenames_once":
                for end in destinations(project, call):
                    if syntax.last_name(parent(end)) not in ("", "eval", "shape", "get_shape"):
                        raise Declined(end, "the matched file names are used as a variable")
                project.apply([edits.replace(call.func, "__tf__.io.matching_files")])
                return True
    return False


def rewrite_a_producer(job: Job) -> bool:
    for call in job.calls(PRODUCERS)[:1]:
        project, construct, given = job.project, job.construct(call), job.arguments(call)
        for name, value in given.items():
            if value is given.first and construct == "slice_input_producer":
                check_columns(job, call, value)
            elif name not in ("capacity", "name"):
                check_is_constant(project, value, f"the {construct}")
        if "cancel_op" in given:
            raise Declined(call, "the producer has a cancel_op")
        lines, own = _epochs_check(project, given.get("num_epochs")), _own_variable(call)
        if construct == "slice_input_producer":
            dataset = project.temporary("dataset")
            length = project.facts.structure_of(given.first).length
            lines += _slices(job, dataset, given)
            result = job.element(call, dataset, Element("list", length=length))
        else:
            result = own or project.temporary("files" if "string" in construct else "items")
            is_long = construct == "string_input_producer" and _may_be_long(job, given.first)
            lines += (
                _names(project, result, given)
                if is_long
                else _items(project, result, construct, given)
            )
        if result == own:
            project.apply([edits.replace_statement(call, lines)])
        else:
            project.apply(edits.replace_after(call, lines, result))
        return True
    return False


def _own_variable(call: ast.Call) -> str | None:
    """The variable that `call` is assigned to, unless its arguments read that variable."""
    targets = syntax.targets_of(call)
    if len(targets) != 1 or not isinstance(targets[0], syntax.Variable):
        return None
    name = text_of(targets[0])
    return name if unclashed(name, text_of(call)) == name else None


def _may_be_long(job: Job, names: ast.expr) -> bool:
    """Whether it may name a file for each example, or is of a kind that cannot be seen."""
    project = job.project
    kind = project.facts.structure_of(names).kind
    if kind == "tensor" or all(map(syntax.items_of, origins(project, names))):
        return False
    is_streamed = any(site.construct in _STREAMS for site in [*job.sites, *job.expanded])
    return not is_streamed or kind != "list" and not is_never_a_tensor(project, names)


def _names(project: Draft, dataset: str, given: Arguments) -> list[str]:
    names = given.first
    is_list = project.facts.structure_of(names).kind == "list" and isinstance(names, ast.Name)
    size = f"len({code_of(names)})" if is_list else f"{dataset}.cardinality()"
    return chain(dataset, f"{IDIOMS}.file_names({code_of(names)})", _epochs(project, size, given))


def _items(project: Draft, dataset: str, construct: str, given: Arguments) -> list[str]:
    data, is_files = given.first, construct == "string_input_producer"
    lines, items, kind = [], code_of(data), project.facts.structure_of(data).kind
    is_filled, is_python = is_never_empty(project, data), is_never_a_tensor(project, data)
    if construct == "range_input_producer":
        items, kind, is_python = f"__tf__.range({items})", "tensor", False
    elif not isinstance(data, syntax.Variable | ast.List):
        items = project.temporary("filenames" if is_files else "items")
        lines.append(f"{items} = {code_of(data)}")
    if is_files and kind != "tensor" and not is_filled:
        lines += [f"if not {items}:", *indented(["raise ValueError('There are no input files.')"])]
    # An iterator copies the data once more for each `cardinality()` that its dataset asks for.
    size = str(len(data.elts)) if isinstance(data, ast.List) else f"len({items})"
    if construct == "range_input_producer":
        size = f"{dataset}.cardinality()"
    elif not is_python and kind != "list":
        if kind != "tensor":
            converted = project.temporary("filenames" if is_files else "items")
            lines.append(f"{converted} = __tf__.convert_to_tensor({items})")
            items = converted
        size = f"__tf__.shape({items}, out_type=__tf__.int64)[0]"
    elif kind not in ("list", "array"):
        items = f"__tf__.convert_to_tensor({items})"  # tf.data would take a tuple for columns.
    elif syntax.has_starred(syntax.items_of(data)):
        size = f"len({items})"
    lines.append(f"{dataset} = {DATASET}.from_tensor_slices({items})")
    # An iterator skips the assertions that its input waited for.
    asserts = any(api_of(project, c).lower().startswith("assert") for c in inputs_of(project, data))
    if kind == "tensor" and (is_files or asserts):
        count = project.temporary("count")
        lines += [
            "# An empty input is an error.",
            f"{count} = __tf__.maximum({size}, 1)",
            f"{dataset} = {dataset}.apply(__tf__.data.experimental.assert_cardinality({count}))",
        ]
        size = count
    steps: list[Step] = [_repeat(project, given)] if size == "1" else _epochs(project, size, given)
    return [*lines, *chain(dataset, dataset, steps)]


def _slices(job: Job, dataset: str, given: Arguments) -> list[str]:
    project, data = job.project, given.first
    listed = [] if syntax.has_starred(syntax.items_of(data)) else syntax.items_of(data)
    structures = {project.facts.structure_of(column) for column in listed}
    if len(structures) == 1 and "seed" not in given:
        kind, length = structures.pop()
        if kind == "list" and length:
            start = f"{DATASET}.from_tensor_slices({_as_tuple(list(map(code_of, listed)))})"
            return chain(dataset, start, _epochs(project, str(length), given))
    # Looking rows up by number keeps one copy of the data in the graph, and lets lengths differ.
    lines, names = [], []
    for value in listed or [data]:
        names.append(code_of(value))
        is_variable = job.is_preloaded and not is_never_a_tensor(project, value)
        if is_variable or not isinstance(value, syntax.Variable):
            names[-1] = project.temporary(_column_name(value) if listed else "columns")
            code = f"__tf__.convert_to_tensor({code_of(value)})" if is_variable else code_of(value)
            lines.append(f"{names[-1]} = {code}")
    index, column = (unclashed(name, *names) for name in ("i", "column"))
    row = f"tuple(__tf__.gather({column}, {index}) for {column} in {names[0]})"
    row = _as_tuple([f"__tf__.gather({name}, {index})" for name in names]) if listed else row
    first, size = names[0] + "[0]" * (not listed), project.temporary("num_rows")
    count = f"__tf__.shape({first}, out_type=__tf__.int64)[0]"
    if is_never_a_tensor(project, (listed or [data])[0]):
        size = f"len({first})"
    elif job.is_preloaded or listed and project.facts.structure_of(listed[0]).kind == "tensor":
        lines.append(f"{size} = {count}")
    else:
        lines.append(f"{size} = {count} if __tf__.is_tensor({first}) else len({first})")
    steps = [*_epochs(project, size, given), f"map(lambda {index}: {row})"]
    return [*lines, *chain(dataset, f"{DATASET}.range({size})", steps)]


def _as_tuple(items: list[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def _column_name(column: ast.expr) -> str:
    names = (
        n
        for n in ast.walk(column)
        if isinstance(n, ast.Name) and syntax.call_taking(n) or n is column
    )
    subject = next(filter(None, (stem(syntax.last_name(each)) for each in names)), "")
    return f"{subject}_column" if subject else "column"


def _repeat(project: Draft, given: Arguments) -> str:
    if (epochs := given.get("num_epochs")) is None:
        return "repeat()"
    if not project.facts.may_be_float(epochs):
        return f"repeat({code_of(epochs)})"
    unless_none = "" if isinstance(epochs, ast.BinOp) else f"{as_operand(epochs)} and "
    return f"repeat({unless_none}int({code_of(epochs)}))"


def _epochs(project: Draft, size: str, given: Arguments) -> list[Step]:
    repeat, seed = _repeat(project, given), given.get("seed")
    made = origins(project, seed) if seed else ()
    if seed is None or all(syntax.is_constant(each, None) for each in made):
        passed = f", seed={code_of(seed)}" if seed else ""
        return [*when(given.get("shuffle"), True, [f"shuffle({size}{passed})"], []), repeat]
    # This draws the very orders that the producer drew. Dataset.shuffle draws others.
    epoch = unclashed("epoch", code_of(seed))
    mix = f"map(lambda {epoch}: __tf__.random.shuffle({epoch}, seed={code_of(seed)}))"
    shuffled: list[Step] = [f"batch({size})", repeat, mix, "unbatch()"]
    # Under a graph seed, the unseeded shuffles of all dataset functions would draw alike.
    if has_a_graph_seed(project, seed) and not all(map(_is_a_number, made)):
        shuffled = [Choice(f"{as_operand(seed)} is None", [f"shuffle({size})", repeat], shuffled)]
    return when(given.get("shuffle"), True, shuffled, [repeat])


def _is_a_number(node: ast.AST) -> bool:
    is_drawn = syntax.called_name(node) in ("int", "randint", "randrange")
    return is_drawn or isinstance(node, ast.BinOp) or _integer(node) is not None


def _integer(node: ast.AST) -> int | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, int) else None


def _epochs_check(project: Draft, epochs: ast.expr | None) -> list[str]:
    """Lines that refuse what the producer did: repeat(0) would be empty, and repeat(-1) endless."""
    if not epochs or all(
        syntax.is_constant(n, None) or _integer(n) for n in origins(project, epochs)
    ):
        return []
    return [
        f"if {as_operand(epochs)} is not None and {as_operand(epochs)} <= 0:",
        *indented(["raise ValueError('num_epochs must be positive, or None for no end.')"]),
    ]
