"""Python and NumPy values as Example features."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tf1_queues.findings import Finding
from tf1_queues.records.layout import RAW_DTYPES, SHAPE_SUFFIX, Field
from tf1_queues.records.writing.problems import BadInputError
from tf1_queues.records.writing.rows import Value

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_SUPPORTED = "use numbers, strings, bytes, lists of them, arrays or images"


def to_value(name: str, given: Any, findings: list[Finding]) -> Value:
    """Copies the data, so the caller may reuse its buffer."""
    if isinstance(given, np.ma.MaskedArray):
        raise BadInputError(f"{name!r} is a masked array, and its mask would be lost", "fill it")
    if isinstance(given, bytearray | memoryview):
        given = bytes(given)
    if isinstance(given, Mapping):
        raise BadInputError(f"{name!r} is a nested dict", "flatten it, with keys such as 'a/b'")
    try:
        # As objects, since NumPy's own strings lose trailing zero bytes.
        array = np.asarray(given, dtype=None if _has_dtype(given) else object)
    except ValueError:
        raise _ragged(name) from None
    if array.dtype.kind in "OSUT":
        return _from_objects(name, array, findings)
    return _from_numbers(name, array)


def check_float32(name: str, numbers: Iterable[float], findings: list[Finding], fix: str) -> None:
    """Refuse what float32 would make infinite, and tell when it drops written digits."""
    rounded = None
    for number in numbers:
        if _FLOAT32_MAX < abs(number) < float("inf"):
            raise BadInputError(f"{name!r} holds {number}, too large for float32", fix)
        if rounded is None and number == number:
            stored = np.float32(number)
            if float(stored) != number and float(str(stored)) != number:
                rounded = f"{name!r} is stored as float32, which rounds {number} to {stored!s}"
    if rounded and not any(finding.code == "float32" for finding in findings):
        findings.append(Finding("note", "float32", rounded, fix))


def _has_dtype(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and all(_has_dtype(item) for item in given)
    return hasattr(given, "__array__")


def _from_numbers(name: str, array: np.ndarray) -> Value:
    dtype = array.dtype.name
    if dtype not in RAW_DTYPES:
        raise BadInputError(f"{name!r} has the dtype {dtype}, which cannot be stored", _SUPPORTED)
    if array.ndim == 0 and array.dtype.kind in "biu" and dtype != "uint64":
        return Value(Field("int64", dtype), (int(array),))
    if array.ndim == 0 and dtype in ("float16", "float32"):
        return Value(Field("float", dtype), (float(array),))
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return Value(Field("bytes", dtype, array.shape, "raw", (name + SHAPE_SUFFIX,)), (data,))


def _from_objects(name: str, array: np.ndarray, findings: list[Finding]) -> Value:
    items = [item.item() if isinstance(item, np.generic) else item for item in array.ravel()]
    shape_from = (name + SHAPE_SUFFIX,) if array.ndim > 1 else ()
    if not items:
        field = Field("bytes", "string") if array.dtype.kind != "O" else Field(None, "float32")
    elif all(isinstance(item, str | bytes) for item in items):
        field = Field("bytes", "string")
        try:
            items = [item.encode() if isinstance(item, str) else item for item in items]
        except UnicodeEncodeError:
            raise BadInputError(f"{name!r} is not valid Unicode", "pass it as bytes") from None
    elif all(isinstance(item, int) for item in items):
        field = Field("int64", "bool" if all(isinstance(item, bool) for item in items) else "int64")
        items = [int(item) for item in items]
        if not -(2**63) <= min(items) <= max(items) < 2**63:
            raise BadInputError(f"{name!r} does not fit int64", "pass np.uint64 or a string")
    elif all(isinstance(item, int | float) for item in items):
        field = Field("float", "float32")
        check_float32(name, items, findings, "pass np.float64 values to keep every digit")
    elif any(isinstance(item, list | tuple | np.ndarray) for item in items):
        raise _ragged(name)
    else:
        types = " and ".join(sorted({type(item).__name__ for item in items}))
        raise BadInputError(f"{name!r} holds {types}, which cannot be stored", _SUPPORTED)
    return Value(field._replace(shape=array.shape, shape_from=shape_from), items, plain=True)


def _ragged(name: str) -> BadInputError:
    return BadInputError(f"{name!r} has rows of different lengths", "pad or flatten them")
