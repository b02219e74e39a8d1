"""The bases of objects that checkpoints and saved models hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.core.tensor import Tensor

_WATCHERS = "_restores_waiting"


class Trackable:
    """An object with a place in an object graph.

    One with values of its own defines `_serialize_to_tensors()`, which gives them by name, and
    `_restore_from_tensors(tensors)`. One that gains children tells `announce`.
    """

    __slots__ = ()

    _foreign_state: str | None = None
    """If this object cannot read the state that TensorFlow saves for it, what to tell the user."""

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """What this object holds, by name. Whatever cannot be tracked is dropped later."""
        return {}

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        """Hold `trackable` under `name`, though it may not be an attribute."""
        return trackable


class Watchers:
    """The restores that wait for an object's new children. A copy of the object has none."""

    def __init__(self) -> None:
        self.callbacks: dict[Any, Callable[[], None]] = {}

    def notify(self) -> None:
        for callback in dict.fromkeys(self.callbacks.values()):
            callback()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ()


def watchers_of(owner: Any) -> Watchers:
    """Those whom `announce` tells of changes to `owner`."""
    if not isinstance(watchers := vars(owner).get(_WATCHERS), Watchers):
        watchers = vars(owner)[_WATCHERS] = Watchers()
    return watchers


def announce(owner: Any) -> None:
    """Say that `owner` may have new children, so that a restore can give them their values."""
    if watchers := owner.__dict__.get(_WATCHERS):
        watchers.notify()


class AutoTrackable(Trackable):
    """An object whose children are its attributes."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if _WATCHERS in self.__dict__ and not isinstance(value, (int, float, str, Tensor)):
            announce(self)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != _WATCHERS}
