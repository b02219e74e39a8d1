import numpy as np
import pytest

import plait as tf

v1 = tf.compat.v1
layers = v1.contrib.layers


def test_fully_connected_names_and_collects_its_variables(v1_mode):
    x = tf.ones([1, 2, 3])
    layers.linear(x, 2, weights_regularizer=layers.l2_regularizer(0.1))
    layers.linear(x, 2, biases_initializer=None, variables_collections={"weights": ["mine"]})
    layers.fully_connected(x, 2, scope="last", normalizer_fn=tf.negative, trainable=False)
    layers.fully_connected(x, 2, scope="last", normalizer_fn=tf.negative, reuse=True)
    assert [variable.op.name for variable in v1.model_variables()] == [
        "fully_connected/weights",
        "fully_connected/biases",
        "fully_connected_1/weights",
        "last/weights",
    ]
    assert len(v1.trainable_variables()) == 3
    assert len(v1.get_collection("mine")) == len(v1.get_collection("regularization_losses")) == 1


def test_only_fully_connected_has_an_activation():
    options = {"weights_initializer": v1.constant_initializer([1, -1])}
    assert layers.linear([[2.0]], 2, **options).numpy().tolist() == [[2, -2]]
    assert layers.fully_connected([[2.0]], 2, **options).numpy().tolist() == [[2, 0]]
    with pytest.raises(ValueError, match="integer"):
        layers.linear([[2.0]], 2.0)


def test_seeded_initializers_give_tensorflows_numbers(v1_mode):
    unit = v1.uniform_unit_scaling_initializer(1.43, seed=3)([2, 3])
    xavier = layers.xavier_initializer(uniform=False, seed=1)([3])
    first, second = v1.Session().run([unit[0], xavier])
    np.testing.assert_allclose(first, [-0.39606035, -0.4902959, 1.6703997], atol=1e-6)
    np.testing.assert_allclose(second, [-0.5340751, 0.9772826, 0.04300506], atol=1e-6)


@pytest.mark.parametrize("keep_prob", [1e-10, 1e-30])
@pytest.mark.parametrize("form", [float, tf.constant])
def test_a_tiny_keep_prob_gives_zeros_and_zero_gradients(v1_mode, keep_prob, form):
    x = tf.ones([3])
    y = v1.nn.dropout(x, form(keep_prob))
    np.testing.assert_array_equal(v1.Session().run([y, *tf.gradients(y, x)]), np.zeros((2, 3)))


def test_a_lazy_string_feed_is_read_once_and_keeps_zero_bytes(v1_mode):
    batches = iter([[b"a\0"], [b"b\0\0", "é"]])

    class Lazy:
        def __array__(self, dtype=None, copy=None):
            return np.array(next(batches), dtype)

    text, session, lazy = v1.placeholder(tf.string), v1.Session(), Lazy()
    assert session.run(text, {text: lazy}).tolist() == [b"a\0"]
    assert session.run(text, {text: lazy}).tolist() == [b"b\0\0", "é".encode()]


def test_op_functions_bear_their_public_names():
    for name in ("negative", "div", "divide", "mod", "reciprocal", "tanh"):
        assert getattr(v1, name).__name__ == name


@pytest.mark.parametrize("ignores_missing", [False, True])
@pytest.mark.parametrize("by_name", [False, True])
def test_the_parts_of_a_variable_are_assigned_from_a_checkpoint(
    v1_mode, tmp_path, by_name, ignores_missing
):
    framework, values = v1.contrib.framework, np.arange(10, dtype=np.float32).reshape(5, 2)
    whole = v1.get_variable("w", [5, 2], partitioner=v1.fixed_size_partitioner(2))
    assert [framework.get_variable_full_name(part) for part in whole] == ["w", "w"]
    assert framework.get_unique_variable("w/part_1") is list(whole)[1]
    session = v1.Session()
    session.run(whole.assign(values))
    path = v1.train.Saver().save(session, str(tmp_path / "model"))
    arguments = path, {"w": list(whole)} if by_name else list(whole), ignores_missing

    session.run(whole.assign(-values))
    session.run(*framework.assign_from_checkpoint(*arguments))
    np.testing.assert_array_equal(session.run(whole.as_tensor()), values)

    session.run(whole.assign(-values))
    framework.assign_from_checkpoint_fn(*arguments)(session)
    np.testing.assert_array_equal(session.run(whole.as_tensor()), values)

    with v1.Graph().as_default(), pytest.raises(ValueError, match=r"saved with the shape \(5, 2\)"):
        smaller = v1.get_variable("w", [4, 2], partitioner=v1.fixed_size_partitioner(2))
        framework.assign_from_checkpoint(path, list(smaller))


def test_of_two_divergences_as_near_the_nearer_first_class_wins():
    distributions, normal = v1.distributions, v1.distributions.Normal
    first, second = type("First", (normal,), {}), type("Second", (normal,), {})
    distributions.RegisterKL(first, normal)(lambda a, b, name: tf.constant(1.0))
    distributions.RegisterKL(normal, second)(lambda a, b, name: tf.constant(2.0))
    assert distributions.kl_divergence(first(0.0, 1.0), second(0.0, 1.0)) == 1


def test_a_fractional_pool_refuses_a_seed_that_would_fix_nothing():
    with pytest.raises(tf.errors.InvalidArgumentError, match="deterministic"):
        v1.nn.fractional_max_pool(tf.ones([1, 9, 9, 1]), [1, 1.4, 1.4, 1], seed=3)


def test_a_layer_takes_hints_about_its_input_and_no_other_keywords(v1_mode):
    assert v1.layers.Dense(2, input_shape=(3,))(tf.ones([1, 3])).shape == (1, 2)
    with pytest.raises(TypeError, match="does not take colour"):
        v1.layers.Dense(2, input_shape=(3,), colour="red")
