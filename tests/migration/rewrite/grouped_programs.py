"""Generates programs that group records otherwise: in buckets, by towers, or beside sparse tensors.

They use `tf.contrib`, so the originals run under `tf1-queues run`.
"""

from textwrap import indent
from typing import NamedTuple

from hypothesis import strategies as st

from tests.migration.rewrite.programs import NOISES, READS, SOURCES, STEPS, STRUCTURES, Piece

HEADING = """\
import collections
import functools
import numpy as np
import tensorflow as tf
import generated_support as support
"""


class Grouping(NamedTuple):
    """Code that makes `towers`, a list of batches, and whether one order gives the same batches."""

    code: str
    is_repeatable: bool = True


_SMALLER = "allow_smaller_final_batch=True"
_BY_LENGTH = "_, batch = tf.contrib.training.bucket_by_sequence_length(\n    {})\ntowers = [batch]"
_BY_NUMBER = "_, batch = tf.contrib.training.bucket(\n    {})\ntowers = [batch]"
_TOWERS = "towers = []\nfor tower in range(3):\n    with tf.name_scope('tower_%d' % tower):\n"
_PREFETCHED = "tf.contrib.slim.prefetch_queue.prefetch_queue(tf.train.batch(tensors, 3, PAD))"
GROUPINGS = [
    Grouping(_BY_LENGTH.format("number % 5, tensors, 2, [1, 3], PAD, LAST")),
    Grouping(_BY_LENGTH.format("number, tensors, [3, 1, 2], [4, 9], PAD, LAST")),
    Grouping(_BY_LENGTH.format("number, tensors, 2, [6], PAD, keep_input=number > 1, LAST")),
    Grouping(_BY_NUMBER.format("tensors, number % 3, 3, 3, PAD, LAST")),
    Grouping(_BY_NUMBER.format("tensors, number % 4 - 1, [2, 3], 2, PAD, LAST")),
    Grouping(f"{_TOWERS}        towers.append(tf.train.batch(tensors, 2, PAD, {_SMALLER}))", False),
    Grouping(f"ready = {_PREFETCHED}\n{_TOWERS}        towers.append(ready.dequeue())"),
    Grouping(f"ready = {_PREFETCHED}\ntowers = [ready.dequeue() for _ in range(2)]"),
    Grouping("towers = [tf.train.batch(tensors, 5, PAD, LAST)]"),
    Grouping("towers = [tf.train.batch_join([tensors], 5, PAD, LAST)]"),
    Grouping("towers = [tf.train.maybe_batch(tensors, number > 2, 2, PAD, LAST)]"),
]
_WORDS = "tf.string_split([tf.substr('a b c d e', 0, 2 * (number % 5) + 1)])"
# Each makes an `extra` whose size varies, so it needs padding.
UNEVEN = [
    Piece("extra = tf.range(number % 4)"),
    Piece("extra = tf.fill([number % 3 + 1, 2], tf.as_string(number))"),
    Piece(f"extra = {_WORDS}"),
    Piece("extra = tf.strings.split([tf.substr('a b c', 0, 2 * (number % 3) + 1)])"),
    Piece("extra = tf.sparse.from_dense(tf.range(number % 4 + 1)) * 2"),
    Piece(f"words = {_WORDS}\nextra = words.values"),
    Piece("extra = spell(number)", top=f"def spell(number):\n    return {_WORDS}"),
    Piece(
        "places = tf.cast(tf.range(number % 3 + 1), tf.int64)\n"
        "extra = tf.SparseTensor(tf.reshape(places, [-1, 1]), places * 2, [3])"
    ),
]
_LEARN = (
    "tf.contrib.learn.{}(\n    support.records(), 1, {}, randomize_input=False, num_epochs=EPOCHS)"
)
_FEATURES = "{'n': tf.FixedLenFeature([], tf.int64)}"
_FIRST = "\nnumber = tf.cast(example['n'][0], tf.int32)"
LEARN_SOURCES = [
    Piece(
        f"records = {_LEARN.format('read_batch_examples', 'tf.TFRecordReader')}\n"
        f"example = tf.parse_example(records, {_FEATURES}){_FIRST}"
    ),
    Piece(f"example = {_LEARN.format('read_batch_record_features', _FEATURES)}{_FIRST}"),
]
_ALL = "number, extra, noise"
SHAPES = [
    "def inputs():\n{read}\n{group}\n    return towers",
    f"def read():\n{{read}}\n    return {_ALL}\n"
    f"def inputs():\n    {_ALL} = read()\n{{group}}\n    return towers",
    f"def group({_ALL}):\n{{group}}\n    return towers\n"
    f"def inputs():\n{{read}}\n    return group({_ALL})",
]


@st.composite
def grouped_programs(draw):
    """A program, as the text of each of its files."""
    is_padded = draw(st.booleans())
    kinds = (SOURCES + LEARN_SOURCES, UNEVEN if is_padded else STEPS, NOISES)
    pieces = [draw(st.sampled_from(each)) for each in kinds]
    # A prefetch queue takes only tensors whose size is known.
    groupings = [each for each in GROUPINGS if not (is_padded and "prefetch" in each.code)]
    structure, grouping, shape, read = (
        draw(st.sampled_from(each)) for each in (STRUCTURES, groupings, SHAPES, READS)
    )
    parts = {
        "read": "\n".join(filter(None, [p.outer for p in pieces] + [p.inner for p in pieces])),
        "group": f"{structure}\n{grouping.code}",
    }
    inputs = shape.format(**{name: indent(text, "    ") for name, text in parts.items()})
    epochs = draw(st.sampled_from([1, 2]))
    # Without a last, smaller batch, the order decides which records are left over.
    for word, code in {
        "READ": read.replace("\n", "\n    "),
        "OPTIONS": f"num_epochs=EPOCHS, {draw(st.sampled_from(['shuffle=False', 'seed=3']))}",
        "LIMIT": str(12 * epochs),
        "EPOCHS": str(epochs),
        "PAD,": f"dynamic_pad={is_padded},",
        "PAD)": f"dynamic_pad={is_padded})",
        "LAST": f"allow_smaller_final_batch={draw(st.booleans())}",
    }.items():
        inputs = inputs.replace(word, code)
    top = "".join(f"{p.top}\n" for p in pieces if p.top)
    top = top.replace("OPTIONS", f"num_epochs={epochs}, shuffle=False")
    use = f"support.drain(inputs(), whole={grouping.is_repeatable})\n"
    return {"main.py": f"{HEADING}{top}{inputs}\n{use}"}
