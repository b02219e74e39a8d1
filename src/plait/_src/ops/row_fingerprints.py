"""A fingerprint of each row of a tensor."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import String, T, UInt8
from plait._src.ops.fingerprints import fingerprint64
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape, symbol


def fingerprints_shape(data: Fact, method: Fact) -> Shape:
    require_rank(method.shape, 0, "`method`")
    if data.shape == ():
        raise ShapeError("needs `data` to have an axis")
    return data.shape[0] if data.shape else symbol(), 8


def _digest(data: bytes) -> bytes:
    return fingerprint64(data).to_bytes(8, "little")


def _bytes_of(row: Array) -> bytes:
    if row.dtype.kind != "O":
        return row.tobytes()
    return row.item() if row.size == 1 else b"".join(map(_digest, row.ravel()))


@op(
    T=dtypes.ANY - {dtypes.resource, dtypes.variant}, shape=fingerprints_shape, differentiable=False
)
def Fingerprint(data: T, method: String) -> UInt8:
    """The eight bytes of FarmHash's Fingerprint64 for each of `data` along its first axis."""
    if method.item() != b"farmhash64":
        raise ValueError(f"the only method is 'farmhash64', not {method.item()!r}")
    digests = b"".join(_digest(_bytes_of(data[row, ...])) for row in range(len(data)))
    return np.frombuffer(digests, np.uint8).reshape(-1, 8).copy()
