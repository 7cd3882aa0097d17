"""Decoding image files with OpenCV."""

import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tf1_queues.records.writing.problems import BadInputError

IMAGE_EXTENSION = r"\.(?:jpe?g|jpe|jfif|png|bmp|gif|tiff?|webp|p[bgpn]m|jp2|avif|hei[cf])"
_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_ORIENTATION_TAG = 0x0112


class Picture(NamedTuple):
    pixels: np.ndarray  # Height x width x channels: grey, grey and alpha, RGB or RGBA.
    orientation: int = 1  # EXIF's, 1 to 8.
    turned: bool = False  # The decoder has already applied the orientation.
    jpeg: bytes | None = None  # The file itself, if it is a JPEG that TensorFlow reads alike.


def opencv() -> Any:
    try:
        import cv2
    except ImportError as error:
        if ".so" not in str(error):
            fix = "pip install opencv-python"
        else:
            fix = (
                "install libGL (apt-get install libgl1 libglib2.0-0), or replace opencv-python "
                "with opencv-python-headless"
            )
        raise ImportError(f"images need OpenCV, which did not load ({error}): {fix}") from error
    return cv2


def is_image_file(path: Path) -> bool:
    if re.fullmatch(IMAGE_EXTENSION, path.suffix, re.IGNORECASE):
        return True
    if not path.is_file():
        return False
    try:
        with open(path, "rb") as file:
            return bool(_SIGNATURE.match(file.read(16)))
    except OSError:
        return False


def read_picture(path: Path, *, keep_jpeg: bool) -> Picture:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInputError(f"cannot read the image {path}: {error.strerror}") from None
    return decode_picture(data, str(path), keep_jpeg=keep_jpeg)


def decode_picture(data: bytes, name: str, *, keep_jpeg: bool) -> Picture:
    cv2 = opencv()
    try:
        # IMREAD_UNCHANGED keeps alpha and 16 bits, and leaves EXIF rotation to us.
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        why = "it is truncated, corrupt or not in a format that OpenCV reads"
        why = why if data else "it is empty"
        raise BadInputError(f"cannot decode the image {name}: {why}", "replace the image")
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    elif pixels.shape[2] in (3, 4):
        pixels = swap_red_and_blue(pixels)
    is_tiff = data.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"))
    keep_jpeg = keep_jpeg and data.startswith(b"\xff\xd8") and data.endswith(b"\xff\xd9")
    if not (is_tiff or keep_jpeg or _may_have_exif(data)):
        return Picture(pixels)
    orientation, mode = _read_header(data)
    jpeg = data if keep_jpeg and mode in ("RGB", "L") and orientation == 1 else None
    return Picture(pixels, orientation, is_tiff, jpeg)


def swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype not in (np.uint8, np.uint16, np.float32):
        return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    cv2 = opencv()
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def _may_have_exif(data: bytes) -> bool:
    # Most files have none, and opening them in Pillow would hold the interpreter lock.
    if data.startswith(b"\xff\xd8"):
        return b"Exif\0" in data
    return b"eXIf" in data if data.startswith(b"\x89PNG") else True


def _read_header(data: bytes) -> tuple[int, str]:
    """OpenCV decodes the pixels, but does not tell the orientation or the colour model."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data)) as image:
            orientation = image.getexif().get(_ORIENTATION_TAG, 1)
            return (orientation if orientation in range(1, 9) else 1), image.mode
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return 1, ""
