"""Checks that examples still meet their partners from the other queues that Python fills."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from migration.equivalence.captures import Capture
from migration.equivalence.checks import compare_captures
from migration.equivalence.fingerprints import Tolerance
from migration.equivalence.readings import Reading
from migration.equivalence.report import ReportDraft
from migration.verify.output_pairing import narrowed
from migration.verify.sides import Pair
from migration.verify.streams import streams_of


def check_in_step(pairs: Sequence[Pair], tolerance: Tolerance, draft: ReportDraft) -> None:
    """Each pair has been compared in any order, which would pass labels that are out of step."""
    pairs = [p for p in pairs if p.old.pipeline.is_in_step and not p.old.capture.traits.shuffles]
    if len(pairs) < 2 or not all(pair.report.equivalent for pair in pairs):
        return
    both = [narrowed(*streams_of(p)[:2], p.outputs, p.old.pipeline.origins) for p in pairs]
    draft = draft.about("in-step", *pairs[0].old.pipeline.file_and_line)
    places = " and ".join(pair.old.pipeline.place for pair in pairs)
    ordered = ((replace(a, traits=replace(a.traits, ordered=True)), b) for a, b in both)
    if all(compare_captures(a, b, tolerance).equivalent for a, b in ordered):
        draft.proved(f"The pipelines at {places} keep their order, and so stay in step.")
        return
    old, new = (_side_by_side(captures) for captures in zip(*both, strict=True))
    if old and new and compare_captures(old, new, tolerance).equivalent:
        draft.sampled(f"The examples of the pipelines at {places} have the same partners.")
    else:
        draft.doubt(
            f"The pipelines at {places} have the same examples, but may be out of step.",
            "Take both from one generator, or seed the code that feeds them, and check again.",
        )


def _side_by_side(captures: Sequence[Capture]) -> Capture | None:
    """Their first runs as one pipeline, if their batches are equally large."""
    runs = [each.runs[0] for each in captures]
    sizes = min((run.sizes for run in runs), key=len)
    if any((run.sizes[: len(sizes)] != sizes).any() for run in runs):
        return None
    columns = [column[: int(sizes.sum())] for run in runs for column in run.columns]
    shapes = np.hstack([run.shapes[: len(sizes)] for run in runs])
    joined = Reading(columns, sizes, shapes, ended=all(run.ended for run in runs))
    outputs = [output for each in captures for output in each.outputs]
    outputs = [replace(output, name=f"[{number}]") for number, output in enumerate(outputs)]
    return Capture(outputs, captures[0].traits, [joined], [], in_stored_order=False)
