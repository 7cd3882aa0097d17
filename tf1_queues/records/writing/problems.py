"""Input that cannot be written."""

from collections.abc import Sequence
from dataclasses import replace

from tf1_queues.findings import Finding


class BadInputError(ValueError):
    """A bad source, line, image or example. `finding` holds its place, cause and fix."""

    def __init__(
        self, message: str, fix: str = "", file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.finding = Finding("error", "bad-input", message, fix, file, line)

    def at(self, file: str | None, line: int | None = None) -> "BadInputError":
        self.finding = replace(self.finding, file=file, line=line)
        return self

    def __str__(self) -> str:
        found = self.finding
        text = f"{found.place}: {found.message}" if found.place else found.message
        return f"{text}\n  fix: {found.fix}" if found.fix else text


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def some(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
