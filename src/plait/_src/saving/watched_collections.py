"""Lists and dictionaries that tell a restore of the items that they gain.

Python's own cannot be watched. So while a checkpoint has values for items that one lacks, its owner
holds one of these in its place. That passes everything on to the original, which thus stays right
for whoever else holds it, and which gets its place back when the last item has come.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex

from plait._src.frontend.tracking import announce, watchers_of
from plait._src.saving.trackables import original

_READS = "__contains__ __eq__ __getitem__ __iter__ __len__ __ne__ __repr__ __reversed__ copy"
_WRITES = "__delitem__ __setitem__ clear pop"


class _Watched:
    _target: Any

    def __new__(cls, *arguments: Any) -> Any:
        # Code that makes a collection of the same type as another wants a plain one.
        return (list if issubclass(cls, list) else dict)(*arguments)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._target)

    def _original(self) -> Any:
        return self._target

    def _refresh(self: Any) -> None:
        """Keep a copy of the items, since code in C reads them without calling a method."""
        items = self._target
        if isinstance(self, list):
            list.__init__(self, items)
        else:
            dict.clear(self)
            dict.update(self, items)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return copy.copy, (self._target,)


def _passed_on(name: str, writes: bool) -> Callable[..., Any]:
    def method(self: _Watched, *args: Any, **kwargs: Any) -> Any:
        result = getattr(self._target, name)(*args, **kwargs)
        if writes:
            self._refresh()
            announce(self)
        # `+=` stores its result, which must not bring back a stand-in whose work is done.
        return self if result is self._target and watchers_of(self).callbacks else result

    return method


def _watched_type(base: type, reads: str, writes: str) -> type:
    methods = {name: _passed_on(name, False) for name in f"{_READS} {reads}".split()}
    methods |= {name: _passed_on(name, True) for name in f"{_WRITES} {writes}".split()}
    return type(f"Watched{base.__name__.title()}", (_Watched, base), methods)


_WatchedList = _watched_type(
    list, "__add__ count index", "__iadd__ __imul__ append extend insert remove reverse sort"
)
_WatchedDict = _watched_type(dict, "get items keys values", "__ior__ popitem setdefault update")
_WatchedDict.__getattr__ = lambda self, name: getattr(self._target, name)  # type: ignore[attr-defined]


class AnnouncingList(list[Any]):
    """A list that always announces new items, for an owner that hands it to others to fill."""

    def append(self, item: Any) -> None:
        super().append(item)
        announce(self)

    def extend(self, items: Iterable[Any]) -> None:
        super().extend(items)
        announce(self)

    def insert(self, index: SupportsIndex, item: Any) -> None:
        super().insert(index, item)
        announce(self)

    def __iadd__(self, items: Iterable[Any]) -> AnnouncingList:  # type: ignore[misc, override]
        self.extend(items)
        return self

    def __setitem__(self, index: Any, item: Any) -> None:
        super().__setitem__(index, item)
        announce(self)


def is_watched(value: Any) -> bool:
    return issubclass(type(value), (_Watched, AnnouncingList))


def watched(collection: Any) -> Any:
    """A stand-in for a list or a dictionary that announces its changes."""
    made: Any = (
        list.__new__(_WatchedList) if isinstance(collection, list) else dict.__new__(_WatchedDict)
    )
    made._target = collection
    made._refresh()
    return made


def places_of(collection: Any, owner: Any) -> list[tuple[Any, Any]]:
    """Each container and key by which `owner` holds `collection` or a stand-in for it."""
    if isinstance(owner, tuple):
        return []
    holder = owner if isinstance(owner, (list, dict)) else vars(owner)
    items = holder.items() if isinstance(holder, dict) else enumerate(holder)
    return [(holder, key) for key, item in items if original(item) is collection]
