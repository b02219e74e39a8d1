"""Matrices as objects, which use their structure to multiply and solve."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import debugging, linalg, matrices
from plait._src.api.creation import ones
from plait._src.api.fourier import refuse, with_rank
from plait._src.api.reductions import reduce_max, reduce_min, reduce_prod, reduce_sum
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.module import Module
from plait._src.frontend.variables import Variable
from plait._src.ops.casting import cast_to
from plait._src.ops.joining import ConcatV2
from plait._src.ops.matrices import as_column, size_along
from plait._src.ops.rearranging import BroadcastArgs
from plait._src.ops.sequences import MatrixBandPart
from plait._src.ops.shaping import BroadcastTo, Shape, Size
from plait._src.ops.transcendental import Log


def kept(value: Any, least_rank: int) -> Any:
    """A variable as it is, so that the operator follows its value, and else a tensor."""
    tensor = with_rank(value, least_rank)
    return value if isinstance(value, Variable) else tensor


def implied(hint: bool | None, what: str, reason: str) -> bool:
    if hint is False:
        raise refuse(f"{reason} is always {what}.")
    return True


def _with_batch(x: Tensor, batch: Tensor) -> Tensor:
    return BroadcastTo(x, BroadcastArgs(Shape(x), ConcatV2([batch, [1, 1]], 0)))


class LinearOperator(Module):
    """A batch of matrices. A subclass defines `_shape` and `_matmul`, and may override more.

    The `is_*` hints are promises, which nothing checks.
    """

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
        rhs, dense = linalg.adjoint(rhs) if adjoint_arg else rhs, self.to_dense()
        if self.is_self_adjoint and self.is_positive_definite:
            return matrices.cholesky_solve(matrices.cholesky(dense), rhs)
        left, right = _with_batch(dense, Shape(rhs)[:-2]), _with_batch(rhs, Shape(dense)[:-2])
        return matrices.solve(left, right, adjoint)

    def _diag_part(self) -> Tensor:
        return matrices.diag_part(self.to_dense())

    def _determinant(self) -> Tensor:
        return matrices.det(self.to_dense())

    def _log_abs_determinant(self) -> Tensor:
        return matrices.slogdet(self.to_dense())[1]

    def _require_square(self, what: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(f"An operator that is not square has no {what}.")

    def _operand(self, value: Any, is_range: bool, adjoint_arg: bool) -> Tensor:
        x = convert_to_tensor(value.to_dense() if isinstance(value, LinearOperator) else value)
        if x.dtype.base_dtype is not self.dtype:
            raise TypeError(f"The operator is {self.dtype.name}, but its operand {x.dtype.name}.")
        wanted = (self.range_dimension if is_range else self.domain_dimension).value
        found = size_along(with_rank(x, 2), -1 if adjoint_arg else -2)
        if isinstance(found, int) and wanted not in (None, found):
            raise refuse(f"An operator of shape {self.shape} does not fit the shape {x.shape}.")
        return x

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
        operand = self._operand(x, adjoint, adjoint_arg)
        result = self._matmul(operand, adjoint=adjoint, adjoint_arg=adjoint_arg)
        return LinearOperatorFullMatrix(result) if isinstance(x, LinearOperator) else result

    def __matmul__(self, other: Any) -> Any:
        return self.matmul(other)

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Tensor:
        """The product with vectors."""
        return self.matmul(as_column(x), adjoint)[..., 0]

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve"
    ) -> Any:
        """The x for which `self.matmul(x)` is `rhs`."""
        self._require_square("exact solution")
        if self.is_non_singular is False:
            raise NotImplementedError("A singular operator has no exact solution.")
        operand = self._operand(rhs, not adjoint, adjoint_arg)
        result = self._solve(operand, adjoint=adjoint, adjoint_arg=adjoint_arg)
        return LinearOperatorFullMatrix(result) if isinstance(rhs, LinearOperator) else result

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Tensor:
        """The x for which `self.matvec(x)` is `rhs`."""
        return self.solve(as_column(rhs), adjoint)[..., 0]

    def determinant(self, name: str = "det") -> Tensor:
        self._require_square("determinant")
        return self._determinant()

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        self._require_square("determinant")
        return self._log_abs_determinant()

    def diag_part(self, name: str = "diag_part") -> Tensor:
        return self._diag_part()

    def trace(self, name: str = "trace") -> Tensor:
        return reduce_sum(self.diag_part(), -1)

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
        return LinearOperatorFullMatrix(linalg.adjoint(self.to_dense()), *self._hints)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        if self.is_square is False or self.is_non_singular is False:
            raise refuse("An operator that is singular or not square has no inverse.")
        return self._inverse()

    def _inverse(self) -> LinearOperator:
        return LinearOperatorFullMatrix(matrices.inv(self.to_dense()), *self._hints)

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        """The lower factor of an operator that is marked self-adjoint and positive definite."""
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise refuse("cholesky needs is_self_adjoint=True and is_positive_definite=True.")
        return self._cholesky()

    def _cholesky(self) -> LinearOperator:
        return LinearOperatorLowerTriangular(matrices.cholesky(self.to_dense()), True, False)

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


def given_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in arguments.items() if name not in ("self", "__class__")}


class LinearOperatorFullMatrix(LinearOperator):
    """An operator that holds its matrices whole."""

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

    def _shape(self) -> TensorShape:
        return self._matrix.shape

    def _shape_tensor(self) -> Tensor:
        return Shape(self._matrix)

    def _to_dense(self) -> Tensor:
        return convert_to_tensor(self._matrix)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return linalg.matmul(self._matrix, x, adjoint_a=adjoint, adjoint_b=adjoint_arg)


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
        rhs = linalg.adjoint(rhs) if adjoint_arg else rhs
        return matrices.triangular_solve(self._tril, rhs, adjoint=adjoint)
