"""The rarer pools: those that tell places, fractional ones, and grey-scale morphology."""

from __future__ import annotations

import numbers
from typing import Any, NamedTuple

from plait._src.api import arrays, random
from plait._src.api.convolution import window_attributes
from plait._src.api.math import negative
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.former_selections import pool_between
from plait._src.ops import morphology
from plait._src.ops.fractional_cuts import FractionalCuts


class MaxPoolWithArgmax(NamedTuple):
    output: Tensor
    argmax: Tensor


class FractionalPool(NamedTuple):
    output: Tensor
    row_pooling_sequence: Tensor
    col_pooling_sequence: Tensor


def _require_channels_last(data_format: str) -> None:
    if data_format != "NHWC":
        raise ValueError(f"`data_format` must be NHWC, not {data_format!r}.")


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    output_dtype: Any = dtypes.int64,
    include_batch_in_index: bool = False,
    name: str | None = None,
) -> MaxPoolWithArgmax:
    """`max_pool2d`, and where each result is in the flattened image, or in the flattened batch."""
    _require_channels_last(data_format)
    windows = window_attributes(2, padding, None, ksize=ksize, strides=strides)
    outputs = morphology.MaxPoolWithArgmax(
        input,
        **{key: windows[key] for key in ("ksize", "strides", "padding")},
        Targmax=output_dtype,
        include_batch_in_index=include_batch_in_index,
        name=name,
    )
    return MaxPoolWithArgmax(*outputs)


def dilation2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Tensor:
    """The largest of each window plus `filters`, which is [height, width, channels]."""
    _require_channels_last(data_format)
    return morphology.Dilation2D(
        input, filters, strides=strides, rates=dilations, padding=padding, name=name
    )


def erosion2d(
    value: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Tensor:
    """The smallest of each window minus `filters`, turned by half a circle."""
    turned = arrays.reverse(filters, [0, 1])
    return negative(
        dilation2d(negative(value), turned, strides, padding, data_format, dilations), name
    )


def _ratios(pooling_ratio: Any) -> list[float]:
    given: list[Any] = (
        [pooling_ratio] if isinstance(pooling_ratio, numbers.Real) else list(pooling_ratio)
    )
    if len(given) not in (1, 2, 4) or (len(given) == 4 and given[::3] != [1, 1]):
        raise ValueError(f"`pooling_ratio` may shrink only the height and width: {pooling_ratio}.")
    if min(given) < 1:
        raise errors.invalid_argument(f"`pooling_ratio` cannot be below 1: {pooling_ratio}.")
    return given[1:3] if len(given) == 4 else (given * 2)[:2]


def _fractional(
    is_mean: bool, value: Any, ratio: Any, is_regular: bool, overlaps: bool, seed: int, name: Any
) -> FractionalPool:
    x, ratios = convert_to_tensor(value), _ratios(ratio)
    seeds = random.seeds(seed) if seed else {}
    cuts = FractionalCuts(arrays.shape(x), ratios=ratios, pseudo_random=is_regular, **seeds)
    x = pool_between(x, cuts, is_mean, overlaps)
    return FractionalPool(arrays.identity(x, name), *cuts)


def fractional_max_pool(
    value: Any,
    pooling_ratio: Any,
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> FractionalPool:
    """The largest of windows of random sizes, and their bounds. A `seed` fixes the windows."""
    return _fractional(False, value, pooling_ratio, pseudo_random, overlapping, seed, name)


def fractional_avg_pool(
    value: Any,
    pooling_ratio: Any,
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> FractionalPool:
    """The mean of windows of random sizes, and their bounds. A `seed` fixes the windows."""
    return _fractional(True, value, pooling_ratio, pseudo_random, overlapping, seed, name)
