"""Counting in bounded memory."""

from collections.abc import Hashable
from typing import Any, NamedTuple

MOST_KEYS = 256
MOST_PLACES = 3


class Place(NamedTuple):
    file: str
    number: int
    offset: int


class Tally:
    """How often each value came, and where it first did. Past MOST_KEYS, new ones are lumped."""

    def __init__(self) -> None:
        self.counts: dict[Any, int] = {}
        self.places: dict[Any, list[Place]] = {}
        self.total = 0
        self.overflowed = False

    def add(self, key: Hashable, place: Place) -> None:
        self.total += 1
        count = self.counts.get(key, 0)
        if not count and len(self.counts) == MOST_KEYS:
            self.overflowed = True
            return
        self.counts[key] = count + 1
        if count < MOST_PLACES:
            self.places.setdefault(key, []).append(place)

    @property
    def commonest(self) -> Any:
        return max(self.counts, key=self.counts.__getitem__, default=None)

    @property
    def is_constant(self) -> bool:
        return len(self.counts) == 1

    def exceptions(self) -> list[Any]:
        """The values that break a clear rule: a lone one, or no more than a tenth in all."""
        others = self.total - self.counts.get(self.commonest, 0)
        if self.overflowed or not (others * 10 <= self.total or (others == 1 and self.total > 2)):
            return []
        return [key for key in self.counts if key != self.commonest]


class Span:
    def __init__(self) -> None:
        self.low: Any = None
        self.high: Any = None

    def add(self, low: float, high: float) -> None:
        if self.low is None or low < self.low:
            self.low = low
        if self.high is None or high > self.high:
            self.high = high

    def as_dict(self) -> dict[str, Any] | None:
        return None if self.low is None else {"min": self.low, "max": self.high}
