"""The objects behind the C API's opaque pointers."""

from __future__ import annotations

import contextlib
import ctypes
import threading
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from plait._src.core import context, errors
from plait._src.core.graph import Graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor

Self = TypeVar("Self", bound="Handle")

_owned: dict[int, Any] = {}
_lent: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


class Handle:
    """C holds its address, but never looks there. A stale address is an error, not a crash."""

    @property
    def address(self) -> int:
        """It stays valid for as long as the object lives."""
        if id(self) not in _owned:
            _lent[id(self)] = self
        return id(self)

    def give(self: Self) -> Self:
        """Keep the object until the client deletes it."""
        _owned[id(self)] = self
        return self

    def take_back(self) -> None:
        _owned.pop(id(self), None)

    def text(self, value: str | bytes) -> int:
        """The address of a C string that lives as long as this object."""
        texts = vars(self).setdefault("_texts", {})
        if value not in texts:
            data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
            texts.setdefault(value, ctypes.create_string_buffer(data))
        return ctypes.addressof(texts[value])

    @classmethod
    def at(cls: type[Self], address: int) -> Self:
        found = _owned.get(address)
        if found is None:
            found = _lent.get(address)
        if not isinstance(found, cls):
            problem = "has been deleted, or is something else" if address else "is null"
            raise errors.invalid_argument(f"The {cls.__name__.removeprefix('C')} {problem}.")
        return found


class CGraph(Handle):
    def __init__(self, graph: Graph | None = None) -> None:
        self.graph = Graph() if graph is None else graph
        self.lock = threading.RLock()
        """Held while the graph changes."""
        self._operations: dict[Node, COperation] = {}

    def operation(self, node: Node) -> COperation:
        found = self._operations.get(node)
        return found or self._operations.setdefault(node, COperation(node, self))

    def node_at(self, address: int) -> Node:
        """The node of a `TF_Operation`, which must be in this graph."""
        operation = COperation.at(address)
        if operation.owner is not self:
            raise ValueError(f"The operation {operation.node.name!r} is in another graph.")
        return operation.node

    @contextlib.contextmanager
    def building(self) -> Iterator[Graph]:
        """Add nodes to the graph: all of them, or after an exception none."""
        ambient = context.changed(graph=self.graph, tapes=(), origin=None)
        with self.lock, ambient, self.graph.all_or_nothing():
            yield self.graph


class COperation(Handle):
    def __init__(self, node: Node, owner: CGraph) -> None:
        self.node, self.owner = node, owner


class Port(NamedTuple):
    """A `TF_Output` or a `TF_Input`."""

    operation: int
    index: int  # type: ignore[assignment]

    def tensor(self, graph: CGraph | None = None) -> Tensor:
        operation = COperation.at(self.operation)
        node = operation.node
        if graph is not None and operation.owner is not graph:
            raise errors.invalid_argument(f"The operation {node.name!r} is in another graph.")
        if not 0 <= self.index < len(node.outputs):
            message = (
                f"The operation {node.name!r} ({node.type}) has no output {self.index}: "
                f"it has {len(node.outputs)}."
            )
            raise errors.OutOfRangeError(None, None, message)
        return node.outputs[self.index]
