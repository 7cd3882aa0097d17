"""Keeps TensorFlow 1 queue code working on current TensorFlow."""
