"""A tf.data.Dataset as one side of a comparison."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Any

import tensorflow as tf

from migration.equivalence import nodes
from migration.equivalence.dataset_traits import DatasetGraph, Stream, is_interleave, kind_of
from migration.equivalence.nests import dense_parts, outputs_of, regroup
from migration.equivalence.readings import Batch, SourceError
from migration.equivalence.traits import Traits

v1 = tf.compat.v1
_IGNORE_EXTERNAL_STATE = 1
_STRING = tf.string.as_datatype_enum


def serialized(dataset: tf.data.Dataset) -> tf.Tensor:
    return tf.raw_ops.DatasetToGraphV2(
        input_dataset=tf.data.experimental.to_variant(dataset),
        external_state_policy=_IGNORE_EXTERNAL_STATE,
        strip_device_assignment=True,
    )


class DatasetSource:
    """`graph_def` is the dataset's own, or None if it cannot be serialized.

    Runs iterate `dataset` if it is given, which must then be eager.
    """

    def __init__(self, graph_def: Any, spec: Any, limit: int, dataset: Any = None) -> None:
        self.outputs = outputs_of(spec)
        self._graph_def, self._spec, self._limit, self._dataset = graph_def, spec, limit, dataset
        unknown = Traits(endless=None, ordered=False, opaque=True, runs_python=True)
        stream = DatasetGraph(graph_def).stream if graph_def else Stream(unknown, has_census=False)
        self.traits = stream.traits
        if self.traits.opaque and all(output.shape for output in self.outputs):
            self.traits = replace(self.traits, batched=True)
        self.in_stored_order = stream.in_stored_order
        self.has_census = stream.has_census and (
            self.traits.endless is False or bool(stream.endless_repeats)
        )
        self._census: _Census | None = None

    @classmethod
    def of(cls, dataset: tf.data.Dataset, limit: int) -> DatasetSource:
        variant = tf.data.experimental.to_variant(dataset)
        if tf.is_symbolic_tensor(variant):
            with variant.graph.as_default(), v1.Session() as session:
                session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
                session.run(v1.tables_initializer())
                text = session.run(serialized(dataset))
            return cls(v1.GraphDef.FromString(text), dataset.element_spec, limit)
        try:
            graph_def = v1.GraphDef.FromString(serialized(dataset).numpy())
        except tf.errors.OpError:
            graph_def = None
        return cls(graph_def, dataset.element_spec, limit, dataset)

    def run(self) -> Iterator[Batch]:
        if self._dataset is None:
            yield from self._batches(_elements(self._graph_def, self._spec))
            return
        elements = ([part.numpy() for part in dense_parts(each)] for each in self._dataset)
        yield from self._batches(elements)

    def rerun(self) -> Iterator[Batch]:
        """Another run, in which seeded ops draw other numbers."""
        if self._dataset is not None and not self.traits.draws:
            return self.run()
        nodes.reseed(self._graph_def)
        return self._batches(_elements(self._graph_def, self._spec))

    def census(self) -> Iterator[Batch]:
        self._census = self._census or _Census(self._graph_def)
        nodes.reseed(self._census.graph_def)
        if self._census.batcher is None:
            spec = tf.nest.map_structure(_of_any_length, self._spec)
            yield from self._batches(_elements(self._census.graph_def, spec))
            return
        try:
            left = self._census.count_records(self._limit)
        except tf.errors.OpError as error:
            raise SourceError(_cause(error)) from error
        size = self.traits.batch_size or 1
        with closing(self._batches(_elements(self._census.graph_def, self._spec))) as batches:
            for batch in islice(batches, -(-left // size)):
                yield Batch(batch.values, min(left / size, 1.0))
                left -= size

    def _batches(self, elements: Any) -> Any:
        try:
            with closing(elements):
                for parts in elements:
                    yield Batch(regroup(parts, self.outputs))
        except tf.errors.OpError as error:
            raise SourceError(_cause(error)) from error


class _Census:
    """A copy of a dataset that reads one file at a time, in order, and drops no record.

    The ops after a batcher may count on its size. So the last `batcher`, if it drops a short
    batch, is fed its records over and over, and is read for as many as there are.
    """

    def __init__(self, original: Any) -> None:
        self.graph_def = graph_def = deepcopy(original)
        graph = DatasetGraph(graph_def)
        self.batcher = None
        if graph.stream.last_batcher in graph.dropping:
            self.batcher = graph.nodes[graph.stream.last_batcher]
        one = nodes.add_constant(graph_def, 1, tf.int64)
        for name in set(graph.dropping) - {graph.stream.last_batcher}:
            node = graph.nodes[name]
            node.input[len(nodes.data_inputs(node)) - 1] = nodes.add_constant(graph_def, 0, tf.bool)
        for name in graph.stream.endless_repeats:
            graph.nodes[name].input[1] = one
        if self.batcher is not None:
            self._feed_for_ever(self.batcher, graph.inputs_of(self.batcher)[0])
        for node in graph.nodes.values():
            if is_interleave(node):
                node.input[1 + len(node.attr["Targuments"].list.type)] = one
            if kind_of(node) in ("Shuffle", "Cache", "Snapshot", "Options"):
                nodes.bypass(node)
            elif "deterministic" in node.attr:
                node.attr["deterministic"].s = b"true"
        for node in graph.producer_shuffles:
            nodes.bypass(node)

    def _feed_for_ever(self, batcher: Any, records: Any) -> None:
        count = nodes.add_constant(self.graph_def, -1, tf.int64)
        repeat = self.graph_def.node.add(name="census_repeat", op="RepeatDataset")
        repeat.input.extend([batcher.input[0], count])
        if "output_types" in records.attr:
            types = records.attr["output_types"].list.type
        else:
            slices = "Toutput_types" in records.attr
            types = records.attr["Toutput_types"].list.type if slices else [_STRING]
        repeat.attr["output_types"].list.type.extend(types)
        for _ in types:
            repeat.attr["output_shapes"].list.shape.add(unknown_rank=True)
        self._repeat = repeat
        batcher.input[0] = repeat.name

    def count_records(self, limit: int) -> int:
        graph_def = deepcopy(self.graph_def)
        next(node for node in graph_def.node if node.op == "_Retval").input[0] = self._repeat.input[
            0
        ]
        types = self._repeat.attr["output_types"].list.type
        spec = tuple(tf.TensorSpec(None, tf.as_dtype(each)) for each in types)
        with tf.Graph().as_default(), v1.Session() as session:
            records = _rebuilt(graph_def, spec).take(limit + 1)
            return int(session.run(records.reduce(0, _count)))


@tf.autograph.experimental.do_not_convert
def _count(total: tf.Tensor, _: Any) -> tf.Tensor:
    return total + 1


def _rebuilt(graph_def: Any, spec: Any) -> tf.data.Dataset:
    variant = tf.raw_ops.DatasetFromGraph(graph_def=graph_def.SerializeToString())
    return tf.data.experimental.from_variant(variant, spec)


def _elements(graph_def: Any, spec: Any) -> Iterator[list[Any]]:
    with tf.Graph().as_default() as graph:
        iterator = v1.data.make_initializable_iterator(_rebuilt(graph_def, spec))
        parts = dense_parts(iterator.get_next())
    session = v1.Session(graph=graph)
    try:
        session.run(iterator.initializer)
        fetch = session.make_callable(parts)
        while True:
            yield fetch()
    except tf.errors.OutOfRangeError:
        return
    finally:
        session.close()


def _of_any_length(spec: Any) -> Any:
    if isinstance(spec, tf.TensorSpec | tf.SparseTensorSpec):
        return type(spec)(None, spec.dtype)
    return spec


def _cause(error: tf.errors.OpError) -> str:
    lines = error.message.split("\n\t [[")[0].strip().splitlines()
    return str(lines[-1].split("}} ")[-1] if lines else type(error).__name__)
