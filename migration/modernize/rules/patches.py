"""Calls the patches of `tf1-queues run` that a file shows signs of needing."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from migration.modernize import signs
from migration.modernize.evidence import evidence_for
from migration.modernize.tensorflow_file import TensorFlowFile
from tf1_queues.legacy.age import Evidence
from tf1_queues.legacy.patches import (
    cells,
    feature_columns,
    flags,
    graphs,
    keras_models,
    keras_results,
    keras_training,
)
from tf1_queues.source.file import line_of
from tf1_queues.source.header import Helper
from tf1_queues.source.imports import imported_name
from tf1_queues.source.syntax import Def, first_line, owns_its_lines, top_statement


@dataclass(frozen=True)
class _Patch:
    function: Helper
    arguments: str
    sign: Callable[[TensorFlowFile], Iterable[ast.AST]]
    #: What `run` asks of the program when it must, which `port` answers at once.
    question: Callable[[Evidence], bool] | None = None


_PATCHES = (
    _Patch(graphs.take_whole_floats_as_dimensions, "{tf}", signs.divided_dimensions),
    _Patch(graphs.let_readers_follow_their_queues, "{tf}", signs.readers_beside_a_gpu),
    _Patch(graphs.skip_what_feeds_replace, "{tf}", signs.computed_feeds),
    _Patch(graphs.import_old_batch_norm_gradients, "{tf}", signs.imported_training_graphs),
    _Patch(graphs.create_slots_under_reuse, "{tf}", signs.lasting_reuse),
    _Patch(graphs.share_hash_tables, "", signs.shared_hash_tables),
    _Patch(graphs.treat_real_numbers_as_before, "{tf}", signs.changed_arithmetic),
    _Patch(feature_columns.check_identity_columns, "{tf}", signs.identity_columns),
    _Patch(cells.give_cells_weights_by_scope, "{tf}", signs.reused_cells, Evidence.has_old_cells),
    _Patch(keras_models.name_keras_variables_as_before, "{tf}", signs.renamed_layers),
    _Patch(keras_models.restore_layer_methods, "", signs.layer_methods),
    _Patch(keras_models.restore_predict_classes, "", signs.in_keras("predict_(classes|proba)")),
    _Patch(
        keras_results.restore_cosine_proximity,
        "{tf}",
        signs.in_keras("cosine(_proximity|_similarity)?|CosineSimilarity"),
        Evidence.negates_cosine,
    ),
    _Patch(keras_results.restore_metric_names, "", signs.in_keras("logcosh|kullback_leibler.*")),
    _Patch(keras_results.take_probabilities_as_given, "", signs.mismatched_cross_entropies),
    _Patch(keras_results.restore_batch_dot, "{tf}", signs.in_keras("batch_dot|Dot")),
    _Patch(keras_results.restore_image_augmentation, "", signs.in_keras(signs.AUGMENTATION)),
    _Patch(keras_training.count_masked_steps, "{tf}", signs.in_keras("mask_zero|Masking")),
    _Patch(
        keras_training.broadcast_labels_in_losses,
        "{tf}",
        signs.in_keras(r"model_to_estimator|target_tensors|Mean\w+Error|BinaryCrossentropy|Huber"),
    ),
    _Patch(keras_training.stop_early_as_before, "", signs.in_keras("EarlyStopping")),
    _Patch(keras_training.start_adagrad_at_zero, "", signs.in_keras("[Aa]dagrad")),
    _Patch(flags.let_flags_come_late, "{tf}.flags", signs.early_or_undefined_flags),
    _Patch(flags.take_any_flag_default, "{tf}.flags", signs.mistyped_defaults),
    _Patch(
        flags.give_boolean_flags_the_next_word,
        "{tf}.flags",
        signs.old_boolean_flags,
        Evidence.has_argparse_flags,
    ),
    _Patch(
        flags.restore_flag_dictionary,
        "{tf}.flags",
        signs.flag_dictionaries,
        Evidence.reads_flag_objects,
    ),
)
#: Functions that a patch replaces, so that an import above its call would keep the current one.
_REPLACED = {
    *("cosine", "cosine_proximity", "cosine_similarity", "batch_dot", "angle", "truncatediv"),
    *("apply_affine_transform", "random_rotation", "random_shear", "random_zoom"),
}


def apply(file: TensorFlowFile) -> None:
    repair, gaps = file.repair, {}
    for patch in _PATCHES:
        if f"{patch.function.__name__}(" in repair.file.text:
            continue
        sign = min(patch.sign(file), key=line_of, default=None)
        if sign is None:
            continue
        start = _first_statement(file, sign)
        arguments = patch.arguments and patch.arguments.format(tf=file.root(start))
        if patch.question:
            arguments += f", lambda: {patch.question(evidence_for(file))}"
        name = repair.header.helper(patch.function, start)
        if owns_its_lines(start):
            line = first_line(start, with_comments=True)
            repair.edits.insert_lines(line, [f"{name}({arguments})"], rank=6)
            gaps[line] = 2 if isinstance(start, Def | ast.ClassDef) else 1
        else:
            repair.edits.insert_before(start, [f"{name}({arguments})"], rank=6)
        message = str(patch.function.__doc__).splitlines()[0].rstrip(".")
        repair.fixed(sign, "old-behaviour", message, f"call {name}, which `port` writes")
    for line, count in gaps.items():
        repair.edits.insert_lines(line, [""] * count, rank=7)
    for alias in file.aliases:
        if alias.name in _REPLACED:
            module, _, name = imported_name(alias).rpartition(".")
            message = f"{name} has changed, and this import would keep the current one"
            fix = f"import {module}, call {name} through it, and port again"
            repair.report(alias, "error", "old-behaviour", message, fix, run=True)


def _first_statement(file: TensorFlowFile, sign: ast.AST) -> ast.stmt:
    """The first statement below TensorFlow's import that could do any work."""
    holder = top_statement(sign)
    after = top_statement(file.aliases[0]).lineno if file.aliases else holder.lineno
    for statement in file.repair.file.tree.body:
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if after < statement.lineno < holder.lineno and not is_import:
            return statement
    return holder
