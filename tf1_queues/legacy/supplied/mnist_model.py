"""The tutorials' `mnist` module: the small network that their TFRecord reader trains."""

from typing import Any

import tensorflow

tf = tensorflow.compat.v1

NUM_CLASSES = 10
IMAGE_SIZE = 28
IMAGE_PIXELS = IMAGE_SIZE**2


def inference(images: Any, hidden1_units: int, hidden2_units: int) -> Any:
    hidden = _dense("hidden1", images, IMAGE_PIXELS, hidden1_units, tf.nn.relu)
    hidden = _dense("hidden2", hidden, hidden1_units, hidden2_units, tf.nn.relu)
    return _dense("softmax_linear", hidden, hidden2_units, NUM_CLASSES, lambda logits: logits)


def loss(logits: Any, labels: Any) -> Any:
    return tf.losses.sparse_softmax_cross_entropy(tf.cast(labels, tf.int64), logits)


def training(loss: Any, learning_rate: Any) -> Any:
    tf.summary.scalar("loss", loss)
    step = tf.Variable(0, name="global_step", trainable=False)
    return tf.train.GradientDescentOptimizer(learning_rate).minimize(loss, global_step=step)


def evaluation(logits: Any, labels: Any) -> Any:
    """How many of the batch are right."""
    return tf.reduce_sum(tf.cast(tf.nn.in_top_k(logits, labels, 1), tf.int32))


def _dense(scope: str, inputs: Any, fan_in: int, units: int, activation: Any) -> Any:
    with tf.name_scope(scope):
        start = tf.truncated_normal([fan_in, units], stddev=fan_in**-0.5)
        weights = tf.Variable(start, name="weights")
        biases = tf.Variable(tf.zeros([units]), name="biases")
        return activation(tf.matmul(inputs, weights) + biases)
