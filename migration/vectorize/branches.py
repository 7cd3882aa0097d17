"""Works out which branches of which conditionals each op of a flat graph lies in."""

from collections.abc import Iterable

import tensorflow as tf

# The name of a predicate, and the value it must have.
Condition = tuple[str, bool]


class Branches:
    def __init__(self, ops: Iterable[tf.Operation]) -> None:
        self._around: dict[str, frozenset[Condition]] = {}
        for op in ops:
            inputs = [self.of_tensor(tensor) for tensor in op.inputs]
            if op.type == "Merge":
                inputs = [frozenset.intersection(*inputs)]
            waits = [self.of_op(earlier) for earlier in op.control_inputs]
            self._around[op.name] = frozenset().union(*inputs, *waits)

    def of_op(self, op: tf.Operation) -> frozenset[Condition]:
        """What must hold for `op` to run."""
        return self._around[op.name]

    def of_tensor(self, tensor: tf.Tensor) -> frozenset[Condition]:
        """What must hold for `tensor` to have a value."""
        conditions = self.of_op(tensor.op)
        if tensor.op.type != "Switch":
            return conditions
        return conditions | {(predicate_of(tensor.op), tensor.value_index == 1)}

    def choice(self, merge: tf.Operation) -> Condition | None:
        """When `merge` gives its first input, if it joins the two sides of one predicate."""
        if len(merge.inputs) != 2:
            return None
        first, second = (self.of_tensor(tensor) for tensor in merge.inputs)
        if len(first - second) != 1:
            return None
        ((predicate, value),) = first - second
        return (predicate, value) if second - first == {(predicate, not value)} else None


def predicate_of(switch: tf.Operation) -> str:
    """A name that all the Switch ops of one conditional agree on."""
    tensor = switch.inputs[1]
    while tensor.op.type in ("Identity", "Switch"):
        tensor = tensor.op.inputs[0]
    return str(tensor.name)
