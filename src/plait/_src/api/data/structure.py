"""The structure of a dataset's elements, and the specs that describe it.

An element nests tuples and dictionaries of dense, sparse and ragged tensors, datasets and `None`s.
A list is a tensor.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.frontend.ragged_tensor import RaggedTensor, RaggedTensorSpec
from plait._src.frontend.sparse_tensor import SparseTensor, SparseTensorSpec, SparseTensorValue
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.trace_types import TypeSpec
from plait._src.ops.datasets import QueryDataset

SHAPED = TensorSpec, SparseTensorSpec, RaggedTensorSpec


class NoneTensorSpec(TypeSpec):
    """Describes a `None` in an element."""

    def _components(self) -> list[Any]:
        return []

    def _rebuilt(self, components: Sequence[Any]) -> None:
        return None

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        return spec_or_value is None or self == spec_or_value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NoneTensorSpec)

    def __hash__(self) -> int:
        return hash(NoneTensorSpec)

    def __repr__(self) -> str:
        return "NoneTensorSpec()"


class HandleSpec(TypeSpec):
    """Describes the datasets, iterators or optionals whose elements fit `element_spec`."""

    value_type: Any

    def __init__(self, element_spec: Any) -> None:
        self.element_spec = element_spec

    @classmethod
    def from_value(cls, value: Any) -> Any:
        return cls(value.element_spec)

    def _components(self) -> list[TensorSpec]:
        return [TensorSpec((), dtypes.variant)]

    def _rebuilt(self, components: Sequence[Any]) -> Any:
        return self.value_type._of(components[0], self.element_spec)

    def _static_parts(self) -> HandleSpec:
        return self

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        other: Any = getattr(spec_or_value, "_type_spec", spec_or_value)
        return type(other) is type(self) and are_compatible(self.element_spec, other.element_spec)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and _key(self.element_spec) == _key(other.element_spec)

    def __hash__(self) -> int:
        return hash(_key(self.element_spec))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.element_spec!r})"


class DatasetSpec(HandleSpec):
    """Describes the datasets whose elements fit `element_spec`."""

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        if TensorShape(dataset_shape).rank != 0:
            raise NotImplementedError("plait has no batches of datasets.")
        super().__init__(element_spec)

    def __repr__(self) -> str:
        return f"DatasetSpec({self.element_spec!r}, TensorShape([]))"


class Handle:
    """A variant tensor and the spec of the elements behind it. Functions take these apart."""

    _spec_type: type[HandleSpec]
    _variant_tensor: Tensor
    _element_spec: Any

    @classmethod
    def _of(cls, tensor: Tensor, element_spec: Any) -> Any:
        handle = object.__new__(cls)
        handle._variant_tensor, handle._element_spec = tensor, element_spec
        return handle

    @property
    def element_spec(self) -> Any:
        """The structure of an element, with a spec for each component."""
        return self._element_spec

    @property
    def _type_spec(self) -> HandleSpec:
        return self._spec_type(self._element_spec)

    def _is_at_hand(self) -> bool:
        """Whether what the tensor holds can be used at once, with no op."""
        return current_graph() is None and is_eager(self._variant_tensor)

    def _components(self) -> list[Tensor]:
        return [self._variant_tensor]

    def _rebuilt(self, components: Sequence[Any]) -> Any:
        return self._type_spec._rebuilt(components)

    def _static_parts(self) -> HandleSpec:
        return self._type_spec


def _key(spec: Any) -> Hashable:
    if nest.is_nested(spec):
        return nest.layout(spec), tuple(map(_key, nest.children(spec)))
    return spec


def is_structure(value: Any) -> bool:
    return isinstance(value, (tuple, Mapping)) or hasattr(type(value), "__attrs_attrs__")


def leaves_like(structure: Any, value: Any) -> list[Any]:
    """What `value` has in the place of each leaf of `structure`."""
    if not is_structure(structure):
        return [value]
    ours = nest.children(structure)
    if isinstance(structure, Mapping):
        fits = isinstance(value, Mapping) and set(value) == set(structure)
    else:
        fits = is_structure(value) and not isinstance(value, Mapping)
    if not fits or len(theirs := nest.children(value)) != len(ours):
        raise TypeError(f"Expected a structure like {structure!r}, but got {value!r}.")
    return [leaf for pair in zip(ours, theirs, strict=True) for leaf in leaves_like(*pair)]


def normalized(value: Any) -> Any:
    """`value` as an element: with tensors for its numbers, arrays, lists and variables."""
    if isinstance(value, (SparseTensor, SparseTensorValue)):
        return SparseTensor.from_value(value)
    if is_structure(value):
        return nest.with_children(value, [normalized(part) for part in nest.children(value)])
    if value is None or isinstance(value, (Handle, RaggedTensor)):
        return value
    if nest.is_composite(value):
        raise NotImplementedError(f"plait's datasets cannot hold a {type(value).__name__}.")
    return convert_to_tensor(value, _dtype_of_arrays(value) if isinstance(value, list) else None)


def _dtype_of_arrays(value: Any) -> Any:
    """Here a list of arrays of one dtype keeps it, whereas `tf.constant` may choose another."""
    if isinstance(value, np.ndarray):
        return value.dtype if value.dtype.kind in "iufc" else None
    if not isinstance(value, (list, tuple)) or not value:
        return None
    if (first := _dtype_of_arrays(value[0])) is None:
        return None
    kinds = map(_dtype_of_arrays, value)
    return first if all(kind is not None and kind == first for kind in kinds) else None


def spec_of(element: Any) -> Any:
    def describe(leaf: Any) -> Any:
        if leaf is None:
            return NoneTensorSpec()
        if isinstance(leaf, (SparseTensor, RaggedTensor, Handle)):
            return leaf._type_spec
        return TensorSpec(leaf.shape, leaf.dtype)

    return nest.map_structure(describe, element)


def components(structure: Any) -> list[Any]:
    """The tensors of an element, or the `TensorSpec`s of its spec."""
    return [x for x in nest.flatten(structure, expand_composites=True) if x is not None]


def widths(spec: Any) -> list[int]:
    """How many arrays each leaf of `spec` takes: one, two if it is ragged, or three if sparse."""
    return [width for leaf in nest.flatten(spec) if (width := len(components(leaf)))]


def split(element: Sequence[Any], widths: Sequence[int]) -> list[Any]:
    """The arrays of each leaf."""
    ends = itertools.accumulate(widths)
    return [element[end - width : end] for end, width in zip(ends, widths, strict=True)]


def assembled(spec: Any, tensors: Iterable[Any]) -> Any:
    return nest.fill(spec, iter(tensors), expand_composites=True)


def reshaped(spec: Any, change: Callable[[TensorShape], Any]) -> Any:
    """`spec`, with `change` applied to each shape."""

    def apply(leaf: Any) -> Any:
        if isinstance(leaf, HandleSpec):
            raise NotImplementedError("plait has no batches of datasets. Use flat_map.")
        if isinstance(leaf, RaggedTensorSpec):
            added = len(change(TensorShape([None]))) - 1
            if (ragged_rank := leaf.ragged_rank + added) >= 0:
                return RaggedTensorSpec(
                    change(leaf.shape), leaf.dtype, ragged_rank, leaf.row_splits_dtype
                )
            return TensorSpec(change(leaf.shape), leaf.dtype)
        return type(leaf)(change(leaf.shape), leaf.dtype) if type(leaf) in SHAPED else leaf

    return nest.map_structure(apply, spec)


def are_compatible(first: Any, second: Any) -> bool:
    try:
        return all(nest.flatten(nest.map_structure(_fits, first, second)))
    except (TypeError, ValueError):
        return False


def _fits(first: Any, second: Any) -> bool:
    return first.is_compatible_with(second)


def covering(first: Any, second: Any, subject: str) -> Any:
    """The tightest spec that covers two which differ only in shapes."""

    def cover(left: Any, right: Any) -> Any:
        if type(left) is not type(right):
            raise TypeError
        if isinstance(left, HandleSpec):
            return type(left)(covering(left.element_spec, right.element_spec, subject))
        return left.most_specific_compatible_type(right) if hasattr(left, "shape") else left

    try:
        return nest.map_structure(cover, first, second)
    except (TypeError, ValueError):
        message = (
            f"{subject} must agree in structure and dtypes, but they are {first} and {second}."
        )
        raise TypeError(message) from None


def output_attributes(spec: Any) -> dict[str, Any]:
    specs = components(spec)
    return {"output_types": [x.dtype for x in specs], "output_shapes": [x.shape for x in specs]}


def queried(spec: Any, query: Callable[..., Any], *inputs: Tensor) -> Any:
    """The element, fitting `spec`, that `query` computes from the arrays of `inputs`."""
    return assembled(spec, QueryDataset(list(inputs), query=query, **output_attributes(spec)))
