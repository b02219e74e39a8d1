"""Seeds and initializers. The expected numbers are TensorFlow 2.22's."""

import numpy as np
import pytest

import plait as tf
import plait.compat.v1 as v1


@pytest.fixture(autouse=True)
def forget_the_seed():
    yield
    tf.random.set_seed(None)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_eager_draws_are_tensorflows():
    for _ in range(2):
        tf.random.set_seed(7)
        assert_close(tf.random.uniform([3], -1, 2), [1.5033615, -0.29990017, 1.6389556])
        assert_close(tf.random.normal([3], 1, 2), [-3.5466623, -2.318421, 0.4732864])
        assert_close(tf.random.truncated_normal([3]), [1.5749502, -0.5290217, -0.7040792])
        assert_close(tf.random.uniform([3], 0, 100, tf.int32), [10, 4, 45])
        assert_close(tf.random.uniform([2], seed=4), [0.19530785, 0.5389501])
        assert_close(tf.random.uniform([2], seed=4), [0.73879135, 0.06319499])
        tf.nn.dropout(tf.ones([6]), 0.0)
        assert_close(tf.nn.dropout(tf.ones([6]), 0.5), [2, 2, 2, 2, 2, 0])
        assert_close(v1.glorot_uniform_initializer()([1, 3]), [[0.5504973, 0.9456326, -0.4508732]])


def test_each_session_replays_a_seeded_op():
    with tf.Graph().as_default():
        v1.set_random_seed(5)
        draws = v1.random_uniform([2], seed=9)
        for _ in range(2):
            with v1.Session() as session:
                assert_close(session.run(draws), [0.85900664, 0.21150982])
                assert_close(session.run([draws, draws + 1])[0], [0.5389643, 0.41550994])


def test_a_loop_in_a_function_draws_what_eager_code_does():
    def walk():
        def step(count, x):
            return count + 1, x * 2 + tf.random.normal([3])

        return tf.while_loop(lambda count, _: count < 4, step, (0, tf.zeros([3])))[1]

    traced = tf.function(walk, autograph=False)
    for seed in (1, 2):
        tf.random.set_seed(seed)
        expected = [walk(), walk()]
        tf.random.set_seed(seed)
        assert_close([traced(), traced()], expected)


def test_unseeded_draws_differ_and_have_the_right_moments():
    for draw, mean, deviation in [
        (tf.random.uniform, 0.5, 12**-0.5),
        (tf.random.normal, 0, 1),
        (tf.random.truncated_normal, 0, 0.8796),
    ]:
        values = draw([100_001]).numpy()
        assert (values.mean(), values.std()) == pytest.approx((mean, deviation), abs=0.03)
        assert (values != draw([100_001]).numpy()).any()


def test_seeded_initializers_of_version_2_repeat_themselves():
    initializer = tf.random_uniform_initializer(seed=3)
    for _ in range(2):
        assert_close(initializer([2]), [-0.03040872, 0.04393453])
    assert_close(tf.random_normal_initializer(seed=3)([2]), [-0.03357924, 0.08380252])


def test_constant_initializers():
    assert_close(v1.constant_initializer([1, 2, 3])([2, 2]), [[1, 2], [3, 3]])
    assert v1.constant_initializer(3)([2]).dtype == tf.float32
    assert tf.constant_initializer(3)([2]).dtype == tf.int32
    with pytest.raises(ValueError):
        v1.constant_initializer([1, 2, 3])([2])
    with pytest.raises(TypeError):
        tf.constant_initializer([1, 2, 3])([2, 2])
    original = v1.truncated_normal_initializer(1.0, 2.0, seed=3)
    assert vars(type(original).from_config(original.get_config())) == vars(original)
