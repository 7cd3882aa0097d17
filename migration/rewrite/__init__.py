"""Rewrites the source of queue programs into tf.data code. It runs none of that source."""
