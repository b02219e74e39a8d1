"""The bases of objects that checkpoints and saved models hold."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from plait._src.core import forks
from plait._src.core.pickling import PickledByAttributes
from plait._src.core.tensor import Tensor

_WATCHERS = "_restores_waiting"
_HELD = "_children_held"
"""An object's children, in the order in which they came. `True` stands for the attribute of that
name, and `False` for an attribute that is no child."""

BOOKKEEPING = frozenset((_WATCHERS, _HELD))
"""The attributes that tracking itself keeps on an object."""


class Trackable(PickledByAttributes):
    """An object with a place in an object graph.

    One with values of its own defines `_serialize_to_tensors()`, which gives them by name, and
    `_restore_from_tensors(tensors)`. One that gains children tells `announce`.
    """

    __slots__ = ()

    _foreign_state: str | None = None
    """If this object cannot read the state that TensorFlow saves for it, what to tell the user."""

    _lends_variables = False
    """Whether a `Module` that holds this object counts the variables below it as its own."""

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """What this object holds, by name. Whatever cannot be tracked is dropped later."""
        attributes = getattr(self, "__dict__", {})
        return {
            name: attributes.get(name) if child is True else child
            for name, child in attributes.get(_HELD, {}).items()
            if child is not False
        }

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        """Hold `trackable` under `name`, though it may not be an attribute."""
        if not _may_be_child(trackable):
            raise TypeError(f"Only a trackable object can be tracked, not {trackable!r}.")
        if not overwrite:
            present = Trackable._trackable_children(self).get(name)
            if _may_be_child(present) and present is not trackable:
                raise ValueError(f"Another object is tracked as {name!r}. Pass overwrite=True.")
        _hold(self, name, trackable)
        announce(self)
        return trackable


def is_followed(value: Any) -> bool:
    """Whether `value` is a list or a dictionary whose items are children.

    TensorFlow follows no subclass, and Keras counts on that to keep its own tables out.
    """
    if not isinstance(value, (list, dict)):
        return False
    kind = value.__class__
    return kind in (list, dict, OrderedDict) or kind.__module__.startswith("plait.")


def _may_be_child(value: Any) -> bool:
    return isinstance(value, (Trackable, tuple)) or is_followed(value)


def _hold(owner: Any, name: str, child: Any) -> None:
    """The order matters, since a value's key is the first of the shortest paths to it."""
    held = vars(owner).setdefault(_HELD, {})
    if held.get(name) is False:
        del held[name]
    held[name] = child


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


class _NoDependency:
    """A value on its way to an attribute that is to be no child."""

    def __init__(self, value: Any) -> None:
        self.value = value


class AutoTrackable(Trackable):
    """An object whose children are its attributes.

    As in TensorFlow, those that are set while `_self_setattr_tracking` is false are left out.
    """

    def _no_dependency(self, value: Any) -> Any:
        """Assign the result to an attribute, to keep `value` there but out of checkpoints."""
        return _NoDependency(value)

    def __setattr__(self, name: str, value: Any) -> None:
        if type(value) is _NoDependency:
            super().__setattr__(name, value.value)
            _hold(self, name, False)
            return
        super().__setattr__(name, value)
        attributes = self.__dict__
        if _may_be_child(value):
            if attributes.get("_self_setattr_tracking", True):
                # A property, or a base such as Keras's optimizer, may have stored something else.
                _hold(self, name, attributes.get(name) is value or value)
            else:
                attributes.setdefault(_HELD, {}).setdefault(name, False)
        if _WATCHERS in attributes and not isinstance(value, (int, float, str, Tensor)):
            announce(self)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self.__dict__.get(_HELD, {}).pop(name, None)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        # Those that came by another way than `__setattr__`, as a loaded model's do, count too.
        attributes = vars(self)
        noted = BOOKKEEPING.union(attributes.get(_HELD, ()))
        rest = {name: value for name, value in attributes.items() if name not in noted}
        return super()._trackable_children() | rest


class TrackableResource(Trackable):
    """An object around a resource, such as a table. A subclass defines `_create_resource`."""

    def __init__(self, device: str = "") -> None:
        self._resource_device = device

    def _create_resource(self) -> Any:
        """Make the resource, and give its handle."""
        raise NotImplementedError(f"{type(self).__name__} does not define `_create_resource`.")

    def _initialize(self) -> Any:
        """Fill the resource, if it needs that."""

    def _destroy_resource(self) -> Any:
        """Nothing, since a resource goes with its last handle."""

    @forks.cached_property
    def resource_handle(self) -> Any:
        """The handle, which is made when it is first asked for."""
        return self._create_resource()
