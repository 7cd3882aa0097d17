"""Tells how a pipeline ended, and what became of the examples that nobody received."""

from typing import Any

from tf1_queues.trace.analysis.diagram import title_of
from tf1_queues.trace.analysis.pipelines import TracedPipeline
from tf1_queues.trace.wording import count

_STOPPED = ("CancelledError", "RuntimeError", "KeyboardInterrupt")
_NO_CRASH = (None, "OutOfRangeError", "DeadlineExceededError", *_STOPPED)


def shutdown_of(traced: TracedPipeline, limit: str | None) -> dict[str, Any]:
    events = _events(traced)
    if limit and traced.session.log.closed_at is None:
        events.append((traced.end, f"The recording reached its limit of {limit}."))
    ran_out = any(step.error == "OutOfRangeError" for step in traced.calls)
    # An enqueue_many that was cut short has put in rows that nobody saw.
    is_cut = any(
        not step.succeeded and step.effects.puts[0].many
        for step in traced.session.fill_steps(traced.last)
    )
    unseen = (
        int(traced.session.sizes(traced.last)[-1, 1])
        if is_cut and traced.example_queues == [traced.last]
        else 0
    )
    remaining = max(len(traced.left), unseen)
    left = count(remaining, "example")
    closing = traced.session.closing(traced.last)
    data_ended = ran_out and not (closing and closing[1]) and not _failures(traced)
    if not traced.is_fully_seen:
        summary = "What left the queues could not be seen, so dropped examples cannot be counted."
    elif remaining and traced.calls and traced.calls[-1].error not in _NO_CRASH:
        summary = _crash(traced, left)
    elif not remaining and limit and not closing:
        summary = "The recording ended before any shutdown."
    elif not remaining:
        summary = "Nothing was dropped: every example that was queued reached the program."
        summary = summary if traced.batches else "No example reached the program."
    elif data_ended:
        holding = (each for each in traced.example_queues if traced.lineage.left_in(each.op))
        by_batcher = next(holding, traced.last).is_of_batcher
        fix = "allow_smaller_final_batch=True" if by_batcher else "dequeue_up_to"
        summary = f"{left} dropped: too few for a last batch. `{fix}` keeps a short batch."
    elif ran_out:
        summary = f"{left} dropped when the queues were closed early."
    elif not closing and traced.session.log.closed_at is None:
        summary = f"{left} still queued when the recording ended, before any shutdown."
    else:
        summary = f"{left} read and never used: the program stopped first."
    return {
        "summary": summary,
        "events": [[min(when, traced.end), text] for when, text in sorted(events)],
    }


def _crash(traced: TracedPipeline, left: str) -> str:
    """Account for the examples of a call that failed, which returned nothing to tell them by."""
    queue, error = traced.last, traced.calls[-1].error
    in_order = "FIFO" in queue.kind and traced.session.threads(queue) == 1
    place = "comes first" if in_order and traced.example_queues == [queue] else "is somewhere"
    return (
        f"The call for batch {len(traced.batches) + 1:,} failed with `{error}`. "
        f"That batch {place} among the {left} that did not reach the program."
    )


def _events(traced: TracedPipeline) -> list[tuple[float, str]]:
    events = _failures(traced)[:3]
    stops = []
    for queue in reversed(traced.queues):
        name = title_of(traced, queue).lower()
        if (closing := traced.session.closing(queue)) is None:
            continue
        when, cancels = closing
        if cancels:
            stops.append(when)
        elif not queue.runners:
            events.append((when, f"The {name} was closed."))
        elif queue in traced.producers:
            events.append((when, f"The last epoch was queued, so the {name} closed."))
        else:
            floor = ", which lifts `min_after_dequeue`" if queue.min_after_dequeue else ""
            events.append((when, f"Its threads ran out of input, so the {name} closed{floor}."))
    if stops:
        events.append((min(stops), "A stop was requested, which closed the queues still open."))
    for step in traced.calls[-1:]:
        if step.end is None:
            events.append((traced.end, "The program was still waiting for a batch."))
        elif step.error == "OutOfRangeError":
            events.append((step.end, "The program asked for more and got `OutOfRangeError`."))
        elif step.error:
            events.append((step.end, f"The program's call ended with `{step.error}`."))
        else:
            events.append((step.end, "The program took its last batch."))
    return list({text: (when, text) for when, text in events}.values())


def _failures(traced: TracedPipeline) -> list[tuple[float, str]]:
    return [
        (step.end, f"A thread that fills a queue failed with `{step.error}`.")
        for step in traced.fills
        if step.end and step.error not in (None, "OutOfRangeError", *_STOPPED)
    ]
