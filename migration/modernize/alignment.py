"""Keeps a call's later lines under its first argument when an edit moves the opening bracket."""

import ast
from collections import defaultdict

from tf1_queues.source.file import LINE, SourceFile, last_line, line_of, span
from tf1_queues.source.syntax import written_arguments


def realigned(file: SourceFile, text: str, origins: list[int]) -> str:
    """`text` is the edited `file`, and `origins` has the line that each of its lines came from."""
    lines = LINE.findall(text)
    rows: dict[int, list[int]] = defaultdict(list)
    for row, origin in enumerate(origins):
        rows[origin].append(row)
    shifts: dict[int, int] = defaultdict(int)
    for call in sorted(file.calls, key=lambda each: (span(each)[0], -span(each)[1])):
        if not (column := _aligned_column(file, call)):
            continue
        first = line_of(written_arguments(call)[0])
        later = range(first + 1, last_line(call) + 1)
        if rows[first] and all(len(rows[line]) == 1 for line in later):
            moved = shifts[first] + _moved(file.lines[first - 1], lines[rows[first][-1]], column)
            shifts |= dict.fromkeys(later, moved)
    for line, shift in shifts.items():
        for row in rows[line] if shift else ():
            code = lines[row].lstrip(" ")
            lines[row] = " " * (len(lines[row]) - len(code) + shift) * bool(code.strip()) + code
    return "".join(lines)


def _aligned_column(file: SourceFile, call: ast.Call) -> int:
    """The column of the first argument, if a later one starts its line there. Otherwise 0."""
    if call.lineno == last_line(call) or not written_arguments(call):
        return 0
    strings = (each for each in ast.walk(call) if isinstance(each, ast.Constant | ast.JoinedStr))
    if any(each.lineno < last_line(each) for each in strings):
        return 0  # Its spaces may be part of a string.
    first, *others = written_arguments(call)
    column = span(first)[0] - file.line_start(line_of(first))
    margins = (file.text[file.line_start(line_of(each)) : span(each)[0]] for each in others)
    return column if file.text[span(first)[0] - 1] == "(" and " " * column in margins else 0


def _moved(old: str, new: str, column: int) -> int:
    """How far the bracket before `column` has moved, if the edits added or removed none."""
    before, after = ([at for at, sign in enumerate(line) if sign == "("] for line in (old, new))
    return after[before.index(column - 1)] - column + 1 if len(before) == len(after) else 0
