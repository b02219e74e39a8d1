"""Finding an object from its name or its description."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from plait._src.api.refusals import refuse

_custom_objects: dict[str, Any] = {}


def get_custom_objects() -> dict[str, Any]:
    """The dictionary to which a program adds its own activations and the like, by name."""
    return _custom_objects


def named(table: Mapping[str, Any], name: str, kind: str, custom_objects: Any = None) -> Any:
    """What a name stands for, among the program's own objects or else in `table`."""
    known = {**table, **_custom_objects, **(custom_objects or {})}
    if name not in known:
        raise refuse(f"Unknown {kind}: {name!r}.")
    return known[name]


def description(instance: Any) -> Any:
    """An object's class and arguments in a dictionary, or a function's name."""
    if hasattr(instance, "get_config"):
        # The classes that are also `tf.zeros_initializer` and its kin go by that name.
        name = type(instance).__name__
        if type(instance).__module__.startswith("plait.") and name.islower():
            name = name.removesuffix("_initializer").title().replace("_", "")
        return {"class_name": name, "config": instance.get_config()}
    return None if instance is None else instance.__name__


def made(table: Mapping[str, Any], config: Any, kind: str, custom_objects: Any) -> Any:
    """The object that a name or a description stands for."""
    if isinstance(config, dict):
        if not {"class_name", "config"} <= config.keys():
            raise ValueError(f"A description needs `class_name` and `config`, unlike {config!r}.")
        make = named(table, config["class_name"], kind, custom_objects)
        return make(**config["config"])
    found = named(table, config, kind, custom_objects)
    is_own = config in (custom_objects or ()) or config in _custom_objects
    return found if is_own and not isinstance(found, type) else found()


def resolved(identifier: Any, deserialize: Callable[[Any], Any], kind: str) -> Any:
    """What `get` gives: names and descriptions are looked up, and callables and `None` stay."""
    if isinstance(identifier, (str, dict)):
        return deserialize(identifier)
    if identifier is not None and not callable(identifier):
        raise refuse(f"{identifier!r} stands for no {kind}.")
    return identifier
