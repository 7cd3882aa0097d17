"""The ops between some taps and an enqueue, as a function that tf.data can map."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import tensorflow as tf

from migration.datasets.arithmetic import pinned
from migration.lift.state import check_movable, held_outside
from tf1_queues.graph.ops import PYTHON_OPS, TABLE_OPS, VARIABLE_OPS, is_seeded_draw, seeds_of
from tf1_queues.graph.topology import ancestors
from tf1_queues.stages import Element

v1 = tf.compat.v1

# Stands in for a tensor of the old graph where the dataset is built.
CaptureTensor = Callable[[tf.Tensor], tf.Tensor]

_SEED_STRIDE = 1_000_003


def flat(element: Element) -> list[tf.Tensor]:
    return list(tf.nest.flatten(element, expand_composites=True))


class Fragment:
    """Computes `outputs` from an element whose flat tensors stand for `inputs`.

    `cut` holds the ops that the element replaces. `shapes` gives, for each flat output, a shape
    to enforce. `copies` counts how often each op has been copied into other fragments.
    """

    def __init__(
        self,
        inputs: Sequence[tf.Tensor],
        cut: Collection[tf.Operation],
        outputs: Element,
        *,
        after: Sequence[tf.Operation] = (),
        shapes: Sequence[tf.TensorShape | None] = (),
        capture: CaptureTensor,
        copies: Counter[tf.Operation],
    ) -> None:
        self._inputs, self._outputs, self._capture = list(inputs), outputs, capture
        self._shapes = list(shapes) or [None] * len(flat(outputs))
        self._copies = copies
        targets = [*flat(outputs), *after]
        needed = [op for op in ancestors(targets, stop_at=cut.__contains__) if op not in cut]
        check_movable(needed)
        outside = held_outside([*needed, *cut]) if needed else set()
        stops = {*cut, *outside}
        self._ops = [op for op in ancestors(targets, stop_at=stops.__contains__) if op not in stops]
        self._after = [op for op in after if op in self._ops]
        used = [*(tensor for op in self._ops for tensor in op.inputs), *flat(outputs)]
        self._held = {tensor.name: tensor for tensor in used if tensor.op in outside}
        # A check that rests only on captured values still has to run, once.
        waits = [*(parent for op in self._ops for parent in op.control_inputs), *after]
        self._checks = [op for op in dict.fromkeys(waits) if op in outside]

    def __call__(self, element: Element) -> Element:
        given = flat(element) if self._inputs else []
        if len(given) != len(self._inputs):
            raise ValueError("a sparse tensor's handle is used apart from its batcher")
        if self._ops or self._held:
            results = list(self._function(*given))
        else:
            by_name = {old.name: new for old, new in zip(self._inputs, given, strict=True)}
            results = [by_name[tensor.name] for tensor in flat(self._outputs)]
        checked = [
            tensor if shape is None else tf.ensure_shape(tensor, shape)
            for tensor, shape in zip(results, self._shapes, strict=True)
        ]
        return tf.nest.pack_sequence_as(self._outputs, checked, expand_composites=True)

    @property
    def runs_python(self) -> bool:
        return any(op.type in PYTHON_OPS and op.op_def.is_stateful for op in self._ops)

    @property
    def changes_nothing(self) -> bool:
        """Whether it gives back its element: one tensor, or a flat tuple in the same order."""
        outputs = self._outputs
        is_tuple = type(outputs) in (list, tuple) and len(outputs) > 1
        parts = list(outputs) if is_tuple else [outputs]
        return (
            not (self._ops or self._held or any(shape is not None for shape in self._shapes))
            and len(parts) == len(self._inputs)
            and all(part is given for part, given in zip(parts, self._inputs, strict=True))
        )

    def prepare(self) -> "Fragment":
        """Build the function now, outside any other function's trace."""
        if self._ops or self._held:
            _ = self._function
        return self

    def signature(self) -> tuple[Any, ...]:
        """Equal for two fragments built by the same code, apart from the values of their seeds."""
        names = {tensor.name: f"input {n}" for n, tensor in enumerate(self._inputs)}
        for n, op in enumerate(self._ops):
            names |= {tensor.name: f"{n}:{tensor.value_index}" for tensor in op.outputs}
            names[op.name] = str(n)
        seeds: dict[tuple[int, int], int] = {}

        def describe(op: tf.Operation) -> tuple[Any, ...]:
            attributes = {
                key: value.SerializeToString(deterministic=True)
                for key, value in op.node_def.attr.items()
                if not key.startswith(("_", "seed"))
            }
            inputs = [names.get(tensor.name, tensor.name) for tensor in op.inputs]
            waits = [names.get(parent.name) for parent in op.control_inputs]
            return op.type, attributes, seeds.setdefault(seeds_of(op), len(seeds)), inputs, waits

        outputs = [names.get(tensor.name, tensor.name) for tensor in flat(self._outputs)]
        return outputs, [describe(op) for op in self._ops]

    @cached_property
    def _function(self) -> Any:
        captured = {name: self._capture(tensor) for name, tensor in self._held.items()}
        for check in self._checks:
            with check.graph.as_default(), tf.control_dependencies([check]):
                passed = tf.constant(True)
            captured[passed.name] = self._capture(passed)
        # A captured value looks constant, but a Session did not fold one that rests on a variable.
        variable = {
            name
            for name, tensor in self._held.items()
            if tensor.dtype.is_floating
            and any(op.type in VARIABLE_OPS | TABLE_OPS for op in ancestors([tensor]))
        }
        graph_def = self._graph_def()
        old_graph = flat(self._outputs)[0].graph

        def imported(*arguments: tf.Tensor) -> list[tf.Tensor]:
            known = {old.name: new for old, new in zip(self._inputs, arguments, strict=True)}
            known |= {
                name: (pinned if name in variable else tf.identity)(value)
                for name, value in captured.items()
            }
            _copy_functions(old_graph, self._ops)
            wanted = [t.name for t in flat(self._outputs) if t.name not in known]
            wanted += [op.name for op in self._after]
            taken = {tensor.name for op in self._ops for tensor in op.inputs}
            input_map = {name: tensor for name, tensor in known.items() if name in taken}
            found = tf.import_graph_def(graph_def, input_map, wanted, name="") if self._ops else []
            known |= dict(zip(wanted, found or [], strict=True))
            with tf.control_dependencies([known[op.name] for op in self._after]):
                return [tf.identity(known[tensor.name]) for tensor in flat(self._outputs)]

        specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in self._inputs]
        return v1.wrap_function(imported, specs, name="lifted")

    def _graph_def(self) -> Any:
        graph_def = v1.GraphDef()
        graph_def.versions.producer = tf.version.GRAPH_DEF_VERSION
        inside = {f"^{op.name}" for op in self._ops}
        for op in self._ops:
            node = graph_def.node.add()
            node.CopyFrom(op.node_def)
            node.input[:] = [name for name in node.input if name[0] != "^" or name in inside]
            node.device = ""
            node.attr.pop("_class", None)
            shapes = node.attr["_output_shapes"].list
            del shapes.shape[:]
            shapes.shape.extend(tensor.shape.as_proto() for tensor in op.outputs)
            if is_seeded_draw(op):
                # One op that served two queues drew different numbers for each.
                node.attr["seed2"].i += _SEED_STRIDE * self._copies[op]
                self._copies[op] += 1
        return graph_def


def _copy_functions(old_graph: tf.Graph, ops: Sequence[tf.Operation]) -> None:
    """Bring along the bodies of any tf.function, If or While among `ops`."""
    kinds = {value.WhichOneof("value") for op in ops for value in op.node_def.attr.values()}
    if "func" in kinds or any(op.type.endswith("Case") for op in ops):
        for function in old_graph._functions.values():
            v1.get_default_graph()._add_function_recursive(function)
