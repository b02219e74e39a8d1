import numpy as np
import pytest

import plait as tf
from tests.api import network_programs
from tests.api.recorded_programs import compare


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", network_programs.PROGRAMS)
def test_results_are_tensorflows(name, traced):
    compare(tf, network_programs, name, traced)


def test_volumes_may_have_their_channels_first():
    x, taps = tf.random.normal([2, 4, 3, 5, 2]), tf.random.normal([2, 2, 2, 2, 3])
    first = tf.nn.conv3d(tf.transpose(x, [0, 4, 1, 2, 3]), taps, [1, 1, 2, 1, 2], "SAME", "NCDHW")
    last = tf.nn.conv3d(x, taps, [1, 2, 1, 2, 1], "SAME")
    np.testing.assert_allclose(tf.transpose(first, [0, 2, 3, 4, 1]), last, atol=1e-5)


def test_version_1_orders_the_arguments_otherwise():
    nn, x = tf.compat.v1.nn, tf.reshape(tf.range(4.0), [1, 4, 1])
    assert nn.pool(x, [2], "MAX", "VALID", [2]).numpy().ravel().tolist() == [2, 3]
    assert nn.weighted_moments(x, [1], x, "moments", True)[0].shape == [1, 1, 1]
    cube = tf.ones([2, 2, 2, 1, 1])
    assert nn.conv3d(tf.ones([1, 2, 2, 2, 1]), filter=cube, strides=1, padding="VALID") == 8
    drawn = network_programs.DRAWN
    problem = tf.eye(7, 3), tf.zeros(7), network_programs.LABELS, tf.eye(3), 4, 7, 2, drawn, True
    for name in ("nce_loss", "sampled_softmax_loss"):
        expected = getattr(tf.nn, name)(*problem)
        np.testing.assert_array_equal(getattr(nn, name)(*problem, "div"), expected)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: tf.nn.pool(x, [2], "SUM"), ValueError),
        (lambda x: tf.nn.pool(x, [2], "MAX", [3]), ValueError),
        (lambda x: tf.nn.pool(x, [2], "MAX", padding="SAME", dilations=[2]), ValueError),
        (lambda x: tf.nn.lrn(x), tf.errors.InvalidArgumentError),
        (lambda x: tf.nn.log_poisson_loss(x[0], x), ValueError),
        (lambda x: tf.nn.compute_average_loss(x, None, 2.0), TypeError),
        (lambda x: tf.nn.compute_average_loss(x, None, -2), tf.errors.InvalidArgumentError),
        (lambda x: tf.nn.conv_transpose(x, x, [1, 2], 1), ValueError),
    ],
)
def test_bad_arguments_are_refused(call, error):
    with pytest.raises(error):
        call(tf.ones([1, 6, 2]))
