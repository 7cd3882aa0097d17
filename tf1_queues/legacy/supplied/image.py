"""`tf.contrib.image`'s warps. Their kernel lives on in TensorFlow, under another name."""

from typing import Any

import tensorflow as tf


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "NEAREST",
    output_shape: Any = None,
    name: str | None = None,
) -> Any:
    with tf.name_scope(name or "transform"):
        images = tf.convert_to_tensor(images)
        batch = _as_batch(images)
        if output_shape is None:
            is_known = batch.shape[1:3].is_fully_defined()
            output_shape = batch.shape[1:3].as_list() if is_known else tf.shape(batch)[1:3]
        warped = tf.raw_ops.ImageProjectiveTransformV2(
            images=batch,
            transforms=_as_rows(transforms, 8, "transforms"),
            output_shape=tf.convert_to_tensor(output_shape, tf.int32),
            interpolation=interpolation.upper(),
        )
        if images.shape.rank == 4:
            return warped
        return warped[0] if images.shape.rank == 3 else warped[0, :, :, 0]


def rotate(
    images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Any:
    with tf.name_scope(name or "rotate"):
        size = tf.cast(tf.shape(_as_batch(tf.convert_to_tensor(images))), tf.float32)
        turns = angles_to_projective_transforms(angles, size[1], size[2])
        return transform(images, turns, interpolation)


def translate(
    images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Any:
    with tf.name_scope(name or "translate"):
        shifts = translations_to_projective_transforms(translations)
        return transform(images, shifts, interpolation)


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> Any:
    with tf.name_scope(name or "angles_to_projective_transforms"):
        angles = tf.reshape(tf.convert_to_tensor(angles, tf.float32), [-1])
        cos, sin, zero = tf.cos(angles), tf.sin(angles), tf.zeros_like(angles)
        right, bottom = image_width - 1, image_height - 1
        # The shift that keeps the centre of the image where it is.
        across = (right - (cos * right - sin * bottom)) / 2
        down = (bottom - (sin * right + cos * bottom)) / 2
        return tf.stack([cos, -sin, across, sin, cos, down, zero, zero], axis=1)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Any:
    with tf.name_scope(name or "translations_to_projective_transforms"):
        across, down = tf.unstack(_as_rows(translations, 2, "translations"), 2, axis=1)
        one, zero = tf.ones_like(across), tf.zeros_like(across)
        # A transform says where each output pixel comes from, hence the signs.
        return tf.stack([one, zero, -across, zero, one, -down, zero, zero], axis=1)


def _as_batch(images: tf.Tensor) -> tf.Tensor:
    if images.shape.rank not in (2, 3, 4):
        raise TypeError(f"Images need a known rank of 2, 3 or 4, not the shape {images.shape}.")
    images = images[..., tf.newaxis] if images.shape.rank == 2 else images
    return images[tf.newaxis] if images.shape.rank == 3 else images


def _as_rows(values: Any, width: int, what: str) -> tf.Tensor:
    values = tf.convert_to_tensor(values, tf.float32)
    if values.shape.rank not in (1, 2):
        raise TypeError(f"{what} need the shape [{width}] or [n, {width}], not {values.shape}.")
    return values[tf.newaxis] if values.shape.rank == 1 else values
