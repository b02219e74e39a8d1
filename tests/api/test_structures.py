"""Linear operators, band matrices, transforms over any axes, and seeded distributions."""

import numpy as np
import pytest
from scipy import stats

import plait as tf
from tests.api import structure_programs
from tests.api.recorded_programs import compare
from tests.api.structure_programs import NAMES, PROGRAMS, arrays, operators

la = tf.linalg


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_results_are_tensorflows(name, traced):
    compare(tf, structure_programs, name, traced)


@pytest.mark.parametrize("name", NAMES.split())
def test_a_slice_of_an_operator_is_a_slice_of_its_batch(name):
    operator = operators(la, *map(tf.constant, arrays("float64", (2, 4, 4), (2, 4))))[name]()
    assert operator[1:].shape == [1, 4, 4]
    np.testing.assert_allclose(operator[1].to_dense(), operator.to_dense()[1], atol=1e-12)


def test_products_keep_what_structure_they_can():
    lower = la.LinearOperatorLowerTriangular([[2.0, 9.0], [1.0, 3.0]], is_non_singular=True)
    diagonal, scaled = la.LinearOperatorDiag([1.0, 2.0]), la.LinearOperatorScaledIdentity(2, 3.0)
    for left, right, kind in [
        (diagonal, lower, la.LinearOperatorLowerTriangular),
        (lower, diagonal, la.LinearOperatorLowerTriangular),
        (scaled, diagonal, la.LinearOperatorDiag),
        (scaled, scaled, la.LinearOperatorScaledIdentity),
        (lower, la.LinearOperatorZeros(2), la.LinearOperatorZeros),
        (la.LinearOperatorIdentity(2), scaled, la.LinearOperatorScaledIdentity),
        (lower, lower.H, la.LinearOperatorComposition),
    ]:
        assert type(left @ right) is kind
        np.testing.assert_allclose((left @ right).to_dense(), left.to_dense() @ right.to_dense())
    np.testing.assert_allclose((lower @ lower.H).cholesky().to_dense(), lower.to_dense())
    assert lower.inverse().inverse() is lower


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
@pytest.mark.parametrize(
    ("lengths", "axes", "norm"),
    [(None, [1, 2], None), ([5, 2], [2, 0], "ortho"), (None, [1], "forward")],
)
def test_transforms_over_any_axes_are_numpys(name, lengths, axes, norm):
    (x,) = arrays("float64" if name == "rfftn" else "complex128", (3, 5, 4))

    def transform(x):
        return getattr(tf.signal, f"{name}d")(x, lengths, axes, norm)

    traced = tf.function(transform, input_signature=[tf.TensorSpec(None, x.dtype)])
    for result in (transform(tf.constant(x)), traced(x)):
        np.testing.assert_allclose(
            result, getattr(np.fft, name)(x, lengths, axes, norm), atol=1e-12
        )


@pytest.mark.parametrize(("low", "high"), [(-1.0, 2.0), (40.0, np.inf), (-9.0, -8.5)])
def test_truncated_normals_have_their_distribution_in_the_tails_too(low, high):
    draws = tf.random.stateless_parameterized_truncated_normal([2000], [1, 2], 0.0, 1.0, low, high)
    assert stats.kstest(draws.numpy(), stats.truncnorm(low, high).cdf).pvalue > 0.01


def test_only_the_euclidean_norm_of_complex_numbers_is_complex():
    x = tf.constant([3j, 4])
    assert [la.norm(x, order).dtype for order in (1, 2)] == [tf.float64, tf.complex128]
    np.testing.assert_allclose(la.normalize(x, 1)[0], [3j / 7, 4 / 7])


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda: tf.signal.dct([1, 2])),
        (TypeError, lambda: tf.signal.hann_window(4.0)),
        (ValueError, lambda: tf.signal.mdct(tf.ones(12), 6)),
        (tf.errors.InvalidArgumentError, lambda: tf.signal.fftshift([1.0], [0, 5])),
        (tf.errors.InvalidArgumentError, lambda: la.eigh_tridiagonal([1.0, 2.0], [1.0, 2.0])),
        (ValueError, lambda: la.LinearOperatorPermutation([0, 0])),
        (ValueError, lambda: la.LinearOperatorIdentity(-1)),
        (ValueError, lambda: la.LinearOperatorZeros(2, 3)),
    ],
)
def test_bad_input(error, call):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize(
    "function",
    [
        la.sqrtm,
        la.logm,
        lambda x: la.tridiagonal_solve(x, x),
        lambda x: la.banded_triangular_solve(x, x),
    ],
)
def test_complex_gradients_agree_with_finite_differences(function):
    x, direction, weights = map(tf.constant, arrays("complex128", *[(3, 3)] * 3))

    def loss(x):
        return tf.math.real(tf.reduce_sum(function(x) * weights))

    with tf.GradientTape() as tape:
        tape.watch(x)
        total = loss(x)
    slope = (loss(x + 1e-6 * direction) - loss(x - 1e-6 * direction)) / 2e-6
    np.testing.assert_allclose(np.vdot(tape.gradient(total, x), direction).real, slope, 1e-5)


def test_a_state_is_as_long_as_its_algorithm_needs():
    assert tf.random.create_rng_state([7], "threefry").numpy().tolist() == [0, 7]
    assert tf.random.Generator.from_seed(tf.constant(7)).state.numpy().tolist() == [0, 0, 7]
