"""Installs every fix for the user's code, and knows how to take them out again."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from importlib.machinery import PathFinder
from types import CodeType
from typing import ClassVar

from tf1_queues.findings import say
from tf1_queues.legacy import applied, behaviour, children, libraries
from tf1_queues.legacy.imports import ImportHook
from tf1_queues.legacy.noise import hide_noise, set_default_variable
from tf1_queues.legacy.source_loader import SourceFinder
from tf1_queues.legacy.user_code import UserCode
from tf1_queues.legacy.view import repair_slim_once
from tf1_queues.runtime.shadowing import Shadowing


@dataclass(frozen=True)
class Settings:
    graph_mode: bool = True
    #: None converts only the files that parse as nothing but Python 2.
    python2: bool | None = None
    verbose: bool = False
    #: Whether `activate` attaches the diagnosis. A command attaches its own.
    diagnose: bool = False
    #: Files and folders that are the user's even inside site-packages.
    program_paths: tuple[str, ...] = ()
    #: Modules of the user's that keep the real TensorFlow.
    spared: tuple[str, ...] = ()


class Fixes:
    """In force from construction until `undo.close()`."""

    current: ClassVar["Fixes | None"] = None

    def __init__(self, settings: Settings, on_tensorflow: Callable[[], None] | None = None) -> None:
        self.settings = settings
        self.on_tensorflow = on_tensorflow
        self.undo = ExitStack()
        user_code = UserCode(settings.program_paths, settings.spared)
        self.finder = SourceFinder(user_code, settings.python2)
        self.shadowing = Shadowing(self.finder.adopt)
        self._prepared = False
        self._said: set[str] = set()

        applied.listeners.append(self._say)
        self.undo.callback(applied.listeners.remove, self._say)
        if not settings.verbose:
            hide_noise(self.undo)
        if settings.graph_mode:
            set_default_variable("TF_USE_LEGACY_KERAS", "1", self.undo)
        self.undo.callback(libraries.install(applied.announce, user_code))
        for finder in (self.shadowing, self.finder):
            sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
            self.undo.callback(sys.meta_path.remove, finder)
        children.fix_spawned_processes(self._installer, self.undo)
        ImportHook(
            user_code,
            before=self.shadowing.before_import,
            after=self.catch_up,
            old_keras=settings.graph_mode,
        ).install(self.undo)
        Fixes.current = self
        self.undo.callback(setattr, Fixes, "current", None)

    def catch_up(self) -> None:
        """Prepare TensorFlow and tf-slim, if they have been imported since the last call.

        They load only when the program asks, since it may first set CUDA_VISIBLE_DEVICES.
        """
        if not self._prepared and is_loaded("tensorflow"):
            self._prepared = True
            behaviour.keep_autograph_from(self.finder.converted, self.undo)
            if self.settings.graph_mode:
                behaviour.behave_as_version_1(self.undo)
            if self.on_tensorflow:
                self.on_tensorflow()
        if is_loaded("tf_slim"):
            repair_slim_once()

    def _installer(self) -> children.Installer:
        # A notebook's language can change.
        return partial(_fix_spawned_process, replace(self.settings, python2=self.finder.python2))

    def _say(self, fix: str) -> None:
        # Source that turns out late to be Python 2 changes what `/` means, so it is always said.
        is_news = self.settings.python2 is None and fix.startswith("Python 2")
        if fix not in self._said and (self.settings.verbose or is_news):
            self._said.add(fix)
            say(fix)


def _fix_spawned_process(settings: Settings) -> Callable[[bytes, str], CodeType]:
    return Fixes(settings).finder.compile


def is_loaded(name: str) -> bool:
    module = sys.modules.get(name)
    return module is not None and not getattr(module.__spec__, "_initializing", False)
