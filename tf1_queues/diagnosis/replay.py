"""Runs a graph's own per-record ops again, on records read from the files and fed in."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf1_queues.diagnosis.positions import Position, next_row, reader_positions
from tf1_queues.diagnosis.probe import prepare
from tf1_queues.diagnosis.producers import PYTHON_OPS, Producer, as_paths, files_of, producer_of
from tf1_queues.diagnosis.reading import Origin, has_many_records_a_file, key_of, origin_of
from tf1_queues.diagnosis.served import subgraph
from tf1_queues.diagnosis.suspects import suspect_records, suspect_rows
from tf1_queues.readers import Reader
from tf1_queues.topology import READ_OPS, Topology, kind_of, reader_of

# A message that quotes a binary record cannot be decoded, and fails as the second of these.
OP_ERRORS = (tf.errors.OpError, UnicodeDecodeError)
_SIDE_EFFECTS = re.compile(
    r"Assign|Apply|Scatter(?!Nd$)|CountUpTo|Queue(Enqueue|Close)|Iterator|Print|Write(File|.*Summary)"
    r"|Save|LookupTable(Insert|Remove|Import)|Stage|Unstage|Barrier|Accumulator"
)


class CannotReplay(Exception):
    """The ops have side effects, their input cannot be had again, or time is up."""


class Row(NamedTuple):
    """One example: a value for each tensor to be fed, and where it came from."""

    values: list[Any]
    origins: tuple[Origin, ...]


class Replay:
    """One search. If `stopped`, the pipeline is dead and may be asked where it had got to."""

    def __init__(self, session: Any, topology: Topology, *, stopped: bool, seconds: float) -> None:
        self.session, self.topology, self._stopped = session, topology, stopped
        self._deadline = time.monotonic() + seconds
        self.positions: dict[tf.Operation, list[Position]] = {}

    def tick(self) -> None:
        if time.monotonic() > self._deadline:
            raise CannotReplay("time is up")

    def rows(self, tap: tf.Operation, components: list[int], in_order: bool) -> Iterator[Row]:
        """The single elements that `tap` can take, suspects first unless `in_order`."""
        queue = self.topology.queue_of(tap)
        if queue is None:
            raise CannotReplay("the queue is chosen at run time")
        if tap.type in READ_OPS:
            yield from self._records(tap, components, in_order)
        elif producer := producer_of(queue):
            yield from self._slices(tap, producer, len(components), in_order)
        else:
            for enqueue in queue.enqueues:
                yield from self._enqueued(enqueue, components, in_order)

    def files(self, read: tf.Operation) -> list[str]:
        """The files of a read op. Empty where Python feeds their names."""
        if paths := files_of(self.session, self.topology, read):
            return paths
        queue = self.topology.queue_of(read)
        try:
            enqueues = queue.enqueues if queue else []
            rows = [row for each in enqueues for row in self._enqueued(each, [0], in_order=True)]
        except CannotReplay:
            self.tick()
            return []
        return as_paths(np.array([np.asarray(row.values[0]).item() for row in rows], object))

    def _records(self, read: tf.Operation, components: list[int], in_order: bool) -> Iterator[Row]:
        reader = reader_of(read)
        if reader is None:
            raise CannotReplay("this reader has no counterpart in Python")
        paths = self.files(read)
        if not in_order and read not in self.positions:
            self.positions[read] = reader_positions(
                self.session, read, paths, stopped=self._stopped
            )
        positions = [] if in_order else self.positions[read]
        for path, record in self._suspects(paths, reader, positions, in_order):
            pair = (key_of(path, record, reader) if 0 in components else b"", record.data)
            yield Row([pair[each] for each in components], (origin_of(path, record, reader),))

    def _suspects(
        self, paths: list[str], reader: Reader, positions: list[Position], in_order: bool
    ) -> Iterator[Any]:
        if has_many_records_a_file(reader) or in_order:
            yield from suspect_records(paths, reader, positions, self.tick)
            return
        last = next((paths.index(each.path) for each in positions if each.path in paths), None)
        if last is not None:
            yield from suspect_records([paths[last]], reader, [], self.tick)
        for index in suspect_rows(len(paths), paths, last, self.tick):
            yield from suspect_records([paths[index]], reader, [], self.tick)

    def _slices(
        self, tap: tf.Operation, producer: Producer, copies: int, in_order: bool
    ) -> Iterator[Row]:
        values = producer.rows(self.session)
        if values is None:
            raise CannotReplay("the producer's values are unknown")
        order: Any = range(len(values))
        if not in_order:
            before = None
            if self._stopped and producer.shuffle is None and values.ndim == 1:
                upcoming = np.flatnonzero(values == np.ravel(next_row(self.session, tap))[0])
                before = int(upcoming[0]) if len(upcoming) else None
            paths = _paths_among(producer.columns(self.session), len(values))
            order = suspect_rows(len(values), paths, before, self.tick)
        for index in order:
            yield Row([values[index]] * copies, (Origin(number=index),))

    def _enqueued(
        self, enqueue: tf.Operation, components: list[int], in_order: bool
    ) -> Iterator[Row]:
        trial = Trial(self, [enqueue.inputs[1 + each] for each in components])
        for row in trial.rows(in_order):
            try:
                values = trial.run([row])
            except OP_ERRORS:  # It never reached the queue: maybe_batch dropped it, for one.
                continue
            origins = trial.origins(row)
            if kind_of(enqueue) == "QueueEnqueue" or not values:
                yield Row(values, origins)
                continue
            # A batch was made of copies of the one row.
            rows = 1 if len(values[0]) == trial.batch_size else len(values[0])
            for index in range(rows):
                own = origins or (Origin(number=index),)
                yield Row([value[index] for value in values], own)


class Trial:
    """Computes `wanted` from rows that stand in for whatever the nearest taps would take."""

    def __init__(self, replay: Replay, wanted: Sequence[tf.Tensor | tf.Operation]) -> None:
        self._replay, self._wanted = replay, wanted
        self.ops, self._draws = subgraph(wanted)
        if any(op.type == "Placeholder" or _SIDE_EFFECTS.search(op.type) for op in self.ops):
            raise CannotReplay("these ops need a feed or have side effects")
        draws = [(tap, draw.tensor) for tap, each in self._draws.items() for draw in each]
        self._feeds = [tensor for _, tensor in draws]
        self._batch_sizes = [_batch_size(tap) for tap, _ in draws]
        sizes = set(self._batch_sizes)
        self.batch_size = sizes.pop() if len(sizes) == 1 else None
        self._run = self._prepare(wanted)

    def rows(self, in_order: bool = False) -> Iterator[Row]:
        # Taps that are read in step must be replayed in step.
        in_order = in_order or len(self._draws) > 1
        streams = [
            self._replay.rows(tap, [draw.component for draw in draws], in_order)
            for tap, draws in self._draws.items()
        ]
        for parts in zip(*streams, strict=False) if streams else [()]:
            self._replay.tick()
            values = [value for part in parts for value in part.values]
            yield Row(values, tuple(origin for part in parts for origin in part.origins))

    def run(self, rows: Sequence[Row]) -> list[Any]:
        """The values of the tensors wanted. A short batch is filled up with its last row."""
        return self._run(rows)

    def value(self, tensor: tf.Tensor, row: Row) -> Any:
        """The value, for one row, of any tensor on the way to those wanted."""
        return self._prepare([tensor])([row])[0]

    def origins(self, row: Row) -> tuple[Origin, ...]:
        """The files that the ops open for this row, then the row's own origins."""
        try:
            names = [np.ravel(name)[:1] for name in self._file_names([row])]
        except OP_ERRORS:
            names = []
        paths = [os.fsdecode(name[0]) for name in names if len(name) and len(name[0]) < 4096]
        return (*(Origin(path) for path in paths if os.path.exists(path)), *row.origins)

    @cached_property
    def _file_names(self) -> Callable[[Sequence[Row]], list[Any]]:
        openers = [op for op in self.ops if op.type == "ReadFile" or op.type in PYTHON_OPS]
        inputs = [each for op in openers for each in op.inputs if each.dtype == tf.string]
        # Python code is run no more often than the search itself needs.
        plain = [each for each in inputs if not runs_python(subgraph([each]).ops)]
        return self._prepare(plain)

    def _prepare(
        self, wanted: Sequence[tf.Tensor | tf.Operation]
    ) -> Callable[[Sequence[Row]], list[Any]]:
        tensors = [each for each in wanted if not isinstance(each, tf.Operation)]
        targets = [each for each in wanted if isinstance(each, tf.Operation)]
        fed = [tensor.name for tensor in self._feeds]
        fetches = list({each.name: each for each in tensors if each.name not in fed}.values())
        names = fed + [tensor.name for tensor in fetches]
        compute: Callable[..., list[Any]] = lambda *values: []  # noqa: E731
        if fetches or targets:
            compute = prepare(self._replay.session, fetches, self._feeds, targets=targets)

        def run(rows: Sequence[Row]) -> list[Any]:
            values = [
                _stack([row.values[index] for row in rows], size, tensor)
                for index, (tensor, size) in enumerate(
                    zip(self._feeds, self._batch_sizes, strict=True)
                )
            ]
            known = dict(zip(names, [*values, *compute(*values)], strict=True))
            return [known[tensor.name] for tensor in tensors]

        return run


def runs_python(ops: Sequence[tf.Operation]) -> bool:
    return any(op.type in PYTHON_OPS for op in ops)


def _batch_size(tap: tf.Operation) -> int | None:
    if kind_of(tap) in ("QueueDequeue", "ReaderRead"):
        return None
    size = tf.get_static_value(tap.inputs[-1])
    return 1 if size is None else int(size)


def _stack(values: list[Any], size: int | None, tensor: tf.Tensor) -> np.ndarray:
    dtype = tensor.dtype.as_numpy_dtype
    arrays = [np.asarray(value, dtype) for value in values]
    if size is None:
        return arrays[0]
    arrays += arrays[-1:] * (size - len(arrays))
    shapes = {array.shape for array in arrays}
    if len(shapes) == 1:
        return np.stack(arrays)
    # As a PaddingFIFOQueue does.
    batch = np.full(
        (size, *np.max(list(shapes), axis=0)), b"" if tensor.dtype == tf.string else 0, dtype
    )
    for padded, array in zip(batch, arrays, strict=True):
        padded[tuple(map(slice, array.shape))] = array
    return batch


def _paths_among(columns: list[np.ndarray], length: int) -> list[str] | None:
    for column in columns:
        if column.shape == (length,) and length and isinstance(column[0], bytes):
            paths = [os.fsdecode(name) for name in column]
            if any(map(os.path.isfile, paths[:3])):
                return paths
    return None
