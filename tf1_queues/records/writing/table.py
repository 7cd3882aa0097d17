"""The `csv` kind: a label column, and pixel or feature columns."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from tf1_queues.findings import Finding
from tf1_queues.records.writing.columns import Column, decimal_mark
from tf1_queues.records.writing.delimited import Table, TableRow, is_number
from tf1_queues.records.writing.labels import Labels
from tf1_queues.records.writing.options import Options, StrPath
from tf1_queues.records.writing.pixel_columns import PixelColumns, find_pixel_columns
from tf1_queues.records.writing.problems import BadInputError, some
from tf1_queues.records.writing.rows import Job, Row, Value, integer
from tf1_queues.records.writing.run import Source, Written, run
from tf1_queues.records.writing.text import has_undecoded_bytes, whole_number

_LABEL_NAMES = ("label", "labels", "class", "target")
_NAME_THE_LABEL = "give its name or number (from 1) with --label-column, or use --no-label"


def write_csv(
    source: StrPath,
    out: StrPath,
    *,
    label_column: str | int | None = None,
    no_label: bool = False,
    classes: Sequence[str] | None = None,
    shape: Sequence[int] | None = None,
    columns: bool = False,
    text_columns: Collection[str] = (),
    missing: float | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
    **options: Any,
) -> Written:
    """Write a CSV file's rows. `shape` is (height, width) or (height, width, channels)."""
    settings = Options(**options)
    if no_label and label_column is not None:
        raise ValueError("label_column and no_label cannot be given together")
    if shape is not None and (columns or len(shape) not in (2, 3) or min(shape) < 1):
        raise ValueError(f"shape needs 2 or 3 sizes, and cannot go with columns; got {shape!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    wanted = _LABEL_NAMES if label_column is None else (str(label_column).lower(),)
    table = Table(source, text_encoding, [name for name in wanted if not name.isdigit()])
    rows = _Rows(table, Labels(classes), decimal, missing)
    if not no_label:
        rows.find_label(label_column, wanted)
    if not columns:
        rows.find_pixels(shape, settings)
    if rows.pixels is None and (settings.touches_images or settings.image_feature):
        message = "image options were given, but no pixel columns were found"
        raise BadInputError(message, "give the image's size with --shape WxH", table.source)
    total = rows.survey([text_columns] if isinstance(text_columns, str) else text_columns)
    jobs = (Job(table.source, row.line, partial(rows.build, row)) for row in table)
    parallel = bool(settings.resize)
    return run(Source(jobs, total, source, parallel, rows.classes, table.findings), out, settings)


class _Rows:
    def __init__(
        self, table: Table, labels: Labels, decimal: str | None, missing: float | None
    ) -> None:
        self._table, self._labels, self._decimal, self._missing = table, labels, decimal, missing
        header = table.header or [""] * table.width
        self._names = {index: name or f"column{index + 1}" for index, name in enumerate(header)}
        self._unnamed = {index for index, name in enumerate(header) if not name and table.header}
        self._label: Column | None = None
        self._columns: list[Column] = []
        self._image_feature = ""
        self.pixels: PixelColumns | None = None

    @property
    def classes(self) -> dict[str, int]:
        return self._labels.classes

    def find_label(self, given: str | int | None, wanted: Sequence[str]) -> None:
        lowered = [name.lower() for name in self._names.values()]
        index = next((lowered.index(name) for name in wanted if name in lowered), None)
        if isinstance(given, int) or (index is None and given is not None):
            position = {"first": 1, "last": len(lowered)}.get(wanted[0]) or whole_number(wanted[0])
            if position is None or not 1 <= position <= len(lowered):
                raise self._bad_header(f"there is no column {given!r}", _NAME_THE_LABEL)
            index = position - 1
        elif index is None:
            index = self._unnamed_label()
        if index is not None:
            self._label = Column(self._names.pop(index), index, is_text=False)

    def _unnamed_label(self) -> int | None:
        table, names = self._table, self._names
        if table.header and find_pixel_columns(names, table, forced=False) == names:
            self._remark("no-label", "it has only pixel columns, so no label is written")
            return None
        if table.header is None:
            # An image's corner is nearly always blank, so a label stands out at the other end.
            ends = [
                end
                for end in (0, table.width - 1)
                if any(whole_number(cells[end].strip()) != 0 for cells in table.sample)
            ]
            rest = {index: name for index, name in names.items() if index not in ends}
            if len(ends) == 1 and find_pixel_columns(rest, table, forced=False):
                message = f"it has no header; column {ends[0] + 1} was read as the label"
                self._remark("label-column", message)
                return ends[0]
            raise BadInputError(
                "it has no header, so the label column is unknown", _NAME_THE_LABEL, table.source
            )
        raise self._bad_header("no column is called label, class or target", _NAME_THE_LABEL)

    def find_pixels(self, shape: Sequence[int] | None, options: Options) -> None:
        named = {index: name for index, name in self._names.items() if index not in self._unnamed}
        if pixels := find_pixel_columns(named, self._table, forced=shape is not None):
            self._check_unique(list(pixels.values()))
            self.pixels = PixelColumns(pixels, shape, self._table, options)
            self._image_feature = options.image_feature or "image_raw"
            self._names = {i: name for i, name in self._names.items() if i not in pixels}

    def survey(self, text_columns: Collection[str]) -> int:
        """Read the whole file once, to type each column and number the classes."""
        if unknown := sorted(set(text_columns) - set(self._names.values())):
            raise self._bad_header(f"there is no feature column {unknown[0]!r}", "")
        columns = [Column(name, i, is_text=name in text_columns) for i, name in self._names.items()]
        surveyed = [*columns, self._label] if self._label else columns
        total = 0
        for row in self._table:
            total += 1
            if not row.fault:
                for column in surveyed:
                    column.see(row.cells[column.index])
                if self._label:
                    self._labels.see(row.cells[self._label.index].strip())
        self._labels.settle()
        for column in surveyed:
            column.settle(self._missing)
        self._columns = [
            column
            for column in columns
            if column.index not in self._unnamed or set(column.sorts) - {"blank"}
        ]
        names = [column.name for column in self._columns]
        self._check_unique(names + ["label"] * bool(self._label) + [self._image_feature])
        numeric = sum(
            (column.sorts for column in surveyed if column.type != "text"), Counter[str]()
        )
        self._decimal = self._decimal or decimal_mark(numeric, self._table.delimiter)
        if text := [
            c.name for c in self._columns if c.type == "text" and c.name not in text_columns
        ]:
            self._remark("text-columns", f"stored these columns as text: {some(text)}")
        return total

    def build(self, row: TableRow) -> Row:
        if row.fault:
            raise BadInputError(row.fault, "correct the row")
        if [cell.strip() for cell in row.cells[:3]] == (self._table.header or [])[:3]:
            raise BadInputError("the row repeats the header", "remove it")
        built = Row({})
        if self._label:
            built.values["label"] = self._label_value(self._label, row.cells, built.findings)
        if self.pixels:
            built.values[self._image_feature] = self.pixels.value(row.cells)
        for column in self._columns:
            cell = row.cells[column.index]
            built.values[column.name] = column.value(
                cell, self._decimal, self._missing, built.findings
            )
        return built

    def _label_value(self, column: Column, cells: list[str], findings: list[Finding]) -> Value:
        cell = cells[column.index].strip()
        if self._labels.classes:
            return integer(self._labels.number(cell))
        if self._labels.are_fractions:  # A regression target.
            return column.value(cell, self._decimal, None, findings)
        if is_number(cell):
            cell = column.number_text(cell, self._decimal, "write a plain number")
        return integer(self._labels.number(cell))

    def _check_unique(self, names: list[str]) -> None:
        for name, count in Counter(names).items():
            if count > 1:
                raise self._bad_header(f"two features would be called {name!r}", "rename one")
            if has_undecoded_bytes(name):
                fix = "name the encoding with --text-encoding"
                raise self._bad_header(f"the column name {name!r} is not UTF-8", fix)

    def _bad_header(self, message: str, fix: str) -> BadInputError:
        table = self._table
        shown = some([repr(name) for name in table.header or self._names.values()])
        return BadInputError(
            f"{message}; the columns are {shown}", fix, table.source, table.header_line
        )

    def _remark(self, code: str, message: str) -> None:
        self._table.findings.append(Finding("note", code, message, file=self._table.source))
