"""Opening a checkpoint of either format, and writing one."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from typing import Any

from plait._src.core import errors
from plait._src.core.facts import Array
from plait._src.formats.bundle_writing import Saved, write_bundle
from plait._src.formats.bundles import Bundle, index_path
from plait._src.formats.checkpoint_files import CheckpointFile, Entry
from plait._src.formats.local_files import local_path
from plait._src.formats.slice_tables import SliceTables

__all__ = ["CheckpointFile", "Entry", "open_checkpoint", "prefix_of", "write_checkpoint"]

_SUFFIX = re.compile(r"\.(index|meta|data-\d{5}-of-\d{5})$")


def prefix_of(path: str) -> str:
    """The prefix of the checkpoint that a file belongs to, judging by its name."""
    return _SUFFIX.sub("", path)


def open_checkpoint(prefix: Any) -> CheckpointFile:
    """The V2 checkpoint with a prefix, or else the V1 checkpoint in the files that match it."""
    prefix = local_path(prefix)
    if os.path.exists(index_path(prefix)):
        return Bundle(prefix)
    if (shorter := prefix_of(prefix)) != prefix and os.path.exists(index_path(shorter)):
        message = f"{prefix} is one file of a checkpoint. Give its prefix, {shorter}."
        raise errors.DataLossError(None, None, message)
    if os.path.isdir(prefix):
        message = f"{prefix} is a folder. Give the prefix of a checkpoint in it."
        raise errors.DataLossError(None, None, message)
    if paths := [prefix] if os.path.exists(prefix) else sorted(glob.glob(prefix)):
        return SliceTables(prefix, paths)
    message = f"Failed to find any matching files for {prefix}: there is no {index_path(prefix)}."
    raise errors.NotFoundError(None, None, message)


def write_checkpoint(prefix: Any, tensors: Iterable[tuple[str, Array]]) -> None:
    """Write a V2 checkpoint. Until it is whole, the prefix restores what it held before."""
    write_bundle(local_path(prefix), (Saved(name, array) for name, array in tensors))
