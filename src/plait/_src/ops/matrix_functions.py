"""Square roots and logarithms of matrices, which SciPy computes from their Schur forms."""

from __future__ import annotations

import warnings

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.matrices import FACTORABLE, square_shape, widened
from plait._src.ops.scipy_functions import scipy_module
from plait._src.ops.solving import matrix_function_gradient


def _each(name: str, matrices: Array, takes_singular: bool) -> Array:
    """A function of `scipy.linalg`, or NaN for a matrix that has no result of its own type."""
    function, wide = getattr(scipy_module("linalg", name), name), widened(matrices)
    results = np.full_like(wide, np.nan if wide.dtype.kind == "f" else complex(np.nan, np.nan))
    for index in np.ndindex(wide.shape[:-2]) if wide.size else ():
        matrix = wide[index]
        if not np.isfinite(matrix).all() or not (takes_singular or np.linalg.slogdet(matrix)[0]):
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = function(matrix)
        if wide.dtype.kind == "c":
            results[index] = result
        elif np.abs(result.imag).max() <= 1e-7 * np.abs(result).max():
            results[index] = result.real
    return results.astype(matrices.dtype)


@op(T=FACTORABLE, shape=square_shape)
def MatrixSquareRoot(input: T) -> T:
    """The principal square root of each matrix."""
    return _each("sqrtm", input, True)


@MatrixSquareRoot.gradient
def square_root_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return matrix_function_gradient(MatrixSquareRoot, dy, input)


@op(T=dtypes.COMPLEX, shape=square_shape)
def MatrixLogarithm(input: T) -> T:
    """The principal logarithm of each matrix."""
    return _each("logm", input, False)


@MatrixLogarithm.gradient
def logarithm_gradient(dy: Tensor, input: Tensor) -> Tensor:
    return matrix_function_gradient(MatrixLogarithm, dy, input)
