"""Decoding and encoding images, and `tf.io.read_file`."""

import struct
import sys

import numpy as np
import pytest

import plait as tf
from tests.api.image_files import BYTES, ENCODINGS, PIXELS, STORE, calls, outcome, png

with np.load(STORE) as _file:
    STORED = dict(_file)
FILES = {name: data.tobytes() for name, data in STORED.items() if ":" not in name}


@pytest.mark.parametrize("name", FILES)
def test_decodes_as_tensorflow_does(name):
    for index, call in enumerate(calls(name)):
        actual, expected = outcome(tf, FILES[name], *call), STORED[f"{name}:{index}"]
        if name in ("1.png", "palette.png") and call[1].get("channels") == 4:
            # TensorFlow's added alpha is the top of the file's depth, which is nearly transparent.
            expected = expected | np.uint8([0, 0, 0, 255])
        np.testing.assert_array_equal(actual, expected, str(call), strict=True)


@pytest.mark.parametrize("index", range(len(ENCODINGS)))
def test_encodes_tensorflows_jpeg(index):
    data = tf.io.encode_jpeg(BYTES[..., :3], **ENCODINGS[index]).numpy()
    assert data == STORED[f"encoded:{index}"].tobytes()


@pytest.mark.parametrize("pixels", [BYTES, PIXELS])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_png_keeps_every_bit(pixels, channels):
    data = tf.io.encode_png(pixels[None, ..., :channels])[0]
    np.testing.assert_array_equal(tf.io.decode_png(data, 0, pixels.dtype), pixels[..., :channels])


def test_random_jpeg_quality_loses_detail():
    image = BYTES[..., :3]
    drawn = tf.image.stateless_random_jpeg_quality(image, 10, 11, (1, 2))
    np.testing.assert_array_equal(drawn, tf.io.decode_jpeg(tf.io.encode_jpeg(image, quality=10)))
    np.testing.assert_array_equal(drawn, tf.image.random_jpeg_quality(image, 10, 11))


@pytest.mark.parametrize("name", ["RGB.png", "RGB.jpeg", "RGB.bmp", "moving.gif"])
def test_a_cut_file_is_an_invalid_argument(name):
    for length in (0, 9, 30, len(FILES[name]) - 25):
        with pytest.raises(tf.errors.InvalidArgumentError):
            tf.io.decode_image(FILES[name][:length])


def patched(name, place, layout, *numbers):
    data = bytearray(FILES[name])
    struct.pack_into(layout, data, place, *numbers)
    return bytes(data)


@pytest.mark.parametrize(
    "data",
    [
        png(100_000, 100_000, 8, 2, b""),
        png(9000, 9000, 8, 2, b""),
        patched("RGB.jpeg", FILES["RGB.jpeg"].index(b"\xff\xc0") + 5, ">HH", 9000, 9000),
        patched("RGB.bmp", 18, "<ii", 2**30, 2**30),
        patched("moving.gif", 6, "<HH", 65535, 65535),
    ],
    ids=range(5),
)
def test_an_enormous_size_is_refused_from_the_header(data, monkeypatch):
    monkeypatch.setattr("PIL.ImageFile.ImageFile.load", lambda _: pytest.fail("It was loaded."))
    with pytest.raises(tf.errors.InvalidArgumentError, match="pixels"):
        tf.io.decode_image(data)


def test_without_pillow_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL.PngImagePlugin", None)
    with pytest.raises(tf.errors.UnimplementedError, match=r"plait\[image\]"):
        tf.io.decode_png(FILES["RGB.png"])


def test_a_function_reads_the_file_each_time(tmp_path):
    path = str(tmp_path / "new" / "image.png")
    load = tf.function(lambda: tf.io.decode_png(tf.io.read_file(path), 3))
    with pytest.raises(tf.errors.NotFoundError):
        load()
    for image in (BYTES[..., :3], BYTES[:2, :, 1:]):
        tf.io.write_file(path, tf.io.encode_png(image))
        np.testing.assert_array_equal(load(), image)
