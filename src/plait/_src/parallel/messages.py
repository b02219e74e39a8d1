"""The messages of MPI, each of which carries some NumPy arrays among the ranks of a team."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.core.facts import Array
from plait._src.parallel.world import Team

AVERAGE, SUM, MIN, MAX, PRODUCT = "average", "sum", "min", "max", "product"
REDUCTIONS = {
    AVERAGE: ("SUM", np.add),
    SUM: ("SUM", np.add),
    MIN: ("MIN", np.minimum),
    MAX: ("MAX", np.maximum),
    PRODUCT: ("PROD", np.multiply),
}


def _joined(arrays: Sequence[Array]) -> Array:
    return arrays[0].ravel() if len(arrays) == 1 else np.concatenate(arrays, axis=None)


def _parted(message: Array, models: Sequence[Array]) -> list[Array]:
    parts, start = [], 0
    for model in models:
        parts.append(message[start : start + model.size].reshape(model.shape))
        start += model.size
    return parts


def broadcast(team: Team, arrays: Sequence[Array], root_rank: int) -> list[Array]:
    if team.rank == root_rank:
        message = _joined(arrays)
    else:
        message = np.empty(sum(array.size for array in arrays), arrays[0].dtype)
    team.world.wait(team.communicator.Ibcast(message.view(np.uint8), root_rank), message.nbytes)
    # These become variables, which should each own their memory.
    return [part.copy() for part in _parted(message, arrays)]


def gather(team: Team, arrays: Sequence[Array]) -> list[Array]:
    arrays = [np.atleast_1d(array) for array in arrays]
    own = np.array([len(array) for array in arrays], np.int64)
    heights = np.empty((team.size, len(arrays)), np.int64)
    team.world.wait(team.communicator.Iallgather(own, heights))
    lengths = heights * [array.itemsize * math.prod(array.shape[1:]) for array in arrays]
    sent = _joined([array.ravel().view(np.uint8) for array in arrays])
    message = np.empty(lengths.sum(), np.uint8)
    request = team.communicator.Iallgatherv(sent, [message, lengths.sum(1).tolist()])
    team.world.wait(request, message.nbytes)
    pieces = np.split(message, lengths.cumsum()[:-1])
    return [
        np.concatenate(pieces[place :: len(arrays)])
        .view(array.dtype)
        .reshape(height, *array.shape[1:])
        for place, (array, height) in enumerate(zip(arrays, heights.sum(0), strict=True))
    ]


def all_to_all(team: Team, array: Array, splits: Array) -> list[Array]:
    """The rows that the ranks have for this one, and how many came from each."""
    given = splits.astype(np.int64) if splits.size else np.full(team.size, len(array) // team.size)
    taken = np.empty_like(given)
    team.world.wait(team.communicator.Ialltoall(given, taken))
    width = array.itemsize * math.prod(array.shape[1:])
    rows = np.empty((taken.sum(), *array.shape[1:]), array.dtype)
    request = team.communicator.Ialltoallv(
        [array.ravel().view(np.uint8), (given * width).tolist()],
        [rows.ravel().view(np.uint8), (taken * width).tolist()],
    )
    team.world.wait(request, array.nbytes + rows.nbytes)
    return [rows, taken.astype(np.int32)]


@functools.cache
def _half_reduction(mpi: Any, function: np.ufunc, dtype: np.dtype) -> Any:
    """MPI has no floats of 16 bits."""

    def combine(terms: Any, totals: Any, _: Any) -> None:
        result = np.frombuffer(totals, dtype)
        function(np.frombuffer(terms, dtype), result, out=result)

    return mpi.Op.Create(combine, commute=True)


def _scaled(array: Array, factor: float) -> Array:
    return array if factor == 1 else (array * factor).astype(array.dtype, copy=False)


def _combine(
    team: Team, start: Callable[..., Any], sent: Array, total: Array, operation: str
) -> Array:
    """Fill `total` by the reduction of MPI that `start` begins."""
    name, function = REDUCTIONS[operation]
    is_whole = sent.dtype.kind in "iu"
    if sent.itemsize == 2 and not is_whole:
        reduction = _half_reduction(team.world.mpi, function, sent.dtype)
        request = start(sent.view("u2"), total.view("u2"), op=reduction)
    else:
        request = start(sent, total, op=getattr(team.world.mpi, name))
    team.world.wait(request, sent.nbytes)
    if operation == AVERAGE and is_whole:
        return (total - np.fmod(total, team.size)) // team.size
    if operation == AVERAGE:
        total /= total.dtype.type(team.size)
    return total


def reduce(
    team: Team, arrays: Sequence[Array], operation: str, before: float, after: float
) -> list[Array]:
    sent = _scaled(_joined(arrays), before)
    total = _combine(team, team.communicator.Iallreduce, sent, np.empty_like(sent), operation)
    return _parted(_scaled(total, after), arrays)


def reduce_and_scatter(
    team: Team, arrays: Sequence[Array], operation: str, before: float, after: float
) -> list[Array]:
    """This rank's rows of each reduction. The first ranks take the rows that are left over."""
    shares = list(zip(*(np.array_split(array, team.size) for array in arrays), strict=True))
    counts = [sum(part.size for part in share) for share in shares]
    sent = _scaled(_joined([part for share in shares for part in share]), before)
    start = functools.partial(team.communicator.Ireduce_scatter, recvcounts=counts)
    total = _combine(team, start, sent, np.empty(counts[team.rank], sent.dtype), operation)
    return _parted(_scaled(total, after), shares[team.rank])
