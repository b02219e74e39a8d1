"""Nodes of an imported graph that plait cannot run. Each is an error only if it has to run."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Fact
from plait._src.core.node import Node
from plait._src.core.registry import OPS, Op
from plait._src.core.signature import DeclaredShape
from plait._src.formats.attributes import read_attribute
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


def stand_in_attributes(
    node_def: Any, uses: Mapping[int, DType | None], failure: errors.OpError
) -> dict[str, Any]:
    """`uses` has the outputs that the graph reads, with the type that a reader expects."""
    declared = next(filter(None, (_listed(node_def, n, DType) for n in _TYPE_ATTRIBUTES)), [])
    shapes = _listed(node_def, "output_shapes", (tuple, type(None)))
    shown = node_def.attr.get("_output_shapes")
    count = max(1, len(declared), len(shown.list.shape) if shown else 0, max(uses, default=0) + 1)
    declared = declared or [dtypes.float32]
    return {
        "types": tuple(uses.get(i) or declared[min(i, len(declared) - 1)] for i in range(count)),
        "shapes": tuple(shapes) if len(shapes) == count else (None,) * count,
        "error": type(failure),
        "reason": failure.message,
        "original": node_def.SerializeToString(),
    }


def _listed(node_def: Any, name: str, kind: Any) -> list[Any]:
    """An attribute's values if it is there, readable and of this kind."""
    try:
        value = read_attribute(node_def.attr[name]) if name in node_def.attr else []
    except ValueError:
        return []
    values = value if isinstance(value, list) else [value]
    return values if all(isinstance(item, kind) for item in values) else []
