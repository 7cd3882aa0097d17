"""TensorFlow's Example messages, declared to protobuf directly.

Importing TensorFlow for them would cost seconds and hundreds of megabytes. They live in a pool
of their own, so they cannot clash with TensorFlow's.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {"bytes": _Field.TYPE_BYTES, "float": _Field.TYPE_FLOAT, "int64": _Field.TYPE_INT64}

# Each field is "type name", numbered from 1. [type] is repeated and {type} is a map from strings.
_MESSAGES = {
    "BytesList": ["[bytes] value"],
    "FloatList": ["[float] value"],
    "Int64List": ["[int64] value"],
    "Feature": ["BytesList bytes_list", "FloatList float_list", "Int64List int64_list"],
    "Features": ["{Feature} feature"],
    "FeatureList": ["[Feature] feature"],
    "FeatureLists": ["{FeatureList} feature_list"],
    "Example": ["Features features", "FeatureLists feature_lists"],
    "Dimension": ["int64 size"],
    "Shape": ["int64 unused", "[Dimension] dim"],
    "Tensor": ["int64 dtype", "Shape tensor_shape", "int64 version", "bytes tensor_content"],
}


def _add_field(message: Any, number: int, spec: str) -> None:
    written, name = spec.split()
    kind = written.strip("[]{}")
    label = _Field.LABEL_OPTIONAL if written == kind else _Field.LABEL_REPEATED
    if written.startswith("{"):
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        entry.field.add(name="key", number=1, label=_Field.LABEL_OPTIONAL, type=_Field.TYPE_STRING)
        _add_field(entry, 2, f"{kind} value")
        kind = f"{message.name}.{entry.name}"
    field = message.field.add(name=name, number=number, label=label)
    if kind in _SCALARS:
        field.type = _SCALARS[kind]
    else:
        field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"


def _declare() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, spec in enumerate(fields, 1):
            _add_field(message, number, spec)
        if name == "Feature":
            message.oneof_decl.add(name="kind")
            for field in message.field:
                field.oneof_index = 0
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _declare()

# On the wire an Example is a SequenceExample with no feature lists, so one class reads both.
Example: Any = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("Example"))
# The start of a TensorProto, which is what tf.io.serialize_tensor makes.
Tensor: Any = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("Tensor"))
