"""Sums for moments, monotone fits, and the best few along any axis."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.api import arrays, indexing, nn, ordering
from plait._src.api.last_axis import last_axis_swapped
from plait._src.api.math import cast
from plait._src.api.reductions import reduce_prod, reduce_sum
from plait._src.api.refusals import refusal
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import isotonic


class IsotonicRegression(NamedTuple):
    output: Tensor
    segments: Tensor


class ApproxTopK(NamedTuple):
    values: Tensor
    indices: Tensor


def sufficient_statistics(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """The count along `axes`, the sums of x - shift and of its square, and `shift`."""
    x, axes = convert_to_tensor(x), sorted(set(axes))
    sizes = arrays.shape(x)
    places = convert_to_tensor(axes, dtypes.int32) % arrays.rank(x)
    count = reduce_prod(cast(indexing.gather(sizes, places), x.dtype))
    if shift is not None:
        shift = convert_to_tensor(shift, dtype_hint=x.dtype)
        x = x - shift
    return count, reduce_sum(x, axes, keepdims), reduce_sum(x * x, axes, keepdims), shift


def batch_norm_with_global_normalization(
    input: Any,
    mean: Any,
    variance: Any,
    beta: Any,
    gamma: Any,
    variance_epsilon: Any,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    """`batch_normalization` with the offset `beta`, and the scale `gamma` if that is asked for."""
    scale = gamma if scale_after_normalization else None
    return nn.batch_normalization(input, mean, variance, beta, scale, variance_epsilon, name)


def isotonic_regression(inputs: Any, decreasing: bool = True, axis: Any = -1) -> IsotonicRegression:
    """The closest monotone sequences along `axis`, and the number of each element's level run."""
    x = convert_to_tensor(inputs)
    if not x.dtype.is_floating:
        x = cast(x, dtypes.float32 if x.dtype in (dtypes.int8, dtypes.int16) else dtypes.float64)
    x = last_axis_swapped(x, axis)
    fit, runs = isotonic.IsotonicRegression(x if decreasing else -x, output_dtype=x.dtype)
    fit = fit if decreasing else -fit
    return IsotonicRegression(last_axis_swapped(fit, axis), last_axis_swapped(runs, axis))


def approx_top_k(
    input: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    is_max_k: bool = True,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> ApproxTopK:
    """The `k` greatest or least entries along an axis. They are exact, which meets any recall."""
    x = convert_to_tensor(input)
    if not x.dtype.is_floating or not 0 < recall_target <= 1:
        raise refusal(f"Needs floats and a recall in (0, 1]: {x.dtype.name}, {recall_target}.")
    x = last_axis_swapped(x, reduction_dimension)
    values, indices = ordering.top_k(x if is_max_k else -x, k, name=name)
    found = values if is_max_k else -values, indices
    return ApproxTopK(*(last_axis_swapped(part, reduction_dimension) for part in found))


def approx_max_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> ApproxTopK:
    """The `k` greatest entries along an axis, greatest first, and their positions."""
    return approx_top_k(operand, k, reduction_dimension, recall_target, True, name=name)


def approx_min_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> ApproxTopK:
    """The `k` least entries along an axis, least first, and their positions."""
    return approx_top_k(operand, k, reduction_dimension, recall_target, False, name=name)
