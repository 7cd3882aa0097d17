"""Python 2 behaviour that Python 3 has no short spelling for.

`tf1-queues run` imports these functions, and `tf1-migrate port` copies their text into users'
files. So each stands alone: it may use modules and other helpers, but no constants.
"""

import decimal
import io
import itertools
from typing import Any


def is_integer(value: Any) -> bool:
    """Whether Python 2's `/` saw an integer here: a number, an array, a tensor or a dimension."""
    if isinstance(value, (list, tuple)):
        return all(is_integer(item) for item in value)
    if hasattr(value, "iloc"):  # pandas never rounded down.
        return False
    if not hasattr(value, "dtype"):
        return hasattr(value, "__index__")
    return getattr(value.dtype, "is_integer", getattr(value.dtype, "kind", "f") in "biu")


def old_div(a: Any, b: Any) -> Any:
    """Python 2's `a / b`, which rounds down when both are integers."""
    return a // b if is_integer(a) and is_integer(b) else a / b


def old_idiv(a: Any, b: Any) -> Any:
    """Python 2's `a /= b`, which changes an array in place."""
    if is_integer(a) and is_integer(b):
        a //= b
    else:
        a /= b
    return a


def old_round(number: Any, ndigits: int = 0) -> float:
    """Python 2's `round`: always a float, with halves away from zero."""
    exact = decimal.Decimal(float(number))
    if not exact.is_finite():
        return float(number)
    step = decimal.Decimal(1).scaleb(-int(ndigits))
    return float(exact.quantize(step, decimal.ROUND_HALF_UP, decimal.Context(prec=999)))


def old_filter(function: Any, items: Any) -> Any:
    """Python 2's `filter`: a string or a tuple keeps its type, and all else gives a list."""
    kept = [*filter(function, items)]
    if isinstance(items, str):
        return "".join(kept)
    return tuple(kept) if isinstance(items, tuple) else kept


def old_map(function: Any, *sequences: Any) -> list[Any]:
    """Python 2's `map`, which pads short sequences and takes None for a function."""
    rows = itertools.zip_longest(*sequences)
    if function is None:
        return [row if len(row) > 1 else row[0] for row in rows]
    return [function(*row) for row in rows]


def cmp(a: Any, b: Any) -> int:
    return int(a > b) - int(a < b)


def execfile(path: Any, global_names: Any, local_names: Any = None) -> None:
    with open(path, "rb") as script:
        exec(compile(script.read(), path, "exec"), global_names, local_names)


def as_bytes(value: Any) -> Any:
    """Text as UTF-8. Python 2 had one type for both."""
    return value.encode() if isinstance(value, str) else value


def old_bytes(value: Any) -> bytes:
    """Python 2's `bytes`, which was `str`: bytes(5) is b'5'."""
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    return str(value).encode()


def text_or_bytes(data: bytes) -> Any:
    """Text if the data is text. Python 2 read both kinds of file alike."""
    try:
        return data if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return data


def as_text(value: Any) -> Any:
    """Bytes as text, since Python 2 found b'a' equal to 'a'."""
    return text_or_bytes(value) if isinstance(value, bytes) else value


def old_str(value: Any) -> Any:
    """Python 2's `str`, which never turned bytes into "b'...'"."""
    return text_or_bytes(bytes(value)) if isinstance(value, (bytes, bytearray)) else str(value)


def old_ord(character: Any) -> int:
    """Indexing bytes gave a character in Python 2, and now gives its number."""
    return character if isinstance(character, int) else ord(character)


def decode(value: Any, *args: Any, **kwargs: Any) -> Any:
    """`value.decode(...)`, where Python 3 may have decoded the value already."""
    return value if isinstance(value, str) else value.decode(*args, **kwargs)


class OldStringIO(io.BytesIO):
    """Python 2's StringIO, which held bytes or text. It gives back what it was given."""

    def __init__(self, initial: Any = b"") -> None:
        super().__init__(as_bytes(initial))
        self.holds_text = isinstance(initial, str) and initial != ""

    def write(self, data: Any) -> int:
        if not self.tell() and not self.getbuffer().nbytes:
            self.holds_text = isinstance(data, str)
        self.holds_text = self.holds_text and isinstance(data, str)
        return super().write(as_bytes(data))

    def read(self, size: Any = -1) -> Any:
        return self._as_given(super().read(size))

    def readline(self, size: Any = -1) -> Any:
        return self._as_given(super().readline(size))

    def readlines(self, hint: Any = -1) -> Any:
        return [*self]

    def getvalue(self) -> Any:
        return self._as_given(super().getvalue())

    def __next__(self) -> Any:
        return self._as_given(super().__next__())

    def _as_given(self, data: Any) -> Any:
        return data.decode() if self.holds_text else data


def iteritems(mapping: Any) -> Any:
    return mapping.iteritems() if hasattr(type(mapping), "iteritems") else iter(mapping.items())


def iterkeys(mapping: Any) -> Any:
    return mapping.iterkeys() if hasattr(type(mapping), "iterkeys") else iter(mapping.keys())


def itervalues(mapping: Any) -> Any:
    return mapping.itervalues() if hasattr(type(mapping), "itervalues") else iter(mapping.values())


def has_key(mapping: Any, key: Any) -> Any:
    return mapping.has_key(key) if hasattr(type(mapping), "has_key") else key in mapping


def old_next(source: Any) -> Any:
    return source.next() if hasattr(source, "next") else next(source)


def view_as_list(result: Any) -> Any:
    """A list where Python 3 gives a view of a dict. What other classes return is left alone."""
    is_view = type(result).__name__.lower().endswith(("keys", "values", "items", "view"))
    return [*result] if is_view else result
