import math
import sys

import numpy as np
import pytest

import plait as tf
from tests.api import math_programs
from tests.api.recorded_programs import compare, tracing

REFUSED = (ValueError, tf.errors.InvalidArgumentError)
without_shapes = tracing(tf, "unknown")


@pytest.mark.parametrize("traced", [False, "unknown"])
@pytest.mark.parametrize("name", math_programs.PROGRAMS)
def test_function_gives_tensorflows_answer(name, traced):
    compare(tf, math_programs, name, traced)


@pytest.mark.parametrize(
    ("a", "b", "inside"),
    [
        (0, 0, [np.nan] * 3),
        (0, 1, [1, 1, 1]),
        (0, np.inf, [1, 1, 1]),
        (1, 0, [0, 0, 0]),
        (1, np.inf, [0, np.nan, 1]),
        (np.inf, 1, [0, np.nan, 1]),
    ],
)
def test_betainc_has_tensorflows_edges_with_any_scipy(a, b, inside):
    found = tf.math.betainc(float(a), float(b), [-1, 0, 0.5, 1, 2])
    np.testing.assert_array_equal(found, [np.nan, *inside, np.nan])


def test_parallel_stack_stacks():
    assert tf.parallel_stack([[1, 2], [3, 4]]).numpy().tolist() == [[1, 2], [3, 4]]


def test_lgamma_and_two_derivatives_need_no_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    x = tf.constant(1.0, tf.float64)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = tf.math.lgamma(x)
        slope = inner.gradient(y, x)
    found = [float(y), float(slope), float(outer.gradient(slope, x))]
    assert found == pytest.approx([0, -np.euler_gamma, math.pi**2 / 6], rel=1e-13)
    with pytest.raises(tf.errors.UnimplementedError, match=r"plait\[special\]"):
        tf.math.erfinv(0.5)


@pytest.mark.parametrize(
    ("first", "second", "holds"),
    [
        (("N", 3), ("N",), True),
        ("NQ", "Q", False),
        ((..., 3), (None,), True),
        (("*", 2), ".", False),
        (("N",), None, False),
        (None, (), False),
    ],
)
def test_assert_shapes_decides_alike_now_and_later(first, second, holds):
    def check(x, y):
        tf.debugging.assert_shapes([(x, first), (y, second), (1.0, (1,)), ([1.0], ())])
        return x

    tensors = [tf.ones([2, 3]), tf.ones([2])]
    for runner, error in zip((check, without_shapes(check)), REFUSED, strict=True):
        if holds:
            assert runner(*tensors).shape == [2, 3]
        else:
            with pytest.raises(error):
                runner(*tensors)


def test_assert_rank_in():
    def check(x):
        tf.debugging.assert_rank_in(x, (0, 2), message="no vectors")
        return x

    for runner, error in zip((check, without_shapes(check)), REFUSED, strict=True):
        assert runner(tf.ones([2, 3])).shape == [2, 3]
        with pytest.raises(error, match="no vectors"):
            runner(tf.ones([2]))


def test_assertions_about_types():
    assert tf.debugging.assert_same_float_dtype() == tf.float32
    assert tf.debugging.assert_same_float_dtype([tf.ones([], tf.half), None]) == tf.half
    for tensors, dtype in (([tf.ones([])], tf.float64), ([tf.constant(1)], None)):
        with pytest.raises(ValueError, match="floating"):
            tf.debugging.assert_same_float_dtype(tensors, dtype)
    tf.debugging.assert_proper_iterable([tf.ones([])])
    with pytest.raises(TypeError):
        tf.debugging.assert_proper_iterable(tf.ones([2]))
    found = [tf.debugging.is_numeric_tensor(x) for x in (tf.ones([]), tf.constant("a"), 1.0)]
    assert found == [True, False, False]
