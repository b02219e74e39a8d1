"""The pools and the morphology of `tf.nn`, with version 1's signatures."""

from __future__ import annotations

from typing import Any

from plait._src.api import convolution as windows, pools
from plait._src.api.debugging import named
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes, errors
from plait._src.core.tensor import Tensor

avg_pool_v2 = windows.avg_pool
max_pool_v2 = windows.max_pool


def max_pool(
    value: Any = None,
    ksize: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: Any = "NHWC",
    name: Any = None,
    input: Any = None,
) -> Tensor:
    """The largest element of each window of images."""
    input = either(value=value, input=input)
    return windows.max_pool2d(input, ksize, strides, padding, data_format, name)


def avg_pool(
    value: Any = None,
    ksize: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: Any = "NHWC",
    name: Any = None,
    input: Any = None,
) -> Tensor:
    """The mean of each window of images."""
    input = either(value=value, input=input)
    return windows.avg_pool2d(input, ksize, strides, padding, data_format, name)


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: Any,
    dilation_rate: Any = None,
    strides: Any = None,
    name: Any = None,
    data_format: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The "MAX" or the "AVG" of each window."""
    dilations = either(dilation_rate=dilation_rate, dilations=dilations)
    return windows.pool(
        input, window_shape, pooling_type, strides, padding, data_format, dilations, name
    )


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> Any:
    """The greatest of each window, and its place in the flattened image."""
    dtype = either(Targmax=Targmax, output_dtype=output_dtype) or dtypes.int64
    return pools.max_pool_with_argmax(
        input, ksize, strides, padding, data_format, dtype, include_batch_in_index, name
    )


def _fractional(current: Any) -> Any:
    def pool(
        value: Any,
        pooling_ratio: Any,
        pseudo_random: bool = False,
        overlapping: bool = False,
        deterministic: bool = False,
        seed: int = 0,
        seed2: int = 0,
        name: str | None = None,
    ) -> Any:
        if (seed or seed2) and not deterministic:
            raise errors.invalid_argument("A fractional pool takes seeds only if `deterministic`.")
        fixed = (seed + seed2 or 1) if deterministic else 0
        return current(value, pooling_ratio, pseudo_random, overlapping, fixed, name)

    return named(
        pool, current.__name__, "Pool windows of random sizes, which `deterministic` fixes."
    )


fractional_avg_pool = _fractional(pools.fractional_avg_pool)
fractional_max_pool = _fractional(pools.fractional_max_pool)


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The greatest of each window plus the filter."""
    kernel = either(filter=filter, filters=filters)
    rates = either(rates=rates, dilations=dilations)
    return pools.dilation2d(input, kernel, strides, padding, "NHWC", rates, name)


def erosion2d(
    value: Any, kernel: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """The least of each window minus the kernel."""
    return pools.erosion2d(value, kernel, strides, padding, "NHWC", rates, name)
