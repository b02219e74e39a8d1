"""A collective on NumPy arrays: what a rank says of it, and which arrays share a message."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, dtype_of_array
from plait._src.parallel import messages
from plait._src.parallel.agreement import JOINING, Entry
from plait._src.parallel.messages import AVERAGE, MAX, MIN, REDUCTIONS, SUM
from plait._src.parallel.world import Team, World

GATHER, BROADCAST, ALL_TO_ALL = "allgather", "broadcast", "alltoall"
SPLITS = "splits"
"""The operation of the tensor after one of `ALL_TO_ALL`, which says how many rows go to whom."""
SCATTERED = {"scattered sum": SUM, "scattered average": AVERAGE}
OPERATIONS = (GATHER, BROADCAST, ALL_TO_ALL, SPLITS, *REDUCTIONS, *SCATTERED)

SHARED_BYTES = 1 << 22
"""The most that a shared message holds. A larger tensor goes alone, which spares it a copy."""


def exchange(
    team: Team,
    arrays: Sequence[Array],
    operations: Sequence[str],
    keys: Sequence[str],
    labels: Sequence[str],
    root_rank: int = 0,
    factors: tuple[float, float] = (1.0, 1.0),
) -> list[Array]:
    """Each array, after its operation. `factors` scale a reduction's terms and its result."""
    account = []
    for place, (array, operation) in enumerate(zip(arrays, operations, strict=True)):
        if operation == SPLITS:
            dtype, fault = "int32", _splits_fault(team, arrays[place - 1], array)
        else:
            dtype, fault = dtype_of_array(array).name, _fault(team, array, operation, root_rank)
        title, shape = _title(operation, root_rank, factors), _agreed_shape(array, operation)
        total = operation if operation in (SUM, AVERAGE) else None
        account.append(Entry(title, keys[place], dtype, shape, labels[place], fault, total))
    with team.world.collective(team, tuple(account)):
        return _send(team, arrays, operations, root_rank, factors)


def join(world: World) -> int:
    """Add zeros to the others' sums until all have joined, and give a rank that joined last."""
    has_stood_in = False
    while True:
        with world.collective(world.everyone, JOINING) as accounts:
            if accounts is None:
                stood_in = world.communicator.allgather(has_stood_in)
                return max(rank for rank in range(world.size) if not stood_in[rank])
            has_stood_in = True
            entries: Sequence[Any] = next(account for account in accounts if account != JOINING)
            zeros = [np.zeros(x.shape, dtypes.as_dtype(x.dtype).as_numpy_dtype) for x in entries]
            _send(world.everyone, zeros, [entry.total for entry in entries], 0, (1.0, 1.0))


def _send(
    team: Team,
    arrays: Sequence[Array],
    operations: Sequence[str],
    root_rank: int,
    factors: tuple[float, float],
) -> list[Array]:
    results: dict[int, Array] = {}
    for operation, places in _batches(arrays, operations):
        batch = [arrays[place] for place in places]
        if operation == GATHER:
            received = messages.gather(team, batch)
        elif operation == BROADCAST:
            received = messages.broadcast(team, batch, team.members.index(root_rank))
        elif operation == ALL_TO_ALL:
            received = messages.all_to_all(team, *batch)
        elif operation in SCATTERED:
            received = messages.reduce_and_scatter(team, batch, SCATTERED[operation], *factors)
        else:
            received = messages.reduce(team, batch, operation, *factors)
        results.update(zip(places, received, strict=True))
    return [results[place] for place in range(len(arrays))]


def _title(operation: str, root_rank: int, factors: tuple[float, float]) -> str:
    if operation == BROADCAST:
        return f"broadcast from rank {root_rank}"
    scaling = "" if factors == (1, 1) else f", scaled by {factors[0]} and {factors[1]}"
    if operation in SCATTERED:
        return f"reducescatter ({SCATTERED[operation]}{scaling})"
    return f"allreduce ({operation}{scaling})" if operation in REDUCTIONS else operation


def _agreed_shape(array: Array, operation: str) -> tuple[int | None, ...]:
    if operation == SPLITS:
        return (None,)
    return (None, *array.shape[1:]) if operation in (GATHER, ALL_TO_ALL) else array.shape


def _fault(team: Team, array: Array, operation: str, root_rank: int) -> str | None:
    is_reduced = operation in REDUCTIONS or operation in SCATTERED
    if array.dtype.kind in ("Obc" if operation in (MIN, MAX) else "Ob" if is_reduced else "O"):
        return f"There is no {operation} of {{}}, which has the dtype {dtype_of_array(array).name}."
    if array.ndim == 0 and (operation == ALL_TO_ALL or operation in SCATTERED):
        return "{} is a scalar, and has no rows to divide among the ranks."
    return root_fault(team, root_rank) if operation == BROADCAST else None


def root_fault(team: Team, root_rank: int) -> str | None:
    if root_rank in team.members:
        return None
    ranks = f"of {list(team.members)}" if team.number else f"from 0 to {team.size - 1}"
    return f"The root of {{}} must be a rank {ranks}, not {root_rank}."


def _splits_fault(team: Team, array: Array, splits: Array) -> str | None:
    height = len(array) if array.ndim else 0
    if splits.size == 0:
        uneven = f"The {height} rows of {{}} do not divide among {team.size} ranks. Give `splits`."
        return uneven if height % team.size else None
    if splits.dtype.kind not in "iu" or splits.shape != (team.size,):
        found = f"{dtype_of_array(splits).name}{list(splits.shape)}"
        return f"The splits of {{}} must be {team.size} integers, not {found}."
    counts = splits.tolist()
    if min(counts) < 0 or sum(counts) > height:
        return f"The splits of {{}} must be counts of its {height} rows, not {counts}."
    return None


def _batches(arrays: Sequence[Array], operations: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """The places of the arrays in each message, from nothing but what the ranks have agreed on."""
    kinds: dict[tuple[str, Any], list[int]] = collections.defaultdict(list)
    for place, (array, operation) in enumerate(zip(arrays, operations, strict=True)):
        if operation == SPLITS:
            yield ALL_TO_ALL, [place - 1, place]
        elif operation != ALL_TO_ALL:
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
