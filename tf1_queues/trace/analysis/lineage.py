"""Follows examples through a session's queues, by matching what came out to what went in."""

import os
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import tensorflow as tf

from tf1_queues.graph.ops import ENQUEUE_OPS, READ_OPS, kind_of
from tf1_queues.graph.topology import ancestors, consumers_of, resource_of
from tf1_queues.trace.recording.effects import Put, Take, is_producer_queue
from tf1_queues.trace.recording.steps import Rows, Step
from tf1_queues.wording import printable

_POSITION_UNITS = {
    "TFRecordReader": "byte",
    "TextLineReader": "line",
    "FixedLengthRecordReader": "record",
}


class Example(NamedTuple):
    """What is known of one example. None means that it could not be observed."""

    file: str | None = None
    unit: str = ""  # What `position` counts: byte, line, record or row.
    position: int | None = None
    epoch: int | None = None
    entered: float | None = None
    doubt: str | None = None  # Why something is missing.


# What a queue holds: one example, or several if it holds whole batches.
Element = list[Example]
UNSEEN = Example(doubt="unseen")


class Lineage:
    def __init__(self, steps: list[Step]) -> None:
        self.puts: dict[tf.Operation, list[tuple[Step, Put, Rows]]] = defaultdict(list)
        self.takes: dict[tf.Operation, list[tuple[Step, Take, Rows]]] = defaultdict(list)
        for step in (each for each in steps if each.succeeded):
            for put, rows in zip(step.effects.puts, step.given, strict=True):
                self.puts[put.queue].append((step, put, rows))
            for take, rows in zip(step.effects.takes, step.taken, strict=True):
                self.takes[take.queue].append((step, take, rows))
        self._taken: dict[tuple[Step, Take], list[Element]] = {}
        self._passes: Counter[Put] = Counter()
        self._left: dict[tf.Operation, list[Element]] = {}
        self._holds_file_names: dict[tf.Operation, bool] = {}

    def taken(self, step: Step, take: Take) -> list[Element]:
        self._trace_queue(take.queue)
        return self._taken.get((step, take), [])

    def left_in(self, queue: tf.Operation) -> list[Element]:
        """What went into the queue and reached nobody."""
        self._trace_queue(queue)
        return self._left[queue]

    def listed(self, producer: tf.Operation) -> list[Any]:
        """The file names or row numbers that a producer enqueues in one epoch."""
        puts = [(put, rows or []) for _, put, rows in self.puts[producer]]
        if puts and puts[0][0].many:
            return list(puts[0][1])
        return list(dict.fromkeys(name for _, rows in puts for name in rows))

    def holds_file_names(self, producer: tf.Operation) -> bool:
        """Whether the strings of a producer are known to name files. Others are records."""
        if producer not in self._holds_file_names:
            self._holds_file_names[producer] = any(
                _opens_file(take) or key == file
                for _, take, rows in self.takes[producer]
                for key, file in (rows or ())[:1]
            ) or all(map(os.path.isfile, self.strings_of(producer) or [b""]))
        return self._holds_file_names[producer]

    def strings_of(self, producer: tf.Operation) -> list[bytes]:
        """A string producer's list: as the program gave it, if the graph holds that."""
        enqueues = [op for op in consumers_of(producer.outputs[0]) if op.type in ENQUEUE_OPS]
        constants = (op.outputs[0] for op in ancestors(enqueues) if op.type == "Const")
        lists = [each for each in constants if each.dtype == tf.string and each.shape.rank == 1]
        listed = [each for each in self.listed(producer) if isinstance(each, bytes)]
        given = list(tf.get_static_value(lists[0])) if len(lists) == 1 else []
        return given if set(given) >= set(listed) else listed

    def _trace_queue(self, queue: tf.Operation) -> None:
        if queue not in self._left:
            self._left[queue] = []  # This also ends the search in a queue that feeds itself.
            follow = self._identify_by_key if is_producer_queue(queue) else self._match_by_digest
            follow(queue)

    def _identify_by_key(self, producer: tf.Operation) -> None:
        copies = Counter(self.listed(producer))
        seen: Counter[Any] = Counter()
        row_of = {text: row for row, text in enumerate(self.strings_of(producer))}
        for step, take, rows in self.takes[producer]:
            reads = take.op.type in READ_OPS
            unit = _POSITION_UNITS.get(kind_of(resource_of(take.op.inputs[0])), "") if reads else ""
            found = self._taken[step, take] = []
            for key, file in rows or ():
                name, _, number = key.rpartition(b":") if unit else (key, b"", b"")
                epoch = seen[key] // max(1, copies[name]) + 1
                seen[key] += 1
                if unit and number.isdigit():
                    position = int(number) + (unit == "record")  # Its key counts from 0.
                    found.append([Example(printable(name), unit, position, epoch)])
                elif file or isinstance(key, bytes) and self.holds_file_names(producer):
                    found.append([Example(printable(file or key), "", 0, epoch)])
                elif isinstance(key, bytes):
                    found.append([Example(None, "row", row_of.get(key), epoch)])
                else:
                    found.append([Example(None, "row", key, epoch)])

    def _match_by_digest(self, queue: tf.Operation) -> None:
        puts = self.puts[queue]
        in_order = "FIFO" in queue.type and len({step.thread for step, _, _ in puts}) == 1
        coming = deque(
            (step.start, digest, element)
            for step, put, rows in puts
            for digest, element in zip(
                rows or (), self._enqueued(step, put, rows or []), strict=True
            )
        )
        inside: dict[int, _EqualElements] = defaultdict(_EqualElements)

        def admit(until: float) -> None:
            while coming and coming[0][0] <= until:
                _, digest, element = coming.popleft()
                inside[digest].add(element, in_order)

        for step, take, rows in sorted(self.takes[queue], key=lambda each: each[0].end or 0):
            admit(step.end or 0)
            self._taken[step, take] = [inside[digest].remove() for digest in rows or ()]
        admit(float("inf"))
        self._left[queue] = [
            twins.remove() for twins in inside.values() for _ in range(len(twins.elements))
        ]

    def _enqueued(self, step: Step, put: Put, rows: list[Any]) -> list[Element]:
        """The elements of one enqueue, named after what the same call took."""
        parts = self.taken(step, put.made_from) if put.made_from else []
        examples = [example for part in parts for example in part]
        if put.is_constant and put.many:
            self._passes[put] += 1
            made = [[Example(None, "row", row, self._passes[put])] for row in range(len(rows))]
        elif not examples:
            made = [[Example(doubt="unseen" if put.made_from else "no-origin")]] * len(rows)
        elif not put.many or len(examples) == 1:
            made = [examples] * len(rows)
        elif len(examples) == len(rows) and put.keeps_order:
            made = [[example] for example in examples]
        else:
            made = [[_in_common(examples, "regrouped")]] * len(rows)
        return [
            [each._replace(entered=step.end) if each.entered is None else each for each in element]
            for element in made
        ]


@dataclass(slots=True)
class _EqualElements:
    """Elements with equal contents in one queue. Until all have left, none can be told apart."""

    elements: deque[Element] = field(default_factory=deque)
    shared: Example | None = None

    def add(self, element: Element, in_order: bool) -> None:
        if not self.elements:
            self.shared = None
        elif not in_order:
            self.shared = _in_common([self.shared or self.elements[0][0], element[0]], "twins")
        self.elements.append(element)

    def remove(self) -> Element:
        if not self.elements:
            return [UNSEEN]
        element, shared = self.elements.popleft(), self.shared
        if shared is None:
            return element
        if shared.position is not None:  # The same record, from two epochs.
            return [each._replace(doubt=each.doubt or "epoch") for each in element]
        return [shared._replace(entered=each.entered) for each in element]


def _opens_file(take: Take) -> bool:
    return take.op.type in READ_OPS and kind_of(resource_of(take.op.inputs[0])) != "IdentityReader"


def _in_common(examples: list[Example], doubt: str) -> Example:
    first = examples[0]
    same_file = all(each.file == first.file for each in examples)
    same_record = same_file and all(each.position == first.position for each in examples)
    return Example(
        first.file if same_file else None,
        first.unit,
        first.position if same_record else None,
        first.epoch if all(each.epoch == first.epoch for each in examples) else None,
        doubt=first.doubt or doubt,
    )
