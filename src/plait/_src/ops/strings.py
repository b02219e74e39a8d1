"""Measuring, hashing, cutting and splitting strings."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, Int64, String, T
from plait._src.ops.fingerprints import fingerprint64
from plait._src.ops.row_places import left_aligned
from plait._src.ops.rules import like_input
from plait._src.ops.summaries import to_bytes
from plait._src.shapes.requirements import (
    ShapeError,
    broadcast_shapes,
    normalize_axis,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape, symbol

_CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)
_BYTES = np.array([bytes([byte]) for byte in range(256)], object)


def each(function: Callable[[bytes], Any], strings: Array, dtype: Any = object) -> Array:
    return np.array(list(map(function, strings.ravel().tolist())), dtype).reshape(strings.shape)


def _require_unit(unit: str) -> None:
    if unit not in ("BYTE", "UTF8_CHAR"):
        raise ShapeError(f"counts in 'BYTE' or 'UTF8_CHAR', not {unit!r}")


def lengths_shape(input: Fact, *, unit: str) -> Shape:
    _require_unit(unit)
    return input.shape


@op(shape=lengths_shape, differentiable=False)
def StringLength(input: String, *, unit: str = "BYTE") -> Int32:
    """The number of bytes, or of characters, in each string."""
    if unit == "BYTE":
        return each(len, input, np.int32)
    return each(lambda text: sum(byte & 0xC0 != 0x80 for byte in text), input, np.int32)


def _in_case(case: str, input: Array, encoding: str) -> Array:
    if encoding not in ("", "utf-8"):
        raise errors.invalid_argument(f"The encoding is '' for ASCII or 'utf-8', not {encoding!r}.")
    if not encoding:
        return each(getattr(bytes, case), input)
    return each(lambda text: getattr(text.decode(errors="replace"), case)().encode(), input)


@op(shape=like_input, differentiable=False)
def StringLower(input: String, *, encoding: str = "") -> String:
    """Each string in lower case."""
    return _in_case("lower", input, encoding)


@op(shape=like_input, differentiable=False)
def StringUpper(input: String, *, encoding: str = "") -> String:
    """Each string in upper case."""
    return _in_case("upper", input, encoding)


@op(shape=like_input, differentiable=False)
def StringStrip(input: String) -> String:
    """Each string without the white space at its ends."""
    return each(bytes.strip, input)


def buckets_shape(input: Fact, *, num_buckets: int) -> Shape:
    if num_buckets < 1:
        raise ShapeError(f"needs at least one bucket, not {num_buckets}")
    return input.shape


@op(shape=buckets_shape, differentiable=False)
def StringToHashBucketFast(input: String, *, num_buckets: int) -> Int64:
    """Each string's fingerprint, modulo `num_buckets`."""
    return each(lambda text: fingerprint64(text) % num_buckets, input, np.int64)


def substrings_shape(input: Fact, pos: Fact, len: Fact, *, unit: str) -> Shape:
    _require_unit(unit)
    return broadcast_shapes(
        input.shape, require_pattern(pos.shape, len.shape, "`pos`, like `len`,")
    )


def _substring(text: bytes, start: int, count: int, unit: str) -> bytes:
    units: Any = text if unit == "BYTE" else _CHARACTER.findall(text)
    if not -len(units) <= start <= len(units):
        raise errors.invalid_argument(f"The position {start} is outside {text!r}.")
    part = units[start:] if count < 0 else units[start:][:count]
    return part if unit == "BYTE" else b"".join(part)


@op(T=INDICES, shape=substrings_shape, differentiable=False)
def Substr(input: String, pos: T, len: T, *, unit: str = "BYTE") -> String:
    """At most `len` units of each string, from `pos` on."""
    items: Any = np.broadcast(input, pos, len)
    parts = [_substring(text, int(start), int(count), unit) for text, start, count in items]
    return np.array(parts, object).reshape(items.shape)


def _outside(axes: Iterable[int], rank: int) -> list[int]:
    return [axis for axis in axes if not -rank <= axis < rank]


def _joined_axes(axes: Iterable[int], rank: int) -> list[int]:
    normalized = [normalize_axis(axis, rank) for axis in axes]
    if len(set(normalized)) != len(normalized):
        raise ShapeError(f"cannot join along an axis twice, as in {normalized}")
    return normalized


def _without(shape: tuple[Any, ...], axes: list[int], keep_dims: bool) -> tuple[Any, ...]:
    sizes = enumerate(shape)
    return tuple(1 if axis in axes else n for axis, n in sizes if keep_dims or axis not in axes)


def reduced_shape(inputs: Fact, reduction_indices: Fact, *, keep_dims: bool) -> Shape:
    axes = reduction_indices.integers()
    if inputs.shape is None or axes is None or _outside(axes, len(inputs.shape)):
        return None
    return _without(inputs.shape, _joined_axes(axes, len(inputs.shape)), keep_dims)


@op(shape=reduced_shape, differentiable=False)
def ReduceJoin(
    inputs: String, reduction_indices: Int32, *, keep_dims: bool = False, separator: str = ""
) -> String:
    """The strings joined along some axes, the first of which varies fastest."""
    axes = reduction_indices.ravel().tolist()
    if outside := _outside(axes, inputs.ndim):
        message = f"Strings of rank {inputs.ndim} have no axis {outside[0]}."
        raise errors.OutOfRangeError(None, None, message)
    axes = _joined_axes(axes, inputs.ndim)
    shape = _without(inputs.shape, axes, keep_dims)
    order = [axis for axis in range(inputs.ndim) if axis not in axes] + axes[::-1]
    width = math.prod(inputs.shape[axis] for axis in axes)
    rows = inputs.transpose(order).reshape(math.prod(shape), width).tolist()
    return np.array(list(map(to_bytes(separator).join, rows)), object).reshape(shape)


def tokens_shapes(input: Fact, separator: Fact) -> list[Shape]:
    require_rank(input.shape, 1, "the strings")
    require_rank(separator.shape, 0, "the separator")
    count = symbol()
    return [(count, 2), (count,), (2,)]


def _as_sparse(rows: list[list[bytes]]) -> tuple[Array, Array, Array]:
    places, shape = left_aligned(list(map(len, rows)))
    return places, np.fromiter(itertools.chain.from_iterable(rows), object, len(places)), shape


@op(shape=tokens_shapes, differentiable=False)
def StringSplit(
    input: String, delimiter: String, *, skip_empty: bool = True
) -> tuple[Int64, String, Int64]:
    """A sparse matrix of the parts between any bytes of `delimiter`, or else of single bytes."""
    if not delimiter.item():
        return _as_sparse([_BYTES[np.frombuffer(text, np.uint8)].tolist() for text in input])
    split = re.compile(b"[%s]" % re.escape(delimiter.item())).split
    rows = [split(text) if text else [] for text in input]
    return _as_sparse([list(filter(None, row)) for row in rows] if skip_empty else rows)


@op(shape=tokens_shapes, differentiable=False)
def StringSplitV2(input: String, sep: String, *, maxsplit: int = -1) -> tuple[Int64, String, Int64]:
    """A sparse matrix of the parts between each `sep`, or else between runs of white space."""
    rows = [text.split(sep.item() or None, maxsplit or -1) for text in input]
    if not sep.item() and maxsplit > 0:
        # Unlike Python, TensorFlow keeps what follows the last split even if it is empty.
        rows = [[*row, b""] if len(row) == maxsplit else row for row in rows]
    return _as_sparse(rows)
