"""Streams that merge into one queue, and a stream that several consumers share."""

from collections.abc import Sequence

import tensorflow as tf

from migration.datasets.elements import plain
from tf1_queues.stages import Shared


def join(sources: Sequence[tf.data.Dataset]) -> tf.data.Dataset:
    """Take turns, as equally fast threads do, until every source has ended."""
    turns = tf.data.Dataset.range(len(sources)).repeat()
    return tf.data.Dataset.choose_from_datasets(list(sources), turns, stop_on_empty_dataset=False)


def share(stage: Shared) -> tf.data.Dataset:
    attempts = tf.data.Dataset.from_tensors(0).repeat().map(plain(lambda _: stage.take()))
    taken = attempts.take_while(plain(lambda attempt: attempt.has_value()))
    return taken.map(plain(lambda attempt: attempt.get_value()))
