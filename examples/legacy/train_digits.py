"""Write small digit-like images to a TFRecord file, then train a classifier from a shuffle queue."""
import numpy as np
import tensorflow as tf

RECORDS = "digits.tfrecords"
SIDE = 28
CLASSES = 10


def write_records(path, count):
    """Each image is noise, with a bright bar on the rows that its label picks."""
    random = np.random.RandomState(0)
    with tf.python_io.TFRecordWriter(path) as writer:
        for index in range(count):
            label = index % CLASSES
            image = random.randint(0, 100, (SIDE, SIDE)).astype(np.uint8)
            image[4 + 2 * label:6 + 2 * label] = 255
            example = tf.train.Example(features=tf.train.Features(feature={
                "image_raw": tf.train.Feature(bytes_list=tf.train.BytesList(value=[image.tobytes()])),
                "label": tf.train.Feature(int64_list=tf.train.Int64List(value=[label])),
            }))
            writer.write(example.SerializeToString())


def inputs(path, batch_size, num_epochs):
    filename_queue = tf.train.string_input_producer([path], num_epochs=num_epochs)
    reader = tf.TFRecordReader()
    _, serialized = reader.read(filename_queue)
    features = tf.parse_single_example(serialized, features={
        "image_raw": tf.FixedLenFeature([], tf.string),
        "label": tf.FixedLenFeature([], tf.int64),
    })
    image = tf.decode_raw(features["image_raw"], tf.uint8)
    image.set_shape([SIDE * SIDE])
    image = tf.cast(image, tf.float32) / 255.0 - 0.5
    label = tf.cast(features["label"], tf.int32)
    return tf.train.shuffle_batch(
        [image, label], batch_size=batch_size, num_threads=2, capacity=400, min_after_dequeue=100)


def main():
    write_records(RECORDS, 1000)
    images, labels = inputs(RECORDS, batch_size=50, num_epochs=3)

    weights = tf.Variable(tf.zeros([SIDE * SIDE, CLASSES]))
    biases = tf.Variable(tf.zeros([CLASSES]))
    logits = tf.matmul(images, weights) + biases
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    accuracy = tf.reduce_mean(tf.cast(tf.nn.in_top_k(logits, labels, 1), tf.float32))
    train_op = tf.train.GradientDescentOptimizer(0.05).minimize(loss)

    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess=sess, coord=coord)
        steps = 0
        try:
            while not coord.should_stop():
                _, last_accuracy = sess.run([train_op, accuracy])
                steps += 1
        except tf.errors.OutOfRangeError:
            print("trained for %d steps, last batch %.0f%% right" % (steps, 100 * last_accuracy))
        finally:
            coord.request_stop()
        coord.join(threads)


if __name__ == "__main__":
    main()
