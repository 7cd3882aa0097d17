"""Lays generated statements out as the file's own are: quotes, line length and blank lines."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from migration.modernize.rules.dataset_idioms import NAMESPACE
from migration.rewrite.analysis.bindings import flow_of, uses_of
from migration.rewrite.analysis.values import reads_of
from migration.rewrite.draft import readable
from migration.rewrite.finishing.motion import can_swap
from migration.rewrite.finishing.review import Changes, Review, following, is_simple, mentions
from migration.rewrite.statements import named
from tf1_queues.source import edits, syntax
from tf1_queues.source.file import (
    SourceFile,
    Span,
    cached_per_node,
    file_of,
    indent_of,
    last_line,
    line_of,
    parent,
    span,
)
from tf1_queues.source.snippets import code_of, text_of
from tf1_queues.source.splicing import Edit, inserting, replacing

_WIDTHS = (80, 100, 120)


def width_of(review: Review, file: SourceFile) -> int:
    """The length of line that nearly all of the file keeps to."""
    return _width(review.originals[file.path].tree)


@cached_per_node
def _width(tree: ast.Module) -> int:
    lengths = [len(line.rstrip()) for line in file_of(tree).lines if line.strip()]
    kept = (w for w in _WIDTHS if sum(each > w for each in lengths) <= len(lengths) // 50)
    return next(kept, _WIDTHS[-1])


def _length(line: str) -> int:
    """How long a line will be, with its final names."""
    return len(re.sub(rf"\w+\.{NAMESPACE}\.", "", readable(line)).rstrip())


def join_short_steps(review: Review, file: SourceFile) -> Changes:
    """Put a step on the line before, if it is a `repeat` or an `unbatch`."""
    for first, name, second in _generated_pairs(review, file):
        step = review.stage(second)
        if step and step.continues and step.variable == name:
            is_apart = not any(mentions(each, name) for each in syntax.all_arguments(step.call))
            if is_apart and step.method in ("repeat", "unbatch") and review.stage(first):
                yield from _joined(review, first, step.source)


def remove_copies(review: Review, file: SourceFile) -> Changes:
    """Write `a = b`, and later `a = a.step()`, as `a = b.step()`."""
    for copy in file.nodes(ast.Assign):
        name, value = copy.targets[0], copy.value
        if not (isinstance(name, ast.Name) and isinstance(value, syntax.Variable)):
            continue
        if len(copy.targets) > 1 or not review.is_new(copy) or not syntax.owns_its_lines(copy):
            continue
        if syntax.is_name(value, name.id):
            yield from [edits.delete([copy])] * (len(syntax.block_of(copy)) > 1)
            continue
        for statement in following(copy):
            step = review.stage(statement)
            if step and uses_of(name) == [step.source] and is_simple(value):
                yield [*edits.delete([copy]), edits.replace(step.source, code_of(value))]
            if mentions(statement, name.id) or not can_swap(review.project, copy, statement):
                break


def pass_values_directly(review: Review, file: SourceFile) -> Changes:
    """Return or store a value without first putting it in a variable."""
    for first, name, second in _generated_pairs(review, file):
        is_stored = isinstance(second, ast.Assign) and review.stage(first)
        is_taker = isinstance(second, ast.Return) or is_stored
        if (
            isinstance(second, ast.Return | ast.Assign)
            and is_taker
            and second.value
            and syntax.is_name(second.value, name)
        ):
            scope = syntax.scope_of(first)
            is_guarded = any(isinstance(each, syntax.Try) for each in syntax.ancestors(first))
            is_shared = list(reads_of(review.project, first.targets[0])) != [second.value]
            if not (is_shared or is_guarded or name in flow_of(scope).outer_names):
                yield from _joined(review, first, second.value)


def _generated_pairs(
    review: Review, file: SourceFile
) -> Iterator[tuple[ast.Assign, str, ast.stmt]]:
    """One-line assignments, each with its variable and the one-line statement right below it."""
    for first in file.nodes(ast.Assign):
        name = first.targets[0]
        if len(first.targets) == 1 and isinstance(name, ast.Name) and review.is_new(first):
            for second in following(first)[:1]:
                is_next = last_line(second) == second.lineno == first.lineno + 1
                is_plain = all(map(syntax.owns_its_lines, (first, second))) and not _has_comment(
                    first
                )
                if is_next and is_plain and review.is_new(second):
                    yield first, name.id, second


def _joined(review: Review, first: ast.Assign, use: ast.expr) -> Changes:
    """The edit that writes the value of `first` in place of `use`, if the line stays short."""
    file, second = file_of(first), syntax.statement_of(use)
    joined = text_of(second, [edits.replace(use, code_of(first.value))])
    if _length(indent_of(first) + joined) <= width_of(review, file):
        yield [replacing(file, span(first)[0], span(second)[1], joined)]


def _has_comment(statement: ast.stmt) -> bool:
    file = file_of(statement)
    return "#" in file.text[span(statement)[1] : file.line_start(last_line(statement) + 1)]


def join_shortened_lists(review: Review, file: SourceFile) -> Changes:
    """Put on one line the arguments or parameters of a helper that now takes fewer."""
    datasets = {name for name, role in review.project.temporaries.items() if role == "dataset"}
    lists = [syntax.written_arguments(call) for call in file.calls]
    lists += [list(each.args.args) for each in file.nodes(ast.FunctionDef)]
    for items in lists:
        if len(items) < 2 or datasets.isdisjoint(map(syntax.name_of, items)):
            continue
        first, last = line_of(items[0]), last_line(items[-1])
        text = "".join(file.lines[first - 1 : last])
        length = _length(re.sub(r",\s+", ", ", text))
        if first < last and "#" not in text and length <= width_of(review, file):
            gaps = [(span(one)[1], span(other)[0]) for one, other in pairwise(items)]
            broken = [gap for gap in gaps if re.fullmatch(r",\s*\n\s*", file.text[slice(*gap)])]
            yield [replacing(file, *gap, ", ") for gap in broken]


def name_long_iterables(review: Review, file: SourceFile) -> Changes:
    """Give the program's own list a line, where a generated comprehension converts its items."""
    for each in file.nodes(ast.ListComp):
        items, statement = each.generators[0].iter, parent(each)
        is_ours = isinstance(statement, ast.Return) and review.role(syntax.scope_of(each))
        converts = syntax.called_name(each.elt) == "convert_to_tensor_or_sparse_tensor"
        if is_ours and converts and not isinstance(items, syntax.Variable):
            yield named(review.project, items, "tensors")


def wrap_long_lines(review: Review, file: SourceFile) -> Changes:
    width = width_of(review, file)
    for statement in (each for each in file.in_order if isinstance(each, ast.stmt)):
        if _length(file.lines[statement.lineno - 1]) <= width:
            continue
        if isinstance(statement, ast.FunctionDef) and review.is_new(statement):
            spans = [(span(a)[0], span(syntax.default_of(a) or a)[1]) for a in statement.args.args]
            if spans and last_line(statement.args.args[-1]) == statement.lineno:
                column = spans[0][0] - file.line_start(statement.lineno)
                margin = indent_of(statement).ljust(column)
                yield _broken(file, spans, margin, width - 1)
        if statement.lineno < last_line(statement):
            continue
        call = syntax.right_side(statement)
        if not isinstance(call, ast.Call) or not syntax.all_arguments(call):
            continue
        if review.is_new(statement) and syntax.owns_its_lines(statement):
            given = syntax.written_arguments(call)
            opening = file.find("(", span(call.func)[1]) + 1
            is_plain = (opening, span(call)[1] - 1) == (span(given[0])[0], span(given[-1])[1])
            if is_plain and not _has_comment(statement) and not _is_bare_generator(call):
                yield _hanging(statement, given, width)


def _is_bare_generator(call: ast.Call) -> bool:
    return len(call.args) == 1 and isinstance(call.args[0], ast.GeneratorExp)


def _hanging(statement: ast.stmt, given: list[ast.AST], width: int) -> list[Edit]:
    """Edits that put the arguments on as few lines of their own as they fit on."""
    file = file_of(statement)
    margin = indent_of(statement) + ("\t" if "\t" in file.indent_unit else "    ")
    first = inserting(file, span(given[0])[0], file.newline + margin)
    return [first, *_broken(file, list(map(span, given)), margin, width)]


def _broken(file: SourceFile, items: list[Span], margin: str, width: int) -> list[Edit]:
    """Edits that start a new line before each item of a list that would not fit."""
    changes, start = [], items[0][0]
    for before, (first, end) in pairwise(items):
        if (
            file.text[before[1] : first] == ", "
            and _length(margin + file.text[start:end]) + 1 > width
        ):
            start = first
            changes.append(replacing(file, start - 1, start, file.newline + margin))
    return changes


def use_the_files_quotes(review: Review, file: SourceFile) -> Changes:
    own = _literals(review.originals[file.path])
    doubled = sum(text.lstrip("bru")[0] == '"' for text in own.values())
    if 2 * doubled > len(own):
        known = set(own.values())
        for node, text in _literals(file).items():
            if text not in known and (found := re.fullmatch(r"([br]*)'([^'\"]*)'", text)):
                yield [edits.replace(node, f'{found[1]}"{found[2]}"')]


def _literals(file: SourceFile) -> dict[ast.AST, str]:
    """The strings that are neither docstrings nor parts of an f-string."""
    return {
        node: text
        for node in file.nodes(ast.Constant)
        if isinstance(node.value, str | bytes) and not isinstance(parent(node), ast.Expr)
        if not any(isinstance(above, ast.JoinedStr) for above in syntax.ancestors(node))
        if (text := text_of(node))
    }
