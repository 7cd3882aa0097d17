"""A queue with several `dequeue()` calls becomes one iterator, which they share in the same way."""

from migration.rewrite import edits
from migration.rewrite.analysis.dependencies import stages_of
from migration.rewrite.analysis.structure import is_only_unpacked, structure_of
from migration.rewrite.analysis.vocabulary import PREFETCHERS, arguments
from migration.rewrite.edits import Edit, code_of, operand
from migration.rewrite.job import Job
from migration.rewrite.markers import SHAPES, element, gather, temporary
from migration.rewrite.project import Declined
from migration.rewrite.rules.batchers import packed
from migration.rewrite.syntax import Node


def share_an_iterator(job: Job) -> bool:
    """slim's prefetch_queue, from which each tower of a model takes its batches."""
    for call in job.sites(PREFETCHERS)[:1]:
        given = arguments(call, "prefetch_queue")
        structure = structure_of(job.project, given["tensors"])
        if structure.kind not in ("list", "tuple", "dict"):
            raise Declined(call, "it cannot be seen whether a list or a dict is prefetched")
        text, shape = packed(job.project, given["tensors"], structure)
        dataset = temporary("dataset")
        capacity = code_of(given["capacity"]) if "capacity" in given else "8"
        lines = [
            f"{dataset} = {gather(text, final=True)}",
            f"{dataset} = {dataset}.prefetch({capacity})",
        ]
        changes = [edits.before(call, lines), edits.replace(call, iterator_of(dataset))]
        job.project.apply([*changes, *take_turns(job, [call], shape["shape"])])
        return True
    return False


def iterator_of(dataset: str) -> str:
    return element(dataset, "iterator", batched=True)


def take_turns(job: Job, queues: list[Node], shape: str) -> list[Edit]:
    """Edits that make every dequeue of `queues` a get_next."""
    changes = []
    for call in job.sites({"dequeue"}):
        stages = set(stages_of(job.project, call.func.value))
        if stages & set(queues):
            if stages - set(queues):
                raise Declined(call, "this takes from one of several queues that others share")
            own = "tuple" if "list" in shape and is_only_unpacked(job.project, call) else shape
            if own == "first or list":
                raise Declined(call, "it cannot be seen how many tensors this dequeues")
            value = f"{operand(call.func.value)}.get_next()"
            changes.append(edits.replace(call, SHAPES[own].format(value)))
    return changes
