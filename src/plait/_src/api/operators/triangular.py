"""Operators that are triangular."""

from __future__ import annotations

from typing import Any, ClassVar

from plait._src.api import debugging, linalg, matrices
from plait._src.api.operators.base import LinearOperator
from plait._src.api.operators.parts import (
    given_arguments,
    implied,
    kept,
    oriented,
)
from plait._src.api.reductions import (
    reduce_prod,
    reduce_sum,
)
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.ops.casting import cast_to
from plait._src.ops.sequences import MatrixBandPart
from plait._src.ops.shaping import Shape
from plait._src.ops.transcendental import Log


class TriangularOperator(LinearOperator):
    """An operator whose determinant is the product of its diagonal."""

    def _determinant(self) -> Tensor:
        return reduce_prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> Tensor:
        return cast_to(reduce_sum(Log(abs(self._diag_part())), -1), self.dtype)

    def _eigvals(self) -> Tensor:
        return self._diag_part()

    def assert_non_singular(self, name: str = "assert_non_singular") -> Any:
        message = "The operator is singular: its diagonal has a zero."
        return debugging.assert_positive(abs(self._diag_part()), message, name=name)


class LinearOperatorLowerTriangular(TriangularOperator):
    """The lower triangles of square matrices. What is above them is ignored."""

    _core_ranks: ClassVar[dict[str, int]] = {"tril": 2}

    def __init__(
        self,
        tril: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        parameters = given_arguments(locals())
        self._tril = kept(tril, 2)
        is_square = implied(is_square, "square", "A triangular operator")
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(self._tril.dtype, None, *hints, name, parameters)

    tril = property(lambda self: self._tril)

    def _shape(self) -> TensorShape:
        return self._tril.shape

    def _shape_tensor(self) -> Tensor:
        return Shape(self._tril)

    def _to_dense(self) -> Tensor:
        return MatrixBandPart(self._tril, -1, 0)

    def _diag_part(self) -> Tensor:
        return matrices.diag_part(self._tril)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return linalg.matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        rhs = oriented(rhs, adjoint_arg)
        return matrices.triangular_solve(self._tril, rhs, adjoint=adjoint)
