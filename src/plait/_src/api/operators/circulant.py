"""Circular convolutions, as operators that the Fourier transform makes diagonal."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from plait._src.api import debugging, fourier, linalg
from plait._src.api.operators.base import LinearOperator
from plait._src.api.operators.parts import (
    Hints,
    as_complex,
    commuting_hints,
    given_arguments,
    implied,
    kept,
    oriented,
)
from plait._src.api.reductions import (
    reduce_prod,
    reduce_sum,
)
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_row
from plait._src.ops.shaping import Reshape, Shape
from plait._src.ops.transcendental import Log

_TRANSFORMS = {
    1: (fourier.fft, fourier.ifft),
    2: (fourier.fft2d, fourier.ifft2d),
    3: (fourier.fft3d, fourier.ifft3d),
}


class _Circulant(LinearOperator):
    _depth: int

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any,
        is_non_singular: bool | None,
        is_self_adjoint: bool | None,
        is_positive_definite: bool | None,
        is_square: bool | None,
        name: str,
    ) -> None:
        parameters = given_arguments(locals())
        self._spectrum = kept(spectrum, self._depth)
        if not self._spectrum.dtype.is_complex:
            is_self_adjoint = implied(is_self_adjoint, "self-adjoint", "A real spectrum's operator")
        is_square = implied(is_square, "square", "This operator")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(input_output_dtype, None, *hints, name, parameters)

    spectrum = property(lambda self: self._spectrum)
    block_depth = property(lambda self: self._depth)
    block_shape = property(lambda self: self._spectrum.shape[-self._depth :])

    def block_shape_tensor(self) -> Tensor:
        """The sizes of the axes that the convolution runs over."""
        return Shape(self._spectrum)[-self._depth :]

    def convolution_kernel(self, name: str = "convolution_kernel") -> Tensor:
        """The inverse Fourier transform of the spectrum."""
        return cast_to(_TRANSFORMS[self._depth][1](as_complex(self._spectrum)), self.dtype)

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> Any:
        """Fails unless the matrices are real."""
        kernel = _TRANSFORMS[self._depth][1](as_complex(self._spectrum))
        error = abs(kernel - conjugate(kernel)) / 2
        rounding = float(np.finfo(dtypes.numpy_dtype(error.dtype)).eps)
        limit = rounding * cast_to(self.domain_dimension_tensor(), error.dtype)
        return debugging.assert_less(error, limit, "The spectrum is not Hermitian.", name=name)

    def _shape(self) -> TensorShape:
        side = self.block_shape.num_elements()
        return self._spectrum.shape[: -self._depth].concatenate([side, side])

    def _shape_tensor(self) -> Tensor:
        side = reduce_prod(self.block_shape_tensor())
        return ConcatV2([Shape(self._spectrum)[: -self._depth], [side, side]], 0)

    def _flat(self) -> Tensor:
        return Reshape(as_complex(self._spectrum), self.shape_tensor()[:-1])

    def _convolved(self, x: Tensor, factors: Tensor, adjoint: bool) -> Tensor:
        def transformed(transform: Any, rows: Tensor) -> Tensor:
            blocks = Reshape(rows, ConcatV2([Shape(rows)[:-1], self.block_shape_tensor()], 0))
            return Reshape(transform(blocks), Shape(rows))

        forward, inverse = _TRANSFORMS[self._depth]
        rows = transformed(forward, cast_to(linalg.matrix_transpose(x), factors.dtype))
        rows = transformed(inverse, rows * as_row(conjugate(factors) if adjoint else factors))
        return cast_to(linalg.matrix_transpose(rows), self.dtype)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._convolved(oriented(x, adjoint_arg), self._flat(), adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._convolved(oriented(rhs, adjoint_arg), 1 / self._flat(), adjoint)

    def _determinant(self) -> Tensor:
        return cast_to(reduce_prod(self._flat(), -1), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return cast_to(reduce_sum(Log(abs(self._flat())), -1), self.dtype)

    def _trace(self) -> Tensor:
        return cast_to(reduce_sum(self._flat(), -1), self.dtype)

    def _eigvals(self) -> Tensor:
        return Reshape(self._spectrum, self.shape_tensor()[:-1])

    def _like(self, spectrum: Tensor, hints: Hints) -> LinearOperator:
        kind: Any = type(self)
        return kind(spectrum, self.dtype, *hints)

    def _adjoint(self) -> LinearOperator:
        return self._like(conjugate(convert_to_tensor(self._spectrum)), self._hints)

    def _inverse(self) -> LinearOperator:
        return self._like(1 / self._spectrum, self._hints)

    def _product(self, right: Any) -> LinearOperator:
        if (
            type(right) is type(self)
            and right.spectrum.dtype is self._spectrum.dtype
            and right.block_shape == self.block_shape
        ):
            return self._like(self._spectrum * right.spectrum, commuting_hints(self, right))
        return super()._product(right)


class LinearOperatorCirculant(_Circulant):
    """Circular convolutions over one axis, given their spectra."""

    _core_ranks: ClassVar[dict[str, int]] = {"spectrum": 1}
    _depth = 1

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str = "LinearOperatorCirculant",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(spectrum, input_output_dtype, *hints, name)


class LinearOperatorCirculant2D(_Circulant):
    """Circular convolutions over two axes, which the operand holds flattened."""

    _core_ranks: ClassVar[dict[str, int]] = {"spectrum": 2}
    _depth = 2

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str = "LinearOperatorCirculant2D",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(spectrum, input_output_dtype, *hints, name)


class LinearOperatorCirculant3D(_Circulant):
    """Circular convolutions over three axes, which the operand holds flattened."""

    _core_ranks: ClassVar[dict[str, int]] = {"spectrum": 3}
    _depth = 3

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str = "LinearOperatorCirculant3D",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(spectrum, input_output_dtype, *hints, name)
