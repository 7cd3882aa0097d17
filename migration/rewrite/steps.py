"""Ports the pipelines of a project, each whole or not at all.

Every queue call is first rewritten on the spot, in terms of the two pseudo-calls in `markers`:
a read or dequeue is an `__element__` of a dataset, and the input of a batcher is a `__gather__`.
Each gather is then moved, through helpers, attributes and branches, until it meets the elements
that feed it, and the statements between them become a function for `Dataset.map`. The elements
that remain become iterators. Each step is a small edit of the text, which is then read afresh.
"""

# mypy: disable-error-code="attr-defined, union-attr"

import ast
import builtins
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from migration.rewrite.analysis.bindings import bindings_of, is_in_place
from migration.rewrite.analysis.values import definitions
from migration.rewrite.analysis.vocabulary import (
    BATCHERS,
    LIBRARY_STAGES,
    PRODUCERS,
    READERS,
    api_of,
)
from migration.rewrite.job import Job
from migration.rewrite.pipelines import Site, tag_pipelines
from migration.rewrite.project import Declined, Project
from migration.rewrite.rules import (
    batchers,
    boilerplate,
    consumers,
    gathers,
    hidden_calls,
    iterators,
    joins,
    names,
    producers,
    queues,
    readers,
    room,
    shared_queues,
    summaries,
    unbatched,
)
from migration.rewrite.source import SITE_TAG, Source
from migration.rewrite.syntax import Node, ancestors

_MOST_STEPS = 400
_BUILTINS_WRITTEN = ("list", "tuple", "len", "int", "map")
_NAMES = {**dict.fromkeys(READERS, "reader"), "string_input_producer": "filename_queue"}


@dataclass
class Outcome:
    sites: list[Site]
    declined: Declined | None = None
    notes: list[tuple[str, str]] = field(default_factory=list)


def port_pipelines(
    project: Project, track: Callable[[list[list[Site]]], Iterable[list[Site]]] = iter
) -> list[Outcome]:
    """Rewrite `project` in place."""
    outcomes = []
    keeps_graph_seed: set[Path] = set()
    ported: set[Path] = set()
    for sites in track(tag_pipelines(project)):
        files = list(dict.fromkeys(site.path for site in sites))
        if project.read_only.issuperset(files):
            continue
        job = Job(project, {s.number: s.construct for s in sites}, files, set(keeps_graph_seed))
        declined = _attempt(job, sites)
        outcomes.append(Outcome(sites, declined, [] if declined else job.notes))
        if not declined:
            keeps_graph_seed = job.keeps_graph_seed
            ported.update(files)
    boilerplate.remove_boilerplate(project, ported)
    summaries.keep_merges_runnable(project, ported)
    tagged = (source for source in project.sources.values() if "__site" in source.text)
    project.update({source.path: SITE_TAG.sub("", source.text) for source in tagged})
    return outcomes


def _attempt(job: Job, sites: list[Site]) -> Declined | None:
    project = job.project
    before = dict(project.sources)
    first = job.sites()[:1] or [before[sites[0].path].tree]
    try:
        _check_is_supported(job, sites)
        hidden_calls.check_no_hidden_calls(job)
        _rewrite(job)
        changed = [s for path, s in project.sources.items() if s is not before[path]]
        for source in changed:
            _check_result(project, source, before[source.path])
    except Declined as declined:
        project.restore(before)
        return declined
    except (
        SyntaxError,
        ValueError,
        LookupError,
        AttributeError,
        StopIteration,
        RecursionError,
    ) as error:
        # Whatever shape of code the rules did not foresee, the user's program must stay whole.
        project.restore(before)
        return Declined(first[0], f"its shape is one that port cannot rewrite ({error!r})")
    return None


def _rewrite(job: Job) -> None:
    queues.check_runners(job)
    _repeat(job, joins.simplify_a_join)
    _repeat(job, _give_a_site_room)
    consumers.check_consumers(job)
    _repeat(job, producers.rewrite_a_file_match)
    readers.rewrite_readers(job)
    for rule in (
        shared_queues.share_an_iterator,
        queues.rewrite_a_queue,
        queues.rewrite_a_dequeue,
        batchers.rewrite_a_batcher,
        producers.rewrite_a_producer,
        gathers.resolve_a_gather,
        unbatched.map_the_decoding,
        iterators.rewrite_an_element,
    ):
        _repeat(job, rule)
    for call in job.sites():
        raise Declined(call, f"this {job.construct(call)} has no place in a dataset")
    names.name_temporaries(job.project)


def _repeat(job: Job, rule: Callable[[Job], bool]) -> None:
    for _ in range(_MOST_STEPS):
        if not rule(job):
            return
    raise RecursionError(f"{rule.__name__} does not settle")


def _give_a_site_room(job: Job) -> bool:
    """Leave at most one queue call in each statement."""
    for call in reversed(job.sites()):
        if room.make_room(job.project, call):
            return True
    for call in reversed(job.sites()):
        statement = next(above for above in ancestors(call) if isinstance(above, ast.stmt))
        others = [c for c in job.sites() if c is not call and statement in ancestors(c)]
        holds_another = any(call in ancestors(other) for other in others)
        shares = any(
            other.lineno <= getattr(statement, "body", [other])[0].lineno for other in others
        )
        if shares and not holds_another and getattr(statement, "value", None) is not call:
            construct = job.construct(call)
            name = _NAMES.get(construct, "queue" if construct in PRODUCERS else "tensors")
            job.project.apply(room.named(call, name))
            return True
    return False


def _check_is_supported(job: Job, sites: list[Site]) -> None:
    project = job.project
    ambiguous = {site.number for site in sites if site.is_ambiguous}
    for call in job.sites():
        if job.construct(call) in LIBRARY_STAGES:
            raise Declined(call, f"{job.construct(call)} makes its queues inside a library")
        blocks = (above for above in ancestors(call) if isinstance(above, ast.With))
        for item in (item.context_expr for block in blocks for item in block.items):
            if api_of(project, item) == "control_dependencies":
                raise Declined(
                    item, "it is built under control_dependencies, which a dataset ignores"
                )
        if call.site in ambiguous:
            raise Declined(call, "which queue function this calls is decided at run time")
    if len(job.sites()) < len(sites):
        raise Declined(project.sources[sites[0].path].tree, "a generator is passed to a queue call")
    for call in job.sites(BATCHERS, PRODUCERS)[:1]:
        for source in project.mentioning("get_tensor_by_name", call):
            for lookup in source.calls:
                by_name = getattr(lookup.func, "attr", "") == "get_tensor_by_name"
                if by_name and re.search(
                    r"\b(shuffle_)?batch(_join)?(_\d+)?:", ast.unparse(lookup)
                ):
                    raise Declined(lookup, "a batch is looked up by the name of its queue op")


def _check_result(project: Project, source: Source, original: Source) -> None:
    if source.path in project.read_only:
        raise Declined(original.tree, "it runs through this file, which was not named for porting")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(source.tree, str(source.path), "exec", dont_inherit=True)
    for builtin in _BUILTINS_WRITTEN:
        hidden = [[n for n in each.named[builtin] if _is_hidden(n)] for each in (source, original)]
        if len(hidden[0]) > len(hidden[1]):
            raise Declined(
                hidden[0][0], f"the port needs Python's {builtin}, which this file redefines"
            )
    known = {name.id for name in _unbound(original)}
    for name in _unbound(source):
        if (
            name.id not in known
            and name.id not in vars(builtins)
            and not definitions(project, name)
        ):
            raise Declined(name, f"the rewrite would leave {name.id} undefined")


def _is_hidden(name: Node) -> bool:
    is_called = isinstance(name, ast.Name) and getattr(name.parent, "func", None) is name
    return is_called and any(not isinstance(each, ast.alias) for each in bindings_of(name))


def _unbound(source: Source) -> list[Node]:
    names = (n for n in source.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    return [name for name in names if all(map(is_in_place, bindings_of(name)))]
