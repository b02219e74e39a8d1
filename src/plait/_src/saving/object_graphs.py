"""Numbers the objects that a root holds, and names their values as TensorFlow's checkpoints do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from plait._src.core.facts import Array
from plait._src.formats.schema import message_class
from plait._src.saving import object_states
from plait._src.saving.stored_objects import OBJECT_GRAPH_KEY, leading_to_values
from plait._src.saving.trackables import children_of, escaped, original
from plait._src.saving.wrapped_variables import variable_of

ATTRIBUTES = "/.ATTRIBUTES/"


class Slot(NamedTuple):
    """A variable that a version 1 optimizer keeps for another, by their numbers."""

    variable: int
    name: str
    slot: int


def slots_of(optimizer: Any) -> Iterator[tuple[str, Any, Any]]:
    """The name, the trained variable and the slot, for each slot of a version 1 optimizer."""
    if hasattr(type(optimizer), "_tracked_slots"):
        yield from optimizer._tracked_slots()


class ObjectGraph:
    """`nodes` are the objects, breadth first and then the slots. `edges`, `paths` and `slots`
    have an item for each: its children's numbers by name, its path, and its `Slot`s."""

    def __init__(
        self, root: Any, children: Callable[[Any], Mapping[str, Any]] = children_of
    ) -> None:
        self.nodes: list[Any] = []
        self.paths: list[str] = []
        self.edges: list[dict[str, int]] = []
        self.slots: list[list[Slot]] = []
        self._numbers: dict[int, int] = {}
        self._add(root, "")
        for number, node in enumerate(self.nodes):
            start = self.paths[number] + "/" if number else ""
            for name, child in children(node).items():
                self.edges[number][name] = self._add(child, start + escaped(name))
        for number in range(len(self.nodes)):
            self._add_slots(number)

    def _add(self, node: Any, path: str) -> int:
        node = original(node)
        number = self._numbers.setdefault(id(node), len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(node)
            self.paths.append(path)
            self.edges.append({})
            self.slots.append([])
        return number

    def _add_slots(self, optimizer: int) -> None:
        kept = [each for each in slots_of(self.nodes[optimizer]) if each[1] in self]
        for name, variable, slot in sorted(kept, key=lambda each: (each[0], self.id_of(each[1]))):
            trained = self.id_of(variable)
            path = f"{self.paths[trained]}/.OPTIMIZER_SLOT/{self.paths[optimizer]}/{escaped(name)}"
            self.slots[optimizer].append(Slot(trained, name, self._add(slot, path)))

    def __contains__(self, obj: Any) -> bool:
        return id(original(obj)) in self._numbers

    def id_of(self, obj: Any) -> int:
        """The place of `obj` in `nodes`. It is a `KeyError` if it has none."""
        return self._numbers[id(original(obj))]

    def key_of(self, number: int) -> str | None:
        """A node's checkpoint key, if it has values. Those of a table add a suffix to it."""
        name = object_states.attribute_of(self.nodes[number])
        return None if name is None else f"{self.paths[number]}{ATTRIBUTES}{name}"

    def to_proto(self) -> Any:
        """The `TrackableObjectGraph` message."""
        message = message_class("TrackableObjectGraph")()
        for number, node in enumerate(self.nodes):
            entry = message.nodes.add()
            for name, child in self.edges[number].items():
                entry.children.add(node_id=child, local_name=name)
            variable = variable_of(node)
            for name in object_states.names_of(node):
                entry.attributes.add(
                    name=name,
                    full_name="" if variable is None else variable.name.removesuffix(":0"),
                    checkpoint_key=self.paths[number] + ATTRIBUTES + escaped(name),
                )
            for trained, name, slot in self.slots[number]:
                entry.slot_variables.add(
                    original_variable_node_id=trained, slot_name=name, slot_variable_node_id=slot
                )
        valued = leading_to_values(message.nodes)
        for number, entry in enumerate(message.nodes):
            entry.has_checkpoint_values.value = number in valued
        return message

    def entries(self, read: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Every entry of the checkpoint by key, with the values that `read` gives for each node."""
        found: dict[str, Any] = {}
        for number, node in enumerate(self.nodes):
            if key := self.key_of(number):
                found |= {key + end: part for end, part in read(node).items()}
        return found | {OBJECT_GRAPH_KEY: np.array(self.to_proto().SerializeToString(), object)}

    def tensors(self, session: Any = None) -> list[tuple[str, Array]]:
        """`entries`, as arrays. What lives in a graph is read through `session`."""
        return list(object_states.evaluated(self.entries(object_states.parts_of), session).items())
