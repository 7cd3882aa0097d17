"""Ops that turn a record's bytes into tensors."""

import tensorflow as tf

from migration.vectorize.rules.registry import ALL_BUT_FIRST, Call, Site, rule


def _has_features_of_any_length(site: Site) -> str | None:
    op = site.op
    shapes = [tf.TensorShape(shape) for shape in op.get_attr("dense_shapes")]
    if len(op.outputs) > len(shapes) or not all(shape.is_fully_defined() for shape in shapes):
        return "parses a feature whose length varies"
    if op.type != "ParseSingleExample" and op.inputs[1].shape.num_elements() != 0:
        return "is given names for its examples"
    return None


@rule("ParseExampleV2", "ParseExample", fixed=ALL_BUT_FIRST, objection=_has_features_of_any_length)
def parse_examples(call: Call) -> list[tf.Tensor]:
    serialized = call.inputs[0]
    if call.rank(0) == 0:
        return call.again()
    return [
        tf.reshape(feature, tf.concat([tf.shape(serialized), tf.shape(feature)[1:]], axis=0))
        for feature in call.again(tf.reshape(serialized, [-1]))
    ]


@rule("ParseSingleExample", fixed=ALL_BUT_FIRST, objection=_has_features_of_any_length)
def parse_single_example(call: Call) -> list[tf.Tensor]:
    parsed = tf.raw_ops.ParseExample(
        serialized=call.inputs[0],
        names=tf.constant([], tf.string),
        sparse_keys=[],
        dense_keys=call.op.get_attr("dense_keys"),
        dense_defaults=list(call.inputs[1:]),
        sparse_types=[],
        dense_shapes=call.op.get_attr("dense_shapes"),
    )
    return list(parsed.dense_values)


def _may_differ_in_length(site: Site) -> str | None:
    if site.op.outputs[0].name in site.even:
        return None
    return "may be given records of unequal length"


@rule("DecodeRaw", objection=_may_differ_in_length)
@rule("DecodeCSV", "DecodePaddedRaw", fixed=ALL_BUT_FIRST)
def decode(call: Call) -> list[tf.Tensor]:
    return call.again()
