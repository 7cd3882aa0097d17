"""`map_and_batch` gives what `map` and `batch` give."""

import gc

import numpy as np
import pytest
import tensorflow as tf

import migration
from tests.migration.vectorize.helpers import arrays, example
from tests.migration.vectorize.images import encoded, picture

v1 = tf.compat.v1
Dataset = tf.data.Dataset


def examples():
    return Dataset.from_tensor_slices(
        [example(pixels=bytes([n] * 6), words=list(range(n + 1))) for n in range(7)]
    )


def parsed(record, words=None):
    features = {
        "pixels": tf.io.FixedLenFeature([], tf.string),
        **({"words": words} if words else {}),
    }
    result = tf.io.parse_single_example(record, features)
    pixels = tf.reshape(tf.io.decode_raw(result["pixels"], tf.uint8), [2, 3])
    return {**result, "pixels": tf.cast(pixels, tf.float32) / 255}


def pairs():
    return Dataset.from_tensor_slices((np.arange(224, dtype="f"), {"y": np.arange(224)}))


def with_python_if(x, rest):
    if x > 3:
        x = -x
    return [x, rest["y"], 7, np.ones(2)]


def rescaled(x, _):
    return tf.cast(x / 224.0 * 224.0, tf.int32)


CASES = {
    "parsing": (examples, parsed),
    "sparse": (examples, lambda record: parsed(record, tf.io.VarLenFeature(tf.int64))),
    "ragged": (pairs, lambda x, rest: (x + 1, tf.ragged.range([rest["y"] % 3, 2]))),
    "AutoGraph and a list": (pairs, with_python_if),
    "a list as one tensor": (pairs, lambda x, _: ([x, x + 1], x)),
    "no tensor": (pairs, lambda x, _: (x + 1, None)),
    "a cast after a quotient": (pairs, rescaled),
    "seeded": (pairs, lambda x, _: x * tf.random.uniform([2], seed=1)),
    "Python": (pairs, lambda x, _: tf.reshape(tf.numpy_function(np.sqrt, [x], "float32"), []) + 1),
}


@pytest.mark.parametrize("name", CASES)
def test_it_gives_what_map_and_batch_give(name):
    records, function = CASES[name]
    drop = len(name) % 2 == 1
    literal = records().map(function).batch(3, drop)
    fast = migration.map_and_batch(records(), function, 3, drop_remainder=drop)
    assert (fast.element_spec, len(fast)) == (literal.element_spec, len(literal))
    np.testing.assert_equal(arrays(fast), arrays(literal))


def test_the_function_runs_on_batches():
    fast = migration.map_and_batch(examples(), parsed, 3)
    graph = v1.GraphDef.FromString(fast._as_serialized_graph().numpy())
    kinds = [node.op for node in graph.node if "Dataset" in node.op and "Options" not in node.op]
    assert kinds[:3] == ["TensorSliceDataset", "BatchDatasetV2", "ParallelMapDatasetV2"]


def test_each_record_gets_its_own_draw():
    (batch,) = migration.map_and_batch(Dataset.range(9), lambda _: tf.random.normal([4]), 9)
    assert len(np.unique(batch, axis=0)) == 9


def test_graph_mode_with_padding_and_the_arithmetic_of_a_session():
    def function(x, rest):
        return rescaled(x, rest), tf.range(rest["y"] % 3)

    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [224])
        in_a_session = session.run(rescaled(x, None), {x: np.arange(224)})
        dataset = migration.map_and_batch(pairs(), function, 224, pad=True, fold_constants=True)
        numbers, padded = session.run(v1.data.make_one_shot_iterator(dataset).get_next())
    np.testing.assert_array_equal(numbers, in_a_session)
    assert padded[:3].tolist() == [[0, 0], [0, 0], [0, 1]]


def test_a_tf1_dataset_with_a_fed_batch_size():
    with tf.Graph().as_default(), v1.Session() as session:
        size = v1.placeholder(tf.int32, [])
        dataset = migration.map_and_batch(v1.data.Dataset.range(9), lambda n: n * 2, size)
        iterator = dataset.make_initializable_iterator()
        session.run(iterator.initializer, {size: 3})
        assert session.run(iterator.get_next()).tolist() == [0, 2, 4]


def test_a_cached_crop():
    def function(contents):
        return tf.slice(tf.io.decode_jpeg(contents, 3), [40, 40, 0], [8, 8, 3])

    files = Dataset.from_tensor_slices([encoded(picture(seed=n)) for n in range(2)]).repeat(3)
    fast = migration.map_and_batch(files, function, 2, cache=True)
    np.testing.assert_equal(arrays(fast), arrays(files.map(function).batch(2)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], abs, 2), "takes a tf.data.Dataset first"),
        ((Dataset.range(2), 2, abs), "function must be a function"),
        ((Dataset.range(2), abs, 0), "batch_size must be at least 1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        migration.map_and_batch(*arguments)


def test_a_py_func_outlives_the_dataset_object_in_a_graph():
    def negated(number):
        return tf.reshape(v1.py_func(lambda n: -n, [number], tf.int64), []) + 1

    with tf.Graph().as_default(), v1.Session() as session:
        dataset = migration.map_and_batch(Dataset.range(2), negated, 2)
        iterator = v1.data.make_initializable_iterator(dataset)
        start, batch = iterator.initializer, iterator.get_next()
        del dataset, iterator
        gc.collect()
        session.run(start)
        assert session.run(batch).tolist() == [1, 0]
