"""The quick ways to draw, against the kernels or against the plain algorithm."""

import itertools

import numpy as np
import pytest

import plait as tf
from plait._src.ops import philox


def ranges(dtype):
    least, most = dtype.min, dtype.max
    return [(0, 10), (7, 8), (least, most), (least, least + 3), (1, most), (most - 5, most)]


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64])
def test_compiled_integers_follow_the_eager_stream(callbacks, dtype):
    def draw(count, low, high):
        return tf.raw_ops.RandomUniformInt(shape=[count], minval=low, maxval=high, seed=3, seed2=4)

    def outcomes(function):
        tf.random.set_seed(None)
        for count, bounds in itertools.product([0, 67], [(5, 5), (5, 2), *ranges(dtype)]):
            try:
                yield function(count, *tf.constant(bounds, dtype)).numpy().tolist()
            except tf.errors.InvalidArgumentError:
                yield None

    run = tf.function(draw, [tf.TensorSpec([], each) for each in (tf.int32, dtype, dtype)])
    assert list(outcomes(run)) == list(outcomes(draw))
    assert "RandomUniformInt" not in callbacks


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64, tf.uint32, tf.uint64])
def test_compiled_stateless_integers_are_the_kernel_s(callbacks, dtype):
    def draw(seed, low, high):
        return tf.random.stateless_uniform([5, 13], seed, low, high, dtype)

    run, seed = tf.function(draw), tf.constant([1, 2])
    for bounds in ranges(dtype):
        low, high = (tf.constant(bound, dtype) for bound in bounds)
        np.testing.assert_array_equal(run(seed, low, high), draw(seed, low, high))
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(seed, high, low)
    assert not callbacks


@pytest.mark.parametrize("count", [257, 1024, 5000])
def test_a_long_shuffle_is_a_series_of_swaps(count):
    stream, order = philox.philox(count, 1), list(range(count))
    for place, word in zip(range(count - 1), philox.words(stream), strict=False):
        other = place + word % (count - place)
        order[place], order[other] = order[other], order[place]
    assert philox.permutation(stream, count).tolist() == order


@pytest.mark.parametrize("dtype", [np.dtype("float32"), np.dtype("float64")])
def test_each_truncated_group_keeps_its_first_accepted_samples(dtype):
    width, expected = 16 // dtype.itemsize, []
    for group in range(300):
        samples = philox.normal(philox.philox(5, 6, group * width * 64), 32, dtype)
        expected += samples[abs(samples) < 2][:width].tolist()
    found = philox.truncated_normal(philox.philox(5, 6), len(expected) - 1, dtype)
    assert found.tolist() == expected[:-1]
