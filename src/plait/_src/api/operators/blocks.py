"""Operators whose blocks are other operators."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

from plait._src.api.arrays import split
from plait._src.api.operators.base import LinearOperator
from plait._src.api.operators.derived import Combination
from plait._src.api.operators.parts import (
    batched,
    common_hints,
    given_arguments,
    oriented,
)
from plait._src.api.operators.patterns import LinearOperatorFullMatrix
from plait._src.api.refusals import refuse
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_column
from plait._src.ops.rearranging import BroadcastArgs
from plait._src.ops.shaping import Shape


def _joined(blocks: Sequence[Tensor], axis: int, core_rank: int) -> Tensor:
    batch = functools.reduce(BroadcastArgs, [Shape(x)[:-core_rank] for x in blocks])
    return ConcatV2([batched(x, batch, core_rank) for x in blocks], axis)


class _Blocks(Combination):
    """A triangle of blocks. Its methods take a list with a part for each block, and give one."""

    _diagonal: list[Any]
    _below: list[list[Any]]

    def _sides(self, sides: list[Any]) -> list[Any]:
        ends = itertools.accumulate(len(row) + 1 for row in self._below)
        return [sum(side[1:], side[0]) for side in zip(*(sides[n - 1] for n in ends), strict=True)]

    def _parts(self, x: Any, least_rank: int) -> list[Tensor] | None:
        if not isinstance(x, (list, tuple)) or len(x) != len(self._diagonal):
            return None
        parts = [convert_to_tensor(part) for part in x]
        return parts if all(p.ndim is None or p.ndim >= least_rank for p in parts) else None

    def _split(self, x: Tensor, is_range: bool) -> list[Tensor]:
        sizes = [each.shape_tensor()[-2 if is_range else -1] for each in self._diagonal]
        return split(x, sizes, -2)

    def _links(self, place: int, adjoint: bool) -> list[tuple[int, Any]]:
        """The blocks off the diagonal in one row, each with its column."""
        if adjoint:
            return [
                (index, row[place]) for index, row in enumerate(self._below) if place < len(row)
            ]
        return list(enumerate(self._below[place]))

    def _times(self, parts: list[Tensor], adjoint: bool) -> list[Tensor]:
        return [
            sum(
                (
                    block.matmul(parts[index], adjoint)
                    for index, block in self._links(place, adjoint)
                ),
                each.matmul(parts[place], adjoint),
            )
            for place, each in enumerate(self._diagonal)
        ]

    def _solved(self, parts: list[Tensor], adjoint: bool) -> list[Tensor]:
        for place in range(len(parts))[:: -1 if adjoint else 1]:
            for index, block in self._links(place, adjoint):
                parts[place] = parts[place] - block.matmul(parts[index], adjoint)
            parts[place] = self._diagonal[place].solve(parts[place], adjoint)
        return parts

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return _joined(self._times(self._split(oriented(x, adjoint_arg), adjoint), adjoint), -2, 2)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        parts = self._split(oriented(rhs, adjoint_arg), not adjoint)
        return _joined(self._solved(parts, adjoint), -2, 2)

    def matmul(
        self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul"
    ) -> Any:
        if parts := self._parts(x, 2):
            return self._times([oriented(part, adjoint_arg) for part in parts], adjoint)
        return super().matmul(x, adjoint, adjoint_arg)

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve"
    ) -> Any:
        if parts := self._parts(rhs, 2):
            return self._solved([oriented(part, adjoint_arg) for part in parts], adjoint)
        return super().solve(rhs, adjoint, adjoint_arg)

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Any:
        if parts := self._parts(x, 1):
            return [y[..., 0] for y in self._times(list(map(as_column, parts)), adjoint)]
        return super().matvec(x, adjoint)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Any:
        if parts := self._parts(rhs, 1):
            return [x[..., 0] for x in self._solved(list(map(as_column, parts)), adjoint)]
        return super().solvevec(rhs, adjoint)

    def _determinant(self) -> Any:
        return math.prod(each.determinant() for each in self._diagonal)

    def _log_abs_determinant(self) -> Any:
        return sum(each.log_abs_determinant() for each in self._diagonal)

    def _diag_part(self) -> Tensor:
        if any(each.is_square is False for each in self._diagonal):
            return super()._diag_part()
        return _joined([each.diag_part() for each in self._diagonal], -1, 1)

    def _eigvals(self) -> Tensor:
        return _joined([each.eigvals() for each in self._diagonal], -1, 1)


class LinearOperatorBlockDiag(_Blocks):
    """Operators along a diagonal, with zeros elsewhere."""

    def __init__(
        self,
        operators: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str | None = None,
    ) -> None:
        parameters, operators = given_arguments(locals()), list(operators)
        self._diagonal, self._below = operators, [[] for _ in operators]
        name = name or "_ds_".join(each.name for each in operators)
        given = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._combine(operators, given, common_hints(operators), name, parameters)

    operators = property(lambda self: self._diagonal)

    def _adjoint(self) -> LinearOperator:
        return LinearOperatorBlockDiag([each.adjoint() for each in self._diagonal], *self._hints)

    def _inverse(self) -> LinearOperator:
        return LinearOperatorBlockDiag([each.inverse() for each in self._diagonal], *self._hints)

    def _cholesky(self) -> LinearOperator:
        return LinearOperatorBlockDiag([each.cholesky() for each in self._diagonal], True)

    def _product(self, right: LinearOperator) -> LinearOperator:
        if isinstance(right, LinearOperatorBlockDiag):
            columns = [each.domain_dimension.value for each in self._diagonal]
            if None not in columns and columns == [
                x.range_dimension.value for x in right.operators
            ]:
                pairs = zip(self._diagonal, right.operators, strict=True)
                return LinearOperatorBlockDiag([a @ b for a, b in pairs], is_square=None)
        return super()._product(right)


class LinearOperatorBlockLowerTriangular(_Blocks):
    """Rows of operators, each one longer than the last, with zeros to their right."""

    def __init__(
        self,
        operators: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorBlockLowerTriangular",
    ) -> None:
        parameters, rows = given_arguments(locals()), [list(row) for row in operators]
        if any(len(row) != place for place, row in enumerate(rows, 1)):
            raise refuse("Row i of the operators must have i + 1 of them.")
        self._diagonal, self._below = [row[-1] for row in rows], [row[:-1] for row in rows]
        for row in rows:
            for block, above in zip(row, self._diagonal, strict=False):
                block.range_dimension.assert_is_compatible_with(row[-1].range_dimension)
                block.domain_dimension.assert_is_compatible_with(above.domain_dimension)
        if any(each.is_square is False for each in self._diagonal):
            raise refuse("The operators on the diagonal must be square.")
        if any(each.is_non_singular is False for each in self._diagonal):
            is_non_singular = is_non_singular or False
        known = all(each.is_non_singular for each in self._diagonal), None, None, True
        given = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._combine([block for row in rows for block in row], given, known, name, parameters)

    @property
    def operators(self) -> list[list[Any]]:
        return [[*row, last] for row, last in zip(self._below, self._diagonal, strict=True)]

    def _inverse(self) -> LinearOperator:
        rows: list[list[Any]] = []
        for below, last in zip(self._below, self._diagonal, strict=True):
            sums = [
                sum(below[k].matmul(rows[k][column].to_dense()) for k in range(column, len(below)))
                for column in range(len(below))
            ]
            rows.append([*(LinearOperatorFullMatrix(-last.solve(x)) for x in sums), last.inverse()])
        return LinearOperatorBlockLowerTriangular(rows, *self._hints)
