"""Text files as people save them: any line ending, a byte-order mark, UTF-16, gzip."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator

from tf1_queues.records.writing.options import StrPath
from tf1_queues.records.writing.problems import BadInputError

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_WHOLE_NUMBER = re.compile(r"([-+]?\d{1,30})(?:\.0*)?", re.ASCII)
_UNDECODED = re.compile("[\udc80-\udcff]")
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Each line, ending in \\n. Bytes that are not in the encoding become lone surrogates."""
    name = os.fspath(path)
    if os.path.isdir(path):
        raise BadInputError("this is a folder, not a text file", "use the kind `folder`", name)
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadInputError("a pipe cannot be read twice", "save it to a file first", name)
    with open(path, "rb") as file:
        try:
            binary = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            encoding = _encoding_of(binary.peek(512)[:512], encoding, name)
            with io.TextIOWrapper(binary, encoding, errors="surrogateescape") as text:
                for line in text:
                    # Joined files carry a mark in the middle, and DOS tools end with Ctrl-Z.
                    yield line.lstrip("\ufeff").rstrip("\x1a")
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
            raise BadInputError(f"the file is truncated or corrupt ({error})", "", name) from None


def _encoding_of(head: bytes, given: str | None, name: str) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if given:
        try:
            return codecs.lookup(given).name
        except LookupError:
            raise ValueError(f"{given!r} is not a text encoding; try cp1252 or gbk") from None
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInputError("this is a spreadsheet or zip archive", "save it as CSV text", name)
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 10 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    if head.rstrip(b"\0").count(0):
        raise BadInputError("this is not a text file", "check the kind and the source", name)
    return "utf-8"


def has_undecoded_bytes(text: str) -> bool:
    return bool(_UNDECODED.search(text))


def whole_number(text: str) -> int | None:
    """3, 3.0 and 3e0 all give 3. Anything else, or a number beyond int64, gives None."""
    if match := _WHOLE_NUMBER.fullmatch(text):
        number = int(match[1])
        return number if -(2**63) <= number < 2**63 else None
    if NUMBER.fullmatch(text) and abs(value := float(text)) < 2**53 and value.is_integer():
        return int(value)
    return None
