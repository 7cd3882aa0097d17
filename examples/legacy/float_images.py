"""Resize JPEG files, store them as float32 records, and turn the records back into pictures."""
import numpy as np
import scipy.misc
import tensorflow as tf

RECORDS = "floats.tfrecords"
SIDE = 16

for label in range(3):
    ramp = np.tile(np.linspace(0, 80 * (label + 1), 40), (30, 1))
    scipy.misc.imsave("photo%d.jpg" % label, np.dstack([ramp] * 3).astype(np.uint8))

jpeg = tf.placeholder(tf.string)
floats = tf.image.convert_image_dtype(tf.image.decode_jpeg(jpeg, 3), tf.float32)
resized = tf.image.resize_images(floats, [SIDE, SIDE])
with tf.Session() as sess, tf.python_io.TFRecordWriter(RECORDS) as writer:
    for label in range(3):
        data = tf.gfile.FastGFile("photo%d.jpg" % label, "r").read()
        example = tf.train.Example()
        example.features.feature["floats"].bytes_list.value.append(sess.run(resized, {jpeg: data}).tostring())
        example.features.feature["label"].int64_list.value.append(label)
        writer.write(example.SerializeToString())

_, record = tf.TFRecordReader().read(tf.train.string_input_producer([RECORDS]))
parsed = tf.parse_single_example(record, {
    "floats": tf.FixedLenFeature([], tf.string),
    "label": tf.FixedLenFeature([], tf.int64),
})
with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    for _ in range(3):
        values = sess.run(parsed)
        picture = np.fromstring(values["floats"], np.float32).reshape(SIDE, SIDE, 3)
        scipy.misc.imsave("small%d.png" % values["label"], (picture * 255).astype(np.uint8))
        print("picture %d: %s, brightest %.1f" % (values["label"], picture.shape, picture.max()))
    coord.request_stop()
    coord.join(threads)
