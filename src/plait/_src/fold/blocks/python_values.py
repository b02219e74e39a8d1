"""Blocks that take Python values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from plait._src.fold import proto_tools
from plait._src.fold.blocks.base import Block, public
from plait._src.fold.blocks.type_rules import ITERABLES, OBJECT, require_finite
from plait._src.fold.result_types import TensorType

if TYPE_CHECKING:
    from plait._src.fold.walker_source import Value, Writer


def _constant_type(shape: Any, dtype: Any) -> TensorType:
    result = TensorType(shape, dtype)
    if np.asarray(TensorType((), dtype)).dtype.hasobject:
        raise TypeError(f"Examples cannot be turned into tensors of dtype {result.dtype}.")
    return result


class Tensor(Block):
    """Turns a Python value into a tensor, as `np.asarray` does."""

    def __init__(self, shape: Any, dtype: Any = "float32", name: str | None = None) -> None:
        self._type = _constant_type(shape, dtype)
        self._sizes: dict[str, Any] = {"shape": self._type.shape}
        super().__init__(input_type=OBJECT, output_type=self._type, name=name)

    def _arguments(self) -> dict[str, Any]:
        return {"dtype": self._type.dtype, **self._sizes}

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.convert(self._type, writer.text(value))


def Scalar(dtype: Any = "float32", name: str | None = None) -> Tensor:
    """Turns a Python number into a scalar."""
    block = Tensor((), dtype, name)
    block._sizes = {}
    return public(block, "Scalar")


def Vector(size: int, dtype: Any = "float32", name: str | None = None) -> Tensor:
    """Turns `size` Python numbers into a vector."""
    block = Tensor((size,), dtype, name)
    block._sizes = {"size": block.output_type.shape[0]}
    return public(block, "Vector")


class InputTransform(Block):
    """Applies `py_fn` to a Python value while the example is walked."""

    def __init__(self, py_fn: Callable[[Any], Any], name: str | None = None) -> None:
        if not callable(py_fn):
            raise TypeError(f"py_fn is not callable: {py_fn!r}.")
        self._py_fn = py_fn
        super().__init__(input_type=OBJECT, output_type=OBJECT, name=name)

    @property
    def py_fn(self) -> Callable[[Any], Any]:
        return self._py_fn

    def _arguments(self) -> dict[str, Any]:
        return {"py_fn": self._py_fn}

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.bind(f"{writer.constant(self._py_fn)}({writer.text(value)})")


def SerializedMessageToTree(message_type_name: str, name: str | None = None) -> InputTransform:
    """Parses a protobuf message of the named type into dicts and lists."""
    if not isinstance(message_type_name, str):
        raise TypeError(f"message_type_name must be a string, but it is {message_type_name!r}.")
    parse = functools.partial(proto_tools.serialized_message_to_tree, message_type_name)
    return public(InputTransform(parse, name or message_type_name), "SerializedMessageToTree")


class _OneHot(Block):
    _is_internal = True

    def __init__(
        self, elements: list[Any], dtype: Any, strict: bool, shown: dict[str, Any], name: str | None
    ) -> None:
        count = len(elements)
        self._type, self._strict, self._shown = _constant_type((count,), dtype), strict, shown
        # Each vector is a window on one strip, so memory is linear in their number.
        strip = np.asarray(TensorType((2 * count,), dtype))
        strip[count] = 1
        self._zeros = strip[:count]
        self._vectors = {
            element: strip[count - index : 2 * count - index]
            for index, element in enumerate(elements)
        }
        if len(self._vectors) != count:
            raise AssertionError("The elements of OneHotFromList must all be different.")
        super().__init__(input_type=OBJECT, output_type=self._type, name=name)

    def _arguments(self) -> dict[str, Any]:
        return self._shown

    def _write(self, writer: Writer, value: Value) -> Value:
        vectors, key = writer.constant(self._vectors), writer.text(value)
        if self._strict:
            return writer.leaf(self._type, f"{vectors}[{key}]")
        return writer.leaf(self._type, f"{vectors}.get({key}, {writer.constant(self._zeros)})")


def OneHot(
    start: int, stop: int | None = None, dtype: Any = "float32", name: str | None = None
) -> Block:
    """Turns an int in `range(start, stop)`, or in `range(start)`, into a one-hot vector."""
    numbers = range(start, stop) if stop else range(start)
    if not numbers:
        raise IndexError(f"OneHot needs at least one number, but {numbers} is empty.")
    shown = {"dtype": TensorType((), dtype).dtype, "start": numbers.start, "stop": numbers.stop}
    return public(_OneHot(list(numbers), dtype, True, shown, name), "OneHot")


def OneHotFromList(
    elements: Iterable[Any], dtype: Any = "float32", strict: bool = True, name: str | None = None
) -> Block:
    """Turns one of `elements` into a one-hot vector. Unless `strict`, others give zeros."""
    listed = list(elements)
    if not listed:
        raise ValueError("OneHotFromList needs at least one element.")
    return public(_OneHot(listed, dtype, strict, {}, name), "OneHotFromList")


class Length(Block):
    """The length of a Python value, a tuple or a sequence, as a scalar."""

    def __init__(self, dtype: Any = "float32", name: str | None = None) -> None:
        self._type = _constant_type((), dtype)
        super().__init__(output_type=self._type, name=name)
        self.set_input_type_classes(*ITERABLES)

    def _arguments(self) -> dict[str, Any]:
        return {"dtype": self._type.dtype}

    def _infer(self) -> None:
        require_finite(self.input_type, self)

    def _write(self, writer: Writer, value: Value) -> Value:
        return writer.convert(self._type, writer.bind(f"len({writer.text(value)})"))
