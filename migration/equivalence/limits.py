"""Defaults, kept apart so that a command's help can show them without TensorFlow."""

RTOL = 1e-5
ATOL = 1e-5
MAX_EXAMPLES = 250_000
