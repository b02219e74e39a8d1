"""`TrackableView` and `CheckpointView`: the graphs of objects of a program and of a checkpoint."""

from __future__ import annotations

import inspect
import os
from typing import Any

from plait._src.formats.checkpoints import open_checkpoint
from plait._src.frontend.function import Function
from plait._src.saving.stored_objects import OBJECT_GRAPH_KEY, read_object_graph
from plait._src.saving.trackables import Trackable, children_of, is_trackable
from plait._src.saving.wrapped_variables import is_variable

__all__ = ["CheckpointView", "TrackableView"]


def model_children(obj: Any) -> dict[str, Any]:
    """The children of `obj` in a SavedModel, among which are its decorated methods."""
    methods = {}
    if isinstance(obj, Trackable) and not is_variable(obj):
        for name in dir(type(obj)):
            if isinstance(inspect.getattr_static(obj, name, None), Function):
                methods[name] = getattr(obj, name)
    children = children_of(obj, "savedmodel", cache={}) | methods
    if not (functions := [child for child in children.values() if isinstance(child, Function)]):
        return children
    # Tracing may give the object more variables.
    for function in functions:
        function._list_all_concrete_functions()
    return children_of(obj, "savedmodel", cache={}) | methods


def _require_trackable(obj: Any) -> None:
    if not is_trackable(obj):
        raise ValueError(f"{obj!r} is not a trackable object, such as a tf.Module or a variable.")


class TrackableView:
    """The objects that a checkpoint of `root` would hold."""

    def __init__(self, root: Any) -> None:
        _require_trackable(root)
        self.root = root

    @classmethod
    def children(cls, obj: Any, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """What `obj` holds, by name. With `"savedmodel"`, that is what a SavedModel would keep."""
        _require_trackable(obj)
        if save_type == "savedmodel":
            return model_children(obj)
        return children_of(obj, save_type, **kwargs)

    def descendants(self) -> list[Any]:
        """The root and all below it, breadth first."""
        found, seen = [self.root], {id(self.root)}
        for obj in found:
            for child in self.children(obj).values():
                if id(child) not in seen:
                    seen.add(id(child))
                    found.append(child)
        return found


class CheckpointView:
    """The objects that a checkpoint holds, by their numbers in it. The root is 0."""

    def __init__(self, save_path: Any) -> None:
        file = open_checkpoint(os.fsdecode(save_path))
        if OBJECT_GRAPH_KEY not in file.entries:
            raise ValueError(f"{file.prefix} was written by a Saver, and has no graph of objects.")
        self._nodes = read_object_graph(file)

    def children(self, node_id: int) -> dict[str, int]:
        """The numbers of a node's children, by name."""
        return {child.local_name: child.node_id for child in self._nodes[node_id].children}

    def descendants(self) -> list[int]:
        """The numbers of the root and of all below it, breadth first."""
        found, seen = [0], {0}
        for number in found:
            for child in self.children(number).values():
                if child not in seen:
                    seen.add(child)
                    found.append(child)
        return found

    def match(self, obj: Any) -> dict[int, Any]:
        """For each node that `obj` has a counterpart of, that counterpart."""
        _require_trackable(obj)
        matched, order = {0: obj}, [0]
        for number in order:
            present = children_of(matched[number])
            for name, child in self.children(number).items():
                if name in present and child not in matched:
                    matched[child] = present[name]
                    order.append(child)
        return matched

    def diff(self, obj: Any) -> tuple[dict[int, Any], list[int], list[Any]]:
        """`match`, the nodes that only the checkpoint has, and the objects that only `obj` has."""
        matched = self.match(obj)
        taken = set(map(id, matched.values()))
        return (
            matched,
            [number for number in self.descendants() if number not in matched],
            [each for each in TrackableView(obj).descendants() if id(each) not in taken],
        )
