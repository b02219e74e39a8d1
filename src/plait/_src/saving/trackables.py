"""What an object graph is made of: which values are tracked, and the children of each."""

from __future__ import annotations

from typing import Any

from plait._src.frontend.concrete_function import ConcreteFunction
from plait._src.frontend.function import Function
from plait._src.frontend.tracking import AutoTrackable, Trackable, is_followed
from plait._src.frontend.variables import Variable

__all__ = ["AutoTrackable", "Trackable", "children_of", "is_collection", "is_trackable", "original"]

_OBJECTS = Trackable, Function, ConcreteFunction


def escaped(name: str) -> str:
    """A name as one step of a checkpoint's key."""
    return name.replace(".", "..").replace("/", ".S")


def is_collection(value: Any) -> bool:
    """Whether `value` is a plain list, tuple or dictionary, which has no state of its own."""
    return isinstance(value, (list, tuple, dict)) and not isinstance(value, Trackable)


def is_trackable(value: Any) -> bool:
    """Lists and dictionaries are, since they may grow. A tuple is if any of its items is."""
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), _OBJECTS):
            return True
        if is_followed(item):
            return True
        if isinstance(item, tuple):
            pending += item
    return False


def original(value: Any) -> Any:
    """The object that `value` stands for, as the result of an assignment does for a variable."""
    if isinstance(value, (Variable, list, dict)) and hasattr(value, "_original"):
        return value._original()
    return value


def _holds_objects(value: Any) -> bool:
    pending, seen = [value], set()
    while pending:
        if isinstance(item := pending.pop(), _OBJECTS):
            return True
        if is_collection(item) and is_trackable(item) and id(item) not in seen:
            seen.add(id(item))
            pending += item.values() if isinstance(item, dict) else item
    return False


def children_of(obj: Any, save_type: str = "checkpoint", **options: Any) -> dict[str, Any]:
    """The tracked objects that `obj` holds, under the names that TensorFlow gives them."""
    obj = original(obj)
    named: list[tuple[Any, Any]] = []
    if isinstance(obj, Trackable):
        named += obj._trackable_children(save_type, **options).items()
    elif isinstance(obj, dict):
        for key, value in obj.items():
            if isinstance(key, str):
                named.append((key, value))
            elif _holds_objects(value):
                raise ValueError(
                    f"A dictionary holds {value!r} under the key {key!r}. "
                    "Only what is under a string can be saved or restored."
                )
    elif isinstance(obj, (list, tuple)):
        named += zip(getattr(obj, "_fields", ()), obj, strict=False)
        named += enumerate(obj)
    return {str(name): original(value) for name, value in named if is_trackable(value)}
