"""Random ops. Each record gets its own draw, and ops that share a seed stay in step."""

import tensorflow as tf

from migration.vectorize.rules.registry import Call, rule

_EVERY_INPUT = slice(None)


def is_draw(op: tf.Operation) -> bool:
    return bool(op.op_def.is_stateful) and "seed2" in op.node_def.attr


def is_seeded(op: tf.Operation) -> bool:
    return is_draw(op) and bool(op.get_attr("seed") or op.get_attr("seed2"))


@rule("RandomUniform", "RandomStandardNormal", "TruncatedNormal", fixed=_EVERY_INPUT, total=True)
@rule("RandomUniformInt", fixed=_EVERY_INPUT)
def draw(call: Call) -> list[tf.Tensor]:
    return call.again(call.with_batch_size(call.inputs[0]))
