"""Carries the fixes into processes that `multiprocessing` starts afresh. Forks inherit them."""

import sys
from contextlib import ExitStack
from importlib import import_module
from multiprocessing import spawn
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tf1_queues.legacy.fixes import Settings


def fix_spawned_processes(settings: "Settings", undo: ExitStack) -> None:
    prepare = spawn.get_preparation_data

    def get_preparation_data(name: str) -> dict[str, Any]:
        return {**prepare(name), "tf1_queues": _FixesWhenUnpickled(settings)}

    spawn.get_preparation_data = get_preparation_data
    undo.callback(setattr, spawn, "get_preparation_data", prepare)
    if sys.platform != "win32":
        # The fork server would import the main script before any fix is on.
        server = import_module("multiprocessing.forkserver")._forkserver
        undo.callback(server.set_forkserver_preload, server._preload_modules)
        server.set_forkserver_preload([m for m in server._preload_modules if m != "__main__"])


class _FixesWhenUnpickled:
    """The child unpickles its preparation data just before it imports the main script."""

    def __init__(self, settings: "Settings") -> None:
        self._settings = settings

    def __reduce__(self) -> tuple[Any, ...]:
        return _fix_child, (self._settings,)


def _fix_child(settings: "Settings") -> None:
    fixes = import_module("tf1_queues.legacy.fixes").Fixes(settings)

    def import_main(path: str) -> None:
        main = ModuleType("__mp_main__")
        main.__file__ = path
        sys.modules["__main__"] = sys.modules["__mp_main__"] = main
        exec(fixes.finder.compile(Path(path).read_bytes(), path), vars(main))

    spawn._fixup_main_from_path = import_main  # type: ignore[attr-defined]
