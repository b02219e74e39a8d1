"""Giving every rank the variables of one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from plait._src.api import arrays
from plait._src.api.v1.monitored.hooks import SessionRunHook
from plait._src.api.v1.slots import has_open_shape
from plait._src.api.v1.variables import global_variables
from plait._src.core.conversion import unwrapped
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.gradients import is_variable
from plait._src.ops.shaping import Shape
from plait._src.parallel.collectives import Name, apply_collective, name_of
from plait._src.parallel.exchanges import BROADCAST, GATHER
from plait._src.parallel.places import rank
from plait._src.parallel.process_sets import global_process_set


def _values_at(root_rank: int, variables: list[Any], key: str, process_set: Any) -> list[Tensor]:
    """The root's values. One of open shape may have grown there, as after a restore."""
    sent: list[tuple[Any, str, Name]] = []
    for variable in variables:
        name = Name(key, name_of(variable).label)
        if has_open_shape(variable):
            # Only the root gives anything to the gathers. The broadcast checks who that is.
            end = None if rank() == root_rank else 0
            parts = arrays.reshape(variable, [-1]), Shape(variable)
            sent += [(0, BROADCAST, name), *((part[:end], GATHER, name) for part in parts)]
        else:
            sent.append((variable, BROADCAST, name))
    received = iter(apply_collective(sent, process_set, root_rank=root_rank))
    values = []
    for variable in variables:
        value = next(received)
        if has_open_shape(variable):
            value = arrays.reshape(next(received), next(received))
        values.append(value)
    return values


def _assign_from(
    root_rank: int, variables: Iterable[Any], key: str, process_set: Any, read_value: bool
) -> list[Any]:
    variables = list(map(unwrapped, variables))
    for variable in variables:
        if not is_variable(variable):
            raise TypeError(f"Only variables can be broadcast in place, not {variable!r}.")
    with scopes.inside(scopes.graph_of(variable.handle for variable in variables)):
        pairs = zip(variables, _values_at(root_rank, variables, key, process_set), strict=True)
        updates = [variable.assign(value, read_value=read_value) for variable, value in pairs]
        return list(map(arrays.identity, updates)) if read_value else [_grouped(updates)]


def _grouped(updates: list[Any]) -> Any:
    return None if executing_eagerly() else scopes.group(*updates)


def broadcast_(
    variables: Iterable[Any],
    root_rank: int,
    name: str | None = None,
    process_set: Any = global_process_set,
) -> list[Tensor]:
    """Give `variables` the values that the root has, and return those."""
    return _assign_from(root_rank, variables, name or "", process_set, read_value=True)


def broadcast_variables(
    variables: Iterable[Any],
    root_rank: int,
    process_set: Any = global_process_set,
    inplace: bool = False,
) -> Any:
    """Give `variables` the values that the root has. In a graph, it returns the op that does so."""
    return _assign_from(root_rank, variables, "", process_set, read_value=False)[0]


def broadcast_global_variables(root_rank: int) -> Any:
    """The op that gives the default graph's global variables the values that the root has."""
    if scopes.outermost_graph() is None:
        raise RuntimeError("Eager code has no global variables. Use hvd.broadcast_variables.")
    return broadcast_variables(global_variables(), root_rank)


class BroadcastGlobalVariablesHook(SessionRunHook):
    """Broadcasts the global variables once a session has initialized or restored them."""

    def __init__(self, root_rank: int, device: str = "") -> None:
        self.root_rank, self.device = root_rank, device
        self.bcast_op: Any = None

    def begin(self) -> None:
        if self.bcast_op is None or self.bcast_op.graph is not get_default_graph():
            self.bcast_op = broadcast_global_variables(self.root_rank)

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self.bcast_op)
