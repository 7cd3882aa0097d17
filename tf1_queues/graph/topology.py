"""Reads a built graph: its queues and readers, which runner fills which queue, and from what."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from tf1_queues.graph.ops import (
    CLOSE_OPS,
    COND_OPS,
    ENQUEUE_OPS,
    QUEUE_OPS,
    READ_OPS,
    TAP_OPS,
    kind_of,
)
from tf1_queues.graph.places import Place, place_of
from tf1_queues.reachability import reachable
from tf1_queues.stages.readers import (
    FileNames,
    FixedLengthRecords,
    Reader,
    TextLines,
    TFRecords,
    WholeFiles,
)

_TRIES = 100
_HANDLE_CARRIERS = {"Identity", "RefIdentity", "Switch", "RefSwitch", "Enter", "RefEnter"}


@dataclass(eq=False)
class Queue:
    """A queue op with every op that uses it, and the runners that put elements into it."""

    op: tf.Operation
    enqueues: list[tf.Operation] = field(default_factory=list)
    taps: list[tf.Operation] = field(default_factory=list)
    closes: list[tf.Operation] = field(default_factory=list)
    other_uses: list[tf.Operation] = field(default_factory=list)
    runners: list[Runner] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.op.name)

    @property
    def kind(self) -> str:
        """FIFOQueue, RandomShuffleQueue, PaddingFIFOQueue or PriorityQueue."""
        return kind_of(self.op)

    @property
    def capacity(self) -> int:
        """The most elements that it holds. Negative means unbounded."""
        return int(self.op.get_attr("capacity"))

    @property
    def min_after_dequeue(self) -> int:
        shuffles = self.kind == "RandomShuffleQueue"
        return int(self.op.get_attr("min_after_dequeue")) if shuffles else 0

    @property
    def steps(self) -> list[tf.Operation]:
        """The op that each thread of its runners runs."""
        return [step for runner in self.runners for step in runner.steps]

    @property
    def is_of_batcher(self) -> bool:
        """Whether `batch` or one of its kin made it. Each charts how full its queue is."""
        summaries = self.op.graph.get_collection("summaries", self.name.rpartition("/")[0] + "/")
        return "/" in self.name and any(charts_fullness(each.op) for each in summaries)

    @property
    def has_feeding_runner(self) -> bool:
        """Whether a runner feeds it from Python, as for numpy_input_fn and pandas_input_fn."""
        return any(any(getattr(each.queue_runner, "_feed_fns", ())) for each in self.runners)

    @property
    def place(self) -> Place:
        return place_of(self.op)


@dataclass(eq=False)
class Runner:
    """A QueueRunner. Each of its threads runs one of `steps` again and again."""

    queue_runner: Any
    steps: list[tf.Operation]
    fills: list[Queue]
    taps: list[tf.Operation]


class Topology:
    """A snapshot of `graph`. Pass `queue_runners` to add those that no collection holds."""

    def __init__(self, graph: tf.Graph, queue_runners: Iterable[Any] = ()) -> None:
        self.graph = graph
        self.queues = {op: queue_at(op) for op in graph.get_operations() if op.type in QUEUE_OPS}
        registered = graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS)
        self.runners = [self._runner(each) for each in dict.fromkeys([*registered, *queue_runners])]

    def queue_of(self, op: tf.Operation) -> Queue | None:
        """The queue that an enqueue, tap, close or size op uses, if the graph fixes it."""
        return self.queues.get(queue_op(op))

    def queues_behind(self, taps: Iterable[tf.Operation]) -> list[Queue]:
        """Every queue whose elements can reach `taps`, nearest first."""

        def feeders(queue: Queue) -> Iterable[Queue]:
            taps = (tap for runner in queue.runners for tap in runner.taps)
            return filter(None, map(self.queue_of, taps))

        return reachable(filter(None, map(self.queue_of, taps)), feeders)

    def _runner(self, queue_runner: Any) -> Runner:
        steps = [getattr(step, "op", step) for step in queue_runner.enqueue_ops]
        needed = ancestors(steps)
        fills = [queue for queue in self.queues.values() if _is_filled_by(queue, needed)]
        runner = Runner(queue_runner, steps, fills, [op for op in needed if op.type in TAP_OPS])
        for queue in fills:
            queue.runners.append(runner)
        return runner


def queue_op(op: tf.Operation) -> tf.Operation | None:
    """The queue that `op` uses, unless it is chosen at run time."""
    queue = resource_of(op.inputs[1 if op.type in READ_OPS else 0])
    return queue if queue.type in QUEUE_OPS else None


def takes_many(tap: tf.Operation) -> bool:
    return kind_of(tap) not in ("QueueDequeue", "ReaderRead")


def batch_size_of(tap: tf.Operation) -> int | None:
    """How many elements a tap takes; None for single ones, or a number fed at run time."""
    size = tf.get_static_value(tap.inputs[-1]) if takes_many(tap) else None
    return None if size is None else int(size)


def ancestors(
    targets: Iterable[tf.Operation | tf.Tensor],
    *,
    fed: Collection[str] = (),
    stop_at: Callable[[tf.Operation], bool] = lambda op: False,
) -> list[tf.Operation]:
    """The ops that run when `targets` are fetched with the tensors named in `fed` fed.

    An op that meets `stop_at` is included without its own inputs. Ops come in the order built.
    """

    def parents(op: tf.Operation) -> list[tf.Operation]:
        return [] if stop_at(op) else needs(op, fed)

    starts = (getattr(each, "op", each) for each in targets if each.name not in fed)
    return sorted(reachable(starts, parents), key=lambda op: op._id)


def needs(op: tf.Operation, fed: Collection[str] = ()) -> list[tf.Operation]:
    """The ops that must run just before `op`, if the tensors named in `fed` are fed."""
    inputs = (tensor.op for tensor in op.inputs if not fed or tensor.name not in fed)
    return [*inputs, *op.control_inputs]


def resource_of(handle: tf.Tensor) -> tf.Operation:
    """The op that made a queue, reader, table or variable, behind any control flow."""
    while handle.op.type in _HANDLE_CARRIERS:
        handle = handle.op.inputs[0]
    return handle.op


def unswitched(tensor: tf.Tensor) -> tf.Tensor:
    """A tensor as it was before it entered the branches of tf.cond."""
    while tensor.op.type.endswith("Switch"):
        tensor = tensor.op.inputs[0]
    return tensor


def conditions_on(tensor: tf.Tensor) -> list[tuple[tf.Tensor, bool]]:
    """The predicates of the branches that it has entered, outermost first, with their values."""
    if not tensor.op.type.endswith("Switch"):
        return []
    outside, predicate = tensor.op.inputs
    return [*conditions_on(outside), (predicate, tensor.value_index == 1)]


def charts_fullness(op: tf.Operation) -> bool:
    """Whether it is the `fraction_full` summary that a producer or a batcher adds."""
    return bool(op.type == "ScalarSummary" and "fraction_" in op.name)


def consumers_of(tensor: tf.Tensor) -> list[tf.Operation]:
    """`tensor.consumers()`, which fails at the moment when another thread is adding a consumer."""
    for _ in range(_TRIES):
        with suppress(SystemError):
            return list(tensor.consumers())
        time.sleep(0.01)
    return list(tensor.consumers())


def uses_of(resource: tf.Operation) -> list[tf.Operation]:
    """The ops that use a queue, reader, table or variable, behind any control flow."""
    found, waiting = set(), [resource]
    while waiting:
        for output in waiting.pop().outputs:
            for consumer in consumers_of(output):
                carries = consumer.type in _HANDLE_CARRIERS and consumer.inputs[0] is output
                if carries:
                    waiting.append(consumer)
                else:
                    found.add(consumer)
    return sorted(found, key=lambda op: op._id)


def reader_of(read: tf.Operation) -> Reader | None:
    """How a read op divides files into records; None for a reader with no counterpart here."""
    op = resource_of(read.inputs[0])
    match kind_of(op):
        case "TFRecordReader":
            return TFRecords(op.get_attr("compression_type").decode())
        case "TextLineReader":
            return TextLines(op.get_attr("skip_header_lines"))
        case "WholeFileReader":
            return WholeFiles()
        case "IdentityReader":
            return FileNames()
        case "FixedLengthRecordReader" if op.type == kind_of(op) or not op.get_attr("encoding"):
            sizes = {
                name: op.get_attr(name) for name in ("header_bytes", "footer_bytes", "hop_bytes")
            }
            return FixedLengthRecords(op.get_attr("record_bytes"), **sizes)
    return None


def queue_at(op: tf.Operation) -> Queue:
    """The queue that `op` makes, with its uses but without its runners."""
    queue = Queue(op)
    for use in uses_of(op):
        if use.type in ENQUEUE_OPS:
            queue.enqueues.append(use)
        elif use.type in TAP_OPS:
            queue.taps.append(use)
        elif use.type in CLOSE_OPS:
            queue.closes.append(use)
        else:
            queue.other_uses.append(use)
    return queue


def _is_filled_by(queue: Queue, ops: Collection[tf.Operation]) -> bool:
    # Under TF2's control flow a conditional enqueue hides in the function of an If op.
    hidden = [use for use in queue.other_uses if use.type in COND_OPS]
    return any(enqueue in ops for enqueue in (*queue.enqueues, *hidden))
