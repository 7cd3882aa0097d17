"""Serves the queues of a running TF1 program from tf.data."""
