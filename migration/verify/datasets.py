"""What a program's own loop adds to a dataset: epochs, or a number of steps."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

import tensorflow as tf

from migration.equivalence import nodes
from migration.equivalence.dataset_source import DatasetSource
from migration.equivalence.dataset_traits import DatasetGraph
from migration.equivalence.streams import kind_of


def readings_of(source: DatasetSource, limit: int) -> list[DatasetSource]:
    """A final `take(steps)` may be part of the pipeline, or may stand for the training loop."""
    if source.graph_def is None:
        return [source]
    graph_def = deepcopy(source.graph_def)
    graph = DatasetGraph(graph_def)
    node = _last_dataset(graph)
    if kind_of(node) != "Take":
        return [source]
    steps = nodes.constant(node.input[1], graph.nodes) or 0
    node.input[1] = nodes.add_constant(graph_def, -1, tf.int64)
    whole = source.with_graph(graph_def)
    if not whole.traits.endless:
        return [source]
    return [whole] if steps * (whole.traits.batch_size or 1) > limit else [source, whole]


def is_a_glance(source: DatasetSource) -> bool:
    """Whether it is a `take` of a batch or two, as programs use to show an example."""
    if source.graph_def is None:
        return False
    graph = DatasetGraph(source.graph_def)
    node = _last_dataset(graph)
    return kind_of(node) == "Take" and 0 < (nodes.constant(node.input[1], graph.nodes) or 0) <= 5


def repeated(source: DatasetSource, passes: int | None) -> DatasetSource:
    if source.graph_def is None:
        return source
    graph_def = deepcopy(source.graph_def)
    last = _last_dataset(DatasetGraph(graph_def))
    result = next(node for node in graph_def.node if node.op == "_Retval")
    result.input[0] = nodes.add_repeat(graph_def, last, passes).name
    return source.with_graph(graph_def)


def _last_dataset(graph: DatasetGraph) -> Any:
    node = next(node for node in graph.nodes.values() if node.op == "_Retval")
    while kind_of(node) in ("_Retval", "Prefetch", "Options", "Model", "Optimize"):
        node = graph.inputs_of(node)[0]
    return node
