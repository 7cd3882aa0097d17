"""Public names that load on first use, so that `--help` and `port` never import TensorFlow."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_names(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Make a module `__getattr__` that finds each name in the module `homes` gives for it."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = import_module(homes[name], package)
        is_subpackage = home.__name__ == f"{package}.{name}" and hasattr(home, "__path__")
        return home if is_subpackage else getattr(home, name)

    return find
