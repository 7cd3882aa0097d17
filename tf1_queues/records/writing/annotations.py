"""The `annotations` kind: lines of `path xmin,ymin,xmax,ymax,class ...`."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from tf1_queues.findings import Finding
from tf1_queues.records.layout import Field
from tf1_queues.records.writing.entries import Entries, Entry
from tf1_queues.records.writing.image_files import Picture, read_picture
from tf1_queues.records.writing.images import StoredImage, store_image
from tf1_queues.records.writing.labels import Labels
from tf1_queues.records.writing.options import BOX_FEATURES, Options, StrPath
from tf1_queues.records.writing.problems import BadInputError, excerpt
from tf1_queues.records.writing.rows import Job, Row, Value
from tf1_queues.records.writing.run import Source, Written, run
from tf1_queues.records.writing.text import NUMBER

_PER_BOX = Field("int64", "int64", (None,), "sparse")
_BOX_FORM = "write each box as xmin,ymin,xmax,ymax,class in pixels, with a point for decimals"
_SLACK = 1  # Tools that count pixels from 1 overshoot by this much.


class Box(NamedTuple):
    xmin: float
    ymin: float
    xmax: float
    ymax: float
    label: int
    text: str


def write_annotations(
    source: StrPath,
    out: StrPath,
    *,
    classes: Sequence[str] | None = None,
    root: StrPath | None = None,
    text_encoding: str | None = None,
    **options: Any,
) -> Written:
    """Write images with their boxes, which follow every crop and resize."""
    settings = Options(**options)
    labels = Labels(classes)
    entries = Entries(source, root, text_encoding)
    jobs = (
        Job(entries.source, entry.line, partial(_build, entries, entry, labels, settings))
        for entry in entries
    )
    total = sum(1 for _ in entries)
    annotated = Source(jobs, total, source, classes=labels.classes, findings=entries.findings)
    return run(annotated, out, settings)


def _build(entries: Entries, entry: Entry, labels: Labels, options: Options) -> Row:
    path, findings = entries.locate(entry)
    boxes = [_parse_box(fields, labels) for fields in _split_boxes(entry.rest)]
    picture = read_picture(path, keep_jpeg=options.encoding == "jpeg")
    options = _settle_exif(picture, boxes, options, findings)
    image = store_image(picture, options)
    height, width = picture.pixels.shape[:2]
    if picture.orientation >= 5 and options.exif != "ignore" and not picture.turned:
        height, width = width, height
    findings += _check_boxes(boxes, width, height)
    kept = [placed for box in boxes if (placed := _place(box, image))]
    if len(kept) < len(boxes):
        findings.append(Finding("warning", "box-cropped", "dropped a box outside the centre crop"))
    values = {
        options.image_feature or "image/image": image.value("image/shape"),
        "image/shape": Value(Field("int64", "int64", (3,)), image.shape),
    }
    for column, name in enumerate(BOX_FEATURES):
        values[name] = Value(_PER_BOX, [box[column] for box in kept])
    return Row(values, findings)


def _split_boxes(text: str) -> list[list[str]]:
    text = re.sub(r"\s*,\s*", ",", re.sub("[\"']", " ", text))
    groups = [group.strip(",").split(",") for group in re.split(r"[\s;|]+", text) if group]
    if all(len(group) == 1 for group in groups):  # One separator was used throughout.
        groups = [[group[0] for group in groups]]
    for group in groups:
        if len(group) % 5:
            shown = excerpt(",".join(group))
            raise BadInputError(f"the box {shown} has {len(group)} values, not 5", _BOX_FORM)
    return [group[start : start + 5] for group in groups for start in range(0, len(group), 5)]


def _parse_box(fields: list[str], labels: Labels) -> Box:
    text = excerpt(",".join(fields))
    for corner in fields[:4]:
        if not NUMBER.fullmatch(corner) or not math.isfinite(float(corner)):
            raise BadInputError(f"{excerpt(corner)} in the box {text} is not a number", _BOX_FORM)
    xmin, ymin, xmax, ymax = map(float, fields[:4])
    if xmax < xmin or ymax < ymin:
        fix = f"{_BOX_FORM}: two corners, not a width and height"
        raise BadInputError(f"the box {text} has a maximum below its minimum", fix)
    return Box(xmin, ymin, xmax, ymax, labels.number(fields[4]), text)


def _settle_exif(
    picture: Picture, boxes: list[Box], options: Options, findings: list[Finding]
) -> Options:
    """A line does not say which way up its boxes were drawn, and labelling tools differ."""
    if options.exif or picture.orientation == 1 or not boxes:
        return options
    height, width = picture.pixels.shape[:2]
    frames = {"apply" if picture.turned else "ignore": (width, height)}
    other = (height, width) if picture.orientation >= 5 else (width, height)
    frames["ignore" if picture.turned else "apply"] = other
    fitting = [choice for choice, size in frames.items() if _all_fit(boxes, *size)]
    rotated = f"the image has EXIF orientation {picture.orientation}"
    fix = (
        "use --exif apply if the boxes were drawn on the upright image, as viewers show it, or "
        "--exif ignore if they count the pixels as stored (inspect --preview shows the result)"
    )
    if len(fitting) != 1:
        raise BadInputError(f"{rotated}, and its boxes could be meant either way up", fix)
    frame = "upright image" if fitting == ["apply"] else "pixels as stored"
    message = f"{rotated}; its boxes fit only the {frame}, so that was written"
    findings.append(Finding("warning", f"exif-{fitting[0]}", message, fix))
    return replace(options, exif=fitting[0])


def _all_fit(boxes: list[Box], width: int, height: int) -> bool:
    return all(
        min(box.xmin, box.ymin) >= -_SLACK and max(box.xmax - width, box.ymax - height) <= _SLACK
        for box in boxes
    )


def _check_boxes(boxes: list[Box], width: int, height: int) -> list[Finding]:
    size = f"the {width}x{height} image"
    corners = [corner for box in boxes for corner in box[:4]]
    if corners and max(corners) <= 1 < min(width, height) and any(c % 1 for c in corners):
        raise BadInputError(f"the box {boxes[0].text} looks like fractions of {size}", _BOX_FORM)
    for box in boxes:
        if box.xmin >= width or box.ymin >= height or box.xmax < 0 or box.ymax < 0:
            raise BadInputError(f"the box {box.text} lies outside {size}", _BOX_FORM)
    return [
        Finding("warning", "box-clipped", f"clipped the box {box.text} to {size}")
        for box in boxes
        if not _all_fit([box], width, height)
    ][:1]


def _place(box: Box, image: StoredImage) -> tuple[int, int, int, int, int] | None:
    window = image.window
    across = _span(box.xmin - window.left, box.xmax - window.left, window.width, image.shape[1])
    down = _span(box.ymin - window.top, box.ymax - window.top, window.height, image.shape[0])
    return (across[0], down[0], across[1], down[1], box.label) if across and down else None


def _span(low: float, high: float, extent: int, size: int) -> tuple[int, int] | None:
    if low >= extent or high < 0 or (high == 0 and low < 0):
        return None
    start, end = (
        math.floor(min(max(edge, 0), extent) * size / extent + 0.5) for edge in (low, high)
    )
    if start == end and high > low:  # Shrinking must not leave a box with no area.
        start = min(start, size - 1)
        end = start + 1
    return start, end
