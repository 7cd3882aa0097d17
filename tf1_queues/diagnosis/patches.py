"""Replacing attributes in a way that can be undone."""

from collections.abc import Callable
from functools import wraps
from typing import Any


class Patches:
    def __init__(self) -> None:
        self._originals: list[tuple[Any, str, Any]] = []

    def wrap(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        """Make calls of `owner.name` go to `around(original, *args, **kwargs)`."""
        original = getattr(owner, name)

        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return around(original, *args, **kwargs)

        self._originals.append((owner, name, original))
        setattr(owner, name, wrapper)

    def undo(self) -> None:
        while self._originals:
            setattr(*self._originals.pop())
