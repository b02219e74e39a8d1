"""`tf.image` against TensorFlow's stored answers, eagerly and traced."""

import numpy as np
import pytest

import plait as tf
from tests.api import image_programs
from tests.api.image_programs import BATCH, IMAGE
from tests.api.recorded_programs import compare

# TensorFlow, too, must know the rank for these.
NEED_A_RANK = (
    "resize ",
    "v1.resize_images",
    "resize_with_pad",
    "total_variation",
    "image_gradients",
)


@pytest.mark.parametrize("name", image_programs.PROGRAMS)
def test_gives_tensorflows_answer(name, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    for traced in [False, "open"] + ([] if name.startswith(NEED_A_RANK) else ["unknown"]):
        compare(tf, image_programs, name, traced)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: tf.image.resize(x, [4, 6]),
        lambda x: tf.image.resize(x, [4, 6], "lanczos3"),
        lambda x: tf.image.resize_with_pad(x, 4, 6),
        lambda x: tf.image.resize_with_crop_or_pad(x, 4, 6),
        lambda x: tf.image.crop_to_bounding_box(x, 0, 0, 4, 6),
        lambda x: tf.image.pad_to_bounding_box(x, 0, 0, 4, 6),
        lambda x: tf.image.random_flip_left_right(tf.image.random_crop(x, [4, 6, 3])),
    ],
)
def test_a_given_size_is_known_in_a_trace(function):
    traced = tf.function(function).get_concrete_function(tf.TensorSpec([None, None, 3]))
    assert traced.outputs[0].shape.as_list() == [4, 6, 3]


@pytest.mark.parametrize(
    "call",
    [
        lambda: tf.image.resize(IMAGE[0], [2, 2]),
        lambda: tf.image.resize(IMAGE, [2.5, 2]),
        lambda: tf.image.resize(IMAGE, [2, 2], "round"),
        lambda: tf.image.flip_left_right(IMAGE[0]),
        lambda: tf.image.crop_to_bounding_box(IMAGE, 3, 0, 3, 3),
        lambda: tf.image.pad_to_bounding_box(BATCH, 0, 1, 5, 7),
        lambda: tf.image.central_crop(IMAGE, 0.0),
        lambda: tf.image.grayscale_to_rgb(IMAGE),
        lambda: tf.image.adjust_gamma(IMAGE, -1),
        lambda: tf.image.random_hue(IMAGE, 0.6),
        lambda: tf.image.random_contrast(IMAGE, 1.0, 1.0),
        lambda: tf.image.psnr(IMAGE, IMAGE[1:], 1.0),
    ],
)
def test_bad_arguments_are_value_errors(call):
    with pytest.raises(ValueError):
        call()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: tf.image.crop_to_bounding_box(x, 3, 0, 3, 3),
        lambda x: tf.image.random_crop(x, [6, 2, 3]),
        lambda x: tf.image.ssim(x, x, 1.0),
    ],
)
def test_an_image_found_too_small_at_run_time(function):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.function(function, [tf.TensorSpec([None, None, 3])])(IMAGE)


def test_version_1_leaves_an_image_of_the_right_size_alone():
    assert tf.compat.v1.image.resize_images(tf.zeros([5, 7, 3], tf.uint8), [5, 7]).dtype == tf.uint8


def test_suppression_takes_numpys_default_floats():
    boxes, scores = np.array([[0, 0, 1, 1], [0, 0, 1, 0.9]]), np.array([0.2, 0.7])
    assert tf.image.non_max_suppression(boxes, scores, 2).numpy().tolist() == [1]
