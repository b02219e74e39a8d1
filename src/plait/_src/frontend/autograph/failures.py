"""A `raise` or a false `assert` in staged code, which must fail only if that code runs."""

from __future__ import annotations

from typing import Any

from plait._src.control.bodies import Body
from plait._src.core.graph import current_graph
from plait._src.ops.text import Assert

_RAISED = "raised_by_statement"


def raising(error: Any) -> Any:
    """Note on the current branch or loop body that a statement is about to raise `error`."""
    graph = current_graph()
    if isinstance(graph, Body):
        if isinstance(error, type) and issubclass(error, Exception):
            error = error()
        vars(graph)[_RAISED] = error
    return error


def note_false_assert() -> None:
    """Python makes the exception itself, so only its class is known beforehand."""
    graph = current_graph()
    if isinstance(graph, Body):
        vars(graph)[_RAISED] = AssertionError


def raised_in(graph: Any) -> Any:
    return vars(graph).get(_RAISED)


def fails_when_run(error: Exception) -> bool:
    """Make `error` an op of the current body, if a statement of the user's raised it there."""
    graph = current_graph()
    if raised_in(graph) is not error and raised_in(graph) is not type(error):
        return False
    vars(graph)[_RAISED] = error
    node = Assert(False, [f"{type(error).__name__}: {error}"])
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace and node.location:
        node.location = node.location._make((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
    return True
