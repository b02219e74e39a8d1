"""What a staged `for` loop runs over."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.graph import current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, fact_of, is_eager
from plait._src.frontend.autograph.builtins import length
from plait._src.frontend.autograph.conversion import convert
from plait._src.frontend.autograph.grown_lists import GrownList, item_at, using
from plait._src.frontend.autograph.runs import holds_run, plain
from plait._src.frontend.autograph.truths import asserting, truth
from plait._src.ops.arithmetic import Minimum
from plait._src.ops.casting import Cast
from plait._src.ops.creation import Range


class Rows:
    """A sequence whose length and items may be tensors."""

    def __init__(self, count: int | Tensor, item: Callable[[Any], Any]) -> None:
        self.count, self.item = count, item

    def __iter__(self) -> Iterator[Any]:
        """Unrolled, as it must be beside a Python iterable."""
        return (self.item(index) for index in range(self.count))


def rows_of(value: Any) -> Rows | None:
    """The rows of a tensor, if a loop over it is to be staged."""
    if isinstance(value, Rows):
        return value
    if holds_run(value):
        run = GrownList(plain(value)).run()
        return Rows(run.count(), run.read)
    if not is_tensor_like(value) or current_graph() is None:
        return None
    tensor = convert_to_tensor(value)
    if tensor.ndim == 0:
        raise TypeError(located("Cannot iterate over a scalar tensor.", user_location()))
    if is_eager(tensor) or tensor.op.definition is not Range or not tensor.dtype.is_integer:
        return Rows(length(tensor), tensor.__getitem__)
    # The range is left to give only its length, so that it need never be stored.
    start, _, step = tensor.op.inputs

    def item(index: Any) -> Tensor:
        index = convert_to_tensor(index)
        if tensor.dtype is not dtypes.int32:
            index = Cast(index, DstT=tensor.dtype)
        if fact_of(step).integers() != (1,):
            index = index * step
        return index if fact_of(start).integers() == (0,) else index + start

    return Rows(length(tensor), item)


def is_stream(value: Any) -> bool:
    """Whether this is a dataset or an iterator of one, and a loop over it is to be staged."""
    return hasattr(type(value), "_as_dataset") and current_graph() is not None


def stream_of(value: Any) -> tuple[Callable[[], Tensor], Callable[[], Any]] | None:
    """For a dataset or its iterator: functions that ask for another element, and take it."""
    if not is_stream(value):
        return None
    elements = iter(value)
    return elements._has_next, elements.get_next


def shorter(first: Any, second: Any) -> Any:
    both_known = type(first) is int and type(second) is int
    return min(first, second) if both_known else Minimum(first, second)


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if is_stream(iterable):
        return iterable._as_dataset().enumerate(start)
    rows = rows_of(iterable)
    if rows is None:
        return enumerate(iterable, start)
    return Rows(rows.count, lambda index: (index + start, rows.item(index)))


def _rows_of_sequence(value: Any) -> Rows | None:
    if type(value) is range:
        return Rows(len(value), lambda index: index * value.step + value.start)
    if type(plain(value)) in (list, tuple):
        items = list(value)
        return Rows(len(items), functools.partial(item_at, items))
    return None


def _zip(*iterables: Any, strict: bool = False) -> Any:
    if iterables and not strict and all(map(is_stream, iterables)):
        datasets = tuple(iterable._as_dataset() for iterable in iterables)
        return datasets[0].zip(datasets)
    found = [rows for rows in map(rows_of, iterables) if rows]
    if any(type(rows.count) is not int for rows in found):
        # There is no unrolling this, so Python's sequences have to be indexed by a tensor.
        found = [rows for x in iterables if (rows := rows_of(x) or _rows_of_sequence(x))]
    if not found or len(found) < len(iterables):
        return zip(*map(using, iterables), strict=strict)
    message = "zip() was given tensors of different lengths"
    for rows in found[1:] if strict else ():
        if not asserting(truth(rows.count == found[0].count), lambda: message):
            raise ValueError(located(message, user_location()))
    counts = [rows.count for rows in found]
    is_empty = any(type(count) is int and count == 0 for count in counts)
    count = 0 if is_empty else functools.reduce(shorter, counts)
    return Rows(count, lambda index: tuple(rows.item(index) for rows in found))


def _reversed(sequence: Any) -> Any:
    rows = rows_of(sequence)
    if rows is None:
        return reversed(sequence)
    return Rows(rows.count, lambda index: rows.item(rows.count - 1 - index))


_ITERATORS = {id(enumerate): _enumerate, id(zip): _zip, id(reversed): _reversed}


def iterator(function: Any) -> Any:
    """`convert`, for a call in the head of a `for` loop."""
    return _ITERATORS.get(id(function)) or convert(function)
