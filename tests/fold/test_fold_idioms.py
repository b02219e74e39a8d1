"""Ways of writing that programs for the original Fold use."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td

pytestmark = pytest.mark.usefixtures("v1_mode", "on_numpy")


def value(block, example):
    with tf.Session():
        return block.eval(example, tolist=True)


def constants():
    return tf.constant(1.0), tf.constant(2.0)


def scalar_pair():
    return td.Record((td.Scalar(), td.Scalar()))


def advance(x, state):
    return x, (state[0] + x, state[1] * x)


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        td.Record,
        lambda pair: tf.contrib.rnn.LSTMStateTuple(*pair),
        lambda pair: {"c": pair[0], "h": pair[1]},
        lambda pair: pair >> td.Function(lambda c, h: (c, h)),
    ],
)
def test_tensors_as_an_initial_state(wrap):
    block = td.Map(td.Scalar()) >> td.RNN(td.Function(advance), initial_state=wrap(constants()))
    assert value(block, []) == ([], (1, 2))
    assert value(block, [3, 4]) == ([3, 4], (8, 24))


def test_nested_tensors_as_a_start_block():
    step = td.Function(lambda state, x: (state[0] - x, advance(x, state[1])[1]))
    block = td.Map(td.Scalar()) >> td.Fold(step, (tf.zeros([]), constants()))
    assert value(block, [3, 4]) == (-7, (8, 24))


def test_tensors_as_a_default_and_a_none_case():
    reduced = td.Map(scalar_pair()) >> td.Reduce(td.GetItem(1), constants())
    assert value(reduced, []) == (1, 2)
    assert value(reduced, [(3, 4), (5, 6)]) == (5, 6)
    optional = td.Optional(scalar_pair(), constants())
    assert value(optional, None) == (1, 2)
    assert value(optional, (3, 4)) == (3, 4)


def test_tensors_alone_and_beside_a_block_with_an_input():
    assert value(td.Record(constants()), None) == (1, 2)
    block = td.AllOf(td.Scalar(), (constants(), np.array(5)))
    assert value(block, 3) == (3, ((1, 2), 5))


def test_a_record_of_tensors_still_takes_a_tuple_of_voids():
    assert value((td.Void(), td.Void()) >> td.Record(constants()), "ab") == (1, 2)


def test_a_record_that_needs_an_input_is_no_start_block():
    with pytest.raises(TypeError):
        td.Fold(td.GetItem(0), (tf.zeros([]), td.Scalar()))


def test_gradients_reach_a_tuple_of_variables():
    state = tf.Variable(1.0), tf.Variable(2.0)
    compiler = td.Compiler.create(
        td.Map(td.Scalar()) >> td.RNN(td.Function(advance), state) >> td.GetItem(1)
    )
    gradients = tf.gradients(compiler.output_tensors, list(state))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert session.run(gradients, compiler.build_feed_dict([[3, 4], []])) == [2, 13]


@pytest.mark.parametrize(
    ("use", "printed"), [("it.eval([1, 2], tolist=True)", "3.0"), ("it.max_depth([1, 2, 3])", "2")]
)
def test_a_block_unpickled_in_a_fresh_process(use, printed):
    pickled = pickle.dumps(td.Map(td.Scalar()) >> td.Sum())
    program = f"import pickle, sys; it = pickle.load(sys.stdin.buffer); print({use})"
    done = subprocess.run([sys.executable, "-c", program], input=pickled, capture_output=True)
    assert done.stdout.decode().strip() == printed, done.stderr.decode()


@pytest.mark.parametrize(("staircase", "rate"), [(False, 0.1 * 0.5**2.5), (True, 0.025)])
def test_exponential_decay(staircase, rate):
    step = tf.Variable(25, trainable=False)
    decayed = tf.train.exponential_decay(0.1, step, 10, 0.5, staircase)
    assert decayed.op.name == "ExponentialDecay"
    with tf.Session() as session:
        session.run(step.initializer)
        assert session.run(decayed) == pytest.approx(rate)
