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
    left = count(len(flow.left), "example")
    closing = flow.run.closing(flow.last)
    data_ended = ran_out and not (closing and closing[1]) and not _failures(flow)
    dropped = len(flow.left) if ran_out else 0
    if not flow.is_fully_seen:
        summary = "What left the queues could not be seen, so dropped examples cannot be counted."
    elif not flow.left:
        summary = "Nothing was dropped: every example that was queued reached the program."
        summary = summary if flow.batches else "No example was queued."
    elif data_ended:
        summary = (
            f"{left} dropped: too few for a last batch. "
            "`allow_smaller_final_batch=True` would deliver them."
        )
    elif ran_out:
        summary = f"{left} dropped when the queues were closed early."
    elif limit and not closing:
        summary = f"{left} still queued when the recording ended, before any shutdown."
    else:
        summary = f"{left} read and never used: the program stopped with them still queued."
    return {
        "summary": summary,
        "dropped": dropped,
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
