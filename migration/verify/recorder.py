"""Captures each pipeline of a program as the program comes to read it."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import tensorflow as tf

from migration.equivalence import nodes
from migration.equivalence.readings import ReadError
from migration.equivalence.runnable_dataset import RunnableDataset
from migration.equivalence.sampling import RunnablePipeline, take_capture
from migration.verify.dataset_loops import is_preview, mixes_epochs, repeated, without_step_count
from migration.verify.generators import generators_of
from migration.verify.ledger import Cursor, Ledger
from migration.verify.likeness import Likeness
from migration.verify.limiter import describe, describe_own
from migration.verify.results import CapturedPipeline, Outcome, ProgramResult
from migration.verify.usage import Pass, Reach

CAPTURE_ERRORS = (tf.errors.OpError, ReadError, ValueError, TypeError, LookupError, RuntimeError)
T = TypeVar("T")


@dataclass
class Recorded:
    """A captured pipeline. A program that builds it again, in a loop, gets no second one."""

    number: int
    pipeline: CapturedPipeline
    source: RunnablePipeline | None = None
    # The number of batches in a pass, if it was read to its end.
    length: int | None = None
    is_preview: bool = False

    @property
    def is_endless(self) -> bool:
        return bool(self.source and self.source.traits.endless)


@dataclass
class Build:
    """One dataset or set of queues that the program has built, and what a pass over it is like."""

    recorded: Recorded
    template: Pass = field(default_factory=Pass)

    def start(self, cursor: Cursor, *, is_fresh: bool) -> None:
        cursor.pipeline, cursor.usage = self.recorded.number, self.recorded.pipeline.usage
        cursor.current = replace(self.template, counts=[0] * len(Reach), is_fresh=is_fresh)


class Recorder:
    """Saves a capture of each queue pipeline and dataset that a watcher tells it of."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.result = ProgramResult.load(Path(job["out"]))
        self.ledger = Ledger()
        self.limit: int = job["limit"]
        self.is_new: bool = job["is_new"]
        self._recorded: dict[Hashable, Recorded] = {}
        self._worker: threading.Thread | None = None

    def is_busy_in_this_thread(self) -> bool:
        return threading.current_thread() is self._worker

    def on_own_thread(self, work: Callable[[], T]) -> T:
        """Call `work` outside the program's default graph, device, name scope and tf.function."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        if self.is_busy_in_this_thread():
            return work()
        self._worker = threading.Thread(target=run, daemon=True)
        self._worker.start()
        return future.result()

    def dataset(
        self, site: Hashable, pipeline: CapturedPipeline, make: Callable[[], RunnableDataset]
    ) -> Build:
        """Capture a dataset, unless the code at `site` has built one like it before."""
        try:
            built = make()
        except CAPTURE_ERRORS as error:
            return Build(self.unreadable((site, None), pipeline, error))
        source, steps = without_step_count(built)
        key, generators = None, frozenset[Any]()
        if source.graph_def is not None:
            roots = nodes.result_of(source.graph_def).input
            key = Likeness(source.graph_def).of(roots)
            generators = generators_of(source.graph_def, roots)
        recorded = self.record((site, key), pipeline, source)
        recorded.is_preview = is_preview(built)
        length = recorded.length if steps is None else steps
        return Build(recorded, Pass(length, steps is not None, generators, mixes_epochs(source)))

    def record(
        self, key: Hashable, pipeline: CapturedPipeline, source: RunnablePipeline
    ) -> Recorded:
        if key in self._recorded:
            return self._recorded[key]
        self.result.say(f"reading the pipeline at {pipeline.place}")
        try:
            capture = take_capture(source, self.limit)
        except CAPTURE_ERRORS as error:
            return self.unreadable(key, pipeline, error)
        pipeline.outputs = source.outputs
        pipeline.capture, run = self.result.add(capture), capture.runs[0]
        return self._add(key, pipeline, source, len(run.sizes) if run.ended else None)

    def unreadable(self, key: Hashable, pipeline: CapturedPipeline, error: Exception) -> Recorded:
        pipeline.error = describe(error)["message"]
        return self._recorded.get(key) or self._add(key, pipeline, None, None)

    def finish(self, outcome: Outcome, capture_unread: Callable[[], None]) -> None:
        """Capture what the program had not read, and its own epoch loops. Save the result."""
        self.result.outcome, self.result.batches = outcome, self.ledger.batches
        try:
            if not outcome.own_failure:
                self.on_own_thread(capture_unread)
                self.on_own_thread(self._account_for_loops)
        except Exception as error:
            outcome.own_failure = describe_own(error)
        self.result.save()

    def _account_for_loops(self) -> None:
        reach = max((each.usage.reach for each in self.result.pipelines), default=Reach.READ)
        for each in self._recorded.values():
            usage = each.pipeline.usage
            is_a_look = each.is_preview and usage.reach < Reach.TRAINING and len(usage.passes) < 2
            is_only_counted = usage.reach == Reach.READ and reach >= Reach.MODEL and self.is_new
            each.pipeline.optional |= is_a_look or is_only_counted
            if isinstance(each.source, RunnableDataset) and not each.is_endless:
                self._add_passes(each.pipeline, each.source, is_main=usage.reach == reach)

    def _add_passes(
        self, pipeline: CapturedPipeline, source: RunnableDataset, is_main: bool
    ) -> None:
        passes = len(pipeline.usage.main_passes)
        if passes < 2 or source.graph_def is None or self.result.outcome.ending == "failed":
            return
        source = repeated(source, passes)
        pipeline.repeated_traits = source.traits
        if is_main and self.result.outcome.ending == "finished":
            self.result.say(f"reading {passes} epochs of the pipeline at {pipeline.place}")
            capture = take_capture(source, self.limit)
            if capture.runs[0].ended:
                pipeline.all_passes = self.result.add(capture)

    def _add(
        self,
        key: Hashable,
        pipeline: CapturedPipeline,
        source: RunnablePipeline | None,
        length: int | None,
    ) -> Recorded:
        self._recorded[key] = Recorded(len(self.result.pipelines), pipeline, source, length)
        self.result.pipelines.append(pipeline)
        self.result.save()
        self.result.say("watching its steps")
        return self._recorded[key]
