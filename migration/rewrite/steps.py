"""Ports the pipelines of a project, each whole or not at all.

Every queue call is first rewritten on the spot, in terms of the two stand-ins of `draft`: a read
or dequeue is an element of a dataset, and the input of a batcher is a gather. Each gather is then
moved, through helpers, attributes and branches, until it meets the elements that feed it, and the
statements between them become a function for `Dataset.map`. The elements that remain become
iterators. Each step is a small edit of the text, which is then read afresh. When all pipelines
are ported, the passes of `finishing` give the text its final form.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from migration.rewrite.analysis.vocabulary import PRODUCERS, READERS
from migration.rewrite.constructs import (
    batchers,
    behind_iterators,
    buckets,
    coordinators,
    iterators,
    joins,
    library_readers,
    on_demand,
    producers,
    queues,
    readers,
    settings,
    shared_queues,
    summaries,
)
from migration.rewrite.draft import Declined, Draft, Site
from migration.rewrite.excerpts import Excerpts
from migration.rewrite.feeders import generators
from migration.rewrite.finishing.passes import finish
from migration.rewrite.job import Job
from migration.rewrite.per_record import gathers, static_shapes, unbatched
from migration.rewrite.safety.consumers import check_consumers
from migration.rewrite.safety.epoch_counters import check_epoch_counters
from migration.rewrite.safety.error_handlers import check_error_handlers
from migration.rewrite.safety.hidden_calls import check_no_hidden_calls
from migration.rewrite.safety.names import check_queue_names
from migration.rewrite.safety.result import check_result, unsettled_near
from migration.rewrite.safety.unsupported import check_is_supported
from migration.rewrite.statements import make_room, named
from tf1_queues.source.syntax import right_side, statement_of, within

MOST_STEPS = 400
MANY_CALLS = 30
_NAMES = dict.fromkeys(PRODUCERS, "queue") | dict.fromkeys(READERS, "reader")
_NAMES["string_input_producer"] = "filename_queue"


class Outcome(NamedTuple):
    sites: list[Site]
    notes: dict[str, str]
    # None if the pipeline is ported. Any exception but `Declined` is a bug of ours.
    stopped_by: Exception | None


def port_pipelines(
    project: Draft, pipelines: Iterable[list[Site]], left: Mapping[Site, str], *, fast: bool = False
) -> list[Outcome]:
    """Rewrite `project` in place. `left` gives reasons not to, by a pipeline's first call."""
    outcomes, originals = [], dict(project.files)
    keeps_graph_seed: set[Path] = set()
    ported: set[Path] = set()
    crowded = _Crowded(project)
    for sites in pipelines:
        job = Job(project, sites, set(keeps_graph_seed))
        if project.read_only.issuperset(job.paths):
            continue
        stopped_by = None
        if sites[0] in left or not crowded.port(job):
            job = Job(project, sites, set(keeps_graph_seed))
            crowded.restore()
            stopped_by = _attempt(job, left.get(sites[0]))
        outcomes.append(Outcome(sites, {} if stopped_by else job.notes, stopped_by))
        if not stopped_by:
            keeps_graph_seed = job.keeps_graph_seed
            ported.update(job.paths)
    crowded.restore()
    for path in sorted(set(project.files) - project.read_only):
        if project.related(path) & ported:
            coordinators.remove_runner_calls(project, path)
            summaries.keep_merges_runnable(project, path)
    finish(project, originals, fast=fast)
    return outcomes


class _Crowded:
    """Ports on excerpts while the pipelines in turn lie in one file that has many queue calls."""

    def __init__(self, project: Draft) -> None:
        self._project = project
        self._calls = Counter(site.path for site in project.sites.values())
        self._excerpts: Excerpts | None = None

    def port(self, job: Job) -> bool:
        """False if the pipeline must be tried on whole files."""
        project, (path, *others) = self._project, job.paths
        if others or self._calls[path] < MANY_CALLS or path in project.read_only:
            return False
        if self._excerpts is None or self._excerpts.path != path:
            self.restore()
            words = (project.files[each].words for each in project.related(path) - {path})
            self._excerpts = Excerpts(project.files[path], set().union(*words))
        project.put([self._excerpts.around({site.label for site in job.sites})])
        before = list(project.files.values())
        if _attempt(job, None) is None and self._excerpts.take(project.files[path]):
            return True
        project.put(before)
        return False

    def restore(self) -> None:
        if self._excerpts is not None:
            self._project.put([self._excerpts.whole()])
            self._excerpts = None


def _attempt(job: Job, objection: str | None) -> Exception | None:
    """Port one pipeline, or leave every file as it was and return what stopped the port."""
    project, before = job.project, dict(job.project.files)
    first = [*job.calls(), before[job.paths[0]].tree][0]
    try:
        if objection:
            raise Declined(first, objection)
        check_is_supported(job)
        check_no_hidden_calls(job)
        _repeat(job, settings.name_a_changing_setting, library_readers.expand_a_library_reader)
        check_queue_names(job)
        check_epoch_counters(job)
        check_error_handlers(job)
        _rewrite(job)
        for path, file in project.files.items():
            if file is not before[path]:
                check_result(project, file, before[path])
        if unsettled := unsettled_near(project, job.paths):
            raise unsettled
    except Exception as error:
        project.put(before.values())
        if isinstance(error, RecursionError):
            return Declined(first, "its code is nested too deeply to be followed")
        return error
    return None


def _rewrite(job: Job) -> None:
    _repeat(job, summaries.drop_a_size_summary, generators.rewrite_a_feeder)
    _repeat(job, behind_iterators.read_the_dataset, static_shapes.ask_the_batch)
    _repeat(job, joins.simplify_a_join, _give_a_call_its_statement)
    job.shared = check_consumers(job)
    _repeat(job, producers.rewrite_a_file_match, readers.index_a_field)
    readers.rewrite_readers(job)
    _repeat(
        job,
        shared_queues.rewrite_a_prefetch_queue,
        queues.rewrite_a_queue,
        queues.rewrite_a_dequeue,
        on_demand.rewrite_a_batcher,
        batchers.rewrite_a_batcher,
        buckets.rewrite_a_bucketer,
        producers.rewrite_a_producer,
        gathers.resolve_a_gather,
        unbatched.map_the_decoding,
        on_demand.rewrite_an_element,
        iterators.rewrite_an_element,
    )
    for call in job.calls():
        raise Declined(call, f"this {job.construct(call)} has no place in a dataset")


def _repeat(job: Job, *rules: Callable[[Job], bool]) -> None:
    """Apply each rule in turn, until it finds nothing more to change."""
    for rule in rules:
        if all(rule(job) for _ in range(MOST_STEPS)):
            tree = job.project.files[job.paths[0]].tree
            raise Declined(tree, f"its port is not finished after {MOST_STEPS} steps")


def _give_a_call_its_statement(job: Job) -> bool:
    """Leave at most one queue call in each statement."""
    project, calls = job.project, job.calls()
    if make_room(project, *reversed(calls)):
        return True
    for call in reversed(calls):
        statement = statement_of(call)
        others = [each for each in calls if each is not call and within(each, statement)]
        holds_another = any(within(other, call) for other in others)
        shares = any(o.lineno <= getattr(statement, "body", [o])[0].lineno for o in others)
        if shares and not holds_another and right_side(statement) is not call:
            project.apply(named(project, call, _NAMES.get(job.construct(call), "tensors")))
            return True
    return False
