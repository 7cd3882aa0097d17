"""Moves TensorFlow 1 queue code to tf.data, with proof."""

from typing import TYPE_CHECKING

from migration.errors import ConversionError
from tf1_queues._lazy import lazy_names

if TYPE_CHECKING:
    from migration.convert import explain, from_legacy, to_dataset
    from migration.equivalence import assert_equivalent, compare

__all__ = [
    "ConversionError",
    "assert_equivalent",
    "compare",
    "explain",
    "from_legacy",
    "to_dataset",
]

__getattr__ = lazy_names(
    __name__,
    {
        "assert_equivalent": ".equivalence",
        "compare": ".equivalence",
        "explain": ".convert",
        "from_legacy": ".convert",
        "to_dataset": ".convert",
    },
)
