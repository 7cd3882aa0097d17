"""Reads the traits of a dataset from its GraphDef, one dataset op after another."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

import tensorflow as tf

from migration.equivalence import nodes
from migration.equivalence.traits import Traits

_READERS = {"TFRecord", "TextLine", "FixedLengthRecord", "CSV"}
_BATCHERS = {"Batch", "PaddedBatch", "ParallelBatch", "MapAndBatch"}
_ONE_FOR_ONE = {"Map", "ParallelMap", "Prefetch", "Options", "Model", "Optimize", "ParseExample"}
_INTERLEAVES = {"Interleave", "ParallelInterleave", "LegacyParallelInterleave"}
_SELECTIONS = {"Take", "Skip", "Shard", "TakeWhile", "Unique"}
_WHOLE = 2**31
# The length of a dataset of one scalar, which is how a counter starts.
_COUNTER = -1


@dataclass(frozen=True)
class Stream:
    """A dataset's traits, and what is needed to take its census."""

    traits: Traits = field(default_factory=Traits)
    has_census: bool = True
    in_stored_order: bool = True
    # The length of the array that it starts from, until something changes the count.
    length: int | None = None
    # The Repeat nodes that make it endless.
    endless_repeats: tuple[str, ...] = ()
    # The batcher whose batches come out one for one.
    last_batcher: str | None = None
    # Nothing has been read, batched or augmented yet.
    is_producer: bool = True
    # Shuffle ops that are a producer's if their result is sliced, and otherwise augmentation.
    permutations: tuple[Any, ...] = ()

    def having(self, **traits: Any) -> Stream:
        return replace(self, traits=replace(self.traits, **traits))


def kind_of(node: Any) -> str:
    return re.sub(r"^Experimental|Dataset(V\d)?$", "", node.op)


class DatasetGraph:
    def __init__(self, graph_def: Any) -> None:
        self.nodes = {node.name: node for node in graph_def.node}
        self.functions = nodes.functions_of(graph_def)
        # What a census must edit.
        self.producer_shuffles: list[Any] = []
        self.dropping: list[str] = []
        self.count_may_vary = False
        self._augmenting = 0
        last = next(node for node in graph_def.node if node.op == "_Retval")
        self.stream = self._stream(self.nodes[nodes.source_name(last.input[0])])
        if self._augmenting:
            self.stream = self.stream.having(draws=True)

    def inputs_of(self, node: Any) -> list[Any]:
        sources = [self.nodes[nodes.source_name(edge)] for edge in nodes.data_inputs(node)]
        return [source for source in sources if "Dataset" in source.op]

    def _stream(self, node: Any) -> Stream:
        kind = kind_of(node)
        inputs = [self._stream(source) for source in self.inputs_of(node)]
        if len(inputs) > 1:
            return _merged(kind, inputs)
        stream = inputs[0] if inputs else self._source(node)
        if kind not in _ONE_FOR_ONE | {"Shuffle", "Cache"}:
            stream = replace(stream, last_batcher=None)
        stream = self._after_functions(node, stream)
        if stream.traits.may_vary and kind in _INTERLEAVES | {"Filter", "Unbatch", "FlatMap"}:
            self.count_may_vary = True
        if kind in _READERS:
            stream = _after_reader(stream)
        if kind in ("Shuffle", "ShuffleAndRepeat"):
            stream = _after_shuffle(stream, self._argument(node, 1))
        if kind in ("Repeat", "ShuffleAndRepeat"):
            count = self._argument(node, 1 if kind == "Repeat" else 4)
            if count is not None and count < 0 and not stream.traits.endless:
                stream = replace(stream.having(endless=True), endless_repeats=(node.name,))
            stream = replace(stream, has_census=stream.has_census and kind == "Repeat")
            stream = stream.having(epochs=stream.traits.epochs * max(count or 1, 1))
        if kind in _BATCHERS:
            stream = self._after_batcher(node, stream)
        if kind in _SELECTIONS and self._argument(node, 1) != (-1 if kind == "Take" else None):
            fair = stream.traits.ordered and not stream.traits.endless
            stream = replace(stream, has_census=stream.has_census and fair)
        if kind == "Take" and self._argument(node, 1) != -1:
            stream = replace(stream.having(endless=False), endless_repeats=())
        if kind == "TakeWhile" and stream.traits.endless:
            stream = stream.having(endless=None)
        if kind in ("Window", "GroupByWindow") or (kind == "Filter" and stream.traits.batched):
            stream = replace(stream, has_census=False)
        if kind == "Unbatch":
            stream = self._after_slicing(stream).having(batched=False)
        if kind == "DenseToSparseBatch":
            stream = stream.having(batched=True)
        if kind in ("Cache", "Snapshot") and stream.traits.draws:
            stream = stream.having(caches_draws=True)
        if _is_sloppy(node):
            stream = stream.having(ordered=False)
        return stream

    def _after_slicing(self, stream: Stream) -> Stream:
        if not (stream.is_producer and stream.permutations):
            return stream
        self.producer_shuffles += stream.permutations
        self._augmenting -= len(stream.permutations)
        return _after_shuffle(replace(stream, permutations=(), length=None), _WHOLE)

    def _argument(self, node: Any, index: int) -> Any:
        return nodes.constant(nodes.data_inputs(node)[index], self.nodes)

    def _source(self, node: Any) -> Stream:
        match kind_of(node):
            case "Random":
                return Stream(Traits(endless=True, draws=True))
            case "Range":
                start, stop, step = (self._argument(node, index) for index in range(3))
                length = (stop - start) // step
                return Stream(Traits(endless=length > 2**60), length=length)
            case "Tensor" | "TensorSlice":
                values = self.nodes[nodes.source_name(node.input[0])]
                dims = values.attr["value"].tensor.tensor_shape.dim if values.op == "Const" else []
                is_scalar = values.op == "Const" and not dims
                return Stream(length=dims[0].size if dims else _COUNTER if is_scalar else None)
        return Stream()

    def _after_batcher(self, node: Any, stream: Stream) -> Stream:
        size = self._argument(node, -3 if kind_of(node) == "MapAndBatch" else 1)
        drops = node.op not in ("BatchDataset", "PaddedBatchDataset") and self._argument(node, -1)
        if drops:
            self.dropping.append(node.name)
        return replace(stream, last_batcher=node.name, is_producer=False).having(
            batched=True,
            batch_size=size,
            may_drop=stream.traits.may_drop + (size - 1 if drops and size else 0),
            works_on_batches=stream.traits.works_on_batches or kind_of(node) == "PaddedBatch",
        )

    def _after_functions(self, node: Any, stream: Stream) -> Stream:
        functions = list(nodes.called_by(node, self.functions))
        inner = [each for function in functions for each in function.node_def]
        if not inner:
            return stream
        traits = stream.traits
        drawing = [each for each in inner if nodes.draws(each)]
        kinds = {kind_of(each) for each in inner if "Dataset" in each.op}
        if (
            stream.is_producer
            and kinds <= {"TensorSlice"}
            and all(each.op.endswith("Shuffle") for each in drawing)
            and not any(map(nodes.runs_python, inner))
        ):
            self._augmenting += len(drawing)
            stream = replace(stream, permutations=(*stream.permutations, *drawing))
            return self._after_slicing(stream) if kinds else stream
        stream = replace(stream, is_producer=False).having(
            draws=traits.draws or bool(drawing),
            draws_statelessly=traits.draws_statelessly
            or any(each.op.startswith("Stateless") for each in drawing),
            draws_on_batches=traits.draws_on_batches or (traits.batched and bool(drawing)),
            runs_python=traits.runs_python or any(map(nodes.runs_python, inner)),
            works_on_batches=traits.works_on_batches or traits.batched,
        )
        if any("Dataset" in each.op for each in inner):
            stream = _after_inner_datasets(stream, functions)
        return stream


def _after_inner_datasets(stream: Stream, functions: list[Any]) -> Stream:
    kinds = {kind_of(node) for function in functions for node in function.node_def}
    stream = _after_reader(stream) if kinds & _READERS else replace(stream, length=None)
    if kinds & {"TensorSlice", "Unbatch"}:
        stream = stream.having(batched=False)
    if kinds & {"Generator"} or any("Iterator" in kind for kind in kinds):
        stream = replace(stream, has_census=False).having(opaque=True, ordered=False, endless=None)
    for function in functions:
        scope = {node.name: node for node in function.node_def}
        for node in function.node_def:
            kind, edges = kind_of(node), nodes.data_inputs(node)
            if kind == "Shuffle":
                stream = _after_shuffle(stream, nodes.constant(edges[1], scope))
                stream = replace(stream, in_stored_order=False)
            elif kind == "Repeat" and (nodes.constant(edges[1], scope) or 0) < 0:
                stream = replace(stream, has_census=False).having(endless=None)
            elif kind in _BATCHERS and "Unbatch" not in kinds:
                stream = stream.having(batched=True, works_on_batches=True)
                if nodes.constant(edges[-1], scope) is not False and not stream.traits.ordered:
                    stream = replace(stream, has_census=False)
    return stream


def _after_reader(stream: Stream) -> Stream:
    """What was shuffled so far were file names."""
    return replace(stream, length=None, is_producer=False).having(
        has_several_files=(stream.length or 0) > 1,
        shuffles_files=stream.traits.shuffles,
        shuffles_records=False,
        mixing=1,
        batched=False,
    )


def _after_shuffle(stream: Stream, buffer: int | None) -> Stream:
    buffer = _WHOLE if buffer is None or buffer < 0 else buffer
    if buffer == 1 or (stream.is_producer and stream.length == 1):
        return stream
    if stream.traits.batched:
        return stream.having(ordered=False, shuffles_files=True)
    mixing = max(stream.traits.mixing, buffer)
    return stream.having(ordered=False, shuffles_records=True, mixing=mixing)


def _is_sloppy(node: Any) -> bool:
    if "deterministic" in node.attr and node.attr["deterministic"].s == b"false":
        return True
    if "serialized_options" in node.attr:
        options = tf.data.Options()._to_proto()
        options.ParseFromString(node.attr["serialized_options"].s)
        return bool(options.HasField("deterministic") and not options.deterministic)
    return "sloppy" in node.attr and bool(node.attr["sloppy"].b)


def _merged(kind: str, inputs: list[Stream]) -> Stream:
    """A zip, a concatenation, or a choice among datasets whose first input does the choosing."""
    chooser = inputs.pop(0) if kind == "DirectedInterleave" else Stream()
    traits = [stream.traits for stream in inputs]
    ends = [each.endless for each in traits]
    deciding = kind != "Zip"  # A zip ends with its first input to end; the others, with their last.
    endless = deciding if deciding in ends else None if None in ends else not deciding
    repeated = [each for each in inputs if each.endless_repeats and each.length != _COUNTER]
    lengths = {stream.length for stream in repeated}
    has_epochs = kind == "Zip" and len(lengths) == 1 and (len(repeated) == 1 or None not in lengths)
    flags = {
        name: any(getattr(each, name) for each in traits)
        for name, default in vars(Traits()).items()
        if default is False and name != "endless"
    }
    merged = Traits(
        endless=None if endless and not chooser.traits.endless and kind[0] == "D" else endless,
        ordered=all(each.ordered for each in traits) and not chooser.traits.draws,
        epochs=max(each.epochs for each in traits),
        mixing=max(each.mixing for each in traits),
        batch_size=next((each.batch_size for each in traits if each.batched), None),
        may_drop=sum(each.may_drop for each in traits),
        **flags,
    )
    return Stream(
        merged,
        has_census=all(each.has_census for each in inputs) and (endless is False or has_epochs),
        in_stored_order=kind[0] != "D" and all(each.in_stored_order for each in inputs),
        length=lengths.pop() if has_epochs else None,
        endless_repeats=sum((each.endless_repeats for each in repeated), ()) if endless else (),
        is_producer=False,
    )


def is_interleave(node: Any) -> bool:
    return kind_of(node) in _INTERLEAVES
