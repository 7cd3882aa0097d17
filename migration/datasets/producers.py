"""Input producers: every row once an epoch, in TF1's own order when there is a seed.

The rows leave in blocks, which are what tf.distribute and the tf.data service deal out to workers.
"""

import tensorflow as tf

from migration.datasets.elements import plain
from tf1_queues.stages import Element, Producer

_PHILOX = 1
_FOR_EVER = 2**56
_MOST_BLOCKS = 64


def produce(stage: Producer) -> tf.data.Dataset:
    values = tf.nest.map_structure(tf.convert_to_tensor, stage.values)
    count = tf.shape(tf.nest.flatten(values)[0], tf.int64)[0]
    blocks = tf.minimum(count, _MOST_BLOCKS)
    if stage.shuffle and stage.seed is not None:
        return _in_seeded_order(stage, values, count, blocks, stage.seed)

    def block(number: tf.Tensor) -> tf.data.Dataset:
        part = _bounds(number, count, blocks)
        return _shardable_rows(tf.nest.map_structure(lambda array: array[part], values))

    rows = tf.data.Dataset.range(blocks).flat_map(plain(block))
    if stage.shuffle:
        rows = rows.shuffle(tf.maximum(count, 1))
    return rows.repeat(stage.num_epochs)


def _in_seeded_order(
    stage: Producer, values: Element, count: tf.Tensor, blocks: tf.Tensor, seed: int
) -> tf.data.Dataset:
    """RandomShuffle's draws, made without state so that they can be checkpointed and sharded.

    That op runs Philox with the graph seed as key and the op seed as the counter's high half.
    Each epoch uses count - 1 numbers, and Philox makes four to a step.
    """
    key = tf.constant([stage.graph_seed % 2**64], tf.uint64)
    steps_per_epoch = (count + 2) // 4
    # Large rows are fetched singly, to avoid a shuffled copy of much of the data.
    are_small = all(array.shape.rank == 1 for array in tf.nest.flatten(values))

    def rows(positions: tf.Tensor) -> Element:
        return tf.nest.map_structure(lambda array: tf.gather(array, positions), values)

    def block(number: tf.Tensor) -> tf.data.Dataset:
        epoch = number // blocks
        counter = tf.cast(tf.stack([epoch * steps_per_epoch, seed]), tf.uint64)
        order = tf.raw_ops.StatelessShuffle(
            value=tf.range(count), key=key, counter=counter, alg=_PHILOX
        )
        positions = order[_bounds(number % blocks, count, blocks)]
        return _shardable_rows(rows(positions) if are_small else positions)

    numbers = tf.data.Dataset.range(blocks * (stage.num_epochs or _FOR_EVER))
    ordered = numbers.flat_map(plain(block))
    ordered = ordered if are_small else ordered.map(plain(rows))
    # The `repeat` is never reached, but tells Keras and others that there is no end.
    return ordered if stage.num_epochs else ordered.repeat()


def _bounds(number: tf.Tensor, count: tf.Tensor, blocks: tf.Tensor) -> slice:
    return slice(number * count // blocks, (number + 1) * count // blocks)


def _shardable_rows(block: Element) -> tf.data.Dataset:
    # Auto-sharding divides the input of a function that holds a file reader, used or not.
    tf.raw_ops.TFRecordDataset(
        filenames=tf.constant([], tf.string), compression_type="", buffer_size=0
    )
    return tf.data.Dataset.from_tensor_slices(block)
