import json
import math
import sys

import numpy as np
import pytest

import plait as tf
from tests.api.math_programs import ANSWERS, CALLS, answer, split

CASES = list(zip(CALLS, json.loads(ANSWERS.read_text()), strict=True))
REFUSED = (ValueError, tf.errors.InvalidArgumentError)


def without_shapes(program, tensors):
    return tf.function(program, input_signature=[tf.TensorSpec(None, x.dtype) for x in tensors])


@pytest.mark.parametrize(("call", "recorded"), CASES, ids=[call[0] for call in CALLS])
def test_function_gives_tensorflows_answer_eagerly_and_traced(call, recorded):
    name, wanted = recorded
    assert name == call[0]
    program, tensors = split(tf, *call)
    for runner in (program, without_shapes(program, tensors)):
        found = answer(tf, runner, tensors)
        if isinstance(wanted, str):
            assert found == wanted
            continue
        assert [output[:2] for output in found] == [output[:2] for output in wanted]
        for ours, theirs in zip(found, wanted, strict=True):
            np.testing.assert_allclose(ours[2], theirs[2], rtol=1e-5, atol=1e-6)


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
    for runner, error in zip((check, without_shapes(check, tensors)), REFUSED, strict=True):
        if holds:
            assert runner(*tensors).shape == [2, 3]
        else:
            with pytest.raises(error):
                runner(*tensors)


def test_assert_rank_in():
    def check(x):
        tf.debugging.assert_rank_in(x, (0, 2), message="no vectors")
        return x

    for runner, error in zip((check, without_shapes(check, [tf.ones([])])), REFUSED, strict=True):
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
