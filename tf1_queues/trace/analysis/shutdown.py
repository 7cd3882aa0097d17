"""Tells how a pipeline ended, and what became of the examples that nobody received."""

from __future__ import annotations

from typing import Any

from tf1_queues.trace.analysis.diagram import title_of
from tf1_queues.trace.analysis.flow import Flow
from tf1_queues.trace.wording import count

_STOPPED = ("CancelledError", "RuntimeError", "KeyboardInterrupt")


def shutdown_of(flow: Flow, limit: str | None) -> dict[str, Any]:
    events = _events(flow)
    if limit and flow.run.log.closed_at is None:
        events.append((flow.end, f"The recording reached its limit of {limit}."))
    ran_out = any(step.error == "OutOfRangeError" for step in flow.calls)
    # An enqueue_many that was cut short has put in rows that nobody saw.
    is_cut = any(
        not step.succeeded and step.plan.puts[0].many for step in flow.run.fill_steps(flow.last)
    )
    unseen = int(flow.run.sizes(flow.last)[-1, 1]) if is_cut and flow.buffers == [flow.last] else 0
    remaining = max(len(flow.left), unseen)
    left = count(remaining, "example")
    closing = flow.run.closing(flow.last)
    data_ended = ran_out and not (closing and closing[1]) and not _failures(flow)
    if not flow.is_fully_seen:
        summary = "What left the queues could not be seen, so dropped examples cannot be counted."
    elif not remaining and limit and not closing:
        summary = "The recording ended before any shutdown."
    elif not remaining:
        summary = "Nothing was dropped: every example that was queued reached the program."
        summary = summary if flow.batches else "No example reached the program."
    elif data_ended:
        holding = (each for each in flow.buffers if flow.run.lineage.left_in(each.op))
        by_batcher = (
            next(holding, flow.last).op in flow.run.log.sizes
        )  # Batchers come with a size op.
        fix = "allow_smaller_final_batch=True" if by_batcher else "dequeue_up_to"
        summary = f"{left} dropped: too few for a last batch. `{fix}` keeps a short batch."
    elif ran_out:
        summary = f"{left} dropped when the queues were closed early."
    elif not closing and flow.run.log.closed_at is None:
        summary = f"{left} still queued when the recording ended, before any shutdown."
    else:
        summary = f"{left} read and never used: the program stopped first."
    return {
        "summary": summary,
        "events": [[min(when, flow.end), text] for when, text in sorted(events)],
    }


def _events(flow: Flow) -> list[tuple[float, str]]:
    events = _failures(flow)[:3]
    stops = []
    for queue in reversed(flow.queues):
        name = title_of(flow, queue).lower()
        if (closing := flow.run.closing(queue)) is None:
            continue
        when, cancels = closing
        if cancels:
            stops.append(when)
        elif not queue.runners:
            events.append((when, f"The {name} was closed."))
        elif queue in flow.sources:
            events.append((when, f"The last epoch was queued, so the {name} closed."))
        else:
            floor = ", which lifts `min_after_dequeue`" if queue.min_after_dequeue else ""
            events.append((when, f"Its threads ran out of input, so the {name} closed{floor}."))
    if stops:
        events.append((min(stops), "A stop was requested, which closed the queues still open."))
    for step in flow.calls[-1:]:
        if step.end is None:
            events.append((flow.end, "The program was still waiting for a batch."))
        elif step.error == "OutOfRangeError":
            events.append((step.end, "The program asked for more and got `OutOfRangeError`."))
        elif step.error:
            events.append((step.end, f"The program's call ended with `{step.error}`."))
        else:
            events.append((step.end, "The program took its last batch."))
    return list({text: (when, text) for when, text in events}.values())


def _failures(flow: Flow) -> list[tuple[float, str]]:
    return [
        (step.end, f"A thread that fills a queue failed with `{step.error}`.")
        for step in flow.fills
        if step.end and step.error not in (None, "OutOfRangeError", *_STOPPED)
    ]
