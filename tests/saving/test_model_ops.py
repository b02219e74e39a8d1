"""Ops that plait meets only in the functions of TensorFlow's models."""

from pathlib import Path

import numpy as np
import pytest

import plait as tf

FOLDER = Path(__file__).parent / "stored" / "tensorflow_ops"


@pytest.fixture
def model():
    return tf.saved_model.load(FOLDER)


def slopes(model, function):
    with tf.GradientTape() as tape:
        result = function()
    return tf.convert_to_tensor(tape.gradient(result, model.weights)).numpy().tolist()


def test_a_function_that_reads_a_table_can_be_trained(model):
    assert slopes(model, lambda: model.embed(["b", "?", "b"])) == [1, 0, 2]


def test_ragged_rows_are_gathered(model):
    splits, values = model.rows([[1, 0], [1, 1]])
    assert [each.numpy().tolist() for each in splits] == [
        [0, 2, 4],
        [0, 2, 3, 5, 7],
        [0, 0, 1, 3, 3, 4, 4, 5],
    ]
    assert values.numpy().tolist() == [3, 1, 2, 3, 3]
    assert slopes(model, lambda: model.rows([[1, 0], [1, 1]])[1]) == [1, 1, 3]
    with pytest.raises(tf.errors.InvalidArgumentError):
        model.rows([[2]])


@pytest.mark.parametrize(
    ("start", "window", "updated"),
    [(1, [6, 7], [5, 1, 2, 3, 9]), (-3, [5, 6], [1, 2, 3, 8, 9]), (4, [8, 9], [5, 6, 1, 2, 3])],
)
def test_a_dynamic_window_is_moved_inside(model, start, window, updated):
    found = model.windows([5.0, 6, 7, 8, 9], [start])
    assert [each.numpy().tolist() for each in found] == [window, updated]


def test_a_type_attribute_has_tensorflows_name(model):
    wanted = tf.random.stateless_gamma([2], [1, 2], [1.0, 2.0])
    np.testing.assert_allclose(model.gamma([1.0, 2.0]), wanted, 1e-6)


def test_options_for_loading():
    options = tf.saved_model.LoadOptions(True, "/job:localhost")
    assert tf.saved_model.load(FOLDER, options=options).weights.numpy().tolist() == [1, 2, 3]
    with pytest.raises(NotImplementedError, match="experimental_skip_checkpoint"):
        tf.saved_model.load(FOLDER, options=tf.saved_model.LoadOptions(False, None, True))


@pytest.mark.parametrize("data_format", ["NHWC", "NCHW"])
def test_batch_normalization_in_training_has_a_second_gradient(data_format):
    draws = np.random.default_rng(0)
    shapes = (2, 3, 4, 3), (2, 3, 4, 3), (3,)
    dy, x, scale = sources = [tf.constant(draws.normal(size=s), tf.float32) for s in shapes]
    axes = [axis for axis, letter in enumerate(data_format) if letter != "C"]

    def fused():
        mean, variance = tf.nn.moments(x, axes)
        return tf.raw_ops.FusedBatchNormGrad(
            y_backprop=dy,
            x=x,
            scale=scale,
            reserve_space_1=mean,
            reserve_space_2=variance,
            data_format=data_format,
        )[:3]

    def spelled_out():
        offset = tf.zeros(3)
        with tf.GradientTape() as tape:
            tape.watch([x, scale, offset])
            # `moments` stops the mean's gradient, which matters to the second one.
            mean = tf.reduce_mean(x, axes, keepdims=True)
            variance = tf.reduce_mean((x - mean) ** 2, axes, keepdims=True)
            vectors = [tf.reshape(each, mean.shape) for each in (offset, scale)]
            y = tf.nn.batch_normalization(x, mean, variance, *vectors, 1e-4)
        return tape.gradient(y, [x, scale, offset], dy)

    def second(first):
        with tf.GradientTape() as tape:
            tape.watch(sources)
            results = [tf.sin(each) for each in first()]
        return tape.gradient(results, sources)

    for found, wanted in zip(second(fused), second(spelled_out), strict=True):
        np.testing.assert_allclose(found, wanted, 1e-3, 1e-4)
