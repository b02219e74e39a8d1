"""Loops over the rows of tensors: `map_fn`, `scan`, `foldl` and `foldr`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.control.checks import errors_wait, unranked
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.frontend.control_flow import require_callable, while_loop
from plait._src.frontend.ragged_operations import refusal
from plait._src.frontend.ragged_tensor import RaggedTensor, RaggedTensorSpec
from plait._src.frontend.tensor_array import TensorArray
from plait._src.ops.creation import Range
from plait._src.ops.lists import TensorListReserve
from plait._src.ops.plumbing import EnsureShape
from plait._src.ops.shaping import Shape

__all__ = ["foldl", "foldr", "map_fn", "scan"]


class _Rows:
    """The rows of a structure of tensors, which must have equally many."""

    def __init__(self, elems: Any) -> None:
        self._structure = elems
        self.tensors = [convert_to_tensor(leaf) for leaf in nest.flatten(elems)]
        if errors_wait():
            self.tensors = [unranked(x) if x.ndim == 0 else x for x in self.tensors]
        if not self.tensors or any(tensor.ndim == 0 for tensor in self.tensors):
            raise ValueError("`elems` must hold tensors of rank 1 or more.")
        self._known = TensorShape([None])
        for tensor in self.tensors:
            self._known = self._known.merge_with(tensor.shape[:1])
        self.count = Shape(self.tensors[0])[0]
        self._arrays = [
            TensorArray(tensor.dtype, 0, dynamic_size=True, clear_after_read=False).unstack(tensor)
            for tensor in self.tensors
        ]

    def __getitem__(self, index: Any) -> Any:
        return nest.fill(self._structure, (array.read(index) for array in self._arrays))

    def stacked(self, array: TensorArray) -> Tensor:
        result = array.stack()
        shape = self._known.concatenate(result.shape[1:])
        return result if result.shape.is_subtype_of(shape) else EnsureShape(result, shape=shape)


def _written(arrays: list[TensorArray], index: Any, values: Any) -> list[TensorArray]:
    pairs = zip(arrays, nest.flatten(values), strict=True)
    return [array.write(index, value) for array, value in pairs]


def _map_to_rows(fn: Callable[..., Any], elems: Any, spec: Any, back_prop: bool) -> RaggedTensor:
    """Each result, which fits `spec`, becomes a row of any length."""
    if not isinstance(spec, RaggedTensorSpec) or spec.ragged_rank:
        raise NotImplementedError(refusal(f"The `fn_output_signature` {spec}"))
    rows = elems if isinstance(elems, RaggedTensor) else _Rows(elems)
    count = rows.nrows(dtypes.int32) if isinstance(rows, RaggedTensor) else rows.count

    def step(index: Tensor, arrays: list[TensorArray]) -> Any:
        row = convert_to_tensor(fn(rows[index]))
        return index + 1, _written(arrays, index, [row, Shape(row, out_type=lengths.dtype)[0]])

    values = TensorArray(spec.dtype, count, infer_shape=False, element_shape=spec.shape)
    lengths = TensorArray(spec.row_splits_dtype, count, element_shape=())
    start = 0, [values, lengths]
    _, arrays = while_loop(lambda index, _: index < count, step, start, back_prop=back_prop)
    return RaggedTensor.from_row_lengths(arrays[0].concat(), arrays[1].stack(), validate=False)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """`fn` of each row, stacked. Give `fn_output_signature` if `fn` changes types or structure."""
    require_callable(fn=fn)
    signature = dtype if fn_output_signature is None else fn_output_signature
    if signature is None and isinstance(elems, RaggedTensor):
        signature = RaggedTensorSpec(elems.shape[1:], elems.dtype, 0, elems.row_splits.dtype)
    if any(isinstance(spec, RaggedTensorSpec) for spec in nest.flatten(signature)):
        return _map_to_rows(fn, elems, signature, back_prop)
    if isinstance(elems, RaggedTensor):
        numbers = Range(0, elems.nrows(dtypes.int32), 1)
        return map_fn(lambda row: fn(elems[row]), numbers, signature, None, back_prop)
    rows = _Rows(elems)
    if signature is None:
        signature = nest.fill(elems, (tensor.dtype for tensor in rows.tensors))
    arrays = []
    for spec in nest.flatten(signature):
        is_spec = isinstance(getattr(spec, "shape", None), TensorShape)
        kind, shape = (spec.dtype, spec.shape) if is_spec else (spec, None)
        arrays.append(TensorArray(kind, rows.count, infer_shape=infer_shape, element_shape=shape))

    def step(index: Tensor, arrays: list[TensorArray]) -> Any:
        values = fn(rows[index])
        nest.assert_same_structure(signature, values, check_types=False)
        return index + 1, _written(arrays, index, values)

    _, arrays = while_loop(
        lambda index, _: index < rows.count,
        step,
        (0, arrays),
        back_prop=back_prop,
        name=name or "map",
    )
    return nest.fill(signature, map(rows.stacked, arrays))


def _fold(
    fn: Callable[[Any, Any], Any],
    rows: _Rows,
    initializer: Any,
    reverse: bool,
    keeps_all: bool,
    infer_shape: bool = True,
    **options: Any,
) -> tuple[Any, list[TensorArray]]:
    """The last accumulator, and if `keeps_all`, arrays of every one."""
    require_callable(fn=fn)

    def position(done: Any) -> Any:
        return rows.count - 1 - done if reverse else done

    first = rows[position(0)] if initializer is None else initializer
    first = nest.map_structure(convert_to_tensor, first)
    leaves = nest.flatten(first) if keeps_all else []
    # With no rows, the accumulator's shape is all that there is to go by.
    flows = [TensorListReserve(Shape(x), rows.count, element_dtype=x.dtype._base) for x in leaves]
    arrays = [
        TensorArray(leaf.dtype, flow=flow, infer_shape=infer_shape)
        for leaf, flow in zip(leaves, flows, strict=True)
    ]
    if keeps_all and initializer is None:
        arrays = _written(arrays, position(0), first)

    def step(done: Any, total: Any, arrays: list[TensorArray]) -> Any:
        index = position(done)
        total = fn(total, rows[index])
        return done + 1, total, _written(arrays, index, total) if keeps_all else arrays

    start = (int(initializer is None), first, arrays)
    return while_loop(lambda done, *_: done < rows.count, step, start, **options)[1:]


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Every value of an accumulator that `fn(accumulator, row)` updates, stacked."""
    rows = _Rows(elems)
    last, arrays = _fold(
        fn, rows, initializer, reverse, True, infer_shape, back_prop=back_prop, name=name or "scan"
    )
    return nest.fill(last, map(rows.stacked, arrays))


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of an accumulator that `fn(accumulator, row)` updates, first row first."""
    return _fold(fn, _Rows(elems), initializer, False, False, back_prop=back_prop, name=name)[0]


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """`foldl`, last row first."""
    return _fold(fn, _Rows(elems), initializer, True, False, back_prop=back_prop, name=name)[0]
