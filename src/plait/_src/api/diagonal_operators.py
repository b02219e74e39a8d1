"""Linear operators that are zero off the diagonal."""

from __future__ import annotations

from typing import Any

from plait._src.api import linalg, matrices
from plait._src.api.creation import ones
from plait._src.api.fourier import refuse
from plait._src.api.linear_operators import (
    LinearOperator,
    TriangularOperator,
    given_arguments,
    implied,
    kept,
)
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_column
from plait._src.ops.shaping import Shape
from plait._src.ops.transcendental import Sqrt
from plait._src.shapes.requirements import numbers_of


class _Diagonal(TriangularOperator):
    """An operator that is all in `_diag_part`."""

    def _shape_tensor(self) -> Tensor:
        shape = Shape(self._diag_part())
        return ConcatV2([shape, shape[-1:]], 0)

    def _to_dense(self) -> Tensor:
        return matrices.diag(self._diag_part())

    def _factors(self, adjoint: bool) -> Tensor:
        return as_column(conjugate(self._diag_part()) if adjoint else self._diag_part())

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return (linalg.adjoint(x) if adjoint_arg else x) * self._factors(adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return (linalg.adjoint(rhs) if adjoint_arg else rhs) / self._factors(adjoint)

    def _adjoint(self) -> LinearOperator:
        return LinearOperatorDiag(conjugate(self._diag_part()), *self._hints)

    def _inverse(self) -> LinearOperator:
        return LinearOperatorDiag(1 / self._diag_part(), *self._hints)

    def _cholesky(self) -> LinearOperator:
        return LinearOperatorDiag(Sqrt(self._diag_part()), *self._hints)


class LinearOperatorDiag(_Diagonal):
    """Diagonal matrices."""

    def __init__(
        self,
        diag: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        parameters = given_arguments(locals())
        self._diag = kept(diag, 1)
        if not self._diag.dtype.is_complex:
            is_self_adjoint = implied(is_self_adjoint, "self-adjoint", "A real diagonal operator")
        is_square = implied(is_square, "square", "A diagonal operator")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(self._diag.dtype, None, *hints, name, parameters)

    diag = property(lambda self: self._diag)

    def _shape(self) -> TensorShape:
        return self._diag.shape.concatenate(self._diag.shape[-1:])

    def _diag_part(self) -> Tensor:
        return convert_to_tensor(self._diag)


class LinearOperatorIdentity(_Diagonal):
    """Identity matrices. Their sizes are always checked."""

    def __init__(
        self,
        num_rows: Any,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: bool = True,
        is_self_adjoint: bool = True,
        is_positive_definite: bool = True,
        is_square: bool = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorIdentity",
    ) -> None:
        parameters = given_arguments(locals())
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        if not all(hints):
            raise refuse("Every hint of an identity operator must be True.")
        rows = convert_to_tensor(num_rows)
        batch = convert_to_tensor([] if batch_shape is None else batch_shape, dtype_hint="int32")
        if not (rows.dtype.is_integer and batch.dtype.is_integer):
            raise TypeError("`num_rows` and `batch_shape` must be integers.")
        if rows.ndim not in (None, 0) or batch.ndim not in (None, 1):
            raise refuse("`num_rows` must be a scalar, and `batch_shape` a vector.")
        super().__init__(dtype or dtypes.float32, None, *hints, name, parameters)
        self._sizes = ConcatV2([cast_to(batch, dtypes.int32), [cast_to(rows, dtypes.int32)]], 0)
        known = fact_of(self._sizes).sizes()
        self._known = TensorShape(numbers_of(known and (*known, known[-1])))

    def _shape(self) -> TensorShape:
        return self._known

    def _diag_part(self) -> Tensor:
        return ones(self._sizes, self.dtype)

    def _inverse(self) -> LinearOperator:
        return self

    def _cholesky(self) -> LinearOperator:
        return self
