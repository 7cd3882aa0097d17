"""Runs an old program and its port, and compares what their input pipelines deliver."""
