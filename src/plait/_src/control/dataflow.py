"""The nodes of version 1's control flow and tensor arrays, as an imported graph holds them.

None has a kernel: `passes/frames.py` and `passes/guards.py` find the loops and conditionals that
they spell, and lowering makes `While`, `If` and lists of those.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, join
from plait._src.core.node import Node
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.shapes.requirements import Pattern, instantiate


def _facts(
    inputs: list[Fact], *, kind: str, types: Sequence[DType], shapes: Sequence[Pattern], passes: int
) -> list[Fact]:
    facts = [Fact(dtype, instantiate(shape)) for dtype, shape in zip(types, shapes, strict=True)]
    if passes:
        passed = functools.reduce(join, inputs) if kind == "Merge" else inputs[0]
        facts[:passes] = [passed] * passes
    elif kind == "TensorArrayGatherV3" and facts[0].shape and inputs[1].rank == 1:
        facts[0] = Fact(types[0], (*(inputs[1].shape or ()), *facts[0].shape[1:]))
    return facts


@functools.cache
def dataflow_op(name: str) -> Op:
    """The op of this name. It is not registered, since only a file can use it.

    `kind` is the name without "Ref", the first `passes` outputs are an input passed on, `settings`
    has the attributes that matter, and `original` is the NodeDef.
    """

    def refuse(
        inputs: list[Array],
        *,
        kind: str,
        types: Sequence[DType],
        shapes: Sequence[Pattern],
        passes: int,
        settings: Mapping[str, Any],
        original: bytes,
    ) -> list[Array]:
        raise errors.UnimplementedError(None, None, f"{name} runs only as a part of a whole graph.")

    refuse.__name__ = name
    return Op(refuse, shape=_facts, dtype="types", outputs="types", stateful=True)


def kind_of(node: Node) -> str | None:
    """Which of these ops the node is, with `RefSwitch` as "Switch" and so on."""
    return node.attributes["kind"] if node.definition.shape_rule.function is _facts else None


def array_behind(handle: Tensor) -> Node | None:
    """The node that made the tensor array or the stack. A gradient's array is like its source."""
    node = handle._node
    while node.type == "Identity" or kind_of(node) in ("Enter", "Switch", "TensorArrayGradV3"):
        node = node.inputs[0]._node
    return node if kind_of(node) in ("TensorArrayV3", "StackV2") else None


def array_settings(handle: Tensor) -> Mapping[str, Any] | None:
    node = array_behind(handle)
    return None if node is None else node.attributes["settings"]


def malformed(node: Node, message: str) -> errors.OpError:
    return errors.InvalidArgumentError(None, node, node.describe(message))


def unsupported(node: Node, message: str) -> errors.OpError:
    return errors.UnimplementedError(None, node, node.describe(message))
