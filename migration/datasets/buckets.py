"""Bucketing: a batch leaves whenever one bucket has collected enough examples."""

import tensorflow as tf

from migration.datasets.batchers import group
from migration.datasets.elements import of_element, plain
from tf1_queues.stages import Bucket


def bucket(stage: Bucket, pairs: tf.data.Dataset) -> tf.data.Dataset:
    sizes = stage.batch_sizes

    def size_of(number: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.constant(sizes, tf.int64), number)

    def batches(number: tf.Tensor, window: tf.data.Dataset) -> tf.data.Dataset:
        size = sizes[0] if len(set(sizes)) == 1 else size_of(number)
        examples = window.map(plain(lambda _, example: example))
        grouped = group(examples, size, stage.allow_smaller_final_batch, stage.dynamic_pad)
        return grouped.map(of_element(lambda batch: (tf.cast(number, tf.int32), batch), grouped))

    # An example whose number matches no bucket entered no queue.
    placed = pairs.filter(plain(lambda number, _: (number >= 0) & (number < len(sizes))))
    return placed.group_by_window(
        plain(lambda number, _: tf.cast(number, tf.int64)),
        plain(batches),
        window_size_func=plain(size_of),
    )
