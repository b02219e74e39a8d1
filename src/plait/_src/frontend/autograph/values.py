"""How Python values are taken apart, compared and turned into tensors for a staged statement."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, from_array, is_tensor_like
from plait._src.core.dtypes import DType
from plait._src.core.facts import Fact
from plait._src.core.graph import FunctionGraph, current_graph
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend import nest
from plait._src.ops.casting import Cast
from plait._src.ops.creation import Fill
from plait._src.ops.lists import EmptyTensorList


class _Marker:
    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


UNDEFINED = _Marker("undefined")
UNUSED = _Marker("unused")
"""Stands for a value that nothing will read on this path."""

NUMBERS = (bool, int, float, complex)
_CONSTANTS = (*NUMBERS, str, bytes, np.generic, np.ndarray)


class Mismatch(Exception):
    """No tensor can stand for both of two values."""

    def __init__(self, first: Any, second: Any, dtype_only: bool = False) -> None:
        self.first, self.second, self.dtype_only = first, second, dtype_only

    def wording(self, subject: str, times: tuple[str, str]) -> str:
        first, second = self.first, self.second
        if self.dtype_only:
            advice = "Give both the same dtype, with tf.cast."
        elif first is UNDEFINED or second is UNDEFINED:
            advice = "Give it a value beforehand."
        elif isinstance(first, (list, tuple)) and type(first) is type(second):
            advice = "Keep its length fixed, or collect the items in a list made in the function."
        else:
            advice = "Make both tensors, or the same structure of tensors."
        message = f"{subject} is {describe(first)} {times[0]}, but {describe(second)} {times[1]}."
        return f"{message} {advice}"

    def explained(self, subject: str, times: tuple[str, str], line: int | None) -> Exception:
        location = user_location()
        if location and line:
            location = location._replace(line=line)
        kind = TypeError if self.dtype_only else ValueError
        return kind(located(self.wording(subject, times), location))


def describe(value: Any) -> str:
    if isinstance(value, list) and is_tensor_like(value):
        return "a list"
    if is_tensor_like(value):
        return f"a tensor of {dtypes.as_dtype(value.dtype).name}"
    if isinstance(value, (list, tuple)):
        return f"a {type(value).__name__} of length {len(value)}"
    if isinstance(value, dict):
        return f"a dictionary with the keys {list(value)}"
    text = repr(value)
    return text if len(text) <= 40 else f"an object of type {type(value).__name__}"


def is_traced(value: Any) -> bool:
    """Whether this is a tensor or a variable whose value is known only when a graph runs."""
    if type(value) is Tensor:
        return not is_eager(value)
    return is_tensor_like(value) and current_graph() is not None


def holds_traced_tensor(value: Any) -> bool:
    return is_traced(value) or any(map(holds_traced_tensor, parts_of(value) or ()))


def is_local(value: Any, body: FunctionGraph) -> bool:
    return type(value) is Tensor and not is_eager(value) and not body.is_inside(value.graph)


def can_be_carried(value: Any, body: FunctionGraph) -> bool:
    """Whether a value is made of numbers and of tensors from before the loop of `body`."""
    parts = parts_of(value)
    if parts is not None:
        return bool(parts) and all(can_be_carried(part, body) for part in parts)
    return type(value) in (Tensor, *NUMBERS) and not is_local(value, body)


def _is_record(value: Any) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def parts_of(value: Any, like: Any = None) -> Sequence[Any] | None:
    """What a structure holds, or `None` for a leaf. A dictionary follows the order of `like`."""
    if isinstance(value, dict):
        return [value[key] for key in like or value]
    if _is_record(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if nest.is_composite(value) or (nest.is_nested(value) and not isinstance(value, range)):
        return list(nest.children(value))
    return None


def rebuilt(like: Any, parts: list[Any]) -> Any:
    if isinstance(like, dict):
        result = copy.copy(like)
        for key, part in zip(like, parts, strict=True):
            result[key] = part
        return result
    if _is_record(like):
        result = copy.copy(like)
        for field, part in zip(dataclasses.fields(like), parts, strict=True):
            object.__setattr__(result, field.name, part)
        return result
    return nest.with_children(like, parts)


def matching_parts(first: Any, count: int, second: Any) -> Sequence[Any]:
    """The parts of `second`, which must be the same kind of structure as `first`."""
    if isinstance(first, dict):
        same = isinstance(second, dict) and first.keys() == second.keys()
    else:
        same = type(first) is type(second) or all(
            isinstance(value, (list, tuple)) for value in (first, second)
        )
    parts = parts_of(second, first) if same else None
    if parts is None or len(parts) != count:
        raise Mismatch(first, second)
    return parts


def is_same(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if type(first) is not type(second) or is_tensor_like(first) or isinstance(first, np.ndarray):
        return False
    # By text for numbers, which tells 0.0 from -0.0.
    return repr(first) == repr(second) if type(first) in NUMBERS else (first == second) is True


def dtype_of(value: Any) -> DType | None:
    """The dtype that a leaf has by itself, or `None` if it cannot be a tensor."""
    if is_tensor_like(value):
        return dtypes.as_dtype(value.dtype).base_dtype
    if isinstance(value, _CONSTANTS):
        natural = np.asarray(value).dtype
        if natural.kind in "SU":
            return dtypes.string
        if type(value) is int:
            return dtypes.int32 if -(2**31) <= value < 2**31 else dtypes.int64
        return dtypes.float32 if type(value) is float else dtypes.as_dtype(natural)
    return None


def takes_dtype(value: Any, dtype: DType) -> bool:
    """Whether a leaf can become a tensor of `dtype`, and lose no more than precision."""
    if dtype_of(value) is dtype:
        return True
    if type(value) is int and dtype.is_integer:
        return bool(dtype.min <= value <= dtype.max)
    if type(value) is bool or (is_from_ints(value) and dtype is dtypes.int64):
        return dtype.is_integer or dtype.is_floating
    if type(value) is float or is_from_ints(value):
        return dtype.is_floating or dtype.is_complex
    return type(value) is complex and dtype.is_complex


def common_dtype(first: Any, second: Any) -> DType:
    own = [dtype_of(first), dtype_of(second)]
    # A Python number gives way to a tensor.
    for dtype in reversed(own) if type(first) in NUMBERS or is_from_ints(first) else own:
        if dtype is not None and takes_dtype(first, dtype) and takes_dtype(second, dtype):
            return dtype
    raise Mismatch(first, second, dtype_only=None not in own)


def is_from_ints(value: Any) -> bool:
    return type(value) is int or (type(value) is Tensor and "_from_ints" in vars(value))


def marked_from_ints(tensor: Tensor) -> Tensor:
    """Note that a tensor is one of several Python ints, and so may yet take another dtype."""
    vars(tensor)["_from_ints"] = True
    return tensor


def as_tensor(value: Any, dtype: DType) -> Tensor:
    """A leaf as a tensor of a dtype that it takes."""
    if not is_tensor_like(value):
        return convert_to_tensor(value, dtype)
    tensor = convert_to_tensor(value)
    return tensor if tensor.dtype.base_dtype is dtype else Cast(tensor, DstT=dtype)


def filler(fact: Fact) -> Tensor:
    """A cheap tensor to pass where one like `fact` is required but will never be read."""
    if fact.dtype is dtypes.variant and fact.content is not None:
        return EmptyTensorList(-1, -1, element_dtype=fact.content.dtype)
    if fact.dtype is dtypes.variant or fact.dtype is dtypes.resource:
        raise Mismatch(UNDEFINED, fact.dtype)
    zero = b"" if fact.dtype is dtypes.string else 0
    value = from_array(np.array(zero, dtypes.numpy_dtype(fact.dtype)))
    sizes = [size if isinstance(size, int) else 0 for size in fact.shape or ()]
    return Fill(sizes, value) if sizes else value
