"""`TensorArray`, eagerly and traced."""

import numpy as np
import pytest

import plait as tf
from plait._src.ops.tensor_list import Items


@pytest.fixture(params=["eager", "traced"])
def run(request):
    if request.param == "eager":
        return lambda function: function().numpy().tolist()
    return lambda function: tf.function(function, autograph=False)().numpy().tolist()


def test_unwritten_elements_are_zeros(run):
    assert run(lambda: tf.TensorArray(tf.int32, 3).write(1, [4, 5]).stack()) == [
        [0, 0],
        [4, 5],
        [0, 0],
    ]


def test_a_dropped_write_takes_effect(run):
    def fill():
        array = tf.TensorArray(tf.string, 0, dynamic_size=True)
        array.write(1, "b")
        return array.stack()

    assert run(fill) == [b"", b"b"]


def test_scatter_gather_and_size(run):
    def filled():
        return tf.TensorArray(tf.float32, 4).scatter([3, 0], [[1.0], [2.0]])

    assert run(lambda: filled().gather([0, 3, 1])) == [[2], [1], [0]]
    assert run(lambda: filled().size()) == 4


def test_elements_of_different_shapes(run):
    def filled():
        array = tf.TensorArray(tf.int32, 3, infer_shape=False)
        return array.write(0, [1]).write(1, [2, 3]).write(2, [4])

    assert run(lambda: filled().concat()) == [1, 2, 3, 4]
    assert run(lambda: filled().gather([2, 0])) == [[4], [1]]
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(lambda: filled().stack())


def test_concat_of_equal_elements(run):
    rows = np.arange(8).reshape(2, 2, 2)
    joined = run(lambda: tf.TensorArray(tf.int64, 2).unstack(rows).concat())
    assert joined == rows.reshape(4, 2).tolist()


def test_elements_must_fit(run):
    with pytest.raises(ValueError, match="shape"):
        run(lambda: tf.TensorArray(tf.int32, 2).write(0, [1]).write(1, [2, 3]).stack())
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(lambda: tf.TensorArray(tf.float32, 2).write(0, tf.constant(1)).stack())


@pytest.mark.parametrize("index", [-1, 2])
def test_an_index_out_of_range(index):
    def write(index):
        return tf.TensorArray(tf.int32, 2).write(index, 1).stack()

    with pytest.raises(tf.errors.OutOfRangeError):
        write(index)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.function(write)(tf.constant(index))


def test_an_eager_read_clears():
    array = tf.TensorArray(tf.int32, 1).write(0, 7)
    assert int(array.read(0)) == 7
    with pytest.raises(tf.errors.InvalidArgumentError, match="clear_after_read"):
        array.read(0)


def test_items_behave_as_a_list_across_chunks():
    random = np.random.default_rng(0)
    versions = [(Items(), [])]
    for step in range(1500):
        items, model = versions[-1]
        if step % 3 == 0 and model:
            versions.append((items.resized(len(model) - 1), model[:-1]))
        else:
            index = int(random.integers(len(model) + 1)) if step % 7 == 0 else len(model) + step % 2
            padded = model + [None] * (index - len(model))
            versions.append(
                (items.replaced(index, step), [*padded[:index], step, *model[index + 1 :]])
            )
    for items, model in versions:
        assert (list(items), len(items)) == (model, len(model))
    assert items[-1] == model[-1] and len(model) > 300


def test_split_parts_rows_unevenly(run):
    def parts(lengths):
        return tf.TensorArray(tf.int32, 3, infer_shape=False).split([4, 5, 6], lengths)

    assert run(lambda: parts([1, 0, 2]).read(2)) == [5, 6]
    assert run(lambda: parts([1, 0, 2]).concat()) == [4, 5, 6]
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError), match="add up"):
        run(lambda: parts([1, 0, 1]).concat())


@pytest.mark.parametrize("lengths", [[1, 1, 2], [1, 2], [-1, 2, 2]])
def test_an_eager_split_refuses_wrong_lengths_as_an_op_does(lengths):
    with pytest.raises(tf.errors.InvalidArgumentError, match="add up"):
        tf.TensorArray(tf.int32, 3).split([4, 5, 6], lengths)


def test_split_passes_gradients(run):
    def gradient():
        x = tf.constant([1.0, 2.0, 3.0, 4.0])
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.TensorArray(tf.float32, 2).split(x, [2, 2]).read(1) ** 2
        return tape.gradient(y, x)

    assert run(gradient) == [0, 0, 6, 8]
