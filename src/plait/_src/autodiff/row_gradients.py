"""The ops through which a sparse gradient stays sparse on its way back to a table.

Its form shows in results: a norm counts repeated rows apart, and most optimizers leave absent rows
alone. So these are the ops that TensorFlow passes it through.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import add_n_gradient
from plait._src.ops.casting import cast_gradient, cast_to
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import concat_gradient
from plait._src.ops.operands import static_integer
from plait._src.ops.shaping import Reshape, shape_vector


def _through_cast(dy: IndexedSlices, x: Tensor) -> tuple[Any, ...]:
    return (IndexedSlices(cast_to(dy.values, x.dtype), dy.indices, dy.dense_shape),)


def _through_sum(dy: IndexedSlices, inputs: list[Tensor]) -> tuple[Any, ...]:
    return ([dy] * len(inputs),)


def _through_concat(dy: IndexedSlices, values: list[Tensor], axis: Tensor) -> Any:
    along, rank = static_integer(axis), dy.values.ndim
    if along is None or rank is None:
        return None
    along, parts, start = along % rank, [], 0
    for value in values:
        shape = shape_vector(value)
        if along:
            end = start + shape[along]
            rows, indices = dy.values[(*[slice(None)] * along, slice(start, end))], dy.indices
        else:
            end = start + cast_to(shape[0], dy.indices.dtype)
            own = Reshape(OPS["Where"]((dy.indices >= start) & (dy.indices < end)), [-1])
            rows, indices = GatherV2(dy.values, own, 0), GatherV2(dy.indices, own, 0) - start
        parts.append(IndexedSlices(rows, indices, shape))
        start = end
    return (parts,)


ROW_RULES: dict[Any, Callable[..., Any]] = {
    add_n_gradient: _through_sum,
    cast_gradient: _through_cast,
    concat_gradient: _through_concat,
}
"""The stand-in for each dense rule, which an override thus replaces too. `None` declines."""
