"""`tf.debugging.enable_check_numerics`: stopping at the first op whose result is not finite."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plait._src.core import context, seams, switches
from plait._src.core.locations import located, user_location

if TYPE_CHECKING:
    from plait._src.core.graph import Graph
    from plait._src.core.registry import Op
    from plait._src.core.tensor import Tensor

# These only move or choose values, so an infinite mask or bound may pass through them.
_EXEMPT = frozenset(
    """CheckNumerics Const ConcatV2 ExpandDims Fill Identity Max Maximum Min Minimum Pack
    Placeholder Reshape Select SelectV2 Slice Squeeze StridedSlice Unpack""".split()  # noqa: SIM905
)


def enable_check_numerics(stack_height_limit: int = 30, path_length_limit: int = 50) -> None:
    """Make an op that gives a NaN or an infinity an `InvalidArgumentError` that names its line.

    This covers eager ops, and the functions that are traced from now on.
    """
    switches.check_numerics = True


def disable_check_numerics() -> None:
    """Undo `enable_check_numerics`. What was traced in between keeps its checks."""
    switches.check_numerics = False


def check_outputs(op: Op, outputs: list[Tensor], graph: Graph | None) -> None:
    if op.name in _EXEMPT or op.internal:
        return
    if graph is not None and (graph.rewrite is not None or not graph.building_function):
        return
    for output in outputs:
        if output.dtype.is_floating:
            message = located(f"The result of {op.name} is not finite.", user_location())
            with context.changed(tapes=()):
                seams.apply_named("CheckNumerics")(output, message=message)
