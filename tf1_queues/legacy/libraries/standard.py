"""Removed standard library functions. They travel into ported files as text."""

import collections
import inspect
from typing import Any


def getargspec(func: Any) -> Any:
    spec = collections.namedtuple("spec", "args varargs keywords defaults")
    return spec(*inspect.getfullargspec(func)[:4])


def gcd(a: Any, b: Any) -> Any:
    """fractions.gcd, whose result has the sign of b."""
    while b:
        a, b = b, a % b
    return a
