"""Telling a graph's weights, inputs and outputs from the rest of its nodes."""

from __future__ import annotations

import math
from typing import NamedTuple

from plait._src.core.dtypes import DType
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.stand_ins import back_edges
from plait._src.shapes.requirements import numbers_of

VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})
READS = frozenset({"Identity", "ReadVariableOp"})
_ASSIGNMENTS = frozenset({"Assign", "AssignVariableOp"})


class Weight(NamedTuple):
    dtype: DType
    count: int | None  # type: ignore[assignment]
    """`None` for a variable whose shape is open."""


def readers_of(graph: Graph) -> dict[Node, list[Node]]:
    """The nodes that read each node's outputs, or wait for it."""
    readers: dict[Node, list[Node]] = {node: [] for node in graph.nodes}
    for node in graph.nodes:
        sources = [tensor._node for tensor in node.inputs]
        for source in (*sources, *node.control_inputs, *back_edges(node)):
            readers[source].append(node)
    return readers


def initializing_nodes(graph: Graph, readers: dict[Node, list[Node]]) -> set[Node]:
    """The nodes that are only there to give variables their first values."""
    found = {node for node in graph.nodes if _is_initializer(node)}
    found.update(
        node
        for node in graph.nodes
        if node.type == "NoOp" and node.control_inputs and found.issuperset(node.control_inputs)
    )
    for node in reversed(graph.nodes):
        is_kept = node.type in VARIABLES or node.type == "Placeholder"
        if not is_kept and readers[node] and found.issuperset(readers[node]):
            found.add(node)
    return found


def _is_initializer(node: Node) -> bool:
    if node.type == "VarIsInitializedOp":
        return True
    return node.type in _ASSIGNMENTS and node.name == f"{node.inputs[0]._node.name}/Assign"


def weights_of(graph: Graph) -> list[Weight]:
    """The variables, and the constants that freezing would have made of variables."""
    readers = readers_of(graph)
    initializing = initializing_nodes(graph, readers)
    weights = []
    for node in graph.nodes:
        if node.type in VARIABLES or (node not in initializing and is_frozen(node, readers[node])):
            fact = fact_of(node.outputs[0])
            held = fact.content or fact
            numbers = numbers_of(held.shape)
            is_open = numbers is None or None in numbers
            count = None if is_open else math.prod(numbers)  # type: ignore[arg-type]
            weights.append(Weight(held.dtype, count))
    return weights


def is_frozen(node: Node, readers: list[Node]) -> bool:
    """Whether this is a constant of weights. Most integers are shapes and axes instead."""
    if node.type != "Const":
        return False
    dtype, rank = node.outputs[0].dtype, fact_of(node.outputs[0]).rank or 0
    if dtype.is_floating or dtype.is_complex or dtype.is_quantized:
        return rank > 0 or any(reader.name == f"{node.name}/read" for reader in readers)
    return dtype.is_integer and dtype.size == 1 and rank > 1


def inputs_of(graph: Graph) -> list[Tensor]:
    kinds = ("Placeholder", "PlaceholderWithDefault")
    return [node.outputs[0] for node in graph.nodes if node.type in kinds]


def outputs_of(graph: Graph) -> list[Tensor]:
    """The tensors of the nodes that nothing uses, short of unused weights and inputs."""
    readers = readers_of(graph)
    initializing = initializing_nodes(graph, readers)
    ends = [n for n in graph.nodes if n.inputs and not readers[n] and n not in initializing]
    computed = [node for node in ends if not only_reads_weight(node)]
    if not computed:
        computed = ends or [node for node in graph.nodes if not readers[node]]
    return [tensor for node in computed for tensor in node.outputs]


def only_reads_weight(node: Node) -> bool:
    if node.type not in READS:
        return False
    source = node.inputs[0]._node
    return not source.inputs and node.name.startswith(f"{source.name}/")
