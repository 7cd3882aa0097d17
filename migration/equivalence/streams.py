"""What is known of a dataset at one point in its chain, and how readers and shuffles change it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from migration.equivalence import nodes
from migration.equivalence.traits import Traits

READERS = {"TFRecord", "TextLine", "FixedLengthRecord", "CSV"}
BATCHERS = {"Batch", "PaddedBatch", "ParallelBatch", "MapAndBatch"}
# The buffer of a shuffle that sees everything.
WHOLE = 2**31
# The length of a dataset of one scalar, which is how a counter starts.
COUNTER = -1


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


def after_inner_datasets(stream: Stream, functions: list[Any]) -> Stream:
    kinds = {kind_of(node) for function in functions for node in nodes.used_nodes(function)}
    stream = after_reader(stream) if kinds & READERS else replace(stream, length=None)
    if kinds & {"TensorSlice", "Unbatch"}:
        stream = stream.having(batched=False)
    if kinds & {"Generator"} or any("Iterator" in kind for kind in kinds):
        stream = replace(stream, has_census=False).having(opaque=True, ordered=False, endless=None)
    for function in functions:
        scope = {node.name: node for node in function.node_def}
        for node in function.node_def:
            kind, edges = kind_of(node), nodes.data_inputs(node)
            if kind == "Shuffle":
                stream = after_shuffle(stream, nodes.constant(edges[1], scope))
                stream = replace(stream, in_stored_order=False)
            elif kind == "Repeat" and (nodes.constant(edges[1], scope) or 0) < 0:
                stream = replace(stream, has_census=False).having(endless=None)
            elif kind in BATCHERS and "Unbatch" not in kinds:
                stream = stream.having(batched=True, works_on_batches=True)
                if nodes.constant(edges[-1], scope) is not False and not stream.traits.ordered:
                    stream = replace(stream, has_census=False)
    return stream


def after_reader(stream: Stream) -> Stream:
    """What was shuffled so far were file names."""
    return replace(stream, length=None, is_producer=False).having(
        has_several_files=(stream.length or 0) > 1,
        shuffles_files=stream.traits.shuffles,
        shuffles_records=False,
        mixing=1,
        batched=False,
    )


def after_shuffle(stream: Stream, buffer: int | None) -> Stream:
    buffer = WHOLE if buffer is None or buffer < 0 else buffer
    if buffer == 1 or (stream.is_producer and stream.length == 1):
        return stream
    if stream.traits.batched:
        return stream.having(ordered=False, shuffles_files=True)
    mixing = max(stream.traits.mixing, buffer)
    return stream.having(ordered=False, shuffles_records=True, mixing=mixing)


def merged(kind: str, inputs: list[Stream]) -> Stream:
    """A zip, a concatenation, or a choice among datasets whose first input does the choosing."""
    chooser = inputs.pop(0) if kind == "DirectedInterleave" else Stream()
    traits = [stream.traits for stream in inputs]
    ends = [each.endless for each in traits]
    deciding = kind != "Zip"  # A zip ends with its first input to end; the others, with their last.
    endless = deciding if deciding in ends else None if None in ends else not deciding
    repeated = [each for each in inputs if each.endless_repeats and each.length != COUNTER]
    lengths = {stream.length for stream in repeated}
    has_epochs = kind == "Zip" and len(lengths) == 1 and (len(repeated) == 1 or None not in lengths)
    flags = {
        name: any(getattr(each, name) for each in traits)
        for name, default in vars(Traits()).items()
        if default is False and name != "endless"
    }
    joint = Traits(
        endless=None if endless and not chooser.traits.endless and kind[0] == "D" else endless,
        ordered=all(each.ordered for each in traits) and not chooser.traits.draws,
        epochs=max(each.epochs for each in traits),
        mixing=max(each.mixing for each in traits),
        batch_size=next((each.batch_size for each in traits if each.batched), None),
        may_drop=sum(each.may_drop for each in traits),
        **flags,
    )
    return Stream(
        joint,
        has_census=all(each.has_census for each in inputs)
        and (endless is False or has_epochs)
        and kind in ("Zip", "Concatenate", "DirectedInterleave"),
        in_stored_order=kind[0] != "D" and all(each.in_stored_order for each in inputs),
        length=lengths.pop() if has_epochs else None,
        endless_repeats=sum((each.endless_repeats for each in repeated), ()) if endless else (),
        is_producer=False,
    )
