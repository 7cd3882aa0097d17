"""Follows each `Session.run` of a program: which batches it reads, and what it does with them."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import tensorflow as tf

from migration.equivalence import nodes
from migration.equivalence.runnable_queues import Replayer
from migration.verify.flow import Mark, Read, Source, Use, Weight
from migration.verify.graph_flow import Edge, Summary, edge_of, resource_behind, standing_for
from migration.verify.graph_pipelines import GraphPipelines, Outlets, outlet_of
from migration.verify.iterators import starts_once
from migration.verify.ledger import Cursor
from migration.verify.recorder import Build, Recorder
from migration.verify.step_saving import flops_of, save_step
from migration.verify.usage import Reach
from migration.verify.ways import Way
from tf1_queues.graph.ops import is_summary
from tf1_queues.graph.topology import ancestors

_MOST_TOKENS = 256
_HEAVY_FLOPS = 2e10

#: One `Session.run`, as `watch.SessionHook` describes it.
Step = dict[str, Any]


@dataclass
class StepPlan:
    """What all runs with the same fetches and feeds do."""

    summary: Summary
    # For each read of the summary, the ops that make it.
    readers: dict[str, list[str]]
    # For each output of each read, the tensor that it is.
    tensors: dict[str, dict[int, str]]
    # Whether it takes long, lacks no feed, and hands the program none of its input.
    may_be_made_up: bool = False
    # The reads that it needs for nothing but summaries.
    only_shown: set[str] = field(default_factory=set)


@dataclass
class _Graph:
    pipelines: GraphPipelines
    plans: dict[Hashable, StepPlan] = field(default_factory=dict)
    # The last feed of each op that starts an iterator.
    started: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass
class _Position:
    """Where an iterator or a queue stands in one Session."""

    cursor: Cursor = field(default_factory=Cursor)
    build: Build | None = None
    # The op that has started it since its last read.
    start: str | None = None


class SessionSteps:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._ledger = recorder, recorder.ledger
        self._graphs: dict[Hashable, _Graph] = {}
        self._positions = defaultdict[tuple[int, Any], _Position](_Position)
        self._plans: dict[Hashable, StepPlan] = {}
        self._has_trained = False
        self._tokens = count()
        self._handed = OrderedDict[int, Mark]()
        self._handles: dict[int, Mark] = {}

    def before(
        self, key: Hashable, graph: tf.Graph, replayer: Replayer, step: Step
    ) -> dict[str, Any]:
        """Capture what a step is about to read, and say how it may be skipped or ended.

        `key` stays the same if `graph` is a later import of a graph that has been seen.
        """
        known = self._graphs.setdefault(
            key, _Graph(GraphPipelines(self._recorder, graph, replayer))
        )
        known.pipelines.graph, known.pipelines.replayer = graph, replayer
        pipelines, given = len(self._recorder.result.pipelines), self._given(step)
        kind = _kind_of(step, given)
        if kind[1:] not in known.plans:
            make = partial(self._plan, known.pipelines, step, given)
            known.plans[kind[1:]] = self._recorder.on_own_thread(make)
        plan = self._plans[kind] = known.plans[kind[1:]]
        for start in plan.summary.starts.values():
            is_running = self._positions[step["session"], start.iterator].build is not None
            if start.op in plan.readers and not (is_running and starts_once(graph, start.op)):
                self._positions[step["session"], start.iterator].start = start.op
                known.started[start.op] = step["feed"]
        advances, may_end = [], False
        for name, position in self._positions_read(plan, step, given).items():
            self._begin(known, position, resource_behind(plan.summary.reads[name].iterator, given))
            if position.build is not None and position.cursor.current is not None:
                advances += [] if position.build.recorded.is_endless else plan.readers[name]
                may_end |= bool(position.cursor.current.counts[Reach.READ])
                position.build.recorded.pipeline.only_shown.add(name in plan.only_shown)
        return {
            "has_captured": len(self._recorder.result.pipelines) > pipelines,
            "takes_input": bool(plan.summary.reads) or any(each.data for each in given.values()),
            "trains_first": not self._has_trained and self._ledger.is_training(plan.summary.uses),
            "may_end": may_end,
            "advances": advances,
            "readers": [op for name in plan.summary.reads for op in plan.readers[name]],
            "may_be_made_up": plan.may_be_made_up,
        }

    def keep(self, key: Hashable, step: Step, feed: dict[str, Any], gradients: Any) -> bool:
        """Save the first training step, which is about to run. Return whether that worked."""
        self._has_trained, given = True, self._given(step)
        plan, pipelines = self._plans[_kind_of(step, given)], self._graphs[key].pipelines
        reads = [
            (position.build.recorded, plan.tensors.get(name, {}))
            for name, position in self._positions_read(plan, step, given).items()
            if position.build is not None
        ]
        self._recorder.on_own_thread(
            partial(save_step, self._recorder, pipelines, step["fetched"], feed, gradients, reads)
        )
        return not self._recorder.result.no_step

    def after(self, step: Step, how: str) -> list[int | None]:
        """Enter a step that is "done", or whose data has "ended" or was "cut".

        Returns a token for each fetch that is data or an iterator's handle, and may be fed later.
        """
        given = self._given(step)
        plan = self._plans[_kind_of(step, given)]
        positions = self._positions_read(plan, step, given)
        if how != "done":
            for position in positions.values():
                self._ledger.end(position.cursor, how)
            return []
        batches = {
            name: self._ledger.read(
                each.cursor, 1 if plan.summary.reads[name].times == "once" else None
            )
            for name, each in positions.items()
        }
        results = plan.summary.play(self._ledger.use, batches, given)
        raw = [each.data for each in results if not each.is_model]
        self._ledger.use(Use("op", frozenset[Source]().union(*raw)))
        self._ledger.hand_over(raw)
        return [
            self._token_for(mark, name) for mark, name in zip(results, step["fetched"], strict=True)
        ]

    def capture_unread(self) -> None:
        for each in self._graphs.values():
            each.pipelines.capture_unread(each.started)

    def _given(self, step: Step) -> dict[str, Mark]:
        return {
            name: mark.then(Way(factor, offset))
            for name, (token, factor, offset) in step["carried"].items()
            if (mark := self._handed.get(token) or self._handles.get(token))
        }

    def _token_for(self, mark: Mark, name: str) -> int | None:
        token = next(self._tokens)
        if mark.data and not mark.is_model:
            self._handed[token] = mark
            if len(self._handed) > _MOST_TOKENS:
                self._handed.popitem(last=False)
        elif mark.resource is not None and not mark.weights and ":" in name:
            self._handles[token] = mark
        else:
            return None
        return token

    def _positions_read(
        self, plan: StepPlan, step: Step, given: dict[str, Mark]
    ) -> dict[str, _Position]:
        return {
            name: self._positions[step["session"], resource_behind(read.iterator, given)]
            for name, read in plan.summary.reads.items()
        }

    def _begin(self, known: _Graph, position: _Position, iterator: Any) -> None:
        """Begin a pass, if the iterator has been started, or is read for the first time."""
        if position.start is not None:
            position.build = known.pipelines.dataset(position.start, known.started[position.start])
        elif position.build is not None or iterator is None:
            return
        elif isinstance(iterator, Outlets):
            position.build = iterator.build
        elif _type_of(known.pipelines.graph, iterator) == "OneShotIterator":
            position.build = known.pipelines.dataset(iterator, {})
        else:
            return
        position.build.start(position.cursor, is_fresh=True)
        position.start = None

    def _plan(self, pipelines: GraphPipelines, step: Step, given: dict[str, Mark]) -> StepPlan:
        graph = pipelines.graph
        fetched = list(map(graph.as_graph_element, step["fetched"]))
        ops = ancestors(fetched, fed=step["fed"])
        graph_def = graph.as_graph_def()
        summary = Summary(nodes.functions_of(graph_def).get)
        plan = StepPlan(summary, {}, {})
        added = _add_queue_reads(plan, pipelines.outlets(set(ops), step))
        marks = {edge_of(name): standing_for(given.get(name, Mark()), name) for name in step["fed"]}
        for name, shape in pipelines.weights.items():
            marks[name, 0] = Mark(weights=frozenset([Weight(name, shape, name)]), resource=name)
        names = {op.name for op in ops}
        scope = [node for node in graph_def.node if node.name in names]
        summary.results = summary.walk(scope, marks, step["fetched"], added)
        for op in ops:
            if op.name in summary.starts or op.name in summary.reads:
                plan.readers.setdefault(op.name, [op.name])
                plan.tensors.setdefault(op.name, {n: t.name for n, t in enumerate(op.outputs)})
        for name, read in summary.reads.items():
            if name not in plan.readers or any(
                map(_is_conditional, _ops(graph, plan.readers[name]))
            ):
                summary.reads[name] = read._replace(times="unknown")
                plan.readers[name] = []
        others = ancestors(fetched, fed=step["fed"], stop_at=is_summary)
        plan.only_shown = (names - {op.name for op in others}) & summary.reads.keys()
        plan.may_be_made_up = (
            flops_of(ops) > _HEAVY_FLOPS
            and all(op.type != "Placeholder" for op in ops)
            and all(each.is_model or not each.data for each in summary.results)
        )
        return plan


def _add_queue_reads(
    plan: StepPlan, taps: dict[tf.Operation, Outlets]
) -> dict[Edge, frozenset[Source]]:
    """Enter a read for each time that a step takes from the queues of one pipeline."""
    turns, names = Counter[Hashable](), dict[Hashable, str]()
    for tap, outlets in taps.items():
        turns[outlet_of(tap)] += 1
        name = names.setdefault((outlets, turns[outlet_of(tap)]), tap.name)
        plan.summary.add(Read(name, outlets))
        plan.readers.setdefault(name, []).append(tap.name)
        tensors = plan.tensors.setdefault(name, {})
        first = outlets.offsets[outlet_of(tap)]
        tensors |= {first + index: each.name for index, each in enumerate(tap.outputs)}
        if turns[outlet_of(tap)] == 1:
            tensors |= outlets.later
    return {
        edge_of(tensor): frozenset([Source(name, index)])
        for name, tensors in plan.tensors.items()
        for index, tensor in tensors.items()
    }


def _kind_of(step: Step, given: dict[str, Mark]) -> tuple[Hashable, ...]:
    carried = tuple(standing_for(mark, name) for name, mark in given.items())
    return step["session"], step["fetched"], step["fed"], carried


def _ops(graph: tf.Graph, names: list[str]) -> list[tf.Operation]:
    return [graph.get_operation_by_name(name) for name in names]


def _is_conditional(read: tf.Operation) -> bool:
    return any(each.op.type.endswith(("Switch", "Enter")) for each in read.inputs)


def _type_of(graph: tf.Graph, name: str) -> str:
    try:
        return str(graph.get_operation_by_name(name).type)
    except KeyError:
        return ""  # It is inside a function.
