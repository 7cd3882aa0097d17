"""Small pieces of phrasing that the explanations share."""

import os
import unicodedata
from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}{'es' if noun.endswith('ch') else 's'}"


def listing(items: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def is_invisible(character: str) -> bool:
    return character != " " and unicodedata.category(character)[0] in "CZ"


def shown(path: str | bytes | os.PathLike[str]) -> str:
    """A path as it is, or quoted and escaped if any of it would not be seen."""
    text = os.fsdecode(path)
    plain = text and text == text.strip() and not any(map(is_invisible, text))
    return text if plain else repr(text)


def excerpt(data: bytes, most: int = 60) -> str:
    return repr(data[:most].decode(errors="replace")) + ("..." if len(data) > most else "")
