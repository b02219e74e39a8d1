"""`Loom`: ops that are declared by hand, and run in batches as weavers call for them."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.fold import machine
from plait._src.fold.encoding import Codec
from plait._src.fold.loom_options import depth_limit, loom_placeholder, string_tensor
from plait._src.fold.loom_types import LoomOp, PassThroughLoomOp, TypeShape
from plait._src.fold.model import Collector, Kind, Model, Operation
from plait._src.fold.weaver import Weaver, restore

__all__ = ["Loom", "LoomOp", "PassThroughLoomOp", "TypeShape", "Weaver"]


class Loom:
    """The part of a graph that runs whatever a `Weaver` records, like ops together."""

    def __init__(
        self,
        max_depth: int | None = None,
        named_tensors: Mapping[str, Any] | None = None,
        named_ops: Mapping[str, LoomOp] | None = None,
        batch_inputs: Mapping[TypeShape, Any] | None = None,
        extra_type_shapes: Iterable[TypeShape] | None = None,
        dry_run: bool = False,
        parallel_iterations: int | None = None,
        back_prop: bool | None = None,
        swap_memory: bool | None = None,
        direct_feed_dict: bool = False,
        loom_input_tensor: Any = None,
        weaver_op: Any = None,
    ) -> None:
        """Add the loom to the current graph.

        Args:
            max_depth: Weavers refuse to go deeper.
            named_tensors: Tensors, variables or `(tensor, tag)` pairs that every weaver can use.
            named_ops: The ops, which are required.
            batch_inputs: For a type, a tensor whose rows take the place of its constants.
            extra_type_shapes: Types that no op mentions.
            dry_run: Build nothing: each output is one row of zeros.
            parallel_iterations: Has no effect.
            back_prop: `False` stops gradients.
            swap_memory: Has no effect.
            direct_feed_dict: Hide `input_tensor`, so that only a weaver's feed dict can run it.
            loom_input_tensor: A string tensor of loom inputs, in place of a placeholder.
            weaver_op: Unsupported.
        """
        if named_ops is None:
            raise TypeError("A Loom needs `named_ops`.")
        _check_sources(direct_feed_dict, loom_input_tensor, weaver_op)
        self._max_depth = depth_limit(max_depth)
        self._dry_run, self._direct_feed_dict = dry_run, direct_feed_dict
        ops = dict(sorted(named_ops.items()))
        named = {name: _typed(item) for name, item in sorted((named_tensors or {}).items())}
        batch_inputs = batch_inputs or {}
        self._type_shapes = sorted(_declared_types(ops, extra_type_shapes or ()))
        self._kinds = _all_types(
            [*self._type_shapes, *batch_inputs, *(t for t, _ in named.values())]
        )
        self._kind_numbers = {type_shape: kind for kind, type_shape in enumerate(self._kinds)}

        shared: list[list[Any]] = [[] for _ in self._kinds]
        self._named_values = {name: value for value, name in enumerate(named)}
        self._named_leaves: list[tuple[int, int]] = []
        for type_shape, tensor in named.values():
            kind = self._kind_of(type_shape)
            self._named_leaves.append((kind, len(shared[kind])))
            shared[kind].append(tensor)
        indexed = {self._kind_of(t): _rows(t, tensor) for t, tensor in batch_inputs.items()}

        model = self._model = Model(
            tuple(Kind(*t, len(shared[k]), k in indexed) for k, t in enumerate(self._kinds)),
            tuple(self._operation(name, op) for name, op in ops.items()),
            tuple(Collector(f"output {kind}", kind) for kind in range(len(self._kinds))),
        )
        self._codec = Codec(model)
        self._operations = {
            name: (model.operation_code(index), model.operations[index])
            for index, name in enumerate(ops)
        }
        if loom_input_tensor is None:
            self._input = loom_placeholder()
        else:
            self._input = string_tensor(loom_input_tensor, "loom_input_tensor")
        if dry_run:
            self._outputs = [_zero_row(type_shape) for type_shape in self._kinds]
            return
        implementations = [
            machine.Implementation(f"the op {name!r}", functools.partial(_instantiate, name, op))
            for name, op in ops.items()
        ]
        self._outputs = machine.weave(
            model,
            implementations,
            shared,
            self._input,
            indexed=indexed,
            per_example=False,
            back_prop=back_prop is None or bool(back_prop),
        )

    def _kind_of(self, type_shape: Any) -> int:
        kind = self._kind_numbers.get(type_shape)
        if kind is None:
            raise TypeError(f"The loom has no type {type_shape}. Its types are {self._kinds}.")
        return kind

    def _operation(self, name: str, op: LoomOp) -> Operation:
        inputs = tuple(map(self._kind_of, op.input_type_shapes))
        return Operation(str(name), inputs, tuple(map(self._kind_of, op.output_type_shapes)))

    @property
    def type_shapes(self) -> list[TypeShape]:
        """The types of the ops and the extra ones, sorted."""
        return list(self._type_shapes)

    @property
    def input_tensor(self) -> Tensor:
        """The string tensor that takes serialized weavers: one, or an array of any shape."""
        if self._direct_feed_dict:
            raise TypeError("A Loom with `direct_feed_dict` has no input tensor.")
        return self._input

    def output_tensor(self, type_shape: TypeShape) -> Tensor:
        """The outputs of this type, a row for each, in the order in which they were added."""
        if type_shape not in self._kind_numbers:
            raise KeyError(f"The loom has no type {type_shape}. Its types are {self._kinds}.")
        return self._outputs[self._kind_numbers[type_shape]]

    def make_weaver(self) -> Weaver:
        return Weaver(self)

    def deserialize_weaver(self, serialized_weaver: bytes) -> Weaver:
        """The weaver whose `serialize` gave these bytes, with its outputs."""
        return restore(self, serialized_weaver)


def _check_sources(direct_feed_dict: bool, loom_input_tensor: Any, weaver_op: Any) -> None:
    if bool(direct_feed_dict) + (loom_input_tensor is not None) + (weaver_op is not None) > 1:
        raise TypeError(
            "A Loom takes only one of `direct_feed_dict`, `loom_input_tensor` and `weaver_op`."
        )
    if weaver_op is not None:
        raise NotImplementedError(
            "`weaver_op`, a scheduler written in C++, is not supported. "
            "Give serialized weavers through `loom_input_tensor`."
        )


def _typed(item: Any) -> tuple[TypeShape, Any]:
    tensor, tag = item if isinstance(item, tuple) and len(item) == 2 else (item, "")
    if not is_tensor_like(tensor):
        raise TypeError(f"A named tensor is a tensor, a variable or (tensor, tag), not {item!r}.")
    return TypeShape(tag=tag, tensor=tensor), tensor


def _declared_types(ops: Mapping[str, LoomOp], extras: Iterable[TypeShape]) -> set[TypeShape]:
    found = set(_all_types(extras))
    for name, op in ops.items():
        if not hasattr(op, "instantiate_batch"):
            raise TypeError(f"The op {name!r} must be a LoomOp, not {op!r}.")
        found.update(op.input_type_shapes, op.output_type_shapes)
    return found


def _all_types(type_shapes: Iterable[TypeShape]) -> list[TypeShape]:
    """Sorted, without repeats."""
    found: set[TypeShape] = set()
    tagged: dict[str, TypeShape] = {}
    for item in type_shapes:
        if not isinstance(item, TypeShape):
            raise TypeError(f"Expected a TypeShape, but got {item!r}.")
        if item.tag and tagged.setdefault(item.tag, item) != item:
            raise TypeError(f"{tagged[item.tag]} and {item} may not have the same tag.")
        found.add(item)
    return sorted(found)


def _rows(type_shape: TypeShape, value: Any) -> Tensor:
    rows = convert_to_tensor(value, None if is_tensor_like(value) else type_shape.dtype)
    fits = rows.shape.is_compatible_with([None, *type_shape.shape])
    if rows.dtype.base_dtype.name != type_shape.dtype or not fits:
        raise ValueError(f"The batch input {rows!r} does not hold rows of {type_shape}.")
    return rows


def _zero_row(type_shape: TypeShape) -> Tensor:
    dtype = dtypes.as_dtype(type_shape.dtype)
    zero = b"" if dtype is dtypes.string else 0
    return convert_to_tensor(np.full((1, *type_shape.shape), zero, dtypes.numpy_dtype(dtype)))


def _instantiate(name: str, op: LoomOp, inputs: list[Tensor]) -> list[Tensor]:
    results = op.instantiate_batch(inputs)
    if not isinstance(results, (list, tuple)) or not all(map(is_tensor_like, results)):
        raise TypeError(f"The op {name!r} must return a list of tensors, not {results!r}.")
    return [convert_to_tensor(result) for result in results]
