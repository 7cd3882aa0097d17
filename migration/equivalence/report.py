"""The outcome of a comparison."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Report:
    """What a comparison found, as sentences. `str(report)` lays them out."""

    differences: tuple[str, ...] = ()
    # What could not be decided, and what would decide it.
    doubts: tuple[str, ...] = ()
    proved: tuple[str, ...] = ()
    # What could be checked only statistically.
    sampled: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Literal["equivalent", "different", "inconclusive"]:
        if self.differences:
            return "different"
        return "inconclusive" if self.doubts else "equivalent"

    @property
    def equivalent(self) -> bool:
        return self.verdict == "equivalent"

    def __bool__(self) -> bool:
        """So that `assert compare(a, b)` cannot pass by mistake."""
        return self.equivalent

    def __str__(self) -> str:
        sections = {
            "Differences": self.differences,
            "Not settled": self.doubts,
            "Proved": self.proved,
            "Checked statistically": self.sampled,
            "Notes": self.notes,
        }
        lines = [f"Verdict: {self.verdict}"]
        for heading, sentences in sections.items():
            if sentences:
                lines += [f"{heading}:", *(f"  - {_indented(each)}" for each in sentences)]
        return "\n".join(lines)


class Notebook:
    """A report in the making."""

    def __init__(self) -> None:
        self.differences: list[str] = []
        self.doubts: list[str] = []
        self.proved: list[str] = []
        self.sampled: list[str] = []
        self.notes: list[str] = []

    def differ(self, what: str, cause: str) -> None:
        self.differences.append(f"{what[0].upper()}{what[1:]}\nLikely cause: {cause}")

    def report(self) -> Report:
        return Report(**{name: tuple(sentences) for name, sentences in vars(self).items()})


def _indented(sentence: str) -> str:
    return sentence.replace("\n", "\n    ")
