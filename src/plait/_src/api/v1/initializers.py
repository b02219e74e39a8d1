"""Version 1's initializers of whole matrices, and its named scalings."""

from __future__ import annotations

import math
from typing import Any

from plait._src.api import arrays, creation, indexing, matrices, random
from plait._src.api.initializers import Initializer, _float_type, variance_scaling_initializer
from plait._src.api.math import sign
from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape


class orthogonal_initializer(Initializer):
    """`gain` times a random orthogonal matrix, whose columns are the last axis."""

    def __init__(
        self, gain: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(_float_type(dtype))
        self.gain, self.seed = gain, seed

    def make(self, shape: Any, dtype: DType) -> Tensor:
        sizes: list[Any] = TensorShape(shape).as_list()
        if len(sizes) < 2:
            raise ValueError(f"An orthogonal tensor needs two axes or more, not the shape {sizes}.")
        rows, columns = math.prod(sizes[:-1]), sizes[-1]
        tall = [max(rows, columns), min(rows, columns)]
        q, r = matrices.qr(random.normal(tall, dtype=dtype, seed=self.seed))
        # The factorization's own choice of signs would bias the distribution.
        q *= sign(matrices.diag_part(r))
        return self.gain * arrays.reshape(arrays.transpose(q) if rows < columns else q, sizes)


class identity_initializer(Initializer):
    """`gain` on the diagonal of a matrix."""

    def __init__(self, gain: float = 1.0, dtype: Any = dtypes.float32) -> None:
        super().__init__(_float_type(dtype))
        self.gain = gain

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        if partition_info is None:
            return super().__call__(shape, dtype)
        whole = super().__call__(partition_info.full_shape, dtype)
        return indexing.slice(whole, partition_info.var_offset, shape)

    def make(self, shape: Any, dtype: DType) -> Tensor:
        sizes: list[Any] = TensorShape(shape).as_list()
        if len(sizes) != 2:
            raise ValueError(f"An identity matrix has two axes, not the shape {sizes}.")
        return self.gain * creation.eye(sizes[0], sizes[1], dtype=dtype)


def he_normal(seed: int | None = None) -> Initializer:
    """Truncated normal numbers of variance 2 over the number of inputs."""
    return variance_scaling_initializer(2.0, seed=seed)


def he_uniform(seed: int | None = None) -> Initializer:
    """Uniform numbers of variance 2 over the number of inputs."""
    return variance_scaling_initializer(2.0, distribution="uniform", seed=seed)


def lecun_normal(seed: int | None = None) -> Initializer:
    """Truncated normal numbers of variance 1 over the number of inputs."""
    return variance_scaling_initializer(seed=seed)


def lecun_uniform(seed: int | None = None) -> Initializer:
    """Uniform numbers of variance 1 over the number of inputs."""
    return variance_scaling_initializer(distribution="uniform", seed=seed)
