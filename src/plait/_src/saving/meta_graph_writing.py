"""A graph with its collections as a `MetaGraphDef`, and graphs in files."""

from __future__ import annotations

import contextlib
import logging
import numbers
import os
from collections.abc import Sequence
from typing import Any

from plait._src.core import errors
from plait._src.core.graph import Graph, executing_eagerly, get_default_graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.formats.atomic import replace_file
from plait._src.formats.local_files import local_path
from plait._src.formats.schema import message_class
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.op_defs import op_def
from plait._src.frontend.variable_protos import without_scope
from plait._src.frontend.variables import Variable
from plait._src.saving.collection_types import REGISTERED

__all__ = ["export_meta_graph", "write_graph"]

UNBOUND_PREFIX, UNBOUND_KEY = "$unbound_inputs_", "unbound_inputs"
"""They mark and list the inputs that an exported scope takes from outside."""

VARIABLE_KEYS = frozenset(
    {
        GraphKeys.GLOBAL_STEP,
        GraphKeys.GLOBAL_VARIABLES,
        GraphKeys.LOCAL_VARIABLES,
        GraphKeys.METRIC_VARIABLES,
        GraphKeys.MODEL_VARIABLES,
        GraphKeys.MOVING_AVERAGE_VARIABLES,
        GraphKeys.TRAINABLE_VARIABLES,
    }
)
"""The collections that a file holds as `VariableDef`s."""

_log = logging.getLogger("tensorflow")


def write_graph(graph_or_graph_def: Any, logdir: Any, name: Any, as_text: bool = True) -> str:
    """Write a graph, or any message, to the file `name` in `logdir`, and give its path."""
    from google.protobuf import text_format

    message = graph_or_graph_def
    if isinstance(message, Graph):
        message = message.as_graph_def()
    path = os.path.join(local_path(logdir), os.fsdecode(name))
    if as_text:
        data = text_format.MessageToString(message).encode()
    else:
        data = message.SerializeToString(deterministic=True)
    replace_file(path, data)
    return path


def export_meta_graph(
    filename: Any = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Sequence[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
    *,
    unbound_inputs_col_name: str | None = UNBOUND_KEY,
) -> Any:
    """The `MetaGraphDef` of a graph, or of `export_scope` in it. It also goes to `filename`."""
    if executing_eagerly() and (graph is None or graph_def is None):
        raise RuntimeError("Eager code has no graph to export. Give `graph` and `graph_def`.")
    if save_debug_info:
        raise errors.unimplemented("plait does not write the debug information of a graph.")
    graph = get_default_graph() if graph is None else graph
    result = message_class("MetaGraphDef")(meta_info_def=meta_info_def, saver_def=saver_def)
    result.graph_def.CopyFrom(
        graph.as_graph_def(add_shapes=True) if graph_def is None else graph_def
    )
    dropped = _other_savers(result) if clear_extraneous_savers else ()
    if dropped or export_scope:
        _keep_nodes(result, export_scope, dropped, unbound_inputs_col_name)
    for node in _every_node(result.graph_def) if clear_devices else ():
        node.device = ""
    _describe_ops(result, strip_default_attrs)
    for key in graph.get_all_collection_keys() if collection_list is None else collection_list:
        items = graph.get_collection(key)
        if key == GraphKeys.SAVERS and clear_extraneous_savers:
            items = [item for item in items if item.saver_def == saver_def]
        _write_collection(result, key, items, export_scope)
    if filename:
        write_graph(result, *os.path.split(os.fsdecode(filename)), as_text=as_text)
    return result


def _every_node(graph_def: Any) -> list[Any]:
    return [*graph_def.node, *(n for item in graph_def.library.function for n in item.node_def)]


def _describe_ops(meta_graph: Any, strip_defaults: bool) -> None:
    info, nodes, definitions = meta_graph.meta_info_def, _every_node(meta_graph.graph_def), {}
    for name in sorted({node.op for node in nodes}):
        with contextlib.suppress(errors.NotFoundError):
            definitions[name] = op_def(name)
    if not info.stripped_op_list.op:
        info.stripped_op_list.op.extend(definitions.values())
    info.stripped_default_attrs |= strip_defaults
    for node in nodes if strip_defaults else ():
        for attribute in definitions[node.op].attr if node.op in definitions else ():
            value = node.attr.get(attribute.name)
            if attribute.HasField("default_value") and value == attribute.default_value:
                del node.attr[attribute.name]


def _other_savers(meta_graph: Any) -> tuple[str, ...]:
    """The name scopes of the savers besides the MetaGraph's own."""
    own = meta_graph.saver_def.restore_op_name.rpartition("/")[0]
    found = {n.name.rpartition("/")[0] for n in meta_graph.graph_def.node if n.op == "SaveV2"}
    return tuple(f"{scope}/" for scope in found - {own, ""})


def _keep_nodes(
    meta_graph: Any, scope: str | None, dropped: tuple[str, ...], unbound_key: str | None
) -> None:
    graph_def, unbound = message_class("GraphDef")(), dict[bytes, None]()
    for original in meta_graph.graph_def.node:
        name = without_scope(original.name, scope)
        if name is None or original.name.startswith(dropped):
            continue
        node = graph_def.node.add()
        node.CopyFrom(original)
        node.name = name
        for index, edge in enumerate(original.input):
            mark, source = "^" * edge.startswith("^"), edge.removeprefix("^")
            inner = without_scope(source, scope)
            node.input[index] = mark + (inner or UNBOUND_PREFIX + source)
            if inner is None:
                unbound[node.input[index].encode()] = None
        if "_class" in node.attr:
            groups = node.attr["_class"].list.s
            names = [without_scope(item.decode().removeprefix("loc:@"), scope) for item in groups]
            groups[:] = [f"loc:@{name}".encode() for name in names if name]
    del meta_graph.graph_def.node[:]
    meta_graph.graph_def.node.extend(graph_def.node)
    if unbound and unbound_key:
        meta_graph.collection_def[unbound_key].bytes_list.value.extend(unbound)
    if meta_graph.HasField("saver_def"):
        for field in ("filename_tensor_name", "save_tensor_name", "restore_op_name"):
            name = getattr(meta_graph.saver_def, field)
            setattr(meta_graph.saver_def, field, without_scope(name, scope) or name)


def _write_collection(meta_graph: Any, key: Any, items: list[Any], scope: str | None) -> None:
    if not isinstance(key, str) or not items or key == GraphKeys.SAVEABLE_OBJECTS:
        return
    try:
        pairs = [_entry(key, item, scope) for item in items]
        if len({kind for kind, _ in pairs}) > 1:
            raise TypeError("its items are of several kinds")
        collection = message_class("CollectionDef")()
        if values := [value for _, value in pairs if value is not None]:
            getattr(collection, pairs[0][0]).value.extend(values)
            meta_graph.collection_def[key].CopyFrom(collection)
    except (TypeError, ValueError) as error:
        _log.warning("The MetaGraph leaves out the collection %r: %s.", key, error)


def _entry(key: str, item: Any, scope: str | None) -> tuple[str, Any]:
    """The field of a `CollectionDef` for an item, and its value there if it is in the scope."""
    if key in REGISTERED and (to_proto := REGISTERED[key].to_proto):
        proto = to_proto(item, export_scope=scope)
        return "bytes_list", None if proto is None else proto.SerializeToString()
    has_message = key in VARIABLE_KEYS or key in (GraphKeys.SAVERS, GraphKeys.QUEUE_RUNNERS)
    if has_message and hasattr(item, "to_proto"):
        proto = item.to_proto(scope)
        return "bytes_list", None if proto is None else proto.SerializeToString()
    if isinstance(item, (Tensor, Node, Variable)):
        return "node_list", without_scope(item.name, scope)
    if isinstance(item, (str, bytes)):
        return "bytes_list", item.encode() if isinstance(item, str) else item
    if isinstance(item, numbers.Integral):
        return "int64_list", int(item)
    if isinstance(item, numbers.Real):
        return "float_list", float(item)
    if getattr(getattr(item, "DESCRIPTOR", None), "full_name", None) == "google.protobuf.Any":
        return "any_list", item
    raise TypeError(f"no file can hold a {type(item).__name__}")
