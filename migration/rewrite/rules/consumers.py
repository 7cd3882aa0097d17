"""Checks that each queue and reader is used in just one way that a dataset can stand in for."""

# mypy: disable-error-code="attr-defined, union-attr"

import ast

from migration.rewrite.analysis.dependencies import stages_of
from migration.rewrite.analysis.sharing import second_consumer
from migration.rewrite.analysis.uses import destinations
from migration.rewrite.analysis.values import origins
from migration.rewrite.analysis.vocabulary import PREFETCHERS, PRODUCERS, QUEUES, READERS, arguments
from migration.rewrite.job import Job
from migration.rewrite.project import Declined
from migration.rewrite.syntax import Node, is_constant, method_call

READS = {"read", "read_up_to"}
DEQUEUES = {"dequeue", "dequeue_many", "dequeue_up_to"}
ENQUEUES = {"enqueue", "enqueue_many"}


def check_consumers(job: Job) -> None:
    project = job.project
    for call in job.sites(READS):
        _check_made_by(job, call.func.value, READERS, "its reader")
        queue = arguments(call).get("queue", call)
        _check_made_by(job, queue, PRODUCERS | QUEUES, "the queue that it reads")
    for call in job.sites(DEQUEUES, ENQUEUES):
        whole = PREFETCHERS if job.construct(call) == "dequeue" else {}
        _check_made_by(job, call.func.value, PRODUCERS | QUEUES | whole, "its queue")
    filling = [call.func for call in job.sites(ENQUEUES)]
    filling += [arguments(call, "QueueRunner")["queue"] for call in job.sites({"QueueRunner"})]
    for stage in job.sites(PRODUCERS, QUEUES, PREFETCHERS, READERS):
        construct = job.construct(stage)
        if "shared_name" in arguments(stage, construct):
            raise Declined(stage, "shared_name lets other sessions take from the same queue")
        if construct == "slice_input_producer":
            continue
        for end in destinations(project, stage):
            call = end.parent.parent if isinstance(end.parent, ast.keyword) else end.parent
            known = job.construct(method_call(end)) or job.construct(call) in {
                *READS,
                "QueueRunner",
            }
            if not known or construct in PRODUCERS and job.construct(method_call(end)) in ENQUEUES:
                raise Declined(end, f"the {construct} is used in a way that no dataset offers")
        second = second_consumer(project, stage, filling)
        if second is not None and construct not in ("WholeFileReader", "IdentityReader"):
            takers = (
                method_call(end)
                for end in destinations(project, stage)
                if end.parent not in filling and end not in filling
            )
            if all(job.construct(call) == "dequeue" for call in takers):
                job.shared.add(stage.site)
                continue
            raise Declined(second, f"several consumers share the records of one {construct}")


def _check_made_by(job: Job, value: Node, makers: dict[str, str], what: str) -> None:
    stages = stages_of(job.project, value)
    others = [
        o for o in origins(job.project, value) if o not in stages and not is_constant(o, None)
    ]
    wrong = [s for s in stages if job.construct(s) not in set(makers) - {"slice_input_producer"}]
    if others or wrong or not stages:
        raise Declined(value, f"{what} comes from code that cannot be seen from these files")
