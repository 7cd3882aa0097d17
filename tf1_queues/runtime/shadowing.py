"""Lets a module of the user's take a name that this tool has already imported for itself."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

Adopt = Callable[[ModuleSpec | None], ModuleSpec | None]

_OUR_FOLDER = Path(__file__).resolve().parents[2]
_UNSHADOWED = ("built-in", "frozen")  # Python looks for these before it looks in any folder.


class Shadowing:
    """An import finder that prefers the user's module to one of ours, such as `migration`.

    `adopt` may give the user's module another loader.
    """

    def __init__(self, adopt: Adopt = lambda spec: spec) -> None:
        self._adopt = adopt
        self._ours: dict[str, ModuleType] = {}
        self._users: dict[str, ModuleSpec] = {}
        self._showing_ours = False

    def before_import(self, name: str) -> None:
        """Prefer a module of the user's called `migration`, which may lie anywhere on the path."""
        if name != "migration" or name in self._users:
            return
        others = [entry for entry in sys.path if Path(os.path.realpath(entry)) != _OUR_FOLDER]
        spec = PathFinder.find_spec("migration", others)
        # A folder of that name that holds no Python is data.
        if spec and (spec.origin or _holds_python(spec.submodule_search_locations or ())):
            self._yield_to(spec)

    def yield_to_folder(self, folder: str, main_file: str) -> None:
        """Prefer the modules beside the script, such as its own `rich.py`, to those loaded."""
        loaded = {name.partition(".")[0] for name in sys.modules}
        for name in loaded - {"tf1_queues", "migration", "__main__"}:
            spec = PathFinder.find_spec(name, [folder])
            ours = getattr(getattr(sys.modules.get(name), "__spec__", None), "origin", None)
            if spec and spec.origin not in (None, ours, main_file) and ours not in _UNSHADOWED:
                self._yield_to(spec)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return None if self._showing_ours else self._adopt(self._users.get(name))

    @contextmanager
    def ours_visible(self) -> Iterator[None]:
        """Put our modules back for a while, for an attachment to import from."""
        users = self._take_modules()
        sys.modules.update(self._ours)
        self._showing_ours = True
        try:
            yield
        finally:
            self._showing_ours = False
            self._ours = self._take_modules()
            sys.modules.update(users)

    def _yield_to(self, spec: ModuleSpec) -> None:
        self._users[spec.name] = spec
        self._ours.update(self._take_modules({spec.name}))

    def _take_modules(self, tops: set[str] | None = None) -> dict[str, ModuleType]:
        tops = tops or set(self._users)
        names = [name for name in list(sys.modules) if name.partition(".")[0] in tops]
        return {name: sys.modules.pop(name) for name in names}


def _holds_python(folders: Sequence[str]) -> bool:
    return any(any(Path(folder).rglob("*.py")) for folder in folders)
