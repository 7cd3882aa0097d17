"""Finds and captures the queue pipelines and iterators in one graph of a program."""

from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np
import tensorflow as tf

from migration.equivalence.nests import dense_parts
from migration.equivalence.queue_traits import steps_of
from migration.equivalence.runnable_dataset import RunnableDataset
from migration.equivalence.runnable_queues import Replayer
from migration.equivalence.traits import Output
from migration.verify.fed_input import Fill, Rows, are_alike, rows_by_queue
from migration.verify.generators import generators_of
from migration.verify.iterators import dataset_behind, origins_of
from migration.verify.likeness import Likeness
from migration.verify.live_queues import ReadTogether
from migration.verify.program_queues import ProgramQueues, last_taps, tensors_to_capture
from migration.verify.recorder import CAPTURE_ERRORS, Build, Recorder
from migration.verify.results import CapturedPipeline, Origin
from migration.verify.usage import Pass
from tf1_queues.graph.ops import READ_OPS, VARIABLE_OPS
from tf1_queues.graph.places import Place, is_user_file
from tf1_queues.graph.topology import Topology, ancestors, batch_size_of, resource_of, takes_many


@dataclass(eq=False)
class Outlets:
    """Queues that were captured as one pipeline."""

    build: Build
    # For each queue with its way of taking from it, the position of its first output.
    offsets: dict[Hashable, int]
    # The names of the captured tensors that are computed from those outputs, by their positions.
    later: dict[int, str]


class GraphPipelines:
    """Knows ops only by name, since the graph may be imported again as the program adds to it."""

    def __init__(self, recorder: Recorder, graph: tf.Graph, replayer: Replayer) -> None:
        self.graph, self.replayer = graph, replayer
        self._recorder = recorder
        self._outlets: dict[Hashable, Outlets] = {}
        self._datasets: dict[tuple[str, bytes], Build] = {}
        self._sites: dict[str, Hashable] = {}
        # How many pipelines that exist side by side each line of code has built.
        self._siblings = Counter[Hashable]()
        # The names of the ops that existed when each line's pipeline was first read.
        self._existing: dict[Hashable, set[str]] = {}

    @property
    def weights(self) -> dict[str, tuple[int | None, ...]]:
        """The shape of each trainable variable, by its name, in the order of their making."""
        ops = [
            getattr(each, "op", each) for each in self.graph.get_collection("trainable_variables")
        ]
        return {
            op.name: tuple(each.size for each in op.get_attr("shape").dim)
            for op in ops
            if op.type in VARIABLE_OPS
        }

    def dataset(self, start: str, feed: dict[str, Any], optional: bool = False) -> Build:
        """What the MakeIterator or OneShotIterator op `start` reads when it is fed so."""
        op = self.graph.get_operation_by_name(start)

        def capture() -> Build:
            pipeline = CapturedPipeline(_stack_of(op), optional=optional)

            def make() -> RunnableDataset:
                graph_def, spec, pipeline.fed_rows = dataset_behind(op, feed, self.replayer)
                pipeline.origins = origins_of(op, len(spec))
                return RunnableDataset(graph_def, spec, self._recorder.limit)

            build = self._recorder.dataset(self._site(op), pipeline, make)
            if pipeline.fed_rows:
                build.template = replace(build.template, length=None, is_counted=False)
            return build

        key = start, _digest(feed)
        if key not in self._datasets:
            self._datasets[key] = self._recorder.on_own_thread(capture)
        return self._datasets[key]

    def outlets(self, needed: set[tf.Operation], step: dict[str, Any]) -> dict[Any, Outlets]:
        """For each tap among the `needed` ops, its pipeline."""
        taps = last_taps(self.graph)
        unseen = self._one_for_each_new_outlet(taps)
        read = self._one_for_each_new_outlet([op for op in taps if op in needed])
        result = self._recorder.result
        # Queues that are read together may have become one dataset.
        left = len(result.counterparts) - len(result.pipelines)
        result.reads_queues_together |= len(read) > 1
        groups = [read] if read and 0 < left < len(unseen) else [[op] for op in read]
        replayer = self._reading_together(groups, step)
        for group in groups:
            self._capture(group, step, replayer)
        return {op: self._outlets[outlet_of(op)] for op in taps if op in needed}

    def capture_unread(self, started: dict[str, dict[str, Any]]) -> None:
        """Capture what the program built but had not read. `started` has each start's last feed."""
        for op in self._one_for_each_new_outlet(last_taps(self.graph)):
            self._capture([op], None, self.replayer)
        done = {start for start, _ in self._datasets}
        for op in self.graph.get_operations():
            if op.type in ("MakeIterator", "OneShotIterator") and op.name not in done:
                self.dataset(op.name, started.get(op.name, {}), optional=True)

    def _one_for_each_new_outlet(self, taps: list[tf.Operation]) -> list[tf.Operation]:
        first = {outlet_of(op): op for op in reversed(taps)}
        return [
            op for op in taps if first[outlet_of(op)] is op and outlet_of(op) not in self._outlets
        ]

    def _reading_together(self, groups: list[list[tf.Operation]], step: dict[str, Any]) -> Replayer:
        """The replayer for the groups of taps that one step reads."""
        if len(groups) < 2:
            return self.replayer  # Reading a large graph's topology takes a while.
        behind = Topology(self.graph).queues_behind
        live = [taps for taps in groups if not all(each.runners for each in behind(taps))]
        if len(live) < 2:
            return self.replayer
        outputs = (dense_parts(self._tensors(taps, step["fetched"])[0]) for taps in live)
        return ReadTogether(self.replayer, [[each.name for each in parts] for parts in outputs])

    def _tensors(
        self, taps: list[tf.Operation], fetched: Collection[str]
    ) -> tuple[list[Any], list[Origin], set[Output]]:
        wanted = [output for outputs in self._recorder.result.counterparts for output in outputs]
        with tf.Graph().as_default():
            return tensors_to_capture(taps, wanted, fetched)

    def _capture(
        self, taps: list[tf.Operation], step: dict[str, Any] | None, replayer: Replayer
    ) -> None:
        """`step` is the first to read the taps. With None, the program has not read them."""
        optional, fetched = step is None, step["fetched"] if step else ()
        pipeline = CapturedPipeline(_stack_of(taps[0]), optional=optional)
        tensors, pipeline.origins, pipeline.later = self._tensors(taps, fetched)
        names = [getattr(each, "values", each).name for each in tensors]
        site = self._site(taps[0])
        try:
            fed = self._fed(taps, step["fills"], pipeline) if step else {}
            sizes = _fed_sizes(taps, step["feed"]) if step else {}
            source = ProgramQueues(self.graph, tensors, replayer, fed, sizes)
            pipeline.is_in_step = source.is_fed_by_program and isinstance(replayer, ReadTogether)
            if optional and source.is_fed_by_program:
                raise ValueError("the program's own threads fill it, and it was never read")
        except CAPTURE_ERRORS as error:
            build = Build(self._recorder.unreadable((site, None), pipeline, error))
        else:
            graph_def = source.queues.graph_def
            roots = [*names, *(op.name for op in steps_of(source.queues.runners))]
            recorded = self._recorder.record(
                (site, Likeness(graph_def).of(roots)), pipeline, source
            )
            template = Pass(
                None if fed else recorded.length,
                generators=generators_of(graph_def, roots),
                mixes_epochs=any(queue.min_after_dequeue for queue in source.queues.queues),
                # The capture has taken batches from a queue that the program's threads fill.
                is_counted=not source.is_fed_by_program and not fed,
            )
            build = Build(recorded, template)
        offsets = np.cumsum([0, *(len(tap.outputs) for tap in taps)]).tolist()
        outlets = Outlets(
            build,
            dict(zip(map(outlet_of, taps), offsets, strict=False)),
            dict(list(enumerate(names))[offsets[-1] :]),
        )
        self._outlets |= dict.fromkeys(outlets.offsets, outlets)

    def _fed(
        self, taps: list[tf.Operation], fills: list[Fill], pipeline: CapturedPipeline
    ) -> dict[str, Rows]:
        """The rows for the one queue behind `taps` that the main thread fills, by its name."""
        unfilled = [
            each.name for each in Topology(self.graph).queues_behind(taps) if not each.runners
        ]
        given = rows_by_queue(self.graph, fills, self.replayer) if len(unfilled) == 1 else {}
        if not given.keys() & unfilled:
            return {}
        pipeline.fed_rows = own = given[unfilled[0]]
        ports = self._recorder.result.rows_of_port
        return {unfilled[0]: next((rows for rows in ports if are_alike(rows, own)), own)}

    def _site(self, op: tf.Operation) -> Hashable:
        """Tells pipelines that exist side by side from one that a loop builds again."""
        if op.name not in self._sites:
            stack = _stack_of(op)
            if stack not in self._existing:
                self._existing[stack] = {each.name for each in self.graph.get_operations()}
            self._siblings[stack] += op.name in self._existing[stack]
            self._sites[op.name] = stack, self._siblings[stack]
        return self._sites[op.name]


def outlet_of(tap: tf.Operation) -> Hashable:
    """Equal for two taps that take alike from one queue, as the towers of a model do."""
    return resource_of(tap.inputs[tap.type in READ_OPS]).name, tap.type, batch_size_of(tap)


def _fed_sizes(taps: list[tf.Operation], feed: dict[str, Any]) -> dict[str, Any]:
    """The part of a feed that says how many elements the taps take."""
    counts = ancestors([tensor for tap in taps if takes_many(tap) for tensor in tap.inputs[1:]])
    return {name: value for name, value in feed.items() if name[:-2] in {op.name for op in counts}}


def _digest(feed: dict[str, Any]) -> bytes:
    hashed = blake2b()
    for name, value in sorted(feed.items()):
        array = np.asarray(value)
        hashed.update(repr((name, array.shape)).encode())
        hashed.update(repr(array.tolist()).encode() if array.dtype == object else array.tobytes())
    return hashed.digest()


def _stack_of(op: tf.Operation) -> tuple[Place, ...]:
    """The user's lines that built it, innermost first. An imported op has a `user_stack`."""
    own = [
        (each.filename, each.lineno) for each in op.traceback or () if is_user_file(each.filename)
    ]
    return tuple(Place(*each) for each in reversed(getattr(op, "user_stack", own)))
