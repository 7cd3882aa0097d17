"""Reads together the queues that the program's own threads fill, as the program's step does.

One thread may fill them all, and would block on any that was not being read.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from migration.equivalence.runnable_queues import Replayer, ReplayRequest


class ReadTogether:
    """A replayer that answers a live request for one of `outputs` by reading all of them."""

    def __init__(self, replayer: Replayer, outputs: Sequence[Sequence[str]]) -> None:
        self._replayer = replayer
        # For each list of outputs that has not been read to its end, the batches that wait for it.
        self._waiting: dict[tuple[str, ...], deque[Any]] = {tuple(n): deque() for n in outputs}
        self._names = [name for names in outputs for name in names]

    def __call__(self, request: ReplayRequest) -> Any:
        own = tuple(request["outputs"])
        is_ours = request.get("live") and own in self._waiting
        return self._batches(request, own) if is_ours else self._replayer(request)

    def _batches(self, request: ReplayRequest, own: tuple[str, ...]) -> Iterator[Any]:
        held = self._waiting.pop(own)
        while held:
            yield held.popleft()
        with closing(self._replayer(request | {"outputs": self._names})) as answers:
            for values, real in answers:
                by_name = dict(zip(self._names, values, strict=True))
                for names, waiting in self._waiting.items():
                    waiting.append(([by_name[name] for name in names], real))
                yield [by_name[name] for name in own], real
