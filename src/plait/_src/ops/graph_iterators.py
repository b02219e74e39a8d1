"""Version 1's iterators, which belong to a session and can read one dataset after another."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors, waiting
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Held, dtype_of_array
from plait._src.core.registry import op
from plait._src.core.signature import DeclaredShape, Resource, String, Variant
from plait._src.ops.datasets import Cursor, declared_shapes
from plait._src.ops.queues import BLOCKING, kept
from plait._src.ops.rules import scalar

_numbers = itertools.count()
_by_name: weakref.WeakValueDictionary[bytes, IteratorSlot] = weakref.WeakValueDictionary()


class IteratorSlot(Held):
    """Holds the current pass, once there is one."""

    tensor_dtype = dtypes.resource

    def __init__(self, types: Sequence[DType], cursor: Cursor | None = None) -> None:
        self.types, self.cursor = tuple(types), cursor
        self.name = b"iterator %d" % next(_numbers)
        _by_name[self.name] = self

    def require_types(self, types: Sequence[DType]) -> None:
        if tuple(types) != self.types:
            ours, theirs = ([x.name for x in each] for each in (self.types, types))
            raise errors.invalid_argument(f"The iterator gives {ours}, not {theirs}.")


def end_passes(resources: dict[Any, Any]) -> None:
    """Stop a session's threads that prefetch, and close its files, without waiting for the GC."""
    for state in list(resources.values()):
        if isinstance(state, dict) and isinstance(slot := state.get("kept"), IteratorSlot):
            slot.cursor = None


def slot_of(handle: Array) -> IteratorSlot:
    if not isinstance(slot := handle.item(), IteratorSlot):
        raise errors.invalid_argument("The handle is not that of an iterator.")
    return slot


def cursor_of(handle: Array) -> Cursor:
    if (cursor := slot_of(handle).cursor) is None:
        message = "GetNext() failed because the iterator has not been initialized. "
        unready = errors.FailedPreconditionError(None, None, message + "Run its initializer first.")
        raise waiting.interruption() or unready
    return cursor


@op(shape=scalar, stateful=True, differentiable=False)
def IteratorV2(
    *,
    shared_name: str,
    container: str,
    output_types: Sequence[DType],
    output_shapes: Sequence[DeclaredShape],
    state: Any = None,
) -> Resource:
    """An iterator that has no dataset until `MakeIterator` runs."""
    slot = kept(lambda: IteratorSlot(output_types), state, "Iterator", container, shared_name)
    slot.require_types(output_types)
    return slot.boxed()


@op(shape=scalar, stateful=True, runs_python=True, differentiable=False, internal=True)
def IteratorOnFirstUse(
    *, builder: Any, output_types: Sequence[DType], state: Any = None
) -> Resource:
    """An iterator over the `Source` that `builder` makes when the op first runs."""
    return kept(lambda: IteratorSlot(output_types, Cursor(builder())), state, "").boxed()


@op(shape=lambda *_: None, **BLOCKING)
def MakeIterator(dataset: Variant, iterator: Resource) -> None:
    """Start a new pass over `dataset`."""
    slot = slot_of(iterator)
    # The old pass ends first, or its threads would go on drawing seeds.
    slot.cursor = None
    slot.cursor = Cursor(dataset.item())


@op(shape=declared_shapes, dtype="output_types", outputs="output_types", **BLOCKING)
def IteratorGetNext(
    iterator: Resource, *, output_types: Sequence[DType], output_shapes: Sequence[DeclaredShape]
) -> list[Array]:
    """The components of the next element."""
    element = cursor_of(iterator).take()
    if element is None:
        raise errors.OutOfRangeError(None, None, "End of sequence")
    for array, dtype, shape in zip(element, output_types, output_shapes, strict=True):
        if not _fits(array, dtype, shape):
            message = (
                f"Expected {dtype.name} of shape {shape} from the iterator, not {array.shape}."
            )
            raise errors.invalid_argument(message)
    return element


def _fits(array: Array, dtype: DType, shape: DeclaredShape) -> bool:
    if array.dtype != object and dtype_of_array(array) is not dtype:
        return False
    if shape is None or shape == array.shape:
        return True
    pairs = zip(shape, array.shape, strict=False)
    return len(shape) == array.ndim and all(a == b or not isinstance(a, int) for a, b in pairs)


@op(shape=scalar, stateful=True, differentiable=False)
def IteratorToStringHandle(resource_handle: Resource) -> String:
    """A name for the iterator, which can be fetched and fed."""
    return np.array(slot_of(resource_handle).name, object)


@op(shape=scalar, stateful=True, differentiable=False)
def IteratorFromStringHandleV2(
    string_handle: String,
    *,
    output_types: Sequence[DType] = (),
    output_shapes: Sequence[DeclaredShape] = (),
) -> Resource:
    """The iterator of that name."""
    if string_handle.ndim or (slot := _by_name.get(string_handle.item())) is None:
        raise errors.invalid_argument(f"{string_handle.tolist()!r} is no iterator's string handle.")
    slot.require_types(output_types or slot.types)
    return slot.boxed()
