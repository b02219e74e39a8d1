"""Counting the time and the work of each step of a plan, for a profile."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from plait._src.compiler.steps import Command, Control, Nest, Product, Step
from plait._src.compiler.views import View
from plait._src.core.facts import Array
from plait._src.core.locations import Location
from plait._src.runtime.native import clocks
from plait._src.runtime.program import Program
from plait._src.shapes.sizes import Size, minimum, product


class Tally(NamedTuple):
    description: str
    location: Location | None
    on_numpy: bool
    totals: Array
    """Calls, nanoseconds, arithmetic operations and bytes."""


tallies: list[Tally] | None = None
"""While this is a list, new plans time their steps and add to it."""


@contextmanager
def timing(program: Program, step: Step) -> Iterator[None]:
    """Time the instructions that are written meanwhile, if plans are being profiled."""
    if tallies is None or isinstance(step, Control):
        yield
        return
    on_numpy = isinstance(step, Command) and step.action == "callback"
    tally = Tally(_describe(step), step.node.location, on_numpy, np.zeros(4, np.int64))
    tallies.append(tally)
    start = program.register()
    program.emit(clocks.start_clock, start)
    yield
    work = map(program.size, (_operations(step), _bytes(step)))
    program.emit(clocks.stop_clock, start, *work, tally.totals.ctypes.data)


def _describe(step: Step) -> str:
    if isinstance(step, Nest):
        origins = [(s.node.origin or s.node).type for s in step.statements]
        return f"{' '.join(dict.fromkeys(origins))} {list(step.shape)}"
    name = (step.node.origin or step.node).type
    if not isinstance(step, Product):
        return name
    rows, depth, columns = _product_sizes(step)
    after = f" + {_describe(step.epilogue).split(' [')[0]}" if step.epilogue else ""
    return f"{name} {rows} x {depth} x {columns}{after}"


def _product_sizes(step: Product) -> tuple[Size, Size, Size]:
    *rows, columns = step.outputs[0].shape
    return product(rows), product(step.inputs[1].shape[step.batch_rank : -1]), columns


def _operations(step: Step) -> Size:
    if isinstance(step, Product):
        return 2 * product(_product_sizes(step))
    if not isinstance(step, Nest):
        return 0
    computing = [s for s in step.statements if s.operation != "Copy" and not s.per_row]
    return len(computing) * product(step.shape)


def _bytes(step: Step) -> Size:
    """What must cross between the processor and memory at least once."""
    views = [*step.inputs, *step.outputs]
    if isinstance(step, Product) and step.epilogue is not None:
        views += [*step.epilogue.inputs, *step.epilogue.outputs]
    elif isinstance(step, Command) and step.action not in ("Take", "Scatter", "callback"):
        return 0
    by_buffer = {view.buffer: view for view in views if view.buffer.kind == "dense"}
    return sum(_touched(view) * view.buffer.dtype.size for view in by_buffer.values())


def _touched(view: View) -> Size:
    moving = [size for size, stride in zip(view.shape, view.strides, strict=True) if stride != 0]
    return minimum(product(moving), view.buffer.count)
