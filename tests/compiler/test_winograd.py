"""Convolutions that go patch by patch. Small whole numbers make every sum exact."""

import os
import subprocess
import sys

import numpy as np
import pytest

import plait as tf
from plait._src.runtime import product_launches

DRAWS = np.random.default_rng(0)


def whole_numbers(*shape, dtype=np.float32):
    return DRAWS.integers(-3, 4, shape).astype(dtype)


@pytest.fixture
def patchings(monkeypatch):
    found, choose = [], product_launches.patching_for

    def noting(step, target):
        found.append(choose(step, target))
        return found[-1]

    monkeypatch.setattr(product_launches, "patching_for", noting)
    return found


def windows_of(x, margin=1):
    padded = np.pad(x, [(0, 0), (margin, margin), (margin, margin), (0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))


def convolved(x, w, margin=1):
    return np.tensordot(windows_of(x, margin), w, ((4, 5, 3), (0, 1, 2)))


def filter_gradient(x, dy):
    return np.tensordot(windows_of(x), dy, ((0, 1, 2), (0, 1, 2))).transpose(1, 2, 0, 3)


def with_gradients(x, w, dy):
    with tf.GradientTape() as tape:
        tape.watch([x, w])
        y = tf.nn.conv2d(x, w, 1, "SAME")
    return y, *tape.gradient(y, [x, w], dy)


def traced(function, channels, columns, dtype=np.float32):
    shapes = ["n", "h", "w", channels], [3, 3, channels, columns], ["n", "h", "w", columns]
    return tf.function(function, [tf.TensorSpec(shape, dtype) for shape in shapes])


@pytest.mark.parametrize(
    ("channels", "columns", "dtype"),
    [
        (32, 64, np.float32),
        (160, 288, np.float32),
        (48, 96, np.float32),
        (80, 224, np.float32),
        (32, 32, np.float64),
    ],
)
def test_one_plan_serves_every_size(patchings, channels, columns, dtype):
    run, w = (
        traced(with_gradients, channels, columns, dtype),
        whole_numbers(3, 3, channels, columns),
    )
    for size in [(1, 1, 1), (17, 1, 1), (2, 7, 9), (9, 2, 5), (1, 3, 230), (5, 30, 21), (0, 4, 4)]:
        x, dy = whole_numbers(*size, channels), whole_numbers(*size, columns)
        y, dx, dw = run(x.astype(dtype), w.astype(dtype), dy.astype(dtype))
        np.testing.assert_array_equal(y, convolved(x, w))
        np.testing.assert_array_equal(dx, convolved(dy, w[::-1, ::-1].swapaxes(2, 3)))
        np.testing.assert_array_equal(dw, filter_gradient(x, dy))
    assert sorted(each.is_gradient for each in patchings) == [False, False, True]


@pytest.mark.parametrize("keeps_sums", [False, True])
def test_epilogues(patchings, keeps_sums):
    bias = whole_numbers(64)

    def finished(x, w, dy):
        y, _, dw = with_gradients(x, w, dy)
        results = [tf.pad(tf.nn.relu(y + bias) + dy, [[0, 0], [1, 0], [0, 2], [0, 0]]), w - 2 * dw]
        return [*results, y, dw] if keeps_sums else results

    x, w, dy = (
        whole_numbers(3, 9, 131, 32),
        whole_numbers(3, 3, 32, 64),
        whole_numbers(3, 9, 131, 64),
    )
    y, dw = convolved(x, w), filter_gradient(x, dy)
    padded = np.pad(np.maximum(y + bias, 0) + dy, [[0, 0], [1, 0], [0, 2], [0, 0]])
    found = traced(finished, 32, 64)(x, w, dy)
    for each, expected in zip(found, [padded, w - 2 * dw, y, dw], strict=False):
        np.testing.assert_array_equal(each, expected)
    assert len(patchings) == 2 and all(patchings)


@pytest.mark.parametrize(("side", "is_spread_ahead"), [(9, True), (40, False)])
def test_a_constant_filter_on_part_of_an_image(patchings, side, is_spread_ahead):
    w = whole_numbers(3, 3, 288, 192)
    run = tf.function(
        lambda x: tf.nn.conv2d(x[:, ::-1, :, 5:293], w, 1, "VALID"),
        [tf.TensorSpec([None, side, side, 300])],
    )
    x = whole_numbers(2, side, side, 300)
    np.testing.assert_array_equal(run(x), convolved(x[:, ::-1, :, 5:293], w, margin=0))
    assert [each.has_few_patches for each in patchings] == [is_spread_ahead]


@pytest.mark.parametrize("strange", [np.inf, -np.inf, np.nan, 3e38])
@pytest.mark.parametrize("operand", range(3))
def test_numbers_that_are_not_finite_spread_as_in_a_plain_sum(strange, operand):
    x, w, dy = operands = [
        DRAWS.choice(np.float32([-0.5, 0.25]), shape)
        for shape in [(2, 7, 6, 32), (3, 3, 32, 32), (2, 7, 6, 32)]
    ]
    # Two neighbours, whose sum is out of range even if neither result is.
    operands[operand][1, 1:3, 2, 4] = strange
    y, _, dw = traced(with_gradients, 32, 32)(x, w, dy)
    with np.errstate(all="ignore"):
        for found, expected in (y, convolved(x, w)), (dw, filter_gradient(x, dy)):
            scale = np.abs(expected[np.isfinite(expected)]).max()
            np.testing.assert_allclose(found, expected, atol=1e-6 * scale)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_masked_filter_sees_nothing_of_later_pixels(patchings, dtype):
    mask = (np.arange(9) < 4).reshape(3, 3, 1, 1)
    w = tf.Variable((DRAWS.normal(size=(3, 3, 64, 64)) * mask).astype(dtype))
    run = tf.function(lambda x: tf.nn.conv2d(x, w, 1, "SAME"))
    x = DRAWS.normal(size=(1, 16, 16, 64)).astype(dtype)
    before = run(tf.constant(x)).numpy().reshape(256, 64)
    np.testing.assert_allclose(before, convolved(x, w.numpy()).reshape(256, 64), atol=1e-3)
    for pixel in range(130, 140):
        changed = x.copy()
        changed[0, pixel // 16, pixel % 16] += 100
        after = run(tf.constant(changed)).numpy().reshape(256, 64)
        assert (after != before).any(1).argmax() == pixel + 1
    assert patchings[0]


def test_zeros_and_ties_stay_exact(patchings):
    x, w = np.zeros((1, 16, 16, 32), np.float32), DRAWS.normal(size=(3, 3, 32, 32))
    x[:, :, 7:] = DRAWS.normal(size=32)
    y = tf.function(lambda x: tf.nn.conv2d(x, w, 1, "VALID"))(tf.constant(x)).numpy()
    assert patchings[0] and not y[:, :, :5].any()
    assert (y[:, :, 7:] == y[0, 0, 7]).all() and y[0, 0, 7].all()


@pytest.mark.parametrize(
    ("image", "filter", "options"),
    [
        ((2, 16, 16, 3), (3, 3, 3, 64), {}),
        ((2, 16, 16, 33), (3, 3, 33, 64), {}),
        ((2, 16, 16, 32), (3, 3, 32, 35), {}),
        ((1, 4, 4, 32), (3, 3, 32, 32), {}),
        ((2, 16, 16, 32), (3, 3, 32, 32), {"strides": 2}),
        ((2, 16, 16, 32), (3, 3, 32, 32), {"dilations": 2}),
    ],
)
def test_other_convolutions_are_summed_directly(patchings, image, filter, options):
    x, w = tf.constant(whole_numbers(*image)), whole_numbers(*filter)
    tf.function(lambda x: tf.nn.conv2d(x, w, **{"strides": 1, **options}, padding="SAME"))(x)
    assert patchings == [None]


def test_threads_do_not_change_the_bits():
    program = """
import hashlib, numpy as np
from tests.compiler.test_winograd import traced, with_gradients
draws, digest = np.random.default_rng(0), hashlib.sha256()
run = traced(with_gradients, 160, 288)
for size in (1, 9, 9), (4, 31, 30):
    shapes = (*size, 160), (3, 3, 160, 288), (*size, 288)
    x, w, dy = (draws.normal(size=shape).astype("f") for shape in shapes)
    x[0, 3, 3, 3] = w[1, 1, 1, 200] = np.inf
    for result in run(x, w, dy):
        digest.update(result.numpy().tobytes())
print(digest.hexdigest())
"""
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", program], env={**os.environ, "PLAIT_THREADS": threads}
        )
        for threads in "135"
    }
    assert len(digests) == 1
