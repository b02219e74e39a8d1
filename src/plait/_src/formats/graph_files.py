"""Reading a GraphDef from a file, binary or text."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from plait._src.formats.schema import message_class


def read_graph_def(path: Path) -> Any:
    """The file's GraphDef, whatever its extension. Raises `OSError` or `ValueError`."""
    from google.protobuf import message, text_format

    data = path.read_bytes()
    graph_def = message_class("GraphDef")()
    try:
        graph_def.ParseFromString(data)
        # Almost any message parses as any other, so look for the marks of a graph.
        if _has_nodes(graph_def):
            return graph_def
    except (message.DecodeError, UnicodeDecodeError):
        pass
    graph_def.Clear()
    try:
        text_format.Parse(data.decode(json.detect_encoding(data)), graph_def)
    except (UnicodeDecodeError, RecursionError):
        pass
    except text_format.ParseError as error:
        if graph_def.ListFields():
            raise ValueError(f"{path} is not a valid text GraphDef: {error}") from None
    else:
        if _has_nodes(graph_def):
            return graph_def
    raise ValueError(f"{path} is not a GraphDef, or it is empty or cut short.")


def _has_nodes(graph_def: Any) -> bool:
    return len(graph_def.node) > 0 and all(node.name and node.op for node in graph_def.node)
