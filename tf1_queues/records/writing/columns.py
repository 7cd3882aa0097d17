"""The type of a CSV column, judged from all its cells."""

import re
from collections import Counter

from tf1_queues.findings import Finding
from tf1_queues.records.writing.problems import BadInputError, excerpt
from tf1_queues.records.writing.rows import FLOAT32, STRING, Value, integer
from tf1_queues.records.writing.text import NUMBER, has_undecoded_bytes, whole_number
from tf1_queues.records.writing.values import check_float32

_BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "?", "-"}
_SORTS = {
    "padded": re.compile(r"0\d+", re.ASCII),
    "whole": re.compile(r"[-+]?\d+", re.ASCII),
    "grouped-point": re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}", re.ASCII),
    "point": re.compile(NUMBER.pattern + r"|[-+]?(?:nan|inf|infinity)", re.ASCII | re.IGNORECASE),
    "grouped-comma": re.compile(r"[-+]?[1-9]\d{0,2},\d{3}", re.ASCII),
    "comma": re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?", re.ASCII),
    "formatted": re.compile(r"[-+−(]?[$€£¥]?\s?[-−]?\d[\d,.'’\s]*[%$€£¥]?[-)]?"),
}


def sort_of(cell: str) -> str:
    if cell.lower() in _BLANKS:
        return "blank"
    return next((sort for sort, form in _SORTS.items() if form.fullmatch(cell)), "text")


def decimal_mark(sorts: Counter[str], delimiter: str) -> str | None:
    """The file's decimal mark, or None if its numbers, such as 1,234, could be read either way."""
    if sorts["comma"] > sorts["point"]:
        return ","
    if sorts["point"] or (delimiter != ";" and not sorts["grouped-comma"]):
        return "."
    return None


class Column:
    def __init__(self, name: str, index: int, *, is_text: bool) -> None:
        self.name, self.index = name, index
        self.sorts: Counter[str] = Counter()
        self.type = "text" if is_text else ""

    def see(self, cell: str) -> None:
        self.sorts[sort_of(cell.strip())] += 1

    def settle(self, missing: float | None) -> None:
        """The majority decides, so that one stray word is a bad row and not a column of text."""
        sorts = self.sorts
        numbers = sorts.total() - sorts["blank"] - sorts["text"]
        fractions = sum(
            sorts[sort] for sort in ("point", "comma", "grouped-point", "grouped-comma")
        )
        if self.type or sorts["text"] > numbers or not numbers:
            self.type = "text"
        elif fractions or (sorts["blank"] and not float(missing or 0).is_integer()):
            self.type = "float32"
        else:
            self.type = "int64"

    def value(
        self, cell: str, decimal: str | None, missing: float | None, findings: list[Finding]
    ) -> Value:
        cell = cell.strip()
        if self.type == "text":
            if has_undecoded_bytes(cell):
                raise self._bad(cell, "is not UTF-8", "name the encoding with --text-encoding")
            return Value(STRING, (cell.encode(),))
        as_text = f"store the column as text with --text-columns {self.name!r}"
        sort = sort_of(cell)
        if sort == "blank":
            if missing is None:
                raise self._bad(cell, "is not a value", "fill such cells with --missing nan")
            return integer(int(missing)) if self.type == "int64" else Value(FLOAT32, (missing,))
        if sort == "padded":
            message = f"{self.name!r} is stored as a number, so {cell} loses its leading zeros"
            findings.append(Finding("warning", "leading-zeros", message, as_text))
        text = self.number_text(cell, decimal, f"write a plain number, or {as_text}")
        if self.type == "float32":
            check_float32(self.name, [float(text)], findings, as_text)
            return Value(FLOAT32, (float(text),))
        if (number := whole_number(text)) is None:
            raise self._bad(cell, "does not fit int64", as_text)
        return integer(number)

    def number_text(self, cell: str, decimal: str | None, fix: str) -> str:
        sort = sort_of(cell)
        if sort in ("blank", "text", "formatted"):
            raise self._bad(cell, "is not a plain number", fix)
        if "," not in cell and "." not in cell:
            return cell
        if decimal is None and sort.startswith("grouped"):
            fix = "give the decimal mark with --decimal, and remove any thousands separators"
            raise self._bad(cell, "could hold a decimal mark or a thousands separator", fix)
        if decimal and decimal not in cell:
            raise self._bad(cell, f"does not use the file's decimal mark {decimal!r}", fix)
        return cell.replace(",", ".")

    def _bad(self, cell: str, problem: str, fix: str) -> BadInputError:
        return BadInputError(f"{excerpt(cell)} in the column {self.name!r} {problem}", fix)
