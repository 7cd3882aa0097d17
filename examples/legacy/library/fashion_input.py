"""A TF1 input module: CIFAR-style binary records, augmented and shuffled. See ../../keras_from_legacy.py."""
import tensorflow as tf

FLAGS = tf.app.flags.FLAGS
tf.app.flags.DEFINE_integer("batch_size", 50, "Images in a batch.")

SIDE = 28


def read_example(filename_queue):
    reader = tf.FixedLengthRecordReader(record_bytes=1 + SIDE * SIDE)
    _, value = reader.read(filename_queue)
    record = tf.decode_raw(value, tf.uint8)
    label = tf.to_int32(record[0])
    image = tf.to_float(tf.reshape(record[1:], [SIDE, SIDE, 1]))
    return image, label


def distorted_inputs(path):
    image, label = read_example(tf.train.string_input_producer([path]))
    image = tf.random_crop(image, [26, 26, 1])
    image = tf.image.random_flip_left_right(image)
    image = tf.image.per_image_standardization(image)
    return tf.train.shuffle_batch(
        [image, label], FLAGS.batch_size, capacity=600, min_after_dequeue=300, num_threads=2)
