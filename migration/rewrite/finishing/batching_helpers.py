"""Moves the steps that a helper adds to its dataset into the callers, which build the rest."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from migration.rewrite.analysis.bindings import uses_of
from migration.rewrite.docstrings import without_parameters
from migration.rewrite.finishing.helper_calls import Given, calls_that_can_run, code_in, filled
from migration.rewrite.finishing.moved_text import cut
from migration.rewrite.finishing.review import Changes, Review, is_simple
from migration.rewrite.statements import heading_line
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import SourceFile, Span, file_of, last_line, span
from tf1_queues.source.snippets import indented
from tf1_queues.source.splicing import Edit, replacing


def hand_steps_to_callers(review: Review, file: SourceFile) -> Changes:
    for helper in file.nodes(ast.FunctionDef):
        for dataset in [each.arg for each in helper.args.args if review.role(each) == "dataset"][
            :1
        ]:
            steps = _leading_steps(review, code_in(helper), dataset)
            is_part = 0 < len(steps) < len(code_in(helper))
            calls = calls_that_can_run(review.project, helper, steps) if is_part else {}
            if calls and all(_is_last_use(review, given.get(dataset)) for given in calls.values()):
                yield from _handed_over(helper, dataset, steps, calls)


def _leading_steps(review: Review, block: Sequence[ast.stmt], dataset: str) -> list[ast.stmt]:
    def is_step(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            inner = [*statement.body, *statement.orelse]
            return is_simple(statement.test) and all(map(is_step, inner))
        stage = review.stage(statement)
        is_one_line = statement.lineno == last_line(statement)
        return stage is not None and stage.continues and stage.variable == dataset and is_one_line

    return list(takewhile(is_step, block))


def _is_last_use(review: Review, dataset: ast.expr | None) -> bool:
    if not isinstance(dataset, ast.Name) or review.role(dataset) != "dataset":
        return False
    uses = file_of(dataset).named[dataset.id]
    is_once = not any(syntax.repeats(dataset, each) for each in uses)
    return is_once and all(
        e is dataset or syntax.exclusive(e, dataset) for e in uses[uses.index(dataset) :]
    )


def _handed_over(
    helper: ast.FunctionDef, dataset: str, steps: list[ast.stmt], calls: dict[ast.Call, Given]
) -> Changes:
    file, parameters = file_of(helper), helper.args.args
    unused = [
        each.arg
        for each in parameters
        if each.arg != dataset and each is not syntax.self_of(helper)
        if uses_of(each) and all(syntax.holder_in(steps, use) for use in uses_of(each))
    ]
    spans = [(span(each)[0], span(syntax.default_of(each) or each)[1]) for each in parameters]
    lists = [(file, spans, [each.arg in unused for each in parameters])]
    for call, given in calls.items():
        places = syntax.written_arguments(call)
        values = (each.value if isinstance(each, ast.keyword) else each for each in places)
        goes = [any(value is given.get(name) for name in unused) for value in values]
        lists.append((file_of(call), list(map(span, places)), goes))
    if all(_has_only_commas(text, items) for text, items, _ in lists):
        changes = [edits.erasing(cut(steps)), *without_parameters(helper, unused)]
        changes += [edit for each in lists for edit in _without(*each)]
        yield changes + [edits.before(call, _lines(steps, given)) for call, given in calls.items()]


def _has_only_commas(file: SourceFile, items: list[Span]) -> bool:
    return all(re.fullmatch(r"\s*,\s*", file.text[a[1] : b[0]]) for a, b in pairwise(items))


def _without(file: SourceFile, items: list[Span], goes: list[bool]) -> Iterator[Edit]:
    """Edits that take some items, but not all, out of a list."""
    for at, (start, end) in enumerate(items):
        if goes[at]:
            is_leading = all(goes[:at])
            yield replacing(
                file, *((start, items[at + 1][0]) if is_leading else (items[at - 1][1], end)), ""
            )


def _lines(steps: Sequence[ast.stmt], given: Given) -> list[str]:
    """The steps as one call takes them, with their comments."""
    lines: list[str] = []
    for step in steps:
        above = file_of(step).lines[heading_line(step) - 1 : step.lineno - 1]
        comments = [line.strip() for line in above]
        if not isinstance(step, ast.If):
            lines += [*comments, filled(step, given)]
        elif isinstance(flag := given.get(syntax.name_of(step.test)), ast.Constant) and isinstance(
            step.test, ast.Name
        ):
            taken = _lines(step.body if flag.value else step.orelse, given)
            lines += [*comments, *taken] if taken else []
        else:
            lines += [
                *comments,
                f"if {filled(step.test, given)}:",
                *indented(_lines(step.body, given)),
            ]
            lines += ["else:", *indented(_lines(step.orelse, given))] if step.orelse else []
    return lines
