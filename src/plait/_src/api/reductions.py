"""Sums, means, extremes and other reductions along axes. With no axis, they take in all."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, shortcuts
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.frontend.ragged_operations import reduced
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.ops import reductions
from plait._src.ops.arithmetic import Maximum, Mul, Square
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.comparison import Equal, IsFinite, NotEqual
from plait._src.ops.creation import Range
from plait._src.ops.logic import SelectV2
from plait._src.ops.plumbing import StopGradient
from plait._src.ops.scans import Cumprod, Cumsum
from plait._src.ops.shaping import Rank, Reshape
from plait._src.ops.transcendental import Exp, Log, Rsqrt, Sqrt

__all__ = [
    "argmax",
    "argmin",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "l2_normalize",
    "reduce_all",
    "reduce_any",
    "reduce_euclidean_norm",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_std",
    "reduce_sum",
    "reduce_variance",
]


def _shortcut(kernel: Any) -> Any:
    # NumPy would let a scalar have an axis.
    suits = "_x.size and (axis is None or (type(axis) is int and _x.ndim))"
    expression = "_run(_kernel, _x, axis, None, None, keepdims)"
    return shortcuts.shortcut(expression, shortcuts.FLOATS, when=suits, kernel=kernel)


def _mean(x: Any, axis: int | None, dtype: None, out: None, keepdims: Any) -> Any:
    total = np.add.reduce(x, axis, dtype, out, keepdims=keepdims)
    return total / (x.size // total.size)


def _reduce(op: Op, x: Any, axis: Any, keepdims: Any, name: str | None = None) -> Tensor:
    if type(x) is not Tensor:
        if isinstance(x, RaggedTensor):
            return reduced(op.name, x, axis, bool(keepdims))
        takes_bool = op.signature.inputs[0].fixed and not is_tensor_like(x)
        x = convert_to_tensor(x, dtypes.bool if takes_bool else None)
    if axis is None:
        rank = x.ndim
        if rank is None:
            # Flattened, it is plain to see that the result is a scalar.
            x, axis = (x, Range(0, Rank(x), 1)) if keepdims else (Reshape(x, [-1]), 0)
        else:
            axis = tuple(range(rank))
    return op.call(x, axis, keep_dims=bool(keepdims), name=name)


@_shortcut(np.add.reduce)
def reduce_sum(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The sum."""
    return _reduce(reductions.Sum, input_tensor, axis, keepdims, name)


@_shortcut(_mean)
def reduce_mean(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean. That of integers rounds toward zero."""
    return _reduce(reductions.Mean, input_tensor, axis, keepdims, name)


def reduce_prod(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The product."""
    return _reduce(reductions.Prod, input_tensor, axis, keepdims, name)


@_shortcut(np.maximum.reduce)
def reduce_max(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The greatest element, or NaN if any is."""
    return _reduce(reductions.Max, input_tensor, axis, keepdims, name)


@_shortcut(np.minimum.reduce)
def reduce_min(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The least element, or NaN if any is."""
    return _reduce(reductions.Min, input_tensor, axis, keepdims, name)


def reduce_all(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether every element is true."""
    return _reduce(reductions.All, input_tensor, axis, keepdims, name)


def reduce_any(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether some element is true."""
    return _reduce(reductions.Any, input_tensor, axis, keepdims, name)


def reduce_logsumexp(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """log(sum(exp(x))), which does not overflow."""
    x = convert_to_tensor(input_tensor)
    peak = reduce_max(x, axis, True)
    shift = StopGradient(SelectV2(IsFinite(peak), peak, 0))
    kept = Log(reduce_sum(Exp(x - shift), axis, True)) + shift
    # Each of these axes has one entry by now, so this only names the result and drops them.
    return reduce_sum(kept, axis, keepdims, name or "ReduceLogSumExp")


def _squared_magnitude(x: Tensor) -> Tensor:
    return cast_to(x * conjugate(x), x.dtype.real_dtype) if x.dtype.is_complex else Square(x)


def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean of the squared distances from the mean."""
    x = convert_to_tensor(input_tensor)
    if x.dtype.is_integer:
        raise TypeError(f"A variance needs floats, not {x.dtype.name}. Use tf.cast.")
    return reduce_mean(_squared_magnitude(x - reduce_mean(x, axis, True)), axis, keepdims, name)


def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the variance."""
    return Sqrt(reduce_variance(input_tensor, axis, keepdims), name=name)


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the sum of the squares. Where that is 0, so is its gradient."""
    x = convert_to_tensor(input_tensor)
    total = reduce_sum(x * conjugate(x), axis, keepdims)
    if x.dtype.is_integer:
        return cast_to(Sqrt(cast_to(total, dtypes.float64)), x.dtype)
    # The root has no slope at 0, and a NaN from one empty row would spoil every weight.
    is_zero = Equal(total, 0)
    return SelectV2(is_zero, 0, Sqrt(SelectV2(is_zero, 1, total)), name=name)


def count_nonzero(
    input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements are not zero, false or the empty string."""
    x = convert_to_tensor(input)
    if not x.dtype.is_bool:
        x = NotEqual(x, "" if x.dtype.base_dtype is dtypes.string else 0)
    count = _reduce(reductions.Sum, cast_to(x, dtypes.int64), axis, keepdims, name)
    return cast_to(count, dtypes.as_dtype(dtype))


def _position_axis(axis: Any) -> Any:
    if isinstance(axis, (list, tuple, float)):
        raise TypeError(f"`axis` must be an integer or an integer tensor, not {axis!r}.")
    return 0 if axis is None else axis


def argmax(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The first position of the greatest element along one axis, by default the first."""
    return reductions.ArgMax.call(input, _position_axis(axis), output_type=output_type, name=name)


def argmin(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The first position of the least element along one axis, by default the first."""
    return reductions.ArgMin.call(input, _position_axis(axis), output_type=output_type, name=name)


def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """The sum of the elements up to each one, or with `exclusive` of those before it."""
    return Cumsum(x, axis, exclusive=exclusive, reverse=reverse, name=name)


def cumprod(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """The product of the elements up to each one, or with `exclusive` of those before it."""
    return Cumprod(x, axis, exclusive=exclusive, reverse=reverse, name=name)


def l2_normalize(
    x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None
) -> Tensor:
    """x / sqrt(max(sum(x**2), epsilon)). `dim` is an older name for `axis`."""
    if dim is not None and axis is not None:
        raise ValueError("Give `axis` or its older name `dim`, not both.")
    x = convert_to_tensor(x)
    total = reduce_sum(_squared_magnitude(x), axis if dim is None else dim, True)
    return Mul(x, cast_to(Rsqrt(Maximum(total, epsilon)), x.dtype), name=name or "l2_normalize")
