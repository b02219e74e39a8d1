"""The graph of objects that a checkpoint holds, as the nodes of a `TrackableObjectGraph`."""

from __future__ import annotations

import collections
from typing import Any

from plait._src.core import errors
from plait._src.formats.checkpoints import CheckpointFile
from plait._src.formats.schema import parse_message

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


def read_object_graph(file: CheckpointFile) -> Any:
    """The nodes of a checkpoint's object graph, whose references are all sound."""
    from google.protobuf.message import DecodeError

    if OBJECT_GRAPH_KEY not in file.entries:
        raise errors.DataLossError(None, None, f"{file.prefix} has no graph of objects.")
    damaged = errors.DataLossError(None, None, f"The object graph in {file.prefix} is damaged.")
    try:
        nodes = parse_message("TrackableObjectGraph", file.read(OBJECT_GRAPH_KEY).item()).nodes
    except (DecodeError, TypeError, ValueError):
        raise damaged from None
    if not nodes or not all(0 <= n < len(nodes) for node in nodes for n in _references(node)):
        raise damaged
    return nodes


def _references(node: Any) -> list[int]:
    slots = node.slot_variables
    numbers = [n for s in slots for n in (s.original_variable_node_id, s.slot_variable_node_id)]
    return numbers + [child.node_id for child in node.children]


def leading_to_values(nodes: Any) -> set[int]:
    """The numbers of the nodes that have values, or hold others that do."""
    parents = collections.defaultdict(list)
    for number, node in enumerate(nodes):
        for child in _references(node):
            parents[child].append(number)
    pending = [number for number, node in enumerate(nodes) if node.attributes]
    found = set(pending)
    while pending:
        fresh = set(parents[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found
