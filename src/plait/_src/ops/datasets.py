"""Datasets and their iterators, as values that ops make and read.

Both travel in variant tensors. A plan is made for each resource handle that a function is given,
whereas one plan has to serve every iterator.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import context, dtypes, errors, forks
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, Held
from plait._src.core.registry import op
from plait._src.core.signature import Bool, DeclaredShape, Variant
from plait._src.ops.rules import scalar
from plait._src.shapes.requirements import instantiate
from plait._src.shapes.sizes import Shape

INFINITE, UNKNOWN = -1, -2
_MOST_COPIED_WITH_GIL = 500
"""For more elements than this, NumPy releases the GIL."""
_FEWEST_WORTH_WAKING = 1 << 16

Element: TypeAlias = list[Array]
Items: TypeAlias = Iterator[Element | errors.OpError]
"""An element that failed is yielded as its error, because iteration may go on after it."""


class _Opaque(Held):
    __slots__ = ()
    tensor_dtype = dtypes.variant
    dtype = None
    """Gradients ask a variant for the one dtype that it holds. Elements have no such thing."""


class Seeds:
    """What a random stage draws from: the two seeds of a stream, and the passes that it has fed."""

    def __init__(self, first: int, second: int) -> None:
        self.state, self.lock = (first, second, 0), forks.new_lock()


class Source(_Opaque):
    """A dataset: a way to start a pass over its elements, and their number."""

    __slots__ = ("count", "items", "seeds")

    def __init__(
        self, items: Callable[[], Items], count: int = UNKNOWN, seeds: Sequence[Seeds] = ()
    ) -> None:
        self.items, self.count = items, count
        self.seeds = tuple(seeds)
        """Those of this stage and of every earlier one, which decide the order of the next pass."""


class Visit:
    """Stands for one pass of an iterator, to the stages that keep something for each."""


current_visit: ContextVar[Visit | None] = ContextVar("current_visit", default=None)
"""The pass for which this thread computes an element."""


class _Interrupted(Iterator[Any]):
    def __next__(self) -> Any:
        message = "This iterator was interrupted while it computed an element. Start a new one."
        raise errors.FailedPreconditionError(None, None, message)


class Cursor(_Opaque):
    """An iterator: one pass over a dataset. Threads may share it."""

    __slots__ = ("_items", "_lock", "_source", "_start", "_taken", "_visit", "_waiting")

    def __init__(self, source: Source) -> None:
        self._source, self._lock = source, forks.new_lock()
        self._open()

    def _open(self) -> None:
        self._start = [seeds.state for seeds in self._source.seeds]
        self._visit = Visit()
        with self._visiting():
            self._items, self._taken = self._source.items(), 0
        self._waiting: Element | None = None

    @contextlib.contextmanager
    def _visiting(self) -> Iterator[None]:
        token = current_visit.set(self._visit)
        try:
            yield
        finally:
            current_visit.reset(token)

    def position(self) -> tuple[int, list[tuple[int, int, int]]]:
        """How many items have been given, and the state of each random stage before the first."""
        with self._lock:
            return self._taken - (self._waiting is not None), self._start

    def seek(self, taken: int, start: Sequence[tuple[int, int, int]]) -> None:
        """Go to a `position`, by making the pass again up to there."""
        with self._lock:
            # The old pass ends first, or its threads would go on drawing seeds.
            self._items = iter(())
            for seeds, state in zip(self._source.seeds, start, strict=True):
                with seeds.lock:
                    seeds.state = state
            self._open()
            with self._visiting():
                self._taken = sum(1 for _ in itertools.islice(self._items, taken))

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
            token = current_visit.set(self._visit)  # Quicker than `_visiting`.
            try:
                item = next(self._items, None)
            except KeyboardInterrupt:
                # That ends the stages' generators, which must not pass for the end of the data.
                self._items = _Interrupted()
                raise
            finally:
                current_visit.reset(token)
            self._taken += item is not None
        if not isinstance(item, errors.OpError):
            return item
        try:
            raise item
        finally:
            del item  # A cycle through the traceback would keep this pass, and its threads, alive.


def copied(array: Array) -> Array:
    """A copy. Letting go of the GIL for a short one would wake other threads in vain."""
    if _MOST_COPIED_WITH_GIL < array.size < _FEWEST_WORTH_WAKING and array.dtype.kind in "biuf":
        return np.ndarray(array.shape, array.dtype, bytearray(array.data))
    return array.copy()


def stack(arrays: Sequence[Array]) -> Array:
    """`np.stack`, for arrays of one shape and type."""
    first = arrays[0]
    if first.dtype.kind == "O" and not first.ndim:
        # `np.array` would keep scalars of strings as arrays inside its result.
        return np.fromiter(map(np.ndarray.item, arrays), object, len(arrays))
    if first.dtype.kind in "biuf" and first.size > _MOST_COPIED_WITH_GIL:
        # This keeps the GIL, where NumPy would hand it to a runner and back for every row.
        with contextlib.suppress(TypeError):  # A row is not contiguous.
            joined = bytearray().join(arrays)  # type: ignore[arg-type]
            return np.frombuffer(joined, first.dtype).reshape(len(arrays), *first.shape)
    return np.array(arrays, first.dtype)


def declared_shapes(operands: Any, *, output_shapes: Sequence[DeclaredShape]) -> list[Shape]:
    return [instantiate(shape) for shape in output_shapes]


def _handle(operands: Any) -> Fact:
    return Fact(dtypes.variant, ())


# All of these may run the user's functions.
_PYTHON: dict[str, Any] = {"runs_python": True, "differentiable": False, "internal": True}
_RESULTS: dict[str, Any] = {
    "shape": declared_shapes,
    "dtype": "output_types",
    "outputs": "output_types",
}


@op(shape=_handle, stateful=True, **_PYTHON)
def BuildDataset(inputs: list[Array], *, builder: Any) -> Variant:
    """The `Source` that `builder` makes of the inputs."""
    source = builder(*inputs)
    earlier = [x.item() for x in inputs if x.dtype == object and not x.ndim]
    seeds = [each for x in earlier if isinstance(x, Source) for each in x.seeds]
    return Source(source.items, source.count, [*dict.fromkeys([*seeds, *source.seeds])]).boxed()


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
