"""The meaning of each queue construct in tf.data."""

import tensorflow as tf

from migration.datasets import batchers, buckets, joins, producers, readers, transforms
from tf1_queues import stages


def dataset_of(stage: stages.Stage) -> tf.data.Dataset:
    """The literal mapping of `stage` and everything upstream of it."""
    match stage:
        case stages.Producer():
            return producers.produce(stage)
        case stages.Read():
            return readers.read(stage, dataset_of(stage.source))
        case stages.Transform():
            return transforms.transform(stage, dataset_of(stage.source))
        case stages.Batcher():
            return batchers.batch(stage, dataset_of(stage.source))
        case stages.Bucket():
            return buckets.bucket(stage, dataset_of(stage.source))
        case stages.Join():
            return joins.join([dataset_of(source) for source in stage.sources])
        case stages.Zip():
            return joins.pair(stage, [dataset_of(source) for source in stage.sources])
        case stages.Shared():
            return joins.share(stage)
