"""Tells whoever listens which fixes a program has needed."""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def announce(fix: str) -> None:
    for listener in listeners:
        listener(fix)
