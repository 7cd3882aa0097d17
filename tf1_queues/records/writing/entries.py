"""Text files in which each line starts with the path of an image."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tf1_queues.findings import Finding
from tf1_queues.records.writing.image_files import IMAGE_EXTENSION
from tf1_queues.records.writing.options import StrPath
from tf1_queues.records.writing.problems import BadInputError, excerpt
from tf1_queues.records.writing.text import has_undecoded_bytes, read_lines

_END_OF_PATH = re.compile(IMAGE_EXTENSION + r"""["']?(?=[\s,;|]|$)""", re.IGNORECASE)
_QUOTED = re.compile(r"""(["'])(.+?)\1(?=[\s,;|]|$)""")
_SEPARATOR = re.compile(r"[\s,;|]+")
_EDGES = re.compile(r"^[\s,;|]+|[\s,;|]+$")
_COMMENT = re.compile(r"\s(?:#|//)")
# A path or a box: a line with one of these is a faulty entry rather than a title.
_ENTRY_LIKE = re.compile(r"^\S*[/\\_\d]\S*[\s,;|]+-?\d+$|\d,[-\d.]+,[-\d.]+,\d")
_MOST_TITLE_LINES = 10
_LEGACY_ENCODINGS = ("cp1252", "gbk", "cp932", "cp949", "big5", "cp1251", "cp1250")


class Entry(NamedTuple):
    line: int
    path: str
    rest: str


class Entries:
    def __init__(self, source: StrPath, root: StrPath | None, encoding: str | None) -> None:
        self.source = os.fspath(source)
        self._encoding = encoding
        self._bases = [Path(root)] if root is not None else [Path(source).parent, Path()]
        self.findings: list[Finding] = []
        self._start = self._first_entry_line()

    def __iter__(self) -> Iterator[Entry]:
        return (entry for entry, _ in self._lines() if entry.line >= self._start)

    def locate(self, entry: Entry) -> tuple[Path, list[Finding]]:
        """Find the image beside the list, or else from the working folder, as old scripts did."""
        found = self._matches(entry.path)
        if not found:
            folders = dict.fromkeys(os.path.abspath(base) for base in self._bases)
            where = "" if os.path.isabs(entry.path) else f" in {' or '.join(folders)}"
            fix = "correct the path, or give the folder that paths start from with --root"
            if self._matches(_SEPARATOR.split(entry.path, maxsplit=1)[-1]):
                fix = "start the line with the path, and put the label or boxes after it"
            raise BadInputError(f"the image {entry.path!r} does not exist{where}", fix)
        if len(found) > 1 and not found[0].samefile(found[1]):
            message = f"both {found[0]} and {found[1]} exist; the one beside the list was used"
            return found[0], [Finding("warning", "two-images", message, "choose with --root")]
        return found[0], []

    def _matches(self, written: str) -> list[Path]:
        for spelling in _spellings(written):
            paths = dict.fromkeys(base / os.path.expanduser(spelling) for base in self._bases)
            if found := [path for path in paths if os.path.isfile(path)]:
                return found
        return []

    def _lines(self) -> Iterator[tuple[Entry, str]]:
        for number, line in enumerate(read_lines(self.source, self._encoding), 1):
            text = _EDGES.sub("", line)
            if not text.strip("\"',; \t"):
                continue
            entry = self._split(number, text)
            if not text.startswith(("#", "//")) or self._matches(entry.path):
                yield entry, text

    def _split(self, number: int, text: str) -> Entry:
        for comment in _COMMENT.finditer(text):
            if _END_OF_PATH.search(text, 0, comment.start()):
                text = text[: comment.start()]
                break
        if quoted := _QUOTED.match(text):
            path, rest = quoted[2], text[quoted.end() :]
            if not rest and not self._matches(path):  # A spreadsheet quoted the whole line.
                return self._split(number, path)
        else:
            ends = [match.end() for match in _END_OF_PATH.finditer(text)]
            if len(ends) != 1:  # Spaces belong to the path for as long as it names a file.
                gaps = [match.start() for match in _SEPARATOR.finditer(text)]
                real = [end for end in [*gaps, len(text)] if self._matches(text[:end])]
                ends = real or ends or gaps[:1] or [len(text)]
            path, rest = text[: ends[-1]], text[ends[-1] :]
        return Entry(number, path, _EDGES.sub("", rest))

    def _first_entry_line(self) -> int:
        titles: list[Finding] = []
        for entry, text in self._lines():
            if _END_OF_PATH.search(text) or _ENTRY_LIKE.search(text) or self._matches(entry.path):
                self.findings += titles
                return entry.line
            if len(titles) == _MOST_TITLE_LINES:
                break
            message = f"read {excerpt(text)} as a title, since it names no image"
            titles.append(Finding("note", "title", message, "", self.source, entry.line))
        return 1


def _spellings(path: str) -> Iterator[str]:
    """The same name as other systems write it. Only one that exists is ever used."""
    yield path
    decoded = [path]
    if has_undecoded_bytes(path):
        raw = path.encode("utf-8", "surrogateescape")
        decoded += [raw.decode(encoding, "replace") for encoding in _LEGACY_ENCODINGS]
    for text in decoded:
        for slashed in dict.fromkeys([text, text.replace("\\", "/")]):
            forms = [slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]
            yield from (form for form in dict.fromkeys(forms) if form != path)
