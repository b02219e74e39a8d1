"""Reading and replacing the values that one object keeps in a checkpoint.

A variable, ours or Keras's, has one. Another object has some if it defines `_checkpoint_attribute`,
their common name; `_checkpoint_layout()`, the dtype and shape of each by the suffix of its key;
`_checkpoint_tensors()`, by the same suffixes; and `_restore_tensors(tensors)`, which gives an op.
Or it may follow TensorFlow's protocol, as `Trackable` describes it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.frontend import scopes
from plait._src.frontend.variables import Variable
from plait._src.ops.plumbing import Placeholder
from plait._src.saving.trackables import Trackable, escaped
from plait._src.saving.wrapped_variables import is_unfilled, is_variable, start_from, variable_of

Layout = tuple[DType, Any]


def serializes_itself(obj: Any) -> bool:
    """Whether `obj` follows TensorFlow's protocol for objects with values."""
    has_method = isinstance(obj, Trackable) and hasattr(type(obj), "_serialize_to_tensors")
    return has_method and not is_variable(obj)


def attribute_of(obj: Any) -> str | None:
    """What the names of the values of `obj` start with, if it has any. That may be empty."""
    if is_variable(obj):
        return "VARIABLE_VALUE"
    if serializes_itself(obj):
        return ""
    return getattr(obj, "_checkpoint_attribute", None) if isinstance(obj, Trackable) else None


def has_values(obj: Any) -> bool:
    return attribute_of(obj) is not None


def _serialized(obj: Any) -> dict[str, Tensor]:
    named = obj._serialize_to_tensors().items()
    return {name: convert_to_tensor(part() if callable(part) else part) for name, part in named}


def _serialized_outside(obj: Any) -> dict[str, Tensor]:
    with scopes.init_scope():
        return _serialized(obj)


def names_of(obj: Any) -> list[str]:
    """The attributes that a checkpoint's object graph lists for `obj`."""
    if serializes_itself(obj):
        return list(_serialized_outside(obj))
    return [name] if (name := attribute_of(obj)) else []


def layout_of(obj: Any) -> dict[str, Layout]:
    """The dtype and the declared shape of each value of `obj`, by the suffix of its key."""
    if is_unfilled(obj):
        return {"": (dtypes.as_dtype(obj.dtype), tuple(obj.shape))}
    if (variable := variable_of(obj)) is not None:
        return {"": (variable.dtype.base_dtype, variable._storage.shape._sizes)}
    if serializes_itself(obj):
        named = _serialized_outside(obj).items()
        return {escaped(name): (part.dtype.base_dtype, None) for name, part in named}
    return obj._checkpoint_layout()


def home_of(obj: Any) -> Any:
    """The graph whose sessions keep the values of `obj`, or `None` if it is eager."""
    if is_unfilled(obj):
        return None
    if serializes_itself(obj):
        tensors = list(_serialized_outside(obj).values())
    else:
        variable = variable_of(obj)
        tensors = [obj.resource_handle if variable is None else variable.handle]
    return next((tensor.graph for tensor in tensors if tensor._value is None), None)


def tensors_of(obj: Any) -> dict[str, Tensor]:
    """The values of `obj` by suffix, read at this point of the current graph."""
    if (variable := variable_of(obj)) is not None:
        return {"": variable.read_value()}
    if serializes_itself(obj):
        return {escaped(name): part for name, part in _serialized(obj).items()}
    return obj._checkpoint_tensors()


def parts_of(obj: Any) -> dict[str, Any]:
    """The values of `obj` by suffix: arrays, or else what a session can fetch."""
    if (variable := variable_of(obj)) is not None:
        return {"": variable if variable._cell is None else variable._cell.read()}
    with scopes.init_scope(), scopes.inside(home_of(obj)):
        tensors = tensors_of(obj)
    return {end: part if part._value is None else part._value for end, part in tensors.items()}


def _restore(obj: Any, tensors: dict[str, Tensor]) -> Any:
    if serializes_itself(obj):
        return obj._restore_from_tensors({name: tensors[escaped(name)] for name in names_of(obj)})
    return obj._restore_tensors(tensors)


def run(fetches: Any, feeds: Any, session: Any) -> Any:
    """Run in `session`, which there must be."""
    if session is None:
        raise RuntimeError("Variables that belong to a graph need a session: pass `session`.")
    return session.run(fetches, feeds)


def evaluated(parts: dict[str, Any], session: Any) -> dict[str, Array]:
    """`parts`, with an array in the place of each one that lives in a graph."""
    fetches = {key: part for key, part in parts.items() if isinstance(part, (Tensor, Variable))}
    values = run(fetches, None, session) if fetches else {}
    return parts | {
        key: np.asarray(value, dtypes.numpy_dtype(fetches[key].dtype.base_dtype))
        for key, value in values.items()
    }


def _restore_op(obj: Any) -> tuple[dict[str, Tensor], Any]:
    """Placeholders by suffix, and the op that gives their values to an object of a graph."""
    if (variable := variable_of(obj)) is not None:
        source, update = variable._loader
        return {"": source}, update
    with scopes.inside(home_of(obj)):
        sources = {end: Placeholder(dtype=t, shape=None) for end, (t, _) in layout_of(obj).items()}
        return sources, _restore(obj, sources)


def assign_in_session(targets: Iterable[tuple[Any, Mapping[str, Array]]], session: Any) -> None:
    """Give objects of a graph their values, in one run."""
    updates = []
    feeds: dict[Tensor, Array] = {}
    for obj, arrays in targets:
        sources, update = _restore_op(obj)
        updates.append(update)
        feeds |= {source: arrays[end] for end, source in sources.items()}
    if updates:
        run(updates, feeds, session)


def assign(obj: Any, arrays: Mapping[str, Array], session: Any = None) -> None:
    """Give `obj` these values, which fit its layout. It takes the arrays over."""
    if home_of(obj) is not None:
        assign_in_session([(obj, arrays)], session)
    elif is_unfilled(obj):
        start_from(obj, Tensor(arrays[""], dtypes.as_dtype(obj.dtype)))
    elif (variable := variable_of(obj)) is not None:
        variable._cell.assign(arrays[""])
    else:
        tensors = {end: Tensor(arrays[end], dtype) for end, (dtype, _) in layout_of(obj).items()}
        with scopes.init_scope():
            _restore(obj, tensors)
