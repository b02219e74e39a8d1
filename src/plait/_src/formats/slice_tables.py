"""Reading V1 checkpoints: tables whose empty key lists the slices, and whose others hold them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array
from plait._src.formats.checkpoint_files import (
    CheckpointFile,
    entry_from_protos,
    key_of,
    reading,
    require_shard,
)
from plait._src.formats.schema import parse_message
from plait._src.formats.sorted_tables import Table
from plait._src.formats.tensor_slices import (
    Slice,
    join_slices,
    shape_of,
    slice_from_proto,
    slice_key,
)
from plait._src.formats.tensors import listed_values

SHARD_SUFFIX = re.compile(r"-[\d?]{5}-of-(\d{5})$")


class SliceTables(CheckpointFile):
    """A V1 checkpoint, in one file or in several."""

    def __init__(self, prefix: str, paths: Sequence[str]) -> None:
        super().__init__(prefix)
        self._paths = paths
        self._homes: dict[str, dict[Slice, tuple[str, Table]]] = {}
        for path in paths:
            with reading(path):
                table = Table(path)
                listing = parse_message("SavedTensorSlices", table.get(b"") or b"")
                if not listing.HasField("meta"):
                    raise ValueError("it lacks the list of its tensors")
                for tensor in listing.meta.tensor:
                    entry = entry_from_protos(tensor.type, tensor.shape)
                    if self.entries.setdefault(tensor.name, entry) != entry:
                        raise ValueError(f"its {tensor.name} differs from another shard's")
                    homes = self._homes.setdefault(tensor.name, {})
                    homes.update(dict.fromkeys(map(slice_from_proto, tensor.slice), (path, table)))

    def check_files(self) -> None:
        # A table that opens has its end, and a shard's name says how many there should be.
        for path in self._paths[:1]:
            if found := SHARD_SUFFIX.search(path):
                for shard in range(int(found[1])):
                    require_shard(f"{path[: found.start()]}-{shard:05}-of-{found[1]}")

    def _read(self, name: str, part: Slice) -> Array | None:
        # Only reading a slice shows that it is as large as it claims, so the whole is made last.
        slices = {stored: self._values(name, stored) for stored in self._homes[name]}
        with reading(self.prefix):
            return join_slices(self.entries[name].shape, part, list(slices), slices.__getitem__)

    def _values(self, name: str, part: Slice) -> Array:
        (path, table), (dtype, whole_shape) = self._homes[name][part], self.entries[name]
        with reading(path):
            shape = shape_of(part, whole_shape)
            if (stored := table.get(slice_key(key_of(name), part))) is None:
                raise ValueError(f"a slice of {name} is missing")
            values = _flat_values(parse_message("SavedTensorSlices", stored).data.data, dtype)
            if len(values) != math.prod(shape):
                raise ValueError(f"{name} has the shape {list(shape)} and {len(values)} values")
            return values.reshape(shape)


def _flat_values(proto: Any, dtype: dtypes.DType) -> Array:
    if dtype is not dtypes.float32:
        return listed_values(proto, dtype)
    # Alone in a message, packed floats are its last bytes. Listing them is far slower.
    for field, _ in proto.ListFields():
        if field.name != "float_val":
            proto.ClearField(field.name)
    proto.DiscardUnknownFields()
    data, count = proto.SerializeToString(), len(proto.float_val)
    return np.frombuffer(data, "<f4", count, len(data) - 4 * count).copy()
