"""Counting the time and the work of each step of a plan, for a profile."""

from __future__ import annotations

import collections
import contextvars
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from plait._src.compiler.steps import Command, Control, Nest, Product, Step
from plait._src.compiler.target import host
from plait._src.compiler.views import Buffer, View
from plait._src.compiler.winograd_code import PLANES
from plait._src.core import dtypes
from plait._src.core.facts import Array
from plait._src.core.locations import Location
from plait._src.core.node import Node
from plait._src.runtime.native import clocks
from plait._src.runtime.patch_launches import patching_for
from plait._src.runtime.program import Program
from plait._src.shapes.sizes import Size, minimum, product

_MOVING_COMMANDS = ("Scan", "Scatter", "RandomWords", "Unique", "Where")


class Tally(NamedTuple):
    description: str
    lines: dict[Location | None, int]
    """The user's lines that share the time, each with its weight."""
    is_double: bool
    totals: Array
    """Calls, nanoseconds, arithmetic operations and bytes."""


tallies: list[Tally] | None = None
"""While this is a list, new plans time their steps and add to it."""
overall = np.zeros((), np.int64)
"""The nanoseconds of all tallies together."""
exempt = contextvars.ContextVar("exempt", default=False)
"""Set while making a plan whose callers time it themselves."""


def line_of(node: Node) -> Location | None:
    """The line that a profile charges for a node."""
    while node.origin is not None:
        node = node.origin
    return node.forward_location or node.location


@contextmanager
def timing(program: Program, step: Step) -> Iterator[None]:
    """Time the instructions that are written meanwhile, if plans are being profiled."""
    if tallies is None or exempt.get() or not _is_native(step):
        yield
        return
    nodes = [each.node for each in step.statements] if isinstance(step, Nest) else [step.node]
    is_double = any(view.buffer.dtype is dtypes.float64 for view in step.outputs)
    lines = collections.Counter(map(line_of, nodes))
    tally = Tally(_describe(step), lines, is_double, np.zeros(4, np.int64))
    tallies.append(tally)
    start = program.register()
    program.emit(clocks.start_clock, start)
    yield
    work = map(program.size, (_operations(step), _bytes(step)))
    program.emit(clocks.stop_clock, start, *work, tally.totals.ctypes.data, overall.ctypes.data)


def _is_native(step: Step) -> bool:
    """A branch or a loop has steps of its own, and NumPy kernels are timed in Python."""
    return step.action != "callback" if isinstance(step, Command) else not isinstance(step, Control)


def _show(size: Size) -> str:
    return str(size) if isinstance(size, int) else "?"


def _names(step: Step) -> str:
    nodes = [each.node for each in step.statements] if isinstance(step, Nest) else [step.node]
    return " ".join(dict.fromkeys((node.origin or node).type for node in nodes))


def _describe(step: Step) -> str:
    if isinstance(step, Nest):
        return f"{_names(step)} [{', '.join(map(_show, step.shape))}]"
    if not isinstance(step, Product):
        return _names(step)
    after = f" + {_names(step.epilogue)}" if step.epilogue else ""
    return f"{_names(step)} {' x '.join(map(_show, _product_sizes(step)))}{after}"


def _product_sizes(step: Product) -> tuple[Size, Size, Size]:
    *rows, columns = step.outputs[0].shape
    return product(rows), product(step.inputs[1].shape[step.batch_rank : -1]), columns


def _operations(step: Step) -> Size:
    if isinstance(step, Product):
        direct = 2 * product(_product_sizes(step))
        return direct * PLANES // 36 if patching_for(step, host()) else direct
    if not isinstance(step, Nest):
        return 0
    computing = [s for s in step.statements if s.operation not in ("Copy", "Pick")]
    return sum(not statement.per_row for statement in computing) * product(step.shape)


def _bytes(step: Step) -> Size:
    """What must cross between the processor and memory at least once."""
    if isinstance(step, Command) and step.action not in _MOVING_COMMANDS:
        return 0
    nest = step.epilogue if isinstance(step, Product) else step
    views = [*step.inputs, *step.outputs, *(nest.inputs + nest.outputs if nest else ())]
    counts: dict[Buffer, Size] = {view.buffer: _touched(view) for view in views}
    if isinstance(nest, Nest):
        # A gather's view of its table stands still, so it is measured by what it gives.
        picks = [each for each in nest.statements if each.operation == "Pick"]
        counts.update({each.operands[0].buffer: product(nest.shape) for each in picks})
    elif isinstance(step, Command) and step.action == "Scatter":
        changed = step.inputs[1].shape[0] * step.outputs[0].shape[1]
        counts.update(dict.fromkeys((step.inputs[0].buffer, step.outputs[0].buffer), changed))
    dense = [(buffer, count) for buffer, count in counts.items() if buffer.kind == "dense"]
    return sum(minimum(count, buffer.count) * buffer.dtype.size for buffer, count in dense)


def _touched(view: View) -> Size:
    pairs = zip(view.shape, view.strides, strict=True)
    return product(size for size, stride in pairs if stride != 0)
