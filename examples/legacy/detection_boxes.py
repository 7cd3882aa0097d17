"""Store pictures with any number of boxes each, batch them, and look at them with OpenCV."""
import collections

import cv2
import numpy as np
import tensorflow as tf

RECORDS = "boxes.tfrecord"
SIZE = 64
BATCH = 4


def integers(values):
    if not isinstance(values, collections.Iterable):
        values = [values]
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def write_records():
    writer = tf.python_io.TFRecordWriter(RECORDS)
    for number in range(8):
        picture = np.zeros((SIZE, SIZE, 3), np.uint8)
        lefts = [4 + 20 * box for box in range(1 + number % 3)]
        for left in lefts:
            cv2.rectangle(picture, (left, 20), (left + 12, 40), (0, 255, 0), -1)
        example = tf.train.Example(features=tf.train.Features(feature={
            "pixels": tf.train.Feature(bytes_list=tf.train.BytesList(value=[picture.tostring()])),
            "count": integers(len(lefts)),
            "lefts": integers(lefts),
        }))
        writer.write(example.SerializeToString())
    writer.close()


def read_batch():
    """Batch first and parse afterwards, since the number of boxes varies."""
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer([RECORDS]))
    records = tf.train.shuffle_batch([record], BATCH, capacity=20, min_after_dequeue=8)
    parsed = tf.parse_example(records, {
        "pixels": tf.FixedLenFeature([], tf.string),
        "count": tf.FixedLenFeature([], tf.int64),
        "lefts": tf.VarLenFeature(tf.int64),
    })
    pictures = tf.reshape(tf.decode_raw(parsed["pixels"], tf.uint8), [BATCH, SIZE, SIZE, 3])
    return pictures, parsed["count"], tf.sparse_tensor_to_dense(parsed["lefts"], -1)


write_records()
batch = read_batch()
with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    for step in range(2):
        pictures, counts, lefts = sess.run(batch)
        print(pictures.shape, "boxes match:", np.array_equal((lefts >= 0).sum(axis=1), counts))
        cv2.imshow("first of the batch", pictures[0])
        cv2.waitKey(0)
    cv2.destroyAllWindows()
    coord.request_stop()
    coord.join(threads)
