"""Turns the fixes on for the user's code, and off again."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from tf1_queues.legacy import applied, behaviour, children, libraries, slim_repair
from tf1_queues.legacy.imports import ImportHook
from tf1_queues.legacy.noise import hide_noise, set_default_variable
from tf1_queues.legacy.shadowing import Shadowing
from tf1_queues.legacy.source_loader import SourceFinder
from tf1_queues.legacy.user_code import UserCode
from tf1_queues.legacy.view import tf1


@dataclass(frozen=True)
class Settings:
    graph_mode: bool = True
    #: None converts only the files that parse as nothing but Python 2.
    python2: bool | None = None
    verbose: bool = False
    #: Files and folders that are the user's even inside site-packages.
    program_paths: tuple[str, ...] = ()
    #: Modules of the user's that keep the real TensorFlow.
    spared: tuple[str, ...] = ()


class Activation:
    """The fixes, in force until `deactivate` or the end of a `with` block."""

    _current: "Activation | None" = None

    def __init__(self, settings: Settings, on_tensorflow: Callable[[], None] | None = None) -> None:
        self._settings = settings
        self._on_tensorflow = on_tensorflow
        self._prepared = False
        self._said: set[str] = set()
        self._undo = ExitStack()
        user_code = UserCode(settings.program_paths, settings.spared)
        self._finder = SourceFinder(user_code, settings.python2)
        self._shadowing = Shadowing(self._finder)

        applied.listeners.append(self._say)
        self._undo.callback(applied.listeners.remove, self._say)
        if not settings.verbose:
            hide_noise(self._undo)
        if settings.graph_mode:
            set_default_variable("TF_USE_LEGACY_KERAS", "1", self._undo)
        self._undo.callback(libraries.install(on_fix=applied.announce))
        for finder in (self._shadowing, self._finder):
            sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
            self._undo.callback(sys.meta_path.remove, finder)
        children.activate_in_spawned(settings, self._undo)
        ImportHook(
            user_code,
            before=self._before_import,
            after=self._after_import,
            old_keras=settings.graph_mode,
        ).install(self._undo)
        Activation._current = self

    def deactivate(self) -> None:
        """Undo everything. Modules that were imported meanwhile keep their old names."""
        if Activation._current is self:
            Activation._current = None
        self._undo.close()

    def __enter__(self) -> "Activation":
        return self

    def __exit__(self, *exception: object) -> None:
        self.deactivate()

    def _before_import(self, top_level_name: str) -> None:
        if top_level_name == "migration":
            self._shadowing.yield_migration()

    def _after_import(self) -> None:
        # TensorFlow loads only when the program asks, which may first set CUDA_VISIBLE_DEVICES.
        if not self._prepared and _is_loaded("tensorflow"):
            self._prepared = True
            behaviour.keep_autograph_from(self._finder.converted, self._undo)
            if self._settings.graph_mode:
                behaviour.behave_as_version_1(self._undo)
            if self._on_tensorflow:
                self._on_tensorflow()
        if _is_loaded("tf_slim"):
            slim_repair.repair()

    def _rebind(self, namespace: dict[str, Any]) -> None:
        """Swap the old view in where TensorFlow was imported before the fixes were on."""
        real = (import_module("tensorflow"), import_module("tensorflow.compat.v1"))
        for name, value in list(namespace.items()):
            if any(value is module for module in real):
                namespace[name] = tf1
                self._undo.callback(namespace.__setitem__, name, value)

    def _say(self, fix: str) -> None:
        # Source that turns out late to be Python 2 changes what `/` means, so it is always said.
        if fix not in self._said and (self._settings.verbose or fix.startswith("Python 2")):
            if self._settings.python2 and not self._settings.verbose:
                return
            self._said.add(fix)
            print(f"tf1-queues: {fix}", file=sys.stderr, flush=True)


def activate(
    *, graph_mode: bool = True, python2: bool | None = None, verbose: bool = False
) -> Activation:
    """Give the calling code, and your modules imported from now on, TensorFlow 1 and old names.

    With `graph_mode=False`, eager execution and Keras 3 stay, and so does the caller's own
    TensorFlow: only other modules get the old names. `python2` forces the language of your
    modules; by default only a file that parses as nothing else is Python 2. `verbose` lists each
    fix and shows TensorFlow's deprecation messages.

    The result has `deactivate()` and is a context manager. Calling again replaces the settings.
    """
    caller = sys._getframe(1).f_globals
    if current := Activation._current:
        if current._on_tensorflow:  # A run command is in charge, and has done all this.
            return _Borrowed()
        if current._settings == Settings(graph_mode, python2, verbose):
            activation = current
        else:
            current.deactivate()
    if Activation._current is None:
        spared = () if graph_mode else (caller.get("__name__", "__main__"),)
        activation = Activation(Settings(graph_mode, python2, verbose, spared=spared))
    if _is_loaded("tensorflow"):
        activation._after_import()
        if graph_mode:
            activation._rebind(caller)
    return activation


class _Borrowed(Activation):
    """Stands for an activation that belongs to someone else, and so undoes nothing."""

    def __init__(self) -> None:
        self._undo = ExitStack()


@contextmanager
def old_names() -> Iterator[ModuleType]:
    """Hold the fixes on for a block, in whatever mode TensorFlow is, and yield what `tf` means."""
    with _Borrowed() if Activation._current else Activation(Settings(graph_mode=False)):
        yield tf1


def _is_loaded(name: str) -> bool:
    module = sys.modules.get(name)
    return module is not None and not getattr(module.__spec__, "_initializing", False)
