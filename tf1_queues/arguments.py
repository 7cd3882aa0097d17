"""Argument checks that show the bad value."""

from numbers import Integral


def require_whole_number(name: str, value: object, *, at_least: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if at_least is not None and int(value) < at_least:
        raise ValueError(f"{name} must be at least {at_least}, not {value!r}.")


def require_function(name: str, value: object) -> None:
    if value is not None and not callable(value):
        raise TypeError(f"{name} must be a function, not {value!r}. Pass it without calling it.")
