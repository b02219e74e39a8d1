"""Variables of a graph as `VariableDef`s, which name their nodes."""

from __future__ import annotations

from typing import Any

from plait._src.core.graph import get_default_graph, is_reference
from plait._src.core.tensor_shape import as_pattern
from plait._src.formats.schema import message_class
from plait._src.frontend.variable_creation import Storage


def within_scope(name: str, scope: str | None) -> str:
    """What `name` is called after an import under `scope`."""
    return f"{scope.rstrip('/')}/{name}" if scope else name


def without_scope(name: str, scope: str | None) -> str | None:
    """What `name` is called in an export of `scope`, or `None` if it lies outside."""
    prefix = within_scope("", scope)
    return name.removeprefix(prefix) if name.startswith(prefix) else None


def storage_from_proto(variable_def: Any, import_scope: str | None) -> Storage:
    """The nodes of the default graph that `variable_def` names."""

    def find(name: str) -> Any:
        graph = get_default_graph()
        return graph.as_graph_element(within_scope(name, import_scope)) if name else None

    handle = find(variable_def.variable_name)
    if hasattr(handle, "_fact") and is_reference(handle):
        dtype, declared = handle.dtype, as_pattern(handle.shape)
    elif hasattr(handle, "_fact") and handle._fact.content is not None:
        dtype, declared = handle._fact.content.dtype, handle._fact.content.shape
    else:
        raise ValueError(f"{variable_def.variable_name!r} is not the tensor of a variable.")
    initializer = find(variable_def.initializer_name)
    # Early files do not name the initial value.
    initial = find(variable_def.initial_value_name) if variable_def.initial_value_name else None
    if initial is None and initializer is not None:
        initial = next(iter(getattr(initializer, "inputs", ())[1:]), None)
    snapshot = find(variable_def.snapshot_name)
    return Storage(handle.op.name, handle, dtype, declared, None, initializer, initial, snapshot)


def variable_to_proto(variable: Any, export_scope: str | None) -> Any:
    storage = variable._storage
    if storage.cell is not None:
        raise RuntimeError("An eager variable is in no graph, so it has no VariableDef.")
    if without_scope(storage.handle.name, export_scope) is None:
        return None

    def name_of(element: Any) -> str:
        return "" if element is None else without_scope(element.name, export_scope) or ""

    whole = variable._save_slice_info
    return message_class("VariableDef")(
        variable_name=name_of(storage.handle),
        initial_value_name=name_of(storage.initial_value),
        initializer_name=name_of(storage.initializer),
        snapshot_name=name_of(storage.snapshot),
        save_slice_info_def=whole and whole.to_proto(export_scope),
        is_resource=not is_reference(storage.handle),
        trainable=variable.trainable,
        synchronization=variable.synchronization.value,
        aggregation=variable.aggregation.value,
    )
