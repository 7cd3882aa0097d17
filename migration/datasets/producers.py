"""Input producers: every row once an epoch, in TF1's own order when there is a seed."""

import tensorflow as tf

from migration.datasets.elements import plain
from tf1_queues.stages import Element, Producer

_PHILOX = 1


def produce(stage: Producer) -> tf.data.Dataset:
    values = tf.nest.map_structure(tf.convert_to_tensor, stage.values)
    count = tf.shape(tf.nest.flatten(values)[0], tf.int64)[0]
    if stage.shuffle and stage.seed is not None:
        return _in_seeded_order(stage, values, count, stage.seed)
    rows = tf.data.Dataset.from_tensor_slices(values)
    if stage.shuffle:
        rows = rows.shuffle(tf.maximum(count, 1))
    return rows.repeat(stage.num_epochs)


def _in_seeded_order(
    stage: Producer, values: Element, count: tf.Tensor, seed: int
) -> tf.data.Dataset:
    """RandomShuffle's draws, made without state so that they can be checkpointed and sharded.

    That op runs Philox with the graph seed as key and the op seed as the counter's high half.
    Each epoch uses count - 1 numbers, and Philox makes four to a step.
    """
    key = tf.constant([stage.graph_seed % 2**64], tf.uint64)
    steps_per_epoch = (count + 2) // 4

    def order(epoch: tf.Tensor) -> tf.Tensor:
        counter = tf.cast(tf.stack([epoch * steps_per_epoch, seed]), tf.uint64)
        return tf.raw_ops.StatelessShuffle(
            value=tf.range(count), key=key, counter=counter, alg=_PHILOX
        )

    def rows(positions: tf.Tensor) -> Element:
        return tf.nest.map_structure(lambda array: tf.gather(array, positions), values)

    epochs = (
        tf.data.Dataset.range(stage.num_epochs) if stage.num_epochs else tf.data.Dataset.counter()
    )
    orders = epochs.map(plain(order))
    if all(array.shape.rank == 1 for array in tf.nest.flatten(values)):
        return orders.map(plain(rows)).unbatch()
    # Large rows are fetched singly, to avoid a shuffled copy of all the data.
    return orders.unbatch().map(plain(rows))
