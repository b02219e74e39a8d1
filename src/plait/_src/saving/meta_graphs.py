"""Adding a MetaGraph to the default graph: its nodes, its collections and its `Saver`."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from plait._src.core.graph import Graph, executing_eagerly, get_default_graph
from plait._src.formats.graph_files import read_message
from plait._src.formats.schema import parse_message
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.importer import import_graph_def
from plait._src.frontend.queue_runners import QueueRunner
from plait._src.frontend.reference_variables import variable_from_proto
from plait._src.frontend.variable_protos import within_scope
from plait._src.saving.collection_types import REGISTERED
from plait._src.saving.meta_graph_writing import UNBOUND_KEY, VARIABLE_KEYS, export_meta_graph
from plait._src.saving.saver import Saver

__all__ = ["export_meta_graph", "import_meta_graph"]

_NAMING_KEYS = (GraphKeys.COND_CONTEXT, GraphKeys.WHILE_CONTEXT)
"""Their messages name nodes. They stay as bytes, for a later export, unless the names change."""

_log = logging.getLogger("tensorflow")


def read_meta_graph(filename: Any) -> Any:
    """The `MetaGraphDef` of a binary or text file. Raises `OSError`, as TensorFlow does."""
    path = os.fsdecode(filename)
    if not os.path.exists(path):
        raise OSError(f"File {path} does not exist.")
    try:
        return read_message(path, "MetaGraphDef", _has_graph, "a MetaGraph")
    except ValueError as error:
        raise OSError(str(error)) from None


def _has_graph(meta_graph: Any) -> bool:
    return meta_graph.HasField("graph_def") and all(node.op for node in meta_graph.graph_def.node)


def import_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    **kwargs: Any,
) -> Saver | None:
    """Add a MetaGraph's nodes and collections to the default graph, and give a Saver for them.

    `kwargs` may have `graph`, `input_map` and `restore_collections_predicate`. The result is
    `None` if there is nothing to restore.
    """
    return import_with_elements(meta_graph_or_file, clear_devices, import_scope, **kwargs)[0]


def import_with_elements(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    *,
    graph: Graph | None = None,
    input_map: Mapping[str, Any] | None = None,
    unbound_inputs_col_name: str | None = UNBOUND_KEY,
    restore_collections_predicate: Callable[[str], bool] = lambda key: True,
    return_elements: Sequence[str] | None = None,
) -> tuple[Saver | None, list[Any] | None]:
    """`import_meta_graph`, and the tensor or operation for each name in `return_elements`."""
    if executing_eagerly():
        raise RuntimeError("A MetaGraph can be imported only into a graph, not in eager code.")
    meta_graph = meta_graph_or_file
    if isinstance(meta_graph, (str, bytes, os.PathLike)):
        meta_graph = read_meta_graph(meta_graph)
    elif getattr(getattr(meta_graph, "DESCRIPTOR", None), "name", None) != "MetaGraphDef":
        raise TypeError(f"Expected a MetaGraphDef or a path, not a {type(meta_graph).__name__}.")
    graph, collections = graph or get_default_graph(), dict(meta_graph.collection_def)
    if (unbound := collections.pop(unbound_inputs_col_name, None)) is not None:
        _require_mapped([name.decode() for name in unbound.bytes_list.value], input_map or {})
    first = len(graph.nodes)
    with graph.as_default():
        scope = graph.get_name_scope()
        with graph.name_scope(import_scope or within_scope("", scope)) as prefix:
            ops = meta_graph.meta_info_def.stripped_op_list
            elements = import_graph_def(
                meta_graph.graph_def, input_map, return_elements, prefix, producer_op_list=ops
            )
        for node in graph.nodes[first:] if clear_devices else ():
            node.device = ""
        variables: dict[str, Any] = {}
        for key in filter(restore_collections_predicate, sorted(collections)):
            _import_collection(graph, key, collections[key], prefix, variables)
        return _saver_for(meta_graph, graph, prefix), elements


def _require_mapped(names: list[str], input_map: Mapping[str, Any]) -> None:
    mapped = {name.removesuffix(":0") for name in input_map}
    if missing := [name for name in names if name.removesuffix(":0") not in mapped]:
        raise ValueError(f"The graph has unbound inputs. `input_map` must give {missing}.")


def _import_collection(
    graph: Graph, key: str, collection: Any, prefix: str, variables: dict[str, Any]
) -> None:
    from google.protobuf.message import DecodeError

    kind = collection.WhichOneof("kind")
    if kind is None or key == GraphKeys.SAVEABLE_OBJECTS or (prefix and key in _NAMING_KEYS):
        return
    for value in getattr(collection, kind).value:
        try:
            if kind == "node_list":
                value = graph.as_graph_element(prefix + value)
            elif kind == "bytes_list" and key in REGISTERED and REGISTERED[key].from_proto:
                functions: Any = REGISTERED[key]
                message = functions.proto_type.FromString(value)
                value = functions.from_proto(message, import_scope=prefix.removesuffix("/"))
            elif kind == "bytes_list" and key in VARIABLE_KEYS:
                definition = parse_message("VariableDef", value)
                if definition.variable_name not in variables:
                    variables[definition.variable_name] = variable_from_proto(definition, prefix)
                value = variables[definition.variable_name]
            elif kind == "bytes_list" and key == GraphKeys.SAVERS:
                value = Saver.from_proto(parse_message("SaverDef", value), prefix)
            elif kind == "bytes_list" and key == GraphKeys.QUEUE_RUNNERS:
                value = QueueRunner.from_proto(parse_message("QueueRunnerDef", value), prefix)
        except (DecodeError, KeyError, ValueError) as error:
            # Tools that prune a graph leave its collections as they were.
            _log.warning("An item of the collection %r is left out: %s", key, error)
        else:
            graph.add_to_collection(key, value)


def _saver_for(meta_graph: Any, graph: Graph, prefix: str) -> Saver | None:
    if meta_graph.saver_def.restore_op_name:
        return Saver.from_proto(meta_graph.saver_def, prefix)
    variables = graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    inside = [item for item in variables if item.name.startswith(prefix)]
    if not inside:
        return None
    if not prefix:
        return Saver(inside)
    by_key: dict[str, list[Any]] = {}
    for item in inside:
        whole = getattr(item, "_save_slice_info", None)
        key = (whole.full_name if whole else item.op.name).removeprefix(prefix)
        by_key.setdefault(key, []).append(item)
    return Saver(by_key)
