"""The methods that change a part of a variable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core.conversion import contains_tensor, convert_to_tensor
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.registry import OPS, Op
from plait._src.core.tensor import Tensor
from plait._src.ops.joining import Pack
from plait._src.ops.scattering import GatherNd
from plait._src.ops.shaping import BroadcastTo, Reshape, shape_vector


def _require_slices(sparse_delta: Any) -> None:
    if not isinstance(sparse_delta, IndexedSlices):
        raise TypeError(f"`sparse_delta` must be a tf.IndexedSlices, not {sparse_delta!r}.")


def _by_rows(kind: str, summary: str) -> Callable[..., Any]:
    def scatter(
        self: Any, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Any:
        return self._scatter(kind, sparse_delta, name)

    scatter.__name__, scatter.__doc__ = f"scatter_{kind.lower()}", summary
    return scatter


def _by_points(kind: str, summary: str) -> Callable[..., Any]:
    def scatter(self: Any, indices: Any, updates: Any, name: str | None = None) -> Any:
        return self._rewrite(OPS[f"TensorScatter{kind}"], [indices, self._operand(updates)], name)

    scatter.__name__, scatter.__doc__ = f"scatter_nd_{kind.lower()}", summary
    return scatter


class Scatters:
    """A part of `Variable`."""

    __slots__ = ()
    _scatter_prefix = "ResourceScatter"

    def _scatter(self: Any, kind: str, sparse_delta: Any, name: str | None) -> Any:
        _require_slices(sparse_delta)
        rows = self._operand(sparse_delta.values)
        with self._after_update():
            update = OPS[self._scatter_prefix + kind](
                self._handle, sparse_delta.indices, rows, name=name
            )
        return self._updated(update, read_value=True)

    def _rewrite(self: Any, op: Op, operands: list[Any], name: str | None, **masks: Any) -> Any:
        """Assign `op(self, *operands)`, with no other thread's update in between."""
        if not self._runs_eagerly():
            return self.assign(op(self, *operands, **masks), name=name)
        # Reading another variable may wait for a plan, which may in turn wait for this lock.
        operands = [convert_to_tensor(x) if contains_tensor(x) else x for x in operands]
        with self._cell.lock:
            return self.assign(op(self, *operands, **masks), name=name)

    scatter_update = _by_rows("Update", "Replace some rows. Of repeats, the last stays.")
    scatter_add = _by_rows("Add", "Add to some rows.")
    scatter_sub = _by_rows("Sub", "Subtract from some rows.")
    scatter_mul = _by_rows("Mul", "Multiply some rows.")
    scatter_div = _by_rows("Div", "Divide some rows.")
    scatter_min = _by_rows("Min", "Lower some rows to the given values.")
    scatter_max = _by_rows("Max", "Raise some rows to the given values.")

    scatter_nd_update = _by_points("Update", "Replace the elements or slices at `indices`.")
    scatter_nd_add = _by_points("Add", "Add to the elements or slices at `indices`.")
    scatter_nd_sub = _by_points("Sub", "Subtract from the elements or slices at `indices`.")
    scatter_nd_min = _by_points("Min", "Lower the elements or slices at `indices` to `updates`.")
    scatter_nd_max = _by_points("Max", "Raise the elements or slices at `indices` to `updates`.")

    def batch_scatter_update(
        self: Any, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """`scatter_update` along the last axis of the indices, for each place on their others."""
        _require_slices(sparse_delta)
        indices = convert_to_tensor(sparse_delta.indices)
        if not indices.ndim:
            raise ValueError("The indices of a batch need a known rank of 1 or more.")
        sizes = shape_vector(indices, indices.dtype)
        zero, one = np.arange(2, dtype=indices.dtype.as_numpy_dtype)
        places = []
        for axis in range(indices.ndim - 1):
            column = [-1] + [1] * (indices.ndim - 1 - axis)
            places.append(BroadcastTo(Reshape(OPS["Range"](zero, sizes[axis], one), column), sizes))
        points = Pack([*places, indices], axis=-1)
        return self.scatter_nd_update(points, sparse_delta.values, name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements or slices at `indices`."""
        return GatherNd(self, indices, name=name)
