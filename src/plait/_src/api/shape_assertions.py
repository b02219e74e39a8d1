"""Assertions about the shapes and types of several tensors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from plait._src.api import arrays
from plait._src.api.debugging import dense_or_sparse, require
from plait._src.api.reductions import reduce_any
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.scopes import control_dependencies
from plait._src.ops.comparison import Equal
from plait._src.ops.joining import ConcatV2, Pack
from plait._src.ops.plumbing import NoOp


def _require_of_shape(holds: Tensor, report: str, x: Tensor, *options: Any) -> Any:
    """An assertion that is a `ValueError` if the shapes known now refute it."""
    data, message, summarize = options
    known = fact_of(holds).constant
    if known is not None and not known:
        report = f"{report}, but its shape is {x.shape}."
        raise ValueError(located(f"{message}. {report}" if message else report, user_location()))
    shown = [f"{report}, but its shape is", arrays.shape(x)] if data is None else list(data)
    return require(holds, shown, message, summarize, "assert_shape")


def require_rank_in(x: Any, ranks: Any, data: Any, message: Any, summarize: Any, name: Any) -> Any:
    x, ranks = dense_or_sparse(x), list(ranks)
    allowed = [convert_to_tensor(rank) for rank in ranks]
    for rank in allowed:
        if rank.dtype is not dtypes.int32:
            raise TypeError(f"A rank must be int32, not {rank.dtype.name}.")
        if rank.ndim not in (0, None):
            raise ValueError(f"A rank must be a scalar, but its shape is {rank.shape}.")
    holds, report = reduce_any(Equal(Pack(allowed), arrays.rank(x))), f"The rank must be in {ranks}"
    with control_dependencies([_require_of_shape(holds, report, x, data, message, summarize)]):
        return NoOp(name=name or "assert_rank_in")


def assert_rank_in(x: Any, ranks: Any, message: Any = None, name: str | None = None) -> Any:
    """Assert one of several ranks. One that is known to be wrong is a `ValueError`."""
    return require_rank_in(x, ranks, None, message, None, name)


def _is_rest(entry: Any) -> bool:
    return entry is Ellipsis or (isinstance(entry, str) and entry == "*")


def _entries(pattern: Any) -> tuple[bool, list[Any]]:
    """Whether a pattern starts with any number of axes, and its other entries."""
    if is_tensor_like(pattern) or not isinstance(pattern, Iterable):
        raise ValueError(f"A shape must be a sequence of numbers and names, not {pattern!r}.")
    entries = [getattr(entry, "value", entry) for entry in pattern]
    if any(map(_is_rest, entries[1:])):
        raise ValueError(f"Only the first entry of a shape may be `...` or '*': {pattern!r}.")
    is_open = bool(entries) and _is_rest(entries[0])
    return is_open, entries[is_open:]


def _size(x: Tensor, axis: int) -> Tensor:
    """The size of an axis counted from the end. A scalar passes for a vector of one."""
    if x.shape.rank is None:
        return ConcatV2([[1], arrays.shape(x)], 0)[axis]
    size = x.shape[axis] if x.shape.rank else 1
    return arrays.shape(x)[axis] if size is None else convert_to_tensor(size)


def assert_shapes(
    shapes: Any,
    data: Any = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Any:
    """Assert that each tensor of the pairs `(tensor, shape)` has that shape.

    A name in a shape is the same size wherever it stands. `None` and "." are any size, and a
    leading `...` or "*" is any number of axes.
    """
    options, checks = (data, message, summarize), []
    named: dict[Any, Tensor] = {}
    for value, pattern in shapes.items() if isinstance(shapes, dict) else shapes:
        if pattern is None:
            continue
        x, (is_open, entries) = dense_or_sparse(value), _entries(pattern)
        rank, count = arrays.rank(x), len(entries)
        fits = rank >= count if is_open else Equal(rank, count)
        if count <= 1:
            fits |= rank <= 1
        checks.append(_require_of_shape(fits, f"A tensor must fit {pattern}", x, *options))
        with control_dependencies(checks[-1:]):
            for axis, entry in enumerate(entries or ([] if is_open else [1]), -max(count, 1)):
                if entry is None or (isinstance(entry, str) and entry == "."):
                    continue
                size = _size(x, axis)
                try:
                    wanted: Any = int(entry)
                except (TypeError, ValueError):
                    wanted = named.setdefault(entry, size)
                if wanted is not size:
                    report = f"Axis {axis} of a tensor must have the size {entry}"
                    checks.append(_require_of_shape(Equal(size, wanted), report, x, *options))
    with control_dependencies(checks):
        return NoOp(name=name or "assert_shapes")


def assert_same_float_dtype(tensors: Any = None, dtype: Any = None) -> dtypes.DType:
    """The one floating type of `tensors` and `dtype`, or float32 if there are none."""
    found = [x.dtype for x in tensors or () if x is not None] + ([] if dtype is None else [dtype])
    kinds = {dtypes.as_dtype(kind).base_dtype for kind in found} or {dtypes.float32}
    if len(kinds) > 1 or not kinds <= dtypes.FLOATS:
        names = " and ".join(sorted(kind.name for kind in kinds))
        raise ValueError(f"Expected one floating type, but got {names}.")
    return kinds.pop()


def assert_proper_iterable(values: Any) -> None:
    """Raise `TypeError` unless `values` is iterable, and is not a tensor, an array or text."""
    is_whole = isinstance(values, (Tensor, np.ndarray, str, bytes))
    if is_whole or not isinstance(values, Iterable):
        raise TypeError(f"Expected a collection of values, but got {type(values).__name__}.")


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether this is a tensor of numbers."""
    return isinstance(tensor, Tensor) and tensor.dtype.is_numeric
