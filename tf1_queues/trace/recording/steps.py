"""One session call as it is kept: times, keys and digests, but none of the data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tf1_queues.trace.limits import MAX_EXAMPLES
from tf1_queues.trace.recording.plans import Plan, Put, Take

# One entry for each element moved; None if they could not be seen.
Rows = list[Any] | None


@dataclass(eq=False, slots=True)
class Step:
    plan: Plan
    thread: str
    start: float
    end: float | None = None
    error: str | None = None  # The name of its class.
    taken: Sequence[Rows] = ()  # In the order of `plan.takes`.
    given: Sequence[Rows] = ()  # In the order of `plan.puts`.

    @property
    def succeeded(self) -> bool:
        return self.end is not None and self.error is None


def rows_taken(take: Take, values: Mapping[str, Any]) -> Rows:
    """Digests; or from a source, each key or row number with the file that it led to."""
    if take.values is None:
        return None
    arrays = [values[tensor.name] for tensor in take.values]
    if not take.from_source:
        return _digests(arrays, take)
    file = None if take.file is None else np.asarray(values[take.file.name]).item()
    return [(name, file) for name in _names(arrays[0])]


def rows_given(put: Put, values: Mapping[str, Any]) -> Rows:
    """Digests; or into a source, the names or row numbers themselves."""
    if put.values is None:
        return None
    if any(bool(values[tensor.name]) != wanted for tensor, wanted in put.conditions):
        return []
    arrays = [values[tensor.name] for tensor in put.values]
    return _names(arrays[0]) if put.into_source else _digests(arrays, put)


def _names(array: Any) -> list[Any]:
    return [array] if isinstance(array, bytes) else list(np.ravel(array).tolist())


def _digests(arrays: list[Any], move: Take | Put) -> list[int]:
    padded = move.queue.type.startswith("Padding")
    rows = zip(*(array[:MAX_EXAMPLES] for array in arrays), strict=True) if move.many else [arrays]
    return [hash(tuple(_content(value, padded) for value in row)) for row in rows]


def _content(value: Any, padded: bool) -> Any:
    """Padding is left out, so that an example looks the same going in and coming out."""
    array = np.asarray(value, dtype=object if isinstance(value, bytes) else None)
    if array.dtype == object:
        return tuple(each for each in array.flat if each or not padded)
    return (array[array != 0] if padded else array).tobytes()
