"""`tf.compat.v1.graph_util`: cutting a GraphDef down to what inference needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from plait._src.core.graph import Graph
from plait._src.core.tensor_shape import TensorShape
from plait._src.formats.schema import message_class

__all__ = ["extract_sub_graph", "remove_training_nodes", "tensor_shape_from_node_def_name"]

_COLOCATED = "loc:@"


def node_name(reference: str) -> str:
    """The node that an input, or a control input, comes from."""
    return reference.lstrip("^").partition(":")[0]


def _colocated_with(node: Any) -> list[str]:
    groups = node.attr["_class"].list.s if "_class" in node.attr else ()
    return [group.decode().removeprefix(_COLOCATED) for group in groups]


def _with_nodes(graph_def: Any, nodes: Iterable[Any]) -> Any:
    result = message_class("GraphDef")()
    result.node.extend(nodes)
    for field in ("library", "versions"):
        if graph_def.HasField(field):
            getattr(result, field).CopyFrom(getattr(graph_def, field))
    return result


def extract_sub_graph(graph_def: Any, dest_nodes: Sequence[str]) -> Any:
    """A copy with only the named nodes and those that they depend on."""
    if not isinstance(graph_def, message_class("GraphDef")):
        raise TypeError(f"`graph_def` must be a GraphDef, not {type(graph_def).__name__}.")
    if isinstance(dest_nodes, str):
        raise TypeError(f"`dest_nodes` must be a list of names, not the string {dest_nodes!r}.")
    by_name, pending = {node.name: node for node in graph_def.node}, list(dest_nodes)
    for name in pending:
        if name not in by_name:
            raise AssertionError(f"{name} is not in graph")
    kept = set()
    while pending:
        if (name := pending.pop()) in by_name and name not in kept:
            kept.add(name)
            pending += [*map(node_name, by_name[name].input), *_colocated_with(by_name[name])]
    return _with_nodes(graph_def, (node for node in graph_def.node if node.name in kept))


def remove_training_nodes(input_graph: Any, protected_nodes: Sequence[str] | None = None) -> Any:
    """A copy without `CheckNumerics` nodes, nor `Identity` nodes that only pass a value on."""
    protected, nodes = set(protected_nodes or ()), input_graph.node
    checks = {n.name for n in nodes if n.op == "CheckNumerics" and n.name not in protected}
    controls = {
        n.name: [name for name in n.input if name[0] == "^" and name[1:] not in checks]
        for n in nodes
    }
    # A node stays if it orders others, or if others are placed with it.
    protected.update(name[1:] for names in controls.values() for name in names)
    protected.update(name for node in nodes for name in _colocated_with(node))
    sources = {
        node.name: node.input[0]
        for node in nodes
        if node.name in checks
        or (node.op == "Identity" and node.name not in protected and not controls[node.name])
    }

    def source_of(reference: str) -> str:
        passed: dict[str, None] = {}
        while (name := node_name(reference)) in sources:
            if name in passed:
                raise ValueError(f"The node {name!r} is its own input.")
            passed[name], reference = None, sources[name]
        sources.update(dict.fromkeys(passed, reference))
        return reference

    result = _with_nodes(input_graph, (node for node in nodes if node.name not in sources))
    for node in result.node:
        values = [source_of(name) for name in node.input if name[0] != "^"]
        node.input[:] = values + controls[node.name]
    return result


def tensor_shape_from_node_def_name(graph: Graph, input_name: str) -> TensorShape:
    """The shape of the tensor that a NodeDef's input names."""
    return graph.get_tensor_by_name(input_name if ":" in input_name else input_name + ":0").shape
