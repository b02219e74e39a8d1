"""The stored form of plait's objects.

A pickle names `plait.pickling.restore`, a format, and a key of the tables here. Pickles outlive the
layout of this package, so a key stays for ever, and follows its code when that moves.
"""

from __future__ import annotations

import copyreg
import importlib
import sys
from typing import Any, SupportsIndex, TypeAlias

FORMAT = 1
"""Raise it when the arguments of a maker change, or the attributes of a class in `_FAMILIES`."""

Reduction: TypeAlias = tuple[Any, ...]

_MAKERS = {
    "asset": "saving.assets:asset_from",
    "dtype": "core.dtypes:as_dtype",
    "function": "frontend.function_pickles:function_from",
    "graph": "saving.graph_pickles:graph_model_from",
    "graph function": "saving.graph_pickles:pruned_from",
    "graph signature": "saving.graph_pickles:signature_from",
    "graph signatures": "saving.graph_loading:signatures_of",
    "handle": "frontend.pickling:handle_of",
    "library": "saving.model_pickles:loader_from",
    "loaded function": "saving.model_pickles:loaded_function_from",
    "loaded trace": "saving.model_pickles:trace_of",
    "method": "frontend.function_pickles:method_from",
    "object": "core.pickling:blank",
    "shape": "core.tensor_shape:TensorShape",
    "signatures": "saving.model_pickles:signatures_from",
    "spec": "frontend.specs:TensorSpec",
    "table": "ops.tables:table_from",
    "dense table": "ops.dense_tables:dense_table_from",
    "trace": "saving.trace_pickles:trace_from",
}

_FAMILIES = {
    "assets": "saving.assets",
    "averages": "api.training.moving_averages",
    "checkpoints": "saving.checkpoints",
    "initializers": "api.training.initializers",
    "loaded": "saving.loading saving.graph_loading",
    "modules": "frontend.module frontend.tracking",
    "optimizers": "api.training.optimizers api.training.rarer_optimizers api.v1.slots",
    "random": "api.generators",
    "schedules": "api.training.schedules",
    "tables": "api.lookup api.mutable_tables api.contrib.lookup",
    "values": "core.indexed_slices core.operators frontend.composite_specs "
    "frontend.sparse_tensor frontend.ragged_tensor",
    "version 1": "api.v1.optimizers api.v1.rarer_optimizers api.v1.wrapping",
}
"""The modules of the classes that pickle as their attributes. A class keeps its name."""


def pickled_as(name: str) -> Any:
    """A function of `plait.pickling`."""
    return getattr(importlib.import_module("plait.pickling"), name)


def reduced(kind: str, *arguments: Any) -> Reduction:
    """What `__reduce__` returns for the object that the maker `kind` gives for `arguments`."""
    return pickled_as("restore"), (FORMAT, kind, *arguments)


def restore(version: int, kind: str, *arguments: Any) -> Any:
    """The object that was pickled as this kind, in this version of the format."""
    if version > FORMAT:
        raise _from_later_release(f"format {version}")
    if kind not in _MAKERS:
        raise _from_later_release(f"a {kind!r}")
    module, _, name = _MAKERS[kind].partition(":")
    return getattr(importlib.import_module(f"plait._src.{module}"), name)(*arguments)


def _from_later_release(what: str) -> Exception:
    from pickle import UnpicklingError

    return UnpicklingError(
        f"This pickle has {what}, which only a later release of plait reads. Upgrade plait here."
    )


def blank(family: str, name: str) -> Any:
    """An object that has yet to get its attributes."""
    for module in _FAMILIES.get(family, "").split():
        if kind := getattr(importlib.import_module(f"plait._src.{module}"), name, None):
            return object.__new__(kind)
    raise _from_later_release(f"a {name}")


def _family_of(kind: type) -> str | None:
    # `__module__` does not tell: the launcher and Keras change it.
    found = [
        (kind.__module__ != f"plait._src.{module}", family)
        for family, modules in _FAMILIES.items()
        for module in modules.split()
        if getattr(sys.modules.get(f"plait._src.{module}"), kind.__name__, None) is kind
    ]
    return min(found)[1] if found else None


class PickledByAttributes:
    """Pickles as any object does, but a class of `_FAMILIES` goes by its lasting name."""

    __slots__ = ()

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        reduction = super().__reduce_ex__(max(int(protocol), 2))
        is_plain = reduction[0] is copyreg.__newobj__  # type: ignore[attr-defined]
        if not is_plain or (family := _family_of(type(self))) is None:
            return reduction
        return *reduced("object", family, type(self).__name__), *reduction[2:]


class Unpicklable:
    """An object that means something only in its own process. A shallow copy is allowed."""

    __slots__ = ()

    _send_instead: str

    def __reduce__(self) -> Reduction:
        raise TypeError(
            f"This {type(self).__name__} cannot be pickled or deep-copied. {self._send_instead}"
        )

    def __copy__(self) -> Any:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin
