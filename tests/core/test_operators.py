"""Python's operators on awkward operands. The expectations are what TensorFlow gave."""

import operator

import numpy as np
import pytest

import plait as tf

RESULTS = {
    "masks multiply": (lambda x: x * tf.constant([True, True]), [True, False], [True, False]),
    "a NumPy divisor takes the type": (lambda x: x / np.float32(2), [-7, 4], np.array([-3.5, 2])),
    "floors go down": (lambda x: x // 2, [-7, 7], np.int32([-4, 3])),
    "integers wrap": (lambda x: x + 2, [2**31 - 1], np.int32([1 - 2**31])),
    "a Python integer wraps": (lambda x: x + 300, np.uint8([200, 3]), np.uint8([244, 47])),
}


@pytest.mark.parametrize("name", RESULTS)
def test_result(name):
    function, operand, expected = RESULTS[name]
    for form in (function, tf.function(function, autograph=False)):
        np.testing.assert_array_equal(form(tf.constant(operand)), expected, strict=True)


def test_a_remainder_of_zero_keeps_the_sign_of_the_dividend():
    assert np.signbit(tf.constant([3.0, -3.0]) % [-1.0, 1.0]).tolist() == [False, True]


@pytest.mark.parametrize("operation", [operator.and_, operator.or_, operator.xor])
def test_floats_have_no_bits(operation):
    with pytest.raises(tf.errors.InvalidArgumentError):
        operation(tf.constant([1.5]), 2.0)


def test_booleans_cannot_be_divided():
    with pytest.raises(TypeError):
        tf.constant([True]) / tf.constant([True])


def test_a_mask_does_not_multiply_numbers():
    # TensorFlow gives booleans here, which is never what was meant.
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.constant([1.5]) * tf.constant([True])
