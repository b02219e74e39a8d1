"""Each thread's state: the graph that it is building and the tapes that are watching."""

from __future__ import annotations

import contextlib
import contextvars
import gc
import os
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
        self.innermost: object = None
        """Stands for the `changed` block that began last."""

    def __setattr__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def update(self, fields: dict[str, Any]) -> None:
        own = self.__dict__
        own.update(fields)
        is_plain = own.get("graph") is None and not own.get("tapes")
        is_plain = is_plain and own.get("called") is None
        own["run_directly"] = own["run_quietly"] if is_plain else None


state = ThreadState()


class changed:
    """Sets fields of this thread's state for the length of a `with` block."""

    __slots__ = ("_before", "_fields")

    def __init__(self, **fields: Any) -> None:
        self._fields = fields

    def __enter__(self) -> None:
        fields, own = self._fields, state.__dict__
        fields["innermost"] = object()
        self._before = {name: own[name] for name in fields}
        try:
            state.update(fields)
        except BaseException:
            state.update(self._before)
            raise

    def __exit__(self, kind: object, *_: object) -> None:
        # Ctrl-C can strand a generator in this block, to be closed at any time and on any thread.
        if kind is not GeneratorExit or state.innermost is self._fields["innermost"]:
            state.update(self._before)


def safeguard() -> changed:
    """Goes around other `changed` blocks, as Ctrl-C may land in the very code that ends them."""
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
