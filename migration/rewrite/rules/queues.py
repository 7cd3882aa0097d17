"""A hand-made queue with a QueueRunner becomes the dataset of what it enqueues."""

import ast

from migration.rewrite import edits
from migration.rewrite.analysis.bindings import bindings_of, flow_of, uses_of
from migration.rewrite.analysis.dependencies import draws_of, stages_of
from migration.rewrite.analysis.structure import Structure, structure_of
from migration.rewrite.analysis.uses import destinations, journey
from migration.rewrite.analysis.vocabulary import PRODUCERS, QUEUES, api_of, arguments
from migration.rewrite.chains import Step, chain
from migration.rewrite.edits import Edit, code_of, operand, text_of
from migration.rewrite.job import Job
from migration.rewrite.markers import element, gather, temporary
from migration.rewrite.project import Declined
from migration.rewrite.rules.batchers import packed, shaped, shuffle, whole_number
from migration.rewrite.rules.consumers import DEQUEUES, ENQUEUES
from migration.rewrite.rules.producers import check_is_constant
from migration.rewrite.rules.readers import check_unchanged
from migration.rewrite.rules.shared_queues import iterator_of, take_turns
from migration.rewrite.syntax import (
    SEQUENCES,
    Node,
    ancestors,
    method_call,
    repeats,
    scope_of,
    statement_of,
    within,
)

FED_FROM_PYTHON = "the queue is filled by Python code and not by a QueueRunner"


def check_runners(job: Job) -> None:
    runners = job.sites({"QueueRunner"})
    for queue in job.sites(QUEUES):
        served = (arguments(runner, "QueueRunner")["queue"] for runner in runners)
        if not any(queue in stages_of(job.project, each) for each in served):
            raise Declined(queue, FED_FROM_PYTHON)


def rewrite_a_queue(job: Job) -> bool:
    for runner in job.sites({"QueueRunner"})[:1]:
        project, given = job.project, arguments(runner, "QueueRunner")
        if set(given) != {"queue", "enqueue_ops"}:
            raise Declined(runner, "the QueueRunner has its own way to close the queue")
        queues = stages_of(project, given["queue"])
        own = [
            c
            for c in job.sites(ENQUEUES, DEQUEUES)
            if set(stages_of(project, c.func.value)) & set(queues)
        ]
        enqueues = [call for call in own if job.construct(call) in ENQUEUES]
        if len(enqueues) != 1:
            raise Declined((enqueues or [runner])[-1], "the queue is not filled from one place")
        _check_layout(job, queues, enqueues[0], given["enqueue_ops"])
        changes, shape = _fill(job, queues, enqueues[0])
        pads = {job.construct(queue) == "PaddingFIFOQueue" for queue in queues}
        if len(pads) > 1:
            raise Declined(queues[0], "only some of the alternative queues pad their batches")
        if _is_shared(job, queues):
            changes += take_turns(job, queues, shape["shape"])
        for call in [] if _is_shared(job, queues) else own:
            changes += [] if call in enqueues else _dequeue(job, call, shape, True in pads)
        project.apply([*changes, *_drop_runner(job, runner, enqueues[0])])
        return True
    return False


def rewrite_a_dequeue(job: Job) -> bool:
    """A dequeue straight from a producer."""
    for producer in (call for call in job.sites(PRODUCERS) if call.site in job.shared):
        job.shared.remove(producer.site)
        queue = temporary("items")
        changes = [edits.before(producer, [f"{queue} = {code_of(producer)}"])]
        changes += [
            edits.replace(producer, iterator_of(queue)),
            *take_turns(job, [producer], "one"),
        ]
        job.project.apply(changes)
        return True
    for call in job.sites(DEQUEUES)[:1]:
        job.project.apply(_dequeue(job, call, {"shape": "one"}, False))
        return True
    return False


def _is_shared(job: Job, queues: list[Node]) -> bool:
    return any(queue.site in job.shared for queue in queues)


def _check_layout(job: Job, queues: list[Node], enqueue: Node, operations: Node) -> None:
    ends = [end for end in destinations(job.project, enqueue) if end is not operations]
    if ends or not destinations(job.project, enqueue):
        raise Declined((ends or [enqueue])[0], FED_FROM_PYTHON)
    variable = enqueue.func.value
    made = bindings_of(variable) if isinstance(variable, ast.Name | ast.Attribute) else ()
    if {getattr(each.parent, "value", None) for each in made} != set(queues) or any(
        scope_of(queue) is not scope_of(enqueue) or repeats(enqueue, queue) for queue in queues
    ):
        raise Declined(enqueue, "the queue is made in one place and filled in another")
    conditions = [above for above in ancestors(enqueue) if isinstance(above, ast.If)]
    for use in (use for binding in made for use in uses_of(binding)):
        in_time = use.lineno > enqueue.end_lineno or statement_of(use) is statement_of(enqueue)
        if not in_time or not all(within(use, each) for each in conditions):
            raise Declined(use, "the queue is used before, or apart from, the code that fills it")


def _fill(job: Job, queues: list[Node], enqueue: Node) -> tuple[list[Edit], dict[str, Node]]:
    project, values = job.project, arguments(enqueue)["vals"]
    settings = [arguments(queue, job.construct(queue)) for queue in queues]
    if any("names" in each for each in settings):
        raise Declined(queues[0], "the queue has named components")
    structure = structure_of(project, values)
    if isinstance(values, SEQUENCES) and not all(draws_of(project, v) for v in values.elts):
        types = settings[0]["dtypes"]
        types = (
            [code_of(t) for t in types.elts] if isinstance(types, SEQUENCES) else [code_of(types)]
        )
        if len(types) != len(values.elts) or len(queues) > 1:
            raise Declined(values, "the types that the queue converts these to cannot be seen")
        parts = [
            f"__tf__.convert_to_tensor({code_of(v)}, {t})"
            for v, t in zip(values.elts, types, strict=True)
        ]
        shape = packed(project, values, structure)[1]
        text = parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"
    elif structure.kind in ("list", "tuple"):
        text, shape = packed(project, values, structure)
    elif structure == Structure("tensor") or _holds_one_tensor(settings):
        text, shape = code_of(values), {"shape": "one"}
    else:
        raise Declined(values, "it cannot be seen how many tensors are enqueued")
    steps: list[Step] = ["unbatch()"] if job.construct(enqueue) == "enqueue_many" else []
    shapes = {ast.dump(each["shapes"]) if "shapes" in each else None for each in settings}
    if len(shapes) > 1:
        raise Declined(queues[0], "the alternative queues declare different shapes")
    steps += (
        shaped(project, settings[0]["shapes"], shape["shape"] == "one") if shapes != {None} else []
    )
    changes, mixing = _mixing(job, queues, settings, enqueue)
    dataset, variable = temporary("dataset"), text_of(enqueue.func.value)
    lines = [f"{dataset} = {gather(text, final=True)}", *chain(variable, dataset, steps + mixing)]
    lines += [f"{variable} = {iterator_of(variable)}"] * _is_shared(job, queues)
    return [*changes, edits.replace_statement(statement_of(enqueue), lines)], shape


def _holds_one_tensor(settings: list[dict[str, Node]]) -> bool:
    return all(isinstance(each["dtypes"], ast.Attribute) for each in settings)


def _mixing(
    job: Job, queues: list[Node], settings: list[dict[str, Node]], enqueue: Node
) -> tuple[list[Edit], list[Step]]:
    """Edits that remove the queues, and the step that shuffles as they did."""
    shuffles = [job.construct(queue) == "RandomShuffleQueue" for queue in queues]
    for queue in queues:
        check_unchanged(queue, enqueue)
    if len(queues) == 1 or not any(shuffles):
        steps: list[Step] = [shuffle(job.project, settings[0])] if shuffles[0] else []
        return edits.delete([statement_of(queue) for queue in queues]), steps
    if any("seed" in each for each in settings):
        raise Declined(queues[0], "one of several alternative queues has a seed")
    size = temporary("shuffle_size")
    sizes = [
        whole_number(job.project, each["capacity"]) if mixes else "1"
        for each, mixes in zip(settings, shuffles, strict=True)
    ]
    statements = zip(map(statement_of, queues), sizes, strict=True)
    return [edits.replace_statement(s, [f"{size} = {n}"]) for s, n in statements], [
        f"shuffle({size})"
    ]


def _dequeue(job: Job, call: Node, shape: dict[str, Node], pads: bool) -> list[Edit]:
    steps: list[Step] = []
    if job.construct(call) != "dequeue":
        count = arguments(call)["n"]
        check_is_constant(job.project, count, "the number to dequeue")
        drop = ", drop_remainder=True" if job.construct(call) == "dequeue_many" else ""
        steps = [f"{'padded_batch' if pads else 'batch'}({code_of(count)}{drop})"]
    queue = operand(call.func.value)
    is_reused = len(flow_of(scope_of(call)).bindings.get(queue, [])) > 1
    dataset = temporary("dataset") if steps or is_reused else queue
    lines = chain(dataset, queue, steps)
    return [edits.before(call, lines), edits.replace(call, element(dataset, **shape, batched=True))]


def _drop_runner(job: Job, runner: Node, enqueue: Node) -> list[Edit]:
    """Remove the runner, its registration, and the variables that carried its operation."""
    holders = [held[0] for value in (runner, enqueue) for held, _ in journey(job.project, value)]
    statements = {statement_of(holder) for holder in holders} - {statement_of(enqueue)}
    changes = []
    ends = destinations(job.project, runner)
    for end in ends:
        started = method_call(end)
        if started and started.func.attr == "create_threads":
            statements.remove(statement_of(end))
            changes.append(edits.replace(started, "[]"))
        elif api_of(job.project, end.parent) != "add_queue_runner":
            raise Declined(end, "the QueueRunner is used in a way that no dataset offers")
    if not ends:
        raise Declined(runner, "nothing starts this QueueRunner")
    for statement in statements:
        alone = statement.source.owns_its_lines(statement)
        if not alone or not isinstance(statement, ast.Assign | ast.Expr):
            raise Declined(statement, "the QueueRunner is passed between functions")
    return [*changes, *edits.delete(sorted(statements, key=lambda each: each.lineno))]
