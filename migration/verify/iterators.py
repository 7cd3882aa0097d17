"""Recovers the dataset behind a graph-mode iterator of any kind."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from migration.equivalence.queue_source import Plan
from migration.verify.found import Origin
from migration.verify.outlets import users_of
from migration.verify.program_queues import state_plan

_IGNORE_EXTERNAL_STATE = 1
_READS = ("IteratorGetNext", "IteratorGetNextSync")


def dataset_behind(
    start: tf.Operation, feed: dict[str, Any], player: Callable[[Plan], Any]
) -> tuple[Any, tuple[Any, ...]]:
    """The GraphDef and flat element spec of what a MakeIterator or OneShotIterator op reads."""
    graph_def = start.graph.as_graph_def()
    if start.type == "OneShotIterator":
        factory = start.node_def.attr["dataset_factory"].func.name
        variant, described, targets = (
            graph_def.node.add(name="verify_dataset", op=factory).name,
            start,
            [],
        )
    else:
        variant, described = start.inputs[0].name, start.inputs[0].op
        targets = [start.inputs[0]]
        if "output_types" not in described.node_def.attr:
            described = start.inputs[1].op
    node = graph_def.node.add(name="verify_graph", op="DatasetToGraphV2", input=[variant])
    node.attr["external_state_policy"].i = _IGNORE_EXTERNAL_STATE
    plan = state_plan(start.graph, targets) | {
        "graph": graph_def.SerializeToString(),
        "feed": feed,
        "outputs": ["verify_graph:0"],
        "short": [],
        "runners": [],
    }
    batches = player(plan)
    try:
        (text,), _ = next(batches)
    finally:
        batches.close()
    types, shapes = described.get_attr("output_types"), described.get_attr("output_shapes")
    reads = reads_of(start)
    spec = [
        _sparse_spec([read.outputs[index] for read in reads])
        if dtype == tf.variant
        else tf.TensorSpec(tf.TensorShape(shapes[index]), dtype)
        for index, dtype in enumerate(types)
    ]
    return tf.compat.v1.GraphDef.FromString(text), tuple(spec)


def reads_of(start: tf.Operation) -> list[tf.Operation]:
    """The GetNext ops of an iterator; through a string handle, any that might be."""
    iterator = start if start.type == "OneShotIterator" else start.inputs[1].op
    direct = [op for op in iterator.outputs[0].consumers() if op.type in _READS]
    return direct or [
        op
        for op in start.graph.get_operations()
        if op.type in _READS
        and op.inputs[0].op.type.startswith("IteratorFromStringHandle")
        and op.get_attr("output_types") == iterator.get_attr("output_types")
    ]


def origins_of(start: tf.Operation, count: int) -> list[Origin]:
    reads = reads_of(start)
    return [
        Origin(users=sorted({user for read in reads for user in users_of(read.outputs[index])}))
        for index in range(count)
    ]


def _sparse_spec(tensors: list[tf.Tensor]) -> tf.SparseTensorSpec:
    for op in (op for tensor in tensors for op in tensor.consumers()):
        if op.type == "DeserializeSparse":
            return tf.SparseTensorSpec(None, op.get_attr("dtype"))
    raise ValueError("one of its outputs is neither a dense nor a sparse tensor")
