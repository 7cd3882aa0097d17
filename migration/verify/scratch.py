"""A throwaway copy of the folders that a program works in, so that it can write what it likes.

The copy keeps their whole paths under one root, and links to everything around them, so that
relative paths such as `../data` still lead where they did.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

_MOST_BYTES = 1 << 30
_MOST_FILES = 20_000
_NEVER_WRITTEN = {".git", ".hg", "node_modules", "site-packages"}


class Scratch:
    def __init__(self, root: Path, folders: Sequence[Path]) -> None:
        self.root = root
        self._folders = [folder.resolve() for folder in folders]
        # Folders that were too large to copy, so that a write inside them is a real one.
        self.linked: list[Path] = []

    def twin(self, path: Path) -> Path:
        return self.root / path.resolve().relative_to(path.resolve().anchor)

    def redirect(self, argument: str) -> str:
        """Point an absolute path, or `--flag=path`, into the copy if the copy has it."""
        flag, equals, value = argument.rpartition("=")
        if not os.path.isabs(value) or not self._is_copied(Path(value).resolve()):
            return argument
        return f"{flag}{equals}{self.twin(Path(value))}{os.sep if value.endswith(os.sep) else ''}"

    def as_original(self, text: str) -> str:
        return text.replace(f"{self.twin(Path.cwd())}{os.sep}", "").replace(str(self.root), "")

    def refresh(self) -> None:
        """Make the copy anew, at the same path, since record keys hold file names."""
        shutil.rmtree(self.root, ignore_errors=True)
        self.linked = []
        room, places = _MOST_BYTES, _MOST_FILES
        waiting = [Path(self._folders[0].anchor)]
        for folder in waiting:
            self.twin(folder).mkdir(parents=True, exist_ok=True)
            for path in _entries(folder):
                twin = self.twin(folder) / path.name
                if path == self.root.parent:
                    continue
                facts = path.lstat()
                if any(each.is_relative_to(path) for each in self._folders):
                    waiting.append(path)
                elif not self._is_copied(path) or path.name in _NEVER_WRITTEN:
                    twin.symlink_to(path)
                elif stat.S_ISLNK(facts.st_mode):
                    inside = self._is_copied(path.resolve())
                    twin.symlink_to(self.twin(path) if inside else path)
                elif stat.S_ISDIR(facts.st_mode):
                    places -= len(_entries(path))
                    if places > 0 and not (path / "pyvenv.cfg").exists():
                        waiting.append(path)
                    else:
                        places += len(_entries(path))
                        twin.symlink_to(path)
                        self.linked.append(path)
                elif (
                    stat.S_ISREG(facts.st_mode)
                    and os.access(path, os.R_OK)
                    and facts.st_size < room / 4
                ):
                    shutil.copy2(path, twin)
                    room -= facts.st_size
                elif path.suffix == ".py" and os.access(path, os.R_OK):
                    shutil.copy2(path, twin)
                else:
                    twin.symlink_to(path)

    def _is_copied(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self._folders)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if os.path.lexists(path))
    except OSError:
        return []
