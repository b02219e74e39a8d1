"""Compiled resizing against its NumPy kernels, which the records hold to TensorFlow's answers."""

import numpy as np
import pytest

import plait as tf
from plait._src.core.registry import OPS
from plait._src.runtime import compiled_plan

DRAWS = np.random.default_rng(0)
SIDES = [((1, 1), (3, 4)), ((5, 7), (10, 14)), ((23, 9), (4, 31)), ((6, 6), (1, 6))]
FLAGS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


@pytest.fixture
def callbacks(monkeypatch):
    found, make = set(), compiled_plan.CompiledPlan.__init__

    def noting(plan, *arguments):
        make(plan, *arguments)
        found.update(plan.callbacks)

    monkeypatch.setattr(compiled_plan.CompiledPlan, "__init__", noting)
    return found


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
