"""The rules of tapes and of `tf.gradients`."""

import numpy as np
import pytest

import plait as tf
from plait._src.core.dtypes import FLOATS
from plait._src.core.registry import Op
from plait._src.ops.rules import like_input
from plait.compat import v1


def test_only_what_is_watched_has_a_gradient():
    x, late, frozen = tf.constant(2.0), tf.constant(3.0), tf.Variable(4.0, trainable=False)
    with tf.GradientTape() as tape:
        early = late * late
        tape.watch([x, late])
        y = x * early * frozen
    gradients = tape.gradient(y, {"x": x, "late": late, "frozen": frozen})
    assert (float(gradients["x"]), gradients["late"], gradients["frozen"]) == (36, None, None)
    with pytest.raises(RuntimeError):
        tape.gradient(y, x)


def test_watching_variables_by_hand():
    a, b = tf.Variable(2.0), tf.Variable([3.0, 4.0])
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(a)
        y = a * b
    assert [v is a for v in tape.watched_variables()] == [True]
    gradients = tape.gradient(y, [a, b], tf.constant([1.0, 10.0]), "zero")
    assert [g.numpy().tolist() for g in gradients] == [43, [0, 0]]


def test_stop_recording_and_reset():
    x = tf.Variable(3.0)
    with tf.GradientTape(persistent=True) as tape:
        forgotten = x * x
        tape.reset()
        with tape.stop_recording():
            hidden = x * x
        y = forgotten + hidden + 5 * x
    assert [float(tape.gradient(y, x)) for _ in range(2)] == [5, 5]


def test_sums_of_sparse_gradients_stay_sparse():
    table = tf.Variable(tf.ones([5, 2]))
    with tf.GradientTape(persistent=True) as tape:
        sparse = tf.gather(table, [1, 3]) + tf.gather(table, tf.constant([1, 0], tf.int64))
        mixed = tf.reduce_sum(sparse) + tf.reduce_sum(table)
    assert isinstance(tape.gradient(sparse, table), tf.IndexedSlices)
    assert tape.gradient(mixed, table).numpy()[:, 0].tolist() == [2, 3, 1, 2, 1]


def test_a_long_chain_does_not_recurse():
    x = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = x
        for _ in range(5000):
            y = y + x
    assert float(tape.gradient(y, x)) == 5001


def test_jacobian():
    x = tf.Variable([1.0, 2.0, 3.0])
    with tf.GradientTape() as tape:
        y = x[:2] * x[2]
    assert tape.jacobian(y, x).numpy().tolist() == [[3, 0, 1], [0, 3, 2]]


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function])
def test_a_missing_gradient_matters_only_on_the_path(wrap):
    def Opaque(x: "T") -> "T":  # noqa: F821
        return x

    opaque = Op(Opaque, shape=like_input, T=FLOATS)
    a, b = tf.Variable(2.0), tf.Variable(3.0)
    with tf.GradientTape(persistent=True) as tape:
        y = a * wrap(lambda: opaque(b * 1.0))()
    assert float(tape.gradient(y, a)) == 3
    with pytest.raises(LookupError, match="Opaque"):
        tape.gradient(y, b)


def test_a_recorded_call_saves_the_values_that_it_read():
    scale, x = tf.Variable(2.0), tf.Variable(5.0)
    with tf.GradientTape() as tape:
        y, count = tf.function(lambda x: (x * scale, tf.size(x)))(x * 1.0)
    scale.assign(100.0)
    assert [float(g) for g in tape.gradient(y, [x, scale])] == [2, 5]
    assert int(count) == 1


def test_gradients_options(v1_mode):
    a, unused = v1.Variable([1.0, 2.0]), tf.constant([1.0])
    b = 2 * a
    fetches = [
        v1.gradients(a + b, [a, b]),
        v1.gradients(a + b, [a, b], stop_gradients=[b]),
        v1.gradients([b, b], a, grad_ys=[[1.0, 10.0], None]),
        v1.gradients(b, unused, unconnected_gradients="zero"),
    ]
    assert v1.gradients(b, unused) == [None]
    with v1.Session() as session:
        session.run(a.initializer)
        found = [np.array(values).tolist() for values in session.run(fetches)]
    assert found == [[[3, 3], [1, 1]], [[1, 1], [1, 1]], [[4, 22]], [[0]]]


def test_gradients_in_a_function_reach_what_it_captures():
    scale = tf.Variable(3.0)

    def slopes(x):
        square = x * x
        return tf.cond(x > 0, lambda: tf.gradients(square * scale, [x, scale]), lambda: [x, x])

    assert [float(g) for g in tf.function(slopes)(tf.constant(2.0))] == [12, 4]
    with pytest.raises(RuntimeError):
        tf.gradients(scale * 2, scale)
