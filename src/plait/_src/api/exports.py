"""Lazy re-exports for the public tree.

A public module lists its names as imports under `if TYPE_CHECKING:`, where editors and type
checkers see them, and then calls `export(globals())`. The same lines are read when a name is first
used. Every Python that the launcher starts imports this file, so it loads nothing it can avoid.
"""

from __future__ import annotations

import importlib
import sys

_VERSION_1 = "plait.compat.v1"
_TRACEBACKS = "plait._src.core.tracebacks"
_TABLES = ("plait._src.api.deep.modules", "plait._src.api.unsupported")
_FROM_KERAS = ("keras", "losses", "metrics")
"""They are not in `dir`, so that what walks the tree does not import Keras."""
_KERAS_DATA = ("datasets", "preprocessing")
"""They work on arrays, so Keras 3's serve version 1 too."""
_SHARED_WITH_KERAS = ("plait.initializers", "plait.optimizers", "plait.optimizers.schedules")
_ONLY_IN_KERAS = "LossScaleOptimizer MultiOptimizer Muon OptimizerMap ScheduleFreeAdamW legacy"
watchers: list = []  # type: ignore[type-arg]
"""Functions that see each value when it is first served."""
_sources: dict[str, dict[str, tuple[str, str | None]]] = {}


def export(namespace: dict[str, object]) -> None:
    """Give the module with these globals the names that its `TYPE_CHECKING` block imports."""
    module_name = str(namespace["__name__"])
    del namespace["TYPE_CHECKING"], namespace["export"]
    until_keras: dict[str, object] = {}
    """Served values that cannot go in the namespace, since importing Keras replaces them."""

    def get(name: str) -> object:
        if name in until_keras and "keras" not in sys.modules:
            return until_keras[name]
        sources = sources_of(module_name)
        if name == "__all__":
            return sorted(name for name in sources if not name.startswith("_"))
        is_shared = module_name in _SHARED_WITH_KERAS and not name.startswith("_")
        if is_shared and (from_keras := _from_keras(module_name, name)) is not None:
            return from_keras
        if name not in sources:
            if (stand_in := stand_in_for(module_name, name)) is not None:
                return stand_in
            try:
                raise AttributeError(explain_missing(module_name, name))
            except AttributeError as error:
                if not name.startswith("_"):
                    importlib.import_module(_TRACEBACKS).hide_frames(error)
                raise
        value = _load(*sources[name])
        if not sources[name][0].startswith("plait._src.cli"):
            value = published(value, module_name, name)
        for watcher in watchers:
            watcher(value)
        # The version strings change when `plait.install` chooses a version.
        if not isinstance(value, str):
            (until_keras if is_shared else namespace)[name] = value
        return value

    def names() -> list[str]:
        return sorted({*sources_of(module_name), *(n for n in namespace if n.startswith("__"))})

    namespace.update(__getattr__=get, __dir__=names)


def published(value: object, module_name: str, name: str) -> object:
    """What a program gets for `value`: its functions hide plait's frames from tracebacks."""
    if not callable(value):
        return value
    return importlib.import_module(_TRACEBACKS).published(value, module_name, name)


def _from_keras(module_name: str, name: str) -> object:
    """What Keras has for a name that is plait's own only until Keras is imported."""
    if module_name == "plait.optimizers" and name in _ONLY_IN_KERAS.split():
        return getattr(importlib.import_module("plait").keras.optimizers, name)
    handover = importlib.import_module("plait._src.api.training.handover")
    handover.watch_for_keras()
    return getattr(handover.module_in_keras(module_name.removeprefix("plait.")), name, None)


def stand_in_for(module_name: str, name: str) -> object:
    """What Keras, or the tables of deep modules and unsupported features, have for a name."""
    if name.startswith("_") and name not in ("__path__", "__internal__"):
        return None
    if module_name == "plait" and name in _FROM_KERAS:
        return importlib.import_module("plait._src.cli.keras_loading").module_for(name)
    if module_name == f"{_VERSION_1}.keras" and name in _KERAS_DATA:
        return importlib.import_module("plait._src.cli.keras_loading").module_for(name)
    deep, unsupported = map(importlib.import_module, _TABLES)
    if name == "__path__":
        # Python imports a module's children only if it has a path.
        return [] if deep.has_modules(module_name) or unsupported.has_modules(module_name) else None
    return deep.find(module_name, name) or unsupported.find(module_name, name)


def tabled_spec(name: str) -> object:
    """How to import a module that only a table describes, or `None`."""
    deep, unsupported = map(importlib.import_module, _TABLES)
    return deep.find_spec(name) or unsupported.find_spec(name)


class _TabledModules:
    """The last finder, which is asked only for modules that have no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        return tabled_spec(name) if is_public_module(name) else None


def sources_of(module_name: str) -> dict[str, tuple[str, str | None]]:
    """Each name of a public module, with the module that it comes from and its name there."""
    if module_name not in _sources:
        import ast

        loader = importlib.import_module(module_name).__loader__
        sources: dict[str, tuple[str, str | None]] = {}
        for block in ast.parse(loader.get_source(module_name)).body:  # type: ignore[union-attr]
            for line in block.body if isinstance(block, ast.If) else ():
                if isinstance(line, ast.ImportFrom) and line.module != "typing":
                    origin = str(line.module)
                    sources.update({a.asname or a.name: (origin, a.name) for a in line.names})
                elif isinstance(line, ast.Import):
                    sources.update({a.asname or a.name: (a.name, None) for a in line.names})
        _sources[module_name] = sources
    return _sources[module_name]


def is_public_module(name: str) -> bool:
    return name.split(".")[0] == "plait" and "._src" not in name


def _load(origin: str, name: str | None) -> object:
    if name is None:
        return importlib.import_module(origin)
    if is_public_module(origin):
        return importlib.import_module(f"{origin}.{name}")
    return getattr(_import(origin), name)


def _import(name: str) -> object:
    if name.startswith("plait._src.cli"):
        return importlib.import_module(name)
    return importlib.import_module("plait._src.core.interrupts").import_whole(name)


def is_version_1_name(module_name: str, name: str) -> bool:
    """Whether a module of the version 2 tree lacks a name that its version 1 twin has."""
    is_listed = getattr(sys.modules[module_name].__loader__, "get_source", None)
    if module_name.startswith("plait.compat") or not is_listed or name in sources_of(module_name):
        return False
    twin = _VERSION_1
    for part in module_name.split(".")[1:]:
        if part not in sources_of(twin):
            return False
        twin = getattr(sys.modules[twin], part).__name__
    return name in sources_of(twin)


def explain_missing(module_name: str, name: str) -> str:
    place = module_name.removeprefix("plait")
    message = f"module 'tensorflow{place}' has no attribute {name!r}"
    if name.startswith("_"):
        return message
    if is_version_1_name(module_name, name):
        return (
            f"{message}. It belongs to TensorFlow 1: run the program with `plait python --v1`, "
            f"or write tf.compat.v1{place}.{name}."
        )
    return f"{message}. This is plait: if TensorFlow has that name, plait does not have it yet."


sys.meta_path.append(_TabledModules())  # type: ignore[arg-type]
