"""The initializers at version 2's top level, whose defaults differ from version 1's."""

from __future__ import annotations

from typing import Any

from plait._src.api import creation, initializers, random
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor

__all__ = [
    "constant_initializer",
    "ones_initializer",
    "random_normal_initializer",
    "random_uniform_initializer",
    "zeros_initializer",
]


class _Shardable(initializers.Initializer):
    """Can be asked for one shard of a variable. Its numbers do not depend on where that lies."""

    def __call__(
        self,
        shape: Any,
        dtype: Any = None,
        partition_info: Any = None,
        *,
        partition_shape: Any = None,
        partition_offset: Any = None,
    ) -> Tensor:
        shape = shape if partition_shape is None else partition_shape
        return super().__call__(shape, dtype, partition_info)


class zeros_initializer(_Shardable, initializers.zeros_initializer):
    """Zeros."""

    def __init__(self) -> None:
        super().__init__()


class ones_initializer(_Shardable, initializers.ones_initializer):
    """Ones."""

    def __init__(self) -> None:
        super().__init__()


class constant_initializer(initializers.constant_initializer):
    """One number throughout, or exactly as many elements as the shape has."""

    def __init__(self, value: Any = 0, support_partition: bool = False) -> None:
        super().__init__(value)
        self.support_partition = support_partition

    def __call__(
        self,
        shape: Any,
        dtype: Any = None,
        partition_info: Any = None,
        *,
        partition_shape: Any = None,
        partition_offset: Any = None,
    ) -> Tensor:
        """Without a `dtype`, the result has the value's own. It has the whole `shape`, always."""
        is_shard = partition_shape is not None or partition_offset is not None
        if is_shard and not self.support_partition:
            raise ValueError("To fill a partition, a constant needs `support_partition=True`.")
        if dtype is None:
            dtype = creation.constant_array(self.value, None).dtype
        return super().__call__(shape, dtype, partition_info)

    def make(self, shape: Any, dtype: DType) -> Tensor:
        return creation.constant(self.value, dtype, shape)


class random_uniform_initializer(_Shardable, initializers.random_uniform_initializer):
    """Numbers in [minval, maxval). With a seed, every call gives the same ones."""

    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(minval, maxval, seed)

    def make(self, shape: Any, dtype: DType) -> Tensor:
        if self.seed is None:
            return super().make(shape, dtype)
        return random.stateless_uniform(shape, [self.seed, 0], self.minval, self.maxval, dtype)


class random_normal_initializer(_Shardable, initializers.random_normal_initializer):
    """Normally distributed numbers. With a seed, every call gives the same ones."""

    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(mean, stddev, seed)

    def make(self, shape: Any, dtype: DType) -> Tensor:
        if self.seed is None:
            return super().make(shape, dtype)
        return random.stateless_normal(shape, [self.seed, 0], self.mean, self.stddev, dtype)
