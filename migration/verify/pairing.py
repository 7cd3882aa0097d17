"""Pairs each pipeline of the old program with one of the new, and joins their reports."""

from __future__ import annotations

from dataclasses import fields

import numpy as np
from scipy.optimize import linear_sum_assignment

from migration.equivalence.fingerprints import Tolerance
from migration.equivalence.judge import judge
from migration.equivalence.report import Notebook, Report
from migration.verify.columns import lined_up
from migration.verify.found import Found, Pipeline

_NAMES = ("the old program", "the new program")
_RANK = {"equivalent": 2, "inconclusive": 1, "different": 0}


def compare_programs(old: Found, new: Found, tolerance: Tolerance, notes: Notebook) -> None:
    ours, theirs = (_readable(found, name, notes) for found, name in ((old, "old"), (new, "new")))
    reports = [[_best_report(old, a, new, b, tolerance) for b in theirs] for a in ours]
    scores = np.zeros((len(ours), len(theirs)))
    for row, column in np.ndindex(scores.shape):
        report = reports[row][column]
        # What the program reads must not hide behind a pipeline that it only builds.
        read = 3 * ((not ours[row].optional) + (not theirs[column].optional))
        scores[row, column] = read + _RANK[report.verdict] + 0.1 * len(report.proved)
        scores[row, column] -= 0.01 * abs(row - column)
    rows, columns = linear_sum_assignment(scores, maximize=True)
    for row, column in zip(rows, columns, strict=True):
        places = f"{ours[row].place} and {theirs[column].place}"
        notes.notes.append(f"Compared the pipelines at {places}: {reports[row][column].verdict}.")
        _copy(reports[row][column], f"{ours[row].place}: " if len(rows) > 1 else "", notes)
    for row in set(range(len(ours))) - set(rows):
        twins = [report for report in reports[row] if report.equivalent]
        _report_unpaired(ours[row], "old", new, bool(twins), notes)
    for column in set(range(len(theirs))) - set(columns):
        twins = [each[column] for each in reports if each[column].equivalent]
        _report_unpaired(theirs[column], "new", old, bool(twins), notes)
    if not len(rows):
        notes.doubts.append("No two pipelines could be compared.")


def _readable(found: Found, name: str, notes: Notebook) -> list[Pipeline]:
    readable = []
    for pipeline in found.pipelines:
        error = pipeline.error
        if (
            pipeline.optional
            and not error
            and not len(run := found.capture(pipeline.captures[0]).runs[0])
        ):
            error = run.error or "it is empty"
        if not error:
            readable.append(pipeline)
            continue
        sentence = f"The {name} program's pipeline at {pipeline.place} could not be read: {error}"
        (notes.notes if pipeline.optional else notes.doubts).append(sentence)
    return readable


def _best_report(old: Found, a: Pipeline, new: Found, b: Pipeline, tolerance: Tolerance) -> Report:
    reports = []
    for ours in map(old.capture, a.captures):
        for theirs in map(new.capture, b.captures):
            pair = lined_up(ours, a.origins, theirs, b.origins, tolerance)
            reports.append(judge(*pair, tolerance, _NAMES))
    return max(reports, key=lambda report: _RANK[report.verdict])


def _copy(report: Report, prefix: str, notes: Notebook) -> None:
    for section in fields(report):
        getattr(notes, section.name).extend(prefix + each for each in getattr(report, section.name))


def _report_unpaired(
    pipeline: Pipeline, name: str, other: Found, has_twin: bool, notes: Notebook
) -> None:
    what = f"The {name} program's pipeline at {pipeline.place} has no counterpart"
    if pipeline.optional and (name == "new" or other.ending == "finished"):
        notes.notes.append(f"{what}, but the program was not seen to depend on it.")
    elif has_twin:
        notes.doubts.append(
            f"{what} of its own, though it matches one. If the program builds it anew for each "
            "pass, compare the two with migration.compare."
        )
    elif other.ending == "finished" and name == "old" and not any(p.error for p in other.pipelines):
        notes.differ(f"{what}.", "a pipeline was dropped, or two were merged into one.")
    else:
        notes.doubts.append(f"{what}. If the other program builds it later, raise --wait.")
