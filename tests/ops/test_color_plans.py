"""Compiled colour ops against their NumPy kernels, which the records hold to TensorFlow's."""

import itertools

import numpy as np
import pytest

import plait as tf
from plait._src.core.registry import OPS

LEVELS = [0, 0.25, 1, -0.5, 200, np.nan, np.inf, -np.inf]
AMOUNTS = [0, 0.1, -0.7, 1, 3.5, np.nan, np.inf]


def pixels(dtype="float32"):
    """Every tie and every mix of awkward levels, and some ordinary colours."""
    awkward = list(itertools.product(LEVELS, repeat=3))
    ordinary = np.random.default_rng(0).random((190, 3))
    return np.concatenate([awkward, ordinary]).astype(dtype).reshape(26, 3, 9, 3)


def kernel(name, *arrays):
    with np.errstate(all="ignore"):
        return OPS[name].kernel(*arrays)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["RGBToHSV", "HSVToRGB"])
def test_conversions_are_exact(callbacks, name, dtype):
    run = tf.function(lambda x: OPS[name](x))
    for x in (pixels(dtype), pixels(dtype)[-1, 0, 0]):
        np.testing.assert_array_equal(run(tf.constant(x)), kernel(name, x))
    assert not callbacks


@pytest.mark.parametrize("name", ["AdjustHue", "AdjustSaturation", "AdjustContrastv2"])
def test_adjustments_are_exact(callbacks, name):
    specs = [tf.TensorSpec([None] * 4), tf.TensorSpec([])]
    run = tf.function(lambda x, amount: OPS[name](x, amount), specs)
    for x, amount in itertools.product([pixels(), pixels()[:, :0]], np.float32(AMOUNTS)):
        np.testing.assert_array_equal(run(x, amount), kernel(name, x, amount))
    assert not callbacks


def test_large_eager_images_give_the_kernel_s_values():
    x = np.tile(pixels(), (1, 8, 4, 1))
    found = tf.raw_ops.AdjustHue(images=x, delta=0.3)
    np.testing.assert_array_equal(found, kernel("AdjustHue", x, np.float32(0.3)))
