"""What `from module import *` brings in, when the module is the user's own."""

import ast
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from tf1_queues.legacy.python2.dialect import decode, parse_either
from tf1_queues.legacy.python2.editing.names import Names, StarNames
from tf1_queues.legacy.python2.program import module_file


def star_names(path: Path, search_path: tuple[Path, ...], seen: tuple[Path, ...] = ()) -> StarNames:
    def find(statement: ast.ImportFrom) -> Mapping[str, str | None]:
        parents = path.absolute().parents
        level = statement.level
        for folder in parents[level - 1 : level] if level else (parents[0], *search_path):
            module = module_file(folder, statement.module or "")
            if module and module not in seen:
                return _exports(module, module.stat().st_mtime_ns, search_path, (*seen, module))
        return {}

    return find


@lru_cache(maxsize=256)
def _exports(
    path: Path, _version: int, search_path: tuple[Path, ...], seen: tuple[Path, ...]
) -> Mapping[str, str | None]:
    try:
        tree, _ = parse_either(decode(path.read_bytes()), path)
    except (OSError, SyntaxError):
        return {}
    names = Names(tree, star_names(path, search_path if len(seen) < 4 else (), seen))
    exports = dict(names.starred)
    for name in names.used:
        if not name.startswith("_") and (bindings := names.bindings(name, tree)):
            first = bindings[0]
            is_import = isinstance(first, ast.alias)
            exports[name] = names.bound_to(first) if is_import else names.dotted(first)  # type: ignore[arg-type]
    return exports
