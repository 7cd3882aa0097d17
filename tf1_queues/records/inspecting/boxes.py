"""Finding bounding boxes among a record's features."""

import re
from collections.abc import Iterable

from tf1_queues.records.inspecting.declared import Values

_CORNER = re.compile(r"(.*?)(?:([xy])_?(min|max)s?)$", re.IGNORECASE)
_ORDER = ("xmin", "ymin", "xmax", "ymax")


def is_corner(name: str) -> bool:
    return bool(_CORNER.match(name))


def corner_features(names: Iterable[str]) -> tuple[str, ...]:
    """The names that hold xmin, ymin, xmax and ymax, in that order, or nothing."""
    groups: dict[str, dict[str, str]] = {}
    for name in sorted(names):
        if match := _CORNER.match(name):
            groups.setdefault(match[1], {})[(match[2] + match[3]).lower()] = name
    complete = next((group for group in groups.values() if len(group) == 4), None)
    return tuple(complete[corner] for corner in _ORDER) if complete else ()


def boxes_in_pixels(
    values: Values, corners: tuple[str, ...], width: int, height: int
) -> list[tuple[float, ...]] | None:
    """None if the four lists are not numbers of one length."""
    columns = [values.get(name, (None, ())) for name in corners]
    if any(kind == "bytes" for kind, _ in columns) or len({len(v) for _, v in columns}) > 1:
        return None
    boxes = list(zip(*(items for _, items in columns), strict=True))
    are_floats = all(kind == "float" for kind, _ in columns)
    if are_floats and all(corner <= 1.5 for box in boxes for corner in box):
        return [(a * width, b * height, c * width, d * height) for a, b, c, d in boxes]
    return boxes


def box_fault(values: Values, corners: tuple[str, ...], size: tuple[int, int] | None) -> str | None:
    width, height = size or (1, 1)
    boxes = boxes_in_pixels(values, corners, width, height)
    if boxes is None:
        return "the box coordinates differ in number"
    for xmin, ymin, xmax, ymax in boxes:
        if xmax < xmin or ymax < ymin:
            return "a box has a maximum below its minimum"
        if size and (min(xmin, ymin) < -1 or xmax > width + 1 or ymax > height + 1):
            return "a box reaches outside its image, as when only the image was resized"
    return None
