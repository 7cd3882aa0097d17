"""Features that give the shape of raw bytes, and whether each record agrees with them."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tf1_queues.records.inspecting.tally import Place, Span, Tally
from tf1_queues.records.layout import SHAPE_SUFFIX

Values = Mapping[str, tuple[str | None, Sequence[Any]]]

# "weight" is a misspelling of width that many copied scripts share.
_AXIS_NAMES = ("height|rows?|h", "width|weight|cols?|columns|w", "depth|(?:n|num)?_?channels?|c")
_AXES = [re.compile(rf"(?:^|[/_.\- ])(?:{names})$", re.IGNORECASE) for names in _AXIS_NAMES]
_SHAPE = re.compile(r"(?:shape|dims|size)$", re.IGNORECASE)
_BYTES_PER_ELEMENT = {item * channels for item in (1, 2, 4, 8, 16) for channels in (1, 3)}


class DeclaredShape:
    def __init__(self, name: str, sources: tuple[str, ...], rank: int) -> None:
        self.name, self.sources = name, sources
        self.ratios = Tally()  # Bytes for each declared element; None where they do not divide.
        self._axes = [Span() for _ in range(rank)]

    def sizes(self, values: Values) -> list[int] | None:
        found = [values.get(source, (None, ())) for source in self.sources]
        sizes = [size for _, items in found for size in items]
        fine = all(kind == "int64" for kind, _ in found) and len(sizes) == len(self._axes)
        return sizes if fine and all(size >= 0 for size in sizes) else None

    def add(self, values: Values, place: Place) -> None:
        kind, items = values.get(self.name, (None, ()))
        if kind is None or (kind == "bytes" and len(items) != 1):
            return
        held = len(items[0]) if kind == "bytes" else len(items)
        sizes = self.sizes(values)
        elements = math.prod(sizes) if sizes is not None else 0
        for axis, size in zip(self._axes, sizes or (), strict=False):
            axis.add(size, size)
        if sizes is None or held or elements:  # An empty array agrees with any dtype.
            self.ratios.add(held // elements if elements and not held % elements else None, place)

    @property
    def ratio(self) -> int | None:
        """Bytes for each element, if the sources explain the size of most records."""
        usual = self.ratios.commonest
        explains = (
            usual in _BYTES_PER_ELEMENT and 2 * self.ratios.counts[usual] >= self.ratios.total
        )
        return usual if explains else None

    @property
    def shape(self) -> tuple[int | None, ...]:
        return tuple(axis.low if axis.low == axis.high else None for axis in self._axes)


def candidates(name: str, values: Values) -> list[DeclaredShape]:
    """The features of this record that may give the shape of `name`, likeliest first."""
    lengths = {other: len(items) for other, (kind, items) in values.items() if kind == "int64"}
    if (own := name + SHAPE_SUFFIX) in lengths:
        return [DeclaredShape(name, (own,), lengths[own])]
    kind, items = values[name]
    if kind != "bytes" and len(items) < 16:
        return []
    nearest = sorted(lengths, key=lambda other: (-len(os.path.commonprefix([name, other])), other))
    lists = [other for other in nearest if _SHAPE.search(other) and 2 <= lengths[other] <= 5]
    found = [
        DeclaredShape(name, (other,), lengths[other])
        for other in lists[:3]
        if not other.endswith(SHAPE_SUFFIX)
    ]
    axes = [next((o for o in nearest if lengths[o] == 1 and axis.search(o)), "") for axis in _AXES]
    for sources in (axes, axes[:2]):
        if all(sources):
            found.append(DeclaredShape(name, tuple(sources), len(sources)))
    return found
