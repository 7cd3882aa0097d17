"""Turns the byte offsets in a TFRecordReader's keys into record numbers."""

import os
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

from tf1_queues.records.framing import DamagedRecordError, scan_records
from tf1_queues.trace.analysis.lineage import Example

_MOST_FILES = 1024


def numbered(examples: list[Example]) -> list[Example]:
    """The examples by record number, or as they are if a file no longer has those records."""
    offsets: dict[str, set[int]] = defaultdict(set)
    for each in examples:
        if each.unit == "byte" and each.file is not None and each.position is not None:
            offsets[each.file].add(each.position)
    numbers = {file: _numbers_up_to(file, max(wanted)) for file, wanted in offsets.items()}
    if any(wanted - numbers[file].keys() for file, wanted in offsets.items()):
        return examples

    def by_number(example: Example) -> Example:
        if example.file is None or example.position is None:
            return example._replace(unit="record", position=None)
        return example._replace(unit="record", position=numbers[example.file][example.position])

    return [by_number(each) if each.unit == "byte" else each for each in examples]


def _numbers_up_to(file: str, last: int) -> dict[int, int]:
    # Counting the keys that were seen would miss a record that a thread still holds.
    with suppress(OSError):
        status = os.stat(file)
        # Rounded up, so that the pages of a growing recording seldom read the file again.
        return _numbers(file, status.st_mtime_ns, status.st_size, 1 << last.bit_length())
    return {}


@lru_cache(maxsize=_MOST_FILES)
def _numbers(file: str, modified: int, size: int, last: int) -> dict[int, int]:
    """`modified` and `size` tell one version of the file from another."""
    numbers = {}
    with suppress(DamagedRecordError):
        for record in scan_records(file) if os.path.isfile(file) else ():
            numbers[record.offset] = record.number
            if record.offset >= last:
                break
    return numbers
