"""Collectives of Python objects. They happen at once, even while a graph is built."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import operator
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.parallel import exchanges
from plait._src.parallel.exchanges import GATHER
from plait._src.parallel.process_sets import global_process_set, number_of
from plait._src.parallel.world import Team, started


def _pickled(value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, AttributeError):
        # Horovod depends on cloudpickle, so its programs may send lambdas and local classes.
        if importlib.util.find_spec("cloudpickle") is None:
            raise
        return importlib.import_module("cloudpickle").dumps(value)


def _gather_pickles(team: Team, value: Any, label: str) -> list[bytes]:
    failure = None
    try:
        data = _pickled(value)
    except Exception as error:
        # The others are waiting, and must hear of it.
        failure, data = error, b""
    sent: list[Any] = [np.frombuffer(data, np.uint8), np.array([len(data)], np.int64)]
    joined, lengths = exchanges.exchange(team, sent, [GATHER] * 2, [label] * 2, [label] * 2)
    if not lengths.all():
        message = f"Rank {team.members[lengths.argmin()]} could not pickle {label}."
        raise pickle.PicklingError(message) from failure
    return [part.tobytes() for part in np.split(joined, lengths.cumsum()[:-1])]


def broadcast_object(
    obj: Any,
    root_rank: int = 0,
    session: Any = None,
    name: str | None = None,
    process_set: Any = global_process_set,
) -> Any:
    """The root's `obj`. The other ranks get a copy, by pickle."""
    team, root_rank = started().own_team(number_of(process_set)), operator.index(root_rank)
    label = f"{repr(name) if name else 'the object'} from rank {root_rank}"
    is_root = started().rank == root_rank
    pickles = _gather_pickles(team, obj if is_root else None, label)
    if fault := exchanges.root_fault(team, root_rank):
        raise errors.invalid_argument(fault.format(label))
    return obj if is_root else pickle.loads(pickles[team.members.index(root_rank)])


def broadcast_object_fn(
    root_rank: int = 0,
    session: Any = None,
    name: str | None = None,
    process_set: Any = global_process_set,
) -> Callable[[Any], Any]:
    """`broadcast_object` as a function of the object alone."""
    return functools.partial(
        broadcast_object, root_rank=root_rank, name=name, process_set=process_set
    )


def allgather_object(
    obj: Any, session: Any = None, name: str | None = None, process_set: Any = global_process_set
) -> list[Any]:
    """Each rank's `obj`, by pickle."""
    team = started().own_team(number_of(process_set))
    return list(map(pickle.loads, _gather_pickles(team, obj, repr(name) if name else "objects")))
