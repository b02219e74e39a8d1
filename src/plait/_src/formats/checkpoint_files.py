"""What the two formats of checkpoint have in common."""

from __future__ import annotations

import abc
import contextlib
import difflib
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.formats.local_files import translated_errors
from plait._src.formats.recognition import foreign_description, stand_in_description
from plait._src.formats.tensor_slices import WHOLE, Slice
from plait._src.formats.tensors import dtype_from_proto, shape_from_proto

_MOST_COMPARED = 200
_VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


class Entry(NamedTuple):
    dtype: DType
    shape: tuple[int, ...]


class CheckpointFile(abc.ABC):
    """An open checkpoint. Values stay on the disk until they are read."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.entries: dict[str, Entry] = {}

    def read(self, name: str, part: Slice | None = None) -> Array:
        """A tensor, or a part of it, as a new array that the caller owns."""
        if name not in self.entries:
            nearest = nearest_name(name, self.entries)
            hint = "" if nearest is None else f" The nearest name in it is {nearest}."
            message = f"Key {name} not found in checkpoint {self.prefix}.{hint}"
            raise errors.NotFoundError(None, None, message)
        dtype, shape = self.entries[name]
        if not dtype.is_numpy_compatible:
            raise errors.unimplemented(f"{name} in {self.prefix} is a {dtype.name}: not readable.")
        array = self._read(name, (WHOLE,) * len(shape) if part is None else part)
        if array is None:
            raise errors.invalid_argument(
                f"The slices of {name} in {self.prefix} overlap, or lack some of what is wanted."
            )
        return array

    @abc.abstractmethod
    def check_files(self) -> None:
        """Raise if a file is missing or too short. No value is read."""

    @abc.abstractmethod
    def _read(self, name: str, part: Slice) -> Array | None:
        """The part, or `None` if the slices in the file do not make it up."""


def entry_from_protos(dtype: int, shape: Any) -> Entry:
    sizes: Any = shape_from_proto(shape)
    if sizes is None or None in sizes:
        raise ValueError("a tensor in it has an unknown size")
    return Entry(dtype_from_proto(dtype), sizes)


def key_of(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def name_of(key: bytes) -> str:
    return key.decode(errors="surrogateescape")


def nearest_name(name: str, names: Iterable[str]) -> str | None:
    """The most similar of the names, however unlike it is."""
    stems = {other.removesuffix(_VALUE_SUFFIX): other for other in names}
    stem = name.removesuffix(_VALUE_SUFFIX)
    # Comparing is slow, so names are first ranked by the triples of letters that they share.
    triples = {stem[start : start + 3] for start in range(len(stem))}
    likely = sorted(stems, key=lambda other: -sum(map(other.__contains__, triples)))
    found = difflib.get_close_matches(stem, likely[:_MOST_COMPARED], n=1, cutoff=0)
    return stems[found[0]] if found else None


@contextlib.contextmanager
def reading(path: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes one of TensorFlow's errors, and names the file."""
    from google.protobuf.message import DecodeError

    with translated_errors(path):
        try:
            yield
        except (ValueError, DecodeError) as error:
            raise errors.DataLossError(None, None, damage_message(path, str(error))) from None


def require_shard(path: str) -> None:
    if not os.path.exists(path):
        message = f"{path}; No such file or directory. It is a shard of the checkpoint."
        raise errors.NotFoundError(None, None, message)


def damage_message(path: str, reason: str) -> str:
    # A data file starts with a tensor's bytes, which may look like anything but a long signature.
    describe = stand_in_description if ".data-" in os.path.basename(path) else foreign_description
    return describe(path) or f"The checkpoint file {path} cannot be read: {reason}."
