"""Operators made from others: the adjoint, the inverse and the product."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, ClassVar

from plait._src.api import linalg
from plait._src.api.arrays import broadcast_static_shape
from plait._src.api.operators.base import LinearOperator
from plait._src.api.operators.parts import (
    Hints,
    given_arguments,
    oriented,
)
from plait._src.api.refusals import refuse
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.ops.casting import conjugate
from plait._src.ops.joining import ConcatV2
from plait._src.ops.rearranging import BroadcastArgs


class Derived(LinearOperator):
    """An operator made from another, whose hints it shares."""

    _core_ranks: ClassVar[dict[str, int]] = {"operator": -1}
    _suffix = ""

    def __init__(
        self,
        operator: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        parameters = given_arguments(locals())
        pairs = list(
            zip(
                (is_non_singular, is_self_adjoint, is_positive_definite, is_square),
                operator.hints,
                strict=True,
            )
        )
        if any({given, known} == {True, False} for given, known in pairs):
            raise refuse("A hint contradicts the one that `operator` has.")
        a, b, c, d = (known if given is None else given for given, known in pairs)
        self._operator = operator
        name = name or operator.name + self._suffix
        super().__init__(operator.dtype, None, a, b, c, d, name, parameters)

    operator = property(lambda self: self._operator)

    def _shape(self) -> TensorShape:
        shape = self._operator.shape
        return shape[:-2].concatenate([shape[-1], shape[-2]])

    def _shape_tensor(self) -> Tensor:
        shape = self._operator.shape_tensor()
        return ConcatV2([shape[:-2], shape[:-3:-1]], 0)


class LinearOperatorAdjoint(Derived):
    """The conjugate of another operator's transpose."""

    _suffix = "_adjoint"

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._operator.matmul(x, not adjoint, adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._operator.solve(rhs, not adjoint, adjoint_arg)

    def _to_dense(self) -> Tensor:
        return linalg.adjoint(self._operator.to_dense())

    def _determinant(self) -> Tensor:
        return conjugate(self._operator.determinant())

    def _log_abs_determinant(self) -> Tensor:
        return self._operator.log_abs_determinant()

    def _adjoint(self) -> LinearOperator:
        return self._operator


class LinearOperatorInversion(Derived):
    """The inverse of another operator, which multiplies by solving."""

    _suffix = "_inv"

    def __init__(
        self,
        operator: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            operator, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )
        if self.is_square is False or self.is_non_singular is False:
            raise refuse("An operator that is singular or not square has no inverse.")

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._operator.solve(x, adjoint, adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._operator.matmul(rhs, adjoint, adjoint_arg)

    def _determinant(self) -> Tensor:
        return 1 / self._operator.determinant()

    def _log_abs_determinant(self) -> Tensor:
        return -self._operator.log_abs_determinant()

    def _inverse(self) -> LinearOperator:
        return self._operator


class Combination(LinearOperator):
    """An operator made from several, whose batches broadcast."""

    _core_ranks: ClassVar[dict[str, int]] = {"operators": -1}

    def _combine(
        self, members: Sequence[Any], given: Hints, known: Hints, name: str, parameters: Any
    ) -> None:
        if not members:
            raise refuse("This needs at least one operator.")
        if len({each.dtype for each in members}) > 1:
            raise TypeError(f"The operators' dtypes differ: {[x.dtype.name for x in members]}.")
        if any(fact and hint is False for hint, fact in zip(given, known, strict=True)):
            raise refuse("A hint contradicts those of the operators.")
        a, b, c, d = (fact or hint for hint, fact in zip(given, known, strict=True))
        self._members = list(members)
        super().__init__(members[0].dtype, None, a, b, c, d, name, parameters)

    def _sides(self, sides: list[Any]) -> list[Any]:
        """The numbers of rows and of columns, from those of each member."""
        raise NotImplementedError

    def _shape(self) -> TensorShape:
        sides = self._sides([(x.range_dimension, x.domain_dimension) for x in self._members])
        batch = functools.reduce(broadcast_static_shape, [x.batch_shape for x in self._members])
        return batch.concatenate(sides)

    def _shape_tensor(self) -> Tensor:
        shapes = [each.shape_tensor() for each in self._members]
        batch = functools.reduce(BroadcastArgs, [shape[:-2] for shape in shapes])
        return ConcatV2([batch, self._sides([(shape[-2], shape[-1]) for shape in shapes])], 0)


class LinearOperatorComposition(Combination):
    """The product of operators, which applies the last one first."""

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
        regular = all(each.is_non_singular for each in operators)
        mirrored = zip(operators, operators[::-1], strict=True)
        is_gram = len(operators) % 2 == 0 and all(a.H is b or b.H is a for a, b in mirrored)
        known = regular, is_gram, is_gram and regular, all(each.is_square for each in operators)
        name = name or "_o_".join(each.name for each in operators)
        self._combine(
            operators,
            (is_non_singular, is_self_adjoint, is_positive_definite, is_square),
            known,
            name,
            parameters,
        )
        for left, right in itertools.pairwise(operators):
            left._factor(right, False)

    operators = property(lambda self: self._members)

    def _sides(self, sides: list[Any]) -> list[Any]:
        return [sides[0][0], sides[-1][1]]

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        x = oriented(x, adjoint_arg)
        for each in self._members if adjoint else self._members[::-1]:
            x = each.matmul(x, adjoint)
        return x

    def _has_square_factors(self) -> bool:
        return all(each.is_square is not False for each in self._members)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        if not self._has_square_factors():
            return super()._solve(rhs, adjoint, adjoint_arg)
        rhs = oriented(rhs, adjoint_arg)
        for each in self._members[::-1] if adjoint else self._members:
            rhs = each.solve(rhs, adjoint)
        return rhs

    def _determinant(self) -> Any:
        if not self._has_square_factors():
            return super()._determinant()
        return math.prod(each.determinant() for each in self._members)

    def _log_abs_determinant(self) -> Any:
        if not self._has_square_factors():
            return super()._log_abs_determinant()
        return sum(each.log_abs_determinant() for each in self._members)
