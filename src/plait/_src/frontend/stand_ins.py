"""Nodes of an imported graph that plait cannot run. Each is an error only if it has to run."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.control.dataflow import kind_of
from plait._src.core import dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.node import Node
from plait._src.core.registry import OPS, Op
from plait._src.core.signature import DeclaredShape
from plait._src.core.tensor import Tensor
from plait._src.formats.attributes import read_attribute
from plait._src.formats.tensorflow_ops import output_types
from plait._src.shapes.requirements import instantiate

# The attributes that give an output's type, from the most telling to the least.
_TYPE_ATTRIBUTES = (
    *("output_types", "Toutput_types", "component_types", "Tout", "out_type", "output_type"),
    *("DstT", "dtypes", "dtype", "T"),
)


def _facts(
    inputs: list[Fact], *, types: Sequence[DType], shapes: Sequence[DeclaredShape]
) -> list[Fact]:
    return [Fact(dtype, instantiate(shape)) for dtype, shape in zip(types, shapes, strict=True)]


@functools.cache
def stand_in_op(name: str) -> Op:
    """An op of this name that only fails. It is not registered."""

    def fail(
        inputs: list[Array],
        *,
        types: Sequence[DType],
        shapes: Sequence[DeclaredShape],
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


def is_verbatim(node: Node) -> bool:
    """Whether the node keeps its NodeDef: a stand-in, or a part of version 1's control flow."""
    return is_stand_in(node) or kind_of(node) is not None


def is_missing(node: Node) -> bool:
    """Whether the node stands in for an op that plait lacks, and not for a faulty node."""
    return is_stand_in(node) and node.attributes["error"] is errors.NotFoundError


def stand_in_attributes(
    node_def: Any, uses: Mapping[int, DType | None], failure: errors.OpError
) -> dict[str, Any]:
    """`uses` has the outputs that the graph reads, with the type that a reader expects.

    `node_def` has the names that the graph uses, and no control inputs.
    """
    declared = next(filter(None, (_listed(node_def, n, DType) for n in _TYPE_ATTRIBUTES)), [])
    shapes = _listed(node_def, "output_shapes", (tuple, type(None)))
    shown = node_def.attr.get("_output_shapes")
    count = max(1, len(declared), len(shown.list.shape) if shown else 0, max(uses, default=0) + 1)
    declared = declared or [dtypes.float32]
    types = output_types(node_def)
    if types is None or max(uses, default=-1) >= len(types):
        types = [declared[min(i, len(declared) - 1)] for i in range(count)]
    types = [uses.get(i) or dtype for i, dtype in enumerate(types)]
    if _gives_handle(node_def.op, types):
        shapes = [()]  # Its `output_shapes` are those of the elements.
    return {
        "types": tuple(types),
        "shapes": tuple(shapes) if len(shapes) == len(types) else (None,) * len(types),
        "error": type(failure),
        "reason": failure.message,
        "original": node_def.SerializeToString(),
    }


def _gives_handle(op: str, types: Sequence[DType]) -> bool:
    if types == [dtypes.variant]:
        return "Dataset" in op and not op.startswith("DatasetTo")
    return types == [dtypes.resource] and ("Iterator" in op or op.endswith("HandleOp"))


def op_name(node: Node) -> str:
    """The node's op as its file spells it."""
    return node.type.removeprefix("Unrunnable") if is_stand_in(node) else node.type


def back_edges(node: Node) -> list[Node]:
    """The `NextIteration` nodes that lead back to a `Merge`, and are not among its inputs."""
    return [tensor.op for tensor in node.back_edges.values()]


def data_inputs(node: Node) -> list[Tensor]:
    """The node's inputs as its file has them, with those that close a loop."""
    inputs = node.inputs
    for index, tensor in node.back_edges.items():
        inputs.insert(index, tensor)
    return inputs


def _listed(node_def: Any, name: str, kind: Any) -> list[Any]:
    """An attribute's values if it is there, readable and of this kind."""
    try:
        value = read_attribute(node_def.attr[name]) if name in node_def.attr else []
    except ValueError:
        return []
    values = value if isinstance(value, list) else [value]
    return values if all(isinstance(item, kind) for item in values) else []
