"""The files of a program, as they stand during a port, and which imports which."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from migration.rewrite.edits import Edit, applied
from migration.rewrite.source import Source
from migration.rewrite.syntax import Node

# Imports are found without parsing, since most files of a large tree never need a tree.
_FROM = re.compile(r"^[ \t]*from[ \t]+([\w.]+)[ \t]+import[ \t]*(\([^)]*|(?:\\\s+|.)*)", re.M)
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*import[ \t]+(.*)", re.M)
# Libraries that make no queues, and are never looked for in a distant folder of the project.
KNOWN_LIBRARIES = sys.stdlib_module_names | {
    *("tensorflow", "tf_slim", "tf_keras", "keras", "tf1_queues", "absl", "google", "six"),
    *("numpy", "scipy", "pandas", "sklearn", "skimage", "cv2", "PIL", "matplotlib", "pylab"),
    *("imageio", "tqdm", "h5py", "yaml", "natsort", "librosa", "nltk", "seaborn", "requests"),
    *("cPickle", "Queue", "StringIO", "cStringIO", "urllib2", "ConfigParser", "__builtin__"),
}


class Declined(Exception):
    """A rewrite that cannot be shown to keep the data. `node` is what stands in the way."""

    def __init__(self, node: Node, reason: str) -> None:
        super().__init__(reason)
        self.source: Source = node.source
        self.line: int = getattr(node, "lineno", 1)
        self.reason = reason


class Project:
    def __init__(self, texts: dict[Path, str], read_only: Iterable[Path] = ()) -> None:
        """`read_only` files are consulted, but a port that would change one is declined."""
        self.sources = {path: Source(path, text) for path, text in texts.items()}
        self.read_only = set(read_only)
        self.unparsable: set[Path] = set()
        self.memo: dict[Any, Any] = {}
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in texts:
            self._by_stem[_module_path(path).name].append(path)
        self._imports: dict[Path, set[Path]] = {}
        self._importers: dict[Path, set[Path]] = defaultdict(set)
        self.foreign_imports: dict[Path, set[str]] = defaultdict(set)
        self._resolved: dict[tuple[str, Path], Path | None] = {}
        self._related: dict[Path, set[Path]] = {}
        for path, text in texts.items():
            self._link(path, text)

    def apply(self, edits: Iterable[Edit]) -> None:
        by_file = defaultdict(list)
        for edit in edits:
            by_file[edit.source].append(edit)
        self.update({source.path: applied(source, own) for source, own in by_file.items()})

    def update(self, texts: dict[Path, str]) -> None:
        self.restore({path: Source(path, text) for path, text in texts.items()})

    def restore(self, sources: dict[Path, Source]) -> None:
        self.sources.update(sources)
        self.memo.clear()

    def tree(self, path: Path) -> Node | None:
        if path not in self.unparsable:
            try:
                return self.sources[path].tree
            except (SyntaxError, ValueError, RecursionError):
                self.unparsable.add(path)
        return None

    def related(self, path: Path) -> set[Path]:
        """Every file that may run in one process with `path`."""
        if path not in self._related:
            importers = _closure({path}, lambda file: self._importers[file])
            self._related[path] = _closure(importers, lambda file: self._imports[file])
        return self._related[path]

    def loaded_by(self, path: Path) -> set[Path]:
        return _closure({path}, lambda file: self._imports[file])

    def mentioning(self, word: str, near: Node) -> list[Source]:
        """The parsable files related to `near` in which `word` occurs."""
        key = (word, near.source.path)
        if key not in self.memo:
            paths = (p for p in self.related(near.source.path) if word in self.sources[p].words)
            self.memo[key] = [self.sources[path] for path in sorted(paths) if self.tree(path)]
        return self.memo[key]

    def resolve(self, module: str, importer: Path) -> Path | None:
        """The file that `import module` loads, where `module` may start with dots."""
        if (module, importer) not in self._resolved:
            self._resolved[module, importer] = self._find(module, importer)
        return self._resolved[module, importer]

    def _find(self, module: str, importer: Path) -> Path | None:
        name = module.lstrip(".")
        parts = name.split(".") if name else []
        level = len(module) - len(name)
        if parts and parts[-1] not in self._by_stem:
            return None
        for folder in importer.parents[level - 1 : level] if level else importer.parents:
            stem = folder.joinpath(*parts)
            for path in (stem / "__init__.py", Path(f"{stem}.py")):
                if path in self.sources and path != importer and parts[:1] != ["tensorflow"]:
                    return path
            if not level and parts[0] in KNOWN_LIBRARIES:
                return None
        if level:
            return None
        # Old programs extend sys.path in many ways, so take the nearest file of that name.
        named = [
            path
            for path in self._by_stem.get(parts[-1], [])
            if list(_module_path(path).parts[-len(parts) :]) == parts and path != importer
        ]
        return max(named, key=lambda path: len(os.path.commonpath([path, importer])), default=None)

    def _link(self, path: Path, text: str) -> None:
        groups = [
            [name.split()[0]]
            for names in _IMPORT.findall(text)
            for name in re.split("[#;]", names)[0].split(",")
            if re.match(r"\s*\w", name)
        ]
        for module, names in _FROM.findall(text):
            prefix = module if module.endswith(".") else f"{module}."
            groups.append([module, *(prefix + name for name in re.findall(r"\w+", names))])
        self._imports[path] = set()
        for modules in groups:
            found = {file for module in modules if (file := self.resolve(module, path))}
            self._imports[path] |= found
            for file in found:
                self._importers[file].add(path)
            if not found:
                self.foreign_imports[path].add(modules[0].split(".")[0])


def _module_path(path: Path) -> Path:
    return path.parent if path.name == "__init__.py" else path.with_suffix("")


def _closure(start: set[Path], neighbours: Callable[[Path], set[Path]]) -> set[Path]:
    seen, pending = set(start), list(start)
    while pending:
        fresh = neighbours(pending.pop()) - seen
        seen |= fresh
        pending += fresh
    return seen
