"""What the functions that run a cell over a sequence have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation
from plait._src.api.math import cast
from plait._src.api.refusals import refuse
from plait._src.api.v1.variable_scopes import get_variable_scope, variable_scope
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_pattern
from plait._src.frontend import nest
from plait._src.frontend.control_flow import while_loop
from plait._src.frontend.tensor_array import TensorArray
from plait._src.ops.logic import Select


def known_size(tensor: Any, axis: int) -> int | None:
    sizes = as_pattern(tensor.shape)
    return sizes[axis] if sizes else None


def size_of(tensor: Any, axis: int) -> Any:
    """A size as a number if it is known, and otherwise as a tensor."""
    size = known_size(tensor, axis)
    return arrays.shape(tensor)[axis] if size is None else size


def as_tensors(structure: Any) -> Any:
    return nest.map_structure(
        lambda leaf: leaf if isinstance(leaf, TensorArray) else convert_to_tensor(leaf), structure
    )


def transpose_batch_time(x: Any) -> Any:
    """`x` with its first two axes exchanged, if it has two."""
    x = convert_to_tensor(x)
    rank = x.shape.ndims
    if rank is None:
        return arrays.transpose(x, arrays.concat([[1, 0], creation.range(2, arrays.rank(x))], 0))
    return x if rank < 2 else arrays.transpose(x, [1, 0, *range(2, rank)])


def best_effort_input_batch_size(flat_input: Any) -> Any:
    """The second size of some time-major tensors: a number if one of them knows it."""
    for tensor in flat_input:
        if tensor.shape.ndims is not None and tensor.shape.ndims < 2:
            raise refuse(f"Inputs need axes of time and batch, but one has shape {tensor.shape}.")
        if known_size(tensor, 1) is not None:
            return known_size(tensor, 1)
    return size_of(flat_input[0], 1)


def unstack_steps(sequence: Tensor) -> TensorArray:
    """An array of the steps of a time-major tensor."""
    count = size_of(sequence, 0)
    return TensorArray(sequence.dtype, count, element_shape=sequence.shape[1:]).unstack(sequence)


def first_state(cell: Any, given: Any, batch_size: Any, dtype: Any) -> Any:
    if given is not None:
        return as_tensors(given)
    if not dtype:
        raise refuse("Without an initial state, `dtype` must be given.")
    if getattr(cell, "get_initial_state", None) is not None:
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return cell.zero_state(batch_size, dtype)


def as_lengths(sequence_length: Any) -> Tensor:
    lengths = cast(sequence_length, dtypes.int32)
    if lengths.shape.ndims not in (None, 1):
        raise refuse(f"`sequence_length` must be a vector, but its shape is {lengths.shape}.")
    return arrays.identity(lengths, "sequence_length")


def element_shape(rows: int | None, size: Any) -> TensorShape:
    """The shape of a batch of outputs of a cell's `size`."""
    if is_tensor_like(size):
        known = creation.get_static_value(size)
        if known is None:
            return TensorShape(None)
        size = known.reshape(-1).tolist()
    return TensorShape([rows]).concatenate(TensorShape(size))


def is_per_row(value: Any) -> bool:
    return not isinstance(value, TensorArray) and value.shape.ndims != 0


def kept_where(is_over: Tensor, old: Any, new: Any) -> Any:
    """The structure `new`, with the rows of `old` for the sequences that are over."""
    nest.assert_same_structure(old, new, check_types=False)
    pairs = zip(nest.flatten(old), nest.flatten(as_tensors(new)), strict=True)
    return nest.pack_sequence_as(
        old, [Select(is_over, a, b) if is_per_row(b) else b for a, b in pairs]
    )


def zeroed_where(is_over: Tensor, outputs: Any) -> Any:
    return nest.map_structure(
        lambda x: Select(is_over, creation.zeros_like(x), x) if is_per_row(x) else x,
        as_tensors(outputs),
    )


def cell_loop(goes_on: Callable[..., Any], step: Callable[..., Any], values: Any) -> Any:
    """A `while_loop` whose body may make variables, though it may be called more than once."""
    scope, reuse = get_variable_scope(), None

    def body(*current: Any) -> Any:
        nonlocal reuse
        with variable_scope(scope, reuse=reuse, auxiliary_name_scope=False):
            reuse = True
            return step(*current)

    return while_loop(goes_on, body, values)
