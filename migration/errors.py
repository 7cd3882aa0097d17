"""The refusal to convert something that could not be converted faithfully."""

from tf1_queues.errors import FindingError


class ConversionError(FindingError, ValueError):
    """A queue pipeline has no faithful tf.data equivalent. The message gives the line and why."""
