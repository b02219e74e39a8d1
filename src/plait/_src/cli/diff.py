"""`plait diff`: how two checkpoints differ."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from plait._src.cli.locating import locate
from plait._src.cli.models import FAILURES, fail
from plait._src.core import dtypes
from plait._src.core.facts import Array
from plait._src.formats.checkpoints import CheckpointFile, open_checkpoint
from plait._src.formats.mismatches import describe
from plait._src.formats.recognition import foreign_description

_SAME, _DIFFERENT, _TROUBLE = range(3)
_COMPARED_AT_ONCE = 1 << 20


def _tolerance(text: str) -> float:
    if not 0 <= (number := float(text)) < np.inf:
        raise argparse.ArgumentTypeError("must be finite and not negative")
    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plait diff",
        description="Compare two checkpoints by names, dtypes, shapes and values.",
        epilog="Floats are the same when abs(a - b) <= atol + rtol * abs(b), or both are NaN. "
        "The exit status is 0 if all is the same, 1 if not, and 2 if a file cannot be read.",
    )
    parser.add_argument("first", metavar="A", help="a checkpoint's prefix, file or folder")
    parser.add_argument("second", metavar="B", help="another; either may be a SavedModel")
    parser.add_argument("--rtol", type=_tolerance, default=0.0, help="relative tolerance (0)")
    parser.add_argument("--atol", type=_tolerance, default=0.0, help="absolute tolerance (0)")
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        first, second = _open(options.first), _open(options.second)
        names, count = sorted({*first.entries, *second.entries}), 0
        for name in names:
            if difference := _difference(name, first, second, options.rtol, options.atol):
                print(f"{name if name.isprintable() else ascii(name)}: {difference}")
                count += 1
    except FAILURES as error:
        fail("diff", error)
        return _TROUBLE
    if count:
        print(f"{count} of {len(names)} tensors differ.")
    return _DIFFERENT if count else _SAME


def _open(path: str) -> CheckpointFile:
    place = locate(Path(path))
    if place.kind == "graph" and place.checkpoint is None:
        raise ValueError(
            foreign_description(place.path)
            or f"{place.path} has no checkpoint beside it, and is not one, or is cut short."
        )
    checkpoint = open_checkpoint(place.checkpoint or place.path)
    checkpoint.check_files()
    return checkpoint


def _difference(
    name: str, first: CheckpointFile, second: CheckpointFile, rtol: float, atol: float
) -> str | None:
    if name not in first.entries or name not in second.entries:
        owner = first if name in first.entries else second
        return f"only in {owner.prefix}, {describe(*owner.entries[name])}"
    if (entry := first.entries[name]) != second.entries[name]:
        return f"{describe(*entry)} against {describe(*second.entries[name])}"
    if not entry.dtype.is_numpy_compatible:
        return f"a {entry.dtype.name}, whose values cannot be compared"
    a, b = first.read(name).reshape(-1), second.read(name).reshape(-1)
    count, largest, place = 0, -1.0, 0
    for start in range(0, a.size, _COMPARED_AT_ONCE):
        piece = slice(start, start + _COMPARED_AT_ONCE)
        places, gaps = _gaps(a[piece], b[piece], entry.dtype, rtol, atol)
        count += places.size
        if places.size and gaps.max() > largest:
            largest, place = gaps.max(), start + places[gaps.argmax()]
    if not count:
        return None
    index = [int(number) for number in np.unravel_index(place, entry.shape)]
    summary = f"{count} of {a.size} values differ"
    if entry.dtype is dtypes.string:
        return f"{summary}, first at {index}"
    return f"{summary}, most at {index}: {a[place]!s} against {b[place]!s}"


def _gaps(a: Array, b: Array, dtype: dtypes.DType, rtol: float, atol: float) -> tuple[Array, Array]:
    """Where two vectors differ, and by how much. A NaN is infinitely far from any number."""
    if dtype is dtypes.string:
        places = np.flatnonzero(a != b)
        return places, np.ones(places.size)
    with np.errstate(all="ignore"):
        x, y = (v.astype(np.complex128 if dtype.is_complex else np.float64) for v in (a, b))
        same = np.isclose(x, y, rtol, atol, equal_nan=True) if dtype in dtypes.INEXACT else a == b
        places = np.flatnonzero(~same)
        return places, np.nan_to_num(np.abs(x[places] - y[places]), nan=np.inf, posinf=np.inf)
