"""Nodes of an imported graph that plait cannot run. Each is an error only if it has to run."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact, join
from plait._src.core.node import Node
from plait._src.core.registry import OPS, Op
from plait._src.core.signature import DeclaredShape
from plait._src.core.tensor import Tensor
from plait._src.formats.attributes import read_attribute
from plait._src.formats.schema import message_class
from plait._src.formats.tensorflow_ops import output_types
from plait._src.shapes.requirements import instantiate

# The attributes that give an output's type, from the most telling to the least.
_TYPE_ATTRIBUTES = (
    *("output_types", "Toutput_types", "component_types", "Tout", "out_type", "output_type"),
    *("DstT", "dtypes", "dtype", "T"),
)


# Version 1's control flow passes its input on, so its shapes are known though it cannot run.
_FORWARDING = frozenset({"Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"})


def _facts(
    inputs: list[Fact], *, types: Sequence[DType], shapes: Sequence[DeclaredShape], forwards: int
) -> list[Fact]:
    facts = [Fact(dtype, instantiate(shape)) for dtype, shape in zip(types, shapes, strict=True)]
    if forwards and inputs:
        # `Switch` has two outputs for its first input, and `Merge` one for all of them.
        shape = (inputs[0] if forwards > 1 else functools.reduce(join, inputs)).shape
        facts[:forwards] = [Fact(fact.dtype, shape) for fact in facts[:forwards]]
    return facts


@functools.cache
def stand_in_op(name: str) -> Op:
    """An op of this name that only fails. It is not registered."""

    def fail(
        inputs: list[Array],
        *,
        types: Sequence[DType],
        shapes: Sequence[DeclaredShape],
        forwards: int,
        error: type[errors.OpError],
        reason: str,
        original: bytes,
    ) -> list[Array]:
        raise error(None, None, reason)

    # Passes recognise some ops by name, and must not take a stand-in for the real one.
    fail.__name__ = f"Unrunnable{name}" if name in OPS else name
    return Op(fail, shape=_facts, dtype="types", outputs="types", stateful=True)


def is_stand_in(node: Node) -> bool:
    return node.definition.shape_rule.function is _facts


def is_missing(node: Node) -> bool:
    """Whether the node stands in for an op that plait lacks, and not for a faulty node."""
    return is_stand_in(node) and node.attributes["error"] is errors.NotFoundError


def stand_in_attributes(
    node_def: Any, inputs: int, uses: Mapping[int, DType | None], failure: errors.OpError
) -> dict[str, Any]:
    """`uses` has the outputs that the graph reads, with the type that a reader expects.

    `node_def` has the names that the graph uses, and no control inputs.
    """
    declared = next(filter(None, (_listed(node_def, n, DType) for n in _TYPE_ATTRIBUTES)), [])
    shapes = _listed(node_def, "output_shapes", (tuple, type(None)))
    kind, forwards = node_def.op.removeprefix("Ref"), 0
    if kind in _FORWARDING:
        declared = [dtypes.bool] if kind == "LoopCond" else declared[:1] or [dtypes.float32]
        if kind == "Switch":
            declared *= 2
        elif kind == "Merge":
            declared, shapes = [*declared, dtypes.int32], [None, ()]
        # The edge that closes a loop is left out, and what it brings may have any shape.
        if inputs == len(node_def.input):
            forwards = 2 if kind == "Switch" else 1
    shown = node_def.attr.get("_output_shapes")
    count = max(1, len(declared), len(shown.list.shape) if shown else 0, max(uses, default=0) + 1)
    declared = declared or [dtypes.float32]
    types = output_types(node_def)
    if types is None or max(uses, default=-1) >= len(types):
        types = [declared[min(i, len(declared) - 1)] for i in range(count)]
    return {
        "types": tuple(uses.get(i) or dtype for i, dtype in enumerate(types)),
        "shapes": tuple(shapes) if len(shapes) == len(types) else (None,) * len(types),
        "forwards": forwards,
        "error": type(failure),
        "reason": failure.message,
        "original": node_def.SerializeToString(),
    }


def op_name(node: Node) -> str:
    """The node's op as its file spells it."""
    return node.type.removeprefix("Unrunnable") if is_stand_in(node) else node.type


def back_edges(node: Node) -> list[Node]:
    """The `NextIteration` nodes that lead back to a `Merge`, and are not among its inputs."""
    return [tensor.op for tensor in _back_edges(node).values()]


def data_inputs(node: Node) -> list[Tensor]:
    """The node's inputs as its file has them, with those that close a loop."""
    inputs = node.inputs
    for index, tensor in _back_edges(node).items():
        inputs.insert(index, tensor)
    return inputs


def _back_edges(node: Node) -> dict[int, Tensor]:
    if node.type not in ("Merge", "RefMerge") or not is_stand_in(node):
        return {}
    node_def, found = message_class("NodeDef").FromString(node.attributes["original"]), {}
    for index, name in enumerate(node_def.input):
        # The importer spells the other inputs with an index.
        if ":" not in name:
            with contextlib.suppress(KeyError):
                found[index] = node.graph.get_tensor_by_name(f"{name}:0")
    return found


def _listed(node_def: Any, name: str, kind: Any) -> list[Any]:
    """An attribute's values if it is there, readable and of this kind."""
    try:
        value = read_attribute(node_def.attr[name]) if name in node_def.attr else []
    except ValueError:
        return []
    values = value if isinstance(value, list) else [value]
    return values if all(isinstance(item, kind) for item in values) else []
