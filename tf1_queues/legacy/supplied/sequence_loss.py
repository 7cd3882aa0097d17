"""The weighted cross-entropies of `contrib.seq2seq` and `contrib.legacy_seq2seq`."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow

tf = tensorflow.compat.v1

LossFunction = Callable[..., Any] | None

_TINY = 1e-12  # The legacy losses added this to the weights, in place of a safe division.


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: LossFunction = None,
    name: str | None = None,
) -> Any:
    """The loss of [batch, time, class] logits, reduced over the axes that are asked for."""
    for argument, tensor, rank in (
        ("logits", logits, 3),
        ("targets", targets, 2),
        ("weights", weights, 2),
    ):
        if tf.convert_to_tensor(tensor).shape.rank != rank:
            raise ValueError(f"sequence_loss needs {argument} of rank {rank}: {tensor}")
    averaged = [
        axis for axis, on in enumerate((average_across_batch, average_across_timesteps)) if on
    ]
    summed = [axis for axis, on in enumerate((sum_over_batch, sum_over_timesteps)) if on]
    if set(averaged) & set(summed):
        raise ValueError("sequence_loss cannot both average across an axis and sum over it.")

    with tf.name_scope(name, "sequence_loss", [logits, targets, weights]):
        shape = tf.shape(logits)
        losses = _cross_entropy(targets, tf.reshape(logits, [-1, shape[2]]), softmax_loss_function)
        losses = tf.reshape(losses, shape[:2]) * weights
        if averaged:
            return tf.div_no_nan(tf.reduce_sum(losses, averaged), tf.reduce_sum(weights, averaged))
        if summed:  # In spite of its name, this divides by the number of weights that are set.
            counted = tf.count_nonzero(weights, summed, dtype=losses.dtype)
            return tf.div_no_nan(tf.reduce_sum(losses, summed), counted)
        return losses


def sequence_loss_by_example(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    softmax_loss_function: LossFunction = None,
    name: str | None = None,
) -> Any:
    """Each example's loss, from lists that hold one tensor for each time step."""
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(
            f"There are {len(logits)} logits, {len(targets)} targets and {len(weights)} weights, "
            "and each time step needs one of each."
        )
    with tf.name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        function = softmax_loss_function
        steps = [
            weight
            * (function(labels=target, logits=logit) if function else _cross_entropy(target, logit))
            for logit, target, weight in zip(logits, targets, weights, strict=True)
        ]
        total = tf.add_n(steps)
        return total / (tf.add_n(list(weights)) + _TINY) if average_across_timesteps else total


def legacy_sequence_loss(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: LossFunction = None,
    name: str | None = None,
) -> Any:
    with tf.name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = tf.reduce_sum(
            sequence_loss_by_example(
                logits, targets, weights, average_across_timesteps, softmax_loss_function
            )
        )
        examples = tf.cast(tf.shape(targets[0])[0], total.dtype)
        return total / examples if average_across_batch else total


def _cross_entropy(targets: Any, logits: Any, function: LossFunction = None) -> Any:
    function = function or tf.nn.sparse_softmax_cross_entropy_with_logits
    return function(labels=tf.reshape(targets, [-1]), logits=logits)
