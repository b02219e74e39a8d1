"""The parts that a partitioned variable is saved in: their spelling, their keys, and joining."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core.facts import Array

Slice: TypeAlias = tuple[tuple[int, int], ...]
"""A start and a length for each axis."""

WHOLE = (0, -1)


def slice_from_proto(proto: Any) -> Slice:
    return tuple(
        (extent.start, extent.length) if extent.HasField("length") else WHOLE
        for extent in proto.extent
    )


def write_slice(proto: Any, part: Slice) -> None:
    for start, length in part:
        proto.extent.add(**({} if (start, length) == WHOLE else {"start": start, "length": length}))


def parse_slice(text: str) -> tuple[tuple[int, ...], Slice]:
    """The whole shape and the part that are meant by a text such as "4 6 0,2:-"."""
    try:
        *sizes, extents = text.split()
        shape = tuple(map(int, sizes))
        pairs = [WHOLE if axis == "-" else axis.split(",") for axis in extents.split(":")]
        part = tuple((int(start), int(length)) for start, length in pairs)
        region_of(part, shape)
    except ValueError:
        raise ValueError(f"{text!r} is not a shape followed by a slice of it") from None
    return shape, part


def region_of(part: Slice, shape: Sequence[int]) -> tuple[slice, ...]:
    """The index that picks the part out of the whole."""
    if len(part) == len(shape):
        region = tuple(
            slice(0, size) if extent == WHOLE else slice(extent[0], sum(extent))
            for extent, size in zip(part, shape, strict=True)
        )
        if all(0 <= a.start <= a.stop <= size for a, size in zip(region, shape, strict=True)):
            return region
    raise ValueError(f"a slice lies outside the shape {list(shape)}")


def shape_of(part: Slice, shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(axis.stop - axis.start for axis in region_of(part, shape))


def slice_key(name: bytes, part: Slice) -> bytes:
    """The key of a part in a table. It starts with a zero byte, and sorts as its fields do."""
    escaped = b"\xff\0".join(piece.replace(b"\0", b"\0\xff") for piece in name.split(b"\xff"))
    rank = bytes([1, len(part)]) if part else b"\0"
    numbers = b"".join(_signed(number) for extent in part for number in extent)
    return b"\0" + escaped + b"\0\1" + rank + numbers


def _signed(number: int) -> bytes:
    """Two's complement, with one leading bit flipped for each byte of its length."""
    size = max(number, ~number).bit_length() // 7 + 1
    marks = ((1 << size) - 1) << 7 * size
    return (number % (1 << 8 * size) ^ marks).to_bytes(size, "big")


def join_slices(
    shape: Sequence[int], wanted: Slice, stored: Sequence[Slice], read: Callable[[Slice], Array]
) -> Array | None:
    """The wanted part, put together from those stored. `None` if they do not cover it once."""
    if wanted in stored:
        return read(wanted)
    target, sizes = region_of(wanted, shape), shape_of(wanted, shape)
    overlaps = []
    for part in stored:
        source = region_of(part, shape)
        common = [
            (max(a.start, b.start), min(a.stop, b.stop))
            for a, b in zip(source, target, strict=True)
        ]
        if all(start < stop for start, stop in common) or not math.prod(sizes):
            overlaps.append((part, source, common))
    counts = [math.prod(max(b - a, 0) for a, b in common) for _, _, common in overlaps]
    if not overlaps or sum(counts) != math.prod(sizes):
        return None
    if not math.prod(sizes):
        return np.empty(sizes, read(stored[0]).dtype)
    bounds = np.array([common for _, _, common in overlaps]).reshape(len(overlaps), len(shape), 2)
    for number, own in enumerate(bounds):
        others = bounds[:number]
        if ((others[..., 0] < own[:, 1]) & (own[:, 0] < others[..., 1])).all(axis=1).any():
            return None
    result = None
    for part, source, common in overlaps:
        values = read(part)
        if result is None:
            result = np.empty(sizes, values.dtype)
        result[_within(common, target)] = values[_within(common, source)]
    return result


def _within(bounds: list[tuple[int, int]], region: tuple[slice, ...]) -> tuple[slice, ...]:
    return tuple(
        slice(start - axis.start, stop - axis.start)
        for (start, stop), axis in zip(bounds, region, strict=True)
    )
