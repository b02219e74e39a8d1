"""Version 1's order of arguments for trading pixels and channels."""

from __future__ import annotations

from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.ops.rearranging import DepthToSpace, SpaceToDepth

__all__ = ["depth_to_space", "space_to_depth"]


def depth_to_space(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """A larger image, in which each pixel's channels have become a square block of pixels."""
    return DepthToSpace(input, block_size=block_size, data_format=data_format, name=name)


def space_to_depth(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """A smaller image, in which each square block has become the channels of one pixel."""
    return SpaceToDepth(input, block_size=block_size, data_format=data_format, name=name)
