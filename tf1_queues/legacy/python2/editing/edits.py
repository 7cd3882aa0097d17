"""Edits to spans of a text, which may nest, and the text that results."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

Span = tuple[int, int]  # Offsets in UTF-8, the unit of `ast` columns.
Piece = str | ast.AST  # New text, or a node that moves here with its own edits.
_CLOSING, _LINES, _OPENING, _REPLACING = range(4)


class _Edit(NamedTuple):
    start: int
    order: tuple[int, ...]
    end: int
    owner: Span
    pieces: tuple[Piece, ...]


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Edits:
    def __init__(self, text: str) -> None:
        self.data = _encode(text)
        self._line_starts = [0, *accumulate(map(len, self.data.splitlines(keepends=True)))]
        self._edits: list[_Edit] = []
        first_end = re.search(r"\r\n|\r|\n", text)
        self.newline = first_end[0] if first_end else "\n"

    def __bool__(self) -> bool:
        return bool(self._edits)

    def span(self, node: Any) -> Span:
        if isinstance(node, tuple):
            return node
        starts = self._line_starts
        return (
            starts[node.lineno - 1] + node.col_offset,
            starts[node.end_lineno - 1] + node.end_col_offset,
        )

    def text(self, place: ast.AST | Span) -> str:
        start, end = self.span(place)
        return self.data[start:end].decode("utf-8", "surrogateescape")

    def line_start(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1]

    def find(self, symbol: str, start: int) -> int:
        """The offset of the next `symbol` outside comments. No string may lie between."""
        pattern = re.compile(rb"#[^\r\n]*|(" + re.escape(symbol.encode()) + rb")")
        return next(found.start() for found in pattern.finditer(self.data, start) if found[1])

    def replace(self, place: ast.AST | Span, *pieces: Piece) -> None:
        """Edits inside the place are dropped, but for those in a node given as a piece."""
        start, end = self.span(place)
        order = (_REPLACING, -end, len(self._edits))
        self._edits.append(_Edit(start, order, end, (start, end), pieces))

    def wrap(self, place: ast.AST | Span, before: str, after: str = "") -> None:
        """Of two wraps of one place, the later is the outer."""
        start, end = owner = self.span(place)
        count = len(self._edits)
        self._edits.append(_Edit(start, (_OPENING, -end, -count), start, owner, (before,)))
        self._edits.append(_Edit(end, (_CLOSING, -start, count), end, owner, (after,)))

    def insert_lines(self, line: int, lines: list[str], *, rank: int = 0) -> None:
        """Put whole lines before `line`. Several insertions there go by rank."""
        start = self.line_start(line)
        text = "".join(each + self.newline for each in lines)
        if start == len(self.data) and not self.data.endswith((b"\n", b"\r")):
            text = self.newline + text.removesuffix(self.newline)
        order = (_LINES, rank, len(self._edits))
        self._edits.append(_Edit(start, order, start, (-1, start), (text,)))

    def result(self) -> tuple[str, list[int]]:
        """The edited text, and for each of its lines the line it came from."""
        self._edits.sort(key=lambda edit: edit[:2])
        chunks = []
        origins: list[int] = []
        at_line_start = True
        for chunk, offset, is_copy in self._render((0, len(self.data)), self._edits):
            chunks.append(chunk)
            first = bisect_right(self._line_starts, offset, hi=len(self._line_starts) - 1)
            for index, line in enumerate(chunk.splitlines(keepends=True)):
                if at_line_start:
                    origins.append(first + index * is_copy)
                at_line_start = line.endswith((b"\n", b"\r"))
        return b"".join(chunks).decode("utf-8", "surrogateescape"), origins

    def _render(self, span: Span, edits: list[_Edit]) -> Iterator[tuple[bytes, int, bool]]:
        position, end = span
        replaced = [edit.owner for edit in edits if edit.order[0] == _REPLACING]
        edges = {edge: owner for owner in sorted(replaced, key=_length) for edge in owner}
        for edit in edits:
            cover = edges.get(edit.start)
            is_part = cover is not None and cover != edit.owner and _within(edit.owner, cover)
            if edit.start < position or is_part:
                continue
            yield self.data[position : edit.start], position, True
            for piece in edit.pieces:
                if isinstance(piece, str):
                    yield _encode(piece), edit.start, False
                else:
                    moved = self.span(piece)
                    inner = [e for e in edits if e is not edit and _within(e.owner, moved)]
                    yield from self._render(moved, inner)
            position = edit.end
        yield self.data[position:end], position, True


def _length(span: Span) -> int:
    return span[1] - span[0]


def _within(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]
