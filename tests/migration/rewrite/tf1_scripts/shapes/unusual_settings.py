"""Settings that are tensors or floats, or that change something when they are worked out."""
import numpy as np
import tensorflow as tf

from support import show, text


def numbers():
    return tf.train.range_input_producer(8, 1, False)


def popped(**options):
    n = numbers().dequeue()
    words = tf.string_split([tf.as_string(n * 37)], '')
    batch = tf.train.batch([n, words], options.pop('size', 8), dynamic_pad=True,
                           capacity=options.pop('capacity', 32))
    print(sorted(options))
    return batch[0]


with tf.Graph().as_default():
    show(popped(size=3, capacity=9))

with tf.Graph().as_default():
    size = tf.constant(4)
    batch = tf.train.batch([numbers().dequeue()], size)
    print(batch.shape.as_list())
    show(batch)

with tf.Graph().as_default():
    show(numbers().dequeue_many(tf.constant(2) + 1))

with tf.Graph().as_default():
    files = tf.train.string_input_producer(text(3), 1)
    _, lines = tf.TextLineReader().read_up_to(files, tf.constant(2, tf.int64))
    show(tf.string_to_number(lines, tf.int32))

with tf.Graph().as_default(), tf.Session() as sess:
    rows = tf.placeholder(tf.int32, [None, None])
    queue = tf.FIFOQueue(9, [tf.int32])
    add = queue.enqueue_many([rows])
    row = queue.dequeue()
    for width in (2, 3):
        sess.run(add, {rows: np.arange(2 * width).reshape(2, width)})
        print([sess.run(row).tolist() for _ in range(2)])

with tf.Graph().as_default():
    files = tf.train.string_input_producer(text(4), num_epochs=8 / 4)
    _, record = tf.FixedLengthRecordReader(32 / 8).read(files)
    show(tf.decode_raw(record, tf.uint8))
