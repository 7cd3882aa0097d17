"""Moves per-record statements into a named function, and maps it over the records."""

import ast
from itertools import groupby

from migration.rewrite.analysis.bindings import bindings_of, is_in_place, is_set
from migration.rewrite.analysis.dependencies import calls_under
from migration.rewrite.analysis.structure import is_only_unpacked
from migration.rewrite.analysis.values import reads_of
from migration.rewrite.analysis.vocabulary import BATCHERS, BUCKETERS
from migration.rewrite.chains import AUTOTUNE, DATASET, IDIOMS, chain
from migration.rewrite.draft import SHAPES, Declined, Draft
from migration.rewrite.job import Job
from migration.rewrite.per_record.helpers import return_with_function
from migration.rewrite.per_record.hoisting import move_in_a_global_draw
from migration.rewrite.per_record.outer_constants import rebuild_a_constant
from migration.rewrite.per_record.unrun_ops import comment_out_an_unrun_op
from migration.rewrite.region import Region
from migration.rewrite.safety.collections import unread_collection
from migration.rewrite.safety.effects import check_effects, check_is_self_contained, needs_pruning
from migration.rewrite.safety.late_building import check_late_building
from migration.rewrite.safety.names import check_op_names
from migration.rewrite.safety.seeds import Seeding, check_seeds
from migration.rewrite.safety.tracing import check_tracing
from migration.rewrite.safety.zips import check_all_are_used
from migration.rewrite.statements import make_room, simple
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import file_of, indent_of, last_line, parent
from tf1_queues.source.snippets import code_of, indented, reindented, text_of
from tf1_queues.source.splicing import Edit, inserting

_GIVE_BATCHES = {*BATCHERS, *BUCKETERS, "dequeue_many", "dequeue_up_to"}
_SUMMARIES = {
    "summaries in the per-record code now show records from an iterator of their own": (
        "Nothing to do. They used to take their records away from the batches."
    )
}
_UNSEEDED = [
    "# Under a graph seed, the branches of a dataset function would repeat one another's draws.",
    "__v1__.set_random_seed(None)",
]


def write_function(job: Job, region: Region) -> None:
    project, gather, elements = job.project, region.gather, region.elements
    if make_room(project, *simple(region.inside)) or move_in_a_global_draw(region):
        return
    if not region.leaks and (comment_out_an_unrun_op(region) or rebuild_a_constant(region)):
        return
    under = calls_under(project, region.code())
    effects = set(map(project.facts.effect_of, under))
    seeding = _check(job, region, under, built_twice="summary" in effects)
    target, is_deferred = text_of(syntax.targets_of(gather)[0]), project.gather_at(gather).deferred
    datasets = [code_of(element.args[0]) for element in elements]
    records = datasets[0] if len(datasets) == 1 else f"{DATASET}.zip(({', '.join(datasets)}))"
    # One variable can serve the whole chain, if it is one of ours.
    merges = len(datasets) == 1 and syntax.last_name(elements[0].args[0]) in project.temporaries
    lines = chain(target, target if merges else records, [])
    if _is_identity(region) and not is_deferred:
        changes = _removal(region.inside, moved=[])
    else:
        name, renames = project.temporary(_name_for(region)), _local_attributes(region)
        parameters, opening = _parameters(region, renames)
        spread = len(elements) > 1 or project.element_at(elements[0]).shape != "one"
        seed, reseed = (
            _own_seed(project, "summary" in effects) if seeding.needs_own_seed else ([], [])
        )
        reseed += _UNSEEDED * seeding.drops_graph_seed
        mapped = f"{IDIOMS}.only_what_is_used({name})" if needs_pruning(region, under) else name
        head = [*seed, f"def {name}({', '.join(parameters)}):", *indented(reseed + opening)]
        changes = return_with_function(project, gather, name, spread) if is_deferred else []
        if not is_deferred:
            lines += _summaries(job, name, target, spread) if "summary" in effects else []
            is_serial = seeding.needs_one_thread or not effects.isdisjoint({"python", "action"})
            parallel = "" if is_serial else f", num_parallel_calls={AUTOTUNE}"
            lines += chain(target, target, [f"map({mapped}{parallel})"])
        changes += _removal(region.inside, moved=region.body())
        changes.append(_definition(region, head, renames, any("=" in p for p in parameters)))
    project.apply([*changes, edits.replace_statement(gather, lines)])
    project.rename({target: records} if merges else {})


def _check(job: Job, region: Region, under: list[ast.Call], *, built_twice: bool) -> Seeding:
    """Run every check of whether the region may become a dataset function."""
    check_is_self_contained(region)
    job.uses_table |= "table" in check_effects(region, under)
    for name in filter(None, (unread_collection(job.project, call) for call in under)):
        gone = f"the collection {name!r} no longer holds a record's tensor"
        job.notes[gone] = "Nothing to do, unless other programs read it from a saved graph."
    check_late_building(region, under, built_twice=built_twice)
    check_tracing(region)
    check_op_names(job.project, region.code())
    seeding = check_seeds(job, region.gather, under)
    for element in region.elements:
        check_all_are_used(job.project, element)
    return seeding


def _own_seed(project: Draft, built_twice: bool) -> tuple[list[str], list[str]]:
    """Lines for before the function, and for its start, that give it a graph seed of its own."""
    graph_seed, op_seed = project.temporary("graph_seed"), project.temporary("op_seed")
    traced = " and __tf__.compat.v2.inside_function()" if built_twice else ""
    comment = "# Op seeds restart in each dataset function, so give this one a seed of its own."
    reseed = indented([f"__v1__.set_random_seed({graph_seed} + {op_seed})"])
    before = [comment, f"{graph_seed}, {op_seed} = __v1__.get_seed(None)", ""]
    return before, [f"if {graph_seed} is not None{traced}:", *reseed]


def _is_identity(region: Region) -> bool:
    """Whether the function would return just what it is given."""
    if region.body() or len(region.gather.args) > 1:
        return False
    targets, value = [syntax.targets_of(each)[0] for each in region.elements], region.gather.args[0]
    shapes = {region.project.element_at(each).shape for each in region.elements}
    given = [text_of(item) for item in syntax.items_of(value)]
    if len(targets) > 1:
        return shapes == {"one"} and given == [text_of(target) for target in targets]
    taken = [text_of(item) for item in syntax.items_of(targets[0])]
    is_same = taken == given if taken or given else text_of(targets[0]) == text_of(value)
    return is_same and shapes <= {"one", "tuple", "list"}


def _name_for(region: Region) -> str:
    called = (syntax.called_name(node) for part in region.code() for node in ast.walk(part))
    parses = any(name.startswith(("parse", "decode")) for name in called)
    sites = [region.project.element_at(each).site for each in region.elements]
    if all(site and site.construct in _GIVE_BATCHES for site in sites):
        return "parse_batch" if parses else "prepare_batch"
    return "parse_record" if parses else "prepare_example"


def _local_attributes(region: Region) -> list[Edit]:
    """Edits that make locals of the attributes of `self` that only the function uses."""
    stores = [each for each in region.bindings(*region.inside) if isinstance(each, ast.Attribute)]
    renames = []
    for attribute in dict.fromkeys(store.attr for store in stores):
        own = [store for store in stores if store.attr == attribute]
        reads = {read for store in own for read in reads_of(region.project, store)}
        reads |= {r for r in region.reads() if isinstance(r, ast.Attribute) and r.attr == attribute}
        is_private = all(
            all(map(region.holds, [read, *bindings_of(read)])) and is_set(bindings_of(read))
            for read in reads
        )
        augmented = {store for store in own if isinstance(parent(store), ast.AugAssign)}
        if is_private and augmented <= reads:
            name = region.project.temporary(attribute.strip("_").lower())
            renames += [edits.replace(node, name) for node in {*own, *reads}]
    return renames


def _parameters(region: Region, renames: list[Edit]) -> tuple[list[str], list[str]]:
    """The function's parameters, and the statements that turn them into the old variables."""
    project = region.project
    parameters, opening = [], []
    for element in region.elements:
        target, shape = syntax.targets_of(element)[0], project.element_at(element).shape
        if shape == "list" and is_only_unpacked(project, element):
            shape = "tuple"
        text = text_of(target, renames)
        names = [text_of(each, renames) for each in syntax.items_of(target)]
        star = "*" if len(region.elements) == 1 and shape != "one" else ""
        distinct = len(set(names)) == len(names) and all(map(str.isidentifier, names))
        if star and names and distinct and shape == "tuple":
            parameters += names
            continue
        is_free = text.isidentifier() and text not in parameters
        name = text if is_free else project.temporary("record")
        parameters.append(star + name)
        value = SHAPES[shape].format(name)
        opening += [f"{text} = {value}"] * (value != text)
    return [*parameters, *(f"{name}={name}" for name in _rebound_inputs(region))], opening


def _rebound_inputs(region: Region) -> list[str]:
    """Outer variables that the function reads and also sets, so cannot take from its closure."""
    bound = region.bindings(*region.inside)
    local = {each.id for each in bound if isinstance(each, ast.Name) and not is_in_place(each)}
    given = set(map(syntax.last_name, region.bindings(*region.starts)))
    names = []
    for read in region.reads():
        is_outer = not all(map(region.holds, bindings_of(read)))
        if isinstance(read, ast.Name) and read.id in local and is_outer and read.id not in names:
            if read.id in given and syntax.scope_of(read) is region.scope:
                raise Declined(read, f"{read.id} names both a record and something made earlier")
            names += [read.id] if read.id not in given else []
    return names


def _definition(region: Region, head: list[str], renames: list[Edit], is_late: bool) -> Edit:
    """The edit that writes the function: where its statements stood, unless it `is_late`."""
    file, statement = file_of(region.gather), syntax.statement_of(region.gather)
    indent = indent_of(statement) + file.indent_unit
    text = edits.lines_at(statement, ["", *head])
    for run in _runs(region.body()):
        first, last = syntax.first_line(run[0], with_comments=True), last_line(run[-1])
        text += file.newline * (
            run[0] is not region.body()[0] and not file.lines[first - 2].strip()
        )
        text += reindented(file, first, last, indent_of(run[0]), indent, renames)
    text += edits.lines_at(statement, [*indented([f"return {_result(region, renames)}"]), ""])
    line = syntax.first_line(statement, with_comments=True)
    if region.inside[-1] in syntax.block_of(statement) and not is_late:
        line = last_line(region.inside[-1]) + 1
    return inserting(file, file.line_start(line), text)


def _result(region: Region, renames: list[Edit]) -> str:
    value = region.gather.args[0]
    parts = [text_of(each, renames) for each in syntax.items_of(value)]
    listed = ", ".join(parts)
    if len(parts) < 2 or "\n" in listed or "\r" in listed:
        return text_of(value, renames)
    stays_list = isinstance(value, ast.List) and region.project.gather_at(region.gather).deferred
    return f"[{listed}]" if stays_list else listed


def _runs(statements: list[ast.stmt]) -> list[list[ast.stmt]]:
    """Group statements that follow one another in one block."""

    def offset(pair: tuple[int, ast.stmt]) -> tuple[int, int]:
        block = syntax.block_of(pair[1])
        return id(block), block.index(pair[1]) - pair[0]

    return [[each for _, each in run] for _, run in groupby(enumerate(statements), offset)]


def _removal(statements: list[ast.stmt], moved: list[ast.stmt]) -> list[Edit]:
    """Delete statements, and the comments above those that move."""
    changes = []
    for run in [*_runs(moved), *([each] for each in statements if each not in moved)]:
        first = syntax.first_line(run[0], with_comments=run[0] in moved)
        text = edits.lines_at(run[0], ["pass"] * edits.empties_its_block(run[0], statements))
        changes.append(edits.replace_lines(file_of(run[0]), first, last_line(run[-1]), text))
    return changes


def _summaries(job: Job, function: str, dataset: str, spread: bool) -> list[str]:
    if job.is_preloaded:
        raise Declined(job.project.files[job.paths[0]].tree, "preloaded records have summaries")
    if job.is_refilled:
        raise Declined(job.project.files[job.paths[0]].tree, "rows that are fed have summaries")
    job.notes |= _SUMMARIES
    sample = job.project.temporary("sample")
    return [
        "# Summaries cannot leave a dataset function, so build them again on a sample.",
        f"{sample} = __v1__.data.make_one_shot_iterator({dataset}.repeat()).get_next()",
        f"{function}({'*' * spread}{sample})",
    ]
