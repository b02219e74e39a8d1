"""The time of day."""

from __future__ import annotations

from plait._src.core.tensor import Tensor
from plait._src.ops.clock import Timestamp


def timestamp(name: str | None = None) -> Tensor:
    """The seconds since 1970 began, as a float64 that is read each time the op runs."""
    return Timestamp(name=name)
