"""Gradients at points where finite differences say nothing."""

import numpy as np
import pytest

import plait as tf


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function], ids=["eager", "traced"])
def test_a_product_gives_each_factor_the_others_whatever_it_is(wrap):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.reduce_prod(x, 1)
        return tape.gradient(y, x)

    inf, nan = np.inf, np.nan
    x = tf.constant([[-inf, 2, -3], [nan, 2, 3], [inf, 0, 3]])
    np.testing.assert_equal(
        wrap(gradient)(x).numpy(), [[-6, inf, -inf], [6, nan, nan], [0, inf, nan]]
    )


def test_counts_by_row_refuse_a_gradient():
    weights = tf.ones([1, 2])
    with tf.GradientTape() as tape:
        tape.watch(weights)
        bins = tf.math.bincount([[0, 1]], weights, axis=-1)
    with pytest.raises(LookupError):
        tape.gradient(bins, weights)


def test_one_value_for_every_index_gets_the_sum_though_its_rank_is_unknown():
    @tf.function(input_signature=[tf.TensorSpec(None)])
    def gradient(value):
        with tf.GradientTape() as tape:
            tape.watch(value)
            dense = tf.compat.v1.sparse_to_dense([0, 2], [3], value, 0.0) * [1.0, 2.0, 4.0]
        return tape.gradient(dense, value)

    assert gradient(1.0).numpy().tolist() == 5
    assert gradient([1.0, 1.0]).numpy().tolist() == [1, 4]
