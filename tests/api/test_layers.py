"""Version 1's layers. The names are those that TensorFlow 1.15 gives."""

import numpy as np
import pytest

import plait.compat.v1 as tf


def run(fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def test_dense_names_and_shares_its_variables(v1_mode):
    x, layer = tf.placeholder(tf.float32, [None, 4]), tf.layers.Dense(2)
    outputs = [tf.layers.dense(x, 2), tf.layers.dense(x, 2, tf.nn.relu), layer(x), layer(x)]
    outputs += [tf.layers.dense(x, 2, name="a"), tf.layers.dense(x, 2, name="a", reuse=True)]
    outputs += [tf.layers.dense(x, 2, reuse=True)]
    assert " ".join(y.op.name for y in outputs) == (
        "dense/BiasAdd dense_1/Relu dense_2/BiasAdd dense_2/BiasAdd_1 a/BiasAdd a_1/BiasAdd "
        "dense_3/BiasAdd"
    )
    scopes = ["dense", "dense_1", "dense_2", "a"]
    names = [f"{scope}/{part}" for scope in scopes for part in ("kernel", "bias")]
    assert [variable.op.name for variable in tf.trainable_variables()] == names
    assert layer.variables == [layer.kernel, layer.bias]
    with pytest.raises(ValueError, match="already exists"):
        tf.layers.dense(x, 2, name="a")


@pytest.mark.parametrize("leading", [(3,), (2, 3), (2, 0, 3)])
def test_dense_takes_any_rank_and_open_sizes(v1_mode, leading):
    x = tf.placeholder(tf.float64, [None] * len(leading) + [4])
    layer = tf.layers.Dense(5, "tanh", bias_initializer="ones")
    y, data = layer(x), np.random.default_rng(0).normal(size=(*leading, 4))
    assert y.shape.as_list() == [None] * len(leading) + [5]
    value, kernel = run([y, layer.kernel], {x: data})
    np.testing.assert_allclose(value, np.tanh(data @ kernel + 1))


def test_dense_uses_its_scopes_initializer_and_notes_penalties(v1_mode):
    penalties = {"kernel_regularizer": tf.reduce_sum, "activity_regularizer": tf.reduce_sum}
    with tf.variable_scope("s", initializer=tf.ones_initializer()):
        tf.layers.dense(tf.fill([5, 3], 2.0), 2, trainable=False, **penalties)
    assert run(tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)) == [6, 12]
    assert not tf.trainable_variables()


@pytest.mark.parametrize("shape", [None, [3], [3, None]])
def test_dense_needs_a_width(v1_mode, shape):
    with pytest.raises(ValueError, match="last size is known"):
        tf.layers.dense(tf.placeholder(tf.float32, shape), 2)


def test_a_dense_layer_trains_eagerly():
    layer = tf.layers.Dense(1, use_bias=False, kernel_initializer=tf.zeros_initializer())
    tf.train.GradientDescentOptimizer(1.0).minimize(lambda: layer([[1.0, 2.0]]))
    assert layer.kernel.numpy().tolist() == [[-1], [-2]]


def test_flatten(v1_mode):
    x, data = tf.placeholder(tf.float32, [None, 2, 3]), np.arange(6).reshape(1, 2, 3)
    anything = tf.placeholder(tf.float32)
    flat, moved = tf.layers.flatten(x), tf.layers.flatten(x, data_format="channels_first")
    assert flat.shape.as_list() == [None, 6]
    assert run(moved, {x: data}).tolist() == [[0, 3, 1, 4, 2, 5]]
    assert run(tf.layers.flatten(anything), {anything: data[:0]}).shape == (0, 6)


def test_dropout_drops_only_in_training(v1_mode):
    training = tf.placeholder(tf.bool, [])
    y = tf.layers.dropout(tf.ones([50, 4]), 0.75, [None, 1], seed=1, training=training)
    assert (run(y, {training: False}) == 1).all()
    assert {tuple(row) for row in run(y, {training: True})} == {(0,) * 4, (4,) * 4}


WEIGHTS = [np.full([2, 3], 2.0), np.ones(3)]


@pytest.mark.parametrize("wrap", [lambda call: call, tf.function])
def test_weights_given_to_a_layer_are_set_once(wrap):
    layer = tf.layers.Dense(3, weights=WEIGHTS)
    call = wrap(lambda x: layer(x))
    assert call(tf.ones([1, 2])).numpy().tolist() == [[5] * 3]
    layer.bias.assign_add(tf.ones([3]))
    assert call(tf.ones([2, 2])).numpy().tolist() == [[6] * 3] * 2


def test_in_a_graph_the_default_session_takes_the_weights(v1_mode):
    x = tf.ones([1, 2])
    with tf.Session():
        assert tf.layers.Dense(3, weights=WEIGHTS)(x).eval().tolist() == [[5] * 3]
    with pytest.warns(UserWarning, match="no default session"):
        tf.layers.Dense(3, weights=WEIGHTS)(x)
    with pytest.raises(ValueError, match="has weights of shapes"):
        tf.layers.Dense(3, weights=WEIGHTS[:1])(x)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"autocast": True}, "float64 int32 float64"),
        ({"autocast": True, "dtype": "float32"}, "float32 int32 float32"),
        ({"autocast": False, "dtype": "float32"}, "float64 int32 float16"),
    ],
)
def test_autocast_gives_floats_the_dtype_of_the_layer(v1_mode, options, expected):
    inputs = [tf.ones([1], dtype) for dtype in (tf.float64, tf.int32, tf.float16)]
    assert [y.dtype.name for y in tf.layers.Layer(**options)(inputs)] == expected.split()


def test_a_dynamic_layer_runs_only_eagerly():
    layer = tf.layers.Dense(3, dynamic=True)
    assert layer.dynamic and layer(tf.ones([1, 2])).shape == (1, 3)
    with tf.Graph().as_default():
        assert tf.layers.Dense(3, dynamic=False)(tf.ones([1, 2])).shape == (1, 3)
        with pytest.raises(NotImplementedError, match="only eagerly"):
            tf.layers.Dense(3, dynamic=True)(tf.ones([1, 2]))
