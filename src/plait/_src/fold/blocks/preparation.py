"""What happens to a tree of blocks at compile time."""

from __future__ import annotations

from collections.abc import Sequence

from plait._src.fold.blocks.base import Block, reachable
from plait._src.fold.blocks.metrics import Metric
from plait._src.fold.blocks.tensors import Function
from plait._src.fold.blocks.type_rules import OBJECT, VOID
from plait._src.fold.result_types import TensorType


def prepare(root: Block) -> None:
    """Settles every type under `root`, and checks what could not be checked any earlier."""
    blocks = reachable(root)
    for block in reversed(blocks):
        block._close()
    if root.input_type != VOID:
        root.set_input_type(OBJECT)
    _trace_functions([block for block in blocks if isinstance(block, Function)])
    # The first block that lacks a type and has no children is nearest to the cause.
    for block in sorted(blocks, key=lambda block: bool(block._children)):
        block._check_input_type()
        block._check_output_type()
    for block in blocks:
        block._check()
    metric_types(blocks)


def _trace_functions(waiting: list[Function]) -> None:
    """The output type of one may be the input type of another, in any order."""
    while True:
        later = []
        for function in waiting:
            if function.input_type is None:
                later.append(function)
            elif function._needs_trace:
                function._trace()
        if len(later) == len(waiting):
            return
        waiting = later


def metric_types(blocks: Sequence[Block]) -> dict[str, TensorType]:
    """The type of each metric's rows, sorted by name."""
    types: dict[str, TensorType] = {}
    for block in blocks:
        if isinstance(block, Metric):
            first = types.setdefault(block.metric_name, block._row_type)
            if first != block._row_type:
                raise TypeError(
                    f"Metric {block.metric_name!r} has incompatible types {first} and "
                    f"{block._row_type}."
                )
    return {name: types[name] for name in sorted(types)}
