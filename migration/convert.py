"""The public ways to get a tf.data.Dataset from queue code."""

import tensorflow as tf

from migration.datasets import dataset_of
from tf1_queues import QueuePipeline


def to_dataset(pipeline: QueuePipeline, *, optimize: bool = True) -> tf.data.Dataset:
    """The tf.data pipeline that delivers what `pipeline` delivers."""
    if not isinstance(pipeline, QueuePipeline):
        raise TypeError(
            f"to_dataset takes a QueuePipeline, not {pipeline!r}. For an old input function, "
            "use migration.from_legacy."
        )
    return dataset_of(pipeline._stage).prefetch(2)
