"""Checks that Python functions make for themselves, and that wait until the graph runs."""

from __future__ import annotations

from plait._src.control.bodies import Body, after, inside
from plait._src.control.conditionals import make_if
from plait._src.core import errors
from plait._src.core.facts import Fact
from plait._src.core.graph import current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, is_eager
from plait._src.ops.plumbing import Identity
from plait._src.ops.text import Assert


def checked(holds: Tensor, message: str) -> list[Tensor]:
    """Fail unless the scalar `holds` is true. Returns what later nodes must come `after`.

    The failure is in a branch, so a plan drops it on proof and otherwise stays in compiled code.
    """
    if is_eager(holds):
        if not holds._value:
            raise errors.invalid_argument(located(message, user_location()))
        return []
    passing, failing = Body("then", holds.graph), Body("else", holds.graph)
    with inside(passing):
        passing.finish([Identity(True)], keep_effects=False)
    with inside(failing), after([Assert(False, [message])]):
        failing.finish([Identity(False)], keep_effects=False)
    with holds.graph.as_default():
        return make_if(holds, passing, failing, "check")


def errors_wait() -> bool:
    """Whether ops are being added to a branch or a loop body, which may never run."""
    graph = current_graph()
    return graph is not None and graph.late_errors


def unranked(tensor: Tensor) -> Tensor:
    """`tensor` with its shape forgotten, so that only the ops it goes into can refuse it."""
    result = Identity(tensor)
    result._fact = Fact(result.dtype, None)
    return result
