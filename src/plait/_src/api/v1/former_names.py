"""Small functions that only version 1 has."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

from plait._src.api import arrays, debugging, math, reductions, sampling, strings
from plait._src.api.transcendental import rsqrt
from plait._src.api.v1 import graphs, variables
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, dtype_of, unwrapped
from plait._src.core.graph import get_default_graph, is_reference
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import scopes
from plait._src.frontend.sparse_tensor import SparseTensor, SparseTensorValue


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> graphs.name_scope:
    """`name_scope`, with its arguments in their old order."""
    return graphs.name_scope(name, default_name, values)


def container(container_name: str) -> contextlib.AbstractContextManager[str]:
    """Containers set apart what a cluster resets. In one process they change nothing."""
    return get_default_graph().container(container_name)


def dimension_value(dimension: Any) -> int | None:
    """A size as a number or `None`, whether or not it is a `Dimension`."""
    return getattr(dimension, "value", dimension)


def dimension_at_index(shape: TensorShape, index: int) -> Any:
    """One axis of `shape` as a `Dimension`, even if the rank is unknown."""
    return (TensorShape([None]).dims or [])[0] if shape.dims is None else shape.dims[index]


def forward_compatible(year: int, month: int, day: int) -> bool:
    """Whether the newer form of an op may be used, which it always may."""
    return True


def to_complex64(x: Any, name: str | None = "ToComplex64") -> Any:
    """x as complex64."""
    return math.cast(x, dtypes.complex64, name)


def to_complex128(x: Any, name: str | None = "ToComplex128") -> Any:
    """x as complex128."""
    return math.cast(x, dtypes.complex128, name)


def convert_to_tensor_or_indexed_slices(value: Any, dtype: Any = None, name: Any = None) -> Any:
    """`convert_to_tensor`, except that `IndexedSlices` stay as they are."""
    if not isinstance(value, IndexedSlices):
        return convert_to_tensor(value, dtype, name=name)
    convert_to_tensor(value.values, dtype)
    return value


def convert_to_tensor_or_sparse_tensor(value: Any, dtype: Any = None, name: Any = None) -> Any:
    """`convert_to_tensor`, except that sparse tensors stay sparse."""
    value = SparseTensor(*value) if isinstance(value, SparseTensorValue) else value
    if not isinstance(value, SparseTensor):
        return convert_to_tensor(value, dtype, name=name)
    if dtype is not None and not dtypes.as_dtype(dtype).is_compatible_with(value.dtype):
        raise RuntimeError(f"The sparse tensor is of {value.dtype.name}, not of {dtype!r}.")
    return value


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Tensor:
    """`t`, scaled down until its norm over its number of elements is at most `clip_norm`."""
    t = convert_to_tensor(t)
    inverse = math.cast(arrays.size(t), t.dtype) * rsqrt(reductions.reduce_sum(t * t))
    return arrays.identity(t * math.minimum(inverse * clip_norm, 1.0), name)


def verify_tensor_all_finite(
    t: Any = None, msg: Any = None, name: str | None = None, x: Any = None, message: Any = None
) -> Tensor:
    """The tensor, which fails to be computed if it has a NaN or an infinity."""
    return debugging.assert_all_finite(either(t=t, x=x), either(msg=msg, message=message), name)


def add_check_numerics_ops() -> Node | None:
    """An op that checks each float tensor of the graph, in order, for NaNs and infinities."""
    tensors = [x for node in get_default_graph().get_operations() for x in node.outputs]
    floats = [x for x in tensors if x.dtype.is_floating and not is_reference(x)]
    return scopes.group([debugging.check_numerics(x, x.name) for x in floats])


def assert_variables_initialized(var_list: Iterable[Any] | None = None) -> Tensor | None:
    """A tensor that fails to be computed if a variable has no value."""
    every = variables.global_variables() + variables.local_variables()
    listed = every if var_list is None else list(var_list)
    with scopes.control_dependencies([variable.read_value() for variable in listed]):
        ranks = [arrays.identity(arrays.rank(variable)) for variable in listed]
    return None if not ranks else ranks[0] if len(ranks) == 1 else arrays.stack(ranks)


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    """Add one to an integer variable, and give its old value. At `limit`, raise instead."""
    return arrays.identity(ref.count_up_to(limit), name or "CountUpTo")


def _at_points(kind: str, ref: Any, indices: Any, updates: Any, name: str | None) -> Any:
    updates = convert_to_tensor(updates, dtype_of(ref))
    whole = OPS[f"TensorScatter{kind}"](ref, indices, updates)
    return variables.assign(ref, whole, name=name or f"ScatterNd{kind}")


def scatter_nd_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Any:
    """Replace a variable's elements or slices at `indices`."""
    return _at_points("Update", ref, indices, updates, name)


def scatter_nd_add(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Any:
    """Add to a variable's elements or slices at `indices`."""
    return _at_points("Add", ref, indices, updates, name)


def scatter_nd_sub(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Any:
    """Subtract from a variable's elements or slices at `indices`."""
    return _at_points("Sub", ref, indices, updates, name)


def batch_scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Any:
    """`scatter_update` along the last axis of `indices`, for each place on their others."""
    return unwrapped(ref).batch_scatter_update(IndexedSlices(updates, indices), name=name)


def string_to_hash_bucket(
    string_tensor: Any = None, num_buckets: Any = None, name: str | None = None, input: Any = None
) -> Tensor:
    """Each string's hash, modulo `num_buckets`."""
    texts = either(string_tensor=string_tensor, input=input)
    return strings.to_hash_bucket(texts, num_buckets, name)


def sparse_matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The float32 product of two dense matrices that may have many zeros."""
    a, b = math.cast(a, dtypes.float32), math.cast(b, dtypes.float32)
    return OPS["MatMul"](a, b, transpose_a=transpose_a, transpose_b=transpose_b, name=name)


def stateless_multinomial(
    logits: Any, num_samples: Any, seed: Any, output_dtype: Any = dtypes.int64, name: Any = None
) -> Tensor:
    """Classes drawn from each row of `logits`, the same ones for the same `seed`."""
    return sampling.stateless_categorical(logits, num_samples, seed, output_dtype, name)
