"""Products and quotients that are 0 where `x` is, whatever `y` is. Both have one inexact dtype."""

from __future__ import annotations

from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import AddV2, RealDiv
from plait._src.ops.comparison import Equal, IsFinite
from plait._src.ops.logic import SelectV2
from plait._src.ops.transcendental import Log, Log1p


def times_logarithm(
    x: Tensor, y: Tensor, plus_one: bool = False, name: str | None = None
) -> Tensor:
    """x * log(y), or x * log(1 + y). At x = 0 the slope is the logarithm if finite, and else 0."""
    logarithm, root = (Log1p, 0) if plus_one else (Log, 1)
    is_harmful = Equal(x, 0) & ~IsFinite(abs(logarithm(y)))
    # Adding zero takes the sign off a zero.
    return AddV2(x * logarithm(SelectV2(is_harmful, root, y)), 0, name=name)


def quotient(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """x / y. As in TensorFlow, nothing flows back from where x is 0."""
    is_zero = Equal(x, 0)
    return SelectV2(is_zero, 0, RealDiv(x, SelectV2(is_zero, 1, y)), name=name)
