"""Finding, decoding and writing the user's files."""

import io
import os
import shutil
import tokenize
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tf1_queues.atomic import replacing

_MOST_NEIGHBOURS = 500


class UsageError(Exception):
    """The command cannot start, and has changed nothing."""


@dataclass(frozen=True)
class File:
    path: Path
    data: bytes
    encoding: str
    text: str


def read_file(path: Path) -> File:
    """Raises OSError, SyntaxError or ValueError if the text could not be written back exactly."""
    data = path.read_bytes()
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        text = data.decode(encoding)
    except (UnicodeDecodeError, SyntaxError) as error:
        raise ValueError(f"its encoding is not declared, or not as declared ({error})") from None
    if text.encode(encoding) != data:
        raise ValueError(f"its bytes would not survive being written as {encoding}")
    return File(path, data, encoding, text)


def python_files(paths: list[Path]) -> dict[Path, Path]:
    """The files to port, by real path, each with the path to show for it."""
    found: dict[Path, Path] = {}
    for path in paths:
        inside = [file for file in walk(path) if file.suffix == ".py"] if path.is_dir() else [path]
        for file in inside:
            found.setdefault(Path(os.path.realpath(file)), file)
    if not found:
        raise UsageError(f"there is no Python file in {', '.join(map(str, paths))}")
    return found


def walk(folder: Path) -> Iterator[Path]:
    """The files of a tree, without version control, caches and installed libraries."""
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(root, name)))
        yield from (Path(root, name) for name in sorted(names))


def _is_foreign(folder: Path) -> bool:
    by_name = folder.name in ("__pycache__", "site-packages", "dist-packages", "node_modules")
    is_environment = any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return by_name or folder.name.startswith(".") or is_environment


def neighbours(paths: list[Path]) -> list[Path]:
    """Files that were not named but may import, or be imported by, those that were."""
    found: list[Path] = []
    for path in (Path(os.path.realpath(each)) for each in paths):
        folder = path.parent
        found += folder.glob("*.py")
        if path.is_file() or (path / "__init__.py").exists():
            found += folder.glob("*/*.py")
        while (folder / "__init__.py").exists() and folder != folder.parent:
            folder = folder.parent
            found += folder.glob("*.py")
    return list(dict.fromkeys(found))[:_MOST_NEIGHBOURS]


def write_all(contents: dict[Path, bytes]) -> None:
    """Replace files only once every one of them has been written in full."""
    with ExitStack() as drafts:
        for path, data in contents.items():
            drafts.enter_context(replacing(path)).write_bytes(data)


def copy_to(folder: Path, paths: list[Path], contents: dict[Path, bytes]) -> None:
    """Copy the named files and trees into `folder`, with `contents` in place of the old text."""
    named = [Path(os.path.abspath(path)) for path in paths]
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in named]))
    target = Path(os.path.realpath(folder))
    if target in {Path(os.path.realpath(path)) for path in [root, *named]}:
        raise UsageError(f"{folder} holds the originals; use --write to change them")
    files = [file for path in named for file in (walk(path) if path.is_dir() else [path])]
    copies = {
        folder / file.relative_to(root): Path(os.path.realpath(file))
        for file in files
        if file.is_file() and target not in Path(os.path.realpath(file)).parents
    }
    for copy, original in copies.items():
        if copy.exists() and copy.read_bytes() != (contents.get(original) or original.read_bytes()):
            raise UsageError(f"{copy} exists and differs; remove it, or choose another folder")
    for copy, original in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as draft:
            if original in contents:
                draft.write_bytes(contents[original])
            else:
                shutil.copyfile(original, draft)
            shutil.copymode(original, draft)
