import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.records.support import command, decoded, noise, save, smooth, stored
from tf1_queues import records


def written_image(folder, **options):
    written = records.write_folder(folder, folder / ".out", force=True, **options)
    (example,) = decoded(written)
    image = example["image_raw"].numpy()
    assert image.shape == (example["height"], example["width"], example["depth"])
    return image


@pytest.mark.parametrize("encoding", ["uint8", "float32", "png", "jpeg"])
@pytest.mark.parametrize("bgr", [False, True])
def test_each_encoding_keeps_the_stated_channel_order(tmp_path, encoding, bgr):
    pixels = np.full((6, 8, 3), (200, 100, 20), np.uint8)
    save(tmp_path / "a.png", pixels)
    image = written_image(tmp_path, encoding=encoding, bgr=bgr)
    assert image.dtype == (np.float32 if encoding == "float32" else np.uint8)
    wanted = (pixels[..., ::-1] if bgr else pixels) / (255 if encoding == "float32" else 1)
    np.testing.assert_allclose(image, wanted, atol=2 if encoding == "jpeg" else 1e-6)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize(("channels", "wanted"), [(None, "RGB"), (1, "L"), (4, "RGBA")])
def test_any_colour_model_gets_the_stated_channels(tmp_path, mode, channels, wanted):
    image = Image.fromarray(noise(channels=4 if "A" in mode else 3)).convert(mode)
    image.save(tmp_path / "a.png")
    expected = np.atleast_3d(image.convert(wanted))
    np.testing.assert_allclose(written_image(tmp_path, channels=channels), expected, atol=1)


def test_16_bits_are_scaled_not_cut(tmp_path):
    save(tmp_path / "a.png", np.array([[0, 300, 32896, 65535]], np.uint16))
    assert written_image(tmp_path)[0].tolist() == [[0] * 3, [1] * 3, [128] * 3, [255] * 3]
    floats = written_image(tmp_path, encoding="float32", channels=1)
    np.testing.assert_allclose(floats.ravel() * 65535, [0, 300, 32896, 65535], atol=0.01)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright(tmp_path, suffix, orientation):
    path = save(tmp_path / f"a.{suffix}", smooth(16, 24), orientation)
    with Image.open(path) as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
    np.testing.assert_allclose(written_image(tmp_path), upright, atol=3)


def test_crop_and_resize_take_width_first(tmp_path):
    pixels = noise(6, 12)
    save(tmp_path / "a.png", pixels)
    assert written_image(tmp_path, resize=(5, 3)).shape == (3, 5, 3)
    assert np.array_equal(written_image(tmp_path, center_crop=True), pixels[:, 3:9])
    assert np.array_equal(written_image(tmp_path, center_crop=True, resize=(4, 6)), pixels[:, 4:8])
    assert np.array_equal(written_image(tmp_path, center_crop=(4, 2)), pixels[2:4, 4:8])
    with pytest.raises(records.BadInputError, match="12x6, smaller than the 8x8 crop"):
        written_image(tmp_path, center_crop=(8, 8))


def test_an_untouched_jpeg_is_not_encoded_again(tmp_path):
    path = save(tmp_path / "a.jpg", smooth(16, 16))
    written_image(tmp_path, encoding="jpeg")
    assert stored(tmp_path / ".out")[0]["image_raw"] == [path.read_bytes()]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_truncated_image_is_refused(tmp_path, suffix, kept):
    path = save(tmp_path / f"a.{suffix}", noise(64, 64))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(records.BadInputError, match=f"cannot decode the image .*a.{suffix}"):
        written_image(tmp_path)


def test_missing_libgl_is_explained(tmp_path, monkeypatch):
    save(tmp_path / "in/a.png", noise())
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object')")
    monkeypatch.delitem(sys.modules, "cv2", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    result = command("write", "folder", tmp_path / "in", "-o", tmp_path / "out")
    assert result.exit_code == 1 and "apt-get install libgl1" in result.stderr


def test_folders_are_classes_and_strays_are_left_out(tmp_path):
    for name in ("dog/b.JPG", "dog/more/c.PNG", "été chaud/a.jpeg", "cat/z.png", ".git/x.png"):
        save(tmp_path / "in" / name, noise())
    for name in ("dog/Thumbs.db", "cat/._z.png", ".DS_Store", "README.txt"):
        (tmp_path / "in" / name).write_text("x")
    written = records.write_folder(tmp_path / "in", tmp_path / "out")
    assert written.classes == {"cat": 0, "dog": 1, "été chaud": 2}
    assert [example["label"] for example in stored(*written.files)] == [[0], [1], [1], [2]]
    assert [f.message for f in written.findings] == [
        "left out files that are not images: README.txt"
    ]

    save(tmp_path / "in/loose.png", noise())
    with pytest.raises(records.BadInputError, match="loose.png: the image is in no class"):
        records.write_folder(tmp_path / "in", tmp_path / "other")


def test_output_inside_the_source_is_not_a_class(tmp_path):
    save(tmp_path / "dog/a.png", noise())
    for _ in range(2):
        assert records.write_folder(tmp_path, tmp_path / "built/a", force=True).classes == {
            "dog": 0
        }
    with pytest.raises(ValueError, match="image_feature must be a name not already in use"):
        records.write_folder(tmp_path, tmp_path / "b", image_feature="label")


def test_numbered_folders_keep_their_numbers(tmp_path):
    for name in ("2", "10"):
        save(tmp_path / "in" / name / "a.png", noise())
    assert records.write_folder(tmp_path / "in", tmp_path / "a").classes == {"2": 2, "10": 10}
    listed = records.write_folder(tmp_path / "in", tmp_path / "b", classes=["2", "5", "10"])
    assert [example["label"] for example in stored(*listed.files)] == [[2], [0]]
