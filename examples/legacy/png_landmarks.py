"""Python 2: store a PNG and an array of points in each record, and read both back with tf.data."""
import numpy as np
import tensorflow as tf

RECORDS = "landmarks.tfrecord"
SIDE = 15


def write_records():
    pixels = tf.placeholder(tf.uint8, [SIDE, SIDE, 1])
    png = tf.image.encode_png(pixels)
    with tf.Session() as sess, tf.python_io.TFRecordWriter(RECORDS) as writer:
        for number in xrange(3):
            points = np.array([[number, SIDE / 2], [SIDE / 2, number]], np.int64)
            picture = np.zeros((SIDE, SIDE, 1), np.uint8)
            picture[points[:, 0], points[:, 1]] = 255
            fields = {"png": sess.run(png, {pixels: picture}), "points": points.tostring()}
            example = tf.train.Example()
            for name, value in fields.iteritems():
                example.features.feature[name].bytes_list.value.append(value)
            writer.write(example.SerializeToString())


def parse(record):
    parsed = tf.parse_single_example(record, {
        "png": tf.FixedLenFeature([], tf.string),
        "points": tf.FixedLenFeature([], tf.string),
    })
    points = tf.reshape(tf.decode_raw(parsed["points"], tf.int64), [2, 2])
    middle_row = tf.image.decode_png(parsed["png"])[SIDE / 2, :, 0]
    return points, tf.argmax(middle_row)


write_records()
sample = tf.data.TFRecordDataset(RECORDS).map(parse).make_one_shot_iterator().get_next()
with tf.Session() as sess:
    try:
        while True:
            points, brightest = sess.run(sample)
            print "points", points.tolist(), "middle row is lit at", brightest
    except tf.errors.OutOfRangeError:
        print "done"
