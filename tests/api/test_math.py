"""The mathematical functions that do more than apply one op."""

import numpy as np
import pytest

import plait as tf
from plait._src.runtime.executable import Executable
from plait.compat import v1
from tests.commands import output_of

X = np.random.RandomState(0).normal(size=(2, 3, 4)).astype(np.float32)
Y = np.random.RandomState(1).normal(size=(4, 3, 5)).astype(np.float32)
NORM = np.linalg.norm(X)

COMPOSITIONS = {
    "sum of all": (tf.reduce_sum, X.sum()),
    "max keeps axes": (lambda x: tf.reduce_max(x, keepdims=True), X.max(keepdims=True)),
    "logsumexp": (lambda x: tf.reduce_logsumexp(x + 99, 1) - 99, np.log(np.exp(X).sum(1))),
    "std": (lambda x: tf.math.reduce_std(x, [0, 2]), X.std((0, 2))),
    "count": (lambda x: tf.math.count_nonzero(x > 0, -1), (X > 0).sum(-1)),
    "norm": (tf.norm, NORM),
    "3-norm": (lambda x: tf.norm(x, 3, 1), np.linalg.norm(X, 3, 1)),
    "matrix 1-norm": (lambda x: tf.norm(x, 1, (1, 2)), np.linalg.norm(X, 1, (1, 2))),
    "matrix inf-norm": (lambda x: tf.norm(x, np.inf, (1, 2)), np.linalg.norm(X, np.inf, (1, 2))),
    "l2_normalize": (tf.math.l2_normalize, X / NORM),
    "normalize": (lambda x: tf.linalg.normalize(x)[0], X / NORM),
    "transpose": (tf.linalg.matrix_transpose, X.mT),
    "matmul": (lambda x: tf.matmul(x, x, transpose_b=True), X @ X.mT),
    "matvec": (lambda x: tf.linalg.matvec(x, Y[:, 0, 0]), X @ Y[:, 0, 0]),
    "operator @": (lambda x: x @ Y[:, 0], X @ Y[:, 0]),
    "clip_by_value": (lambda x: tf.clip_by_value(x, 0, 1), X.clip(0, 1)),
    "clip_by_norm": (lambda x: tf.clip_by_norm(x, 2), X * 2 / NORM),
    "polyval": (lambda x: tf.math.polyval([2, 0, 1], x), 2 * X * X + 1),
    "log_sigmoid": (tf.math.log_sigmoid, -np.log1p(np.exp(-X))),
    "xor": (lambda x: tf.math.logical_xor(x > 0, x < 1), (X > 0) ^ (X < 1)),
}


def assert_close(tensor, expected):
    np.testing.assert_allclose(tensor, expected, 1e-5, 2e-5, strict=True)


@pytest.mark.parametrize("shape", [[None, None, None], None], ids=["open", "unknown"])
@pytest.mark.parametrize("name", COMPOSITIONS)
def test_composition_eagerly_and_traced(name, shape, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    function, expected = COMPOSITIONS[name]
    assert_close(function(tf.constant(X)), expected)
    traced = tf.function(lambda x: function(x), [tf.TensorSpec(shape)], autograph=False)
    assert_close(traced(X), expected)


@pytest.mark.parametrize("axes", [0, 1, [[1, 2], [1, 0]], [-1, 0]])
def test_tensordot_keeps_the_sizes_that_are_known(axes):
    expected = np.tensordot(X, Y, axes)

    @tf.function(input_signature=[tf.TensorSpec([None, 3, 4])], autograph=False)
    def product(x):
        result = tf.tensordot(x, Y, axes)
        assert result.shape.as_list() == [None, *expected.shape[1:]]
        return result

    assert_close(product(X), expected)


def test_reducing_an_unknown_rank_gives_a_scalar(v1_mode):
    assert tf.reduce_mean(v1.placeholder(tf.float32)).shape == []


def test_division_makes_floats_of_integers():
    assert_close(tf.constant([1, 3]) / 2, np.array([0.5, 1.5]))
    assert_close(3 / tf.constant([2], tf.uint8), np.float32([1.5]))
    assert_close(tf.math.divide_no_nan([1, 1], [0, 2]), np.array([0, 0.5]))
    assert_close(v1.div([-7], 2), np.int32([-4]))
    with pytest.raises(TypeError):
        tf.constant([1]) / tf.constant([1.0])


def test_saturate_cast_stops_inside_the_range():
    assert tf.saturate_cast([300.0, -2.0], tf.uint8).numpy().tolist() == [255, 0]
    assert tf.saturate_cast([3e9, -3e9], tf.int32).numpy().tolist() == [2**31 - 128, -(2**31)]
    assert tf.saturate_cast([-5, 5], tf.uint64).numpy().tolist() == [0, 5]


def test_global_norm_clipping_skips_none_and_keeps_slices_sparse():
    slices = tf.IndexedSlices(tf.constant([[4.0]]), tf.constant([1]), tf.constant([3, 1]))
    (dense, missing, sparse), norm = tf.clip_by_global_norm([tf.constant([3.0]), None, slices], 1)
    assert (float(norm), missing) == (5, None)
    assert_close(dense, np.float32([0.6]))
    assert_close(sparse.values, np.float32([[0.8]]))
    assert np.isnan(tf.clip_by_global_norm([[1.0, np.inf]], 1)[0][0]).all()


def test_gradients_are_finite_at_zero():
    x = tf.zeros([2])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.clip_by_norm(x, 1) + tf.math.xdivy(x, x) + tf.math.divide_no_nan(1.0, x)
    assert_close(tape.gradient(y, x), np.float32([1, 1]))


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize(
    ("function", "slopes"),
    [
        ("xlogy", [np.log(0.5), np.log(3), -np.inf, np.nan, np.inf, np.nan]),
        ("xlog1py", [np.log(1.5), np.log(4), 0, -np.inf, np.inf, np.nan]),
        ("xdivy", [0] * 6),
    ],
)
def test_slopes_where_the_first_operand_is_zero(function, slopes, traced):
    def run(x, y):
        with tf.GradientTape() as tape:
            tape.watch([x, y])
            z = getattr(tf.math, function)(x, y)
        return z, *tape.gradient(z, [x, y])

    y = tf.constant([0.5, 3, 0, -1, np.inf, np.nan])
    z, dx, dy = (tf.function(run) if traced else run)(tf.zeros(6), y)
    assert_close(dx, np.float32(slopes))
    assert not np.any(z) and not np.signbit(z).any() and not np.any(dy)


def test_second_derivative_of_a_product_with_a_zero():
    x = tf.constant([0.0, 2.0, 3.0])
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            product = tf.reduce_prod(x)
        slopes = inner.gradient(product, x)
    assert_close(slopes, np.float32([6, 0, 0]))
    assert_close(outer.gradient(slopes, x), np.float32([5, 3, 2]))


def test_complex_operands_are_conjugated_only_where_asked():
    z = (X[0] + 1j * X[1]).astype(np.complex64)
    for operand in (z, z[None]):
        assert_close(tf.matmul(operand, operand, transpose_a=True), operand.mT @ operand)
        assert_close(tf.matmul(operand, operand, adjoint_a=True), operand.mT.conj() @ operand)
    assert_close(abs(tf.constant(z)), abs(z))


def test_version_1_argument_names():
    assert v1.reduce_sum(X, reduction_indices=1, keep_dims=True).shape == [2, 1, 4]
    assert_close(v1.argmax(X, dimension=2), X.argmax(2))
    assert v1.to_float([1]).dtype == tf.float32
    with pytest.raises(ValueError, match="not both"):
        v1.reduce_sum(X, axis=0, reduction_indices=1)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda: tf.add_n([])),
        (ValueError, lambda: tf.matmul([1.0], [[1.0]])),
        (ValueError, lambda: tf.matmul(X, X, transpose_a=True, adjoint_a=True)),
        (ValueError, lambda: tf.clip_by_value([1.0], [1.0, 2.0], 3.0)),
        (ValueError, lambda: tf.norm(X, "fro")),
        (ValueError, lambda: tf.tensordot(X, Y, 4)),
        (ValueError, lambda: tf.scalar_mul([1.0], X)),
        (TypeError, lambda: tf.math.reduce_std([1, 2])),
        (TypeError, lambda: tf.argmax(X, [1])),
        (TypeError, lambda: tf.linalg.global_norm(tf.constant(X))),
    ],
)
def test_bad_arguments(error, call):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize(
    "function",
    [
        lambda z: z * z / (z + 3) - tf.math.divide_no_nan(z, z * z + 5) + z ** (z / 4),
        lambda z: tf.tanh(z) + tf.sigmoid(z) + tf.sqrt(z) + tf.math.rsqrt(z) + tf.sin(z),
        lambda z: tf.matmul(z, z, transpose_a=True) + tf.matmul(z[None], z, adjoint_a=True),
        lambda z: tf.reduce_prod(z, 0) + tf.math.cumprod(z) + tf.math.squared_difference(z, 1),
    ],
)
def test_complex_gradients_agree_with_differences(function):
    z, direction = (np.complex128(x[0, :3, :2] + 1j * x[1, :3, :2]) for x in (X, Y))

    def loss(z):
        return tf.reduce_sum(abs(function(tf.convert_to_tensor(z))))

    variable = tf.Variable(z)
    with tf.GradientTape() as tape:
        total = loss(variable)
    slope = np.vdot(tape.gradient(total, variable), direction).real
    measured = float(loss(z + 1e-6 * direction) - loss(z - 1e-6 * direction)) / 2e-6
    assert slope == pytest.approx(measured, 1e-5)


def test_gradients_of_reductions_compile_when_sizes_are_open(monkeypatch):
    monkeypatch.delenv("PLAIT_COMPILE", raising=False)

    def gradients(x, y):
        with tf.GradientTape() as tape:
            tape.watch([x, y])
            z = x * y
            total = sum(f(z, 0) for f in (tf.reduce_mean, tf.reduce_max, tf.reduce_prod))
        return tape.gradient(total, [x, y])

    with tf.Graph().as_default():
        inputs = [v1.placeholder(tf.float32, [None, None]) for _ in range(2)]
        executable = Executable(inputs, gradients(*inputs))
    for feeds in ([X[0], X[1]], [X[0, :1], X[1, :, :1]]):
        expected = gradients(*map(tf.constant, feeds))
        for result, wanted in zip(executable.run(feeds), expected, strict=True):
            assert_close(result, wanted.numpy())
    assert [(plan.compiled, plan.callbacks) for plan in executable.plans] == [(True, [])] * 2


def test_saturate_cast_holds_each_part_of_a_complex_number():
    wide, largest = tf.constant([1e300 - 2j], tf.complex128), np.finfo(np.float32).max
    assert_close(tf.saturate_cast(wide, tf.complex64), np.complex64([largest - 2j]))
    assert_close(tf.saturate_cast(wide, tf.uint8), np.uint8([255]))
    assert_close(tf.saturate_cast([3], tf.complex64), np.complex64([3]))


def test_scalar_mul_takes_the_type_of_an_array():
    assert_close(tf.scalar_mul(2, np.array([0.25, 2])), np.array([0.5, 4]))


def test_version_1_gives_xlogy_no_slope_where_x_is_zero():
    code = """
import tensorflow as tf
x = tf.constant([0.0, 0, 2])
print(tf.Session().run(tf.gradients(tf.math.xlogy(x, [0.0, 3, 3]), x))[0].round(1))
"""
    assert output_of("python", "--v1", "-c", code) == "[0.  0.  1.1]\n"
