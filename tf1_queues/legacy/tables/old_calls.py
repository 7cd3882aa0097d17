"""Functions that kept their name at TensorFlow 1.0 but changed their arguments.

Only old calls that TensorFlow 1.15 rejected are here, so no call that worked changes its meaning.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

#: How to tell that positional arguments are in the old order:
#: - "axis first": the first is a single integer, where the new order has the values;
#: - "positional": there are any at all, since TensorFlow 1 took only keywords;
#: - "two sizes": the second is a single integer, where the new order has a pair;
#: - "axis flags": the second is a boolean for each axis, where it is now the axes' numbers.
#:   A list of Python booleans with no repeats does not count: 1.15 took it for axes 0 and 1.
Sign = Literal["axis first", "positional", "two sizes", "axis flags"]


@dataclass(frozen=True)
class OldCall:
    sign: Sign
    #: The old parameters in order.
    parameters: tuple[str, ...] = ()
    #: Old keyword -> new keyword. Old parameters that share a new one become a list, in order.
    keywords: Mapping[str, str] = field(default_factory=dict)


OLD_CALLS = {
    "concat": OldCall("axis first", ("concat_dim", "values", "name"), {"concat_dim": "axis"}),
    "split": OldCall(
        "axis first",
        ("split_dim", "num_split", "value", "name"),
        {"split_dim": "axis", "num_split": "num_or_size_splits"},
    ),
    # Current TensorFlow takes these three by position again, but with the labels first.
    "nn.softmax_cross_entropy_with_logits": OldCall(
        "positional", ("logits", "labels", "dim", "name")
    ),
    "nn.sparse_softmax_cross_entropy_with_logits": OldCall(
        "positional", ("logits", "labels", "name")
    ),
    "nn.sigmoid_cross_entropy_with_logits": OldCall(
        "positional", ("logits", "targets", "name"), {"targets": "labels"}
    ),
    "image.resize_images": OldCall(
        "two sizes",
        ("images", "new_height", "new_width", "method", "align_corners"),
        {"new_height": "size", "new_width": "size"},
    ),
    "reverse": OldCall("axis flags", ("tensor", "dims", "name"), {"dims": "axis"}),
    "sparse_split": OldCall("axis first", ("split_dim", "num_split", "sp_input", "name")),
}
