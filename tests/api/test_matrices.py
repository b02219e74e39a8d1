"""`tf.linalg` and `tf.signal`."""

import numpy as np
import pytest

import plait as tf
from tests.api import matrix_programs
from tests.api.recorded_programs import assert_recorded, compare

PROGRAMS = matrix_programs.programs(tf)


@pytest.mark.parametrize("traced", [False, "open", "unknown"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_values_and_gradients_are_tensorflows(name, traced, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    compare(tf, matrix_programs, name, traced)


@pytest.mark.parametrize("name", PROGRAMS)
def test_known_shapes_give_the_same_values_and_known_shapes(name, monkeypatch):
    monkeypatch.setenv("PLAIT_COMPILE", "never")
    traces = []

    def wrap(function, **options):
        def call(*inputs):
            traces.append(tf.function(function, **options).get_concrete_function(*inputs))
            return traces[0](*inputs)

        return call

    results = PROGRAMS[name](tf, wrap)
    assert_recorded(tf, matrix_programs, name, results)
    inferred = [x.shape.as_list() for x in traces[0].structured_outputs]
    assert inferred == [x.shape.as_list() for x in results]


def test_a_triangular_system_of_several_blocks():
    draws = np.random.RandomState(0)
    matrix, x = draws.normal(size=(150, 150)) + 20 * np.eye(150), draws.normal(size=(150, 2))
    np.testing.assert_allclose(tf.linalg.triangular_solve(matrix, np.tril(matrix) @ x), x)


def test_lu_factors_give_the_matrix_its_inverse_and_solutions():
    matrix = np.random.RandomState(0).normal(size=(2, 4, 4))
    factors = tf.linalg.lu(matrix)
    np.testing.assert_allclose(tf.linalg.lu_reconstruct(*factors), matrix)
    np.testing.assert_allclose(tf.linalg.lu_matrix_inverse(*factors), np.linalg.inv(matrix))
    np.testing.assert_allclose(tf.linalg.lu_solve(*factors, matrix), [np.eye(4)] * 2, atol=1e-12)


def test_an_operator_follows_its_variable():
    diagonal = tf.Variable([1.0, 2.0])
    operator = tf.linalg.LinearOperatorDiag(diagonal)
    diagonal.assign([3.0, 0.0])
    assert operator.matvec([1.0, 1.0]).numpy().tolist() == [3, 0]
    assert [each is diagonal for each in operator.trainable_variables] == [True]
    with pytest.raises(tf.errors.InvalidArgumentError, match="singular"):
        operator.assert_non_singular()


def test_a_subclass_needs_only_a_shape_and_a_product():
    class Flip(tf.linalg.LinearOperator):
        def _shape(self):
            return tf.TensorShape([2, 2])

        def _matmul(self, x, adjoint=False, adjoint_arg=False):
            return x[..., ::-1, :]

    flip = Flip(tf.float32)
    assert flip.determinant().numpy() == -1
    assert flip.solvevec([1.0, 2.0]).numpy().tolist() == [2, 1]
    assert flip.cond().numpy() == 1
    flip.assert_self_adjoint()
    flip.assert_non_singular()
    with pytest.raises(tf.errors.InvalidArgumentError, match="positive definite"):
        flip.assert_positive_definite()


def test_stft_takes_lengths_that_the_graph_computes():
    signal = tf.sin(tf.range(40.0))
    traced = tf.function(tf.signal.stft)(signal, tf.constant(9), tf.constant(4), pad_end=True)
    np.testing.assert_allclose(traced, tf.signal.stft(signal, 9, 4, 16, pad_end=True), atol=1e-5)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda: tf.signal.irfft(tf.constant([1j]))),
        (ValueError, lambda: tf.signal.frame(1, 2, 2)),
        (ValueError, lambda: tf.signal.dct([1.0, 2.0], 1, norm="ortho")),
        (NotImplementedError, lambda: tf.signal.dct([1.0, 2.0], axis=0)),
        (ValueError, lambda: tf.signal.linear_to_mel_weight_matrix(upper_edge_hertz=5000.0)),
        (TypeError, lambda: tf.linalg.pinv([[1, 2]])),
        (ValueError, lambda: tf.linalg.LinearOperatorIdentity(2).matvec([1.0])),
        (tf.errors.InvalidArgumentError, lambda: tf.linalg.trace([1.0, 2.0])),
    ],
)
def test_bad_input(error, call):
    with pytest.raises(error):
        call()
