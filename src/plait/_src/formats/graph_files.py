"""Reading a graph, or another message, from a file that is binary or text."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

from plait._src.formats.recognition import describe_unreadable
from plait._src.formats.schema import message_class

_LONGEST_REASON = 200


def read_message(path: Any, name: str, is_whole: Callable[[Any], Any], expected: str) -> Any:
    """The file's message of this name, whatever its extension. Raises `OSError` or `ValueError`.

    Almost any message parses as any other, so `is_whole` must look for the marks of this one.
    """
    from google.protobuf import message, text_format

    with open(path := os.fsdecode(path), "rb") as stream:
        data = stream.read()
    result = message_class(name)()
    too_deep = ValueError(f"{path} cannot be read: its messages nest more than 100 deep.")
    try:
        result.ParseFromString(data)
        if is_whole(result):
            return result
    except (message.DecodeError, UnicodeDecodeError) as error:
        if "depth" in str(error).lower():
            raise too_deep from None
    result.Clear()
    try:
        text_format.Parse(data.decode(json.detect_encoding(data)), result)
    except UnicodeDecodeError:
        pass
    except RecursionError:
        raise too_deep from None
    except text_format.ParseError as error:
        if result.ListFields():
            reason = str(error)[:_LONGEST_REASON]
            raise ValueError(f"{path} is not a valid text {name}: {reason}") from None
    else:
        if is_whole(result):
            return result
    raise ValueError(describe_unreadable(path, expected))


def read_graph_def(path: Any, expected: str = "a GraphDef") -> Any:
    return read_message(path, "GraphDef", has_nodes, expected)


def has_nodes(graph_def: Any) -> bool:
    return len(graph_def.node) > 0 and all(node.name and node.op for node in graph_def.node)
