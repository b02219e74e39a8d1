"""Weights that a loop only reads are packed once for the loop, and never go stale."""

import threading

import numpy as np
import pytest

import plait as tf

DRAWS = np.random.RandomState(0)
X, W = DRAWS.randn(9, 70), DRAWS.randn(70, 70) / 9


def powers(x, matrices):
    for matrix in matrices:
        x = x @ matrix
    return x


def repeat(count, step, x):
    return tf.while_loop(lambda i, _: i < count, lambda i, x: [i + 1, step(x)], [0, x])[1]


@pytest.mark.parametrize("transposed", [False, True])
def test_each_call_packs_its_own_argument(transposed):
    run = tf.function(lambda n, x, w: repeat(n, lambda y: tf.matmul(y, w, False, transposed), x))
    for count, w in ((3, W), (0, W), (2, W + 0.1)):
        wanted = powers(X, [w.T if transposed else w] * count)
        np.testing.assert_allclose(run(tf.constant(count), X, w), wanted, atol=1e-10)


def test_a_variable_that_an_outer_loop_assigns_is_packed_again():
    w = tf.Variable(W)

    def inner(x):
        x = repeat(tf.constant(2), lambda y: y @ w, x)
        w.assign(w * 0.5)
        return x @ w

    got = tf.function(lambda x: repeat(tf.constant(2), inner, x))(X)
    np.testing.assert_allclose(got, powers(X, [W, W, W / 2, W / 2, W / 2, W / 4]), atol=1e-10)


def test_weights_made_in_an_outer_loop_are_packed_again():
    def inner(x):
        w = x[:1, :1] * W
        return repeat(tf.constant(2), lambda y: y @ w, x)

    wanted = X
    for _ in range(2):
        wanted = powers(wanted, [wanted[0, 0] * W] * 2)
    got = tf.function(lambda x: repeat(tf.constant(2), inner, x))(X)
    np.testing.assert_allclose(got, wanted, rtol=1e-8)


def test_the_turn_after_a_pause_computes_its_invariants_from_the_new_value():
    scale = tf.Variable(1.0)

    @tf.function
    def count_mixed_turns(x):
        mixed = 0
        while True:
            value = scale.read_value()
            # The doubled value is the same on every turn, and the sum is not.
            mixed += tf.cast(value * 2 != (x + value) + value, tf.int32)
            x *= 0
            if value > 4:
                break
        return mixed

    def assign():
        while not finished.wait(0.05):
            scale.assign_add(1)

    scale.assign(5)
    count_mixed_turns(tf.constant(0.0))
    scale.assign(1)
    finished = threading.Event()
    thread = threading.Thread(target=assign)
    thread.start()
    try:
        assert int(count_mixed_turns(tf.constant(0.0))) == 0
    finally:
        finished.set()
        thread.join()
