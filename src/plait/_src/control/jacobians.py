"""Jacobians, as one reverse sweep for each element of the target."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.autodiff.forms import dense, element_shape, value_behind, zero_gradient
from plait._src.control.backward import list_of
from plait._src.control.bodies import Body, inside, keeps_effects, loosened
from plait._src.control.loops import make_while
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Fact
from plait._src.core.graph import current_graph
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of, shape_of
from plait._src.ops.casting import Cast
from plait._src.ops.joining import ConcatV2, Pack
from plait._src.ops.lists import EmptyTensorList, TensorListPushBack, TensorListStack
from plait._src.ops.shaping import BroadcastTo, Reshape, shape_vector

Sweep = Callable[[Tensor], list[Any]]
"""From a gradient of the target to that of each source, or `None`."""

Row = Callable[[Any], list[Any]]
"""From an index to some tensors, any of which may always be `None`."""

_MOST_UNROLLED = 4
"""A graph holds this many sweeps side by side at most, and otherwise one in a loop."""


def _count(sizes: Tensor) -> Any:
    """The number of elements in a shape: an `int` if it is known."""
    known = fact_of(sizes).constant
    return OPS["Prod"](sizes, 0) if known is None else math.prod(known.tolist())


def _unit(index: Any, sizes: Tensor, dtype: dtypes.DType) -> Tensor:
    """Zeros of the shape `sizes`, but for a one in the element number `index`."""
    chosen = OPS["Equal"](OPS["Range"](0, _count(sizes), 1), index)
    return Reshape(Cast(chosen, DstT=dtype), sizes)


def stacked_in_python(count: int, row: Row) -> list[Any]:
    """`row` of each index, stacked. With no rows, one call still gives the results' shapes."""
    columns = zip(*map(row, range(max(count, 1))), strict=True)
    stacks = [None if column[0] is None else Pack(list(map(dense, column))) for column in columns]
    return stacks if count else [None if stack is None else stack[:0] for stack in stacks]


def stacked_in_loop(
    count: Any, row: Row, sizes: Sequence[Tensor] = (), traced: Callable[[Body], None] | None = None
) -> list[Any]:
    """`row` of each index, stacked by a loop of the current graph.

    `sizes` are the shapes of a row's items, for when there are no rows. `traced` hears of the
    loop's body before any tape hears of the loop.
    """
    cond, body = Body("rows_cond"), Body("rows_body")
    with inside(body):
        index = body.add_parameter(Fact(dtypes.int32, ()))
        items = row(index)
        found = {i: dense(item) for i, item in enumerate(items) if item is not None}
        lists = [body.add_parameter(loosened(list_of(item))) for item in found.values()]
        results = [index + 1, *map(TensorListPushBack, lists, found.values())]
        body.finish(results, keeps_effects(body))
    with inside(cond):
        index, *_ = [cond.add_parameter(loosened(fact_of(x))) for x in body.parameters]
        cond.finish([index < count])
    if traced is not None:
        traced(body)
    shapes = {i: element_shape(shape_of(item)) for i, item in found.items()}
    empty = [EmptyTensorList(shapes[i], -1, element_dtype=found[i].dtype._base) for i in found]
    stacks: list[Any] = [None] * len(items)
    for i, full in zip(
        found, make_while([convert_to_tensor(0), *empty], cond, body)[1:], strict=True
    ):
        stacks[i] = TensorListStack(
            full,
            sizes[i] if sizes else shapes[i],
            element_dtype=found[i].dtype._base,
            num_elements=count if isinstance(count, int) else -1,
        )
    return stacks


def _stacked(count: Any, row: Row, values: Sequence[Tensor]) -> list[Any]:
    if current_graph() is None or (isinstance(count, int) and count <= _MOST_UNROLLED):
        return stacked_in_python(count, row)
    return stacked_in_loop(count, row, list(map(shape_vector, values)))


def jacobians(target: Tensor, sources: Sequence[Tensor], sweep: Sweep) -> list[Tensor | None]:
    """For each source, a tensor with the target's shape followed by its own, or `None`."""
    sizes, values = shape_vector(target), list(map(value_behind, sources))
    dtype = target.dtype._base
    stacks = _stacked(_count(sizes), lambda index: sweep(_unit(index, sizes, dtype)), values)
    return [
        None if stack is None else Reshape(stack, ConcatV2([sizes, shape_vector(value)], 0))
        for stack, value in zip(stacks, values, strict=True)
    ]


def batch_jacobian(target: Tensor, source: Tensor, sweep: Sweep) -> Tensor:
    """The Jacobian of each row of `target` for the same row of `source`. Rows must not mix."""
    value = value_behind(source)
    sizes, source_sizes = shape_vector(target), shape_vector(value)
    row_sizes, dtype = sizes[1:], target.dtype._base
    count = _count(row_sizes)

    def row(index: Any) -> list[Any]:
        (gradient,) = sweep(BroadcastTo(_unit(index, row_sizes, dtype), sizes))
        return [zero_gradient(source) if gradient is None else gradient]

    (stack,) = _stacked(count, row, [value])
    # This fails at run time unless the two have equally many rows.
    flat = Reshape(stack, Pack([count, sizes[0], _count(source_sizes[1:])]))
    return Reshape(OPS["Transpose"](flat, [1, 0, 2]), ConcatV2([sizes, source_sizes[1:]], 0))
