"""The ops of a Fold model in a file. TensorFlow has nothing like them, so only plait reads these.

Each is a node of one op, with its own name and its attributes as JSON, and its cells as functions.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

from plait._src.control.loom import Loom, Port, Wiring, make_loom
from plait._src.core import dtypes, errors, seams
from plait._src.core.application import apply
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph, bodies_of
from plait._src.core.node import Node
from plait._src.core.registry import OPS, Op
from plait._src.core.tensor import Tensor, shape_of
from plait._src.shapes.sizes import Size, symbol

FORMAT_VERSION = 1
"""It must rise with any change to what these ops, their attributes or their inputs mean."""

_OPS = ("Loom", "LoomSchedule", "ExampleIndices", "CompleteItems")
_LIST_OPS = ("JoinItems", "SplitItems", "TensorListAdd")
"""A loom's gradients use these on lists with gaps, which TensorFlow's list ops do not take."""

attribute_readers: dict[str, Callable[[Any], Any]] = {"element_dtype": dtypes.as_dtype}
"""From JSON to an attribute's own class. A higher layer adds its own along with its op."""

ReadCell = Callable[[Any, list[Fact], list[Tensor]], FunctionGraph]
"""From a named function, the facts of its parameters and what it captures, to a body."""


def is_fold_node(node: Node) -> bool:
    if not node.definition.internal:
        return False
    if node.type in _LIST_OPS:
        return any(other.definition is Loom for other in node.graph.nodes)
    return node.type in _OPS


def describe_fold_node(node_def: Any, node: Node) -> None:
    """Write all of the attributes but `cells`."""
    attributes = {name: value for name, value in node.attributes.items() if name != "cells"}
    description: dict[str, Any] = {"op": node.type, "attributes": attributes}
    if node.definition is Loom:
        description["cells"] = [[_parameters(cell), len(cell.captures)] for cell in bodies_of(node)]
    text = json.dumps(description, default=_as_plain).encode()
    node_def.attr["version"].i, node_def.attr["description"].s = FORMAT_VERSION, text
    node_def.attr["checksum"].s = _checksum(text)


def _as_plain(value: Any) -> Any:
    return value.name if isinstance(value, dtypes.DType) else value.as_lists()


def _checksum(text: bytes) -> bytes:
    return hashlib.sha256(text).hexdigest()[:16].encode()


def _parameters(cell: FunctionGraph) -> list[Any]:
    """Their dtypes and shapes. An open size is a label, so that equal ones stay equal."""
    labels: dict[Size, str] = {}

    def written(size: Size) -> int | str:
        return size if isinstance(size, int) else labels.setdefault(size, f"n{len(labels)}")

    shapes = [shape and list(map(written, shape)) for shape in map(shape_of, cell.parameters)]
    return [[x.dtype.name, shape] for x, shape in zip(cell.parameters, shapes, strict=True)]


def _facts(parameters: Sequence[Any]) -> list[Fact]:
    sizes: dict[str, Size] = {}

    def read(size: int | str) -> Size:
        return size if isinstance(size, int) else sizes.setdefault(size, symbol())

    return [
        Fact(dtypes.as_dtype(dtype), None if shape is None else tuple(map(read, shape)))
        for dtype, shape in parameters
    ]


def read_fold_node(
    node_def: Any, inputs: list[Tensor], read_cell: ReadCell, name: str | None
) -> list[Tensor]:
    version, text = node_def.attr["version"].i, node_def.attr["description"].s
    if version != FORMAT_VERSION:
        raise errors.unimplemented(
            f"This Fold model has format {version}, and this release of plait reads format "
            f"{FORMAT_VERSION}. Build the model again, and restore its variables."
        )
    if node_def.attr["checksum"].s != _checksum(text):
        raise errors.DataLossError(None, None, "The description of this Fold model is damaged.")
    try:
        description = json.loads(text)
        kind, attributes = description["op"], description["attributes"]
        if kind == "Loom":
            return _loom(node_def, inputs, description, read_cell, name)
        if kind not in _OPS + _LIST_OPS:
            raise KeyError(kind)
        op = _op(kind)
        for key, value in attributes.items():
            if key in attribute_readers or isinstance(value, list):
                attributes[key] = attribute_readers.get(key, tuple)(value)
    except (LookupError, AttributeError, RecursionError) as error:
        raise ValueError(f"The description of this Fold model is malformed: {error!r}.") from None
    outputs = apply(op, list(inputs), attributes, name)
    return outputs if isinstance(outputs, list) else [outputs]


def _op(name: str) -> Op:
    # Fold's modules are not among those that `OPS` loads when it wants every op.
    next(iter(seams.load_ops(name)))
    return OPS[name]


def _loom(
    node_def: Any, inputs: list[Tensor], description: Any, read_cell: ReadCell, name: str | None
) -> list[Tensor]:
    _op("CompleteItems")  # Its module gives a loom its gradient.
    first = start = len(inputs) - sum(count for _, count in description["cells"])
    cells, functions = [], node_def.attr["cells"].list.func
    for function, (parameters, count) in zip(functions, description["cells"], strict=True):
        cells.append(read_cell(function, _facts(parameters), inputs[start : start + count]))
        start += count
    attributes = description["attributes"]
    wirings = tuple(
        Wiring(*(tuple(Port(*port) for port in ports) for ports in wiring))
        for wiring in attributes["wirings"]
    )
    steps, indices, *states = inputs[:first]
    return make_loom(steps, indices, states, tuple(cells), wirings, attributes["backwards"], name)
