"""Inputs that belong in pairs but come from producers that do not stay in step."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import tensorflow as tf

from tf1_queues.diagnosis.activity import Activity
from tf1_queues.diagnosis.producers import Producer, producer_of
from tf1_queues.diagnosis.reading import has_many_records_a_file
from tf1_queues.diagnosis.served import is_served, subgraph
from tf1_queues.findings import Finding
from tf1_queues.topology import READ_OPS, Queue, Topology, kind_of, reader_of

_ONE_PRODUCER = "Put both lists in one tf.train.slice_input_producer([a, b]) and use tf.read_file"


@dataclass(frozen=True)
class _Stream:
    """The way from a producer to one tap, through `batchers`."""

    producer: Producer
    columns: list[np.ndarray]
    batchers: list[Queue]
    reads_records: bool

    @property
    def length(self) -> int:
        return len(self.columns[0])

    @property
    def is_shuffled(self) -> bool:
        return self.producer.shuffle is not None and self.length > 1


def check(session: Any, activity: Activity, taps: list[tf.Operation]) -> Iterator[Finding]:
    """Warn about the streams that meet in a call with these taps, or in a runner behind it."""
    topology = activity.topology
    threaded = not any(map(is_served, taps))
    for first, second in _pairs(session, topology, taps):
        if (not first.batchers and not second.batchers) or _look_paired(first, second):
            threads = max(map(_threads, (*first.batchers, *second.batchers)), default=1)
            yield from _judge(first, second, threads if threaded else 1)
    for queue in topology.queues_behind(taps):
        steps = [step for runner in queue.runners for step in runner.steps]
        taps_of = {step: list(subgraph([step]).draws) for step in steps}
        for own in taps_of.values():
            sources = set(map(topology.queue_of, own))
            threads = sum(sources <= set(map(topology.queue_of, taps_of[each])) for each in steps)
            for first, second in _pairs(session, topology, own):
                yield from _judge(first, second, threads if threaded else 1)


def _pairs(
    session: Any, topology: Topology, taps: list[tf.Operation]
) -> Iterator[tuple[_Stream, _Stream]]:
    if len(taps) < 2:
        return
    streams = [stream for tap in taps if (stream := _stream_of(session, topology, tap))]
    for first, second in combinations(streams, 2):
        # Two draws from the same list, as for mixup or a siamese net, are meant to differ.
        same_data = np.array_equal(first.columns[0], second.columns[0])
        if first.length == second.length and not same_data:
            yield first, second


def _stream_of(session: Any, topology: Topology, tap: tf.Operation) -> _Stream | None:
    queues = topology.queues_behind([tap])
    producers = [producer for queue in queues if (producer := producer_of(queue))]
    if len(producers) != 1:
        return None
    (producer,) = producers
    columns = [each for each in producer.columns(session) if each.ndim]
    reads = [each for each in producer.queue.taps if each.type in READ_OPS]
    reads_records = any(has_many_records_a_file(reader_of(each)) for each in reads)
    batchers = [queue for queue in queues if queue is not producer.queue]
    return _Stream(producer, columns, batchers, reads_records) if columns else None


def _look_paired(first: _Stream, second: _Stream) -> bool:
    """Separate batchers often serve unrelated sets, such as training and validation data."""
    if len(first.columns) > 1 or len(second.columns) > 1:
        return False
    (a,), (b,) = first.columns, second.columns
    names = a.dtype.kind in "OS" and b.dtype.kind in "OS"
    if not names:
        return (a.dtype.kind, a.shape) != (b.dtype.kind, b.shape)
    if first.reads_records or second.reads_records:
        return False
    paths = [[os.fsdecode(name) for name in column.ravel()] for column in (a, b)]
    splits = [set(re.findall(r"train|val|test", each[0].lower())) for each in paths]
    numbers = [[_identity(path) for path in each] for each in paths]
    return splits[0] == splits[1] and numbers[0] == numbers[1]


def _identity(path: str) -> object:
    stem = os.path.splitext(os.path.basename(path))[0]
    return re.findall(r"\d+", stem) or stem


def _threads(queue: Queue) -> int:
    return sum(len(runner.steps) for runner in queue.runners)


def _judge(first: _Stream, second: _Stream, threads: int) -> Iterator[Finding]:
    places = f"{first.producer.queue.place} and {second.producer.queue.place}"
    shuffled = [each for each in (first, second) if each.is_shuffled]
    same_order = len(shuffled) == 2 and first.producer.seed == second.producer.seed is not None
    batchers = (*first.batchers, *second.batchers)
    mixers = [each for each in batchers if kind_of(each.op) == "RandomShuffleQueue"]
    if (shuffled and not same_order) or mixers:
        culprit = mixers[-1] if mixers else shuffled[-1].producer.queue
        yield Finding(
            "warning",
            "independent-shuffles",
            f"the inputs from the producers at {places} are used together but shuffled "
            "independently. If they are pairs, such as images and labels, they no longer match.",
            f"{_ONE_PRODUCER}, or give both shuffle=False (or the same seed), and batch them "
            "together on one thread.",
            *culprit.place,
        )
    elif threads > 1:
        yield Finding(
            "warning",
            "pairs-on-threads",
            f"the producers at {places} are read in lock step on {threads} threads. The threads "
            "take from each in their own order, so pairs get mismatched.",
            f"{_ONE_PRODUCER}, or use num_threads=1.",
            *second.producer.queue.place,
        )
