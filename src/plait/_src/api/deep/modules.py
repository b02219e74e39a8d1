"""The deep modules, each a lazy view of the names that the table gives it."""

from __future__ import annotations

import builtins
import functools
import importlib
import re
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

from plait._src.api import exports, unsupported, version
from plait._src.api.deep.table import TABLE
from plait._src.api.internals.table import TABLE as INTERNALS
from plait._src.formats import schema

_VERSION_1 = "plait.compat.v1"
_OPS = "ops"
_ABSENT = object()
"""`None` would not do: it is `newaxis`."""
_VERSIONED = re.compile(r"(\w+?)(?:_v|V)([12])")


class _Contents(NamedTuple):
    places: dict[str, str]
    """Where each listed name is."""
    views: list[str]
    """The modules whose names it has too."""
    children: set[str]


def _expanded(key: str) -> list[str]:
    start, _, rest = key.partition("{")
    choices, _, end = rest.partition("}")
    return [start + choice + end for choice in choices.split(",")]


def _entries() -> Iterator[tuple[str, str]]:
    for key, words in (*TABLE.items(), *INTERNALS.items()):
        for path in _expanded(key):
            yield f"{_VERSION_1 if path.startswith('contrib.') else 'plait'}.{path}", words
    for file in schema.files():
        if file.startswith(("tensorflow/core/", "tensorflow/python/")):
            path = file.removeprefix("tensorflow").removesuffix(".proto").replace("/", ".")
            yield f"plait{path}_pb2", ""


@functools.cache
def _layout() -> dict[str, _Contents]:
    layout: dict[str, _Contents] = {}
    for module, words in _entries():
        contents = layout.setdefault(module, _Contents({}, [], set()))
        for word in words.split():
            name, _, place = word.rpartition("=")
            if place == _OPS or place.endswith("*"):
                contents.views.append(place)
            else:
                contents.places[name or re.split("[.:]", place)[-1]] = place
        while module not in ("plait", f"{_VERSION_1}.contrib"):
            module, _, child = module.rpartition(".")
            layout.setdefault(module, _Contents({}, [], set())).children.add(child)
    return layout


def has_modules(module_name: str) -> bool:
    return module_name in _layout()


def find(module_name: str, name: str) -> ModuleType | None:
    """The deep module that has this name in a public module, if there is one."""
    parent = "plait" if module_name == _VERSION_1 else module_name
    if parent not in _layout() or name not in _layout()[parent].children:
        return None
    return importlib.import_module(f"{parent}.{name}")


def _at(place: str) -> Any:
    """What is at a place of the table. An `AttributeError` if plait lacks it."""
    if ":" in place:
        home, _, name = place.partition(":")
        return getattr(importlib.import_module(f"plait._src.{home}"), name)
    root, *path = place.split(".")
    is_version_1 = root == "v1" or (root == "tf" and version.RELEASES[1] == version.VERSION)
    top = importlib.import_module(_VERSION_1 if is_version_1 else "plait")
    return functools.reduce(getattr, path, top)


def _viewed(view: str) -> Any:
    """An object whose attributes are the view's names, or `None`."""
    if view == _OPS:
        return importlib.import_module("plait._src.api.deep.generated").FUNCTIONS
    if view.endswith(":*"):
        return importlib.import_module(f"plait._src.{view[:-2]}")
    try:
        return _at(view[:-2])
    except AttributeError:
        return None


def _names_in(view: str) -> list[str]:
    owner = _viewed(view)
    if view.endswith(":*"):
        return list(owner.__all__)
    names = [name for name in dir(owner) if not name.startswith("_")]
    if view == _OPS:
        return names
    return [name for name in names if not isinstance(getattr(owner, name), ModuleType)]


def _from_view(view: str, name: str) -> Any:
    owner = _viewed(view)
    if view.endswith(":*"):
        return getattr(owner, name) if name in owner.__all__ else _ABSENT
    value = getattr(owner, name, _ABSENT)
    # Only these few public packages pass their modules on: `math_ops.math` would be a surprise.
    is_passed_on = view.startswith("v1.contrib.") and name != "python"
    return _ABSENT if isinstance(value, ModuleType) and not is_passed_on else value


def _from_views(module_name: str, name: str) -> Any:
    views = _layout()[module_name].views
    public = [view for view in views if view.startswith("v1.")]
    attempts = [(view, name) for view in views if view != _OPS]
    if parts := _VERSIONED.fullmatch(name):
        attempts += [(f"v{parts[2]}{view[2:]}", parts[1]) for view in public]
    attempts += [(view, name) for view in views if view == _OPS]
    for view, wanted in attempts:
        if (value := _from_view(view, wanted)) is not _ABSENT:
            return value
    return _ABSENT


def _value(module_name: str, name: str) -> Any:
    places, views, children = _layout()[module_name]
    if name in places:
        try:
            value = _at(places[name])
        except AttributeError:
            value = _ABSENT
    elif name in children:
        return find(module_name, name)
    elif (value := _from_views(module_name, name)) is _ABSENT:
        value = unsupported.find(module_name, name) or _ABSENT
    if value is _ABSENT:
        raise AttributeError(exports.explain_missing(module_name, name))
    is_private = ":" in places.get(name, "") or any(
        view.endswith(":*") and name in _names_in(view) for view in views
    )
    return exports.published(value, module_name, name) if is_private else value


def _names(module_name: str) -> list[str]:
    """What `import *` gives. The top level's `range` and `tuple` would spoil the importer's."""
    places, views, _ = _layout()[module_name]
    if len(views) > 1:
        views = [view for view in views if view != _OPS]
    viewed = {name for view in views for name in _names_in(view)}
    names = {*places, *(viewed - set(vars(builtins)) if "v1.*" in views else viewed)}
    return sorted(name for name in names if not name.startswith("_"))


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        def get(name: str) -> Any:
            if name == "__all__":
                return _names(module.__name__)
            if name.startswith("__"):
                raise AttributeError(exports.explain_missing(module.__name__, name))
            value = vars(module)[name] = _value(module.__name__, name)
            return value

        def names() -> list[str]:
            return sorted({*_names(module.__name__), *_layout()[module.__name__].children})

        vars(module)["__file__"] = __file__
        if module.__name__.endswith("_pb2"):
            # At once, since a program's own `_pb2` modules import these only to register them.
            path = module.__name__.removeprefix("plait").removesuffix("_pb2").replace(".", "/")
            contents = schema.file_contents(f"tensorflow{path}.proto")
            places = _layout()[module.__name__].places
            vars(module).update(contents, **{name: _at(place) for name, place in places.items()})
        else:
            vars(module).update(__getattr__=get, __dir__=names)


def find_spec(name: str) -> ModuleSpec | None:
    """How to import a deep module."""
    if name not in _layout():
        return None
    return ModuleSpec(name, _Loader(), is_package=True)  # type: ignore[arg-type]
