"""Python and NumPy values to tensors, by TensorFlow's rules."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, seams
from plait._src.core.context import state
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, dtype_of_array, fact_of_array
from plait._src.core.graph import current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import Dimension, TensorShape

_PLAIN = frozenset({int, float, bool, str, bytes, complex})
# The kinds of Python value that each kind of dtype takes without losing anything but precision.
_ACCEPTS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}
_PYTHON_DEFAULTS = {"f": dtypes.float32, "c": dtypes.complex128, "b": dtypes.bool}


def is_tensor_like(value: Any) -> bool:
    return type(value) is Tensor or hasattr(type(value), "__tf_tensor__")


def dtype_of(value: Any) -> DType:
    """The type of the elements of what is like a tensor. Keras's variables give it as a string."""
    return dtypes.as_dtype(value.dtype)._base


def unwrapped(value: Any) -> Any:
    """The variable inside one of Keras's. Any other value is itself."""
    is_wrapper = getattr(type(value), "_should_act_as_resource_variable", False)
    inner = getattr(value, "_value", None) if is_wrapper else None
    return value if inner is None else inner


def contains_tensor(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return not _PLAIN.issuperset(map(type, value)) and any(map(contains_tensor, value))
    return is_tensor_like(value)


def _plain(value: Any) -> Any:
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"The shape {value} is not fully known, so it cannot be a tensor.")
        return value.as_list() or np.zeros(0, np.int32)
    if isinstance(value, Dimension):
        if value.value is None:
            raise ValueError("An open dimension cannot be a tensor. Use tf.shape.")
        return value.value
    if isinstance(value, (list, tuple)) and not _PLAIN.issuperset(map(type, value)):
        return [_plain(item) for item in value]
    return value


def _strings(value: Any) -> Array:
    array = np.array(value, object)
    flat = array.reshape(-1)
    for index, item in enumerate(flat):
        if isinstance(item, (list, tuple)):
            raise ValueError("Cannot make a tensor from lists of different lengths.")
        if item is None:
            raise ValueError("Cannot make a tensor from None.")
        if not isinstance(item, (str, bytes)):
            raise TypeError(f"Cannot put {item!r}, a {type(item).__name__}, in a string tensor.")
        flat[index] = item.encode() if isinstance(item, str) else bytes(item)
    return flat.reshape(array.shape)


def _first_leaf(value: Any) -> Any:
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    return value


def to_array(value: Any, dtype: DType | None = None) -> Array:
    """A new array for a value that holds no graph tensor. Nothing else refers to its memory."""
    value = _plain(value)
    try:
        array = np.array(value, order="C")
    except ValueError:
        raise ValueError("Cannot make a tensor from lists of different lengths.") from None
    kind = array.dtype.kind
    if kind in "SUT" or dtype is dtypes.string:
        if dtype not in (None, dtypes.string):
            raise TypeError(f"Cannot convert text to {dtype!r}.")
        return _strings(value)
    if kind == "O":
        return _from_objects(array, dtype)
    first = _first_leaf(value)
    from_numpy = hasattr(first, "__array__")
    if dtype is None and first is not value and isinstance(first, (np.generic, np.ndarray)):
        dtype = _dtype_of_list(array, first)
    elif dtype is None:
        dtype = dtypes.as_dtype(array.dtype) if from_numpy else _default_dtype(array)
    elif not from_numpy and array.size and kind not in _ACCEPTS.get(dtype._kind, ""):
        if not (dtype is dtypes.bool and kind == "i" and np.isin(array, (0, 1)).all()):
            raise TypeError(f"Cannot convert {_shorten(value)} to {dtype!r}.")
    elif not dtype.is_numpy_compatible:
        raise TypeError(f"Cannot convert {_shorten(value)} to {dtype!r}.")
    wanted = dtypes.numpy_dtype(dtype)
    if array.dtype == wanted:
        return array
    with np.errstate(all="ignore"):
        return array.astype(wanted)


def _from_objects(array: Array, dtype: DType | None) -> Array:
    items = array.ravel().tolist()
    if dtype is None and all(isinstance(item, (str, bytes)) for item in items):
        return _strings(array)
    for item in items:
        if not isinstance(item, (int, float, np.number)):
            raise ValueError(f"Cannot make a tensor from {_shorten(item)}.")
    if dtype is None or not (dtype.is_floating or np.array(items).dtype.kind != "O"):
        raise ValueError(f"Cannot make a tensor from {_shorten(array)}: no dtype holds it.")
    return array.astype(dtypes.numpy_dtype(dtype))


def _default_dtype(array: Array) -> DType:
    kind = array.dtype.kind
    if kind == "i":
        fits = not array.size or (array.min() >= -(2**31) and array.max() < 2**31)
        return dtypes.int32 if fits else dtypes.int64
    return _PYTHON_DEFAULTS.get(kind) or dtypes.as_dtype(array.dtype)


def _dtype_of_list(array: Array, first: np.generic | Array) -> DType:
    """For a list that starts with a NumPy value. TensorFlow avoids NumPy's types of 64 bits."""
    is_eager, kind = current_graph() is None, array.dtype.kind
    if first.ndim and not is_eager:
        # There TensorFlow takes arrays only in the likes of `tf.stack`, which keep their type.
        return dtypes.as_dtype(array.dtype)
    # Eager code reads NumPy's integers and complex numbers as it reads Python's.
    if array.dtype == np.int64 or (is_eager and kind in "iu" and array.max(initial=0) < 2**63):
        return _default_dtype(array.astype(np.int64, copy=False))
    if is_eager and kind == "c":
        return dtypes.complex128
    if array.dtype != np.float64:
        return dtypes.as_dtype(array.dtype)
    # Eager code follows the first float. A graph narrows numbers whatever their types.
    return dtypes.as_dtype(first.dtype) if is_eager and first.dtype.kind == "f" else dtypes.float32


def _shorten(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def literal(value: Any, dtype: DType | None = None) -> Array:
    """`to_array`, with short paths for arrays, small numbers and lists of sizes."""
    kind = type(value)
    if kind is np.ndarray:
        found = dtypes.BY_NUMPY.get(value.dtype)
        if found is not None and (dtype is None or dtype is found):
            return value.copy()
    elif (kind is float or kind is int) and -1e4 < value < 1e4:
        if dtype is None:
            return np.array(value, np.float32 if kind is float else np.int32)
        if dtype._kind == "f" or (dtype._kind == "i" and kind is int and -128 <= value < 128):
            return np.array(value, dtypes.numpy_dtype(dtype))
    elif kind is list and value and (dtype is None or dtype is dtypes.int32):
        for item in value:
            if type(item) is not int or not -(2**31) <= item < 2**31:
                break
        else:
            return np.array(value, np.int32)
    return to_array(value, dtype)


def from_array(array: Array, name: str | None = None) -> Tensor:
    """A tensor for an array that nobody will write to: eager, or a constant of the graph."""
    graph = current_graph()
    if graph is None:
        return Tensor(array, dtype_of_array(array))
    return graph.add_constant(fact_of_array(array), name)


def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """The tensor for a tensor, a variable, an array, or Python numbers, text or lists of them."""
    if dtype is not None:
        dtype = dtypes.as_dtype(dtype)._base
    if type(value) is not Tensor:
        if hasattr(type(value), "__tf_tensor__"):
            value = value.__tf_tensor__(dtype, name)
        elif contains_tensor(value):
            value = _pack(value, dtype, name)
        else:
            return from_array(_hinted(value, dtype, dtype_hint), name)
    if dtype is not None and value.dtype._base is not dtype:
        message = f"Expected a {dtype.name} tensor, but got a {value.dtype.name} one. Use tf.cast."
        raise ValueError(located(message, user_location()))
    return value


def _hinted(value: Any, dtype: DType | None, hint: Any) -> Array:
    if dtype is None and hint is not None:
        wanted = dtypes.as_dtype(hint)._base
        kind = getattr(getattr(value, "dtype", None), "kind", "b")
        if kind in _ACCEPTS.get(wanted._kind, kind):
            try:
                return literal(value, wanted)
            except (TypeError, ValueError):
                pass
    return literal(value, dtype)


def _item_dtype(item: Any, asked: DType | None, first: DType) -> DType | None:
    if is_tensor_like(item):
        return None
    return asked if contains_tensor(item) else asked or first


def _pack(values: Any, dtype: DType | None, name: str | None) -> Tensor:
    leaf = values
    while isinstance(leaf, (list, tuple)):
        leaf = next(item for item in leaf if contains_tensor(item))
    first = dtype_of(leaf)
    items = [convert_to_tensor(v, _item_dtype(v, dtype, first)) for v in values]
    is_eager = state.graph is None and all(item._value is not None for item in items)
    if dtype is not None and (dtype is not first or is_eager):
        # As in TensorFlow, tensors in a list are cast to the type that was asked for.
        cast = seams.apply_named("Cast")
        items = [item if item.dtype._base is dtype else cast(item, DstT=dtype) for item in items]
    return seams.apply_named("Pack")(items, name=name or "packed")
