"""A file's size and bytes, found by ops when the file is read, in bounded memory."""

import tensorflow as tf

from migration.datasets.elements import plain

_CHUNK_BYTES = 1 << 18
_SIZE_BITS = 48


def file_size(name: tf.Tensor) -> tf.Tensor:
    """No op gives a file's size, so a large file's is found one bit at a time."""

    def try_bit(known: tf.Tensor, bit: tf.Tensor) -> tf.Tensor:
        guess = known + tf.bitwise.left_shift(tf.constant(1, tf.int64), bit)
        return tf.where(_is_longer(name, guess - 1), guess, known)

    bits = tf.data.Dataset.range(_SIZE_BITS - 1, -1, -1)
    return tf.cond(
        _is_longer(name, _CHUNK_BYTES),
        lambda: bits.reduce(tf.constant(0, tf.int64), plain(try_bit)),
        lambda: tf.cast(tf.strings.length(tf.io.read_file(name)), tf.int64),
    )


def chunks(name: tf.Tensor, start: int, end: tf.Tensor, size: tf.Tensor) -> tf.data.Dataset:
    """The bytes from `start` to `end` of a file of `size` bytes, in pieces."""
    # The odd piece comes first, because skipping a header means reading through it.
    odd_end = start + tf.maximum(end - start, 0) % _CHUNK_BYTES
    odd = pieces(name, tf.maximum(odd_end - start, 1), start, odd_end, size)
    return odd.concatenate(pieces(name, _CHUNK_BYTES, odd_end, end, size))


def pieces(
    name: tf.Tensor,
    length: tf.Tensor | int,
    start: tf.Tensor | int,
    end: tf.Tensor,
    size: tf.Tensor,
) -> tf.data.Dataset:
    """The bytes from `start` to `end`, which must be a whole number of pieces of `length`."""
    whole = tf.data.FixedLengthRecordDataset(
        name, length, start, tf.maximum(size - end, 0), buffer_size=_CHUNK_BYTES
    )
    # take(0) never opens the file, which may be shorter than its own header.
    return whole.take(tf.where(end > start, tf.constant(-1, tf.int64), 0))


def _is_longer(name: tf.Tensor, length: tf.Tensor | int) -> tf.Tensor:
    before_footer = tf.data.FixedLengthRecordDataset(name, 1, footer_bytes=length, buffer_size=1)
    # A file shorter than the footer fails on every attempt, so make just one.
    once = tf.data.Dataset.choose_from_datasets([before_footer], tf.data.Dataset.range(1))
    return once.ignore_errors().reduce(False, plain(lambda *_: True))
