"""Each thread's state: the graph that it is building and the tapes that are watching."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import gc
import os
import threading
import weakref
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
        self.innermost: weakref.ref[changed] | None = None
        """The `changed` block that began last."""

    def __setattr__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def update(self, fields: dict[str, Any]) -> None:
        own = self.__dict__
        new = own | fields
        is_plain = new.get("graph") is None and not new.get("tapes") and new.get("called") is None
        # In one call, so that Ctrl-C cannot part the fields from what follows from them.
        own.update(fields, run_directly=new["run_quietly"] if is_plain else None)


state = ThreadState()


def _end_stranded(before: dict[str, Any], block: object) -> None:
    if state.innermost is block:
        state.update(before)


class changed:
    """Sets fields of this thread's state for the length of a `with` block.

    Ctrl-C can strand a block, by landing in the code that ends it or a generator around it. It is
    then freed at any time and on any thread, and ends only if no block around it has.
    """

    __slots__ = ("__weakref__", "_before", "_fields")

    def __init__(self, **fields: Any) -> None:
        self._fields = fields

    def __enter__(self) -> None:
        own = state.__dict__
        self._before = before = {name: own[name] for name in (*self._fields, "innermost")}
        own["innermost"] = weakref.ref(self, functools.partial(_end_stranded, before))
        state.update(self._fields)

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is not GeneratorExit or (state.innermost and state.innermost() is self):
            state.update(self._before)


def safeguard() -> changed:
    """Goes around other `changed` blocks, to end at once any that Ctrl-C has stranded."""
    return changed(
        graph=state.graph, forced_eager=state.forced_eager, tapes=state.tapes, origin=state.origin
    )


_pausing: set[int] = set()
"""The threads that have switched the collector off."""


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and little garbage: collecting would take much of it."""
    if not gc.isenabled():
        yield
        return
    thread = threading.get_ident()
    try:
        _pausing.add(thread)
        gc.disable()
        yield
    finally:
        gc.enable()
        _pausing.discard(thread)


def _resume_collector() -> None:
    if _pausing:
        _pausing.clear()
        gc.enable()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resume_collector)
