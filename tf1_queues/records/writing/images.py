"""From decoded pixels to the stored image: turn, crop, resize, convert, encode."""

from typing import NamedTuple

import numpy as np

from tf1_queues.records.layout import Field
from tf1_queues.records.writing.image_files import Picture, opencv, swap_red_and_blue
from tf1_queues.records.writing.options import Options
from tf1_queues.records.writing.problems import BadInputError
from tf1_queues.records.writing.rows import Row, Value, integer

_FULL_SCALE = {"uint8": 255, "uint16": 65535, "float32": 1}


class Window(NamedTuple):
    """The part of the source image that was kept."""

    left: int
    top: int
    width: int
    height: int


class StoredImage(NamedTuple):
    data: bytes
    shape: tuple[int, int, int]
    encoding: str
    window: Window

    def value(self, *shape_from: str) -> Value:
        if self.encoding == "png":
            field = Field("bytes", "uint8", self.shape, "png", shape_from)
        elif self.encoding == "jpeg":
            field = Field("bytes", "uint8", self.shape, "jpeg", shape_from)
        else:
            field = Field("bytes", self.encoding, self.shape, "raw", shape_from)
        return Value(field, (self.data,))


def labelled_row(image: StoredImage, label: int | None, options: Options) -> Row:
    """The layout that the list, folder and idx kinds share."""
    sizes = ("height", "width", "depth")
    values = {name: integer(size) for name, size in zip(sizes, image.shape, strict=True)}
    if label is not None:
        values["label"] = integer(label)
    return Row({options.image_feature or "image_raw": image.value(*sizes), **values})


def store_image(picture: Picture, options: Options, *, channels: int | None = 3) -> StoredImage:
    """`channels` is used when the options give none; None keeps the picture's own."""
    pixels = _turned(picture, options)
    depth = pixels.shape[2]
    channels = options.channels or channels or (4 if depth == 2 else depth)
    window = _window(pixels, options)
    if picture.jpeg and channels == depth and not (options.changes_pixels or options.jpeg_quality):
        shape = (window.height, window.width, depth)
        return StoredImage(picture.jpeg, shape, "jpeg", window)  # Encoding again would lose detail.
    pixels = _with_known_scale(pixels, options)
    pixels = pixels[
        window.top : window.top + window.height, window.left : window.left + window.width
    ]
    if options.encoding == "float32" and pixels.dtype != np.float32:
        pixels = pixels.astype(np.float32) / np.float32(_FULL_SCALE[pixels.dtype.name])
    if options.resize:
        pixels = _resized(pixels, *options.resize)
    pixels = _with_channels(pixels, channels)
    if options.encoding != "float32" and pixels.dtype != np.uint8:
        pixels = np.rint(pixels * np.float32(255 / _FULL_SCALE[pixels.dtype.name])).astype(np.uint8)
    height, width, _ = pixels.shape
    return StoredImage(
        _encoded(pixels, options), (height, width, channels), options.encoding, window
    )


def _turned(picture: Picture, options: Options) -> np.ndarray:
    pixels, orientation = picture.pixels, picture.orientation
    if orientation == 1:
        return pixels
    if options.exif == "ignore":
        if picture.turned:
            raise BadInputError(
                f"the image is a TIFF with orientation {orientation}, which OpenCV always applies",
                "use --exif apply, with any boxes drawn on the upright image",
            )
        return pixels
    if picture.turned:
        return pixels
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _window(pixels: np.ndarray, options: Options) -> Window:
    height, width = pixels.shape[:2]
    if options.center_crop is False:
        return Window(0, 0, width, height)
    if options.center_crop is True:
        aspect = options.resize[0] / options.resize[1] if options.resize else 1
        kept_width = max(1, min(width, round(height * aspect)))
        kept_height = max(1, min(height, round(width / aspect)))
    else:
        kept_width, kept_height = options.center_crop
        if kept_width > width or kept_height > height:
            raise BadInputError(
                f"the image is {width}x{height}, smaller than the {kept_width}x{kept_height} crop",
                "use --center-crop with --resize, which fits any image",
            )
    return Window((width - kept_width) // 2, (height - kept_height) // 2, kept_width, kept_height)


def _with_known_scale(pixels: np.ndarray, options: Options) -> np.ndarray:
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    if pixels.dtype.kind == "b":
        return pixels.astype(np.uint8) * np.uint8(255)
    low, high = pixels.min(), pixels.max()
    if pixels.dtype.kind == "f":
        if options.encoding == "float32" or 0 <= low <= high <= 1:
            return pixels.astype(np.float32)
        fix = "scale them to 0..1, or keep them as they are with --encoding float32"
    elif 0 <= low <= high <= 255:
        return pixels.astype(np.uint8)
    else:
        fix = "convert them to uint8, uint16 or float32 first"
    raise BadInputError(f"its {pixels.dtype} pixels run from {low} to {high}", fix)


def _resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    cv2 = opencv()
    # Past half size, bilinear sampling skips pixels and fine patterns turn to noise.
    shrink = sorted((pixels.shape[1] / width, pixels.shape[0] / height))
    method = cv2.INTER_AREA if shrink[0] >= 1 and shrink[1] > 2 else cv2.INTER_LINEAR
    return cv2.resize(pixels, (width, height), interpolation=method).reshape(height, width, -1)


def _with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    depth = pixels.shape[2]
    if depth == channels:
        return pixels
    colour = pixels[..., :1] if depth < 3 else pixels[..., :3]
    if channels == 1:
        cv2 = opencv()
        return colour if depth < 3 else cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)[..., None]
    if depth < 3:
        colour = np.repeat(colour, 3, axis=2)
    if channels == 3:
        return colour
    opaque = np.full_like(pixels[..., :1], _FULL_SCALE[pixels.dtype.name])
    return np.concatenate([colour, pixels[..., 1:] if depth == 2 else opaque], axis=2)


def _encoded(pixels: np.ndarray, options: Options) -> bytes:
    is_file = options.encoding in ("png", "jpeg")
    # OpenCV's encoders take BGR, so for them RGB is the order that needs the swap.
    if pixels.shape[2] > 1 and options.bgr != is_file:
        pixels = swap_red_and_blue(pixels)
    if not is_file:
        return pixels.astype(pixels.dtype.newbyteorder("<"), copy=False).tobytes()
    cv2 = opencv()
    if options.encoding == "png":
        done, data = cv2.imencode(".png", pixels)
    elif pixels.shape[2] == 4:
        raise BadInputError("JPEG cannot hold the alpha channel", "use PNG, or 3 channels")
    else:
        quality = [cv2.IMWRITE_JPEG_QUALITY, options.jpeg_quality or 95]
        done, data = cv2.imencode(".jpg", pixels, quality)
    if not done:
        size = f"{pixels.shape[1]}x{pixels.shape[0]}"
        raise BadInputError(f"a {size} image is too large for {options.encoding}", "resize it")
    return data.tobytes()
