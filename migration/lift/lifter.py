"""Turns the queues behind a tap into stages."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np
import tensorflow as tf

from migration.datasets.batchers import Filtered
from migration.lift.buckets import bucket_stage, is_top_of_buckets
from migration.lift.enqueues import Enqueue, read_enqueue
from migration.lift.fragment import CaptureTensor, Fragment, flat
from migration.lift.outlets import Outlet, carriers, outlet_of, reader_op
from migration.lift.producers import as_producer
from migration.lift.queue_checks import check_queue, closes
from migration.lift.refusal import refusal
from migration.lift.sharing import parties_of
from migration.lift.steps import Step, check_nothing_else_happens, counted_range, read_step
from tf1_queues.graph.ops import ENQUEUE_OPS, seeds_of
from tf1_queues.graph.topology import Queue, Runner, Topology, ancestors
from tf1_queues.stages import (
    Batcher,
    Element,
    Function,
    Join,
    Producer,
    Read,
    Stage,
    Transform,
    Zip,
    is_endless,
)

# Given a queue, an outlet and a way to lift it, returns one consumer's part of that stream.
Share = Callable[[Queue, Outlet, Callable[[], Stage]], Stage]


class Lifter:
    """Builds the stages that deliver what a graph's queues deliver.

    A queue with one component holds bare tensors; any other holds flat tuples.
    """

    def __init__(self, topology: Topology, capture: CaptureTensor, share: Share) -> None:
        self.topology = topology
        self._capture, self._share = capture, share
        self._contents: dict[Queue, Stage | None] = {}
        self._copies: Counter[tf.Operation] = Counter()

    def contents(self, queue: Queue) -> Stage:
        """The elements of `queue`, as a plain dequeue would give them."""
        if queue not in self._contents:
            self._contents[queue] = None
            try:
                self._contents[queue] = self._lift_queue(queue)
            except BaseException:
                del self._contents[queue]
                raise
        if (stage := self._contents[queue]) is None:
            raise refusal(queue.op, "its queue is filled from its own contents")
        return stage

    def stream(
        self,
        taps: Sequence[tf.Operation],
        outlet: Outlet,
        keys: bool = True,
        numbered: bool = False,
    ) -> Stage:
        """What `taps`, which all have `outlet`, deliver between them."""
        queue = outlet.queue
        readers = len({reader_op(tap) for tap in taps})
        parties = parties_of(queue, self.topology)
        if len(parties) < 2 or not any(taps[0] in party for party in parties):
            return _through(outlet, self.contents(queue), keys, readers, numbered)

        rivals = [tap for party in parties for tap in party]
        ways = {(outlet_of(tap, self.topology), reader_op(tap)) for tap in rivals}
        if len(ways) == 1:
            part = self._share(queue, outlet, lambda: _through(outlet, self.contents(queue)))
            return Transform(part, lambda pair: pair[1]) if outlet.reader and not keys else part
        owners = Counter(op for party in parties for op in {reader_op(tap) for tap in party} if op)
        if any(count > 1 for count in owners.values()):
            raise refusal(queue.op, "its readers are shared unevenly between several consumers")
        part = self._share(queue, Outlet(queue), lambda: self.contents(queue))
        return _through(outlet, part, keys, readers, numbered)

    def transform(self, threads: Sequence[Step]) -> Transform:
        """The stage for runner `steps` that take from the same outlets; a step may repeat."""
        steps = list({step.op: step for step in threads}.values())
        first = steps[0]
        outlets = list(dict.fromkeys(first.outlets))
        if len({outlet.queue for outlet in outlets}) < len(outlets):
            raise refusal(first.op, "one step takes from the same queue in two different ways")
        if any(step.counters != first.counters for step in steps):
            raise refusal(first.op, "its threads count their epochs separately")
        taps = {o: [t for step in steps for t in _taps_on(step, o)] for o in outlets}
        used = frozenset().union(*(step.used for step in steps))
        keys = {o: any(tap.outputs[0].name in used for tap in taps[o]) for o in outlets}

        fragments = [self._fragment(step, outlets, keys) for step in steps]
        alike = all(each.signature() == fragments[0].signature() for each in fragments[1:])
        # Threads with a reader each take whole files; any others take turns by the element.
        by_file = (
            not alike
            and len(first.taps) == 1
            and not first.counters
            and len({reader_op(step.taps[0]) for step in steps}) > 1
        )
        sources = [self._source(first, o, taps[o], keys[o], by_file) for o in outlets]
        sources += [_count(counter) for counter in first.counters]
        if not sources:
            sources = [Producer(np.zeros(1, np.int32), None)]
        source = sources[0] if len(sources) == 1 else Zip(tuple(sources))
        if alike:
            # Ending early needs a serial map, so Python that only decodes on threads is spared it.
            may_end = fragments[0].runs_python and (len(threads) == 1 or not first.taps)
            return Transform(source, fragments[0].prepare(), len(threads), may_end)
        if not by_file:
            source = Zip((Producer(np.arange(len(steps)), None, counts_turns=True), source))
        return Transform(source, _in_turn([each.prepare() for each in fragments]), len(threads))

    def _source(
        self, step: Step, outlet: Outlet, taps: list[tf.Operation], keys: bool, numbered: bool
    ) -> Stage:
        stream = self.stream(taps, outlet, keys, numbered)
        together = _taps_on(step, outlet)
        if len(together) == 1:
            return stream
        same_shape = all(tensor.shape.is_fully_defined() for tensor in carriers(together[0]))
        if not same_shape or len({reader_op(tap) for tap in together}) > 1:
            raise refusal(together[1], "one step takes twice from a queue, in no defined order")

        def split(stack: Element) -> Element:
            rows = range(len(together))
            return tuple(tensor[row] for row in rows for tensor in flat(stack))

        return Transform(Batcher(stream, len(together), len(together)), split)

    def _fragment(self, step: Step, outlets: list[Outlet], keys: dict[Outlet, bool]) -> Fragment:
        inputs = [t for o in outlets for tap in _taps_on(step, o) for t in carriers(tap, keys[o])]
        inputs += [counter.outputs[0] for counter in step.counters]
        cut = {*step.taps, *(tensor.op for tensor in inputs)}
        return Fragment(
            inputs,
            cut,
            step.outputs,
            after=step.after,
            shapes=step.shapes,
            capture=self._capture,
            copies=self._copies,
        )

    def _lift_queue(self, queue: Queue) -> Stage:
        check_queue(queue)
        if is_top_of_buckets(queue, self.topology):
            return bucket_stage(queue, self.topology, self._sorted_examples)
        runs = queue.steps
        enqueues = {run: _only_enqueue(run) for run in runs}
        for runner in queue.runners:
            if not closes(queue, runner):
                raise refusal(queue.op, "its runner does not close the queue when the data ends")

        source = as_producer(queue, enqueues[runs[0]], self._capture) if len(runs) == 1 else None
        if source is not None and enqueues[runs[0]].op is runs[0]:
            parts = [Batcher(source, None, queue.capacity)]
        else:
            steps = {run: self._step(queue, run, enqueues[run]) for run in enqueues}
            groups: dict[Hashable, list[tf.Operation]] = {}
            for run in runs:
                step, enqueue = steps[run], enqueues[run]
                kind = (enqueue.many, bool(enqueue.conditions), enqueue.keep_rows is None)
                groups.setdefault((step.outlets, step.counters, kind), []).append(run)
            parts = [
                _filled(queue, self.transform([steps[run] for run in group]), enqueues[group[0]])
                for group in groups.values()
            ]
        if len(queue.runners) > 1 and not all(map(is_endless, parts)):
            raise refusal(queue.op, "the first of its runners to finish cuts the others short")
        stage = parts[0] if len(parts) == 1 else Batcher(Join(tuple(parts)), None, queue.capacity)
        if queue.kind != "RandomShuffleQueue":
            passes_through = not (stage.keep or stage.enqueue_many)
            return stage.source if passes_through else stage
        seeds = seeds_of(queue.op)
        seed = hash(seeds) % 2**31 if any(seeds) else None
        return replace(stage, shuffle=True, min_after_dequeue=queue.min_after_dequeue, seed=seed)

    def _step(
        self, queue: Queue, run: tf.Operation, enqueue: Enqueue, number: tf.Tensor | None = None
    ) -> Step:
        example: Element = enqueue.components
        shapes = _shapes(queue, enqueue, number)
        if len(example) == 1:
            example = example[0]
        if number is not None:
            example = (number, example)
        if enqueue.conditions:
            shapes = (None,) * len(shapes)  # `Filtered` checks those that are kept.
        if (keep := _keep_input(enqueue)) is not None:
            example, shapes = (keep, example), (keep.shape, *shapes)
        step = read_step(run, example, self.topology, shapes, enqueue.after)
        check_nothing_else_happens(run, step)
        return step

    def _sorted_examples(
        self, queue: Queue, runner: Runner, enqueue: Enqueue, number: tf.Tensor
    ) -> Stage:
        step = self._step(queue, runner.steps[0], enqueue, number)
        return _filled(queue, self.transform([step] * len(runner.steps)), enqueue, number)


def _through(
    outlet: Outlet, contents: Stage, keys: bool = True, readers: int = 1, numbered: bool = False
) -> Stage:
    if outlet.reader is not None:
        return Read(contents, outlet.reader, keys, readers, outlet.count, numbered)
    if outlet.count is None:
        return contents
    is_this_queue = isinstance(contents, Batcher) and contents.batch_size is None
    queue = contents if is_this_queue else Batcher(contents, None, outlet.queue.capacity)
    assert isinstance(queue, Batcher)
    return replace(
        queue,
        batch_size=outlet.count,
        allow_smaller_final_batch=outlet.up_to,
        dynamic_pad=outlet.queue.kind == "PaddingFIFOQueue",
    )


def _filled(
    queue: Queue, source: Stage, enqueue: Enqueue, number: tf.Tensor | None = None
) -> Batcher:
    if enqueue.conditions:
        shapes = _shapes(queue, enqueue, number)
        return Filtered(
            source, None, queue.capacity, enqueue_many=enqueue.many, keep=True, shapes=shapes
        )
    keep = enqueue.keep_rows is not None
    return Batcher(source, None, queue.capacity, enqueue_many=enqueue.many, keep=keep)


def _only_enqueue(run: tf.Operation) -> Enqueue:
    found = [op for op in ancestors([run]) if op.type in ENQUEUE_OPS]
    if len(found) != 1:
        raise refusal(run, f"one step of its runner makes {len(found)} enqueues")
    return read_enqueue(found[0])


def _keep_input(enqueue: Enqueue) -> tf.Tensor | None:
    if not enqueue.conditions:
        return enqueue.keep_rows
    (keep, wanted), *nested = enqueue.conditions
    if nested or enqueue.keep_rows is not None:
        raise refusal(enqueue.op, "its enqueue lies behind several conditions")
    with keep.graph.as_default():
        return tf.reshape(keep if wanted else tf.logical_not(keep), [])


def _shapes(
    queue: Queue, enqueue: Enqueue, number: tf.Tensor | None
) -> tuple[tf.TensorShape | None, ...]:
    """The shape that the queue demands of each flat tensor, after that of a bucket's `number`."""
    declared = queue.op.get_attr("shapes") or [None] * len(enqueue.components)
    rows = tf.TensorShape([None] if enqueue.many else [])
    shapes: list[tf.TensorShape | None] = [] if number is None else [tf.TensorShape([])]
    for component, shape in zip(enqueue.components, declared, strict=True):
        if isinstance(component, tf.SparseTensor):
            shapes += [None] * 3
        else:
            shapes.append(None if shape is None else rows.concatenate(shape))
    return tuple(shapes)


def _taps_on(step: Step, outlet: Outlet) -> list[tf.Operation]:
    return [tap for tap, its in zip(step.taps, step.outlets, strict=True) if its == outlet]


def _count(counter: tf.Operation) -> Stage:
    return Producer(np.array(counted_range(counter), counter.outputs[0].dtype.as_numpy_dtype), 1)


def _in_turn(fragments: list[Fragment]) -> Function:
    def apply(numbered: Element) -> Element:
        number, element = numbered
        branches = [lambda fragment=fragment: fragment(element) for fragment in fragments]
        return tf.switch_case(tf.cast(number % len(fragments), tf.int32), branches)

    return apply
