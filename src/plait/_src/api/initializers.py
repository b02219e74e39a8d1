"""First values for variables, with version 1's defaults. `v2_initializers` has version 2's."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numpy as np

from plait._src.api import creation, random
from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape

__all__ = [
    "constant_initializer",
    "glorot_normal_initializer",
    "glorot_uniform_initializer",
    "ones_initializer",
    "random_normal_initializer",
    "random_uniform_initializer",
    "truncated_normal_initializer",
    "uniform_unit_scaling_initializer",
    "variance_scaling_initializer",
    "zeros_initializer",
]

TRUNCATED_DEVIATION = 0.87962566103423978
"""The standard deviation of a standard normal distribution cut off at -2 and 2."""


class Initializer:
    """Makes a tensor of any shape. It keeps each argument of `__init__` under the same name."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtypes.as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        dtype = dtypes.as_dtype(self.dtype if dtype is None else dtype).base_dtype
        if partition_info is None:
            return self.make(shape, dtype)
        return self.make_part(shape, dtype, partition_info.full_shape)

    def make_part(self, shape: Any, dtype: DType, whole: Any) -> Tensor:
        """One part of a partitioned variable of the shape `whole`."""
        return self.make(shape, dtype)

    def make(self, shape: Any, dtype: DType) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        return {key: value.name if key == "dtype" else value for key, value in config.items()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Initializer:
        return cls(**config)


class zeros_initializer(Initializer):
    """Zeros."""

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return creation.zeros(shape, dtype)


class ones_initializer(Initializer):
    """Ones."""

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return creation.ones(shape, dtype)


class constant_initializer(Initializer):
    """One number throughout, or the given elements. The last repeats if there are too few."""

    def __init__(
        self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False
    ) -> None:
        if not np.isscalar(value) and not isinstance(value, (list, tuple, np.ndarray)):
            raise TypeError(f"The value must be a number, a list or an array, not {value!r}.")
        super().__init__(dtype)
        self.value, self.verify_shape = value, verify_shape

    def get_config(self) -> dict[str, Any]:
        return {key: value for key, value in super().get_config().items() if key != "verify_shape"}

    def make(self, shape: Any, dtype: DType) -> Tensor:
        array, sizes = creation.constant_array(self.value, dtype), _sizes(shape)
        if self.verify_shape and list(array.shape) != sizes:
            raise TypeError(f"Expected a value of shape {sizes}, but got {list(array.shape)}.")
        missing = math.prod(sizes) - array.size
        if array.size > 1 and missing < 0:
            raise ValueError(f"{array.size} elements are too many for the shape {sizes}.")
        if array.size > 1 and missing:
            array = np.pad(array.ravel(), (0, missing), "edge")
        return creation.constant(array, dtype, sizes)


class random_uniform_initializer(Initializer):
    """Numbers in [minval, maxval)."""

    def __init__(
        self,
        minval: Any = 0.0,
        maxval: Any = None,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__(dtype)
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return random.uniform(shape, self.minval, self.maxval, dtype, self.seed)


class random_normal_initializer(Initializer):
    """Normally distributed numbers."""

    def __init__(
        self,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__(_float_type(dtype))
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return random.normal(shape, self.mean, self.stddev, _float_type(dtype), self.seed)


class truncated_normal_initializer(random_normal_initializer):
    """Normally distributed numbers, none more than two deviations from the mean."""

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, _float_type(dtype), self.seed)


class uniform_unit_scaling_initializer(Initializer):
    """Uniform numbers with which a product keeps the scale of its input, times `factor`."""

    def __init__(
        self, factor: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(_float_type(dtype))
        self.factor, self.seed = factor, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return self.make_part(shape, dtype, shape)

    def make_part(self, shape: Any, dtype: DType, whole: Any) -> Tensor:
        limit = math.sqrt(3 / max(1, math.prod(_sizes(whole)[:-1]))) * self.factor
        return random.uniform(shape, -limit, limit, dtype, self.seed)


def compute_fans(shape: Any) -> tuple[int, int]:
    """How many inputs a unit has, and how many outputs, in a layer with weights of this shape."""
    sizes = _sizes(shape) or [1]
    *window, inputs, outputs = sizes * 2 if len(sizes) == 1 else sizes
    return inputs * math.prod(window), outputs * math.prod(window)


def check_scaling(scale: float, mode: str, distribution: str) -> None:
    if scale <= 0:
        raise ValueError(f"`scale` must be positive, not {scale}.")
    if mode not in ("fan_in", "fan_out", "fan_avg"):
        raise ValueError(f"`mode` must be fan_in, fan_out or fan_avg, not {mode!r}.")
    if distribution not in ("normal", "truncated_normal", "untruncated_normal", "uniform"):
        raise ValueError(f"There is no distribution {distribution!r}.")


def scaled_variance(scale: float, mode: str, inputs: int, outputs: int) -> float:
    fans = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}
    return scale / max(1.0, fans[mode])


class variance_scaling_initializer(Initializer):
    """Numbers of variance `scale` over a layer's inputs, its outputs, or the mean of the two."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        distribution = distribution.lower()
        check_scaling(scale, mode, distribution)
        super().__init__(_float_type(dtype))
        self.scale, self.mode, self.distribution, self.seed = scale, mode, distribution, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return self.make_part(shape, dtype, shape)

    def make_part(self, shape: Any, dtype: DType, whole: Any) -> Tensor:
        variance = scaled_variance(self.scale, self.mode, *compute_fans(whole))
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random.uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random.normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        deviation = math.sqrt(variance) / TRUNCATED_DEVIATION
        return random.truncated_normal(shape, 0.0, deviation, dtype, self.seed)


class glorot_uniform_initializer(variance_scaling_initializer):
    """Uniform numbers that keep the variance of activations and gradients about level."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class glorot_normal_initializer(variance_scaling_initializer):
    """Truncated normal numbers that keep the variance of activations and gradients about level."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


def _sizes(shape: Any) -> list[Any]:
    return TensorShape(shape).as_list()


def _float_type(dtype: Any) -> DType:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise ValueError(f"This initializer makes floats, not {dtype.name}.")
    return dtype
