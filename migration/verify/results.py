"""Holds what a program's process hands back: its pipelines, and how it ended."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from migration.verify.usage import Usage
from tf1_queues.atomic import replacing
from tf1_queues.graph.places import Place

if TYPE_CHECKING:
    from migration.equivalence.captures import Capture
    from migration.equivalence.traits import Output, Traits

#: The file in which a program's process says what it is doing.
PROGRESS = "progress"


class Pickler(pickle.Pickler):
    """Names our classes without importing them, since the program may have its own `migration`."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and value.__module__.startswith("migration."):
            return resolve_name, (f"{value.__module__}:{value.__qualname__}",)
        return NotImplemented


class CannotCompare(Exception):
    """Its text completes "The first training step was not compared, since ..."."""


@dataclass
class Origin:
    """Where one output of a captured pipeline comes from, and where it goes."""

    # The positions of the queue's own outputs that it is computed from.
    made_from: list[int] = field(default_factory=list)
    # The types of the ops that use it.
    users: list[str] = field(default_factory=list)
    # The number of ops between the queue and it.
    depth: int = 0
    # Whether the program is known to use it.
    is_used: bool = True


@dataclass(eq=False)
class CapturedPipeline:
    # The user's lines that built it or first read it, innermost first.
    stack: tuple[Place, ...]
    # What tells it from other pipelines of the same line.
    distinction: str = ""
    # File names: of one pass, and of all passes as one, if the program trains in an epoch loop.
    capture: str = ""
    all_passes: str = ""
    # The traits that it has with a `repeat` at its end, if the program reads it again and again.
    repeated_traits: Traits | None = None
    outputs: list[Output] = field(default_factory=list)
    # For queues: the tensors that are computed from them alone, which a port may deliver instead.
    later: set[Output] = field(default_factory=set)
    origins: list[Origin] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    # The program had not read from it, or only took a look.
    optional: bool = False
    error: str = ""
    # The columns that the program had fed to it by its first step, if it feeds it between steps.
    fed_rows: list[Any] = field(default_factory=list)
    # Python fills it and another queue that the same step reads, so only their order pairs them.
    is_in_step: bool = False
    # For the steps of a Session that read it: whether they needed it only for summaries.
    only_shown: set[bool] = field(default_factory=set)

    @property
    def file_and_line(self) -> Place:
        return self.stack[0] if self.stack else Place()

    @property
    def place(self) -> str:
        return f"{self.file_and_line}{self.distinction}"


@dataclass
class Outcome:
    # "finished", "stopped" by us, or "failed" by itself.
    ending: str = "failed"
    # What it was about to do to one of the user's files, if that is why it was stopped.
    refused: str = ""
    # The error in our own code, if that is why.
    own_failure: str = ""
    # The error that it raised. If it counts as stopped, a skipped step may be the cause.
    message: str = ""
    file: str | None = None
    line: int | None = None

    @property
    def has_died(self) -> bool:
        """Whether its process ended before it could tell how it had used its pipelines."""
        return self.ending == "failed" and not self.message


@dataclass
class ProgramResult:
    folder: Path
    pipelines: list[CapturedPipeline] = field(default_factory=list)
    # The outputs of each pipeline of the port, if the program was run with these in view.
    counterparts: list[list[Output]] = field(default_factory=list)
    # The `fed_rows` of those pipelines, with which this program's own are then captured.
    rows_of_port: list[list[Any]] = field(default_factory=list)
    # Whether one step reads from several queues, which a port may have made one dataset.
    reads_queues_together: bool = False
    outcome: Outcome = field(default_factory=Outcome)
    # The number of batches that it was seen to read.
    batches: int = 0
    # Why its first training step has not been saved.
    no_step: str = "it trains in no Session"
    # The TensorFlow release, if it was not this one.
    version: str = ""
    # The end of what the program printed.
    output: str = ""
    # New paths on a remote file system, which are not taken away again.
    remote_files: list[str] = field(default_factory=list)

    def could_capture_more_for(self, port: ProgramResult) -> bool:
        """Whether a run with the port's outputs in view would capture other tensors."""
        wanted = [output for each in port.pipelines for output in each.outputs]
        later = {tensor for each in self.pipelines for tensor in each.later}
        may_be_merged = self.reads_queues_together and len(port.pipelines) < len(self.pipelines)
        has_more = any(fits(tensor, output) for tensor in later for output in wanted)
        has_more |= all(any(each.fed_rows for each in one.pipelines) for one in (self, port))
        return (may_be_merged or has_more) and bool(wanted) and not self.counterparts

    def name_places(self, as_original: Callable[[str], str]) -> None:
        """Give each pipeline a place that the user knows, and that no other has."""
        for each in self.pipelines:
            each.stack = tuple(Place(as_original(str(file)), line) for file, line in each.stack)
        for each in self.pipelines:
            alike = [other for other in self.pipelines if other.stack[:1] == each.stack[:1]]
            others = {place for other in alike if other is not each for place in other.stack}
            if len(alike) > 1:
                own = (f" (from {place})" for place in each.stack if place not in others)
                each.distinction = next(own, f" (no. {alike.index(each) + 1})")

    def capture(self, name: str) -> Capture:
        # Imported late: in a program's process, NumPy must wait for its os.environ lines.
        from migration.equivalence.captures import Capture

        return Capture.load(self.folder / name)

    def add(self, capture: Capture) -> str:
        name = f"{len(list(self.folder.glob('*.npz')))}.npz"
        capture.save(self.folder / name)
        return name

    def say(self, activity: str) -> None:
        with replacing(self.folder / PROGRESS) as draft:
            draft.write_text(activity, encoding="utf-8", errors="replace")

    def save(self) -> None:
        with replacing(self.folder / "result") as draft, draft.open("wb") as file:
            Pickler(file).dump(self)

    @classmethod
    def load(cls, folder: Path) -> ProgramResult:
        result: ProgramResult = pickle.loads((folder / "result").read_bytes())
        return result


def fits(one: Output, other: Output) -> bool:
    """Whether they have one kind and dtype, and shapes that can be the same."""
    if (one.kind, one.dtype) != (other.kind, other.dtype):
        return False
    if one.shape is None or other.shape is None:
        return True
    sizes = zip(one.shape, other.shape, strict=False)
    return len(one.shape) == len(other.shape) and all(a == b or None in (a, b) for a, b in sizes)
