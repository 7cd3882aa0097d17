"""The list given to a `*_join` batcher or a QueueRunner.

Copies of one piece of code that share a queue become a single copy, reading as many files at a
time as there were copies. Members with queues of their own each become a dataset.
"""

# mypy: disable-error-code="attr-defined, union-attr"

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, uses_of
from migration.rewrite.analysis.calls import callees
from migration.rewrite.analysis.dependencies import calls_under, draws_of
from migration.rewrite.analysis.structure import structure_of
from migration.rewrite.analysis.uses import destinations
from migration.rewrite.analysis.values import origins
from migration.rewrite.analysis.vocabulary import BATCHERS, PRODUCERS, READERS, arguments
from migration.rewrite.edits import Edit, code_of, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import gather, temporary
from migration.rewrite.project import Declined
from migration.rewrite.rules.room import as_loop, make_room
from migration.rewrite.rules.thread_variants import as_variants
from migration.rewrite.syntax import (
    SEQUENCES,
    Node,
    block_of,
    last_name,
    method_call,
    parameters_of,
    statement_of,
    within,
)

JOINS = {name for name in BATCHERS if name.endswith("_join")} | {"QueueRunner"}


def simplify_a_join(job: Job) -> bool:
    waiting = [c for c in job.sites(JOINS) if c.site not in job.collapsed | set(job.merged)]
    if not waiting:
        return False
    members = _members_of(job, waiting[0])
    made = origins(job.project, members)
    if len(made) != 1 or not isinstance(made[0], (*SEQUENCES, ast.ListComp, ast.BinOp)):
        raise Declined(waiting[0], "the list that it joins is not built in one visible place")
    if make_room(job.project, made[0]):
        return True
    ends = destinations(job.project, made[0])
    appends = [call for end in ends if (call := method_call(end)) and call.func.attr == "append"]
    joins = [join for join in waiting if _members_of(job, join) in ends]
    others = set(ends) - {_members_of(job, j) for j in joins} - {a.func.value for a in appends}
    if others:
        raise Declined(others.pop(), "the list that it joins is also used here")
    if appends:
        _simplify_loop(job, joins, made[0], appends)
    else:
        _simplify_expression(job, joins, made[0])
    return True


def _members_of(job: Job, join: Node) -> Node:
    given = arguments(join, job.construct(join))
    members = given.get("tensors_list") or given.get("enqueue_ops")
    if members is None:
        raise Declined(join, "it is given nothing to enqueue")
    return members


def _simplify_expression(job: Job, joins: list[Node], made: Node) -> None:
    if isinstance(made, ast.ListComp):
        loop = made.generators[0]
        count = _count(loop) if len(made.generators) == 1 and not loop.ifs else None
        if count is None or _uses_variable(loop, made) or _has_producer(job, [made.elt]):
            job.project.apply(as_loop(made))
            return
        member = made.elt
    elif isinstance(made, ast.BinOp):
        listed = made.left if isinstance(made.left, SEQUENCES) else made.right
        if not isinstance(made.op, ast.Mult) or len(getattr(listed, "elts", [])) != 1:
            raise Declined(made, "the list that it joins is computed")
        member, count = listed.elts[0], "1"  # The same tensors, so the same single reader.
    elif not made.elts or any(isinstance(item, ast.Starred) for item in made.elts):
        raise Declined(made, "the list that it joins is filled somewhere that cannot be seen")
    else:
        member, count = made.elts[0], str(len(made.elts))
        alike = len({ast.dump(item) for item in made.elts}) == 1
        if not alike or len(made.elts) > 1 and _has_producer(job, [member]):
            _merge(job, joins, made.elts)
            return
    here, elsewhere = _pass_reader_count(job, [member], count)
    job.collapsed.update(join.site for join in joins)
    text = text_of(member, here) if here else code_of(member)
    is_bare = isinstance(member, ast.Tuple) and not text.startswith("(")
    job.project.apply([edits.replace(made, f"({text})" if is_bare else text), *elsewhere])


def _simplify_loop(job: Job, joins: list[Node], made: Node, appends: list[Node]) -> None:
    append = appends[0]
    loop = statement_of(append).parent
    is_plain = (
        len(appends) == 1
        and isinstance(made, ast.List)
        and not made.elts
        and isinstance(made.parent, ast.Assign)
        and isinstance(loop, ast.For)
        and loop in block_of(statement_of(made))
        and loop.body[-1] is append.parent
        and not loop.orelse
        and not any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop))
    )
    count = _count(loop) if is_plain else None
    if count is None or _has_producer(job, loop.body):
        _merge(job, joins, [*getattr(made, "elts", []), *(call.args[0] for call in appends)])
        return
    if make_room(job.project, append):
        return
    _check_passes_are_independent(loop, append)
    job.collapsed.update(join.site for join in joins)
    if _uses_variable(loop, loop):
        job.project.apply([*edits.delete([made.parent]), *as_variants(job, loop)])
        return
    here, elsewhere = _pass_reader_count(job, loop.body, count)
    source = loop.source
    result = f"{text_of(append.func.value)} = {text_of(append.args[0], here)}"
    first, last = loop.iter.end_lineno + 1, append.lineno - 1
    indents = source.indent(loop.body[0]), source.indent(loop)
    body = edits.reindented(source, first, last, *indents, here)
    whole = edits.replace_statement(loop, [result])
    flattened = Edit(source, whole.start, whole.end, body + whole.text)
    job.project.apply([*edits.delete([made.parent]), flattened, *elsewhere])


def _check_passes_are_independent(loop: Node, append: Node) -> None:
    for use in (node for statement in loop.body for node in ast.walk(statement)):
        if isinstance(use, ast.Name) and use is not append.func.value:
            seen = bindings_of(use)
            if {within(binding, loop) for binding in seen} == {True, False} and any(
                within(binding, loop) and statement_of(binding).lineno >= statement_of(use).lineno
                for binding in seen
            ):
                raise Declined(use, f"each pass of the loop builds on the {use.id} before it")


def _merge(job: Job, joins: list[Node], members: list[Node]) -> None:
    """Turn each member into a dataset, for the batcher to take turns between."""
    if any(job.construct(join) == "QueueRunner" for join in joins):
        raise Declined(joins[0], "its runner fills the queue in several different ways")
    if any(make_room(job.project, member) for member in members):
        return
    changes = []
    for member in members:
        dataset = temporary("dataset")
        if not draws_of(job.project, member):
            raise Declined(member, "this member of the join reads no records")
        changes.append(edits.before(member, [f"{dataset} = {gather(code_of(member), final=True)}"]))
        changes.append(edits.replace(member, dataset))
    job.merged.update(dict.fromkeys((j.site for j in joins), structure_of(job.project, members[0])))
    job.project.apply(changes)


def _count(loop: Node) -> str | None:
    counter = loop.iter
    counts = isinstance(counter, ast.Call) and last_name(counter.func) in ("range", "xrange")
    plain = counts and len(counter.args) == 1 and isinstance(loop.target, ast.Name)
    return code_of(counter.args[0]) if plain else None


def _uses_variable(loop: Node, code: Node) -> bool:
    return any(within(use, code) for use in uses_of(loop.target))


def _has_producer(job: Job, code: list[Node]) -> bool:
    return any(job.construct(call) in PRODUCERS for call in calls_under(job.project, code))


def _pass_reader_count(job: Job, code: list[Node], count: str) -> tuple[list[Edit], list[Edit]]:
    """Edits, within `code` and outside it, that tell each read how many readers there were."""
    under = calls_under(job.project, code)
    if count == "1" or not any(job.construct(call) in READERS for call in under):
        return [], []
    parameter = temporary("num_readers")
    functions: set[Node] = set()
    here: list[Edit] = []
    elsewhere: list[Edit] = []
    for call in under:
        reading = [
            f for f in callees(job.project, call) if _reads(job, calls_under(job.project, [f]))
        ]
        if reading or _reads(job, [call]):
            is_here = any(within(call, part) for part in code)
            keyword = f"{parameter if reading else 'readers'}={count if is_here else parameter}"
            (here if is_here else elsewhere).append(_with_argument(call, keyword))
            functions.update(callees(job.project, call))
    for function in functions:
        last = parameters_of(function)[-1:]
        if not last or function.args.vararg or function.args.kwarg or function.args.kwonlyargs:
            raise Declined(function, "the number of readers cannot be passed to this function")
        end = function.source.end([*last, *function.args.defaults][-1])
        elsewhere.append(Edit(function.source, end, end, f", {parameter}=1"))
    return here, elsewhere


def _reads(job: Job, calls: list[Node]) -> bool:
    return any(job.construct(call) in ("read", "read_up_to") for call in calls)


def _with_argument(call: Node, keyword: str) -> Edit:
    source = call.source
    end = source.end(call) - 1
    is_open = source.text[:end].rstrip().endswith(("(", ","))
    return Edit(source, end, end, keyword if is_open else f", {keyword}")
