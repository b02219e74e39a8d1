"""Linear operators that are zero off the diagonal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from plait._src.api import matrices
from plait._src.api.creation import ones, zeros
from plait._src.api.operators.base import LinearOperator
from plait._src.api.operators.parts import (
    common_hints,
    commuting_hints,
    given_arguments,
    implied,
    kept,
    oriented,
)
from plait._src.api.operators.triangular import LinearOperatorLowerTriangular, TriangularOperator
from plait._src.api.refusals import refuse
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_column, as_row, size_along
from plait._src.ops.rearranging import BroadcastArgs
from plait._src.ops.shaping import Shape
from plait._src.ops.transcendental import Sqrt
from plait._src.shapes.requirements import numbers_of


def _sizes(batch_shape: Any, *sides: Any) -> Tensor:
    """A batch shape and sizes after it, checked and joined."""
    batch = convert_to_tensor([] if batch_shape is None else batch_shape, dtype_hint="int32")
    counts = [convert_to_tensor(side) for side in sides]
    if not all(x.dtype.is_integer for x in (batch, *counts)):
        raise TypeError("The sizes of an operator must be integers.")
    if any(x.ndim not in (None, 0) for x in counts) or batch.ndim not in (None, 1):
        raise refuse("A number of rows or columns must be a scalar, and `batch_shape` a vector.")
    sizes = ConcatV2([cast_to(batch, dtypes.int32), [cast_to(x, dtypes.int32) for x in counts]], 0)
    if any(isinstance(size, int) and size < 0 for size in fact_of(sizes).sizes() or ()):
        raise refuse("The sizes of an operator must not be negative.")
    return sizes


def _spelled(sizes: Tensor) -> TensorShape:
    return TensorShape(numbers_of(fact_of(sizes).sizes()))


def _with_sliced_batch(operator: Any, batch: Tensor, index: tuple[Any, ...]) -> LinearOperator:
    return type(operator)(**operator.parameters | {"batch_shape": Shape(zeros(batch)[index])})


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
        return oriented(x, adjoint_arg) * self._factors(adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return oriented(rhs, adjoint_arg) / self._factors(adjoint)

    def _mapped(self, function: Callable[[Any], Tensor]) -> LinearOperator:
        return LinearOperatorDiag(function(self._diag_part()), *self._hints)

    def _adjoint(self) -> LinearOperator:
        return self._mapped(conjugate)

    def _inverse(self) -> LinearOperator:
        return self._mapped(lambda x: 1 / x)

    def _cholesky(self) -> LinearOperator:
        return self._mapped(Sqrt)

    def _product(self, right: LinearOperator) -> LinearOperator:
        if isinstance(right, _Diagonal) and not isinstance(right, LinearOperatorIdentity):
            return LinearOperatorDiag(
                self._diag_part() * right._diag_part(), *commuting_hints(self, right)
            )
        return super()._product(right)


class LinearOperatorDiag(_Diagonal):
    """Diagonal matrices."""

    _core_ranks: ClassVar[dict[str, int]] = {"diag": 1}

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

    def _product(self, right: LinearOperator) -> LinearOperator:
        if isinstance(right, LinearOperatorLowerTriangular):
            regular = common_hints([self, right])[0]
            return LinearOperatorLowerTriangular(self._matmul(right.to_dense()), regular)
        return super()._product(right)

    def _after(self, left: LinearOperator) -> LinearOperator:
        if isinstance(left, LinearOperatorLowerTriangular):
            regular = common_hints([left, self])[0]
            return LinearOperatorLowerTriangular(left.to_dense() * as_row(self._diag), regular)
        return super()._after(left)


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
        super().__init__(dtype or dtypes.float32, None, *hints, name, parameters)
        self._sizes = _sizes(batch_shape, num_rows, num_rows)

    _sliced = _with_sliced_batch

    def _shape(self) -> TensorShape:
        return _spelled(self._sizes)

    def _diag_part(self) -> Tensor:
        return ones(self._sizes[:-1], self.dtype)

    def _mapped(self, function: Callable[[Any], Tensor]) -> LinearOperator:
        return self

    def _product(self, right: LinearOperator) -> LinearOperator:
        return right if self.shape.rank == 2 else super()._product(right)

    def _after(self, left: LinearOperator) -> LinearOperator:
        return left if self.shape.rank == 2 else super()._after(left)

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Tensor:
        return super().add_to_tensor(mat, name)


class LinearOperatorScaledIdentity(_Diagonal):
    """Multiples of the identity, one for each element of `multiplier`."""

    _core_ranks: ClassVar[dict[str, int]] = {"multiplier": 0}

    def __init__(
        self,
        num_rows: Any,
        multiplier: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorScaledIdentity",
    ) -> None:
        parameters = given_arguments(locals())
        self._multiplier, self._rows = kept(multiplier, 0), _sizes(None, num_rows)
        if not self._multiplier.dtype.is_complex:
            is_self_adjoint = implied(is_self_adjoint, "self-adjoint", "A real diagonal operator")
        is_square = implied(is_square, "square", "This operator")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(self._multiplier.dtype, None, *hints, name, parameters)

    multiplier = property(lambda self: self._multiplier)

    def _shape(self) -> TensorShape:
        return self._multiplier.shape.concatenate([_spelled(self._rows)[0]] * 2)

    def _diag_part(self) -> Tensor:
        return as_column(self._multiplier) * ones(self._rows, self.dtype)

    def _mapped(self, function: Callable[[Any], Tensor]) -> LinearOperator:
        multiplier = function(convert_to_tensor(self._multiplier))
        return LinearOperatorScaledIdentity(self._rows[0], multiplier, *self._hints)

    def _product(self, right: LinearOperator) -> LinearOperator:
        if not isinstance(right, LinearOperatorScaledIdentity):
            return super()._product(right)
        regular, self_adjoint, definite, _ = commuting_hints(self, right)
        multiplier = self._multiplier * right.multiplier
        return LinearOperatorScaledIdentity(
            self._rows[0], multiplier, regular, self_adjoint, definite
        )

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Tensor:
        return super().add_to_tensor(mat, name)


class LinearOperatorZeros(LinearOperator):
    """Matrices of zeros."""

    def __init__(
        self,
        num_rows: Any,
        num_columns: Any = None,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: bool | None = False,
        is_self_adjoint: bool | None = True,
        is_positive_definite: bool | None = False,
        is_square: bool | None = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorZeros",
    ) -> None:
        parameters = given_arguments(locals())
        if is_non_singular or is_positive_definite or (is_square and not is_self_adjoint):
            raise refuse("Zeros are singular, not positive definite, and self-adjoint if square.")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(dtype or dtypes.float32, None, *hints, name, parameters)
        self._sizes = _sizes(
            batch_shape, num_rows, num_rows if num_columns is None else num_columns
        )
        if is_square and self.is_square is False:
            raise refuse(f"Zeros of shape {self.shape} need is_square=False.")

    _sliced = _with_sliced_batch

    def _shape(self) -> TensorShape:
        return _spelled(self._sizes)

    def _shape_tensor(self) -> Tensor:
        return self._sizes

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        sides = [self._sizes[-1 if adjoint else -2], size_along(x, -2 if adjoint_arg else -1)]
        return zeros(
            ConcatV2([BroadcastArgs(self._sizes[:-2], Shape(x)[:-2]), sides], 0), self.dtype
        )

    def _product(self, right: LinearOperator) -> LinearOperator:
        if self.is_square is False or right.is_square is False:
            raise refuse("A product of operators with zeros needs both to be square.")
        return self

    _after = _product  # type: ignore[assignment]

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Tensor:
        return super().add_to_tensor(mat, name)
