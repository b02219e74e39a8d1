"""Objects that can be described by their constructor's arguments, and found by name."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from typing import Any

from plait._src.core.pickling import PickledByAttributes


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


def is_own(kind: type) -> bool:
    """Whether plait defines this class. `handover` gives some of them Keras's module names."""
    return kind.__module__.startswith(("plait.", "keras."))


class Configurable(PickledByAttributes):
    """Keeps each argument of `__init__` under the same name."""

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make this object again."""
        # A subclass from outside may name its arguments otherwise, and adds them itself.
        own = next(kind for kind in type(self).__mro__ if is_own(kind))
        names = inspect.signature(own.__init__).parameters  # type: ignore[misc]
        return {n: getattr(self, n) for n in names if n not in ("self", "args", "kwargs")}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        """The object that `get_config` described."""
        return cls(**config)


def describe(instance: Any) -> dict[str, Any]:
    """The class and the arguments of an object, in a dictionary."""
    return {"class_name": type(instance).__name__, "config": instance.get_config()}


def look_up(identifier: str | Mapping[str, Any], classes: Mapping[str, Any], what: str) -> Any:
    """An instance of one of `classes`, from its name or from what `describe` gave."""
    name = identifier if isinstance(identifier, str) else identifier["class_name"]
    for known, kind in classes.items():
        if known.lower() == name.lower().replace("_", ""):
            return kind() if isinstance(identifier, str) else kind.from_config(identifier["config"])
    raise ValueError(f"There is no {what} {name!r}. The choices are {', '.join(classes)}.")
