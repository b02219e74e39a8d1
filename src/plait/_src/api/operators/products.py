"""Kronecker products and low-rank updates of operators."""

from __future__ import annotations

import functools
import math
from typing import Any, ClassVar

from plait._src.api import linalg, matrices
from plait._src.api.operators.base import LinearOperator
from plait._src.api.operators.derived import Combination
from plait._src.api.operators.diagonal import LinearOperatorDiag, LinearOperatorIdentity
from plait._src.api.operators.parts import (
    common_hints,
    given_arguments,
    implied,
    kept,
    oriented,
)
from plait._src.api.operators.patterns import LinearOperatorFullMatrix
from plait._src.api.reductions import (
    reduce_sum,
)
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_column, as_row, size_along
from plait._src.ops.shaping import Reshape, Shape


def _regrouped(x: Tensor, core_rank: int, *sizes: Any) -> Tensor:
    return Reshape(x, ConcatV2([Shape(x)[:-core_rank], list(sizes)], 0))


def _outer(a: Tensor, b: Tensor) -> Tensor:
    return _regrouped(as_column(a) * as_row(b), 2, size_along(a, -1) * size_along(b, -1))


class LinearOperatorKronecker(Combination):
    """The Kronecker product of operators, which is applied one factor at a time."""

    def __init__(
        self,
        operators: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        parameters, operators = given_arguments(locals()), list(operators)
        name = name or "_x_".join(each.name for each in operators)
        given = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._combine(operators, given, common_hints(operators), name, parameters)

    operators = property(lambda self: self._members)

    def _sides(self, sides: list[Any]) -> list[Any]:
        return [math.prod(side[1:], start=side[0]) for side in zip(*sides, strict=True)]

    def _applied(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        # Each factor acts on the first axis of the flattened operand, which then goes to the end.
        columns, taken = size_along(x, -1), -2 if adjoint else -1
        for each in self._members:
            side = each.shape_tensor()[taken]
            x = _regrouped(x, 2, side, size_along(x, -2) * size_along(x, -1) // side)
            x = linalg.matrix_transpose(getattr(each, method)(x, adjoint))
        rows = self.shape_tensor()[-1 if adjoint else -2]
        return linalg.matrix_transpose(_regrouped(x, 2, columns, rows))

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._applied("matmul", oriented(x, adjoint_arg), adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._applied("solve", oriented(rhs, adjoint_arg), adjoint)

    def _repeats(self, member: LinearOperator) -> Tensor:
        count = self.domain_dimension_tensor() // member.domain_dimension_tensor()
        return cast_to(count, self.dtype)

    def _determinant(self) -> Any:
        return math.prod(each.determinant() ** self._repeats(each) for each in self._members)

    def _log_abs_determinant(self) -> Any:
        return sum(each.log_abs_determinant() * self._repeats(each) for each in self._members)

    def _diag_part(self) -> Tensor:
        if not all(each.is_square for each in self._members):
            return super()._diag_part()
        return functools.reduce(_outer, [each.diag_part() for each in self._members])

    def _eigvals(self) -> Tensor:
        return functools.reduce(_outer, [each.eigvals() for each in self._members])

    def _adjoint(self) -> LinearOperator:
        return LinearOperatorKronecker([each.adjoint() for each in self._members], *self._hints)

    def _inverse(self) -> LinearOperator:
        return LinearOperatorKronecker([each.inverse() for each in self._members], *self._hints)

    def _cholesky(self) -> LinearOperator:
        return LinearOperatorKronecker([each.cholesky() for each in self._members], True)


class LinearOperatorLowRankUpdate(Combination):
    """`base_operator + u @ diag(diag_update) @ adjoint(v)`, where `v` is `u` by default."""

    _core_ranks: ClassVar[dict[str, int]] = {"base_operator": -1, "u": 2, "diag_update": 1, "v": 2}

    def __init__(
        self,
        base_operator: Any,
        u: Any,
        diag_update: Any = None,
        v: Any = None,
        is_diag_update_positive: bool | None = None,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowRankUpdate",
    ) -> None:
        parameters, base = given_arguments(locals()), base_operator
        self._u = kept(u, 2)
        self._v = self._u if v is None else kept(v, 2)
        self._update = None if diag_update is None else kept(diag_update, 1)
        middle: LinearOperator
        if diag_update is None:
            is_diag_update_positive = implied(is_diag_update_positive, "positive", "No update")
            middle = LinearOperatorIdentity(size_along(self._u, -1), dtype=base.dtype)
        else:
            middle = LinearOperatorDiag(self._update, is_positive_definite=is_diag_update_positive)
        self._is_positive = is_diag_update_positive
        left, right = LinearOperatorFullMatrix(self._u), LinearOperatorFullMatrix(self._v)
        for a, b in ((left.shape[-2:], base.shape[-2:-1]), (right.shape[-2:], base.shape[-1:])):
            a.assert_is_compatible_with(b.concatenate(middle.shape[-1:]))
        self_adjoint = base.is_self_adjoint and v is None and not base.dtype.is_complex
        definite = (
            base.is_self_adjoint
            and base.is_positive_definite
            and v is None
            and is_diag_update_positive
        )
        known = definite, self_adjoint or definite, definite, base.is_square
        given = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._combine([base, left, middle, right], given, known, name, parameters)

    base_operator = property(lambda self: self._members[0])
    diag_operator = property(lambda self: self._members[2])
    diag_update = property(lambda self: self._update)
    is_diag_update_positive = property(lambda self: self._is_positive)
    u = property(lambda self: self._u)
    v = property(lambda self: self._v)

    def _sides(self, sides: list[Any]) -> list[Any]:
        return list(sides[0])

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        base, left, middle, right = self._members
        left, right = (right, left) if adjoint else (left, right)
        update = left.matmul(middle.matmul(right.matmul(x, True, adjoint_arg), adjoint))
        return base.matmul(x, adjoint, adjoint_arg) + update

    def _capacitance(self) -> LinearOperator:
        """The small matrix of Woodbury's identity, in the form that never divides by the update."""
        base, _, middle, right = self._members
        inner = middle.matmul(right.matmul(base.solve(self._u), True))
        return LinearOperatorFullMatrix(matrices.set_diag(inner, matrices.diag_part(inner) + 1))

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        base, left, middle, right = self._members
        first, small = base.solve(rhs, adjoint, adjoint_arg), self._capacitance()
        if adjoint:
            change = right.matmul(middle.matmul(small.solve(left.matmul(first, True), True), True))
        else:
            change = left.matmul(small.solve(middle.matmul(right.matmul(first, True))))
        return first - base.solve(change, adjoint)

    def _determinant(self) -> Tensor:
        return self.base_operator.determinant() * self._capacitance().determinant()

    def _log_abs_determinant(self) -> Tensor:
        return self.base_operator.log_abs_determinant() + self._capacitance().log_abs_determinant()

    def _diag_part(self) -> Tensor:
        if not self.is_square:
            return super()._diag_part()
        terms = (
            self._u * as_row(self.diag_operator.diag_part()) * conjugate(convert_to_tensor(self._v))
        )
        return self.base_operator.diag_part() + reduce_sum(terms, -1)
