"""Moves per-record statements into a named function, and maps it over the records."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
from itertools import groupby

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, is_in_place
from migration.rewrite.analysis.dependencies import is_zipped
from migration.rewrite.analysis.region import Region
from migration.rewrite.analysis.structure import is_only_unpacked
from migration.rewrite.analysis.uses import reads_of
from migration.rewrite.chains import AUTOTUNE, DATASET, chain
from migration.rewrite.edits import Edit, code_of, indented, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import SHAPES, is_temporary, notes_of, temporary
from migration.rewrite.project import Declined
from migration.rewrite.rules.branches import rename
from migration.rewrite.rules.effects import check_effects, copy_a_global_draw, own_seed
from migration.rewrite.rules.helpers import return_with_function
from migration.rewrite.rules.room import make_room
from migration.rewrite.syntax import SEQUENCES, Node, block_of, last_name, scope_of, statement_of

_SUMMARIES = (
    "summaries in the per-record code now show records from an iterator of their own",
    "Nothing to do. They used to take their records away from the batches.",
)


def write_function(job: Job, region: Region) -> None:
    project, gather = job.project, region.gather
    simple = [each for each in region.inside if not hasattr(each, "body")]
    if any(make_room(project, each) for each in simple) or copy_a_global_draw(job, region):
        return
    effects = check_effects(job, region)
    notes, target = notes_of(gather), text_of(gather.parent.targets[0])
    datasets = [code_of(element.args[0]) for element in region.elements]
    for element in region.elements:
        _check_zipped_are_all_used(job, element)
    records = datasets[0] if len(datasets) == 1 else f"{DATASET}.zip(({', '.join(datasets)}))"
    # One variable can serve the whole chain, if it is one of ours.
    merges = len(datasets) == 1 and is_temporary(region.elements[0].args[0])
    start = target if merges else records
    if _is_identity(region) and not notes.get("deferred"):
        lines = chain(target, start, [])
        changes = [*_removal(region.inside), edits.replace_statement(gather.parent, lines)]
    else:
        name = temporary(_name_for(region))
        renames = _local_attributes(region)
        parameters, opening = _parameters(region, renames)
        spread = len(region.elements) > 1 or notes_of(region.elements[0])["shape"] != "one"
        seeding, reseeding = own_seed(effects)
        head = [*seeding, f"def {name}({', '.join(parameters)}):", *indented(reseeding + opening)]
        lines, changes = chain(target, start, []), []
        if notes.get("deferred"):
            changes = return_with_function(project, gather, name, spread)
        else:
            lines += _summaries(job, name, target, spread) if effects.has_summaries else []
            parallel = f", num_parallel_calls={AUTOTUNE}" if effects.is_parallel else ""
            lines += chain(target, target, [f"map({name}{parallel})"])
        changes += _definition(region, head, renames, is_late=any("=" in p for p in parameters))
        changes.append(edits.replace_statement(gather.parent, lines))
    project.apply(changes)
    if merges:
        rename(project, target, records)


def _check_zipped_are_all_used(job: Job, element: Node) -> None:
    """Zipped datasets advance together, which queues did only if all of them were used."""
    if notes_of(element).get("batched") or not is_zipped(job.project, element):
        return
    target = element.parent.targets[0]
    for name in getattr(target, "elts", [target]):
        reads = reads_of(job.project, name)
        is_picked = name is target and any(isinstance(r.parent, ast.Subscript) for r in reads)
        if not reads or is_picked:
            raise Declined(element, "records of several queues arrive here, and only some are used")


def _is_identity(region: Region) -> bool:
    if len(region.inside) > len(region.elements) or len(region.gather.args) > 2:
        return False
    if len(region.elements) > 1:
        zipped = [text_of(each.parent.targets[0]) for each in region.elements]
        singles = all(notes_of(each)["shape"] == "one" for each in region.elements)
        return singles and zipped == [
            text_of(n) for n in getattr(region.gather.args[0], "elts", [])
        ]
    element, value = region.elements[0], region.gather.args[0]
    target = element.parent.targets[0]
    if isinstance(target, SEQUENCES) != isinstance(value, SEQUENCES):
        return False
    taken, given = ([text_of(n) for n in getattr(each, "elts", [each])] for each in (target, value))
    return taken == given and notes_of(element)["shape"] in ("one", "tuple", "list")


def _name_for(region: Region) -> str:
    calls = (n for part in region.code() for n in ast.walk(part) if isinstance(n, ast.Call))
    parses = any(last_name(call.func).startswith(("parse", "decode")) for call in calls)
    return "parse_record" if parses else "prepare_example"


def _local_attributes(region: Region) -> list[Edit]:
    """Edits that make locals of the attributes of `self` that only the function uses."""
    project = region.project
    stores = [b for s in region.inside for b in region.bindings(s) if isinstance(b, ast.Attribute)]
    renames = []
    for attribute in dict.fromkeys(store.attr for store in stores):
        own = [store for store in stores if store.attr == attribute]
        reads = {read for store in own for read in reads_of(project, store)}
        reads |= {
            read
            for read in region.reads()
            if last_name(read) == attribute and isinstance(read, ast.Attribute)
        }
        is_private = all(
            region.holds(read)
            and bindings_of(read)
            and all(map(region.holds, bindings_of(read)))
            and not all(map(is_in_place, bindings_of(read)))
            for read in reads
        )
        if is_private and not any(
            isinstance(store.parent, ast.AugAssign) and store not in reads for store in own
        ):
            name = temporary(attribute.strip("_").lower())
            renames += [edits.replace(node, name) for node in {*own, *reads}]
    return renames


def _parameters(region: Region, renames: list[Edit]) -> tuple[list[str], list[str]]:
    """The function's parameters, and the statements that turn them into the old variables."""
    parameters, opening = [], []
    alone = len(region.elements) == 1
    for element in region.elements:
        target, shape = element.parent.targets[0], notes_of(element)["shape"]
        if shape == "list" and is_only_unpacked(region.project, element):
            shape = "tuple"
        text = text_of(target, renames)
        names = [text_of(each, renames) for each in getattr(target, "elts", [])]
        star = "*" if alone and shape != "one" else ""
        distinct = len(set(names)) == len(names) and all(map(str.isidentifier, names))
        if star and names and distinct and shape == "tuple":
            parameters += names
        elif text.isidentifier() and text not in parameters:
            parameters.append(star + text)
            opening += [f"{text} = {SHAPES[shape].format(text)}"] * (SHAPES[shape] != "{0}")
        else:
            record = temporary("record")
            parameters.append(star + record)
            opening.append(f"{text} = {SHAPES[shape].format(record)}")
    return [*parameters, *(f"{name}={name}" for name in _rebound_inputs(region))], opening


def _rebound_inputs(region: Region) -> list[str]:
    """Outer variables that the function reads and also sets, so cannot take from its closure."""
    bound = [b for statement in region.inside for b in region.bindings(statement)]
    local = {b.id for b in bound if isinstance(b, ast.Name) and not is_in_place(b)}
    starts = [statement_of(element) for element in region.elements]
    given = {last_name(b) for statement in starts for b in region.bindings(statement)}
    names = []
    for read in region.reads():
        outer = [b for b in bindings_of(read) if not region.holds(b)]
        is_late_bound = scope_of(read) is not region.scope
        if isinstance(read, ast.Name) and read.id in local and outer and read.id not in names:
            if read.id in given and not is_late_bound:
                raise Declined(read, f"{read.id} names both a record and something made earlier")
            names += [read.id] if read.id not in given else []
    return names


def _definition(region: Region, head: list[str], renames: list[Edit], is_late: bool) -> list[Edit]:
    """Edits that remove the statements and write the function, in their place if possible."""
    source, gather = region.gather.source, region.gather
    starts = [statement_of(element) for element in region.elements]
    indent = source.indent(gather.parent)
    body = "".join(
        edits.reindented(
            source,
            source.first_line(run[0], with_comments=True),
            run[-1].end_lineno,
            source.indent(run[0]),
            indent + source.indent_unit,
            renames,
        )
        for run in _runs([each for each in region.inside if each not in starts])
    )
    text = edits.render(["", *head], source, indent) + body
    text += edits.render(
        [*indented([f"return {_result(gather.args[0], renames)}"]), ""], source, indent
    )
    last = region.inside[-1]
    if last in block_of(gather.parent) and not is_late:
        at = source.line_start(last.end_lineno + 1)
    else:
        at = source.line_start(source.first_line(gather.parent, with_comments=True))
    return [*_removal(region.inside, starts), Edit(source, at, at, text)]


def _result(value: Node, renames: list[Edit]) -> str:
    parts = [text_of(each, renames) for each in getattr(value, "elts", [])]
    if len(parts) > 1 and not any("\n" in part or "\r" in part for part in parts):
        listed = ", ".join(parts)
        return (
            listed
            if isinstance(value, ast.Tuple) or not notes_of(value.parent).get("deferred")
            else f"[{listed}]"
        )
    return text_of(value, renames)


def _runs(statements: list[Node]) -> list[list[Node]]:
    """Group statements that follow one another in one block."""

    def offset(pair: tuple[int, Node]) -> tuple[int, int]:
        block = block_of(pair[1])
        return id(block), block.index(pair[1]) - pair[0]

    return [[each for _, each in run] for _, run in groupby(enumerate(statements), offset)]


def _removal(statements: list[Node], starts: list[Node] | None = None) -> list[Edit]:
    """Delete statements, and the comments above those that move."""
    changes = []
    moved = [each for each in statements if starts is not None and each not in starts]
    for run in [*_runs(moved), *([each] for each in statements if each not in moved)]:
        source, block = run[0].source, block_of(run[0])
        first = source.first_line(run[0], with_comments=run[0] in moved)
        emptied = run[0] is block[0] and all(each in statements for each in block)
        text = edits.render(["pass"] * emptied, source, source.indent(run[0]))
        end = source.line_start(run[-1].end_lineno + 1)
        changes.append(Edit(source, source.line_start(first), end, text))
    return changes


def _summaries(job: Job, function: str, dataset: str, spread: bool) -> list[str]:
    job.notes += [_SUMMARIES] * (_SUMMARIES not in job.notes)
    sample = temporary("sample")
    return [
        "# Summaries cannot leave a dataset function, so build them again on a sample.",
        f"{sample} = __v1__.data.make_one_shot_iterator({dataset}.repeat()).get_next()",
        f"{function}({'*' * spread}{sample})",
    ]
