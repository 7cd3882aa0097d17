"""Says how to fill a starved queue faster, in terms of the call that built it."""

from tf1_queues.graph.ops import PYTHON_OPS, READ_OPS, kind_of
from tf1_queues.graph.topology import Queue, resource_of
from tf1_queues.trace.analysis.pipelines import TracedPipeline


def advice_for(traced: TracedPipeline, queue: Queue, slowest: str | None) -> list[str]:
    """`slowest` is the type of the slowest op, or None if the session calls cost more than any."""
    how = "`migration.to_dataset`" if traced.session.of_queue_pipeline else "`tf1-migrate run`"
    port = f"Move to tf.data with {how}, which decodes a batch at a time where it can."
    if slowest is None:
        return [*_larger_steps(traced, queue), port]
    if slowest in READ_OPS:
        return [_faster_reading(traced, queue), port]
    if slowest in PYTHON_OPS:
        return [
            f"{_more_threads(traced, queue)}, if the Python function mostly waits or calls native "
            "code.",
            "Pure Python runs on one core at a time: rewrite it with TensorFlow ops, or do its "
            "work once and store the result.",
        ]
    return [f"{_more_threads(traced, queue)}, if there are cores to spare.", port]


def _is_join(queue: Queue) -> bool:
    return queue.is_of_batcher and (len(set(queue.steps)) > 1 or "_join" in queue.name)


def _more_threads(traced: TracedPipeline, queue: Queue) -> str:
    now = traced.session.threads(queue)
    if traced.session.of_queue_pipeline or (queue.is_of_batcher and not _is_join(queue)):
        return f"Raise `num_threads`, now {now}"
    if _is_join(queue):
        return f"Give the join more examples in its list, now {now}, since each gets a thread"
    if queue.runners:
        return f"Give the `QueueRunner` more copies of its enqueue op, now {now}"
    return f"Run the enqueue op on more threads, now {now}"


def _larger_steps(traced: TracedPipeline, queue: Queue) -> list[str]:
    reads_singly = any(kind_of(op) == "ReaderRead" for op in traced.session.work[queue])
    if traced.session.of_queue_pipeline:
        return []
    if any(kind_of(op) == "QueueEnqueueMany" for op in queue.enqueues) and not reads_singly:
        return ["Move more records in each step than it does now."]
    many = "`enqueue_many=True`" if queue.is_of_batcher else "`enqueue_many`"
    return [f"Move more records in each step, with {'`read_up_to` and ' * reads_singly}{many}."]


def _faster_reading(traced: TracedPipeline, queue: Queue) -> str:
    files = {name for each in traced.producers for name in traced.lineage.strings_of(each.op)}
    readers = {
        resource_of(op.inputs[0]) for op in traced.session.work[queue] if op.type in READ_OPS
    }
    if len(readers) >= len(files):
        return "Use faster storage, or split the data into more files and give each a reader."
    if traced.session.of_queue_pipeline:
        more = f"Raise `num_readers`, now {len(readers)}"
    elif _is_join(queue):
        more = f"Give the join more examples, each from a reader of its own (now {len(readers)})"
    elif queue.is_of_batcher:
        join = "shuffle_batch_join" if queue.kind == "RandomShuffleQueue" else "batch_join"
        more = f"Read several files at once with `{join}` and a reader for each"
    else:
        more = f"Add enqueue ops, each with a reader of its own (now {len(readers)})"
    return f"{more}, or use faster storage. Threads that share one reader take turns at it."
