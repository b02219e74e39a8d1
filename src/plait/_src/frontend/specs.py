"""`TensorSpec`: the dtype and shape that a function's argument must have."""

from __future__ import annotations

from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import is_tensor_like
from plait._src.core.dtypes import DType
from plait._src.core.locations import Location, user_location
from plait._src.core.pickling import reduced
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape, as_declared
from plait._src.frontend.trace_types import TypeSpec
from plait._src.shapes.requirements import numbers_of

__all__ = ["TensorSpec"]


class _Declared(tuple[Any, ...]):
    """A shape that knows its line, and takes it along into the keys of a function's traces."""

    location: Location | None = None


class TensorSpec(TypeSpec):
    """Describes the tensors of one dtype that fit a shape. A string in it names an open size."""

    __slots__ = ("_declared", "_dtype", "_location", "_name", "_shape")

    value_type = Tensor

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self._declared, self._location = as_declared(shape), user_location()
        if self._declared is not None:
            self._declared = _Declared(self._declared)
            self._declared.location = self._location
        self._shape = TensorShape(numbers_of(self._declared))
        self._dtype, self._name = dtypes.as_dtype(dtype), name

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> TensorSpec:
        return cls(spec._declared, spec.dtype, name or spec.name)

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> TensorSpec:
        if not isinstance(tensor, Tensor):
            raise ValueError(f"Expected a tensor, but got a {type(tensor).__name__}.")
        if name is None and tensor._value is None:
            name = tensor.op.name
        return cls(tensor.shape, tensor.dtype, name)

    @property
    def shape(self) -> TensorShape:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def name(self) -> str | None:
        return self._name

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        other = spec_or_tensor
        return (
            (isinstance(other, TensorSpec) or is_tensor_like(other))
            and self._dtype.is_compatible_with(other.dtype)
            and self._shape.is_compatible_with(other.shape)
        )

    def is_subtype_of(self, other: Any) -> bool:
        return (
            isinstance(other, TensorSpec)
            and self._dtype is other.dtype
            and self._shape.is_subtype_of(other.shape)
            and other.name in (None, self._name)
        )

    def _covering(self, other: TensorSpec) -> TensorSpec | None:
        if other.dtype is not self._dtype:
            return None
        shape = self._shape.most_specific_compatible_shape(other.shape)
        return TensorSpec(shape, self._dtype, self._name if self._name == other.name else None)

    def _fields(self) -> tuple[Any, ...]:
        return self._declared, self._dtype, self._name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((self._shape, self._dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        shape = self._declared and [str(x) if isinstance(x, str) else x for x in self._declared]
        return reduced("spec", () if shape == () else shape, self._dtype, self._name)

    def __repr__(self) -> str:
        is_named = self._declared != self._shape._sizes
        shape = self._declared if is_named else self._shape
        return f"TensorSpec(shape={shape}, dtype={self._dtype!r}, name={self._name!r})"
