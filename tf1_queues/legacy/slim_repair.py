"""Repairs tf-slim, which still uses private TensorFlow names that have moved."""

import sys
from types import ModuleType

from tf1_queues.legacy import tables
from tf1_queues.legacy.view import View, view

_repaired: set[str] = set()


def repair() -> None:
    """Hand each loaded tf-slim module the old view of the private modules that it imported."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] != "tf_slim" or name in _repaired or module is None:
            continue
        _repaired.add(name)
        for alias, value in list(vars(module).items()):
            if type(value) is ModuleType and (old := _old_view(value)):
                setattr(module, alias, old)


def _old_view(module: ModuleType) -> View | None:
    path = module.__name__.removeprefix("tensorflow.")
    return view(path) if path.startswith("python.") and path in tables.NAMESPACES else None
