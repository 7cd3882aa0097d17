"""The TensorFlow calls that matter to a port, and how to recognise them under any alias."""

import ast
import re

from migration.rewrite.analysis.values import library_names
from migration.rewrite.project import Declined, Project
from migration.rewrite.syntax import Node, has_stars, last_name

# Parameters in order, as far as TensorFlow 1 and compat.v1 share them.
_PRODUCING = "num_epochs shuffle seed capacity shared_name"
_BATCHING = "enqueue_many shapes dynamic_pad allow_smaller_final_batch shared_name name"
_SHUFFLING = "seed enqueue_many shapes allow_smaller_final_batch shared_name name"
PRODUCERS = {
    "string_input_producer": f"string_tensor {_PRODUCING} name cancel_op",
    "range_input_producer": f"limit {_PRODUCING} name",
    "slice_input_producer": f"tensor_list {_PRODUCING} name",
    "input_producer": f"input_tensor element_shape {_PRODUCING} summary_name name cancel_op",
}
READERS = {
    "TFRecordReader": "name options",
    "TextLineReader": "skip_header_lines name",
    "FixedLengthRecordReader": "record_bytes header_bytes footer_bytes hop_bytes name encoding",
    "WholeFileReader": "name",
    "IdentityReader": "name",
}
BATCHERS = {
    "batch": f"tensors batch_size num_threads capacity {_BATCHING}",
    "maybe_batch": f"tensors keep_input batch_size num_threads capacity {_BATCHING}",
    "batch_join": f"tensors_list batch_size capacity {_BATCHING}",
    "maybe_batch_join": f"tensors_list keep_input batch_size capacity {_BATCHING}",
    "shuffle_batch": f"tensors batch_size capacity min_after_dequeue num_threads {_SHUFFLING}",
    "maybe_shuffle_batch": (
        f"tensors batch_size capacity min_after_dequeue keep_input num_threads {_SHUFFLING}"
    ),
    "shuffle_batch_join": f"tensors_list batch_size capacity min_after_dequeue {_SHUFFLING}",
    "maybe_shuffle_batch_join": (
        f"tensors_list batch_size capacity min_after_dequeue keep_input {_SHUFFLING}"
    ),
}
QUEUES = {
    "FIFOQueue": "capacity dtypes shapes names shared_name name",
    "PaddingFIFOQueue": "capacity dtypes shapes names shared_name name",
    "RandomShuffleQueue": "capacity min_after_dequeue dtypes shapes names seed shared_name name",
}
METHODS = {
    "read": "queue name readers",
    "read_up_to": "queue num_records name readers",
    "dequeue": "name",
    "dequeue_many": "n name",
    "dequeue_up_to": "n name",
    "enqueue": "vals name",
    "enqueue_many": "vals name",
}
PREFETCHERS = {"prefetch_queue": "tensors capacity num_threads dynamic_pad shared_name name"}
RUNNERS = {"QueueRunner": "queue enqueue_ops close_op cancel_op queue_closed_exception_types"}
# Stages whose queues are made inside a library.
LIBRARY_STAGES = {
    *("DatasetDataProvider", "ParallelReader", "parallel_read", "single_pass_read"),
    *("bucket", "bucket_by_sequence_length", "stratified_sample"),
    *("rejection_sample", "batch_sequences_with_states", "read_batch_examples"),
    *("read_batch_features", "read_batch_record_features", "read_keyed_batch_examples"),
    *("read_keyed_batch_features", "numpy_input_fn", "pandas_input_fn", "LMDBReader"),
    "PriorityQueue",
}
SIGNATURES = PRODUCERS | READERS | BATCHERS | QUEUES | METHODS | PREFETCHERS | RUNNERS
QUEUE_WORDS = re.compile(
    r"input_producer|Reader\b|Queue\b|(?:train|input)\w*\s*(?:\.|import).*batch|batch_join|"
    r"shuffle_batch|maybe_batch|prefetch_queue|\.batch\(|" + "|".join(sorted(LIBRARY_STAGES))
)

_TENSORFLOW = re.compile(r"(tensorflow|tensorflow_core|tf_slim|tf1_queues\.legacy)\.")
_RANDOM = re.compile(
    r"random(?!_seed|_\w+_initializer)|^(truncated_normal|multinomial|dropout|"
    r"sample_distorted_bounding_box)$"
)
_STATE = re.compile(
    r"(^|\.)(Variable|get_variable|get_local_variable|variable|model_variable|local_variable|"
    r"\w*global_step|match_filenames_once|limit_epochs)$|"
    r"\.layers\.(?!flatten|one_hot|dense_to_sparse|.*pool)|slim\.(conv|fully|batch_norm)"
)
_TABLE = re.compile(r"HashTable$|_table_from_|VocabularyTable$|IdTableWithHashBuckets$")
_SUMMARY = re.compile(
    r"\.summary\.(?!merge|FileWriter)\w+$|(scalar|image|histogram|audio)_summary$"
)


def tensorflow_names(project: Project, node: Node) -> list[str]:
    return [name for name in library_names(project, node) if _TENSORFLOW.match(name)]


def api_of(project: Project, call: Node) -> str:
    """The last part of the TensorFlow name that `call` calls, if it can be only one thing."""
    if not isinstance(call, ast.Call):
        return ""
    names = {name.rpartition(".")[2] for name in tensorflow_names(project, call.func)}
    return names.pop() if len(names) == 1 else ""


def constructs_of(project: Project, call: Node) -> set[str]:
    """The queue constructs that `call` may make."""
    return constructs_named(project, call.func)


def constructs_named(project: Project, function: Node) -> set[str]:
    found = set()
    for name in tensorflow_names(project, function):
        home, _, last = name.rpartition(".")
        known = last in SIGNATURES and last not in METHODS or last in LIBRARY_STAGES
        if known and (last != "batch" or home.endswith(("train", "training", "input"))):
            found.add(last)
    return found


def effect_of(project: Project, call: Node) -> str:
    """What a call does besides computing a tensor from its arguments, or the empty string."""
    if not isinstance(call, ast.Call):
        return ""
    for name in tensorflow_names(project, call.func):
        last = name.rpartition(".")[2]
        if "stateless" not in name and (_RANDOM.search(last) or ".random." in name):
            return "" if last in ("set_random_seed", "set_seed", "get_seed") else "random"
        for effect, pattern in (("variable", _STATE), ("table", _TABLE), ("summary", _SUMMARY)):
            if pattern.search(name):
                return effect
        if last.startswith(("placeholder", "sparse_placeholder")):
            return "placeholder"
        if last in ("py_func", "py_function", "numpy_function", "Print", "print"):
            return "python"
        if last.startswith(("add_to_collection", "get_collection")):
            return "collection"
        if last.endswith("Session"):
            return "session"
    if isinstance(call.func, ast.Attribute) and not library_names(project, call.func):
        effects = {"get_next": "iterator", "get_tensor_by_name": "collection"}
        return "session" if runs_graph(call) else effects.get(call.func.attr, "")
    return ""


def runs_graph(call: Node) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr in ("run", "eval", "run_n")


def arguments(call: Node, construct: str | None = None) -> dict[str, Node]:
    """The arguments of a queue call by name. One given as None counts as not given."""
    construct = construct or last_name(call.func)
    names = SIGNATURES[construct].split()
    if has_stars(call):
        raise Declined(call, f"{construct} is given *args or **kwargs, which cannot be read")
    given = dict(zip(names, call.args, strict=False))
    renamed = {"tensor_list": names[0], "tensor_list_list": names[0]}  # As spelt before 0.9.
    given.update({renamed.get(k.arg, k.arg): k.value for k in call.keywords})
    unknown = set(given) - set(names)
    if unknown or len(call.args) > len(names) or names[0] not in given and construct in BATCHERS:
        raise Declined(call, f"the arguments do not fit {construct}({', '.join(names)})")
    return {k: v for k, v in given.items() if not (isinstance(v, ast.Constant) and v.value is None)}
