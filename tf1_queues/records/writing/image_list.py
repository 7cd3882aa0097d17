"""The `list` kind: lines of `path label`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from tf1_queues.records.writing.entries import Entries, Entry
from tf1_queues.records.writing.image_files import read_picture
from tf1_queues.records.writing.images import labelled_row, store_image
from tf1_queues.records.writing.labels import Labels
from tf1_queues.records.writing.options import Options, StrPath
from tf1_queues.records.writing.rows import Job, Row
from tf1_queues.records.writing.run import Source, Written, run


def write_list(
    source: StrPath,
    out: StrPath,
    *,
    classes: Sequence[str] | None = None,
    root: StrPath | None = None,
    text_encoding: str | None = None,
    **options: Any,
) -> Written:
    """Write the images that a file of `path label` lines names."""
    settings = Options(**options)
    entries = Entries(source, root, text_encoding)
    labels = Labels(classes)
    total = 0
    for entry in entries:
        labels.see(_label(entry))
        total += 1
    labels.settle()

    def build(entry: Entry) -> Row:
        path, findings = entries.locate(entry)
        label = labels.number(_label(entry))
        picture = read_picture(path, keep_jpeg=settings.encoding == "jpeg")
        row = labelled_row(store_image(picture, settings), label, settings)
        return Row(row.values, findings)

    jobs = (Job(entries.source, entry.line, partial(build, entry)) for entry in entries)
    listed = Source(jobs, total, source, classes=labels.classes, findings=entries.findings)
    return run(listed, out, settings)


def _label(entry: Entry) -> str:
    return entry.rest.strip("\"'")
