"""What Python did with a queue, and tf.data has no short spelling for. `port` copies these too."""

import collections
import copy
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf


def from_feeds(make_generator: Callable[[], Any], signature: Any) -> Any:
    """The dataset of what a generator yields, with each value copied and cast as a feed was."""

    def as_fed(value: Any, spec: Any) -> Any:
        return np.array(value, spec.dtype.as_numpy_dtype)

    def examples() -> Iterator[Any]:
        for each in make_generator():
            is_several = isinstance(signature, tuple)
            yield tuple(map(as_fed, each, signature)) if is_several else as_fed(each, signature)

    return tf.data.Dataset.from_generator(examples, output_signature=signature)


def shared_generator(make_generator: Callable[[], Any]) -> Callable[[str], Iterator[Any]]:
    """Let several datasets take from one generator, which yields `(name, example)` pairs."""
    lock = threading.Lock()
    waiting: dict[str, Any] = collections.defaultdict(collections.deque)
    started: list[Any] = []
    failures: list[Exception] = []

    def examples_for(name: str) -> Iterator[Any]:
        while True:
            with lock:
                while not waiting[name]:
                    if failures:
                        raise failures[0]
                    try:
                        started[:] = started or [make_generator()]
                        target, example = next(started[0])
                        waiting[target].append(copy.deepcopy(example))
                    except StopIteration:
                        return
                    except Exception as error:
                        failures.append(error)
                example = waiting[name].popleft()
            yield example

    return examples_for


def fed_rows(columns: Any, dtypes: Any, name: str | None = None) -> tuple[Any, Any]:
    """A dataset, and an op that adds the rows of `columns` to it.

    Each pass over the dataset takes the rows that have been added since the pass before.
    """
    pending, additions = [], []
    with tf.name_scope("fed_rows"), tf.compat.v1.device(None):
        for column, dtype in zip(tf.nest.flatten(columns), tf.nest.flatten(dtypes)):  # noqa: B905
            rows = tf.convert_to_tensor(column, dtype)
            pending.append(
                _private_variable(rows, tf.TensorShape([None]).concatenate(rows.shape[1:]))
            )
            is_set = tf.compat.v1.is_variable_initialized(pending[-1])
            earlier = tf.cond(is_set, pending[-1].read_value, lambda rows=rows: rows[:0])
            # Rows that have all been taken may have had another width.
            shape = tf.where(tf.shape(earlier)[0] > 0, tf.shape(earlier), tf.shape(rows[:0]))
            both = tf.concat([tf.reshape(earlier, shape), rows], 0)
            additions.append(pending[-1].assign(both, read_value=False))

    def take(_: Any) -> Any:
        taken = tuple(each.read_value() for each in pending)
        tf.debugging.assert_positive(tf.shape(taken[0])[0], "A step wants rows that were not fed.")
        for variable, rows in zip(pending, taken):  # noqa: B905
            variable.assign(rows[:0])
        return taken if len(taken) > 1 else taken[0]

    dataset = tf.data.Dataset.from_tensors(0).map(take, name="fed_rows")
    return dataset, tf.group(additions, name=name)


def next_on_demand(
    examples: Any, batch_size: Any = None, drop_remainder: bool = False, name: str | None = None
) -> Any:
    """The next example or batch, taken only when a step asks for it. Each step may feed a size."""
    with tf.name_scope("next_on_demand"), tf.compat.v1.device(None):
        wanted = tf.cast(1 if batch_size is None else batch_size, tf.int64)
        size = _private_variable(tf.identity(wanted), [])
        if batch_size is None:
            batches = examples
        elif tf.get_static_value(wanted) is not None:
            batches = examples.batch(tf.get_static_value(wanted), drop_remainder)
        else:
            batches = examples.group_by_window(
                lambda *_: size.read_value(),
                lambda count, window: window.batch(count, drop_remainder),
                window_size_func=lambda count: count,
                name="fed_batch_size",
            )
        options = tf.data.Options()
        options.experimental_optimization.inject_prefetch = False
        options.experimental_warm_start = False
        batches = batches.with_options(options)
        data = tf.compat.v1.data
        iterator = data.Iterator.from_structure(
            data.get_output_types(batches),
            data.get_output_shapes(batches),
            output_classes=data.get_output_classes(batches),
        )
        # The first step of each session starts the iterator.
        is_started = tf.compat.v1.is_variable_initialized(size)
        start = tf.cond(is_started, tf.no_op, lambda: tf.group(iterator.make_initializer(batches)))
        with tf.control_dependencies([start]):
            ready = size.assign(wanted, read_value=False)
    with tf.control_dependencies([ready]):
        return iterator.get_next(name)


def unfilled(**settings: Any) -> Any:
    """Stands where a queue was made, until the code that filled the queue sets its `dataset`."""
    return types.SimpleNamespace(**settings)


def only_what_is_used(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a dataset function skip the ops that its result does not need, as a graph does."""

    def run(*record: Any) -> Any:
        results: list[Any] = []
        whole = tf.compat.v1.wrap_function(lambda: results.append(function(*record)), [])
        # A py_func lives only as long as the graph that it was built in.
        tf.compat.v1.add_to_collection("py_func_graphs", whole.graph)
        parts = tf.nest.flatten(results[0], expand_composites=True)
        own = [n for n, part in enumerate(parts) if getattr(part, "graph", None) is whole.graph]
        for n, value in zip(own, whole.prune([], [parts[n] for n in own])()):  # noqa: B905
            value.set_shape(parts[n].shape)
            parts[n] = value
        return tf.nest.pack_sequence_as(results[0], parts, expand_composites=True)

    return run


def _private_variable(value: Any, shape: Any) -> Any:
    """A variable that no initializer or saver knows of."""
    return tf.compat.v1.Variable(
        value, trainable=False, collections=[], name="state", use_resource=True, shape=shape
    )
