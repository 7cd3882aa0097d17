"""A hand-made queue with a QueueRunner becomes the dataset of what it enqueues."""

import ast

from migration.rewrite.analysis.bindings import flow_of
from migration.rewrite.analysis.dependencies import stages_of, taps_of
from migration.rewrite.analysis.invariance import is_set_before
from migration.rewrite.analysis.values import destinations, journey
from migration.rewrite.analysis.vocabulary import (
    DEQUEUES,
    ENQUEUES,
    PRODUCERS,
    RUNNERS,
    Arguments,
    api_of,
)
from migration.rewrite.chains import IDIOMS, Step, chain, unclashed
from migration.rewrite.constructs import on_demand
from migration.rewrite.constructs.batchers import packed, shaped, shuffle, whole_number
from migration.rewrite.constructs.settings import count_of
from migration.rewrite.constructs.shared_queues import calls_on, take_turns
from migration.rewrite.draft import ITERATOR, Declined, Draft, Element
from migration.rewrite.facts import Structure
from migration.rewrite.job import Job
from migration.rewrite.safety.arguments import (
    check_is_constant,
    check_means_the_same,
    check_unchanged,
)
from migration.rewrite.safety.runners import (
    check_filled_in_time,
    check_only_its_runner_fills,
    is_filled_where_made,
)
from migration.rewrite.statements import removal
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import parent, position
from tf1_queues.source.snippets import as_operand, code_of, text_of
from tf1_queues.source.splicing import Edit


def rewrite_a_queue(job: Job) -> bool:
    for runner in job.calls(RUNNERS)[:1]:
        project, given = job.project, job.arguments(runner)
        if set(given) != {"queue", "enqueue_ops"}:
            raise Declined(runner, "the QueueRunner has its own way to close the queue")
        queues = stages_of(project, given["queue"])
        enqueues = calls_on(job, queues, ENQUEUES)
        if len(enqueues) != 1:
            raise Declined((enqueues or [runner])[-1], "the queue is not filled from one place")
        check_only_its_runner_fills(project, enqueues[0], given["enqueue_ops"])
        is_apart = not is_filled_where_made(queues, enqueues[0])
        if _is_shared(job, queues) and (is_apart or job.is_refilled):
            raise Declined(queues[0], "several consumers share a queue that is filled elsewhere")
        if is_apart:
            check_filled_in_time(project, queues, enqueues[0], calls_on(job, queues, DEQUEUES))
        changes, element = (_fill_from_afar if is_apart else _fill)(job, queues, enqueues[0])
        pads = {job.construct(queue) == "PaddingFIFOQueue" for queue in queues}
        if len(pads) > 1:
            raise Declined(queues[0], "only some of the alternative queues pad their batches")
        if _is_shared(job, queues):
            changes += take_turns(job, queues, element.shape)
        else:
            for call in calls_on(job, queues, DEQUEUES):
                changes += _dequeue(job, call, element, True in pads, is_apart)
        project.apply([*changes, *_drop_runner(project, runner, enqueues[0])])
        return True
    return False


def rewrite_a_dequeue(job: Job) -> bool:
    """Rewrite a dequeue straight from a producer."""
    project = job.project
    for producer in (call for call in job.calls(PRODUCERS) if job.site(call) in job.shared):
        job.shared.remove(job.site(producer))
        items = project.temporary("items")
        steps = _shared_batching(job, [producer], syntax.statement_of(producer))
        lines = [f"{items} = {code_of(producer)}", *chain(items, items, steps)]
        changes = edits.replace_after(producer, lines, job.element(producer, items, ITERATOR))
        project.apply([*changes, *take_turns(job, [producer], "one")])
        return True
    for call in job.calls(DEQUEUES)[:1]:
        project.apply(_dequeue(job, call, Element("one", batched=True), False))
        return True
    return False


def _is_shared(job: Job, queues: list[ast.Call]) -> bool:
    return not job.shared.isdisjoint(map(job.site, queues))


def _shared_batching(job: Job, queues: list[ast.Call], place: ast.stmt) -> list[Step]:
    """The step, to stand at `place`, that makes what each of several dequeues took."""
    dequeues = calls_on(job, queues, DEQUEUES)
    if any(job.construct(call) == "dequeue" for call in dequeues):
        return []
    for call in dequeues:
        count = job.arguments(call)["n"]
        check_means_the_same(count, place)
        if not is_set_before(job.project, count, place):
            raise Declined(count, "the number to dequeue may not be the same for every consumer")
    pads = job.construct(queues[0]) == "PaddingFIFOQueue"
    return _batching(job, dequeues[0], pads) if dequeues else []


def _fill(job: Job, queues: list[ast.Call], enqueue: ast.Call) -> tuple[list[Edit], Element]:
    project, settings = job.project, [job.arguments(queue) for queue in queues]
    is_named = any("names" in each for each in settings)
    enqueued = _enqueued_by_name if is_named else _enqueued
    text, element = enqueued(project, job.arguments(enqueue)["vals"], settings)
    steps: list[Step] = ["unbatch()"] if job.construct(enqueue) == "enqueue_many" else []
    if len({ast.dump(each["shapes"]) if "shapes" in each else None for each in settings}) > 1:
        raise Declined(queues[0], "the alternative queues declare different shapes")
    if is_named:
        steps.append(_by_name(settings[0]))
    elif "shapes" in settings[0]:
        steps += shaped(project, settings[0]["shapes"], element)
    for queue in queues:
        check_unchanged(queue, enqueue)
    changes, mixing = _mixing(job, queues)
    dataset, variable = project.temporary("dataset"), text_of(syntax.receiver_of(enqueue))
    lines = [f"{dataset} = {project.gather(text, final=True)}"]
    if _is_shared(job, queues):
        mixing += _shared_batching(job, queues, syntax.statement_of(enqueue))
    lines += chain(variable, dataset, steps + mixing)
    lines += [f"{variable} = {job.element(enqueue, variable, ITERATOR)}"] * _is_shared(job, queues)
    return [*changes, edits.replace_statement(enqueue, lines)], element


def _fill_from_afar(
    job: Job, queues: list[ast.Call], enqueue: ast.Call
) -> tuple[list[Edit], Element]:
    """The queue becomes an object that holds its settings, and later its dataset."""
    project, (queue,) = job.project, queues
    given, values = job.arguments(queue), job.arguments(enqueue)["vals"]
    if "names" in given or not all(taps_of(project, item) for item in syntax.items_of(values)):
        raise Declined(queue, "the queue names or converts its components, and is filled elsewhere")
    text, element = _enqueued(project, values, [given])
    holder, dataset = as_operand(syntax.receiver_of(enqueue)), project.temporary("dataset")
    steps: list[Step] = ["unbatch()"] if job.construct(enqueue) == "enqueue_many" else []
    kept = {}
    if "shapes" in given:
        listed = given["shapes"]
        is_one_shape = isinstance(listed, syntax.ListOrTuple) and all(
            isinstance(size, ast.Constant) for size in listed.elts
        )
        kept["shapes"] = f"[{code_of(listed)}]" if is_one_shape else code_of(listed)
        tensor = f"map(lambda tensor: __tf__.ensure_shape(tensor, {holder}.shapes[0]))"
        tensors = f"map(lambda *tensors: tuple(map(__tf__.ensure_shape, tensors, {holder}.shapes)))"
        steps.append(tensor if element.shape == "one" else tensors)
    if job.construct(queue) == "RandomShuffleQueue":
        kept["capacity"] = whole_number(project, given["capacity"])
        kept |= {"seed": code_of(given["seed"])} if "seed" in given else {}
        steps.append(f"shuffle({holder}.capacity{f', seed={holder}.seed' * ('seed' in given)})")
    settings = ", ".join(f"{name}={code}" for name, code in kept.items())
    lines = [f"{dataset} = {project.gather(text, final=True)}", *chain(dataset, dataset, steps)]
    filling = edits.replace_statement(enqueue, [*lines, f"{holder}.dataset = {dataset}"])
    return [edits.replace(queue, f"{IDIOMS}.unfilled({settings})"), filling], element


def _enqueued(project: Draft, values: ast.expr, settings: list[Arguments]) -> tuple[str, Element]:
    """The code to gather, with Python values converted to the types that the queue declares."""
    structure, items = project.facts.structure_of(values), syntax.items_of(values)
    if not all(taps_of(project, item) for item in items):
        types = syntax.items_of(settings[0]["dtypes"]) or [settings[0]["dtypes"]]
        if len(types) != len(items) or len(settings) > 1:
            raise Declined(values, "the types that the queue converts these to cannot be seen")
        pairs = zip(map(code_of, items), map(code_of, types), strict=True)
        text = ", ".join(f"__tf__.convert_to_tensor({item}, {dtype})" for item, dtype in pairs)
        return text if len(items) == 1 else f"[{text}]", packed(project, values, structure)[1]
    if structure.kind in ("list", "tuple"):
        return packed(project, values, structure)
    has_one_type = (isinstance(each["dtypes"], ast.Attribute) for each in settings)
    if structure == Structure("tensor") or all(has_one_type):
        return code_of(values), Element("one", batched=True)
    raise Declined(values, "it cannot be seen how many tensors are enqueued")


def _enqueued_by_name(
    project: Draft, values: ast.expr, settings: list[Arguments]
) -> tuple[str, Element]:
    """As `_enqueued`, for a queue that takes and gives a dict."""
    given, element = settings[0], Element("one", kind="dict", batched=True)
    names = project.facts.structure_of(given["names"]) if len(settings) == 1 else None
    if not names or names.kind not in ("list", "tuple") or names.length == 1:
        raise Declined(values, "the names of the queue's components cannot be seen to be a list")
    if isinstance(values, ast.Dict) and all(taps_of(project, each) for each in values.values):
        return code_of(values), element
    if not isinstance(values, syntax.Variable):
        raise Declined(values, "the types that the queue converts these to cannot be seen")
    parts = code_of(values), code_of(given["names"]), code_of(given["dtypes"])
    name, dtype = unclashed("name", *parts), unclashed("dtype", *parts)
    tensor = f"__tf__.convert_to_tensor({parts[0]}[{name}], {dtype})"
    return f"{{{name}: {tensor} for {name}, {dtype} in zip({parts[1]}, {parts[2]})}}", element


def _by_name(given: Arguments) -> Step:
    """The step that puts a dict in the order of the queue's names, with its declared shapes."""
    names, shapes = code_of(given["names"]), code_of(given.get("shapes") or given["names"])
    example, name, shape = (unclashed(each, names, shapes) for each in ("example", "name", "shape"))
    if "shapes" not in given:
        return f"map(lambda {example}: {{{name}: {example}[{name}] for {name} in {names}}})"
    pairs = f"for {name}, {shape} in zip({names}, {shapes})"
    tensor = f"__tf__.ensure_shape({example}[{name}], {shape})"
    return f"map(lambda {example}: {{{name}: {tensor} {pairs}}})"


def _mixing(job: Job, queues: list[ast.Call]) -> tuple[list[Edit], list[Step]]:
    """Edits that remove the queues, and the step that shuffles as they did."""
    project = job.project
    mixing = [queue for queue in queues if job.construct(queue) == "RandomShuffleQueue"]
    if len(queues) == 1 or not mixing:
        changes = removal([syntax.statement_of(queue) for queue in queues])
        return changes, [shuffle(project, job.arguments(queue)) for queue in mixing]
    if any("seed" in job.arguments(queue) for queue in mixing):
        raise Declined(queues[0], "one of several alternative queues has a seed")
    size = project.temporary("shuffle_size")
    sizes = {queue: whole_number(project, job.arguments(queue)["capacity"]) for queue in mixing}
    changes = [edits.replace_statement(q, [f"{size} = {sizes.get(q, 1)}"]) for q in queues]
    return changes, [f"shuffle({size})"]


def _batching(job: Job, dequeue: ast.Call, pads: bool) -> list[Step]:
    if job.construct(dequeue) == "dequeue":
        return []
    count = job.arguments(dequeue)["n"]
    check_is_constant(job.project, count, "the number to dequeue")
    drop = ", drop_remainder=True" if job.construct(dequeue) == "dequeue_many" else ""
    return [f"{'padded_batch' if pads else 'batch'}({count_of(job.project, count)}{drop})"]


def _dequeue(
    job: Job, call: ast.Call, element: Element, pads: bool, is_apart: bool = False
) -> list[Edit]:
    queue = as_operand(syntax.receiver_of(call)) + ".dataset" * is_apart
    if job.is_refilled and job.construct(call) != "dequeue":
        drop = ", drop_remainder=True" * (job.construct(call) == "dequeue_many")
        settings = f"{queue}.repeat(), {code_of(job.arguments(call)['n'])}{drop}"
        return on_demand.taken(job, call, [], settings, element)
    project, steps = job.project, _batching(job, call, pads)
    is_reused = len(flow_of(syntax.scope_of(call)).bindings.get(queue, [])) > 1
    dataset = project.temporary("dataset") if steps or is_reused else queue
    return edits.replace_after(
        call, chain(dataset, queue, steps), job.element(call, dataset, element)
    )


def _drop_runner(project: Draft, runner: ast.Call, enqueue: ast.Call) -> list[Edit]:
    """Remove the runner, its registration, and the variables that carried its operation."""
    holders = [holder for value in (runner, enqueue) for holder, _ in journey(project, value)]
    kept, changes = {syntax.statement_of(enqueue)}, []
    ends = destinations(project, runner)
    for end in ends:
        if (start := syntax.method_call(end)) and syntax.method_name(start) == "create_threads":
            kept.add(syntax.statement_of(end))
            changes.append(edits.replace(start, "[]"))
        elif api_of(project, parent(end)) != "add_queue_runner":
            raise Declined(end, "the QueueRunner is used in a way that no dataset offers")
    if not ends:
        raise Declined(runner, "nothing starts this QueueRunner")
    statements = sorted(set(map(syntax.statement_of, holders)) - kept, key=position)
    for statement in statements:
        if not syntax.owns_its_lines(statement) or not isinstance(statement, ast.Assign | ast.Expr):
            raise Declined(statement, "the QueueRunner is passed between functions")
    return [*changes, *removal(statements)]
