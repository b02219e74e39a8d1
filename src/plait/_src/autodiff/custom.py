"""Steps whose gradient is a given function, instead of that of the ops which computed them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.autodiff.forms import zero_gradient
from plait._src.core.context import state
from plait._src.core.graph import current_graph
from plait._src.core.registry import Rule
from plait._src.core.tensor import Tensor, is_eager
from plait._src.ops.plumbing import IdentityN

Backward = Callable[[list[Tensor], list[Tensor]], list[Any]]
"""From the gradients of the results, and the tensors that were kept, to those of the sources."""


def with_gradient(
    results: list[Tensor], sources: list[Tensor], kept: list[Tensor], backward: Backward
) -> list[Tensor]:
    """Copies of `results`, whose gradients go straight to `sources` through `backward`.

    The step is an `IdentityN` with a rule of its own, so plans and files need not know of it,
    and a copy of the node has the same gradient, on the copies of `kept`.
    """
    count, first_kept = len(results), len(results) + len(sources)

    def gradient(dy: Sequence[Any], inputs: list[Tensor]) -> tuple[list[Any]]:
        pairs = zip(inputs[:count], dy, strict=False)
        given = [zero_gradient(result) if g is None else g for result, g in pairs]
        return ([None] * count + backward(given, inputs[first_kept:]),)

    op = copy.copy(IdentityN)
    op.gradient_rule = Rule(gradient)
    inputs = results + sources + kept
    if current_graph() is not None or not all(map(is_eager, inputs)):
        return op(inputs)[:count]
    outputs = [Tensor(result._value, result.dtype) for result in results]
    for tape in state.tapes:
        tape.record(op, [inputs], {}, outputs)
    return outputs
