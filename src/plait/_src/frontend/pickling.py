"""What pickles of tensors and variables call. They hold only arrays and plain Python values."""

from __future__ import annotations

from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import scopes
from plait._src.frontend.variables import Variable


def restore_tensor(value: Array, dtype: str) -> Tensor:
    """The tensor that was pickled as this array and this name of a dtype."""
    return convert_to_tensor(value, dtypes.as_dtype(dtype))


def restore_variable(value: Array, options: dict[str, Any]) -> Variable:
    """A new variable, from a pickled one's value and the other arguments of `Variable`."""
    if options["shape"] is None:
        options = {**options, "shape": TensorShape(None)}
    with scopes.entered_name_scope(None):
        return Variable(value, **options)
