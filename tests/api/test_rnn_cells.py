import numpy as np
import pytest

import plait as tf

v1 = tf.compat.v1
rnn = v1.contrib.rnn
INPUTS = np.linspace(-1, 2, 6, dtype=np.float32).reshape(2, 3)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def names():
    return [variable.op.name for variable in v1.global_variables()]


def run(fetches, feeds=None):
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        return session.run(fetches, feeds)


def step(cell, **options):
    return cell(tf.constant(INPUTS), cell.zero_state(2, tf.float32), **options)


def test_an_lstm_follows_its_formula_eagerly():
    cell = rnn.BasicLSTMCell(4, forget_bias=0.5)
    c, h = np.random.default_rng(0).normal(size=(2, 2, 4)).astype(np.float32)
    output, state = cell(INPUTS, (tf.constant(c), tf.constant(h)))
    kernel, bias = (variable.numpy() for variable in cell.variables)
    i, j, f, o = np.split(np.hstack([INPUTS, h]) @ kernel + bias, 4, 1)
    c = c * sigmoid(f + 0.5) + sigmoid(i) * np.tanh(j)
    np.testing.assert_allclose(state.c, c, atol=1e-6)
    np.testing.assert_allclose(output, np.tanh(c) * sigmoid(o), atol=1e-6)
    assert state.h is output and state.dtype == tf.float32


def test_a_gru_follows_its_formula_in_a_function():
    cell, h = rnn.GRUCell(4), np.full((2, 4), 0.5, np.float32)
    output, _ = tf.function(lambda x, h: cell(x, h))(INPUTS, h)
    gates, gate_bias, candidate, bias = (variable.numpy() for variable in cell.variables)
    assert gate_bias.tolist() == [1] * 8 and not bias.any()
    r, u = np.split(sigmoid(np.hstack([INPUTS, h]) @ gates + 1), 2, 1)
    expected = u * h + (1 - u) * np.tanh(np.hstack([INPUTS, r * h]) @ candidate)
    np.testing.assert_allclose(output, expected, atol=1e-6)


def test_peepholes_clipping_and_projection():
    half = v1.constant_initializer(0.5)
    cell = rnn.LSTMCell(1, True, 0.9, half, num_proj=2, proj_clip=0.3, state_is_tuple=False)
    output, state = cell(tf.constant([[1.0], [-3.0]]), tf.ones([2, 3]))
    z = np.array([[1.5], [-0.5]])
    c = np.clip(sigmoid(z + 1.5) + sigmoid(z + 0.5) * np.tanh(z), -0.9, 0.9)
    h = np.minimum(sigmoid(z + 0.5 * c) * np.tanh(c) * 0.5, 0.3)
    np.testing.assert_allclose(state, np.hstack([c, h, h]), atol=1e-6)
    assert (cell.state_size, cell.output_size, output.shape) == (3, 2, [2, 2])


def test_variables_have_tensorflows_names(v1_mode):
    step(rnn.DropoutWrapper(rnn.BasicLSTMCell(4), 0.5), scope="given")
    step(rnn.BasicRNNCell(4))
    step(rnn.BasicRNNCell(4))
    step(rnn.BasicRNNCell(4, reuse=True))
    stack = rnn.MultiRNNCell([rnn.GRUCell(4), rnn.LSTMCell(2)])
    step(stack)
    step(stack)
    scopes = [
        "given",
        "basic_rnn_cell",
        "basic_rnn_cell_1",
        "multi_rnn_cell/cell_0/gru_cell/gates",
        "multi_rnn_cell/cell_0/gru_cell/candidate",
        "multi_rnn_cell/cell_1/lstm_cell",
    ]
    assert names() == [f"{scope}/{name}" for scope in scopes for name in ("kernel", "bias")]
    assert len(stack.variables) == 6
    with pytest.raises(ValueError, match="already exists"):
        step(rnn.BasicLSTMCell(4), scope="given")


class TreeCell(rnn.BasicLSTMCell):
    def __call__(self, inputs, state, scope=None):
        with v1.variable_scope(scope or type(self).__name__):
            mixed = v1.contrib.layers.linear(tf.concat([inputs, state.h], 1), self._num_units)
            output = self._activation(mixed + self._forget_bias)
            return output, rnn.LSTMStateTuple(mixed, output)


@pytest.mark.parametrize("kind", [rnn.BasicLSTMCell, TreeCell])
def test_a_cell_made_in_one_body_is_reused_in_another(v1_mode, kind):
    keep_prob = v1.placeholder_with_default(1.0, [])
    cell = rnn.DropoutWrapper(kind(4), keep_prob, keep_prob)
    with v1.variable_scope("cell") as scope:
        pass

    def body(reuse):
        with v1.variable_scope(scope, reuse=reuse):
            return step(cell, scope=v1.get_variable_scope())[0]

    first = tf.cond(tf.constant(True), lambda: body(False), lambda: tf.zeros([2, 4]))
    _, second = tf.while_loop(lambda i, _: i < 1, lambda i, _: (i + 1, body(True)), [0, first])
    assert len(names()) == 2
    gradients = tf.gradients(second, v1.trainable_variables())
    before, after, gradients = run([first, second, gradients])
    np.testing.assert_allclose(before, after, atol=1e-6)
    assert before.all() and all(gradient.any() for gradient in gradients)
    assert not run(second, {keep_prob: 1e-10}).any()


def test_a_cell_of_ones_own_shares_and_lists_its_variables(v1_mode):
    class Scale(rnn.RNNCell):
        state_size = output_size = 3

        def call(self, inputs, state):
            return inputs * v1.get_variable("w", [3]), state

    cell = Scale()
    step(cell)
    step(cell)
    assert names() == ["scale/w"] and cell.variables == v1.global_variables()


def test_a_zero_state_takes_an_open_batch_size(v1_mode):
    rows = v1.placeholder(tf.int32, [])
    state = rnn.MultiRNNCell([rnn.BasicLSTMCell(4), rnn.GRUCell(2)]).zero_state(rows, tf.float64)
    assert state[0].c.shape.as_list() == [None, 4]
    assert run(state, {rows: 3})[1].tolist() == [[0, 0]] * 3


@pytest.mark.parametrize("variational", [False, True])
def test_dropout_spares_the_memory(variational):
    inner = rnn.BasicLSTMCell(64)
    cell = rnn.DropoutWrapper(inner, 1.0, 1.0, 0.5, variational, dtype=tf.float32, seed=1)
    (output, state), (_, whole) = step(cell), step(inner)
    np.testing.assert_array_equal(state.c, whole.c)
    kept = state.h.numpy() != 0
    np.testing.assert_allclose(state.h, 2 * kept * output.numpy())
    assert 0 < kept.sum() < kept.size and (kept[0] == kept[1]).all() == variational


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: rnn.DropoutWrapper(3), TypeError),
        (lambda: rnn.DropoutWrapper(rnn.GRUCell(2), 2.0), ValueError),
        (lambda: rnn.DropoutWrapper(rnn.GRUCell(2), variational_recurrent=True), ValueError),
        (lambda: rnn.MultiRNNCell([]), ValueError),
        (lambda: rnn.MultiRNNCell([rnn.LSTMCell(2)], state_is_tuple=False), ValueError),
        (lambda: rnn.GRUCell(2)(tf.ones([3]), tf.ones([2])), ValueError),
        (lambda: rnn.GRUCell(2, dtype=tf.int32), ValueError),
    ],
)
def test_bad_cells_are_refused(call, error):
    with pytest.raises(error):
        call()
