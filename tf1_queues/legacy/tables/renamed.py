"""Functions that were only renamed, nearly all of them for TensorFlow 1.0."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Renamed:
    #: The name under `tensorflow.compat.v1`.
    new: str
    #: Old keyword -> new keyword. Positions stay the same, unless `parameters` is set.
    keywords: Mapping[str, str] = field(default_factory=dict)
    #: The old parameters in order, where the new function orders them otherwise.
    parameters: tuple[str, ...] = ()
    #: The old function itself, where TensorFlow still has it privately and `new` differs from it.
    original: str = ""


def _summary(kind: str, parameters: str, **keywords: str) -> Renamed:
    # tf.summary prefixes the name scope and cleans the tag, and takes no list of tags.
    original = f"tensorflow.python.ops.logging_ops:{kind}_summary"
    return Renamed(f"summary.{kind}", keywords, tuple(parameters.split()), original)


_UNBATCHED = """
    cholesky cholesky_solve fft fft2d fft3d ifft ifft2d ifft3d matrix_band_part matrix_determinant
    matrix_diag matrix_diag_part matrix_inverse matrix_set_diag matrix_solve matrix_solve_ls
    matrix_transpose matrix_triangular_solve self_adjoint_eigvals svd
"""

RENAMED = {
    "pack": Renamed("stack"),
    "unpack": Renamed("unstack"),
    "mul": Renamed("multiply"),
    "sub": Renamed("subtract"),
    "neg": Renamed("negative"),
    "inv": Renamed("reciprocal"),
    "complex_abs": Renamed("abs"),
    "select": Renamed("where", {"t": "x", "e": "y"}),
    "listdiff": Renamed("setdiff1d", {"out_idx": "index_dtype"}),
    "list_diff": Renamed("setdiff1d", {"out_idx": "index_dtype"}),
    "concat_v2": Renamed("concat"),
    "split_v": Renamed("split", {"size_splits": "num_or_size_splits", "split_dim": "axis"}),
    "batch_matmul": Renamed(
        "matmul",
        {"x": "a", "y": "b", "adj_x": "adjoint_a", "adj_y": "adjoint_b"},
        ("x", "y", "adj_x", "adj_y", "name"),
    ),
    **{f"batch_{name}": Renamed(name) for name in _UNBATCHED.split()},
    "image.per_image_whitening": Renamed("image.per_image_standardization"),
    "nn.rnn": Renamed("nn.static_rnn"),
    "nn.bidirectional_rnn": Renamed("nn.static_bidirectional_rnn"),
    "nn.state_saving_rnn": Renamed("nn.static_state_saving_rnn"),
    "train.SummaryWriter": Renamed("summary.FileWriter"),
    "train.SummaryWriterCache": Renamed("summary.FileWriterCache"),
    "scalar_summary": _summary("scalar", "tags values collections", tags="name", values="tensor"),
    "histogram_summary": _summary("histogram", "tag values collections", tag="name"),
    "image_summary": _summary(
        "image", "tag tensor max_images collections", tag="name", max_images="max_outputs"
    ),
    "audio_summary": _summary(
        "audio", "tag tensor sample_rate max_outputs collections", tag="name"
    ),
    "merge_summary": Renamed("summary.merge"),
    "merge_all_summaries": Renamed("summary.merge_all"),
}
