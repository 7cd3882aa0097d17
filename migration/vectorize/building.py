"""Builds the two parts of a split function: one for a record, and one for a batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import tensorflow as tf

from migration.datasets.arithmetic import call
from migration.vectorize.branches import Condition, predicate_of
from migration.vectorize.caching import Cached
from migration.vectorize.copying import copy_op
from migration.vectorize.crops import Crop, OpenImage
from migration.vectorize.flatten import Flat, in_order
from migration.vectorize.memo import Remember
from migration.vectorize.rules import RULES, Call
from migration.vectorize.rules.control import CONTROL
from migration.vectorize.rules.registry import repeated
from migration.vectorize.split import Split
from migration.vectorize.static import batch_shape
from tf1_queues.graph.ops import PYTHON_OPS, is_draw
from tf1_queues.graph.topology import needs

Part = Callable[..., list[tf.Tensor]]


def per_record_part(split: Split, results: Sequence[tf.Tensor], remember: Remember | None) -> Part:
    """A function from the flat inputs to `results`, which runs every per-record op."""
    flat = split.flat

    def build(*arguments: tf.Tensor) -> list[tf.Tensor]:
        builder = _RecordBuilder(flat, flat.inputs, arguments, split.crops)
        if split.cached and remember:
            builder.copy_cached(split.cached, remember)
        builder.copy_all([*split.per_record_ops, *(tensor.op for tensor in results)])
        with tf.control_dependencies(builder.last_of(split.per_record_ops)):
            return [tf.identity(builder.tensors[tensor.name]) for tensor in results]

    # tf.data's function would make later ops wait for a stateful op in a branch not taken.
    inline = not any(op.op_def.is_stateful and split.branches.of_op(op) for op in flat.ops)
    specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in flat.inputs]
    part = _checked(build, specs, inline=inline)
    only_asserts = all(op.type == "Assert" for op in flat.ops if op.op_def.is_stateful)
    return part if inline or not only_asserts else _as_stateless_call(part)


def per_batch_part(split: Split, given: Sequence[tf.Tensor], results: Sequence[tf.Tensor]) -> Part:
    """A function from the batch size and batches of `given` to batches of `results`."""

    def build(batch_size: tf.Tensor, *batches: tf.Tensor) -> list[tf.Tensor]:
        builder = _BatchBuilder(split, given, batches, batch_size)
        for op in in_order([*split.batched_ops, *(tensor.op for tensor in results)]):
            if op.name in split.free:
                builder.copy(op)
            elif op.name not in split.per_record:
                builder.batch(op)
        with tf.control_dependencies(builder.last_of(split.batched_ops)):
            return [tf.identity(builder.rows(tensor)) for tensor in results]

    specs = [tf.TensorSpec(batch_shape(tensor), tensor.dtype) for tensor in given]
    return _checked(build, [tf.TensorSpec([], tf.int32), *specs])


def part_of(
    flat: Flat, results: Sequence[tf.Tensor], arguments: Sequence[tf.Tensor]
) -> list[tf.Tensor]:
    """Build just the ops that `results` need, for one record."""
    builder = _Builder(flat, flat.inputs, arguments)
    for op in in_order(tensor.op for tensor in results):
        builder.copy(op)
    return [builder.tensors[tensor.name] for tensor in results]


def _checked(build: Part, specs: list[tf.TensorSpec], *, inline: bool = True) -> Part:
    """Return `build`, or without `inline` its wrapped function, after building it once.

    A failure then shows while there is still the literal mapping to use.
    Ops built straight into tf.data's function let it name the one whose state it cannot save.
    """
    wrapped: Part = tf.compat.v1.wrap_function(build, specs)
    return build if inline else wrapped


def _as_stateless_call(function: Any) -> Part:
    """Call `function` as stateless. tf.data exempts an Assert, but not a call that holds one."""
    return lambda *given: call(function, [*given, *function.captured_inputs], stateful=False)


class _Builder:
    def __init__(self, flat: Flat, given: Sequence[tf.Tensor], values: Sequence[tf.Tensor]) -> None:
        self.flat = flat
        self.tensors = {old.name: new for old, new in zip(given, values, strict=True)}
        self.finished: dict[str, list[tf.Operation]] = {}

    def copy(self, op: tf.Operation) -> None:
        if op.type == "Placeholder" and (name := op.outputs[0].name) in self.flat.captures:
            self.tensors[name] = tf.compat.v1.get_default_graph().capture(self.flat.captures[name])
        elif not (op.outputs and op.outputs[0].name in self.tensors):
            with self.waiting_as(op):
                copy = copy_op(op, [self.tensors[tensor.name] for tensor in op.inputs])
            if op.type in PYTHON_OPS:
                # Its function lives only as long as the graph that it was first built in.
                copy.graph.add_to_collection("py_func_graphs", self.flat.origins[op.name].graph)
            for old, new in zip(op.outputs, copy.outputs, strict=True):
                new.set_shape(old.shape)
            self.record(op, copy)

    def waiting_as(self, op: tf.Operation) -> Any:
        return tf.control_dependencies(self.copies_of(op.control_inputs))

    def copies_of(self, ops: Iterable[tf.Operation]) -> list[tf.Operation]:
        return [done for op in ops for done in self.finished.get(op.name, ())]

    def record(self, op: tf.Operation, built: Any) -> None:
        if isinstance(built, tf.Operation):
            outputs, self.finished[op.name] = built.outputs, [built]
        else:
            outputs = tf.nest.flatten(built)
            self.finished[op.name] = [tensor.op for tensor in outputs]
        self.tensors.update({old.name: new for old, new in zip(op.outputs, outputs, strict=True)})

    def last_of(self, ops: Sequence[tf.Operation]) -> list[tf.Operation]:
        """The copies of those `ops` that no other of them needs."""
        needed = {earlier.name for op in ops for earlier in needs(op)}
        return [done for op in ops if op.name not in needed for done in self.finished[op.name]]


class _RecordBuilder(_Builder):
    """Copies ops, but decodes only the part of a JPEG that one of the `crops` takes."""

    def __init__(
        self,
        flat: Flat,
        given: Sequence[tf.Tensor],
        values: Sequence[tf.Tensor],
        crops: Sequence[Crop],
    ) -> None:
        super().__init__(flat, given, values)
        self._crops = crops
        self._images: dict[str, OpenImage] = {}

    def copy_all(self, ops: Iterable[tf.Operation]) -> None:
        """Copy `ops` and what they need, less what has been copied."""
        for op in in_order(ops):
            if op.name not in self.finished:
                self.copy(op)

    def copy_cached(self, cached: Cached, remember: Remember) -> None:
        names, given = {op.name for op in cached.ops}, {tensor.name for tensor in cached.inputs}
        taken = (tensor for op in cached.ops for tensor in op.inputs if tensor.name not in given)
        constants = in_order(tensor.op for tensor in taken if tensor.op.name not in names)
        waits = [e for op in cached.ops for e in op.control_inputs if e.name not in names]

        def compute(*values: tf.Tensor) -> list[tf.Tensor]:
            inner = _RecordBuilder(self.flat, cached.inputs, values, self._crops)
            for op in (*constants, *cached.ops):
                inner.copy(op)
            with tf.control_dependencies(inner.last_of(cached.ops)):
                return [tf.identity(inner.tensors[tensor.name]) for tensor in cached.outputs]

        self.copy_all([*(tensor.op for tensor in cached.inputs), *waits])
        with tf.control_dependencies(self.copies_of(waits)):
            results = remember(compute, [self.tensors[tensor.name] for tensor in cached.inputs])
        for old, new in zip(cached.outputs, results, strict=True):
            new.set_shape(old.shape)
            self.tensors[old.name] = new
        self.finished |= {name: [results[0].op] for name in names}

    def copy(self, op: tf.Operation) -> None:
        if (crop := next((each for each in self._crops if op in each.ops), None)) is None:
            super().copy(op)
            return
        earlier = self.copies_of(needs(op))
        if op in crop.steps:
            # It is built with the cut. Until then, waiting for it is waiting for what it needs.
            self.finished[op.name] = earlier
            return
        with tf.control_dependencies(earlier):
            if op is crop.decode:
                image = self._images[op.name] = OpenImage(crop, self.tensors[op.inputs[0].name])
                self.finished[op.name] = [image.shape.op]
                return
            image = self._images[crop.decode.name]
            result = image.cut(self.tensors) if op is crop.cut else tf.identity(image.measure(op))
        result.set_shape(op.outputs[0].shape)
        self.record(op, result)


class _BatchBuilder(_Builder):
    def __init__(
        self,
        split: Split,
        given: Sequence[tf.Tensor],
        batches: Sequence[tf.Tensor],
        batch_size: tf.Tensor,
    ) -> None:
        super().__init__(split.flat, given, batches)
        self.split = split
        self.batch_size = batch_size
        self.predicates: dict[str, tf.Tensor] = {}

    def batch(self, op: tf.Operation) -> None:
        split = self.split
        site = split.site(op)
        if not (any(site.stacked) or is_draw(op.type) or op.type in CONTROL):
            self.copy(op)
            return
        inputs = [self.tensors[tensor.name] for tensor in op.inputs]
        if op.type == "Switch" and (site.stacked[1] or predicate_of(op) not in self.predicates):
            self.predicates[predicate_of(op)] = inputs[1]
        here = Call(**vars(site), inputs=inputs, batch_size=self.batch_size, holds=self.holds)
        with self.waiting_as(op):
            self.record(op, RULES[op.type].build(here))
        for old in op.outputs[: 1 if op.type == "Merge" else None]:
            shape = batch_shape(old) if old.name in split.stacked else old.shape
            self.tensors[old.name].set_shape(shape)

    def holds(self, condition: Condition) -> tf.Tensor:
        predicate, value = condition
        return self.predicates[predicate] if value else ~self.predicates[predicate]

    def rows(self, tensor: tf.Tensor) -> tf.Tensor:
        value = self.tensors[tensor.name]
        return value if tensor.name in self.split.stacked else repeated(value, self.batch_size)
