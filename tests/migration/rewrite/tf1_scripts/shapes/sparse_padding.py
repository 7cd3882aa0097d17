"""dynamic_pad with sparse tensors: beside dense ones, alone, and in a dict."""
import tensorflow as tf

from support import records, show


def parsed():
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer(records(4, 3), 1, False))
    return tf.parse_single_example(record, {'run': tf.VarLenFeature(tf.int64)})


with tf.Graph().as_default():
    run = parsed()['run']
    dense, sparse = tf.train.batch([run.values + 1, run], 3, dynamic_pad=True)
    print(dense.shape.as_list())
    show([dense, sparse.indices, sparse.values, sparse.dense_shape])

with tf.Graph().as_default():
    sparse = tf.train.batch([parsed()['run']], 4, dynamic_pad=True, allow_smaller_final_batch=True)
    show(tf.sparse_tensor_to_dense(sparse, -1))

with tf.Graph().as_default():
    run = parsed()['run']
    batch = tf.train.batch({'dense': run.values, 'sparse': run}, 2, dynamic_pad=True)
    show([batch['dense'], tf.sparse_tensor_to_dense(batch['sparse'], -1)])

with tf.Graph().as_default():
    tensors = [tf.constant(7)]
    tensors.append(parsed()['run'] * 2)
    _, sparse = tf.train.batch(tensors, 2, dynamic_pad=True)
    show(tf.sparse_tensor_to_dense(sparse, -1))

with tf.Graph().as_default():
    n = tf.train.range_input_producer(4, 1, False).dequeue()
    _, sparse = tf.train.batch([n] + [tf.sparse.from_dense(tf.range(n + 1))], 2, dynamic_pad=True)
    show(tf.sparse_tensor_to_dense(sparse, -1))
