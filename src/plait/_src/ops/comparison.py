"""Comparisons, and tests for floats that are not finite."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import FLOATS, NUMBERS, REALS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS
from plait._src.core.signature import Bool, T
from plait._src.core.tensor import Tensor, shape_of
from plait._src.ops.elementwise import binary, each_size, unary
from plait._src.ops.primitives import full
from plait._src.shapes import proofs
from plait._src.shapes.requirements import broadcast_shapes
from plait._src.shapes.sizes import Shape, Size

ordering = functools.partial(binary, T=REALS, differentiable=False)


@ordering()
def Less(x: T, y: T) -> Bool:
    """x < y."""
    return np.less(x, y)


@ordering()
def LessEqual(x: T, y: T) -> Bool:
    """x <= y."""
    return np.less_equal(x, y)


@ordering()
def Greater(x: T, y: T) -> Bool:
    """x > y."""
    return np.greater(x, y)


@ordering()
def GreaterEqual(x: T, y: T) -> Bool:
    """x >= y."""
    return np.greater_equal(x, y)


Less.values(each_size(proofs.less))
LessEqual.values(each_size(proofs.at_most))
Greater.values(each_size(lambda x, y: proofs.less(y, x)))
GreaterEqual.values(each_size(lambda x, y: proofs.at_most(y, x)))


def _cannot_broadcast(left: Shape, right: Shape) -> bool:
    return any(
        proofs.equal(a, b) is False and proofs.equal(a, 1) is False and proofs.equal(b, 1) is False
        for a, b in zip(reversed(left or ()), reversed(right or ()), strict=False)
    )


def equality_shape(x: Fact, y: Fact, *, incompatible_shape_error: bool) -> Shape:
    # While it is open whether the shapes broadcast, TensorFlow too reports the shape as if they do.
    if not incompatible_shape_error and _cannot_broadcast(x.shape, y.shape):
        return ()
    return broadcast_shapes(x.shape, y.shape)


equality = functools.partial(
    binary, T=NUMBERS | {dtypes.bool, dtypes.string}, shape=equality_shape, differentiable=False
)


def _compare(test: Callable[..., Array], x: Array, y: Array, on_misfit: bool | None) -> Array:
    try:
        return test(x, y)
    except ValueError:
        if on_misfit is None:
            raise
        return np.array(on_misfit)


@equality()
def Equal(x: T, y: T, *, incompatible_shape_error: bool = True) -> Bool:
    """x == y. Shapes that do not broadcast are an error, or else give one `False`."""
    return _compare(np.equal, x, y, None if incompatible_shape_error else False)


@equality()
def NotEqual(x: T, y: T, *, incompatible_shape_error: bool = True) -> Bool:
    """x != y. Shapes that do not broadcast are an error, or else give one `True`."""
    return _compare(np.not_equal, x, y, None if incompatible_shape_error else True)


def _differ(left: Size, right: Size) -> bool | None:
    verdict = proofs.equal(left, right)
    return None if verdict is None else not verdict


Equal.values(each_size(proofs.equal))
NotEqual.values(each_size(_differ))


@Equal.expansion
def expand_equal(x: Tensor, y: Tensor) -> Any:
    misfit = _cannot_broadcast(shape_of(x), shape_of(y))
    return full((), False, dtypes.bool) if misfit else NotImplemented


@NotEqual.expansion
def expand_not_equal(x: Tensor, y: Tensor) -> Any:
    misfit = _cannot_broadcast(shape_of(x), shape_of(y))
    return full((), True, dtypes.bool) if misfit else NotImplemented


@unary(T=FLOATS, differentiable=False)
def IsNan(x: T) -> Bool:
    """Whether each element is NaN."""
    return np.isnan(x)


@IsNan.expansion
def expand_is_nan(x: Tensor) -> Tensor:
    return NotEqual(x, x)


@unary(T=FLOATS, differentiable=False)
def IsInf(x: T) -> Bool:
    """Whether each element is an infinity."""
    return np.isinf(x)


@IsInf.expansion
def expand_is_inf(x: Tensor) -> Tensor:
    return Equal(OPS["Abs"](x), np.inf)


@unary(T=FLOATS, differentiable=False)
def IsFinite(x: T) -> Bool:
    """Whether each element is neither NaN nor an infinity."""
    return np.isfinite(x)


@IsFinite.expansion
def expand_is_finite(x: Tensor) -> Tensor:
    return Less(OPS["Abs"](x), np.inf)
