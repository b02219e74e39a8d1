"""Collectives on NumPy arrays. Those that go the same way share a message."""

from __future__ import annotations

import collections
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array, dtype_of_array
from plait._src.parallel.agreement import Entry
from plait._src.parallel.world import World

GATHER, BROADCAST = "allgather", "broadcast"
AVERAGE, SUM, MIN, MAX, PRODUCT = "average", "sum", "min", "max", "product"
_REDUCTIONS = {
    AVERAGE: ("SUM", np.add),
    SUM: ("SUM", np.add),
    MIN: ("MIN", np.minimum),
    MAX: ("MAX", np.maximum),
    PRODUCT: ("PROD", np.multiply),
}
OPERATIONS = (GATHER, BROADCAST, *_REDUCTIONS)

SHARED_BYTES = 1 << 22
"""The most that a shared message holds. A larger tensor goes alone, which spares it a copy."""


def exchange(
    world: World,
    arrays: Sequence[Array],
    operations: Sequence[str],
    keys: Sequence[str],
    labels: Sequence[str],
    root_rank: int = 0,
    factors: tuple[float, float] = (1.0, 1.0),
) -> list[Array]:
    """Each array, after its operation. `factors` scale a reduction's terms and its result."""
    rows = zip(arrays, operations, keys, labels, strict=True)
    account = tuple([_entry(*row, root_rank, factors) for row in rows])
    results: dict[int, Array] = {}
    # Refusals wait until the ranks have met, so that a rank never raises alone.
    with world.collective(account):
        refusals = map(_refusal, arrays, operations, labels)
        refusal = next(filter(None, refusals), None) or root_refusal(world, root_rank, labels[0])
        for operation, places in () if refusal else _batches(arrays, operations):
            batch = [arrays[place] for place in places]
            if operation == GATHER:
                received = _gather(world, batch)
            elif operation == BROADCAST:
                received = _broadcast(world, batch, root_rank)
            else:
                received = _reduce(world, batch, operation, *factors)
            results.update(zip(places, received, strict=True))
    if refusal:
        raise errors.invalid_argument(refusal)
    return [results[place] for place in range(len(arrays))]


def _entry(
    array: Array, operation: str, key: str, label: str, root: int, factors: tuple[float, float]
) -> Entry:
    shape: tuple[int | None, ...] = array.shape
    if operation == GATHER:
        shape = (None, *shape[1:])
    elif operation == BROADCAST:
        operation = f"broadcast from rank {root}"
    else:
        scaling = "" if factors == (1, 1) else f", scaled by {factors[0]} and {factors[1]}"
        operation = f"allreduce ({operation}{scaling})"
    return Entry(operation, key, dtype_of_array(array).name, shape, label)


def _refusal(array: Array, operation: str, label: str) -> str | None:
    kinds = "Obc" if operation in (MIN, MAX) else "Ob" if operation in _REDUCTIONS else "O"
    if array.dtype.kind not in kinds:
        return None
    return f"There is no {operation} of {label}, which has the dtype {dtype_of_array(array).name}."


def root_refusal(world: World, root_rank: int, label: str) -> str | None:
    if 0 <= root_rank < world.size:
        return None
    return f"The root of {label} must be a rank from 0 to {world.size - 1}, not {root_rank}."


def _batches(arrays: Sequence[Array], operations: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """The places of the arrays in each message, from nothing but what the ranks have agreed on."""
    kinds: dict[tuple[str, Any], list[int]] = collections.defaultdict(list)
    for place, (array, operation) in enumerate(zip(arrays, operations, strict=True)):
        kinds[operation, None if operation == GATHER else array.dtype].append(place)
    for (operation, _), places in kinds.items():
        batch: list[int] = []
        filled = 0
        for place in places:
            length = 0 if operation == GATHER else arrays[place].nbytes
            if length > SHARED_BYTES:
                yield operation, [place]
                continue
            if filled + length > SHARED_BYTES:
                yield operation, batch
                batch, filled = [], 0
            batch.append(place)
            filled += length
        if batch:
            yield operation, batch


def _joined(arrays: Sequence[Array]) -> Array:
    return arrays[0].ravel() if len(arrays) == 1 else np.concatenate(arrays, axis=None)


def _parted(message: Array, models: Sequence[Array]) -> list[Array]:
    parts, start = [], 0
    for model in models:
        parts.append(message[start : start + model.size].reshape(model.shape))
        start += model.size
    return parts


def _broadcast(world: World, arrays: Sequence[Array], root_rank: int) -> list[Array]:
    if world.rank == root_rank:
        message = _joined(arrays)
    else:
        message = np.empty(sum(array.size for array in arrays), arrays[0].dtype)
    world.wait(world.communicator.Ibcast(message.view(np.uint8), root_rank), message.nbytes)
    # These become variables, which should each own their memory.
    return [part.copy() for part in _parted(message, arrays)]


def _gather(world: World, arrays: Sequence[Array]) -> list[Array]:
    arrays = [np.atleast_1d(array) for array in arrays]
    own = np.array([len(array) for array in arrays], np.int64)
    heights = np.empty((world.size, len(arrays)), np.int64)
    world.wait(world.communicator.Iallgather(own, heights))
    lengths = heights * [array.itemsize * math.prod(array.shape[1:]) for array in arrays]
    sent = _joined([array.ravel().view(np.uint8) for array in arrays])
    message = np.empty(lengths.sum(), np.uint8)
    request = world.communicator.Iallgatherv(sent, [message, lengths.sum(1).tolist()])
    world.wait(request, message.nbytes)
    pieces = np.split(message, lengths.cumsum()[:-1])
    return [
        np.concatenate(pieces[place :: len(arrays)])
        .view(array.dtype)
        .reshape(height, *array.shape[1:])
        for place, (array, height) in enumerate(zip(arrays, heights.sum(0), strict=True))
    ]


@functools.cache
def _half_reduction(mpi: Any, function: np.ufunc, dtype: np.dtype) -> Any:
    """MPI has no floats of 16 bits."""

    def combine(terms: Any, totals: Any, _: Any) -> None:
        result = np.frombuffer(totals, dtype)
        function(np.frombuffer(terms, dtype), result, out=result)

    return mpi.Op.Create(combine, commute=True)


def _scaled(array: Array, factor: float) -> Array:
    return array if factor == 1 else (array * factor).astype(array.dtype, copy=False)


def _reduce(
    world: World, arrays: Sequence[Array], operation: str, before: float, after: float
) -> list[Array]:
    sent = _scaled(_joined(arrays), before)
    total, (name, function) = np.empty_like(sent), _REDUCTIONS[operation]
    is_whole = sent.dtype.kind in "iu"
    if sent.itemsize == 2 and not is_whole:
        reduction = _half_reduction(world.mpi, function, sent.dtype)
        request = world.communicator.Iallreduce(sent.view("u2"), total.view("u2"), reduction)
    else:
        request = world.communicator.Iallreduce(sent, total, getattr(world.mpi, name))
    world.wait(request, sent.nbytes)
    if operation == AVERAGE and is_whole:
        total = (total - np.fmod(total, world.size)) // world.size
    elif operation == AVERAGE:
        total /= total.dtype.type(world.size)
    return _parted(_scaled(total, after), arrays)
