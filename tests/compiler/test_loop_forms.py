"""Each form of a nest's loops is chosen where it should be, and is right at its edges."""

import numpy as np
import pytest

import plait as tf
from plait._src.compiler import kernels, loop_code
from plait._src.compiler.target import host

rng = np.random.default_rng(0)


@pytest.fixture
def structures(monkeypatch):
    """Those of the loop kernels that plans ask for."""
    seen, real = [], kernels.loop_kernel
    monkeypatch.setattr(kernels, "loop_kernel", lambda *key: seen.append(key[0]) or real(*key))
    return seen


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_transposed_inputs_are_staged(dtype, structures):
    specs = [tf.TensorSpec([None] * 3, dtype)] * 2
    add = tf.function(lambda x, y: tf.transpose(x, [2, 1, 0]) + y, specs)
    total = tf.function(lambda x, _: tf.reduce_sum(tf.transpose(x, [0, 2, 1]) * 2, 2), specs)
    for shape in [(1, 1, 1), (9, 2, 3), (300, 3, 70), (5, 0, 7), (33, 600, 5), (0, 2, 9)]:
        x, y = (rng.integers(-99, 99, each).astype(dtype) for each in (shape, shape[::-1]))
        np.testing.assert_array_equal(add(x, y), x.T + y)
        np.testing.assert_array_equal(total(x, y), 2 * x.sum(1))
    x, y = np.arange(10, dtype=dtype).reshape(5, 2, 1), np.ones((6, 2, 5), dtype)
    np.testing.assert_array_equal(add(x, y), x.T + y)
    assert {len(each.staged) for each in structures} == {1}


def test_a_staged_row_is_passed_over_again(structures):
    x = rng.normal(size=(45, 67))
    result = tf.function(lambda a: tf.nn.softmax(tf.transpose(a)))(x)
    np.testing.assert_allclose(result, softmax(x.T), 1e-12)
    assert structures[0].staged


def test_totals_that_go_round_a_loop_fill_a_power_of_two_of_lanes(structures):
    x = rng.integers(-9, 9, (4000, 20)).astype(np.float32)
    np.testing.assert_array_equal(tf.function(lambda a: tf.reduce_sum(a, 0))(x), x.sum(0))
    assert loop_code.lanes_for(structures[0], host()) == 32


@pytest.mark.parametrize("width", [2, 3, 7, 10, 16, 19, 27])
def test_short_rows_are_single_vectors(width, structures):
    @tf.function(input_signature=[tf.TensorSpec([None, width])])
    def everything(x):
        shifted = x + np.arange(width, dtype=np.float32)
        return tf.nn.softmax(shifted), tf.argmin(x, 1), tf.reduce_sum(x, 0), x > x[:, :1]

    for rows in (0, 1, 7, 8, 9001):
        x = rng.normal(size=(rows, width)).astype(np.float32)
        shares, places, sums, flags = everything(x)
        np.testing.assert_allclose(shares, softmax(x + np.arange(width)), 1e-5)
        np.testing.assert_array_equal(places, x.argmin(1))
        np.testing.assert_allclose(sums, x.sum(0, float), 0, 1e-3)
        np.testing.assert_array_equal(flags, x > x[:, :1])
    assert {each.width for each in structures} == {width}


def test_unused_lanes_of_short_rows_do_not_fail():
    x = rng.integers(1, 9, (301, 4))
    divide = tf.function(lambda a, b: a[:, :3] // b[:, :3])
    np.testing.assert_array_equal(divide(x * 5, x * [1, 1, 1, 0]), np.full((301, 3), 5))
    with pytest.raises(tf.errors.InvalidArgumentError):
        divide(x, x * [1, 1, 0, 1])


@pytest.mark.parametrize(("channels", "taps", "stride"), [(3, 3, 1), (48, 5, 2), (37, 3, 2)])
def test_neighbouring_windows_share_their_filter(channels, taps, stride, structures):
    def both_ways(x, filter):
        with tf.GradientTape() as tape:
            tape.watch([x, filter])
            y = tf.nn.depthwise_conv2d(x, filter, [1, stride, stride, 1], "SAME")
        return y, *tape.gradient(y, [x, filter], y)

    shapes = (2, 9, 13, channels), (taps, taps, channels, 1)
    inputs = [tf.constant(rng.normal(size=shape)) for shape in shapes]
    for got, want in zip(tf.function(both_ways)(*inputs), both_ways(*inputs), strict=True):
        np.testing.assert_allclose(got, want, 0, 1e-10)
    assert sum(each.serial > 0 and each.together > 1 for each in structures) >= 2


@pytest.mark.parametrize("width", [48, 100, 291])
def test_many_rows_of_a_known_width_end_without_a_mask(width, structures):
    @tf.function(input_signature=[tf.TensorSpec([None, width], tf.float64)])
    def both(x):
        return tf.nn.softmax(x), tf.reduce_max(x, 0)

    x = rng.normal(size=(777, width))
    shares, largest = both(x)
    np.testing.assert_allclose(shares, softmax(x), 1e-12)
    np.testing.assert_array_equal(largest, x.max(0))
    assert structures[0].tail is not None


def test_an_open_number_of_columns_is_summed_in_chunks(structures):
    total = tf.function(lambda x: tf.reduce_sum(x, 0), [tf.TensorSpec([None, None], tf.int32)])
    for shape in [(0, 3), (3, 0), (1, 1), (20_001, 3), (700, 70), (2, 5000)]:
        x = rng.integers(-99, 99, shape, np.int32)
        np.testing.assert_array_equal(total(x), x.sum(0))
    assert structures[0].is_chunked


def test_clamps_keep_nan_and_the_sign_of_zero():
    x = np.tile(np.float32([-0.0, 0, np.nan, -3, 9]), 9)
    rectified, clipped = tf.function(lambda a: (tf.nn.relu(a), tf.clip_by_value(a, -1, 1)))(x)
    assert repr(rectified.numpy()[:5].tolist()) == "[0.0, 0.0, nan, 0.0, 9.0]"
    assert repr(clipped.numpy()[:5].tolist()) == "[-0.0, 0.0, nan, -1.0, 1.0]"
