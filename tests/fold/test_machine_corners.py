"""Second derivatives of cells, and the weights that a loop keeps packed."""

import threading

import numpy as np
import pytest

import plait as tf
import plait.fold as td

DRAWS = np.random.RandomState(0)
TABLE, SEQUENCES = DRAWS.randn(3, 3), [DRAWS.randn(length, 3) for length in (2, 0, 1)]


def looping_cell(table):
    def cell(state, word):
        def turn(count, value):
            return count + 1, tf.tanh(value + tf.gather(table, tf.argmax(word, 1)))

        return tf.while_loop(lambda count, _: count < 2, turn, (0, state))[1]

    return cell


def comparing_cell(table):
    return lambda state, word: tf.maximum(state @ table, word)


def batched(cell):
    fold = td.Fold(td.Function(cell), td.FromTensor(np.ones(3)))
    return td.Compiler.create(td.Map(td.Vector(3, "float64")) >> fold)


def one_by_one(cell):
    results = []
    for sequence in SEQUENCES:
        state = tf.ones((1, 3), tf.float64)
        for word in sequence:
            state = cell(state, word[None])
        results.append(state)
    return tf.concat(results, 0)


def second_derivative(function, table):
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            total = tf.reduce_sum(tf.sin(function()))
        norm = tf.reduce_sum(tf.convert_to_tensor(inner.gradient(total, table)) ** 2)
    return tf.convert_to_tensor(outer.gradient(norm, table))


@pytest.mark.parametrize("setting", ["", "never"])
@pytest.mark.parametrize("make_cell", [looping_cell, comparing_cell])
def test_second_derivatives_pass_kept_values_that_get_no_gradient(monkeypatch, make_cell, setting):
    monkeypatch.setenv("PLAIT_COMPILE", setting)
    table = tf.Variable(TABLE)
    cell = make_cell(table)
    compiler = batched(cell)
    got = second_derivative(lambda: compiler(SEQUENCES)[0][0], table)
    np.testing.assert_allclose(got, second_derivative(lambda: one_by_one(cell), table))


def test_a_product_in_a_loop_sees_what_another_thread_assigns():
    weights, limit = tf.Variable(tf.zeros((8, 8))), 200_000_000

    @tf.function
    def wait(rows, limit):
        turns = 0
        while (tf.reduce_sum(rows @ weights) == 0) & (turns < limit):
            turns += 1
        return turns

    wait(tf.ones((8, 8)), tf.constant(1))
    timer = threading.Timer(0.1, weights.assign, [tf.ones((8, 8))])
    timer.start()
    turns = wait(tf.ones((8, 8)), tf.constant(limit))
    timer.join()
    assert turns < limit
