"""Moves TensorFlow 1 queue code to tf.data, with proof."""
