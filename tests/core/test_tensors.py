import numpy as np
import pytest

import plait as tf


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1, tf.int32),
        (2**31, tf.int64),
        ([1, 2.5], tf.float32),
        ([], tf.float32),
        (True, tf.bool),
        (1j, tf.complex128),
        (["a", b"b\0"], tf.string),
        (np.float64(1), tf.float64),
        (np.zeros(2, np.uint8), tf.uint8),
        (tf.TensorShape([2, 3]), tf.int32),
    ],
)
def test_default_dtypes(value, dtype):
    assert tf.convert_to_tensor(value).dtype is dtype


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (1.5, tf.int32, TypeError),
        ("1", tf.float32, TypeError),
        ([[1], [2, 3]], None, ValueError),
        (None, None, ValueError),
        (tf.TensorShape([None]), None, ValueError),
    ],
)
def test_values_that_are_refused(value, dtype, error):
    with pytest.raises(error):
        tf.convert_to_tensor(value, dtype)


def test_strings_keep_their_zero_bytes():
    assert tf.constant([b"a\0", b""]).numpy().tolist() == [b"a\0", b""]


def test_a_tensor_shares_no_memory_with_its_source_or_its_copies():
    source = np.ones(3)
    tensor = tf.constant(source)
    source[0], tensor.numpy()[1], np.asarray(tensor)[2] = 5, 6, 7
    assert tensor.numpy().tolist() == [1, 1, 1]


def test_kernels_leave_the_users_error_state_alone():
    with np.errstate(all="raise"):
        assert float(tf.constant(1.0) / 0.0) == np.inf
        assert np.geterr()["divide"] == "raise"


def test_printing():
    assert str(tf.constant([1, 2])) == "tf.Tensor([1 2], shape=(2,), dtype=int32)"
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32, [None, 2], "x")
    assert repr(x) == "<tf.Tensor 'x:0' shape=(None, 2) dtype=float32>"
    assert not hasattr(x, "numpy")


def test_operators_name_their_nodes_as_tensorflow_does():
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32, [2, 2])
        results = x + 1, 1 + x, x - 1, x * 2, x / 2, x // 2, x % 2, x**2, x @ x, (x < 1) & (x > 0)
    names = " ".join(result.op.name for result in results)
    assert names == "add add_1 sub mul truediv floordiv mod pow matmul and"


def test_a_long_chain_needs_no_recursion():
    with tf.Graph().as_default():
        y = x = tf.compat.v1.placeholder(tf.float32, [None])
        for _ in range(3000):
            y = y + 1.0
        (slope,) = tf.gradients(y, x)
        values = tf.compat.v1.Session().run([y, slope], {x: [1.0]})
    assert [value.tolist() for value in values] == [[3001], [1]]


def test_a_list_of_tensors_is_cast_only_to_a_dtype_that_is_asked_for():
    mixed = [tf.constant(1), tf.constant(1.5)]
    assert tf.convert_to_tensor(mixed, tf.float32).numpy().tolist() == [1, 1.5]
    for value in (mixed, [mixed], [[mixed[0]], [mixed[1]]]):
        with pytest.raises(tf.errors.InvalidArgumentError):
            tf.convert_to_tensor(value)


@pytest.mark.parametrize(
    ("value", "eagerly", "in_a_graph"),
    [
        ([np.float32(1), 2.0], tf.float32, tf.float32),
        ([np.float16(1), 2.0], tf.float16, tf.float32),
        ([np.sqrt(2.0), 2.0], tf.float64, tf.float32),
        ([np.int64(1), 2.5], tf.float32, tf.float32),
        ([np.int64(1), np.int64(2)], tf.int32, tf.int32),
        ([np.int16(1), np.int16(2)], tf.int32, tf.int16),
        ([np.ones((), np.uint8)], tf.int32, tf.uint8),
        ([np.uint32(2**31)], tf.int64, tf.uint32),
        ([np.complex64(1)], tf.complex128, tf.complex64),
        ([np.int32(1), 2**40], tf.int64, tf.int64),
        ([np.ones(2), np.ones(2)], tf.float64, tf.float64),
        ([np.ones(2, np.int64)], tf.int32, tf.int64),
        ([np.ones(2, np.uint8)], tf.int32, tf.uint8),
        ([np.ones(())], tf.float64, tf.float32),
        (np.float64(1), tf.float64, tf.float64),
        (np.int64(1), tf.int64, tf.int64),
    ],
)
def test_the_dtype_of_a_list_of_numpy_values(value, eagerly, in_a_graph):
    assert tf.constant(value).dtype is eagerly
    with tf.Graph().as_default():
        assert tf.constant(value).dtype is in_a_graph
