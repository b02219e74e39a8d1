"""The modules of `tensorflow_fold`, each a lazy view of some of `plait.fold`'s names."""

from __future__ import annotations

import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType

from plait._src.api.exports import sources_of
from plait._src.fold import exports

ROOT = "tensorflow_fold"
_FOLD, _LOOM, _PRIVATE = "plait.fold", "plait.fold.loom", "plait._src.fold."
_PROTO_TOOLS = ("import_proto_file", "map_proto_source_tree_path", "serialized_message_to_tree")

_LAYOUT: dict[str, str | None] = {
    "": _FOLD,
    ".blocks": None,
    ".blocks.block_compiler": _FOLD,
    ".blocks.blocks": _FOLD,
    ".blocks.layers": _FOLD,
    ".blocks.metrics": _FOLD,
    ".blocks.plan": _FOLD,
    ".blocks.result_types": _FOLD,
    ".blocks.util": _FOLD,
    ".loom": _LOOM,
    ".loom.loom": _LOOM,
    ".public": None,
    ".public.blocks": _FOLD,
    ".public.loom": _LOOM,
    ".util": None,
    ".util.proto_tools": _PRIVATE + "proto_tools",
}
"""Each module by its path below the root, and the module that its names come from."""

_HOMES = {
    "block_compiler": "block_compiler",
    "blocks": "blocks",
    "builders": "util",
    "fractal_net": "layers",
    "io_base": "result_types",
    "layers": "layers",
    "plan_options": "plan",
    "plans": "plan",
    "result_types": "result_types",
    "utilities": "util",
    "weighted_layers": "layers",
}
"""For each of plait's modules, the one in `tensorflow_fold.blocks` that had its names."""


def _home(name: str, origin: str) -> str:
    return "metrics" if name == "Metric" else _HOMES[origin.removeprefix(_PRIVATE)]


def _names(path: str) -> list[str]:
    source = _LAYOUT[path]
    if source not in (_FOLD, _LOOM):
        return [] if source is None else list(_PROTO_TOOLS)
    origins = {n: origin for n, (origin, _) in sources_of(source).items() if origin != _FOLD}
    package, _, module = path.rpartition(".")
    return [n for n in sorted(origins) if package != ".blocks" or _home(n, origins[n]) == module]


def _children(path: str) -> list[str]:
    parts = [other.rpartition(".") for other in _LAYOUT if other]
    return [child for parent, _, child in parts if parent == path]


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        path = module.__name__.removeprefix(ROOT)

        def get(name: str) -> object:
            if name == "__all__":
                return _names(path)
            if name in _children(path):
                return importlib.import_module(f"{module.__name__}.{name}")
            if name.startswith("_") or name not in _names(path):
                raise AttributeError(exports.explain_missing(module.__name__, name))
            value = getattr(importlib.import_module(str(_LAYOUT[path])), name)
            setattr(module, name, value)
            return value

        def names() -> list[str]:
            return sorted({*_names(path), *_children(path), *vars(module)})

        vars(module).update(__getattr__=get, __dir__=names)


def find_spec(name: str) -> ModuleSpec | None:
    """The spec of a module whose name starts with `tensorflow_fold`."""
    path = name.removeprefix(ROOT)
    if path in _LAYOUT:
        return ModuleSpec(name, _Loader(), is_package=bool(_children(path)))  # type: ignore[arg-type]
    return None
