"""Sorting, ranking, rolling and reversing."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.api.last_axis import last_axis_swapped
from plait._src.api.refusals import refusal
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.counts import require_counts
from plait._src.ops import ordering
from plait._src.ops.logic import Invert
from plait._src.ops.operands import known_number, static_integer
from plait._src.ops.plumbing import Identity
from plait._src.ops.sequences import MatrixBandPart, ReverseSequence, Roll
from plait._src.ops.shaping import shape_vector
from plait._src.ops.unique import Unique as unique_op


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


def top_k(
    input: Any,
    k: Any = 1,
    sorted: bool = True,
    index_type: Any = dtypes.int32,
    name: str | None = None,
) -> TopKV2:
    """The `k` greatest entries of the last axis, greatest first, and their positions."""
    require_counts(k, "`k`")
    return TopKV2(*ordering.TopKV2(input, k, sorted=sorted, index_type=index_type, name=name))


def _sorted(values: Any, axis: Any, direction: str, wants_positions: bool) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"`direction` must be ASCENDING or DESCENDING, not {direction!r}.")
    x = convert_to_tensor(values)
    along = axis if type(axis) is int else static_integer(convert_to_tensor(axis))
    if along is None:
        raise ValueError("The axis to sort along must be known before the graph runs.")
    if x.ndim is not None and not -x.ndim <= along < x.ndim:
        raise refusal(f"The axis {along} is not in [{-x.ndim}, {x.ndim}).")

    def flipped(y: Tensor) -> Tensor:
        # Negating an integer can overflow, and inverting its bits cannot.
        return y if direction == "DESCENDING" else Invert(y) if y.dtype.is_integer else -y

    x = last_axis_swapped(x, along)
    ranked, order = ordering.TopKV2(flipped(x), shape_vector(x)[-1])
    return last_axis_swapped(order if wants_positions else flipped(ranked), along)


def sort(
    values: Any, axis: Any = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """`values`, in order along an axis."""
    return Identity(_sorted(values, axis, direction, False), name=name or "sort")


def argsort(
    values: Any,
    axis: Any = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The positions that put `values` in order along an axis. Ties always keep their order."""
    return Identity(_sorted(values, axis, direction, True), name=name or "argsort")


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """A vector's distinct elements, in order of appearance, and which one each element is."""
    return Unique(*unique_op(x, out_idx=out_idx, name=name))


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """`input`, moved so many places along each axis. What leaves one end enters at the other."""
    return Roll(input, shift, axis, name=name)


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Each sequence of a batch with its first so many steps reversed."""
    if seq_axis is None:
        raise TypeError("reverse_sequence needs `seq_axis`.")
    seq_axis = known_number(seq_axis, "seq_axis")
    batch_dim = known_number(batch_axis, "batch_axis") or 0
    return ReverseSequence(input, seq_lengths, seq_dim=seq_axis, batch_dim=batch_dim, name=name)


def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Matrices with so many diagonals kept below and above the main one. Negative keeps all."""
    return MatrixBandPart(input, num_lower, num_upper, name=name)
