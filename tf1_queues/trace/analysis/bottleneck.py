"""Names the stage that sets a pipeline's pace.

The program waits when it is in a call and the last queue is at its floor. The threads that fill a
queue wait when it is at capacity. Whoever waits is not the bottleneck.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

import numpy as np
import tensorflow as tf

from tf1_queues.places import Place, place_of
from tf1_queues.topology import READ_OPS, Queue, ancestors
from tf1_queues.trace.analysis.diagram import is_fed_by_python, op_name, title_of
from tf1_queues.trace.analysis.flow import Flow
from tf1_queues.trace.cards import source_line, where
from tf1_queues.trace.recording.plans import PYTHON_OPS
from tf1_queues.trace.recording.steps import Step
from tf1_queues.trace.wording import count, duration

_MOMENTS = 4000
_MUCH, _LITTLE = 0.15, 0.05
_LONG_SECONDS = 0.5
_PORT = "Move to tf.data with `tf1-migrate run`, which decodes a batch at a time where it can."


@dataclass
class Verdict:
    stage: str | None  # read, decode, feeder or consumer; None if no one stage is to blame.
    headline: str
    evidence: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    card: str = ""
    place: str = ""
    code: str = ""
    waiting: float | None = None  # The share of its time that the program waited for input.

    def at(self, place: Place) -> Verdict:
        self.place, self.code = where(place), source_line(place)
        return self


def judge(flow: Flow) -> Verdict:
    if verdict := _without_pace(flow):
        return verdict
    batches, queue = flow.batches, flow.last
    # The first batch pays for start-up, so the pace is read from the rest.
    start = batches[0].end if len(batches) > 1 else batches[0].start
    times = np.linspace(start, batches[-1].end, _MOMENTS)
    if queue in flow.sources:
        return _without_batcher(flow, times)
    waiting = float(np.mean(_in_call(flow, times) & _at_floor(flow, queue, times)))
    full = float(np.mean(flow.run.size_at(queue, times) >= queue.capacity)) * (queue.capacity > 0)
    early = np.linspace(batches[0].start, batches[0].end, _MOMENTS)
    warm_up = float(np.mean(_at_floor(flow, queue, early))) * (early[-1] - early[0])
    slow_start = warm_up > max(_LONG_SECONDS, times[-1] - times[0]) and full < _MUCH

    if waiting >= _MUCH and waiting >= full:
        verdict = _blame_input(flow, times)
    elif slow_start:
        verdict = _blame_input(flow, early)
    elif waiting < _LITTLE or full > waiting:
        verdict = _blame_consumer(flow)
    else:
        verdict = Verdict(None, "Input and program run at about the same pace")
        verdict.advice = ["Speeding up only one of them will gain little."]
    name = title_of(flow, queue).lower()
    verdict.waiting = waiting
    verdict.evidence.insert(
        0,
        f"After the first batch, the program waited for input {waiting:.0%} of the time, "
        f"and the {name} was full {full:.0%} of the time.",
    )
    if warm_up > _LONG_SECONDS:
        verdict.evidence.append(f"It also waited {duration(warm_up)} for the first batch.")
        if slow_start and queue.min_after_dequeue:
            verdict.advice.append("A lower `min_after_dequeue` starts sooner, but mixes less.")
    if min(waiting, full) >= _LITTLE * 2:
        verdict.advice.insert(
            0,
            f"Raise `capacity` above {queue.capacity:,}: input and program wait for each other in turn.",
        )
    return verdict


def _without_pace(flow: Flow) -> Verdict | None:
    run = flow.run
    if not flow.calls:
        if not flow.is_fully_seen:
            reason = "The program chooses its queue at run time, so its batches cannot be seen."
            return Verdict(None, "This pipeline's pace is unknown", [reason])
        return Verdict(None, "The program took nothing from this pipeline")
    call = flow.calls[-1]
    if not flow.fills and not flow.batches:
        reason = "The program asked for a batch, but no thread ever put anything into the queues."
        has_runners = any(queue.runners for queue in flow.queues)
        fix = "Call `tf.train.start_queue_runners(sess, coord)` before the first batch."
        verdict = Verdict(None, "Nothing filled the queues", [reason], [fix] if has_runners else [])
        return verdict.at(call.plan.place)
    if flow.batches:
        return None
    sizes = run.sizes(flow.last)
    most = f"The {title_of(flow, flow.last).lower()} held at most {int(sizes[:, 1].max()):,}"
    floor = flow.last.min_after_dequeue
    most += f", and gives nothing out until it has more than {floor:,}." if floor else "."
    waited = f"The program waited {duration((call.end or run.end) - call.start)}."
    return Verdict(None, "No batch came out", [waited, most]).at(call.plan.place)


def _in_call(flow: Flow, times: np.ndarray) -> np.ndarray:
    starts = np.sort([batch.start for batch in flow.batches])
    ends = np.array([batch.end for batch in flow.batches])
    return np.asarray(np.searchsorted(starts, times, "right") > np.searchsorted(ends, times))


def _at_floor(flow: Flow, queue: Queue, times: np.ndarray) -> np.ndarray:
    closing = flow.run.closing(queue)
    is_open = times < (closing[0] if closing else np.inf)
    return np.asarray(is_open & (flow.run.size_at(queue, times) <= queue.min_after_dequeue))


def _blame_consumer(flow: Flow) -> Verdict:
    batches = flow.batches
    pace = (batches[-1].end - batches[0].end) / max(1, len(batches) - 1)
    verdict = Verdict(
        "consumer", "The input keeps up: the consumer is the bottleneck", card="program"
    )
    if pace:
        verdict.evidence.append(f"The program takes a batch every {duration(pace)}.")
    verdict.advice.append(
        "More threads or a larger queue will not help. To go faster, speed up the training step "
        "or the code between steps."
    )
    return verdict.at(flow.calls[0].plan.place)


def _blame_input(flow: Flow, times: np.ndarray) -> Verdict:
    """Go upstream for as long as the queues are starved too."""
    queue, passed = flow.last, {flow.last}
    while starved := [
        each
        for each in flow.run.feeding(queue)
        if each in flow.buffers and each not in passed and _at_floor(flow, each, times).mean() > 0.5
    ]:
        queue = starved[0]
        passed.add(queue)
    steps = flow.run.fill_steps(queue)
    if is_fed_by_python(flow, queue) and steps:
        verdict = Verdict("feeder", "Input-starved: the Python feeder is the bottleneck")
        verdict.card = f"work {queue.name}"
        verdict.advice = ["Prepare examples faster, or feed several at once with `enqueue_many`."]
        return verdict.at(steps[0].plan.place)

    verdict, slowest = _slowest_work(flow, steps)
    verdict.card = f"{'read' if verdict.stage == 'read' else 'work'} {queue.name}"
    more_threads = f"Raise `num_threads`, now {flow.run.threads(queue)}"
    if slowest is not None and slowest.type in READ_OPS:
        verdict.advice = [
            "Read several files at once with `shuffle_batch_join` or `batch_join`, or use faster "
            "storage. Threads that share one reader take turns at it."
        ]
    elif slowest is not None and slowest.type in PYTHON_OPS:
        verdict.advice = [
            f"{more_threads}, if the Python function mostly waits or calls native code.",
            "Pure Python runs on one core at a time: rewrite it with TensorFlow ops, or do its "
            "work once and store the result.",
        ]
    else:
        verdict.advice = [f"{more_threads}, if there are cores to spare.", _PORT]
    return verdict if verdict.place else verdict.at(queue.place)


def _without_batcher(flow: Flow, times: np.ndarray) -> Verdict:
    busy = float(np.mean(_in_call(flow, times)))
    verdict, slowest = _slowest_work(flow, flow.calls)
    is_model = slowest is not None and _uses_variables(slowest)
    if busy < 0.5 or is_model:
        verdict = _blame_consumer(flow)
    else:
        verdict.card = (
            "read " if verdict.stage == "read" and slowest.type in READ_OPS else "program"
        )  # type: ignore[union-attr]
        verdict.advice = [
            "Add `tf.train.batch`, so that threads read ahead while the program works."
        ]
    verdict.evidence.insert(
        0,
        "There is no example queue, so each record is read and decoded inside the program's own "
        f"call. Those calls took {busy:.0%} of its time.",
    )
    return verdict


def _uses_variables(op: tf.Operation) -> bool:
    return any("Variable" in each.type or "VarHandle" in each.type for each in ancestors([op]))


def _slowest_work(flow: Flow, steps: list[Step]) -> tuple[Verdict, tf.Operation | None]:
    micros: dict[str, list[int]] = defaultdict(list)
    for plan in {step.plan for step in steps}:
        for name, measured in list(plan.op_micros.items()):
            micros[name] += measured
    ops = {op.name: op for op in flow.run.log.graph.get_operations()}
    costs = {
        ops[name]: median(measured) / 1e6
        for name, measured in micros.items()
        # The time of a queue op is time spent waiting.
        if name in ops and "Queue" not in ops[name].type
    }
    reading = {op: cost for op, cost in costs.items() if op.type in READ_OPS | {"ReadFile"}}
    decoding = {op: cost for op, cost in costs.items() if op not in reading}
    read, decode = sum(reading.values()), sum(decoding.values())
    stage, blamed = ("read", reading) if read > decode else ("decode", decoding)
    doing = "reading" if stage == "read" else "decoding"
    verdict = Verdict(stage, f"Input-starved: {doing} is the bottleneck")
    if not blamed:
        return verdict, None
    slowest = max(blamed, key=blamed.__getitem__)
    spent = f"{duration(read)} reading and " if reading else ""
    verdict.evidence.append(
        f"One step of a thread spends {spent}{duration(decode)} decoding. The slowest op is "
        f"{op_name(slowest)}, at {duration(blamed[slowest])} "
        f"(median of {count(len(micros[slowest.name]), 'timed step')})."
    )
    return verdict.at(place_of(slowest)), slowest
