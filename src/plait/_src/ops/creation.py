"""Ops that make tensors from a few numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import ANY, FLOATS, INDICES, INTEGERS, NUMBERS, DType
from plait._src.core.facts import Array, Fact, Held
from plait._src.core.registry import OPS, op
from plait._src.core.signature import TI, Int32, T, Tidx
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.operands import replaced, require_flat
from plait._src.ops.primitives import Iota, full, positions, regroup, stretch
from plait._src.ops.rules import like_input
from plait._src.ops.shaping import Reshape
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    require_equal,
    require_rank,
    require_size,
)
from plait._src.shapes.sizes import Shape, Size, ceiling_divide, symbol

index_type: TypeAlias = Array


def zero_of(dtype: DType) -> Array:
    """The scalar that pads and fills by default: 0, false or the empty string."""
    if dtype._base is dtypes.string:
        return np.array(b"", object)
    if not dtype.is_numpy_compatible:
        raise TypeError(f"A {dtype.name} tensor has no zero.")
    return np.zeros((), dtypes.numpy_dtype(dtype))


def zeros_array(shape: Any, dtype: np.dtype[Any]) -> Array:
    return np.full(shape, b"", object) if dtype.kind == "O" else np.zeros(shape, dtype)


def _require_single(operand: Fact, what: str) -> None:
    """Demand a scalar or a vector of one, which TensorFlow's oldest ops take for a scalar."""
    if operand.shape is not None and len(operand.shape) == 1:
        require_equal(
            operand.shape[0], 1, f"needs {what} to be one number, but it has {{}}, not {{}}"
        )
    else:
        require_rank(operand.shape, 0, what)


def _single(array: Array) -> Array:
    if array.ndim > 1:
        raise ValueError("an operand is not a scalar")
    return array.reshape(())


def fill_shape(dims: Fact, value: Fact) -> Shape:
    require_flat(dims, "`dims`")
    _require_single(value, "`value`")
    return dims.as_shape()


@op(T=ANY, index_type=INDICES, shape=fill_shape, self_checking=True, carries_values=True)
def Fill(dims: index_type, value: T) -> T:
    """A tensor of shape `dims` in which every element is the scalar `value`."""
    if value.ndim:
        value = _single(value)
    result = np.empty(dims.tolist(), value.dtype)
    result[...] = value
    return result


@Fill.gradient
def fill_gradient(dy: Tensor, dims: Tensor, value: Tensor) -> tuple[None, Tensor]:
    total = OPS["Sum"](Reshape(dy, [-1]), 0)
    return None, total if value.ndim == 0 else Reshape(total, OPS["Shape"](value))


@Fill.expansion
def expand_fill(dims: Tensor, value: Tensor, *, result: Fact) -> Any:
    if result.shape is None or fact_of(dims).value is None:
        return NotImplemented
    return stretch(regroup(value, ()), result.shape)


def zeros_like_fact(x: Fact) -> Fact:
    return Fact(x.dtype, x.shape, None, x.content and x.content._replace(limit=None))


@op(T=ANY - {dtypes.resource}, shape=zeros_like_fact, self_checking=True, differentiable=False)
def ZerosLike(x: T) -> T:
    """Zeros of the shape and type of `x`. For a tensor list, a list of zeros."""
    if x.dtype.kind == "O" and not x.ndim and isinstance(x.item(), Held):
        return x.item().zeros_like().boxed()
    return zeros_array(x.shape, x.dtype)


@ZerosLike.values
def zeros_like_values(x: Array) -> Array:
    return np.zeros(x.shape, int)


@ZerosLike.expansion
def expand_zeros_like(x: Tensor) -> Any:
    if x.dtype is dtypes.variant:
        return NotImplemented
    return full(sizes_of(x), zero_of(x.dtype), x.dtype)


@op(T=NUMBERS | {dtypes.bool}, shape=like_input, self_checking=True, differentiable=False)
def OnesLike(x: T) -> T:
    """Ones of the shape and type of `x`."""
    return np.ones(x.shape, x.dtype)


OnesLike.values(OnesLike.kernel)


@OnesLike.expansion
def expand_ones_like(x: Tensor) -> Tensor:
    return full(sizes_of(x), 1, x.dtype)


def _count_steps(start: Any, limit: Any, delta: Any) -> Size:
    """The length of a range of integers, which may be symbols, or of NumPy's floats."""
    if delta == 0:
        raise ShapeError("needs a step that is not zero")
    low, high = (start, limit) if delta > 0 else (limit, start)
    message = f"cannot go from {{}} to {{}} in steps of {delta}"
    if isinstance(delta, int):
        require_at_most(low, high, message, start, limit)
        count = ceiling_divide(high - low, abs(delta))
        return max(count, 0) if isinstance(count, int) else count
    with np.errstate(all="ignore"):
        steps = float(abs((limit - start) / delta))
    if low > high or not math.isfinite(steps):
        raise ShapeError(message.format(start, limit))
    return math.ceil(steps)


def _range_length(start: Fact, limit: Fact, delta: Fact) -> Size | None:
    values: list[Any] = [start.value, limit.value, delta.constant]
    if any(value is None for value in values):
        return None
    return _count_steps(*(v.item() if start.dtype.is_integer else v.flat[0] for v in values))


def range_shape(start: Fact, limit: Fact, delta: Fact) -> Shape:
    for what, operand in (("`start`", start), ("`limit`", limit), ("`delta`", delta)):
        _require_single(operand, what)
    length = _range_length(start, limit, delta)
    return (symbol() if length is None else length,)


@op(Tidx=FLOATS | INTEGERS, shape=range_shape, self_checking=True, differentiable=False)
def Range(start: Tidx, limit: Tidx, delta: Tidx) -> Tidx:
    """`start`, `start + delta` and so on, stopping short of `limit`."""
    if start.ndim or limit.ndim or delta.ndim:
        start, limit, delta = map(_single, (start, limit, delta))
    if start.dtype.kind in "iu":
        count: Any = _count_steps(start.item(), limit.item(), delta.item())
    else:
        count = _count_steps(start[()], limit[()], delta[()])
    return start + np.arange(count).astype(start.dtype) * delta


@Range.values
def range_values(start: Array, limit: Array, delta: Array) -> list[Size]:
    first, step = start.item(), delta.item()
    return [first + offset for offset in range(0, limit.item() - first, step)]


@Range.expansion
def expand_range(start: Tensor, limit: Tensor, delta: Tensor) -> Any:
    length = _range_length(fact_of(start), fact_of(limit), fact_of(delta))
    if length is None:
        return NotImplemented
    steps = Iota(size=length, dtype=start.dtype if start.dtype in INDICES else dtypes.int64)
    if steps.dtype is not start.dtype:
        steps = OPS["Cast"](steps, DstT=start.dtype)
    if fact_of(delta).sizes() != (1,):
        steps *= regroup(delta, ())
    return steps if fact_of(start).sizes() == (0,) else regroup(start, ()) + steps


def one_hot_shape(indices: Fact, depth: Fact, on: Fact, off: Fact, *, axis: int) -> Shape:
    for what, operand in (("`depth`", depth), ("`on_value`", on), ("`off_value`", off)):
        require_rank(operand.shape, 0, what)
    (size,) = depth.sizes() or (symbol(),)
    size = require_size(size)
    if indices.shape is None:
        return None
    rank = len(indices.shape)
    if not -1 <= axis <= rank:
        raise ShapeError(f"needs an axis in [-1, {rank}], but got {axis}")
    axis %= rank + 1
    return (*indices.shape[:axis], size, *indices.shape[axis:])


@op(T=ANY, TI=INDICES | {dtypes.uint8, dtypes.int8}, shape=one_hot_shape, differentiable=False)
def OneHot(indices: TI, depth: Int32, on_value: T, off_value: T, *, axis: int = -1) -> T:
    """`on_value` where the position along a new axis equals the index; `off_value` elsewhere."""
    hits = indices[..., None] == np.arange(depth.item())
    return np.where(hits if axis == -1 else np.moveaxis(hits, -1, axis), on_value, off_value)


@OneHot.expansion
def expand_one_hot(
    indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor, *, axis: int, result: Fact
) -> Any:
    if result.shape is None or fact_of(depth).value is None:
        return NotImplemented
    axis %= len(result.shape)
    if indices.dtype not in INDICES:
        indices = OPS["Cast"](indices, DstT=dtypes.int32)
    wanted = regroup(indices, replaced(result.shape, axis, 1))
    hits = OPS["Equal"](wanted, positions(result.shape, axis, indices.dtype))
    return OPS["SelectV2"](hits, on_value, off_value)


def or_zeros(dy: Sequence[Tensor | None], result: Sequence[Tensor]) -> list[Tensor]:
    """The gradients of an op's results, with zeros for those that have none."""
    return [ZerosLike(y) if part is None else part for part, y in zip(dy, result, strict=True)]
