"""`tf.py_function`."""

import numpy as np
import pytest

import plait as tf

modes = pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "function"])


@modes
def test_it_runs_on_eager_tensors_and_converts_the_results(wrap):
    def describe(x, word):
        assert tf.executing_eagerly()
        return x.numpy().sum().item(), word.numpy().upper(), np.ones(2)

    types = [tf.float32, tf.string, tf.float32]
    total, word, ones = wrap(lambda: tf.py_function(describe, [[1, 2], "ab"], types))()
    assert (total.numpy(), word.numpy(), ones.dtype) == (3.0, b"AB", tf.float32)


@modes
def test_as_a_decorator(wrap):
    @tf.py_function(Tout=tf.float32)
    def minus(x, y):
        return x - y

    assert wrap(lambda: minus(3.0, y=1.0))().numpy() == 2


@modes
@pytest.mark.parametrize("function", [lambda x: x, lambda x: None, lambda x: (1, 2)])
def test_results_must_fit_their_types(wrap, function):
    with pytest.raises(tf.errors.InvalidArgumentError):
        wrap(lambda: tf.py_function(function, [1.5], tf.int32))()


@pytest.mark.parametrize("inner", [lambda f: f, tf.function], ids=["plain", "traced"])
@modes
def test_the_gradient_is_that_of_the_one_call(wrap, inner):
    calls = []

    def scale(x, unused, count):
        calls.append(None)
        return x * x * float(len(calls) + count), count

    @inner
    def model(x, unused):
        return tf.py_function(scale, [x * 2, unused, 1], [tf.float32, tf.int32])[0]

    @wrap
    def gradients(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            y = model(*inputs)
        return tape.gradient(y, inputs)

    found = gradients(tf.constant([1.0, 2.0]), tf.constant(5.0))
    assert [x.numpy().tolist() for x in found] == [[16, 32], 0]
    assert len(calls) == 1


def test_each_trip_of_a_loop_has_its_own_gradient():
    @tf.function
    def gradient(x, count):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = x
            for _ in tf.range(count):
                y = tf.py_function(tf.square, [y], tf.float32)
        return tape.gradient(y, x)

    assert gradient(tf.constant(2.0), tf.constant(3)).numpy() == 8 * 2**7


@modes
def test_a_second_gradient_is_refused(wrap):
    def second(x):
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = tf.py_function(tf.square, [x], tf.float32)
            first = tape.gradient(y, x)
        return outer.gradient(first, x)

    with pytest.raises(LookupError, match="py_function"):
        wrap(second)(tf.constant(2.0))


def test_in_a_session(v1_mode):
    v1, seen = tf.compat.v1, []
    x = v1.placeholder(tf.float32, [None])
    y = v1.py_function(lambda x: tf.reduce_sum(x * x), [x], tf.float32)
    note = v1.py_function(lambda x: seen.append(x.numpy().tolist()), [x], [])
    with v1.Session() as session:
        value, (gradient,), _ = session.run([y, v1.gradients(y, x), note], {x: [1, 2]})
    assert (value, gradient.tolist(), seen) == (5, [2, 4], [[1, 2]])
    assert "py_function" in tf.shapes.explain(y)
