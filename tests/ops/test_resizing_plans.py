"""Compiled resizing against its NumPy kernels, which the records hold to TensorFlow's answers."""

import numpy as np
import pytest

import plait as tf
from plait._src.core.registry import OPS
from plait._src.ops.resampling import FILTERS

DRAWS = np.random.default_rng(0)
SIDES = [((1, 1), (3, 4)), ((5, 7), (10, 14)), ((23, 9), (4, 31)), ((6, 6), (1, 6))]
FLAGS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def images(sides):
    values = DRAWS.normal(size=(2, *sides, 3)).astype(np.float32)
    values[0, 0, 0, 0], values[1, -1, -1, 1] = np.nan, np.inf
    return values


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("method", ["NearestNeighbor", "Bilinear", "Bicubic"])
def test_one_plan_serves_every_size(callbacks, method, flags):
    forward, backward = OPS[f"Resize{method}"], OPS[f"Resize{method}Grad"]

    def both(x, dy):
        original = tf.shape(x)[1:3] if method == "NearestNeighbor" else x
        return forward(x, tf.shape(dy)[1:3], **flags), backward(dy, original, **flags)

    run = tf.function(both, [tf.TensorSpec([None, None, None, 3])] * 2)
    for before, after in SIDES:
        x, dy = tf.constant(images(before)), tf.constant(images(after))
        for found, expected in zip(run(x, dy), both(x, dy), strict=True):
            np.testing.assert_allclose(found, expected, 1e-5, 1e-5)
    assert callbacks == {"ResizeTaps"}


@pytest.mark.parametrize("method", ["nearest", "bilinear", "bicubic", "area"])
def test_known_sides_need_no_callback(callbacks, method):
    x = tf.constant(DRAWS.integers(0, 256, (2, 9, 30, 3), np.uint8))
    spec = tf.TensorSpec([None, 9, 30, 3], tf.uint8)
    run = tf.function(lambda x: tf.image.resize(x, [20, 11], method), [spec])
    np.testing.assert_allclose(run(x), tf.image.resize(x, [20, 11], method), 1e-5, 1e-4)
    assert not callbacks


def test_large_eager_images_give_the_kernel_s_values():
    x, size = images((300, 200)), np.int32([171, 333])
    with np.errstate(invalid="ignore"):
        expected = OPS["ResizeBilinear"].kernel(x, size)
    np.testing.assert_array_equal(tf.raw_ops.ResizeBilinear(images=x, size=size), expected)


def filtered_both_ways(x, dy, scale, shift, **options):
    forward = OPS["ScaleAndTranslate"](x, tf.shape(dy)[1:3], scale, shift, **options)
    return forward, OPS["ScaleAndTranslateGrad"](dy, x, scale, shift, **options)


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("kind", FILTERS)
def test_one_filtering_plan_serves_every_transform(callbacks, kind, antialias):
    def both(*tensors):
        return filtered_both_ways(*tensors, kernel_type=kind, antialias=antialias)

    run = tf.function(both, [tf.TensorSpec([None, None, None, 3])] * 2 + [tf.TensorSpec([2])] * 2)
    for before, after in SIDES:
        for shift in ([0, 0], [2.5, -7]):
            arrays = images(before), images(after), np.divide(after, before), shift
            tensors = [tf.constant(np.float32(array)) for array in arrays]
            for found, expected in zip(run(*tensors), both(*tensors), strict=True):
                np.testing.assert_allclose(found, expected, 1e-5, 1e-5)
    assert callbacks == {"FilterTaps"}


def test_a_known_filter_needs_no_callback(callbacks):
    x = tf.constant(DRAWS.integers(0, 256, (2, 9, 30, 3), np.uint8))
    spec = tf.TensorSpec([None, 9, 30, 3], tf.uint8)
    run = tf.function(lambda x: tf.image.resize(x, [20, 11], antialias=True), [spec])
    np.testing.assert_allclose(run(x), run.python_function(x), 1e-5, 1e-4)
    assert not callbacks


@pytest.mark.parametrize("batch", [0, 2])
@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("wrong", [0.0, np.nan])
def test_a_scale_must_be_positive(batch, which, wrong):
    x, scale = tf.ones([batch, 4, 5, 3]), [1.0, wrong]
    run = tf.function(lambda x, scale: filtered_both_ways(x, x, scale, [0.0, 0.0])[which])
    for given in (scale, tf.constant(scale)):
        with pytest.raises(tf.errors.InvalidArgumentError, match="positive"):
            run(x, given)
