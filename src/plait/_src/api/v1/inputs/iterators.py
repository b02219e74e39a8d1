"""Iterators that a session runs, and the older description of elements by types and shapes."""

from __future__ import annotations

from typing import Any

from plait._src.api.data import structure
from plait._src.api.data.iterators import OptionalSpec
from plait._src.api.data.stages import Name
from plait._src.api.data.streams import listed
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.graph import current_graph, executing_eagerly
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.tensor_shape import TensorShape
from plait._src.core.traversal import needed_nodes
from plait._src.frontend import nest
from plait._src.frontend.scopes import graph_of, inside, inside_function, name_scope
from plait._src.frontend.sparse_tensor import SparseTensor, SparseTensorSpec
from plait._src.frontend.specs import TensorSpec
from plait._src.ops import graph_iterators as ops
from plait._src.ops.datasets import Element, Source
from plait._src.runtime.executable import Executable

_ITERATORS = "iterators"


def _describe(source: Any, describe: Any) -> Any:
    return nest.map_structure(describe, source.element_spec)


def get_output_types(dataset_or_iterator: Any) -> Any:
    """An element's structure, with dtypes for leaves."""
    return _describe(dataset_or_iterator, lambda spec: getattr(spec, "dtype", spec))


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    """An element's structure, with shapes for leaves."""
    return _describe(dataset_or_iterator, lambda spec: getattr(spec, "shape", spec))


def get_output_classes(dataset_or_iterator: Any) -> Any:
    """`Tensor` or `SparseTensor`, for each component of an element."""
    classes = {TensorSpec: Tensor, SparseTensorSpec: SparseTensor}
    return _describe(dataset_or_iterator, lambda spec: classes.get(type(spec), spec))


class DescribedByParts:
    """The properties that came before `element_spec`."""

    output_types = property(get_output_types)
    output_shapes = property(get_output_shapes)
    output_classes = property(get_output_classes)


def _spec_from(types: Any, shapes: Any, classes: Any) -> Any:
    def leaves(parts: Any) -> list[Any]:
        return [None] * len(flat) if parts is None else structure.leaves_like(types, parts)

    def spec(dtype: Any, shape: Any, kind: Any) -> Any:
        if isinstance(kind, structure.HandleSpec):
            return kind
        return (SparseTensorSpec if kind is SparseTensor else TensorSpec)(TensorShape(shape), dtype)

    flat = structure.leaves_like(types, types)
    return nest.fill(types, map(spec, flat, leaves(shapes), leaves(classes)))


def _next_or_none(handle: Array) -> Element:
    element = ops.cursor_of(handle).take()
    return [listed([] if element is None else [element]).boxed()]


class Iterator(DescribedByParts):
    """A place in a dataset. Each session has its own."""

    def __init__(
        self,
        iterator_resource: Tensor,
        initializer: Any,
        output_types: Any,
        output_shapes: Any,
        output_classes: Any,
    ) -> None:
        self._iterator_resource, self._initializer = iterator_resource, initializer
        self._element_spec = _spec_from(output_types, output_shapes, output_classes)
        self._string_handle = ops.IteratorToStringHandle(iterator_resource)
        if not is_eager(iterator_resource):
            iterator_resource.graph.add_to_collection(_ITERATORS, iterator_resource)

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: Name = None,
        output_classes: Any = None,
    ) -> Iterator:
        """An iterator that `make_initializer` can point at any dataset of such elements."""
        parts = output_types, output_shapes, output_classes
        attributes = structure.output_attributes(_spec_from(*parts))
        handle = ops.IteratorV2(shared_name=shared_name or "", container="", **attributes)
        return Iterator(handle, None, *parts)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """The iterator whose `string_handle` is fed."""
        parts = output_types, output_shapes, output_classes
        attributes = structure.output_attributes(_spec_from(*parts))
        name = convert_to_tensor(string_handle, dtypes.string)
        return Iterator(ops.IteratorFromStringHandleV2(name, **attributes), None, *parts)

    @property
    def element_spec(self) -> Any:
        return self._element_spec

    @property
    def initializer(self) -> Any:
        """The op that starts a pass."""
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def make_initializer(self, dataset: Any, name: Name = None) -> Any:
        """An op that starts a pass over `dataset`."""
        ours, theirs = self._element_spec, dataset.element_spec
        nest.assert_same_structure(ours, theirs)
        if not structure.are_compatible(ours, theirs):
            raise TypeError(f"The iterator gives {ours}, but the dataset has {theirs}.")
        with _graph_of(self._iterator_resource), name_scope(name or "make_initializer") as scope:
            return ops.MakeIterator(dataset._variant_tensor, self._iterator_resource, name=scope)

    def get_next(self, name: Name = None) -> Any:
        """Tensors that are the next element on each run, until `OutOfRangeError`."""
        attributes = structure.output_attributes(self._element_spec)
        with _graph_of(self._iterator_resource):
            tensors = ops.IteratorGetNext(self._iterator_resource, name=name, **attributes)
            return structure.assembled(self._element_spec, tensors)

    def get_next_as_optional(self) -> Any:
        """The next element as an `Optional`, which is empty at the end."""
        spec = OptionalSpec(self._element_spec)
        return structure.queried(spec, _next_or_none, self._iterator_resource)

    def string_handle(self, name: Name = None) -> Tensor:
        """A string to feed to `from_string_handle`."""
        if name is None:
            return self._string_handle
        return ops.IteratorToStringHandle(self._iterator_resource, name=name)


def _graph_of(tensor: Tensor) -> Any:
    return inside(current_graph() or graph_of([tensor]))


def _parts_of(dataset: Any) -> tuple[Any, Any, Any]:
    return get_output_types(dataset), get_output_shapes(dataset), get_output_classes(dataset)


def make_initializable_iterator(dataset: Any, shared_name: Name = None) -> Iterator:
    """An iterator whose `initializer` starts a pass, with whatever is fed to it then."""
    if executing_eagerly():
        raise RuntimeError("An initializable iterator needs a graph. Use `for element in dataset`.")
    types, shapes, classes = _parts_of(dataset)
    with _graph_of(dataset._variant_tensor):
        iterator = Iterator.from_structure(types, shapes, shared_name, classes)
        handle = iterator._iterator_resource
        iterator._initializer = ops.MakeIterator(dataset._variant_tensor, handle)
    return iterator


def make_one_shot_iterator(dataset: Any) -> Any:
    """An iterator for one pass, which needs no initializer."""
    if executing_eagerly() or inside_function():
        return iter(dataset)
    variant = dataset._variant_tensor
    for node in () if is_eager(variant) else needed_nodes([variant]):
        is_held = any(x.dtype is dtypes.resource for x in node.outputs)
        if is_held or node.type in ("Placeholder", "VariableV2"):
            raise ValueError(
                f"A one-shot iterator cannot capture a placeholder, a variable or a table, such as "
                f"{node.name!r}. Use make_initializable_iterator."
            )

    def build() -> Source:
        return (
            variant._value if is_eager(variant) else Executable([], [variant]).run([])[0]
        ).item()

    types = structure.output_attributes(dataset.element_spec)["output_types"]
    with _graph_of(variant):
        handle = ops.IteratorOnFirstUse(builder=build, output_types=types, name="OneShotIterator")
        return Iterator(handle, None, *_parts_of(dataset))
