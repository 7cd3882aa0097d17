"""The folders that a file adds to `sys.path`, as far as they can be told without running it."""

import ast
import os
from collections.abc import Callable
from pathlib import Path

_PATH_FUNCTIONS: dict[str, Callable[..., str]] = {
    "join": os.path.join,
    "dirname": os.path.dirname,
    "abspath": os.path.normpath,
    "realpath": os.path.normpath,
    "normpath": os.path.normpath,
    "getcwd": lambda: os.curdir,
}


def added_folders(tree: ast.Module, path: Path) -> list[Path]:
    known = {"__file__": str(path)}
    candidates = []
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if value := _evaluate(node.value, known):
                known[name] = value
            case ast.Call(func=func, args=[*_, last]) if "path" in ast.unparse(func).lower():
                # sys.path.append(x), sys.path.insert(0, x), or a helper such as add_path(x).
                if not ast.unparse(func).startswith(("os.", "osp.")):
                    candidates.append(last)
    values = filter(None, (_evaluate(candidate, known) for candidate in candidates))
    folders = [base / value for value in values for base in (path.parent, Path.cwd())]
    return [folder.resolve() for folder in folders if os.path.isdir(folder)]


def _evaluate(node: ast.expr, known: dict[str, str]) -> str | None:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return known.get(name)
        case ast.Attribute(attr="pardir"):
            return os.pardir
        case ast.BinOp(op=ast.Add()):
            left, right = _evaluate(node.left, known), _evaluate(node.right, known)
            return None if left is None or right is None else left + right
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in _PATH_FUNCTIONS:
            try:
                return _PATH_FUNCTIONS[name](*(_evaluate(arg, known) for arg in node.args))
            except TypeError:  # An argument is unknown.
                return None
    return None
