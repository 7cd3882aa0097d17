"""Read CSV rows through a queue into a TFRecord file, with names from before TensorFlow 1.0."""
import tensorflow as tf

flags = tf.app.flags
flags.DEFINE_integer("rows", 12, "How many rows to make up.")
FLAGS = flags.FLAGS


def csv_row(path):
    files = tf.train.string_input_producer([path], num_epochs=1)
    _, line = tf.TextLineReader(skip_header_lines=1).read(files)
    label, width, height = tf.decode_csv(line, [[0], [0.0], [1.0]])
    sides = tf.pack([width, height])
    return tf.concat(0, [sides, [tf.mul(width, height)]]), label


def main(_):
    with open("shapes.csv", "w") as f:
        f.write("label,width,height\n")
        for row in range(FLAGS.rows):
            f.write("%d,%d,%s\n" % (row % 2, row, "2" if row % 2 else ""))

    row = csv_row("shapes.csv")
    with tf.Session() as sess, tf.python_io.TFRecordWriter("shapes.tfrecords") as writer:
        sess.run(tf.initialize_local_variables())
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)
        try:
            while True:
                features, label = sess.run(row)
                example = tf.train.Example()
                example.features.feature["features"].float_list.value.extend(features)
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString())
        except tf.errors.OutOfRangeError:
            coord.request_stop()
        coord.join(threads)

    examples = [tf.train.Example.FromString(r) for r in tf.python_io.tf_record_iterator("shapes.tfrecords")]
    area = sum(example.features.feature["features"].float_list.value[2] for example in examples)
    print("%d records, total area %d" % (len(examples), area))


if __name__ == "__main__":
    tf.app.run()
