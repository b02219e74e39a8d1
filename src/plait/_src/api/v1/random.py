"""Version 1's names for seeds and random tensors."""

from __future__ import annotations

from plait._src.api.random import (
    normal as random_normal,
    seeds,
    set_seed as set_random_seed,
    truncated_normal,
    uniform as random_uniform,
)

__all__ = ["get_seed", "random_normal", "random_uniform", "set_random_seed", "truncated_normal"]


def get_seed(op_seed: int | None) -> tuple[int | None, int | None]:
    """The two seeds that an op made now would have."""
    attributes = seeds(op_seed)
    return attributes.get("seed"), attributes.get("seed2")
