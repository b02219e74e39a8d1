"""Pickles of a model that was saved from objects.

Its objects pickle one by one, as any others do. A function has the model's library, which the
pickle holds once, and the variables, tables and assets that it captures itself.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any

from plait._src.core.pickling import Reduction, reduced
from plait._src.formats.schema import message_class, parse_message
from plait._src.saving.loading import RestoredResource, _Loader
from plait._src.saving.restored_functions import (
    RestoredConcreteFunction,
    RestoredFunction,
    SignatureMap,
)


def reduce_loader(loader: _Loader) -> Reduction:
    """The graph's own nodes are left out: they are for sessions, and repeat the constants."""
    bare = message_class("MetaGraphDef")()
    bare.graph_def.library.CopyFrom(loader.meta_graph.graph_def.library)
    bare.object_graph_def.CopyFrom(loader.meta_graph.object_graph_def)
    return reduced("library", bare.SerializeToString(deterministic=True))


def loader_from(meta_graph: bytes) -> _Loader:
    return _Loader(parse_message("MetaGraphDef", meta_graph), "a pickle")


def reduce_loaded_function(loader: _Loader, number: int) -> Reduction:
    node, library = loader.nodes[number], loader.meta_graph.graph_def.library
    names = [*node.function.concrete_functions, node.bare_concrete_function.concrete_function_name]
    names += [pair.gradient_func for pair in library.registered_gradients]
    return reduced("loaded function", loader, number, _captures(loader, names))


def _captures(loader: _Loader, names: Iterable[str]) -> dict[int, Any]:
    saved = [loader.saved_functions[name] for name in names if name in loader.saved_functions]
    captures = {}
    for number in sorted({number for each in saved for number in each.bound_inputs}):
        # A gradient also captures tensors of its function's graph, which are no objects.
        if (found := loader.objects.get(number)) is not None:
            is_table = isinstance(found, RestoredResource)
            captures[number] = found.resource_handle if is_table else found
    return captures


def loaded_function_from(loader: _Loader, number: int, captures: dict[int, Any]) -> Any:
    loader.objects.update(captures)
    return loader.function(number)


def trace_of(function: RestoredFunction, index: int) -> RestoredConcreteFunction:
    return function.concrete_functions[index]


def signatures_from(functions: Mapping[str, Any]) -> SignatureMap:
    return SignatureMap({key: functools.partial(functions.__getitem__, key) for key in functions})
