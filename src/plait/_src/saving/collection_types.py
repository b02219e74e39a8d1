"""How the items of a library's own collections are written to a MetaGraph, and read back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


class ProtoFunctions(NamedTuple):
    proto_type: Any
    to_proto: Callable[..., Any] | None
    from_proto: Callable[..., Any] | None


REGISTERED: dict[str, ProtoFunctions] = {}


def register_proto_function(
    collection_name: str,
    proto_type: Any = None,
    to_proto: Callable[..., Any] | None = None,
    from_proto: Callable[..., Any] | None = None,
) -> None:
    """Save a collection as `to_proto(item, export_scope)`, and load it with `from_proto`."""
    if not all(function is None or callable(function) for function in (to_proto, from_proto)):
        raise TypeError("`to_proto` and `from_proto` must be callable.")
    if collection_name in REGISTERED:
        raise KeyError(f"The collection {collection_name!r} has its functions already.")
    REGISTERED[collection_name] = ProtoFunctions(proto_type, to_proto, from_proto)
