"""The two pseudo-calls that stand in the source halfway through a port, and generated names.

`__element__(dataset, ...)` is a record drawn from a dataset. `__gather__(tensors, ...)` is the
dataset of the values that `tensors` takes. Neither is left in a finished port.
"""

import ast
import itertools
import re
from typing import Any

from migration.rewrite.syntax import Node

TEMPORARY = re.compile(r"__([a-z_]+?)_(\d+)__")
_serial_numbers = itertools.count(1)

# How a dataset's element becomes the value that the queue code had in its place.
SHAPES = {
    "one": "{0}",
    "tuple": "{0}",
    "list": "list({0})",
    "first": "{0}[0]",
    "first or list": "{0}[0] if len({0}) == 1 else list({0})",
}


def temporary(name: str) -> str:
    """A unique identifier, which ends up as `name`, or `name_2` if that is taken."""
    return f"__{name}_{next(_serial_numbers)}__"


def is_temporary(node: Node) -> bool:
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    return TEMPORARY.fullmatch(name) is not None


def element(dataset: str, shape: str, **notes: object) -> str:
    return _marker("__element__", dataset, shape=shape, **notes)


def gather(tensors: str, **notes: object) -> str:
    return _marker("__gather__", tensors, order=next(_serial_numbers), **notes)


def _marker(name: str, subject: str, /, **notes: object) -> str:
    return f"{name}({subject}, {notes!r})"


def is_element(node: Node) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "__element__"


def is_gather(node: Node) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "__gather__"


def notes_of(marker: Node) -> dict[str, Any]:
    return ast.literal_eval(marker.args[1])
