"""`LinearOperator`: what every operator can do, by way of its dense form if it knows no better."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from plait._src.api import debugging, linalg, matrices
from plait._src.api.creation import ones
from plait._src.api.operators.parts import (
    batched,
    implied,
    oriented,
    sliced,
)
from plait._src.api.reductions import (
    reduce_max,
    reduce_min,
    reduce_sum,
)
from plait._src.api.refusals import refuse, with_rank
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.interrupts import import_whole
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.module import Module
from plait._src.ops.casting import cast_to
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_column, size_along
from plait._src.ops.shaping import Shape, Size


def _subclasses(family: str) -> Any:
    """A module of the operators that the methods give. It imports this one, so it comes later."""
    return import_whole(f"{__package__}.{family}")


class LinearOperator(Module):
    """A batch of matrices. A subclass defines `_shape` and `_matmul`, and may override more.

    The `is_*` hints are promises, which nothing checks.
    """

    _core_ranks: ClassVar[dict[str, int]] = {}
    """For each argument that has a batch, how many axes follow it. Operators have -1."""

    def __init__(
        self,
        dtype: Any,
        graph_parents: Any = None,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(type(self).__name__)
        if is_positive_definite:
            is_non_singular = implied(is_non_singular, "regular", "A positive definite operator")
        if is_non_singular or is_self_adjoint:
            is_square = implied(is_square, "square", "A non-singular or self-adjoint operator")
        self._name = name or type(self).__name__
        self._dtype = None if dtype is None else dtypes.as_dtype(dtype).base_dtype
        self._hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._parameters = dict(parameters or {})
        self._graph_parents = list(graph_parents or ())

    dtype = property(lambda self: self._dtype)
    parameters = property(lambda self: dict(self._parameters))
    is_non_singular = property(lambda self: self._hints[0])
    is_self_adjoint = property(lambda self: self._hints[1])
    is_positive_definite = property(lambda self: self._hints[2])
    shape = property(lambda self: self._shape())
    batch_shape = property(lambda self: self.shape[:-2])
    tensor_rank = property(lambda self: self.shape.rank)
    range_dimension = property(lambda self: self._dimension(-2))
    domain_dimension = property(lambda self: self._dimension(-1))
    graph_parents = property(lambda self: self._graph_parents)
    hints = property(lambda self: (*self._hints[:3], self.is_square))
    H = property(lambda self: self.adjoint())

    @property
    def is_square(self) -> bool | None:
        rows, columns = self.range_dimension.value, self.domain_dimension.value
        if rows is None or columns is None:
            return self._hints[3]
        if self._hints[3] is False and rows == columns:
            raise refuse("The operator is square, but is_square is False.")
        return bool(rows == columns)

    def _dimension(self, axis: int) -> Any:
        shape: Any = self.shape if self.shape.rank else TensorShape([None, None])
        return shape.dims[axis]

    def _shape(self) -> TensorShape:
        raise NotImplementedError("A LinearOperator must define _shape.")

    def _shape_tensor(self) -> Tensor:
        raise NotImplementedError("A LinearOperator with open sizes must define _shape_tensor.")

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        raise NotImplementedError("A LinearOperator must define _matmul.")

    def _to_dense(self) -> Tensor:
        shape = self.shape_tensor()
        return self.matmul(matrices.diag(ones(ConcatV2([shape[:-2], shape[-1:]], 0), self.dtype)))

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        rhs, dense = oriented(rhs, adjoint_arg), self.to_dense()
        if self.is_self_adjoint and self.is_positive_definite:
            return matrices.cholesky_solve(matrices.cholesky(dense), rhs)
        left, right = batched(dense, Shape(rhs)[:-2]), batched(rhs, Shape(dense)[:-2])
        return matrices.solve(left, right, adjoint)

    def _diag_part(self) -> Tensor:
        return matrices.diag_part(self.to_dense())

    def _determinant(self) -> Tensor:
        return matrices.det(self.to_dense())

    def _log_abs_determinant(self) -> Tensor:
        return matrices.slogdet(self.to_dense())[1]

    def _trace(self) -> Tensor:
        return reduce_sum(self.diag_part(), -1)

    def _matvec(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return self.matmul(as_column(x), adjoint)[..., 0]

    def _solvevec(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return self.solve(as_column(rhs), adjoint)[..., 0]

    def _product(self, right: LinearOperator) -> LinearOperator:
        return right._after(self)

    def _after(self, left: LinearOperator) -> LinearOperator:
        return _subclasses("derived").LinearOperatorComposition([left, self])

    def _sliced(self, batch: Tensor, index: tuple[Any, ...]) -> LinearOperator:
        if not self._core_ranks:
            raise NotImplementedError(f"A {type(self).__name__} cannot be sliced.")
        given = self.parameters
        for name, rank in self._core_ranks.items():
            if given[name] is not None:
                given[name] = sliced(getattr(self, name), rank, batch, index)
        return type(self)(**given)

    def __getitem__(self, slices: Any) -> LinearOperator:
        return self._sliced(
            self.batch_shape_tensor(), slices if isinstance(slices, tuple) else (slices,)
        )

    def _require_square(self, what: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(f"An operator that is not square has no {what}.")

    def _operand(self, value: Any, is_range: bool, adjoint_arg: bool) -> Tensor:
        x = convert_to_tensor(value)
        if x.dtype.base_dtype is not self.dtype:
            raise TypeError(f"The operator is {self.dtype.name}, but its operand {x.dtype.name}.")
        wanted = (self.range_dimension if is_range else self.domain_dimension).value
        found = size_along(with_rank(x, 2), -1 if adjoint_arg else -2)
        if isinstance(found, int) and wanted not in (None, found):
            raise refuse(f"An operator of shape {self.shape} does not fit the shape {x.shape}.")
        return x

    def _factor(self, other: LinearOperator, adjoint: bool) -> LinearOperator:
        right = other.adjoint() if adjoint else other
        if not self.domain_dimension.is_compatible_with(right.range_dimension):
            raise refuse(f"Operators of shapes {self.shape} and {right.shape} have no product.")
        return right

    def shape_tensor(self, name: str = "shape_tensor") -> Tensor:
        if self.shape.is_fully_defined():
            return convert_to_tensor(self.shape.as_list(), dtypes.int32)
        return self._shape_tensor()

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        return self.shape_tensor()[:-2]

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> Tensor:
        return Size(self.shape_tensor())

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> Tensor:
        return self.shape_tensor()[-2]

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> Tensor:
        return self.shape_tensor()[-1]

    def to_dense(self, name: str = "to_dense") -> Tensor:
        """The matrices as a tensor."""
        return self._to_dense()

    def matmul(
        self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul"
    ) -> Any:
        """The product with matrices, or with an operator, which gives an operator."""
        if isinstance(x, LinearOperator):
            left = self.adjoint() if adjoint else self
            return left._product(left._factor(x, adjoint_arg))
        operand = self._operand(x, adjoint, adjoint_arg)
        return self._matmul(operand, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def __matmul__(self, other: Any) -> Any:
        return self.matmul(other)

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Tensor:
        """The product with vectors."""
        return self._matvec(convert_to_tensor(x), adjoint=adjoint)

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve"
    ) -> Any:
        """The x for which `self.matmul(x)` is `rhs`."""
        self._require_square("exact solution")
        if self.is_non_singular is False:
            raise NotImplementedError("A singular operator has no exact solution.")
        if isinstance(rhs, LinearOperator):
            return (self.adjoint() if adjoint else self).inverse().matmul(rhs, False, adjoint_arg)
        operand = self._operand(rhs, not adjoint, adjoint_arg)
        return self._solve(operand, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Tensor:
        """The x for which `self.matvec(x)` is `rhs`."""
        return self._solvevec(convert_to_tensor(rhs), adjoint=adjoint)

    def determinant(self, name: str = "det") -> Tensor:
        self._require_square("determinant")
        return self._determinant()

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        self._require_square("determinant")
        return self._log_abs_determinant()

    def diag_part(self, name: str = "diag_part") -> Tensor:
        return self._diag_part()

    def trace(self, name: str = "trace") -> Tensor:
        return self._trace()

    def add_to_tensor(self, x: Any, name: str = "add_to_tensor") -> Tensor:
        return self.to_dense() + x

    def eigvals(self, name: str = "eigvals") -> Tensor:
        """The eigenvalues of an operator that is marked self-adjoint."""
        if not self.is_self_adjoint:
            raise NotImplementedError("Only a self-adjoint operator gives its eigenvalues.")
        return self._eigvals()

    def _eigvals(self) -> Tensor:
        return matrices.eigvalsh(self.to_dense())

    def cond(self, name: str = "cond") -> Tensor:
        """The largest singular value over the smallest."""
        values = matrices.svd(self.to_dense(), compute_uv=False)
        return reduce_max(values, -1) / reduce_min(values, -1)

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        return self if self.is_self_adjoint else self._adjoint()

    def _adjoint(self) -> LinearOperator:
        return _subclasses("derived").LinearOperatorAdjoint(self)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        if self.is_square is False or self.is_non_singular is False:
            raise refuse("An operator that is singular or not square has no inverse.")
        return self._inverse()

    def _inverse(self) -> LinearOperator:
        return _subclasses("derived").LinearOperatorInversion(self)

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        """The lower factor of an operator that is marked self-adjoint and positive definite."""
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise refuse("cholesky needs is_self_adjoint=True and is_positive_definite=True.")
        return self._cholesky()

    def _cholesky(self) -> LinearOperator:
        factor = matrices.cholesky(self.to_dense())
        return _subclasses("triangular").LinearOperatorLowerTriangular(factor, True, False)

    def assert_non_singular(self, name: str = "assert_non_singular") -> Any:
        side, condition = self.domain_dimension_tensor(), self.cond()
        rounding = float(np.finfo(dtypes.numpy_dtype(condition.dtype)).eps)
        limit = 1 / (rounding * cast_to(side, condition.dtype))
        return debugging.assert_less(condition, limit, "The operator is singular.", name=name)

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        dense, message = self.to_dense(), "The operator is not self-adjoint."
        return debugging.assert_equal(dense, linalg.adjoint(dense), message, name=name)

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Any:
        dense, message = self.to_dense(), "The operator is not positive definite."
        values = cast_to(matrices.eigvalsh(dense + linalg.adjoint(dense)), self.dtype.real_dtype)
        return debugging.assert_positive(values, message, name=name)
