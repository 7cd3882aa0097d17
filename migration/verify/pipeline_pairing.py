"""Pairs each pipeline of the old program with one of the new, and compares their data."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from migration.equivalence.checks import compare_captures
from migration.equivalence.fingerprints import Tolerance
from migration.equivalence.report import ReportDraft
from migration.verify.in_step import check_in_step
from migration.verify.output_pairing import narrowed, pair_outputs
from migration.verify.results import ProgramResult
from migration.verify.sides import Pair, Side
from migration.verify.streams import streams_of

_NAMES = ("the old program", "the new program")
_RANK = {"equivalent": 2, "inconclusive": 1, "different": 0}


def pair_pipelines(
    old: ProgramResult, new: ProgramResult, tolerance: Tolerance, draft: ReportDraft
) -> list[Pair]:
    """Pair them by their data, whatever the programs use it for, and report on that data."""
    ours, theirs = _readable(old, "old", draft), _readable(new, "new", draft)
    tried = [[_compared(Pair(a, b), tolerance) for b in theirs] for a in ours]
    scores = np.zeros((len(ours), len(theirs)))
    for row, column in np.ndindex(scores.shape):
        scores[row, column] = _score(tried[row][column]) - 0.01 * abs(row - column)
    rows, columns = linear_sum_assignment(scores, maximize=True)
    pairs = [tried[row][column] for row, column in zip(rows, columns, strict=True)]
    for pair in pairs:
        place, (file, line) = pair.old.pipeline.place, pair.old.pipeline.file_and_line
        draft.about("paired", file, line).note(
            f"Compared the pipelines at {place} and {pair.new.pipeline.place}: "
            f"{pair.report.verdict}."
        )
        prefix = f"{place}: " if len(pairs) > 1 else ""
        for entry in pair.report.entries:
            if not (pair.is_open_ended and entry.sentence.startswith("Both are endless")):
                placed = replace(entry.finding, file=file, line=line)
                draft.entries.append(
                    entry._replace(sentence=prefix + entry.sentence, finding=placed)
                )
    check_in_step(pairs, tolerance, draft)
    for row in sorted(set(range(len(ours))) - set(rows)):
        _report_unpaired(ours[row], new, any(p.report.equivalent for p in tried[row]), draft)
    for column in sorted(set(range(len(theirs))) - set(columns)):
        has_twin = any(each[column].report.equivalent for each in tried)
        _report_unpaired(theirs[column], old, has_twin, draft)
    if not pairs:
        draft.about("unpaired").doubt("No two pipelines could be compared.")
    return pairs


def _score(pair: Pair) -> float:
    # What the program reads must not hide behind a pipeline that it only builds.
    read = 3 * sum(not side.pipeline.optional for side in (pair.old, pair.new))
    used_alike = pair.old.usage.reach == pair.new.usage.reach
    return read + _RANK[pair.report.verdict] + 0.1 * len(pair.report.proved) + 0.25 * used_alike


def _readable(result: ProgramResult, age: str, draft: ReportDraft) -> list[Side]:
    readable = []
    for number, pipeline in enumerate(result.pipelines):
        side, error = Side(age, result, number), pipeline.error
        if not error and (pipeline.optional or age == "old"):
            # Only our copy of the old pipeline is known to fail, which says nothing of the port.
            run = side.capture.runs[0]
            error = run.error or ("it is empty" if pipeline.optional and not len(run) else "")
        if not error:
            readable.append(side)
            continue
        pipeline.error = error
        sentence = f"The {age} program's pipeline at {pipeline.place} could not be read: {error}"
        draft = draft.about("unreadable", *pipeline.file_and_line)
        (draft.note if pipeline.optional else draft.doubt)(sentence)
    return readable


def _compared(pair: Pair, tolerance: Tolerance) -> Pair:
    """Compare the outputs that are used alike and, if those differ, the ones that look alike."""
    ours, theirs, is_open_ended = streams_of(pair)
    tried: list[Pair] = []
    for by_use in (True, False):
        outputs = pair_outputs(pair.old, pair.new, tolerance, by_use=by_use)
        if not any(each.report.equivalent or each.outputs == outputs for each in tried):
            captures = narrowed(ours, theirs, outputs, pair.old.pipeline.origins)
            report = compare_captures(*captures, tolerance, _NAMES)
            tried.append(Pair(pair.old, pair.new, report, outputs, is_open_ended))
    return max(tried, key=lambda each: _RANK[each.report.verdict])


def _report_unpaired(side: Side, other: ProgramResult, has_twin: bool, draft: ReportDraft) -> None:
    pipeline, has_finished = side.pipeline, other.outcome.ending == "finished"
    draft = draft.about("unpaired", *pipeline.file_and_line)
    what = f"The {side.age} program's pipeline at {pipeline.place} has no counterpart"
    # A port shows single records in summaries from an iterator of their own.
    is_a_sample = side.age == "new" and pipeline.only_shown == {True}
    if is_a_sample or pipeline.optional and (side.age == "new" or has_finished):
        draft.note(f"{what}, but the program was not seen to depend on it.")
    elif has_twin:
        draft.doubt(
            f"{what} of its own, though it matches one.",
            "Compare the two with migration.compare, and check how each is used.",
        )
    elif any(each.error for each in other.pipelines):
        draft.doubt(f"{what} that could be read.")
    elif has_finished and side.age == "old":
        draft.difference(f"{what}.", "a pipeline was dropped, or two were merged into one.")
    else:
        draft.doubt(f"{what}.", "If the other program builds it later, raise --wait.")
