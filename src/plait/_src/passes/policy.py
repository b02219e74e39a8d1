"""Whether a plan is worth compiling. The answer depends on the plan alone, so its bits do too."""

from __future__ import annotations

import math
import os

from plait._src.core.graph import bodies_of
from plait._src.core.node import Node
from plait._src.passes.lower import Request
from plait._src.shapes.proofs import is_static

_MOVES_ONLY = frozenset(
    {"Identity", "IdentityN", "StopGradient", "EnsureShape", "PlaceholderWithDefault"}
    | {"Assign", "AssignVariableOp", "IsVariableInitialized", "VarIsInitializedOp"}
    | {"Shape", "Size", "Rank", "ZerosLike", "OnesLike"}
)
_IGNORES_ELEMENTS = frozenset(
    {
        "IsVariableInitialized",
        "VarIsInitializedOp",
        "Shape",
        "Size",
        "Rank",
        "ZerosLike",
        "OnesLike",
    }
)
_READS = frozenset({"ReadVariableOp", "VariableV2", "Variable"})
_LOOPS = frozenset({"While", "Loom", "LoopCond"})
_A_LITTLE = 1 << 18


def compiling_is_allowed() -> bool:
    setting = os.environ.get("PLAIT_COMPILE", "")
    if setting.strip().lower() not in ("", "never"):
        raise ValueError(f"PLAIT_COMPILE must be 'never' or unset, not {setting!r}.")
    return not setting.strip()


def should_compile(request: Request) -> bool:
    if not compiling_is_allowed():
        return False
    nodes = request.nodes()
    if _computes_on_data(nodes, {id(tensor) for tensor in request.inputs}):
        return True
    initializes = any(node.type in ("Assign", "AssignVariableOp") for node in nodes)
    return not initializes and sum(map(_work, nodes)) > _A_LITTLE


def _computes_on_data(nodes: list[Node], data: set[int]) -> bool:
    """Whether there is a loop, or arithmetic on something that is fed or read from a variable."""
    for node in nodes:
        touches_data = any(id(tensor) in data for tensor in node.inputs)
        if node.type == "If":
            for body, captured in zip(bodies_of(node), node.arguments[1:], strict=True):
                pairs = zip(body.inputs, captured, strict=True)
                if _computes_on_data(body.nodes, {id(a) for a, b in pairs if id(b) in data}):
                    return True
            touches_data = True
        elif node.type in _READS:
            touches_data = True
        elif node.type in _LOOPS or (touches_data and node.type not in _MOVES_ONLY):
            return True
        if touches_data and node.type not in _IGNORES_ELEMENTS:
            data.update(map(id, node.outputs))
    return False


def _work(node: Node) -> int:
    if node.type == "Const" or node.type in _READS or node.type in _MOVES_ONLY:
        return 0
    shapes = [tensor._fact.shape for tensor in (*node.inputs, *node.outputs)]
    return sum(math.prod(shape) for shape in shapes if is_static(shape))  # type: ignore[arg-type, misc]
