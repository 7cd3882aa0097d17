"""Removed NumPy functions that have no twin today. They travel into ported files as text."""

from typing import Any

import numpy as np


def fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    """np.fromstring as it was: with no `sep` it reads raw bytes into a writable array."""
    if sep:
        return np.fromstring(string, dtype, count, sep=sep)
    data = string.encode() if isinstance(string, str) else string
    return np.frombuffer(data, dtype, count).copy()


def asscalar(a: Any) -> Any:
    return a.item()


def alen(a: Any) -> int:
    return len(np.atleast_1d(a))


def asfarray(a: Any, dtype: Any = float) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float)


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return np.isin(np.ravel(ar1), ar2, assume_unique, invert)


def msort(a: Any) -> Any:
    return np.sort(a, axis=0)


def itemset(array: Any, *index_and_value: Any) -> None:
    """ndarray.itemset: a single integer is a position in the flattened array."""
    *index, value = index_and_value
    place = tuple(index) if len(index) > 1 else index[0] if index else 0
    (array if isinstance(place, tuple) else array.flat)[place] = value


def newbyteorder(array: Any, new_order: str = "S") -> Any:
    return array.view(array.dtype.newbyteorder(new_order))
