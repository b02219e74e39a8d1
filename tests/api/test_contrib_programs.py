import functools

import numpy as np
import pytest

import plait as tf
from tests.api import contrib_programs, recorded_programs
from tests.commands import output_of

v1 = tf.compat.v1
slim, tfe = v1.contrib.slim, v1.contrib.eager


@pytest.mark.parametrize("name", contrib_programs.PROGRAMS)
def test_contrib_matches_tensorflow(name, v1_mode, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    recorded_programs.compare(tf, contrib_programs, name, False)


@pytest.mark.parametrize("name", ["batch_norm_in_place", "optimize_adam"])
def test_compiled_contrib_matches_tensorflow(name, v1_mode):
    recorded_programs.compare(tf, contrib_programs, name, False)


def test_scipy_minimizes_resource_variables_too():
    recorded_programs.compare(tf, contrib_programs, "scipy_minimizing", False)


def test_minimize_decays_only_the_listed_variables():
    kept, decayed = tf.Variable(2.0), tf.Variable(2.0)
    optimizer = v1.contrib.opt.MomentumWOptimizer(0.5, 0.25, 0.0)
    optimizer.minimize(lambda: kept * decayed, decay_var_list=[decayed])
    assert [kept.numpy(), decayed.numpy()] == [1.5, 0.5]


def test_dropout_follows_a_placeholder(v1_mode):
    training = v1.placeholder(tf.bool, [])
    with slim.arg_scope([slim.dropout], is_training=training):
        y = slim.dropout(tf.ones([100]), 0.25, seed=1)
    assert set(v1.Session().run(y, {training: True})) == {0, 4}
    assert set(v1.Session().run(y, {training: False})) == {1}


def test_arg_scopes_nest_reach_wrappers_and_end_with_errors():
    @slim.add_arg_scope
    def pair(first=0, second=0):
        return first, second

    wrapper = functools.wraps(pair)(lambda: pair())
    with slim.arg_scope([wrapper], first=1, second=2):
        with pytest.raises(KeyError), slim.arg_scope([pair], second=3):
            assert (pair(), pair(first=4)) == ((1, 3), (4, 3))
            raise KeyError
        assert wrapper() == (1, 2)
    assert pair() == (0, 0)
    assert slim.arg_scoped_arguments(pair) == ("first", "second")


def test_channels_first_layers_agree_with_channels_last(v1_mode):
    def network(x, layout):
        layers = [slim.conv2d, slim.separable_conv2d, slim.conv2d_transpose, slim.max_pool2d]
        scoped = slim.arg_scope([*layers, slim.batch_norm, slim.bias_add], data_format=layout)
        with scoped, v1.variable_scope("net", reuse=v1.AUTO_REUSE):
            x = slim.separable_conv2d(slim.conv2d(x, 3, 2), None, 3, stride=2)
            x = slim.batch_norm(slim.conv2d_transpose(x, 2, 3, 2), updates_collections=None)
            return slim.bias_add(slim.max_pool2d(x, [2, 3]))

    x = tf.constant(contrib_programs.numbers(2, 6, 5, 4))
    outputs = network(x, "NHWC"), network(tf.transpose(x, [0, 3, 1, 2]), "NCHW")
    session = v1.Session()
    contrib_programs.fill_variables(v1, session)
    last, first = session.run(outputs)
    assert last.any()
    np.testing.assert_allclose(first.transpose(0, 2, 3, 1), last, atol=1e-4)


def test_eager_gradients_of_functions():
    def product(x, y):
        return x * x * y

    assert [each.numpy() for each in tfe.gradients_function(product)(3.0, 2.0)] == [12, 9]
    same = tf.constant(3.0)
    value, [slope] = tfe.value_and_gradients_function(product, ["y"])(same, same, dy=2.0)
    assert (value.numpy(), slope.numpy()) == (27, 18)
    second = tfe.gradients_function(lambda x: tfe.gradients_function(product)(x, 2.0)[0])
    assert second(3.0)[0].numpy() == 4


def test_eager_training(tmp_path):
    weight = tfe.Variable(3.0, name="weight")
    saver = tfe.Saver([weight])
    path = saver.save(str(tmp_path / "model"))
    slopes = tfe.implicit_gradients(tfe.defun(lambda x: weight * x))
    for x in tfe.Iterator(tf.data.Dataset.from_tensor_slices([1.0, 4.0])):
        v1.train.GradientDescentOptimizer(0.5).apply_gradients(slopes(x))
    assert weight.numpy() == 0.5
    saver.restore(path)
    assert weight.numpy() == 3
    with pytest.raises(ValueError, match="No trainable variables"):
        tfe.implicit_gradients(tf.negative)(1.0)


def test_eager_metrics():
    mean, accuracy = tfe.metrics.Mean("loss"), tfe.metrics.Accuracy()
    mean([1.0, 2.0])
    mean([6.0], weights=[2.0])
    accuracy([1, 2, 3, 4], [1, 2, 3, 0])
    assert (mean.result().numpy(), accuracy.result().numpy()) == (3.75, 0.75)
    mean.init_variables()
    mean(5)
    assert mean.result().numpy() == 5


def test_the_imports_of_published_programs(tmp_path):
    script = tmp_path / "imports.py"
    script.write_text(
        "import tensorflow.contrib.slim as slim, tensorflow.contrib.eager as tfe\n"
        "from tensorflow.contrib.framework import arg_scope, nest\n"
        "from tensorflow.contrib.framework.python.ops import add_arg_scope\n"
        "from tensorflow.contrib.layers.python.layers import initializers, layers, utils\n"
        "from tensorflow.contrib.slim import conv2d, losses, nets\n"
        "from tensorflow.contrib.training import HParams\n"
        "print(layers.conv2d is conv2d is slim.layers.conv2d, utils.two_element_tuple(3))\n"
    )
    assert output_of("python", "--v1", script).strip() == "True (3, 3)"
