"""Readers that tf.data has no short spelling for. `port` copies them into a helper module.

No op gives a file's size without reading it, so the streaming forms ask Python. The forms that hold
a file in memory are for graphs that another process may load.
"""

from typing import Any

import tensorflow as tf

_BLOCK_BYTES = 65536


def file_names(names: Any) -> Any:
    """A dataset of the names in a list or a tensor. An empty list is an error."""
    if not tf.is_tensor(names):
        if not names:
            raise ValueError("There are no input files.")
        if len(names) > 10000 and all(isinstance(n, str) and "\0" not in n for n in names):
            # TensorFlow starts several times as fast with one long string as with many.
            names = tf.compat.v1.strings.split(["\0".join(names)], "\0").values
    return tf.data.Dataset.from_tensor_slices(tf.convert_to_tensor(names))


def text_lines(path: Any) -> Any:
    """A file's lines. Unlike TextLineDataset, it keeps a carriage return inside a line."""
    size = _file_size(path)
    # The odd block comes first, because skipping a header means reading through it.
    first = tf.where(size < 2**24, size, size % _BLOCK_BYTES)
    blocks = tf.data.FixedLengthRecordDataset(path, tf.maximum(first, 1), 0, size - first)
    if_more = tf.fill([tf.sign(size - first)], path)
    others = tf.data.FixedLengthRecordDataset(if_more, _BLOCK_BYTES, first)
    return _split_lines(blocks.concatenate(others))


def text_lines_in_memory(path: Any) -> Any:
    """A file's lines. Unlike TextLineDataset, it keeps a carriage return inside a line."""
    data = tf.io.read_file(path)
    starts = tf.data.Dataset.range(0, _byte_count(data), _BLOCK_BYTES)
    return _split_lines(starts.map(lambda at: tf.strings.substr(data, at, _BLOCK_BYTES)))


def fixed_length_records(
    path: Any, record_bytes: int, header_bytes: int = 0, footer_bytes: int = 0
) -> Any:
    """A file's records. Unlike FixedLengthRecordDataset, it skips a partial last record."""
    length, header, footer = (int(n or 0) for n in (record_bytes, header_bytes, footer_bytes))
    spare = (_file_size(path) - header - footer) % length
    return tf.data.FixedLengthRecordDataset(path, length, header, footer + spare)


def fixed_length_records_in_memory(
    path: Any, record_bytes: int, header_bytes: int = 0, footer_bytes: int = 0, hop_bytes: int = 0
) -> Any:
    """A file's whole records, which start `hop_bytes` apart if that is given."""
    data = tf.io.read_file(path)
    length, header, footer = (int(n or 0) for n in (record_bytes, header_bytes, footer_bytes))
    end = _byte_count(data) - footer - length + 1
    starts = tf.data.Dataset.range(header, end, int(hop_bytes or length))
    return starts.map(lambda at: tf.strings.substr(data, at, length))


def with_number_keys(records: Any, path: Any, first: int = 0) -> Any:
    """Pair each record with the key that its reader gave it, `path:number`."""
    numbered = records.enumerate(first)
    return numbered.map(lambda number, record: (path + ":" + tf.strings.as_string(number), record))


def with_offset_keys(records: Any, path: Any) -> Any:
    """Pair each TFRecord with the key that its reader gave it, `path:offset`."""

    def with_key(offset: Any, record: Any) -> Any:
        size = tf.strings.length(record) + 16  # With its length and checksums.
        key = path + ":" + tf.strings.as_string(offset)
        return offset + tf.cast(size, tf.int64), (key, record)

    return records.scan(tf.constant(0, tf.int64), with_key)


def _split_lines(blocks: Any) -> Any:
    def split(rest: Any, block: Any) -> Any:
        lines = tf.compat.v2.strings.split(rest + block, "\n")
        is_end = tf.equal(block, "") & ~tf.strings.regex_full_match(rest, "\r?")
        whole = tf.cond(is_end, lambda: lines, lambda: lines[:-1])
        return lines[-1], tf.strings.regex_replace(whole, "\r$", "")

    return blocks.concatenate(tf.data.Dataset.from_tensors("")).scan("", split).unbatch()


def _file_size(path: Any) -> Any:
    return tf.numpy_function(lambda name: tf.io.gfile.stat(name).length, [path], tf.int64)


def _byte_count(data: Any) -> Any:
    """The length of a file's contents, which may not fit `tf.strings.length`."""
    return tf.size(tf.io.decode_raw(data, tf.uint8), out_type=tf.int64)
