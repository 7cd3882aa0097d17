"""Records that enter or leave an `if` do so as one dataset."""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, flow_of
from migration.rewrite.analysis.dependencies import assigned, draws_of, is_per_record, is_random
from migration.rewrite.analysis.region import Region, jumps_in, variable_reads
from migration.rewrite.analysis.uses import reads_of
from migration.rewrite.edits import text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import gather, is_gather, notes_of, temporary
from migration.rewrite.project import Declined, Project
from migration.rewrite.rules.bundles import pack, unpack
from migration.rewrite.rules.room import make_room
from migration.rewrite.syntax import (
    Node,
    ancestors,
    block_of,
    branches_of,
    holder_in,
    is_elif,
    leaves,
    position,
    repeats,
    scope_of,
    within,
)


def merge_after(job: Job, element: Node, gather_call: Node) -> None:
    """Each branch reads in its own way: end each with a dataset, and draw from it afterwards."""
    project = job.project
    around = (above for above in ancestors(element) if not within(gather_call, above))
    conditional = next((a for a in around if isinstance(a, ast.If) and not is_elif(a)), None)
    if conditional is None:
        raise Declined(element, "the records are read in a loop or `try`, and batched outside it")
    every = (each for found in flow_of(scope_of(element)).bindings.values() for each in found)
    reads = [
        read
        for binding in every
        if within(binding, conditional) and isinstance(binding, ast.Name | ast.Attribute)
        if any(is_per_record(project, value) for value in assigned(project, binding))
        for read in reads_of(project, binding)
        if not within(read, conditional)
    ]
    values = list({text_of(read): read for read in sorted(reads, key=position)}.values())
    branches = [branch for branch in branches_of(conditional) if not leaves(branch)]
    from_before = any(
        not within(b, conditional)
        for read in reads
        for b in bindings_of(read)
        if b.lineno < conditional.lineno
    )
    # A branch that reads nothing would go on with the records of an earlier call or pass.
    scope = scope_of(conditional)
    outlives = repeats(conditional, scope) or any(
        not isinstance(value, ast.Name) or value.id in flow_of(scope).outer_names
        for value in values
    )
    reading = [b for b in branches if any(draws_of(project, n) for n in _calls_in(b))]
    if not values or (from_before or outlives) and len(reading) < len(branches):
        raise Declined(conditional, "only some branches of this `if` read the records")
    if any(
        make_room(project, branch[-1])
        for branch in branches
        if branch and not hasattr(branch[-1], "body")
    ):
        return
    dataset = temporary("dataset")
    changes = [edits.after(b[-1], [pack(project, dataset, values)]) for b in branches if b]
    draw = unpack(project, dataset, [text_of(value) for value in values], values[0])
    project.apply([*changes, edits.after(conditional, [draw])])


def split_before(job: Job, region: Region) -> bool:
    """Each branch batches in its own way: make the dataset first, and draw from it in each."""
    conditional = _fork_of(region)
    if conditional is None:
        return False
    project, block = job.project, block_of(conditional)
    rest = block[block.index(conditional) + 1 :]
    reads = [
        read
        for statement in [conditional, *rest]
        for read in variable_reads(statement)
        if _carries_records(region, read, conditional)
    ]
    paths = [branch for branch in branches_of(conditional) if _holds(branch, reads)]
    if _holds(rest, reads):
        if not all(map(leaves, paths)):
            return False
        paths.append(rest)
    if not paths or not all(any(holder_in(path, read) for path in paths) for read in reads):
        return False
    if any(make_room(project, path[0]) for path in paths if not hasattr(path[0], "body")):
        return True
    dataset = temporary("dataset")
    gathers = [next((a for a in ancestors(read) if is_gather(a)), None) for read in reads]
    distinct = [each for each in dict.fromkeys(gathers) if each is not None]
    alike = len({ast.dump(each.args[0]) for each in distinct}) == 1 and len(distinct) == len(paths)
    if alike and None not in gathers and _can_be_hoisted(distinct, conditional):
        threaded = all(notes_of(each).get("threaded") for each in distinct)
        line = f"{dataset} = {gather(text_of(distinct[0].args[0]), final=True, threaded=threaded)}"
        changes = edits.delete([each.parent for each in distinct])
        project.apply([edits.before(conditional, [line], above_comments=True), *changes])
        for each in distinct:
            rename(project, text_of(each.parent.targets[0]), dataset)
        return True
    values = list({text_of(read): read for read in reads}.values())
    draw = unpack(project, dataset, [text_of(value) for value in values], values[0])
    changes = [edits.before(path[0], [draw], above_comments=True) for path in paths]
    line = pack(project, dataset, values)
    project.apply([edits.before(conditional, [line], above_comments=True), *changes])
    return True


def rename(project: Project, old: str, new: str) -> None:
    """Make two generated variables one."""
    sources = project.sources.items()
    project.update({path: s.text.replace(old, new) for path, s in sources if old in s.text})


def _can_be_hoisted(gathers: list[Node], conditional: Node) -> bool:
    bindings = (b for each in gathers for r in variable_reads(each) for b in bindings_of(r))
    scope = scope_of(conditional)
    return all(notes_of(each).get("final") for each in gathers) and all(
        scope_of(binding) is not scope or position(binding) < position(conditional)
        for binding in bindings
    )


def _fork_of(region: Region) -> Node | None:
    """The first `if` at which the records may go to one of several consumers."""
    forks = [
        statement
        for statement in region.inside
        if isinstance(statement, ast.If)
        and (jumps_in(statement) or any(map(is_gather, ast.walk(statement))))
    ]
    if region.leaks:
        around = (above for above in ancestors(region.gather) if isinstance(above, ast.If))
        forks += [
            above
            for above in around
            if not is_elif(above) and not any(within(each, above) for each in region.elements)
        ]
    return min(forks, key=position, default=None)


def _carries_records(region: Region, read: Node, conditional: Node) -> bool:
    earlier = [
        binding
        for binding in bindings_of(read)
        if scope_of(binding) is region.scope and position(binding) < position(conditional)
    ]
    values = (
        value
        for binding in earlier
        if isinstance(binding, ast.Name | ast.Attribute)
        for value in assigned(region.project, binding)
    )
    return any(
        set(draws_of(region.project, value)) & set(region.elements)
        or is_random(region.project, value)
        and not draws_of(region.project, value)
        and region.holds(value)
        for value in values
    )


def _calls_in(block: list[Node]) -> list[Node]:
    return [n for statement in block for n in ast.walk(statement) if isinstance(n, ast.Call)]


def _holds(block: list[Node], reads: list[Node]) -> bool:
    return any(holder_in(block, read) for read in reads)
