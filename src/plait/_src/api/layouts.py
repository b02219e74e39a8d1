"""The same data, laid out another way."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from plait._src.api.arrays import stack
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.batch_blocks import BatchToSpaceND, SpaceToBatchND
from plait._src.ops.bit_patterns import Bitcast
from plait._src.ops.creation import ZerosLike
from plait._src.ops.stitching import GuaranteeConst


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """The same bytes as another type. A narrower one adds a last axis, and a wider takes it."""
    return Bitcast(input, type=type, name=name)


def space_to_batch(input: Any, block_shape: Any, paddings: Any, name: str | None = None) -> Tensor:
    """`input`, padded, with each place within a spatial block as an example of its own."""
    return SpaceToBatchND(input, block_shape, paddings, name=name)


def space_to_batch_nd(
    input: Any, block_shape: Any, paddings: Any, name: str | None = None
) -> Tensor:
    """`space_to_batch` under another name."""
    return SpaceToBatchND(input, block_shape, paddings, name=name)


def batch_to_space(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    """The inverse of `space_to_batch`. One number stands for a square block."""
    if isinstance(block_shape, numbers.Integral):
        block_shape = np.full(2, block_shape, np.int64)
    return BatchToSpaceND(input, block_shape, crops, name=name)


def batch_to_space_nd(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    """The inverse of `space_to_batch_nd`."""
    return BatchToSpaceND(input, block_shape, crops, name=name)


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The paddings that make whole blocks of these sizes, and the crops that undo the extra."""
    sizes, blocks = (convert_to_tensor(x, dtypes.int32) for x in (input_shape, block_shape))
    blocks.shape.assert_has_rank(1)
    sizes.shape.assert_is_compatible_with(blocks.shape)
    before = after = zeros = ZerosLike(blocks)
    if base_paddings is not None:
        base = convert_to_tensor(base_paddings, dtypes.int32)
        base.shape.assert_is_compatible_with([blocks.shape[0], 2])
        before, after = base[:, 0], base[:, 1]
    extra = (blocks - (sizes + before + after) % blocks) % blocks
    return stack([before, after + extra], 1, name or "paddings"), stack([zeros, extra], 1, "crops")


def parallel_stack(values: Any, name: str = "parallel_stack") -> Tensor:
    """`stack` along a new first axis."""
    return stack(values, 0, name)


def guarantee_const(input: Any, name: str | None = None) -> Tensor:
    """`input`, with a promise that it is the same on every run. plait does not rely on it."""
    return GuaranteeConst(input, name=name)
