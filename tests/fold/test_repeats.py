"""Nodes that repeat others are computed once, where nothing could tell."""

import numpy as np
import pytest

import plait.compat.v1 as tf
import plait.fold as td

SENTENCES = [[1, 2, 1, 1], [2, 3], [1, 2]] * 5


def rows_of(block, feed=()):
    rows = td.Map(td.Scalar("int32") >> block >> td.Metric("rows")) >> td.Void()
    compiler = td.Compiler.create(rows)
    with tf.Session() as session:
        feeds = {**compiler.build_feed_dict(SENTENCES, batch_size=4), **dict(feed)}
        return session.run(compiler.metric_tensors["rows"], feeds).tolist()


@pytest.mark.parametrize("setting", ["", "never"])
def test_a_word_is_looked_up_once_and_gets_the_gradient_of_every_use(v1_mode, monkeypatch, setting):
    monkeypatch.setenv("PLAIT_COMPILE", setting)
    words = td.Embedding(4, 1, initializer=np.arange(4, dtype=np.float32)[:, None])
    compiler = td.Compiler.create(td.Map(td.Scalar("int32") >> words) >> td.Sum())
    (sums,) = compiler.output_tensors
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        fetches = sums, tf.gradients(sums, words.weights)[0]
        got, slices = session.run(fetches, compiler.build_feed_dict(SENTENCES, batch_size=4))
    assert got.ravel().tolist() == list(map(sum, SENTENCES))
    assert sorted(zip(slices.indices, slices.values.ravel(), strict=True)) == [
        (1, 20),
        (2, 15),
        (3, 5),
    ]


def test_each_use_has_its_own_random_draw(v1_mode):
    draws = rows_of(td.Function(lambda x: tf.random_uniform(tf.shape(x), dtype=tf.float64)))
    assert len(set(draws)) == len(draws) == 40


def test_each_use_has_its_own_examples_entry(v1_mode):
    offsets = tf.placeholder(tf.int32, [None])
    got = rows_of(td.Function(lambda x: x + offsets), {offsets: 100 * np.arange(15)})
    assert got == [100 * number + word for number, words in enumerate(SENTENCES) for word in words]


def test_a_function_that_mixes_rows_sees_every_use(v1_mode):
    assert rows_of(td.Function(lambda x: x * 0 + tf.reduce_sum(x))) == [65] * 40
