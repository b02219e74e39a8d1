"""Giving every rank the variables of one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from plait._src.api.v1.monitored.hooks import SessionRunHook
from plait._src.api.v1.variables import global_variables
from plait._src.core.conversion import unwrapped
from plait._src.core.graph import executing_eagerly, get_default_graph
from plait._src.frontend import scopes
from plait._src.frontend.gradients import is_variable
from plait._src.parallel.collectives import apply_collective, name_of
from plait._src.parallel.messages import BROADCAST
from plait._src.parallel.places import global_process_set, require_all_ranks


def broadcast_variables(
    variables: Iterable[Any],
    root_rank: int,
    process_set: Any = global_process_set,
    inplace: bool = False,
) -> Any:
    """Give `variables` the values that the root has. In a graph, it returns the op that does so."""
    require_all_ranks(process_set)
    variables = list(map(unwrapped, variables))
    for variable in variables:
        if not is_variable(variable):
            raise TypeError(f"Only variables can be broadcast in place, not {variable!r}.")
    with scopes.inside(scopes.graph_of(variable.handle for variable in variables)):
        operations, names = [BROADCAST] * len(variables), list(map(name_of, variables))
        values = apply_collective(variables, operations, names, root_rank=root_rank)
        updates = [
            x.assign(value, read_value=False) for x, value in zip(variables, values, strict=True)
        ]
        return None if executing_eagerly() else scopes.group(*updates)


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
