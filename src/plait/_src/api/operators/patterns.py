"""Operators that are whole matrices, or have a pattern of entries."""

from __future__ import annotations

import functools
from typing import Any, ClassVar

import numpy as np

from plait._src.api import bands, fourier, linalg
from plait._src.api.creation import ones, zeros
from plait._src.api.operators.base import LinearOperator
from plait._src.api.operators.parts import (
    as_complex,
    batched,
    given_arguments,
    implied,
    kept,
    oriented,
    sliced,
)
from plait._src.api.ordering import argsort
from plait._src.api.reductions import (
    reduce_prod,
)
from plait._src.api.refusals import refuse
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.ops.bands import adjoint_diagonals
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.creation import Range, ZerosLike
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_column, as_row, size_along
from plait._src.ops.operands import static_value
from plait._src.ops.rearranging import BroadcastArgs
from plait._src.ops.shaping import Reshape, Shape


class LinearOperatorFullMatrix(LinearOperator):
    """An operator that holds its matrices whole."""

    _core_ranks: ClassVar[dict[str, int]] = {"matrix": 2}

    def __init__(
        self,
        matrix: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        parameters = given_arguments(locals())
        self._matrix = kept(matrix, 2)
        if self._matrix.dtype.base_dtype not in dtypes.INEXACT:
            raise TypeError(f"`matrix` must be floating or complex, not {self._matrix.dtype.name}.")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(self._matrix.dtype, None, *hints, name, parameters)

    matrix = property(lambda self: self._matrix)

    def _shape(self) -> TensorShape:
        return self._matrix.shape

    def _shape_tensor(self) -> Tensor:
        return Shape(self._matrix)

    def _to_dense(self) -> Tensor:
        return convert_to_tensor(self._matrix)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return linalg.matmul(self._matrix, x, adjoint_a=adjoint, adjoint_b=adjoint_arg)


class _FromVectors(LinearOperator):
    """Square matrices, with the batch and the side of `_vectors`."""

    def _vectors(self) -> Any:
        raise NotImplementedError

    def _shape(self) -> TensorShape:
        shape = self._vectors().shape
        return shape.concatenate(shape[-1:])

    def _shape_tensor(self) -> Tensor:
        shape = Shape(self._vectors())
        return ConcatV2([shape, shape[-1:]], 0)


class LinearOperatorHouseholder(_FromVectors):
    """Reflections in the planes that are normal to `reflection_axis`."""

    _core_ranks: ClassVar[dict[str, int]] = {"reflection_axis": 1}

    def __init__(
        self,
        reflection_axis: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorHouseholder",
    ) -> None:
        parameters = given_arguments(locals())
        self._axis = kept(reflection_axis, 1)
        if is_positive_definite or False in (is_self_adjoint, is_square):
            raise refuse("A reflection is square, self-adjoint and not positive definite.")
        super().__init__(
            self._axis.dtype, None, is_non_singular, True, False, True, name, parameters
        )

    reflection_axis = property(lambda self: self._axis)

    def _vectors(self) -> Any:
        return self._axis

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        x, normal = oriented(x, adjoint_arg), as_column(linalg.normalize(self._axis, axis=-1)[0])
        return x - 2 * normal * linalg.matmul(normal, x, adjoint_a=True)

    _solve = _matmul  # type: ignore[assignment]

    def _determinant(self) -> Tensor:
        return -ones(self.batch_shape_tensor(), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return zeros(self.batch_shape_tensor(), self.dtype)

    def _eigvals(self) -> Tensor:
        units = ones(Shape(self._axis), self.dtype)
        return ConcatV2([-units[..., :1], units[..., 1:]], -1)

    def _inverse(self) -> LinearOperator:
        return self


class LinearOperatorPermutation(_FromVectors):
    """Matrices that take row `perm[i]` of their operand to row i."""

    _core_ranks: ClassVar[dict[str, int]] = {"perm": 1}

    def __init__(
        self,
        perm: Any,
        dtype: Any = dtypes.float32,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorPermutation",
    ) -> None:
        parameters = given_arguments(locals())
        self._perm = kept(perm, 1)
        if self._perm.dtype.base_dtype not in dtypes.INDICES:
            raise TypeError(f"`perm` must be int32 or int64, not {self._perm.dtype.name}.")
        known = static_value(convert_to_tensor(self._perm))
        if known is not None and (np.sort(known) != np.arange(known.shape[-1])).any():
            raise refuse("`perm` must hold each number below its length once.")
        implied(is_non_singular, "regular", "A permutation")
        is_square = implied(is_square, "square", "This operator")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(dtype, None, *hints, name, parameters)

    perm = property(lambda self: self._perm)

    def _vectors(self) -> Any:
        return self._perm

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        x = batched(oriented(x, adjoint_arg), self.batch_shape_tensor())
        shape, side = Shape(x), size_along(x, -2)
        order = batched(argsort(self._perm) if adjoint else self._perm, shape[:-2], 1)
        count = reduce_prod(shape[:-2])
        rows = cast_to(Reshape(order, [count, side]), dtypes.int32) + as_column(
            Range(0, count, 1) * side
        )
        return Reshape(GatherV2(Reshape(x, [count * side, shape[-1]]), rows, 0), shape)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._matmul(rhs, not adjoint, adjoint_arg)

    def _log_abs_determinant(self) -> Tensor:
        return zeros(self.batch_shape_tensor(), self.dtype)


class LinearOperatorToeplitz(_FromVectors):
    """Matrices that are constant along each diagonal. The corner is that of `col`."""

    _core_ranks: ClassVar[dict[str, int]] = {"col": 1, "row": 1}

    def __init__(
        self,
        col: Any,
        row: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        parameters = given_arguments(locals())
        self._col, self._row = kept(col, 1), kept(row, 1)
        self._col.shape[-1:].assert_is_compatible_with(self._row.shape[-1:])
        is_square = implied(is_square, "square", "This operator")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(self._col.dtype, None, *hints, name, parameters)

    col = property(lambda self: self._col)
    row = property(lambda self: self._row)

    def _vectors(self) -> Any:
        return batched(self._col, Shape(self._row)[:-1], 1)

    def _circle(self) -> Tensor:
        """The first column of a circulant matrix of twice the side, which starts with this one."""
        col, row = self._vectors(), batched(self._row, Shape(self._col)[:-1], 1)
        return ConcatV2([col, ZerosLike(col[..., :1]), row[..., :0:-1]], -1)

    def _to_dense(self) -> Tensor:
        side = self.domain_dimension_tensor()
        places = Range(0, side, 1)
        return GatherV2(self._circle(), (as_column(places) - places) % (2 * side), -1)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        rows, side = (
            linalg.matrix_transpose(oriented(x, adjoint_arg)),
            self.domain_dimension_tensor(),
        )
        spectrum = as_row(fourier.fft(as_complex(self._circle())))
        rows = fourier.fft(as_complex(ConcatV2([rows, ZerosLike(rows)], -1)))
        rows = fourier.ifft(rows * (conjugate(spectrum) if adjoint else spectrum))[..., :side]
        return cast_to(linalg.matrix_transpose(rows), self.dtype)

    def _diag_part(self) -> Tensor:
        return self._vectors()[..., :1] * ones(Shape(self._col)[-1:], self.dtype)


class LinearOperatorTridiag(_FromVectors):
    """Tridiagonal matrices, in any format that `tridiagonal_solve` takes."""

    def __init__(
        self,
        diagonals: Any,
        diagonals_format: str = "compact",
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorTridiag",
    ) -> None:
        parameters = given_arguments(locals())
        is_sequence = diagonals_format == "sequence"
        self._diagonals = [kept(x, 1) for x in diagonals] if is_sequence else kept(diagonals, 2)
        self._format = diagonals_format
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(self._bands().dtype, None, *hints, name, parameters)

    diagonals = property(lambda self: self._diagonals)
    diagonals_format = property(lambda self: self._format)

    def _bands(self) -> Tensor:
        given = self._diagonals
        if self._format == "sequence":
            batch = functools.reduce(BroadcastArgs, [Shape(x)[:-1] for x in given])
            given = [batched(x, batch, 1) for x in given]
        return bands.compact_diagonals(given, self._format)

    def _vectors(self) -> Any:
        return self._bands()[..., 1, :]

    _diag_part = _vectors

    def _operands(self, x: Tensor, adjoint: bool) -> tuple[Tensor, Tensor]:
        given = adjoint_diagonals(self._bands()) if adjoint else self._bands()
        return batched(given, Shape(x)[:-2]), batched(x, Shape(given)[:-2])

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return bands.tridiagonal_matmul(*self._operands(oriented(x, adjoint_arg), adjoint))

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return bands.tridiagonal_solve(*self._operands(oriented(rhs, adjoint_arg), adjoint))

    def _sliced(self, batch: Tensor, index: tuple[Any, ...]) -> LinearOperator:
        return type(self)(sliced(self._bands(), 2, batch, index), "compact", *self._hints)
