"""Matches a checkpoint's object graph with a program's objects, now and as they are made."""

from __future__ import annotations

import collections
import logging
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

from plait._src.core import errors
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.formats.checkpoints import CheckpointFile
from plait._src.formats.mismatches import require_entries
from plait._src.frontend import scopes
from plait._src.frontend.tracking import Trackable, Watchers, watchers_of
from plait._src.frontend.variables import Variable
from plait._src.saving import object_states
from plait._src.saving.object_graphs import ATTRIBUTES
from plait._src.saving.stored_objects import leading_to_values, read_object_graph
from plait._src.saving.trackables import children_of, is_collection, original
from plait._src.saving.watched_collections import is_watched, places_of, watched


class _Match(NamedTuple):
    node: int
    obj: Any
    owner: Any = None


def _warn_of_unused(prefix: str, unused: dict[int, str]) -> None:
    if keys := [key for key in unused.values() if not key.startswith("save_counter/")]:
        logging.getLogger("tensorflow").warning(
            "Nothing was restored from %d values in %s, such as %s. "
            "If that is as it should be, call expect_partial() on the result of the restore.",
            *(len(keys), prefix, keys[0]),
        )


class Restoration:
    """One reading of a checkpoint. `unused` has the key of each node that no object has taken."""

    def __init__(self, file: CheckpointFile, skip_slots: bool = False) -> None:
        self.file, self._skip_slots = file, skip_slots
        self.unused: dict[int, str] = {}
        self.restored: dict[int, Any] = {}
        """The objects that have their values, by `id`."""
        self.queued: list[tuple[Any, dict[str, str]]] = []
        """The objects of a graph, which wait for a session, and the key of each of their parts."""
        self.matched_below_root = False
        self._takers: dict[int, Any] = {}
        self._visited: dict[tuple[int, int], Any] = {}
        self._optimizers: list[_Match] = []
        self._watches: list[_Watch] = []
        self._warning: Any = None

    def start(self, roots: Iterable[Any]) -> None:
        """Restore all that `roots` hold. Each of them stands for the checkpoint's root."""
        self._nodes = nodes = read_object_graph(self.file)
        self._useful = leading_to_values(nodes)
        self.unused = {
            n: node.attributes[0].checkpoint_key for n, node in enumerate(nodes) if node.attributes
        }
        if self._skip_slots:
            for slot in (slot for node in nodes for slot in node.slot_variables):
                self.unused.pop(slot.slot_variable_node_id, None)
        self.extend([_Match(0, original(root)) for root in roots])
        self._warning = weakref.finalize(self, _warn_of_unused, self.file.prefix, self.unused)

    def start_by_name(self, objects: Iterable[Any]) -> None:
        """Restore from a checkpoint of version 1's `Saver`, which knows only variables' names."""
        variables = [each for each in objects if isinstance(each, Variable)]
        named = [(variable, variable.name.removesuffix(":0")) for variable in variables]
        self._load([(variable, name) for variable, name in named if name in self.file.entries])
        self.matched_below_root = bool(self.restored)

    def silence(self) -> None:
        """Give no warning of values that stay unused."""
        if self._warning is not None:
            self._warning.detach()

    def extend(self, starts: list[_Match]) -> None:
        """Restore what these objects hold: all of it, or after an error none."""
        found = self._walk(starts)
        optimizers = self._optimizers + [
            match
            for match in found
            if self._nodes[match.node].slot_variables
            and hasattr(type(match.obj), "_tracked_slots")
            and not self._skip_slots
        ]
        takers: dict[int, Any] = {}
        taken: set[int] = set()

        def take(node: int, obj: Any) -> None:
            is_new = node not in takers and id(obj) not in taken and id(obj) not in self.restored
            if is_new and node in self.unused and self._can_take(node, obj):
                takers[node] = obj
                taken.add(id(obj))

        for match in found:
            take(match.node, match.obj)
        absent = []
        for match in optimizers:
            for slot in self._nodes[match.node].slot_variables:
                node, trained = slot.slot_variable_node_id, slot.original_variable_node_id
                variable = takers.get(trained, self._takers.get(trained))
                if node in self.unused and isinstance(variable, Variable):
                    if (existing := match.obj.get_slot(variable, slot.slot_name)) is not None:
                        take(node, existing)
                    elif variable._cell is not None and variable._storage.shape.is_fully_defined():
                        absent.append((match.obj, variable, slot.slot_name, node))
        new_slots = [self.file.read(self.unused[node]) for *_, node in absent]
        self._load([(obj, self._key_for(node, obj)) for node, obj in takers.items()])

        self._takers |= takers
        self._optimizers = optimizers
        self._visited |= {(match.node, id(match.obj)): match.obj for match in found}
        self.matched_below_root |= any(match.node for match in found)
        for node in (*takers, *(node for *_, node in absent)):
            del self.unused[node]
        for (optimizer, variable, name, node), value in zip(absent, new_slots, strict=True):
            with scopes.init_scope():
                start = Tensor(value, self.file.entries[self._key_for(node, variable)].dtype)
                made = optimizer._add_slot(variable, name, optimizer.get_name(), start, None)
            self.restored[id(made)] = made
        if self.unused:
            self._watch(found)
        # With nothing left to wait for, the objects must not keep the file open.
        while self._watches and not self.unused:
            self._watches.pop().cancel()

    def _can_take(self, node: int, obj: Any) -> bool:
        if isinstance(obj, Trackable) and obj._foreign_state:
            stored = {attribute.name for attribute in self._nodes[node].attributes}
            if stored.isdisjoint(object_states.names_of(obj)):
                logging.getLogger("tensorflow").warning(
                    "%s in %s is not restored. %s",
                    *(self.unused[node], self.file.prefix, obj._foreign_state),
                )
                return False
        return object_states.has_values(obj)

    def _key_for(self, node: int, obj: Any) -> str:
        attributes = self._nodes[node].attributes
        if object_states.serializes_itself(obj):
            return attributes[0].checkpoint_key.rpartition(ATTRIBUTES)[0] + ATTRIBUTES
        own = [each for each in attributes if each.name == object_states.attribute_of(obj)]
        return (own or attributes)[0].checkpoint_key

    def _walk(self, starts: list[_Match]) -> list[_Match]:
        """The new pairs of a node and an object that the same names lead to."""
        found, seen, pending = [], set(), collections.deque(starts)
        while pending:
            match = pending.popleft()
            pair, node = (match.node, id(match.obj)), self._nodes[match.node]
            if pair in seen or pair in self._visited:
                continue
            seen.add(pair)
            found.append(match)
            if node.children:
                children = children_of(match.obj)
                pending += [
                    _Match(edge.node_id, children[edge.local_name], match.obj)
                    for edge in node.children
                    if edge.local_name in children
                ]
        return found

    def _load(self, targets: list[tuple[Any, str]]) -> None:
        wanted = {
            key + end: layout
            for obj, key in targets
            for end, layout in object_states.layout_of(obj).items()
        }
        self._require(wanted)
        keyed = [(o, {end: key + end for end in object_states.layout_of(o)}) for o, key in targets]
        # Everything is read before anything changes, since a read may find damage.
        ready = [(o, self._read(keys)) for o, keys in keyed if object_states.home_of(o) is None]
        # Only an object that restores itself can still refuse, so those come first.
        for obj, arrays in sorted(ready, key=lambda x: not object_states.serializes_itself(x[0])):
            object_states.assign(obj, arrays)
        self.queued += [pair for pair in keyed if object_states.home_of(pair[0]) is not None]
        self.restored |= {id(obj): obj for obj, _ in targets}

    def _require(self, wanted: dict[str, object_states.Layout]) -> None:
        try:
            require_entries(self.file, wanted)
        except errors.OpError as error:
            entries = self.file.entries
            for key, (_, shape) in wanted.items():
                if key in entries and not TensorShape(shape).is_compatible_with(entries[key].shape):
                    raise ValueError(error.message) from None
            raise

    def _read(self, keys: dict[str, str]) -> dict[str, Array]:
        return {end: self.file.read(key) for end, key in keys.items()}

    def run_queued(self, session: Any) -> None:
        """Give the objects of a graph their values in `session`."""
        ready = [(obj, self._read(keys)) for obj, keys in self.queued]
        object_states.assign_in_session(ready, session)

    def missing_names(self, node: int, obj: Any) -> dict[str, int]:
        """The children that the checkpoint has values for and that `obj` lacks."""
        edges = [
            edge
            for edge in self._nodes[node].children
            if edge.node_id in self._useful and edge.node_id not in self._takers
        ]
        children = children_of(obj) if edges else {}
        return {edge.local_name: edge.node_id for edge in edges if edge.local_name not in children}

    def _watch(self, found: list[_Match]) -> None:
        """Arrange to hear of children that are made later."""
        stand_ins: dict[int, Any] = {}
        for match in found:
            node, obj, owner = match
            if isinstance(obj, Trackable) and hasattr(obj, "__dict__"):
                # A collection may yet be replaced by a fuller one, and a slot may be made.
                children, names = children_of(obj), self.missing_names(node, obj)
                for edge in self._nodes[node].children:
                    child = children.get(edge.local_name)
                    if is_collection(child) and self.missing_names(edge.node_id, child):
                        names[edge.local_name] = edge.node_id
                if self._nodes[node].slot_variables:
                    names[".OPTIMIZER_SLOT"] = node
                if names:
                    self._watches.append(_Watch(self, match, names, watchers_of(obj)))
            elif is_collection(obj) and not isinstance(obj, tuple) and owner is not None:
                names = self.missing_names(node, obj)
                for holder, key in places_of(obj, owner) if names else ():
                    if not is_watched(holder[key]):
                        holder[key] = stand_ins.setdefault(id(obj), watched(obj))
                    self._watches.append(_Watch(self, match, names, watchers_of(holder[key])))


class _Watch:
    """Waits for named children of one object. A later restore takes over the names that it has."""

    def __init__(
        self, restoration: Restoration, match: _Match, names: dict[str, int], watchers: Watchers
    ) -> None:
        self._restoration, self._match, self._names = restoration, match, names
        self._callbacks = watchers.callbacks
        self._callbacks |= dict.fromkeys(names, self)

    def __call__(self) -> None:
        obj = self._match.obj
        if isinstance(obj, list) and is_collection(obj):
            # A long list grows an item at a time, so only the awaited ones are looked at.
            items = {n: obj[int(n)] for n in self._callbacks if n.isdecimal() and int(n) < len(obj)}
            children = children_of(items)
        else:
            children = children_of(obj)
        arrived = [name for name in children if self._callbacks.get(name) is self]
        self._restoration.extend([_Match(self._names[n], children[n], obj) for n in arrived])
        for name in arrived:
            if is_collection(obj) or not is_collection(children[name]):
                self._callbacks.pop(name, None)
        self._give_place_back()

    def cancel(self) -> None:
        for name in self._names:
            if self._callbacks.get(name) is self:
                del self._callbacks[name]
        self._give_place_back()

    def _give_place_back(self) -> None:
        _, obj, owner = self._match
        if is_collection(obj) and not self._callbacks:
            for holder, key in places_of(obj, owner):
                holder[key] = obj
