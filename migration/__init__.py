"""Moves TensorFlow 1 queue code to tf.data, with proof."""

from typing import TYPE_CHECKING

from tf1_queues._lazy import lazy_names

if TYPE_CHECKING:
    from migration.convert import to_dataset
    from migration.equivalence import assert_equivalent, compare

__all__ = ["assert_equivalent", "compare", "to_dataset"]

__getattr__ = lazy_names(
    __name__,
    {
        "assert_equivalent": ".equivalence",
        "compare": ".equivalence",
        "to_dataset": ".convert",
    },
)
