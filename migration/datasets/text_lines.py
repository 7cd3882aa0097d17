"""TextLineReader. TextLineDataset would also drop the carriage returns inside a line."""

import tensorflow as tf

from migration.datasets.elements import plain
from migration.datasets.file_bytes import chunks


def text_lines(name: tf.Tensor, size: tf.Tensor) -> tf.data.Dataset:
    def split(
        state: tuple[tf.Tensor, tf.Tensor], chunk: tf.Tensor
    ) -> tuple[tuple[tf.Tensor, tf.Tensor], tf.Tensor]:
        unfinished, position = state
        position += tf.cast(tf.strings.length(chunk), tf.int64)
        at_end = tf.equal(position, size)
        text = tf.strings.regex_replace(tf.strings.join([unfinished, chunk]), "\r\n", "\n")
        lines = tf.raw_ops.StringSplitV2(input=[text], sep="\n").values
        last = tf.strings.regex_replace(lines[-1], "\r\\z", "")
        last_counts = tf.cast(at_end & tf.not_equal(last, ""), tf.int32)
        return (lines[-1], position), tf.concat([lines[:-1], tf.fill([last_counts], last)], 0)

    start = (tf.constant(""), tf.constant(0, tf.int64))
    return chunks(name, 0, size, size).scan(start, plain(split)).unbatch()
