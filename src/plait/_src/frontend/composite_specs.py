"""The specs of values that are not plain tensors, and the spec of any value."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Content
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.tensor_array import TensorArray
from plait._src.frontend.trace_types import TypeSpec
from plait._src.frontend.variables import Variable

__all__ = ["IndexedSlicesSpec", "TensorArraySpec", "type_spec_from_value"]


class _FieldSpec(TypeSpec):
    """A spec that is the arguments of its constructor. Only shapes among them may be open."""

    _arguments: tuple[Any, ...]

    def _pairs(self, other: Any) -> list[tuple[Any, Any]] | None:
        """The arguments of both side by side, if they differ only in shapes."""
        if type(other) is not type(self):
            return None
        pairs = list(zip(self._arguments, other._arguments, strict=True))
        return pairs if all(isinstance(a, TensorShape) or a is b for a, b in pairs) else None

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        is_value = isinstance(spec_or_value, self.value_type)
        pairs = self._pairs(type_spec_from_value(spec_or_value) if is_value else spec_or_value)
        return pairs is not None and all(a is b or a.is_compatible_with(b) for a, b in pairs)

    def _covering(self, other: Any) -> Any:
        if (pairs := self._pairs(other)) is None:
            return None
        return type(self)(*(a if a is b else a.most_specific_compatible_shape(b) for a, b in pairs))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(self._arguments)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._arguments!r}"


class IndexedSlicesSpec(_FieldSpec):
    """Describes the `IndexedSlices` of one dtype whose dense form fits a shape."""

    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        self._arguments = (
            TensorShape(shape),
            dtypes.as_dtype(dtype),
            dtypes.as_dtype(indices_dtype),
            None if dense_shape_dtype is None else dtypes.as_dtype(dense_shape_dtype),
            TensorShape(indices_shape).with_rank(1),
        )

    def _components(self) -> list[TensorSpec]:
        shape, dtype, indices_dtype, dense_shape_dtype, rows = self._arguments
        specs = [TensorSpec(rows.concatenate(shape[1:]), dtype), TensorSpec(rows, indices_dtype)]
        if dense_shape_dtype is not None:
            specs.append(TensorSpec([shape.rank], dense_shape_dtype))
        return specs

    def _rebuilt(self, components: Sequence[Any]) -> IndexedSlices:
        return IndexedSlices(*components)


class ListSpec(TensorSpec):
    """Describes the variant tensor of a `TensorArray`, with what the list in it holds."""

    __slots__ = ("content",)

    def __init__(self, content: Content) -> None:
        super().__init__((), dtypes.variant)
        self.content = content


class TensorArraySpec(_FieldSpec):
    """Describes the `TensorArray`s of one dtype whose elements fit a shape."""

    value_type = TensorArray

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        shape, dtype = TensorShape(element_shape), dtypes.as_dtype(dtype)
        self._arguments = shape, dtype, bool(dynamic_size), bool(infer_shape)

    @staticmethod
    def from_value(value: TensorArray) -> TensorArraySpec:
        """The spec of a `TensorArray`."""
        if not isinstance(value, TensorArray):
            raise TypeError(f"Expected a TensorArray, but got a {type(value).__name__}.")
        shape, dtype = value.element_shape, value.dtype
        return TensorArraySpec(shape, dtype, value.dynamic_size, value._infer_shape)

    def _components(self) -> list[TensorSpec]:
        # An array that does not know its elements' shape fits too, so reads have to check it.
        return [ListSpec(Content(self._arguments[1], None))]

    def _static_parts(self) -> Hashable:
        return self

    def _rebuilt(self, components: Sequence[Any]) -> TensorArray:
        shape, dtype, grows, infers = self._arguments
        (flow,) = components
        return TensorArray(dtype, None, grows, flow=flow, infer_shape=infers, element_shape=shape)


class VariableSpec(_FieldSpec):
    """Describes the variables of one dtype that fit a shape."""

    value_type = Variable

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, trainable: bool = True) -> None:
        self.shape, self.dtype = TensorShape(shape), dtypes.as_dtype(dtype)
        self.trainable = bool(trainable)
        self._arguments = self.shape, self.dtype, self.trainable

    def __repr__(self) -> str:
        return f"VariableSpec(shape={self.shape}, dtype={self.dtype!r}, trainable={self.trainable})"


def _slices_spec(slices: IndexedSlices) -> IndexedSlicesSpec:
    values, indices = convert_to_tensor(slices.values), convert_to_tensor(slices.indices)
    shape, sizes_dtype = TensorShape([None]).concatenate(values.shape[1:]), None
    if slices.dense_shape is not None:
        sizes = convert_to_tensor(slices.dense_shape)
        shape, sizes_dtype = (
            shape.merge_with(IndexedSlices(values, indices, sizes).shape),
            sizes.dtype,
        )
    return IndexedSlicesSpec(shape, values.dtype, indices.dtype, sizes_dtype, indices.shape)


def type_spec_from_value(value: Any) -> TypeSpec:
    """The spec of a tensor, a composite value, or what converts to a tensor."""
    if isinstance(value, IndexedSlices):
        return _slices_spec(value)
    if isinstance(value, TensorArray):
        return TensorArraySpec.from_value(value)
    if isinstance(value, Variable):
        return VariableSpec(value.shape, value.dtype, value.trainable)
    if hasattr(type(value), "_type_spec"):
        return value._type_spec
    try:
        tensor = value if isinstance(value, Tensor) else convert_to_tensor(value)
    except (TypeError, ValueError):
        raise TypeError(f"No TypeSpec describes {value!r}, a {type(value).__name__}.") from None
    return TensorSpec(tensor.shape, tensor.dtype)
