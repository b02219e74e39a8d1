"""What a loom is declared with: the types of its values, and its ops."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from plait._src.core import dtypes
from plait._src.core.tensor import Tensor


class _Fields(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    tag: str


class TypeShape(_Fields):
    """The type of a loom's value: a dtype's name, a shape, and a tag that sets it apart."""

    __slots__ = ()

    def __new__(
        cls, dtype: Any = None, shape: Any = None, tag: str = "", tensor: Any = None
    ) -> TypeShape:
        if tensor is not None:
            if dtype is not None or shape is not None:
                raise TypeError("A TypeShape takes a tensor, or a dtype and a shape, but not both.")
            if not hasattr(tensor, "get_shape"):
                raise TypeError(f"Expected a tensor or a variable, but got {tensor!r}.")
            dtype, shape = tensor.dtype, tensor.get_shape()
        if not isinstance(dtype, (dtypes.DType, str)):
            raise TypeError(f"A TypeShape's dtype is a tf.DType or its name, not {dtype!r}.")
        if not isinstance(tag, str):
            raise TypeError(f"A TypeShape's tag is a string, not {tag!r}.")
        return super().__new__(cls, dtypes.as_dtype(dtype).base_dtype.name, _sizes(shape), tag)

    @property
    def dtype_enum(self) -> int:
        return dtypes.as_dtype(self.dtype).as_datatype_enum

    def tensor_flow_name(self) -> str:
        """A name for this type that is fit for a node or a scope."""
        tag = "".join(c if c.isascii() and c.isalnum() else "_" for c in self.tag)
        return "_".join([self.dtype, *map(str, self.shape), *filter(None, [tag])])


def _sizes(shape: Any) -> tuple[int, ...]:
    sizes = shape
    if hasattr(shape, "as_list"):
        sizes = None if shape.ndims is None else shape.as_list()
    if isinstance(sizes, Iterable):
        sizes = [getattr(size, "value", size) for size in sizes]
        if all(isinstance(size, numbers.Integral) and int(size) >= 0 for size in sizes):
            return tuple(map(int, sizes))
    raise TypeError(f"A TypeShape's shape is made of integers that are not negative, not {shape}.")


def _checked(type_shapes: Any, name: str) -> Sequence[TypeShape]:
    is_list = isinstance(type_shapes, (list, tuple))
    if not (is_list and type_shapes and all(isinstance(t, TypeShape) for t in type_shapes)):
        raise TypeError(f"`{name}` must be a list of one or more TypeShapes, not {type_shapes!r}.")
    return type_shapes


class LoomOp:
    """An operation that a loom runs on many rows at once. Subclasses write `instantiate_batch`."""

    def __init__(
        self, input_type_shapes: Sequence[TypeShape], output_type_shapes: Sequence[TypeShape]
    ) -> None:
        self._input_type_shapes = _checked(input_type_shapes, "input_type_shapes")
        self._output_type_shapes = _checked(output_type_shapes, "output_type_shapes")

    @property
    def input_type_shapes(self) -> Sequence[TypeShape]:
        return self._input_type_shapes

    @property
    def output_type_shapes(self) -> Sequence[TypeShape]:
        return self._output_type_shapes

    def instantiate_batch(self, inputs: list[Tensor]) -> list[Tensor]:
        """A tensor for each output from one for each input, all with a leading axis of rows."""
        raise NotImplementedError(f"{type(self).__name__} must define instantiate_batch.")


class PassThroughLoomOp(LoomOp):
    """The op that gives its one input back."""

    def __init__(self, type_shape: TypeShape) -> None:
        super().__init__([type_shape], [type_shape])

    def instantiate_batch(self, inputs: list[Tensor]) -> list[Tensor]:
        return inputs
