"""What pickles of tensors and variables call. They hold only arrays and plain Python values."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Held
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import scopes
from plait._src.frontend.variables import Variable


def restore_tensor(value: Array, dtype: str) -> Tensor:
    """The tensor that was pickled as this array and this name of a dtype."""
    kind = dtypes.as_dtype(dtype)
    # The array is the pickle's own, or a buffer that came with it, so it needs no copy.
    return Tensor(np.require(value, dtypes.numpy_dtype(kind), ["C", "A"]), kind)


def handle_of(held: Held) -> Tensor:
    return Tensor(held.boxed(), held.tensor_dtype)


def restore_variable(value: Array, options: dict[str, Any]) -> Variable:
    """A new variable, from a pickled one's value and the other arguments of `Variable`."""
    if options["shape"] is None and options.get("validate_shape", True):
        options = {**options, "shape": TensorShape(None)}
    with scopes.entered_name_scope(None):
        return Variable(restore_tensor(value, options["dtype"]), **options)
