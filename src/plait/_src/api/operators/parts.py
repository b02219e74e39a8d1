"""What the linear operators share: hints, batches and kept arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.api import linalg
from plait._src.api.refusals import refuse, with_rank
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.variables import Variable
from plait._src.ops.casting import cast_to
from plait._src.ops.fourier import COMPLEX_OF
from plait._src.ops.joining import ConcatV2
from plait._src.ops.rearranging import BroadcastArgs
from plait._src.ops.shaping import BroadcastTo, Shape

Hints = tuple[bool | None, bool | None, bool | None, bool | None]
"""Whether an operator is non-singular, self-adjoint, positive definite and square."""


def kept(value: Any, least_rank: int) -> Any:
    """A variable as it is, so that the operator follows its value, and else a tensor."""
    tensor = with_rank(value, least_rank)
    return value if isinstance(value, Variable) else tensor


def implied(hint: bool | None, what: str, reason: str) -> bool:
    if hint is False:
        raise refuse(f"{reason} is always {what}.")
    return True


def given_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in arguments.items() if name not in ("self", "__class__")}


def common_hints(operators: Sequence[Any]) -> Hints:
    """True for what all of the operators promise."""
    a, b, c, d = (all(each.hints[place] for each in operators) or None for place in range(4))
    return a, b, c, d


def oriented(x: Tensor, adjoint: bool) -> Tensor:
    return linalg.adjoint(x) if adjoint else x


def batched(x: Any, batch: Tensor, core_rank: int = 2) -> Tensor:
    """`x`, broadcast with `batch` in front of its last `core_rank` axes."""
    return BroadcastTo(
        x, BroadcastArgs(Shape(x), ConcatV2([batch, np.ones(core_rank, np.int32)], 0))
    )


def sliced(value: Any, core_rank: int, batch: Tensor, index: tuple[Any, ...]) -> Any:
    """A part of the batch of an argument: a tensor, an operator or lists of operators."""
    if hasattr(value, "_sliced"):
        return value._sliced(batch, index)
    if core_rank < 0:
        return [sliced(each, core_rank, batch, index) for each in value]
    return batched(value, batch, core_rank)[(*index, *[slice(None)] * core_rank)]


def as_complex(x: Any) -> Tensor:
    x = convert_to_tensor(x)
    return x if x.dtype.is_complex else cast_to(x, COMPLEX_OF.get(x.dtype, dtypes.complex64))


def commuting_hints(left: Any, right: Any) -> Hints:
    """The hints of the product of two square operators that commute."""
    regular, self_adjoint, definite, _ = common_hints([left, right])
    return regular, self_adjoint, self_adjoint and definite, True
