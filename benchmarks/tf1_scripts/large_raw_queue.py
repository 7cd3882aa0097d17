"""A queue with room for 3 GB of images, which are large in their TFRecord file too."""

import os
import sys

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
print("imported", flush=True)

folder = sys.argv[1]
filename_queue = tf.train.string_input_producer([os.path.join(folder, "raw.tfrecord")])
_, record = tf.TFRecordReader().read(filename_queue)
raw = tf.parse_single_example(record, {"image": tf.FixedLenFeature([], tf.string)})["image"]
image = tf.cast(tf.reshape(tf.decode_raw(raw, tf.uint8), [128, 128, 3]), tf.float32)
batch = tf.train.shuffle_batch([image], 32, capacity=15000, min_after_dequeue=100)

with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    sess.run(batch)
    print("first batch", flush=True)
    for _ in range(20):
        sess.run(batch)
    coord.request_stop()
    coord.join(threads)
