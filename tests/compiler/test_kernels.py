"""Generated kernels at awkward values and sizes."""

import math

import numpy as np
import pytest

import plait as tf

FLOATS = [(np.float32, 1e-6), (np.float64, 1e-14)]


def compiled(function, *arrays):
    """`function` with every size open, which must need no NumPy kernel."""
    specs = [tf.TensorSpec([None] * array.ndim, array.dtype) for array in arrays]
    traced = tf.function(function, specs)
    result = traced(*arrays)
    (plan,) = traced.get_concrete_function().trace.executable.plans
    assert plan.compiled and plan.callbacks == []
    return result.numpy()


def awkward(dtype):
    limits = np.finfo(dtype)
    edges = [0, np.inf, np.nan, 1, limits.max, limits.tiny, limits.eps, np.log(limits.max) - 0.01]
    positive = np.concatenate([edges, np.geomspace(1e-30, 1e3, 2001)]).astype(dtype)
    return np.concatenate([positive, -positive])


@pytest.mark.parametrize(("dtype", "tolerance"), FLOATS)
@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "tanh", "sigmoid"])
def test_functions_are_right_in_the_tails(name, dtype, tolerance):
    x = awkward(dtype)
    reference = getattr(np, name, lambda wide: 1 / (1 + np.exp(-wide)))
    with np.errstate(all="ignore"):
        expected = reference(x.astype(np.longdouble)).astype(dtype)
    result = compiled(getattr(tf.math, name), x)
    np.testing.assert_allclose(result, expected, tolerance, 2 * np.finfo(dtype).tiny)


@pytest.mark.parametrize(("dtype", "tolerance"), FLOATS)
@pytest.mark.parametrize(
    "name", ["sin", "cos", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"]
)
def test_circular_and_hyperbolic_functions(name, dtype, tolerance):
    extra = [np.arange(1, 10**5, 37) * np.pi / 2, np.geomspace(1e3, 1e37, 200), [89.3, 710.3]]
    x = np.concatenate([awkward(dtype), *extra, 1 + np.linspace(-1e-4, 1e-4, 9)]).astype(dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
    result = compiled(getattr(tf.math, name), x)
    np.testing.assert_allclose(result, expected, tolerance, 2 * np.finfo(dtype).tiny)
    assert result[x == 0].tobytes() == expected[x == 0].tobytes() or name == "acosh"


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-12)])
@pytest.mark.parametrize("name", ["erf", "erfc"])
def test_error_functions_keep_their_relative_accuracy(name, dtype, tolerance):
    x = np.concatenate([awkward(dtype), np.linspace(-27, 27, 4001, dtype=dtype)])
    expected = np.array(list(map(getattr(math, name), x)), dtype)
    result = compiled(getattr(tf.math, name), x)
    np.testing.assert_allclose(result, expected, tolerance, 2 * np.finfo(dtype).tiny)
    np.testing.assert_array_equal(result[abs(x) > 30], expected[abs(x) > 30])


@pytest.mark.parametrize(("dtype", "tolerance"), FLOATS)
@pytest.mark.parametrize("name", ["pow", "atan2"])
def test_functions_of_two_arguments(name, dtype, tolerance):
    values = [0, np.inf, np.nan, 1, 2, 3, 0.5, 1.0001, 2**23 + 1, *np.geomspace(1e-9, 1e9, 90)]
    x = np.array([values, np.negative(values)], dtype).reshape(-1, 1)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x.astype(np.longdouble), x.T).astype(dtype)
    result = compiled(getattr(tf.math, name), x, x.T)
    np.testing.assert_allclose(result, expected, tolerance, 2 * np.finfo(dtype).tiny)
    assert (np.signbit(result) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_powers_that_fit_are_exact(dtype):
    limit = 2 ** (np.finfo(dtype).nmant + 1)
    cases = [(x, y, x**y) for x in range(-300, 300) for y in range(54) if abs(x**y) < limit]
    x, y, expected = np.array(cases, dtype).T
    np.testing.assert_array_equal(compiled(tf.pow, x, y), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.uint32])
def test_integer_division_is_exact_at_the_limits(dtype):
    top = np.iinfo(dtype).max
    x = np.array([1, 2, 3, 7, top // 3, top // 2, top // 2 + 1, top - 1, top], dtype)
    np.testing.assert_array_equal(compiled(tf.math.floordiv, x[:, None], x), x[:, None] // x)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_integer_division_neither_traps_nor_truncates(dtype):
    lowest = np.iinfo(dtype).min
    x, y = np.array([[7, -7, 7, -7, lowest], [2, 2, -2, -2, -1]], dtype)
    assert compiled(tf.math.floordiv, x, y).tolist() == [3, -4, -4, 3, lowest]
    assert compiled(tf.math.floormod, x, y).tolist() == [1, 1, -1, -1, 0]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"test_kernels\.py"):
        compiled(lambda a, b: a // b, x, y * 0)


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.int64])
@pytest.mark.parametrize("shift", [tf.bitwise.left_shift, tf.bitwise.right_shift])
def test_shifts_hold_their_count_within_the_width(shift, dtype):
    x = np.array([-100, -1, 0, 1, 7, 8, 31, 32, 63, 64, 127]).astype(dtype)
    np.testing.assert_array_equal(compiled(shift, x[:, None], x), shift(x[:, None], x))


def test_denormals_are_flushed_only_while_a_plan_runs():
    compiled(lambda x: x * x, np.ones(3, np.float32))
    assert np.float32(1e-30) * np.float32(1e-10) > 0


@pytest.mark.parametrize(("dtype", "tolerance"), FLOATS)
@pytest.mark.parametrize("flip_a", [False, True])
@pytest.mark.parametrize("flip_b", [False, True])
def test_products_of_every_raggedness(dtype, tolerance, flip_a, flip_b):
    rng = np.random.default_rng(0)
    specs = [tf.TensorSpec([None, None], dtype)] * 2
    product = tf.function(lambda a, b: tf.matmul(a, b, flip_a, flip_b) + 1, specs)
    shapes = [(1, 1, 1), (0, 3, 2), (3, 0, 2), (5, 7, 32), (8, 321, 17), (300, 650, 131)]
    for rows, depth, columns in shapes + rng.integers(1, 40, (20, 3)).tolist():
        a, b = (rng.normal(size=s).astype(dtype) for s in ((rows, depth), (depth, columns)))
        result = product(a.T if flip_a else a, b.T if flip_b else b)
        expected = a.astype(float) @ b + 1
        np.testing.assert_allclose(result, expected, 0, tolerance * (depth + 1), strict=False)


def test_constant_weights_are_packed_whatever_their_layout():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(9, 400)), rng.normal(size=(150, 400))
    result = compiled(lambda a: tf.matmul(a, weights, transpose_b=True), x)
    np.testing.assert_allclose(result, x @ weights.T, 1e-10)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((100_003,), None),
        ((3, 50_001), 1),
        ((40_001, 5), 0),
        ((700, 9, 70), (0, 1)),
        ((90, 3, 400), (0, 2)),
    ],
)
@pytest.mark.parametrize("is_open", [False, True])
def test_long_reductions(shape, axes, is_open):
    x = np.random.default_rng(0).normal(size=shape)
    reduced = np.arange(len(shape)) if axes is None else np.atleast_1d(axes)
    spec = [None if is_open and axis in reduced else size for axis, size in enumerate(shape)]

    def reduce(a):
        doubled = a * 2
        return doubled, tf.reduce_sum(doubled, axes), tf.reduce_max(doubled + 1, axes)

    results = tf.function(reduce, [tf.TensorSpec(spec, tf.float64)])(x)
    for got, want in zip(results, [2 * x, 2 * x.sum(axes), 2 * x.max(axes) + 1], strict=True):
        np.testing.assert_allclose(got, want, 1e-9)


def test_a_long_float32_sum_stays_accurate():
    x = np.full(20_000_000, 0.1, np.float32)
    np.testing.assert_allclose(compiled(tf.reduce_sum, x), 2e6, 2e-5)


def test_maps_and_row_reductions_fuse_into_one_kernel():
    @tf.function(input_signature=[tf.TensorSpec([None, 7])])
    def normalize(x):
        centred = tf.tanh(x) - tf.reduce_mean(tf.tanh(x), -1, keepdims=True)
        return tf.nn.softmax(centred * tf.math.rsqrt(tf.reduce_sum(centred**2, -1, keepdims=True)))

    normalize(np.random.default_rng(0).normal(size=(5, 7)).astype(np.float32))
    (plan,) = normalize.get_concrete_function().trace.executable.plans
    assert plan.kernel_count == 1
