"""NumPy's choice of a dtype for mixed operands, and their conversion to it.

Python's numbers are weak, as in NumPy 2: they take the width of the arrays beside them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api.arrays import stack
from plait._src.api.math import cast
from plait._src.core import dtypes, switches
from plait._src.core.conversion import (
    contains_tensor,
    convert_to_tensor,
    from_array,
    is_tensor_like,
    to_array,
)
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import Dimension, TensorShape

_WEAK = frozenset({bool, int, float, complex})


def named_dtype(dtype: Any) -> DType:
    """The dtype that NumPy means by this name or type. So `float` has 64 bits."""
    if isinstance(dtype, DType):
        return dtype.base_dtype
    return dtypes.bfloat16 if str(dtype) == "bfloat16" else dtypes.as_dtype(np.dtype(dtype))


def _collect(value: Any, found: set[Any]) -> None:
    """Add the dtype of each array in `value`, and the type of each Python number."""
    if isinstance(value, (list, tuple, range)):
        kinds = set(map(type, value))
        if kinds <= _WEAK:
            found |= kinds
        else:
            for item in value:
                _collect(item, found)
    elif isinstance(value, (str, bytes)):
        found.add(dtypes.string)
    elif type(value) in _WEAK:
        found.add(type(value))
    elif switches.prefer_float32 and isinstance(value, (float, complex)):
        found.add(float if isinstance(value, float) else complex)
    elif isinstance(value, (TensorShape, Dimension)):
        found.add(int)
    elif is_tensor_like(value):
        dtype = getattr(value, "dtype", None)
        found.add((dtype if isinstance(dtype, DType) else convert_to_tensor(value).dtype)._base)
    else:
        array = np.asarray(value)
        found.add(dtypes.as_dtype((to_array(array) if array.dtype == object else array).dtype))


def _joined(found: set[Any]) -> DType:
    if switches.prefer_float32:
        found = {{float: dtypes.float32, complex: dtypes.complex64}.get(x, x) for x in found}
    strong = {kind for kind in found if isinstance(kind, DType)}
    if len(found) == len(strong) == 1:
        return strong.pop()
    if dtypes.string in strong:
        raise TypeError("Text and numbers have no dtype in common.")
    if dtypes.bfloat16 in strong:
        # NumPy does not know bfloat16, which holds the same integers as float16 for this purpose.
        others = found - {dtypes.bfloat16}
        joined = _joined(others | {dtypes.float16})
        if joined is not dtypes.float16:
            return joined
        return dtypes.float32 if dtypes.float16 in others else dtypes.bfloat16
    samples = [dtypes.numpy_dtype(kind) if kind in strong else kind() for kind in found]
    return dtypes.as_dtype(np.result_type(*samples or [np.float64]))


def common_dtype(*values: Any) -> DType:
    """The dtype in which these arrays, numbers and lists of them meet."""
    found: set[Any] = set()
    _collect(values, found)
    return _joined(found)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype in which these arrays, numbers and dtypes meet."""
    found: set[Any] = set()
    for item in arrays_and_dtypes:
        if isinstance(item, (DType, np.dtype, type, str)):
            found.add(named_dtype(item))
        else:
            _collect(item, found)
    return _joined(found)


def promote_types(type1: Any, type2: Any) -> np.dtype[Any]:
    """The smallest NumPy dtype that holds the values of both types."""
    return dtypes.numpy_dtype(_joined({named_dtype(type1), named_dtype(type2)}))


def finfo(dtype: Any) -> Any:
    """The limits and the precision of a floating-point type."""
    if named_dtype(dtype) is dtypes.bfloat16:
        import ml_dtypes

        return ml_dtypes.finfo(ml_dtypes.bfloat16)
    return np.finfo(dtypes.numpy_dtype(named_dtype(dtype)))


def asarray(a: Any, dtype: Any = None) -> Tensor:
    """`a` as a tensor, cast to `dtype` if that is given. Python's numbers get 64 bits."""
    if is_tensor_like(a):
        a = convert_to_tensor(a)
        return a if dtype is None else cast(a, named_dtype(dtype))
    dtype = common_dtype(a) if dtype is None else named_dtype(dtype)
    if contains_tensor(a):
        return stack([asarray(item, dtype) for item in a])
    if dtype is dtypes.string:
        return convert_to_tensor(a, dtype)
    # Python's floats must not pass through float32, which is TensorFlow's default for them.
    array = np.asarray(to_array(a) if isinstance(a, (TensorShape, Dimension)) else a)
    if array.dtype.kind in "OSUT":
        array = to_array(a, dtype)
    if array.dtype.kind == "c" and not (dtype.is_complex or dtype.is_bool):
        array = array.real
    with np.errstate(all="ignore"):
        return from_array(array.astype(dtypes.numpy_dtype(dtype), order="C"))


def promoted(*values: Any) -> list[Tensor]:
    """The values, as tensors of the dtype in which they meet."""
    dtype = common_dtype(*values)
    return [asarray(value, dtype) for value in values]


def paired(first: Any, second: Any) -> tuple[Tensor, Tensor]:
    """`promoted`, for the two operands of a binary function."""
    x, y = promoted(first, second)
    return x, y


def is_inexact(x: Tensor) -> bool:
    return x.dtype.is_floating or x.dtype.is_complex


def inexact(value: Any) -> Tensor:
    """`value` as a tensor, in float64 unless it has one of NumPy's own inexact types."""
    x = asarray(value)
    return x if is_inexact(x) and x.dtype is not dtypes.bfloat16 else cast(x, dtypes.float64)


def inexact_pair(first: Any, second: Any) -> tuple[Tensor, Tensor]:
    x, y = paired(first, second)
    return inexact(x), inexact(y)
