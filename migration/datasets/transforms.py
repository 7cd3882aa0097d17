"""The ops between two queues: a map, in parallel only where that cannot change the result."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from migration.datasets.elements import of_element
from tf1_queues.stages import Transform

# Stateful to TensorFlow, yet the same whatever order the records come in.
_ORDER_FREE = (
    *("Assert", "CheckNumerics", "LookupTableFind", "LookupTableSize", "HashTable"),
    *("ReadVariableOp", "ResourceGather", "VariableShape", "TensorArray"),
    *("If", "While", "Case", "StatefulPartitionedCall"),
)


def transform(stage: Transform, source: tf.data.Dataset) -> tf.data.Dataset:
    function = tf.function(lambda element: stage.function(element), autograph=False)
    traced = function.get_concrete_function(source.element_spec)
    parallel = stage.threads > 1 and not depends_on_order(traced.graph)
    return source.map(
        of_element(traced, source),
        num_parallel_calls=stage.threads if parallel else None,
        deterministic=True if parallel else None,
    )


def depends_on_order(graph: tf.Graph) -> bool:
    """Whether the ops keep state: Python code, a seeded generator, a variable they write."""
    graph_def = graph.as_graph_def()
    functions = {function.signature.name for function in graph_def.library.function}
    for node in _nodes(graph_def):
        if node.op in functions or node.op.startswith(_ORDER_FREE):
            continue
        if node.op == "PyFuncStateless":
            return True
        if graph.op_def_for_type(node.op).is_stateful and not _is_unseeded_draw(node):
            return True
    return False


def _nodes(graph_def: Any) -> Iterator[Any]:
    yield from graph_def.node
    for function in graph_def.library.function:
        yield from function.node_def


def _is_unseeded_draw(node: Any) -> bool:
    return "seed2" in node.attr and not (node.attr["seed"].i or node.attr["seed2"].i)
