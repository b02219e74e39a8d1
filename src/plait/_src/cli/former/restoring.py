"""Giving a module its former names once it is imported. Nothing is imported for their sake."""

from __future__ import annotations

import functools
import gc
import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from plait._src.cli.former.conversions import exempt, make_lenient
from plait._src.cli.former.table import MODULES, NAMES
from plait._src.core import switches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_IS_HEAP_TYPE = 1 << 9
_OURS = "plait._src."
_told: list[str] = []


def _tell(name: str) -> None:
    if not _told:
        _told.append(name)
        note = f"plait: {name} has been removed. --v1 restores it, and other names of its day."
        print(note, file=sys.stderr)


def _at(place: str, module: ModuleType) -> Any:
    home, has_home, path = place.rpartition(":")
    owner = importlib.import_module(home, __package__) if has_home else module
    return functools.reduce(getattr, filter(None, path.split(".")), owner)


class _Member:
    """A former method or property of a class."""

    def __init__(self, title: str, place: str, module: ModuleType) -> None:
        self._title, self._place, self._module = title, place, module

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        member = _at(self._place, self._module)
        if instance is None:
            return member
        _tell(self._title)
        if isinstance(member, property):
            return member.__get__(instance)
        return functools.partial(member, instance)


def _add_member(kind: type, name: str, member: _Member) -> None:
    # NumPy leaves descriptors that only raise in the place of some that it removed.
    if hasattr(kind, name) and type(getattr(kind, name)).__name__ != "getset_descriptor":
        return
    if kind.__flags__ & _IS_HEAP_TYPE:
        setattr(kind, name, member)
        return
    import ctypes

    # A class written in C refuses `setattr`, and `array.tostring()` is too common to go without.
    gc.get_referents(vars(kind))[0][name] = member
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


def _restore_fromstring(numpy: Any) -> None:
    """The one name that is still there, but has lost its commonest use: reading raw bytes."""
    parse = numpy.fromstring

    @functools.wraps(parse)
    def fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
        if sep:
            return parse(string, dtype, count, sep=sep)
        _tell("numpy.fromstring for raw bytes")
        data = string.encode() if isinstance(string, str) else string
        return numpy.frombuffer(data, dtype, count).copy()

    numpy.fromstring = fromstring


def _restore(module: ModuleType) -> None:
    title = module.__name__
    places = dict(word.split("=") for word in NAMES[title].split())
    own = vars(module).get("__getattr__")

    def get(name: str) -> Any:
        if name in places:
            value = _at(places[name], module)
        else:
            try:
                if own is None:
                    raise AttributeError(f"module {title!r} has no attribute {name!r}")
                return own(name)
            except AttributeError:
                others = importlib.import_module(places["*"]) if "*" in places else None
                if others is None or name.startswith("_") or name not in others.__all__:
                    raise
                value = getattr(others, name)
        _tell(f"{title}.{name}")
        return value

    for path in [path for path in places if "." in path]:
        kind, _, name = path.partition(".")
        member = _Member(f"{title}.{path}", places.pop(path), module)
        _add_member(getattr(module, kind), name, member)
    if places:
        vars(module)["__getattr__"] = get
    if title in MODULES:
        vars(module)["__all__"] = list(places)
    if title == "numpy":
        _restore_fromstring(module)
        make_lenient(module, _tell)


class _Loader:
    """Runs a module's own loader, if it has one, and then `finish`."""

    def __init__(self, finish: Callable[[ModuleType], None], own: Any = None) -> None:
        self._finish, self._own = finish, own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._own and self._own.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        if self._own is not None:
            assert module.__spec__ is not None
            module.__loader__ = module.__spec__.loader = self._own
            self._own.exec_module(module)
        self._finish(module)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _Loader(_restore), is_package=True)  # type: ignore[arg-type]
        if name not in NAMES and not name.startswith(_OURS):
            return None
        finish = _restore if name in NAMES else exempt
        for finder in sys.meta_path:
            find = None if finder is self else getattr(finder, "find_spec", None)
            if spec := find and find(name, path, target):
                spec.loader = spec.loader and _Loader(finish, spec.loader)
                return spec
        return None


@functools.cache
def restore_former_names() -> None:
    """From now on, the modules of the table have their former names."""
    switches.object_arrays = True
    sys.meta_path.insert(0, _Finder())
    for name in NAMES:
        if module := sys.modules.get(name):
            _restore(module)
    for name, module in list(sys.modules.items()):
        if name.startswith(_OURS):
            exempt(module)
