"""`einsum` and sorting against NumPy, eagerly and with open sizes."""

import numpy as np
import pytest

import plait as tf

DRAWS = np.random.RandomState(0)


def both_ways(function, *arrays):
    signature = [tf.TensorSpec([None] * x.ndim, x.dtype) for x in arrays]
    return [run(*arrays).numpy() for run in (function, tf.function(function, signature))]


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bqhd,bkhd->bhqk", [(2, 3, 4, 5), (2, 6, 4, 5)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i,j->ji", [(2,), (3,)]),
        ("iji->j", [(3, 2, 3)]),
        ("ii", [(3, 3)]),
        ("ab,bc,cd->da", [(2, 3), (3, 0), (0, 4)]),
        ("ab, ab -> ", [(2, 3), (2, 3)]),
    ],
)
def test_einsum(equation, shapes):
    arrays = [DRAWS.rand(*shape) for shape in shapes]
    for result in both_ways(lambda *xs: tf.linalg.einsum(equation, *xs), *arrays):
        np.testing.assert_allclose(result, np.einsum(equation, *arrays), strict=True)


@pytest.mark.parametrize("equation", ["ij,jk", "ij->ii", "ij->k", "i->i", "i1->i", "ii", "...j->j"])
def test_einsum_refuses_what_does_not_fit(equation):
    with pytest.raises(ValueError, match="einsum"):
        tf.linalg.einsum(equation, tf.ones([2, 3]))


def test_einsum_does_not_broadcast_a_letter():
    signature = [tf.TensorSpec([None, None])] * 2
    function = tf.function(lambda a, b: tf.linalg.einsum("bi,bi->b", a, b), signature)
    with pytest.raises(tf.errors.InvalidArgumentError):
        function(tf.ones([1, 3]), tf.ones([2, 3]))


@pytest.mark.parametrize("axis", [0, -1, -2])
@pytest.mark.parametrize("dtype", ["int32", "uint8", "float32"])
def test_sorting(axis, dtype):
    x = DRAWS.randint(0, 4, (3, 5, 4)).astype(dtype)
    for result in both_ways(lambda x: tf.argsort(x, axis), x):
        np.testing.assert_array_equal(result, np.argsort(x, axis, kind="stable"))
    for result in both_ways(lambda x: tf.sort(x, axis), x):
        np.testing.assert_array_equal(result, np.sort(x, axis), strict=True)
    descending = tf.sort(x, axis, "DESCENDING")
    np.testing.assert_array_equal(descending, np.flip(np.sort(x, axis), axis))
