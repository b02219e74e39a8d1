"""The one op behind every collective.

It is effectful, so a function runs it in the order of the program even where its result is unused.
It touches no variable, so the plan around it keeps them in its registers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.api import arrays
from plait._src.autodiff.forms import carries_gradient, dense, with_shape_of, zero_gradient
from plait._src.core import errors
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import ZerosLike
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import shape_vector
from plait._src.parallel import messages, world
from plait._src.parallel.messages import AVERAGE, BROADCAST, GATHER, SUM
from plait._src.shapes.requirements import ShapeError
from plait._src.shapes.sizes import symbol


def collective_facts(
    tensors: list[Fact], *, operations: Sequence[str], keys: Sequence[str], labels: Sequence[str]
) -> list[Fact]:
    if not 0 < len(tensors) == len(operations) == len(keys) == len(labels):
        raise ShapeError("needs tensors, and an operation, a key and a label for each")
    facts = []
    for tensor, operation in zip(tensors, operations, strict=True):
        if operation not in messages.OPERATIONS:
            raise ShapeError(f"has no operation {operation!r}")
        is_longer = operation == GATHER and tensor.shape is not None
        shape = (symbol(), *(tensor.shape or ())[1:]) if is_longer else tensor.shape
        facts.append(Fact(tensor.dtype.base_dtype, shape))
    return facts


@op(shape=collective_facts, effectful=True, internal=True)
def HorovodCollective(
    tensors: list[Array],
    *,
    operations: Sequence[str],
    keys: Sequence[str],
    labels: Sequence[str],
    root_rank: int = 0,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
) -> list[Array]:
    """Each tensor reduced over the ranks, gathered from them, or as the root has it."""
    if world.current is None:
        raise errors.FailedPreconditionError(None, None, world.NOT_STARTED)
    factors = prescale_factor, postscale_factor
    return messages.exchange(world.current, tensors, operations, keys, labels, root_rank, factors)


@HorovodCollective.gradient
def collective_gradient(
    dy: list[Any],
    tensors: list[Tensor],
    *,
    result: list[Tensor],
    operations: Sequence[str],
    keys: Sequence[str],
    labels: Sequence[str],
    root_rank: int,
    prescale_factor: float,
    postscale_factor: float,
) -> tuple[list[Tensor | None]]:
    """As in Horovod, the gradient of a gather or a broadcast is a mean over the ranks."""
    found: list[Tensor | None] = [None] * len(tensors)
    rank = world.started().rank
    # A rank sends zeros where it has no gradient, since another may have one.
    for place in (place for place, tensor in enumerate(tensors) if carries_gradient(tensor)):
        tensor, operation, label = tensors[place], operations[place], labels[place]
        if operation not in (AVERAGE, SUM, GATHER, BROADCAST):
            raise LookupError(f"The {operation} of {label} over the ranks has no gradient.")
        sent = [zero_gradient(result[place]) if dy[place] is None else dense(dy[place])]
        if operation == GATHER:
            sent.append(arrays.concat([shape_vector(tensor), [1]], 0)[:1])
        is_scaled = operation in (AVERAGE, SUM)
        gradient, *heights = HorovodCollective(
            sent,
            operations=[SUM if operation == SUM else AVERAGE, GATHER][: len(sent)],
            keys=[f"gradient of {keys[place]}"] * len(sent),
            labels=[f"the gradient of {label}"] * len(sent),
            prescale_factor=prescale_factor if is_scaled else 1,
            postscale_factor=postscale_factor if is_scaled else 1,
        )
        if operation == GATHER:
            start = Sum(heights[0][:rank], 0)
            rows = gradient[start : start + heights[0][rank]]
            gradient = with_shape_of(arrays.reshape(rows, shape_vector(tensor)), tensor)
        elif operation == BROADCAST and rank != root_rank:
            gradient = ZerosLike(gradient)
        found[place] = gradient
    return (found,)
