"""A program's files, found by following its imports without running anything."""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tf1_queues.legacy.python2.dialect import Evidence, decode, parse_either
from tf1_queues.legacy.python2.search_path import added_folders


@dataclass(frozen=True)
class File:
    """What is kept of a parsed file."""

    text: str = ""
    evidence: Evidence | None = None
    imports: list[tuple[int, str]] = field(default_factory=list)  # Leading dots, dotted name.
    folders: list[Path] = field(default_factory=list)


def module_file(folder: Path, dotted: str) -> Path | None:
    base = folder.joinpath(*dotted.split("."))
    return next(filter(os.path.isfile, (base / "__init__.py", Path(f"{base}.py"))), None)


def statements(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Every statement at any depth. Much quicker than `ast.walk`, which enters expressions."""
    for statement in body:
        yield statement
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from statements(getattr(statement, block, ()))


class ImportGraph:
    def __init__(self) -> None:
        self._files: dict[Path, File] = {}
        self._found: dict[tuple[Path, str], Path | None] = {}

    def file(self, path: Path) -> File:
        if path not in self._files:
            self._files[path] = _read(path)
        return self._files[path]

    def walk(self, script: Path, search_path: Sequence[Path] = ()) -> Iterator[tuple[Path, bool]]:
        """Yield the script and the modules it reaches, and whether each came from a package."""
        script = script.resolve()
        folders = list(dict.fromkeys([script.parent, *(p.resolve() for p in search_path)]))
        folders += self.file(script).folders
        reached = [(script, False)]
        seen = set(reached)
        for path, in_package in reached:
            yield path, in_package
            for level, dotted in self.file(path).imports:
                for module in self._resolve(path, in_package, level, dotted, folders):
                    if module not in seen:
                        seen.add(module)
                        reached.append(module)
                        # A module may exist only to set sys.path for the imports after it.
                        folders += [f for f in self.file(module[0]).folders if f not in folders]

    def _resolve(
        self, importer: Path, in_package: bool, level: int, dotted: str, folders: list[Path]
    ) -> Iterator[tuple[Path, bool]]:
        parts = dotted.split(".")
        if level:
            places = [(folder, True) for folder in importer.parents[level - 1 : level]]
        elif parts[0] in sys.builtin_module_names:
            return
        else:
            places = [(importer.parent, True)] * in_package + [(f, False) for f in folders]
        for folder, is_relative in places:
            names = [".".join(parts[: depth + 1]) for depth in range(len(parts))]
            found = [(name, path) for name in names if (path := self._find(folder, name))]
            for name, path in found:
                yield path, is_relative or "." in name or path.name == "__init__.py"
            if found:
                return

    def _find(self, folder: Path, dotted: str) -> Path | None:
        if (folder, dotted) not in self._found:
            path = module_file(folder, dotted)
            self._found[folder, dotted] = path and path.resolve()
        return self._found[folder, dotted]


def _read(path: Path) -> File:
    try:
        text = decode(path.read_bytes())
        tree, evidence = parse_either(text, path)
    except (OSError, SyntaxError, RecursionError):
        return File()  # Whoever needs this file reports the error in its own place.
    imports = []
    for statement in statements(tree.body):
        if isinstance(statement, ast.Import):
            imports += [(0, alias.name) for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            prefix = f"{statement.module}." if statement.module else ""
            imports += [(statement.level, prefix + alias.name) for alias in statement.names]
    return File(text, evidence, imports, added_folders(tree, path) if "sys.path" in text else [])


def find_python2(script: Path, search_path: Sequence[Path] = ()) -> Evidence | None:
    """The first of the program's files that parses only as Python 2, if there is one."""
    graph = ImportGraph()
    files = (graph.file(path) for path, _ in graph.walk(Path(script), search_path))
    return next((file.evidence for file in files if file.evidence), None)
