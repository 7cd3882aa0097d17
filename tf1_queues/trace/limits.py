"""How much of a run is recorded."""

from dataclasses import dataclass
from numbers import Real

from tf1_queues.arguments import require_whole_number

DEFAULT_BATCHES = 1000
DEFAULT_SECONDS = 60.0
# These bound memory and the size of the page, whatever the user asks for.
MAX_EXAMPLES = 100_000
MAX_CALLS = 200_000
MAX_SESSIONS = 12


@dataclass(frozen=True)
class Limits:
    batches: int = DEFAULT_BATCHES
    seconds: float = DEFAULT_SECONDS

    def __post_init__(self) -> None:
        require_whole_number("max_batches", self.batches, at_least=1)
        if not isinstance(self.seconds, Real) or not self.seconds > 0:
            raise ValueError(f"max_seconds must be a number above 0, not {self.seconds!r}.")
