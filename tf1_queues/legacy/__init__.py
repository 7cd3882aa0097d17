"""Old TensorFlow names and old Python on a current stack.

`activate` applies every fix to the user's code. `tf1` stands for the TensorFlow 1.15 module and
`contrib` for its `tf.contrib`; both work without `activate`, for ported source that still needs a
name which only this project supplies.
"""

from typing import TYPE_CHECKING, Any

from tf1_queues._lazy import lazy_names

if TYPE_CHECKING:
    from tf1_queues.legacy.activation import activate

    contrib: Any
    tf1: Any

__all__ = ["activate", "contrib", "tf1"]

__getattr__ = lazy_names(__name__, {"activate": ".activation", "contrib": ".view", "tf1": ".view"})
