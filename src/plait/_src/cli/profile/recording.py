"""Timing a program. Plans time their own steps, and the rest is wrapped from here.

The wrappers exist only in a process that is profiled, so no other pays for them.
"""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.autodiff import sweep
from plait._src.cli.profile.limits import Limits
from plait._src.cli.profile.work import bytes_of, operations_of
from plait._src.core import application, registry, seams
from plait._src.core.context import ThreadState, state
from plait._src.core.graph import Graph
from plait._src.core.locations import Location, user_location
from plait._src.core.node import Node, flatten
from plait._src.core.registry import Op
from plait._src.frontend.function import Function
from plait._src.frontend.variables import Variable
from plait._src.interpreter import evaluation
from plait._src.runtime import eager, exchange, tallies
from plait._src.runtime.executable import Executable

COMPILED, FALLBACK = "Compiled kernels", "Graph ops on NumPy"
EAGER_COMPILED, EAGER = "Eager ops, compiled", "Eager ops on NumPy"
TRACING, COMPILING = "Tracing", "Planning and compiling"


class Kernel(NamedTuple):
    kind: str
    description: str
    lines: tuple[tuple[Location | None, int], ...]
    """The lines that share its time, each with its weight."""
    is_double: bool


class Totals(NamedTuple):
    calls: int = 0
    nanoseconds: int = 0
    operations: int = 0
    bytes: int = 0

    def plus(self, other: Sequence[int]) -> Totals:
        return Totals(*[a + b for a, b in zip(self, other, strict=True)])


def least_time(kernels: dict[Kernel, Totals], limits: Limits) -> float:
    """The nanoseconds that their arithmetic or their memory traffic needs, whichever is more."""
    arithmetic = sum(limits.arithmetic_time(t.operations, k.is_double) for k, t in kernels.items())
    return max(arithmetic, sum(limits.memory_time(t.bytes, t.calls) for t in kernels.values()))


class _Thread(threading.local):
    counted = 0
    """The nanoseconds that have been charged to something, in this thread's Python."""
    forward: Location | None = None
    """The line of the op whose gradient is being taken."""
    origin: Node | None = None
    """What was being copied when that gradient began."""


def _wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """From now on, `wrapper` is called in place of a function, with that function first."""
    original = getattr(owner, name)
    setattr(owner, name, functools.wraps(original)(lambda *a, **k: wrapper(original, *a, **k)))


def _close_short_paths() -> None:
    """Send every eager op through `apply`, which gives the same results."""

    def update(original: Callable[..., None], self: ThreadState, fields: dict[str, Any]) -> None:
        original(self, fields)
        vars(self)["run_directly"] = None

    def combine(_: object, self: Variable, op: Op, delta: Any, name: str | None) -> Node | None:
        return self._apply(op, self._operand(delta), name)

    _wrap(registry, "short_path", lambda _, op: op.call_in_full)
    _wrap(Variable, "_combine", combine)
    _wrap(ThreadState, "update", update)
    state.update({})


class Recording:
    """Times all that follows, for the life of the process. It must precede the first op."""

    def __init__(self) -> None:
        self._thread, self._lock = _Thread(), threading.RLock()
        self._kernels: dict[Kernel, Totals] = {}
        self._taped: dict[tuple[int, Op], Location | None] = {}
        """The line of an eager op, by the id of its result. The tape keeps that alive."""
        self._tallies: list[tallies.Tally] = []
        self.preparation = {TRACING: 0, COMPILING: 0}
        tallies.tallies = self._tallies
        _close_short_paths()
        _wrap(application, "run_kernel", functools.partial(self._run, EAGER))
        _wrap(seams, "run_large", self._run_large)
        _wrap(evaluation, "run_kernel", functools.partial(self._run, FALLBACK))
        _wrap(exchange, "run_kernel", functools.partial(self._run, FALLBACK))
        _wrap(Function, "_trace", functools.partial(self._prepare, TRACING))
        _wrap(Executable, "_make_plan", functools.partial(self._prepare, COMPILING))
        _wrap(eager, "_plan", functools.partial(self._prepare, COMPILING))
        _wrap(sweep, "_differentiate", self._differentiate)
        _wrap(Graph, "add_node", self._add_node)
        self.start = time.perf_counter_ns()

    def kernels(self) -> dict[Kernel, Totals]:
        """All that has run. Steps that are alike and have the same lines count as one."""
        with self._lock:
            found = dict(self._kernels)
        for tally in list(self._tallies):
            if tally.totals[0]:
                lines = tuple(tally.lines.items())
                kernel = Kernel(COMPILED, tally.description, lines, tally.is_double)
                found[kernel] = found.get(kernel, Totals()).plus(tally.totals.tolist())
        return found

    def clear(self) -> None:
        """Forget the kernels that have run so far."""
        self._kernels.clear()
        for tally in self._tallies:
            tally.totals[:] = 0

    def _clock(self, may_run_plans: bool) -> int:
        """A clock that stands still for whatever is timed on its own."""
        in_plans = int(tallies.overall) if may_run_plans else 0
        return time.perf_counter_ns() - self._thread.counted - in_plans

    def _since(self, start: int, may_run_plans: bool) -> int:
        # The plans of other threads are taken off too, which may leave less than nothing.
        elapsed = max(self._clock(may_run_plans) - start, 0)
        self._thread.counted += elapsed
        return elapsed

    def _prepare(self, stage: str, original: Callable[..., Any], *arguments: Any) -> Any:
        start = self._clock(stage == TRACING)
        try:
            return original(*arguments)
        finally:
            elapsed = self._since(start, stage == TRACING)
            with self._lock:
                self.preparation[stage] += elapsed

    def _run(
        self,
        kind: str,
        original: Callable[..., Any],
        op: Op,
        arrays: list[Any],
        attributes: dict[str, Any],
        *node: Node,
    ) -> Any:
        start = self._clock(op.runs_python)
        outputs = original(op, arrays, attributes, *node)
        elapsed = self._since(start, op.runs_python)
        if outputs is None or op.name == "Const":
            return outputs
        line = tallies.line_of(*node) if node else self._thread.forward or user_location()
        if outputs and state.tapes:
            self._taped[id(outputs[0]), op] = line
        is_double = bool(outputs) and outputs[0].dtype == np.float64
        kernel, inputs = Kernel(kind, op.name, ((line, 1),), is_double), flatten(arrays)
        work = operations_of(op, inputs + outputs, attributes), bytes_of(op, inputs, outputs)
        with self._lock:
            self._kernels[kernel] = self._kernels.get(kernel, Totals()).plus((1, elapsed, *work))
        return outputs

    def _run_large(self, *arguments: Any) -> Any:
        # One plan serves many lines, so its steps cannot say whose time they take.
        token = tallies.exempt.set(True)
        try:
            return self._run(EAGER_COMPILED, *arguments)
        finally:
            tallies.exempt.reset(token)

    def _differentiate(self, original: Callable[..., Any], step: sweep.Step, *rest: Any) -> Any:
        thread, output = self._thread, step.outputs[0]
        outer, thread.origin = (thread.forward, thread.origin), state.origin
        if output._value is None:
            thread.forward = tallies.line_of(output._node)
        else:
            thread.forward = self._taped.get((id(output._value), step.op), thread.forward)
        try:
            return original(step, *rest)
        finally:
            thread.forward, thread.origin = outer

    def _add_node(self, original: Callable[..., Node], *arguments: Any, **keywords: Any) -> Node:
        node = original(*arguments, **keywords)
        thread, origin = self._thread, state.origin
        # The gradient of a loop or a call copies nodes, which keep their own lines.
        if origin is None or (thread.forward and origin is thread.origin):
            node.forward_location = thread.forward
        else:
            node.forward_location = origin.forward_location
        return node
