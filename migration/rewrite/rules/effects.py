"""What per-record code does besides computing tensors, and what its function needs for that."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
import re
from dataclasses import dataclass

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, flow_of
from migration.rewrite.analysis.calls import callees
from migration.rewrite.analysis.dependencies import calls_under, inputs_of, is_draw
from migration.rewrite.analysis.members import classes_of
from migration.rewrite.analysis.region import Region, jumps_in, variable_reads
from migration.rewrite.analysis.sharing import runs_once
from migration.rewrite.analysis.uses import reads_of
from migration.rewrite.analysis.values import library_names, origins
from migration.rewrite.analysis.vocabulary import api_of, constructs_of, effect_of
from migration.rewrite.edits import code_of, indented, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import TEMPORARY, is_gather, notes_of, temporary
from migration.rewrite.project import KNOWN_LIBRARIES, Declined, Project
from migration.rewrite.rules.late_building import check_late_building
from migration.rewrite.syntax import Node, is_constant, last_name, scope_of

_USED = {
    "variable": "uses a variable, whose changes a dataset function would not see",
    "placeholder": "uses a placeholder",
    "iterator": "takes from an iterator",
    "collection": "passes tensors through a graph collection",
}
_RUN = _USED | {"session": "is mixed with code that runs the graph", "table": "makes a table"}
_STATIC_CHECKS = (
    "assert_type",
    "assert_integer",
    "assert_same_float_dtype",
    "assert_same_structure",
)
_CONTROL_FLOW = ("cond", "case", "switch_case", "while_loop", "map_fn", "scan")
_SEED_POSITIONS = {
    **dict.fromkeys(("random_flip", "random_shuffle", "shuffle"), 1),
    **dict.fromkeys(("random_crop", "random_brightness", "random_hue"), 2),
    **dict.fromkeys(("multinomial", "sample_distorted_bounding_box"), 2),
    **dict.fromkeys(("random_contrast", "random_saturation", "random_jpeg", "dropout"), 3),
}
_GRAPH_SEED = re.compile(r"set_random_seed|set_seed\b|\.seed\s*=[^=]")


@dataclass(frozen=True)
class Effects:
    is_parallel: bool
    has_summaries: bool
    needs_own_seed: bool


def copy_a_global_draw(job: Job, region: Region) -> bool:
    """Bring a random tensor that is built at the top of the file into the function using it."""
    for binding in region.outside_draws():
        if not isinstance(binding, ast.Name) or scope_of(binding) is region.scope:
            continue
        statement: Node = binding.parent
        reads = reads_of(job.project, binding)
        shadowed = set(flow_of(region.scope).bindings)
        if (
            getattr(statement, "targets", None) == [binding]
            and all(bindings_of(read) == {binding} for read in reads)
            and all(scope_of(read) is region.scope for read in reads)
            and all(len(bindings_of(read)) == 1 for read in variable_reads(statement.value))
            and not shadowed & {last_name(node) for node in ast.walk(statement.value)}
            and not _is_seeded_anywhere(job.project, statement)
        ):
            line = f"{binding.id} = {code_of(statement.value)}"
            moved = [edits.before(region.inside[0], [line]), *edits.delete([statement])]
            job.project.apply(moved)
            return True
    return False


def _is_seeded_anywhere(project: Project, code: Node) -> bool:
    return any(_is_seeded(project, call) for call in calls_under(project, [code]))


def check_effects(job: Job, region: Region) -> Effects:
    project = job.project
    for leak in region.leaks:
        name = TEMPORARY.sub(r"\1", text_of(getattr(leak, "func", leak)))
        raise Declined(leak, f"{name} is used both for the batches and apart from them")
    for element in region.elements:
        if any(map(region.holds, bindings_of(element.args[0]))):
            raise Declined(element, "the code that opens the files is mixed with per-record code")
    for draw in region.outside_draws():
        raise Declined(draw, "a random tensor for each record is built away from the record's code")
    for jump in (each for statement in region.inside for each in jumps_in(statement)):
        raise Declined(jump, "control leaves the per-record code before it reaches the batcher")
    for name in flow_of(region.scope).outer_names:
        if any(region.holds(binding) for binding in flow_of(region.scope).bindings.get(name, [])):
            raise Declined(region.scope, f"a record's tensor is kept in the global {name}")
    under = calls_under(project, region.code())
    values = [region.gather, *region.reads()]
    used = [each for value in values for each in inputs_of(project, value) if each not in under]
    for call in [*under, *used]:
        problem = (_RUN if call in under else _USED).get(effect_of(project, call))
        if problem:
            raise Declined(call, f"the per-record code {problem}")
        other_queue = is_draw(project, call) or call in under and constructs_of(project, call)
        if call not in [*region.elements, region.gather] and (other_queue or is_gather(call)):
            raise Declined(call, "two batchers, or a batcher and other code, share these records")
    needed = inputs_of(project, region.gather)
    for call in (each for each in under if each not in needed):
        name = api_of(project, call)
        if name.lower().startswith(("assert", "py_func")) and name not in _STATIC_CHECKS:
            raise Declined(
                call, f"nothing uses this {name}, so it never ran, but a dataset would run it"
            )
    check_late_building(project, region, under)
    job.uses_table |= any(effect_of(project, call) == "table" for call in used)
    return _randomness(job, region, under)


def _randomness(job: Job, region: Region, under: list[Node]) -> Effects:
    project, path = job.project, region.gather.source.path
    effects = {effect_of(project, call) for call in under}
    draws = [call for call in under if effect_of(project, call) == "random"]
    is_opaque = any(_is_opaque(project, call) for call in under)
    seeded = [call for call in draws if _is_seeded(project, call)]
    may_be_unseeded = is_opaque or any(not _is_seeded(project, d, certainly=True) for d in draws)
    related = project.related(path)
    has_graph_seed = any(_GRAPH_SEED.search(project.sources[file].text) for file in related)
    needs_own_seed = (
        has_graph_seed and may_be_unseeded and not notes_of(region.gather).get("deferred")
    )
    if needs_own_seed:
        _check_draws_are_not_nested(project, under)
    if needs_own_seed and seeded:
        # A seed of its own would change the seeded draws, so it may have the graph's, if alone.
        needs_own_seed = False
        tree = region.gather.source.tree
        if any(not _is_seeded(project, draw) for draw in draws):
            if related & job.keeps_graph_seed or not runs_once(project, region.gather, tree):
                raise Declined(seeded[0], "seeded and unseeded draws are mixed under a graph seed")
            job.keeps_graph_seed.add(path)
    # Ops that share a seed stay in step, and a graph seed repeats a run, only on one thread.
    repeatable = draws and has_graph_seed and not notes_of(region.gather).get("threaded")
    is_serial = bool(seeded or repeatable or is_opaque or "python" in effects)
    return Effects(not is_serial, "summary" in effects, needs_own_seed)


def _check_draws_are_not_nested(project: Project, under: list[Node]) -> None:
    """Each branch or loop body is traced as one more function, in which op seeds restart."""
    for call in under:
        name = api_of(project, call)
        if name in _CONTROL_FLOW:
            first = 1 if name in ("cond", "switch_case") else 0
            bodies = [*call.args[first:], *call.keywords]
            bodies += [
                o
                for part in call.args[first:]
                for o in origins(project, part)
                if isinstance(o, ast.Lambda | ast.List | ast.ListComp)
            ]
            for draw in calls_under(project, bodies):
                if effect_of(project, draw) == "random" and not _is_seeded(project, draw):
                    reason = f"under a graph seed, a draw inside tf.{name} would repeat other draws"
                    raise Declined(draw, reason)


def _is_seeded(project: Project, call: Node, *, certainly: bool = False) -> bool:
    name = last_name(call.func)
    index = next((i for start, i in _SEED_POSITIONS.items() if name.startswith(start)), 4)
    seeds = [
        *call.args[index : index + 1],
        *(k.value for k in call.keywords if k.arg in ("seed", None)),
    ]
    values = [not is_constant(each, None) for seed in seeds for each in origins(project, seed)]
    return effect_of(project, call) == "random" and any(values) and (all(values) or not certainly)


def _is_opaque(project: Project, call: Node) -> bool:
    """Whether `call` runs code that cannot be seen, which may do anything."""
    roots = {name.split(".")[0] for name in library_names(project, call.func)}
    if roots or callees(project, call):
        return bool(roots - KNOWN_LIBRARIES)
    return not isinstance(call.func, ast.Attribute) and not classes_of(project, call)


def own_seed(effects: Effects) -> tuple[list[str], list[str]]:
    """Lines for before the function, and for its start."""
    if not effects.needs_own_seed:
        return [], []
    graph_seed, op_seed = temporary("graph_seed"), temporary("op_seed")
    traced = " and __tf__.compat.v2.inside_function()" if effects.has_summaries else ""
    return [
        "# Op seeds restart in each dataset function, so give this one a seed of its own.",
        f"{graph_seed}, {op_seed} = __v1__.get_seed(None)",
        "",
    ], [
        f"if {graph_seed} is not None{traced}:",
        *indented([f"__v1__.set_random_seed({graph_seed} + {op_seed})"]),
    ]
