"""Comparing what a program wants to restore with what a checkpoint holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.formats.checkpoint_files import CheckpointFile, nearest_name

_MOST_COMPARISONS = 1_000_000


def require_entries(
    file: CheckpointFile, wanted: Mapping[str, tuple[DType, Sequence[int | None] | None]]
) -> None:
    """Raise one error for all that cannot be restored: `NotFoundError` if a name is missing."""
    lines, missing = [], 0
    spare: list[str] = []
    for name, (dtype, shape) in wanted.items():
        if (entry := file.entries.get(name)) is None:
            missing += 1
            # A name that is wanted for itself is an unlikely match for another.
            spare = spare or [key for key in file.entries if key not in wanted] or [*file.entries]
            line = f"Key {name} not found in checkpoint."
            affordable = missing * len(spare) <= _MOST_COMPARISONS
            if affordable and (nearest := nearest_name(name, spare)) is not None:
                line += f" The nearest is {nearest}, {describe(*file.entries[nearest])}."
            lines.append(line)
        elif entry.dtype is not dtype.base_dtype or not _fits(entry.shape, shape):
            lines.append(
                f"{name} is {describe(*entry)} in the checkpoint, "
                f"but {describe(dtype, shape)} is wanted."
            )
    if lines:
        kind = errors.NotFoundError if missing else errors.InvalidArgumentError
        heading = f"Cannot restore {len(lines)} of {len(wanted)} tensors from {file.prefix}:"
        raise kind(None, None, "\n  ".join([heading, *lines]))


def describe(dtype: DType, shape: Sequence[int | None] | None) -> str:
    return dtype.base_dtype.name + ("" if shape is None else f" {list(shape)}")


def _fits(found: tuple[int, ...], wanted: Sequence[int | None] | None) -> bool:
    return wanted is None or (
        len(found) == len(wanted)
        and all(not isinstance(b, int) or a == b for a, b in zip(found, wanted, strict=True))
    )
