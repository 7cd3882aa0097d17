"""Finds the table in a CSV file: its delimiter, its titles, its header and its rows."""

import csv
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tf1_queues.findings import Finding
from tf1_queues.records.writing.options import StrPath
from tf1_queues.records.writing.problems import BadInputError, excerpt
from tf1_queues.records.writing.text import NUMBER, read_lines

# Commas come late, since files with other delimiters use them as decimal marks.
_DELIMITERS = "\t;|, "
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 10


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""


class Table:
    def __init__(self, source: StrPath, encoding: str | None, label_names: Collection[str]) -> None:
        self.source = os.fspath(source)
        self._encoding = encoding
        self.findings: list[Finding] = []
        head = list(islice(read_lines(source, encoding), _SAMPLE_ROWS))
        self.delimiter = max(_DELIMITERS, key=lambda delimiter: _regularity(head, delimiter))
        rows = list(islice(_rows(read_lines(source, encoding), self.delimiter), _SAMPLE_ROWS))
        plain = [row for row in rows if not _is_comment(row) and not row.fault]
        if not plain:
            fault = next((row for row in rows if row.fault), None)
            message = fault.fault if fault else "nothing to write: the file has no rows"
            raise BadInputError(message, "", self.source, fault and fault.line)
        top = _top_row(rows, plain, label_names)
        later = [row for row in plain if row.line > top.line]
        is_header = _is_header(top, later, label_names)
        self.header = [cell.strip() for cell in top.cells] if is_header else None
        self.header_line = top.line
        self.width = len(top.cells) if is_header else _usual_width([top, *later])
        self._start = top.line + is_header
        for row in plain:
            if row.line < top.line:
                message = f"read {excerpt(' '.join(row.cells).strip())} as a title"
                self.findings.append(Finding("note", "title", message, "", self.source, row.line))
        below = [row for row in plain if row.line >= self._start]
        self._text_first = sum(not is_number(row.cells[0]) for row in below) > len(below) / 2
        self.sample = [row.cells for row in islice(self, _SAMPLE_ROWS) if not row.fault]

    def __iter__(self) -> Iterator[TableRow]:
        for row in _rows(read_lines(self.source, self._encoding), self.delimiter):
            # A full row whose first column is text may really start with #, as a colour does.
            is_text = self._text_first and len(row.cells) == self.width > 1
            if row.line < self._start or (_is_comment(row) and not is_text):
                continue
            yield row if row.fault or len(row.cells) == self.width else self._fitted(row)

    def _fitted(self, row: TableRow) -> TableRow:
        """Forgive a delimiter at the end of the rows or of the header, and nothing else."""
        cells = row.cells
        named = len(_trimmed(self.header)) if self.header else self.width
        if len(cells) >= named and len(_trimmed(cells)) <= self.width:
            return TableRow(row.line, (cells + [""] * self.width)[: self.width])
        return TableRow(row.line, cells, f"the row has {len(cells)} columns, not {named}")


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip().replace(",", ".", 1)))


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[TableRow]:
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            span = f"lines {line} to {reader.line_num} are" if reader.line_num > line else "it is"
            yield TableRow(line, [""], f"{span} not valid CSV ({error}); check the quotes")
            continue
        if any(map(str.strip, cells)) and not (line == 1 and re.fullmatch("sep=.?", cells[0])):
            yield TableRow(line, cells)


def _is_comment(row: TableRow) -> bool:
    first = row.cells[0].lstrip()
    # Spreadsheet errors such as #N/A and #DIV/0! are bad cells, not comments.
    return first.startswith("#") and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", first)


def _is_header(top: TableRow, later: list[TableRow], label_names: Collection[str]) -> bool:
    for index, cell in enumerate(top.cells):
        if cell.strip().lower() in label_names:  # Unless it is a class that other rows share.
            others = (row.cells for row in later if row.cells != top.cells)
            return not any(cells[index : index + 1] == [cell] for cells in others)
    numeric = [is_number(cell) for cell in top.cells]
    like_next = any([is_number(cell) for cell in row.cells] == numeric for row in later[:1])
    return not (_is_data(top) or (like_next and any(numeric)))


def _usual_width(rows: list[TableRow]) -> int:
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    return max(len(_trimmed(row.cells)) for row in rows if len(row.cells) == usual)


def _is_data(row: TableRow) -> bool:
    numbers = [cell.strip() for cell in row.cells if is_number(cell)]
    counted = numbers in ([str(n) for n in range(s, s + len(numbers))] for s in (0, 1))
    if counted and 2 < len(numbers) < len(_trimmed(row.cells)):  # label,0,1,2 is a header.
        return False
    return len(numbers) >= len(_trimmed(row.cells)) / 2


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _regularity(head: list[str], delimiter: str) -> float:
    """The share of rows that this delimiter splits into the same number of cells."""
    rows = [row for row in _rows(head, delimiter) if not _is_comment(row)]
    widths = Counter(len(row.cells) for row in rows if len(_trimmed(row.cells)) > 1)
    if not widths:
        return 0.01 if delimiter == "," else 0
    share = max(widths.values()) / len(rows)
    return share * (0.6 if delimiter == " " else 0.9 if delimiter == "," else 1)


def _top_row(rows: list[TableRow], plain: list[TableRow], label_names: Collection[str]) -> TableRow:
    """The header, or the first row of data if there is none."""
    usual = Counter(len(_trimmed(row.cells)) for row in reversed(plain)).most_common(1)[0][0]
    candidates = plain[: _MOST_TITLE_ROWS + 1]
    for row in candidates:
        named = any(cell.strip().lower() in label_names for cell in row.cells)
        if named and len(_trimmed(row.cells)) >= min(usual, 2):
            return row
        if _is_data(row) and len(_trimmed(row.cells)) >= usual:
            break
    top = next((row for row in candidates if len(_trimmed(row.cells)) >= usual), plain[0])
    above = [row for row in rows if row.line < top.line]
    if not _is_data(top) or not above:
        return top
    if _is_comment(above[-1]) and len(above[-1].cells) == len(top.cells):
        first, *others = above[-1].cells  # np.savetxt writes its header as a comment.
        header = TableRow(above[-1].line, [first.lstrip("# "), *others])
        return top if _is_data(header) else header
    # A short row of numbers is a bad row, never a title.
    return next(row for row in plain if row is top or _is_data(row))
