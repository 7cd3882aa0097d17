"""Lets a current TensorFlow function take the arguments of its old self."""

import functools
import numbers
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from tf1_queues.legacy import applied
from tf1_queues.legacy.tables import OLD_CALLS, RENAMED

Function = Callable[..., Any]


@functools.cache
def accepting_old_keywords(path: str, function: Function) -> Function:
    renamed = RENAMED[path]
    if not renamed.keywords:
        return function

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if renamed.parameters:
            args, kwargs = (), _by_name(path, renamed.parameters, args, kwargs)
        return function(*args, **_renamed(path, kwargs, renamed.keywords))

    return call


@functools.cache
def accepting_old_call(path: str, function: Function) -> Function:
    old = OLD_CALLS[path]

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if _IS_OLD_ORDER[old.sign](args, kwargs):
            args, kwargs = (), _by_name(path, old.parameters, args, kwargs)
        elif old.keywords.keys().isdisjoint(kwargs):
            return function(*args, **kwargs)
        applied.announce(f"tf.{path} takes its arguments as before TensorFlow 1.0")
        if old.sign == "two sizes":
            kwargs["size"] = [kwargs.pop("new_height"), kwargs.pop("new_width")]
        elif old.sign == "axis flags":
            kwargs["dims"] = _flagged_axes(kwargs["dims"])
        return function(*args, **_renamed(path, kwargs, old.keywords))

    return call


def _by_name(
    path: str, parameters: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    named = dict(zip(parameters, args, strict=False))
    if len(args) > len(parameters) or not named.keys().isdisjoint(kwargs):
        raise TypeError(
            f"tf.{path} was called in its order from before TensorFlow 1.0, "
            f"({', '.join(parameters)}), with too many arguments. Pass each one by keyword."
        )
    return {**named, **kwargs}


def _renamed(path: str, kwargs: Mapping[str, Any], keywords: Mapping[str, str]) -> dict[str, Any]:
    for old, new in keywords.items():
        if old in kwargs and new in kwargs:
            raise TypeError(f"tf.{path} got both {old} and {new}, which are the same argument.")
    return {keywords.get(name, name): value for name, value in kwargs.items()}


def _is_one_integer(value: Any) -> bool:
    if isinstance(value, numbers.Integral):
        return True
    dtype = getattr(value, "dtype", None)
    if dtype is None:  # A Dimension has no dtype, but stands for an integer.
        return hasattr(value, "__index__")
    return getattr(dtype, "is_integer", False) is True and value.shape.rank == 0


def _axis_is_first(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if not args or "axis" in kwargs or not _is_one_integer(args[0]):
        return False
    # With integers throughout, as in concat(scalar, 0), the call is a new one.
    return len(args) == 1 or not all(map(_is_one_integer, args[1:3])) or "value" in kwargs


def _has_two_sizes(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if "new_width" in kwargs:
        return "new_height" in kwargs or len(args) == 2
    return len(args) > 2 and _is_one_integer(args[1])


def _has_axis_flags(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if len(args) < 2:
        return False
    flags = args[1] if isinstance(args[1], list | tuple) else [args[1]]
    if flags and all(isinstance(flag, bool) for flag in flags) and len(set(flags)) == len(flags):
        warnings.warn(
            f"tf.reverse reads {list(flags)} as axis numbers, as TensorFlow 1.15 did. Before "
            "1.0 these were one flag for each axis. Write the numbers of the axes you mean.",
            stacklevel=3,
        )
        return False
    return any(isinstance(flag, bool) or _has_boolean_dtype(flag) for flag in flags)


def _has_boolean_dtype(value: Any) -> bool:
    return getattr(getattr(value, "dtype", None), "name", None) == "bool"


def _flagged_axes(flags: Any) -> Any:
    tf = import_module("tensorflow")
    return tf.reshape(tf.where(tf.convert_to_tensor(flags, tf.bool)), [-1])


_IS_OLD_ORDER: dict[str, Callable[[Sequence[Any], Mapping[str, Any]], bool]] = {
    "axis first": _axis_is_first,
    "positional": lambda args, kwargs: bool(args),
    "two sizes": _has_two_sizes,
    "axis flags": _has_axis_flags,
}
