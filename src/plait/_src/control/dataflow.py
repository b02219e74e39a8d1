"""The nodes of version 1's control flow and tensor arrays, as an imported graph holds them.

None has a kernel: `passes/frames.py` and `passes/guards.py` find the loops and conditionals that
they spell, and lowering makes `While`, `If` and lists of those.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.application import apply
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, join
from plait._src.core.graph import current_graph, is_reference
from plait._src.core.node import Node
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class
from plait._src.shapes.requirements import Pattern, instantiate, proves_numbers


def _facts(
    inputs: list[Fact],
    *,
    kind: str,
    types: Sequence[DType],
    shapes: Sequence[Pattern],
    passes: int,
    steady: Sequence[bool] | None,
) -> list[Fact]:
    facts = [Fact(dtype, instantiate(shape)) for dtype, shape in zip(types, shapes, strict=True)]
    if passes or steady is not None:
        passed = inputs[1 if kind == "StackPushV2" else 0]
        if kind == "Merge":
            passed = functools.reduce(join, inputs)
        if steady is not None:
            passed = _in_any_turn(passed, steady)
        facts[: passes or 1] = [_with_numbers(passed, shapes[0])] * (passes or 1)
    elif kind == "TensorArrayGatherV3" and facts[0].shape and inputs[1].rank == 1:
        gathered = Fact(types[0], (*(inputs[1].shape or ()), *facts[0].shape[1:]))
        facts[0] = _with_numbers(gathered, shapes[0])
    return facts


def _in_any_turn(first: Fact, steady: Sequence[bool]) -> Fact:
    if first.shape is None or len(first.shape) != len(steady):
        return Fact(first.dtype, None)
    kept = tuple(size if keeps else None for size, keeps in zip(first.shape, steady, strict=True))
    return Fact(first.dtype, instantiate(kept))


def _with_numbers(fact: Fact, claim: Pattern) -> Fact:
    if claim is None or proves_numbers(fact.shape, claim):
        return fact
    if fact.shape is not None and len(fact.shape) == len(claim):
        claim = tuple(s if c is None else c for s, c in zip(fact.shape, claim, strict=True))
    return Fact(fact.dtype, instantiate(claim))


@functools.cache
def dataflow_op(name: str) -> Op:
    """The op of this name. It is not registered, since only a file can use it.

    `kind` is the name without "Ref", the first `passes` outputs are an input passed on, `settings`
    has the attributes that matter, and `original` is the NodeDef. On a loop's `Merge`, `steady`
    tells which axes keep their first size, unless the rank may change.
    """

    def refuse(
        inputs: list[Array],
        *,
        kind: str,
        types: Sequence[DType],
        shapes: Sequence[Pattern],
        passes: int,
        steady: Sequence[bool] | None,
        settings: Mapping[str, Any],
        original: bytes,
    ) -> list[Array]:
        raise errors.UnimplementedError(None, None, f"{name} runs only as a part of a whole graph.")

    refuse.__name__ = name
    return Op(refuse, shape=_facts, dtype="types", outputs="types", stateful=True)


def kind_of(node: Node) -> str | None:
    """Which of these ops the node is, with `RefSwitch` as "Switch" and so on."""
    return node.attributes["kind"] if node.definition.shape_rule.function is _facts else None


def mark_references(node: Node) -> None:
    """Make the outputs of a new node refer to the variable that it passes on, if it does."""
    if node.type in ("RefSwitch", "RefEnter") and is_reference(node.inputs[0]):
        plain, node.outputs = node.outputs, []
        for tensor in plain:
            node.add_output(tensor._fact, reference=True)


def copy_dataflow_node(node: Node, inputs: list[Tensor], frames: dict[object, str]) -> list[Tensor]:
    """Add a node like this one. Each copy of a loop is a frame of its own, named in `frames`."""
    graph, attributes = current_graph(), node.attributes
    if graph is None:
        raise unsupported(node, f"{node.type} runs only as a part of a whole graph.")
    if kind_of(node) == "Enter":
        old = attributes["settings"].get("frame_name")
        if old not in frames:
            frames[old] = graph.unique_name("frame")
        node_def = message_class("NodeDef").FromString(attributes["original"])
        node_def.attr["frame_name"].s = frames[old].encode()
        settings = {**attributes["settings"], "frame_name": frames[old]}
        attributes = {**attributes, "settings": settings, "original": node_def.SerializeToString()}
    apply(node.definition, [inputs], attributes, node.name)
    mark_references(graph.nodes[-1])
    return list(graph.nodes[-1].outputs)


def _maker_of(handle: Tensor) -> Node:
    node = handle._node
    while node.type == "Identity" or kind_of(node) in ("Enter", "Switch"):
        node = node.inputs[0]._node
    return node


def is_gradient_array(handle: Tensor) -> bool:
    return kind_of(_maker_of(handle)) == "TensorArrayGradV3"


def array_behind(handle: Tensor) -> Node | None:
    """The node that made the tensor array or the stack. A gradient's array is like its source."""
    node = _maker_of(handle)
    while kind_of(node) == "TensorArrayGradV3":
        node = _maker_of(node.inputs[0])
    return node if kind_of(node) in ("TensorArrayV3", "StackV2") else None


def array_settings(handle: Tensor) -> Mapping[str, Any] | None:
    node = array_behind(handle)
    return None if node is None else node.attributes["settings"]


def malformed(node: Node, message: str) -> errors.OpError:
    return errors.InvalidArgumentError(None, node, node.describe(message))


def unsupported(node: Node, message: str) -> errors.OpError:
    return errors.UnimplementedError(None, node, node.describe(message))
