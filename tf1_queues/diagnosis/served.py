"""Which taps a computation draws on, even where tf.data now serves them in place of a queue."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import tensorflow as tf

from tf1_queues.topology import CLOSE_OPS, ENQUEUE_OPS, TAP_OPS, ancestors

# By name, because an op would keep its graph alive: stand-in -> the tap output it replaces.
_stand_ins: WeakKeyDictionary[tf.Graph, dict[str, str]] = WeakKeyDictionary()


class Draw(NamedTuple):
    """A tensor that carries one component of what a tap takes."""

    tensor: tf.Tensor
    component: int


class Subgraph(NamedTuple):
    ops: list[tf.Operation]
    draws: dict[tf.Operation, list[Draw]]  # By tap.

    @property
    def queue_ops(self) -> list[tf.Operation]:
        """The ops that can block on a queue. A tap that tf.data stands in for does not run."""
        taps = [
            tap
            for tap, draws in self.draws.items()
            if not draws or any(draw.tensor.op is tap for draw in draws)
        ]
        return [*taps, *(op for op in self.ops if op.type in ENQUEUE_OPS or op.type in CLOSE_OPS)]


def mark_served(tap: tf.Operation, replacements: Sequence[tf.Tensor | None]) -> None:
    """Say that `replacements`, from tf.data, now stand for the outputs of `tap`."""
    pairs = zip(replacements, tap.outputs, strict=True)
    names = {new.name: old.name for new, old in pairs if new is not None}
    _stand_ins.setdefault(tap.graph, {}).update(names)


def is_served(tap: tf.Operation) -> bool:
    replaced = _stand_ins.get(tap.graph, {}).values()
    return any(output.name in replaced for output in tap.outputs)


def subgraph(wanted: Sequence[tf.Tensor | tf.Operation], fed: Collection[str] = ()) -> Subgraph:
    """The ops between the nearest taps and `wanted`, and the tap outputs that they use."""
    if not wanted:
        return Subgraph([], {})
    graph = wanted[0].graph
    stand_ins = _stand_ins.get(graph, {})
    found = ancestors(wanted, fed={*fed, *stand_ins}, stop_at=lambda op: op.type in TAP_OPS)
    ops = [op for op in found if op.type not in TAP_OPS]
    draws: dict[tf.Operation, list[Draw]] = {op: [] for op in found if op.type in TAP_OPS}
    if not draws and not stand_ins:
        return Subgraph(ops, draws)
    fetched = [each for each in wanted if not isinstance(each, tf.Operation)]
    used = {each.name: each for each in (*fetched, *(each for op in ops for each in op.inputs))}
    for name, tensor in used.items():
        output = graph.get_tensor_by_name(stand_ins[name]) if name in stand_ins else tensor
        if output.op.type in TAP_OPS and name not in fed:
            draws.setdefault(output.op, []).append(Draw(tensor, output.value_index))
    return Subgraph(ops, draws)
