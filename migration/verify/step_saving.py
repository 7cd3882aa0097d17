"""Saves a program's first training step: its graph, its weights and a batch for it."""

import pickle
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from migration.equivalence.nests import dense_parts
from migration.equivalence.readings import Sparse
from migration.equivalence.splicing import pruned
from migration.verify.graph_pipelines import GraphPipelines
from migration.verify.limiter import describe
from migration.verify.program_queues import sparse_tensor_of
from migration.verify.recorder import CAPTURE_ERRORS, Recorded, Recorder
from migration.verify.results import Pickler, ProgramResult
from tf1_queues.graph.ops import VARIABLE_OPS
from tf1_queues.graph.private import private
from tf1_queues.graph.topology import ancestors, uses_of

#: The number of a pipeline, and the position of one of its outputs.
OutputKey = tuple[int, int]


@dataclass
class TrainingStep:
    """Tensors are given by name. A sparse one, and the gradient of an embedding, have several."""

    graph_def: Any
    # For each call of `tf.gradients`, its losses and the gradient of each weight.
    gradients: list[tuple[list[str], dict[str, list[str]]]]
    # The shapes of the trainable variables that it needs, in the order of their making.
    weights: dict[str, tuple[int | None, ...]]
    # The variables' values. Those of the weights, and the batch, are kept for one program only.
    values: dict[str, Any]
    batch: dict[OutputKey, list[Any]]
    # For each output, its tensors in each read.
    inputs: dict[OutputKey, list[list[str]]]
    feed: dict[str, Any]
    # The DataType of each of those tensors, and of each that is fed.
    dtypes: dict[str, int]
    # Its floating-point operations, as far as static shapes tell.
    flops: int

    @classmethod
    def of(cls, result: ProgramResult) -> "TrainingStep":
        step: TrainingStep = pickle.loads((result.folder / "step").read_bytes())
        return step


def save_step(
    recorder: Recorder,
    pipelines: GraphPipelines,
    fetched: Sequence[str],
    feed: dict[str, Any],
    gradients: Any,
    reads: Sequence[tuple[Recorded, dict[int, str]]],
) -> None:
    """`reads` has the tensors of each batch that the step reads. Sets `no_step` if it cannot."""
    result = recorder.result
    try:
        step = _step(pipelines, fetched, feed, gradients, reads, recorder.is_new)
    except CAPTURE_ERRORS as error:
        is_ours = type(error) is LookupError
        result.no_step = (
            str(error) if is_ours else f"it cannot be copied: {describe(error)['message']}"
        )
        return
    with (result.folder / "step").open("wb") as file:
        Pickler(file).dump(step)
    result.no_step = ""


def _step(
    pipelines: GraphPipelines,
    fetched: Sequence[str],
    feed: dict[str, Any],
    gradients: Any,
    reads: Sequence[tuple[Recorded, dict[int, str]]],
    is_new: bool,
) -> TrainingStep:
    graph, weights = pipelines.graph, pipelines.weights
    element = graph.as_graph_element
    run = set(ancestors(map(element, fetched), fed=feed))
    calls = [
        (losses, {x: g for x, g in named.items() if x in weights and element(g[-1]).op in run})
        for losses, named in gradients
    ]
    calls = [(losses, named) for losses, named in calls if named]
    if not calls:
        raise LookupError("its gradients do not come from tf.gradients or an optimizer")
    roots = [name for losses, named in calls for name in sum(named.values(), losses)]
    needed = ancestors(map(element, roots), fed=feed)
    inputs: dict[OutputKey, list[list[str]]] = {}
    batch = {}
    for recorded, tensors in reads:
        if recorded.source is None or recorded.source.traits.opaque:
            raise LookupError("its batches come from Python code, or could not be read")
        for index, name in tensors.items():
            is_dense = recorded.source.outputs[index].kind == "dense"
            parts = dense_parts(element(name) if is_dense else sparse_tensor_of(element(name)))
            inputs.setdefault((recorded.number, index), []).append([each.name for each in parts])
        if is_new and (recorded.number, 0) not in batch:
            with closing(recorded.source.run()) as batches:  # type: ignore[type-var]
                values = next(batches).values
            for index, value in enumerate(values):
                batch[recorded.number, index] = (
                    list(value) if isinstance(value, Sparse) else [value]
                )
    variables = [op for op in needed if op.type in VARIABLE_OPS]
    names = {op.name for op in variables}
    given = [name for each in inputs.values() for parts in each for name in parts]
    return TrainingStep(
        pruned(graph.as_graph_def(), roots),
        calls,
        {name: shape for name, shape in weights.items() if name in names},
        _values_of([op for op in variables if is_new or op.name not in weights], pipelines),
        batch,
        inputs,
        {name: np.asarray(value) for name, value in feed.items()},
        {name: element(name).dtype.base_dtype.as_datatype_enum for name in [*given, *feed]},
        flops_of(needed),
    )


def _values_of(variables: list[tf.Operation], pipelines: GraphPipelines) -> dict[str, Any]:
    def value_of(op: tf.Operation) -> str:
        # Each resource variable is made with an op that reads it outside any branch.
        reads = (use for use in uses_of(op) if use.type == "ReadVariableOp")
        return str(next(reads, op).outputs[0].name)

    request = {"live": True, "outputs": list(map(value_of, variables))}
    with closing(pipelines.replayer(request)) as answers:
        values, _ = next(answers, ([], 0))
    return dict(zip((op.name for op in variables), values, strict=True))


def flops_of(ops: Iterable[tf.Operation]) -> int:
    """The floating-point operations of their convolutions and products, if their shapes tell."""
    return sum(map(_flops, ops))


def _flops(op: tf.Operation) -> int:
    if "Conv" in op.type or "MatMul" in op.type:
        with suppress(ValueError, TypeError):
            stats = private("tensorflow.python.framework.ops", "get_stats_for_node_def")
            return int(stats(op.graph, op.node_def, "flops").value or 0)
    return 0
