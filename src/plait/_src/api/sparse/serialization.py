"""Sparse tensors to strings, and back."""

from __future__ import annotations

from typing import Any

from plait._src.api.sparse import parts
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops import sparse_serialization as ops

Name = str | None


def serialize_sparse(sp_input: Any, out_type: Any = dtypes.string, name: Name = None) -> Tensor:
    """Three strings: the indices, the values and the shape."""
    return ops.SerializeSparse(*parts(sp_input), out_type=out_type, name=name)


def serialize_many_sparse(
    sp_input: Any, out_type: Any = dtypes.string, name: Name = None
) -> Tensor:
    """Three strings for each row."""
    return ops.SerializeManySparse(*parts(sp_input), out_type=out_type, name=name)


def serialize_sparse_v1(sp_input: Any, name: Name = None, out_type: Any = dtypes.string) -> Tensor:
    """Three strings: the indices, the values and the shape."""
    return serialize_sparse(sp_input, out_type, name)


def serialize_many_sparse_v1(
    sp_input: Any, name: Name = None, out_type: Any = dtypes.string
) -> Tensor:
    """Three strings for each row."""
    return serialize_many_sparse(sp_input, out_type, name)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: Name = None
) -> SparseTensor:
    """One tensor whose rows are the serialized ones. `rank` is that of the result."""
    indices, values, shape = ops.DeserializeManySparse(serialized_sparse, dtype=dtype, name=name)
    indices.set_shape([None, rank])
    shape.set_shape([rank])
    return SparseTensor(indices, values, shape)
