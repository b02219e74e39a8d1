"""Blocks that give tensors of the graph, or compute with tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.api import arrays
from plait._src.core import dtypes
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor
from plait._src.fold.blocks.base import Block, conversion, function_name
from plait._src.fold.blocks.type_rules import VOID, require_finite, require_zeros
from plait._src.fold.cells import same_rows, trace_cell
from plait._src.fold.layers import Layer
from plait._src.fold.model import Kind
from plait._src.fold.per_example import example_rows
from plait._src.fold.result_types import (
    ResultType,
    SequenceType,
    TensorType,
    TupleType,
    canonicalize_type,
)
from plait._src.frontend.tracking import Trackable, announce
from plait._src.frontend.variables import Variable

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


def _outside_tensor(tensor: Any, first_axis: int) -> tuple[Any, TensorType]:
    """`tensor`, safe from later changes, and its type from `first_axis` on."""
    if isinstance(tensor, np.ndarray):
        tensor, sizes = tensor.copy(), list(tensor.shape)
    elif isinstance(tensor, (Tensor, Variable)):
        sizes = [None] * (first_axis + 1) if tensor.shape.rank is None else tensor.shape.as_list()
    else:
        raise TypeError(f"{tensor!r} is not a tensor, a variable or an np.ndarray.")
    if len(sizes) < first_axis:
        raise TypeError("PerExample needs a tensor with an axis for the examples, not a scalar.")
    if None in sizes[first_axis:]:
        but = " after its first axis" if first_axis else ""
        raise TypeError(f"shape {tensor.shape} is not fully defined{but}; call set_shape().")
    return tensor, TensorType(sizes[first_axis:], dtypes.as_dtype(tensor.dtype))


class FromTensor(Block):
    """Gives a tensor, variable or array that is the same for every example."""

    _holds_state = True

    def __init__(self, tensor: Any, name: str | None = None) -> None:
        self._tensor, output_type = _outside_tensor(tensor, 0)
        super().__init__(None, VOID, output_type, name or getattr(tensor, "name", None))

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return {"tensor": self._tensor}

    @property
    def tensor(self) -> Any:
        return self._tensor

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.share(self.output_type, self._tensor)


class PerExample(Block):
    """Gives `tensor[i]` wherever it runs for example `i` of the batch."""

    _holds_state = True

    def __init__(self, tensor: Any, name: str | None = None) -> None:
        self._tensor, output_type = _outside_tensor(tensor, 1)
        super().__init__(None, VOID, output_type, name or getattr(tensor, "name", None))

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return {"tensor": self._tensor}

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.operate(
            "PerExample",
            repr(self),
            lambda _: [example_rows(self._tensor)],
            0,
            [],
            self.output_type,
        )


class Zeros(Block):
    """Gives zeros for a tensor type, `[]` for a sequence, and tuples of these."""

    def __init__(self, output_type: Any, name: str | None = None) -> None:
        super().__init__(None, VOID, canonicalize_type(output_type), name)
        require_zeros(self.output_type, self)

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.zeros(self.output_type)


def _is_tensors(candidate: ResultType) -> bool:
    if isinstance(candidate, TupleType):
        return all(map(_is_tensors, candidate))
    return isinstance(candidate, TensorType)


def _flatten(returned: Any) -> list[Any]:
    if isinstance(returned, (list, tuple)):
        return [leaf for item in returned for leaf in _flatten(item)]
    return [returned]


class Step(Block):
    """A function of batches of tensors, which is one step of depth."""

    def _step_name(self) -> str:
        """The same in every process."""
        return type(self).__name__

    def _apply(self, arguments: list[Tensor]) -> list[Tensor]:
        raise NotImplementedError

    def _infer(self) -> None:
        for side, known in (("input", self.input_type), ("output", self.output_type)):
            if known is not None and not (_is_tensors(known) and list(known.terminal_types())):
                raise TypeError(
                    f"bad {side} type {known} for {self}, expected a tensor, or a tuple of "
                    "tensors with at least one."
                )

    def _write(self, writer: Writer, value: Value) -> Value:
        return write_steps([self], writer, value)


def write_steps(steps: Sequence[Step], writer: Writer, value: Value) -> Value:
    """Writes one operation that applies `steps` in turn."""

    def apply(tensors: list[Tensor]) -> list[Tensor]:
        for step in steps[:-1]:
            tensors = [same_rows(tensor, repr(step)) for tensor in step._apply(tensors)]
        return steps[-1]._apply(tensors)

    name = ">>".join(step._step_name() for step in steps)
    shown = steps if len(steps) <= 6 else [*steps[:3], "...", *steps[-2:]]
    label = " >> ".join(map(str, shown))
    arguments = writer.references(steps[0].input_type, value)
    return writer.operate(name, label, apply, len(steps), arguments, steps[-1].output_type)


class Function(Step):
    """Applies `tf_fn` to batches of tensors. A tuple input is spread over its arguments."""

    _holds_state = True

    def __init__(
        self, tf_fn: Callable[..., Any], name: str | None = None, infer_output_type: bool = True
    ) -> None:
        if not callable(tf_fn):
            raise TypeError(f"tf_fn is not callable: {tf_fn!r}.")
        self._tf_fn = tf_fn
        self._variables_used: dict[int, Variable] = {}
        self._needs_trace = infer_output_type
        super().__init__(name=name)
        self.set_input_type_classes(TensorType, TupleType)
        self.set_output_type_classes(TensorType, TupleType)
        if isinstance(tf_fn, Layer):
            self._share_types(tf_fn)

    @property
    def tf_fn(self) -> Callable[..., Any]:
        return self._tf_fn

    def _arguments(self) -> dict[str, Any]:
        return {"tf_fn": self._tf_fn}

    def _step_name(self) -> str:
        name = None if isinstance(self._tf_fn, Layer) else function_name(self._tf_fn)
        return name or type(self._tf_fn).__name__

    def _call(self, arguments: list[Tensor]) -> Any:
        value = self.input_type.unflatten(iter(arguments), None)
        used = getattr(current_graph(), "variables", [])
        known = len(used)
        result = self._tf_fn(*value) if isinstance(value, tuple) else self._tf_fn(value)
        if len(used) > known and not isinstance(self._tf_fn, Layer):
            self._variables_used |= {id(variable): variable for variable in used[known:]}
            announce(self)
        return result

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """A layer or module, and what a trace found: nothing else shows what a closure holds."""
        owner = getattr(self._tf_fn, "__self__", self._tf_fn)
        used = {f"variable-{n}": each for n, each in enumerate(self._variables_used.values())}
        return ({"layer": owner} if isinstance(owner, Trackable) else {}) | used

    def _trace(self) -> None:
        """Finds the output type, once the input type is known."""
        kinds = [Kind(each.dtype, each.shape) for each in self.input_type.terminal_types()]
        self.set_output_type(self._type_of(trace_cell(self._call, kinds, True).returned))
        self._needs_trace = False

    def _type_of(self, returned: Any) -> ResultType:
        if isinstance(returned, (list, tuple)):
            return TupleType([self._type_of(item) for item in returned])
        if not isinstance(returned, Tensor):
            raise TypeError(f"{self} returned {returned!r}, which is not a tensor.")
        sizes = returned.shape.as_list() if returned.shape.rank else []
        if not sizes or sizes[0] is not None or None in sizes[1:]:
            raise TypeError(
                f"{self} returned a tensor of shape {returned.shape}. Its first dimension must be "
                "unknown, since that is the number of rows, and the others known. Call "
                "set_shape() on it, or pass infer_output_type=False and set the output type."
            )
        return TensorType([size for size in sizes if size is not None], returned.dtype)

    def _apply(self, arguments: list[Tensor]) -> list[Tensor]:
        results, wanted = _flatten(self._call(arguments)), list(self.output_type.terminal_types())
        if len(results) != len(wanted):
            raise ValueError(f"{self} returned {len(results)} tensors, not {self.output_type}.")
        return [self._fitted(*pair) for pair in zip(results, wanted, strict=True)]

    def _fitted(self, result: Any, wanted: TensorType) -> Tensor:
        if not isinstance(result, Tensor):
            raise TypeError(f"{self} returned {result!r}, which is not a tensor.")
        shape = [None, *wanted.shape]
        if result.dtype.base_dtype != wanted.dtype or not result.shape.is_compatible_with(shape):
            raise ValueError(
                f"{self} returned {result.dtype.name} of shape {result.shape}, but its output "
                f"type calls for rows of {wanted}."
            )
        return result if result.shape.is_subtype_of(shape) else arrays.ensure_shape(result, shape)


class Concat(Step):
    """Joins a tuple of tensors along `concat_dim`. Scalars count as vectors of length 1."""

    def __init__(self, concat_dim: int = 0, flatten: bool = False, name: str | None = None) -> None:
        self._concat_dim, self._flatten = operator.index(concat_dim), flatten
        super().__init__(name=name)
        self.set_input_type_classes(TupleType).set_output_type_classes(TensorType)

    def _arguments(self) -> dict[str, Any]:
        return {"concat_dim": self._concat_dim, "flatten": self._flatten}

    def _step_name(self) -> str:
        return "Concat"

    def _infer(self) -> None:
        super()._infer()
        if self.input_type is None:
            return
        if not self._flatten and any(isinstance(item, TupleType) for item in self.input_type):
            raise TypeError(f"{self} got nested tuples, {self.input_type}. Pass flatten=True.")
        first, *others = parts = list(self.input_type.terminal_types())
        shapes = [part.shape or (1,) for part in parts]
        if not all(-len(shape) <= self._concat_dim < len(shape) for shape in shapes):
            raise TypeError(f"{self} got a tensor whose rank is too low: {self.input_type}.")
        axis = self._concat_dim % len(shapes[0])
        before, after = shapes[0][:axis], shapes[0][axis + 1 :]
        for part, shape in zip(others, shapes[1:], strict=True):
            if part.dtype != first.dtype:
                raise TypeError(f"{self} got different dtypes: {first.dtype} vs. {part.dtype}.")
            if len(shape) != len(shapes[0]) or (shape[:axis], shape[axis + 1 :]) != (before, after):
                raise TypeError(f"{self} got shapes that don't match: {shapes[0]} vs. {shape}.")
        length = sum(shape[axis] for shape in shapes)
        self.set_output_type(TensorType((*before, length, *after), first.dtype))

    def _apply(self, arguments: list[Tensor]) -> list[Tensor]:
        parts = [arrays.expand_dims(x, 1) if x.shape.rank == 1 else x for x in arguments]
        return [arrays.concat(parts, 1 + self._concat_dim % self.output_type.ndim)]


class Stack(Block):
    """Turns a sequence of tensors into `(tensor padded with zeros to max_length, int32 length)`."""

    _LENGTH = TensorType((), "int32")

    def __init__(self, max_length: int, name: str | None = None) -> None:
        self._max_length = operator.index(max_length)
        if self._max_length <= 0:
            raise ValueError(f"max_length must be positive, but it is {max_length}.")
        super().__init__(name=name)
        self.set_input_type_classes(SequenceType).set_output_type_classes(TupleType)

    def _arguments(self) -> dict[str, Any]:
        return {"max_length": self._max_length}

    def _infer(self) -> None:
        if self.input_type is None:
            return
        require_finite(self.input_type, self)
        element = self.input_type.element_type
        if not isinstance(element, TensorType):
            raise TypeError(f"{self} needs a sequence of tensors, but got {self.input_type}.")
        stacked = TensorType((self._max_length, *element.shape), element.dtype)
        self.set_output_type((stacked, self._LENGTH))

    def _refuse(self, length: int) -> None:
        raise ValueError(f"The sequence has {length} items, but max_length is {self._max_length}.")

    def _write(self, writer: Writer, value: Value) -> Value:
        element, count = self.input_type.element_type, self._max_length
        length = writer.bind(f"len({value})")
        writer.line(f"if {length} > {count}: {writer.constant(self._refuse)}({length})")
        stacked = writer.operate_on_list(
            "Stack",
            repr(self),
            lambda items: [arrays.stack(items, 1)],
            [element] * count,
            f"{value} + [{writer.zeros(element)}] * ({count} - {length})",
            self.output_type[0],
        )
        return stacked, writer.leaf(self._LENGTH, length)


conversion.register(Layer, Function)
for _class in (Tensor, Variable, np.ndarray):
    conversion.register(_class, FromTensor)
