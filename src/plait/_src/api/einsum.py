"""`tf.einsum`."""

from __future__ import annotations

from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.ops.contractions import contract
from plait._src.ops.plumbing import Identity


def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Tensor:
    """Sums of products over labelled axes, as in `"bij,bjk->bik"`. Operands join left to right."""
    name = kwargs.pop("name", None)
    kwargs.pop("optimize", None)
    if kwargs:
        raise TypeError(f"einsum does not take {sorted(kwargs)}.")
    return Identity(contract(equation, *inputs), name=name or "einsum")
