"""The places where a staged statement keeps state: names, attributes and containers."""

from __future__ import annotations

import collections
import contextlib
import operator
import threading
from collections.abc import Callable, Iterable, Iterator
from types import CellType
from typing import Any, TypeAlias

import numpy as np

from plait._src.core.conversion import is_tensor_like
from plait._src.frontend.autograph.runs import plain
from plait._src.frontend.autograph.sites import Exit, Mutation, Site
from plait._src.frontend.autograph.values import UNDEFINED, holds_traced_tensor

Scope: TypeAlias = tuple[Site, Callable[[], Any]]
"""A site, and a function that is never called: its closure holds the names of the site."""

_EVERY_EXIT = frozenset(Exit)
_CONTAINERS = (list, dict, set, collections.deque, np.ndarray)


class Place:
    """Holds one value. This base class is for state that the user's code does not see."""

    likely_changes = False
    """A loop carries its tensors and numbers without waiting to see them change."""
    captured = False
    """A nested function may read it, whichever way the statement is left."""
    own = True
    """It lasts no longer than the call, as far as can be told, so a list in it may grow."""
    line: int | None = None

    def __init__(self, text: str, value: Any = UNDEFINED, live: Iterable[Exit] = _EVERY_EXIT):
        self.text, self._value = text, value
        self.live = frozenset(live)
        """The ways to leave after which it may be read."""

    def get(self) -> Any:
        return self._value

    def set(self, value: Any) -> None:
        self._value = value

    def is_log(self, before: Any, after: Any) -> bool:
        """Whether a change is a side effect of tracing, to be left as it is."""
        return False


class _Name(Place):
    likely_changes = True

    def __init__(self, name: str, site: Site, cell: CellType | None, names: dict[str, Any]):
        super().__init__(f"`{name}`", live=(way for way in site.live if name in site.live[way]))
        self.name, self.cell, self.globals = name, cell, names
        self.captured = name in site.captured

    def get(self) -> Any:
        if self.cell is None:
            return self.globals.get(self.name, UNDEFINED)
        try:
            return self.cell.cell_contents
        except ValueError:
            return UNDEFINED

    def set(self, value: Any) -> None:
        if self.cell is not None:
            self.cell.cell_contents = value
            if value is UNDEFINED:
                del self.cell.cell_contents
        elif value is UNDEFINED:
            self.globals.pop(self.name, None)
        else:
            self.globals[self.name] = value


class Attribute(Place):
    def __init__(self, owner: Any, attribute: str, text: str, line: int | None = None) -> None:
        super().__init__(f"`{text}`")
        self.owner, self.attribute, self.line = owner, attribute, line

    def get(self) -> Any:
        return getattr(self.owner, self.attribute, UNDEFINED)

    def set(self, value: Any) -> None:
        if value is self.get():
            return
        if value is UNDEFINED:
            delattr(self.owner, self.attribute)
        else:
            setattr(self.owner, self.attribute, value)


class Frozen:
    """The contents of a container that cannot hold the result of a staged statement."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def __repr__(self) -> str:
        return repr(self.contents)


class Contents(Place):
    """What a container holds. Its value is a copy, and the same copy until the contents change."""

    def __init__(self, container: Any, mutation: Mutation, own: bool) -> None:
        super().__init__(f"`{mutation.text}`")
        self.container, self.own, self.line = container, own, mutation.line
        self._value = self._copy()

    def _copy(self) -> Any:
        if isinstance(self.container, dict):
            return dict(self.container)
        if isinstance(self.container, (list, collections.deque)):
            return list(self.container)
        return Frozen(self.container.copy())

    def _holds(self, value: Any) -> bool:
        now = self.container
        if isinstance(now, np.ndarray):
            return now.tobytes() == value.contents.tobytes()
        if isinstance(now, set):
            return bool(now == value.contents)
        if isinstance(now, dict):
            return list(now) == list(value) and all(map(operator.is_, now.values(), value.values()))
        return len(now) == len(value) and all(map(operator.is_, now, value))

    def get(self) -> Any:
        if not self._holds(self._value):
            self._value = self._copy()
        return self._value

    def set(self, value: Any) -> None:
        self._value, now = value, self.container
        if self._holds(value):
            return
        if isinstance(now, np.ndarray):
            now[...] = value.contents
        else:
            now.clear()
            fill = now.update if isinstance(now, (dict, set)) else now.extend
            fill(value.contents if isinstance(value, Frozen) else value)

    def is_log(self, before: Any, after: Any) -> bool:
        # Programs note what was traced by adding Python values to a container that outlives them.
        if self.own or after is before or holds_traced_tensor(after):
            return False
        return len(getattr(after, "contents", after)) > len(getattr(before, "contents", before))


Stores: TypeAlias = dict[tuple[int, str], tuple[Any, Any]]
"""By the id of an object and the name of an attribute: the object, and the value it had first."""


class _Watchers(threading.local):
    active: tuple[Stores, ...] = ()


_watchers = _Watchers()


@contextlib.contextmanager
def watching_stores() -> Iterator[Stores]:
    """Collect the attributes that converted code sets, in whichever function that happens."""
    before = _watchers.active
    _watchers.active = (*before, {})
    try:
        yield _watchers.active[-1]
    finally:
        _watchers.active = before


def storing(owner: Any, attribute: str) -> Any:
    """`owner`, whose attribute is about to be set."""
    for stores in _watchers.active:
        old = getattr(owner, "__dict__", {}).get(attribute, UNDEFINED)
        stores.setdefault((id(owner), attribute), (owner, old))
    return owner


def places_of(scope: Scope) -> list[Place]:
    site, closure = scope
    cells = dict(zip(closure.__code__.co_freevars, closure.__closure__ or (), strict=True))

    def name(text: Any) -> Place:
        return _Name(text, site, cells.get(text), closure.__globals__)

    def follow(mutation: Mutation) -> Any:
        value = name(mutation.path[0][1]).get()
        try:
            for kind, key in mutation.path[1:]:
                if kind == "attribute":
                    value = getattr(value, str(key))
                    continue
                key = name(key).get() if kind == "at" else key
                # Looking must not add to a defaultdict, or slice a tensor.
                if is_tensor_like(value) or (isinstance(value, dict) and key not in value):
                    return UNDEFINED
                value = value[key]
        except (AttributeError, LookupError, TypeError):
            return UNDEFINED
        return value

    objects: dict[tuple[int, str | None], Place] = {}
    for mutation in site.mutations:
        found = plain(follow(mutation))
        for item in _within(found, set()) if mutation.nested else [found]:
            key = id(item), mutation.attribute
            if key in objects or item is UNDEFINED:
                continue
            if mutation.attribute:
                objects[key] = Attribute(item, mutation.attribute, mutation.text, mutation.line)
            elif isinstance(item, _CONTAINERS):
                objects[key] = Contents(item, mutation, mutation.path[0][1] in site.own)
    return [*map(name, site.names), *objects.values()]


def _within(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) not in seen and not isinstance(value, (int, float, str)):
        seen.add(id(value))
        yield value
        if isinstance(value, (list, tuple, dict, collections.deque)):
            for item in value.values() if isinstance(value, dict) else value:
                yield from _within(plain(item), seen)
