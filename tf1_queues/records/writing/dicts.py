"""Writing any iterable of dicts."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sized
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from PIL import Image, ImageOps

from tf1_queues.records.layout import DTYPE_SUFFIX, SHAPE_SUFFIX
from tf1_queues.records.writing.image_files import Picture, decode_picture, read_picture
from tf1_queues.records.writing.images import store_image
from tf1_queues.records.writing.options import Options, StrPath
from tf1_queues.records.writing.problems import BadInputError
from tf1_queues.records.writing.rows import Job, Row, Value
from tf1_queues.records.writing.run import Source, Written, run
from tf1_queues.records.writing.values import to_value

_ImageSource = np.ndarray | Path | bytes


def write(
    examples: Iterable[Mapping[str, Any]],
    out: StrPath,
    *,
    images: str | Collection[str] = (),
    **options: Any,
) -> Written:
    """Write one record for each dict. The result's `decode` gives back its dtypes and shapes.

    `images` names the keys that hold images (RGB arrays, paths or encoded bytes), to which the
    image options apply. Pillow images need not be named.
    """
    settings = Options(**options)
    if isinstance(examples, Mapping | str | os.PathLike):
        raise TypeError(
            f"examples must be an iterable of dicts, one for each record, not a "
            f"{type(examples).__name__}; for files use write_list, write_csv and the like"
        )
    if settings.image_feature:
        raise TypeError("write() names each feature after its key, so it takes no image_feature")
    image_keys = {images} if isinstance(images, str) else set(images)
    jobs = (Job(None, None, _prepare(example, image_keys, settings)) for example in examples)
    total = len(examples) if isinstance(examples, Sized) and _has_length(examples) else None
    parallel = bool(image_keys) or settings.touches_images
    return run(Source(jobs, total, parallel=parallel), out, settings)


def _has_length(examples: Sized) -> bool:
    try:
        return len(examples) >= 0
    except TypeError:  # A tf.data.Dataset of unknown size.
        return False


def _prepare(example: Any, image_keys: set[str], options: Options) -> Callable[[], Row]:
    """Copy the example now, since a generator may reuse its buffers. Only images wait."""
    row = Row({})
    pending: dict[str, _ImageSource] = {}
    try:
        _check_keys(example, image_keys)
        for name, given in example.items():
            if name in image_keys or isinstance(given, Image.Image):
                pending[name] = _copy_image(name, given, options)
            else:
                row.values[name] = to_value(name, given, row.findings)
    except BadInputError as error:
        return partial(_fail, error)  # In its turn, so that errors keep the order of the examples.
    if options.touches_images and not pending:
        raise ValueError("image options were given, but no image: name its key with images=[...]")
    return partial(_finish, row, pending, options)


def _fail(error: BadInputError) -> NoReturn:
    raise error


def _check_keys(example: Any, image_keys: set[str]) -> None:
    if not isinstance(example, Mapping):
        raise BadInputError(f"it is a {type(example).__name__}, not a dict", "yield dicts")
    if not example:
        raise BadInputError("it is an empty dict")
    for name in example:
        if not isinstance(name, str) or not name or name.endswith((SHAPE_SUFFIX, DTYPE_SUFFIX)):
            fix = f"use a string that does not end in {SHAPE_SUFFIX} or {DTYPE_SUFFIX}"
            raise BadInputError(f"{name!r} cannot name a feature", fix)
    if absent := image_keys - example.keys():
        raise BadInputError(f"images names {sorted(absent)}, but its keys are {sorted(example)}")


def _copy_image(name: str, given: Any, options: Options) -> _ImageSource:
    if isinstance(given, str | os.PathLike):
        return Path(given)
    if isinstance(given, bytes | bytearray):
        return bytes(given)
    try:
        pixels = np.array(_plain(given, options) if isinstance(given, Image.Image) else given)
    except (OSError, ValueError) as error:
        raise BadInputError(f"cannot read the image {name!r}: {error}") from None
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not is_image or not pixels.size or pixels.dtype.kind not in "biuf":
        raise BadInputError(
            f"{name!r} is {pixels.dtype} of shape {pixels.shape}, which is not an image",
            "give height x width, or height x width x 1, 3 or 4 channels",
        )
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def _plain(image: Image.Image, options: Options) -> Image.Image:
    if options.exif != "ignore":
        image = ImageOps.exif_transpose(image)
    if image.mode in ("1", "L", "LA", "RGB", "RGBA", "I", "F") or image.mode.startswith("I;16"):
        return image
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def _finish(row: Row, pending: dict[str, _ImageSource], options: Options) -> Row:
    keep_jpeg = options.encoding == "jpeg"
    for name, given in pending.items():
        if isinstance(given, Path):
            image = store_image(read_picture(given, keep_jpeg=keep_jpeg), options)
        elif isinstance(given, bytes):
            image = store_image(decode_picture(given, repr(name), keep_jpeg=keep_jpeg), options)
        else:
            image = store_image(Picture(np.atleast_3d(given)), options, channels=None)
        value = image.value(name + SHAPE_SUFFIX)
        if isinstance(given, np.ndarray) and given.ndim == 2 and options.channels is None:
            value = Value(value.field._replace(shape=image.shape[:2]), value.items)
        row.values[name] = value
    return row
