"""What a program's own loop adds to a dataset: epochs, or a number of steps."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

import tensorflow as tf

from migration.equivalence import nodes
from migration.equivalence.dataset_source import DatasetSource
from migration.equivalence.dataset_traits import DatasetGraph, kind_of


def readings_of(source: DatasetSource) -> list[DatasetSource]:
    """A final `take(steps)` may be part of the pipeline, or may stand for the training loop."""
    if source.graph_def is None:
        return [source]
    graph_def = deepcopy(source.graph_def)
    graph = DatasetGraph(graph_def)
    node = _last_dataset(graph)
    while kind_of(node) in ("Prefetch", "Options", "Model", "Optimize"):
        node = graph.inputs_of(node)[0]
    if kind_of(node) != "Take":
        return [source]
    node.input[1] = nodes.add_constant(graph_def, -1, tf.int64)
    whole = source.with_graph(graph_def)
    return [source, whole] if whole.traits.endless else [source, source]


def repeated(source: DatasetSource, passes: int | None) -> DatasetSource:
    if source.graph_def is None:
        return source
    graph_def = deepcopy(source.graph_def)
    last = _last_dataset(DatasetGraph(graph_def))
    result = next(node for node in graph_def.node if node.op == "_Retval")
    result.input[0] = nodes.add_repeat(graph_def, last, passes).name
    return source.with_graph(graph_def)


def _last_dataset(graph: DatasetGraph) -> Any:
    return graph.inputs_of(next(node for node in graph.nodes.values() if node.op == "_Retval"))[0]
