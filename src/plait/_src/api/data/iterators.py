"""Iterators over datasets, and the optional values that they can give."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api.data import positions, streams, structure
from plait._src.api.data.structure import DatasetSpec, Handle, HandleSpec
from plait._src.api.sparse import reorder, to_dense
from plait._src.core import dtypes, errors, forks
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.graph import current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.pickling import Unpicklable
from plait._src.core.tensor import Tensor
from plait._src.frontend import nest
from plait._src.frontend.control_flow import cond
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.tracking import Trackable
from plait._src.ops.datasets import BuildDataset, Element, IteratorHasNext, IteratorTakeNext, Source

_MOST_TRACED_STEPS = 10_000


class IteratorSpec(HandleSpec):
    """Describes the iterators whose elements fit `element_spec`."""


class OptionalSpec(HandleSpec):
    """Describes the optionals whose value fits `element_spec`."""


class Optional(Handle):
    """An element, or none."""

    _spec_type = OptionalSpec

    @staticmethod
    def from_value(value: Any) -> Optional:
        element = structure.normalized(value)
        handle = BuildDataset(structure.components(element), builder=streams.one_element)
        return Optional._of(handle, structure.spec_of(element))

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        return Optional._of(BuildDataset([], builder=lambda: streams.listed([])), element_spec)

    def has_value(self, name: str | None = None) -> Tensor:
        """Whether there is an element."""
        if self._is_at_hand():
            return Tensor(_holds_one(self._variant_tensor._value)[0], dtypes.bool)
        return structure.queried(TensorSpec((), dtypes.bool), _holds_one, self._variant_tensor)

    def get_value(self, name: str | None = None) -> Any:
        """The element. It is an `InvalidArgumentError` if there is none."""
        return structure.queried(self.element_spec, streams.single_element, self._variant_tensor)


def _holds_one(handle: Array) -> Element:
    return [np.array(handle.item().count > 0)]


def _next_or_none(handle: Array) -> Element:
    element = handle.item().take()
    return [streams.listed([] if element is None else [element]).boxed()]


def _remaining(handle: Array) -> Source:
    return Source(lambda: iter(handle.item().take, None))


class Iterator(Handle, Unpicklable, Trackable):
    """One pass over a dataset. `iter(dataset)` makes it, in a function or outside."""

    _foreign_state = positions.FOREIGN
    _spec_type = IteratorSpec
    _send_instead = "Send a function that makes its dataset. A checkpoint keeps its position."
    _traced_steps = 0, 0
    """The `id` of the last graph that called `next`, and how often it did."""

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        if self._is_at_hand():
            element = self._variant_tensor._value.item().take()
            if element is None:
                raise StopIteration
            return structure.assembled(self._element_spec, map(Tensor, element, self._dtypes))
        # A trace never meets the end, so a loop that autograph did not stage would be endless.
        graph, (last, steps) = current_graph(), self._traced_steps
        self._traced_steps = id(graph), steps + 1 if last == id(graph) else 1
        if self._traced_steps[1] > _MOST_TRACED_STEPS:
            message = (
                "Python cannot tell where a dataset ends while a function is traced. "
                "Use a `for` statement that autograph converts, or Dataset.reduce."
            )
            raise errors.OperatorNotAllowedInGraphError(located(message, user_location()))
        return self.get_next()

    next = __next__

    @forks.cached_property
    def _dtypes(self) -> list[dtypes.DType]:
        return [spec.dtype for spec in structure.components(self._element_spec)]

    def get_next(self) -> Any:
        """The next element. At the end it raises `OutOfRangeError`."""
        attributes = structure.output_attributes(self._element_spec)
        tensors = IteratorTakeNext(self._variant_tensor, **attributes)
        return structure.assembled(self._element_spec, tensors)

    def get_next_as_optional(self) -> Optional:
        """The next element as an `Optional`, which is empty at the end."""
        if self._is_at_hand():
            (handle,) = _next_or_none(self._variant_tensor._value)
            return Optional._of(Tensor(handle, dtypes.variant), self._element_spec)
        spec = OptionalSpec(self._element_spec)
        return structure.queried(spec, _next_or_none, self._variant_tensor)

    def _serialize_to_tensors(self) -> dict[str, Tensor]:
        spec = TensorSpec([None], dtypes.int64)
        return {positions.ATTRIBUTE: structure.queried(spec, positions.saved, self._variant_tensor)}

    def _restore_from_tensors(self, restored_tensors: dict[str, Tensor]) -> None:
        positions.restore(self._variant_tensor._value, restored_tensors[positions.ATTRIBUTE]._value)

    def _has_next(self) -> Tensor:
        return IteratorHasNext(self._variant_tensor)

    def _next_or(self, default: Any) -> Any:
        """`next(self, default)` in a graph, where `default` has to be like an element."""
        specs = nest.flatten(self._element_spec)
        leaves = structure.leaves_like(self._element_spec, default)
        if any(leaf is None for leaf in leaves) or not all(type(x) is TensorSpec for x in specs):
            message = "A traced next() needs tensors as its default. Use get_next_as_optional."
            raise TypeError(located(message, user_location()))
        tensors = map(convert_to_tensor, leaves, self._dtypes)
        fallback = structure.assembled(self._element_spec, tensors)
        return cond(self._has_next(), self.get_next, lambda: fallback)

    def _as_dataset(self) -> Any:
        handle = BuildDataset([self._variant_tensor], builder=_remaining)
        return DatasetSpec(self._element_spec)._rebuilt([handle])


def _as_numpy(leaf: Any) -> Any:
    if isinstance(leaf, SparseTensor):
        return to_dense(reorder(leaf)).numpy()
    return None if leaf is None else leaf.numpy()


class NumpyIterator(Trackable):
    """One pass over a dataset, with arrays in the place of tensors."""

    _foreign_state = positions.FOREIGN

    def __init__(self, dataset: Any) -> None:
        if any(isinstance(leaf, HandleSpec) for leaf in nest.flatten(dataset.element_spec)):
            raise TypeError("as_numpy_iterator cannot give datasets as arrays. Use flat_map.")
        self._elements: Any = iter(dataset)

    def __iter__(self) -> NumpyIterator:
        return self

    def __next__(self) -> Any:
        return nest.map_structure(_as_numpy, next(self._elements))

    next = __next__

    def _serialize_to_tensors(self) -> dict[str, Tensor]:
        return self._elements._serialize_to_tensors()

    def _restore_from_tensors(self, restored_tensors: dict[str, Tensor]) -> None:
        self._elements._restore_from_tensors(restored_tensors)


IteratorSpec.value_type, OptionalSpec.value_type = Iterator, Optional
