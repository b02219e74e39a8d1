"""What `tf.nn` adds to the ops: argument forms, other axes and ranks, and compositions."""

import math

import numpy as np
import pytest

import plait as tf
import plait.compat.v1 as v1


def draw(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def assert_close(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def log_softmax(x, axis):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


@pytest.fixture(params=["eager", "unknown rank"])
def call(request):
    def run(function, *arrays):
        if request.param == "eager":
            return function(*map(tf.constant, arrays))
        signature = [tf.TensorSpec(None, array.dtype) for array in arrays]
        return tf.function(function, input_signature=signature, autograph=False)(*arrays)

    return run


@pytest.mark.parametrize("axis", [0, -2, 2])
def test_softmax_along_an_axis(call, axis):
    x = draw(2, 3, 4)
    assert_close(call(lambda x: tf.nn.softmax(x, axis), x), np.exp(log_softmax(x, axis)))


@pytest.mark.parametrize("axis", [0, -1])
def test_cross_entropy_of_any_rank(call, axis):
    logits, labels = draw(2, 3, 4), np.full((2, 3, 4), 0.25, np.float32)
    loss = call(lambda y, x: tf.nn.softmax_cross_entropy_with_logits(y, x, axis), labels, logits)
    assert_close(loss, -(labels * log_softmax(logits, axis)).sum(axis))


def test_sparse_cross_entropy_of_any_rank(call):
    logits, labels = draw(2, 3, 4), np.array([[0, 3, 1], [2, 2, 0]])
    expected = -np.take_along_axis(log_softmax(logits, -1), labels[..., None], -1)[..., 0]
    assert_close(call(tf.nn.sparse_softmax_cross_entropy_with_logits, labels, logits), expected)
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        call(tf.nn.sparse_softmax_cross_entropy_with_logits, labels.T, logits)


def test_sigmoid_cross_entropy_at_zero_and_in_the_tails():
    logits, labels = tf.constant([0.0, 200.0, -200.0, 20.0]), [1.0, 0.0, 0.0, 1.0]
    with tf.GradientTape() as tape:
        tape.watch(logits)
        loss = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)
    np.testing.assert_allclose(loss, [math.log(2), 200, 0, math.exp(-20)], rtol=1e-5)
    assert_close(tape.gradient(loss, logits), [-0.5, 1, 0, 0])
    weighted = tf.nn.weighted_cross_entropy_with_logits(labels, logits, 3.0)
    assert_close(weighted, [3 * math.log(2), 200, 0, 0])


def test_smooth_activations():
    x = draw(9)
    exact = np.array([v * (1 + math.erf(v / math.sqrt(2))) / 2 for v in x])
    assert_close(tf.nn.gelu(x), exact)
    np.testing.assert_allclose(tf.nn.gelu(x, approximate=True), exact, atol=1e-3)
    assert_close(tf.nn.silu(x, 2.0), x / (1 + np.exp(-2 * x)))


def test_forms_of_strides_and_formats_agree():
    x, w = draw(2, 7, 8, 3), draw(3, 2, 3, 4)
    expected = tf.raw_ops.Conv2D(input=x, filter=w, strides=[1, 2, 2, 1], padding="SAME").numpy()
    for strides in (2, [2], [2, 2], [1, 2, 2, 1]):
        assert_close(tf.nn.conv2d(x, w, strides, "SAME"), expected)
    assert_close(tf.nn.conv2d(x, w, 2, [[0, 0], [1, 1], [0, 0], [0, 0]]), expected)
    assert_close(tf.nn.conv2d(x[None], w, 2, "SAME"), expected[None])
    assert_close(v1.nn.conv2d(x, filter=w, strides=2, padding="SAME"), expected)
    first = tf.nn.conv2d(x.transpose(0, 3, 1, 2), w, 2, "SAME", "NCHW")
    assert_close(first, expected.transpose(0, 3, 1, 2))
    for strides, padding in [([1, 1, 1], "SAME"), (1, "same")]:
        with pytest.raises(ValueError):
            tf.nn.conv2d(x, w, strides, padding)


def test_windows_over_sequences(call):
    x, w = draw(2, 8, 3), draw(3, 3, 4)
    windows = np.lib.stride_tricks.sliding_window_view(x, 3, 1)[:, ::2]
    expected = np.einsum("nwck,kco->nwo", windows, w)
    assert_close(call(lambda x, w: tf.nn.conv1d(x, w, 2, "VALID"), x, w), expected)
    assert_close(call(lambda x: tf.nn.max_pool1d(x, 3, 2, "VALID"), x), windows.max(-1))
    first = tf.nn.avg_pool(x.transpose(0, 2, 1), 3, 2, "VALID", "NCW")
    assert_close(first, windows.mean(-1).transpose(0, 2, 1))


def test_transposed_convolution_is_the_adjoint():
    x, w, y = draw(2, 7, 8, 3), draw(3, 2, 3, 4), draw(2, 4, 4, 4)
    forward = np.sum(tf.nn.conv2d(x, w, 2, "SAME").numpy() * y)
    assert_close(np.sum(tf.nn.conv2d_transpose(y, w, x.shape, 2).numpy() * x), forward)


def test_separable_convolution_is_one_with_a_product_filter():
    x, depthwise, pointwise = draw(1, 5, 6, 2), draw(3, 3, 2, 2), draw(1, 1, 4, 5)
    whole = np.einsum("hwcm,cmo->hwco", depthwise, pointwise.reshape(2, 2, 5))
    result = tf.nn.separable_conv2d(x, depthwise, pointwise, [1, 1, 1, 1], "SAME")
    assert_close(result, tf.nn.conv2d(x, whole, 1, "SAME"))


def test_moments_and_batch_normalization_match_the_fused_op():
    x, scale, offset = draw(2, 3, 4, 5), draw(5), draw(5) + 1
    mean, variance = tf.nn.moments(x, [0, 1, 2])
    assert_close(variance, x.var((0, 1, 2)))
    fused, _, _ = v1.nn.fused_batch_norm(x, scale, offset)
    assert_close(tf.nn.batch_normalization(x, mean, variance, offset, scale, 0.001), fused)


def test_dropout_scales_what_it_keeps():
    rows = tf.nn.dropout(tf.ones([400, 3]), 0.75, [None, 1], seed=1).numpy()
    assert set(map(tuple, rows)) == {(0, 0, 0), (4, 4, 4)}
    assert rows.mean() == pytest.approx(1, abs=0.25)
    assert set(v1.nn.dropout(tf.ones([99]), tf.constant(0.5), seed=1).numpy()) == {0, 2}
    with pytest.raises(ValueError):
        tf.nn.dropout([1.0], 1.0)


def test_embedding_lookup_limits_norms():
    table = tf.Variable([[3.0, 4.0], [0.1, 0.0]])
    assert_close(tf.nn.embedding_lookup(table, [[1, 0]], 1.0), [[[0.1, 0], [0.6, 0.8]]])
