"""Each thread's state: the graph that it is building and the tapes that are watching."""

from __future__ import annotations

import contextlib
import contextvars
import gc
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    from plait._src.core.graph import Graph
    from plait._src.core.node import Node
    from plait._src.core.registry import Op
    from plait._src.core.tensor import Tensor


class Recorder(Protocol):
    def record(
        self, op: Op, arguments: Sequence[Any], attributes: dict[str, Any], outputs: list[Tensor]
    ) -> None:
        """Hear of an op. `arguments` are the caller's own tensors, from before any capture."""


class ThreadState(threading.local):
    run_directly: Any
    """`run_quietly`, or `None` while there is a graph or a tape: one test for eager shortcuts."""

    def __init__(self) -> None:
        # NumPy keeps its error state in a context variable, so this leaves the user's own alone.
        quiet = contextvars.Context()
        quiet.run(np.seterr, all="ignore")
        self.run_quietly = quiet.run
        self.graph: Graph | None = None
        self.forced_eager = False
        """Run ops at once outside `graph`, even when eager execution is switched off."""
        self.tapes: tuple[Recorder, ...] = ()
        self.called: list[Graph] | None = None
        """While `tf.summary.trace_on` lasts, the graphs of the functions that eager code calls."""
        self.origin: Node | None = None
        """The node being copied or expanded, whose line new nodes take as theirs."""

    def __setattr__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def update(self, fields: dict[str, Any]) -> None:
        own = self.__dict__
        own.update(fields)
        is_plain = own.get("graph") is None and not own.get("tapes")
        is_plain = is_plain and own.get("called") is None
        own["run_directly"] = own["run_quietly"] if is_plain else None


state = ThreadState()


@contextlib.contextmanager
def changed(**fields: Any) -> Iterator[None]:
    """Set fields of this thread's state for the length of a `with` block."""
    before = {name: getattr(state, name) for name in fields}
    state.update(fields)
    try:
        yield
    finally:
        state.update(before)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and little garbage: collecting would take much of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
