"""A quotient that is 0 where `x` is, whatever `y` is. Both have one inexact dtype."""

from __future__ import annotations

from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import RealDiv
from plait._src.ops.comparison import Equal
from plait._src.ops.logic import SelectV2


def quotient(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """x / y. As in TensorFlow, nothing flows back from where x is 0."""
    is_zero = Equal(x, 0)
    return SelectV2(is_zero, 0, RealDiv(x, SelectV2(is_zero, 1, y)), name=name)
