"""Pickles of a version 1 model: its graph, and its present variables, tables and assets."""

from __future__ import annotations

from collections import Counter
from typing import Any

from plait._src.core import context
from plait._src.core.graph import Graph
from plait._src.core.pickling import Reduction, reduced
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import parse_message
from plait._src.frontend import scopes
from plait._src.frontend.variables import Variable
from plait._src.ops.cells import Cell
from plait._src.saving.export_tables import held_by
from plait._src.saving.graph_loading import GraphModel, storage_key, table_nodes
from plait._src.saving.meta_graphs import export_meta_graph, import_meta_graph
from plait._src.saving.restored_functions import RestoredConcreteFunction


def reduce_graph_model(model: GraphModel) -> Reduction:
    variables: dict[Any, Any] = {storage_key(node): x for node, x in model.variables.items()}
    for node, handle in model.handles.items():
        # One that the checkpoint left without a value may have got one since.
        cell = held_by(handle)
        if node not in model.variables and isinstance(cell, Cell) and cell.peek() is not None:
            with scopes.entered_name_scope(None):
                value, shape = Tensor(cell.read(), cell.dtype), cell.labelled
                options: Any = {"shape": shape, "validate_shape": shape is not None}
                variables[storage_key(node)] = Variable(value, False, name=node.name, **options)
    states = {key: node.attributes["state"] for key, node, _ in _tables(model.graph)}
    tables = {key: state["table"] for key, state in states.items() if "table" in (state or ())}
    meta_graph = _meta_graph_of(model).SerializeToString(deterministic=True)
    return reduced("graph", meta_graph, variables, tables, model.assets)


def _meta_graph_of(model: GraphModel) -> Any:
    graph = model.graph
    if model.meta_graph is not None and model.loaded_version == (graph.version, graph.claims):
        return model.meta_graph
    meta_graph = export_meta_graph(graph=graph, graph_def=graph.as_graph_def(add_shapes=True))
    if model.meta_graph is not None:
        meta_graph.signature_def.MergeFrom(model.meta_graph.signature_def)
    return meta_graph


def _tables(graph: Graph) -> list[tuple[tuple[str, int], Any, Any]]:
    """A lasting key for each node that makes a table, the node, and its key in a session."""
    counts, found = Counter[str](), []
    for node, owner in table_nodes(graph):
        found.append(((node.name, counts[node.name]), node, owner))
        counts[node.name] += 1
    return found


def graph_model_from(
    serialized: bytes, variables: dict[Any, Any], tables: dict[Any, Any], assets: dict[str, Any]
) -> GraphModel:
    graph, meta_graph = Graph(), parse_message("MetaGraphDef", serialized)
    with graph.as_default(), context.changed(tapes=()):
        import_meta_graph(meta_graph)
    kept = {owner: {"table": tables[key]} for key, _, owner in _tables(graph) if key in tables}
    return GraphModel(graph, variables | kept, assets, meta_graph)


def signature_from(model: GraphModel, key: str) -> RestoredConcreteFunction:
    return model.signature(key)


def pruned_from(model: GraphModel, *arguments: Any) -> RestoredConcreteFunction:
    return model.prune(*arguments)
