"""Lazy re-exports for the API of a library other than TensorFlow, whose errors name that one."""

from __future__ import annotations

from typing import Any

from plait._src.api import exports


def export(namespace: dict[str, Any], library: str) -> None:
    """`exports.export` for a module of `library`."""
    module_name = namespace["__name__"]
    exports.export(namespace)
    get_listed = namespace["__getattr__"]

    def get(name: str) -> object:
        if name != "__all__" and name not in exports.sources_of(module_name):
            raise AttributeError(explain_missing(module_name, name, library))
        return get_listed(name)

    namespace["__getattr__"] = get


def explain_missing(module_name: str, name: str, library: str) -> str:
    message = f"module {module_name!r} has no attribute {name!r}"
    if name.startswith("_"):
        return message
    return f"{message}. This is plait: if {library} has that name, plait does not have it yet."
