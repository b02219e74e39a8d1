"""Datasets and their iterators, as values that ops make and read.

Both travel in variant tensors. A plan is made for each resource handle that a function is given,
whereas one plan has to serve every iterator.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import context, dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, Held
from plait._src.core.registry import op
from plait._src.core.signature import Bool, DeclaredShape, Variant
from plait._src.ops.rules import scalar
from plait._src.shapes.requirements import instantiate
from plait._src.shapes.sizes import Shape

INFINITE, UNKNOWN = -1, -2

Element: TypeAlias = list[Array]
Items: TypeAlias = Iterator[Element | errors.OpError]
"""An element that failed is yielded as its error, because iteration may go on after it."""


class _Opaque(Held):
    __slots__ = ()
    tensor_dtype = dtypes.variant
    dtype = None
    """Gradients ask a variant for the one dtype that it holds. Elements have no such thing."""


class Source(_Opaque):
    """A dataset: a way to start a pass over its elements, and their number."""

    __slots__ = ("count", "items")

    def __init__(self, items: Callable[[], Items], count: int = UNKNOWN) -> None:
        self.items, self.count = items, count


class Cursor(_Opaque):
    """An iterator: one pass over a dataset. Threads may share it."""

    __slots__ = ("_items", "_lock", "_waiting")

    def __init__(self, source: Source) -> None:
        self._items, self._lock = source.items(), threading.RLock()
        self._waiting: Element | None = None

    def has_next(self) -> bool:
        with self._lock:
            if self._waiting is None:
                self._waiting = self.take()
            return self._waiting is not None

    def take(self) -> Element | None:
        """The next element, or `None` at the end."""
        with self._lock:
            if self._waiting is not None:
                element, self._waiting = self._waiting, None
                return element
            item = next(self._items, None)
        if not isinstance(item, errors.OpError):
            return item
        try:
            raise item
        finally:
            del item  # A cycle through the traceback would keep this pass, and its threads, alive.


def _declared(operands: Any, *, output_shapes: Sequence[DeclaredShape]) -> list[Shape]:
    return [instantiate(shape) for shape in output_shapes]


def _handle(operands: Any) -> Fact:
    return Fact(dtypes.variant, ())


# All of these may run the user's functions.
_PYTHON: dict[str, Any] = {"runs_python": True, "differentiable": False, "internal": True}
_RESULTS: dict[str, Any] = {"shape": _declared, "dtype": "output_types", "outputs": "output_types"}


@op(shape=_handle, stateful=True, **_PYTHON)
def BuildDataset(inputs: list[Array], *, builder: Any) -> Variant:
    """The `Source` that `builder` makes of the inputs."""
    return builder(*inputs).boxed()


@op(effectful=True, **_RESULTS, **_PYTHON)
def QueryDataset(
    inputs: list[Array],
    *,
    query: Any,
    output_types: Sequence[DType],
    output_shapes: Sequence[DeclaredShape],
) -> list[Array]:
    """The arrays that `query` computes from the inputs, among which is a dataset."""
    with context.changed(graph=None, tapes=()):
        return query(*inputs)


@op(shape=_handle, stateful=True, **_PYTHON)
def OpenIterator(dataset: Variant) -> Variant:
    """A new iterator, at the start of the dataset."""
    return Cursor(dataset.item()).boxed()


@op(shape=scalar, effectful=True, **_PYTHON)
def IteratorHasNext(iterator: Variant) -> Bool:
    """Whether there is another element, which the iterator computes and keeps."""
    return np.array(iterator.item().has_next())


@op(effectful=True, **_RESULTS, **_PYTHON)
def IteratorTakeNext(
    iterator: Variant, *, output_types: Sequence[DType], output_shapes: Sequence[DeclaredShape]
) -> list[Array]:
    """The components of the next element."""
    element = iterator.item().take()
    if element is None:
        raise errors.OutOfRangeError(None, None, "End of sequence")
    return element
