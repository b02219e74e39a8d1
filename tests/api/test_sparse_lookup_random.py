"""Generators, sparse tensors and tables: eagerly, in functions and in sessions."""

import numpy as np
import pytest

import plait as tf

modes = pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])


@modes
def test_generators_and_seeds_give_tensorflows_numbers(wrap):
    generator = tf.random.Generator.from_seed(1)
    normal, seeds = wrap(lambda: (generator.normal([3]), generator.make_seeds(2)))()
    np.testing.assert_allclose(normal, [0.43842274, -0.53439844, -0.07710262], rtol=1e-6)
    assert seeds.numpy()[0].tolist() == [460449732244330851, -5130530757631343760]
    assert generator.split(2)[0].state.numpy().tolist() == [0, 0, 3647656005865532280]
    assert wrap(tf.random.fold_in)([1, 2], 3).numpy().tolist() == [1105988140, 3]


def test_poisson_has_the_right_moments():
    draws = tf.random.poisson([20000], [3.0, 50.0], seed=1).numpy()
    np.testing.assert_allclose([draws.mean(0), draws.var(0)], [[3, 50]] * 2, rtol=0.05)


@modes
def test_sparse_tensors_pass_through_functions(wrap):
    def doubled(x):
        return tf.sparse.transpose(tf.sparse.add(x, tf.sparse.reshape(x, [2, -1])))

    result = wrap(doubled)(tf.sparse.from_dense([[0, 1, 0], [2, 0, 0]]))
    assert tf.sparse.to_dense(result).numpy().tolist() == [[0, 4], [2, 0], [0, 0]]


@modes
def test_vocabulary_from_a_file_with_crlf_and_no_last_newline(wrap, tmp_path):
    (tmp_path / "words").write_bytes(b"a\r\nb")
    words = tf.lookup.TextFileInitializer(str(tmp_path / "words"), tf.string, -2, tf.int64, -1)
    table = tf.lookup.StaticVocabularyTable(words, 1)
    assert wrap(table.lookup)(tf.constant(["b", "z", "a"])).numpy().tolist() == [1, 2, 0]


def test_a_session_feeds_sparse_keys_to_its_table():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [7]), -1)
        keys = v1.sparse_placeholder(tf.string)
        session.run(v1.tables_initializer())
        found = session.run(table.lookup(keys), {keys: ([[0], [2]], ["a", "z"], [3])})
    assert found.values.tolist() == [7, -1]
